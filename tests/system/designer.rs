//! Files: apply, export, validate, preview and simulate.

use std::collections::BTreeMap;
use std::fs;

use crate::prelude::*;

const DAY: &str = "kind: routine\nid: core:day\nschedule:\n  blocks:\n    - {start_minute: 360, end_minute: 840, activity: work_station}\n";

fn export(system: &System, format: &str) -> (String, BTreeMap<String, String>) {
    let dir = system.dir.path().join(new_id()).display().to_string();
    system.npcctl(&["export", &dir, "-o", format]).ok();
    let read = |entry: std::io::Result<fs::DirEntry>| {
        entry
            .map(|entry| {
                (entry.file_name().into_string().unwrap(), fs::read_to_string(entry.path()).unwrap())
            })
            .unwrap()
    };
    let files = fs::read_dir(&dir).unwrap().map(read).collect();
    (dir, files)
}

/// Export, apply to an empty system with another seed, and export again.
pub fn assert_round_trip(system: &System) {
    for format in ["table", "json"] {
        let ((dir, files), copy) = (export(system, format), System::with_args(&["--world-seed", "99"]));
        npcctl(&["validate", &dir]).ok();
        copy.npcctl(&["apply", "-f", &dir]).ok();
        assert_eq!(export(&copy, format).1, files);
        for world in [system, &copy] {
            let before = world.events().len();
            assert_eq!(
                (&*world.npcctl(&["apply", "-f", &dir]).ok(), world.events().len()),
                ("no changes\n", before)
            );
        }
    }
}

#[test]
fn an_export_applies_to_an_empty_system_and_exports_the_same() {
    let (system, town) = (System::start(), in_repo("tests/fixtures/millbrook"));
    let regions: Vec<_> = npcctl::demo::galaxy().into_iter().map(|region| system.provision(region)).collect();
    assert!(system.npcctl(&["apply", "-f", &town, "--dry-run"]).ok().contains("13 changes would be made"));
    system.npcctl(&["apply", "-f", &town]).ok();
    assert_eq!(system.npcctl(&["apply", "-f", &town]).ok(), "no changes\n");
    let visit = json!({"blocks": [{"start_minute": 0, "end_minute": 60, "activity": "dine", "location_type": "lodging", "location_ref": {"lodging_id": "cabal base 27"}}]});
    let base = system.lodgings().into_iter().find(|lodging| lodging.faction_code == "cabal").unwrap();
    let schedule =
        spelt(serde_json::from_str(&visit.to_string().replace("cabal base 27", &base.id)).unwrap());
    for name in ["no", "1e3", "null", "~", "a: b #c", " 0x1F ", "line\nbreak \u{1b}[0m 🦀"] {
        system.ok(msg!(CreateNpcRequest {
            npc: Npc { daily_schedule: Some(Schedule::clone(&schedule)), ..civilian(name, &regions[0]) }
        }));
    }
    system.ok(msg!(CreateNpcRequest {
        npc: msg!(Npc {
            name: "Appointee",
            home_region_id: &regions[0].id,
            roster_id: system.roster("navy_patrol").id
        })
    }));
    system.ok(msg!(UpdateLodgingRequest {
        lodging: Lodging { defenses: Some(object(json!({"guns": 4, "code": "007", "on": "true"}))), ..base }
    }));
    system.provision(RegionSpec { name: "../../Terra".into(), ..line_from(500, 2, json!({})) });
    system.advance("9d");
    assert_round_trip(&system);
    let (dir, files) = export(&system, "table");
    assert!(
        files.contains_key("region-______terra.yaml")
            && !files.values().any(|text| text.contains("current_sector_id")
                || text.contains(&system.seated("sentinel", 0).name))
    );
    assert!(system.npcctl(&["export", &dir]).error().contains("is not empty"));
}

