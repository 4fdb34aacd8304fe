//! Dispatch, leases and squads.

use crate::prelude::*;

fn offence(sector: i32, size: i32) -> RequestResponseRequest {
    msg!(RequestResponseRequest { sector_id: sector, faction_code: POLICE, squad_size: size })
}

fn respond(system: &Api, sector: i32, size: i32) -> Engagement {
    system.ok(offence(sector, size)).engagement.unwrap()
}

fn names(system: &System, engagement: &Engagement) -> Vec<String> {
    engagement.npc_ids.iter().map(|id| system.npc(id).name).collect()
}

fn reread(system: &System, engagement: &Engagement) -> Engagement {
    system.ok(msg!(GetEngagementRequest { id: &engagement.id })).engagement.unwrap()
}

#[test]
fn the_nearest_are_sent_travel_and_engage_on_arrival() {
    let off_duty = person("Diner", "LAW_ENFORCEMENT", 7, json!([block("00:00", "24:00", "dine", 7)]));
    let clerk = person("Clerk", "STATION_OFFICIAL", 7, json!([block("00:00", "24:00", "work_station", 7)]));
    let (system, _) = System::with(line(
        14,
        json!({"npcs": [officer("Six", 1), officer("Five", 2), officer("Two", 9), officer("Three", 4), off_duty, clerk]}),
    ));
    let engagement = respond(&system, 7, 2);
    assert_eq!(names(&system, &engagement), ["Two", "Three"]);
    assert_eq!(state(&system.named("Two")), (Some(9), Commute, EngagedPendingArrival));
    assert_eq!(names(&system, &respond(&system, 7, 9)), ["Five"], "too few in range give a smaller squad");
    system.advance("2m");
    assert_eq!(state(&system.named("Two")), (Some(7), Engaged, NpcStatus::Engaged));
    assert_eq!(system.named("Three").status(), EngagedPendingArrival);
    system.ok(msg!(ConfirmArrivalRequest { engagement_id: &engagement.id }));
    assert_eq!(state(&system.named("Three")), (Some(7), Engaged, NpcStatus::Engaged));
}

#[test]
fn of_two_offences_at_once_one_gets_the_officer_and_the_other_waits_its_turn() {
    let (system, _) = System::with(line(3, json!({"npcs": [officer("Ada", 2)]})));
    let (_second, other) = system.another_registry(&[]);
    let mut both = at_once(2, |index| respond([&system.api, &other][index], [1, 3][index], 1));
    both.sort_by_key(|engagement| engagement.npc_ids.len());
    assert_eq!([both[0].state(), both[1].state()], [EngagementState::Waiting, EngagementState::Active]);
    system.advance("30s");
    let younger = respond(&system, 2, 1);
    system.ok(msg!(ResolveEngagementRequest { engagement_id: &both[1].id }));
    system.jump_to("00:01");
    assert_eq!(names(&system, &reread(&system, &both[0])), ["Ada"]);

    system.jump_to("00:15:29");
    assert_eq!(reread(&system, &younger).state(), EngagementState::Waiting);
    system.jump_to("00:20");
    assert_eq!(time(reread(&system, &younger).ended_at), at("00:15:30"));
    assert_eq!(system.events_like(EventKind::EngagementExpired).len(), 1);
}

#[test]
fn a_lease_frees_its_npcs_unless_it_is_extended() {
    let (system, _) = System::with(line(3, json!({"npcs": [officer("Ada", 2)]})));
    let engagement = respond(&system, 2, 1);
    system.jump_to("00:50");
    system.ok(msg!(ExtendEngagementRequest { engagement_id: &engagement.id }));
    system.jump_to("01:49");
    assert_eq!(system.named("Ada").status(), NpcStatus::Engaged);
    system.jump_to("01:50");
    assert_eq!(
        (system.named("Ada").status(), reread(&system, &engagement).state()),
        (OnDuty, EngagementState::Expired)
    );
    assert_eq!(
        system.refused(msg!(ExtendEngagementRequest { engagement_id: &engagement.id })),
        Reason::EngagementNotActive
    );
}

