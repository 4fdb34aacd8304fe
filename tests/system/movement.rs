use npc_core::Span;
use npc_launcher::Signal;

use crate::prelude::*;

fn commuter(home: i32, work: i32) -> Value {
    person(
        "Ada",
        "CIVILIAN",
        home,
        json!([block("08:00", "12:00", "work_station", work), block("13:00", "17:00", "work_station", work)]),
    )
}

fn hops(system: &System, npc: &Npc) -> Vec<i32> {
    let events = system
        .events_of(&npc.id)
        .into_iter()
        .filter(|event| event.movement.is_some() && event.from_sector_id != event.sector_id);
    events.filter_map(|event| event.sector_id).collect()
}

#[test]
fn a_restart_inside_an_uncovered_hour_changes_nothing() {
    let [(through, _), (restarted, _)] =
        [(); 2].map(|()| System::with(line(4, json!({"npcs": [commuter(1, 4)]}))));
    through.walk_to("12:30");
    restarted.move_clock(span("12h 30m"));
    let _scheduler = restarted.scheduler(&[]);
    restarted.ok(msg!(AdvanceClockRequest { duration: duration("0s"), wait: true }));
    assert_eq!(state(&through.named("Ada")), (None, Personal, OffDuty));
    assert_eq!(through.npcs(), restarted.npcs());
}

fn world_with_a_recruit() -> (System, String) {
    let (system, _) = System::with(line(6, json!({"rosters": [roster("marshal", 3, 1)]})));
    system.ok(msg!(DeleteNpcRequest { id: system.seated("marshal", 0).id }));
    system.tick();
    let recruit = system.seated("marshal", 0);
    assert_eq!(recruit.lifecycle_stage(), NpcLifecycleStage::Recruit);
    (system, recruit.id)
}

fn graduations(system: &System) -> Vec<(String, npc_core::Time)> {
    system
        .events_like(EventKind::NpcGraduated)
        .into_iter()
        .map(|event| (event.npc_id, time(event.at)))
        .collect()
}

#[test]
fn a_recruit_graduates_once_on_day_seven_though_the_scheduler_restarts_daily() {
    let (system, recruit) = world_with_a_recruit();
    for _ in 0..9 {
        let mut scheduler = system.scheduler(&[]);
        system.ok(msg!(AdvanceClockRequest { duration: duration("23h"), wait: true }));
        scheduler.process.stop(Signal::SIGKILL).unwrap();
    }
    assert_eq!(graduations(&system), [(recruit, at("7d 00:00"))]);
}

#[test]
fn fourteen_days_down_give_one_graduation_and_a_few_events() {
    let (system, recruit) = world_with_a_recruit();
    system.advance("14d");
    assert_eq!(graduations(&system), [(recruit.clone(), at("7d 00:00"))]);
    let moves = system.events_like(EventKind::NpcMoved);
    assert!(
        moves.len() <= 3 && moves.iter().all(|event| event.movement.as_ref().unwrap().caught_up),
        "{moves:?}"
    );
    assert_eq!(system.npc(&recruit).lifecycle_stage(), NpcLifecycleStage::Active);
}

#[test]
fn a_route_through_a_hub_is_flown_in_order_on_a_fast_clock() {
    let spoke = |id| json!({"sector_id": id, "warps": [1]});
    let sectors = json!([{"sector_id": 1, "warps": [2, 3, 4]}, spoke(2), spoke(3), spoke(4)]);
    let npc = person("Ada", "LAW_ENFORCEMENT", 1, json!([patrol("00:00", "24:00", &[2, 3, 4])]));
    let (system, _) = System::with(line(4, json!({"sectors": sectors, "npcs": [npc]})));
    // What a tick every second sees of a clock at 144 times.
    (0..50).for_each(|_| system.advance("144s"));
    let (ada, visited) = (system.named("Ada"), hops(&system, &system.named("Ada")));
    let waypoints: Vec<_> = visited.iter().copied().step_by(2).collect();
    assert_eq!(waypoints.len(), 10);
    assert!(waypoints.windows(2).all(|pair| pair[1] == (pair[0] - 1) % 3 + 2), "{visited:?}");
    assert!(visited.iter().skip(1).step_by(2).all(|&sector| sector == 1), "{visited:?}");
    assert!(
        system
            .events_of(&ada.id)
            .iter()
            .filter_map(|event| event.movement.as_ref())
            .all(|movement| movement.current_activity() == Patrol)
    );

    let _scheduler = system.scheduler(&[]);
    system.ok(msg!(UpdateClockRequest { clock: msg!(Clock { mode: ClockMode::Scaled, factor: 144.0 }) }));
    eventually("a scaled clock to move the patrol on", || hops(&system, &ada).len() > visited.len());
}

