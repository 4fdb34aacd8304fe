//! Nothing forgets its progress. On these maps every sector is one hop from every other.

use std::collections::BTreeSet;

use crate::testing::*;

const TWELVE: [i32; 12] = [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12];

fn at_the_sixth_waypoint() -> World {
    let world = World::new(all_linked(13).with(patroller("Ada", 13, &TWELVE)));
    world.go_to("03:00");
    world.go_until_in("Ada", 6);
    world
}

#[test]
fn after_a_fight_a_patrol_goes_on_to_the_waypoint_that_it_was_making_for() {
    let world = at_the_sixth_waypoint();
    let fight = world.fight("Ada");
    world.wait("1m");
    world.resolve(&fight);
    assert_eq!(world.next_sectors("Ada", 2), [7, 8]);
}

#[test]
fn so_it_does_after_a_fight_elsewhere_and_after_an_order() {
    let world = at_the_sixth_waypoint();
    world.request(offence(13, 1));
    assert_eq!(world.next_sectors("Ada", 3), [13, 7, 8]);
    world.direct("Ada", errand("30m", Dine, 2)).unwrap();
    assert_eq!(world.next_sectors("Ada", 3), [2, 9, 10]);
}

#[test]
fn an_order_to_fly_another_route_does_not_lose_the_place_on_its_own() {
    let world = at_the_sixth_waypoint();
    let detour = errand("1h", Patrol, 1).but(|it| it.place = Some(Place::PatrolRoute(Some(route(&[1, 2])))));
    world.direct("Ada", detour).unwrap();
    world.wait("1h");
    assert_eq!(world.next_sectors("Ada", 2), [7, 8]);
}

#[test]
fn a_patrol_that_fights_each_half_hour_sees_every_waypoint() {
    let world = World::new(all_linked(13).with(patroller("Ada", 13, &TWELVE)));
    for _ in 0..8 {
        world.wait("29m");
        let fight = world.fight("Ada");
        world.wait("1m");
        world.resolve(&fight);
    }
    assert_eq!(BTreeSet::from_iter(world.path("Ada")), TWELVE.into());
}

#[test]
fn a_lap_that_is_longer_than_its_block_is_flown_over_the_days() {
    let slow = route(&TWELVE).waiting(20);
    let day = [
        block_at("06:00", "07:00", Patrol, Place::PatrolRoute(Some(slow))),
        block("07:00", "08:00", Dine, 13),
    ];
    let world = World::new(all_linked(13).with(person("Ada", LawEnforcement, 13).living(day)));
    world.go_to("4d 00:00");
    let waypoints = world.path("Ada").but(|path| path.retain(|&sector| sector != 13));
    assert_eq!(waypoints, TWELVE.but(|lap| lap.rotate_left(waypoints[0] as usize - 1)));
}

#[test]
fn after_a_whole_lap_the_next_block_starts_where_it_always_does() {
    let ada = person("Ada", LawEnforcement, 4).living([patrol("06:00", "06:40", &[1, 2, 3])]);
    let world = World::new(all_linked(4).with(ada));
    let starts = ["06:01", "1d 06:01", "2d 06:01"].map(|time| {
        world.go_to(time);
        world.sector("Ada")
    });
    assert_eq!(starts, [starts[0]; 3]);
}

#[test]
fn an_npc_that_is_redirected_every_59_seconds_still_hops_each_minute() {
    let world = World::new(line(10).with(officer("Ada", 1)));
    for sector in [9, 10, 9, 10] {
        world.direct("Ada", order("00:00", "09:00", Patrol, sector)).unwrap();
        world.wait("59s");
    }
    assert_eq!(world.hops("Ada"), ["00:01 in 2", "00:02 in 3", "00:03 in 4"]);
}

#[test]
fn so_does_one_in_a_chase() {
    let world = World::new(line(10).with(officer("Ada", 1)));
    let fight = world.request(offence(5, 1));
    for sector in [6, 7, 8, 9] {
        world.wait("50s");
        world.move_fight(&fight, sector).unwrap();
    }
    assert_eq!(world.hops("Ada"), ["00:01 in 2", "00:02 in 3", "00:03 in 4"]);
}

#[test]
fn time_spent_standing_is_not_time_on_the_way() {
    let world = at_the_sixth_waypoint();
    world.wait("5m");
    world.direct("Ada", errand("1h", Dine, 13)).unwrap();
    world.wait("59s");
    assert_eq!(world.sector("Ada"), Some(6));
    world.wait("1s");
    assert_eq!(world.sector("Ada"), Some(13));
}

#[test]
fn the_digest_by_which_a_stored_plan_knows_a_route_never_changes() {
    let itinerary = Itinerary::default().but(|itinerary| itinerary.stops = ids(&[4, 2]));
    assert_eq!(itinerary.route_digest(), 12_996_112_951_222_089_080);
}
