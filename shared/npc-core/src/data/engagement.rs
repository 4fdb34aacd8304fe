use strum::{Display, IntoStaticStr, VariantArray};

use crate::Time;
use crate::data::{EngagementId, NpcId, RegionId, SectorId};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Display, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "snake_case")]
pub enum EngagementState {
    Waiting,
    Active,
    Resolved,
    Expired,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Engagement {
    pub id: EngagementId,
    pub region_id: RegionId,
    /// Orders a region's requests by age.
    pub serial: i64,
    pub state: EngagementState,
    pub sector_id: SectorId,
    pub faction_code: String,
    pub squad_size: u32,
    pub include_captain: bool,
    /// Everyone who was sent, nearest first.
    pub npc_ids: Vec<NpcId>,
    /// Those who are still in it.
    pub active_npc_ids: Vec<NpcId>,
    pub requested_at: Time,
    pub dispatched_at: Option<Time>,
    pub ended_at: Option<Time>,
    /// The next retry while it waits, and the end of the lease while it is active.
    pub due_at: Option<Time>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct ResponseRequest {
    pub sector_id: SectorId,
    pub faction_code: String,
    pub squad_size: u32,
    pub include_captain: bool,
}

/// The NPCs of one faction and kind that patrol one sector.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Squad {
    pub patrol_id: uuid::Uuid,
    pub faction_code: String,
    pub squad_kind: String,
    pub npc_character_ids: Vec<NpcId>,
    pub wanted_threshold: Option<i32>,
    pub deployed_at: Time,
}
