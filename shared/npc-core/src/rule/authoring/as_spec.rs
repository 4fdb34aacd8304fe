//! The spec that would give a region as it stands.

use std::sync::Arc;

use crate::data::{
    AffinitySpec, Lodging, LodgingSpec, LodgingType, Npc, NpcId, NpcSpec, Premises, RegionSpec, Roster,
    RosterSpec, ScheduleSource,
};
use crate::{Region, Result, Want};

/// It leaves out the NPCs that no file can have made: generated ones, and those whose key is their id.
pub fn as_spec(region: &mut Region<'_>) -> Result<RegionSpec> {
    let mut npcs = region.select(Want::Authored)?;
    npcs.retain(|npc| npc.key != Some(npc.id.to_string()));
    let (state, layout) = (region.state(), region.layout());
    Ok(RegionSpec {
        name: state.name.clone(),
        display_name: state.display_name.clone(),
        preset: None,
        calendar: state.calendar.clone(),
        sectors: region.map().sectors().collect(),
        stations: region.map().stations().to_vec(),
        lodgings: layout.lodgings.values().map(lodging).collect(),
        rosters: layout.rosters.values().map(roster).collect(),
        npcs: npcs.iter().map(|it| npc(it)).collect(),
    })
}

fn lodging(lodging: &Lodging) -> LodgingSpec {
    let common = LodgingSpec {
        name: lodging.name.clone(),
        lodging_type: Some(lodging.lodging_type()),
        faction_code: lodging.faction_code.clone(),
        archetype: Some(lodging.archetype),
        sector_id: Some(lodging.sector_id),
        capacity: lodging.capacity,
        amenities: lodging.amenities.clone(),
        ..LodgingSpec::default()
    };
    match lodging.premises.clone() {
        Premises::Barracks { station_id } => LodgingSpec { station_id, ..common },
        Premises::OutlawBase { is_player_discoverable, discovery_requirements, defenses } => LodgingSpec {
            is_player_discoverable,
            discovery_requirements: Some(discovery_requirements),
            defenses: Some(defenses),
            ..common
        },
    }
}

fn roster(roster: &Roster) -> RosterSpec {
    RosterSpec {
        bang_roster_ref: Some(roster.bang_roster_ref.clone()),
        faction_code: roster.faction_code.clone(),
        role: roster.role.clone(),
        default_archetype: Some(roster.default_archetype),
        schedule_template: Some(roster.schedule_template.schedule().clone()),
        default_lodging_id: roster.default_lodging_id.map(|id| id.to_string()),
        default_lodging_type: Some(roster.default_lodging_type),
        target_count: roster.target_count,
        host_sector_id: Some(roster.host_sector_id),
        name_pool: roster.name_pool.clone(),
        promotes_to_roster_id: roster.promotes_to_roster_id.map(|id| id.to_string()),
        replacement_delay: Some(roster.replacement_delay),
        hop_cap: Some(roster.hop_cap),
        length_of_service: roster.length_of_service,
        respawn_delay: roster.respawn_delay,
        respawn_jitter: Some(roster.respawn_jitter),
        replacement_jitter: Some(roster.replacement_jitter),
        squad_size: Some(roster.squad_size),
    }
}

fn npc(npc: &Npc) -> NpcSpec {
    let ids = |ids: &[NpcId]| ids.iter().map(NpcId::to_string).collect();
    NpcSpec {
        key: npc.key.clone(),
        name: npc.name.clone(),
        title: npc.title.clone(),
        faction_code: npc.faction_code.clone(),
        archetype: Some(npc.archetype),
        behavior_tree_id: Some(npc.behavior_tree_id.clone()),
        daily_schedule: (npc.schedule_source == ScheduleSource::Own)
            .then(|| Arc::new(npc.daily_schedule.to_schedule())),
        patrol_route: None,
        home_sector_id: Some(npc.home_sector_id),
        home_barracks_id: npc.lodging_in(LodgingType::Barracks).map(|id| id.to_string()),
        home_outlaw_base_id: npc.lodging_in(LodgingType::OutlawBase).map(|id| id.to_string()),
        roster_id: npc.roster_id.map(|id| id.to_string()),
        definition_id: npc.definition.as_ref().map(|definition| definition.id.clone()),
        npc_social_affinity: AffinitySpec {
            allies: ids(&npc.npc_social_affinity.allies),
            rivals: ids(&npc.npc_social_affinity.rivals),
        },
        backstory: Some(npc.backstory.clone()),
        tags: npc.tags.clone(),
        data: None,
    }
}
