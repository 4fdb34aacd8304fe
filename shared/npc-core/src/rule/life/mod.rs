//! Seats and careers, from spawning to death or retirement.

pub(crate) mod alarm;
pub(crate) mod bed;
pub(crate) mod career;
pub(crate) mod data;
pub(crate) mod death;
pub(crate) mod names;
pub(crate) mod promotion;
pub(crate) mod refill;
pub(crate) mod removal;
pub(crate) mod seat;
pub(crate) mod ship;
pub(crate) mod spawn;
pub(crate) mod ties;
pub(crate) mod transfer;

#[cfg(test)]
mod tests;
