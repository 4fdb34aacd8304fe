//! Movement that the game drives.

use crate::testing::*;

#[test]
fn a_moved_npc_is_there_at_once_and_goes_on_from_there() {
    let world = World::new(line(6).with(commuter("Ada", 1, 4)).with(officer("Bo", 5)));
    world.go_to("08:01");
    world.put(&["Ada", "Bo"], 6).unwrap();
    assert_eq!([world.state("Ada"), world.state("Bo")], [(Some(6), Commute, OnDuty); 2]);
    world.go_to("09:00");
    assert_eq!(world.hops("Ada"), ["08:01 in 2", "08:01 in 6", "08:02 in 5", "08:03 in 4"]);
    assert_eq!(world.hops("Bo"), ["08:01 in 6", "08:02 in 5"]);
}

#[test]
fn a_moved_patrol_makes_for_the_waypoint_that_was_next() {
    let world = World::new(all_linked(5).with(patroller("Ada", 5, &[1, 2, 3, 4])));
    world.go_until_in("Ada", 2);
    world.put(&["Ada"], 5).unwrap();
    assert_eq!(world.next_sectors("Ada", 2), [3, 4]);
}

#[test]
fn one_that_is_held_stays_wherever_it_is_put_until_the_escort_ends() {
    let world = World::new(line(4).with(officer("Ada", 1)));
    world.direct("Ada", hold("1h")).unwrap();
    for (time, sector) in [("00:10", 2), ("00:20", 3)] {
        world.go_to(time);
        world.put(&["Ada"], sector).unwrap();
    }
    world.go_to("00:59");
    assert_eq!(world.state("Ada"), (Some(3), Patrol, OnDuty));
    world.go_to("02:00");
    assert_eq!(world.hops("Ada"), ["00:10 in 2", "00:20 in 3", "01:01 in 2", "01:02 in 1"]);
}

#[test]
fn a_move_is_refused_whole_for_one_who_fights_is_absent_or_would_have_no_way_home() {
    let region = line(3).with(officer("Ada", 1)).with(officer("Busy", 1)).with(officer("Dead", 1));
    let world = World::new(region);
    world.apply(line_from(11, 1)).unwrap();
    world.cut(3, 2);
    world.fight("Busy");
    world.kill("Dead");
    assert_eq!(refusal(world.put(&["Ada", "Busy"], 2)), Reason::NpcEngaged);
    assert_eq!(refusal(world.put(&["Ada", "Dead"], 2)), Reason::NpcDead);
    assert_eq!(refusal(world.put(&["Ada"], 3)), Reason::NoPath);
    assert_eq!(faulty_fields(world.put(&["Ada"], 11)), ["sector_id"]);
    assert_eq!(world.path("Ada"), [0; 0]);
}

#[test]
fn a_hundred_can_be_moved_at_once() {
    let world = World::new(line(2).with(roster("marshal", 101, 1).living([all_day(Patrol, 1)])));
    let everyone = Vec::from_iter(world.everyone().iter().map(|profile| profile.npc.id));
    assert_eq!(faulty_fields(world.put(&everyone, 2)), ["npc_ids"]);
    world.put(&everyone[..100], 2).unwrap();
    assert_eq!([world.sector(everyone[99]), world.sector(everyone[100])], [Some(2), Some(1)]);
}
