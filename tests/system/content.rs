//! The content contract.

use crate::prelude::*;

const BRAM: &str = include_str!("../fixtures/bram.json");

fn day(wakes_at: i32) -> Value {
    let blocks = json!([{"start_minute": wakes_at, "end_minute": 1020, "activity": "work_station", "location_type": "sector", "location_ref": {"sector_id": 2}}]);
    json!({"id": "core:bram_day", "schedule": {"blocks": blocks}})
}

fn with_kind(mut document: Value, kind: &str) -> Value {
    document["kind"] = json!(kind);
    document
}

pub fn bram_and_his_day(wakes_at: i32) -> Vec<Definition> {
    let mut bram: Value = serde_json::from_str(BRAM).unwrap();
    bram.as_object_mut().unwrap().remove("kind");
    [definition::Kind::Npc(spelt(bram)), definition::Kind::Routine(spelt(day(wakes_at)))]
        .map(|kind| Definition { kind: Some(kind) })
        .into()
}

fn spawn(region: &Region) -> SpawnFromDefinitionRequest {
    msg!(SpawnFromDefinitionRequest {
        definition_id: "core:bram",
        region_id: &region.id,
        faction_code: "villagers"
    })
}

#[test]
fn the_contracts_example_applies_comes_back_spawns_once_lives_and_returns() {
    let (system, region) = System::with(line(3, json!({})));
    system.file("pack/day.json", with_kind(day(480), "routine").to_string());
    let pack = system.file("pack/bram.json", BRAM).replace("/bram.json", "");
    system.npcctl(&["apply", "-f", &pack]).ok();
    assert_eq!(
        system.npcctl(&["get", "definition", "core:bram", "-o", "json"]).json(),
        serde_json::from_str::<Value>(BRAM).unwrap()
    );

    let answers = at_once(4, |_| system.ok(spawn(&region)));
    assert_eq!((answers.iter().filter(|answer| answer.created).count(), system.npcs().len()), (1, 1));
    let bram = system.npcs().remove(0);
    let drawn = bram.definition.clone().unwrap();
    assert_eq!(
        [&bram.name, &drawn.name, &drawn.look, &drawn.voice, &drawn.loadout.unwrap().hotbar[0]],
        ["npc_bram", "core:npc_bram", "v3", "core:bram_voice", "core:axe"]
    );
    system.jump_to("09:00");
    assert_eq!(state(&system.npc(&bram.id)), (Some(2), WorkStation, OnDuty));

    system.kill(&bram.id);
    system.advance("14s 999ms");
    assert_eq!((system.npc(&bram.id).status(), system.ok(spawn(&region)).created), (Respawning, false));
    system.advance("1ms");
    assert_eq!((system.npc(&bram.id).status(), system.npcs().len()), (OnDuty, 1));
}

