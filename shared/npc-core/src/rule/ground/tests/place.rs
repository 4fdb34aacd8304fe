//! Which sector each kind of place means, and the default days.

use std::collections::BTreeSet;

use crate::testing::*;

fn diner_at(place: Place) -> NpcSpec {
    person("Ada", LawEnforcement, 2).living([block_at("00:00", "24:00", Dine, place)])
}

fn ends_up_in(npc: NpcSpec) -> Option<i32> {
    let world = World::new(line(6).with(station("bar", 4)).with(barracks("Keep", 5, 1)).with(npc));
    world.go_to("00:10");
    world.sector("Ada")
}

#[test]
fn a_sector_a_station_and_a_lodging_are_where_they_are() {
    let places = [in_sector(3), at_station("bar"), at_lodging("Keep")];
    assert_eq!(places.map(|place| ends_up_in(diner_at(place))), [Some(3), Some(4), Some(5)]);
}

#[test]
fn home_is_its_lodging_else_its_home_sector_and_no_place_is_home() {
    for npc in
        [diner_at(Place::Home), person("Ada", LawEnforcement, 2).living([spend("00:00", "24:00", Dine)])]
    {
        assert_eq!(ends_up_in(npc.clone()), Some(2));
        assert_eq!(ends_up_in(npc.but(|npc| npc.home_barracks_id = Some("Keep".into()))), Some(5));
    }
}

#[test]
fn a_commute_with_no_place_heads_for_that_of_the_next_block() {
    let day = [spend("00:00", "01:00", Commute), block("01:00", "02:00", WorkStation, 6)];
    assert_eq!(ends_up_in(person("Ada", Civilian, 2).living(day)), Some(6));
}

#[test]
fn a_place_that_the_region_lacks_is_refused_by_its_field() {
    let world = World::new(line(3));
    for (place, field) in [
        (in_sector(9), "sector_id"),
        (at_station("bar"), "station_id"),
        (at_lodging("Keep"), "lodging_id"),
        (Place::PatrolRoute(Some(route(&[1, 9]))), "sectors[1]"),
    ] {
        let expected = format!("daily_schedule.blocks[0].location_ref.{field}");
        assert_eq!(faulty_fields(world.create(diner_at(place))), [expected]);
    }
}

#[test]
fn a_generated_route_has_four_waypoints_and_is_the_same_for_all_seats_of_a_post() {
    let day = [block_at("00:00", "24:00", Patrol, Place::PatrolRoute(None))];
    let world = World::new(all_linked(12).with(roster("marshal", 3, 1).living(day)));
    world.go_to("02:00");
    let visited = [0, 1, 2].map(|seat| BTreeSet::from_iter(world.path(("marshal", seat))));
    assert_eq!(visited[0].len(), 4);
    assert_eq!([&visited[1], &visited[2]], [&visited[0]; 2]);
}

#[test]
fn generated_routes_and_venues_keep_to_sectors_with_a_way_back() {
    let dead_end = map([sector(1, &[2]), sector(2, &[3]), sector(3, &[2])]);
    let world = World::new(dead_end.with(station("bar", 2)).with(roster("marshal", 1, 1)));
    world.go_to("07:00");
    assert_eq!(world.state(("marshal", 0)), (Some(1), Patrol, OnDuty));
    world.go_to("18:00");
    assert_eq!(world.state(("marshal", 0)), (Some(1), Socialize, OffDuty));
    assert_eq!(world.path(("marshal", 0)), [0; 0]);
}

/// What an archetype does at each of these times, in a world of one sector.
fn default_day<const N: usize>(archetype: Archetype, times: [&str; N]) -> [Activity; N] {
    let world = World::new(line(1).with(person("Ada", archetype, 1)));
    times.map(|time| {
        world.go_to(time);
        world.activity("Ada")
    })
}

#[test]
fn police_patrol_from_six_to_two_and_raiders_and_security_keep_the_same_hours() {
    let times = ["05:29", "05:30", "06:00", "13:59", "14:00", "16:00", "18:00", "22:00"];
    for police in [LawEnforcement, FactionPatrol] {
        assert_eq!(
            default_day(police, times),
            [Sleep, Commute, Patrol, Patrol, Dine, Train, Socialize, Sleep]
        );
    }
    assert_eq!(
        default_day(HostileRaider, ["06:00", "08:59", "09:00", "11:59", "12:00", "14:00", "22:00"]),
        [Patrol, Patrol, Raid, Raid, Patrol, Dine, Sleep]
    );
    assert_eq!(
        default_day(StationSecurity, ["06:00", "13:59", "14:00", "22:00"]),
        [WorkStation, WorkStation, Dine, Sleep]
    );
}

#[test]
fn leaders_officials_and_mission_givers_keep_office_hours_and_officials_rest_on_sundays() {
    let times = ["03:00", "10:00", "6d 10:00"];
    assert_eq!(default_day(FactionLeader, times), [Sleep, WorkStation, WorkStation]);
    assert_eq!(default_day(MissionGiver, times), [Sleep, WorkStation, WorkStation]);
    assert_eq!(default_day(StationOfficial, times), [Sleep, WorkStation, Personal]);
}

#[test]
fn traders_work_three_days_in_four_researchers_survey_three_in_five_and_civilians_never_work() {
    let mornings = ["10:00", "1d 10:00", "2d 10:00", "3d 10:00", "4d 10:00"];
    let count = |days: &[Activity], wanted| days.iter().filter(|activity| **activity == wanted).count();
    let trader = default_day(Trader, mornings);
    assert_eq!((count(&trader[..4], WorkStation), trader[4]), (3, trader[0]));
    assert_eq!(count(&default_day(Researcher, mornings), Survey), 3);
    assert_eq!(default_day(Civilian, ["03:00", "10:00", "12:30"]), [Sleep, Socialize, Dine]);
}
