//! Directives and affinity, and what `ExplainNpc` says of them.

use crate::prelude::*;

fn explain(system: &System, id: &str) -> ExplainNpcResponse {
    system.ok(msg!(ExplainNpcRequest { npc_id: id }))
}

fn order(sector: i32, starts: &str, ends: &str) -> Directive {
    let place = msg!(LocationRef { sector_id: sector });
    msg!(Directive {
        activity: Socialize,
        location_type: LocationType::Sector,
        location_ref: place,
        starts_at: stamp(starts),
        ends_at: stamp(ends),
        reason: "Founding Day"
    })
}

#[test]
fn a_festival_gathers_a_roster_and_lets_it_go() {
    let [(system, _), (ordinary, _)] =
        [(); 2].map(|()| System::with(line(9, json!({"rosters": [roster("marshal", 6, 1)]}))));
    assert_eq!(
        system
            .ok(msg!(SetDirectiveRequest {
                roster_id: system.roster("marshal").id,
                directive: order(9, "10:00", "12:00")
            }))
            .npc_count,
        6
    );
    system.jump_to("09:00");
    let id = system.seated("marshal", 0).id;
    let before = explain(&system, &id);
    assert_eq!(
        (before.cause(), &*before.next, time(before.next_at)),
        (Cause::Schedule, "A directive sends it to socialize.", at("10:00"))
    );

    for world in [&system, &ordinary] {
        world.jump_to("10:30");
        world.kill(&world.seated("marshal", 1).id);
    }
    system.jump_to("11:00");
    assert_eq!(
        system.ok(msg!(GetSectorPresenceRequest { sector_id: 9 })).npcs.len(),
        6,
        "a recruit who joins meanwhile comes too"
    );
    let during = explain(&system, &id);
    assert_eq!(
        (during.cause(), &*during.why, time(during.next_at)),
        (
            Cause::Directive,
            "A directive (Founding Day) sent its roster to socialize in sector 9. It is in sector 9.",
            at("12:00")
        )
    );

    system.jump_to("15:30");
    ordinary.jump_to("15:30");
    assert_eq!(
        explain(&system, &id).why,
        "Its schedule has train from 15:00 to 17:00, in sector 1. It is in sector 1."
    );
    for seat in 0..6 {
        let (npc, usual) = (system.seated("marshal", seat), ordinary.seated("marshal", seat));
        assert_eq!((npc.directive, npc.status), (None, usual.status));
    }
}

#[test]
fn an_engagement_outranks_a_directive_and_a_directive_needs_a_way_back() {
    let (system, region) = System::with(line(4, json!({"npcs": [officer("Ada", 1)]})));
    let id = system.named("Ada").id;
    system.ok(msg!(UpdateMapRequest { region_id: region.id, remove_warps: vec![warp(4, 3)] }));
    assert_eq!(
        system.refused(msg!(SetDirectiveRequest { npc_id: &id, directive: order(4, "00:00", "05:00") })),
        Reason::NoPath
    );
    let fight = system.fight(&id);
    system.ok(msg!(SetDirectiveRequest { npc_id: &id, directive: order(3, "00:00", "05:00") }));
    system.advance("10m");
    assert_eq!(explain(&system, &id).cause(), Cause::Engagement);
    system.ok(msg!(ResolveEngagementRequest { engagement_id: fight.id }));
    system.advance("10m");
    assert_eq!(state(&system.npc(&id)), (Some(3), Socialize, OffDuty));
    system.ok(msg!(ClearDirectiveRequest { npc_id: &id }));
    system.advance("10m");
    assert_eq!(state(&system.npc(&id)), (Some(1), Patrol, OnDuty));
}

