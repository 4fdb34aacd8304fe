-- The names, positions and warp times of those sectors of the run that have any.
ALTER TABLE sector_runs ADD details jsonb;

ALTER TABLE regions ADD calendar jsonb, ADD flags jsonb;

ALTER TABLE npc_characters ADD flags jsonb;
CREATE INDEX npc_characters_flagged ON npc_characters (home_region_id, schedule_id) WHERE flags IS NOT NULL;

-- The flags on which each schedule depends, so that setting one finds whom it may concern.
CREATE TABLE schedule_flags (
    flag        varchar(100) COLLATE "C" NOT NULL,
    schedule_id uuid NOT NULL REFERENCES schedules ON DELETE CASCADE,
    PRIMARY KEY (schedule_id, flag)
);

CREATE INDEX schedule_flags_flag ON schedule_flags (flag);

-- What the files said when they were last applied. The next apply changes only what differs from this.
CREATE TABLE applied_specs (
    region_id uuid PRIMARY KEY REFERENCES regions ON DELETE CASCADE,
    -- JSON as text, since it is only ever read whole, and may be larger than jsonb allows.
    spec      text NOT NULL
);

ALTER TABLE world ADD applied_settings jsonb, ADD applied_clock text;
