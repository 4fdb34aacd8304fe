//! Writes what rules changed, a table at a time, in the order that the foreign keys need.

use std::sync::Arc;

use diesel::prelude::*;
use npc_core::{Changes, Layout, Map, Presence, RegionState, Time};

use crate::due::Survey;
use crate::loader::uuids;
use crate::rows::{
    BarracksRow, BaseRow, DeathRow, EngagementRow, NpcRow, PositionRow, RegionRow, RosterRow, VacancyRow,
};
use crate::schema::{npc_barracks, npc_characters, npc_rosters, outlaw_bases, regions};
use crate::sql::sql;
use crate::table::Row;
use crate::types::{Address, Json};
use crate::{Error, Result, Tx};

/// Up to this population, scanning a region's positions is cheaper than keeping indexes on them.
const LARGEST_SCANNED_POPULATION: u32 = 300;

pub(crate) struct Outcome {
    /// The region's row, map and layout as they were.
    pub row: RegionRow,
    pub old_map: Arc<Map>,
    pub old_layout: Arc<Layout>,
    pub changes: Changes,
    /// Whose its events are, in runs of so many. Any that are left over are those of the transaction's caller.
    pub callers: Vec<(Option<Arc<str>>, usize)>,
}

impl Outcome {
    pub(crate) fn creates_region(&self) -> bool {
        self.row.version.is_none()
    }
}

/// Each item of one list of every outcome.
macro_rules! each {
    ($outcomes:ident.$list:ident) => {
        $outcomes.iter().flat_map(|outcome| &outcome.changes.$list)
    };
}

macro_rules! delete {
    ($conn:expr, $table:ident, $ids:expr) => {{
        let ids = uuids(&$ids.copied().collect::<Vec<_>>());
        if !ids.is_empty() {
            diesel::delete($table::table.filter($table::id.eq_any(ids))).execute($conn)?;
        }
    }};
}

impl Tx<'_> {
    pub(crate) fn save(&mut self, mut outcomes: Vec<Outcome>, survey: &Survey) -> Result<()> {
        let wall = self.world()?.wall;
        let conn = &mut *self.conn;
        outcomes.iter().try_for_each(|outcome| crate::map::save(conn, outcome))?;
        crate::schedules::save(conn, outcomes.iter().flat_map(|outcome| outcome.changes.timetables()))?;
        let all_new = outcomes.iter().all(Outcome::creates_region);
        BarracksRow::put(conn, all_new, each!(outcomes.lodgings).filter_map(BarracksRow::of))?;
        BaseRow::put(conn, all_new, each!(outcomes.lodgings).filter_map(BaseRow::of))?;
        // A roster may name any other, so they need the one statement of an upsert.
        RosterRow::upsert(conn, each!(outcomes.rosters).map(RosterRow::of))?;
        delete!(conn, npc_characters, each!(outcomes.deleted_npcs));
        save_npcs(conn, all_new, &outcomes, survey)?;
        save_vacancies(conn, &outcomes)?;
        EngagementRow::upsert(
            conn,
            each!(outcomes.engagements).map(|engagement| EngagementRow::of(engagement, wall)),
        )?;
        DeathRow::insert(conn, each!(outcomes.deaths).map(DeathRow::of))?;
        delete!(conn, npc_rosters, each!(outcomes.deleted_rosters));
        delete!(conn, npc_barracks, each!(outcomes.deleted_lodgings));
        delete!(conn, outlaw_bases, each!(outcomes.deleted_lodgings));
        delete!(
            conn,
            regions,
            outcomes.iter().filter(|outcome| outcome.changes.region_deleted).map(|outcome| &outcome.row.id)
        );

        for Outcome { row, old_layout, changes, .. } in &mut outcomes {
            if changes.rosters.len()
                + changes.deleted_rosters.len()
                + changes.lodgings.len()
                + changes.deleted_lodgings.len()
                > 0
            {
                row.layout_stamp = rand::random();
                if row.version.is_some() && !changes.region_deleted {
                    let layout = crate::cache::revised(conn, &self.caches.schedules, old_layout, changes)?;
                    self.caches.layouts.put(row, Arc::new(layout));
                }
            }
            if let Some(map) = &changes.map {
                row.map_stamp = rand::random();
                (row.first_sector_id, row.sector_count) =
                    (map.sector_ids().first().map_or(0, |id| id.0), map.sector_ids().len() as i32);
                self.caches.maps.put(row, map.clone());
            }
        }
        save_regions(conn, &outcomes, survey)?;
        outcomes.iter().try_for_each(|outcome| save_occasion(conn, outcome))?;
        outcomes.iter().for_each(|outcome| self.history.note_news(&outcome.changes));
        for Outcome { changes, callers, .. } in outcomes {
            let (region, mut events) = (Some(changes.state.id), changes.events.into_iter());
            for (caller, count) in callers {
                self.outbox.push_for(caller, region, events.by_ref().take(count))?;
            }
            self.outbox.push_for(None, region, events)?;
        }
        Ok(())
    }
}

