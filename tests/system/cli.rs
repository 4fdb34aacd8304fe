//! `npcctl` against a running world, and the launcher.

use std::path::Path;

use npc_launcher::{Process, Service, Signal, wait_until};

use crate::prelude::*;

/// Starts `npcctl dev` on any free port, outside the checkout.
pub fn dev(dir: &Path, args: &[&str]) -> (Process, String) {
    let mut command = Service::command("npcctl", "").unwrap();
    command.env_remove("DATABASE_URL").current_dir(dir).args(["dev", "--listen", "127.0.0.1:0"]).args(args);
    let mut process = Process::start(&mut command, &dir.join("dev.out"), None).unwrap();
    let address = wait_until("npcctl dev", PATIENCE, || {
        process.check_running()?;
        Ok(process
            .log()
            .lines()
            .find_map(|line| Some(line.strip_prefix("ready on ")?.split_once(' ')?.0.to_owned())))
    });
    (process, address.unwrap())
}

pub fn bang_world() -> Value {
    let sector = |id: i32, warps: &[i32]| json!({"id": id, "warps": warps, "port": (id == 1).then(|| json!({"name": "Dock", "class": 0})), "planets": []});
    json!({
        "version": "1.3.0", "totalSectors": 3,
        "sectors": {"1": sector(1, &[2]), "2": sector(2, &[1, 3]), "3": sector(3, &[])},
        "warps": [{"from": 1, "to": 2, "oneWay": false}, {"from": 2, "to": 1, "oneWay": false}, {"from": 2, "to": 3, "oneWay": true}],
        "npcRosters": [
            {"id": 1, "kind": "nexus_sentinel", "factionCode": "concord", "targetCount": 3, "hostSectorId": 1, "namePool": ["Ada Kim"], "defaultLodgingId": null},
            {"id": 2, "kind": "sentinel_captain", "factionCode": "concord", "targetCount": 1, "hostSectorId": 1, "namePool": []},
            {"id": 3, "kind": "pirate_lord", "factionCode": "pirates", "targetCount": 1, "hostSectorId": 3, "namePool": []},
        ],
    })
}

#[test]
fn dev_keeps_its_data_stops_cleanly_and_its_scaled_clock_stands_still_between_runs() {
    let dir = tempfile::tempdir().unwrap();
    let (mut first, address) = dev(dir.path(), &["--start", "2030-01-07", "--seed", "5", "--clock", "600x"]);
    let api = connect(address.parse().unwrap());
    let link = console_link(&mut first);
    let (host, key) = link.trim_start_matches("http://").split_once('/').unwrap();
    assert_eq!((key.len(), http_get(host.parse().unwrap(), "/").0), (33, 403));
    let founders = api.npcs();
    assert_eq!(founders.iter().map(|npc| npc.archetype).collect::<std::collections::BTreeSet<_>>().len(), 10);
    eventually("the demo's NPCs to move", || api.npcs() != founders);
    assert!(
        Output::of(Service::command("npcctl", "").unwrap().current_dir(dir.path()).arg("dev"))
            .error()
            .contains("another `npcctl dev`")
    );
    assert!(first.stop(Signal::SIGINT).unwrap().success());
    assert!(
        api.call(GetClockRequest {}).is_err()
            && !dir.path().join(".npc-data/postgres/postmaster.pid").exists()
    );

    let mut stood_at = Vec::new();
    for clock in [&[][..], &["--clock", "manual"], &[]] {
        let (mut again, address) = dev(dir.path(), clock);
        let api = connect(address.parse().unwrap());
        assert!(api.npcs().iter().map(|npc| &npc.id).eq(founders.iter().map(|npc| &npc.id)));
        stood_at.push((
            api.ok(GetClockRequest {}).clock.unwrap().factor,
            api.events_like(EventKind::ClockChanged),
        ));
        assert!(again.stop(Signal::SIGTERM).unwrap().success());
    }
    assert_eq!(Vec::from_iter(stood_at.iter().map(|(factor, _)| *factor)), [600.0, 0.0, 0.0]);
    let changes = &stood_at[0].1;
    assert_eq!(
        changes[changes.len() - 2].at,
        changes[changes.len() - 1].at,
        "it started again where it had stopped"
    );
    // As root, data that PostgreSQL's user cannot reach lives behind a link.
    std::fs::remove_dir_all(dir.path().join(".npc-data/postgres").canonicalize().unwrap()).unwrap();
}

