//! The calls by which a game lets players meet NPCs: what each does, what it refuses, and its events.

use npc_api::Call;

use crate::prelude::*;
use crate::views::basic;

/// A mirror that has been fed the whole log shows what the registry does.
#[track_caller]
pub fn assert_mirrored(api: &Api) {
    let mut mirror = Mirror::default();
    api.events().into_iter().for_each(|event| mirror.apply(event));
    mirror.assert_equals(&api.npcs());
}

/// Why a call is refused. It must have changed nothing.
#[track_caller]
fn refusal<C: Call>(system: &System, request: C) -> Reason {
    let before = (system.npcs(), system.events().len());
    let reason = system.refused(request);
    assert_eq!((system.npcs(), system.events().len()), before);
    reason
}

pub fn hold(key: &str, length: &str) -> Directive {
    msg!(Directive { location_type: LocationType::Here, key: key, duration: duration(length) })
}

fn order(id: &str, directive: Directive) -> SetDirectiveRequest {
    msg!(SetDirectiveRequest { npc_id: id, directive: directive })
}

fn put(ids: &[&String], sector: i32) -> MoveNpcRequest {
    msg!(MoveNpcRequest { npc_ids: Vec::from_iter(ids.iter().copied().cloned()), sector_id: sector })
}

fn travel(next: i32, hop_at: &str, destination: i32, arrives_at: &str) -> Option<Travel> {
    Some(Travel {
        next_sector_id: next,
        next_hop_at: Some(stamp(hop_at)),
        destination_sector_id: destination,
        arrives_at: Some(stamp(arrives_at)),
    })
}

/// Sectors 1 to 9 in a line, of which the last has no way back, and a second region from 11.
fn world(npcs: Value) -> System {
    let (system, region) = System::with(line(9, json!({"npcs": npcs})));
    system.ok(msg!(UpdateMapRequest { region_id: region.id, remove_warps: vec![warp(9, 8)] }));
    system.provision(line_from(11, 2, json!({"npcs": [officer("Far", 11)]})));
    system
}

#[test]
fn orders_stack_are_replaced_and_cleared_by_key_and_have_a_limit() {
    let system = world(json!([officer("Ada", 1)]));
    let ada = system.named("Ada").id;
    let feast = msg!(Directive {
        activity: Dine,
        location_type: LocationType::Sector,
        location_ref: msg!(LocationRef { sector_id: 3 }),
        key: "feast",
        label: "feasts",
        duration: duration("1h")
    });
    let keys = || Vec::from_iter(system.npc(&ada).directives.into_iter().map(|order| order.key));
    let clear = |key: &str| system.ok(msg!(ClearDirectiveRequest { npc_id: &ada, key: key })).cleared_count;

    system.ok(order(&ada, Directive { priority: 1, ..hold("talk", "2m") }));
    assert_eq!(system.ok(order(&ada, feast.clone())).replaced_count, 0);
    assert_eq!(system.ok(order(&ada, feast)).replaced_count, 1);
    system.advance("1m");
    let held = system.npc(&ada);
    assert_eq!((state(&held), &*held.directive.unwrap().key), ((Some(1), Patrol, OnDuty), "talk"));
    assert_eq!(keys(), ["talk", "feast"]);
    assert_mirrored(&system);

    system.advance("1m");
    assert_eq!(system.npc(&ada).travel, travel(2, "00:03", 3, "00:04"));
    system.advance("2m");
    let dining = system.npc(&ada);
    assert_eq!((state(&dining), &*dining.activity_label), ((Some(3), Dine, OffDuty), "feasts"));
    assert_mirrored(&system);

    for index in 1..32 {
        system.ok(order(&ada, hold(&format!("talk {index}"), "1h")));
    }
    assert_eq!(refusal(&system, order(&ada, hold("one too many", "1h"))), Reason::LimitReached);
    assert_eq!(system.ok(order(&ada, hold("talk 1", "2h"))).replaced_count, 1);
    assert_eq!([clear("feast"), clear("feast"), clear("")], [1, 0, 31]);
    assert_eq!(keys(), [""; 0]);
    assert_mirrored(&system);

    let long = "x".repeat(101);
    let bad = Directive { ends_at: Some(stamp("09:00")), label: long.clone(), ..hold(&long, "1h") };
    assert_eq!(
        system.faulty_fields(order(&ada, bad)),
        ["directive.duration", "directive.key", "directive.label"]
    );
    assert_eq!(
        system.faulty_fields(order(&ada, msg!(Directive { duration: duration("1m") }))),
        ["directive.activity"]
    );
}

