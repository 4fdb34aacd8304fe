//! One stretch of a day, where it is spent, and what makes a day's list of them valid.

use std::sync::Arc;

use strum::{Display, IntoStaticStr, VariantArray};

use crate::data::{Activity, SectorId};
use crate::{Faults, limits};

pub const MINUTES_A_DAY: u32 = 1440;
pub const DEFAULT_MINUTES_PER_SECTOR: u32 = 10;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Block {
    /// From 1440 on it falls in the next day, and still belongs to this day's list.
    pub start_minute: u32,
    /// `None` lasts until the next block of the list, and the last until the first's time comes round.
    pub end_minute: Option<u32>,
    pub activity: Activity,
    /// `None` is home or, for a commute, the next block's place.
    pub place: Option<Place>,
    /// The game's own word for what is done.
    pub label: Option<Arc<str>>,
    /// The NPC leaves early enough to be there at the start.
    pub arrive_by: bool,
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
    /// Wherever the NPC is. Only orders have it.
    Here,
    /// A sector, station or lodging by its name. A region turns it into one of those.
    Named(String),
    /// The same, for a name that can only be a sector's.
    NamedSector(String),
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
    Here,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Route {
    pub sectors: Vec<SectorId>,
    /// The waypoints by name, in place of `sectors`, until a region has looked them up.
    pub sector_names: Vec<String>,
    pub minutes_per_sector: u32,
    /// The minutes at each waypoint, in place of `minutes_per_sector`.
    pub waits: Vec<u32>,
    /// All whose blocks share it and a start go round it together.
    pub together: bool,
}

/// The time that the blocks of a list cover at some minute.
pub(crate) struct Cover<'b> {
    pub block: Option<&'b Block>,
    /// The minute at which the block ends or, with none, the next starts.
    pub until: Option<u32>,
}

impl Block {
    pub fn new(start_minute: u32, end_minute: Option<u32>, activity: Activity, place: Option<Place>) -> Self {
        Self { start_minute, end_minute, activity, place, label: None, arrive_by: false }
    }

    /// Minutes from its start to its end, round the clock, if it has an end of its own.
    pub fn length(&self) -> Option<u32> {
        Some(match (self.start_minute, self.end_minute?) {
            (0, 0) => MINUTES_A_DAY,
            (start, end) if end > start => end - start,
            (start, end) => (MINUTES_A_DAY - (start - end) % MINUTES_A_DAY) % MINUTES_A_DAY,
        })
    }

    /// What a list has at a minute, counted from the start of the list's day.
    pub(crate) fn cover(list: &[Self], minute: u32) -> Cover<'_> {
        let starts = || list.iter().map(|block| block.start_minute);
        let next_start = starts().filter(|start| *start > minute).min();
        let latest =
            list.iter().filter(|block| block.start_minute <= minute).max_by_key(|block| block.start_minute);
        let end = latest.and_then(|block| match block.length() {
            Some(length) => Some(block.start_minute + length),
            None => next_start.or_else(|| Some(starts().min()? + MINUTES_A_DAY)),
        });
        if end > Some(minute) {
            Cover { block: latest, until: end }
        } else {
            Cover { block: None, until: next_start }
        }
    }

    /// Such as "from 06:00 to 14:00".
    pub(crate) fn hours(&self) -> String {
        let time = |minute: u32| format!("{:02}:{:02}", minute / 60, minute % 60);
        let end = self.end_minute.map(|end| format!(" to {}", time(end)));
        format!("from {}{}", time(self.start_minute), end.unwrap_or_default())
    }

    /// One with no end gives way to the next, and so needs only its first minute.
    fn least_length(&self) -> u32 {
        self.length().unwrap_or(1)
    }

    fn overlaps(&self, other: &Self) -> bool {
        let starts_inside = |a: &Self, b: &Self| {
            (a.start_minute + 2 * MINUTES_A_DAY - b.start_minute) % MINUTES_A_DAY < b.least_length()
        };
        starts_inside(self, other) || starts_inside(other, self)
    }

    fn check(&self, faults: &mut Faults) {
        let before = faults.count();
        faults.range("start_minute", self.start_minute, 0..=2 * MINUTES_A_DAY - 1);
        self.end_minute.iter().for_each(|&end| faults.range("end_minute", end, 0..=2 * MINUTES_A_DAY));
        if faults.count() == before {
            faults.require(self.length() != Some(0), "", "is empty: it ends as it starts");
            faults.require(
                self.least_length() <= MINUTES_A_DAY,
                "end_minute",
                "is more than 24 hours after the start",
            );
        }
        check_activity(faults, self.activity);
        faults.require(self.place != Some(Place::Here), "location_type", "here is for orders only");
        self.place.iter().for_each(|place| place.check(faults));
        self.label.iter().for_each(|label| faults.text("label", label, limits::NAME));
    }

    pub(crate) fn check_list(faults: &mut Faults, path: &str, blocks: &[Self]) {
        let first_start = blocks.iter().map(|block| block.start_minute).min().unwrap_or_default();
        let (mut sound, mut index) = (Vec::<(usize, &Self)>::new(), 0);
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
                } else if block.start_minute >= first_start + MINUTES_A_DAY {
                    faults.add("start_minute", "is 24 hours or more after the list's first block");
                }
                sound.push((index, block));
            }
            index += 1;
        });
    }
}

