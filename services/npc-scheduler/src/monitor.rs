//! Measures the world, and judges whether this scheduler is getting anywhere.

use std::sync::Arc;
use std::time::{Duration, Instant};

use metrics::gauge;
use npc_core::Time;
use npc_runtime::Health;
use npc_store::{Call, Error, Store};
use parking_lot::Mutex;

use crate::Ticker;

const JUDGE_EVERY: Duration = Duration::from_secs(1);
const LONGEST_MEASURE: Duration = Duration::from_secs(10);
/// Longer than any batch may take, so only a worker that hangs gets the process restarted.
const HUNG_AFTER: Duration = Duration::from_secs(300);

pub struct Monitor {
    store: Arc<Store>,
    ticker: Arc<Ticker>,
    stall_after: Duration,
    live: Health,
    ready: Health,
    /// The oldest overdue work, and since when it has been the oldest.
    overdue: Mutex<Option<(Time, Instant)>>,
    /// Why this scheduler cannot work on the database, though it answers.
    unfitness: Mutex<Option<String>>,
}

impl Monitor {
    pub fn new(
        store: Arc<Store>,
        ticker: Arc<Ticker>,
        stall_after: Duration,
        live: Health,
        ready: Health,
    ) -> Self {
        Self {
            store,
            ticker,
            stall_after,
            live,
            ready,
            overdue: Mutex::new(None),
            unfitness: Mutex::new(None),
        }
    }

    pub fn measure(&self) -> npc_store::Result<()> {
        *self.unfitness.lock() = match self.store.check_fitness() {
            Ok(()) => None,
            Err(error @ (Error::ReadOnly(_) | Error::SchemaTooNew(_))) => Some(error.to_string()),
            Err(error) => return Err(error),
        };
        let (world, due, census) = self
            .store
            .read(&Call::within(LONGEST_MEASURE), |tx| Ok((tx.world()?, tx.next_due_at()?, tx.census()?)))?;
        let due = due.filter(|due| *due <= world.now());
        gauge!("npc_scheduler_lag_seconds")
            .set(due.map_or(0.0, |due| (world.now() - due).duration().as_secs_f64()));
        gauge!("npc_clock_factor").set(world.clock.factor);
        for (name, count) in [
            ("npc_regions", census.regions),
            ("npc_paused_regions", census.paused_regions),
            ("npc_population", census.npcs),
            ("npc_vacancies", census.vacancies),
            ("npc_stranded", census.stranded_npcs),
            ("npc_set_aside", census.set_aside_npcs),
            ("npc_open_engagements", census.open_engagements),
            ("npc_event_log_bytes", census.event_log_bytes),
        ] {
            gauge!(name).set(count as f64);
        }
        let mut overdue = self.overdue.lock();
        *overdue =
            due.map(|due| overdue.filter(|(oldest, _)| *oldest == due).unwrap_or((due, Instant::now())));
        Ok(())
    }

    /// Uses neither the database nor cron, so it speaks up even when every job hangs, or when a
    /// wall clock that was set back keeps cron from starting any.
    pub async fn judge_for_ever(self: Arc<Self>) {
        loop {
            self.judge();
            tokio::time::sleep(JUDGE_EVERY).await;
        }
    }

    fn judge(&self) {
        let memory = self.ticker.memory().clone();
        let overdue = *self.overdue.lock();
        let is_long = |since: Instant| since.elapsed() > self.stall_after;
        let verdict = match overdue {
            _ if is_long(memory.succeeded_at) => Err(format!(
                "no progress: no tick has succeeded for {}s; {}",
                memory.succeeded_at.elapsed().as_secs(),
                memory.failure.as_deref().unwrap_or("none has returned")
            )),
            Some((due, since)) if is_long(since) && is_long(memory.worked_at) => {
                Err(format!("no progress: work due at {due} is not being applied"))
            }
            _ => Ok(()),
        };
        let verdict = self.unfitness.lock().clone().map_or(verdict, Err);
        gauge!("npc_scheduler_stalled").set(u8::from(verdict.is_err()));
        gauge!("npc_scheduler_oldest_work_waiting_seconds")
            .set(overdue.map_or(0.0, |(_, since)| since.elapsed().as_secs_f64()));
        gauge!("npc_scheduler_quarantined_regions").set(memory.quarantined.len() as f64);
        self.ready.set("ready", verdict);
        self.live.set(
            "live",
            if memory.returned_at.elapsed() > HUNG_AFTER { Err("the tick hangs".to_owned()) } else { Ok(()) },
        );
    }
}
