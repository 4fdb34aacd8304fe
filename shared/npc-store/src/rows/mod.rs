//! Each table's row, and its conversion to and from the core's type.

mod basics;
mod history;
mod layout;
mod npc;
mod position;
mod region;

pub use self::basics::{BasicRow, BasicRows};
pub use self::history::{DeathRow, EngagementRow};
pub use self::layout::{BarracksRow, BaseRow, RosterRow, VacancyRow};
pub use self::npc::{NpcRow, fold};
pub use self::position::{NpcRows, PositionRow, everyone, schedules_of};
pub use self::region::{RegionRow, StationRow};
use crate::format::Stored;
use crate::types::Json;

pub type Timestamp = chrono::DateTime<chrono::Utc>;

/// Reads a row's JSON columns. One that cannot be read gives its default, and is noted.
#[derive(Default)]
struct Salvage {
    damage: Option<String>,
}

impl Salvage {
    fn keep<T, E: std::fmt::Display>(&mut self, column: &str, outcome: Result<T, E>) -> Option<T> {
        outcome
            .map_err(|error| self.damage = Some(format!("its stored {column} cannot be read: {error:.300}")))
            .ok()
    }

    fn read<T: Stored + Default>(&mut self, column: &str, json: &Json) -> T {
        self.keep(column, json.read()).unwrap_or_default()
    }

    fn optional<T: Stored>(&mut self, column: &str, json: Option<&Json>) -> Option<T> {
        self.keep(column, json?.read())
    }
}
