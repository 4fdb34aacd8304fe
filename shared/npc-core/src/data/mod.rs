//! The nouns of the world.

mod clock;
mod content;
mod death;
mod diary;
mod difference;
mod engagement;
mod event;
mod ids;
mod lodging;
mod map;
mod motion;
mod npc;
mod region;
mod region_spec;
mod roster;
mod schedule;
mod settings;
mod timetable;
mod vocabulary;
mod zone;

pub use clock::{Clock, ClockMode, ClockSetting};
pub(crate) use content::check_tags;
pub use content::{Catalog, Definition, ItemStack, Lifecycle, Loadout, NpcDefinition, Respawn, Routine};
pub use death::{Death, DeathReport};
pub use diary::{Diary, Slot};
pub(crate) use difference::changed_fields;
pub use difference::{Action, Difference};
pub use engagement::{Engagement, EngagementState, ResponseRequest, Squad};
pub use event::{Event, EventKind, Move, Story};
pub(crate) use ids::next_version;
pub use ids::{
    CombatLogId, DeathId, EngagementId, LodgingId, NpcId, PlayerId, RegionId, RequestId, RosterId,
    ScheduleId, SectorId, ShipId,
};
pub use lodging::{Lodging, LodgingSpec, Premises};
pub use map::{Map, Rings, Sector, Station};
pub use motion::{Course, Errand, Itinerary, Motion, Presence, Relief, Task, Travel, Whereabouts};
pub(crate) use npc::REASSIGNED;
pub use npc::{
    Affinity, AffinitySpec, Backstory, Bed, Career, Decoration, Directive, Life, Npc, NpcSpec, Profile,
    Promotion, RoleHistory, ScheduleSource, Seat, Seniority, Ship, StatModifiers, Stint, display_name,
};
pub use region::{Alarm, Layout, MapEdit, RegionState, Warp};
pub use region_spec::{Preset, RegionSpec, renumbering};
pub use roster::{
    Claim, DEFAULT_HOP_CAP, NamePool, Roster, RosterSpec, SHIFT_HOURS, SHIFTS, Vacancy, post_of, roster_ref,
    shift_of,
};
pub use schedule::{
    Block, DEFAULT_MINUTES_PER_SECTOR, LocationType, MINUTES_A_DAY, Place, Route, RouteCycle, Schedule,
    WeeklyOverride,
};
pub use settings::Settings;
pub use timetable::Timetable;
pub use vocabulary::{
    Activity, Archetype, DestructionCause, HullClass, LodgingType, Stage, Status, Vocabulary,
};
pub use zone::Zone;

/// Free-form JSON that belongs to the game.
pub type Object = serde_json::Map<String, serde_json::Value>;