#[test]
fn squads_match_positions_at_every_read() {
    let mut marshals = roster("marshal", 9, 1);
    marshals["schedule_template"] = json!({"blocks": [patrol("00:00", "08:00", &[1, 3])]});
    let (system, _) = System::with(line(3, json!({"rosters": [marshals]})));
    let mut largest = 0;
    for minute in 0..30 {
        if minute == 15 {
            system.kill(&system.seated("marshal", 0).id);
        }
        for sector in 1..=3 {
            let GetSectorPresenceResponse { npcs, squads, .. } =
                system.ok(msg!(GetSectorPresenceRequest { sector_id: sector }));
            assert_eq!(
                npcs,
                Vec::from_iter(system.npcs().into_iter().filter(|npc| npc.current_sector_id == Some(sector)))
            );
            let patrolling: Vec<_> = npcs
                .iter()
                .filter(|npc| npc.current_activity() == Patrol)
                .map(|npc| npc.id.clone())
                .collect();
            assert_eq!(
                Vec::from_iter(squads.iter().flat_map(|squad| squad.npc_character_ids.clone())),
                patrolling
            );
            for squad in squads {
                assert_eq!(
                    (squad.ship_count as usize, squad.wanted_threshold, &*squad.squad_kind),
                    (patrolling.len(), Some(-500), "marshal")
                );
                largest = largest.max(squad.ship_count);
            }
        }
        system.advance("1m");
    }
    assert!(largest >= 2);
}

#[test]
fn a_call_that_does_not_fit_the_npcs_state_is_refused_and_changes_nothing() {
    let sleeper = person("Sleeper", "CIVILIAN", 1, json!([]));
    let npcs = json!([
        officer("Dead", 1),
        officer("Retired", 1),
        officer("Busy", 1),
        officer("Free", 1),
        officer("Leaving", 1),
        sleeper
    ]);
    let (system, _) = System::with(line(3, json!({"rosters": [roster("marshal", 0, 1)], "npcs": npcs})));
    let ([dead, retired, busy, free, leaving, sleeper], roster) = (
        ["Dead", "Retired", "Busy", "Free", "Leaving", "Sleeper"].map(|name| system.named(name).id),
        system.roster("marshal").id,
    );
    system.kill(&dead);
    system.ok(msg!(RetireNpcRequest { npc_id: &retired }));
    system.ok(msg!(ReassignNpcRequest { npc_id: &leaving, roster_id: &roster }));
    let fight = system.fight(&busy);
    let before = (system.npcs(), system.events());
    let kill =
        |id: &str| msg!(ReportDeathRequest { npc_id: id, destruction_cause: DestructionCause::Hazard });
    assert_eq!(system.call(kill(&dead)).unwrap_err().code(), tonic::Code::FailedPrecondition);
    assert_eq!(system.refused(kill(&dead)), Reason::NpcDead);
    assert_eq!(system.refused(kill(&retired)), Reason::NpcRetired);
    assert_eq!(
        system.refused(msg!(PromoteNpcRequest { npc_id: &retired, roster_id: &roster })),
        Reason::NpcRetired
    );
    assert_eq!(system.refused(msg!(AwardMedalRequest { npc_id: &dead, medal_id: "star" })), Reason::NpcDead);
    assert_eq!(system.refused(msg!(RetireNpcRequest { npc_id: &busy })), Reason::NpcEngaged);
    assert_eq!(system.refused(msg!(RetireNpcRequest { npc_id: &leaving })), Reason::NpcInTransit);
    assert_eq!(
        system.refused(msg!(ReassignNpcRequest { npc_id: &busy, roster_id: &roster })),
        Reason::NpcEngaged
    );
    assert_eq!(
        system.refused(msg!(BeginCombatRequest { npc_ids: vec![free.clone(), sleeper] })),
        Reason::NpcHasNoSector
    );
    assert_eq!(
        system.refused(msg!(ResolveEngagementRequest {
            engagement_id: fight.id,
            npc_ids: vec![busy.clone(), free]
        })),
        Reason::NpcNotInEngagement
    );
    assert_eq!(system.refused(msg!(DeleteNpcRequest { id: busy })), Reason::HasDependants);
    assert_eq!((system.npcs(), system.events()), before);
}
