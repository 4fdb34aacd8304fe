//! A daily schedule, in the model's JSON shape, and what makes one valid.

use std::collections::BTreeMap;

use strum::{Display, IntoStaticStr, VariantArray};

use crate::data::{Activity, SectorId, Zone};
use crate::{Faults, limits};

pub const MINUTES_A_DAY: u32 = 1440;
pub const DEFAULT_MINUTES_PER_SECTOR: u32 = 10;

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Schedule {
    pub timezone: Zone,
    pub shift_offset_hours: i32,
    pub blocks: Vec<Block>,
    pub weekly_overrides: Vec<WeeklyOverride>,
    pub route_cycle: Option<RouteCycle>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct WeeklyOverride {
    /// 0 is Monday.
    pub weekday: u32,
    pub blocks: Vec<Block>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct RouteCycle {
    pub cycle_days: u32,
    pub days: BTreeMap<u32, Vec<Block>>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Block {
    pub start_minute: u32,
    pub end_minute: u32,
    pub activity: Activity,
    /// `None` is home or, for a commute, the next block's place.
    pub place: Option<Place>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Place {
    Home,
    Sector {
        sector_id: SectorId,
    },
    Station {
        station_id: String,
    },
    /// By id or by name.
    Lodging {
        lodging_id: String,
    },
    /// `None` asks for a generated route.
    PatrolRoute(Option<Route>),
    Social,
}

/// The name of each kind of [`Place`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Display, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "snake_case")]
pub enum LocationType {
    Home,
    Sector,
    Station,
    Lodging,
    PatrolRoute,
    Social,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Route {
    pub sectors: Vec<SectorId>,
    pub minutes_per_sector: u32,
}

impl Block {
    /// Minutes from its start to its end, round the clock.
    pub fn length(&self) -> u32 {
        match self.end_minute {
            0 => MINUTES_A_DAY.saturating_sub(self.start_minute),
            end if end < self.start_minute => (end + MINUTES_A_DAY).saturating_sub(self.start_minute),
            end => end - self.start_minute,
        }
    }

    /// Such as "from 06:00 to 14:00".
    pub(crate) fn hours(&self) -> String {
        let [start, end] = [self.start_minute, self.end_minute]
            .map(|minute| format!("{:02}:{:02}", minute / 60, minute % 60));
        format!("from {start} to {end}")
    }

    fn overlaps(&self, other: &Self) -> bool {
        let starts_inside = |a: &Self, b: &Self| {
            (a.start_minute + MINUTES_A_DAY - b.start_minute) % MINUTES_A_DAY < b.length()
        };
        starts_inside(self, other) || starts_inside(other, self)
    }

    fn check(&self, faults: &mut Faults) {
        faults.range("start_minute", self.start_minute, 0..=MINUTES_A_DAY - 1);
        faults.range("end_minute", self.end_minute, 0..=MINUTES_A_DAY);
        faults.require(
            self.start_minute != self.end_minute || !(1..MINUTES_A_DAY).contains(&self.end_minute),
            "",
            "is empty: it ends as it starts",
        );
        check_assignment(faults, self.activity, self.place.as_ref());
    }
}

/// What a block and a directive have in common.
pub(crate) fn check_assignment(faults: &mut Faults, activity: Activity, place: Option<&Place>) {
    faults.require(
        activity.is_plannable(),
        "activity",
        format_args!("{activity} is set by the rules, and cannot be planned"),
    );
    faults.at("location_ref", |faults| match place {
        Some(Place::PatrolRoute(Some(route))) => route.check(faults),
        Some(Place::Station { station_id }) => faults.text("station_id", station_id, limits::NAME),
        Some(Place::Lodging { lodging_id }) => faults.text("lodging_id", lodging_id, limits::NAME),
        _ => {}
    });
}

impl Route {
    pub fn check(&self, faults: &mut Faults) {
        faults.require(
            !self.sectors.is_empty(),
            "",
            "has no sectors; leave it out to have a route generated",
        );
        faults.list("sectors", &self.sectors, limits::WAYPOINTS, |_, _| ());
        faults.range("minutes_per_sector", self.minutes_per_sector, 1..=MINUTES_A_DAY);
    }
}

impl Schedule {
    pub fn of(blocks: Vec<Block>) -> Self {
        Self { blocks, ..Self::default() }
    }

    /// Each list of blocks, with its path in the schedule.
    fn lists(&self) -> impl Iterator<Item = (String, &[Block])> {
        let weekly = self.weekly_overrides.iter().enumerate();
        let cycle = self.route_cycle.iter().flat_map(|cycle| &cycle.days);
        [("blocks".to_owned(), &self.blocks[..])]
            .into_iter()
            .chain(weekly.map(|(index, day)| (format!("weekly_overrides[{index}].blocks"), &day.blocks[..])))
            .chain(cycle.map(|(day, blocks)| (format!("route_cycle.days.{day}"), &blocks[..])))
    }

    pub(crate) fn all_blocks(&self) -> impl Iterator<Item = &Block> {
        self.lists().flat_map(|(_, blocks)| blocks)
    }

    pub fn places(&self) -> impl Iterator<Item = &Place> {
        self.all_blocks().filter_map(|block| block.place.as_ref())
    }

    pub fn blocks_mut(&mut self) -> impl Iterator<Item = &mut Block> {
        let weekly = self.weekly_overrides.iter_mut().flat_map(|day| &mut day.blocks);
        let cycle = self.route_cycle.iter_mut().flat_map(|cycle| cycle.days.values_mut().flatten());
        self.blocks.iter_mut().chain(weekly).chain(cycle)
    }

    /// Calls `check` on every place, at its path.
    pub fn check_places(&self, faults: &mut Faults, check: impl Fn(&mut Faults, &Place)) {
        for (path, blocks) in self.lists() {
            faults.list(&path, blocks, usize::MAX, |faults, block| {
                block.place.iter().for_each(|place| check(faults, place));
            });
        }
    }

    /// Its blocks and waypoints.
    fn parts(&self) -> usize {
        let waypoints =
            |place: &Place| if let Place::PatrolRoute(Some(route)) = place { route.sectors.len() } else { 0 };
        self.all_blocks().count() + self.places().map(waypoints).sum::<usize>()
    }

    /// The bytes of the names in it.
    fn text_bytes(&self) -> usize {
        let name = |place: &Place| match place {
            Place::Station { station_id: name } | Place::Lodging { lodging_id: name } => name.len(),
            _ => 0,
        };
        self.places().map(name).sum()
    }

    /// Everything that can be checked without a map.
    pub fn check(&self, faults: &mut Faults) {
        faults.range("shift_offset_hours", self.shift_offset_hours, -23..=23);
        let mut weekdays = Vec::new();
        faults.list("weekly_overrides", &self.weekly_overrides, 7, |faults, day| {
            faults.range("weekday", day.weekday, 0..=6);
            faults.require(!weekdays.contains(&day.weekday), "weekday", "has an override already");
            weekdays.push(day.weekday);
        });
        if let Some(cycle) = &self.route_cycle {
            faults.range("route_cycle.cycle_days", cycle.cycle_days, 1..=limits::CYCLE_DAYS);
            if let Some((day, _)) = cycle.days.range(cycle.cycle_days..).next() {
                faults.add(
                    &format!("route_cycle.days.{day}"),
                    "is past the cycle's last day; days count from 0",
                );
            }
        }
        self.lists().for_each(|(path, blocks)| check_day(faults, &path, blocks));
        let most = limits::SCHEDULE_PARTS;
        faults.require(
            self.parts() <= most,
            "",
            format_args!("has {} blocks and waypoints in all; the limit is {most}", self.parts()),
        );
        let (bytes, most) = (self.text_bytes(), limits::SCHEDULE_TEXT_BYTES);
        faults.require(
            bytes <= most,
            "",
            format_args!("has {bytes} bytes of names and labels in all; the limit is {most}"),
        );
    }
}

fn check_day(faults: &mut Faults, path: &str, blocks: &[Block]) {
    let mut sound: Vec<(usize, &Block)> = Vec::new();
    let mut index = 0;
    faults.list(path, blocks, limits::BLOCKS_A_DAY, |faults, block| {
        let before = faults.count();
        block.check(faults);
        if faults.count() == before {
            if let Some((earlier, other)) = sound.iter().find(|(_, earlier)| earlier.overlaps(block)) {
                faults.here(format_args!(
                    "blocks[{earlier}] and blocks[{index}] overlap: {}, and {}",
                    other.hours(),
                    block.hours()
                ));
            }
            sound.push((index, block));
        }
        index += 1;
    });
}
