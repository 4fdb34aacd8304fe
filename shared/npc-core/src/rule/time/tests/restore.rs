//! No id or version names two different things, though a restored database counts again from where it was dumped.

use crate::testing::*;

/// What two calls give if the world is dumped, gets the first, is restored, and gets the second.
fn across_a_restore<T>(first: impl Fn(&World) -> T, second: impl Fn(&World) -> T) -> [T; 2] {
    let dump =
        World::new(line(3).with(roster("marshal", 2, 1)).with(officer("Ada", 1)).with(officer("Bo", 1)));
    [first(&dump.clone()), second(&dump)]
}

/// `call` must give something else for another argument, and the same for the same.
#[track_caller]
fn tells_apart<A: Copy, T: PartialEq + std::fmt::Debug>(one: A, other: A, call: impl Fn(&World, A) -> T) {
    let [lost, new] = across_a_restore(|world| call(world, one), |world| call(world, other));
    assert_ne!(lost, new);
    let [lost, repeated] = across_a_restore(|world| call(world, one), |world| call(world, one));
    assert_eq!(lost, repeated);
}

#[test]
fn the_id_of_a_lost_npc_kills_nobody() {
    let dump = World::new(line(1));
    let bandit = dump.clone().create(person("Bandit", Civilian, 1)).unwrap();
    dump.create(person("Queen", Civilian, 1)).unwrap();
    assert_eq!(refusal(dump.run(|region| rule::report_death(region, killing(bandit)))), Reason::NotFound);
}

#[test]
fn npcs_rosters_lodgings_and_regions_get_other_ids() {
    tells_apart("Bandit", "Queen", |world, name| world.create(person(name, Civilian, 1)).unwrap());
    tells_apart("sentinel", "pirate_lord", |world, role| {
        world.run(|region| rule::create_roster(region, &roster(role, 1, 1))).unwrap()
    });
    tells_apart("Keep", "Fort", |world, name| {
        world.write_lodging(barracks(name, 1, 1)).unwrap();
        world.lodging(name).id
    });
    tells_apart(11, 21, |world, first| {
        world
            .apply(line_from(first, 2).with(roster("sentinel", 1, first)).but(|it| it.name = "new".into()))
            .unwrap();
        world.roster("sentinel").region_id
    });
}

#[test]
fn a_recruit_for_another_seat_or_at_another_time_gets_another_id() {
    let recruit = |world: &World, (seat, time)| {
        world.go_to(time);
        world.kill(("marshal", seat));
        world.tick();
        world.id(("marshal", seat))
    };
    tells_apart((0, "01:00"), (1, "01:00"), recruit);
    tells_apart((0, "01:00"), (0, "02:00"), recruit);
}

#[test]
fn engagements_and_deaths_get_other_ids() {
    tells_apart("Ada", "Bo", |world, name| world.fight(name).id);
    tells_apart(1, 2, |world, sector| world.request(offence(sector, 1)).id);
    tells_apart("Ada", "Bo", |world, name| world.kill(name).id);
    tells_apart("01:00", "02:00", |world, time| {
        world.go_to(time);
        world.fight("Ada").id
    });
}

#[test]
fn other_changes_give_other_versions() {
    tells_apart("Hero", "Villain", |world, title| {
        world.update_npc("Ada", |ada| ada.title = Some(title.into())).unwrap();
        world.npc("Ada").version
    });
    tells_apart(Dine, Train, |world, activity| {
        world.set_day("Ada", [all_day(activity, 1)]);
        world.npc("Ada").version
    });
    tells_apart(3, 4, |world, seats| {
        world.resize("marshal", seats);
        world.roster("marshal").version
    });
    tells_apart(3, 4, |world, beds| {
        world.write_lodging(barracks("terran_federation barracks 1", 1, beds)).unwrap();
        world.lodging("terran_federation barracks 1").version
    });
    tells_apart((1, 3), (3, 1), |world, (from, to)| {
        world.link(from, to);
        world.run(|region| Ok(region.state().etag())).unwrap()
    });
}

#[test]
fn a_change_that_is_undone_does_not_bring_back_the_old_version() {
    let world = World::new(line(1).with(officer("Ada", 1)));
    let before = world.npc("Ada").version;
    world.update_npc("Ada", |ada| ada.title = Some("Hero".into())).unwrap();
    world.update_npc("Ada", |ada| ada.title = None).unwrap();
    assert_ne!(world.npc("Ada").version, before);
}
