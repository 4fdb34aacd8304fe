//! The plans of release 0.1. Postcard goes by position, so the types here are frozen.

use std::collections::hash_map::Entry;

use diesel::prelude::*;
use npc_core::{
    Activity, Course, Errand, Itinerary, Map, Motion, Presence, Relief, SectorId, Span, Task, Time, Travel,
    Vocabulary,
};
use rustc_hash::FxHashMap;
use serde::Deserialize;
use uuid::Uuid;

use super::FORMAT_1;
use crate::format::plan;
use crate::schema::npc_positions as positions;
use crate::sql::sql;
use crate::{Result, Tx};

const ROWS_A_STATEMENT: i64 = 10_000;

#[derive(Deserialize)]
struct OldMotion {
    presence: OldPresence,
    last_seen_at: i64,
    deadline: Option<i64>,
    set_aside: Option<String>,
}

#[derive(Deserialize)]
enum OldPresence {
    Present(OldErrand),
    Respawning,
    InTransit,
    Kia,
    Retired,
}

#[derive(Deserialize)]
struct OldErrand {
    sector: i32,
    task: OldTask,
    stops: Vec<i32>,
    leg: u32,
    minutes_per_stop: u32,
    is_venue: bool,
    travel: OldTravel,
    /// Negative between two blocks.
    block_ends_at: i64,
    relief: Option<(Uuid, i64)>,
}

#[derive(Deserialize)]
enum OldTask {
    Planned(u32),
    Handoff(i64),
    Reroute(i64),
    Engagement(Uuid),
}

/// A course is the time of the next hop, and the coming hops, last first.
#[derive(Deserialize)]
#[expect(dead_code, reason = "the hops must be read to get past them")]
enum OldTravel {
    Approaching(i64, Vec<i32>),
    Touring(i64, Vec<i32>),
    Settled,
    Stranded,
}

pub(super) fn convert(tx: &mut Tx<'_>) -> Result<()> {
    // A new database has no world yet, and no plans either.
    let mut after = Uuid::nil();
    loop {
        let next = positions::table
            .filter(positions::npc_id.gt(after))
            .order(positions::npc_id)
            .limit(ROWS_A_STATEMENT);
        let rows: Vec<(Uuid, Uuid, Vec<u8>)> =
            next.select((positions::npc_id, positions::region_id, positions::plan)).load(tx.conn)?;
        let Some(&(last, ..)) = rows.last() else { return Ok(()) };
        let (hop_time, mut maps) = (tx.world()?.settings.hop_time, FxHashMap::default());
        let (mut ids, mut plans, mut resting) = (Vec::new(), Vec::new(), Vec::new());
        for (id, region, old) in rows {
            if let Entry::Vacant(unknown) = maps.entry(region) {
                unknown.insert(tx.map(region.into())?);
            }
            // One that was damaged stays as it is, and its NPC is set aside as it would have been.
            let Some(motion) = motion(&old, &maps[&region], hop_time) else { continue };
            ids.push(id);
            plans.push(plan::encode(&motion));
            resting.push(motion.whereabouts().resting_sector.map(|sector| sector.0));
        }
        sql!(
            "UPDATE npc_positions SET plan = u.plan, resting_sector_id = u.resting FROM unnest(?, ?, ?) u (id, plan, resting) WHERE npc_id = u.id",
            ids, plans, resting
        )
        .run(tx.conn)?;
        after = last;
    }
}

fn motion(bytes: &[u8], map: &Map, hop_time: Span) -> Option<Motion> {
    let old: OldMotion = postcard::from_bytes(bytes.strip_prefix(&[FORMAT_1])?).ok()?;
    let presence = match old.presence {
        OldPresence::Present(old) => Presence::Present(errand(old, map, hop_time)?),
        OldPresence::Respawning => Presence::Respawning,
        OldPresence::InTransit => Presence::InTransit,
        OldPresence::Kia => Presence::Kia,
        OldPresence::Retired => Presence::Retired,
    };
    let (last_seen_at, deadline) = (Time::from_millis(old.last_seen_at), old.deadline.map(Time::from_millis));
    Some(Motion { presence, last_seen_at, deadline, set_aside: old.set_aside })
}

fn errand(old: OldErrand, map: &Map, hop_time: Span) -> Option<Errand> {
    let (time, sector) = (Time::from_millis, SectorId(old.sector));
    let itinerary = Itinerary {
        // It kept no count, and began each block afresh, as one does who has been all the way round.
        reached: if matches!(old.travel, OldTravel::Touring(..)) { old.stops.len() as u32 } else { 0 },
        stops: old.stops.into_iter().map(SectorId).collect(),
        leg: old.leg,
        waits: Vec::from_iter(Some(old.minutes_per_stop).filter(|minutes| *minutes > 0)),
        is_venue: old.is_venue,
        convoy: None,
    };
    // The same way is found again, now with its time of arrival.
    let stop = itinerary.destination()?;
    let course = |hop_at| Course::plot(map, sector, stop, hop_time, time(hop_at) - hop_time, time(hop_at));
    Some(Errand {
        task: match old.task {
            OldTask::Planned(activity) => Task::Planned(*Activity::ALL.get(activity as usize)?),
            OldTask::Handoff(until) => Task::Handoff { until: time(until) },
            OldTask::Reroute(until) => Task::Reroute { until: time(until) },
            OldTask::Engagement(id) => Task::Engagement(id.into()),
        },
        itinerary,
        travel: match old.travel {
            OldTravel::Approaching(hop_at, _) => Travel::Approaching(course(hop_at)),
            OldTravel::Touring(hop_at, _) => Travel::Touring(course(hop_at)),
            OldTravel::Settled => Travel::Settled,
            OldTravel::Stranded => Travel::Stranded,
        },

        relief: old.relief.map(|(id, since)| Relief { npc_id: id.into(), since: time(since) }),
        ..Errand::idle(sector, (old.block_ends_at >= 0).then(|| time(old.block_ends_at)))
    })
}
