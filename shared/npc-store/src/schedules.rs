//! The table of schedules. A row never changes, so what has been read of it stays true.

use std::collections::BTreeMap;
use std::sync::Arc;

use diesel::prelude::*;
use npc_core::{Archetype, Faults, Flags, RegionId, Schedule, Timetable, Vocabulary, defaults};
use quick_cache::sync::Cache;
use quick_cache::{OptionsBuilder, Weighter};
use rustc_hash::FxHashMap;
use uuid::Uuid;

use crate::schema::schedules;
use crate::sql::sql;
use crate::store::Lock;
use crate::types::Json;
use crate::{Result, Tx};

const CACHE_BYTES: u64 = 32 << 20;
const EXPECTED_SCHEDULES: usize = 4096;
const ROWS_A_STATEMENT: usize = 1_000;

/// The schedules that some rows name. One that cannot be used has the reason instead.
#[derive(Debug, Default)]
pub struct Schedules(FxHashMap<Uuid, Result<Timetable, String>>);

impl Schedules {
    pub fn get(&self, id: Uuid) -> Result<Timetable, String> {
        self.0.get(&id).cloned().unwrap_or_else(|| Err(format!("there is no schedule {id}")))
    }
}

#[cfg(test)]
impl FromIterator<Timetable> for Schedules {
    fn from_iter<I: IntoIterator<Item = Timetable>>(timetables: I) -> Self {
        Self(timetables.into_iter().map(|timetable| (timetable.id().0, Ok(timetable))).collect())
    }
}

/// Each is kept with the length of its text, which is about what it takes in memory.
pub(crate) struct ScheduleCache(Cache<Uuid, (Timetable, usize), ByText>);

#[derive(Clone)]
struct ByText;

impl Weighter<Uuid, (Timetable, usize)> for ByText {
    fn weight(&self, _: &Uuid, (_, bytes): &(Timetable, usize)) -> u64 {
        256 + *bytes as u64
    }
}

impl ScheduleCache {
    pub fn new() -> Self {
        // One shard, since an item must fit into its shard's share.
        let options = OptionsBuilder::new()
            .shards(1)
            .estimated_items_capacity(EXPECTED_SCHEDULES)
            .weight_capacity(CACHE_BYTES)
            .build();
        Self(Cache::with_options(
            options.expect("both capacities are set"),
            ByText,
            Default::default(),
            Default::default(),
        ))
    }

    /// Those that are not at hand are read together.
    pub fn get(&self, conn: &mut PgConnection, ids: impl IntoIterator<Item = Uuid>) -> Result<Schedules> {
        let (mut found, mut missing) = (FxHashMap::default(), Vec::new());
        for id in ids {
            found.entry(id).or_insert_with(|| {
                let at_hand = self.0.get(&id).map(|(timetable, _)| timetable);
                missing.extend(at_hand.is_none().then_some(id));
                at_hand.ok_or_else(|| format!("there is no schedule {id}"))
            });
        }
        for some in missing.chunks(ROWS_A_STATEMENT) {
            let rows =
                schedules::table.filter(schedules::id.eq_any(some)).select((schedules::id, schedules::body));
            for (id, body) in rows.load::<(Uuid, Json)>(conn)? {
                let timetable = parse(&body).map(|schedule| Timetable::stored(id.into(), schedule));
                if let Ok(timetable) = &timetable {
                    self.0.insert(id, (timetable.clone(), body.0.len()));
                }
                found.insert(id, timetable);
            }
        }
        Ok(Schedules(found))
    }

    /// Those that depend on any of these flags, and that an NPC of the region lives by.
    pub fn naming(&self, conn: &mut PgConnection, region: RegionId, flags: &Flags) -> Result<Vec<Timetable>> {
        // The limit keeps the planner from walking the region's NPCs instead.
        let ids: Vec<Uuid> = sql!(
            "SELECT schedule_id FROM (SELECT DISTINCT schedule_id FROM schedule_flags WHERE flag = ANY(?)) named
             WHERE (SELECT 1 FROM npc_characters c WHERE c.schedule_id = named.schedule_id AND home_region_id = ?
                    ORDER BY c.schedule_id, home_region_id LIMIT 1) IS NOT NULL",
            flags.as_slice().to_vec(),
            region.0
        )
        .rows(conn)?;
        Ok(self.get(conn, ids)?.0.into_values().flatten().collect())
    }
}

