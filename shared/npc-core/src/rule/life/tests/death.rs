use crate::testing::*;

const PIRATE: (&str, u32) = ("pirate_captain", 0);

#[test]
fn a_death_is_logged_and_clears_the_sector_ship_and_engagement_at_once() {
    let world = World::new(line(3).with(roster("marshal", 1, 1).living([all_day(Patrol, 3)])));
    let marshal = world.npc(("marshal", 0));
    world.give_ship(marshal.id, ship(1, HullClass::NpcOnly)).unwrap();
    world.go_to("07:00");
    let fight = world.fight(marshal.id);
    let death = world.kill(marshal.id);
    assert_eq!(
        (death.sector_id, death.killed_at, &death.npc_name, death.role.as_deref(), death.respawn_eligible_at),
        (SectorId(3), at("07:00"), &marshal.name, Some("marshal"), None)
    );
    assert_eq!(world.galaxy().deaths(), [death]);
    let dead = world.npc(marshal.id);
    assert_eq!((world.sector(dead.id), world.status(dead.id), dead.stage()), (None, Status::Kia, Stage::Kia));
    assert_eq!((dead.ship, dead.career.engagement_id, dead.lodging), (None, None, None));
    assert_eq!(world.reread(&fight).state, EngagementState::Resolved);
}

#[test]
fn the_dead_point_at_their_successor_and_the_recruit_points_back() {
    let world = World::new(line(3).with(roster("marshal", 1, 1)));
    let dead = world.kill(("marshal", 0)).npc_id;
    world.tick();
    let recruit = world.npc(("marshal", 0));
    assert_eq!((recruit.stage(), recruit.mentor_id), (Stage::Recruit, Some(dead)));
    assert_eq!(world.npc(dead).replaced_by_id, Some(recruit.id));
}

#[test]
fn a_raider_keeps_its_seat_and_returns_as_itself_after_fifteen_minutes() {
    let world = World::new(line(3).with(roster("pirate_captain", 1, 2)));
    let pirate = world.id(PIRATE);
    world.decorate(pirate).unwrap();
    world.go_to("07:00");
    assert_eq!(world.kill(pirate).respawn_eligible_at, Some(at("07:15")));
    world.go_to("07:14:59");
    assert_eq!((world.id(PIRATE), world.sector(pirate), world.status(pirate)), (pirate, None, Respawning));
    world.go_to("07:15");
    assert_eq!((world.sector(pirate), world.status(pirate)), (Some(2), OnDuty));
    assert_eq!((world.npc(pirate).stage(), world.everyone().len()), (Stage::Decorated, 1));
    assert!(world.stories_of(EventKind::NpcRespawned)[0].ship_needed());
}

#[test]
fn anyone_else_stays_dead() {
    let returns = |archetype: &Archetype| {
        World::new(line(1).with(person("Ada", *archetype, 1))).kill("Ada").respawn_eligible_at.is_some()
    };
    assert_eq!(Vec::from_iter(Archetype::ALL.iter().copied().filter(returns)), [HostileRaider]);
}

#[test]
fn a_death_in_no_sector_is_logged_at_home() {
    let world = World::new(line(3).with(roster("pirate_captain", 1, 2)));
    assert_eq!((world.sector(PIRATE), world.kill(PIRATE).sector_id), (None, SectorId(2)));
}

#[test]
fn a_definitions_lifecycle_overrides_the_archetypes() {
    let returns_at = |definition, archetype| {
        let spec = spawn_of_bram().but(|bram| bram.archetype = Some(archetype));
        World::defining(&pack(definition, []), line(1).with(spec)).kill("Bram").respawn_eligible_at
    };
    let mortal =
        bram().but(|bram| (bram.lifecycle.respawn, bram.lifecycle.delay_ticks) = (Respawn::Never, None));
    assert_eq!(returns_at(bram(), Civilian), Some(at("00:00:15")));
    assert_eq!(returns_at(mortal, HostileRaider), None);
}

#[test]
fn three_police_deaths_in_half_an_hour_raise_one_alert_and_halve_training_for_an_hour() {
    let world = World::new(line(3).with(roster("marshal", 9, 1)));
    let times = ["00:00", "00:20", "00:31", "00:40", "00:41", "00:42", "00:43", "01:40"];
    for (seat, time) in (0..).zip(times) {
        world.go_to(time);
        world.kill(("marshal", seat));
    }
    world.catch_up_to("8d 00:00");
    assert_eq!(world.times_of(EventKind::MassKillAlert), ["00:40"]);
    assert_eq!(
        world.times_of(EventKind::NpcGraduated),
        ["3d 12:40", "3d 12:41", "3d 12:42", "3d 12:43", "7d 00:00", "7d 00:20", "7d 00:31", "7d 01:40"]
    );
}

#[test]
fn other_deaths_raise_no_alert() {
    let world = World::new(line(3).with(roster("marshal", 2, 1)).with(roster("pirate_enforcer", 3, 3)));
    for who in [("marshal", 0), ("pirate_enforcer", 0), ("pirate_enforcer", 1), ("marshal", 1)] {
        world.kill(who);
    }
    assert_eq!(world.stories_of(EventKind::MassKillAlert), []);
}

#[test]
fn the_death_log_outlives_the_npc_and_its_region() {
    let world = World::new(line(1).with(officer("Ada", 1)));
    let death = world.kill("Ada");
    world.delete("Ada").unwrap();
    world.run(|region| rule::delete_region(region, true)).unwrap();
    assert_eq!(world.galaxy().deaths(), [death]);
}
