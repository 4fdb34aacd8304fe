//! Places by name.

use crate::testing::*;

/// A square with a cottage on one side and docks on the other. No sector has an id of its own.
fn village() -> RegionSpec {
    let sectors = [
        sector(1, &[2]).named("cottage"),
        sector(2, &[1, 3]).named("square"),
        sector(3, &[2]).named("docks"),
    ];
    map(sectors.map(Sector::unnumbered)).but(|region| region.name = "ashby".into())
}

fn diner_at(name: &str) -> NpcSpec {
    person("Ada", Civilian, 1).living([block_at("00:00", "24:00", Dine, Place::Named(name.into()))])
}

fn id_of(world: &World, name: &str) -> i32 {
    world.galaxy().regions().find_map(|region| region.map().find_sector(name)).unwrap().0
}

#[test]
fn a_name_is_unique_in_its_region_and_not_all_digits() {
    let apply = |first, second| {
        World::empty(7).apply(map([sector(1, &[]).named(first), sector(2, &[]).named(second)]))
    };
    apply("inn", "2nd street").unwrap();
    assert_eq!(faulty_fields(apply("inn", "inn")), ["regions[0].sectors[1].name"]);
    assert_eq!(faulty_fields(apply("inn", "12")), ["regions[0].sectors[1].name"]);
}

#[test]
fn a_sector_with_no_id_gets_a_free_one_and_keeps_it_when_the_file_changes() {
    let world = World::new(line(5));
    world.apply(village()).unwrap();
    let numbers = || ["cottage", "square", "docks"].map(|name| id_of(&world, name));
    let first = numbers();
    assert!(first.iter().all(|id| *id > 5), "{first:?}");

    let sectors = [("inn", 2), ("docks", 3), ("square", 4), ("cottage", 1)];
    let reordered = (1..).zip(sectors).map(|(id, (name, next))| sector(id, &[next]).named(name).unnumbered());
    world.apply(village().but(|region| region.sectors = reordered.collect())).unwrap();
    assert_eq!(numbers(), first);
    assert!(id_of(&world, "inn") > 5 && !first.contains(&id_of(&world, "inn")));
}

#[test]
fn at_names_a_sector_a_station_or_a_lodging_and_the_sectors_name_comes_with_its_id() {
    let ends_up_in = |name| {
        let world = World::new(line_from(21, 1));
        world
            .apply(village().with(station("bar", 2)).with(barracks("Keep", 3, 1)).with(diner_at(name)))
            .unwrap();
        world.go_to("00:05");
        world.profile("Ada").whereabouts.sector_name.unwrap().to_string()
    };
    assert_eq!(["docks", "bar", "Keep"].map(ends_up_in), ["docks", "square", "docks"]);
}

#[test]
fn a_name_that_is_two_different_places_or_none_is_an_error() {
    let apply = |station_sector, name| {
        World::empty(7).apply(village().with(station("docks", station_sector)).with(diner_at(name)))
    };
    apply(3, "docks").unwrap();
    for refused in [apply(2, "docks"), apply(3, "dokcs")] {
        assert_eq!(faulty_fields(refused), ["regions[0].npcs[0].daily_schedule.blocks[0].at"]);
    }
}

#[test]
fn headlines_and_explanations_print_names() {
    let world = World::new(village().with(diner_at("docks")));
    world.go_to("00:05");
    assert!(world.explain("Ada").why.contains("in docks"), "{}", world.explain("Ada").why);
    world.kill("Ada");
    assert_eq!(world.stories_of(EventKind::NpcDied)[0].headline, "Ada died in docks (combat)");
}

#[test]
fn a_sector_that_is_renamed_shows_its_new_name_for_those_who_stand_in_it() {
    let world = World::new(map([sector(1, &[]).named("green")]).with(officer("Ada", 1)));
    world.edit_map(|edit| edit.describe_sectors.push(sector(1, &[]).named("square"))).unwrap();
    assert_eq!(world.profile("Ada").whereabouts.sector_name.as_deref(), Some("square"));
}