fn save_npcs(conn: &mut PgConnection, all_new: bool, outcomes: &[Outcome], survey: &Survey) -> Result<()> {
    NpcRow::put(conn, all_new, each!(outcomes.records).map(|npc| NpcRow::of(npc)))?;
    let (mut by_address, mut by_id) = (Vec::new(), Vec::new());
    for Outcome { changes, .. } in outcomes {
        let is_populous = changes.state.population > LARGEST_SCANNED_POPULATION;
        for (id, motion) in &changes.motions {
            let is_over = matches!(motion.presence, Presence::Kia | Presence::Retired);
            let row = PositionRow::of(changes.state.id, *id, motion, is_populous || is_over);
            match survey.addresses.get(id).filter(|_| !is_over) {
                Some(address) => by_address.push((*address, row)),
                None => by_id.push(Ok(row)),
            }
        }
    }
    PositionRow::put(conn, all_new, by_id)?;
    move_positions(conn, by_address)
}

/// The statement that carries nearly all of the scheduler's work.
fn move_positions(conn: &mut PgConnection, mut moved: Vec<(Address, PositionRow)>) -> Result<()> {
    if moved.is_empty() {
        return Ok(());
    }
    moved.sort_unstable_by_key(|(address, _)| address.bytes());
    macro_rules! column {
        ($field:ident) => {
            moved.iter().map(|(_, row)| &row.$field).collect::<Vec<_>>()
        };
    }
    let updated = sql!(
        "UPDATE npc_positions p
         SET last_seen_at = u.seen, due_at = u.due, current_sector_id = u.sector, current_activity = u.activity,
             status = u.status, plan = u.plan, set_aside_reason = u.aside, resting_sector_id = u.resting
         FROM (SELECT unnest(?), unnest(?), unnest(?), unnest(?), unnest(?), unnest(?), unnest(?), unnest(?), unnest(?))
             AS u (address, seen, due, sector, activity, status, plan, aside, resting)
         WHERE p.ctid = u.address",
        moved.iter().map(|(address, _)| *address).collect::<Vec<_>>(),
        column!(last_seen_at), column!(due_at), column!(current_sector_id), column!(current_activity),
        column!(status), column!(plan), column!(set_aside_reason), column!(resting_sector_id),
    )
    .run(conn)?;
    if updated == moved.len() {
        Ok(())
    } else {
        Err(Error::Conflict("a position changed without its region's lock".to_owned()))
    }
}

