-- Orders stack, so each of these columns holds a list.
ALTER TABLE npc_characters RENAME directive TO directives;
UPDATE npc_characters SET directives = jsonb_build_array(directives) WHERE directives IS NOT NULL;
ALTER TABLE npc_rosters RENAME directive TO directives;
UPDATE npc_rosters SET directives = jsonb_build_array(directives) WHERE directives IS NOT NULL;

ALTER TABLE npc_characters
    -- The game's own.
    ADD data jsonb,
    -- Its roster's, while it holds a seat and that is more than 1.
    ADD squad_size integer CHECK (squad_size > 1);
ALTER TABLE npc_characters ALTER data SET STATISTICS 0;

ALTER TABLE npc_rosters
    ADD respawn_delay_ms      bigint CHECK (respawn_delay_ms > 0),
    ADD respawn_jitter_ms     bigint NOT NULL DEFAULT 0 CHECK (respawn_jitter_ms >= 0),
    ADD replacement_jitter_ms bigint NOT NULL DEFAULT 0 CHECK (replacement_jitter_ms >= 0),
    ADD squad_size            integer NOT NULL DEFAULT 1 CHECK (squad_size > 0);

ALTER TABLE npc_death_log ADD engagement_id uuid, ADD witness_npc_ids jsonb;

-- Where an NPC lies while it is in no sector. It is indexed as current_sector_id is.
ALTER TABLE npc_positions ADD resting_sector_id integer;
ALTER TABLE npc_positions
    ADD indexed_resting_sector_id integer GENERATED ALWAYS AS (CASE WHEN indexed THEN resting_sector_id END) STORED;
CREATE INDEX npc_positions_resting ON npc_positions (indexed_resting_sector_id, npc_id)
    WHERE indexed_resting_sector_id IS NOT NULL;
