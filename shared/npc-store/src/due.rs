//! Loads what is due in a batch of regions, with a number of statements that does not depend on theirs.

use std::sync::LazyLock;

use diesel::prelude::*;
use npc_core::{Changes, Chore, Due, Found, Motion, NpcId, Pace, Region, RegionId, Time, Vacancy, limits};
use rustc_hash::FxHashMap;
use uuid::Uuid;

use crate::Result;
use crate::cache::Caches;
use crate::format::plan;
use crate::loader::Loader;
use crate::rows::{EngagementRow, NpcRows, Timestamp, VacancyRow, everyone, schedules_of};
use crate::schema::npc_characters;
use crate::sql::sql;
use crate::table::Row;
use crate::types::Address;

/// The most due NPCs, seats and engagements, of each, that one region loads while it keeps pace.
const DUE_A_REGION: i32 = 1_500;
const RECORDS_A_STATEMENT: usize = 5_000;

/// The due rows of one region.
#[derive(Default)]
pub(crate) struct Workload {
    pub found: Found,
    pub horizon: Option<Due>,
}

type Workloads = FxHashMap<Uuid, Workload>;

impl Workload {
    /// A limit has cut one of its lists short after `last`.
    fn cut_off(&mut self, last: Due) {
        self.horizon = Some(self.horizon.map_or(last, |other| other.min(last)));
    }
}

/// What loading has learnt that spares saving a second search.
#[derive(Default)]
pub(crate) struct Survey {
    /// Where the due positions lie.
    pub addresses: FxHashMap<NpcId, Address>,
    /// For each region, the next due time among the scanned positions that were not yet due.
    later: FxHashMap<RegionId, Option<Time>>,
    /// The regions whose next due time is known outright.
    pub known: FxHashMap<RegionId, Option<Time>>,
}

impl Survey {
    /// A time that stands for all of a region's scanned positions after these changes, unless they
    /// reach a position that was not due, or there was no survey.
    pub fn next_due_at(&self, changes: &Changes) -> Option<Option<Time>> {
        let later = self.later.get(&changes.state.id)?;
        let holds = changes.deleted_npcs.is_empty()
            && changes.motions.iter().all(|(id, _)| self.addresses.contains_key(id));
        holds.then(|| later.iter().chain(&changes.next_due_at).min().copied())
    }
}

/// How many due NPCs, and how many due seats, a region loads in one tick.
pub(crate) fn most_at(pace: Pace) -> i32 {
    if pace == Pace::EveryHop { DUE_A_REGION } else { 2 * limits::NPCS_A_REGION as i32 }
}

pub(crate) fn load(
    loader: &Loader<'_>,
    survey: &mut Survey,
    regions: &[Region<'_>],
    most: i32,
    now: Time,
) -> Result<Workloads> {
    let ids: Vec<_> = regions.iter().map(|region| region.id().0).collect();

    let (conn, mut workloads) = (&mut **loader.conn(), Workloads::default());
    load_npcs(conn, loader.caches, survey, &mut workloads, regions, most, now)?;

    static VACANCIES: LazyLock<String> = LazyLock::new(|| {
        format!(
            "SELECT {}, v.is_last FROM unnest(?) r (id), LATERAL (
                 SELECT *, row_number() OVER (ORDER BY due_at, roster_id, seat ROWS CURRENT ROW) = ? AS is_last
                 FROM npc_vacancies WHERE region_id = r.id AND due_at <= ? ORDER BY due_at, roster_id, seat LIMIT ?
             ) v",
            VacancyRow::list("v")
        )
    });
    for (row, is_last) in sql!(&VACANCIES, &ids, most, now.utc(), most).rows::<(VacancyRow, bool)>(conn)? {
        let (workload, vacancy) = (workloads.entry(row.region_id).or_default(), Vacancy::from(row));
        vacancy.due().filter(|_| is_last).into_iter().for_each(|due| workload.cut_off(due));
        workload.found.vacancies.push(vacancy);
    }

    // In the order of chores: leases by id, and then requests by age.
    static ENGAGEMENTS: LazyLock<String> = LazyLock::new(|| {
        format!(
            "SELECT {}, e.is_last FROM unnest(?) r (id), LATERAL (
                 SELECT *, row_number() OVER (ORDER BY due_at, CASE WHEN state = 'waiting' THEN serial END NULLS FIRST, id
                     ROWS CURRENT ROW) = ? AS is_last
                 FROM engagements WHERE region_id = r.id AND due_at <= ?
                 ORDER BY due_at, CASE WHEN state = 'waiting' THEN serial END NULLS FIRST, id LIMIT ?
             ) e",
            EngagementRow::list("e")
        )
    });
    for (row, is_last) in
        sql!(&ENGAGEMENTS, &ids, most, now.utc(), most).rows::<(EngagementRow, bool)>(conn)?
    {
        let (workload, engagement) = (workloads.entry(row.region_id).or_default(), row.engagement()?);
        engagement.due().filter(|_| is_last).into_iter().for_each(|due| workload.cut_off(due));
        workload.found.engagements.push(engagement);
    }
    Ok(workloads)
}

