//! `make bench`: release binaries, real gRPC, fsync on, and each figure beside a baseline from the
//! same run. `docs/performance.md` gives the method of each.

mod baseline;
mod calls;
mod console;
mod designer;
mod history;
mod latency;
mod pages;
mod reads;
mod report;
mod ticks;
mod world;

use std::path::PathBuf;
use std::time::Duration;

use clap::Parser;
use npc_launcher::Postgres;
use npc_tests::resident_mib;

use crate::report::{Bound, Report};
use crate::world::World;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const POSTGRES_SETTINGS: [&str; 3] = ["shared_buffers=6GB", "max_wal_size=16GB", "max_connections=200"];

#[derive(Parser)]
struct Args {
    /// Small worlds and short runs
    #[arg(long)]
    quick: bool,
    /// The large world's population
    #[arg(long)]
    npcs: Option<usize>,
    /// How long moves are sustained
    #[arg(long)]
    seconds: Option<u64>,
    /// Only these parts: moves, idle, reads, latency, busy, pages, console, history, calls, catch-up, watchers, crowded, designer
    #[arg(long, value_delimiter = ',')]
    only: Vec<String>,
    /// A folder of BANG worlds to time as well
    #[arg(long, env = "NPC_WORLDS")]
    worlds: Option<PathBuf>,
    /// Where to write the ratios
    #[arg(long)]
    json: Option<PathBuf>,
}

fn main() {
    let args = Args::parse();
    let runs = |part: &str| args.only.is_empty() || args.only.iter().any(|only| only == part);
    let npcs = args.npcs.unwrap_or(if args.quick { 10_000 } else { 1_000_000 });
    let middle = npcs.min(if args.quick { 5_000 } else { 100_000 });
    let long = Duration::from_secs(args.seconds.unwrap_or(if args.quick { 2 } else { 180 }));
    let short = (long / 12).max(Duration::from_secs(1));
    let postgres = Postgres::temporary(if args.quick { &[] } else { &POSTGRES_SETTINGS }).unwrap();
    let mut report = Report::default();

    let queue_rate = runs("moves").then(|| baseline::row_queue(&postgres, npcs, long));
    let (small, large) = (World::of(&postgres, "small", 1_000), World::of(&postgres, "large", npcs));
    let (mut move_rate, mut memory) = (None, [0.0_f64; 2]);
    if let Some(queue_rate) = queue_rate {
        let scheduler = large.scheduler(&[]);
        let rate = *move_rate.insert(ticks::moves_a_second(&large, &scheduler, 9, long));
        report.ratio(Some("moves"), &format!("Moves/s, {npcs} NPCs"), rate, queue_rate, Bound::AtLeast(1.0));
        report.ratio(
            None,
            "Moves/s, the clock stepped a minute at a time",
            ticks::moves_a_second(&large, &scheduler, 0, short * 2),
            queue_rate,
            Bound::None,
        );
        report.ratio(
            Some("spawns"),
            "Spawns/s when provisioning",
            large.spawn_rate,
            queue_rate,
            Bound::AtLeast(0.2),
        );
        memory[1] = resident_mib(&scheduler, "VmHWM");
        // Long enough for its housekeeping to follow the last move, as it would in a world that goes quiet.
        std::thread::sleep(short / 2);
    }
    eprintln!("spawned {:.0} NPCs a second", large.spawn_rate);
    if runs("idle") {
        let [large, small] = ticks::idle_micros([&large, &small]);
        report.ratio(
            Some("idle_tick"),
            "Idle tick, µs, against 1,000 NPCs",
            large,
            small,
            Bound::AtMost(2.0),
        );
    }
    if runs("reads") {
        reads::compare(&mut report, &large, short, true);
    }
    if runs("latency") {
        latency::against_pgbench(&mut report, &postgres, short);
    }
    if runs("busy") {
        memory[1] = memory[1].max(latency::while_busy(&mut report, &large, long * 2 / 3));
    }
    if runs("pages") {
        pages::compare(&mut report, &large);
    }
    if runs("console") {
        console::compare(&mut report, &large, &small);
    }
    memory[0] = resident_mib(&large.registry, "VmHWM");
    report.figure(None, "Peak resident MiB, registry", memory[0], Bound::None);
    report.figure(None, "Peak resident MiB, scheduler", memory[1], Bound::None);
    report.figure(
        Some("memory_mib"),
        "Peak resident MiB, the larger",
        memory[0].max(memory[1]),
        Bound::AtMost(512.0),
    );
    let mut timings = Vec::from_iter(
        runs("calls")
            .then(|| [("1,000 NPCs", calls::time_all(&small)), ("large world", calls::time_all(&large))])
            .into_iter()
            .flatten(),
    );
    drop(large);

    if runs("catch-up") || runs("watchers") {
        let world = World::of(&postgres, "middle", middle);
        runs("catch-up").then(|| ticks::catch_up(&mut report, &world, middle));
        runs("watchers").then(|| ticks::with_watchers(&mut report, &world, short));
    }
    if runs("history") {
        history::compare(&mut report, &postgres, middle.min(30_000), if args.quick { 5 } else { 41 });
    }
    if runs("crowded") {
        let crowded = World::one_region(&postgres, "crowded", middle - 100, 5_000);
        report.figure(None, &format!("One region of {middle}: spawns/s"), crowded.spawn_rate, Bound::None);
        let scheduler = crowded.scheduler(&[]);
        report.figure(
            None,
            "One region: moves/s",
            ticks::moves_a_second(&crowded, &scheduler, 9, short),
            Bound::None,
        );
        report.figure(
            None,
            "One region: peak resident MiB",
            resident_mib(&scheduler, "VmHWM").max(resident_mib(&crowded.registry, "VmHWM")),
            Bound::None,
        );
        drop(scheduler);
        reads::compare(&mut report, &crowded, short / 2, false);
        timings.extend(runs("calls").then(|| ("one large region", calls::time_all(&crowded))));
    }
    if runs("designer") {
        designer::compare(&mut report, move_rate, args.quick);
    }
    args.worlds.iter().for_each(|folder| designer::real_worlds(&mut report, &postgres, folder));
    calls::print(&timings);
    report.finish(args.json.as_deref());
}
