//! The scheduler: cron jobs that wake up, and drain whatever the database says is due.
//!
//! It keeps no state that matters, so a missed tick, a restart or a second replica changes nothing.

mod audit;
mod monitor;
mod settings;
mod tick;

use std::sync::Arc;

use npc_runtime::Health;
use npc_store::Retention;
use tokio::sync::Semaphore;
use tokio_cron_scheduler::{Job, JobScheduler};
use tokio_util::sync::CancellationToken;

pub use crate::settings::Settings;
pub use crate::tick::Ticker;

/// The jobs besides the tick share this many connections. Only the audit and pruning can take long.
const OTHER_JOBS: u32 = 3;

pub async fn serve(settings: Settings, stop: CancellationToken) -> anyhow::Result<()> {
    let store = settings.database.store(settings.workers + OTHER_JOBS);
    let (live, ready) = (Health::new(Ok(())), Health::new(Err("starting".to_owned())));
    let probes =
        npc_runtime::serve_probes(settings.probe_listen, store.clone(), live.clone(), ready.clone()).await?;
    let Some(migrated) =
        stop.run_until_cancelled(npc_runtime::migrate(&store, &settings.database, &ready)).await
    else {
        return Ok(());
    };
    migrated?;

    let ticker = Arc::new(Ticker::for_workers(store.clone(), settings.workers));
    let workers = Arc::new(Semaphore::new(settings.workers as usize));
    let monitor =
        Arc::new(monitor::Monitor::new(store.clone(), ticker.clone(), settings.stall_after, live, ready));
    let retention = Retention {
        events: settings.event_retention,
        event_bytes: u64::from(settings.event_retention_mib) << 20,
        answers: settings.request_retention,
        news: settings.news_retention,
        audit: settings.audit_retention,
    };
    let auditor = audit::Auditor::new(store.clone());

    // A counter that appears only with its first failure would hide that one from `increase`.
    for task in ["tick", "measure", "vacuum", "statistics", "housekeeping", "audit"] {
        metrics::counter!("npc_scheduler_failures_total", "task" => task).increment(0);
    }
    let mut cron = JobScheduler::new().await?;
    let audited = ticker.clone();
    let (free, stopping) = (workers.clone(), stop.clone());
    cron.add(Job::new_tz("* * * * * *", chrono::Utc, move |_, _| {
        tick::start_worker(&ticker, &free, &stopping)
    })?)
    .await?;
    tokio::spawn(monitor.clone().judge_for_ever());
    cron.add(job("measure", "*/2 * * * * *", move || monitor.measure())?).await?;
    let (analysed, vacuumed, left) = (store.clone(), store.clone(), parking_lot::Mutex::new(0));
    cron.add(job("vacuum", "*/3 * * * * *", move || vacuumed.vacuum_regions(&mut left.lock()))?).await?;
    cron.add(job("statistics", "*/3 * * * * *", move || analysed.refresh_statistics())?).await?;
    cron.add(job("housekeeping", "*/3 * * * * *", move || store.prune(&retention))?).await?;
    cron.add(job("audit", "*/20 * * * * *", move || audited.between_long_batches(|| auditor.run()))?).await?;
    cron.start().await?;
    tracing::info!(target: "start", %probes, "serving");

    stop.cancelled().await;
    cron.shutdown().await?;
    // The cron library does not wait for its jobs, so the workers are waited for here.
    drop(workers.acquire_many(settings.workers).await?);
    Ok(())
}

/// A job that blocks, and that is skipped while its last run goes on: the cron library would let them overlap.
fn job(
    name: &'static str,
    schedule: &str,
    work: impl Fn() -> npc_store::Result<()> + Send + Sync + 'static,
) -> anyhow::Result<Job> {
    let (work, idle) = (Arc::new(work), Arc::new(Semaphore::new(1)));
    Ok(Job::new_tz(schedule, chrono::Utc, move |_, _| {
        let (work, Ok(running)) = (work.clone(), idle.clone().try_acquire_owned()) else { return };
        tokio::task::spawn_blocking(move || {
            work().unwrap_or_else(|error| report_failure(name, &error));
            drop(running);
        });
    })?)
}

fn report_failure(job: &'static str, error: &npc_store::Error) {
    // It is expected during an upgrade, and the monitor reports it once.
    if matches!(error, npc_store::Error::SchemaTooNew(_)) {
        return;
    }
    metrics::counter!("npc_scheduler_failures_total", "task" => job).increment(1);
    tracing::error!(job, %error, "a job failed");
}
