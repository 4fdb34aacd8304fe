//! Each archetype's default day. None names a sector, so each fits any map.

use std::sync::{Arc, LazyLock};

use crate::Activity::{self, *};
use crate::{Archetype, Block, Place, RouteCycle, Schedule, Timetable, Vocabulary, WeeklyOverride};

const HOME: Option<Place> = Some(Place::Home);
const ROUTE: Option<Place> = Some(Place::PatrolRoute(None));
const VENUE: Option<Place> = Some(Place::Social);
/// Where the next block is.
const AHEAD: Option<Place> = None;
const SUNDAY: u32 = 6;

pub fn schedule(archetype: Archetype) -> Timetable {
    static ALL: LazyLock<Vec<Timetable>> = LazyLock::new(|| {
        Archetype::ALL.iter().map(|&archetype| Timetable::new(Arc::new(build(archetype)))).collect()
    });
    ALL[archetype.index()].clone()
}

/// A day in which each entry, given as `hhmm`, lasts until the next.
fn day<const N: usize>(entries: [(u32, Activity, Option<Place>); N]) -> Vec<Block> {
    let starts = entries.each_ref().map(|(hhmm, ..)| hhmm / 100 * 60 + hhmm % 100);
    let block = |(index, (_, activity, place)): (usize, _)| {
        Block::new(starts[index], Some(starts[(index + 1) % N]), activity, place)
    };
    entries.into_iter().enumerate().map(block).collect()
}

fn cycle<const N: usize>(days: [Vec<Block>; N]) -> Schedule {
    let route_cycle = RouteCycle { cycle_days: N as u32, days: (0..).zip(days).collect() };
    Schedule { route_cycle: Some(route_cycle), ..Schedule::default() }
}

fn office_day(opens: u32, closes: u32) -> Vec<Block> {
    day([
        (opens, WorkStation, HOME),
        (1200, Dine, VENUE),
        (1300, WorkStation, HOME),
        (closes, Socialize, VENUE),
        (2100, Personal, HOME),
        (2300, Sleep, HOME),
    ])
}

fn rest_day() -> Vec<Block> {
    day([
        (700, Personal, HOME),
        (1200, Dine, HOME),
        (1300, Socialize, VENUE),
        (2000, Personal, HOME),
        (2200, Sleep, HOME),
    ])
}

fn field_day(activity: Activity) -> Vec<Block> {
    day([
        (700, Commute, AHEAD),
        (730, activity, ROUTE),
        (1800, Dine, VENUE),
        (1900, Personal, HOME),
        (2200, Sleep, HOME),
    ])
}

fn build(archetype: Archetype) -> Schedule {
    match archetype {
        Archetype::LawEnforcement | Archetype::FactionPatrol => Schedule::of(day([
            (530, Commute, AHEAD),
            (600, Patrol, ROUTE),
            (1400, Dine, HOME),
            (1500, Train, HOME),
            (1700, Socialize, VENUE),
            (2000, Personal, HOME),
            (2200, Sleep, HOME),
        ])),
        Archetype::HostileRaider => Schedule::of(day([
            (530, Commute, AHEAD),
            (600, Patrol, ROUTE),
            (900, Raid, ROUTE),
            (1200, Patrol, ROUTE),
            (1400, Dine, HOME),
            (1500, Socialize, HOME),
            (1900, Personal, HOME),
            (2200, Sleep, HOME),
        ])),
        Archetype::StationSecurity => Schedule::of(day([
            (600, WorkStation, HOME),
            (1400, Dine, HOME),
            (1500, Train, HOME),
            (1700, Socialize, VENUE),
            (2000, Personal, HOME),
            (2200, Sleep, HOME),
        ])),
        Archetype::FactionLeader => Schedule::of(day([
            (800, WorkStation, HOME),
            (1300, Dine, HOME),
            (1400, WorkStation, HOME),
            (1900, Socialize, HOME),
            (2200, Personal, HOME),
            (2300, Sleep, HOME),
        ])),
        Archetype::StationOfficial => Schedule {
            weekly_overrides: vec![WeeklyOverride { weekday: SUNDAY, blocks: rest_day() }],
            ..Schedule::of(office_day(700, 1700))
        },
        Archetype::MissionGiver => Schedule::of(office_day(700, 1900)),
        Archetype::Trader => {
            cycle([field_day(WorkStation), field_day(WorkStation), office_day(700, 1600), rest_day()])
        }
        Archetype::Researcher => cycle([
            field_day(Survey),
            field_day(Survey),
            field_day(Survey),
            office_day(700, 1800),
            rest_day(),
        ]),
        Archetype::Civilian => Schedule::of(day([
            (700, Dine, HOME),
            (800, Socialize, VENUE),
            (1200, Dine, VENUE),
            (1300, Socialize, HOME),
            (1800, Personal, HOME),
            (2200, Sleep, HOME),
        ])),
    }
}
