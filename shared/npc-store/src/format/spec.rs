//! A region as the files last gave it.

use std::sync::Arc;

use npc_core::{
    AffinitySpec, Archetype, Backstory, Calendar, LodgingSpec, LodgingType, NamePool, NpcSpec, Object,
    Preset, RegionSpec, RosterSpec, Route, Schedule, Sector, SectorId, Span, Station,
};

use super::stored;

stored!(RegionSpec as StoredRegionSpec {
    name: String,
    sectors: Vec<Sector>,
} optional {
    display_name: Option<String>,
    preset: Option<Preset>,
    calendar: Option<Arc<Calendar>>,
    stations: Vec<Station>,
    lodgings: Vec<LodgingSpec>,
    rosters: Vec<RosterSpec>,
    npcs: Vec<NpcSpec>,
});

stored!(LodgingSpec as StoredLodgingSpec {
    name: String,
    faction_code: String,
    capacity: u32,
} optional {
    lodging_type: Option<LodgingType>,
    archetype: Option<Archetype>,
    sector_id: Option<SectorId>,
    station_id: Option<String>,
    amenities: Vec<String>,
    is_player_discoverable: bool,
    discovery_requirements: Option<Object>,
    defenses: Option<Object>,
});

stored!(RosterSpec as StoredRosterSpec {
    faction_code: String,
    role: String,
    target_count: u32,
} optional {
    bang_roster_ref: Option<String>,
    default_archetype: Option<Archetype>,
    schedule_template: Option<Arc<Schedule>>,
    default_lodging_id: Option<String>,
    default_lodging_type: Option<LodgingType>,
    host_sector_id: Option<SectorId>,
    name_pool: NamePool,
    promotes_to_roster_id: Option<String>,
    replacement_delay: Option<Span>,
    hop_cap: Option<u32>,
    length_of_service: Option<Span>,
    respawn_delay: Option<Span>,
    respawn_jitter: Option<Span>,
    replacement_jitter: Option<Span>,
    squad_size: Option<u32>,
});

stored!(NpcSpec as StoredNpcSpec {
    name: String,
} optional {
    key: Option<String>,
    title: Option<String>,
    faction_code: String,
    archetype: Option<Archetype>,
    behavior_tree_id: Option<String>,
    daily_schedule: Option<Arc<Schedule>>,
    patrol_route: Option<Route>,
    home_sector_id: Option<SectorId>,
    home_barracks_id: Option<String>,
    home_outlaw_base_id: Option<String>,
    roster_id: Option<String>,
    definition_id: Option<String>,
    npc_social_affinity: AffinitySpec,
    backstory: Option<Backstory>,
    tags: Vec<String>,
    data: Option<Arc<Object>>,
});

stored!(AffinitySpec as StoredAffinitySpec {} optional {
    allies: Vec<String>,
    rivals: Vec<String>,
});
