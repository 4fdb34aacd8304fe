//! The console over plain HTTP: who is let in, what each page says, and what each act does.

use crate::prelude::*;

const TOKENS: &str = "map reader reader-secret-0123456789\narena game game-secret-0123456789\n";

/// Three sectors with three marshals, and Ada, who is on duty in the last of them.
pub fn precinct() -> (System, Region) {
    let rosters = [roster("marshal", 3, 1), roster("marshal_captain", 0, 1)];
    System::with(line(3, json!({"rosters": rosters, "npcs": [officer("Ada", 3)]})))
}

/// What a reader sees of a page: its text, with single spaces.
fn words(html: &str) -> String {
    let texts = html.split('<').filter_map(|part| Some(part.split_once('>')?.1));
    texts.flat_map(str::split_whitespace).collect::<Vec<_>>().join(" ")
}

#[track_caller]
fn assert_says(html: &str, texts: &[&str]) {
    let words = words(html);
    for text in texts {
        assert!(words.contains(text), "{text:?} is not in: {words}");
    }
}

/// Opens an act's form and sends it, which must succeed.
fn perform(console: &Console, name: &str, id: &str, fields: &[(&str, &str)]) {
    let path = format!("acts/{name}?id={id}");
    console.page(&path);
    let answer = console.post(&path, fields);
    assert_eq!(answer.status, 303, "{name}: {}", words(&answer.body));
}

#[test]
fn only_a_request_with_the_key_and_our_own_host_and_origin_is_served() {
    let (system, region) = precinct();
    let console = Console::of(&system);
    let status = |url: &str, headers: &[(&str, &str)]| console.get(url, headers).status;
    assert_eq!(status(&console.link, &[]), 200);
    for path in ["", "npcs", "assets/page.js", "0123456789abcdef0123456789abcdef/"] {
        assert_eq!(status(&format!("{}/{path}", console.origin()), &[]), 403, "{path}");
    }
    assert_eq!(status(&console.link, &[("host", "elsewhere.test")]), 403);
    assert_eq!(status(&console.link, &[("origin", "http://elsewhere.test")]), 403);
    assert_eq!(
        console.post_from("http://elsewhere.test", &format!("acts/pause?id={}", region.id), &[]).status,
        403
    );
    assert!(!system.ok(msg!(GetRegionRequest { id: &region.id })).region.unwrap().paused);
    assert_ne!(Console::of(&system).link.rsplit('/').nth(1), console.link.rsplit('/').nth(1));

    let policy =
        console.get(&console.link, &[]).headers["content-security-policy"].to_str().unwrap().to_owned();
    assert!(policy.starts_with("default-src 'none'; script-src 'self';") && !policy.contains("unsafe"));
    assert!(system.npcctl(&["console", "--listen", "0.0.0.0:0"]).error().contains("loopback only"));
}

#[test]
fn a_role_sees_and_does_only_what_it_may_and_its_token_stays_out_of_the_pages() {
    let (system, _) = precinct();
    let (registry, _) = system.another_registry(&["--tokens-file", &system.file("tokens", TOKENS)]);
    let console = |token| Console::start(registry.grpc.unwrap(), system.dir.path(), &["--token", token]);
    let (reader, game, ada) =
        (console("reader-secret-0123456789"), console("game-secret-0123456789"), system.named("Ada").id);

    let [read, played] = [&reader, &game].map(|console| console.page(&format!("npcs/{ada}")));
    assert_says(&read, &["map · reader"]);
    assert!(!read.contains("acts/") && !read.contains("audit") && !read.contains("secret"));
    assert!(played.contains("acts/medal") && !played.contains("acts/retire") && !played.contains("secret"));
    assert_eq!(game.get(&game.url("audit"), &[]).status, 403);
    let refusal = reader.post(&format!("acts/medal?id={ada}"), &[("medal", "star")]);
    assert_says(&refusal.body, &["map has the role reader, and this call needs game"]);
    assert_eq!(system.npc(&ada).role_history.unwrap().decorations, []);

    let address = registry.grpc.unwrap().to_string();
    assert!(npcctl(&["console", "--addr", &address]).error().contains("token"));
}

