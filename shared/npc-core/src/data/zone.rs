//! Time zones. Their rules are built in, so that every process agrees whatever its machine has.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::str::FromStr;
use std::sync::LazyLock;

use chrono::{DateTime, FixedOffset};
use jiff::Timestamp;
use jiff::tz::{AmbiguousOffset, Offset, TimeZone, TimeZoneDatabase};

use crate::{Result, Time};

#[derive(Clone, Debug)]
pub struct Zone(TimeZone);

impl Zone {
    /// Its IANA name.
    pub fn name(&self) -> &str {
        self.0.iana_name().unwrap_or("UTC")
    }

    /// What a clock on the wall shows.
    pub fn local(&self, time: Time) -> DateTime<FixedOffset> {
        let offset = FixedOffset::east_opt(self.offset_seconds(time));
        offset.map_or_else(|| time.utc().fixed_offset(), |offset| time.utc().with_timezone(&offset))
    }

    /// The minute that a clock on the wall shows, counted from 1970.
    pub(crate) fn wall_minute(&self, time: Time) -> i64 {
        (time.millis().div_euclid(1000) + i64::from(self.offset_seconds(time))).div_euclid(60)
    }

    /// When a clock on the wall first shows this minute or a later one.
    pub(crate) fn first_instant_of(&self, wall_minute: i64) -> Option<Time> {
        let with =
            |offset: Offset| Timestamp::from_second(wall_minute * 60 - i64::from(offset.seconds())).ok();
        let wall = Offset::UTC.to_datetime(with(Offset::UTC)?);
        let instant = match self.0.to_ambiguous_timestamp(wall).offset() {
            AmbiguousOffset::Unambiguous { offset } | AmbiguousOffset::Fold { before: offset, .. } => {
                with(offset)?
            }
            AmbiguousOffset::Gap { after, .. } => self.0.following(with(after)?).next()?.timestamp(),
        };
        Some(Time::from_millis(instant.as_millisecond()))
    }

    fn offset_seconds(&self, time: Time) -> i32 {
        self.0.to_offset(Timestamp::from_millisecond(time.millis()).unwrap_or(Timestamp::MAX)).seconds()
    }
}

impl Default for Zone {
    fn default() -> Self {
        Self(TimeZone::UTC)
    }
}

impl FromStr for Zone {
    type Err = &'static str;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        static BUILT_IN: LazyLock<TimeZoneDatabase> = LazyLock::new(TimeZoneDatabase::bundled);
        let zone = BUILT_IN.get(name).ok().filter(|zone| zone.iana_name().is_some());
        zone.map(Self).ok_or("must be an IANA time zone, like UTC or Europe/Berlin")
    }
}

impl fmt::Display for Zone {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl PartialEq for Zone {
    fn eq(&self, other: &Self) -> bool {
        self.name() == other.name()
    }
}

impl Eq for Zone {}

impl Hash for Zone {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.name().hash(state);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn first_instant(zone: &str, wall: &str) -> String {
        let minute = format!("{wall}:00Z").parse::<Time>().unwrap().millis() / 60_000;
        zone.parse::<Zone>().unwrap().first_instant_of(minute).unwrap().to_string()
    }

    #[test]
    fn vancouver_keeps_summer_time_from_2026() {
        assert_eq!(first_instant("America/Vancouver", "2027-01-05T08:00"), "2027-01-05T15:00:00Z");
    }

    #[test]
    fn summer_time_goes_on_past_2099() {
        assert_eq!(first_instant("Europe/Berlin", "2200-07-01T08:00"), "2200-07-01T06:00:00Z");
    }

    #[test]
    fn a_skipped_minute_falls_at_the_jump_and_a_repeated_one_the_first_time() {
        assert_eq!(first_instant("Europe/Berlin", "2030-03-31T02:00"), "2030-03-31T01:00:00Z");
        assert_eq!(first_instant("Europe/Berlin", "2030-03-31T02:30"), "2030-03-31T01:00:00Z");
        assert_eq!(first_instant("Europe/Berlin", "2030-10-27T02:30"), "2030-10-27T00:30:00Z");
    }
}
