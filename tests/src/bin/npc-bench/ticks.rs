//! The scheduler: moves, idling, catching up, and being watched.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant, SystemTime};

use npc_api::v1::*;
use npc_core::{Span, Time};
use npc_launcher::Service;
use npc_store::Call;
use npc_tests::build::duration;
use npc_tests::{PATIENCE, RUNTIME, connect, metric, msg};

use crate::report::{Bound, Report, percentile, timed};
use crate::world::World;

/// A day in 20 minutes.
const LIVELY_FACTOR: f64 = 72.0;
const WATCHERS: usize = 1000;
const WATCHERS_A_CONNECTION: usize = 50;

/// Keeps the clock `lead` minutes ahead of the oldest work. Within ten, every hop gets its event.
pub fn moves_a_second(world: &World, scheduler: &Service, lead: i64, time: Duration) -> f64 {
    let push_clock = || {
        let pushed = world.store.write(&Call::within(PATIENCE), |tx| {
            let (now, due) = (tx.world()?.now(), tx.next_due_at()?.unwrap());
            (due > now)
                .then(|| {
                    tx.update_clock(|world| world.clock.advanced(due + Span::minutes(lead) - now, world.wall))
                })
                .transpose()
        });
        std::thread::sleep(Duration::from_millis(10));
        pushed.unwrap().is_some()
    };
    let moves = || metric(scheduler, "npc_scheduler_moves_total");
    // The first cron tick may be a second away.
    let idle = moves();
    while moves() == idle {
        push_clock();
    }
    let (before, started) = (moves(), Instant::now());
    while started.elapsed() < time {
        push_clock();
    }
    let rate = (moves() - before) / started.elapsed().as_secs_f64();
    world.ok(msg!(AdvanceClockRequest { duration: duration("0s"), wait: true }));
    rate
}

/// The median of ticks that find nothing due, taken in turns.
pub fn idle_micros(worlds: [&World; 2]) -> [f64; 2] {
    worlds.iter().for_each(|world| world.tick());
    let rounds: Vec<_> = (0..2000).map(|_| worlds.map(|world| timed(|| world.tick()).1)).collect();
    [0, 1].map(|index| percentile(rounds.iter().map(|round| round[index]).collect(), 50) * 1e3)
}

/// Timed from the scheduler's first commit, to leave out the wait for its cron tick.
pub fn catch_up(report: &mut Report, world: &World, npcs: usize) {
    let [hour, day] = ["1h", "1d"].map(|down| {
        world.ok(msg!(AdvanceClockRequest { duration: duration(down) }));
        let scheduler = world.scheduler(&[]);
        while metric(&scheduler, "npc_scheduler_chores_total") == 0.0 {
            std::thread::sleep(Duration::from_millis(2));
        }
        timed(|| world.ok(msg!(AdvanceClockRequest { duration: duration("0s"), wait: true }))).1.as_secs_f64()
    });
    report.ratio(
        Some("catch_up"),
        &format!("Catch-up of {npcs} NPCs, s: a day against an hour"),
        day,
        hour,
        Bound::AtMost(24.0),
    );
}

/// From a move's due time to its arrival at a watcher, by the wall clock, against the cron period of a second.
pub fn lateness(report: &mut Report, world: &World, time: Duration) {
    let _scheduler = world.scheduler(&[]);
    world.ok(msg!(AdvanceClockRequest { duration: duration("0s"), wait: true }));
    let mut watch = world.watch(WatchEventsRequest::default()).unwrap();
    world.set_clock(LIVELY_FACTOR);
    let clock = world.store.glance(|tx| tx.world()).unwrap().clock;
    // The first cron tick may be a second away.
    let (mut delays, counted_from) = (Vec::new(), Instant::now() + Duration::from_millis(1500));
    while Instant::now() < counted_from + time || delays.len() < 100 {
        let events = watch.try_next().unwrap().events;
        let now = clock.now(Time::from_millis(SystemTime::UNIX_EPOCH.elapsed().unwrap().as_millis() as i64));
        let delay = |event: &Event| {
            Duration::from_secs_f64(
                (now - npc_tests::build::time(event.at)).millis().max(0) as f64 / 1e3 / LIVELY_FACTOR,
            )
        };
        let moves = events.iter().filter(|event| event.movement.is_some() && Instant::now() > counted_from);
        delays.extend(moves.map(delay));
    }
    world.set_clock(0.0);
    report.ratio(
        Some("lateness"),
        "p99 from a due time to a watcher, ms",
        percentile(delays, 99),
        1e3,
        Bound::AtMost(0.15),
    );
}

/// The rate depends on the hour, so each run starts at the same time of day.
pub fn with_watchers(report: &mut Report, world: &World, time: Duration) {
    let scheduler = world.scheduler(&[]);
    let [(alone, _), (_, reads_for_one), (watched, reads)] = [0, 1, WATCHERS].map(|count| {
        let to_morning = world.now().floor(Span::days(1)) + Span::hours(30) - world.now();
        world.ok(AdvanceClockRequest {
            duration: npc_api::ToWire::to_wire(&to_morning),
            wait: true,
            ..Default::default()
        });
        let (events, mut api) = (Arc::new(AtomicU64::new(0)), world.api.clone());
        let watch = |(index, region): (usize, &Region)| {
            if index % WATCHERS_A_CONNECTION == 0 {
                api = connect(world.registry.grpc.unwrap());
            }
            let (mut stream, events) = (
                RUNTIME
                    .block_on(api.0.watch(msg!(WatchEventsRequest { region_ids: vec![region.id.clone()] })))
                    .unwrap(),
                events.clone(),
            );
            RUNTIME.spawn(async move {
                while let Ok(Some(message)) = stream.message().await {
                    events.fetch_add(message.events.len() as u64, Ordering::Relaxed);
                }
            })
        };
        let watchers: Vec<_> = world.regions.iter().cycle().take(count).enumerate().map(watch).collect();
        let (counted, moved) = (
            || metric(&world.registry, "npc_db_statements_total"),
            || metric(&scheduler, "npc_scheduler_moves_total"),
        );
        std::thread::sleep(time / 10);
        let (statements, moves) = (counted(), moved());
        let (rate, elapsed) = timed(|| moves_a_second(world, &scheduler, 9, time));
        let reads = (counted() - statements) / elapsed.as_secs_f64();
        if count >= world.regions.len() {
            let owed = (moved() - moves) as u64;
            let (_, late) = timed(|| {
                npc_tests::eventually("the watchers to get every move", || {
                    events.load(Ordering::Relaxed) >= owed
                })
            });
            eprintln!("the watchers had every move {late:.1?} after the last");
        }
        watchers.iter().for_each(|watcher| watcher.abort());
        (rate, reads)
    });
    let bound = |bound| if world.regions.len() >= WATCHERS { bound } else { Bound::None };
    report.ratio(
        None,
        "Moves/s with 1,000 watchers, against none",
        watched,
        alone,
        bound(Bound::AtLeast(0.7)),
    );
    report.ratio(
        None,
        "The registry's statements/s for them, against one watcher",
        reads,
        reads_for_one,
        bound(Bound::AtMost(1.0)),
    );
}