#[test]
fn the_pages_tell_what_is_going_on() {
    let (system, region) = precinct();
    let (console, first) = (Console::of(&system), system.seated("marshal", 0));
    system.kill(&first.id);
    system.jump_to("07:00");
    system.ok(msg!(RequestResponseRequest { sector_id: 2, faction_code: "nobody", squad_size: 1 }));
    system.fight(&system.named("Ada").id);
    let (heir, marshals) = (system.seated("marshal", 0), system.roster("marshal").id);

    assert_says(
        &console.page(""),
        &[
            "Mon 7 Jan 2030 07:00 manual",
            "4 living NPCs",
            "Nobody of nobody is in range of sector 2",
            "line1 4 NPCs · 3 sectors",
        ],
    );
    assert_says(
        &console.page(&format!("regions/{}?sector=3", region.id)),
        &["Warps to sector 2", "Ada in a fight", "Fight in sector 3", "Unanswered call in sector 2"],
    );
    assert_says(&console.page(&format!("regions/{}?sector=9", region.id)), &["This region has no sector 9"]);
    assert_says(
        &console.page(&format!("npcs/{}", heir.id)),
        &[
            "on patrol in sector",
            "Its schedule has patrol",
            "06:00 patrol",
            &first.display_name,
            "recruit combat -20%",
        ],
    );
    assert_says(
        &console.page(&format!("npcs/{}", first.id)),
        &["It is dead for good", &format!("was succeeded by {}", heir.display_name)],
    );
    assert_says(
        &console.page("npcs?name=ad&region=line1"),
        &["Ada law enforcement · terran federation engaged"],
    );
    assert_says(&console.page("rosters"), &["marshal terran federation line1 3 of 3"]);
    assert_says(
        &console.page(&format!("rosters/{marshals}")),
        &["Every minute is covered, by 1 member.", &heir.display_name],
    );
    assert_says(
        &console.page("news?kind=npc_died&from=2030-01-07&to=2030-01-07"),
        &["Monday 7 January 2030", &first.display_name, "7 h ago"],
    );
    assert_says(
        &console.page("audit"),
        &["AdvanceClock by anonymous · updated the clock", "ProvisionRegion"],
    );

    system.kill(&system.seated("marshal", 1).id);
    assert_says(
        &console.page(&format!("rosters/{marshals}")),
        &["Nobody is due on duty from 00:00 to 06:00, and from 22:00 to 00:00.", "1 Nobody empty"],
    );
}

#[test]
fn a_page_says_when_it_is_empty_cut_off_or_asked_for_wrongly() {
    let system = System::start();
    let console = Console::of(&system);
    let empty = [
        ("", "no regions yet"),
        ("npcs", "no NPCs yet"),
        ("rosters", "no rosters yet"),
        ("news", "No news yet"),
        ("audit", "Nobody has changed anything"),
    ];
    empty.iter().for_each(|(path, text)| assert_says(&console.page(path), &[text]));

    system.provision(line(2, json!({"rosters": [roster("marshal", 230, 1)]})));
    assert_says(&console.page("npcs"), &["The list goes on. Next page"]);
    assert_says(&console.page("npcs?name=zzz"), &["Nobody matches"]);
    assert_says(
        &console.page(&format!("rosters/{}", system.roster("marshal").id)),
        &["Only the first 200 are shown"],
    );
    for (path, status, text) in [
        ("nowhere", 404, "no such page"),
        ("npcs/5", 400, "npc_id"),
        ("npcs?region=atlantis", 404, "atlantis"),
        ("npcs?sector=x", 400, "x is not a number"),
        ("news?from=soon", 400, "soon is not a date"),
        ("news?page=forged", 400, "page_token"),
    ] {
        let answer = console.get(&console.url(path), &[]);
        assert_eq!(answer.status, status, "{path}");
        assert_says(&answer.body, &[text]);
    }
}

