//! `examples/town`, lived through the real services.

use crate::prelude::*;

fn town() -> System {
    let system = System::start();
    system.npcctl(&["apply", &in_repo("examples/town")]).ok();
    system
}

/// The place that an NPC is or rests in, and its label.
pub fn seen(npc: &Npc) -> [String; 2] {
    [format!("{}{}", npc.current_sector_name, npc.resting_sector_name), npc.activity_label.clone()]
}

fn set_flag(system: &System, flag: &str) {
    let region_id = system.named("Finn").home_region_id;
    system.ok(msg!(SetFlagsRequest { region_id: region_id, add: vec![flag.to_owned()] }));
}

#[test]
fn it_has_twelve_people_no_notes_and_an_export_that_changes_nothing() {
    let output = npcctl(&["validate", &in_repo("examples/town")]);
    assert_eq!((&*output.stdout, &*output.stderr), ("ok: 2 definitions and 1 region\n", ""));
    let system = town();
    assert_eq!(system.npcs().len(), 12);
    crate::designer::assert_round_trip(&system);
    let export = system.npcctl(&["export", "-o", "json"]).json();
    let region = &export[3];
    assert_eq!((&export[2]["kind"], &export[2]["hop_time"]), (&json!("settings"), &json!("5m")));
    assert_eq!(
        region["sectors"][10]["warps"],
        json!([{"to": "docks", "time": "25m"}, {"to": "farm", "time": "15m"}])
    );
    let finn = region["npcs"].as_array().unwrap().iter().find(|npc| npc["name"] == "Finn").unwrap();
    assert_eq!([&finn["home_sector_id"], &finn["daily_schedule"]["blocks"][0]["at"]], ["lane", "docks"]);
    assert_eq!(system.npcctl(&["apply", &in_repo("examples/town")]).ok(), "no changes\n");
}

#[test]
fn the_shop_opens_on_the_minute_before_and_after_the_move() {
    let system = town();
    let marta_at = |time: &str| {
        system.jump_to(time);
        seen(&system.named("Marta"))
    };
    assert_eq!(marta_at("08:44"), ["cottage", ""]);
    assert_eq!(marta_at("08:59"), ["square", ""]);
    assert_eq!(marta_at("09:00"), ["shop", "keep shop"]);
    set_flag(&system, "mill_restored");
    assert_eq!(marta_at("1d 08:19"), ["mill", ""]);
    assert_eq!(marta_at("1d 08:59"), ["square", ""]);
    assert_eq!(marta_at("1d 09:00"), ["shop", "keep shop"]);
}

#[test]
fn rain_sends_the_fisher_in_and_keeps_the_merchant_away() {
    let system = town();
    system.jump_to("4d 10:00");
    assert_eq!(seen(&system.named("Finn")), ["docks", "fish"]);
    assert_eq!(seen(&system.named("Zahra")), ["square", "sell curios"]);
    system.jump_to("18d 08:00");
    set_flag(&system, "rain");
    system.jump_to("18d 08:17");
    assert_eq!(seen(&system.named("Finn")), ["inn", "mend nets"]);
    system.jump_to("18d 10:00");
    assert_eq!(seen(&system.named("Zahra")), ["highway", ""]);

    let explained = system.npcctl(&["explain", "Finn"]).ok();
    assert!(explained.contains("mend nets") && explained.contains("\"wet days\""), "{explained}");
    let preview = system.npcctl(&["preview", "--npc", "Finn", "-o", "json"]).json();
    assert_eq!(
        [&preview[1]["variant"], &preview[1]["place"], &preview[1]["label"]],
        ["wet days", "inn", "mend nets"]
    );
}

#[test]
fn the_festival_comes_once_a_year_and_winter_changes_the_work() {
    let system = town();
    let dancers_at = |time: &str| {
        system.jump_to(time);
        system.npcs().iter().filter(|npc| seen(npc) == ["square", "dance"]).count()
    };
    assert_eq!([dancers_at("12d 10:00"), dancers_at("40d 10:00")], [5, 0]);
    system.jump_to("83d 10:00");
    assert_eq!(seen(&system.named("Oswin")), ["farm", "tend the fields"]);
    system.jump_to("84d 10:00");
    assert_eq!(seen(&system.named("Oswin")), ["woods", "cut wood"]);
    assert_eq!(dancers_at("124d 10:00"), 5);
}

