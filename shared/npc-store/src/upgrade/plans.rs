//! The plans of release 0.1. Postcard goes by position, so the types here are frozen.

use diesel::prelude::*;
use npc_core::{
    Activity, Course, Errand, Itinerary, Motion, Presence, Relief, SectorId, Task, Time, Travel, Vocabulary,
};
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
enum OldTravel {
    Approaching(i64, Vec<i32>),
    Touring(i64, Vec<i32>),
    Settled,
    Stranded,
}

pub(super) fn convert(tx: &mut Tx<'_>) -> Result<()> {
    let mut after = Uuid::nil();
    loop {
        let next = positions::table
            .filter(positions::npc_id.gt(after))
            .order(positions::npc_id)
            .limit(ROWS_A_STATEMENT);
        let rows: Vec<(Uuid, Vec<u8>)> = next.select((positions::npc_id, positions::plan)).load(tx.conn)?;
        let Some(&(last, _)) = rows.last() else { return Ok(()) };
        // One that was damaged stays as it is, and its NPC is set aside as it would have been.
        let converted = rows.into_iter().filter_map(|(id, old)| Some((id, plan::encode(&motion(&old)?))));
        let (ids, plans): (Vec<_>, Vec<_>) = converted.unzip();
        sql!(
            "UPDATE npc_positions SET plan = u.plan FROM unnest(?, ?) u (id, plan) WHERE npc_id = u.id",
            ids,
            plans
        )
        .run(tx.conn)?;
        after = last;
    }
}

fn motion(bytes: &[u8]) -> Option<Motion> {
    let old: OldMotion = postcard::from_bytes(bytes.strip_prefix(&[FORMAT_1])?).ok()?;
    let presence = match old.presence {
        OldPresence::Present(old) => Presence::Present(errand(old)?),
        OldPresence::Respawning => Presence::Respawning,
        OldPresence::InTransit => Presence::InTransit,
        OldPresence::Kia => Presence::Kia,
        OldPresence::Retired => Presence::Retired,
    };
    let (last_seen_at, deadline) = (Time::from_millis(old.last_seen_at), old.deadline.map(Time::from_millis));
    Some(Motion { presence, last_seen_at, deadline, set_aside: old.set_aside })
}

fn errand(old: OldErrand) -> Option<Errand> {
    let time = Time::from_millis;
    let sectors = |ids: Vec<i32>| ids.into_iter().map(SectorId).collect();
    let course = |hop_at, hops| Course { hop_at: time(hop_at), hops: sectors(hops) };
    Some(Errand {
        sector: SectorId(old.sector),
        task: match old.task {
            OldTask::Planned(activity) => Task::Planned(*Activity::ALL.get(activity as usize)?),
            OldTask::Handoff(until) => Task::Handoff { until: time(until) },
            OldTask::Reroute(until) => Task::Reroute { until: time(until) },
            OldTask::Engagement(id) => Task::Engagement(id.into()),
        },
        itinerary: Itinerary {
            stops: sectors(old.stops),
            leg: old.leg,
            minutes_per_stop: old.minutes_per_stop,
            is_venue: old.is_venue,
        },
        travel: match old.travel {
            OldTravel::Approaching(hop_at, hops) => Travel::Approaching(course(hop_at, hops)),
            OldTravel::Touring(hop_at, hops) => Travel::Touring(course(hop_at, hops)),
            OldTravel::Settled => Travel::Settled,
            OldTravel::Stranded => Travel::Stranded,
        },
        block_ends_at: (old.block_ends_at >= 0).then(|| time(old.block_ends_at)),
        relief: old.relief.map(|(id, since)| Relief { npc_id: id.into(), since: time(since) }),
    })
}
