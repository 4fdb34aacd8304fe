//! What release 0.1.0 stored opens whole, and goes on as it would have.
//!
//! `fixtures/release-0.1.0` has a database that the release wrote, stopped at 14:05 on the first day,
//! with what the release answered about it. Its `record` script tells the story of that world. Those
//! files never change: when a test here fails, it is the code that must.

use std::collections::HashMap;
use std::sync::LazyLock;

use prost_reflect::{DescriptorPool, DynamicMessage};

use crate::prelude::*;

/// The API as the release knew it. What is read through it has no field that was added since.
static RELEASED_API: LazyLock<DescriptorPool> =
    LazyLock::new(|| DescriptorPool::decode(&fixture("api.binpb")[..]).unwrap());

fn fixture(name: &str) -> Vec<u8> {
    std::fs::read(in_repo(&format!("tests/fixtures/release-0.1.0/{name}"))).unwrap()
}

fn records(name: &str) -> Vec<Value> {
    serde_json::Deserializer::from_slice(&fixture(name)).into_iter().map(Result::unwrap).collect()
}

/// The fixture, migrated and served by today's registry.
fn opened() -> System {
    let database = Database::create();
    Sql::connect(&database.url).run(&String::from_utf8(fixture("database.sql")).unwrap());
    // These expire by wall time, so they are made as young as they would be on the day of an upgrade.
    for table in ["event_log", "engagements", "answered_requests"] {
        Sql::connect(&database.url).run(&format!("UPDATE {table} SET written_at = now()"));
    }
    System::owning(database, &[])
}

/// Where two answers differ, each as a path and the two values.
fn differences(path: &str, then: &Value, now: &Value) -> Vec<String> {
    match (then, now) {
        (Value::Object(old), Value::Object(new)) => old
            .keys()
            .chain(new.keys().filter(|key| !old.contains_key(*key)))
            .flat_map(|key| differences(&format!("{path}.{key}"), &then[key], &now[key]))
            .collect(),
        (Value::Array(old), Value::Array(new)) if old.len() == new.len() => (0..old.len())
            .flat_map(|index| differences(&format!("{path}[{index}]"), &then[index], &now[index]))
            .collect(),
        _ if then == now => Vec::new(),
        _ => vec![format!("{path} was {:.300} and is {:.300}", then.to_string(), now.to_string())],
    }
}

/// Sends each recorded request as a client of the release would, and expects the recorded answer.
#[track_caller]
fn assert_same_answers(system: &System, file: &str, count: usize) {
    let (records, mut found) = (records(file), Vec::new());
    assert_eq!(records.len(), count);
    for record in records {
        let (service, name) = record["method"].as_str().unwrap().rsplit_once('.').unwrap();
        let service = RELEASED_API.get_service_by_name(service).unwrap();
        let method = service.methods().find(|method| method.name() == name).unwrap();
        let request = DynamicMessage::deserialize(method.input(), &record["request"]).unwrap();
        let bytes = system.call_dynamic(&method, &request).unwrap();
        let answers = [
            DynamicMessage::deserialize(method.output(), &record["response"]).unwrap(),
            DynamicMessage::decode(method.output(), &bytes[..]).unwrap(),
        ];
        let [then, now] = answers.map(|answer| serde_json::to_value(answer).unwrap());
        found.extend(differences(name, &then, &now));
    }
    assert!(
        found.is_empty(),
        "{} differences, the first:\n{}",
        found.len(),
        found[..found.len().min(30)].join("\n")
    );
}

#[test]
fn every_answer_of_the_release_is_given_again() {
    let system = opened();
    assert_same_answers(&system, "answers.jsonl", 23);
    assert_eq!(system.violations(), []);
}

#[test]
fn a_retry_gets_its_first_answer_and_changes_nothing() {
    let system = opened();
    let before = system.events().len();
    assert_same_answers(&system, "requests.jsonl", 2);
    assert_eq!(system.events().len(), before);
}