#[test]
fn each_constraint_of_the_contract_holds_on_both_sides_of_its_boundary() {
    let (a, system) = (|length: usize| "a".repeat(length), System::start());
    let mut cases: Vec<(&str, Value, bool)> = Vec::new();
    for field in ["character", "dialogue", "id", "name", "routine", "voice"] {
        cases.extend(
            [format!("{}:{}", a(32), a(96)), "a:a".into(), "a_9:b_9".into()]
                .map(|id| (field, json!(id), true)),
        );
        let bad = [format!("{}:a", a(33)), format!("a:{}", a(97))].map(Value::from).into_iter();
        cases.extend(
            bad.chain(
                ["", "a", "a:", ":a", "A:a", "a:A", "9:a", "a:_", "a:a:a", "a:é", "a:a\n"].map(Value::from),
            )
            .map(|id| (field, id, false)),
        );
    }
    cases.extend(
        [
            (a(96), true),
            (a(1), true),
            (a(97), false),
            (a(0), false),
            ("V3".into(), false),
            ("a:a".into(), false),
        ]
        .map(|(look, fits)| ("look", json!(look), fits)),
    );
    let tags = |count| json!(Vec::from_iter((0..count).map(|n| format!("core:t{n}"))));
    cases.extend(
        [(tags(0), true), (tags(4096), true), (tags(4097), false), (json!(["core:a", "core:a"]), false)]
            .map(|(tags, fits)| ("tags", tags, fits)),
    );
    cases.extend(
        ["dialogue", "interaction", "loadout", "look", "voice"].map(|field| (field, Value::Null, true)),
    );
    cases.extend(
        ["character", "id", "kind", "lifecycle", "name", "routine", "tags"]
            .map(|field| (field, Value::Null, false)),
    );
    let lifecycles = [
        (json!({"respawn": "never"}), true),
        (json!({"respawn": "same_ref", "delay_ticks": 0}), true),
        (json!({"respawn": "same_ref"}), false),
        (json!({"respawn": "same_ref", "delay_ticks": -1}), false),
        (json!({"respawn": "later"}), false),
    ];
    cases.extend(lifecycles.map(|(lifecycle, fits)| ("lifecycle", lifecycle, fits)));
    cases.extend([
        ("interaction", json!({"z": 9007199254740993_u64, "a": [1.5, "007", null]}), true),
        ("interaction", json!("talk"), false),
        ("mood", json!(1), false),
    ]);

    for (field, value, fits) in cases {
        let (mut bram, mut routine): (Value, _) =
            (serde_json::from_str(BRAM).unwrap(), with_kind(day(480), "routine"));
        match value.clone() {
            Value::Null => _ = bram.as_object_mut().unwrap().remove(field),
            value => bram[field] = value,
        }
        if field == "routine" && fits {
            routine["id"] = value.clone();
        }
        let outcome =
            system.npcctl(&["apply", "-f", &system.file("pack.json", json!([bram, routine]).to_string())]);
        if fits {
            outcome.ok();
            let id = bram["id"].as_str().unwrap();
            assert_eq!(system.npcctl(&["get", "definition", id, "-o", "json"]).json(), bram);
            system.ok(msg!(DeleteDefinitionRequest { id: id }));
            system.ok(msg!(DeleteDefinitionRequest { id: routine["id"].as_str().unwrap() }));
        } else {
            let error = outcome.error();
            assert!(error.contains(&format!("pack.json:1: {field}")), "{field} = {value:.100}: {error}");
        }
    }
}

#[test]
fn a_changed_routine_is_taken_at_the_next_boundary() {
    let (system, region) = System::with(line(3, json!({})));
    system.ok(msg!(ApplyContentRequest { definitions: bram_and_his_day(480) }));
    let id = system.ok(spawn(&region)).npc.unwrap().id;
    system.jump_to("09:00");
    let answer = system.ok(msg!(ApplyContentRequest { definitions: bram_and_his_day(600) }));
    assert_eq!(
        answer.differences,
        [Difference {
            action: Action::Update.into(),
            kind: "routine".into(),
            name: "core:bram_day".into(),
            fields: vec!["schedule".into()]
        }]
    );
    for (time, activity) in [("09:30", WorkStation), ("1d 09:30", Personal), ("1d 10:05", WorkStation)] {
        system.jump_to(time);
        assert_eq!(system.npc(&id).current_activity(), activity, "at {time}");
    }
}

#[test]
fn a_pack_applies_whole_or_not_at_all_and_a_dry_run_not_at_all() {
    let (system, region) = System::with(line(3, json!({})));
    let stored = || system.ok(ListDefinitionsRequest::default()).definitions;
    assert_eq!(
        system.faulty_fields(msg!(ApplyContentRequest { definitions: bram_and_his_day(480)[..1].to_vec() })),
        ["definitions[0].routine"]
    );
    let astray = line_from(11, 2, json!({"npcs": [officer("Ada", 1)]}));
    assert_eq!(
        system
            .refused(msg!(ApplyContentRequest { definitions: bram_and_his_day(480), regions: vec![astray] })),
        Reason::InvalidInput
    );
    let dry = system.ok(msg!(ApplyContentRequest {
        definitions: bram_and_his_day(480),
        regions: vec![line_from(11, 2, json!({}))],
        dry_run: true
    }));
    assert_eq!(
        (dry.difference_count, stored().len(), system.ok(GetStatusRequest {}).regions, system.events().len()),
        (3, 0, 1, 1)
    );

    system.ok(msg!(ApplyContentRequest { definitions: bram_and_his_day(480) }));
    let elsewhere = system.provision(line_from(11, 2, json!({})));
    assert_eq!(
        system.faulty_fields(spawn(&elsewhere)),
        ["definition_id.routine.blocks[0].location_ref.sector_id"]
    );
    system.ok(spawn(&region));
    assert_eq!(
        ["core:bram", "core:bram_day"].map(|id| system.refused(msg!(DeleteDefinitionRequest { id: id }))),
        [Reason::InUse; 2]
    );
    let mut far = day(480);
    far["schedule"]["blocks"][0]["location_ref"]["sector_id"] = json!(11);
    let error = system
        .npcctl(&["apply", "-f", &system.file("far.json", with_kind(far, "routine").to_string())])
        .error();
    assert!(
        error.contains(
            "far.json:1: schedule.blocks[0].location_ref.sector_id: sector 11 is not in region line1"
        ),
        "{error}"
    );
    assert_eq!(system.ok(msg!(ListDefinitionsRequest { namespace: "core" })).definitions.len(), 2);
    assert_eq!(system.ok(msg!(ListDefinitionsRequest { namespace: "cor" })).definitions, []);
}

