//! The JSON columns. PostgreSQL keeps no order of keys, so they are compared as values.

use std::fmt::Debug;

use npc_core::{
    Affinity, Alarm, Backstory, Calendar, Definition, Directive, Flags, LocationType, NamePool, NpcId,
    Object, Place, RegionSpec, RoleHistory, Route, Schedule, Sector, SectorId, Settings,
};
use serde_json::{Value, json};

use super::*;
use crate::format::Stored;
use crate::types::Json;

const ONE: &str = "00000000-0000-0000-0000-000000000001";
const TWO: &str = "00000000-0000-0000-0000-000000000002";
const START: &str = "2030-01-07T00:00:00Z";
const AN_HOUR_ON: &str = "2030-01-07T01:00:00Z";

fn read<T: Stored>(stored: &Value) -> serde_json::Result<T> {
    Json(stored.to_string()).read()
}

/// Reads a stored value, and checks that it is written again as it was, and that unknown fields change nothing.
#[track_caller]
fn pinned<T: Stored + PartialEq + Debug>(stored: Value) -> T {
    let value: T = read(&stored).unwrap();
    assert_eq!(serde_json::from_str::<Value>(&Json::of(&value).unwrap().0).unwrap(), stored);
    assert_eq!(read::<T>(&from_a_later_release(stored)).unwrap(), value);
    value
}

/// Adds a field to every object whose keys are fields.
fn from_a_later_release(stored: Value) -> Value {
    const MAPS: [&str; 6] = ["days", "warp_ms", "data", "interaction", "defenses", "discovery_requirements"];
    match stored {
        Value::Array(items) => items.into_iter().map(from_a_later_release).collect(),
        Value::Object(fields) => {
            let is_a_definition =
                fields.len() == 1 && ["npc", "routine"].iter().any(|kind| fields.contains_key(*kind));
            let extra = (!is_a_definition).then(|| ("added_later".to_owned(), json!({"any": [1]})));
            let grow = |(key, value): (String, Value)| {
                let value = if MAPS.contains(&&*key) { value } else { from_a_later_release(value) };
                (key, value)
            };
            fields.into_iter().map(grow).chain(extra).collect()
        }
        scalar => scalar,
    }
}

fn schedule_of(blocks: Value) -> Value {
    json!({"timezone": "UTC", "shift_offset_hours": 0, "blocks": blocks})
}

#[test]
fn a_schedule_with_every_kind_of_place() {
    let route = Route { minutes_per_sector: 7, ..Route::through(vec![SectorId(4), SectorId(2)]) };
    let full_route = Route {
        sector_names: vec!["inn".into()],
        waits: vec![0],
        together: true,
        ..Route::through(Vec::new())
    };
    let places = [
        ("home", None, Place::Home),
        ("sector", Some(json!({"sector_id": 3})), Place::Sector { sector_id: SectorId(3) }),
        ("station", Some(json!({"station_id": "bar"})), Place::Station { station_id: "bar".into() }),
        ("lodging", Some(json!({"lodging_id": "Keep"})), Place::Lodging { lodging_id: "Keep".into() }),
        ("patrol_route", Some(Value::Null), Place::PatrolRoute(None)),
        (
            "patrol_route",
            Some(json!({"sectors": [4, 2], "minutes_per_sector": 7})),
            Place::PatrolRoute(Some(route)),
        ),
        (
            "patrol_route",
            Some(
                json!({"sectors": [], "minutes_per_sector": 10, "sector_names": ["inn"], "waits": [0], "together": true}),
            ),
            Place::PatrolRoute(Some(full_route)),
        ),
        ("social", None, Place::Social),
        ("here", None, Place::Here),
        ("named", Some(json!("inn")), Place::Named("inn".into())),
        ("named_sector", Some(json!("inn")), Place::NamedSector("inn".into())),
    ];
    assert!(LocationType::ALL.iter().all(|kind| places.iter().any(|place| place.0 == kind.as_str())));
    for (kind, reference, place) in places {
        let mut block =
            json!({"start_minute": 60, "end_minute": 90, "activity": "dine", "location_type": kind});
        reference.into_iter().for_each(|reference| block["location_ref"] = reference);
        assert_eq!(pinned::<Schedule>(schedule_of(json!([block]))).blocks[0].place, Some(place));
    }
}

#[test]
fn a_schedule_with_every_kind_of_day() {
    let blocks = |start: u32| json!([{"start_minute": start, "end_minute": 90, "activity": "work_station"}]);
    let schedule: Schedule = pinned(json!({
        "timezone": "Europe/Berlin",
        "shift_offset_hours": -5,
        "blocks": [{"start_minute": 1470, "activity": "sleep", "label": "snore", "arrive_by": true}],
        "weekly_overrides": [{"weekday": 6, "blocks": blocks(1)}],
        "route_cycle": {"cycle_days": 3, "days": {"2": blocks(2)}},
        "variants": [
            {"name": "wet", "when": {"flags": ["rain"], "not_flags": ["hat"], "seasons": ["fall"], "days": [13], "weekdays": [0]}, "blocks": blocks(3)},
            {"name": "", "when": {}, "blocks": []},
        ],
    }));
    let (late, weekly) = (&schedule.blocks[0], &schedule.weekly_overrides[0].blocks[0]);
    assert_eq!((late.start_minute, late.end_minute, &late.place, late.arrive_by), (1470, None, &None, true));
    assert_eq!((weekly.start_minute, weekly.end_minute, weekly.arrive_by), (1, Some(90), false));
    assert_eq!((schedule.timezone.name(), schedule.shift_offset_hours), ("Europe/Berlin", -5));
}

