use crate::testing::*;

/// Where a third marshal sleeps, when their own lodging has two beds and there is this other one.
fn overflow(annex: LodgingSpec) -> Option<String> {
    let one_way_to_3 = map([sector(1, &[2]), sector(2, &[1, 3]), sector(3, &[])]);
    let world = World::new(one_way_to_3.with(annex).with(roster("marshal", 2, 1)));
    world.resize("marshal", 3);
    let bed = world.bed(("marshal", 2));
    assert_eq!(world.stories_of(EventKind::NpcSpawned)[2].unhoused(), bed.is_none());
    bed
}

#[test]
fn a_full_lodging_overflows_into_another_of_its_faction_and_kind_with_a_way_there_and_back() {
    assert_eq!(overflow(barracks("Annex", 2, 1)).unwrap(), "Annex");
    assert_eq!(overflow(barracks("Annex", 2, 0)), None);
    assert_eq!(overflow(barracks("Annex", 3, 1)), None);
    assert_eq!(overflow(barracks("Annex", 2, 1).but(|annex| annex.faction_code = PIRATES.into())), None);
    assert_eq!(overflow(barracks("Annex", 2, 1).but(|annex| annex.archetype = Some(HostileRaider))), None);
}

#[test]
fn a_bed_that_is_asked_for_must_be_free() {
    let resident = |name| officer(name, 1).but(|npc| npc.home_barracks_id = Some("Keep".into()));
    let world = World::new(line(1).with(barracks("Keep", 1, 1)).with(resident("Ada")));
    assert_eq!(refusal(world.create(resident("Bo"))), Reason::LodgingFull);
    world.kill("Ada");
    world.create(resident("Bo")).unwrap();
}

#[test]
fn civilians_have_no_lodging_and_are_not_called_unhoused() {
    let world =
        World::new(line(1).with(roster("farmer", 1, 1).but(|it| it.default_archetype = Some(Civilian))));
    assert_eq!((world.lodgings(), world.bed(("farmer", 0))), (vec![], None));
    assert!(!world.stories_of(EventKind::NpcSpawned)[0].unhoused());
}
