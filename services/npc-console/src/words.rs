//! Times, counts and the API's enums, as people read them.

use chrono::{DateTime, NaiveDate, TimeDelta, Utc};
use maud::{Markup, html};
use npc_api::v1::{
    Access, DestructionCause, EventKind, Npc, NpcActivity, NpcArchetype, NpcLifecycleStage, NpcStatus, Region,
};
use prost_types::Timestamp;

use crate::problem::{Problem, Result};

/// An enum of the API, whose values have names like `NPC_STATUS_ON_DUTY`.
pub trait Word: Copy + TryFrom<i32> + Into<i32> {
    const PREFIX: &str;

    fn name(self) -> &'static str;

    /// As in files and links: `on_duty`.
    fn code(self) -> String {
        self.name().trim_start_matches(Self::PREFIX).to_lowercase()
    }

    /// As in a sentence: `on duty`.
    fn word(self) -> String {
        spaced(&self.code())
    }

    /// Every value but the unspecified one.
    fn all() -> Vec<Self> {
        (1..).map_while(|number| Self::try_from(number).ok()).collect()
    }

    /// The number of the value with this code, which is 0 for no code.
    fn number(code: &str) -> Result<i32> {
        let found = Self::all().into_iter().find(|value| value.code() == code).map(Into::into);
        found
            .or(code.is_empty().then_some(0))
            .ok_or_else(|| Problem::input(format!("{code} is not one of the choices")))
    }
}

macro_rules! words {
    ($($name:ident: $prefix:literal),+) => {$(
        impl Word for $name {
            const PREFIX: &str = $prefix;

            fn name(self) -> &'static str {
                self.as_str_name()
            }
        }
    )+};
}

words!(
    Access: "ACCESS_", DestructionCause: "DESTRUCTION_CAUSE_", EventKind: "EVENT_KIND_",
    NpcActivity: "NPC_ACTIVITY_", NpcArchetype: "NPC_ARCHETYPE_", NpcLifecycleStage: "NPC_LIFECYCLE_STAGE_",
    NpcStatus: "NPC_STATUS_"
);

/// A code such as a role or a faction, with spaces for its underscores.
pub fn spaced(code: &str) -> String {
    code.replace('_', " ")
}

pub fn region_title(region: &Region) -> &str {
    if region.display_name.is_empty() { &region.name } else { &region.display_name }
}

/// What an NPC is doing, as it completes "is".
pub fn doing(npc: &Npc) -> String {
    match npc.status() {
        _ if !npc.set_aside_reason.is_empty() => "set aside",
        NpcStatus::Kia => "dead",
        NpcStatus::Respawning => "dead, and will return",
        NpcStatus::Retired => "retired",
        NpcStatus::EngagedPendingArrival => "on the way to a fight",
        _ => return labelled(npc.current_activity(), &npc.activity_label),
    }
    .to_owned()
}

/// The game's own word for an activity if it has one, and else ours.
pub fn labelled(kind: NpcActivity, label: &str) -> String {
    if label.is_empty() { activity(kind) } else { label }.to_owned()
}

/// A sector by its name, if it has one.
pub fn sector(id: i32, name: &str) -> String {
    if name.is_empty() { format!("sector {id}") } else { name.to_owned() }
}

fn activity(activity: NpcActivity) -> &'static str {
    match activity {
        NpcActivity::Sleep => "asleep",
        NpcActivity::Commute => "on the way",
        NpcActivity::Patrol => "on patrol",
        NpcActivity::WorkStation => "at work",
        NpcActivity::Socialize => "in company",
        NpcActivity::Dine => "at a meal",
        NpcActivity::Train => "training",
        NpcActivity::Personal | NpcActivity::Unspecified => "on personal time",
        NpcActivity::Raid => "raiding",
        NpcActivity::Survey => "surveying",
        NpcActivity::Engaged => "in a fight",
        NpcActivity::Reassigned => "in transit",
        NpcActivity::ShiftHandoff => "changing shift",
        NpcActivity::ShiftReroute => "covering a route",
        NpcActivity::ErrorStranded => "stranded",
    }
}

/// The names of the colours that NPCs have, with whom each is for.
pub const TONES: [(&str, &str); 6] = [
    ("law", "Police and patrols"),
    ("raider", "Raiders"),
    ("trader", "Traders"),
    ("official", "Officials"),
    ("researcher", "Researchers"),
    ("civilian", "Civilians"),
];

pub fn tone(archetype: NpcArchetype) -> &'static str {
    match archetype {
        NpcArchetype::LawEnforcement | NpcArchetype::FactionPatrol | NpcArchetype::StationSecurity => "law",
        NpcArchetype::HostileRaider => "raider",
        NpcArchetype::Trader => "trader",
        NpcArchetype::FactionLeader | NpcArchetype::StationOfficial | NpcArchetype::MissionGiver => {
            "official"
        }
        NpcArchetype::Researcher => "researcher",
        NpcArchetype::Civilian | NpcArchetype::Unspecified => "civilian",
    }
}

