//! The changes of flags that a run is asked to make.

use std::str::FromStr;

use npc_core::{Span, Time};

/// `FLAG` for the start of the run, or `FLAG@WHEN`.
#[derive(Clone)]
pub struct TimedFlag {
    pub flag: String,
    when: When,
}

#[derive(Clone, Copy)]
enum When {
    At(Time),
    After(Span),
}

pub struct Change {
    pub at: Time,
    pub add: Vec<String>,
    pub remove: Vec<String>,
}

impl FromStr for TimedFlag {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (flag, when) = text.rsplit_once('@').unwrap_or((text, "0s"));
        let when = when.parse().map(When::At).or_else(|_| when.parse().map(When::After));
        let expected =
            "after the @ must come a time since the start, like 2d9h, a date, or a time with a zone";
        Ok(Self { flag: flag.to_owned(), when: when.map_err(|_| expected)? })
    }
}

impl TimedFlag {
    fn at(&self, start: Time) -> Time {
        match self.when {
            When::At(time) => time,
            When::After(span) => start + span.min(npc_core::limits::LONGEST_SPAN),
        }
    }
}

/// In order of time. At one moment, flags are cleared before any is set.
pub fn changes(start: Time, set: &[TimedFlag], clear: &[TimedFlag]) -> Vec<Change> {
    let cleared =
        clear.iter().map(|it| Change { at: it.at(start), add: Vec::new(), remove: vec![it.flag.clone()] });
    let added =
        set.iter().map(|it| Change { at: it.at(start), add: vec![it.flag.clone()], remove: Vec::new() });
    let mut changes: Vec<_> = cleared.chain(added).collect();
    changes.sort_by_key(|change| change.at);
    changes
}
