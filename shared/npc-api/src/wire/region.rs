use npc_core::{
    ClockSetting, Faults, Lodging, LodgingSpec, NamePool, Object, Premises, RegionSpec, RegionState, Roster,
    RosterSpec, Settings, Span, Violation,
};

use super::scalar::Ready;
use super::{FromWire, ToWire, Unset, both_ways, from_wire, to_wire, when_absent};
use crate::v1;

both_ways!(NamePool <=> NamePool { first_names, surnames, names, title_template });

when_absent!(false: NamePool => NamePool);
when_absent!(true: RegionSpec => RegionSpec, Roster => RosterSpec, Lodging => LodgingSpec);

from_wire!(Roster => RosterSpec {
    bang_roster_ref, faction_code, role, default_archetype, schedule_template, default_lodging_id, default_lodging_type, target_count,
    host_sector_id, name_pool, promotes_to_roster_id, replacement_delay, hop_cap, length_of_service,
    respawn_delay, respawn_jitter, replacement_jitter, squad_size
} check);

to_wire!(Roster => Roster, |it| {
    id, region_id, bang_roster_ref, faction_code, role, default_archetype, schedule_template, default_lodging_id, default_lodging_type,
    target_count, host_sector_id, name_pool, promotes_to_roster_id, hop_cap, length_of_service, respawn_delay, squad_size, directives;
    respawn_jitter: Some(it.respawn_jitter).filter(|jitter| *jitter > Span::ZERO),
    replacement_jitter: Some(it.replacement_jitter).filter(|jitter| *jitter > Span::ZERO),
    replacement_delay: Some(it.replacement_delay).filter(|delay| *delay > Span::ZERO),
    etag: it.version.to_string(),
    // These are counted by the query that lists rosters.
    seats_held: Unset, seats_vacant: Unset, seats_pending: Unset, unhoused_count: Unset,
});

from_wire!(Lodging => LodgingSpec {
    name, lodging_type, faction_code, archetype, sector_id, station_id, capacity, amenities, is_player_discoverable,
    discovery_requirements, defenses
} check);

impl ToWire<v1::Lodging> for Lodging {
    fn to_wire(&self) -> v1::Lodging {
        let unless_empty = |object: &Object| (!object.is_empty()).then(|| object.to_wire());
        let (is_player_discoverable, discovery_requirements, defenses) = match &self.premises {
            Premises::Barracks { .. } => (false, None, None),
            Premises::OutlawBase { is_player_discoverable, discovery_requirements, defenses } => {
                (*is_player_discoverable, unless_empty(discovery_requirements), unless_empty(defenses))
            }
        };
        v1::Lodging {
            id: self.id.to_wire(),
            region_id: self.region_id.to_wire(),
            name: self.name.clone(),
            lodging_type: self.lodging_type().to_wire(),
            faction_code: self.faction_code.clone(),
            archetype: self.archetype.to_wire(),
            sector_id: self.sector_id.to_wire(),
            station_id: self.station_id().unwrap_or_default().to_owned(),
            capacity: self.capacity.to_wire(),
            amenities: self.amenities.clone(),
            is_player_discoverable,
            discovery_requirements,
            defenses,
            etag: self.version.to_string(),
            // These are counted by the query that lists lodging.
            resident_count: 0,
            occupant_count: 0,
        }
    }
}

to_wire!(RegionState => Region, |it| {
    id, name, display_name, paused, calendar, flags;
    npc_count: it.population,
    mass_kill_alert_until: it.alarm.raised_until,
    etag: it.etag(),
    // These come with the region's row.
    first_sector_id: Unset, sector_count: Unset, next_due_at: Unset,
});

to_wire!(Violation => Violation, |it| { region_id, npc_id, detail; invariant: Ready(it.invariant.to_string()) });

impl FromWire<String> for Option<ClockSetting> {
    fn from_wire(wire: &String, faults: &mut Faults) -> Self {
        Some(wire)
            .filter(|text| !text.is_empty())?
            .parse()
            .map_err(|problem: String| faults.here(problem))
            .ok()
    }
}

macro_rules! settings {
    ($($field:ident),+) => {
        to_wire!(Settings => Settings, |it| { $($field),+; etag: Unset });

        impl FromWire<v1::Settings> for Settings {
            fn from_wire(wire: &v1::Settings, faults: &mut Faults) -> Self {
                Self { $($field: Option::unwrap_or(crate::field!(faults, wire, $field), Self::default().$field)),+ }
            }
        }
    };
}

settings!(hop_time, training_period, seniority_period, respawn_delay, engagement_lease, tick_length);
