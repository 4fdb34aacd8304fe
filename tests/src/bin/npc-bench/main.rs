//! `make bench`: release binaries, real gRPC, fsync on, and each figure beside a baseline from the
//! same run. `docs/performance.md` gives the method of each.

mod baseline;
mod calls;
mod console;
mod content;
mod crowded;
mod designer;
mod history;
mod latency;
mod memory;
mod pages;
mod play;
mod reads;
mod report;
mod ticks;
mod world;
mod writes;

use std::cell::LazyCell;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use clap::Parser;
use npc_launcher::Postgres;
use npc_tests::resident_mib;

use crate::report::{Bound, Report, timed};
use crate::world::World;
use crate::writes::{Baseline, Living};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const POSTGRES_SETTINGS: [&str; 3] = ["shared_buffers=6GB", "max_wal_size=16GB", "max_connections=200"];

/// The keys of `bench.json`, and then the parts that have none.
const NAMES: [&str; 35] = [
    "writes",
    "writes_slow_flush",
    "writes_one_region",
    "writes_many_callers",
    "neighbour_p99",
    "lateness",
    "moves",
    "spawns",
    "idle_tick",
    "get_npc",
    "sector_presence",
    "report_death",
    "request_response",
    "move_npc",
    "move_engagement",
    "set_directive",
    "patch_npc_data",
    "forecast",
    "basic_view",
    "busy_p99",
    "last_page",
    "console_page",
    "history_cost",
    "memory_mib",
    "catch_up",
    "crowded_edit",
    "timed_warps",
    "variants",
    "idle_flag",
    "worst_memory_mib",
    "calls",
    "watchers",
    "crowded",
    "designer",
    "worlds",
];

#[derive(Parser)]
struct Args {
    /// Small worlds and short runs
    #[arg(long)]
    quick: bool,
    /// The large world's population
    #[arg(long)]
    npcs: Option<usize>,
    /// How long moves are sustained. The other parts last in proportion
    #[arg(long)]
    seconds: Option<u64>,
    /// Only these
    #[arg(long, value_delimiter = ',', value_parser = NAMES)]
    only: Vec<String>,
    /// Fails if a bound is missed, and not only if a part cannot be measured
    #[arg(long)]
    strict: bool,
    /// A folder of BANG worlds to time as well
    #[arg(long, env = "NPC_WORLDS")]
    worlds: Option<PathBuf>,
    /// Where to write the ratios
    #[arg(long)]
    json: Option<PathBuf>,
}

struct Bench<'a> {
    args: &'a Args,
    postgres: &'a Postgres,
    report: Report,
    npcs: usize,
    long: Duration,
    short: Duration,
    timings: Vec<(&'static str, calls::Timings)>,
    backlog_rate: Option<f64>,
}

