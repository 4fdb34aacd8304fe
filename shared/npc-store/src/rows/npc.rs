use npc_core::{
    Archetype, Bed, HullClass, Life, LodgingType, Npc, NpcId, RosterId, ScheduleSource, Seat, SectorId, Ship,
    Stage, Time, defaults,
};

use uuid::Uuid;

use super::{Salvage, Timestamp};
use crate::format::StoredCareer;
use crate::schedules::Schedules;
use crate::table::row;
use crate::types::{Json, PgEnum};

// Events hold this row as JSON, so a column that is added must be an `Option`, or be `#[serde(default)]`.
row!(#[derive(serde::Serialize, serde::Deserialize)] NpcRow in npc_characters by "id" {
    id: Uuid,
    home_region_id: Uuid,
    key: Option<String>,
    name: String,
    folded_name: String,
    title: Option<String>,
    faction_code: String,
    archetype: PgEnum<Archetype>,
    lifecycle_stage: PgEnum<Stage>,
    behavior_tree_id: String,
    schedule_id: Uuid,
    schedule_shifted_by: i32,
    schedule_source: PgEnum<ScheduleSource>,
    next_schedule_id: Option<Uuid>,
    home_sector_id: i32,
    home_barracks_id: Option<Uuid>,
    home_outlaw_base_id: Option<Uuid>,
    roster_id: Option<Uuid>,
    seat: Option<i32>,
    role: Option<String>,
    duty_role: Option<String>,
    primary_of_shift: Option<i32>,
    role_history: Json,
    mentor_id: Option<Uuid>,
    replaced_by_id: Option<Uuid>,
    ship_id: Option<Uuid>,
    ship_hull_class: Option<PgEnum<HullClass>>,
    shift_handoff_state: Option<Json>,
    shift_preempt_pending: bool,
    preempted_prior_shift_npc_id: Option<Uuid>,
    promotion_pending_at: Option<Timestamp>,
    npc_social_affinity: Json,
    backstory: Json,
    tags: Option<Json>,
    definition: Option<String>,
    directives: Option<Json>,
    data: Option<Json>,
    flags: Option<Json>,
    squad_size: Option<i32>,
    spawned_at: Timestamp,
    destroyed_at: Option<Timestamp>,
    respawn_eligible_at: Option<Timestamp>,
    career: Json,
    version: i64,
});

/// A name as it is searched for. Letter by letter, so that a prefix stays one.
pub fn fold(name: &str) -> String {
    name.chars().flat_map(char::to_lowercase).collect()
}

impl NpcRow {
    pub fn of(npc: &Npc) -> crate::Result<Self> {
        Ok(Self {
            id: npc.id.0,
            home_region_id: npc.home_region_id.0,
            key: npc.key.clone(),
            name: npc.name.clone(),
            folded_name: fold(&npc.name),
            title: npc.title.clone(),
            faction_code: npc.faction_code.clone(),
            archetype: PgEnum(npc.archetype),
            lifecycle_stage: PgEnum(npc.stage()),
            behavior_tree_id: npc.behavior_tree_id.clone(),
            schedule_id: npc.daily_schedule.id().0,
            schedule_shifted_by: npc.daily_schedule.shifted_by(),
            schedule_source: PgEnum(npc.schedule_source),
            next_schedule_id: npc.next_schedule.as_ref().map(|next| next.id().0),
            home_sector_id: npc.home_sector_id.0,
            home_barracks_id: npc.lodging_in(LodgingType::Barracks).map(Uuid::from),
            home_outlaw_base_id: npc.lodging_in(LodgingType::OutlawBase).map(Uuid::from),
            roster_id: npc.roster_id.map(Uuid::from),
            seat: npc.seat.map(|seat| seat.number as i32),
            role: npc.role().map(str::to_owned),
            duty_role: npc.duty_role(),
            primary_of_shift: npc
                .seat
                .filter(|seat| seat.is_primary)
                .map(|seat| seat.shift(npc.archetype) as i32),
            role_history: Json::of(&npc.role_history)?,
            mentor_id: npc.mentor_id.map(Uuid::from),
            replaced_by_id: npc.replaced_by_id.map(Uuid::from),
            ship_id: npc.ship.map(|ship| ship.id.0),
            ship_hull_class: npc.ship.map(|ship| PgEnum(ship.hull_class)),
            shift_handoff_state: npc.shift_handoff_state.as_ref().map(Json::of).transpose()?,
            shift_preempt_pending: npc.shift_preempt_pending,
            preempted_prior_shift_npc_id: npc.preempted_prior_shift_npc_id.map(Uuid::from),
            promotion_pending_at: npc.career.promotion.map(|promotion| promotion.pending_at.utc()),
            npc_social_affinity: Json::of(&npc.npc_social_affinity)?,
            backstory: Json::of(&npc.backstory)?,
            tags: Json::unless_empty(&npc.tags)?,
            definition: npc.definition.as_ref().map(Json::of).transpose()?.map(|json| json.0),
            directives: Json::unless_empty(&npc.directives)?,
            data: npc.data.as_ref().map(Json::of).transpose()?,
            flags: Json::unless_empty(npc.flags.as_slice())?,
            squad_size: npc.seat.map(|seat| seat.squad_size as i32).filter(|size| *size > 1),
            spawned_at: npc.spawned_at.utc(),
            destroyed_at: npc.life.died_at().map(Time::utc),
            respawn_eligible_at: npc.life.respawns_at().map(Time::utc),
            career: Json(serde_json::to_string(&StoredCareer::of(npc))?),
            version: npc.version,
        })
    }

