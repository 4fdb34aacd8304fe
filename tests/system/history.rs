//! News and the audit trail.

use std::time::Duration;

use npc_api::reflect;
use npc_store::Retention;

use crate::prelude::*;

fn news(system: &System, request: ListNewsRequest) -> Vec<NewsItem> {
    system.all(request, |page| page.news)
}

fn kinds(system: &System, request: ListNewsRequest) -> Vec<EventKind> {
    news(system, request).iter().map(NewsItem::kind).collect()
}

fn entries(api: &Api, request: ListAuditEntriesRequest) -> Vec<AuditEntry> {
    api.all(request, |page| page.entries)
}

fn methods(api: &Api, request: ListAuditEntriesRequest) -> Vec<String> {
    entries(api, request).into_iter().map(|entry| entry.method).collect()
}

fn newest(api: &Api) -> AuditEntry {
    api.ok(msg!(ListAuditEntriesRequest { page_size: 1 })).entries.remove(0)
}

/// Each as its field, its old value and its new one.
fn changes(resource: &AuditedResource) -> Vec<Value> {
    let value = |value: &Option<_>| npc_api::to_json(value.as_ref().unwrap());
    resource.changes.iter().map(|it| json!([it.field, value(&it.old_value), value(&it.new_value)])).collect()
}

fn resize(id: &str, target_count: i32) -> UpdateRosterRequest {
    let roster = msg!(Roster { id: id, target_count: target_count });
    msg!(UpdateRosterRequest { roster: roster, update_mask: mask(&["target_count"]), request_id: new_id() })
}

#[test]
fn news_comes_from_calls_and_from_the_tick_and_can_be_narrowed() {
    use EventKind::*;
    let rosters = [roster("marshal", 3, 1), roster("pirate_enforcer", 1, 3)];
    let (system, region) = System::with(line(3, json!({"rosters": rosters})));
    let other = system.provision(line_from(11, 2, json!({"rosters": [roster("sentinel", 1, 11)]})));
    assert_eq!(news(&system, Default::default()), [], "founding is not news");

    let (pirate, marshal) = (system.seated("pirate_enforcer", 0), system.seated("marshal", 0));
    system.kill(&pirate.id);
    system.jump_to("01:00");
    system.ok(msg!(AwardMedalRequest { npc_id: &marshal.id, medal_id: "star" }));
    system.kill(&marshal.id);
    system.jump_to("8d 00:00");
    system.ok(msg!(RetireNpcRequest { npc_id: system.seated("sentinel", 0).id }));

    let all = [NpcRetired, NpcGraduated, NpcSucceeded, NpcDied, NpcDecorated, NpcRespawned, NpcDied];
    assert_eq!(kinds(&system, msg!(ListNewsRequest { page_size: 2 })), all);
    let medal = &news(&system, msg!(ListNewsRequest { kinds: vec![NpcDecorated as i32] }))[0];
    assert_eq!(medal.headline, format!("{} was awarded star", marshal.display_name));
    assert_eq!((time(medal.at), &*medal.region_name, &*medal.faction_code), (at("01:00"), "line1", POLICE));
    assert_eq!((&medal.npc_id, &medal.npc_name), (&marshal.id, &marshal.display_name));

    assert_eq!(kinds(&system, msg!(ListNewsRequest { region_id: &other.id })), [NpcRetired]);
    assert_eq!(kinds(&system, msg!(ListNewsRequest { faction_code: "pirates" })), [NpcRespawned, NpcDied]);
    assert_eq!(kinds(&system, msg!(ListNewsRequest { region_id: &other.id, faction_code: "pirates" })), []);
    assert_eq!(
        kinds(&system, msg!(ListNewsRequest { npc_id: &marshal.id })),
        [NpcSucceeded, NpcDied, NpcDecorated]
    );
    let window = msg!(ListNewsRequest { start_time: stamp("00:15"), end_time: stamp("01:00") });
    assert_eq!(kinds(&system, window), [NpcRespawned]);
    assert_eq!(system.faulty_fields(msg!(ListNewsRequest { kinds: vec![NpcMoved as i32] })), ["kinds[0]"]);

    system.ok(msg!(DeleteRegionRequest { id: &region.id, force: true }));
    assert_eq!(kinds(&system, msg!(ListNewsRequest { region_id: &region.id })), all[1..]);
    let printed = system.npcctl(&["list", "news", "--kind", "npc_died", "--limit", "1", "-o", "json"]).json();
    assert_eq!((printed.as_array().unwrap().len(), &printed[0]["npc_id"]), (1, &json!(marshal.id)));
}