#[test]
fn applying_again_keeps_what_the_world_changed_until_told_to_overwrite() {
    let (system, town) = (town(), in_repo("examples/town"));
    let farm = system.named("Oswin").home_sector_id;
    let moved = Npc { home_sector_id: farm, ..system.named("Marta") };
    system.ok(msg!(UpdateNpcRequest { npc: moved, update_mask: mask(&["home_sector_id"]) }));
    system.npcctl(&["resize", "millbrook/watch", "4"]).ok();
    system.npcctl(&["warp", "millbrook", "woods", "chapel", "--time", "1h"]).ok();
    set_flag(&system, "rain");

    let again = system.npcctl(&["apply", &town]);
    let notes = [
        "millbrook: region millbrook differs from the files in map",
        "millbrook: roster millbrook/watch differs from the files in target_count",
        "millbrook: npc Marta differs from the files in home_sector_id",
        "the clock is manual, not 72x",
    ];
    let notes = notes.map(|note| format!("note: {note}, and stays so; --overwrite resets that\n")).concat();
    assert_eq!((&*again.stdout, &*again.stderr), ("no changes\n", &*notes));
    system.jump_to("1d 08:30");
    assert_eq!(seen(&system.named("Marta")), ["farm", ""]);
    system.jump_to("1d 09:00");
    assert_eq!(seen(&system.named("Marta")), ["shop", "keep shop"]);

    assert!(system.npcctl(&["apply", &town, "--overwrite", "--dry-run"]).ok().contains("4 changes would"));
    assert_eq!(system.named("Marta").home_sector_id, farm);
    system.npcctl(&["apply", &town, "--overwrite"]).ok();
    assert_ne!(system.named("Marta").home_sector_id, farm);
    assert_eq!(system.ok(GetClockRequest {}).clock.unwrap().factor, 72.0);
    assert_eq!(system.ok(msg!(GetRegionRequest { name: "millbrook" })).region.unwrap().flags, ["rain"]);
}

