//! The nouns of the world.

mod block;
mod calendar;
mod clock;
mod content;
mod death;
mod diary;
mod difference;
mod directive;
mod engagement;
mod event;
mod footprint;
mod ids;
mod itinerary;
mod lodging;
mod map;
mod motion;
mod npc;
mod region;
mod region_spec;
mod roster;
mod schedule;
mod sector;
mod settings;
mod timetable;
mod view;
mod vocabulary;
mod zone;

pub(crate) use block::check_activity;
pub use block::{Block, DEFAULT_MINUTES_PER_SECTOR, LocationType, MINUTES_A_DAY, Place, Route};
pub(crate) use calendar::weekday_of;
pub use calendar::{Calendar, Condition, Date, Flags, Occasion, Season};
pub use clock::{Clock, ClockMode, ClockSetting};
pub(crate) use content::check_tags;
pub use content::{Catalog, Definition, ItemStack, Lifecycle, Loadout, NpcDefinition, Respawn, Routine};
pub use death::{Death, DeathReport};
pub use diary::{Diary, Slot};
pub use difference::{Action, Difference, Written};
pub(crate) use difference::{changed_fields, keep_unchanged};
pub use directive::{Directive, DirectiveSpec};
pub use engagement::{Engagement, EngagementState, ResponseRequest, Squad};
pub use event::{Event, EventKind, Move, Story};
pub(crate) use ids::next_version;
pub use ids::{
    CombatLogId, DeathId, EngagementId, LodgingId, NpcId, PlayerId, RegionId, RequestId, RosterId,
    ScheduleId, SectorId, ShipId,
};
pub use itinerary::{Appointment, Bookmark, Convoy, Course, Itinerary};
pub use lodging::{Lodging, LodgingSpec, Premises};
pub use map::{Map, Rings, Way};
pub use motion::{Errand, Heading, Motion, Presence, Relief, Task, Travel, Whereabouts};
pub(crate) use npc::REASSIGNED;
pub use npc::{
    Affinity, AffinitySpec, Backstory, Bed, Career, Decoration, Life, Npc, NpcSpec, Profile, Promotion,
    RoleHistory, ScheduleSource, Seat, Seniority, Ship, StatModifiers, Stint, display_name,
};
pub use region::{Alarm, Layout, RegionState};
pub use region_spec::{Preset, RegionSpec, renumbering};
pub use roster::{
    Claim, DEFAULT_HOP_CAP, NamePool, Roster, RosterSpec, SHIFT_HOURS, SHIFTS, Vacancy, roster_ref,
};
pub use schedule::{RouteCycle, Schedule, Variant, WeeklyOverride};
pub use sector::{MapEdit, Position, Sector, Station, Warp, check_warp_time};
pub use settings::Settings;
pub use timetable::Timetable;
pub use view::{Basics, View, Viewed};
pub use vocabulary::{
    Activity, Archetype, DestructionCause, HullClass, LodgingType, Stage, Status, Vocabulary,
};
pub use zone::Zone;

/// Free-form JSON that belongs to the game.
pub type Object = serde_json::Map<String, serde_json::Value>;

#[cfg(test)]
mod tests;
