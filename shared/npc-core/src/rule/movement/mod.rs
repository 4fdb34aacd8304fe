//! Where an NPC should be, and how it gets there.

pub(crate) mod routine;
pub(crate) mod travel;