#[test]
fn a_moved_npc_walks_back_unless_it_holds() {
    let system = world(json!([officer("Ada", 1), officer("Bo", 1)]));
    let [ada, bo] = ["Ada", "Bo"].map(|name| system.named(name).id);
    system.ok(order(&bo, hold("escort", "1h")));
    let request = MoveNpcRequest { request_id: new_id(), ..put(&[&ada, &bo], 4) };
    let moved = system.ok(request.clone());
    assert_eq!(moved.npcs, [&ada, &bo].map(|id| basic(system.npc(id))));
    assert_eq!([moved.npcs[0].travel, moved.npcs[1].travel], [travel(3, "00:01", 1, "00:03"), None]);
    assert_mirrored(&system);

    system.advance("3m");
    assert_eq!(system.ok(request), moved, "a retry gets the first answer, and moves nobody");
    assert_eq!(
        [&ada, &bo].map(|id| state(&system.npc(id))),
        [(Some(1), Patrol, OnDuty), (Some(4), Patrol, OnDuty)]
    );
    assert_mirrored(&system);
}

#[test]
fn a_move_that_does_not_fit_moves_nobody() {
    let system = world(json!([officer("Ada", 1), officer("Bo", 1), officer("Cy", 1)]));
    let [ada, bo, cy, far] = ["Ada", "Bo", "Cy", "Far"].map(|name| system.named(name).id);
    system.fight(&bo);
    system.kill(&cy);
    assert_eq!(refusal(&system, put(&[&ada, &bo], 4)), Reason::NpcEngaged);
    assert_eq!(refusal(&system, put(&[&ada, &cy], 4)), Reason::NpcDead);
    assert_eq!(refusal(&system, put(&[&ada], 9)), Reason::NoPath);
    assert_eq!(refusal(&system, put(&[&new_id()], 4)), Reason::NotFound);
    assert_eq!(refusal(&system, put(&[&ada, &new_id()], 4)), Reason::NotFound);
    assert_eq!(refusal(&system, put(&[&ada, &far], 4)), Reason::NotFound);
    assert_eq!(system.faulty_fields(put(&[&ada], 11)), ["sector_id"]);
    assert_eq!(system.faulty_fields(put(&[], 4)), ["npc_ids"]);
    assert_eq!(system.faulty_fields(put(&[&ada; 101], 4)), ["npc_ids"]);
}

