//! Fetches the rows that a rule asks for.

use diesel::prelude::*;

use npc_core::{Flags, Found, LodgingId, Motion, NpcId, RegionId, Source, Stage, Timetable, Want};
use parking_lot::{Mutex, MutexGuard};
use uuid::Uuid;

use crate::bounded::load_charged;
use crate::cache::Caches;
use crate::format::plan;
use crate::rows::{EngagementRow, NpcRows, VacancyRow, everyone, schedules_of};
use crate::schema::{engagements, npc_characters as npcs, npc_vacancies};
use crate::sql::{Sql, sql};
use crate::types::PgEnum;
use crate::{Account, Result};

/// A dispatch nearly always finds its squad among this many of a ring's NPCs.
const RECORDS_A_RING: usize = 24;

pub(crate) struct Loader<'c> {
    conn: Mutex<&'c mut PgConnection>,
    pub caches: &'c Caches,
    memory: &'c Account,
}

impl Source for Loader<'_> {
    fn fetch(&self, region: RegionId, want: &Want) -> npc_core::Result<Found> {
        Ok(self.find(region.0, want)?)
    }

    fn count_residents(&self, lodging: LodgingId) -> npc_core::Result<u32> {
        let count: i64 = npcs::table
            .filter(residents(lodging.0))
            .count()
            .get_result(*self.conn())
            .map_err(crate::Error::from)?;
        Ok(count as u32)
    }

    fn schedules_naming(&self, region: RegionId, flags: &Flags) -> npc_core::Result<Vec<Timetable>> {
        Ok(self.caches.schedules.naming(&mut self.conn(), region, flags)?)
    }
}

pub(crate) fn uuids<Id: Copy + Into<Uuid>>(ids: &[Id]) -> Vec<Uuid> {
    ids.iter().map(|&id| id.into()).collect()
}

#[diesel::dsl::auto_type]
fn residents(lodging: Uuid) -> _ {
    npcs::home_barracks_id.eq(lodging).or(npcs::home_outlaw_base_id.eq(lodging))
}

#[diesel::dsl::auto_type]
pub(crate) fn is_serving() -> _ {
    let (kia, retired): (PgEnum<Stage>, PgEnum<Stage>) = (PgEnum(Stage::Kia), PgEnum(Stage::Retired));
    npcs::lifecycle_stage.ne(kia).and(npcs::lifecycle_stage.ne(retired))
}

/// A region's NPCs who are neither dead for good nor retired, found without visiting those who are. Each
/// of the living is scanned, or has a due time, or needs help.
pub(crate) fn serving_in(region: Uuid) -> Sql<'static, diesel::sql_types::Bool> {
    sql!(
        "npc_characters.id = ANY(ARRAY(
             SELECT npc_id FROM npc_positions WHERE NOT indexed AND region_id = ?
             UNION ALL SELECT npc_id FROM npc_positions WHERE region_id = ? AND indexed_due_at IS NOT NULL
             UNION ALL SELECT npc_id FROM npc_positions WHERE needs_help AND region_id = ?))",
        region,
        region,
        region
    )
}

/// NPCs whose mentor or successor is one of these.
#[diesel::dsl::auto_type]
pub(crate) fn referring(ids: Vec<Uuid>) -> _ {
    let same_ids: Vec<Uuid> = ids.clone();
    npcs::mentor_id.eq_any(ids).or(npcs::replaced_by_id.eq_any(same_ids))
}

impl<'c> Loader<'c> {
    pub fn new(conn: &'c mut PgConnection, caches: &'c Caches, memory: &'c Account) -> Self {
        Self { conn: Mutex::new(conn), caches, memory }
    }

    pub fn conn(&self) -> MutexGuard<'_, &'c mut PgConnection> {
        self.conn.lock()
    }

