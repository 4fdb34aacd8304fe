use crate::testing::*;

/// Ada is in sector 2 at 08:01, on her way to sector 4, when the warp ahead goes.
fn cut_off() -> World {
    let world = World::new(line(4).with(commuter("Ada", 1, 4)));
    world.go_to("08:01");
    world.cut(2, 3);
    world
}

#[test]
fn a_commuter_takes_another_way_when_a_warp_is_removed() {
    let world = World::new(line(6).with(commuter("Ada", 1, 4)));
    world.link(2, 6);
    world.go_to("08:01");
    world.cut(2, 3);
    world.go_to("08:10");
    assert_eq!(world.hops("Ada"), ["08:01 in 2", "08:02 in 6", "08:03 in 5", "08:04 in 4"]);
}

#[test]
fn with_no_path_an_npc_is_stranded_with_one_event_until_the_path_opens() {
    let world = cut_off();
    world.go_to("2d 09:00");
    world.link(4, 1);
    assert_eq!(world.state("Ada"), (Some(2), ErrorStranded, OffDuty));
    assert_eq!(world.times_of(EventKind::NpcStranded), ["08:01"]);
    assert!(world.explain("Ada").why.starts_with("No path leads from sector 2 to sector 4."));

    world.link(2, 4);
    world.wait("1m");
    assert_eq!(world.state("Ada"), (Some(4), WorkStation, OnDuty));
    assert_eq!(world.times_of(EventKind::NpcRecovered), ["2d 09:00"]);
}

#[test]
fn a_changed_schedule_frees_a_stranded_npc() {
    let world = cut_off();
    world.set_day("Ada", [all_day(Dine, 1)]);
    world.wait("1m");
    assert_eq!(world.state("Ada"), (Some(1), Dine, OffDuty));
}

#[test]
fn an_operator_recovers_a_stranded_npc_to_a_sector_from_which_it_can_go_on() {
    let world = cut_off();
    assert_eq!(refusal(world.recover("Ada", None)), Reason::NoPath);
    world.recover("Ada", Some(3)).unwrap();
    assert_eq!(world.state("Ada"), (Some(3), Commute, OnDuty));
    assert_eq!(refusal(world.recover("Ada", Some(3))), Reason::NpcNotStranded);
}

#[test]
fn recovery_is_to_its_home_by_default() {
    let world = World::new(line(4).with(commuter("Ada", 1, 4)));
    world.go_to("09:00");
    world.cut(4, 3);
    world.go_to("12:30");
    assert_eq!(world.state("Ada"), (Some(4), ErrorStranded, OffDuty));
    world.recover("Ada", None).unwrap();
    assert_eq!(world.state("Ada"), (None, Personal, OffDuty));
}

#[test]
fn in_a_region_of_over_2000_an_npc_notices_a_new_warp_only_when_it_next_sets_out() {
    let first_hop_among = |others| {
        let crowd = roster("farmer", others, 1).living([]).but(|it| it.default_archetype = Some(Civilian));
        let world = World::new(line(4).with(crowd).with(commuter("Ada", 1, 4)));
        world.go_to("08:00");
        world.link(1, 4);
        world.go_to("08:01");
        world.sector("Ada")
    };
    assert_eq!([1999, 2000].map(first_hop_among), [Some(4), Some(2)]);
}
