//! The local launcher.

mod services;

use std::fs::{self, File};
use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::path::PathBuf;
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use clap::Args;
use npc_api::v1::{GetClockRequest, GetStatusRequest};
use npc_api::{Client, FromWire};
use npc_console::Console;
use npc_core::{ClockMode, ClockSetting, Faults, Time};
use npc_launcher::{Postgres, Service, Signal};
use tokio::signal::unix::{SignalKind, signal};

use self::services::{Admin, is_guarded};
use super::clock;
use super::request;
use crate::output::{say, warn};

/// A hop a second.
const DEMO_CLOCK: ClockSetting = ClockSetting { mode: ClockMode::Scaled, factor: 60.0 };
const STOPPED_CLOCK: ClockSetting = ClockSetting { mode: ClockMode::Manual, factor: 0.0 };
const POSTGRES_SETTINGS: [&str; 2] = ["shared_buffers=256MB", "max_wal_size=2GB"];
const CONSOLE_ADDRESS: SocketAddr = SocketAddr::new(IpAddr::V4(Ipv4Addr::LOCALHOST), 0);
const CHECK_EVERY: Duration = Duration::from_millis(250);

#[derive(Args)]
pub struct Dev {
    /// Where the database and the logs are kept
    #[arg(long, value_name = "DIR", default_value = ".npc-data")]
    data_dir: PathBuf,

    /// Where the registry serves gRPC. Port 0 takes any free one
    #[arg(long, env = "NPC_LISTEN", value_name = "ADDR", default_value = "127.0.0.1:50051", value_parser = address)]
    listen: SocketAddr,

    /// real, manual, or a factor [default: as it was, or 60x]
    #[arg(long, value_name = "CLOCK")]
    clock: Option<ClockSetting>,

    /// A new world's clock, if --clock is not given
    #[arg(long, env = "NPC_INITIAL_CLOCK", value_name = "CLOCK")]
    initial_clock: Option<ClockSetting>,

    /// A new world's time [default: now]
    #[arg(long, env = "NPC_INITIAL_TIME", value_name = "TIME")]
    start: Option<Time>,

    /// A new world's seed [default: random]
    #[arg(long, env = "NPC_WORLD_SEED", value_name = "N", allow_negative_numbers = true)]
    seed: Option<i64>,

    /// Leaves a new world without the demo galaxy
    #[arg(long)]
    empty: bool,

    /// Uses this database instead of starting one
    #[arg(long, env = "DATABASE_URL", value_name = "URL", hide_env_values = true)]
    database_url: Option<String>,
}

pub(super) fn address(text: &str) -> Result<SocketAddr, std::net::AddrParseError> {
    text.replacen("localhost:", "127.0.0.1:", 1).parse()
}

/// Dropped in this order, so on any way out the services stop before their database.
struct Running {
    scheduler: Service,
    admin: Admin,
    registry: Service,
    postgres: Option<Postgres>,
}

impl Running {
    /// Returns only when a process has ended.
    async fn failure(&mut self) -> Result<()> {
        loop {
            tokio::time::sleep(CHECK_EVERY).await;
            self.registry.process.check_running().context("the registry stopped")?;
            self.scheduler.process.check_running().context("the scheduler stopped")?;
            self.postgres.iter_mut().try_for_each(Postgres::check_running).context("PostgreSQL stopped")?;
        }
    }
}

impl Dev {
    pub async fn run(self) -> Result<()> {
        let (mut terminate, mut interrupt, mut hang_up) = (
            signal(SignalKind::terminate())?,
            signal(SignalKind::interrupt())?,
            signal(SignalKind::hangup())?,
        );
        let mut told_to_stop = async || {
            tokio::select! { _ = terminate.recv() => {}, _ = interrupt.recv() => {}, _ = hang_up.recv() => {} }
        };
        let dir = &self.data_dir;
        fs::create_dir_all(dir).with_context(|| format!("cannot create {}", dir.display()))?;
        let lock =
            File::create(dir.join("lock")).with_context(|| format!("cannot write in {}", dir.display()))?;
        ensure!(
            lock.try_lock().is_ok(),
            "another `npcctl dev` is using {}; give this one its own --data-dir",
            dir.display()
        );
        let (mut running, console) = tokio::select! {
            running = self.start_everything() => running?,
            () = told_to_stop() => return Ok(()),
        };
        tokio::select! {
            outcome = running.failure() => outcome?,
            outcome = console.serve() => outcome?,
            () = told_to_stop() => {}
        }
        running.scheduler.process.stop(Signal::SIGTERM)?;
        let client = &running.admin.client;
        let clock = clock_of(client).await?;
        if clock.mode == ClockMode::Scaled {
            fs::write(self.stopped_clock(), clock.to_string())?;
            clock::set(client, STOPPED_CLOCK).await?;
        }
        Ok(())
    }

    /// Holds how the clock ran before we stopped it.
    fn stopped_clock(&self) -> PathBuf {
        self.data_dir.join("clock")
    }