    pub fn schedule_ids(&self) -> impl Iterator<Item = Uuid> + use<> {
        [self.schedule_id].into_iter().chain(self.next_schedule_id)
    }

    fn life(&self, career: &StoredCareer) -> Life {
        let died_at = self.destroyed_at.unwrap_or_default().into();
        match (self.lifecycle_stage.0, self.respawn_eligible_at) {
            (Stage::Kia, _) => Life::Kia { died_at },
            (Stage::Retired, _) => Life::Retired,
            (Stage::Reassigned, _) => {
                Life::InTransit { arrives_at: career.transfer_ends_at.unwrap_or_default().into() }
            }
            (_, Some(returns_at)) => Life::Respawning { died_at, returns_at: returns_at.into() },
            (Stage::Recruit | Stage::Active | Stage::Senior | Stage::Decorated, None) => Life::Present,
        }
    }

    pub fn npc(self, schedules: &Schedules) -> Npc {
        let (row, mut salvage) = (self, Salvage::default());
        let bed = |id: Option<Uuid>, lodging_type| id.map(|id| Bed { lodging_id: id.into(), lodging_type });
        let career: StoredCareer =
            salvage.keep("career", serde_json::from_str(&row.career.0)).unwrap_or_default();
        let timetable = salvage.keep("daily_schedule", schedules.get(row.schedule_id));
        Npc {
            life: row.life(&career),
            id: row.id.into(),
            home_region_id: row.home_region_id.into(),
            key: row.key,
            name: row.name,
            title: row.title,
            faction_code: row.faction_code,
            archetype: row.archetype.0,
            behavior_tree_id: row.behavior_tree_id,
            daily_schedule: timetable
                .unwrap_or_else(|| defaults::schedule(row.archetype.0))
                .shifted(row.schedule_shifted_by % 24),
            schedule_source: row.schedule_source.0,
            next_schedule: row
                .next_schedule_id
                .and_then(|id| salvage.keep("next routine", schedules.get(id))),
            home_sector_id: SectorId(row.home_sector_id),
            lodging: bed(row.home_barracks_id, LodgingType::Barracks)
                .or(bed(row.home_outlaw_base_id, LodgingType::OutlawBase)),
            roster_id: row.roster_id.map(RosterId),
            seat: row.seat.map(|number| Seat {
                number: number as u32,
                is_primary: row.primary_of_shift.is_some(),
                squad_size: row.squad_size.unwrap_or(1).max(1) as u32,
            }),
            role_history: salvage.read("role_history", &row.role_history),
            mentor_id: row.mentor_id.map(NpcId),
            replaced_by_id: row.replaced_by_id.map(NpcId),
            ship: row
                .ship_id
                .zip(row.ship_hull_class)
                .map(|(id, class)| Ship { id: id.into(), hull_class: class.0 }),
            shift_handoff_state: salvage.optional("shift_handoff_state", row.shift_handoff_state.as_ref()),
            shift_preempt_pending: row.shift_preempt_pending,
            preempted_prior_shift_npc_id: row.preempted_prior_shift_npc_id.map(NpcId),
            npc_social_affinity: salvage.read("npc_social_affinity", &row.npc_social_affinity),
            backstory: salvage.read("backstory", &row.backstory),
            tags: salvage.optional("tags", row.tags.as_ref()).unwrap_or_default(),
            definition: salvage.optional("definition", row.definition.map(Json).as_ref()),
            directives: salvage.optional("directives", row.directives.as_ref()).unwrap_or_default(),
            data: salvage.optional("data", row.data.as_ref()),
            flags: salvage.optional("flags", row.flags.as_ref()).unwrap_or_default(),
            spawned_at: row.spawned_at.into(),
            career: career.into(),
            version: row.version,
            damage: salvage.damage,
        }
    }
}
