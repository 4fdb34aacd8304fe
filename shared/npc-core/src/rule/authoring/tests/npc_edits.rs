//! What a change to an NPC does to its life.

use crate::testing::*;

fn homebody() -> World {
    let ada = person("Ada", LawEnforcement, 1).living([spend("00:00", "24:00", Patrol)]);
    World::new(line(5).with(barracks("Keep", 4, 1)).with(barracks("Fort", 5, 1)).with(ada))
}

fn sector_after(world: &World, change: impl FnOnce(&mut NpcSpec)) -> i32 {
    world.update_npc("Ada", change).unwrap();
    world.wait("5m");
    world.sector("Ada").unwrap()
}

#[test]
fn it_goes_to_a_new_home_at_once() {
    let world = homebody();
    assert_eq!(sector_after(&world, |ada| ada.home_sector_id = Some(SectorId(2))), 2);
    assert_eq!(sector_after(&world, |ada| ada.home_barracks_id = Some("Keep".into())), 4);
    assert_eq!(sector_after(&world, |ada| ada.home_barracks_id = Some("Fort".into())), 5);
    assert_eq!(sector_after(&world, |ada| ada.home_barracks_id = None), 2);
    assert_eq!(sector_after(&world, |ada| ada.home_sector_id = None), 1);
}

#[test]
fn a_new_schedule_is_taken_at_once_and_a_cleared_one_is_the_archetypes() {
    let world = homebody();
    world.set_day("Ada", [all_day(Dine, 1)]);
    assert_eq!(world.activity("Ada"), Dine);
    world.update_npc("Ada", |ada| ada.daily_schedule = None).unwrap();
    assert_eq!(world.activity("Ada"), Sleep);
}

#[test]
fn a_member_whose_schedule_is_cleared_follows_the_template_again() {
    let world = World::new(line(1).with(roster("marshal", 2, 1)));
    let member = ("marshal", 1);
    world.set_day(member, [all_day(Dine, 1)]);
    world.update_npc(member, |npc| npc.daily_schedule = None).unwrap();
    world.update_npc(member, |npc| npc.name = "Ada".into()).unwrap();
    world.set_template("marshal", schedule([all_day(Train, 1)]));
    assert_eq!((world.activity(member), world.offset(member)), (Train, 8));
}

#[test]
fn a_change_in_a_fight_waits_for_its_end() {
    let world = homebody();
    let fight = world.fight("Ada");
    world.set_day("Ada", [all_day(Dine, 1)]);
    assert_eq!(world.activity("Ada"), Engaged);
    world.resolve(&fight);
    assert_eq!(world.activity("Ada"), Dine);
}

#[test]
fn dispatch_goes_by_its_new_faction_and_archetype() {
    let answers = |change: fn(&mut NpcSpec), faction: &str| {
        let world = homebody();
        world.update_npc("Ada", change).unwrap();
        world.responders(offence(1, 1).but(|request| request.faction_code = faction.into())).len()
    };
    assert_eq!(answers(|ada| ada.faction_code = PIRATES.into(), PIRATES), 1);
    assert_eq!(answers(|ada| ada.faction_code = PIRATES.into(), POLICE), 0);
    assert_eq!(answers(|ada| ada.archetype = Some(Civilian), POLICE), 0);
}

#[test]
fn a_new_ally_or_rival_counts_in_the_block_that_it_is_in() {
    let drinker =
        |name| person(name, Civilian, 2).living([block_at("00:00", "24:00", Socialize, Place::Social)]);
    let world = World::new(
        line(3).with(station("west", 1)).with(station("east", 3)).with(drinker("Ada")).with(drinker("Bo")),
    );
    let meet_after = |allies: &[&str], rivals: &[&str]| {
        let ada = sector_after(&world, |ada| {
            (ada.npc_social_affinity.allies, ada.npc_social_affinity.rivals) = (texts(allies), texts(rivals));
        });
        Some(ada) == world.sector("Bo")
    };
    assert_eq!(
        [meet_after(&["Bo"], &[]), meet_after(&[], &["Bo"]), meet_after(&["Bo"], &[])],
        [true, false, true]
    );
    meet_after(&[], &[]);
    assert!(world.npc("Bo").career.regarded_by.is_empty());
}

#[test]
fn a_change_that_could_not_take_effect_is_refused() {
    let world = homebody();
    world.run(|region| rule::create_roster(region, &roster("marshal", 1, 1))).unwrap();
    let refused = |change: fn(&mut NpcSpec)| faulty_fields(world.update_npc(("marshal", 0), change));
    assert_eq!(refused(|npc| npc.faction_code = PIRATES.into()), ["faction_code"]);
    assert_eq!(refused(|npc| npc.archetype = Some(FactionPatrol)), ["archetype"]);
    world.kill("Ada");
    assert_eq!(
        faulty_fields(world.update_npc("Ada", |ada| ada.home_barracks_id = Some("Keep".into()))),
        ["home_barracks_id"]
    );
}