#[test]
fn applying_an_edited_region_changes_what_was_edited() {
    let (system, town) = (System::start(), in_repo("tests/fixtures/millbrook"));
    system.npcctl(&["apply", "-f", &town]).ok();
    let before = system.npcs();
    let edited = fs::read_to_string(format!("{town}/millbrook.yaml"))
        .unwrap()
        .replace("target_count: 3", "target_count: 4")
        .replace("\"15:00\"", "\"16:00\"");
    let answer = system.npcctl(&["apply", "-f", &system.file("edited.yaml", edited), "-o", "json"]).json();
    let changes = json!([
        {"action": "update", "kind": "roster", "name": "millbrook/watch", "fields": ["target_count"]},
        {"action": "update", "kind": "npc", "name": "Oswin Miller", "fields": ["daily_schedule"]},
    ]);
    assert_eq!(answer["differences"], changes);
    assert_eq!(system.npcs().iter().filter(|npc| !before.contains(npc)).count(), 1);
    system.advance("6h");
    assert_eq!(system.roster("watchman").seats_held, 4);
}

#[test]
fn a_file_as_people_save_it_reads_as_a_clean_one() {
    let system = System::start();
    system.npcctl(&["apply", "-f", &system.file("clean.yaml", DAY)]).ok();
    let as_json = r#"{"kind": "routine", "id": "core:day", "schedule": {"blocks": [{"start_minute": 360.0, "end_minute": "14:00", "activity": "work_station"},]}} // a comment"#;
    let variants: [(&str, Vec<u8>); 8] = [
        ("bom.yaml", format!("\u{feff}{DAY}").into()),
        ("crlf.YML", DAY.replace('\n', "\r\n").into()),
        ("utf16.yaml", format!("\u{feff}{DAY}").encode_utf16().flat_map(u16::to_le_bytes).collect()),
        ("clock.yaml", DAY.replace("360", "06:00").replace("840", "'14:00'").into()),
        ("case.yaml", DAY.replace("work_station", "Work_Station").replace("routine", "ROUTINE").into()),
        ("documents.yaml", format!("---\n# empty\n---\nkind: item\nid: core:axe\n---\n{DAY}...\n").into()),
        (
            "merge.yaml",
            DAY.replace("{start_minute: 360,", "{<<: {start_minute: 360, activity: dine},").into(),
        ),
        ("typed.json", format!("\u{feff}{as_json}\r\n").into()),
    ];
    for (name, bytes) in variants {
        let output = system.npcctl(&["apply", "-f", &system.file(name, bytes)]);
        assert_eq!(
            output.stderr.contains("skipped") && output.stderr.contains("item core:axe"),
            name == "documents.yaml"
        );
        assert_eq!(output.ok(), "no changes\n", "{name}");
    }
}