#[test]
fn each_act_makes_its_call() {
    let (system, region) = precinct();
    let (console, ada) = (Console::of(&system), system.named("Ada").id);
    let act = |name: &str, id: &str, fields: &[(&str, &str)]| perform(&console, name, id, fields);
    let confirmed = ("confirmed", "yes");
    let is_paused = || system.ok(msg!(GetRegionRequest { id: &region.id })).region.unwrap().paused;

    let request_id = new_id();
    (0..2).for_each(|_| act("medal", &ada, &[("medal", "star"), ("request_id", &request_id)]));
    assert_eq!(system.npc(&ada).role_history.unwrap().decorations.len(), 1, "a form sent twice acts once");
    act("dispatch", &region.id, &[("sector", "3"), ("faction", POLICE), ("size", "1")]);
    act("resolve", &system.npc(&ada).engagement_id, &[]);
    assert_eq!(system.npc(&ada).status(), OnDuty);
    act("pause", &region.id, &[]);
    assert!(is_paused());
    system.provision(line_from(11, 2, json!({})));
    assert!(!console.page("?paused=yes").contains("line11") && console.page("").contains("line11"));
    assert_says(&console.page("?paused=yes"), &["Nothing moves in line1 paused"]);
    act("resume", &region.id, &[]);
    assert!(!is_paused());

    let (captains, marshals) =
        (system.roster("marshal_captain"), [0, 1, 2].map(|seat| system.seated("marshal", seat).id));
    act("resize", &captains.id, &[("seats", "2")]);
    assert_eq!(system.roster("marshal_captain").target_count, 2);
    act("promote", &marshals[0], &[("roster", &captains.id)]);
    assert!(system.npc(&marshals[0]).promotion_pending_at.is_some());
    act("reassign", &marshals[1], &[("roster", &captains.bang_roster_ref)]);
    act("retire", &marshals[2], &[confirmed]);
    act("kill", &ada, &[("cause", "hazard"), confirmed]);
    let statuses = [&marshals[1], &marshals[2], &ada].map(|id| system.npc(id).status());
    assert_eq!(statuses, [NpcStatus::Reassigned, NpcStatus::Retired, NpcStatus::Kia]);

    let walker = Npc {
        home_region_id: region.id.clone(),
        ..spelt(person("Bo", "CIVILIAN", 2, json!([block("00:00", "24:00", "dine", 3)])))
    };
    let walker = system.ok(msg!(CreateNpcRequest { npc: walker })).npc.unwrap().id;
    system.ok(msg!(UpdateMapRequest { region_id: &region.id, remove_warps: vec![warp(2, 3)] }));
    assert_says(&console.page(""), &["1 need help", "Bo civilian · terran federation stranded"]);
    act("recover", &walker, &[("sector", "3")]);
    assert_eq!(system.npc(&walker).current_activity(), Dine);

    act("advance", "", &[("duration", "90m"), confirmed]);
    assert_eq!(system.now(), at("01:30"));
    act("pace", "", &[("pace", "2x"), confirmed]);
    assert_eq!(system.ok(GetClockRequest {}).clock.unwrap().factor, 2.0);
}

#[test]
fn an_act_that_is_unconfirmed_mistyped_or_refused_says_why_and_keeps_what_was_typed() {
    let (system, region) = precinct();
    let (console, ada) = (Console::of(&system), system.named("Ada").id);
    system.fight(&ada);
    let refused = |path: &str, fields: &[(&str, &str)], text: &str| {
        let answer = console.post(path, fields);
        assert_eq!(answer.status, 422);
        assert_says(&answer.body, &[text]);
        assert!(answer.body.contains(&format!("value=\"{}\"", fields[0].1)));
    };
    refused(&format!("acts/retire?id={ada}"), &[("reason", "old")], "Tick the box");
    let reason = system.call(msg!(RetireNpcRequest { npc_id: &ada })).unwrap_err();
    refused(&format!("acts/retire?id={ada}"), &[("reason", "old"), ("confirmed", "yes")], reason.message());
    refused("acts/advance", &[("duration", "soon"), ("confirmed", "yes")], "By: must be a length of time");
    refused(&format!("acts/dispatch?id={}", region.id), &[("sector", "77")], "no sector 77");
    refused(&format!("acts/reassign?id={ada}"), &[("roster", "navy")], "no roster navy");
    assert_eq!(system.npc(&ada).status(), NpcStatus::Engaged);
}

/// Finn fishes at the docks from 09:00, twelve minutes from his cottage, and mends nets at home in the rain.
pub fn harbour() -> (System, Region) {
    let fishing = json!([
        {"start_minute": "09:00", "activity": "work_station", "label": "fish", "at": "docks"},
        {"start_minute": "18:00", "activity": "sleep"},
    ]);
    let mending = json!([{"start_minute": "00:00", "activity": "train", "label": "mend nets"}]);
    let schedule = json!({"blocks": fishing, "variants": [{"name": "wet days", "when": {"flags": ["rain"]}, "blocks": mending}]});
    let finn = json!({"name": "Finn", "faction_code": "ashby", "archetype": "CIVILIAN", "home_sector_id": 1, "daily_schedule": schedule});
    let mut region = line(3, json!({"npcs": [finn], "rosters": [roster("pirate_enforcer", 1, 3)]}));
    for (sector, (name, x, y)) in
        region.sectors.iter_mut().zip([("cottage", 0.0, 0.0), ("docks", 40.0, 0.0), ("cove", 40.0, 10.0)])
    {
        (sector.name, sector.position) = (name.to_owned(), Some(Position { x, y, z: 5.0 }));
    }
    region.sectors[0].timed_warps = vec![Link { to: 2, time: Some(duration("12m")) }];
    region.calendar =
        Some(spelt(json!({"starts_on": "2030-01-05", "seasons": [{"name": "spring", "days": 28}]})));
    System::with(region)
}

