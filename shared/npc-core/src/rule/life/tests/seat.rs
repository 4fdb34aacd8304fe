//! Who gets a seat, a name and the rank of primary.

use std::collections::BTreeSet;

use crate::testing::*;

fn primaries(world: &World, role: &str) -> Vec<u32> {
    let is_primary = |&seat: &u32| world.npc((role, seat)).duty_role() == Some(format!("primary_{role}"));
    world.seats(role).into_iter().filter(is_primary).collect()
}

#[test]
fn founders_are_active_and_a_seat_is_refilled_after_its_delay_by_a_recruit_at_the_host() {
    let world =
        World::new(line(3).with(roster("marshal", 3, 2).but(|it| it.replacement_delay = Some(span("1h")))));
    assert_eq!(world.npc(("marshal", 1)).stage(), Stage::Active);
    world.delete(("marshal", 1)).unwrap();
    world.go_to("00:59:59");
    assert_eq!(world.seats("marshal"), [0, 2]);
    world.go_to("03:00");
    let spawned = world.stories_of(EventKind::NpcSpawned).pop().unwrap();
    assert_eq!((spawned.at, spawned.sector, spawned.ship_needed()), (at("01:00"), Some(SectorId(2)), true));
    assert_eq!((world.npc(("marshal", 1)).stage(), world.offset(("marshal", 1))), (Stage::Recruit, 8));
}

#[test]
fn lowering_a_target_removes_nobody_and_surplus_seats_close_as_they_empty() {
    let world = World::new(line(3).with(roster("marshal", 5, 1)));
    world.resize("marshal", 3);
    assert_eq!(world.seats("marshal"), [0, 1, 2, 3, 4]);
    world.kill(("marshal", 4));
    world.tick();
    assert_eq!(world.seats("marshal"), [0, 1, 2, 3]);

    let surplus = world.id(("marshal", 3));
    world.kill(("marshal", 1));
    world.tick();
    assert_eq!((world.id(("marshal", 1)), world.offset(surplus)), (surplus, 8));
    assert_eq!(world.seats("marshal"), [0, 1, 2]);
}

#[test]
fn a_surplus_member_comes_before_a_candidate_for_promotion() {
    let world = World::new(line(1).with(roster("marshal", 1, 1)).with(roster("marshal_captain", 2, 1)));
    world.catch_up_to("90d 00:00");
    world.resize("marshal_captain", 1);
    let surplus = world.id(("marshal_captain", 1));
    world.kill(("marshal_captain", 0));
    world.tick();
    assert_eq!(world.id(("marshal_captain", 0)), surplus);
    assert_eq!(world.stories_of(EventKind::NpcPromotionPending), []);
}

#[test]
fn names_come_from_the_pool_first_and_never_repeat() {
    let marshals = |seats| {
        roster("marshal", seats, 1).but(|roster| {
            roster.name_pool.names = vec!["Marshal Vance".into(), "Marshal Vance".into()];
            roster.name_pool.first_names = vec!["Ada".into(), "Bo".into()];
            roster.name_pool.surnames = vec!["Kim".into(), "Lee".into()];
        })
    };
    let names = |seats| {
        let world = World::new(line(1).with(marshals(seats)));
        BTreeSet::from_iter(world.everyone().iter().map(|profile| profile.npc.display_name()))
    };
    assert_eq!(
        Vec::from_iter(names(5)),
        ["Marshal Ada Kim", "Marshal Ada Lee", "Marshal Bo Kim", "Marshal Bo Lee", "Marshal Vance"]
    );
    assert_eq!(names(400).len(), 400);
}

#[test]
fn a_name_is_not_given_to_the_successor_of_its_last_bearer() {
    let world = World::new(
        line(1).with(roster("marshal", 1, 1).but(|it| it.name_pool.names.push("Only One".into()))),
    );
    world.delete("Only One").unwrap();
    world.tick();
    assert_ne!(world.npc(("marshal", 0)).name, "Only One");
}

#[test]
fn the_longest_serving_backup_of_the_shift_becomes_primary_before_any_tick() {
    let world = World::new(line(3).with(roster("marshal", 9, 1)));
    assert_eq!(primaries(&world, "marshal"), [0, 1, 2]);
    world.go_to("01:00");
    world.retire(("marshal", 3)).unwrap();
    world.go_to("07:00");
    world.kill(("marshal", 0));
    assert_eq!(primaries(&world, "marshal"), [1, 2, 6]);
    world.tick();
    assert_eq!(world.npc(("marshal", 0)).duty_role().unwrap(), "backup_marshal");
}

#[test]
fn a_backup_on_duty_comes_before_one_who_has_served_longer() {
    let world = World::new(line(3).with(roster("marshal", 9, 1)));
    world.go_to("01:00");
    world.retire(("marshal", 3)).unwrap();
    world.go_to("07:00");
    world.direct(("marshal", 6), order("07:00", "08:00", Dine, 1)).unwrap();
    world.retire(("marshal", 0)).unwrap();
    assert_eq!(primaries(&world, "marshal"), [1, 2, 3]);
}

#[test]
fn with_no_backup_the_next_to_arrive_is_primary() {
    let world = World::new(line(3).with(roster("pirate_captain", 4, 1)));
    world.kill(("pirate_captain", 0));
    world.kill(("pirate_captain", 1));
    assert_eq!(primaries(&world, "pirate_captain"), [2, 3]);
    world.go_to("00:15");
    assert_eq!(primaries(&world, "pirate_captain"), [1, 2, 3]);
}
