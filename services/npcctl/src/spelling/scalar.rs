//! Single values, as people write them.

use npc_core::{Activity, Faults, Vocabulary};
use prost_reflect::{EnumDescriptor, EnumValueDescriptor};

use super::word;

const WEEKDAYS: [&str; 7] = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"];

/// Takes the spec's word or the API's whole name, in any letter case.
pub fn enum_number(values: &EnumDescriptor, text: &str) -> Result<i32, String> {
    // Files plan activities, and cannot use those that the rules set.
    let is_offered = |value: &EnumValueDescriptor| {
        Activity::parse(&word(value)).ok().is_none_or(Activity::is_plannable)
            || values.name() != "NpcActivity"
    };
    let known = || values.values().filter(|value| value.number() != 0);
    let found = known()
        .find(|value| word(value).eq_ignore_ascii_case(text) || value.name().eq_ignore_ascii_case(text));
    found.map(|value| value.number()).ok_or_else(|| {
        let words: Vec<_> = known().filter(is_offered).map(|value| word(&value)).collect();
        let hint = Faults::default().hint(text, words.iter().map(String::as_str));
        format!("must be one of {}, not {text:.50}{hint}", words.join(", "))
    })
}

pub(super) fn whole_number<N: TryFrom<i64>>(text: &str) -> Result<N, String> {
    let number = text.trim().parse::<f64>().ok().filter(|number| number.fract() == 0.0);
    let number = number.ok_or_else(|| format!("must be a whole number, not {text:.50}"))?;
    N::try_from(number as i64).map_err(|_| format!("is out of range: {text:.50}"))
}

/// Minutes since midnight, or a time of day such as `06:00`.
pub(super) fn minute(text: &str) -> Result<i32, String> {
    let expected = || {
        format!("must be minutes since midnight, like 360, or a 24-hour time, like \"06:00\", not {text:.50}")
    };
    let two_digits = |text: &str, shortest: usize| {
        text.parse::<u8>().ok().filter(|_| (shortest..=2).contains(&text.len())).map(i32::from)
    };
    match text.split(':').collect::<Vec<_>>()[..] {
        // 0600 may mean six o'clock or 600 minutes, and 6.00 six o'clock or 6 minutes.
        [_] if text.len() > 1 && text.starts_with('0') && text != "0.0" || text.ends_with(".00") => {
            Err(expected())
        }
        [_] => whole_number(text).map_err(|_| expected()),
        [hours, minutes] | [hours, minutes, "00"] => two_digits(hours, 1)
            .zip(two_digits(minutes, 2).filter(|minutes| *minutes < 60))
            .map(|(h, m)| h * 60 + m)
            .ok_or_else(expected),
        _ => Err(expected()),
    }
}

pub(super) fn decimal(text: &str) -> Result<f64, String> {
    let number = text.trim().parse::<f64>().ok().filter(|number| number.is_finite());
    number.ok_or_else(|| format!("must be a number, like 12 or -0.5, not {text:.50}"))
}

/// A day's name, or its number from 0 for Monday.
pub(super) fn weekday(text: &str) -> Result<i32, String> {
    match text.parse::<chrono::Weekday>() {
        Ok(day) => Ok(day.num_days_from_monday() as i32),
        Err(_) => whole_number(text).map_err(|_| {
            let hint = Faults::default().hint(text, WEEKDAYS.into_iter());
            format!("must be a day's name, or 0 for Monday to 6, not {text:.50}{hint}")
        }),
    }
}
