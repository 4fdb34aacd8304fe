//! Handoff, preemption and reroute. The patrol of seat 0 ends at 14:00, and seat 2 relieves it.

use serde_json::json;

use crate::testing::*;

fn before_the_change() -> (World, [NpcId; 2]) {
    let world = World::new(line(8).with(roster("marshal", 3, 4)).with(roster("marshal_captain", 0, 4)));
    world.go_to("13:50");
    let pair = [0, 2].map(|seat| world.id(("marshal", seat)));
    (world, pair)
}

fn notes() -> Object {
    object(json!({"threats": ["smugglers"]}))
}

#[test]
fn seats_take_offsets_of_0_8_and_16_hours_in_turn_if_their_archetype_works_shifts() {
    let offsets = |archetype| {
        let world =
            World::new(line(1).with(roster("crew", 5, 1).but(|it| it.default_archetype = Some(archetype))));
        [0, 1, 2, 3, 4].map(|seat| world.offset(("crew", seat)))
    };
    assert_eq!(
        [LawEnforcement, FactionPatrol, StationSecurity, HostileRaider].map(offsets),
        [[0, 8, 16, 0, 8]; 4]
    );
    assert_eq!(
        [FactionLeader, StationOfficial, MissionGiver, Trader, Researcher, Civilian].map(offsets),
        [[0; 5]; 6]
    );
}

#[test]
fn three_seats_have_someone_on_duty_at_every_minute() {
    let world = World::new(line(30).with(roster("marshal", 3, 15)).with(roster("pirate_enforcer", 3, 30)));
    for _ in 0..25 * 60 {
        for role in ["marshal", "pirate_enforcer"] {
            assert!((0..3).any(|seat| world.status((role, seat)) == OnDuty), "{role} at {}", world.now());
        }
        world.wait("1m");
    }
}

#[test]
fn both_are_in_handoff_for_fifteen_minutes_and_the_notes_pass() {
    let (world, [outgoing, relief]) = before_the_change();
    world.write_notes(outgoing, &notes());
    for time in ["14:00", "14:14:59"] {
        world.go_to(time);
        assert_eq!(
            [outgoing, relief].map(|id| (world.activity(id), world.status(id))),
            [(ShiftHandoff, OnDuty); 2]
        );
    }
    world.go_to("14:15");
    assert_eq!((world.status(outgoing), world.activity(relief)), (OffDuty, Patrol));
    assert_eq!([outgoing, relief].map(|id| world.npc(id).shift_handoff_state.clone()), [None, Some(notes())]);
}

#[test]
fn there_is_no_handoff_between_posts() {
    let world = World::new(line(8).with(roster("marshal", 4, 4)));
    world.go_to("14:00");
    assert_eq!([0, 2, 3].map(|seat| world.status(("marshal", seat))), [OnDuty, OnDuty, OffDuty]);
}

#[test]
fn an_engaged_npc_preempts_the_handoff_until_the_fight_ends() {
    let (world, [outgoing, relief]) = before_the_change();
    let marks =
        || (world.npc(outgoing).shift_preempt_pending, world.npc(relief).preempted_prior_shift_npc_id);
    let fight = world.fight(outgoing);
    world.go_to("14:20");
    assert_eq!((marks(), world.activity(relief)), ((true, Some(outgoing)), Patrol));
    world.resolve(&fight);
    assert_eq!(marks(), (false, None));
}

#[test]
fn a_death_during_a_handoff_or_a_preemption_reroutes_the_relief_until_its_block_ends() {
    for (engaged_at, dies_at, expected) in [
        (None, "14:05", ShiftReroute),
        (Some("13:55"), "14:40", ShiftReroute),
        (Some("14:03"), "14:10", ShiftReroute),
        (None, "14:15", Patrol),
    ] {
        let (world, [outgoing, relief]) = before_the_change();
        if let Some(time) = engaged_at {
            world.go_to(time);
            world.fight(outgoing);
        }
        world.go_to(dies_at);
        world.kill(outgoing);
        world.go_to("21:59");
        assert_eq!((world.activity(relief), world.status(relief)), (expected, OnDuty), "after {dies_at}");
        assert_eq!(world.npc(relief).preempted_prior_shift_npc_id, None);
        world.go_to("22:20");
        assert_eq!(world.status(relief), OffDuty);
    }
}

#[test]
fn a_call_at_the_instant_of_a_boundary_does_not_swallow_the_handoff() {
    let (world, pair) = before_the_change();
    world.go_to("13:59:59");
    world.move_clock_to("14:00");
    world.link(1, 8);
    world.tick();
    assert_eq!(pair.map(|id| world.activity(id)), [ShiftHandoff; 2]);
}

#[test]
fn one_who_is_promoted_as_its_shift_ends_still_hands_over_its_notes() {
    let (world, [outgoing, relief]) = before_the_change();
    world.write_notes(outgoing, &notes());
    world.promote(outgoing, "marshal_captain").unwrap();
    world.go_to("14:00");
    assert_eq!(
        (world.activity(relief), &world.npc(relief).shift_handoff_state),
        (ShiftHandoff, &Some(notes()))
    );
    assert_eq!(world.npc(outgoing).role(), Some("marshal_captain"));
}

#[test]
fn there_is_no_handoff_if_either_is_under_an_order() {
    for ordered in 0..2 {
        let (world, pair) = before_the_change();
        world.direct(pair[ordered], errand("1h", Patrol, 4)).unwrap();
        world.go_to("14:05");
        assert!(pair.iter().all(|&id| world.activity(id) != ShiftHandoff));
    }
}
