//! The world tick: schedule blocks, hops, careers, seats and leases.

use std::collections::HashMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::time::{Duration, Instant};

use npc_core::{Reason, RegionId};
use npc_store::{Claim, Error, Progress, Result, Store};
use parking_lot::{Mutex, MutexGuard};
use tokio::sync::Semaphore;
use tokio_util::sync::CancellationToken;

/// How long a region whose work fails is left alone, so that the others go on.
const QUARANTINE: Duration = Duration::from_secs(30);

/// Work comes in runs, as when a clock is stepped or a region is freed by a call. A worker that has
/// just had some looks again a few times, so that the rest need not wait for the next second.
const LOOKS_AFTER_WORK: u32 = 10;
const LOOK_EVERY: Duration = Duration::from_millis(10);
/// Work that is due before the next cron tick is waited for, with a look at least this often in between.
const CRON_PERIOD: Duration = Duration::from_secs(1);
const LONGEST_NAP: Duration = Duration::from_millis(50);

pub struct Ticker {
    store: Arc<Store>,
    /// A permit for each batch that may take seconds. One worker is left for the regions that are on time.
    long_batches: Semaphore,
    /// Held by the one worker that waits for the next due time.
    lookout: Mutex<()>,
    memory: Mutex<Memory>,
}

#[derive(Clone)]
pub(crate) struct Memory {
    pub quarantined: HashMap<RegionId, Instant>,
    /// When a batch last ended at all, last succeeded, and last applied something.
    pub returned_at: Instant,
    pub succeeded_at: Instant,
    pub worked_at: Instant,
    /// Why the last batch failed, if it did.
    pub failure: Option<String>,
    /// Whether the last batch caught regions up, so that it is the turn of those that are on time.
    was_catching_up: bool,
}

/// Starts a worker unless all are busy, which is the guard against overlapping ticks. A worker
/// drains what is due, and calls for another whenever it finds work. The last one stays if more is due soon.
pub(crate) fn start_worker(ticker: &Arc<Ticker>, free: &Arc<Semaphore>, stop: &CancellationToken) {
    let Ok(busy) = free.clone().try_acquire_owned() else { return };
    let (ticker, free, stop) = (ticker.clone(), free.clone(), stop.clone());
    tokio::task::spawn_blocking(move || {
        let mut looks_left = 0;
        while !stop.is_cancelled() {
            match ticker.run_once() {
                Ok(progress) if !progress.regions.is_empty() => {
                    looks_left = LOOKS_AFTER_WORK;
                    start_worker(&ticker, &free, &stop);
                }
                Ok(Progress { next_due_in, .. }) if looks_left == 0 => {
                    let (Some(wait), Some(_lookout)) = (next_due_in, ticker.lookout.try_lock()) else {
                        break;
                    };
                    if wait > CRON_PERIOD {
                        break;
                    }
                    std::thread::sleep(wait.clamp(LOOK_EVERY, LONGEST_NAP));
                }
                Ok(_) => {
                    looks_left -= 1;
                    std::thread::sleep(LOOK_EVERY);
                }
                Err(error) => {
                    crate::report_failure("tick", &error);
                    break;
                }
            }
        }
        drop(busy);
    });
}

impl Ticker {
    /// For one worker.
    pub fn new(store: Arc<Store>) -> Self {
        Self::for_workers(store, 1)
    }

    pub(crate) fn for_workers(store: Arc<Store>, workers: u32) -> Self {
        let now = Instant::now();
        Self {
            store,
            long_batches: Semaphore::new((workers as usize - 1).max(1)),
            lookout: Mutex::new(()),
            memory: Mutex::new(Memory {
                quarantined: HashMap::new(),
                returned_at: now,
                succeeded_at: now,
                worked_at: now,
                failure: None,
                was_catching_up: false,
            }),
        }
    }

    /// Applies one bounded batch of what is due.
    pub fn run_once(&self) -> Result<Progress> {
        let started = Instant::now();
        let outcome = self.batch();
        let (mut memory, now) = (self.memory(), Instant::now());
        memory.returned_at = now;
        memory.failure = outcome.as_ref().err().map(Error::to_string);
        let progress = outcome?;
        (memory.succeeded_at, memory.was_catching_up) = (now, progress.is_catching_up);
        if progress.chores > 0 {
            memory.worked_at = now;
            metrics::histogram!("npc_scheduler_batch_seconds").record(now - started);
        }
        metrics::counter!("npc_scheduler_chores_total").increment(progress.chores as u64);
        metrics::counter!("npc_scheduler_moves_total").increment(progress.moves as u64);
        progress
            .set_aside
            .iter()
            .for_each(|npc| tracing::error!(%npc, "an NPC was set aside; `npcctl explain` says why"));
        Ok(progress)
    }

    /// Runs other work that may load a large region, in place of a long batch, so that their memory does not add up.
    pub(crate) fn between_long_batches<T>(&self, work: impl FnOnce() -> T) -> T {
        let _turn = tokio::runtime::Handle::current().block_on(self.long_batches.acquire());
        work()
    }

    pub(crate) fn memory(&self) -> MutexGuard<'_, Memory> {
        self.memory.lock()
    }

    fn batch(&self) -> Result<Progress> {
        let (avoid, was_catching_up): (Vec<_>, _) = {
            let mut memory = self.memory();
            memory.quarantined.retain(|_, since| since.elapsed() < QUARANTINE);
            (memory.quarantined.keys().copied().collect(), memory.was_catching_up)
        };
        let (long_batch, mut claimed) = (self.long_batches.try_acquire(), Vec::new());
        let must_be_brief = long_batch.is_err();
        let claim = Claim {
            avoid: &avoid,
            only: None,
            on_time_first: must_be_brief || was_catching_up,
            must_be_brief,
        };
        match self.attempt(claim, &mut claimed) {
            Err(Error::Internal(_) | Error::Unreadable(_) | Error::Rule(_) | Error::DeadlineExceeded)
                if !claimed.is_empty() =>
            {
                self.one_by_one(claimed)
            }
            outcome => outcome,
        }
    }

    /// Finds which regions spoilt a batch, and applies the rest.
    fn one_by_one(&self, regions: Vec<RegionId>) -> Result<Progress> {
        let mut total = Progress { regions: regions.clone(), ..Progress::default() };
        for region in regions {
            match self.attempt(Claim { only: Some(region), ..Claim::default() }, &mut Vec::new()) {
                Ok(Progress { chores, moves, set_aside, .. }) => {
                    (total.chores, total.moves) = (total.chores + chores, total.moves + moves);
                    total.set_aside.extend(set_aside);
                }
                // The fault is the database's, or this release's, and not the region's.
                Err(error) if error.reason() == Reason::Unavailable => return Err(error),
                Err(error) => {
                    tracing::error_span!("region", %region)
                        .in_scope(|| crate::report_failure("tick", &error));
                    self.memory().quarantined.insert(region, Instant::now());
                }
            }
        }
        Ok(total)
    }

    fn attempt(&self, claim: Claim<'_>, claimed: &mut Vec<RegionId>) -> Result<Progress> {
        // The panic hook has logged it, and the pool drops a connection that is left in a transaction.
        catch_unwind(AssertUnwindSafe(|| self.store.tick(claim, claimed)))
            .unwrap_or_else(|_| Err(Error::Internal("a rule panicked".to_owned())))
    }
}
