//! NPCs of content definitions, and their routines.

use crate::testing::*;

fn working(from: &str, sector: i32) -> [Definition; 2] {
    pack(bram(), [block(from, "17:00", WorkStation, sector)])
}

fn village() -> World {
    World::defining(&working("08:00", 2), line(3).with(roster("marshal", 0, 1)).with(spawn_of_bram()))
}

#[test]
fn a_definition_is_spawned_once_in_a_region_even_while_it_is_dead() {
    let world = village();
    let (bram, catalog) = (world.kill("Bram").npc_id, world.galaxy().catalog().clone());
    let again = world.run(|region| rule::spawn_from_definition(region, &spawn_of_bram(), &catalog));
    assert_eq!(again.unwrap(), (bram, false));
}

#[test]
fn a_changed_routine_is_taken_at_the_next_boundary() {
    let world = village();
    world.go_to("09:00");
    world.apply_pack(&working("10:00", 2), &[]).unwrap();
    for (time, activity) in [("09:30", WorkStation), ("1d 09:30", Personal), ("1d 10:01", WorkStation)] {
        world.go_to(time);
        assert_eq!(world.activity("Bram"), activity, "at {time}");
    }
}

#[test]
fn a_corrected_routine_frees_an_npc_that_the_old_one_stranded() {
    let world = village();
    world.cut(1, 2);
    world.go_to("09:00");
    assert_eq!(world.activity("Bram"), ErrorStranded);
    world.apply_pack(&working("08:00", 1), &[]).unwrap();
    assert_eq!(world.state("Bram"), (Some(1), WorkStation, OnDuty));
}

#[test]
fn a_changed_routine_may_name_a_sector_only_if_the_region_has_it_or_the_pack_adds_it() {
    let world = village();
    assert_eq!(refusal(world.apply_pack(&working("08:00", 4), &[])), Reason::InvalidInput);
    world.apply_pack(&working("08:00", 4), &[line(4).with(spawn_of_bram())]).unwrap();
    world.go_to("09:00");
    assert_eq!(world.sector("Bram"), Some(4));
}

#[test]
fn a_schedule_of_its_own_outlasts_the_routine_until_it_is_dropped() {
    let world = village();
    world.update_npc("Bram", |bram| bram.title = Some("Smith".into())).unwrap();
    assert!(world.npc("Bram").follows_routine());
    world.set_day("Bram", [all_day(Dine, 3)]);
    world.apply_pack(&working("10:00", 2), &[]).unwrap();
    world.go_to("1d 11:00");
    assert_eq!(world.state("Bram"), (Some(3), Dine, OffDuty));
    world.update_npc("Bram", |bram| bram.daily_schedule = None).unwrap();
    world.go_to("2d 11:00");
    assert_eq!(world.hops("Bram").pop().unwrap(), "2d 10:01 in 2");
}

#[test]
fn an_npc_of_a_definition_that_joins_a_roster_lives_by_its_template() {
    let world = village();
    world.reassign("Bram", "marshal").unwrap();
    world.update_npc("Bram", |bram| bram.title = Some("Smith".into())).unwrap();
    world.apply_pack(&working("10:00", 2), &[]).unwrap();
    world.go_to("1d 07:00");
    assert_eq!(world.activity("Bram"), Patrol);
}

#[test]
fn its_tags_are_its_definitions_and_a_write_to_them_is_refused() {
    let world = village();
    let error = world.update_npc("Bram", |bram| bram.tags.push("core:hero".into())).unwrap_err().to_string();
    assert!(error.starts_with("tags: ") && error.contains("definition"), "{error}");
    assert_eq!(world.npc("Bram").tags, ["core:smith"]);
    world.apply_pack(&pack(bram().but(|bram| bram.tags = vec!["core:hero".into()]), []), &[]).unwrap();
    assert_eq!(world.npc("Bram").tags, ["core:hero"]);

    world.delete("Bram").unwrap();
    assert_eq!(
        faulty_fields(world.create(spawn_of_bram().but(|bram| bram.tags.push("core:new".into())))),
        ["tags"]
    );
}

#[test]
fn an_absent_look_follows_from_the_character() {
    let look_of =
        |id: &str| bram().but(|npc| (npc.id, npc.character) = (id.into(), "core:smith".into())).look();
    assert_eq!(look_of("core:one"), look_of("core:two"));
    assert!(("v1".to_owned()..="v8".to_owned()).contains(&look_of("core:one")));
}