#[test]
fn an_alert_is_news_of_the_faction_that_suffers() {
    let (system, _) = System::with(line(3, json!({"rosters": [roster("marshal", 3, 1)]})));
    (0..3).for_each(|seat| drop(system.kill(&system.seated("marshal", seat).id)));
    let request =
        msg!(ListNewsRequest { faction_code: POLICE, kinds: vec![EventKind::MassKillAlert as i32] });
    assert_eq!(Vec::from_iter(news(&system, request).into_iter().map(|item| item.npc_id)), [""]);
}

#[test]
fn a_rare_kind_is_found_behind_more_news_than_one_page_looks_at() {
    let (system, _) = System::with(line(3, json!({"rosters": [roster("marshal", 1, 1)]})));
    system.kill(&system.seated("marshal", 0).id);
    system.sql().run(
        "INSERT INTO news (at, region_id, kind, headline, region_name, faction_code)
         SELECT '2031-01-01', gen_random_uuid(), 'npc_decorated', '', '', '' FROM generate_series(1, 20001)",
    );
    let request = msg!(ListNewsRequest { kinds: vec![EventKind::NpcDied as i32] });
    let first = system.ok(request.clone());
    assert!(first.news.is_empty() && !first.next_page_token.is_empty());
    assert_eq!(kinds(&system, request), [EventKind::NpcDied]);
}

#[test]
fn an_entry_says_who_changed_a_roster_and_from_what() {
    let (system, region) = System::with(line(3, json!({"rosters": [roster("marshal", 3, 1)]})));
    let tokens = system.file("tokens", "mira admin admin-secret-0123456789");
    let (_registry, mut mira) = system.another_registry(&["--tokens-file", &tokens]);
    mira.0.authorization = Some("Bearer admin-secret-0123456789".parse().unwrap());
    assert_eq!(mira.ok(GetCallerRequest {}), msg!(GetCallerResponse { name: "mira", role: Access::Admin }));
    let (id, marshal) = (system.roster("marshal").id, system.seated("marshal", 0));

    let request = resize(&id, 0);
    mira.ok(request.clone());
    mira.ok(request.clone());
    assert_eq!(mira.refused(resize(&id, -1)), Reason::InvalidInput);
    mira.ok(msg!(AwardMedalRequest { npc_id: &marshal.id, medal_id: "star" }));
    mira.ok(msg!(ApplyContentRequest { regions: vec![line_from(11, 2, json!({}))], dry_run: true }));
    assert_eq!(methods(&mira, Default::default()), ["UpdateRoster", "ProvisionRegion"]);

    let entry = newest(&mira);
    assert_eq!((&*entry.caller, &*entry.summary), ("mira", "updated 1 roster"));
    assert_eq!((&entry.request_id, &entry.resources[0].id), (&request.request_id, &id));
    assert_eq!(changes(&entry.resources[0]), [json!(["target_count", 3, 0])]);
    assert_eq!(methods(&mira, msg!(ListAuditEntriesRequest { caller: "anonymous" })), ["ProvisionRegion"]);
    assert_eq!(methods(&mira, msg!(ListAuditEntriesRequest { start_time: entry.at })), ["UpdateRoster"]);
    assert_eq!(methods(&mira, msg!(ListAuditEntriesRequest { end_time: entry.at })), ["ProvisionRegion"]);
    let printed = system.npcctl(&["list", "audit", "--roster", "line1/marshal", "--limit", "1"]).ok();
    assert!(printed.contains("mira  UpdateRoster: updated 1 roster\n"), "{printed}");
    assert!(printed.ends_with("\n    target_count: 3 -> 0\n"), "{printed}");

    mira.ok(msg!(DeleteRegionRequest { id: &region.id, force: true }));
    assert_eq!(newest(&mira).summary, "deleted 1 region, 1 roster, 1 lodging, 3 NPCs");
    let of_roster = msg!(ListAuditEntriesRequest { resource_id: id.to_uppercase(), page_size: 1 });
    assert_eq!(methods(&mira, of_roster.clone()), ["DeleteRegion", "UpdateRoster", "ProvisionRegion"]);
    assert_eq!(
        methods(&mira, ListAuditEntriesRequest { method: "UpdateRoster".into(), ..of_roster }),
        ["UpdateRoster"]
    );
    assert_eq!(
        system.sql().texts(
            "SELECT resources #>> '{0,changes,0,old_value}' FROM audit_entries WHERE method = 'UpdateRoster'"
        ),
        ["3"]
    );
}

