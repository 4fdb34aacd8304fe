//! The preview of an NPC agrees with what it will do.

use crate::testing::*;

/// When each activity starts, from now to the end of the second day.
fn preview(world: &World, who: impl Who, flags: &[&str]) -> Vec<String> {
    let preview =
        world.on(who, |region, id| rule::preview(region, id, &texts(flags).into_iter().collect())).unwrap();
    let slots = preview.timeline(world.now(), at("1d 12:00"));
    slots.iter().map(|slot| format!("{} {}", clock(slot.start), slot.activity())).collect()
}

#[test]
fn it_shows_a_changed_routine_from_the_boundary_at_which_that_takes_over() {
    let world = World::defining(
        &pack(bram(), [block("08:00", "17:00", WorkStation, 1)]),
        line(1).with(spawn_of_bram()),
    );
    world.go_to("09:00");
    world.apply_pack(&pack(bram(), [block("10:00", "20:00", Dine, 1)]), &[]).unwrap();
    assert_eq!(
        preview(&world, "Bram", &[]),
        ["09:00 work_station", "17:00 dine", "20:00 personal", "1d 10:00 dine"]
    );
    let lived = ["16:59", "17:00", "19:59", "20:00", "1d 09:59", "1d 10:00"].map(|time| {
        world.go_to(time);
        world.activity("Bram")
    });
    assert_eq!(lived, [WorkStation, Dine, Dine, Personal, Personal, Dine]);
}

#[test]
fn it_goes_by_the_flags_that_are_set_and_those_that_it_is_given() {
    let days = schedule([all_day(Train, 1)]).unless(
        "storm",
        when_set(&["rain", "wind", "cold"]),
        [all_day(Dine, 1)],
    );
    let world = World::new(line(1).with(person("Ada", Civilian, 1).living_by(days)));
    world.flag_region(&["rain"], &[]).unwrap();
    world.flag_npc("Ada", &["cold"], &[]).unwrap();
    assert_eq!(preview(&world, "Ada", &[]), ["00:00 train"]);
    assert_eq!(preview(&world, "Ada", &["wind"]), ["00:00 dine"]);
}
