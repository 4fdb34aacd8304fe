//! What designers and operators change: NPCs, rosters, lodging, maps and whole packs.

pub(crate) mod adopt;
pub(crate) mod apply;
pub(crate) mod as_spec;
pub(crate) mod author;
mod completion;
pub(crate) mod lodging;
pub(crate) mod map_change;
mod map_merge;
mod members;
pub(crate) mod notes;
pub(crate) mod pack;
mod prune;
pub(crate) mod recover;
pub(crate) mod region;
pub(crate) mod replan;
pub(crate) mod roster;
mod timing;

#[cfg(test)]
mod tests;
