//! A step that fails.

use serde_json::json;

use crate::testing::*;

#[test]
fn a_step_that_fails_halfway_is_undone_before_its_npc_is_set_aside() {
    let mut world = World::new(line(8).with(roster("marshal", 3, 4)).with(roster("marshal_captain", 0, 4)));
    world.expects_damage = true;
    world.go_to("13:50");
    let [outgoing, relief] = [0, 2].map(|seat| world.id(("marshal", seat)));
    let (notes, captains) = (object(json!({"threat": 1})), world.roster("marshal_captain").id);
    world.write_notes(outgoing, &notes);
    world.promote(outgoing, "marshal_captain").unwrap();
    // At 14:00 it hands over its notes, and then finds that the promised seat has gone.
    world.run(|region| region.close_vacancy(captains, 0)).unwrap();
    world.go_to("14:05");

    let broken = world.profile(outgoing);
    assert!(broken.set_aside.is_some() && broken.npc.career.promotion.is_some());
    assert_eq!([outgoing, relief].map(|id| world.npc(id).shift_handoff_state.clone()), [Some(notes), None]);
    assert_eq!(world.activity(relief), Patrol);
    assert_eq!(world.times_of(EventKind::NpcSetAside), ["14:00"]);
}

#[test]
fn reading_what_is_not_loaded_is_an_internal_error_and_sets_nobody_aside() {
    let world = World::new(line(1).with(officer("Ada", 1)));
    let outcome = world.on("Ada", |region, id| {
        rule::ground::guard::or_set_aside(region, id, |region| region.motion(NpcId::default()).map(drop))
    });
    assert_eq!((refusal(outcome), world.profile("Ada").set_aside), (Reason::Internal, None));
}
