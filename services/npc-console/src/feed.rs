//! Turns the registry's stream into the map's. `assets/types.d.ts` has the other side of these types.

use std::collections::HashSet;
use std::sync::Arc;

use npc_api::v1::{Event, EventKind, Movement, Npc, NpcActivity, NpcStatus, WatchEventsResponse};
use prost_types::{Duration, Timestamp};
use serde::Serialize;

use crate::chart::Chart;
use crate::{parts, words};

/// Beyond these, only NPCs that fight or need help are drawn, and the map says so.
const NPCS_DRAWN: usize = 5_000;

#[derive(Debug, Serialize)]
pub struct Update {
    /// Forget everyone first.
    begins: bool,
    changes: Vec<Change>,
    /// How many living NPCs are left out.
    undrawn: usize,
}

#[derive(Debug, PartialEq, Serialize)]
struct Change {
    id: String,
    /// Absent from a move.
    #[serde(skip_serializing_if = "Option::is_none")]
    who: Option<Who>,
    /// Absent if it has left the map.
    #[serde(skip_serializing_if = "Option::is_none")]
    place: Option<Place>,
}

#[derive(Debug, PartialEq, Serialize)]
struct Who {
    name: String,
    tone: &'static str,
    /// Those of one calling who patrol one sector are a squad.
    calling: String,
}

#[derive(Debug, PartialEq, Serialize)]
struct Place {
    sector: i32,
    state: State,
    label: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    hop: Option<Hop>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
enum State {
    Resting,
    Stranded,
    Fighting,
    Responding,
    Patrolling,
    About,
}

/// The coming hop, in world milliseconds. A `wait` below 0 is one that has begun.
#[derive(Debug, PartialEq, Serialize)]
struct Hop {
    sector: i32,
    wait: i64,
    takes: i64,
}

pub struct Feed {
    chart: Arc<Chart>,
    /// For a warp with no time of its own.
    hop_time: Duration,
    snapshot_at: Timestamp,
    drawn: HashSet<String>,
    undrawn: HashSet<String>,
}

impl Feed {
    pub fn new(chart: Arc<Chart>, hop_time: Duration, snapshot_at: Timestamp) -> Self {
        Self { chart, hop_time, snapshot_at, drawn: HashSet::new(), undrawn: HashSet::new() }
    }

    pub fn take(&mut self, message: &WatchEventsResponse) -> Update {
        let now = self.snapshot_at;
        let mut changes: Vec<_> = message.snapshot.iter().filter_map(|npc| self.put(npc, now)).collect();
        changes.extend(message.events.iter().filter_map(|event| self.follow(event)));
        Update { begins: message.snapshot_begins, changes, undrawn: self.undrawn.len() }
    }

    fn follow(&mut self, event: &Event) -> Option<Change> {
        let now = event.at.unwrap_or_default();
        match (&event.npc, &event.movement) {
            (Some(npc), _) if event.kind() == EventKind::NpcDeleted => self.remove(&npc.id),
            (Some(npc), _) => self.put(npc, now),
            (None, Some(movement)) if self.drawn.contains(&event.npc_id) => {
                let place = self.place(event.sector_id, movement, now)?;
                Some(Change { id: event.npc_id.clone(), who: None, place: Some(place) })
            }
            _ => None,
        }
    }

    fn put(&mut self, npc: &Npc, now: Timestamp) -> Option<Change> {
        let movement = Movement {
            current_activity: npc.current_activity,
            status: npc.status,
            last_seen_at: npc.last_seen_at,
            travel: npc.travel,
            resting_sector_id: npc.resting_sector_id,
            activity_label: npc.activity_label.clone(),
            ..Default::default()
        };
        let place = self.place(npc.current_sector_id, &movement, now);
        let Some(mut place) = place.filter(|_| npc.home_region_id == self.chart.region_id) else {
            return self.remove(&npc.id);
        };
        if parts::needs_help(npc) {
            (place.state, place.hop) = (State::Stranded, None);
        }
        let stands_out = matches!(place.state, State::Stranded | State::Fighting | State::Responding);
        if self.drawn.len() >= NPCS_DRAWN && !self.drawn.contains(&npc.id) && !stands_out {
            self.undrawn.insert(npc.id.clone());
            return None;
        }
        self.undrawn.remove(&npc.id);
        self.drawn.insert(npc.id.clone());
        let who = Who {
            name: npc.display_name.clone(),
            tone: words::tone(npc.archetype()),
            calling: parts::calling(npc),
        };
        Some(Change { id: npc.id.clone(), who: Some(who), place: Some(place) })
    }

    fn remove(&mut self, id: &str) -> Option<Change> {
        self.undrawn.remove(id);
        self.drawn.remove(id).then(|| Change { id: id.to_owned(), who: None, place: None })
    }

