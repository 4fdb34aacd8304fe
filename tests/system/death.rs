use npc_launcher::Signal;

use crate::prelude::*;

fn deaths(system: &System) -> Vec<Death> {
    system.all(msg!(ListDeathsRequest { page_size: 2 }), |page| page.deaths)
}

fn primaries(system: &System, shift: i32) -> Vec<Npc> {
    system
        .npcs()
        .into_iter()
        .filter(|npc| npc.duty_role.starts_with("primary_") && npc.seat.is_some_and(|seat| seat % 3 == shift))
        .collect()
}

#[test]
fn a_dead_marshal_is_logged_relieved_at_once_and_succeeded_by_a_recruit() {
    let (system, _) = System::with(line(5, json!({"rosters": [roster("marshal", 6, 1)]})));
    system.jump_to("07:00");
    let ([first, backup], player) = ([0, 3].map(|seat| system.seated("marshal", seat)), new_id());
    assert_eq!([&*first.duty_role, &*backup.duty_role], ["primary_marshal", "backup_marshal"]);
    system.ok(msg!(AssignShipRequest {
        npc_id: &first.id,
        ship_id: new_id(),
        hull_class: HullClass::NpcOnly
    }));
    let fight = system.fight(&first.id);
    let death = system
        .ok(msg!(ReportDeathRequest {
            npc_id: &first.id,
            destruction_cause: DestructionCause::Combat,
            killed_by_player_id: &player
        }))
        .death
        .unwrap();
    assert_eq!(
        (Some(death.sector_id), time(death.killed_at), &death.npc_name, &*death.role),
        (first.current_sector_id, at("07:00"), &first.name, "marshal")
    );

    let dead = system.npc(&first.id);
    assert_eq!(
        (dead.status(), dead.lifecycle_stage(), dead.current_sector_id),
        (NpcStatus::Kia, NpcLifecycleStage::Kia, None)
    );
    assert_eq!([dead.ship_id, dead.engagement_id, dead.home_barracks_id], ["", "", ""]);
    assert_eq!(system.npc(&backup.id).duty_role, "primary_marshal", "before any tick");
    assert_eq!(
        system.ok(msg!(GetEngagementRequest { id: fight.id })).engagement.unwrap().state(),
        EngagementState::Resolved
    );

    system.tick();
    let second = system.seated("marshal", 0);
    assert_eq!(
        (&second.mentor_id, &system.npc(&first.id).replaced_by_id, &*second.duty_role),
        (&first.id, &second.id, "backup_marshal")
    );
    assert_eq!(
        second.stat_modifiers,
        Some(StatModifiers { combat_percent: -20, scanner_range: 0, is_trainee: true })
    );
    system.kill(&second.id);
    system.tick();
    let line = [first.id, second.id, system.seated("marshal", 0).id];
    for id in &line {
        assert_eq!(
            Vec::from_iter(
                system
                    .ok(msg!(GetSuccessionRequest { npc_id: id }))
                    .chain
                    .into_iter()
                    .map(|link| link.npc_id)
            ),
            line
        );
    }
    assert_eq!(system.ok(msg!(CountDeathsRequest { killed_by_player_id: player })).count, 1);
}

#[test]
fn a_pirate_returns_once_as_himself_under_three_schedulers() {
    let (system, _) = System::with(line(3, json!({"rosters": [roster("pirate_captain", 1, 2)]})));
    let pirate = system.seated("pirate_captain", 0);
    system.ok(msg!(AwardMedalRequest { npc_id: &pirate.id, medal_id: "skull" }));
    system.jump_to("07:00");
    system.kill(&pirate.id);
    let _schedulers = [(); 3].map(|()| system.scheduler(&[]));
    for _ in 0..3 {
        system.ok(msg!(AdvanceClockRequest { duration: duration("8m"), wait: true }));
    }
    let back = system.npcs();
    assert_eq!(
        (back.len(), &back[0].id, back[0].lifecycle_stage(), back[0].destroyed_at),
        (1, &pirate.id, NpcLifecycleStage::Decorated, None)
    );
    assert_eq!(
        Vec::from_iter(
            system.events_like(EventKind::NpcRespawned).iter().map(|event| (time(event.at), event.sector_id))
        ),
        [(at("07:15"), Some(2))]
    );
}