#[test]
fn a_cursor_resumes_across_the_upgrade_with_no_gap() {
    let (system, saved) = (opened(), records("cursor.json").remove(0));
    let mut watch =
        system.watch(msg!(WatchEventsRequest { cursor: saved["cursor"].as_str().unwrap() })).unwrap();
    system.ok(msg!(AwardMedalRequest { npc_id: system.named("Scholar").id, medal_id: "upgraded" }));
    let log = system.events();
    let last = log.len() as i64;
    let (streamed, _) = watch.until(|event| event.sequence == last);
    assert_eq!(Vec::from_iter(log.iter().map(|event| event.sequence)), Vec::from_iter(1..=last));
    let seen = saved["afterSequence"].as_u64().unwrap() as usize;
    assert!(streamed == log[seen..], "the stream differs from the log after event {seen}");
}

#[test]
fn every_deadline_fires_at_its_time() {
    use EventKind::{
        DirectiveEnded, EngagementExpired, NpcBecameSenior, NpcGraduated, NpcPromoted, NpcReleased,
        NpcReportedForDuty, NpcRespawned, NpcRetired, NpcSucceeded,
    };
    let expected = [
        ("14:20", EngagementExpired, "sector 2"),
        ("14:43", NpcRespawned, "Red Annis"),
        ("14:50", NpcReportedForDuty, "Tamsin Strand"),
        ("15:03", NpcRespawned, "Ghost"),
        ("15:30", DirectiveEnded, "Émile \"Two-Stop\" Ørsted 🦀"),
        ("15:35", NpcReleased, "Adaeze Eklund"),
        ("15:35", EngagementExpired, "sector 10"),
        ("15:50", NpcReleased, "Bodhi Esposito"),
        ("15:50", EngagementExpired, "sector 6"),
        ("16:00", DirectiveEnded, "Farah Duarte"),
        ("16:00", DirectiveEnded, "Tobias Galloway"),
        ("17:03", NpcGraduated, "Latecomer"),
        ("17:03", NpcSucceeded, "Runa Jessop"),
        ("17:40", DirectiveEnded, "Scholar"),
        ("19:50", NpcGraduated, "Bodhi Sandoval"),
        ("20:00", DirectiveEnded, "Crooked Tam"),
        ("20:00", DirectiveEnded, "Red Annis"),
        ("20:03", NpcGraduated, "Odile Dray"),
        ("20:03", NpcGraduated, "Petra Usman"),
        ("21:30", NpcPromoted, "Emeric Pell"),
        ("21:30", NpcSucceeded, "Edwin Reed"),
        ("1d 08:05", NpcBecameSenior, "Farah Duarte"),
        ("1d 08:00", NpcBecameSenior, "Tobias Galloway"),
        ("1d 09:50", NpcBecameSenior, "Bodhi Sandoval"),
        ("1d 10:03", NpcBecameSenior, "Latecomer"),
        ("1d 10:03", NpcBecameSenior, "Odile Dray"),
        ("1d 10:03", NpcBecameSenior, "Petra Usman"),
        ("1d 18:00", NpcRetired, "Adaeze Eklund"),
        ("1d 18:00", NpcRetired, "Own Hours"),
        ("1d 18:00", NpcRetired, "Runa Kimura"),
        ("1d 18:00", NpcRetired, "Tamsin Kimura"),
        ("1d 18:00", NpcSucceeded, "Adaeze Eklund"),
        ("1d 18:00", NpcSucceeded, "Own Hours"),
        ("1d 18:00", NpcSucceeded, "Runa Kimura"),
        ("1d 18:00", NpcSucceeded, "Tamsin Kimura"),
    ];
    let system = opened();
    let names: HashMap<_, _> = system.npcs().into_iter().map(|npc| (npc.id, npc.name)).collect();
    let before = system.events().len();
    system.jump_to("1d 20:00");
    // NPCs that join after the upgrade are not the release's, and are left out.
    let subject = |event: &Event| match &event.engagement {
        Some(engagement) if event.npc_id.is_empty() => Some(format!("sector {}", engagement.sector_id)),
        _ => names.get(&event.npc_id).cloned(),
    };
    let mut fired: Vec<_> = system.events()[before..]
        .iter()
        .filter(|event| expected.iter().any(|(_, kind, _)| *kind == event.kind()))
        .filter_map(|event| Some((time(event.at), event.kind(), subject(event)?)))
        .collect();
    let mut expected = expected.map(|(when, kind, who)| (at(when), kind, who.to_owned()));
    fired.sort();
    expected.sort();
    assert_eq!(fired, expected);
}

