//! What is allowed, but can never be lived as it is written.

use crate::testing::*;

fn notes_on(region: RegionSpec) -> Vec<String> {
    World::empty(7).apply(region).unwrap().notes
}

#[test]
fn a_block_that_ends_before_the_npc_can_get_there_is_noted() {
    let notes = |work: Block| {
        let sectors = [sector(1, &[2]).taking(2, "41m"), sector(2, &[1])];
        notes_on(map(sectors).with(person("Ada", Civilian, 1).living([work])))
    };
    let noted = notes(block("09:00", "09:20", WorkStation, 2));
    assert!(noted.len() == 1 && noted[0].contains("Ada") && noted[0].contains("09:00"), "{noted:?}");
    assert_eq!(notes(block("09:00", "09:42", WorkStation, 2)), [""; 0]);
    assert_eq!(notes(block("09:00", "09:20", WorkStation, 2).arriving_on_time()), [""; 0]);
}

#[test]
fn a_lap_that_is_longer_than_its_block_is_noted() {
    let notes = |ends| {
        notes_on(all_linked(3).with(person("Ada", Civilian, 1).living([patrol("09:00", ends, &[1, 2, 3])])))
    };
    assert!(matches!(&notes("09:20")[..], [note] if note.contains("lap")), "{:?}", notes("09:20"));
    assert_eq!(notes("09:40"), [""; 0]);
}

#[test]
fn a_variant_that_an_earlier_one_always_hides_is_noted() {
    let notes = |first: &[&str], second: &[&str]| {
        let days = schedule([]).unless("first", when_set(first), []).unless("second", when_set(second), []);
        notes_on(line(1).with(person("Ada", Civilian, 1).living_by(days)))
    };
    for hidden in [notes(&["rain"], &["rain", "wind"]), notes(&[], &["rain"])] {
        assert!(matches!(&hidden[..], [note] if note.contains("second")), "{hidden:?}");
    }
    assert_eq!(notes(&["rain", "wind"], &["rain"]), [""; 0]);
}

#[test]
fn a_replacement_delay_that_no_death_will_use_is_noted() {
    let notes =
        |role| notes_on(line(1).with(roster(role, 3, 1).but(|it| it.replacement_delay = Some(span("1h")))));
    assert!(matches!(&notes("pirate_captain")[..], [note] if note.contains("replacement_delay")));
    assert_eq!(notes("marshal_captain"), [""; 0]);
}

#[test]
fn with_arrive_by_it_is_noted_only_if_leaving_as_the_previous_block_begins_is_too_late() {
    let notes = |breakfast| {
        let day =
            [block(breakfast, "08:50", Dine, 1), block("09:00", "09:20", WorkStation, 2).arriving_on_time()];
        notes_on(
            map([sector(1, &[2]).taking(2, "41m"), sector(2, &[1])])
                .with(person("Ada", Civilian, 1).living(day)),
        )
    };
    assert_eq!([notes("08:38").len(), notes("08:45").len()], [0, 1]);
}
