use std::collections::BTreeSet;

use crate::testing::*;

/// What the checker finds once the first of four marshals has been damaged. The last is given for reference.
fn found_after(damage: impl FnOnce(&mut Npc, &Npc)) -> BTreeSet<Invariant> {
    let mut world = World::new(line(3).with(roster("marshal", 4, 1)));
    world.give_ship(("marshal", 3), ship(1, HullClass::NpcOnly)).unwrap();
    assert_eq!(world.violations(), []);
    world.expects_damage = true;
    let other = world.npc(("marshal", 3));
    world.on(("marshal", 0), |region, id| region.edit(id, |npc| damage(npc, &other))).unwrap();
    world.violations().into_iter().map(|violation| violation.invariant).collect()
}

#[test]
fn the_checker_finds_each_kind_of_damage() {
    let bed = |other: &Npc| other.lodging.unwrap().but(|bed| bed.lodging_id = LodgingId::default());
    assert_eq!(
        found_after(|npc, _| npc.home_region_id = RegionId::default()),
        [Invariant::SinglePresence].into()
    );
    assert_eq!(found_after(|npc, other| npc.ship = other.ship), [Invariant::SinglePilot].into());
    assert_eq!(
        found_after(|npc, _| npc.ship = Some(ship(2, HullClass::Merchant))),
        [Invariant::SinglePilot].into()
    );
    assert_eq!(found_after(|npc, _| npc.shift_preempt_pending = true), [Invariant::StateAgrees].into());
    assert_eq!(found_after(|npc, _| npc.seat.as_mut().unwrap().number = 3), [Invariant::Seats].into());
    assert_eq!(
        found_after(|npc, other| npc.seat.as_mut().unwrap().is_primary = other.seat.unwrap().is_primary),
        [Invariant::OnePrimary].into()
    );
    assert_eq!(found_after(|npc, other| npc.lodging = Some(bed(other))), [Invariant::Lodging].into());
    assert_eq!(
        found_after(|npc, _| npc.career.engagement_id = Some(EngagementId::default())),
        [Invariant::OneEngagement].into()
    );
    assert_eq!(found_after(|npc, _| npc.mentor_id = Some(npc.id)), [Invariant::Succession].into());
    assert_eq!(found_after(|npc, _| npc.career.deaths = 1), [Invariant::DeathLog].into());
    assert_eq!(found_after(|npc, _| npc.damage = Some("torn".into())), [Invariant::Readable].into());
}

#[test]
fn the_checker_finds_a_region_that_does_not_know_its_next_due_time() {
    let world = World::new(line(3).with(commuter("Ada", 1, 3)));
    let found = world.run(|region| rule::check(region, &|_| 0, Some(at("08:01")))).unwrap();
    assert_eq!(Vec::from_iter(found.iter().map(|violation| violation.invariant)), [Invariant::Liveness]);
}

#[test]
fn the_checker_finds_an_order_that_is_listed_twice_and_a_hop_along_no_warp() {
    let found_after = |damage: fn(&mut Region<'static>, NpcId) -> Result<()>| {
        let mut world = World::new(line(4).with(officer("Ada", 1)));
        world.expects_damage = true;
        world.direct("Ada", errand("1h", Dine, 2).keyed("lunch")).unwrap();
        world.on("Ada", damage).unwrap();
        Vec::from_iter(world.violations().into_iter().map(|violation| violation.invariant))
    };
    assert_eq!(
        found_after(|region, id| region.edit(id, |npc| npc.directives.push(npc.directives[0].clone()))),
        [Invariant::Orders]
    );
    assert_eq!(
        found_after(|region, id| region.errand_mut(id).map(|errand| errand.sector = SectorId(4))),
        [Invariant::Travel]
    );
}
