use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use clap::Args;
use npc_core::{ClockMode, ClockSetting, Reason, Time};
use npc_store::{Error, Genesis, PoolSettings, Store};

use crate::{Health, duration};

const RETRY_EVERY: Duration = Duration::from_secs(1);

/// It has no `Debug`, because the URL may hold a password.
#[derive(Args, Clone)]
#[command(next_help_heading = "Database")]
pub struct DatabaseSettings {
    /// A libpq URL, which may list a primary and its standbys. Add sslmode=verify-full and sslrootcert for TLS
    #[arg(long, env = "DATABASE_URL", value_name = "URL", hide_env_values = true)]
    pub database_url: String,

    /// A file with the same URL, whose user and password are read for each new connection
    #[arg(long, env = "NPC_DATABASE_CREDENTIALS_FILE", value_name = "FILE")]
    pub database_credentials_file: Option<PathBuf>,

    /// How long a silent transaction may hold its locks before the database ends it
    #[arg(long, env = "NPC_IDLE_TRANSACTION_TIMEOUT", value_name = "TIME", default_value = "20s", value_parser = idle_timeout)]
    pub idle_transaction_timeout: Duration,

    /// A new world's clock: real, manual, or a factor such as 60x
    #[arg(long, env = "NPC_INITIAL_CLOCK", value_name = "CLOCK", default_value = "real")]
    pub initial_clock: ClockSetting,

    /// A new world's time, if its clock is not real [default: now]
    #[arg(long, env = "NPC_INITIAL_TIME", value_name = "TIME")]
    pub initial_time: Option<Time>,

    /// A new world's seed [default: random]
    #[arg(long, env = "NPC_WORLD_SEED", value_name = "N", allow_negative_numbers = true)]
    pub world_seed: Option<i64>,

    /// Writes no news and no audit trail. It is only for the benchmark of what they cost
    #[arg(long, hide = true)]
    pub without_history: bool,
}

fn idle_timeout(text: &str) -> Result<Duration, String> {
    Some(duration(text)?)
        .filter(|time| (1..=3600).contains(&time.as_secs()))
        .ok_or_else(|| "must be from 1s to 1h".to_owned())
}

impl DatabaseSettings {
    pub fn store(&self, size: u32) -> Arc<Store> {
        let store = Store::new(&PoolSettings {
            url: self.database_url.clone(),
            credentials_file: self.database_credentials_file.clone(),
            size,
            idle_timeout: self.idle_transaction_timeout,
        });
        Arc::new(if self.without_history { store.without_history() } else { store })
    }
}

/// Waits for the database for as long as it takes, and brings its schema up to date.
/// Meanwhile `ready` says what it waits for.
pub async fn migrate(store: &Arc<Store>, settings: &DatabaseSettings, ready: &Health) -> anyhow::Result<()> {
    let genesis =
        Genesis { seed: settings.world_seed, clock: settings.initial_clock, start: settings.initial_time };
    loop {
        let store = store.clone();
        match tokio::task::spawn_blocking(move || prepare(&store, &genesis)).await? {
            Err(error @ Error::SchemaTooNew(_)) => return Err(error.into()),
            // A deadlock is among these: a migration can lose one to the processes that it replaces.
            Err(problem) if problem.reason() == Reason::Unavailable => {
                tracing::warn!(target: "start", %problem, "waiting for the database");
                ready.set("ready", Err(problem.to_string()));
            }
            outcome => return Ok(outcome?),
        }
        tokio::time::sleep(RETRY_EVERY).await;
    }
}

fn prepare(store: &Store, genesis: &Genesis) -> Result<(), Error> {
    store.check_search_path()?;
    store.migrate(genesis)?;
    let has_own_clock = genesis.clock.mode != ClockMode::Real;
    if genesis.start.is_some() && !has_own_clock {
        tracing::warn!("--initial-time changes nothing unless --initial-clock is manual or a factor");
    }
    if genesis.seed.is_some() || has_own_clock {
        let world = store.begin_again(genesis)?;
        if genesis.seed.is_some_and(|seed| seed != world.seed) {
            tracing::warn!("the world has begun with another seed, so --world-seed changes nothing");
        }
    }
    Ok(())
}
