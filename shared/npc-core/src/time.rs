use std::fmt;
use std::ops::{Add, Sub};
use std::str::FromStr;
use std::time::Duration;

use chrono::{DateTime, SecondsFormat, Utc};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

/// An instant of world time, in milliseconds since 1970 began in UTC.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Time(i64);

/// A length of world time, in milliseconds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Span(i64);

impl Time {
    /// The start of the year 3000. Any deadline counted from it still fits every time type in use.
    pub const LATEST: Self = Self(32_503_680_000_000);

    pub const fn from_millis(millis: i64) -> Self {
        Self(millis)
    }

    /// Accepts a time that came from outside.
    pub fn checked(millis: i64) -> Result<Self, &'static str> {
        (0..=Self::LATEST.0).contains(&millis).then_some(Self(millis)).ok_or("must be between 1970 and 3000")
    }

    pub const fn millis(self) -> i64 {
        self.0
    }

    pub fn utc(self) -> DateTime<Utc> {
        DateTime::from_timestamp_millis(self.0).unwrap_or(DateTime::<Utc>::MAX_UTC)
    }

    /// The latest multiple of `step` that is not after this time.
    pub fn floor(self, step: Span) -> Self {
        Self(self.0 - self.0.rem_euclid(step.0))
    }
}

impl Span {
    pub const ZERO: Self = Self(0);
    /// The smallest step of time.
    pub const INSTANT: Self = Self(1);

    pub const fn from_millis(millis: i64) -> Self {
        Self(millis)
    }

    pub const fn seconds(seconds: i64) -> Self {
        Self(seconds * 1000)
    }

    pub const fn minutes(minutes: i64) -> Self {
        Self::seconds(minutes * 60)
    }

    pub const fn hours(hours: i64) -> Self {
        Self::minutes(hours * 60)
    }

    pub const fn days(days: i64) -> Self {
        Self::hours(days * 24)
    }

    pub const fn millis(self) -> i64 {
        self.0
    }

    pub fn duration(self) -> Duration {
        Duration::from_millis(self.0.max(0).unsigned_abs())
    }
}

impl From<DateTime<Utc>> for Time {
    fn from(time: DateTime<Utc>) -> Self {
        Self(time.timestamp_millis())
    }
}

impl Add<Span> for Time {
    type Output = Self;
    fn add(self, span: Span) -> Self {
        Self(self.0 + span.0)
    }
}

impl Add for Span {
    type Output = Self;
    fn add(self, other: Self) -> Self {
        Self(self.0 + other.0)
    }
}

impl Sub<Span> for Time {
    type Output = Self;
    fn sub(self, span: Span) -> Self {
        Self(self.0 - span.0)
    }
}

impl Sub for Time {
    type Output = Span;
    fn sub(self, earlier: Self) -> Span {
        Span(self.0 - earlier.0)
    }
}

impl fmt::Display for Time {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.utc().to_rfc3339_opts(SecondsFormat::AutoSi, true))
    }
}

impl fmt::Debug for Time {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl fmt::Display for Span {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const UNITS: [(&str, i64); 5] =
            [("d", 86_400_000), ("h", 3_600_000), ("m", 60_000), ("s", 1000), ("ms", 1)];
        let whole = UNITS.into_iter().find(|(_, size)| self.0 != 0 && self.0 % size == 0);
        let (unit, size) = whole.unwrap_or(("s", 1000));
        if self.0 / size < 1000 {
            return write!(f, "{}{unit}", self.0 / size);
        }
        let mut left = self.0;
        let part = |(unit, size): (&str, i64)| {
            let count = left / size;
            left %= size;
            (count > 0).then(|| format!("{count}{unit}"))
        };
        f.write_str(&UNITS.into_iter().filter_map(part).collect::<Vec<_>>().join(" "))
    }
}

impl FromStr for Time {
    type Err = String;

    /// Reads RFC 3339, or a bare date as its midnight in UTC.
    fn from_str(text: &str) -> Result<Self, String> {
        let time = DateTime::parse_from_rfc3339(text)
            .or_else(|_| DateTime::parse_from_rfc3339(&format!("{text}T00:00:00Z")))
            .map_err(|_| "must be a time with a zone, like 2030-01-07T06:00:00Z, or a date".to_owned())?;
        Ok(Self::checked(time.timestamp_millis())?)
    }
}

impl FromStr for Span {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let duration = humantime::parse_duration(text)
            .map_err(|error| format!("must be a length of time, like 90m or 8d ({error})"))?;
        i64::try_from(duration.as_millis()).map(Self).map_err(|_| "is too long".to_owned())
    }
}

impl Serialize for Time {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if serializer.is_human_readable() {
            serializer.collect_str(self)
        } else {
            self.0.serialize(serializer)
        }
    }
}

impl<'de> Deserialize<'de> for Time {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        if !deserializer.is_human_readable() {
            return i64::deserialize(deserializer).map(Self);
        }
        let time = DateTime::parse_from_rfc3339(&String::deserialize(deserializer)?);
        time.map(|time| Self(time.timestamp_millis())).map_err(de::Error::custom)
    }
}
