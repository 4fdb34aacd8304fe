use std::collections::BTreeSet;

use NpcLifecycleStage as Stage;

use crate::prelude::*;

fn precinct() -> System {
    System::with(line(6, json!({"rosters": [roster("marshal", 4, 1), roster("marshal_captain", 1, 1)]}))).0
}

fn medal(system: &System, id: &str) -> Npc {
    system.ok(msg!(AwardMedalRequest { npc_id: id, medal_id: "star", reason: "valour" })).npc.unwrap()
}

fn retire_the_captain(system: &System) -> String {
    let id = system.seated("marshal_captain", 0).id;
    system.ok(msg!(RetireNpcRequest { npc_id: &id }));
    system.tick();
    id
}

fn roles(npc: &Npc) -> Vec<(&str, &str, bool)> {
    let stints = &npc.role_history.as_ref().unwrap().role_history;
    stints
        .iter()
        .map(|stint| (stint.role.as_str(), stint.reason.as_str(), stint.ended_at.is_some()))
        .collect()
}

#[test]
fn the_most_decorated_senior_is_promoted_at_the_next_boundary_outside_combat() {
    let system = precinct();
    let best = medal(&system, &system.seated("marshal", 3).id).id;
    system.jump_to("90d 13:30");
    let retired = retire_the_captain(&system);
    assert_eq!(
        (time(system.npc(&best).promotion_pending_at), system.roster("marshal_captain").seats_pending),
        (at("90d 13:30"), 1)
    );
    system.fight(&best);
    system.jump_to("90d 14:59");
    assert_eq!(system.npc(&best).role, "marshal", "it was in combat at 14:00");
    system.jump_to("90d 15:00");
    let captain = system.npc(&best);
    assert_eq!(
        (&*captain.title, &*captain.duty_role, captain.promotion_pending_at, &*captain.mentor_id),
        ("Marshal-Captain", "primary_marshal_captain", None, "")
    );
    assert_eq!(
        roles(&captain),
        [("marshal", "founding member", true), ("marshal_captain", "promoted", false)]
    );
    assert_eq!(system.npc(&retired).replaced_by_id, best);
    assert_eq!(
        (system.seated("marshal", 3).lifecycle_stage(), system.seated("marshal", 3).mentor_id),
        (Stage::Recruit, best)
    );
}

#[test]
fn a_reassigned_npc_changes_region_at_once_and_resumes_its_career_after_an_hour() {
    let system = precinct();
    let nexus = system.provision(line_from(11, 3, json!({"rosters": [roster("sentinel", 1, 12)]})));
    let predecessor = system.kill(&system.seated("marshal", 0).id).npc_id;
    system.jump_to("7d 14:30");
    let before = medal(&system, &system.seated("marshal", 0).id);
    let moved = system
        .ok(msg!(ReassignNpcRequest { npc_id: &before.id, roster_id: system.roster("sentinel").id }))
        .npc
        .unwrap();
    assert_eq!(
        (state(&moved), moved.lifecycle_stage(), &moved.home_region_id),
        ((None, Reassigned, NpcStatus::Reassigned), Stage::Reassigned, &nexus.id)
    );
    system.jump_to("7d 15:30");
    let arrived = system.npc(&before.id);
    assert_eq!(
        (arrived.lifecycle_stage(), arrived.spawned_at, arrived.home_sector_id, arrived.status()),
        (Stage::Decorated, before.spawned_at, Some(12), OffDuty)
    );
    assert_eq!(roles(&arrived), [("marshal", "recruited", true), ("sentinel", "reassigned", false)]);
    let history: BTreeSet<_> =
        system.events_of(&before.id).into_iter().map(|event| event.region_id).collect();
    assert_eq!(history, [before.home_region_id, nexus.id.clone()].into());

    // Its predecessor in the old region points at it, until its new region is deleted.
    assert_eq!(system.npc(&predecessor).replaced_by_id, before.id);
    system.ok(msg!(DeleteRegionRequest { id: nexus.id, force: true }));
    let dead = system.npc(&predecessor);
    assert_eq!(
        (&*dead.replaced_by_id, system.events_of(&dead.id).pop().unwrap().npc),
        ("", Some(Box::new(dead.clone())))
    );
}