#[test]
fn allies_meet_and_rivals_do_not_wherever_there_is_a_second_venue() {
    let local = |name: &str, home: i32, starts: &str, ties: Value| {
        let mut npc = person(
            name,
            "CIVILIAN",
            home,
            json!([{"start_minute": starts, "end_minute": "22:00", "activity": "socialize", "location_type": "social"}]),
        );
        npc["npc_social_affinity"] = ties;
        npc
    };
    let npcs = [
        local("Ada", 1, "18:00", json!({"allies": ["Bo"], "rivals": ["Cy"]})),
        local("Bo", 6, "18:30", json!({})),
        local("Cy", 1, "18:00", json!({})),
    ];
    let (system, region) = System::with(line(
        6,
        json!({"stations": [{"station_id": "west", "sector_id": 2}, {"station_id": "east", "sector_id": 5}], "npcs": npcs}),
    ));
    let places = || ["Ada", "Bo", "Cy"].map(|name| system.named(name).current_sector_id.unwrap());
    for day in 0..4 {
        system.jump_to(&format!("{day}d 20:00"));
        assert!(places()[0] == places()[1] && places()[0] != places()[2], "{:?}", places());
    }
    let why = |name| explain(&system, &system.named(name).id).why;
    assert!(
        why("Ada").contains("It meets its ally Bo there. It avoids its rival Cy, who goes to sector"),
        "{}",
        why("Ada")
    );
    assert!(why("Bo").contains("its ally Ada") && why("Cy").contains("avoids its rival Ada"));

    system.ok(msg!(UpdateMapRequest { region_id: region.id, remove_station_ids: vec!["east".to_owned()] }));
    system.advance("1d");
    assert!(places() == [2; 3] && why("Cy").contains("cannot avoid its rival Ada"));
}

#[test]
fn an_empty_roster_is_refused_an_order_that_would_strand_its_recruits() {
    let (system, region) = System::with(line(3, json!({"rosters": [roster("marshal", 0, 1)]})));
    system.ok(msg!(UpdateMapRequest { region_id: region.id, remove_warps: vec![warp(2, 3)] }));
    let order = |sector: &str| {
        system.npcctl(&["direct", "--roster", "line1/marshal", "dine", "--sector", sector, "--for", "1h"])
    };
    assert!(order("3").error().contains("has no way to sector 3"));
    order("2").ok();
}

#[test]
fn allies_who_are_applied_during_a_social_block_meet_in_it() {
    let stations = [1, 3, 5].map(|id| json!({"station_id": format!("inn{id}"), "sector_id": id}));
    let drinker = |name: &str, home, affinity| {
        let social =
            json!({"start_minute": 0, "end_minute": 600, "activity": "socialize", "location_type": "social"});
        let mut npc = person(name, "CIVILIAN", home, json!([social]));
        npc["npc_social_affinity"] = affinity;
        npc
    };
    let pair = |n| {
        [
            drinker(&format!("Ada{n}"), 1, json!({"allies": [format!("Bo{n}")]})),
            drinker(&format!("Bo{n}"), 5, json!({})),
        ]
    };
    let (system, _) =
        System::with(line(5, json!({"stations": stations, "npcs": Vec::from_iter((0..8).flat_map(pair))})));
    system.jump_to("00:20");
    for n in 0..8 {
        let [ada, bo] = ["Ada", "Bo"].map(|name| state(&system.named(&format!("{name}{n}"))));
        assert_eq!((ada, ada.1), (bo, Socialize));
    }
}

#[test]
fn an_order_to_several_npcs_ends_the_ones_that_it_replaces() {
    let (system, _) = System::with(line(3, json!({"npcs": [officer("Ada", 1), officer("Bo", 1)]})));
    let order = |whom: &[&str]| {
        system.npcctl(&[&["direct", "dine", "--for", "1h", "-o", "json"], whom].concat()).json()
    };
    order(&["--npc", "Ada"]);
    assert_eq!(order(&["--npc", "Ada", "--npc", "Bo"]), json!({"npc_count": 2, "replaced_count": 1}));
    let ended = system.events_like(EventKind::DirectiveEnded);
    assert_eq!(
        Vec::from_iter(ended.iter().map(|event| &*event.headline)),
        ["Ada had an order replaced by another"]
    );
}
