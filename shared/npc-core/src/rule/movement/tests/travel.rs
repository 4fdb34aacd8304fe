use crate::testing::*;

#[test]
fn an_npc_commutes_a_hop_a_minute_works_and_goes_home_out_of_sight() {
    let world = World::new(line(4).with(commuter("Ada", 1, 4)));
    for (time, expected) in [
        ("07:59", (None, Personal, OffDuty)),
        ("08:00", (Some(1), Commute, OnDuty)),
        ("08:02", (Some(3), Commute, OnDuty)),
        ("08:03", (Some(4), WorkStation, OnDuty)),
        ("12:01", (Some(3), Commute, OffDuty)),
        ("12:03", (None, Personal, OffDuty)),
    ] {
        world.go_to(time);
        assert_eq!(world.state("Ada"), expected, "at {time}");
    }
}

#[test]
fn a_hop_takes_the_time_that_the_settings_say() {
    let world = World::new(line(3).with(commuter("Ada", 1, 3)));
    world.change_settings(|settings| settings.hop_time = span("90s"));
    world.go_to("09:00");
    assert_eq!(world.hops("Ada"), ["08:01:30 in 2", "08:03 in 3"]);
}

#[test]
fn a_path_is_a_shortest_one_and_a_tie_goes_to_the_lowest_sector() {
    let sectors = [sector(1, &[4, 3, 2]), sector(2, &[3]), sector(3, &[5]), sector(4, &[5]), sector(5, &[1])];
    let world = World::new(map(sectors).with(commuter("Ada", 1, 5)));
    world.go_to("09:00");
    assert_eq!(world.hops("Ada"), ["08:01 in 3", "08:02 in 5"]);
}

#[test]
fn a_long_path_is_walked_whole() {
    let world = World::new(line(100).with(commuter("Ada", 1, 100)));
    world.go_to("09:39");
    assert_eq!((world.path("Ada"), world.activity("Ada")), (Vec::from_iter(2..=100), WorkStation));
}

#[test]
fn a_sleeper_is_in_no_sector_and_comes_back_where_it_left() {
    let day = [block("00:00", "06:00", Sleep, 3), block("06:00", "07:00", Dine, 1)];
    let world = World::new(line(3).with(person("Ada", Civilian, 1).living(day)));
    world.go_to("05:59");
    assert_eq!(world.state("Ada"), (None, Sleep, OffDuty));
    world.go_to("06:00");
    assert_eq!(world.state("Ada"), (Some(3), Commute, OffDuty));
}

#[test]
fn a_patrol_waits_at_each_waypoint_in_turn_and_stays_a_patrol_between_them() {
    let hub = map([sector(1, &[2, 3, 4]), sector(2, &[1]), sector(3, &[1]), sector(4, &[1])]);
    let world =
        World::new(hub.with(person("Ada", LawEnforcement, 1).living([patrol("00:00", "24:00", &[2, 3, 4])])));
    world.go_to("00:37");
    // Where it starts is not promised.
    let first = world.path("Ada")[0];
    let [second, third] = [1, 2].map(|steps| (first - 2 + steps) % 3 + 2);
    let expected = [
        ("00:01", first),
        ("00:12", 1),
        ("00:13", second),
        ("00:24", 1),
        ("00:25", third),
        ("00:36", 1),
        ("00:37", first),
    ];
    assert_eq!(world.arrivals("Ada"), expected.map(|(time, sector)| (at(time), sector)));
    assert!(world.moves("Ada").iter().all(|step| step.to.activity == Patrol));
}

#[test]
fn npcs_that_share_a_route_start_at_different_waypoints() {
    let world =
        World::new(line(3).with(roster("marshal", 9, 1).living([patrol("06:00", "14:00", &[1, 2, 3])])));
    world.go_to("06:05");
    let sectors = [0, 3, 6].map(|seat| world.sector(("marshal", seat)).unwrap());
    assert_eq!(sectors.but(|sectors| sectors.sort()), [1, 2, 3]);
}

#[test]
fn patrols_work_raids_and_surveys_are_duty_and_so_is_the_way_to_them() {
    let status_in = |activity| {
        let world = World::new(line(3).with(person("Ada", Civilian, 1).living([all_day(activity, 3)])));
        let on_the_way = world.status("Ada");
        world.go_to("00:02");
        [on_the_way, world.status("Ada")]
    };
    assert_eq!([Patrol, WorkStation, Raid, Survey].map(status_in), [[OnDuty; 2]; 4]);
    assert_eq!([Sleep, Commute, Socialize, Dine, Train, Personal].map(status_in), [[OffDuty; 2]; 6]);
}
