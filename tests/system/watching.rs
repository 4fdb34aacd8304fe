use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use npc_launcher::Signal;
use npc_store::{Call, Retention, Target};
use prost::Message;
use tonic::Code;

use crate::prelude::*;

fn from(cursor: &str) -> WatchEventsRequest {
    msg!(WatchEventsRequest { cursor: cursor })
}

fn cursor_now(api: &Api) -> String {
    api.watch(from("")).unwrap().try_next().unwrap().cursor
}

/// Writes an event that tells a reader that it has seen everything before.
fn mark(api: &Api, region: &Region) -> impl Fn(&Event) -> bool + use<> {
    let id = api.ok(msg!(CreateNpcRequest { npc: civilian("Marker", region) })).npc.unwrap().id;
    move |event| event.npc_id == id
}

#[test]
fn a_mirror_is_exact_with_concurrent_writers_two_of_each_service_and_constant_reconnecting() {
    let system = System::start();
    let regions: Vec<_> = npcctl::demo::galaxy().into_iter().map(|region| system.provision(region)).collect();
    let ((_second, other), _schedulers) =
        (system.another_registry(&[]), [(); 2].map(|()| system.scheduler(&[])));
    let (replicas, rosters, last) = ([&system.api, &other], system.rosters(), std::sync::OnceLock::new());
    let write = |api: &Api, mut dice: npc_core::Dice| {
        for _ in 0..60 {
            let (npc, roster) = (dice.pick(&api.npcs()).unwrap().id.clone(), dice.pick(&rosters).unwrap());
            let outcome = match dice.below(7) {
                0 => api
                    .call(msg!(ReportDeathRequest {
                        npc_id: npc,
                        destruction_cause: DestructionCause::Hazard
                    }))
                    .map(drop),
                1 => api.call(msg!(ReassignNpcRequest { npc_id: npc, roster_id: &roster.id })).map(drop),
                2 => api.call(msg!(DeleteNpcRequest { id: npc, force: true })).map(drop),
                3 => api
                    .call(msg!(RequestResponseRequest {
                        sector_id: roster.host_sector_id.unwrap(),
                        faction_code: &roster.faction_code,
                        squad_size: 1
                    }))
                    .map(drop),
                4 => api.call(msg!(AwardMedalRequest { npc_id: npc, medal_id: "star" })).map(drop),
                _ => api
                    .call(msg!(AdvanceClockRequest {
                        duration: duration(dice.pick(&["1m", "2m", "1h"]).unwrap())
                    }))
                    .map(drop),
            };
            assert!(
                outcome
                    .as_ref()
                    .err()
                    .is_none_or(|status| [Code::FailedPrecondition, Code::NotFound].contains(&status.code())),
                "{outcome:?}"
            );
        }
    };
    let mirror = std::thread::scope(|scope| {
        let watcher = scope.spawn(|| {
            let (mut mirror, mut dice, started) =
                (Mirror::default(), npc_core::Dice::new("watcher"), std::time::Instant::now());
            while !mirror.npcs.values().any(|npc| npc.name == "Marker") && started.elapsed() < PATIENCE {
                let mut watch = replicas[dice.below(2)]
                    .watch(WatchEventsRequest { snapshot: true, ..from(&mirror.cursor) })
                    .unwrap();
                (0..1 + dice.below(if last.get().is_some() { 2 } else { 4 }))
                    .for_each(|_| mirror.take(watch.try_next().unwrap()));
            }
            mirror
        });
        at_once(3, |index| {
            write(replicas[index % 2], npc_core::Dice::new("writer").with_number(index as u64))
        });
        system.ok(msg!(AdvanceClockRequest { duration: duration("0s"), wait: true }));
        last.get_or_init(|| drop(mark(&system, &regions[0])));
        watcher.join().unwrap()
    });
    mirror.assert_equals(&system.npcs());
    assert_eq!(mirror.sequence, system.events().last().map(|event| event.sequence));
}

