//! A fight that moves, and one that wakes a sleeper.

use crate::testing::*;

#[test]
fn a_chase_keeps_its_id_and_its_squad_across_a_change_of_shift() {
    let world = World::new(line(6).with(roster("marshal", 6, 1).living([patrol("06:00", "14:00", &[1])])));
    world.go_to("13:58");
    let fight = world.request(offence(1, 2));
    let squad = [0, 3].map(|seat| world.id(("marshal", seat))).but(|squad| squad.sort());
    world.move_fight(&fight, 4).unwrap();
    world.go_to("14:00");
    assert_eq!(squad.map(|id| world.state(id)), [(Some(3), Commute, EngagedPendingArrival); 2]);
    let moved = world.move_fight(&fight, 5).unwrap();
    assert_eq!((moved.id, moved.sector_id, &moved.active_npc_ids[..]), (fight.id, SectorId(5), &squad[..]));
    world.go_to("14:02");
    assert_eq!(squad.map(|id| world.state(id)), [(Some(5), Engaged, Status::Engaged); 2]);
}

#[test]
fn whoever_is_where_the_fight_moves_to_is_in_it_at_once() {
    let world = World::new(line(3).with(officer("Ada", 1)).with(officer("Bo", 3)));
    let fight = world.request(offence(1, 2));
    world.move_fight(&fight, 3).unwrap();
    assert_eq!([world.status("Ada"), world.status("Bo")], [EngagedPendingArrival, Status::Engaged]);
}

#[test]
fn a_waiting_request_that_moves_into_range_is_answered() {
    let world = World::new(line(9).with(officer("Ada", 1)));
    let request = world.request(offence(9, 1));
    world.move_fight(&request, 6).unwrap();
    world.go_to("00:06");
    assert_eq!(world.state("Ada"), (Some(6), Engaged, Status::Engaged));
    assert_eq!(world.reread(&request).npc_ids, [world.id("Ada")]);
}

#[test]
fn a_fight_cannot_move_out_of_its_region_or_once_it_is_over() {
    let world = World::new(line(3).with(officer("Ada", 1)));
    let fight = world.fight("Ada");
    assert_eq!(faulty_fields(world.move_fight(&fight, 9)), ["sector_id"]);
    world.resolve(&fight);
    assert_eq!(refusal(world.move_fight(&fight, 2)), Reason::EngagementNotActive);
}

#[test]
fn a_sleeper_is_woken_into_a_fight_where_it_lies_and_sleeps_again_afterwards() {
    let world =
        World::new(line(3).with(person("Ada", Civilian, 1).living([block("00:00", "06:00", Sleep, 3)])));
    assert_eq!((world.sector("Ada"), world.resting_in("Ada")), (Some(1), None));
    world.go_to("01:00");
    assert_eq!((world.sector("Ada"), world.resting_in("Ada")), (None, Some(3)));
    assert_eq!(refusal(world.begin_combat(&["Ada"])), Reason::NpcHasNoSector);

    let fight = world.wake_and_fight("Ada").unwrap();
    assert_eq!((fight.sector_id, world.resting_in("Ada")), (SectorId(3), None));
    assert_eq!(world.state("Ada"), (Some(3), Engaged, Status::Engaged));
    world.resolve(&fight);
    assert_eq!((world.activity("Ada"), world.resting_in("Ada")), (Sleep, Some(3)));
    world.go_to("07:00");
    assert_eq!((world.activity("Ada"), world.resting_in("Ada")), (Personal, Some(1)));
    world.kill("Ada");
    assert_eq!(world.resting_in("Ada"), None);
}