#[test]
fn with_no_path_an_npc_is_stranded_with_one_event_until_a_path_opens() {
    let (system, region) = System::with(line(4, json!({"npcs": [commuter(1, 4)]})));
    system.jump_to("08:01");
    system.ok(msg!(UpdateMapRequest { region_id: &region.id, remove_warps: vec![warp(2, 3)] }));
    system.jump_to("2d 09:00");
    system.ok(msg!(UpdateMapRequest { region_id: &region.id, add_warps: vec![warp(4, 1)] }));
    let ada = system.named("Ada");
    assert_eq!(state(&ada), (Some(2), ErrorStranded, OffDuty));
    assert_eq!(system.events_like(EventKind::NpcStranded).len(), 1);
    assert_eq!(
        system.all(msg!(ListNpcsRequest { needs_help: true }), |page| page.npcs),
        std::slice::from_ref(&ada)
    );
    assert_eq!(
        system.ok(msg!(ExplainNpcRequest { npc_id: &ada.id })).why,
        "No path leads from sector 2 to sector 4. It is in sector 2."
    );
    assert_eq!(system.refused(msg!(RecoverNpcRequest { npc_id: &ada.id })), Reason::NoPath);

    system.ok(msg!(UpdateMapRequest { region_id: &region.id, add_warps: vec![warp(2, 4)] }));
    system.advance("1m");
    assert_eq!(state(&system.named("Ada")), (Some(4), WorkStation, OnDuty));
    assert_eq!(system.events_like(EventKind::NpcRecovered).len(), 1);
}

#[test]
fn an_operator_recovers_a_stranded_npc() {
    let (system, region) = System::with(line(4, json!({"npcs": [commuter(1, 4)]})));
    let id = system.named("Ada").id;
    assert_eq!(system.refused(msg!(RecoverNpcRequest { npc_id: &id })), Reason::NpcNotStranded);
    system.jump_to("09:00");
    system.ok(msg!(UpdateMapRequest { region_id: &region.id, remove_warps: vec![warp(4, 3)] }));
    system.jump_to("12:30");
    assert_eq!(state(&system.npc(&id)), (Some(4), ErrorStranded, OffDuty));
    assert_eq!(
        state(&system.ok(msg!(RecoverNpcRequest { npc_id: &id })).npc.unwrap()),
        (None, Personal, OffDuty)
    );
}

#[test]
fn a_sector_in_use_cannot_be_removed_and_the_refusal_names_its_user() {
    let flier = person("Ada", "LAW_ENFORCEMENT", 1, json!([patrol("06:00", "14:00", &[1, 4])]));
    let (system, region) =
        System::with(line(6, json!({"rosters": [roster("marshal", 0, 5)], "npcs": [flier]})));
    for (sector, user) in [(4, "NPC Ada"), (5, "lodging terran_federation barracks 5")] {
        let status = system
            .call(msg!(UpdateMapRequest { region_id: &region.id, remove_sector_ids: vec![sector] }))
            .unwrap_err();
        assert!(
            npc_api::reason_of(&status) == Some(Reason::InUse) && status.message().contains(user),
            "{status:?}"
        );
    }
    assert_eq!(
        system
            .ok(msg!(UpdateMapRequest { region_id: &region.id, remove_sector_ids: vec![6] }))
            .region
            .unwrap()
            .sector_count,
        5
    );
}

