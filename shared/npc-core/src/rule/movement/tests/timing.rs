//! Warps with times of their own, waits of their own, arriving on time, and labels.

use crate::testing::*;

#[test]
fn a_warp_takes_its_own_time_and_paths_go_by_least_time() {
    let hops_with = |direct| {
        let sectors = [
            sector(1, &[2, 4]).taking(4, direct),
            sector(2, &[3]).taking(3, "12m"),
            sector(3, &[4]),
            sector(4, &[1]),
        ];
        let world = World::new(map(sectors).with(commuter("Ada", 1, 4)));
        world.go_to("09:00");
        world.hops("Ada")
    };
    assert_eq!(hops_with("13m"), ["08:13 in 4"]);
    assert_eq!(hops_with("15m"), ["08:01 in 2", "08:13 in 3", "08:14 in 4"]);
    assert_eq!(
        hops_with("14m"),
        ["08:01 in 2", "08:13 in 3", "08:14 in 4"],
        "a tie goes to the lowest sector"
    );
}

#[test]
fn a_warp_with_no_time_takes_that_of_the_settings_when_paths_are_compared() {
    let sectors = [sector(1, &[2, 3]).taking(3, "5m"), sector(2, &[3]), sector(3, &[1])];
    let world = World::new(map(sectors).with(commuter("Ada", 1, 3)));
    world.change_settings(|settings| settings.hop_time = span("3m"));
    world.go_to("09:00");
    assert_eq!(world.hops("Ada"), ["08:05 in 3"]);
}

#[test]
fn a_change_to_the_map_keeps_the_times_of_the_other_warps() {
    let world = World::new(
        map([sector(1, &[2]).taking(2, "7m"), sector(2, &[1]), sector(3, &[])]).with(commuter("Ada", 1, 2)),
    );
    world.link(3, 1);
    world.go_to("09:00");
    assert_eq!(world.hops("Ada"), ["08:07 in 2"]);
}

#[test]
fn time_on_the_way_counts_towards_a_long_warp_when_the_destination_changes() {
    let sectors = [sector(1, &[2]).taking(2, "10m"), sector(2, &[1, 3]), sector(3, &[2])];
    let world = World::new(map(sectors).with(officer("Ada", 1)));
    world.direct("Ada", order("00:00", "01:00", Dine, 2)).unwrap();
    world.go_to("00:07");
    world.direct("Ada", order("00:07", "01:00", Dine, 3)).unwrap();
    world.go_to("00:30");
    assert_eq!(world.hops("Ada"), ["00:10 in 2", "00:11 in 3"]);
}

#[test]
fn dispatch_goes_by_least_time_and_its_cap_counts_hops() {
    // Sector 8 is one slow hop from sector 1. Sector 4 is three quick hops, and sector 7 is six.
    let region = line(7).but(|region| {
        region.sectors[0] = sector(1, &[2, 8]);
        region.sectors.push(sector(8, &[1]).taking(1, "30m"));
    });
    let world =
        World::new(region.with(officer("Slow", 8)).with(officer("Quick", 4)).with(officer("Beyond", 7)));
    assert_eq!(world.clone().responders(offence(1, 1)), ["Quick"]);
    assert_eq!(world.responders(offence(1, 3)), ["Quick", "Slow"]);
}

#[test]
fn each_waypoint_may_have_its_own_wait_and_a_wait_may_be_nothing() {
    let stays_on = |route: Route| {
        let day = [block_at("00:00", "24:00", Patrol, Place::PatrolRoute(Some(route)))];
        let world = World::new(all_linked(4).with(person("Ada", Civilian, 4).living(day)));
        world.go_to("02:00");
        let arrivals = world.arrivals("Ada");
        let lap = arrivals.windows(2).skip_while(|pair| pair[0].1 != 1).take(3);
        Vec::from_iter(lap.map(|pair| (pair[1].0 - pair[0].0).to_string()))
    };
    assert_eq!(stays_on(route(&[1, 2, 3]).with_waits(&[5, 0, 20])), ["6m", "1m", "21m"]);
    assert_eq!(stays_on(route(&[1, 2, 3]).waiting(0)), ["1m", "1m", "1m"]);
}

