//! Squads, and routes that are flown together.

use crate::testing::*;

const LAP: [i32; 4] = [2, 4, 6, 8];

fn squads(seats: u32) -> RosterSpec {
    roster("marshal", seats, 1).in_squads_of(3)
}

/// One squad of three, on a ring with a waypoint in every second sector.
fn squad() -> World {
    World::new(ring(8).with(squads(3).living([patrol("06:00", "14:00", &LAP)])))
}

fn hops_since(world: &World, who: impl Who, time: &str) -> Vec<(Time, i32)> {
    world.arrivals(who).but(|hops| hops.retain(|(when, _)| *when >= at(time)))
}

#[test]
fn consecutive_seats_of_a_squad_share_a_shift() {
    let world = World::new(line(1).with(squads(11)));
    let offsets = Vec::from_iter((0..11).map(|seat| world.offset(("marshal", seat))));
    assert_eq!(offsets, [0, 0, 0, 8, 8, 8, 16, 16, 16, 0, 0]);
}

#[test]
fn a_squad_patrols_hop_for_hop_on_a_written_route_and_on_a_generated_one() {
    for world in [squad(), World::new(ring(8).with(squads(3)))] {
        world.go_to("13:00");
        let [first, second, third] = [0, 1, 2].map(|seat| hops_since(&world, ("marshal", seat), "06:00"));
        assert!(first.len() > 50, "{first:?}");
        assert_eq!([&second, &third], [&first; 2]);
    }
}

#[test]
fn two_squads_of_one_shift_are_apart() {
    let world = World::new(ring(8).with(squads(12).living([patrol("06:00", "14:00", &LAP)])));
    world.go_to("07:00");
    let [first, second] = [0, 9].map(|seat| world.sector(("marshal", seat)));
    assert_ne!(first, second);
    assert_eq!([1, 2, 10, 11].map(|seat| world.sector(("marshal", seat))), [first, first, second, second]);
}

#[test]
fn a_member_who_is_called_away_or_starts_late_rejoins_and_the_others_do_not_wait() {
    let undisturbed = squad();
    undisturbed.go_to("13:00");
    let disturbances: [fn(&World); 3] = [
        |world| drop(world.fight(("marshal", 0))),
        |world| _ = world.direct(("marshal", 0), errand("25m", Dine, 1)).unwrap(),
        |world| drop(world.kill(("marshal", 0))),
    ];
    for disturb in disturbances {
        let world = squad();
        world.go_to("07:00");
        disturb(&world);
        world.go_to("13:00");
        assert_eq!(world.arrivals(("marshal", 1)), undisturbed.arrivals(("marshal", 1)));
        assert_eq!(hops_since(&world, ("marshal", 0), "08:30"), hops_since(&world, ("marshal", 1), "08:30"));
    }
}

#[test]
fn a_squad_hands_over_to_the_next_squad_of_its_post() {
    let world = World::new(ring(8).with(squads(9)));
    world.go_to("14:05");
    let in_handoff = (0..9).filter(|&seat| world.activity(("marshal", seat)) == ShiftHandoff);
    assert_eq!(Vec::from_iter(in_handoff), [0, 1, 2, 6, 7, 8]);
}

#[test]
fn a_shift_of_squads_has_one_primary_and_dispatch_takes_only_as_many_as_it_is_asked_for() {
    let world = squad();
    world.go_to("07:00");
    let primaries = (0..3).filter(|&seat| world.npc(("marshal", seat)).seat.unwrap().is_primary);
    assert_eq!(primaries.count(), 1);
    assert_eq!(world.responders(offence(world.sector(("marshal", 0)).unwrap(), 2)).len(), 2);
}

#[test]
fn the_size_of_a_squad_is_fixed_at_creation() {
    let changed = squad().update_roster("marshal", |roster| *roster = roster.clone().in_squads_of(2));
    assert_eq!(faulty_fields(changed), ["squad_size"]);
}

#[test]
fn npcs_from_different_homes_fly_a_route_together_if_it_says_so() {
    let hops_on = |route: Route| {
        let day = [block_at("06:00", "14:00", Patrol, Place::PatrolRoute(Some(route)))];
        let allies = [("Ada", 1), ("Bo", 3), ("Cy", 6)]
            .map(|(name, home)| person(name, Civilian, home).living(day.clone()));
        let world = World::new(allies.into_iter().fold(ring(8), RegionSpec::with));
        world.go_to("12:59");
        ["Ada", "Bo", "Cy"].map(|name| hops_since(&world, name, "07:00"))
    };
    let [ada, bo, cy] = hops_on(route(&LAP).flown_together());
    assert_eq!((ada.len(), [&bo, &cy]), (60, [&ada; 2]));
    let [ada, bo, _] = hops_on(route(&LAP));
    assert_ne!(ada, bo);
}
