//! Reads a region, and changes nothing.

pub(crate) mod explain;
pub(crate) mod invariants;
pub(crate) mod preview;
pub(crate) mod squad;

#[cfg(test)]
mod tests;