#[test]
fn a_fight_or_a_waiting_request_moves_and_keeps_its_id() {
    let system = world(json!([officer("Ada", 1)]));
    let ada = system.named("Ada").id;
    let request = msg!(RequestResponseRequest { sector_id: 8, faction_code: POLICE, squad_size: 1 });
    let waiting = system.ok(request).engagement.unwrap();
    assert_eq!(waiting.state(), EngagementState::Waiting);
    let to = |sector: i32| msg!(MoveEngagementRequest { engagement_id: &waiting.id, sector_id: sector });

    let fight = system.ok(to(3)).engagement.unwrap();
    assert_eq!(
        (&fight.id, fight.state(), &fight.active_npc_ids),
        (&waiting.id, EngagementState::Active, &vec![ada.clone()])
    );
    system.advance("2m");
    assert_eq!(system.npc(&ada).status(), NpcStatus::Engaged);
    assert_eq!(system.ok(to(5)).engagement, Some(Engagement { sector_id: 5, ..fight }));
    let chaser = system.npc(&ada);
    assert_eq!((chaser.status(), chaser.travel), (EngagedPendingArrival, travel(4, "00:03", 5, "00:04")));
    assert_mirrored(&system);
    let moves = system.events_like(EventKind::EngagementMoved);
    assert_eq!(
        Vec::from_iter(moves.iter().map(|event| (event.from_sector_id(), event.sector_id()))),
        [(8, 3), (3, 5)]
    );
    assert_eq!(moves[1].engagement.as_ref().unwrap().sector_id, 5);

    assert_eq!(refusal(&system, to(9)), Reason::NoPath);
    assert_eq!(system.faulty_fields(to(11)), ["sector_id"]);
    assert_eq!(system.ok(msg!(GetEngagementRequest { id: &waiting.id })).engagement.unwrap().sector_id, 5);
    assert_eq!(
        refusal(&system, MoveEngagementRequest { engagement_id: new_id(), ..to(5) }),
        Reason::NotFound
    );
    system.ok(msg!(ResolveEngagementRequest { engagement_id: &waiting.id }));
    assert_eq!(refusal(&system, to(4)), Reason::EngagementNotActive);
}

#[test]
fn a_forecast_lists_the_moves_to_come_and_stores_nothing() {
    let day = json!([
        block("00:00", "01:00", "dine", 1),
        block("01:00", "02:00", "train", 3),
        block("02:00", "24:00", "sleep", 3)
    ]);
    let system = world(json!([person("Ada", "CIVILIAN", 1, day)]));
    let ada = system.named("Ada");
    let of_ada = |length: &str| msg!(ForecastRequest { npc_id: &ada.id, duration: duration(length) });
    let moves = |request: ForecastRequest| {
        let line = |step: ForecastMove| (time(step.at), step.from_sector_id, step.sector_id, step.activity());
        Vec::from_iter(system.ok(request).moves.into_iter().map(line))
    };
    let events = system.events();
    let expected = [
        (at("01:00"), Some(1), Some(1), Commute),
        (at("01:01"), Some(1), Some(2), Commute),
        (at("01:02"), Some(2), Some(3), Train),
        (at("02:00"), Some(3), None, Sleep),
    ];
    assert_eq!(moves(of_ada("3h")), expected);
    assert_eq!(moves(msg!(ForecastRequest { sector_id: 2, duration: duration("3h") })), expected[1..3]);
    assert_eq!(time(system.ok(of_ada("7d")).until), at("7d 00:00"));
    assert_eq!((&system.events(), &system.npc(&ada.id)), (&events, &ada));

    system.walk_to("03:00");
    let happened = system.events_of(&ada.id).into_iter().filter(|event| time(event.at) > at("00:00"));
    let line = |event: Event| {
        (time(event.at), event.from_sector_id, event.sector_id, event.movement.unwrap().current_activity())
    };
    assert_eq!(Vec::from_iter(happened.map(line)), expected);

    assert_eq!(system.faulty_fields(of_ada("8d")), ["duration"]);
    assert_eq!(system.faulty_fields(ForecastRequest { duration: None, ..of_ada("1h") }), ["duration"]);
    assert_eq!(system.faulty_fields(ForecastRequest { sector_id: Some(1), ..of_ada("1h") }), ["npc_id"]);
    assert_eq!(system.faulty_fields(msg!(ForecastRequest { duration: duration("1h") })), ["npc_id"]);
    assert_eq!(system.refused(ForecastRequest { npc_id: new_id(), ..of_ada("1h") }), Reason::NotFound);
    assert_eq!(
        system.refused(msg!(ForecastRequest { sector_id: 99, duration: duration("1h") })),
        Reason::NotFound
    );
}