#[test]
fn an_npc_that_cannot_be_processed_is_reported_and_the_rest_move() {
    let give_ada = |body: &str| {
        format!(
            "WITH copy AS (INSERT INTO schedules SELECT gen_random_uuid(), {body} FROM schedules
                 WHERE id = (SELECT schedule_id FROM npc_characters WHERE name = 'Ada') RETURNING id)
             UPDATE npc_characters SET schedule_id = copy.id FROM copy WHERE name = 'Ada'"
        )
    };
    for damage in [
        &give_ada("'{\"blocks\": 7}'"),
        &give_ada("jsonb_set(body, '{blocks,0,end_minute}', '9999')"),
        &give_ada("jsonb_set(body, '{blocks,0,location_ref}', '7')"),
        "UPDATE npc_characters SET schedule_id = gen_random_uuid() WHERE name = 'Ada'",
        "UPDATE npc_characters SET career = '\"broken\"' WHERE name = 'Ada'",
        "UPDATE npc_positions SET plan = 'junk' FROM npc_characters WHERE id = npc_id AND name = 'Ada'",
    ] {
        let mut other = commuter(1, 4);
        other["name"] = json!("Bo");
        let (system, _) = System::with(line(4, json!({"npcs": [commuter(1, 4), other]})));
        let ada = system.named("Ada");
        system.sql().run(damage);
        assert!(
            system.npc(&ada.id).set_aside_reason.contains("stored") || damage.contains("plan"),
            "{damage}"
        );
        system.jump_to("09:00");
        assert_eq!(state(&system.named("Bo")), (Some(4), WorkStation, OnDuty));
        assert!(system.npc(&ada.id).set_aside_reason.contains("stored"), "{damage}");
        assert_eq!(
            Vec::from_iter(system.events_like(EventKind::NpcSetAside).into_iter().map(|event| event.npc_id)),
            [&*ada.id]
        );
        assert_eq!(
            Vec::from_iter(system.violations().into_iter().map(|violation| violation.npc_id)),
            [&*ada.id]
        );
        assert_eq!(system.ok(GetStatusRequest {}).set_aside_npcs, 1);
        assert!(system.npcctl(&["check"]).error().contains("1 violation in 1 region"));

        system.ok(msg!(UpdateNpcRequest {
            npc: Npc { etag: String::new(), ..ada.clone() },
            update_mask: mask(&["daily_schedule"])
        }));
        if !system.npc(&ada.id).set_aside_reason.is_empty() {
            system.ok(msg!(RecoverNpcRequest { npc_id: &ada.id }));
        }
        system.advance("5m");
        assert_eq!(state(&system.npc(&ada.id)), (Some(4), WorkStation, OnDuty), "{damage}");
    }
}

#[test]
fn a_region_whose_work_fails_does_not_hold_up_the_others() {
    let (mut system, broken) = System::with(line(4, json!({"npcs": [commuter(1, 4)]})));
    system.provision(line_from(
        11,
        4,
        json!({"npcs": [person("Bo", "CIVILIAN", 11, json!([block("08:00", "12:00", "dine", 12)]))]}),
    ));
    system.sql().run(&format!("UPDATE regions SET alarm = '7' WHERE id = '{}'", broken.id));
    system.jump_to("09:00");
    assert_eq!(
        (system.named("Ada").current_activity(), system.named("Bo").current_activity()),
        (Personal, Dine)
    );
    assert_eq!(
        Vec::from_iter(system.violations().into_iter().map(|it| (it.invariant, it.region_id))),
        [("readable".to_owned(), broken.id)]
    );
    system.expects_damage = true;
}

