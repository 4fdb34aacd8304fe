use crate::testing::*;

#[test]
fn police_fly_npc_only_hulls_and_traders_merchant_ones() {
    let hulls_of = |archetype| {
        let world = World::new(line(1).with(person("Ada", archetype, 1)));
        let flies = |hull: &HullClass| world.clone().give_ship("Ada", ship(1, *hull)).is_ok();
        Vec::from_iter(HullClass::ALL.iter().copied().filter(flies))
    };
    assert_eq!(hulls_of(LawEnforcement), [HullClass::NpcOnly]);
    assert_eq!(hulls_of(Trader), [HullClass::Merchant]);
    assert_eq!(hulls_of(HostileRaider), HullClass::ALL);
}

#[test]
fn a_pilot_has_one_ship_and_losing_it_blocks_nothing() {
    let world = World::new(line(1).with(officer("Ada", 1)));
    let [first, second] = [1, 2].map(|number| ship(number, HullClass::NpcOnly));
    world.give_ship("Ada", first).unwrap();
    assert_eq!(refusal(world.give_ship("Ada", second)), Reason::ShipTaken);
    world.on("Ada", |region, id| rule::lose_ship(region, id, first.id)).unwrap();
    assert!(world.stories_of(EventKind::ShipLost)[0].ship_needed());
    assert_eq!(world.npc("Ada").ship, None);
    assert_eq!(world.responders(offence(1, 1)), ["Ada"]);
}
