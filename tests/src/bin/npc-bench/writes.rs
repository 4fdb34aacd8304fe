//! Many callers that write at once, against `pgbench -N`, and beside a region that is locked.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use npc_api::v1::*;
use npc_api::{Call, Client};
use npc_core::Dice;
use npc_launcher::{Postgres, Service};
use npc_tests::build::{new_id, object, stamp};
use npc_tests::{Sql, at_once, eventually, metric, msg};
use serde_json::json;
use tonic::transport::Endpoint;

use crate::baseline::{pgbench, prepare_simple_update};
use crate::reads::in_turns;
use crate::report::{Bound, Report, percentile, timed};
use crate::world::{World, new_database};

const CALLERS: usize = 32;
const WAITING_WRITERS: usize = 40;

/// A world whose clock runs, with its scheduler.
pub struct Living {
    _scheduler: Service,
    world: World,
    /// Each NPC's id and home sector.
    npcs: Arc<Vec<(String, i32)>>,
}

impl Living {
    pub fn new(world: World) -> Self {
        let npcs =
            Arc::new(world.npcs().into_iter().map(|npc| (npc.id, npc.home_sector_id.unwrap())).collect());
        world.set_clock(1.0);
        Self { _scheduler: world.scheduler(&[]), world, npcs }
    }
}

/// One of the mix of writes, each with its own `request_id`.
fn some_write(dice: &mut Dice, npcs: &[(String, i32)]) -> (&'static str, Vec<u8>) {
    fn encoded<C: Call>(request: C) -> (&'static str, Vec<u8>) {
        (C::PATH, request.encode_to_vec())
    }
    let ((npc, home), request_id) = (dice.pick(npcs).unwrap(), new_id());
    match dice.below(4) {
        1 => {
            let patch = object(json!({"hp": dice.below(100)}));
            encoded(msg!(PatchNpcDataRequest { npc_id: npc, patch: patch, request_id: request_id }))
        }
        2 => {
            // No home is among the last few sectors of its map.
            let sector = home + dice.below(3) as i32;
            encoded(msg!(MoveNpcRequest {
                npc_ids: vec![npc.clone()],
                sector_id: sector,
                request_id: request_id
            }))
        }
        0 => encoded(msg!(AwardMedalRequest {
            npc_id: npc,
            medal_id: format!("medal{}", dice.below(1 << 30)),
            request_id: request_id
        })),
        _ => {
            let directive = msg!(Directive { activity: NpcActivity::Dine, ends_at: stamp("2d 00:00") });
            encoded(msg!(SetDirectiveRequest { npc_id: npc, directive: directive, request_id: request_id }))
        }
    }
}

/// Accepted writes a second. The callers of a registry share one connection, as those of one game server would.
fn writes_a_second(living: &Living, registries: &[&Service], callers: usize, time: Duration) -> f64 {
    tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap().block_on(async {
        let connect = |registry: &&Service| {
            Client::new(
                Endpoint::from_shared(format!("http://{}", registry.grpc.unwrap())).unwrap().connect_lazy(),
            )
        };
        let (clients, started) = (Vec::from_iter(registries.iter().map(connect)), Instant::now());
        let caller = |client: &Client| {
            let (client, npcs) = (client.clone(), living.npcs.clone());
            tokio::spawn(async move {
                let (mut dice, mut writes) = (Dice::new("writer").with(uuid::Uuid::new_v4()), 0);
                while started.elapsed() < time {
                    let (path, request) = some_write(&mut dice, &npcs);
                    client.exchange(path, request).await.unwrap();
                    writes += 1;
                }
                writes
            })
        };
        let writes =
            futures_util::future::try_join_all(clients.iter().cycle().take(callers).map(caller)).await;
        f64::from(writes.unwrap().into_iter().sum::<u32>()) / started.elapsed().as_secs_f64()
    })
}

/// The server and the database on which `pgbench -N` runs.
pub struct Baseline<'p> {
    postgres: &'p Postgres,
    url: String,
}

/// While it lasts, each flush of the server's log takes 2 ms longer, as on a network disk.
struct SlowFlush(Sql);

impl SlowFlush {
    fn start(postgres: &Postgres) -> Self {
        let mut sql = Sql::connect(&postgres.url("postgres"));
        [
            "ALTER SYSTEM SET commit_delay = 2000",
            "ALTER SYSTEM SET commit_siblings = 0",
            "SELECT pg_reload_conf()",
        ]
        .into_iter()
        .for_each(|statement| sql.run(statement));
        eventually("the delay to apply", || sql.number("SELECT current_setting('commit_delay')") == 2000);
        Self(sql)
    }
}

impl Drop for SlowFlush {
    fn drop(&mut self) {
        ["ALTER SYSTEM RESET commit_delay", "SELECT pg_reload_conf()"]
            .into_iter()
            .for_each(|it| self.0.run(it));
    }
}