#[test]
fn a_definitions_lifecycle_overrides_the_archetypes_and_an_absent_look_is_stable() {
    let (system, region) = System::with(line(3, json!({})));
    let mut definitions = bram_and_his_day(480);
    let Some(definition::Kind::Npc(bram)) = &mut definitions[0].kind else { panic!("the first is the NPC") };
    (bram.lifecycle, bram.look, bram.tags) =
        (Some(msg!(Lifecycle { respawn: Respawn::Never })), String::new(), vec!["core:smith".into()]);
    system.ok(msg!(ApplyContentRequest { definitions: definitions }));
    let npc = system
        .ok(SpawnFromDefinitionRequest {
            archetype: NpcArchetype::HostileRaider.into(),
            display_name: "Bram".into(),
            ..spawn(&region)
        })
        .npc
        .unwrap();
    assert_eq!(system.ok(msg!(ListNpcsRequest { tag: "core:smith" })).npcs, std::slice::from_ref(&npc));
    assert_eq!((&*npc.name, &*npc.definition.unwrap().look), ("Bram", "v1"));
    assert_eq!(system.kill(&npc.id).respawn_eligible_at, None);
}

#[test]
fn a_schedule_of_its_own_outlasts_the_routine_is_exported_and_can_be_dropped() {
    let (system, region) = System::with(line(3, json!({})));
    system.ok(msg!(ApplyContentRequest { definitions: bram_and_his_day(480) }));
    let id = system.ok(spawn(&region)).npc.unwrap().id;
    let update = |npc: Npc, field: &str| {
        let npc = Npc { id: id.clone(), ..npc };
        system.ok(msg!(UpdateNpcRequest { npc: npc, update_mask: mask(&[field]) })).npc.unwrap()
    };
    let exported = || system.npcctl(&["export", "-o", "json"]).json()[2]["npcs"][0]["daily_schedule"].clone();
    assert!(update(msg!(Npc { name: "Bram" }), "name").follows_routine && exported().is_null());

    let own: Schedule = spelt(json!({"blocks": [block("08:00", "12:00", "dine", 3)]}));
    assert!(!update(msg!(Npc { daily_schedule: own }), "daily_schedule").follows_routine);
    assert!(!update(msg!(Npc { name: "Bramble" }), "name").follows_routine);
    system.ok(msg!(ApplyContentRequest { definitions: bram_and_his_day(600) }));
    system.jump_to("1d 11:00");
    assert_eq!(
        (system.npc(&id).current_activity(), &exported()["blocks"][0]["activity"]),
        (Dine, &json!("dine"))
    );

    let reset = update(Npc::default(), "daily_schedule");
    assert_eq!(
        (reset.follows_routine, reset.daily_schedule.unwrap().blocks[0].start_minute),
        (true, Some(600))
    );
}

#[test]
fn a_changed_routine_may_name_a_sector_that_its_pack_adds_in_memory_as_on_the_server() {
    let town = |sectors| {
        line(sectors, json!({"npcs": [{"definition_id": "core:bram", "faction_code": "villagers"}]}))
    };
    let mut further = bram_and_his_day(480);
    let mut routine = day(480);
    routine["schedule"]["blocks"][0]["location_ref"]["sector_id"] = json!(4);
    further[1].kind = Some(definition::Kind::Routine(spelt(routine)));
    let (system, mut galaxy) = (System::start(), npc_core::Galaxy::new(SEED, at("00:00")));
    for (definitions, region) in [(bram_and_his_day(480), town(3)), (further, town(4))] {
        galaxy.apply(&Vec::from_iter(definitions.iter().map(core)), &[core(&region)]).unwrap();
        system.ok(msg!(ApplyContentRequest { definitions: definitions, regions: vec![region] }));
    }
    system.jump_to("09:00");
    galaxy.advance(at("09:00"), npc_core::Pace::CatchingUp).unwrap();
    assert_eq!(system.npcs()[0].current_sector_id, Some(4));
    assert_eq!(galaxy.profiles().unwrap()[0].whereabouts.sector, Some(npc_core::SectorId(4)));
}
