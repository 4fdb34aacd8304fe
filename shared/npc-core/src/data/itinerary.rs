//! Where an NPC is bound, and how far it has come.

use crate::data::{Map, SectorId, Way};
use crate::{Dice, Span, Time};

/// How much of a way is remembered. It bounds the row that every hop rewrites.
const HOPS_AHEAD: usize = 32;

/// One place, or a loop of waypoints.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Itinerary {
    pub stops: Vec<SectorId>,
    /// The stop that the NPC is at or heading for.
    pub leg: u32,
    /// The minutes at each stop. A single entry holds for all.
    pub waits: Vec<u32>,
    /// The one stop is a social venue, which allies and rivals take into account.
    pub is_venue: bool,
    /// How many waypoints the NPC has reached in this block, up to a whole lap.
    pub reached: u32,
    pub convoy: Option<Convoy>,
}

/// The timetable of a loop that NPCs go round together. It follows from the route and the block
/// alone, so each finds the others without knowing of them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Convoy {
    /// When the block starts, with the convoy at its first stop.
    pub since: Time,
    pub until: Time,
    pub first_leg: u32,
    /// Set while the NPC is on its way to join: when the convoy leaves the stop that it makes for.
    pub leaves_at: Option<Time>,
}

/// Where an NPC left off on a loop.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Bookmark {
    /// A digest of the loop's stops.
    pub route: u64,
    pub leg: u32,
    pub reached: u32,
    /// Whether it had been all the way round.
    pub has_lapped: bool,
    /// Where the NPC was.
    pub sector: SectorId,
    pub block_ends_at: Time,
}

/// The next block's place, at which the NPC must be when that block starts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Appointment {
    pub sector: SectorId,
    pub at: Time,
    /// When it must set out, if that is before its next hop.
    pub leave_at: Option<Time>,
    pub is_under_way: bool,
}

/// The way to the current stop.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Course {
    /// When the NPC set out on its next hop or, at a waypoint, when it will.
    pub left_at: Time,
    pub hop_at: Time,
    pub arrives_at: Time,
    /// The setting that these times were worked out with.
    pub hop_time: Span,
    /// The coming hops, last first. Empty if there is no way, which strands the NPC at `hop_at`.
    pub hops: Vec<SectorId>,
}

impl Itinerary {
    pub fn to(sector: SectorId) -> Self {
        Self { stops: vec![sector], ..Self::default() }
    }

    pub fn destination(&self) -> Option<SectorId> {
        self.stops.get(self.leg as usize).copied()
    }

    pub(crate) fn is_loop(&self) -> bool {
        self.stops.len() > 1
    }

    pub(crate) fn wait_at(&self, leg: usize) -> Span {
        Span::minutes(self.waits.get(leg).or(self.waits.first()).copied().unwrap_or(0).into())
    }

    /// The time of each wait together with the way to the next stop, or `None` if one has no way.
    pub(crate) fn leg_times(&self, map: &Map, hop_time: Span) -> Option<Vec<Span>> {
        let next_stops = self.stops.iter().cycle().skip(1);
        let time = |(leg, (&from, &to)): (usize, (&SectorId, &SectorId))| {
            let way = if from == to { hop_time } else { map.travel_time(from, to, hop_time)? };
            Some(self.wait_at(leg) + way)
        };
        self.stops.iter().zip(next_stops).enumerate().map(time).collect()
    }

    /// It is stored, so it must be the same in every release.
    pub(crate) fn route_digest(&self) -> u64 {
        self.stops.iter().fold(Dice::new("stops"), |dice, stop| dice.with_number(stop.0)).roll() as u64
    }
}

impl Course {
    /// The course of an NPC that set out at `left_at`, and makes no hop before `now`. Staying put takes a hop's time.
    pub fn plot(map: &Map, from: SectorId, to: SectorId, hop_time: Span, left_at: Time, now: Time) -> Self {
        let way = if from == to {
            Some(Way { hops: vec![to], time: hop_time })
        } else {
            map.way(from, to, hop_time, HOPS_AHEAD)
        };
        let Way { mut hops, time } = way.unwrap_or(Way { hops: Vec::new(), time: hop_time });
        let first = hops.first().map_or(hop_time, |&next| map.warp_time(from, next, hop_time));
        let hop_at = now.max(left_at + first);
        hops.reverse();
        Self { left_at, hop_at, arrives_at: hop_at - first + time, hop_time, hops }
    }
}
