use crate::testing::*;

/// Ada, who has an ally and an order, can move to the marshals here or to the pirates of another region.
fn two_regions() -> World {
    let ada = officer("Ada", 1).but(|ada| ada.npc_social_affinity.allies.push("Bo".into()));
    let world = World::new(line(3).with(roster("marshal", 0, 2)).with(ada).with(officer("Bo", 1)));
    world.apply(line_from(11, 3).with(roster("pirate_captain", 1, 12).living([all_day(Raid, 12)]))).unwrap();
    world.direct("Ada", order("05:00", "06:00", Dine, 3)).unwrap();
    world
}

#[test]
fn a_reassigned_npc_changes_at_once_is_in_transit_for_an_hour_and_keeps_its_career() {
    let world = two_regions();
    world.decorate("Ada").unwrap();
    world.kill(("pirate_captain", 0));
    world.delete(("pirate_captain", 0)).unwrap();
    world.reassign("Ada", "pirate_captain").unwrap();
    let (ada, pirates) = (world.npc("Ada"), world.roster("pirate_captain"));
    assert_eq!((ada.home_region_id, ada.roster_id), (pirates.region_id, Some(pirates.id)));
    assert_eq!((&*ada.faction_code, ada.archetype, ada.stage()), (PIRATES, HostileRaider, Stage::Reassigned));
    assert_eq!(world.bed("Ada").unwrap(), "pirates base 12");
    world.go_to("00:59:59");
    assert_eq!(
        (world.state("Ada"), world.seats("pirate_captain")),
        ((None, Reassigned, Status::Reassigned), vec![0])
    );
    world.go_to("01:00");
    assert_eq!(world.state("Ada"), (Some(12), Raid, OnDuty));
    assert_eq!((world.npc("Ada").stage(), world.npc("Ada").spawned_at), (Stage::Decorated, at("00:00")));
}

#[test]
fn orders_and_allies_are_lost_only_with_a_change_of_region() {
    for (role, allies, activity) in [("marshal", 1, Dine), ("pirate_captain", 0, Raid)] {
        let world = two_regions();
        world.reassign("Ada", role).unwrap();
        world.go_to("05:30");
        assert_eq!(
            (world.npc("Ada").npc_social_affinity.allies.len(), world.activity("Ada")),
            (allies, activity)
        );
    }
}

#[test]
fn a_predecessor_points_at_a_successor_who_has_left_the_region_until_that_is_deleted() {
    let world = two_regions();
    world.resize("marshal", 1);
    let dead = world.kill(("marshal", 0)).npc_id;
    world.tick();
    let successor = world.id(("marshal", 0));
    world.reassign(successor, "pirate_captain").unwrap();
    assert_eq!(world.npc(dead).replaced_by_id, Some(successor));
    world.on(successor, |region, _| rule::delete_region(region, true)).unwrap();
    assert_eq!(world.npc(dead).replaced_by_id, None);
}