#[test]
fn a_respawn_keeps_its_time_when_the_scheduler_is_killed() {
    let (system, _) = System::with(line(3, json!({"rosters": [roster("pirate_captain", 1, 2)]})));
    let (id, mut scheduler) = (system.seated("pirate_captain", 0).id, system.scheduler(&[]));
    let wait = |by| system.ok(msg!(AdvanceClockRequest { duration: duration(by), wait: true }));
    wait("12h");
    system.kill(&id);
    wait("10m");
    scheduler.process.stop(Signal::SIGKILL).unwrap();
    let _scheduler = system.scheduler(&[]);
    wait("4m 59s");
    assert_eq!(system.npc(&id).status(), Respawning);
    wait("1s");
    assert_eq!(system.npc(&id).status(), OnDuty);
}

#[test]
fn a_primary_and_its_backup_die_at_once_and_the_shift_has_one_living_primary() {
    let (system, _) = System::with(line(3, json!({"rosters": [roster("marshal", 9, 1)]})));
    let (_second, other) = system.another_registry(&[]);
    for _ in 0..8 {
        let mut shift = [0, 3, 6].map(|seat| system.seated("marshal", seat));
        shift.sort_by_key(|npc| (npc.duty_role != "primary_marshal", time(npc.spawned_at), npc.id.clone()));
        at_once(2, |index| [&system.api, &other][index].kill(&shift[index].id));
        assert_eq!(Vec::from_iter(primaries(&system, 0).into_iter().map(|npc| npc.id)), [&*shift[2].id]);
        system.advance("1m");
    }
}

#[test]
fn a_death_counts_once_for_ever() {
    let (system, _) = System::with(line(3, json!({"rosters": [roster("pirate_captain", 1, 2)]})));
    let id = system.seated("pirate_captain", 0).id;
    let report = msg!(ReportDeathRequest {
        npc_id: &id,
        destruction_cause: DestructionCause::Combat,
        request_id: new_id(),
        combat_log_id: new_id()
    });
    let first = system.ok(report.clone());
    assert_eq!(first.death.as_ref().unwrap().sector_id, 2, "a death with no sector records the home sector");
    system.advance("1h");
    system.sql().run("DELETE FROM answered_requests");
    for repeat in [
        ReportDeathRequest { combat_log_id: String::new(), ..report.clone() },
        ReportDeathRequest { request_id: new_id(), ..report.clone() },
    ] {
        assert_eq!(system.ok(repeat), first);
    }
    assert_eq!((deaths(&system).len(), system.npc(&id).status()), (1, OffDuty));
    system.ok(msg!(DeleteNpcRequest { id: id }));
    assert_eq!(system.ok(ReportDeathRequest { request_id: String::new(), ..report }), first);
}

#[test]
fn the_log_is_queried_by_each_filter_and_survives_its_region() {
    let spec = line(3, json!({"rosters": [roster("marshal", 3, 1), roster("pirate_captain", 1, 3)]}));
    let (system, region) = System::with(spec.clone());
    let founders = system.npcs();
    for npc in &founders {
        system.kill(&npc.id);
        system.advance("1h");
    }
    let logged = deaths(&system);
    assert_eq!(
        Vec::from_iter(logged.iter().map(|death| time(death.killed_at))),
        ["03:00", "02:00", "01:00", "00:00"].map(at)
    );
    system.ok(msg!(DeleteRegionRequest { id: &region.id, force: true }));
    assert_eq!(deaths(&system), logged);
    for (filter, count) in [
        (msg!(CountDeathsRequest { region_id: &region.id }), 4),
        (msg!(CountDeathsRequest { faction_code: "pirates" }), 1),
        (msg!(CountDeathsRequest { role: "marshal" }), 3),
        (msg!(CountDeathsRequest { npc_id: &founders[0].id }), 1),
        (msg!(CountDeathsRequest { start_time: stamp("01:00"), end_time: stamp("03:00") }), 2),
    ] {
        assert_eq!(system.ok(filter).count, count);
    }
    assert_ne!(
        system.provision(spec).id,
        region.id,
        "a new region of the same name has no part in that history"
    );
}