#[test]
fn a_sectors_forecast_comes_true_in_a_region_that_is_loaded_in_part() {
    // Past 300 NPCs, the store finds a region's rows by its indexes.
    let rosters = [1, 11, 21, 31].into_iter().flat_map(settlements::settlement).collect();
    let (system, _) = System::with(RegionSpec { rosters, ..npcctl::demo::region("wide", 1, 60) });
    system.jump_to("13:40");
    for role in ["marshal", "pirate_enforcer", "colonist"] {
        system.kill(&system.seated(role, 0).id);
    }
    let offence = msg!(RequestResponseRequest { sector_id: 25, faction_code: POLICE, squad_size: 3 });
    assert_eq!(system.ok(offence).engagement.unwrap().npc_ids.len(), 3);
    let sequence = system.events().pop().unwrap().sequence;
    let forecasts = [1, 11, 25].map(|sector| {
        (sector, system.ok(msg!(ForecastRequest { sector_id: sector, duration: duration("70m") })))
    });

    system.walk_to("14:50");
    let events = Vec::from_iter(system.events().into_iter().filter(|event| event.sequence > sequence));
    for (sector, forecast) in forecasts {
        let crosses = |event: &&Event| {
            !event.npc_id.is_empty()
                && (event.from_sector_id == Some(sector)) != (event.sector_id == Some(sector))
        };
        let happened =
            events.iter().filter(crosses).map(|it| (it.at, &it.npc_id, it.from_sector_id, it.sector_id));
        let foretold = forecast.moves.iter().map(|it| (it.at, &it.npc_id, it.from_sector_id, it.sector_id));
        assert_eq!(Vec::from_iter(foretold), Vec::from_iter(happened), "sector {sector}");
        assert!(forecast.moves.len() > 5 && time(forecast.until) == at("14:50"));
    }
}

#[test]
fn data_stays_with_its_npc_through_an_update_and_a_reassignment_and_passes_to_no_successor() {
    let (system, region) = System::with(line(2, json!({})));
    system.provision(line_from(11, 2, json!({"rosters": [roster("marshal", 1, 11)]})));
    let data = Some(object(json!({"hp": 42})));
    let created =
        system.ok(msg!(CreateNpcRequest { npc: Npc { data: data.clone(), ..civilian("Ada", &region) } }));
    let id = created.npc.unwrap().id;
    let renamed = system.ok(msg!(UpdateNpcRequest { npc: msg!(Npc { id: &id, name: "Ada Kim" }) }));
    assert_eq!(renamed.npc.unwrap().data, data);

    let founder = system.seated("marshal", 0).id;
    system.ok(msg!(PatchNpcDataRequest { npc_id: &founder, patch: data.clone() }));
    system.kill(&founder);
    system.advance("1m");
    let successor = system.seated("marshal", 0);
    assert_eq!((successor.mentor_id, successor.data), (founder, None));

    system.ok(msg!(ReassignNpcRequest { npc_id: &id, roster_id: system.roster("marshal").id }));
    system.advance("1h");
    assert_eq!(system.npc(&id).data, data);
    assert_mirrored(&system);
}