    fn find(&self, region: Uuid, want: &Want) -> Result<Found> {
        let conn = &mut **self.conn();
        let mut found = Found::default();
        let all = everyone();
        let ours = npcs::home_region_id.eq(region);
        let engagements = engagements::table.select(EngagementRow::as_select()).into_boxed();
        let vacancies = npc_vacancies::table.select(VacancyRow::as_select()).into_boxed();
        let query = match want {
            Want::Everyone => all.filter(ours),
            Want::Serving => all.filter(serving_in(region)),
            Want::Backups(roster) => all.filter(sql!(
                "id = ANY(ARRAY(SELECT id FROM (
                     SELECT id, row_number() OVER (
                         PARTITION BY seat / coalesce(squad_size, 1) % ? ORDER BY status = 'off_duty', spawned_at, id DESC) AS rank
                     FROM npc_characters JOIN npc_positions ON npc_id = id
                     WHERE roster_id = ? AND seat IS NOT NULL AND status < 'kia') ranked WHERE rank <= ?))",
                npc_core::SHIFTS as i32,
                roster.0,
                Want::BACKUPS_A_SHIFT as i64
            )),
            Want::Npcs(ids) => all.filter(npcs::id.eq_any(uuids(ids))),
            Want::Authored => all.filter(ours.and(npcs::key.is_not_null())),
            Want::Keyed(key) => all.filter(ours.and(npcs::key.eq(key))),
            Want::Enrolled(rosters) => all.filter(npcs::roster_id.eq_any(uuids(rosters))),
            Want::Seats(roster, seats) => {
                let seat = |number: &u32| i32::try_from(*number).unwrap_or(i32::MAX);
                all.filter(
                    npcs::roster_id
                        .eq(roster.0)
                        .and(npcs::seat.between(seat(seats.start()), seat(seats.end()))),
                )
            }
            Want::Primaries(roster) => {
                all.filter(npcs::roster_id.eq(roster.0).and(npcs::primary_of_shift.is_not_null()))
            }
            Want::Named(roster, names) => all.filter(
                npcs::roster_id.eq(roster.0).and(npcs::seat.is_not_null()).and(npcs::name.eq_any(names)),
            ),
            Want::Residents(id) => all.filter(residents(id.0)),
            Want::LivingBy(schedules) => all.filter(ours.and(npcs::schedule_id.eq_any(uuids(schedules))).and(is_serving())),
            Want::FlaggedLivingBy(schedules) => all
                .filter(ours.and(npcs::schedule_id.eq_any(uuids(schedules))).and(npcs::flags.is_not_null())),
            Want::Unhoused(rosters) => all
                .filter(npcs::roster_id.eq_any(uuids(rosters)).and(npcs::seat.is_not_null()))
                .filter(npcs::home_barracks_id.is_null().and(npcs::home_outlaw_base_id.is_null())),
            Want::Referring(ids) => all.filter(referring(uuids(ids))),
            Want::OnDuty(faction, sectors) => {
                let mut on_duty =
                    on_duty(conn, region, faction, sectors.iter().map(|sector| sector.0).collect())?;
                let rest = on_duty.split_off(on_duty.len().min(RECORDS_A_RING));
                found.npcs.extend(rest.into_iter().filter_map(|(id, motion)| Some((id, motion?, None))));
                if on_duty.is_empty() {
                    return Ok(found);
                }
                all.filter(npcs::id.eq_any(on_duty.into_iter().map(|(id, _)| id.0).collect::<Vec<_>>()))
            }
            Want::Vacancies(roster) => {
                return Ok(of_seats(vacancies.filter(npc_vacancies::roster_id.eq(roster.0)).load(conn)?));
            }
            Want::EveryVacancy => {
                return Ok(of_seats(vacancies.filter(npc_vacancies::region_id.eq(region)).load(conn)?));
            }
            Want::Engagement(id) => {
                return of_region(region, engagements.filter(engagements::id.eq(id.0)).load(conn)?);
            }
            Want::OpenEngagements => {
                let open = engagements::region_id.eq(region).and(engagements::due_at.is_not_null());
                return of_region(region, engagements.filter(open).load(conn)?);
            }
        };
        let mut rows: Vec<NpcRows> = load_charged(conn, self.memory, query)?;
        // The region is tested here, so that the planner cannot prefer its index to the narrower one.
        rows.retain(|(record, _)| record.home_region_id == region);
        let schedules = schedules_of(conn, self.caches, &rows)?;
        found
            .npcs
            .extend(rows.into_iter().map(|(record, position)| position.with_record(record, &schedules)));
        Ok(found)
    }
}

fn of_seats(rows: Vec<VacancyRow>) -> Found {
    Found { vacancies: rows.into_iter().map(Into::into).collect(), ..Found::default() }
}

fn of_region(region: Uuid, rows: Vec<EngagementRow>) -> Result<Found> {
    let engagements = rows
        .into_iter()
        .filter(|row| row.region_id == region)
        .map(EngagementRow::engagement)
        .collect::<Result<_>>()?;
    Ok(Found { engagements, ..Found::default() })
}

/// In order of id.
fn on_duty(
    conn: &mut PgConnection,
    region: Uuid,
    faction: &str,
    sectors: Vec<i32>,
) -> Result<Vec<(NpcId, Option<Motion>)>> {
    let rows: Vec<(Uuid, Vec<u8>)> = sql!(
        "SELECT npc_id, plan FROM (
             SELECT npc_id, plan FROM npc_positions
             WHERE NOT indexed AND region_id = ? AND status = 'on_duty' AND current_sector_id = ANY(?)
             UNION ALL
             SELECT npc_id, plan FROM npc_positions WHERE indexed_sector_id = ANY(?) AND status = 'on_duty'
         ) present
         WHERE (SELECT faction_code FROM npc_characters WHERE id = npc_id) = ? ORDER BY npc_id",
        region,
        &sectors,
        &sectors,
        faction
    )
    .rows(conn)?;
    Ok(rows.into_iter().map(|(id, plan)| (id.into(), plan::decode(&plan))).collect())
}
