use std::net::SocketAddr;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::bail;
use clap::{Parser, value_parser};
use npc_runtime::{CommonSettings, DatabaseSettings, duration};
use tonic::transport::Server;

use crate::tls::{Tls, TlsFiles};
use crate::tokens::Tokens;

/// Serves NPCs, rosters, regions and events over gRPC. Any number may run at once.
#[derive(Parser)]
#[command(name = "npc-registry", version)]
pub struct Settings {
    /// Where gRPC is served. Any address but loopback needs --tokens-file
    #[arg(long, env = "NPC_LISTEN", value_name = "ADDR", default_value = "127.0.0.1:50051")]
    pub listen: SocketAddr,

    /// Where /livez, /readyz and /metrics are served, in plain HTTP
    #[arg(long, env = "NPC_PROBE_LISTEN", value_name = "ADDR", default_value = "127.0.0.1:9090")]
    pub probe_listen: SocketAddr,

    /// Bearer tokens, one "name role token" a line. It is read again every second
    #[arg(long, env = "NPC_TOKENS_FILE", value_name = "FILE")]
    pub tokens_file: Option<PathBuf>,

    /// The server's certificate chain, in PEM. The TLS files are read again every second
    #[arg(long, env = "NPC_TLS_CERT", value_name = "FILE")]
    pub tls_cert: Option<PathBuf>,

    /// The server's private key, in PEM
    #[arg(long, env = "NPC_TLS_KEY", value_name = "FILE")]
    pub tls_key: Option<PathBuf>,

    /// Admits only clients with a certificate from this authority, in PEM
    #[arg(long, env = "NPC_TLS_CLIENT_CA", value_name = "FILE")]
    pub tls_client_ca: Option<PathBuf>,

    /// Serves without TLS off loopback, for a mesh that does the encrypting
    #[arg(long, env = "NPC_ALLOW_PLAINTEXT")]
    pub allow_plaintext: bool,

    /// The most connections to the database
    #[arg(long, env = "NPC_POOL_SIZE", value_name = "N", default_value_t = 8, value_parser = value_parser!(u32).range(1..=256))]
    pub pool_size: u32,

    /// How many calls may wait for a connection before more are refused
    #[arg(long, env = "NPC_MAX_QUEUE", value_name = "N", default_value_t = 2048, value_parser = value_parser!(u32).range(1..=1_000_000))]
    pub max_queue: u32,

    /// How many MiB calls and streams may hold between them. One large call at a time may take more
    #[arg(long, env = "NPC_MEMORY_BUDGET_MIB", value_name = "N", default_value_t = 96, value_parser = value_parser!(u32).range(8..=1_000_000))]
    pub memory_budget_mib: u32,

    /// How many event streams may be open
    #[arg(long, env = "NPC_MAX_WATCHERS", value_name = "N", default_value_t = 10_000, value_parser = value_parser!(u32).range(..=1_000_000))]
    pub max_watchers: u32,

    /// The deadline of a call that brings none
    #[arg(long, env = "NPC_DEFAULT_DEADLINE", value_name = "TIME", default_value = "2m", value_parser = duration)]
    pub default_deadline: Duration,

    /// Asks clients to reconnect after this long, which spreads them over replicas [default: never]
    #[arg(long, env = "NPC_MAX_CONNECTION_AGE", value_name = "TIME", value_parser = duration)]
    pub max_connection_age: Option<Duration>,

    /// How long it goes on serving after SIGTERM, while load balancers notice that it is not ready
    #[arg(long, env = "NPC_DRAIN_DELAY", value_name = "TIME", default_value = "0s", value_parser = duration)]
    pub drain_delay: Duration,

    #[command(flatten)]
    pub database: DatabaseSettings,

    #[command(flatten)]
    pub common: CommonSettings,
}

const KEEPALIVE_EVERY: Duration = Duration::from_secs(30);
/// Past this many calls that are cancelled before they are read, a connection is closed with all its
/// other calls. The default of 20 is a short stall for a busy game server.
const CANCELLED_AT_ONCE: usize = 1024;

impl Settings {
    /// Checks the settings against each other and reads the files that they name. It reports every problem at once.
    pub(crate) fn prepare(&self) -> anyhow::Result<(Option<Tls>, Option<Tokens>)> {
        let mut problems = Vec::new();
        let is_exposed = !self.listen.ip().to_canonical().is_loopback();
        if is_exposed && self.tokens_file.is_none() {
            problems.push(format!(
                "listening on {} needs --tokens-file; with no credentials only loopback is allowed",
                self.listen
            ));
        }
        if is_exposed && self.tls_cert.is_none() && !self.allow_plaintext {
            problems.push(format!(
                "listening on {} needs --tls-cert and --tls-key, or --allow-plaintext",
                self.listen
            ));
        }
        if self.drain_delay >= self.common.shutdown_grace {
            problems.push("--drain-delay must be shorter than --shutdown-grace".to_owned());
        }
        let mut note = |error: anyhow::Error| problems.push(format!("{error:#}"));
        let tokens = self.tokens_file.as_deref().and_then(|path| Tokens::load(path).map_err(&mut note).ok());
        match self.tls().map_err(note) {
            Ok(tls) if problems.is_empty() => Ok((tls, tokens)),
            _ => bail!(problems.join("; ")),
        }
    }

    pub(crate) fn server(&self) -> Server {
        let server = Server::builder()
            .http2_keepalive_interval(Some(KEEPALIVE_EVERY))
            .http2_max_pending_accept_reset_streams(Some(CANCELLED_AT_ONCE));
        match self.max_connection_age {
            Some(age) => server.max_connection_age(age),
            None => server,
        }
    }

    fn tls(&self) -> anyhow::Result<Option<Tls>> {
        match (self.tls_cert.clone(), self.tls_key.clone(), self.tls_client_ca.clone()) {
            (None, None, None) => Ok(None),
            (Some(chain), Some(key), client_authority) => {
                Tls::load(TlsFiles { chain, key, client_authority }).map(Some)
            }
            _ => bail!("TLS needs both --tls-cert and --tls-key"),
        }
    }
}
