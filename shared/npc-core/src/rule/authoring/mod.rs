//! What designers and operators change: NPCs, rosters, lodging, maps and whole packs.

pub(crate) mod adopt;
pub(crate) mod apply;
pub(crate) mod author;
pub(crate) mod lodging;
pub(crate) mod map_change;
mod members;
pub(crate) mod notes;
pub(crate) mod pack;
pub(crate) mod recover;
pub(crate) mod region;
pub(crate) mod replan;
pub(crate) mod roster;
