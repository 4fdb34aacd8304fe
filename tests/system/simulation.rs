//! Months of random commands, with everything that must hold checked after each.

use std::collections::{BTreeMap, BTreeSet};
use std::panic::{AssertUnwindSafe, catch_unwind};

use npc_api::ToWire;
use npc_core::{
    Activity, Event, EventKind, Galaxy, NpcId, Pace, Profile, SectorId, Span, Subject, Vocabulary,
    Whereabouts,
};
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
            if step % 50 == 0 {
                let someone = &everyone[step as usize / 50 % everyone.len()];
                a_forecast_comes_true(&stream.galaxy, someone);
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

fn a_jump_equals_small_steps(galaxy: &Galaxy) {
    let (mut jumped, mut stepped, start) = (galaxy.clone(), galaxy.clone(), galaxy.now());
    jumped.advance(start + Span::minutes(7 * 100), Pace::CatchingUp).unwrap();
    (1..=100).for_each(|step| stepped.advance(start + Span::minutes(7 * step), Pace::EveryHop).unwrap());
    assert_eq!(jumped.profiles().unwrap(), stepped.profiles().unwrap());
}

/// Where someone is, and what it does there.
type Sight = (Option<SectorId>, Activity);

/// Holds the forecasts of an NPC and of its sector to what a mirror sees as the clock then runs.
fn a_forecast_comes_true(galaxy: &Galaxy, someone: &Profile) {
    let sight = |whereabouts: &Whereabouts| (whereabouts.sector, whereabouts.activity);
    let (mut galaxy, id, sector) = (galaxy.clone(), someone.npc.id, someone.whereabouts.sector);
    let (start, span) = (galaxy.now(), Span::hours(3));
    let mut foretell = |subject| {
        let forecast = galaxy.forecast(subject, span).unwrap();
        assert_eq!(forecast.until, start + span);
        Vec::from_iter(forecast.moves.iter().map(|step| (step.at, step.npc_id, sight(&step.to))))
    };
    let (of_npc, of_sector) =
        (foretell(Subject::Npc(id)), sector.map(|sector| foretell(Subject::Sector(sector))));

    let mut seen: BTreeMap<NpcId, Sight> = galaxy
        .profiles()
        .unwrap()
        .iter()
        .map(|profile| (profile.npc.id, sight(&profile.whereabouts)))
        .collect();
    (1..=36).for_each(|step| galaxy.advance(start + Span::minutes(5 * step), Pace::EveryHop).unwrap());
    let (mut npc_did, mut sector_saw) = (Vec::new(), Vec::new());
    for (_, event) in galaxy.take_events() {
        let (at, npc, now) = match event {
            Event::Move(step) => (step.at, step.npc_id, sight(&step.to)),
            Event::Story(story) => match story.profile {
                Some(profile) => (story.at, profile.npc.id, sight(&profile.whereabouts)),
                None => continue,
            },
        };
        let before = seen.insert(npc, now);
        if npc == id && before != Some(now) {
            npc_did.push((at, npc, now));
        }
        if (before.and_then(|before| before.0) == sector) != (now.0 == sector) {
            sector_saw.push((at, npc, now));
        }
    }
    // A forecast also lists the moves that change only a label or the travel plans.
    let mut last = sight(&someone.whereabouts);
    let changes = of_npc.into_iter().filter(|(_, _, now)| std::mem::replace(&mut last, *now) != *now);
    assert_eq!(Vec::from_iter(changes), npc_did);
    assert_eq!(of_sector, sector.map(|_| sector_saw));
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