#[test]
fn data_is_merged_atomically_within_its_limits() {
    let system = world(json!([officer("Ada", 1)]));
    let ada = system.named("Ada");
    let patch = |value: Value| msg!(PatchNpcDataRequest { npc_id: &ada.id, patch: object(value) });
    system.ok(patch(json!({"hp": 50, "met": {"kai": 1}, "grudge": true})));
    let patched = system.ok(patch(json!({"hp": 42, "met": {"lea": [1, null]}, "grudge": null}))).npc.unwrap();
    assert_eq!(patched.data, Some(object(json!({"hp": 42, "met": {"kai": 1, "lea": [1, null]}}))));
    assert_eq!(system.events_like(EventKind::NpcDataChanged).pop().unwrap().npc.as_deref(), Some(&patched));

    let guarded = |etag: &str| PatchNpcDataRequest { etag: etag.to_owned(), ..patch(json!({"met": null})) };
    assert_eq!(refusal(&system, guarded(&ada.etag)), Reason::EtagMismatch);
    system.ok(guarded(&patched.etag));
    at_once(8, |caller| system.ok(patch(json!({"seen": {caller.to_string(): true}}))));
    let seen = Value::from_iter((0..8).map(|caller| (caller.to_string(), true)));
    assert_eq!(system.npc(&ada.id).data, Some(object(json!({"hp": 42, "seen": seen}))));

    let kib = |count: usize| "x".repeat(count << 10);
    system.ok(patch(json!({"diary": kib(40)})));
    assert_eq!(refusal(&system, patch(json!({"letters": kib(40)}))), Reason::LimitReached);
    assert_eq!(system.faulty_fields(patch(json!({"diary": kib(64)}))), ["patch"]);
    assert_eq!(system.faulty_fields(patch(json!({"name": "a\u{0}b"}))), ["patch"]);
    assert_eq!(system.faulty_fields(msg!(PatchNpcDataRequest { npc_id: &ada.id })), ["patch"]);
    assert_eq!(
        refusal(&system, PatchNpcDataRequest { npc_id: new_id(), ..patch(json!({})) }),
        Reason::NotFound
    );
    assert_mirrored(&system);
}

#[test]
fn a_respawn_can_be_hurried_and_keeps_data_and_orders() {
    let (system, _) = System::with(line(
        3,
        json!({"rosters": [roster("pirate_enforcer", 1, 3)], "npcs": [officer("Ada", 3)]}),
    ));
    system.jump_to("14:30");
    let (pirate, ada) = (system.seated("pirate_enforcer", 0).id, system.named("Ada").id);
    let respawn = |id: &str| msg!(RespawnNpcRequest { npc_id: id });
    assert_eq!(refusal(&system, respawn(&pirate)), Reason::NpcNotRespawning);
    system.ok(msg!(PatchNpcDataRequest { npc_id: &pirate, patch: object(json!({"scars": 1})) }));
    let fight =
        system.ok(msg!(BeginCombatRequest { npc_ids: [pirate.clone(), ada.clone()] })).engagement.unwrap();
    system.kill(&pirate);
    let logged = system.ok(ListDeathsRequest::default()).deaths.remove(0);
    assert_eq!((logged.engagement_id, logged.witness_npc_ids), (fight.id, vec![ada.clone()]));
    system.ok(order(&pirate, msg!(Directive { activity: Train, duration: duration("1h") })));

    let back = system.ok(respawn(&pirate)).npc.unwrap();
    assert_eq!((state(&back), back.data), ((Some(3), Train, OffDuty), Some(object(json!({"scars": 1})))));
    system.advance("20m");
    let returns = system.events_like(EventKind::NpcRespawned);
    assert_eq!(
        Vec::from_iter(returns.iter().map(|event| (time(event.at), event.ship_needed))),
        [(at("14:30"), true)]
    );
    system.kill(&ada);
    assert_eq!(refusal(&system, respawn(&ada)), Reason::NpcDead);
    assert_eq!(refusal(&system, respawn(&new_id())), Reason::NotFound);
    assert_mirrored(&system);
}

#[test]
fn a_squad_of_three_patrols_hop_for_hop() {
    let mut marshals = roster("marshal", 3, 1);
    marshals["squad_size"] = json!(3);
    let (system, _) = System::with(line(6, json!({"rosters": [marshals]})));
    let mut visited = std::collections::BTreeSet::new();
    system.jump_to("07:00");
    for _ in 0..12 {
        system.advance("7m");
        let sector = system.seated("marshal", 0).current_sector_id();
        let squads = system.ok(msg!(GetSectorPresenceRequest { sector_id: sector })).squads;
        assert_eq!(Vec::from_iter(squads.iter().map(|squad| squad.ship_count)), [3]);
        visited.insert(sector);
    }
    assert!(visited.len() > 1);
    assert_mirrored(&system);
}