#[test]
fn every_write_that_needs_the_admin_role_leaves_one_entry_with_what_it_changed() {
    let rosters = [roster("marshal", 3, 1), roster("marshal_captain", 0, 1)];
    let commuter = person("Ada", "CIVILIAN", 3, json!([block("00:00", "24:00", "dine", 4)]));
    let (system, region) = System::with(line(4, json!({"rosters": rosters, "npcs": [commuter]})));
    let mut covered = vec!["ProvisionRegion".to_owned()];
    // The newest entry must be of this call, and must have this among the changes to one of its things.
    let mut expect = |method: &str, change: Value| {
        let entry = newest(&system);
        let all: Vec<_> = entry.resources.iter().flat_map(changes).collect();
        assert!(entry.method == method && (change.is_null() || all.contains(&change)), "{method}: {all:?}");
        covered.push(entry.method);
    };
    let (ada, captains) = (system.named("Ada").id, system.roster("marshal_captain").id);
    let marshal = |seat| system.seated("marshal", seat).id;

    system.ok(msg!(UpdateMapRequest { region_id: &region.id, remove_warps: vec![warp(3, 4)] }));
    expect("UpdateMap", json!(["sectors.3.warps", [2, 4], [2]]));
    system.ok(msg!(RecoverNpcRequest { npc_id: &ada, sector_id: 4 }));
    expect("RecoverNpc", json!(["current_sector_id", 3, 4]));
    let id = system.ok(msg!(CreateNpcRequest { npc: civilian("Bram", &region) })).npc.unwrap().id;
    expect("CreateNpc", json!(["name", null, "Bram"]));
    let story = msg!(Backstory { origin: "Mars" });
    system.ok(msg!(UpdateNpcRequest { npc: msg!(Npc { id: &id, title: "Sir", backstory: story }) }));
    expect("UpdateNpc", json!(["title", "", "Sir"]));
    system.ok(msg!(DeleteNpcRequest { id: &id }));
    expect("DeleteNpc", json!(["backstory.origin", "Mars", null]));
    system.ok(msg!(BatchCreateNpcsRequest { npcs: vec![civilian("Cora", &region)] }));
    expect("BatchCreateNpcs", json!(["name", null, "Cora"]));
    system.ok(msg!(PromoteNpcRequest { npc_id: marshal(0), roster_id: &captains }));
    expect("PromoteNpc", json!(["promotion_pending_at", null, START]));
    system.ok(msg!(RetireNpcRequest { npc_id: marshal(1) }));
    expect("RetireNpc", json!(["seat", 1, null]));

    let pack = |title: &str| {
        let parts = json!({"display_name": title, "rosters": [roster("sentinel", 0, 11)]});
        msg!(ApplyContentRequest { regions: vec![line_from(11, 2, parts)] })
    };
    system.ok(pack("Old"));
    expect("ApplyContent", Value::Null);
    system.ok(pack("New"));
    expect("ApplyContent", json!(["display_name", "Old", "New"]));
    let sentinels = system.roster("sentinel");
    system.ok(msg!(ReassignNpcRequest { npc_id: marshal(2), roster_id: &sentinels.id }));
    expect("ReassignNpc", json!(["home_region_id", region.id, sentinels.region_id]));

    let guild = Roster { region_id: region.id.clone(), ..spelt(roster("merchant_captain", 0, 1)) };
    let id = system.ok(msg!(CreateRosterRequest { roster: guild })).roster.unwrap().id;
    expect("CreateRoster", json!(["role", null, "merchant_captain"]));
    system.ok(resize(&id, 2));
    expect("UpdateRoster", json!(["target_count", 0, 2]));
    system.ok(msg!(DeleteRosterRequest { id: id, force: true }));
    expect("DeleteRoster", json!(["target_count", 2, null]));
    let inn =
        json!({"name": "Inn", "faction_code": "guild", "archetype": "TRADER", "sector_id": 1, "capacity": 9});
    let inn = Lodging { region_id: region.id.clone(), ..spelt(inn) };
    let id = system.ok(msg!(CreateLodgingRequest { lodging: inn })).lodging.unwrap().id;
    expect("CreateLodging", json!(["capacity", null, 9]));
    system.ok(msg!(UpdateLodgingRequest { lodging: msg!(Lodging { id: &id, capacity: 8 }) }));
    expect("UpdateLodging", json!(["capacity", 9, 8]));
    system.ok(msg!(DeleteLodgingRequest { id: id }));
    expect("DeleteLodging", json!(["name", "Inn", null]));

    let routine = system.file(
        "day.json",
        json!({"kind": "routine", "id": "core:bram_day", "schedule": {"blocks": []}}).to_string(),
    );
    system.npcctl(&["apply", "-f", &in_repo("tests/fixtures/bram.json"), "-f", &routine]).ok();
    expect("ApplyContent", Value::Null);
    let spawn = msg!(SpawnFromDefinitionRequest {
        definition_id: "core:bram",
        region_id: &sentinels.region_id,
        faction_code: "x"
    });
    system.ok(spawn);
    expect("SpawnFromDefinition", json!(["definition_id", null, "core:bram"]));
    system.ok(msg!(DeleteRegionRequest { id: &sentinels.region_id, force: true }));
    expect("DeleteRegion", json!(["name", "line11", null]));
    system.ok(msg!(DeleteDefinitionRequest { id: "core:bram" }));
    expect("DeleteDefinition", json!(["npc.id", "core:bram", null]));

    system.ok(msg!(UpdateRegionRequest { region: msg!(Region { id: &region.id, display_name: "Home" }) }));
    expect("UpdateRegion", json!(["display_name", "", "Home"]));
    system.ok(msg!(PauseRegionRequest { region_id: &region.id }));
    expect("PauseRegion", json!(["paused", false, true]));
    system.ok(msg!(ResumeRegionRequest { region_id: &region.id }));
    expect("ResumeRegion", json!(["paused", true, false]));
    system.ok(msg!(UpdateSettingsRequest { settings: msg!(Settings { respawn_delay: duration("16m") }) }));
    expect("UpdateSettings", json!(["respawn_delay", "900s", "960s"]));
    system.move_clock(span("1h"));
    expect("AdvanceClock", json!(["now", START, "2030-01-07T01:00:00Z"]));
    system.ok(msg!(UpdateClockRequest { clock: msg!(Clock { mode: ClockMode::Scaled, factor: 2.0 }) }));
    expect("UpdateClock", json!(["mode", "CLOCK_MODE_MANUAL", "CLOCK_MODE_SCALED"]));

    covered.reverse();
    assert_eq!(methods(&system, Default::default()), covered);
    for method in reflect::methods() {
        let is_audited = reflect::access(&method) == Access::Admin
            && method.input().get_field_by_name("request_id").is_some();
        assert_eq!(covered.iter().any(|name| name == method.name()), is_audited, "{}", method.name());
    }
}

