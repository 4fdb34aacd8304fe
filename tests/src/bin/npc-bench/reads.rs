//! Reads by 32 callers, against pgbench reading the same rows. Neither client decodes what it gets.

use std::sync::Arc;
use std::time::{Duration, Instant};

use npc_api::{Call, Client};
use npc_core::Dice;
use npc_tests::msg;
use tonic::transport::Endpoint;

use crate::baseline::pgbench;
use crate::report::{Bound, Report};
use crate::world::World;

const CALLERS: usize = 32;
const TURN: Duration = Duration::from_secs(3);

pub fn compare(report: &mut Report, world: &World, time: Duration, is_headline: bool) {
    // pgbench can draw only numbers, so it finds each key in a small table.
    let mut sql = world.sql();
    sql.run(
        "CREATE TABLE bench_npcs AS SELECT row_number() OVER () AS n, npc_id AS key FROM npc_positions;
         CREATE TABLE bench_sectors AS SELECT row_number() OVER () AS n, * FROM (SELECT DISTINCT current_sector_id AS key, region_id FROM npc_positions) s WHERE key > 0;
         CREATE UNIQUE INDEX ON bench_npcs (n) INCLUDE (key);
         CREATE UNIQUE INDEX ON bench_sectors (n) INCLUDE (key, region_id)",
    );
    sql.run("VACUUM ANALYZE bench_npcs, bench_sectors, npc_positions");
    let (ids, sectors) =
        (sql.texts("SELECT key FROM bench_npcs"), sql.texts("SELECT key FROM bench_sectors"));
    let mut run = |key: &'static str, name: &str, least: f64, requests: (_, Arc<Vec<_>>), query: &str| {
        let (script, clients) =
            (format!("\\set n random(1, {})\n{query};", requests.1.len()), format!("--client={CALLERS}"));
        let baseline = |time| pgbench(&world.url, Some(&script), &[&clients, "--jobs=2"], time);
        let (ours, baseline) = in_turns(|time| calls_a_second(world, &requests, time), baseline, time);
        match is_headline {
            true => report.ratio(Some(key), &format!("{name}/s"), ours, baseline, Bound::AtLeast(least)),
            false => report.ratio(None, &format!("One region: {name}/s"), ours, baseline, Bound::None),
        }
    };
    let by_id = "SELECT c.*, p.* FROM bench_npcs b JOIN npc_characters c ON c.id = b.key JOIN npc_positions p ON p.npc_id = b.key WHERE n = :n";
    run("get_npc", "GetNpc", 0.7, encoded(ids.iter().map(|id| msg!(GetNpcRequest { id: id }))), by_id);

    let there = if is_headline {
        "NOT p.indexed AND p.region_id = b.region_id AND p.current_sector_id = b.key"
    } else {
        "p.indexed_sector_id = b.key"
    };
    let by_sector = format!(
        "SELECT c.*, p.* FROM bench_sectors b JOIN npc_positions p ON {there} JOIN npc_characters c ON c.id = p.npc_id WHERE n = :n"
    );
    let requests =
        sectors.iter().map(|id| msg!(GetSectorPresenceRequest { sector_id: id.parse::<i32>().unwrap() }));
    run("sector_presence", "GetSectorPresence", 0.6, encoded(requests), &by_sector);
}

/// The two take turns, so that a spell of noise on the machine falls on both.
pub fn in_turns(
    ours: impl Fn(Duration) -> f64,
    baseline: impl Fn(Duration) -> f64,
    time: Duration,
) -> (f64, f64) {
    let turns = time.div_duration_f64(TURN).ceil() as u32;
    let mean = |(a, b), (ours, baseline): (f64, f64)| (a + ours / turns as f64, b + baseline / turns as f64);
    (0..turns).map(|_| (ours(time.min(TURN)), baseline(time.min(TURN)))).fold((0.0, 0.0), mean)
}

pub fn encoded<C: Call>(requests: impl Iterator<Item = C>) -> (&'static str, Arc<Vec<Vec<u8>>>) {
    (C::PATH, Arc::new(requests.map(|request| request.encode_to_vec()).collect()))
}

/// All callers share one connection, as those of one game server would.
pub fn calls_a_second(
    world: &World,
    (path, requests): &(&'static str, Arc<Vec<Vec<u8>>>),
    time: Duration,
) -> f64 {
    tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap().block_on(async {
        let client = Client::new(
            Endpoint::from_shared(format!("http://{}", world.registry.grpc.unwrap())).unwrap().connect_lazy(),
        );
        let started = Instant::now();
        let caller = |_| {
            let (client, path, requests) = (client.clone(), *path, requests.clone());
            tokio::spawn(async move {
                let (mut dice, mut calls) = (Dice::new("caller").with(uuid::Uuid::new_v4()), 0);
                while started.elapsed() < time {
                    assert!(
                        !client
                            .exchange(path, dice.pick(&requests).unwrap().clone())
                            .await
                            .unwrap()
                            .is_empty()
                    );
                    calls += 1;
                }
                calls
            })
        };
        let calls: u32 =
            futures_util::future::try_join_all((0..CALLERS).map(caller)).await.unwrap().into_iter().sum();
        f64::from(calls) / started.elapsed().as_secs_f64()
    })
}