#[test]
fn a_bang_world_takes_the_next_free_sector_ids_and_imports_once() {
    let (system, _) = System::with(line(7, json!({})));
    let file = system.file("world.json", format!("\u{feff}{:#}", bang_world()).replace('\n', "\r\n"));
    assert!(system.npcctl(&["import", "bang", &file, "--region", "rim"]).ok().contains("first sector id 8,"));
    let before = system.events();
    assert!(
        system.npcctl(&["import", "bang", &file, "--region", "rim"]).ok().contains("first sector id 8,")
            && system.events() == before
    );
    assert_eq!(system.roster("nexus_sentinel").promotes_to_roster_id, system.roster("sentinel_captain").id);
    let lord = system.seated("pirate_lord", 0);
    assert_eq!(
        (lord.archetype(), lord.home_sector_id, lord.home_outlaw_base_id.is_empty()),
        (NpcArchetype::FactionLeader, Some(10), false)
    );
    let map = system.ok(msg!(GetMapRequest { region_id: lord.home_region_id })).sectors;
    assert_eq!(Vec::from_iter(map.into_iter().map(|sector| sector.warps)), [vec![9], vec![8, 10], vec![]]);
    assert_eq!(
        system
            .npcctl(&["import", "bang", &file, "--region", "far", "--first-sector-id", "100", "-o", "json"])
            .json()["first_sector_id"],
        100
    );
    assert!(
        system
            .npcctl(&["import", "bang", &file, "--region", "clash", "--first-sector-id", "6"])
            .error()
            .contains("sector 6 belongs to region")
    );
}

#[test]
fn a_bad_bang_world_gets_its_field_named_and_nothing_is_written() {
    let (system, clean) = (System::start(), bang_world().to_string());
    for (text, expected) in [
        (clean[..clean.len() / 2].to_owned(), "is cut short"),
        (
            clean.replace("pirate_lord", "smuggler"),
            "npcRosters[2].kind: smuggler is not a known kind; map it with --kind smuggler=ARCHETYPE",
        ),
        (
            clean.replace("\"hostSectorId\":3", "\"hostSectorId\":9"),
            "npcRosters[2].hostSectorId: the file has no sector 9",
        ),
        (clean.replace("\"to\":3", "\"to\":4"), "warps[2].to"),
        (clean.replace("\"targetCount\":3", "\"targetCount\":\"many\""), "npcRosters[0].targetCount"),
        (clean.replace("\"targetCount\":3", "\"targetCount\":-3"), "npcRosters[0].targetCount"),
        (clean.replace("Ada Kim", "Ada\\u0000Kim"), "npcRosters[0].namePool[0]: contains the NUL character"),
        (clean.replace("Dock", "Do\\u0000ck"), "sectors.1.port.name"),
    ] {
        let error =
            system.npcctl(&["import", "bang", &system.file("world.json", text), "--region", "rim"]).error();
        assert!(error.contains(expected), "{error}");
    }
    assert_eq!(system.events(), []);
    system
        .npcctl(&[
            "import",
            "bang",
            &system.file("world.json", clean.replace("pirate_lord", "smuggler")),
            "--region",
            "rim",
            "--kind",
            "smuggler=trader",
        ])
        .ok();
    assert_eq!(system.seated("smuggler", 0).archetype(), NpcArchetype::Trader);
}