#[test]
fn a_snapshot_joins_the_stream_exactly_while_the_world_moves() {
    let (system, region) = System::with(line(9, json!({"rosters": [roster("marshal", 1500, 1)]})));
    let is_done = AtomicBool::new(false);
    let mut outcomes = at_once(2, |role| {
        while role == 0 && !is_done.load(Ordering::Relaxed) {
            system.advance("2m");
        }
        (role == 1).then(|| {
            let (mut watch, mut mirror) =
                (system.watch(msg!(WatchEventsRequest { snapshot: true })).unwrap(), Mirror::default());
            // Leaving in the middle of a snapshot, and resuming, starts it again.
            (0..2).for_each(|_| mirror.take(watch.try_next().unwrap()));
            watch = system.watch(from(&mirror.cursor)).unwrap();
            while mirror.sequence.is_none() {
                mirror.take(watch.try_next().unwrap());
            }
            is_done.store(true, Ordering::Relaxed);
            (watch, mirror)
        })
    });
    let (mut watch, mut mirror) = outcomes.pop().flatten().unwrap();
    watch.until(mark(&system, &region)).0.into_iter().for_each(|event| mirror.apply(event));
    mirror.assert_equals(&system.npcs());
    assert_eq!(mirror.snapshots, 2);
}

#[test]
fn filters_narrow_the_snapshot_and_the_stream() {
    let walker = person(
        "Ada",
        "CIVILIAN",
        1,
        json!([block("00:00", "00:05", "dine", 1), block("00:05", "09:00", "dine", 4)]),
    );
    let (system, near) = System::with(line(4, json!({"npcs": [walker, officer("Bo", 2)]})));
    let far = system.provision(line_from(11, 2, json!({"npcs": [officer("Cy", 11)]})));
    let filters = [
        (
            msg!(WatchEventsRequest { sector_ids: vec![2] }),
            vec!["Bo"],
            vec![(Some(1), Some(2)), (Some(2), Some(3)), (Some(2), Some(2))],
        ),
        (msg!(WatchEventsRequest { region_ids: vec![far.id] }), vec!["Cy"], vec![(Some(11), Some(11))]),
        (
            msg!(WatchEventsRequest { npc_ids: vec![system.named("Bo").id] }),
            vec!["Bo"],
            vec![(Some(2), Some(2))],
        ),
        (
            msg!(WatchEventsRequest { region_ids: vec![near.id], kinds: vec![EventKind::NpcDied as i32] }),
            vec!["Ada", "Bo"],
            vec![(Some(2), Some(2))],
        ),
    ];
    let mut watches = Vec::new();
    for (filter, present, _) in &filters {
        let mut watch = system.watch(WatchEventsRequest { snapshot: true, ..filter.clone() }).unwrap();
        let mut names: Vec<_> = std::iter::repeat_with(|| watch.try_next().unwrap())
            .take_while(|part| !part.snapshot_ends)
            .flat_map(|part| part.snapshot)
            .map(|npc| npc.name)
            .collect();
        names.sort();
        assert_eq!(&names, present);
        watches.push(watch);
    }
    system.walk_to("00:20");
    ["Bo", "Cy"].into_iter().for_each(|name| drop(system.kill(&system.named(name).id)));
    for (mut watch, (_, _, expected)) in watches.into_iter().zip(filters) {
        let events = watch.until(|event| event.kind() == EventKind::NpcDied).0;
        assert_eq!(
            Vec::from_iter(events.iter().map(|event| (event.from_sector_id, event.sector_id))),
            expected
        );
        let death = events.last().unwrap();
        assert!(
            death.headline.contains("died in sector")
                && death.caller == "anonymous"
                && death.death.is_some()
                && death.npc.is_some()
        );
    }
}

#[test]
fn a_write_that_stays_open_loses_no_event_and_stalls_nobody() {
    for commits in [true, false] {
        let (system, region) = System::with(line(2, json!({"npcs": [officer("Ada", 1)]})));
        let other = system.provision(line_from(11, 2, json!({})));
        let (cursor, ada) = (cursor_now(&system), system.named("Ada").id.parse().unwrap());
        let mut live = system.watch(from("")).unwrap();
        let (mut seen, mut later) = (Vec::new(), String::new());
        let held = system.store.write(&Call::within(PATIENCE), |tx| {
            tx.command(Target::Npc(ada), |region| npc_core::rule::award_medal(region, ada, "early", ""))?;
            (seen, later) = live.until(mark(&system, &other));
            if commits { Ok(()) } else { Err(npc_store::Error::DeadlineExceeded) }
        });
        assert_eq!(held.is_ok(), commits);
        let is_last = mark(&system, &region);
        seen.extend(live.until(&is_last).0);
        let expected = [EventKind::NpcSpawned]
            .into_iter()
            .chain(commits.then_some(EventKind::NpcDecorated))
            .chain([EventKind::NpcSpawned]);
        assert_eq!(Vec::from_iter(seen.iter().map(Event::kind)), Vec::from_iter(expected));
        assert_eq!(system.watch(from(&cursor)).unwrap().until(&is_last).0, seen);
        assert_eq!(system.watch(from(&later)).unwrap().until(&is_last).0, seen[1..]);
    }
}