fn load_npcs(
    conn: &mut PgConnection,
    caches: &Caches,
    survey: &mut Survey,
    workloads: &mut Workloads,
    regions: &[Region<'_>],
    most: i32,
    now: Time,
) -> Result<()> {
    let (ids, since): (Vec<_>, Vec<_>) =
        regions.iter().map(|region| (region.id().0, region.now().utc())).unzip();
    // The last column is set on the row at which the limit cut a region's list short.
    type Position = (Uuid, Address, Uuid, Vec<u8>, Option<Timestamp>);
    let mut due: Vec<Position> = sql!(
        "SELECT r.id, p.* FROM unnest(?, ?) r (id, since), LATERAL (
             SELECT ctid, npc_id, plan,
                 CASE WHEN row_number() OVER (ORDER BY indexed_due_at, npc_id ROWS CURRENT ROW) = ? THEN due_at END
             FROM npc_positions WHERE region_id = r.id AND indexed_due_at BETWEEN r.since AND ?
             ORDER BY indexed_due_at, npc_id LIMIT ?
         ) p",
        &ids, since, most, now.utc(), most
    )
    .rows(conn)?;

    // Scanning is most of what a region with a few hops costs, so one scan also finds when the rest are due.
    type Scanned = (Uuid, Vec<Address>, Vec<Uuid>, Vec<Vec<u8>>, Option<Timestamp>);
    let scanned: Vec<Scanned> = sql!(
        "SELECT r.id, p.* FROM unnest(?) r (id), LATERAL (
             SELECT coalesce(array_agg(ctid) FILTER (WHERE due_at <= ?), '{}'),
                 coalesce(array_agg(npc_id) FILTER (WHERE due_at <= ?), '{}'),
                 coalesce(array_agg(plan) FILTER (WHERE due_at <= ?), '{}'),
                 min(due_at) FILTER (WHERE due_at > ?)
             FROM npc_positions WHERE region_id = r.id AND NOT indexed
         ) p",
        &ids,
        now.utc(),
        now.utc(),
        now.utc(),
        now.utc()
    )
    .rows(conn)?;
    for (region, addresses, npcs, plans, later) in scanned {
        survey.later.insert(region.into(), later.map(Time::from));
        let rows = addresses.into_iter().zip(npcs).zip(plans);
        due.extend(rows.map(|((address, id), plan)| (region, address, id, plan, None)));
    }

    // A hop needs no record. Those who reach a boundary or a deadline get theirs now, all at once.
    let only_hops =
        |motion: &Motion| motion.due_at() <= Some(now) && motion.record_due_at().is_none_or(|at| at > now);
    let mut need_records = Vec::new();
    survey.addresses.reserve(due.len());
    for (region, address, id, plan, last_due_at) in due {
        let workload = workloads.entry(region).or_default();
        survey.addresses.insert(id.into(), address);
        if let Some(at) = last_due_at {
            workload.cut_off(Due { at: at.into(), chore: Chore::Npc(NpcId(id)) });
        }
        match plan::decode(&plan).filter(only_hops) {
            Some(motion) => workload.found.npcs.push((id.into(), motion, None)),
            None => need_records.push(id),
        }
    }
    for some in need_records.chunks(RECORDS_A_STATEMENT) {
        let rows: Vec<NpcRows> = everyone().filter(npc_characters::id.eq_any(some)).load(conn)?;
        let schedules = schedules_of(conn, caches, &rows)?;
        for (record, position) in rows {
            workloads
                .entry(position.region_id)
                .or_default()
                .found
                .npcs
                .push(position.with_record(record, &schedules));
        }
    }
    Ok(())
}