/// Its NPCs are then set aside, and the rest go on.
#[test]
fn a_place_or_an_activity_of_an_unknown_kind_is_not_taken_for_another() {
    for block in [
        json!({"start_minute": 0, "activity": "dine", "location_type": "orbit"}),
        json!({"start_minute": 0, "activity": "dine", "location_ref": {"sector_id": 1}}),
        json!({"start_minute": 0, "activity": "juggle"}),
    ] {
        assert!(read::<Schedule>(&schedule_of(json!([block]))).is_err(), "{block}");
    }
}

#[test]
fn a_role_history() {
    let history: RoleHistory = pinned(json!({
        "current_role": "marshal",
        "role_history": [
            {"role": "cadet", "region_id": ONE, "started_at": START, "ended_at": AN_HOUR_ON, "reason": "recruited", "end_reason": "promoted"},
            {"role": "marshal", "region_id": TWO, "started_at": AN_HOUR_ON, "ended_at": null, "reason": "promoted", "end_reason": null},
        ],
        "promotion_eligible_at": "2030-01-07T00:00:00.250Z",
        "decorations": [{"medal_id": "star", "awarded_at": START, "reason": "valour"}],
    }));
    assert_eq!(history.promotion_eligible_at, Some(after(0) + Span::from_millis(250)));
    assert_eq!(
        (history.role_history[0].region_id, history.role_history[0].ended_at),
        (id(1), Some(after(3600)))
    );
}

#[test]
fn orders() {
    let orders: Vec<Directive> = pinned(json!([
        {"activity": "dine", "place": {"location_type": "sector", "location_ref": {"sector_id": 3}}, "starts_at": START,
            "ends_at": AN_HOUR_ON, "reason": "feast", "roster_id": ONE, "in_force": false, "serial": 4},
        {"activity": null, "place": {"location_type": "here"}, "starts_at": START, "ends_at": AN_HOUR_ON, "reason": "",
            "roster_id": null, "in_force": true, "serial": 5, "key": "talk", "priority": -2, "label": "chat", "reserved": true},
    ]));
    let (feast, talk) = (&orders[0], &orders[1]);
    assert_eq!(
        (feast.starts_at, feast.ends_at, feast.has_begun, feast.priority),
        (after(0), after(3600), false, 0)
    );
    assert_eq!(
        (talk.key.as_deref(), talk.label.as_deref(), talk.has_begun, talk.reserved),
        (Some("talk"), Some("chat"), true, true)
    );
    assert_eq!((talk.activity, talk.serial, talk.priority), (None, 5, -2));
}

#[test]
fn the_small_columns() {
    assert_eq!(pinned::<Affinity>(json!({})), Affinity::default());
    let affinity: Affinity = pinned(json!({"allies": [ONE], "rivals": [TWO]}));
    assert_eq!((affinity.allies, affinity.rivals), (vec![id(1)], vec![id(2)]));
    assert_eq!(pinned::<Alarm>(json!({})), Alarm::default());
    let alarm: Alarm = pinned(json!({"police_deaths": [START], "raised_until": AN_HOUR_ON}));
    assert_eq!((alarm.police_deaths, alarm.raised_until), (vec![after(0)], Some(after(3600))));
    assert_eq!(pinned::<Backstory>(backstory()).origin, "Vega");
    assert_eq!(pinned::<NamePool>(name_pool()).surnames, ["Kim"]);
    assert_eq!(pinned::<Calendar>(calendar()).seasons[0].days, 28);
    assert!(pinned::<Flags>(json!(["rain", "wind"])).contains("wind"));
    assert_eq!(pinned::<Vec<NpcId>>(json!([TWO, ONE])), [id(2), id(1)]);
    assert_eq!(pinned::<Vec<String>>(json!(["b", "a"])), ["b", "a"]);
}

#[test]
fn the_games_own_json_is_stored_as_it_is() {
    let stored = json!({"big": 9_007_199_254_740_993_u64, "list": [1.5, "007", null], "empty": {}});
    assert_eq!(Json::of(&read::<Object>(&stored).unwrap()).unwrap().0, stored.to_string());
}

#[test]
fn settings_are_in_milliseconds() {
    let settings: Settings = pinned(json!({
        "hop_time": 60_000, "training_period": 604_800_000, "seniority_period": 7_776_000_000_i64,
        "respawn_delay": 900_000, "engagement_lease": 3_600_000, "tick_length": 50,
    }));
    assert_eq!((settings.hop_time, settings.seniority_period), (Span::minutes(1), Span::days(90)));
}