#[test]
fn a_route_that_takes_no_time_at_all_does_not_stop_the_clock() {
    let day = [block_at("00:00", "24:00", Patrol, Place::PatrolRoute(Some(route(&[2, 2]).waiting(0))))];
    let world = World::new(line(2).with(person("Ada", Civilian, 1).living(day)));
    world.go_to("01:00");
    assert_eq!(world.hops("Ada"), ["00:01 in 2"]);
}

/// Ada lives in sector 1. Her work in sector 2 is 41 minutes from there, and 11 from sector 5.
fn punctual(day: impl IntoIterator<Item = Block>) -> World {
    let home = sector(1, &[2, 5]).taking(2, "41m").taking(5, "35m");
    let region = map([home, sector(2, &[1]), sector(5, &[2]).taking(2, "11m")]);
    World::new(region.with(person("Ada", Civilian, 1).living(day)))
}

fn work_by_nine() -> Block {
    block("09:00", "09:20", WorkStation, 2).arriving_on_time()
}

#[test]
fn with_arrive_by_an_npc_leaves_early_enough_to_be_there_at_the_start() {
    let world = punctual([work_by_nine()]);
    world.go_to("08:18:59");
    assert_eq!(world.state("Ada"), (None, Personal, OffDuty));
    world.go_to("08:19");
    assert_eq!(world.state("Ada"), (Some(1), Commute, OffDuty), "the block has not begun");
    world.go_to("09:00");
    assert_eq!(world.state("Ada"), (Some(2), WorkStation, OnDuty));
    world.go_to("1d 12:00");
    assert_eq!(world.hops("Ada"), ["09:00 in 2", "09:21 in 1", "1d 09:00 in 2", "1d 09:21 in 1"]);
}

#[test]
fn it_never_leaves_before_its_previous_block_began() {
    let world =
        punctual([block("07:00", "08:30", Train, 1), block("08:30", "09:00", Dine, 1), work_by_nine()]);
    world.go_to("09:15");
    assert_eq!(world.hops("Ada"), ["09:11 in 2"]);
}

#[test]
fn it_is_on_time_after_a_move_of_house() {
    let world = punctual([work_by_nine()]);
    world.go_to("01:00");
    world.update_npc("Ada", |ada| ada.home_sector_id = Some(SectorId(5))).unwrap();
    world.go_to("08:48");
    assert_eq!(world.activity("Ada"), Personal);
    world.go_to("09:10");
    assert_eq!(world.hops("Ada"), ["01:35 in 5", "09:00 in 2"]);
}

#[test]
fn it_is_on_time_from_wherever_a_patrol_has_taken_it() {
    let day = [patrol("06:00", "09:00", &[1, 2, 3]), block("09:00", "10:00", Dine, 9).arriving_on_time()];
    let world = World::new(line(9).with(person("Ada", Civilian, 1).living(day)));
    world.go_to("09:00");
    assert_eq!(world.state("Ada"), (Some(9), Dine, OffDuty));
    assert!(world.arrivals("Ada").pop().unwrap().0 >= at("08:58"));
}

#[test]
fn it_is_on_time_for_a_block_just_after_midnight() {
    let world = punctual([block("00:10", "01:00", WorkStation, 2).arriving_on_time()]);
    world.go_to("1d 00:30");
    assert_eq!(world.hops("Ada").pop().unwrap(), "1d 00:10 in 2");
}

#[test]
fn a_label_shows_with_its_block_and_a_change_of_label_alone_is_a_move() {
    let day = [
        block("08:00", "09:00", WorkStation, 1).labelled("forge"),
        block("09:00", "10:00", WorkStation, 1).labelled("polish"),
    ];
    let world = World::new(line(1).with(person("Ada", Civilian, 1).living(day)));
    world.go_to("09:30");
    assert_eq!(world.label("Ada"), "polish");
    world.go_to("11:00");
    let told = world
        .moves("Ada")
        .into_iter()
        .map(|step| format!("{} {}", clock(step.at), step.to.label.as_deref().unwrap_or_default()));
    assert_eq!(Vec::from_iter(told), ["08:00 forge", "09:00 polish", "10:00 "]);
}

#[test]
fn a_label_shows_only_once_the_npc_has_arrived() {
    let world = World::new(
        line(2).with(person("Ada", Civilian, 1).living([all_day(WorkStation, 2).labelled("forge")])),
    );
    assert_eq!(world.label("Ada"), "");
    world.go_to("00:01");
    assert_eq!(world.label("Ada"), "forge");
}