#[test]
fn pruning_deletes_only_what_the_files_made_and_no_longer_list() {
    let system = town();
    let region = system.ok(msg!(GetRegionRequest { name: "millbrook" })).region.unwrap();
    system.ok(msg!(CreateNpcRequest { npc: civilian("Stranger", &region) }));
    let text = crate::manual::page("examples/town/millbrook.yaml");
    let file = system.file("smaller.yaml", &text[..text.find("  - name: Zahra").unwrap()]);
    assert_eq!(system.npcctl(&["apply", &file]).ok(), "no changes\n");
    let answer = system.npcctl(&["apply", &file, "--prune", "-o", "json"]).json();
    let mut deleted: Vec<_> = answer["differences"]
        .as_array()
        .unwrap()
        .iter()
        .map(|it| format!("{} {}", it["action"], it["name"]))
        .collect();
    deleted.sort();
    assert_eq!(deleted, [r#""delete" "Zahra""#, r#""delete" "town:smith""#]);
    assert_eq!((system.npcs().len(), &*system.named("Stranger").name), (11, "Stranger"));
}

#[test]
fn files_set_a_running_clock_once_and_an_operator_may_change_it() {
    let system = System::start();
    let apply = |clock: &str| {
        system
            .npcctl(&["apply", &system.file("settings.yaml", format!("kind: settings\nclock: {clock}\n"))])
            .ok();
        system.ok(GetClockRequest {}).clock.unwrap().factor
    };
    system.npcctl(&["clock", "set", "2x"]).ok();
    assert_eq!(apply("72x"), 72.0);
    system.npcctl(&["clock", "set", "3x"]).ok();
    assert_eq!([apply("72x"), apply("60x")], [3.0, 60.0]);
}

#[test]
fn commands_take_and_print_the_names_of_sectors() {
    let system = town();
    system.jump_to("10:00");
    for command in [&["get", "sector", "docks"][..], &["list", "npcs", "--sector", "millbrook/docks"]] {
        let table = system.npcctl(command).ok();
        assert!(table.lines().any(|line| line.starts_with("Finn") && line.contains("docks")), "{table}");
    }
    assert!(system.npcctl(&["get", "sector", "dokcs"]).error().contains("did you mean docks?"));
    assert!(system.npcctl(&["list", "lodgings"]).ok().contains(" square "));
    assert!(system.npcctl(&["get", "map", "millbrook"]).ok().contains("docks (25m), farm (15m)"));
    system.npcctl(&["direct", "--npc", "Pip", "dine", "--sector", "bakery", "--for", "1h"]).ok();
    assert!(
        system.npcctl(&["list", "npcs", "--name", "Pip"]).ok().contains(" bakery "),
        "where he is bound for"
    );
    system.jump_to("10:10");
    assert_eq!(seen(&system.named("Pip")), ["bakery", ""]);

    let twin = "kind: region\nname: ashby\nsectors: [{name: docks}]\n";
    system.npcctl(&["apply", &system.file("ashby.yaml", twin)]).ok();
    assert!(system.npcctl(&["get", "sector", "docks"]).error().contains("ashby/docks"));
}

#[test]
fn a_preview_of_files_goes_by_their_calendar_and_the_flags_given() {
    let town = in_repo("examples/town");
    let drawn =
        npcctl(&["preview", &town, "--npc", "finn", "--from", "2030-01-18", "--week", "--flag", "rain"]).ok();
    let days: Vec<_> = drawn.lines().skip(1).take(2).map(|line| line.rsplit("  ").next().unwrap()).collect();
    assert_eq!(days, ["spring 12: wet days", "spring 13: blossom fair"]);
    let mistyped = npcctl(&["preview", &town, "--npc", "Finn", "--flag", "rian"]);
    assert_eq!(mistyped.stderr, "note: no variant depends on the flag rian; did you mean rain?\n");
    let sunday =
        npcctl(&["preview", &town, "--routine", "town:smith_day", "--from", "2030-01-13", "-o", "json"])
            .json();
    assert_eq!([&sunday[2]["variant"], &sunday[2]["place"]], ["day of rest", "chapel"]);
}

#[test]
fn a_simulation_changes_flags_when_asked_and_counts_missed_blocks() {
    let dir = tempfile::tempdir().unwrap();
    let report = dir.path().join("report.html").display().to_string();
    let run = |files: &str, flags: &[&str]| {
        let summary =
            npcctl(&[&["simulate", files, "--days", "3", "--report", &report, "-o", "json"], flags].concat())
                .json();
        (summary[0]["missed_blocks"].clone(), std::fs::read_to_string(&report).unwrap())
    };
    let (missed, page) =
        run(&in_repo("examples/town"), &["--flag", "rain@1d9h", "--clear-flag", "rain@2030-01-09"]);
    assert_eq!((missed, page.matches("mend nets").count()), (json!(0), 1));
    assert!(page.contains("Tue 09:17 mend nets at inn") && page.contains("Wed 06:17 fish at docks"));

    let far = "kind: region\nname: far\nsectors: [{name: hut, roads: [{to: shop, time: 41m}]}, {name: shop}]\nnpcs:\n\
        - {name: Ada, faction_code: f, archetype: trader, home_sector_id: hut, daily_schedule: {blocks: \
        [{start_minute: '09:00', end_minute: '09:20', activity: work_station, label: selling, at: shop}]}}\n";
    let file = dir.path().join("far.yaml");
    std::fs::write(&file, far).unwrap();
    let (missed, page) = run(file.to_str().unwrap(), &[]);
    assert_eq!(missed, 3);
    assert!(page.contains("Ada was still on the way when selling ended"));
}

#[test]
fn an_import_keeps_positions() {
    let (system, mut world) = (System::start(), crate::cli::bang_world());
    world["sectors"]["1"]["position"] = json!({"x": 1.5, "y": -8, "z": 3});
    system
        .npcctl(&["import", "bang", &system.file("world.json", world.to_string()), "--region", "bang"])
        .ok();
    let map = system.npcctl(&["get", "map", "bang", "-o", "json"]).json();
    assert_eq!(map["sectors"][0]["position"], json!({"x": 1.5, "y": -8.0, "z": 3.0}));
}

#[test]
fn an_accent_may_be_stored_with_its_letter_or_after_it() {
    let system = System::start();
    let text = "kind: ' region '\nname: ashby\nsectors: [{name: square, roads: [cafe\u{301}]}, {name: caf\u{e9}}]\nnpcs:\n\
        - {name: Ada, faction_code: f, archetype: trader, daily_schedule: {blocks: [{start_minute: 0, activity: dine, at: cafe\u{301}}]}}\n";
    system.npcctl(&["apply", &system.file("ashby.yaml", text)]).ok();
    system.jump_to("00:01");
    assert_eq!(system.named("Ada").current_sector_name, "caf\u{e9}");
    assert!(system.npcctl(&["get", "sector", "cafe\u{301}"]).ok().contains("Ada"));
}

#[test]
fn a_slip_of_the_pen_gets_one_message_at_its_own_line() {
    let slips = [
        ("routines.yaml", "kind: routine", "kind: routine.", "did you mean routine?"),
        ("routines.yaml", "at: inn", "at: in", "did you mean inn?"),
        (
            "routines.yaml",
            "at: inn",
            "location_type: station, location_ref: {station_id: pub}",
            "station pub is not in",
        ),
        (
            "routines.yaml",
            "at: inn",
            "location_type: sector, location_ref: {sector_id: ihn}",
            "did you mean inn?",
        ),
        ("routines.yaml", "[sunday]", "[sundy]", "did you mean sunday?"),
        ("routines.yaml", "schedule:", "shedule:", "did you mean schedule?"),
        ("smith.yaml", "routine: town:smith_day", "routine: town:smith_dya", "did you mean town:smith_day?"),
        ("millbrook.yaml", "kind: region", "kind: regoin", "did you mean region?"),
        ("millbrook.yaml", "\"town:smith\"", "\"town:smit\"", "did you mean town:smith?"),
        ("millbrook.yaml", "lodging_id: Watch House", "lodging_id: Wach House", "did you mean Watch House?"),
        ("millbrook.yaml", "sector_id: square", "sector_id: sqare", "did you mean square?"),
        ("millbrook.yaml", "sector_id: square", "station_id: hall", "station hall is not in"),
        ("millbrook.yaml", "home_sector_id: farm", "home_sector_id: Farm", "did you mean farm?"),
        ("millbrook.yaml", "[cottage]", "[77]", "roads[0].to: sector 77 is not in this region"),
        ("millbrook.yaml", "[cottage]", "[cotage]", "did you mean cottage?"),
        ("millbrook.yaml", "to: docks, time: 25m", "to: dock, time: 25m", "did you mean docks?"),
        ("millbrook.yaml", "time: 25m", "time: 0s", "warps[0].time: must be from"),
        ("millbrook.yaml", "time: 25m", "time: 25", "must be a length of time"),
        ("millbrook.yaml", "time: 45m", "time: 9d", "roads[0].time: must be from"),
        ("millbrook.yaml", "[square, lane, docks]", "[square, lame, docks]", "did you mean lane?"),
        ("millbrook.yaml", "seasons: [winter]", "seasons: [wintr]", "did you mean winter?"),
        ("millbrook.yaml", "seasons: [spring]", "seasons: [sprng]", "did you mean spring?"),
        ("millbrook.yaml", "activity: train", "activity: trian", "did you mean train?"),
        (
            "millbrook.yaml",
            "start_minute: \"04:00\"",
            "start_minutes: \"04:00\"",
            "did you mean start_minute?",
        ),
        ("millbrook.yaml", "x: 4.5", "x: east", "must be a number"),
        ("settings.yaml", "72x", "72", "must be real, manual, or a factor"),
        ("settings.yaml", "5m", "0s", "hop_time: must be from"),
    ];
    let dir = tempfile::tempdir().unwrap();
    let mut wrong = Vec::new();
    for (file, right, typed, message) in slips {
        for name in ["millbrook.yaml", "routines.yaml", "settings.yaml", "smith.yaml"] {
            std::fs::copy(in_repo(&format!("examples/town/{name}")), dir.path().join(name)).unwrap();
        }
        let text = crate::manual::page(&format!("examples/town/{file}"));
        std::fs::write(dir.path().join(file), text.replacen(right, typed, 1)).unwrap();
        let line = 1 + text[..text.find(right).unwrap()].matches('\n').count();
        let error = npcctl(&["validate", dir.path().to_str().unwrap()]).error();
        if !(error.contains(&format!("{file}:{line}: "))
            && error.contains(message)
            && error.ends_with("error: 1 problem\n"))
        {
            wrong.push(format!("{typed} at line {line}:\n{error}"));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}