#[test]
fn npcctl_has_a_command_for_each_call() {
    let sleeper = person("Bo", "CIVILIAN", 2, json!([block("00:00", "24:00", "sleep", 2)]));
    let (system, _) = System::with(line(
        5,
        json!({"rosters": [roster("pirate_enforcer", 1, 5)], "npcs": [officer("Ada", 1), sleeper]}),
    ));
    let npcctl = |line: &str| system.npcctl(&Vec::from_iter(line.split(' ')));
    let run = |line: &str| npcctl(&format!("{line} -o json")).json();
    let pirate = system.seated("pirate_enforcer", 0).id;
    assert_eq!(run("get sector 2 --resting")["resting"][0]["name"], "Bo");
    let fight = run("fight Bo --wake")["id"].as_str().unwrap().to_owned();
    system.kill(&pirate);
    for (line, pointer, expected) in [
        (&*format!("chase {fight} 4"), "/sector_id", json!(4)),
        ("hold Ada --for 3m --label talks", "/replaced_count", json!(0)),
        ("hold Ada --for 4m --label talks", "/replaced_count", json!(1)),
        (
            "direct --npc Ada train --here --for 1h --key drill --priority -1 --reserved",
            "/npc_count",
            json!(1),
        ),
        ("orders Ada", "/1/reserved", json!(true)),
        ("move 3 Ada", "/0/activity_label", json!("talks")),
        ("forecast --npc Ada --for 30m", "/moves/0/activity", json!("train")),
        ("forecast --sector 4", "/moves/0/at", json!("2030-01-07T00:02:00Z")),
        ("data Ada", "", json!({})),
        (r#"data Ada {"hp":42,"mood":"sour"}"#, "", json!({"hp": 42, "mood": "sour"})),
        (r#"data Ada {"mood":null}"#, "", json!({"hp": 42})),
        ("get npc Ada", "/data/hp", json!(42)),
        (&format!("respawn {pirate}"), "/respawn_eligible_at", Value::Null),
        ("flags --region line1 --set storm --set fair", "", json!(["fair", "storm"])),
        ("flags --region line1 --clear fair", "", json!(["storm"])),
        ("flags --npc Ada --set wounded", "", json!(["wounded"])),
        ("flags --region line1", "", json!(["storm"])),
        ("flags --npc Ada", "", json!(["wounded"])),
    ] {
        assert_eq!(run(line).pointer(pointer), Some(&expected), "{line}");
    }

    let table = |line: &str| {
        Vec::from_iter(npcctl(line).ok().lines().map(|row| Vec::from_iter(row.split_whitespace()).join(" ")))
    };
    assert_eq!(
        table("orders Ada")[1..],
        [
            "hold 0 - talks here 2030-01-07T00:00:00Z 2030-01-07T00:04:00Z npc leading -",
            "drill -1 train - here 2030-01-07T00:00:00Z 2030-01-07T01:00:00Z npc reserved -",
        ]
    );
    assert_eq!(
        table("forecast --npc Ada --for 30m")[1..],
        ["2030-01-07T00:04:00Z Ada 3 3 - - train -", "That is every move until 2030-01-07T00:30:00Z."]
    );
    assert!(table("list npcs --name Bo")[1].starts_with("Bo - line1 2 4 commute - engaged_pending_arrival"));
    assert_eq!(table("flags --region line1"), ["storm"]);
    assert_eq!(run("stand-down --npc Ada --key hold"), json!({"npc_count": 1, "cleared_count": 1}));
    assert!(npcctl("data Ada [1]").error().contains("the patch must be a JSON object"));
    assert!(npcctl("data Ada {} --etag 1").error().contains("ETAG_MISMATCH"));
    assert_mirrored(&system);
}