#[test]
fn every_error_of_a_pack_is_reported_in_one_run_with_its_file_and_line() {
    let system = System::start();
    system.file("pack/a.yaml", format!("{DAY}    - {{start_minute: 800, end_minute: 900, activity: dine}}\n    - {{start_minute: 0600, end_minute: 10, activity: nap}}\n  timezone: UTC\n  timezone: UTC\n"));
    system.file("pack/b.json", "{\"kind\": \"npc\",\n \"id\": \"core:b\", \"id\": \"core:c\",\n \"character\": \"Body\", \"name\": \"core:b\",\n \"routine\": \"core:none\", \"tags\": [], \"lifecycle\": {\"respawn\": \"never\"},\n \"colour\": 1}");
    system.file("pack/c.json", "{\"kind\": \"npc\",\n \"id\": ");
    system.file("pack/d.yaml", b"kind: routine\nid: caf\xe9\n");
    let pack = system.file("pack/e.yaml", "kind: region\nname: e\nsectors:\n  - {sector_id: 1, warps: [2]}\nrosters:\n  - {faction_code: f, role: cook}\nnpcs:\n  - name: Ada\n    faction_code: f\n    archetype: civilian\n    home_sector_id: 5\n").replace("/e.yaml", "");
    for output in [npcctl(&["validate", &pack]), system.npcctl(&["apply", "-f", &pack])] {
        let error = output.error().replace(&pack, "");
        let expected = [
            "/c.json:2: is not valid JSON",
            "/d.yaml: is not UTF-8",
            "/a.yaml:6: schedule.blocks[1]: blocks[0] and blocks[1] overlap: from",
            "/a.yaml:7: schedule.blocks[2].activity: must be one of",
            "/a.yaml:7: schedule.blocks[2].start_minute: must be minutes since midnight",
            "/a.yaml:9: schedule.timezone: is given twice",
            "/b.json:2: id: is given twice",
            "/b.json:3: character: must look like",
            "/b.json:4: routine: there is no routine core:none",
            "/b.json:5: colour: is not a known key",
            "/e.yaml:4: sectors[0].warps[0]: sector 2 is not in this region",
            "/e.yaml:6: rosters[0].default_archetype: is required",
            "/e.yaml:11: npcs[0].home_sector_id: sector 5 is not in region e",
            "error: 13 problems",
        ];
        assert!(
            error.lines().count() == expected.len()
                && error.lines().zip(expected).all(|(line, start)| line.starts_with(start)),
            "{error}"
        );
    }
    assert_eq!(system.events(), []);

    let many: String =
        (0..300).map(|n| format!("---\n{}", DAY.replace("core:day", &format!("Bad{n}")))).collect();
    assert!(
        system
            .npcctl(&["apply", "-f", &system.file("many.yaml", many)])
            .error()
            .ends_with("error: 300 problems\n"),
        "more than a status can carry"
    );
    let bomb: String =
        (1..12).map(|n| format!("a{n}: &a{n} [{}]\n", vec![format!("*a{}", n - 1); 9].join(","))).collect();
    assert!(
        npcctl(&["validate", &system.file("bomb.yaml", format!("a0: &a0 x\n{bomb}"))])
            .error()
            .contains("aliases")
    );
}

#[test]
fn a_preview_draws_each_day_as_a_line() {
    let drawn = npcctl(&[
        "preview",
        &in_repo("tests/fixtures/millbrook/routines.yaml"),
        "--routine",
        "town:smith_day",
        "--from",
        "2030-01-07",
        "--week",
    ])
    .ok();
    let monday = [
        "z".repeat(19),
        ".".repeat(2),
        "W".repeat(15),
        "ddd".into(),
        "W".repeat(15),
        "s".repeat(12),
        "z".repeat(6),
    ]
    .concat();
    assert_eq!(drawn.lines().nth(1), Some(&*format!("Mon 2030-01-07  {monday}")));
    assert!(
        drawn.lines().nth(7).is_some_and(|sunday| sunday.starts_with("Sun") && !sunday.contains('W')),
        "{drawn}"
    );
}

#[test]
fn a_simulation_is_repeatable_marks_gaps_and_keeps_names_as_text() {
    let dir = tempfile::tempdir().unwrap();
    let (town, report) = (dir.path().join("millbrook.yaml"), dir.path().join("report.html"));
    let hostile = "'<script>alert(1)</script><img src=x>'";
    let text = fs::read_to_string(in_repo("tests/fixtures/millbrook/millbrook.yaml")).unwrap();
    fs::write(
        &town,
        ["Millbrook", "Constable", "The Heron", "Red Annis"]
            .iter()
            .fold(text, |text, name| text.replace(name, hostile)),
    )
    .unwrap();
    let run = |seed: &str, deaths: &str| {
        let files = [
            town.display().to_string(),
            in_repo("tests/fixtures/millbrook/people.yaml"),
            in_repo("tests/fixtures/millbrook/routines.yaml"),
        ];
        let options = [
            "--days",
            "20",
            "--seed",
            seed,
            "--deaths-per-day",
            deaths,
            "--report",
            report.to_str().unwrap(),
            "-o",
            "json",
        ];
        let summary = npcctl(&[&["simulate", &files[0], &files[1], &files[2]], &options[..]].concat()).json();
        (summary[0].clone(), fs::read_to_string(&report).unwrap())
    };
    let (quiet, page) = run("1", "0");
    assert_eq!(
        (&quiet["npcs"], &quiet["deaths"], &quiet["gap_minutes"], page.contains("class=\"unmanned\"")),
        (&json!(9), &json!(0), &json!(0), false)
    );
    let (deadly, page) = run("1", "3");
    assert!(
        (30..90).contains(&deadly["deaths"].as_i64().unwrap()) && deadly["gap_minutes"].as_i64() > Some(0),
        "{deadly}"
    );
    assert!(
        page.contains("class=\"unmanned\"")
            && page.contains("class=\"chain\"")
            && page.contains("&lt;script&gt;")
    );
    assert!(!["<script", "<img", "http:", "https:"].iter().any(|live| page.contains(live)));
    assert!(run("1", "3") == (deadly.clone(), page) && run("2", "3").0 != deadly);
}

