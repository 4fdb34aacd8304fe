use crate::testing::*;

#[test]
fn the_presets_are_the_models_launch_table_and_everyone_has_a_bed() {
    let seats_of = |preset| {
        let world = World::new(line(5).but(|region| region.preset = Some(preset)));
        assert!(world.everyone().iter().all(|profile| profile.npc.lodging.is_some()));
        let rosters = world.rosters().into_iter();
        Vec::from_iter(rosters.map(|it| format!("{} {}", it.role, world.seats(&it.role).len())))
            .but(|all| all.sort())
    };
    assert_eq!(seats_of(Preset::CentralNexus), ["sentinel 24", "sentinel_captain 4"]);
    assert_eq!(
        seats_of(Preset::PlayerOwned),
        ["enforcer 5", "marshal 8", "marshal_captain 1", "pirate_captain 2"]
    );
    assert_eq!(seats_of(Preset::TerranSpace), ["cabal_lieutenant 1", "marshal 12", "marshal_captain 2"]);
}

#[test]
fn each_built_in_role_has_its_archetype_and_the_role_that_it_promotes_to() {
    let table = [
        ("marshal", LawEnforcement, Some("marshal_captain")),
        ("federation_marshal", LawEnforcement, Some("marshal_captain")),
        ("sentinel", LawEnforcement, Some("sentinel_captain")),
        ("nexus_sentinel", LawEnforcement, Some("sentinel_captain")),
        ("enforcer", HostileRaider, Some("pirate_captain")),
        ("pirate_enforcer", HostileRaider, Some("pirate_captain")),
        ("marshal_captain", LawEnforcement, None),
        ("sentinel_captain", LawEnforcement, None),
        ("pirate_captain", HostileRaider, None),
        ("cabal_lieutenant", HostileRaider, None),
        ("pirate_lord", FactionLeader, None),
        ("faction_leader", FactionLeader, None),
        ("station_master", StationOfficial, None),
        ("contract_issuer", MissionGiver, None),
        ("merchant_captain", Trader, None),
        ("nebula_surveyor", Researcher, None),
    ];
    let of_one_faction = |role| roster(role, 1, 1).but(|roster| roster.faction_code = "guild".into());
    let world = World::new(table.iter().fold(line(1), |region, row| region.with(of_one_faction(row.0))));
    for (role, archetype, superior) in table {
        assert_eq!(world.npc((role, 0)).archetype, archetype, "{role}");
        assert_eq!(
            world.roster(role).promotes_to_roster_id,
            superior.map(|role| world.roster(role).id),
            "{role}"
        );
    }
    assert_eq!(world.bed(("pirate_lord", 0)).unwrap(), "guild base 1");
    assert_eq!(world.bed(("faction_leader", 0)).unwrap(), "guild barracks 1");
}

#[test]
fn a_lodging_is_built_for_each_faction_and_host_large_enough_for_its_rosters() {
    let region = line(2).with(roster("marshal", 3, 1)).with(roster("marshal_captain", 1, 1));
    let world = World::new(region.with(roster("sentinel", 2, 2)).with(roster("pirate_captain", 5, 1)));
    let built = Vec::from_iter(world.lodgings().iter().map(|it| format!("{}: {}", it.name, it.capacity)));
    assert_eq!(
        built.but(|all| all.sort()),
        ["pirates base 1: 5", "terran_federation barracks 1: 4", "terran_federation barracks 2: 2"]
    );
}

#[test]
fn a_region_with_bad_parts_has_them_all_named_and_is_not_made() {
    let world = World::empty(7);
    let region =
        line(3).with(roster("marshal", 3, 1)).with(roster("sentinel", 3, 9)).with(person("Ada", Civilian, 8));
    assert_eq!(
        faulty_fields(world.apply(region)),
        ["regions[0].rosters[1].host_sector_id", "regions[0].npcs[0].home_sector_id"]
    );
    let huge = line(3).with(roster("marshal", 60_000, 1)).with(roster("sentinel", 60_000, 1));
    assert!(faulty_fields(world.apply(huge)).contains(&"regions[0].rosters".into()));
    assert_eq!(world.galaxy().regions().count(), 0);
    assert_eq!(world.events(), []);
}

#[test]
fn applying_the_same_region_again_changes_nothing() {
    let region = line(3).with(roster("marshal", 3, 1)).with(commuter("Ada", 1, 3));
    let world = World::new(region.clone());
    world.go_to("08:01");
    let before = (world.everyone(), world.events());
    assert_eq!(world.apply(region).unwrap().differences, []);
    assert_eq!((world.everyone(), world.events()), before);
}

#[test]
fn a_legacy_patrol_route_becomes_a_patrol_block() {
    let world =
        World::new(line(3).with(person("Ada", Civilian, 1).but(|ada| ada.patrol_route = Some(route(&[3])))));
    world.go_to("07:00");
    assert_eq!(world.state("Ada"), (Some(3), Patrol, OnDuty));
}
