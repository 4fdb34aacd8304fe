-- Every write of release 0.1 reads this column. One that is under way ends before the rename, and
-- any later one fails, so no old process can write what the new ones cannot read.
ALTER TABLE world RENAME seed TO world_seed;

-- Each schedule stands here once, and never changes. NPCs, rosters and events name it by id. They
-- have no foreign key to it, since all who share it would queue to lock its row.
CREATE TABLE schedules (
    id           uuid PRIMARY KEY,
    body         jsonb NOT NULL,
    -- The end of the event log when no NPC or roster was left to use it. It goes with those events.
    unused_since bigint
);

CREATE TYPE schedule_source AS ENUM ('own', 'template', 'routine');

ALTER TABLE npc_rosters ADD schedule_id uuid;
UPDATE npc_rosters SET schedule_id = md5(schedule_template::text)::uuid;
INSERT INTO schedules SELECT schedule_id, schedule_template FROM npc_rosters ON CONFLICT DO NOTHING;
ALTER TABLE npc_rosters DROP schedule_template, ALTER schedule_id SET NOT NULL;
CREATE INDEX npc_rosters_schedule ON npc_rosters (schedule_id);

CREATE FUNCTION pg_temp.shift_hours(archetype npc_archetype, seat integer) RETURNS integer LANGUAGE sql IMMUTABLE
RETURN CASE WHEN archetype IN ('LAW_ENFORCEMENT', 'FACTION_PATROL', 'STATION_SECURITY', 'HOSTILE_RAIDER')
    THEN seat % 3 * 8 ELSE 0 END;

-- Release 0.1 kept no note of who follows a template: it was whoever had a copy in its seat's shift.
CREATE TEMPORARY TABLE followers ON COMMIT DROP AS
SELECT c.id, r.schedule_id
FROM npc_characters c JOIN npc_rosters r ON r.id = c.roster_id JOIN schedules s ON s.id = r.schedule_id
WHERE c.seat IS NOT NULL AND EXISTS (
    SELECT FROM unnest('{0, -24, 24}'::integer[]) wrap
    WHERE CASE WHEN jsonb_typeof(s.body -> 'shift_offset_hours') = 'number' THEN c.daily_schedule = s.body
        || jsonb_build_object('shift_offset_hours',
            (s.body -> 'shift_offset_hours')::integer + pg_temp.shift_hours(c.archetype, c.seat) + wrap) END);
ALTER TABLE followers ADD PRIMARY KEY (id);

CREATE FUNCTION pg_temp.template_of(npc uuid) RETURNS uuid LANGUAGE sql STABLE
AS 'SELECT schedule_id FROM followers WHERE id = npc';

INSERT INTO schedules
SELECT md5(body::text)::uuid, body FROM (
    SELECT daily_schedule FROM npc_characters WHERE pg_temp.template_of(id) IS NULL
    UNION ALL
    SELECT career -> 'next_schedule' FROM npc_characters WHERE career -> 'next_schedule' IS NOT NULL
) own (body) ON CONFLICT DO NOTHING;

-- Changing the type of columns writes the table once and leaves no dead rows, unlike an update.
ALTER TABLE npc_characters ADD next_schedule_id uuid, ADD schedule_source schedule_source;
ALTER TABLE npc_characters
    ALTER daily_schedule TYPE uuid USING coalesce(pg_temp.template_of(id), md5(daily_schedule::text)::uuid),
    ALTER schedule_digest TYPE integer
        USING CASE WHEN pg_temp.template_of(id) IS NULL THEN 0 ELSE pg_temp.shift_hours(archetype, seat) END,
    ALTER next_schedule_id TYPE uuid USING md5((career -> 'next_schedule')::text)::uuid,
    ALTER schedule_source TYPE schedule_source USING CASE
        WHEN pg_temp.template_of(id) IS NOT NULL THEN 'template'
        WHEN definition IS NOT NULL AND seat IS NULL AND career -> 'overrides_routine' IS NULL THEN 'routine'
        ELSE 'own' END::schedule_source,
    ALTER schedule_source SET NOT NULL,
    ALTER career TYPE jsonb USING CASE WHEN jsonb_typeof(career) = 'object'
        THEN career - '{next_schedule, overrides_routine, ending}'::text[] ELSE career END;
ALTER TABLE npc_characters RENAME daily_schedule TO schedule_id;
-- The hours that the NPC's shift adds to the schedule's own offset.
ALTER TABLE npc_characters RENAME schedule_digest TO schedule_shifted_by;
ALTER TABLE npc_characters ALTER schedule_id SET STATISTICS -1;

-- The first condition is always true, for the reason given at npc_characters_region.
CREATE INDEX npc_characters_schedule ON npc_characters (schedule_id, home_region_id) WHERE schedule_id IS NOT NULL;
CREATE INDEX npc_characters_next_schedule ON npc_characters (next_schedule_id) WHERE next_schedule_id IS NOT NULL;

DROP FUNCTION pg_temp.template_of, pg_temp.shift_hours;

-- A region has no version until its first spec is applied, later in the transaction that makes it.
ALTER TABLE regions ALTER version DROP NOT NULL, ALTER version DROP DEFAULT;