/// With commas between the thousands.
pub fn number(value: impl Into<i64>) -> String {
    let value = value.into();
    if value.abs() < 1000 {
        value.to_string()
    } else {
        format!("{},{:03}", number(value / 1000), value.abs() % 1000)
    }
}

/// `1 seat`, or `1,200 seats`.
pub fn count(value: impl Into<i64>, noun: &str) -> String {
    let value = value.into();
    format!("{} {noun}{}", number(value), if value == 1 { "" } else { "s" })
}

pub fn time(stamp: Option<Timestamp>) -> Option<DateTime<Utc>> {
    stamp.and_then(|stamp| DateTime::from_timestamp(stamp.seconds, stamp.nanos.try_into().ok()?))
}

pub fn stamp(time: DateTime<Utc>) -> Timestamp {
    Timestamp { seconds: time.timestamp(), nanos: time.timestamp_subsec_nanos() as i32 }
}

/// The midnight that starts the date in `text`, some days later; or nothing, for no text.
pub fn midnight(text: &str, days_later: i64) -> Result<Option<Timestamp>> {
    if text.is_empty() {
        return Ok(None);
    }
    let date =
        text.parse::<NaiveDate>().ok().and_then(|date| date.checked_add_signed(TimeDelta::days(days_later)));
    let date = date.ok_or_else(|| Problem::input(format!("{text} is not a date like 2030-01-07")))?;
    Ok(Some(stamp(date.and_time(chrono::NaiveTime::MIN).and_utc())))
}

/// A length of time in its one or two largest units.
pub fn span(seconds: i64) -> String {
    let (days, hours, minutes) = (seconds / 86_400, seconds / 3600 % 24, seconds / 60 % 60);
    match (days, hours, minutes) {
        (0, 0, 0) => format!("{seconds} s"),
        (0, 0, _) => format!("{minutes} min"),
        (0, _, 0) => format!("{hours} h"),
        (0, ..) => format!("{hours} h {minutes} min"),
        (1 | 2, 1.., _) => format!("{days} d {hours} h"),
        _ => count(days, "day"),
    }
}

/// How long before or after `now`, with the time itself for whoever points at it.
pub fn relative(stamp: Option<Timestamp>, now: DateTime<Utc>) -> Markup {
    let Some(time) = time(stamp) else { return html! {} };
    let words = match (time - now).num_seconds() {
        0 => "now".to_owned(),
        ahead @ 1.. => format!("in {}", span(ahead)),
        behind => format!("{} ago", span(-behind)),
    };
    html! { time datetime=(time.to_rfc3339()) title=(time.format("%a %-d %b %Y, %H:%M:%S UTC")) { (words) } }
}

/// A time in one of chrono's formats, or nothing.
pub fn formatted(stamp: Option<Timestamp>, format: &str) -> String {
    time(stamp).map(|time| time.format(format).to_string()).unwrap_or_default()
}

/// A sentence of the registry's, with each full time in it cut down to its weekday and hour.
pub fn with_short_times(sentence: &str) -> String {
    let shorten = |word: &str| {
        let bare = word.trim_end_matches(['.', ',']);
        match DateTime::parse_from_rfc3339(bare) {
            Ok(time) => format!("{}{}", time.to_utc().format("%a %H:%M"), &word[bare.len()..]),
            Err(_) => word.to_owned(),
        }
    };
    sentence.split(' ').map(shorten).collect::<Vec<_>>().join(" ")
}

pub fn date(stamp: Option<Timestamp>) -> String {
    formatted(stamp, "%-d %b %Y")
}

pub fn hour(stamp: Option<Timestamp>) -> String {
    formatted(stamp, "%H:%M")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spans_and_counts_read_well() {
        let spans = [0, 59, 60, 3600, 3720, 86_400, 93_600, 400_000].map(span);
        assert_eq!(spans, ["0 s", "59 s", "1 min", "1 h", "1 h 2 min", "1 day", "1 d 2 h", "4 days"]);
        assert_eq!(
            [0, 1, 1_002_030].map(|seats| count(seats, "seat")),
            ["0 seats", "1 seat", "1,002,030 seats"]
        );
    }

    #[test]
    fn a_full_time_in_a_sentence_is_shortened() {
        assert_eq!(with_short_times("It hops at 2030-01-07T09:18:00Z."), "It hops at Mon 09:18.");
    }

    #[test]
    fn an_enum_is_read_back_from_its_code() {
        assert_eq!(NpcStatus::OnDuty.code(), "on_duty");
        assert_eq!(
            ["on_duty", "", "lost"].map(|code| NpcStatus::number(code).ok()),
            [Some(1), Some(0), None]
        );
    }
}