/// Here the first write has its numbers already, and is held up inside its commit.
#[test]
fn a_write_that_is_slow_to_commit_is_not_overtaken() {
    let (system, region) = System::with(line(2, json!({})));
    let other = system.provision(line_from(11, 2, json!({})));
    let (mut sql, mut live) = (system.sql(), system.watch(from("")).unwrap());
    sql.run("CREATE FUNCTION dawdle() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN PERFORM pg_advisory_xact_lock(1); RETURN NULL; END';
        CREATE CONSTRAINT TRIGGER dawdle AFTER INSERT ON npc_characters DEFERRABLE INITIALLY DEFERRED FOR EACH ROW WHEN (new.name = 'Slow') EXECUTE FUNCTION dawdle();
        SELECT pg_advisory_lock(1)");
    std::thread::scope(|scope| {
        for (count, name, region) in [(1, "Slow", &region), (2, "Quick", &other)] {
            let api = &system.api;
            scope.spawn(move || api.ok(msg!(CreateNpcRequest { npc: civilian(name, region) })));
            eventually("the write to wait", || {
                sql.number("SELECT count(*) FROM pg_stat_activity WHERE wait_event = 'advisory' AND datname = current_database()") == count
            });
        }
        sql.run("SELECT pg_advisory_unlock(1)");
    });
    let names = live.until(mark(&system, &region)).0.into_iter().map(|event| event.npc.unwrap().name);
    assert_eq!(Vec::from_iter(names), ["Slow", "Quick", "Marker"]);
}

#[test]
fn a_pool_of_one_connection_serves_fifty_watchers_and_writes() {
    let system = System::with_args(&["--pool-size", "1"]);
    let region = system.provision(line(3, json!({"rosters": [roster("marshal", 6, 1)]})));
    let watches: Vec<_> =
        (0..50).map(|_| system.watch(msg!(WatchEventsRequest { snapshot: true })).unwrap()).collect();
    at_once(4, |_| {
        (0..5).for_each(|_| drop(system.ok(msg!(CreateNpcRequest { npc: civilian("Ada", &region) }))))
    });
    for mut watch in watches {
        let mut mirror = Mirror::default();
        while mirror.npcs.len() < 26 {
            mirror.take(watch.try_next().unwrap());
        }
        mirror.assert_equals(&system.npcs());
    }
}

#[test]
fn a_reader_that_stops_reading_delays_nobody_and_later_gets_everything() {
    let (system, region) = System::with(line(2, json!({})));
    let mut slow = connect(system.registry.grpc.unwrap()).watch(from("")).unwrap();
    let mut quick = system.watch(from("")).unwrap();
    let tags: Vec<_> = (0..600).map(|n| format!("{n:0>129}")).collect();
    // Far more bytes than its connection buffers, in more pages than the registry keeps.
    for _ in 0..130 {
        let id = system
            .ok(msg!(CreateNpcRequest { npc: Npc { tags: tags.clone(), ..civilian("Ada", &region) } }))
            .npc
            .unwrap()
            .id;
        quick.until(|event| event.npc_id == id);
    }
    let mut mirror = Mirror::default();
    while mirror.npcs.len() < 130 {
        let message = slow.try_next().unwrap();
        assert!(message.encoded_len() < 3 << 20);
        mirror.take(message);
    }
    mirror.assert_equals(&system.npcs());
}

#[test]
fn an_idle_stream_sends_heartbeats_that_keep_its_cursor_fresh() {
    let (system, region) = System::with(line(2, json!({})));
    let mut watch = system.watch(msg!(WatchEventsRequest { sector_ids: vec![99] })).unwrap();
    let first = watch.try_next().unwrap().cursor;
    (0..2).for_each(|_| drop(mark(&system, &region)));
    let beat =
        std::iter::repeat_with(|| watch.try_next().unwrap()).find(|beat| beat.cursor != first).unwrap();
    system
        .store
        .prune(&Retention {
            events: Duration::ZERO,
            event_bytes: u64::MAX,
            answers: PATIENCE,
            news: PATIENCE,
            audit: PATIENCE,
        })
        .unwrap();
    assert_eq!(
        (beat.events.len(), system.watch(from(&beat.cursor)).is_ok(), system.watch(from(&first)).is_ok()),
        (0, true, false)
    );
}

#[test]
fn a_cursor_of_a_long_quiet_world_outlives_the_next_write() {
    let (system, region) = System::with(line(2, json!({})));
    let cursor = cursor_now(&system);
    system.sql().run("UPDATE event_log SET written_at = written_at - interval '2 days'");
    let is_last = mark(&system, &region);
    system
        .store
        .prune(&Retention {
            events: PATIENCE,
            event_bytes: u64::MAX,
            answers: PATIENCE,
            news: PATIENCE,
            audit: PATIENCE,
        })
        .unwrap();
    assert_eq!(system.watch(from(&cursor)).unwrap().until(is_last).0.len(), 1);
}

#[test]
fn a_cursor_that_the_log_does_not_hold_is_out_of_range() {
    let [(system, region), (twin, _)] = [(); 2].map(|()| System::with(line(2, json!({}))));
    let code = |cursor: &str| system.watch(from(cursor)).err().map(|status| status.code());
    let old = cursor_now(&system);
    assert_eq!(
        [code(&old), code(&cursor_now(&twin)), code("forged")],
        [None, Some(Code::OutOfRange), Some(Code::OutOfRange)]
    );

    (0..20).for_each(|_| drop(mark(&system, &region)));
    let keep = |events, event_bytes| {
        system
            .store
            .prune(&Retention { events, event_bytes, answers: PATIENCE, news: PATIENCE, audit: PATIENCE })
            .unwrap()
    };
    keep(PATIENCE * 100, u64::MAX);
    assert_eq!((code(&old), system.events().len()), (None, 21));
    keep(PATIENCE * 100, 5000);
    assert!(
        code(&old) == Some(Code::OutOfRange)
            && (2..10).contains(&system.events().len())
            && system.ok(GetStatusRequest {}).event_log_bytes <= 6500
    );
    keep(Duration::ZERO, u64::MAX);
    assert_eq!((code(&cursor_now(&system)), system.events().len()), (None, 2), "the newest rows stay");
}

#[test]
fn sigterm_ends_streams_in_order_and_their_clients_resume_without_loss() {
    let (system, region) = System::with(line(2, json!({})));
    let (mut stopping, api) = system.another_registry(&["--drain-delay", "2s", "--shutdown-grace", "25s"]);
    let mut watch = api.watch(from("")).unwrap();
    let (_, cursor) = watch.until(mark(&api, &region));
    stopping.process.signal(Signal::SIGTERM).unwrap();
    eventually("readiness to drop while it still serves", || http_get(stopping.probes, "/readyz").0 == 503);
    let ending = std::iter::repeat_with(|| watch.try_next()).find_map(Result::err).unwrap();
    assert_eq!(npc_api::reason_of(&ending), Some(Reason::Unavailable));
    assert!(
        stopping.process.stop(Signal::SIGTERM).unwrap().success()
            && !stopping.process.log().contains("grace period ended")
    );
    let is_last = mark(&system, &region);
    assert_eq!(system.watch(from(&cursor)).unwrap().until(is_last).0.len(), 1);
}

#[test]
fn a_stream_that_reaches_the_connection_age_is_asked_to_resume() {
    let system = System::with_args(&["--max-connection-age", "100ms"]);
    let api = || connect(system.registry.grpc.unwrap());
    let region = api().provision(line(2, json!({})));
    let (mut watch, mut mirror, mut written) = (api().watch(from("")).unwrap(), Mirror::default(), 0);
    let ending = loop {
        drop(mark(&api(), &region));
        written += 1;
        match watch.try_next() {
            Ok(message) => mirror.take(message),
            Err(status) => break status,
        }
    };
    assert!(
        ending.code() == Code::Unavailable && ending.message().contains("has reached its age"),
        "{ending:?}"
    );
    let rest = api().watch(from(&mirror.cursor)).unwrap().until(mark(&api(), &region)).0;
    assert_eq!(mirror.npcs.len() + rest.len(), written + 1);
}