    async fn start_everything(&self) -> Result<(Running, Console)> {
        let dir = &self.data_dir;
        let (made, stopped_clock) = (dir.join("made"), self.stopped_clock());
        let is_new = !made.exists();
        let wanted_clock = self.clock.or(self.initial_clock.filter(|_| is_new));
        ensure!(
            self.start.is_none() || wanted_clock.is_none_or(|clock| clock.mode != ClockMode::Real),
            "--start needs a clock that is not real"
        );
        if !is_new && (self.start.is_some() || self.seed.is_some()) {
            warn(format!("{} has a world already, so --start and --seed change nothing", dir.display()));
        }

        if std::env::var("NPC_LOG_FORMAT").is_ok_and(|format| !format.eq_ignore_ascii_case("json")) {
            warn("`npcctl dev` reads the services' logs, so they are JSON whatever NPC_LOG_FORMAT says");
        }

        let postgres =
            self.database_url.is_none().then(|| Postgres::start(dir, &POSTGRES_SETTINGS)).transpose()?;
        let url = postgres
            .as_ref()
            .map(|postgres| postgres.url("postgres"))
            .or(self.database_url.clone())
            .unwrap_or_default();
        let registry = services::start(self.registry_command(&url)?, &dir.join("registry.log"))
            .await
            .context("the registry did not start")?;
        let address = registry.grpc.context("the registry did not say where it serves")?;
        let admin = Admin::of(address, &url, dir).await?;
        let client = &admin.client;
        let has_demo = is_new && !self.empty && client.call(GetStatusRequest {}).await?.regions == 0;
        for region in crate::demo::galaxy().into_iter().filter(|_| has_demo) {
            client.call(request!(ProvisionRegionRequest { region: Some(region) })).await?;
        }
        File::create(&made)?;
        let remembered = fs::read_to_string(&stopped_clock).ok().and_then(|text| text.parse().ok());
        // A database of somebody else's keeps its clock unless we are told otherwise.
        if let Some(clock) =
            wanted_clock.or(remembered).or((is_new && (has_demo || postgres.is_some())).then_some(DEMO_CLOCK))
        {
            clock::set(client, clock).await?;
        }
        remembered.map(|_| fs::remove_file(&stopped_clock)).transpose()?;
        let mut command = services::command("npc-scheduler", &url)?;
        // The registry has the probe address of the environment, and has made the world.
        command.env("NPC_PROBE_LISTEN", "127.0.0.1:0");
        let scheduler = services::start(command, &dir.join("scheduler.log"))
            .await
            .context("the scheduler did not start")?;
        let console = Console::bind(CONSOLE_ADDRESS, client.clone()).await?;
        self.greet(client, address, &console.link(), [registry.probes, scheduler.probes]).await?;
        Ok((Running { scheduler, admin, registry, postgres }, console))
    }

    /// A new world's clock stands still until the demo is in it, so that one seed and start give one world.
    fn registry_command(&self, url: &str) -> Result<Command> {
        let mut command = services::command("npc-registry", url)?;
        command
            .arg(format!("--listen={}", self.listen))
            .arg("--initial-clock=manual")
            .args(self.start.map(|time| format!("--initial-time={time}")))
            .args(self.seed.map(|seed| format!("--world-seed={seed}")));
        Ok(command)
    }

    async fn greet(
        &self,
        client: &Client,
        address: SocketAddr,
        console: &str,
        probes: [SocketAddr; 2],
    ) -> Result<()> {
        let (status, clock) = (client.call(GetStatusRequest {}).await?, clock_of(client).await?);
        let invoked = std::env::args().next().unwrap_or_else(|| "npcctl".to_owned());
        let npcctl = if address.to_string() == "127.0.0.1:50051" {
            invoked
        } else {
            format!("{invoked} --addr {address}")
        };
        let dir = self.data_dir.display();
        say(format!(
            "ready on {address} with {} NPCs in {} regions; the clock is {clock}; data and logs are in {dir}",
            status.npcs, status.regions
        ))?;
        let guard_on_duty =
            r#"{"role": "dock_guard", "status": "NPC_STATUS_ON_DUTY", "view": "NPC_VIEW_BASIC"}"#;
        let grpcurl =
            format!("  grpcurl -plaintext -d '{guard_on_duty}' {address} npc.v1.NpcService/ListNpcs");
        let listing = format!("  grpcurl -plaintext {address} list");
        let hints = ["list npcs", "watch", "status"].map(|command| format!("  {npcctl} {command}"));
        let first_hints = if is_guarded() {
            vec!["  (each with the token and certificates that your settings ask for)".to_owned()]
        } else {
            vec![grpcurl, listing]
        };
        // Whoever waited for the first line may have stopped reading, which is no reason to stop serving.
        let _ = [
            "".to_owned(),
            format!("The console is at {console}"),
            "".to_owned(),
            "Try, in another terminal:".to_owned(),
        ]
        .into_iter()
        .chain(first_hints)
        .chain(hints)
        .chain([
            "".to_owned(),
            format!("/readyz and /metrics are on {} (registry) and {} (scheduler).", probes[0], probes[1]),
            "Ctrl-C stops everything.".to_owned(),
        ])
        .try_for_each(say);
        Ok(())
    }
}

async fn clock_of(client: &Client) -> Result<ClockSetting> {
    let clock = client.call(GetClockRequest {}).await?.clock.unwrap_or_default();
    Ok(ClockSetting {
        mode: Faults::gather(|faults| ClockMode::from_wire(&clock.mode, faults))?,
        factor: clock.factor,
    })
}