#[test]
fn a_patroller_that_is_repaired_in_a_large_region_moves_again() {
    let flier = person(
        "Ada",
        "LAW_ENFORCEMENT",
        1,
        json!([patrol("00:00", "01:00", &[1, 3]), patrol("01:00", "09:00", &[1, 3])]),
    );
    let (system, region) = System::with(line(3, json!({"rosters": [roster("marshal", 400, 1)]})));
    let id = system
        .ok(msg!(CreateNpcRequest { npc: Npc { home_region_id: region.id, ..spelt(flier) } }))
        .npc
        .unwrap()
        .id;
    system.sql().run("UPDATE npc_characters SET npc_social_affinity = '7' WHERE name = 'Ada'");
    system.ok(msg!(AwardMedalRequest { npc_id: &id, medal_id: "star" }));
    system.jump_to("02:00");
    assert!(!system.npc(&id).set_aside_reason.is_empty());
    system.ok(msg!(UpdateNpcRequest { npc: msg!(Npc { id: &id, title: "Mended" }) }));
    system.jump_to("02:30");
    assert!(time(system.npc(&id).last_seen_at) > at("02:15"));
}

#[test]
fn a_paused_region_stands_still_and_catches_up_when_resumed() {
    let (system, region) = System::with(line(4, json!({"npcs": [commuter(1, 4)]})));
    system.ok(msg!(PauseRegionRequest { region_id: &region.id }));
    system.move_clock(Span::hours(9));
    assert!(system.fresh_ticker().run_once().unwrap().regions.is_empty());
    // What a call starts is dated by the clock.
    assert_eq!(
        time(system.ok(msg!(CreateNpcRequest { npc: civilian("Bo", &region) })).npc.unwrap().spawned_at),
        at("09:00")
    );
    system.ok(msg!(ResumeRegionRequest { region_id: &region.id }));
    system.tick();
    assert_eq!(state(&system.named("Ada")), (Some(4), WorkStation, OnDuty));
}

#[test]
fn the_clock_never_runs_backwards() {
    let system = System::with_args(&["--initial-time", "2999-01-01"]);
    assert_eq!(
        system.refused(msg!(UpdateClockRequest { clock: msg!(Clock { mode: ClockMode::Real }) })),
        Reason::ClockAhead
    );
    assert_eq!(
        system.faulty_fields(msg!(AdvanceClockRequest {
            duration: prost_types::Duration { seconds: -1, nanos: 0 }
        })),
        ["duration"]
    );
    let real = System::with_args(&["--initial-clock", "real", "--initial-time", "2020-01-01"]);
    assert_eq!(real.refused(msg!(AdvanceClockRequest { duration: duration("1m") })), Reason::ClockIsReal);
}

#[test]
fn a_hop_costs_no_statement_of_its_own_and_an_idle_tick_costs_the_same_at_any_size() {
    let counts = [3, 240].map(|seats| {
        let (system, _) = System::with(line(20, json!({"rosters": [roster("marshal", seats, 10)]})));
        system.jump_to("06:20");
        system.advance("10m");
        let statements = |work: &dyn Fn()| {
            let before = system.store.statement_count();
            work();
            system.store.statement_count() - before
        };
        system.move_clock(span("10m"));
        (
            statements(&|| assert!(system.ticker.run_once().unwrap().moves >= seats as usize / 6)),
            statements(&|| system.tick()),
        )
    });
    assert_eq!(counts[0], counts[1]);
}

#[test]
fn a_region_that_is_on_time_shares_no_batch_with_one_that_is_catching_up() {
    let (system, late) = System::with(line(4, json!({"npcs": [commuter(1, 4)]})));
    let on_time = system.provision(line_from(11, 4, json!({"npcs": [commuter(11, 14)]})));
    system.ok(msg!(PauseRegionRequest { region_id: &late.id }));
    system.jump_to("1d 08:00");
    system.ok(msg!(ResumeRegionRequest { region_id: &late.id }));
    system.move_clock(span("1m"));
    let batch = |ticker: &npc_scheduler::Ticker| {
        ticker.run_once().unwrap().regions.iter().map(ToString::to_string).collect::<Vec<_>>()
    };
    let mut holder = system.sql();
    holder.run("BEGIN; SELECT FROM regions WHERE name = 'line1' FOR UPDATE");
    assert_eq!(batch(&system.ticker), [&*on_time.id], "one that another holds is passed over");
    holder.run("COMMIT");
    system.move_clock(span("1m"));
    assert_eq!([batch(&system.ticker), batch(&system.ticker)], [[late.id], [on_time.id]]);
}
