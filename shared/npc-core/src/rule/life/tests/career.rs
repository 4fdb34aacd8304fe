use crate::testing::*;

fn on_a_term_of(term: &str) -> World {
    let marshals = roster("marshal", 1, 1).living([all_day(Patrol, 1)]);
    World::new(line(3).with(marshals.but(|roster| roster.length_of_service = Some(span(term)))))
}

#[test]
fn stages_and_modifiers_follow_training_service_and_medals() {
    let world = World::new(line(2));
    let [plain, brave] = ["Plain", "Brave"].map(|name| world.create(person(name, Civilian, 1)).unwrap());
    world.decorate(brave).unwrap();
    let standing = |id| {
        let npc = world.npc(id);
        (npc.stage(), npc.stat_modifiers().combat_percent, npc.stat_modifiers().scanner_range)
    };
    for (time, expected) in [
        ("6d 23:59", [(Stage::Recruit, -20, 0), (Stage::Recruit, -15, 1)]),
        ("7d 00:00", [(Stage::Active, 0, 0), (Stage::Decorated, 5, 1)]),
        ("89d 23:59", [(Stage::Active, 0, 0), (Stage::Decorated, 5, 1)]),
        ("90d 00:00", [(Stage::Senior, 5, 1), (Stage::Decorated, 10, 2)]),
    ] {
        world.catch_up_to(time);
        assert_eq!([plain, brave].map(standing), expected, "at {time}");
    }
    world.decorate(brave).unwrap();
    assert_eq!(standing(brave), (Stage::Decorated, 15, 3));
}

#[test]
fn retirement_is_final_even_for_a_raider() {
    let world = World::new(line(1).with(person("Ada", HostileRaider, 1)));
    world.retire("Ada").unwrap();
    world.catch_up_to("100d 07:00");
    assert_eq!((world.sector("Ada"), world.status("Ada")), (None, Status::Retired));
    assert_eq!(world.npc("Ada").stage(), Stage::Retired);
}

#[test]
fn a_length_of_service_ends_in_retirement_and_a_successor() {
    let world = on_a_term_of("10d");
    let first = world.id(("marshal", 0));
    world.catch_up_to("25d 00:00");
    assert_eq!(world.times_of(EventKind::NpcRetired), ["10d 00:00", "20d 00:00"]);
    let line = std::iter::successors(Some(world.npc(first)), |npc| Some(world.npc(npc.replaced_by_id?)));
    assert_eq!(Vec::from_iter(line.map(|npc| npc.stage())), [Stage::Retired, Stage::Retired, Stage::Recruit]);
}

#[test]
fn a_term_that_runs_out_in_a_fight_waits_for_its_end() {
    let world = on_a_term_of("2h");
    world.go_to("01:50");
    let fight = world.fight(("marshal", 0));
    world.go_to("02:20");
    world.resolve(&fight);
    world.tick();
    assert_eq!(world.times_of(EventKind::NpcRetired), ["02:20"]);
}

#[test]
fn a_term_counts_from_joining_the_roster() {
    let world = on_a_term_of("10d");
    world.retire(("marshal", 0)).unwrap();
    world.resize("marshal", 0);
    world.create(officer("Ada", 1)).unwrap();
    world.go_to("3d 00:00");
    world.reassign("Ada", "marshal").unwrap();
    world.go_to("14d 00:00");
    assert_eq!(world.times_of(EventKind::NpcRetired), ["00:00", "13d 00:00"]);
}