#[test]
fn a_region_whose_kind_is_mistyped_is_refused() {
    let system = System::start();
    let output = system.npcctl(&["apply", "-f", &system.file("town.yaml", "kind: regoin\nname: town\n")]);
    assert!(output.stderr.contains(
        r#"town.yaml:1: kind: "regoin" is not npc, routine, region or settings; did you mean region?"#
    ));
}

#[test]
fn what_is_allowed_but_seldom_meant_gets_a_note() {
    let system = System::start();
    let town = |npcs: Value| {
        let sectors = json!([{"sector_id": 1, "warps": [2]}, {"sector_id": 2}]);
        let town = json!({"kind": "region", "name": "vale", "sectors": sectors, "rosters": [roster("marshal", 0, 1)], "npcs": npcs});
        system.file("vale.json", town.to_string())
    };
    let early = json!([{"start_minute": 6, "end_minute": 15, "activity": "dine"}]);
    let first = town(json!([
        person("Ada", "CIVILIAN", 1, json!([block("08:00", "12:00", "dine", 2)])),
        person("Bo", "CIVILIAN", 1, early)
    ]));
    let notes = [
        "note: vale: will be stranded, with no way there and home again: Ada (sectors 1 and 2)",
        "note: vale: a bare number is minutes, so write \"06:00\" for an hour: Bo (from 00:06 to 00:15)",
        "note: vale: rosters with no target_count: vale/terran_federation/marshal/1",
    ];
    for command in [&["validate"][..], &["apply", "--dry-run"], &["apply"]] {
        let output = system.npcctl(&[command, &[&first]].concat());
        assert_eq!((output.succeeded, Vec::from_iter(output.stderr.lines())), (true, notes.to_vec()));
    }
    let mut enrolled = officer("Bo", 1);
    enrolled["roster_id"] = json!("vale/terran_federation/marshal/1");
    let second = system.npcctl(&["apply", &town(json!([enrolled]))]).stderr;
    assert!(
        second.contains("until reassigned: Bo") && second.contains("stay until deleted or pruned: Ada"),
        "{second}"
    );
    let sound = system.npcctl(&["apply", &in_repo("tests/fixtures/millbrook")]);
    assert_eq!((sound.succeeded, &*sound.stderr), (true, ""));
}

#[test]
fn a_missing_separator_is_named_and_a_weekday_may_be() {
    let system = System::start();
    let routine = "kind: routine\nid: a:day\nschedule: {weekly_overrides: [{weekday: Sunday, blocks: []}], blocks: [{start_minute: 0, end_minute: 0, activity: dine}]}\n";
    let npc = "kind: npc\nid: a:b\nname: a:b\ncharacter: a:b\nroutine: a:day\ntags: []\nlifecycle: {respawn: never}\n";
    let folder = system.file("pack/npc.yaml", npc).replace("/npc.yaml", "");
    system.file("pack/day.yaml", routine.repeat(2));
    let error = npcctl(&["validate", &folder]).error();
    assert!(
        error.contains("day.yaml:4: kind: is given twice; is a \"---\" missing before it?")
            && error.contains("there is no routine a:day in what could be read"),
        "{error}"
    );

    system.file("pack/day.yaml", routine);
    let weekend =
        npcctl(&["preview", &folder, "--from", "2030-01-12", "--to", "2030-01-14", "-o", "json"]).json();
    assert_eq!([&weekend[0]["activity"], &weekend[1]["activity"]], ["dine", "personal"]);
}
