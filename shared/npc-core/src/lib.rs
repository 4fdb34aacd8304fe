//! The world's data and rules.
//!
//! Nothing here reads a clock, a database or a source of randomness. Time arrives as an argument,
//! every random choice is derived from the world seed, and stored rows arrive through [`Source`].
//! So the same rules run inside a transaction, and in memory for previews and simulations.
//!
//! [`data`] holds the nouns. [`rule`] holds one behaviour a file, each as functions of a [`Region`].

pub mod data;
pub mod defaults;
mod dice;
mod error;
mod faults;
mod galaxy;
pub mod limits;
mod region;
pub mod rule;
#[cfg(test)]
mod testing;
mod time;

pub use data::*;
pub use dice::Dice;
pub use error::{Error, Fault, Reason, Result};
pub use faults::Faults;
pub use galaxy::Galaxy;
pub use region::{Changes, Chore, Due, Found, Region, Revision, Source, Versions, Want};
pub use rule::{
    Cause, Explanation, Forecast, Invariant, Pace, Pack, PackOutcome, Preview, Reapply, Subject, Tally,
    Violation,
};
pub use time::{Span, Time};