#[test]
fn each_command_takes_names_and_does_what_it_says() {
    let spec = line(
        5,
        json!({"rosters": [roster("marshal", 1, 1), roster("marshal_captain", 0, 1)], "npcs": [officer("Ada Kim", 1), officer("Bo", 2), officer("Cy", 5)]}),
    );
    let (system, _) = System::with(spec);
    let run = |line: &str| {
        system.npcctl(&[&line.split('|').collect::<Vec<_>>()[..], &["-o", "json"]].concat()).json()
    };
    let engagement = run("respond|3|terran_federation|--size|1")["id"].as_str().unwrap().to_owned();
    let ship = new_id();
    for (line, pointer, expected) in [
        (&*format!("arrive|{engagement}"), "/state", json!("active")),
        (&format!("extend|{engagement}|3h"), "/lease_expires_at", json!("2030-01-07T03:00:00Z")),
        ("get|sector|3", "/npcs/0/status", json!("engaged")),
        (&format!("resolve|{engagement}|Bo"), "/state", json!("resolved")),
        ("medal|ada kim|star", "/lifecycle_stage", json!("decorated")),
        ("notes|Ada Kim|{\"threat\": 2}", "/shift_handoff_state/threat", json!(2)),
        (&format!("assign-ship|Bo|{ship}|NPC_ONLY"), "/ship_hull_class", json!("npc_only")),
        (&format!("destroy-ship|{ship}"), "/ship_id", Value::Null),
        ("direct|--npc|Cy|dine|--sector|4|--for|1h", "/npc_count", json!(1)),
        ("explain|Cy", "/cause", json!("directive")),
        ("stand-down|--npc|Cy", "/npc_count", json!(1)),
        ("warp|line1|3|2|--remove", "/name", json!("line1")),
        ("list|npcs|--needs-help", "/0/current_activity", json!("error_stranded")),
        ("recover|Bo", "/current_sector_id", json!(2)),
        ("promote|Ada Kim|line1/marshal_captain", "/promotion_pending_at", json!(START)),
        ("reassign|Bo|line1/marshal", "/status", json!("reassigned")),
        ("get|npc|Marshal Bo", "/archetype", json!("LAW_ENFORCEMENT")),
        ("fight|Cy", "/sector_id", json!(5)),
        ("kill|Cy|--cause|hazard", "/destruction_cause", json!("hazard")),
        ("list|deaths|--count", "", json!(1)),
        ("retire|Ada Kim", "/status", json!("retired")),
        ("resize|line1/marshal|5", "/seats_vacant", json!(3)),
        ("settings|hop_time=30s", "/hop_time", json!("30s")),
        ("pause|line1", "/paused", json!(true)),
        ("clock|advance|90m", "/now", json!("2030-01-07T01:30:00Z")),
        ("resume|line1", "/paused", json!(false)),
        ("status", "/clock/lag", json!("90m")),
        ("delete|npc|Cy", "/deleted", json!("npc")),
        ("check", "", json!([])),
    ] {
        assert_eq!(run(line).pointer(pointer), Some(&expected), "{line}");
    }
    for list in ["npcs", "regions", "rosters", "lodgings", "deaths", "engagements", "events"] {
        assert_eq!(
            system.npcctl(&["list", list]).ok().lines().count(),
            1 + run(&format!("list|{list}")).as_array().unwrap().len(),
            "{list}"
        );
    }
    assert!(system.npcctl(&["kill", "Ada"]).error().contains("Ada Kim"), "part of a name only suggests");
    assert!(system.npcctl(&["kill", "Ada Kim"]).error().contains("has retired (NPC_RETIRED)"));
    assert!(npcctl(&["completions", "bash"]).ok().contains("stand-down"));
}

#[test]
fn a_name_cannot_drive_the_terminal() {
    let (system, region) = System::with(line(2, json!({})));
    let cursor = system.watch(Default::default()).unwrap().try_next().unwrap().cursor;
    let name = "Ada\u{1b}[2J\u{9b}31m\u{202e}\nBo";
    let id = system.ok(msg!(CreateNpcRequest { npc: civilian(name, &region) })).npc.unwrap().id;
    system.kill(&id);
    for args in [
        &["list", "npcs"][..],
        &["get", "npc", &id],
        &["list", "events"],
        &["kill", &id],
        &["watch", "--cursor", &cursor, "--count", "2"],
        &["list", "npcs", "-o", "json"],
    ] {
        let Output { stdout, stderr, .. } = system.npcctl(args);
        let printed = stdout + &stderr;
        assert!(
            printed.contains("Ada")
                && !printed.contains(['\u{1b}', '\u{9b}', '\u{202e}'])
                && !printed.contains("\nBo"),
            "{args:?}: {printed}"
        );
    }
    assert_eq!(system.npcctl(&["list", "npcs", "-o", "json"]).json()[0]["name"], name);
}

#[test]
fn a_near_miss_gets_a_hint() {
    let (system, _) = System::with(line(
        2,
        json!({"name": "terra", "stations": [{"station_id": "inn", "name": "The Inn", "sector_id": 2}], "npcs": [officer("Ada Lovelace", 1)]}),
    ));
    system.provision(line_from(11, 2, json!({"name": "frontier"})));
    for (args, hint) in [
        (&["list", "npcs", "--region", "Tera"][..], "terra\nfrontier"),
        (
            &["direct", "--npc", "Ada Lovelace", "dine", "--station", "The Inn", "--for", "1h"],
            "goes by its id, inn",
        ),
        (&["delete", "region", "terra"], "add --force"),
        (&["preview", "Ada Lovelace"], "use --npc"),
        (&["explain", "Ada"], "Ada Lovelace (terran_federation)"),
    ] {
        let error = system.npcctl(args).error();
        assert!(error.contains(hint), "{error}");
    }
}

#[test]
fn a_map_can_be_read_and_a_warp_that_is_there_already_says_so() {
    let (system, _) = System::with(line(3, json!({})));
    let open = || system.npcctl(&["warp", "line1", "1", "3"]).stderr;
    assert_eq!([open(), open()], ["", "note: a warp leads from 1 to 3 already\n"]);
    assert_eq!(
        system.npcctl(&["get", "map", "line1", "-o", "json"]).json()["sectors"][0]["warps"],
        json!([2, 3])
    );
    assert_eq!(system.npcctl(&["get", "map", "line1"]).ok().lines().count(), 4);
}
