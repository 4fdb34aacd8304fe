//! Where an NPC should be, and how it gets there.

pub(crate) mod appointment;
mod convoy;
pub(crate) mod flags;
mod progress;
pub(crate) mod routine;
pub(crate) mod travel;

#[cfg(test)]
mod tests;
