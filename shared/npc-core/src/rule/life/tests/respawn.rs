//! How long the dead stay away, and who saw them die.

use crate::testing::*;

const RAIDER: (&str, u32) = ("pirate_enforcer", 0);

fn raiders(seats: u32) -> RosterSpec {
    roster("pirate_enforcer", seats, 1).living([all_day(Raid, 1)])
}

/// How many of these times fall on each of the first six days.
fn by_day(times: impl IntoIterator<Item = Time>) -> [u32; 6] {
    let mut counts = [0; 6];
    for time in times {
        counts[((time - at("00:00")).millis() / span("1d").millis()) as usize] += 1;
    }
    counts
}

#[track_caller]
fn assert_even_over_days_2_to_5(counts: [u32; 6]) {
    assert!(matches!(counts, [0, 0, 30..=70, 30..=70, 30..=70, 0]), "{counts:?}");
}

#[test]
fn a_rosters_respawn_delay_comes_before_the_settings_until_it_is_cleared() {
    let world = World::new(line(1).with(raiders(2).but(|roster| roster.respawn_delay = Some(span("2h")))));
    assert_eq!(world.kill(RAIDER).respawn_eligible_at, Some(at("02:00")));
    world.update_roster("pirate_enforcer", |roster| roster.respawn_delay = None).unwrap();
    world.kill(("pirate_enforcer", 1));
    world.go_to("03:00");
    assert_eq!(world.times_of(EventKind::NpcRespawned), ["00:15", "02:00"]);
}

#[test]
fn a_respawn_jitter_adds_a_seeded_and_uniform_wait() {
    let returns = || {
        let jittery = raiders(150)
            .but(|it| (it.respawn_delay, it.respawn_jitter) = (Some(span("2d")), Some(span("3d"))));
        let world = World::new(line(1).with(jittery));
        Vec::from_iter(
            (0..150).map(|seat| world.kill(("pirate_enforcer", seat)).respawn_eligible_at.unwrap()),
        )
    };
    assert_even_over_days_2_to_5(by_day(returns()));
    assert_eq!(returns(), returns());
}

#[test]
fn one_raider_waits_another_time_after_each_death() {
    let world = World::new(line(1).with(raiders(1).but(|roster| roster.respawn_jitter = Some(span("1h")))));
    let [first, second] = ["00:00", "02:00"].map(|time| {
        world.go_to(time);
        world.kill(RAIDER).respawn_eligible_at.unwrap() - at(time)
    });
    assert_ne!(first, second);
}

#[test]
fn so_does_a_replacement_jitter() {
    let jittery = roster("sentinel", 150, 1).living([all_day(Patrol, 1)]);
    let jittery = jittery
        .but(|it| (it.replacement_delay, it.replacement_jitter) = (Some(span("2d")), Some(span("3d"))));
    let world = World::new(line(1).with(jittery));
    (0..150).for_each(|seat| world.retire(("sentinel", seat)).unwrap());
    world.go_to("6d 00:00");
    assert_even_over_days_2_to_5(by_day(
        world.stories_of(EventKind::NpcSucceeded).iter().map(|story| story.at),
    ));
}

#[test]
fn a_definitions_lifecycle_still_comes_first() {
    let slow =
        raiders(0).but(|it| (it.respawn_delay, it.respawn_jitter) = (Some(span("2d")), Some(span("3d"))));
    let world = World::defining(&pack(bram(), []), line(1).with(slow).with(spawn_of_bram()));
    world.reassign("Bram", "pirate_enforcer").unwrap();
    world.resize("pirate_enforcer", 1);
    world.go_to("01:00");
    assert_eq!(world.kill("Bram").respawn_eligible_at, Some(at("01:00:15")));
}

#[test]
fn of_five_raiders_cut_to_two_and_all_killed_two_return() {
    for seats in [[0, 1, 2, 3, 4], [4, 3, 2, 1, 0], [2, 0, 4, 1, 3]] {
        for between_deaths in ["0s", "1m"] {
            let world = World::new(line(1).with(raiders(5)));
            world.resize("pirate_enforcer", 2);
            let victims = seats.map(|seat| world.id(("pirate_enforcer", seat)));
            let deaths = victims.map(|id| {
                if between_deaths != "0s" {
                    world.wait(between_deaths);
                }
                world.kill(id).respawn_eligible_at.is_some()
            });
            world.go_to("01:00");
            assert_eq!(deaths, [false, false, false, true, true], "{seats:?}");
            assert_eq!((world.seats("pirate_enforcer"), world.everyone().len()), (vec![0, 1], 5));
        }
    }
}

#[test]
fn a_respawn_by_request_ends_the_wait_and_kia_stays_final() {
    let world = World::new(line(1).with(raiders(1)).with(officer("Ada", 1)));
    world.kill(RAIDER);
    world.kill("Ada");
    world.go_to("00:05");
    world.respawn(RAIDER).unwrap();
    assert_eq!(world.state(RAIDER), (Some(1), Raid, OnDuty));
    assert!(world.respawn(RAIDER).is_err());
    assert_eq!(refusal(world.respawn("Ada")), Reason::NpcDead);
    world.go_to("01:00");
    assert_eq!(world.times_of(EventKind::NpcRespawned), ["00:05"]);
}

#[test]
fn a_death_records_its_engagement_and_the_others_who_were_in_it() {
    let names = ["Ada", "Bo", "Cy", "Bystander"];
    let world = World::new(names.iter().fold(line(1), |region, name| region.with(officer(name, 1))));
    let fight = world.begin_combat(&names[..3]).unwrap();
    let record =
        |name| Some(world.kill(name)).map(|it| (it.engagement_id, world.names(&it.witness_npc_ids))).unwrap();
    assert_eq!(record("Bo"), (Some(fight.id), vec!["Ada".into(), "Cy".into()]));
    assert_eq!(record("Ada"), (Some(fight.id), vec!["Cy".into()]));
    assert_eq!(record("Bystander"), (None, vec![]));
}

#[test]
fn a_rosters_respawn_delay_brings_back_any_archetype() {
    let world =
        World::new(line(1).with(roster("marshal", 1, 1).but(|it| it.respawn_delay = Some(span("2h")))));
    let marshal = world.kill(("marshal", 0)).npc_id;
    world.go_to("03:00");
    assert_eq!(
        (world.id(("marshal", 0)), world.times_of(EventKind::NpcRespawned)),
        (marshal, texts(&["02:00"]))
    );
}