#[test]
fn a_bulk_call_is_summarised_and_still_found_by_each_of_its_things() {
    let (system, region) = System::with(line(2, json!({"rosters": [roster("marshal", 200, 1)]})));
    let founding = newest(&system);
    assert_eq!(founding.summary, "created 1 region, 1 roster, 1 lodging, 200 NPCs");
    assert_eq!((founding.resources.len(), founding.resource_count), (3, 203));

    let ids = system.ok(msg!(BatchCreateNpcsRequest { npcs: vec![civilian("Extra", &region); 150] })).ids;
    system.ok(msg!(DeleteRegionRequest { id: &region.id, force: true }));
    let deletion = newest(&system);
    assert_eq!((deletion.resources.len(), deletion.resource_count), (100, 353));
    assert_eq!([0, 99].map(|index| deletion.resources[index].changes_omitted), [false, true]);
    let stored =
        system.sql().texts("SELECT resources::text FROM audit_entries WHERE method = 'DeleteRegion'");
    assert!(serde_json::from_str::<Value>(&stored[0]).unwrap().to_string().len() <= 65_536);
    for id in [ids.iter().min(), ids.iter().max()].map(Option::unwrap) {
        assert_eq!(
            methods(&system, msg!(ListAuditEntriesRequest { resource_id: id })),
            ["DeleteRegion", "BatchCreateNpcs"]
        );
    }
}

#[test]
fn news_and_entries_outlast_the_events_each_by_its_own_retention() {
    let (system, _) = System::with(line(2, json!({"rosters": [roster("marshal", 1, 1)]})));
    system.kill(&system.seated("marshal", 0).id);
    let days = |count: u64| Duration::from_secs(count * 86_400);
    let retention = Retention {
        events: Duration::ZERO,
        event_bytes: 0,
        answers: days(1),
        news: days(90),
        audit: days(400),
    };
    let left_after = |age: u32| {
        system.sql().run(&format!(
            "UPDATE news SET written_at = now() - interval '{age} days';
             UPDATE audit_entries SET at = now() - interval '{age} days';
             UPDATE audit_subjects SET at = now() - interval '{age} days'"
        ));
        system.store.prune(&retention).unwrap();
        ["news", "audit_entries", "audit_subjects"]
            .map(|table| system.sql().number(&format!("SELECT count(*) FROM {table}")))
    };
    assert_eq!([89, 91, 399, 401].map(left_after), [[1, 1, 3], [0, 1, 3], [0, 1, 3], [0, 0, 0]]);
}