fn main() -> ExitCode {
    let args = Args::parse();
    let postgres = Postgres::temporary(if args.quick { &[] } else { &POSTGRES_SETTINGS }).unwrap();
    let long = Duration::from_secs(args.seconds.unwrap_or(if args.quick { 2 } else { 18 }));
    let mut bench = Bench {
        args: &args,
        postgres: &postgres,
        report: Report::default(),
        npcs: args.npcs.unwrap_or(if args.quick { 10_000 } else { 1_000_000 }),
        long,
        short: (long / 3).max(Duration::from_secs(1)),
        timings: Vec::new(),
        backlog_rate: None,
    };
    bench.calls_of_play();
    bench.large_world();
    bench.other_worlds();
    calls::print(&bench.timings);
    let has_missed = bench.report.has_missed();
    let is_complete = bench.report.finish(args.json.as_deref());
    if is_complete && !(args.strict && has_missed) { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

impl Bench<'_> {
    /// Runs it if any of its names was asked for. One that fails does not end the others.
    fn part(&mut self, names: &[&str], work: impl FnOnce(&mut Self)) {
        if self.args.only.is_empty() || self.args.only.iter().any(|only| names.contains(&only.as_str())) {
            let (outcome, time) = timed(|| catch_unwind(AssertUnwindSafe(|| work(self))));
            outcome.unwrap_or_else(|_| self.report.fail(names[0]));
            eprintln!("{} took {time:.0?}", names[0]);
        }
    }

    fn calls_of_play(&mut self) {
        let (postgres, time, npcs) = (self.postgres, self.short, self.npcs.min(30_000));
        self.part(&["report_death", "request_response"], |b| {
            latency::against_pgbench(&mut b.report, postgres, time)
        });
        self.part(&play::KEYS, |b| {
            let rounds = if b.args.quick { 30 } else { 300 };
            play::compare(&mut b.report, postgres, b.args.worlds.as_deref(), time, rounds);
        });
        let baseline = LazyCell::new(|| Baseline::new(postgres));
        let many = LazyCell::new(|| Living::new(World::of(postgres, "many_regions", npcs)));
        for load in [writes::FAST, writes::SLOW, writes::MANY] {
            self.part(&[load.key], |b| baseline.compare(&mut b.report, &many, &load, time));
        }
        self.part(&["neighbour_p99"], |b| writes::beside_a_locked_region(&mut b.report, &many, time / 2));
        drop(many);
        self.part(&[writes::ONE_REGION.key], |b| {
            let one = Living::new(World::one_region(postgres, "one_region", npcs / 3, 1_000));
            baseline.compare(&mut b.report, &one, &writes::ONE_REGION, time);
        });
        self.part(&["lateness"], |b| {
            ticks::lateness(&mut b.report, &World::of(postgres, "lively", npcs / 3), time)
        });
    }

    /// `memory_mib` is the peak over whichever of these parts have run, so it runs them all.
    fn large_world(&mut self) {
        let (postgres, npcs, long, short) = (self.postgres, self.npcs, self.long, self.short);
        let small = LazyCell::new(|| World::of(postgres, "small", 1_000));
        let (large, mut scheduler_mib) = (LazyCell::new(|| World::of(postgres, "large", npcs)), 0.0_f64);
        self.part(&["moves", "spawns", "memory_mib"], |b| {
            let queue_rate = baseline::row_queue(postgres, npcs, long);
            let scheduler = large.scheduler(&[]);
            let stepped = ticks::moves_a_second(&large, &scheduler, 0, long);
            let backlog = *b.backlog_rate.insert(ticks::moves_a_second(&large, &scheduler, 9, short));
            let name = format!("Moves/s, {npcs} NPCs, the clock stepped a minute at a time");
            b.report.ratio(Some("moves"), &name, stepped, queue_rate, Bound::AtLeast(1.3));
            b.report.ratio(None, "Moves/s, with a backlog", backlog, queue_rate, Bound::AtLeast(1.0));
            b.report.ratio(
                Some("spawns"),
                "Spawns/s when provisioning",
                large.spawn_rate,
                queue_rate,
                Bound::AtLeast(0.3),
            );
            scheduler_mib = resident_mib(&scheduler, "VmHWM");
            // Long enough for its housekeeping to follow the last move, as it would in a world that goes quiet.
            std::thread::sleep(short);
        });
        self.part(&["idle_tick"], |b| {
            let [large, small] = ticks::idle_micros([&large, &small]);
            b.report.ratio(
                Some("idle_tick"),
                "Idle tick, µs, against 1,000 NPCs",
                large,
                small,
                Bound::AtMost(2.0),
            );
        });
        self.part(&["get_npc", "sector_presence", "memory_mib"], |b| {
            reads::compare(&mut b.report, &large, short, true)
        });
        self.part(&["busy_p99", "memory_mib"], |b| {
            scheduler_mib = scheduler_mib.max(latency::while_busy(&mut b.report, &large, long));
        });
        self.part(&["last_page", "memory_mib"], |b| pages::compare(&mut b.report, &large));
        self.part(&["console_page"], |b| console::compare(&mut b.report, &large, &small));
        self.part(&["memory_mib"], |b| {
            let registry_mib = resident_mib(&large.registry, "VmHWM");
            b.report.figure(None, "Peak resident MiB, registry", registry_mib, Bound::None);
            b.report.figure(None, "Peak resident MiB, scheduler", scheduler_mib, Bound::None);
            let larger = registry_mib.max(scheduler_mib);
            b.report.figure(
                Some("memory_mib"),
                "Peak resident MiB, the larger",
                larger,
                Bound::AtMost(256.0),
            );
        });
        self.part(&["calls"], |b| {
            b.timings
                .extend([("1,000 NPCs", calls::time_all(&small)), ("large world", calls::time_all(&large))]);
        });
    }

    fn other_worlds(&mut self) {
        let (args, postgres, short) = (self.args, self.postgres, self.short);
        let npcs = self.npcs.min(if args.quick { 5_000 } else { 100_000 });
        let middle = LazyCell::new(|| World::of(postgres, "middle", npcs));
        self.part(&["catch_up"], |b| ticks::catch_up(&mut b.report, &middle, npcs));
        self.part(&["watchers"], |b| ticks::with_watchers(&mut b.report, &middle, short));
        drop(middle);
        let rounds = if args.quick { 5 } else { 41 };
        self.part(&["history_cost"], |b| history::compare(&mut b.report, postgres, npcs.min(30_000), rounds));

        let crowded = LazyCell::new(|| World::one_region(postgres, "crowded", npcs - 100, 5_000));
        self.part(&["crowded_edit"], |b| {
            crowded::compare_edits(&mut b.report, &crowded, &World::of(postgres, "tiny", 100))
        });
        self.part(&["crowded"], |b| crowded::figures(&mut b.report, &crowded, short));
        self.part(&["calls"], |b| b.timings.push(("one large region", calls::time_all(&crowded))));
        drop(crowded);

        let (walkers, hours) = (npcs.min(3_000), if args.quick { 1 } else { 4 });
        self.part(&["timed_warps"], |b| content::timed_warps(&mut b.report, postgres, walkers, hours));
        self.part(&["variants"], |b| content::variants(&mut b.report, postgres, walkers, hours));
        self.part(&["idle_flag"], |b| content::idle_flag(&mut b.report, postgres, npcs));

        self.part(&["worst_memory_mib"], |b| memory::run(&mut b.report, postgres, args.quick));
        self.part(&["designer"], |b| designer::compare(&mut b.report, b.backlog_rate, args.quick));
        if let Some(folder) = &args.worlds {
            self.part(&["worlds"], |b| designer::real_worlds(&mut b.report, postgres, folder));
        }
    }
}