#[test]
fn definitions() {
    let bram: Definition = pinned(json!({"npc": {
        "id": "core:bram", "character": "core:smith", "dialogue": "core:talk", "interaction": {"trade": true},
        "lifecycle": {"respawn": "same_ref", "delay_ticks": 300},
        "loadout": {"hotbar": ["core:axe"], "items": [{"item": "core:nail", "count": 9}], "worn": ["core:hat"]},
        "look": "v3", "name": "core:npc_bram", "routine": "core:day", "tags": ["core:kind"], "voice": "core:low",
    }}));
    assert_eq!((bram.id(), bram.routine_id()), ("core:bram", Some("core:day")));
    pinned::<Definition>(json!({"npc": {
        "id": "core:bram", "character": "core:smith", "dialogue": null, "interaction": null,
        "lifecycle": {"respawn": "never", "delay_ticks": null},
        "loadout": null, "look": null, "name": "core:npc_bram", "routine": "core:day", "tags": [], "voice": null,
    }}));
    let day: Definition = pinned(json!({"routine": {"id": "core:day", "schedule": schedule_of(json!([]))}}));
    assert_eq!((day.id(), day.routine_id()), ("core:day", None));
}

#[test]
fn the_details_of_sectors() {
    let sectors: Vec<Sector> = pinned(json!([
        {"sector_id": 4, "name": "docks", "position": {"x": 40.0, "y": -8.5, "z": 1.0}, "warp_ms": {"5": 720_000}},
        {"sector_id": 5, "position": {"x": 0.0, "y": 0.0}},
    ]));
    assert_eq!(
        (sectors[0].position.unwrap().y, sectors[0].warp_times[&SectorId(5)]),
        (-8.5, Span::minutes(12))
    );
}

#[test]
fn a_region_as_it_was_last_applied() {
    pinned::<RegionSpec>(json!({
        "name": "ashby",
        "sectors": [{"sector_id": 1}],
        "lodgings": [{"name": "Den", "faction_code": "crown", "capacity": 0}],
        "rosters": [{"faction_code": "crown", "role": "marshal", "target_count": 0}],
        "npcs": [{"name": "Ada"}],
    }));
    let spec: RegionSpec = pinned(json!({
        "name": "ashby", "display_name": "Ashby", "preset": "terran_space", "calendar": calendar(),
        "sectors": [{"sector_id": 1, "warps": [2]}],
        "stations": [{"station_id": "bar", "name": "The Bar", "sector_id": 1}],
        "lodgings": [{
            "name": "Den", "faction_code": "crown", "capacity": 4, "lodging_type": "outlaw_base", "archetype": "HOSTILE_RAIDER",
            "sector_id": 1, "station_id": "bar", "amenities": ["gym"], "is_player_discoverable": true,
            "discovery_requirements": {"scan": 3}, "defenses": {"guns": 2},
        }],
        "rosters": [{
            "faction_code": "crown", "role": "marshal", "target_count": 3, "bang_roster_ref": "ashby/marshal",
            "default_archetype": "LAW_ENFORCEMENT", "schedule_template": schedule_of(json!([])), "default_lodging_id": "Den",
            "default_lodging_type": "barracks", "host_sector_id": 1, "name_pool": name_pool(), "promotes_to_roster_id": "chiefs",
            "replacement_delay": 1000, "hop_cap": 5, "length_of_service": 2000, "respawn_delay": 3000, "respawn_jitter": 4000,
            "replacement_jitter": 5000, "squad_size": 3,
        }],
        "npcs": [{
            "name": "Ada", "key": "ada", "title": "Marshal", "faction_code": "crown", "archetype": "CIVILIAN",
            "behavior_tree_id": "bold", "daily_schedule": schedule_of(json!([])), "patrol_route": {"sectors": [1], "minutes_per_sector": 10},
            "home_sector_id": 1, "home_barracks_id": "Keep", "home_outlaw_base_id": "Den", "roster_id": "ashby/marshal",
            "definition_id": "core:bram", "npc_social_affinity": {"allies": ["Bo"], "rivals": ["Cy"]}, "backstory": backstory(),
            "tags": ["smith"], "data": {"hp": 42},
        }],
    }));
    assert_eq!(spec.rosters[0].respawn_delay, Some(Span::seconds(3)));
}

fn backstory() -> Value {
    json!({"origin": "Vega", "personality_traits": ["wry"], "skills": ["law"], "voice_pack": "low", "portrait_id": "p7"})
}

fn name_pool() -> Value {
    json!({"first_names": ["Ada"], "surnames": ["Kim"], "names": ["Vance"], "title_template": "Chief {name}"})
}

fn calendar() -> Value {
    json!({"starts_on": "2030-01-07", "seasons": [{"name": "spring", "days": 28}]})
}
