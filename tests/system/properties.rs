//! The core's values keep their meaning on the wire and in the database.

use std::collections::BTreeSet;

use npc_api::ToWire;
use npc_api::reflect::POOL;
use npc_core::*;
use serde_json::{Value, json};

use crate::prelude::{core, spelt};

/// The wire has one `location_ref` for all kinds of place, so each kind must come back as itself.
#[test]
fn a_schedule_with_every_kind_of_place_in_every_list_survives_the_wire() {
    let route = Route { minutes_per_sector: 7, ..Route::through(vec![SectorId(4), SectorId(2)]) };
    let by_names = Route {
        sector_names: vec!["inn".into()],
        waits: vec![0],
        together: true,
        minutes_per_sector: 7,
        sectors: Vec::new(),
    };
    let places = [
        (json!({}), None),
        (json!({"location_type": "home"}), Some(Place::Home)),
        (
            json!({"location_type": "sector", "location_ref": {"sector_id": 3}}),
            Some(Place::Sector { sector_id: SectorId(3) }),
        ),
        (
            json!({"location_type": "station", "location_ref": {"station_id": "bar"}}),
            Some(Place::Station { station_id: "bar".into() }),
        ),
        (
            json!({"location_type": "lodging", "location_ref": {"lodging_id": "Keep"}}),
            Some(Place::Lodging { lodging_id: "Keep".into() }),
        ),
        (json!({"location_type": "patrol_route"}), Some(Place::PatrolRoute(None))),
        (
            json!({"location_type": "patrol_route", "location_ref": {"sectors": [4, 2], "minutes_per_sector": 7}}),
            Some(Place::PatrolRoute(Some(route))),
        ),
        (
            json!({"location_type": "patrol_route", "location_ref": {"sectors": ["inn"], "minutes_per_sector": 7, "waits": [0], "together": true}}),
            Some(Place::PatrolRoute(Some(by_names))),
        ),
        (
            json!({"location_type": "sector", "location_ref": {"sector_id": "inn"}}),
            Some(Place::NamedSector("inn".into())),
        ),
        (json!({"at": "inn"}), Some(Place::Named("inn".into()))),
        (json!({"location_type": "social"}), Some(Place::Social)),
    ];
    let kinds = BTreeSet::from_iter(places.iter().filter_map(|(place, _)| place["location_type"].as_str()));
    let in_blocks = LocationType::ALL.iter().filter(|kind| **kind != LocationType::Here);
    assert_eq!(kinds, in_blocks.map(|kind| kind.as_str()).collect());

    let block = |(hour, (place, _)): (usize, &(Value, _))| {
        let mut block = json!({"start_minute": hour * 60, "end_minute": hour * 60 + 30, "activity": "dine"});
        block.as_object_mut().unwrap().extend(place.as_object().unwrap().clone());
        block
    };
    let blocks = Vec::from_iter(places.iter().enumerate().map(block));
    let written: npc_api::v1::Schedule = spelt(json!({
        "timezone": "Asia/Kathmandu",
        "shift_offset_hours": -5,
        "blocks": blocks,
        "weekly_overrides": [{"weekday": 0, "blocks": blocks}],
        "variants": [{"name": "wet", "when": {"flags": ["rain"]}, "blocks": blocks}],
        "route_cycle": {"cycle_days": 3, "days": {"2": blocks}},
    }));
    let schedule: Schedule = core(&written);
    let cycle = schedule.route_cycle.as_ref().unwrap();
    for list in [
        &schedule.blocks,
        &schedule.weekly_overrides[0].blocks,
        &cycle.days[&2],
        &schedule.variants[0].blocks,
    ] {
        assert_eq!(
            Vec::from_iter(list.iter().map(|block| &block.place)),
            places.each_ref().map(|(_, place)| place)
        );
    }
    let sent: npc_api::v1::Schedule = schedule.to_wire();
    assert_eq!(sent, written);
}

/// Enums convert by position, so this is what holds each name to its number.
#[test]
fn each_enum_has_the_same_values_in_the_core_the_api_and_the_database() {
    let system = npc_tests::System::start();
    macro_rules! check {
        ($($core:ident $api:literal $($sql:literal)?),+) => {$(
            let words = Vec::from_iter($core::ALL.iter().map(|value| value.as_str()));
            let api = POOL.get_enum_by_name(concat!("npc.v1.", $api)).unwrap();
            assert_eq!(Vec::from_iter(words.iter().map(|word| npcctl::spelling::enum_number(&api, word))), Vec::from_iter((1..api.values().len() as i32).map(Ok)));
            $(assert_eq!(system.sql().texts(concat!("SELECT unnest(enum_range(NULL::", $sql, "))")), words);)?
        )+};
    }
    check!(
        Archetype "NpcArchetype" "npc_archetype", Status "NpcStatus" "npc_status", Stage "NpcLifecycleStage" "npc_lifecycle_stage",
        Activity "NpcActivity" "npc_activity", DestructionCause "DestructionCause" "destruction_cause", HullClass "HullClass" "hull_class",
        LodgingType "LodgingType" "npc_lodging_type", EngagementState "EngagementState" "engagement_state", ClockMode "ClockMode" "clock_mode",
        LocationType "LocationType", EventKind "EventKind", Preset "RegionPreset", Respawn "Respawn", Action "Action", Cause "Cause", Reason "ErrorReason"
    );
}
