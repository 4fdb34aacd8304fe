use crate::testing::*;

/// The faction, kind, size and wanted threshold of each squad in sector 1.
fn squads(world: &World) -> Vec<String> {
    let present = world.everyone().but(|all| all.retain(|it| it.whereabouts.sector == Some(SectorId(1))));
    let describe = |it: Squad| {
        format!(
            "{} {} x{} {:?}",
            it.faction_code,
            it.squad_kind,
            it.npc_character_ids.len(),
            it.wanted_threshold
        )
    };
    let present = Vec::from_iter(present.into_iter().map(Viewed::Full));
    rule::squads(SectorId(1), &present).into_iter().map(describe).collect()
}

#[test]
fn a_squad_is_those_of_one_faction_and_role_that_patrol_a_sector_now() {
    let patrolling = |role, seats| roster(role, seats, 1).living([all_day(Patrol, 1)]);
    let region = line(2).with(patrolling("marshal", 3)).with(patrolling("sentinel", 1));
    let world = World::new(region.with(patrolling("pirate_enforcer", 2)));
    assert_eq!(
        squads(&world),
        [
            "pirates pirate_enforcer x2 None",
            "terran_federation marshal x3 Some(-500)",
            "terran_federation sentinel x1 Some(-500)"
        ]
    );
    world.kill(("sentinel", 0));
    world.fight(("pirate_enforcer", 0));
    world.direct(("marshal", 0), order("00:00", "01:00", Dine, 1)).unwrap();
    assert_eq!(
        squads(&world),
        ["pirates pirate_enforcer x1 None", "terran_federation marshal x2 Some(-500)"]
    );
}
