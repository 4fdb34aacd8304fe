//! Faults injected into the real binaries under a write load, and a ledger of every acknowledged
//! call to hold the outcome to. Nothing is restarted but what a fault has killed, as Kubernetes would.

mod cluster;
pub mod load;

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use npc_api::v1::*;
use npc_core::Dice;

use self::cluster::Cluster;
pub use self::cluster::Fault;
use crate::build::{duration, roster, spelt};
use crate::{eventually, msg};

const WRITERS: usize = 3;

#[derive(Debug, Default)]
pub struct Report {
    pub faults: BTreeMap<Fault, usize>,
    pub acknowledged: usize,
    pub retries: usize,
    pub events: i64,
}

/// Lets the threads end when the campaign does, also by a panic.
pub struct StopOnDrop<'a>(pub &'a AtomicBool);

impl Drop for StopOnDrop<'_> {
    fn drop(&mut self) {
        self.0.store(true, Ordering::Relaxed);
    }
}

/// Injects each kind in turn, at random moments, and panics if anything is lost.
pub fn run(count: usize, seed: u64) -> Report {
    let (mut cluster, mut dice, mut report) =
        (Cluster::start(), Dice::new("faults").with_number(seed), Report::default());
    let replicas = cluster.replicas();
    let galaxy = npcctl::demo::galaxy().into_iter().map(|mut region| {
        region.rosters.push(spelt(roster("nexus_sentinel", 90, region.sectors[0].sector_id)));
        replicas[0].provision(region)
    });
    let regions: Vec<_> = galaxy.collect();
    let set_clock = |mode: ClockMode, factor: f64| {
        load::insist(
            &replicas,
            msg!(UpdateClockRequest { clock: msg!(Clock { mode: mode, factor: factor }) }),
        )
        .0
    };
    // No fight may run out while a fault holds up its caller.
    replicas[0]
        .ok(msg!(UpdateSettingsRequest { settings: msg!(Settings { engagement_lease: duration("1d") }) }));
    set_clock(ClockMode::Scaled, 240.0);

    let (stop_writing, stop_watching, acknowledged) =
        (AtomicBool::new(false), AtomicBool::new(false), AtomicUsize::new(0));
    std::thread::scope(|scope| {
        let _stops = (StopOnDrop(&stop_writing), StopOnDrop(&stop_watching));
        let watcher = scope.spawn(|| load::watch(&replicas, &stop_watching));
        let writers: Vec<_> = (0..WRITERS)
            .map(|index| (&replicas, &regions[index], &stop_writing, &acknowledged))
            .map(|(a, b, c, d)| scope.spawn(move || load::write(a, load::Servers::Current, b, c, d)))
            .collect();
        for fault in Fault::ALL.into_iter().cycle().take(count) {
            let is_moving = || {
                let due = || {
                    load::insist(&replicas, GetClockRequest {})
                        .0
                        .clock
                        .and_then(|clock| clock.next_due_at)
                        .map(|due| due.seconds)
                };
                let (calls, then) = (
                    acknowledged.load(Ordering::Relaxed),
                    load::insist(&replicas, GetClockRequest {}).0.clock.and_then(|clock| clock.now),
                );
                eventually("writes to go on", || acknowledged.load(Ordering::Relaxed) > calls + 4 * WRITERS);
                eventually("the world to go on", || due() > then.map(|then| then.seconds));
            };
            cluster.inject(fault, &mut dice, &is_moving);
            cluster.await_recovery();
            is_moving();
            *report.faults.entry(fault).or_default() += 1;
        }
        stop_writing.store(true, Ordering::Relaxed);
        let ledgers: Vec<_> = writers.into_iter().map(|writer| writer.join().unwrap()).collect();
        set_clock(ClockMode::Manual, 0.0);
        replicas[0].ok(msg!(AdvanceClockRequest { duration: duration("1m"), wait: true }));
        replicas[0].ok(msg!(CreateNpcRequest { npc: crate::build::civilian(load::LAST, &regions[0]) }));
        let (mirror, npcs) = (watcher.join().unwrap(), replicas[1].npcs());
        mirror.assert_equals(&npcs);
        assert_eq!(
            (mirror.snapshots, replicas[0].violations()),
            (1, vec![]),
            "the watcher never had to start again"
        );
        load::assert_kept(
            &ledgers,
            &npcs,
            &replicas[1].all(msg!(ListDeathsRequest { page_size: 1000 }), |page| page.deaths),
        );
        (report.retries, report.events) =
            (ledgers.iter().map(|ledger| ledger.retries).sum(), mirror.sequence.unwrap_or(0));
    });
    assert!(!cluster.logs().contains("panicked"));
    Report { acknowledged: acknowledged.into_inner(), ..report }
}