#[test]
fn what_was_under_way_goes_on() {
    let system = opened();
    for (when, name, before, after) in [
        ("14:09", "Adaeze Eklund", Commute, Engaged),
        ("14:15", "Nadia Juarez", ShiftHandoff, Patrol),
        ("15:00", "Walker", Commute, WorkStation),
        // The routine was changed under him, from company to training.
        ("18:00", "Hale Ferris", WorkStation, Train),
        ("22:00", "Keiko Orlov", ShiftReroute, ShiftHandoff),
    ] {
        system.move_clock(at(when) - span("1s") - system.now());
        system.tick();
        assert_eq!(system.named(name).current_activity(), before, "{name} before {when}");
        system.jump_to(when);
        assert_eq!(system.named(name).current_activity(), after, "{name} at {when}");
    }
}

#[test]
fn orders_for_later_are_carried_out() {
    let system = opened();
    system.jump_to("17:39");
    assert_eq!(state(&system.named("Scholar")), (Some(6), Train, OffDuty));
    system.jump_to("19:59");
    assert_eq!(
        ["Red Annis", "Crooked Tam"].map(|name| state(&system.named(name))),
        [(Some(9), Raid, OnDuty); 2]
    );
}

#[test]
fn a_changed_template_reaches_each_shift_and_spares_a_schedule_of_ones_own() {
    let system = opened();
    let own = system.named("Own Hours").daily_schedule;
    let template: Schedule =
        spelt(json!({"shift_offset_hours": -5, "blocks": [block("09:00", "10:00", "train", 7)]}));
    let roster = Roster { schedule_template: Some(template), ..system.roster("sentinel") };
    let roster =
        system.ok(msg!(UpdateRosterRequest { roster: roster, update_mask: mask(&["schedule_template"]) }));
    let template = roster.roster.unwrap().schedule_template.unwrap();
    for (seat, shift_offset_hours) in [(1, 3), (2, 11), (3, -5)] {
        let expected = Schedule { shift_offset_hours, ..template.clone() };
        assert_eq!(system.seated("sentinel", seat).daily_schedule, Some(expected), "seat {seat}");
    }
    assert_eq!(system.named("Own Hours").daily_schedule, own);
}

#[test]
fn the_stranded_the_paused_and_the_count_of_deaths_pick_up_where_they_were() {
    let system = opened();
    let [hermit, sleeper, marshal] = ["Hermit", "Sleeper", "Odile Dray"].map(|name| system.named(name));
    system.kill(&marshal.id);
    let alerts = system.events_like(EventKind::MassKillAlert);
    assert_eq!(
        Vec::from_iter(alerts.iter().map(|alert| (time(alert.at), &alert.region_id))),
        [(at("14:03"), &hermit.home_region_id), (at("14:05"), &marshal.home_region_id)]
    );
    system.ok(msg!(UpdateMapRequest { region_id: &hermit.home_region_id, add_warps: vec![warp(12, 13)] }));
    system.ok(msg!(ResumeRegionRequest { region_id: &sleeper.home_region_id }));
    system.jump_to("14:10");
    assert_eq!(state(&system.npc(&hermit.id)), (Some(13), Survey, OnDuty));
    assert_eq!(state(&system.npc(&sleeper.id)), (Some(202), Dine, OffDuty));
}