pub(crate) fn check_activity(faults: &mut Faults, activity: Activity) {
    faults.require(
        activity.is_plannable(),
        "activity",
        format_args!("{activity} is set by the rules, and cannot be planned"),
    );
}

impl Place {
    /// Everything that can be checked without a map.
    pub(crate) fn check(&self, faults: &mut Faults) {
        match self {
            Self::PatrolRoute(Some(route)) => faults.at("location_ref", |faults| route.check(faults)),
            Self::Station { station_id } => faults.text("location_ref.station_id", station_id, limits::NAME),
            Self::Lodging { lodging_id } => faults.text("location_ref.lodging_id", lodging_id, limits::NAME),
            Self::Named(name) => faults.text("at", name, limits::NAME),
            Self::NamedSector(name) => faults.text("location_ref.sector_name", name, limits::NAME),
            Self::Home | Self::Sector { .. } | Self::PatrolRoute(None) | Self::Social | Self::Here => {}
        }
    }

    pub(crate) fn route(&self) -> Option<&Route> {
        if let Self::PatrolRoute(route) = self { route.as_ref() } else { None }
    }

    /// The names and ids that it holds as text.
    pub(crate) fn names(&self) -> &[String] {
        match self {
            Self::Station { station_id: name }
            | Self::Lodging { lodging_id: name }
            | Self::Named(name)
            | Self::NamedSector(name) => std::slice::from_ref(name),
            Self::PatrolRoute(Some(route)) => &route.sector_names,
            Self::Home | Self::Sector { .. } | Self::PatrolRoute(None) | Self::Social | Self::Here => &[],
        }
    }
}

impl Route {
    pub fn through(sectors: Vec<SectorId>) -> Self {
        Self {
            sectors,
            sector_names: Vec::new(),
            minutes_per_sector: DEFAULT_MINUTES_PER_SECTOR,
            waits: Vec::new(),
            together: false,
        }
    }

    /// One for each waypoint, or one for all.
    pub(crate) fn waits_at_stops(&self) -> Vec<u32> {
        if self.waits.is_empty() { vec![self.minutes_per_sector] } else { self.waits.clone() }
    }

    pub(crate) fn waypoints(&self) -> usize {
        self.sectors.len() + self.sector_names.len()
    }

    pub fn check(&self, faults: &mut Faults) {
        faults.require(self.waypoints() > 0, "", "has no sectors; leave it out to have a route generated");
        faults.require(
            self.sectors.is_empty() || self.sector_names.is_empty(),
            "sector_names",
            "cannot be set together with sectors",
        );
        faults.list("sectors", &self.sectors, limits::WAYPOINTS, |_, _| ());
        faults.texts("sector_names", &self.sector_names, limits::WAYPOINTS, limits::NAME);
        faults.range("minutes_per_sector", self.minutes_per_sector, 0..=MINUTES_A_DAY);
        let (waits, waypoints) = (self.waits.len(), self.waypoints());
        faults.require(
            waits == 0 || waits == waypoints,
            "waits",
            format_args!("has {waits} items for {waypoints} waypoints"),
        );
        faults.list("waits", &self.waits, limits::WAYPOINTS, |faults, wait| {
            faults.range("", *wait, 0..=MINUTES_A_DAY)
        });
    }
}
