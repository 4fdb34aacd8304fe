use std::net::SocketAddr;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result};
use serde_json::Value;

use crate::{Process, wait_until};

const LONGEST_START: Duration = Duration::from_secs(60);
const SERVING: &str = "serving";

/// A running `npc-registry` or `npc-scheduler`.
pub struct Service {
    pub process: Process,
    pub probes: SocketAddr,
    /// A registry's gRPC address.
    pub grpc: Option<SocketAddr>,
}

impl Service {
    /// One of our binaries: beside this one, above it as Cargo lays out tests, or on the path.
    pub fn binary(name: &str) -> Result<PathBuf> {
        let this = std::env::current_exe()?;
        let nearby =
            this.ancestors().skip(1).take(2).map(|folder| folder.join(name)).find(|path| path.is_file());
        nearby
            .or_else(|| which::which(name).ok())
            .with_context(|| format!("{name} is neither beside {} nor on the PATH", this.display()))
    }

    /// A command for a service that takes no settings from our own environment.
    pub fn command(name: &str, database_url: &str) -> Result<Command> {
        let mut command = Command::new(Self::binary(name)?);
        for (key, _) in std::env::vars_os().filter(|(key, _)| key.as_encoded_bytes().starts_with(b"NPC_")) {
            command.env_remove(key);
        }
        command
            .env("DATABASE_URL", database_url)
            .env("NPC_PROBE_LISTEN", "127.0.0.1:0")
            .env("NPC_LISTEN", "127.0.0.1:0");
        Ok(command)
    }

    /// Starts it, and waits until it serves.
    pub fn start(command: &mut Command, log: &Path) -> Result<Self> {
        Self::once_serving(Process::start(command, log, None)?)
    }

    /// Waits for the log line that says where it serves.
    pub fn once_serving(mut process: Process) -> Result<Self> {
        let line = wait_until("a service to start", LONGEST_START, || {
            process.check_running()?;
            Ok(last_logged(&process, SERVING))
        });
        let line = line.with_context(|| {
            format!("the service did not start: {}", process.log().lines().last().unwrap_or_default())
        })?;
        let address = |key: &str| line[key].as_str().and_then(|text| text.parse().ok());
        Ok(Self {
            probes: address("probes").context("it logged no probe address")?,
            grpc: address("grpc"),
            process,
        })
    }

    /// Whether [`Self::once_serving`] would return at once.
    pub fn is_serving(process: &Process) -> bool {
        last_logged(process, SERVING).is_some()
    }

    /// What is wrong with the database that a starting service waits for.
    pub fn waiting_for(process: &Process) -> Option<String> {
        Some(last_logged(process, "waiting for the database")?["problem"].as_str()?.to_owned())
    }
}

fn last_logged(process: &Process, message: &str) -> Option<Value> {
    let log = process.log();
    log.lines()
        .rev()
        .filter_map(|line| serde_json::from_str::<Value>(line).ok())
        .find(|line| line["message"] == message)
}
