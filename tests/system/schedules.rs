use npc_core::{Galaxy, Pace, Span, Time};

use crate::prelude::*;

fn cases(kind: &str) -> Vec<Value> {
    serde_json::from_str::<Value>(include_str!("../fixtures/schedules.json")).unwrap()[kind]
        .as_array()
        .unwrap()
        .clone()
}

fn timeline(case: &Value) -> Vec<(Time, Time, String)> {
    let slot = |slot: &Value| {
        (
            slot[0].as_str().unwrap().parse().unwrap(),
            slot[1].as_str().unwrap().parse().unwrap(),
            slot[2].as_str().unwrap().to_owned(),
        )
    };
    case["timeline"].as_array().unwrap().iter().map(slot).collect()
}

fn word(activity: i32) -> String {
    core::<npc_core::Activity, _>(&activity).to_string()
}

#[test]
fn every_valid_case_previews_as_its_timeline() {
    let system = System::start();
    for case in cases("valid") {
        let expected = timeline(&case);
        let (from, to) = (expected[0].0, expected.last().unwrap().1);
        let file = system.file("case.json", case["schedule"].to_string());
        let printed =
            npcctl(&["preview", &file, "--from", &from.to_string(), "--to", &to.to_string(), "-o", "json"])
                .json();
        let slots = printed
            .as_array()
            .unwrap()
            .iter()
            .map(|slot| json!([slot["start"], slot["end"], slot["activity"]]));
        assert_eq!(Value::from_iter(slots), case["timeline"], "{}", case["case"]);

        let (schedule, start_time, end_time) = (
            Some(spelt(case["schedule"].clone())),
            npc_api::ToWire::to_wire(&from),
            npc_api::ToWire::to_wire(&to),
        );
        let blocks =
            system.ok(PreviewScheduleRequest { schedule, start_time, end_time, ..Default::default() }).blocks;
        assert_eq!(
            Vec::from_iter(blocks.iter().map(|block| (
                time(block.start),
                time(block.end),
                word(block.activity)
            ))),
            expected,
            "{}",
            case["case"]
        );
    }
}

#[test]
fn every_valid_case_is_lived_as_its_timeline() {
    for case in cases("valid") {
        let expected = timeline(&case);
        let mut galaxy = Galaxy::new(SEED, expected[0].0);
        let npc = json!({"name": "Ada", "faction_code": POLICE, "archetype": "CIVILIAN", "daily_schedule": case["schedule"]});
        galaxy.apply(&[], &[core(&line(3, json!({"npcs": [npc]})))]).unwrap();
        for (start, end, activity) in expected {
            // Ten minutes are enough to get anywhere on this map.
            for moment in [start + Span::minutes(10), end - Span::INSTANT] {
                galaxy.advance(moment, Pace::EveryHop).unwrap();
                let doing = galaxy.profiles().unwrap()[0].whereabouts.activity;
                assert_eq!(doing.to_string(), activity, "{} at {moment}", case["case"]);
            }
        }
    }
}

#[test]
fn every_invalid_case_is_refused_by_its_field() {
    let system = System::start();
    for case in cases("invalid") {
        let (file, field) =
            (system.file("case.json", case["schedule"].to_string()), case["error_names"].as_str().unwrap());
        let error = npcctl(&["preview", &file]).error();
        assert!(error.contains(field), "{}: {error}", case["case"]);
    }
}

#[test]
fn a_bad_npc_gets_every_faulty_field_named_and_nothing_is_written() {
    let (system, region) = System::with(line(3, json!({})));
    let before = system.events();
    let mut schedule: Schedule = spelt(
        json!({"timezone": "Mars/Olympus", "blocks": [block("06:00", "14:00", "patrol", 1), block("13:00", "15:00", "dine", 1)]}),
    );
    schedule.weekly_overrides.push(WeeklyOverride { weekday: Some(7), blocks: vec![] });
    let npc = Npc {
        title: "a\0b".into(),
        daily_schedule: Some(schedule),
        archetype: 99,
        ..civilian(&"x".repeat(101), &region)
    };
    let fields = [
        "archetype",
        "daily_schedule.blocks[1]",
        "daily_schedule.timezone",
        "daily_schedule.weekly_overrides[0].weekday",
        "name",
        "title",
    ];
    assert_eq!(
        system.faulty_fields(msg!(CreateNpcRequest { npc: npc })),
        fields.map(|field| format!("npc.{field}"))
    );

    let elsewhere = Npc {
        daily_schedule: Some(spelt(json!({"blocks": [patrol("06:00", "14:00", &[1, 99])]}))),
        ..civilian("Ada", &region)
    };
    assert_eq!(
        system.faulty_fields(msg!(CreateNpcRequest { npc: elsewhere })),
        ["npc.daily_schedule.blocks[0].location_ref.sectors[1]"]
    );
    assert_eq!((system.npcs(), system.events()), (vec![], before));
    // Lengths count characters, not bytes.
    system.ok(msg!(CreateNpcRequest { npc: civilian(&"é".repeat(100), &region) }));
}

#[test]
fn a_legacy_patrol_route_becomes_a_patrol_block() {
    let (system, region) = System::with(line(3, json!({})));
    let npc = Npc { patrol_route: Some(spelt(json!([2, 3]))), ..civilian("Ada", &region) };
    let npc = system.ok(msg!(CreateNpcRequest { npc: npc })).npc.unwrap();
    assert_eq!(npc.patrol_route, None);
    system.jump_to("07:00");
    assert!(matches!(state(&system.npc(&npc.id)), (Some(2 | 3), Patrol, OnDuty)));
}

#[test]
fn an_unknown_activity_is_answered_with_the_ten_that_can_be_planned() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("day.json");
    std::fs::write(&file, json!({"blocks": [block("08:00", "09:00", "forge", 1)]}).to_string()).unwrap();
    let error = npcctl(&["preview", file.to_str().unwrap()]).error();
    let offered = error.split_once("must be one of ").unwrap().1.lines().next().unwrap();
    assert_eq!(
        offered,
        "sleep, commute, patrol, work_station, socialize, dine, train, personal, raid, survey, not forge"
    );
}
