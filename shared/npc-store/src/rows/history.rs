use npc_core::{
    CombatLogId, Death, DestructionCause, Engagement, EngagementId, EngagementState, PlayerId, RequestId,
    SectorId, Time,
};
use uuid::Uuid;

use super::Timestamp;
use crate::table::row;
use crate::types::{Json, PgEnum};

row!(#[derive(serde::Serialize, serde::Deserialize)] EngagementRow in engagements by "id" {
    id: Uuid,
    region_id: Uuid,
    serial: i64,
    state: PgEnum<EngagementState>,
    sector_id: i32,
    faction_code: String,
    squad_size: i32,
    include_captain: bool,
    npc_ids: Json,
    active_npc_ids: Json,
    requested_at: Timestamp,
    dispatched_at: Option<Timestamp>,
    ended_at: Option<Timestamp>,
    due_at: Option<Timestamp>,
    written_at: Timestamp,
});

impl EngagementRow {
    pub fn of(engagement: &Engagement, wall: Time) -> crate::Result<Self> {
        Ok(Self {
            id: engagement.id.0,
            region_id: engagement.region_id.0,
            serial: engagement.serial,
            state: PgEnum(engagement.state),
            sector_id: engagement.sector_id.0,
            faction_code: engagement.faction_code.clone(),
            squad_size: engagement.squad_size as i32,
            include_captain: engagement.include_captain,
            npc_ids: Json::of(&engagement.npc_ids)?,
            active_npc_ids: Json::of(&engagement.active_npc_ids)?,
            requested_at: engagement.requested_at.utc(),
            dispatched_at: engagement.dispatched_at.map(Time::utc),
            ended_at: engagement.ended_at.map(Time::utc),
            due_at: engagement.due_at.map(Time::utc),
            written_at: wall.utc(),
        })
    }

    pub fn engagement(self) -> crate::Result<Engagement> {
        Ok(Engagement {
            id: self.id.into(),
            region_id: self.region_id.into(),
            serial: self.serial,
            state: self.state.0,
            sector_id: SectorId(self.sector_id),
            faction_code: self.faction_code,
            squad_size: self.squad_size as u32,
            include_captain: self.include_captain,
            npc_ids: self.npc_ids.read()?,
            active_npc_ids: self.active_npc_ids.read()?,
            requested_at: self.requested_at.into(),
            dispatched_at: self.dispatched_at.map(Time::from),
            ended_at: self.ended_at.map(Time::from),
            due_at: self.due_at.map(Time::from),
        })
    }
}

row!(#[derive(serde::Serialize, serde::Deserialize)] DeathRow in npc_death_log by "id" {
    id: Uuid,
    npc_id: Uuid,
    killed_by_player_id: Option<Uuid>,
    sector_id: i32,
    home_region_id: Uuid,
    combat_log_id: Option<Uuid>,
    request_id: Option<Uuid>,
    destruction_cause: PgEnum<DestructionCause>,
    killed_at: Timestamp,
    region_name: String,
    npc_name: String,
    npc_title: Option<String>,
    role: Option<String>,
    faction_code: String,
    respawn_eligible_at: Option<Timestamp>,
    engagement_id: Option<Uuid>,
    witness_npc_ids: Option<Json>,
});

impl DeathRow {
    pub fn of(death: &Death) -> crate::Result<Self> {
        Ok(Self {
            id: death.id.0,
            npc_id: death.npc_id.0,
            killed_by_player_id: death.killed_by_player_id.map(Uuid::from),
            sector_id: death.sector_id.0,
            home_region_id: death.home_region_id.0,
            combat_log_id: death.combat_log_id.map(Uuid::from),
            request_id: death.request_id.map(Uuid::from),
            destruction_cause: PgEnum(death.destruction_cause),
            killed_at: death.killed_at.utc(),
            region_name: death.region_name.clone(),
            npc_name: death.npc_name.clone(),
            npc_title: death.npc_title.clone(),
            role: death.role.clone(),
            faction_code: death.faction_code.clone(),
            respawn_eligible_at: death.respawn_eligible_at.map(Time::utc),
            engagement_id: death.engagement_id.map(Uuid::from),
            witness_npc_ids: Json::unless_empty(&death.witness_npc_ids)?,
        })
    }
}

impl From<DeathRow> for Death {
    fn from(row: DeathRow) -> Self {
        Self {
            id: row.id.into(),
            npc_id: row.npc_id.into(),
            killed_by_player_id: row.killed_by_player_id.map(PlayerId),
            sector_id: SectorId(row.sector_id),
            home_region_id: row.home_region_id.into(),
            combat_log_id: row.combat_log_id.map(CombatLogId),
            request_id: row.request_id.map(RequestId),
            destruction_cause: row.destruction_cause.0,
            killed_at: row.killed_at.into(),
            region_name: row.region_name,
            npc_name: row.npc_name,
            npc_title: row.npc_title,
            role: row.role,
            faction_code: row.faction_code,
            respawn_eligible_at: row.respawn_eligible_at.map(Time::from),
            engagement_id: row.engagement_id.map(EngagementId),
            witness_npc_ids: row.witness_npc_ids.and_then(|json| json.read().ok()).unwrap_or_default(),
        }
    }
}