#[test]
fn places_have_their_names_and_positions_and_npcs_their_labels_and_forecasts() {
    let (system, region) = harbour();
    let (console, finn) = (Console::of(&system), format!("npcs/{}", system.named("Finn").id));
    let chart: Value = serde_json::from_str(&console.page(&format!("regions/{}/chart", region.id))).unwrap();
    let place = |index: usize| ["name", "x", "y"].map(|key| chart["sectors"][index][key].clone());
    assert_eq!(
        json!([0, 1, 2].map(place)),
        json!([["cottage", 0.0, 0.0], ["docks", 300.0, 0.0], ["cove", 300.0, 75.0]])
    );

    system.jump_to("08:00");
    assert_says(
        &console.page(&finn),
        &["asleep in cottage", "09:00 fish in docks", "09:00 on the way in cottage 09:12 fish in docks"],
    );
    system.jump_to("09:02");
    assert_says(&console.page(&finn), &["Going to docks , there in 10 min"]);
    system.jump_to("10:00");
    assert_says(
        &console.page(&format!("regions/{}?sector=docks", region.id)),
        &["Warps to cottage cove", "Finn fish"],
    );
    assert_says(&console.page("npcs?name=finn"), &["fish line1 · docks"]);
}

#[test]
fn a_game_master_steers_with_orders_flags_and_data() {
    let (system, region) = harbour();
    let (console, finn, pirates) =
        (Console::of(&system), system.named("Finn").id, system.roster("pirate_enforcer").id);
    let page = || console.page(&format!("npcs/{finn}"));
    let act = |name: &str, id: &str, fields: &[(&str, &str)]| perform(&console, name, id, fields);

    act("region-flags", &region.id, &[("add", "rain, fair day")]);
    assert_says(&page(), &["mend nets in cottage", "Variant wet days"]);
    assert_says(&console.page(&format!("regions/{}", region.id)), &["day 3 of spring ⚑ fair day ⚑ rain"]);
    act("flags", &finn, &[("add", "grumpy")]);
    act("data", &finn, &[("patch", r#"{"debt": 3}"#)]);
    assert_says(&page(), &["⚑ grumpy", "&quot;debt&quot;: 3"]);

    let order = [
        ("activity", "dine"),
        ("sector", "Cove"),
        ("duration", "2h"),
        ("priority", "1"),
        ("label", "picnic"),
    ];
    act("order", &finn, &order);
    act("hold", &finn, &[("duration", "5m")]);
    act("move", &finn, &[("sector", "docks")]);
    assert_eq!(system.npc(&finn).current_sector_id, Some(2));
    assert_says(
        &page(),
        &[
            "stay where it is ends in 5 min",
            "key hold in force",
            "dine (picnic) in cove ends in 2 h · priority 1 outranked",
        ],
    );
    act("clear", &finn, &[("key", "hold")]);
    assert_says(&page(), &["priority 1 in force"]);

    act("order-roster", &pirates, &order);
    assert_says(&console.page(&format!("rosters/{pirates}")), &["dine (picnic) in cove"]);
    act("clear-roster", &pirates, &[]);
    let pirate = system.seated("pirate_enforcer", 0);
    assert_eq!(pirate.directives, []);
    system.kill(&pirate.id);
    act("respawn", &pirate.id, &[]);
    assert_ne!(system.npc(&pirate.id).status(), Respawning);
}

#[test]
fn an_npc_whose_data_is_damaged_still_has_its_pages() {
    for damage in [
        "UPDATE npc_characters SET career = '\"broken\"' WHERE name = 'Finn'",
        "UPDATE npc_positions SET plan = 'junk' FROM npc_characters WHERE id = npc_id AND name = 'Finn'",
    ] {
        let (mut system, region) = harbour();
        system.expects_damage = true;
        let (console, finn) = (Console::of(&system), system.named("Finn").id);
        system.sql().run(damage);
        system.jump_to("10:00");
        assert_says(&console.page(""), &["Finn civilian · ashby set aside"]);
        assert_says(&console.page(&format!("regions/{}?npc={finn}", region.id)), &["It is set aside"]);
        assert_says(&console.page(&format!("npcs/{finn}")), &["It is set aside", "Recover"]);
    }
}