fn save_vacancies(conn: &mut PgConnection, outcomes: &[Outcome]) -> Result<()> {
    let (rosters, seats): (Vec<_>, Vec<_>) =
        each!(outcomes.closed_vacancies).map(|(roster, seat)| (roster.0, *seat as i32)).unzip();
    if !rosters.is_empty() {
        sql!("DELETE FROM npc_vacancies v USING unnest(?, ?) u (roster, seat) WHERE (v.roster_id, v.seat) = (u.roster, u.seat)", rosters, seats).run(conn)?;
    }
    let open = outcomes.iter().flat_map(|Outcome { changes, .. }| {
        changes.vacancies.iter().map(|vacancy| Ok(VacancyRow::of(changes.state.id, vacancy)))
    });
    VacancyRow::upsert(conn, open)
}

/// A region's calendar and flags may be large, and seldom change, so they have a statement of their own.
fn save_occasion(conn: &mut PgConnection, Outcome { row, changes, .. }: &Outcome) -> Result<()> {
    let RegionState { calendar, flags, version, .. } = &changes.state;
    let has_or_had_any =
        calendar.is_some() || !flags.is_empty() || row.calendar.is_some() || row.flags.is_some();
    if has_or_had_any && *version != row.version {
        let (calendar, flags) =
            (calendar.as_ref().map(Json::of).transpose()?, Json::unless_empty(flags.as_slice())?);
        diesel::update(regions::table.find(row.id))
            .set((regions::calendar.eq(calendar), regions::flags.eq(flags)))
            .execute(conn)?;
    }
    Ok(())
}

/// Also finds each region's next due time, among all of its rows and not only those that were loaded.
fn save_regions(conn: &mut PgConnection, outcomes: &[Outcome], survey: &Survey) -> Result<()> {
    let surveyed: Vec<_> = outcomes.iter().map(|outcome| survey.next_due_at(&outcome.changes)).collect();
    let known: Vec<_> =
        outcomes.iter().map(|outcome| survey.known.get(&outcome.changes.state.id).copied()).collect();
    macro_rules! column {
        (|$outcome:ident| $value:expr) => {
            outcomes.iter().map(|$outcome| $value).collect::<Vec<_>>()
        };
    }
    sql!(
        "UPDATE regions r
         SET display_name = u.display_name, paused = u.paused, region_time = u.time, serial = u.serial,
             population = u.population, alarm = u.alarm, version = u.version, first_sector_id = u.first_sector,
             sector_count = u.sectors, map_stamp = u.map, layout_stamp = u.layout,
             next_due_at = CASE WHEN u.known THEN u.due ELSE LEAST(
                 CASE WHEN u.surveyed THEN u.due
                     ELSE (SELECT min(due_at) FROM npc_positions WHERE region_id = u.id AND NOT indexed) END,
                 (SELECT min(indexed_due_at) FROM npc_positions WHERE region_id = u.id AND indexed_due_at >= u.time),
                 (SELECT min(due_at) FROM npc_vacancies WHERE region_id = u.id),
                 (SELECT min(due_at) FROM engagements WHERE region_id = u.id AND due_at IS NOT NULL)) END
         FROM unnest(?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)
             AS u (id, display_name, paused, time, serial, population, alarm, version, first_sector, sectors, map, layout, known, surveyed, due)
         WHERE r.id = u.id",
        column!(|o| o.row.id),
        column!(|o| &o.changes.state.display_name),
        column!(|o| o.changes.state.paused),
        column!(|o| o.changes.state.time.utc()),
        column!(|o| o.changes.state.serial),
        column!(|o| o.changes.state.population as i32),
        column!(|o| Json::of(&o.changes.state.alarm)).into_iter().collect::<Result<Vec<_>>>()?,
        column!(|o| o.changes.state.version),
        column!(|o| o.row.first_sector_id),
        column!(|o| o.row.sector_count),
        column!(|o| o.row.map_stamp),
        column!(|o| o.row.layout_stamp),
        known.iter().map(Option::is_some).collect::<Vec<_>>(),
        surveyed.iter().map(Option::is_some).collect::<Vec<_>>(),
        known.iter().zip(&surveyed).map(|(known, due)| known.or(*due).flatten().map(Time::utc)).collect::<Vec<_>>(),
    )
    .run(conn)
    .map(drop)
}
