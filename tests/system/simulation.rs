//! Months of random commands, with everything that must hold checked after each.

use std::collections::{BTreeMap, BTreeSet};
use std::panic::{AssertUnwindSafe, catch_unwind};

use npc_api::ToWire;
use npc_core::{Event, EventKind, NpcId, Pace, Profile, Span, Vocabulary};
use npc_tests::commands::Stream;
use npc_tests::{Mirror, System, at_once, msg};

fn setting(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |text| text.parse().unwrap())
}

/// Keeps a copy of everyone from events alone.
fn follow(mirror: &mut BTreeMap<NpcId, Profile>, event: Event) {
    match event {
        Event::Move(step) => {
            let known = &mut mirror.get_mut(&step.npc_id).unwrap().whereabouts;
            assert_eq!(known.sector, step.from_sector);
            *known = step.to;
        }
        Event::Story(story) => match story.profile {
            Some(profile) if story.kind == EventKind::NpcDeleted => {
                _ = mirror.remove(&profile.npc.id).unwrap()
            }
            profile => mirror.extend(profile.map(|profile| (profile.npc.id, profile))),
        },
    }
}

/// Returns the kinds of event and of command that it reached.
fn run(seed: u64, steps: u64) -> (BTreeSet<EventKind>, BTreeSet<&'static str>) {
    let (mut stream, mut mirror, mut kinds) = (Stream::new(seed, None), BTreeMap::new(), BTreeSet::new());
    for step in 0..steps {
        let outcome = catch_unwind(AssertUnwindSafe(|| {
            stream.step();
            assert_eq!(stream.galaxy.check().unwrap(), []);
            for (_, event) in stream.galaxy.take_events() {
                kinds.insert(event.kind());
                follow(&mut mirror, event);
            }
            let everyone = stream.galaxy.profiles().unwrap();
            assert_eq!(mirror.len(), everyone.len());
            mirror
                .values()
                .zip(&everyone)
                .for_each(|(copy, real)| assert_eq!(copy, real, "an NPC changed with no event"));
            if step % 200 == 0 {
                a_jump_equals_small_steps(&stream.galaxy);
            }
        }));
        assert!(
            outcome.is_ok(),
            "replay with `make simulate FIRST_SEED={seed} SEEDS=1`; it failed at step {step}, on {}",
            stream.last
        );
    }
    (kinds, stream.accepted)
}

fn a_jump_equals_small_steps(galaxy: &npc_core::Galaxy) {
    let (mut jumped, mut stepped, start) = (galaxy.clone(), galaxy.clone(), galaxy.now());
    jumped.advance(start + Span::minutes(7 * 100), Pace::CatchingUp).unwrap();
    (1..=100).for_each(|step| stepped.advance(start + Span::minutes(7 * step), Pace::EveryHop).unwrap());
    assert_eq!(jumped.profiles().unwrap(), stepped.profiles().unwrap());
}

#[test]
fn random_commands_break_no_invariant() {
    let (first, seeds, steps) =
        (setting("NPC_FIRST_SEED", 0), setting("NPC_SEEDS", 4), setting("NPC_STEPS", 2500));
    let threads = std::thread::available_parallelism().map_or(1, usize::from);
    let runs = at_once(threads, |thread| {
        Vec::from_iter((first..first + seeds).skip(thread).step_by(threads).map(|seed| run(seed, steps)))
    });
    let (kinds, commands): (Vec<_>, Vec<_>) = runs.into_iter().flatten().unzip();
    let (kinds, commands): (BTreeSet<_>, BTreeSet<_>) =
        (kinds.into_iter().flatten().collect(), commands.into_iter().flatten().collect());
    println!(
        "{seeds} seeds of {steps} steps: {} kinds of event and {} kinds of command",
        kinds.len(),
        commands.len()
    );
    if seeds * steps >= 10_000 {
        use EventKind::*;
        let missed: Vec<_> = EventKind::ALL.iter().copied().filter(|kind| !kinds.contains(kind)).collect();
        assert_eq!(
            missed,
            [NpcSetAside, RegionDeleted, ClockChanged, SettingsChanged, ContentChanged, Unreadable],
            "the stream has gone tame"
        );
    }
}

#[test]
fn the_services_end_in_the_same_state_as_memory() {
    let first = setting("NPC_FIRST_SEED", 0);
    for seed in first..first + setting("NPC_SEEDS", 1) {
        let system = System::start();
        let mut stream = Stream::new(seed, Some(&system));
        for step in 1..=setting("NPC_STEPS", 1200) {
            stream.step();
            if step % 20 == 0 {
                let expected: Vec<npc_api::v1::Npc> = stream.galaxy.profiles().unwrap().to_wire();
                let actual = system.npcs();
                actual.iter().zip(&expected).for_each(|(actual, expected)| {
                    assert_eq!(actual, expected, "seed {seed}, by step {step}")
                });
                assert_eq!(
                    (actual.len(), system.violations()),
                    (expected.len(), vec![]),
                    "seed {seed}, by step {step}"
                );
            }
        }
        let mut expected: Vec<npc_api::v1::Death> = stream.galaxy.deaths().to_vec().to_wire();
        let mut logged = system.all(msg!(ListDeathsRequest {}), |page| page.deaths);
        [&mut expected, &mut logged].into_iter().for_each(|deaths| deaths.sort_by(|a, b| a.id.cmp(&b.id)));
        assert_eq!(logged, expected);
        let mut mirror = Mirror::default();
        system.events().into_iter().for_each(|event| mirror.apply(event));
        mirror.assert_equals(&system.npcs());
    }
}
