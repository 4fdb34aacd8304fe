//! One module for each view, and a few for the parts that views share.

pub mod audit;
mod career;
mod day;
mod fights;
mod forecast;
pub mod galaxy;
pub mod news;
pub mod npc;
pub mod npcs;
mod orders;
pub mod region;
pub mod roster;
pub mod rosters;