pub struct Load {
    pub key: &'static str,
    pub name: &'static str,
    pub callers: usize,
    pub registries: usize,
    pub has_slow_flush: bool,
    pub least: f64,
}

pub const FAST: Load = Load {
    key: "writes",
    name: "Writes/s, 32 callers",
    callers: CALLERS,
    registries: 1,
    has_slow_flush: false,
    least: 0.3,
};
pub const SLOW: Load =
    Load { key: "writes_slow_flush", name: "Writes/s, 2 ms a flush", has_slow_flush: true, ..FAST };
pub const ONE_REGION: Load =
    Load { key: "writes_one_region", name: "Writes/s, 2 ms, one region", least: 0.2, ..SLOW };
pub const MANY: Load = Load {
    key: "writes_many_callers",
    name: "Writes/s, 2 ms, 256 callers, two registries",
    callers: 256,
    registries: 2,
    least: 0.4,
    ..SLOW
};

impl<'p> Baseline<'p> {
    pub fn new(postgres: &'p Postgres) -> Self {
        let url = new_database(postgres, "updates");
        prepare_simple_update(&url);
        Self { postgres, url }
    }

    pub fn compare(&self, report: &mut Report, living: &Living, load: &Load, time: Duration) {
        let others = Vec::from_iter((1..load.registries).map(|_| living.world.another_registry(&[]).0));
        let registries = Vec::from_iter([&living.world.registry].into_iter().chain(&others));
        let _slow = load.has_slow_flush.then(|| SlowFlush::start(self.postgres));
        let ours = |time| writes_a_second(living, &registries, load.callers, time);
        // It fills the caches, and opens the connections.
        ours(time / 8);
        let counts = || {
            ["npc_write_batched_commands_total", "npc_write_batches_total"]
                .map(|name| metric(registries[0], name))
        };
        let before = counts();
        let clients = format!("--client={CALLERS}");
        let baseline =
            |time| pgbench(&self.url, None, &["-N", "--protocol=prepared", &clients, "--jobs=2"], time);
        let (ours, baseline) = in_turns(ours, baseline, time);
        report.ratio(Some(load.key), load.name, ours, baseline, Bound::AtLeast(load.least));
        eprintln!("a batch had {:.1} commands", (counts()[0] - before[0]) / (counts()[1] - before[1]));
    }
}

/// One caller reads and writes in a region, alone and then while writers wait for another that is locked.
pub fn beside_a_locked_region(report: &mut Report, Living { world, .. }: &Living, time: Duration) {
    let [(locked, waiting), (_, neighbours)] = [0, 1].map(|index| {
        let region = &world.regions[index];
        let npcs = world.all(msg!(ListNpcsRequest { region_id: &region.id }), |page| page.npcs);
        (region, Vec::from_iter(npcs.into_iter().map(|npc| (npc.id, npc.home_sector_id.unwrap()))))
    });
    let write = |dice: &mut Dice, npcs: &[(String, i32)]| {
        let (path, request) = some_write(dice, npcs);
        world.call_raw(path, request).unwrap();
    };
    let p99s = || {
        let (mut dice, started) = (Dice::new("neighbour").with(new_id()), Instant::now());
        let (mut reads, mut writes) = (Vec::new(), Vec::new());
        while started.elapsed() < time {
            reads.push(timed(|| world.npc(&dice.pick(&neighbours).unwrap().0)).1);
            writes.push(timed(|| write(&mut dice, &neighbours)).1);
            // Paced, so that the NPCs do not fill up with medals.
            std::thread::sleep(Duration::from_millis(2));
        }
        [percentile(reads, 99), percentile(writes, 99)]
    };
    let (alone, is_over) = (p99s(), AtomicBool::new(false));
    let beside = std::thread::scope(|scope| {
        let mut holder = world.sql();
        holder.run(&format!("BEGIN; SELECT FROM regions WHERE id = '{}' FOR UPDATE", locked.id));
        scope.spawn(|| {
            at_once(WAITING_WRITERS, |index| {
                // A quarter of them want a transaction of their own.
                match index % 4 {
                    0 => {
                        _ = world
                            .ok(msg!(CreateNpcRequest { npc: npc_tests::build::civilian("Late", locked) }))
                    }
                    _ => write(&mut Dice::new("waiter").with(new_id()), &waiting),
                }
                assert!(is_over.load(Ordering::Relaxed), "a write got past the lock");
            })
        });
        eventually("the writers to wait", || {
            metric(&world.registry, "npc_writes_unanswered") == WAITING_WRITERS as f64
        });
        let beside = p99s();
        is_over.store(true, Ordering::Relaxed);
        beside
    });
    let worse = usize::from(beside[1] / alone[1] > beside[0] / alone[0]);
    let name = format!("p99 beside a locked region, ms ({})", ["reads", "writes"][worse]);
    report.ratio(Some("neighbour_p99"), &name, beside[worse], alone[worse], Bound::AtMost(3.0));
}
