use crate::Time;
use crate::data::{
    CombatLogId, DeathId, DestructionCause, EngagementId, NpcId, PlayerId, RegionId, RequestId, SectorId,
};

/// A row of the death log. It describes the NPC as it was, so it outlives the NPC and its region.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Death {
    pub id: DeathId,
    pub npc_id: NpcId,
    pub killed_by_player_id: Option<PlayerId>,
    pub sector_id: SectorId,
    pub home_region_id: RegionId,
    pub combat_log_id: Option<CombatLogId>,
    pub request_id: Option<RequestId>,
    pub destruction_cause: DestructionCause,
    pub killed_at: Time,
    pub region_name: String,
    pub npc_name: String,
    pub npc_title: Option<String>,
    pub role: Option<String>,
    pub faction_code: String,
    pub respawn_eligible_at: Option<Time>,
    pub engagement_id: Option<EngagementId>,
    /// The others who were in that engagement.
    pub witness_npc_ids: Vec<NpcId>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct DeathReport {
    pub npc_id: NpcId,
    pub destruction_cause: DestructionCause,
    pub killed_by_player_id: Option<PlayerId>,
    pub combat_log_id: Option<CombatLogId>,
    pub request_id: Option<RequestId>,
}