#[test]
fn every_status_stage_and_activity_is_reached_and_every_column_is_written() {
    let system = System::start();
    let regions: Vec<_> = npcctl::demo::galaxy().into_iter().map(|region| system.provision(region)).collect();
    let (mut statuses, mut stages, mut activities, mut written) =
        (BTreeSet::new(), BTreeSet::new(), BTreeSet::new(), BTreeSet::new());
    let columns = "SELECT table_name || '.' || column_name FROM information_schema.columns
        WHERE table_name IN ('npc_characters', 'npc_positions', 'npc_rosters', 'npc_death_log')";
    let mut sql = system.sql();
    let columns = sql.texts(columns);
    let mut look = || {
        for npc in system.npcs() {
            _ = (
                statuses.insert(npc.status),
                stages.insert(npc.lifecycle_stage),
                activities.insert(npc.current_activity),
            );
        }
        for table in ["npc_characters", "npc_positions", "npc_rosters", "npc_death_log"] {
            let set = format!(
                "SELECT DISTINCT '{table}.' || key FROM {table} t, jsonb_each(to_jsonb(t)) e (key, value) WHERE e.value NOT IN ('null', 'false', '{{}}')"
            );
            written.extend(sql.texts(&set.replace("|| key", "|| e.key")));
        }
    };
    let marshal = |seat| {
        system
            .npcs()
            .into_iter()
            .find(|npc| {
                npc.home_region_id == regions[1].id && npc.role == "marshal" && npc.seat == Some(seat)
            })
            .unwrap()
            .id
    };
    for time in ["05:45", "10:00", "12:30", "13:50"] {
        system.jump_to(time);
        look();
    }
    let (outgoing, engaged) = (marshal(0), marshal(3));
    system.fight(&engaged);
    system.ok(msg!(SetHandoffNotesRequest {
        npc_id: &outgoing,
        shift_handoff_state: object(json!({"threat": 1}))
    }));
    system.ok(msg!(AssignShipRequest {
        npc_id: &engaged,
        ship_id: new_id(),
        hull_class: HullClass::NpcOnly
    }));
    system.jump_to("14:05");
    look();
    let (player, fight, request) = (new_id(), new_id(), new_id());
    system.ok(msg!(ReportDeathRequest {
        npc_id: outgoing,
        destruction_cause: DestructionCause::Combat,
        killed_by_player_id: player,
        combat_log_id: fight,
        request_id: request
    }));
    system.kill(&system.seated("enforcer", 0).id);
    system.ok(msg!(RequestResponseRequest {
        sector_id: 81,
        faction_code: "galactic_concord",
        squad_size: 20
    }));
    system.ok(msg!(ReassignNpcRequest { npc_id: marshal(1), roster_id: system.roster("navy_patrol").id }));
    system.ok(msg!(RetireNpcRequest { npc_id: system.seated("admiral", 0).id }));
    system.ok(msg!(PromoteNpcRequest {
        npc_id: marshal(4),
        roster_id: system
            .rosters()
            .into_iter()
            .find(|r| r.region_id == regions[1].id && r.role == "marshal_captain")
            .unwrap()
            .id
    }));
    medal(&system, &engaged);
    system.provision(line_from(201, 2, json!({"sectors": [{"sector_id": 201}, {"sector_id": 202}], "npcs": [person("Lost", "CIVILIAN", 201, json!([block("00:00", "24:00", "dine", 202)]))]})));
    system.tick();
    look();
    for hours in ["90d 15:30", "91d 10:00", "92d 10:00", "93d 10:00"] {
        system.jump_to(hours);
        look();
    }
    assert_eq!(
        (statuses.len(), stages.len(), activities.len()),
        (8, 7, 15),
        "{statuses:?} {stages:?} {activities:?}"
    );
    // The first two are the model's optional ones. The others are ours, and other tests write them.
    let unwritten: BTreeSet<_> =
        columns.iter().filter(|column| !written.contains(*column)).map(String::as_str).collect();
    let expected = [
        "npc_characters.npc_social_affinity",
        "npc_characters.patrol_route",
        "npc_characters.tags",
        "npc_characters.definition",
        "npc_characters.directives",
        "npc_characters.data",
        "npc_characters.flags",
        "npc_characters.squad_size",
        "npc_death_log.engagement_id",
        "npc_death_log.witness_npc_ids",
        "npc_positions.indexed_resting_sector_id",
        "npc_rosters.respawn_delay_ms",
        "npc_characters.next_schedule_id",
        "npc_positions.indexed_due_at",
        "npc_positions.indexed_sector_id",
        "npc_positions.set_aside_reason",
        "npc_rosters.length_of_service_ms",
        "npc_rosters.directives",
    ];
    assert_eq!(unwritten, expected.into());
}
