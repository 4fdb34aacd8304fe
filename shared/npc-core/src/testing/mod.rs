//! A kit for example tests: short ways to write a world, to act on it, and to look at it.
//!
//! ```text
//! let world = World::new(line(4).with(commuter("Ada", 1, 4)));
//! world.go_to("08:02");
//! assert_eq!(world.state("Ada"), (Some(3), Commute, OnDuty));
//! ```
//!
//! Only the kit builds specs, blocks, sectors, orders and reports, so a new field changes no test.
//! A [`World`] checks every invariant when it is dropped.

mod build;
mod calls;
mod days;
mod world;

use std::fmt::Debug;

pub use self::build::*;
pub use self::days::*;
pub use self::world::{Who, World};
pub use crate::data::Activity::*;
pub use crate::data::Archetype::*;
pub use crate::data::Status::{EngagedPendingArrival, OffDuty, OnDuty, Respawning};
pub use crate::*;

/// Every test world starts on this Monday.
const START: &str = "2030-01-07";

/// A time such as `14:20` or `14:20:30` on the first day, or `7d 06:00` a week later.
pub fn at(text: &str) -> Time {
    let (days, clock) = text.split_once(' ').unwrap_or(("0d", text));
    let seconds = clock.split(':').zip([3600, 60, 1]).map(|(part, size)| part.parse::<i64>().unwrap() * size);
    START.parse::<Time>().unwrap() + span(days) + Span::seconds(seconds.sum())
}

/// A time as [`at`] reads it.
pub fn clock(time: Time) -> String {
    let days = (time - at("00:00")).millis().div_euclid(Span::days(1).millis());
    let day = if days == 0 { String::new() } else { format!("{days}d ") };
    let format = if time.floor(Span::minutes(1)) == time { "%H:%M" } else { "%H:%M:%S%.f" };
    format!("{day}{}", time.utc().format(format))
}

pub fn span(text: &str) -> Span {
    text.parse().unwrap()
}

pub fn texts(words: &[&str]) -> Vec<String> {
    words.iter().map(ToString::to_string).collect()
}

pub fn object(value: serde_json::Value) -> Object {
    value.as_object().unwrap().clone()
}

/// Why a call was refused.
#[track_caller]
pub fn refusal<T: Debug>(result: Result<T>) -> Reason {
    result.unwrap_err().reason()
}

/// The fields that a call's error names.
#[track_caller]
pub fn faulty_fields<T: Debug>(result: Result<T>) -> Vec<String> {
    match result {
        Err(Error::Invalid(faults)) => faults.into_iter().map(|fault| fault.field).collect(),
        other => panic!("the input should be invalid, but gave {other:?}"),
    }
}

/// For property tests, which try the same cases in every run.
pub fn seeded(cases: u32) -> proptest::test_runner::Config {
    let rng_seed = proptest::test_runner::RngSeed::Fixed(7);
    proptest::test_runner::Config { cases, rng_seed, failure_persistence: None, ..Default::default() }
}
