//! What kind of day it is: the season, the date, and the flags that the game has set.

use std::collections::{BTreeSet, HashSet};
use std::sync::Arc;

use chrono::{Datelike, NaiveDate};

use crate::{Faults, limits};

const MONTHS: [&str; 12] = [
    "january",
    "february",
    "march",
    "april",
    "may",
    "june",
    "july",
    "august",
    "september",
    "october",
    "november",
    "december",
];
/// 1970-01-01 was a Thursday.
const EPOCH_WEEKDAY: i64 = 3;

/// Seasons that repeat, before its start as after it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Calendar {
    /// The first day of the first season.
    pub starts_on: NaiveDate,
    pub seasons: Vec<Season>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Season {
    pub name: String,
    pub days: u32,
}

/// A set of the game's own words. Cloning it is cheap.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Flags(Arc<[String]>);

/// When a variant of a schedule holds. An empty list asks for nothing.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Condition {
    /// All of these are set.
    pub flags: Vec<String>,
    /// None of these is.
    pub not_flags: Vec<String>,
    pub seasons: Vec<String>,
    /// Of the season, from 1.
    pub days: Vec<u32>,
    /// 0 is Monday.
    pub weekdays: Vec<u32>,
}

/// All that a condition is judged by, but for the day.
#[derive(Clone, Debug, Default)]
pub struct Occasion {
    /// With none, the seasons are the months.
    pub calendar: Option<Arc<Calendar>>,
    /// The region's and the NPC's.
    pub flags: [Flags; 2],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Date<'c> {
    pub season: &'c str,
    /// From 1.
    pub day: u32,
    pub weekday: u32,
}

impl Calendar {
    pub fn check(&self, faults: &mut Faults) {
        faults.require(!self.seasons.is_empty(), "seasons", "is required: a calendar needs at least one");
        let mut seen = HashSet::new();
        faults.list("seasons", &self.seasons, limits::SEASONS, |faults, Season { name, days }| {
            faults.text("name", name, limits::NAME);
            faults.require(
                seen.insert(name.to_ascii_lowercase()),
                "name",
                format_args!("{name} is listed twice"),
            );
            faults.range("days", *days, 1..=limits::CYCLE_DAYS);
        });
    }

    fn season_and_day(&self, epoch_day: i64) -> Option<(&str, u32)> {
        let year: i64 = self.seasons.iter().map(|season| i64::from(season.days)).sum();
        let mut day =
            (epoch_day - i64::from(self.starts_on.to_epoch_days())).checked_rem_euclid(year)? as u32;
        for season in &self.seasons {
            if day < season.days {
                return Some((&season.name, day + 1));
            }
            day -= season.days;
        }
        None
    }
}

/// 0 is Monday. Days count from 1970-01-01.
pub(crate) fn weekday_of(epoch_day: i64) -> u32 {
    (epoch_day + EPOCH_WEEKDAY).rem_euclid(7) as u32
}

impl Occasion {
    /// Days count from 1970-01-01.
    pub fn date(&self, epoch_day: i64) -> Date<'_> {
        let by_month = || {
            let date = NaiveDate::from_epoch_days(epoch_day as i32).unwrap_or_default();
            (MONTHS[date.month0() as usize], date.day())
        };
        let (season, day) =
            self.calendar.as_ref().and_then(|it| it.season_and_day(epoch_day)).unwrap_or_else(by_month);
        Date { season, day, weekday: weekday_of(epoch_day) }
    }

    pub fn seasons(&self) -> Vec<&str> {
        self.calendar
            .as_ref()
            .map_or(MONTHS.to_vec(), |it| it.seasons.iter().map(|season| season.name.as_str()).collect())
    }

    fn has(&self, flag: &str) -> bool {
        self.flags.iter().any(|flags| flags.contains(flag))
    }
}

impl Flags {
    pub fn contains(&self, flag: &str) -> bool {
        self.0.binary_search_by(|set| set.as_str().cmp(flag)).is_ok()
    }

    /// In order.
    pub fn as_slice(&self) -> &[String] {
        &self.0
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Those that `other` lacks.
    pub(crate) fn without(&self, other: &Self) -> Self {
        self.0.iter().filter(|flag| !other.contains(flag)).cloned().collect()
    }

    #[must_use]
    pub fn with(&self, other: &Self) -> Self {
        self.0.iter().chain(other.as_slice()).cloned().collect()
    }
}

impl FromIterator<String> for Flags {
    fn from_iter<I: IntoIterator<Item = String>>(flags: I) -> Self {
        Self(flags.into_iter().collect::<BTreeSet<_>>().into_iter().collect())
    }
}

impl Condition {
    pub(crate) fn holds(&self, occasion: &Occasion, date: Date<'_>) -> bool {
        (self.weekdays.is_empty() || self.weekdays.contains(&date.weekday))
            && (self.days.is_empty() || self.days.contains(&date.day))
            && self.flags.iter().all(|flag| occasion.has(flag))
            && !self.not_flags.iter().any(|flag| occasion.has(flag))
            && (self.seasons.is_empty()
                || self.seasons.iter().any(|season| season.eq_ignore_ascii_case(date.season)))
    }

    /// Whether it holds on every day on which `other` does.
    pub(crate) fn covers(&self, other: &Self) -> bool {
        fn all_in<T: PartialEq>(some: &[T], all: &[T]) -> bool {
            some.iter().all(|item| all.contains(item))
        }
        fn allows<T: PartialEq>(wide: &[T], narrow: &[T]) -> bool {
            wide.is_empty() || !narrow.is_empty() && all_in(narrow, wide)
        }
        allows(&self.weekdays, &other.weekdays)
            && allows(&self.days, &other.days)
            && allows(&self.seasons, &other.seasons)
            && all_in(&self.flags, &other.flags)
            && all_in(&self.not_flags, &other.not_flags)
    }

    pub(crate) fn check(&self, faults: &mut Faults) {
        faults.texts("flags", &self.flags, limits::FLAGS, limits::NAME);
        faults.texts("not_flags", &self.not_flags, limits::FLAGS, limits::NAME);
        faults.texts("seasons", &self.seasons, limits::SEASONS, limits::NAME);
        let most = limits::CYCLE_DAYS;
        faults.list("days", &self.days, most as usize, |faults, day| faults.range("", *day, 1..=most));
        faults.list("weekdays", &self.weekdays, 7, |faults, day| faults.range("", *day, 0..=6));
    }

    /// The entries of its lists.
    pub(crate) fn parts(&self) -> usize {
        self.flags.len() + self.not_flags.len() + self.seasons.len() + self.days.len()
    }
}
