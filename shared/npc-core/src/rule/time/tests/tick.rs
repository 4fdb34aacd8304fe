use crate::testing::*;

/// A day of it holds hops, handoffs, retirements, recruits, graduations and promotions.
fn busy(seed: i64) -> World {
    let world = World::empty(seed);
    world.change_settings(|it| (it.training_period, it.seniority_period) = (span("3h"), span("5h")));
    let captain = roster("marshal_captain", 1, 1).but(|roster| roster.length_of_service = Some(span("7h")));
    world.apply(line(9).with(station("bar", 3)).with(roster("marshal", 6, 1)).with(captain)).unwrap();
    world
}

#[test]
fn the_world_does_not_depend_on_how_often_a_scheduler_ran() {
    let [stepped, jumped, caught_up] = [7; 3].map(busy);
    (0..2000).for_each(|_| stepped.wait("54s"));
    jumped.go_to("1d 06:00");
    caught_up.catch_up_to("1d 06:00");
    assert_eq!((stepped.everyone(), stepped.events()), (jumped.everyone(), jumped.events()));
    assert_eq!(caught_up.everyone(), jumped.everyone());
    for kind in [EventKind::NpcRetired, EventKind::NpcPromoted, EventKind::NpcGraduated] {
        assert!(!jumped.times_of(kind).is_empty(), "{kind}");
    }
}

#[test]
fn ids_and_names_come_from_the_seed() {
    let people =
        |seed| Vec::from_iter(busy(seed).everyone().iter().map(|it| (it.npc.id, it.npc.name.clone())));
    assert_eq!(people(7), people(7));
    assert!(people(7).iter().all(|(id, _)| people(8).iter().all(|(other, _)| other != id)));
}

#[test]
fn catching_up_gives_an_npc_one_move_and_drops_no_other_event() {
    let [lived, caught_up] = [7; 2].map(busy);
    lived.go_to("1d 06:00");
    caught_up.catch_up_to("1d 06:00");
    let told =
        |world: &World| Vec::from_iter(world.stories().into_iter().map(|story| (story.at, story.headline)));
    assert_eq!(told(&caught_up), told(&lived));

    let world = World::new(line(4).with(commuter("Ada", 1, 4)));
    world.catch_up_to("3d 09:00");
    let moves = world.moves("Ada").into_iter().map(|step| (step.to.sector, step.caught_up));
    assert_eq!(Vec::from_iter(moves), [(Some(SectorId(4)), true)]);
}

#[test]
fn what_is_due_together_goes_leases_npcs_seats_and_then_waiting_requests() {
    let marshal = roster("marshal", 1, 1).but(|roster| roster.replacement_delay = Some(span("1h")));
    let world =
        World::new(line(2).with(marshal).with(officer("Ada", 1)).with(person("Rex", HostileRaider, 1)));
    world.delete(("marshal", 0)).unwrap();
    world.fight("Ada");
    world.go_to("00:45");
    world.request(offence(2, 1));
    world.kill("Rex");
    world.go_to("01:00");
    let at_one = world.stories().into_iter().filter(|story| story.at == at("01:00"));
    assert_eq!(
        Vec::from_iter(at_one.map(|story| story.kind.to_string())),
        [
            "engagement_expired",
            "npc_released",
            "npc_respawned",
            "npc_spawned",
            "engagement_started",
            "npc_engaged"
        ]
    );
}

#[test]
fn a_paused_region_stands_still_and_catches_up_when_resumed() {
    let world = World::new(line(4).with(commuter("Ada", 1, 4)));
    world.set_paused(true);
    world.go_to("09:00");
    assert_eq!(world.state("Ada"), (None, Personal, OffDuty));
    world.set_paused(false);
    world.tick();
    assert_eq!(world.hops("Ada"), ["08:01 in 2", "08:02 in 3", "08:03 in 4"]);
}

/// When events of a kind happen, if `start` is called before a change of settings and again after it.
fn deadlines(change: fn(&mut Settings), start: fn(&World, &str), kind: EventKind) -> Vec<String> {
    let world = World::new(line(1));
    start(&world, "Early");
    world.change_settings(change);
    start(&world, "Late");
    world.catch_up_to("91d 00:00");
    world.times_of(kind)
}

#[test]
fn a_changed_setting_holds_for_new_deadlines_and_leaves_the_others_alone() {
    fn recruit(world: &World, name: &str) {
        world.create(officer(name, 1).but(|npc| npc.archetype = Some(HostileRaider))).unwrap();
    }
    fn kill(world: &World, name: &str) {
        recruit(world, name);
        world.kill(name);
    }
    fn fight(world: &World, name: &str) {
        recruit(world, name);
        world.fight(name);
    }
    let training = deadlines(|it| it.training_period = span("1d"), recruit, EventKind::NpcGraduated);
    assert_eq!(training, ["1d 00:00", "7d 00:00"]);
    let seniority = deadlines(|it| it.seniority_period = span("9d"), recruit, EventKind::NpcBecameSenior);
    assert_eq!(seniority, ["9d 00:00", "90d 00:00"]);
    assert_eq!(
        deadlines(|it| it.respawn_delay = span("1m"), kill, EventKind::NpcRespawned),
        ["00:01", "00:15"]
    );
    assert_eq!(
        deadlines(|it| it.engagement_lease = span("5m"), fight, EventKind::NpcReleased),
        ["00:05", "01:00"]
    );
}

#[test]
fn a_definitions_respawn_delay_counts_ticks_of_the_settings_length() {
    let world = World::defining(&pack(bram(), []), line(1).with(spawn_of_bram()));
    world.change_settings(|settings| settings.tick_length = span("1s"));
    assert_eq!(world.kill("Bram").respawn_eligible_at, Some(at("00:05")));
}
