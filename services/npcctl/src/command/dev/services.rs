//! Starts the two services for `npcctl dev`, with the settings of its environment.

use std::fs::File;
use std::io::Write;
use std::net::SocketAddr;
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result};
use npc_api::Client;
use npc_launcher::{Process, Service};
use tonic::transport::Endpoint;
use uuid::Uuid;

use crate::output::warn;

const LOOK_EVERY: Duration = Duration::from_millis(20);
const CALL_TIMEOUT: Duration = Duration::from_secs(30);
/// The settings that `npcctl dev` applies itself, or depends on.
const NOT_PASSED_ON: [&str; 6] =
    ["NPC_LISTEN", "NPC_INITIAL_CLOCK", "NPC_INITIAL_TIME", "NPC_WORLD_SEED", "NPC_LOG_FORMAT", "NPC_TOKEN"];

pub fn command(name: &str, database_url: &str) -> Result<Command> {
    let mut command = Service::command(name, database_url)?;
    let settings = std::env::vars_os().filter(|(key, _)| {
        key.to_str().is_some_and(|key| key.starts_with("NPC_") && !NOT_PASSED_ON.contains(&key))
    });
    command.env("NPC_SHUTDOWN_GRACE", "3s").envs(settings);
    if let Ok(filter) = std::env::var("NPC_LOG") {
        // These lines tell us how a service's start goes.
        command.env("NPC_LOG", format!("{filter},start=info"));
    }
    Ok(command)
}

/// Waits for as long as the service does, and says for what. Dropping the future stops the service.
pub async fn start(mut command: Command, log: &Path) -> Result<Service> {
    let (mut process, mut told) = (Process::start(&mut command, log, None)?, None);
    while !Service::is_serving(&process) {
        process.check_running()?;
        if let Some(problem) = Service::waiting_for(&process).filter(|problem| told.as_ref() != Some(problem))
        {
            warn(format!("waiting, because {problem}"));
            told = Some(problem);
        }
        tokio::time::sleep(LOOK_EVERY).await;
    }
    Service::once_serving(process)
}

/// Whether the registry asks its callers for a token or for TLS.
pub fn is_guarded() -> bool {
    ["NPC_TOKENS_FILE", "NPC_TLS_CERT"].iter().any(|name| std::env::var_os(name).is_some())
}

/// How `npcctl dev` itself fills the world and sets its clock.
pub struct Admin {
    pub client: Client,
    _own_registry: Option<Service>,
}

impl Admin {
    /// We hold none of the credentials that a guarded registry asks for, so then we call a second
    /// one, which admits only a token that we make up.
    pub async fn of(registry: SocketAddr, database_url: &str, dir: &Path) -> Result<Self> {
        if !is_guarded() {
            return Ok(Self { client: client(registry)?, _own_registry: None });
        }
        let (token, path) = (Uuid::new_v4(), dir.join("own-token"));
        let mut file = File::options().write(true).create(true).truncate(true).mode(0o600).open(&path)?;
        writeln!(file, "npcctl-dev admin {token}")?;
        let mut command = Service::command("npc-registry", database_url)?;
        command.arg("--tokens-file").arg(path).args(["--pool-size=2", "--shutdown-grace=3s"]);
        let own = start(command, &dir.join("own-registry.log")).await?;
        let address = own.grpc.context("the registry did not say where it serves")?;
        let client = Client { authorization: Some(format!("Bearer {token}").parse()?), ..client(address)? };
        Ok(Self { client, _own_registry: Some(own) })
    }
}

fn client(address: SocketAddr) -> Result<Client> {
    let channel = Endpoint::from_shared(format!("http://{address}"))?.connect_lazy();
    Ok(Client { timeout: Some(CALL_TIMEOUT), ..Client::new(channel) })
}
