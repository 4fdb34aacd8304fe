//! Applying changes only what changed in the files.

use crate::testing::*;

fn town() -> RegionSpec {
    line(4).with(barracks("Keep", 1, 9)).with(roster("marshal", 2, 1)).with(commuter("Marta", 1, 2))
}

/// A quest has moved Marta, and an operator has added a seat and taken away beds.
fn lived_in() -> World {
    let world = World::new(town());
    world.update_npc("Marta", |marta| marta.home_sector_id = Some(SectorId(4))).unwrap();
    world.resize("marshal", 3);
    world.write_lodging(barracks("Keep", 1, 5)).unwrap();
    world
}

fn drifted(world: &World) -> (i32, u32, u32) {
    (
        world.npc("Marta").home_sector_id.0,
        world.roster("marshal").target_count,
        world.lodging("Keep").capacity,
    )
}

#[track_caller]
fn assert_noted(outcome: &PackOutcome, words: &[&str]) {
    assert!(
        outcome.notes.iter().any(|note| words.iter().all(|word| note.contains(word))),
        "{:#?}",
        outcome.notes
    );
}

#[test]
fn an_unchanged_pack_undoes_nothing_and_notes_each_field_where_the_world_differs() {
    let world = lived_in();
    let (before, outcome) = (world.events(), world.apply(town()).unwrap());
    assert_eq!((drifted(&world), &outcome.differences, world.events()), ((4, 3, 5), &vec![], before));
    assert_noted(&outcome, &["Marta", "home_sector_id"]);
    assert_noted(&outcome, &["marshal", "target_count"]);
    assert_noted(&outcome, &["Keep", "capacity"]);
}

#[test]
fn a_field_that_changed_in_the_file_is_applied_and_its_neighbours_are_left() {
    let world = lived_in();
    let edited =
        town().but(|town| (town.npcs[0].title, town.rosters[0].hop_cap) = (Some("Mayor".into()), Some(9)));
    world.apply(edited.clone()).unwrap();
    assert_eq!(
        (world.npc("Marta").display_name(), world.roster("marshal").hop_cap),
        ("Mayor Marta".into(), 9)
    );
    assert_eq!(drifted(&world), (4, 3, 5));

    world.apply(edited.but(|town| town.npcs[0].home_sector_id = Some(SectorId(3)))).unwrap();
    assert_eq!(drifted(&world), (3, 3, 5));
    world.apply(town()).unwrap();
    assert_eq!((drifted(&world), &world.npc("Marta").title), ((1, 3, 5), &None));
}

#[test]
fn a_warp_that_the_game_closed_and_a_schedule_that_it_gave_stay_as_well() {
    let world = World::new(town());
    world.cut(3, 4);
    world.set_day("Marta", [all_day(Dine, 1)]);
    assert_noted(&world.apply(town()).unwrap(), &["Marta", "daily_schedule"]);
    assert_eq!(world.activity("Marta"), Dine);
    assert_eq!(refusal(world.direct("Marta", order("00:00", "01:00", Dine, 4))), Reason::NoPath);
}

#[test]
fn overwriting_resets_what_differs() {
    let world = lived_in();
    world.overwrite(town()).unwrap();
    assert_eq!(drifted(&world), (1, 2, 9));
    assert!(world.apply(town()).unwrap().notes.iter().all(|note| !note.contains("Marta")));
}

#[test]
fn pruning_deletes_what_earlier_applies_made_in_this_region_and_nothing_else() {
    let world = World::new(town().with(officer("Stays", 1)));
    world.apply(line_from(11, 1).with(officer("Elsewhere", 11))).unwrap();
    world.create(officer("Hired", 1).but(|npc| npc.key = Some("hired".into()))).unwrap();
    world.write_lodging(barracks("Tent", 2, 0)).unwrap();
    world.run(|region| rule::create_roster(region, &roster("sentinel", 0, 2))).unwrap();
    let smaller = line(4).with(officer("Stays", 1));
    world.apply(smaller.clone()).unwrap();
    assert_eq!(world.everyone().len(), 6, "without pruning nothing goes");

    world.prune(smaller).unwrap();
    let names = Vec::from_iter(world.everyone().iter().map(|profile| profile.npc.name.clone()));
    assert_eq!(names.but(|names| names.sort()), ["Elsewhere", "Hired", "Stays"]);
    assert_eq!(Vec::from_iter(world.rosters().into_iter().map(|roster| roster.role)), ["sentinel"]);
    assert_eq!(Vec::from_iter(world.lodgings().into_iter().map(|lodging| lodging.name)), ["Tent"]);
}

#[test]
fn pruning_an_unchanged_pack_deletes_nothing() {
    let preset = town().but(|town| town.preset = Some(Preset::PlayerOwned));
    let world = World::new(preset.clone());
    assert_eq!(world.prune(preset).unwrap().differences, []);
}

#[test]
fn a_file_of_settings_sets_those_that_changed_in_it() {
    let world = World::new(line(1));
    let settings =
        || world.run(|region| Ok((region.settings().hop_time, region.settings().respawn_delay))).unwrap();
    world.apply_settings(|file| file.hop_time = span("5s")).unwrap();
    world.change_settings(|settings| settings.respawn_delay = span("1h"));
    assert_noted(&world.apply_settings(|file| file.hop_time = span("9s")).unwrap(), &["respawn_delay"]);
    assert_eq!(settings(), (span("9s"), span("1h")));
}