fn parse(body: &Json) -> Result<Arc<Schedule>, String> {
    let schedule: Schedule = body.read().map_err(|error| error.to_string())?;
    Faults::gather(|faults| schedule.check(faults)).map_err(|error| error.to_string())?;
    Ok(Arc::new(schedule))
}

/// Stores those that did not come from the table, unless it has them.
pub(crate) fn save<'t>(
    conn: &mut PgConnection,
    timetables: impl Iterator<Item = &'t Timetable>,
) -> Result<()> {
    let mut new = BTreeMap::new();
    new.extend(timetables.filter(|it| !it.is_stored()).map(|it| (it.id().0, it.schedule())));
    if new.is_empty() {
        return Ok(());
    }
    // Held to the commit, so that no sweep takes one of them for unused meanwhile.
    sql!("SELECT pg_advisory_xact_lock_shared(?, 0)", Lock::Schedules as i32).run(conn)?;
    let ids: Vec<_> = new.keys().copied().collect();
    let in_use = schedules::table.filter(schedules::id.eq_any(ids)).filter(schedules::unused_since.is_null());
    for id in in_use.select(schedules::id).load::<Uuid>(conn)? {
        new.remove(&id);
    }
    for some in Vec::from_iter(new).chunks(ROWS_A_STATEMENT) {
        let ids: Vec<_> = some.iter().map(|(id, _)| *id).collect();
        let bodies = some.iter().map(|(_, schedule)| Json::of(*schedule)).collect::<Result<Vec<_>>>()?;
        sql!(
            "INSERT INTO schedules (id, body) SELECT unnest(?), unnest(?) ON CONFLICT (id) DO UPDATE SET unused_since = NULL",
            ids, bodies).run(conn)?;
        let named =
            some.iter().flat_map(|(id, schedule)| schedule.flags().into_iter().map(|flag| (flag, *id)));
        let (flags, ids): (Vec<_>, Vec<_>) = named.unzip();
        if !flags.is_empty() {
            sql!("INSERT INTO schedule_flags SELECT unnest(?), unnest(?) ON CONFLICT DO NOTHING", flags, ids)
                .run(conn)?;
        }
    }
    Ok(())
}

fn built_in() -> Vec<Timetable> {
    Archetype::ALL.iter().map(|&archetype| defaults::schedule(archetype)).collect()
}

impl Tx<'_> {
    /// Two writers that both store a new schedule wait for each other, so those that all regions use are always there.
    pub(crate) fn save_built_in_schedules(&mut self) -> Result<()> {
        save(self.conn, built_in().iter())
    }
    /// Looks at a run of schedules from a random place on. It marks those that no NPC or roster has
    /// any more, and deletes them once the last event that could show them has been pruned.
    pub(crate) fn sweep_schedules(&mut self) -> Result<()> {
        if !sql!("SELECT pg_try_advisory_xact_lock(?, 0)", Lock::Schedules as i32).row::<bool>(self.conn)? {
            return Ok(());
        }
        let (start, most) = (Uuid::from_u128(rand::random()), ROWS_A_STATEMENT as i64);
        sql!(
            "WITH run AS (
                 (SELECT id, unused_since FROM schedules WHERE id >= ? ORDER BY id LIMIT ?)
                 UNION ALL (SELECT id, unused_since FROM schedules WHERE id < ? ORDER BY id LIMIT ?) LIMIT ?
             ), unused AS (
                 SELECT * FROM run
                 WHERE id <> ALL(?)
                     AND (SELECT 1 FROM npc_characters WHERE schedule_id = run.id LIMIT 1) IS NULL
                     AND (SELECT 1 FROM npc_characters WHERE next_schedule_id = run.id LIMIT 1) IS NULL
                     AND (SELECT 1 FROM npc_rosters WHERE schedule_id = run.id LIMIT 1) IS NULL
             ), marked AS (
                 UPDATE schedules SET unused_since = (SELECT max(position) FROM event_log)
                 WHERE id IN (SELECT id FROM unused WHERE unused_since IS NULL)
             )
             DELETE FROM schedules WHERE id IN (SELECT id FROM unused WHERE unused_since < (SELECT min(position) FROM event_log))",
            start, most, start, most, most, built_in().iter().map(|it| it.id().0).collect::<Vec<_>>()
        )
        .run(self.conn)
        .map(drop)
    }
}