    /// Nothing for one who is dead, retired or in transit.
    fn place(&self, present_in: Option<i32>, movement: &Movement, now: Timestamp) -> Option<Place> {
        let sector = present_in.or(movement.resting_sector_id)?;
        let state = match (movement.current_activity(), movement.status()) {
            _ if present_in.is_none() => State::Resting,
            (NpcActivity::ErrorStranded, _) => State::Stranded,
            (_, NpcStatus::Engaged) => State::Fighting,
            (_, NpcStatus::EngagedPendingArrival) => State::Responding,
            (NpcActivity::Patrol | NpcActivity::ShiftHandoff | NpcActivity::ShiftReroute, _) => {
                State::Patrolling
            }
            _ => State::About,
        };
        Some(Place {
            sector,
            state,
            label: movement.activity_label.clone(),
            hop: self.hop(sector, movement, now),
        })
    }

    /// To the rules, an NPC is in one sector until it is in the next. It is drawn on the warp between them
    /// for as long before that as the warp takes.
    fn hop(&self, from: i32, movement: &Movement, now: Timestamp) -> Option<Hop> {
        let millis = |seconds: i64, nanos: i32| seconds * 1000 + i64::from(nanos) / 1_000_000;
        let instant = |time: Timestamp| millis(time.seconds, time.nanos);
        let travel = movement.travel.as_ref()?;
        let own = self.chart.sector(from)?.timed_warps.iter().find(|warp| warp.to == travel.next_sector_id);
        let warp = own.and_then(|warp| warp.time).unwrap_or(self.hop_time);
        let arrives = instant(travel.next_hop_at?);
        let leaves = (arrives - millis(warp.seconds, warp.nanos)).max(instant(movement.last_seen_at?));
        // One that is overdue, as in a paused region, is shown where it still is.
        let wait = if arrives < instant(now) { 0 } else { leaves - instant(now) };
        Some(Hop { sector: travel.next_sector_id, wait, takes: (arrives - leaves).max(1) })
    }
}

#[cfg(test)]
mod tests {
    use npc_api::v1::{Link, Sector, Travel};

    use super::*;

    fn minute(minute: i64) -> Timestamp {
        Timestamp { seconds: minute * 60, nanos: 0 }
    }

    /// A hop takes a minute, but the one from 1 to 3 takes twelve.
    fn feed() -> Feed {
        let timed_warps = vec![Link { to: 3, time: Some(Duration { seconds: 720, nanos: 0 }) }];
        let sector = Sector { sector_id: 1, timed_warps, ..Default::default() };
        Feed::new(
            Arc::new(Chart::new("here".to_owned(), vec![sector], Vec::new())),
            Duration { seconds: 60, nanos: 0 },
            minute(0),
        )
    }

    fn npc(number: usize, status: NpcStatus) -> Npc {
        let (id, home_region_id) = (number.to_string(), "here".to_owned());
        Npc { id, home_region_id, status: status.into(), current_sector_id: Some(1), ..Default::default() }
    }

    #[test]
    fn a_glide_ends_with_its_hop_and_lasts_as_long_as_its_warp() {
        // To a sector, arriving at a minute, as seen at a minute: the minutes of waiting and of gliding.
        for (next_sector_id, arrives, now, wait, takes) in
            [(2, 1, 0, 0, 1), (2, 11, 0, 10, 1), (3, 12, 5, -5, 12), (3, 4, 0, 0, 4), (2, 1, 30, 0, 1)]
        {
            let travel =
                Some(Travel { next_sector_id, next_hop_at: Some(minute(arrives)), ..Default::default() });
            let movement = Movement { travel, last_seen_at: Some(minute(0)), ..Default::default() };
            let expected = Hop { sector: next_sector_id, wait: wait * 60_000, takes: takes * 60_000 };
            assert_eq!(feed().hop(1, &movement, minute(now)), Some(expected));
        }
    }

    #[test]
    fn a_crowd_is_cut_off_but_a_fight_in_it_is_drawn() {
        let mut feed = feed();
        let snapshot = (0..NPCS_DRAWN + 2).map(|number| npc(number, NpcStatus::OnDuty)).collect();
        let update = feed.take(&WatchEventsResponse { snapshot, ..Default::default() });
        assert_eq!((update.changes.len(), update.undrawn), (5_000, 2));

        let engaged = Event { npc: Some(npc(NPCS_DRAWN, NpcStatus::Engaged).into()), ..Default::default() };
        let update = feed.take(&WatchEventsResponse { events: vec![engaged], ..Default::default() });
        assert_eq!((update.changes[0].place.as_ref().unwrap().state, update.undrawn), (State::Fighting, 1));
    }

    #[test]
    fn whoever_dies_or_is_reassigned_leaves_the_map() {
        let dead = Npc { current_sector_id: None, ..npc(1, NpcStatus::Kia) };
        let away = Npc { home_region_id: "there".to_owned(), ..npc(1, NpcStatus::OnDuty) };
        for leaver in [dead, away] {
            let mut feed = feed();
            feed.put(&npc(1, NpcStatus::OnDuty), minute(0));
            assert_eq!(
                feed.put(&leaver, minute(0)),
                Some(Change { id: "1".to_owned(), who: None, place: None })
            );
        }
    }
}
