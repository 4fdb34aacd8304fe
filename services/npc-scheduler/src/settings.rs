use std::net::SocketAddr;
use std::time::Duration;

use clap::{Parser, value_parser};
use npc_runtime::{CommonSettings, DatabaseSettings, duration};

/// Applies schedules, careers and roster replenishment as they come due. Any number may run at once.
#[derive(Parser)]
#[command(name = "npc-scheduler", version)]
pub struct Settings {
    /// Where /livez, /readyz and /metrics are served, in plain HTTP
    #[arg(long, env = "NPC_PROBE_LISTEN", value_name = "ADDR", default_value = "127.0.0.1:9091")]
    pub probe_listen: SocketAddr,

    /// How many batches of regions are worked on at once, each on its own connection
    #[arg(long, env = "NPC_WORKERS", value_name = "N", default_value_t = 2, value_parser = value_parser!(u32).range(1..=256))]
    pub workers: u32,

    /// After how long without progress it reports that it is not ready
    #[arg(long, env = "NPC_STALL_AFTER", value_name = "TIME", default_value = "60s", value_parser = duration)]
    pub stall_after: Duration,

    /// How long events and ended engagements are kept
    #[arg(long, env = "NPC_EVENT_RETENTION", value_name = "TIME", default_value = "24h", value_parser = duration)]
    pub event_retention: Duration,

    /// How many MiB of events are kept
    #[arg(long, env = "NPC_EVENT_RETENTION_MIB", value_name = "N", default_value_t = 4096, value_parser = value_parser!(u32).range(1..))]
    pub event_retention_mib: u32,

    /// How long the answer to a request_id is kept. Callers are promised 24 hours
    #[arg(long, env = "NPC_REQUEST_RETENTION", value_name = "TIME", default_value = "25h", value_parser = duration)]
    pub request_retention: Duration,

    /// How long news is kept
    #[arg(long, env = "NPC_NEWS_RETENTION", value_name = "TIME", default_value = "90d", value_parser = duration)]
    pub news_retention: Duration,

    /// How long the audit trail is kept
    #[arg(long, env = "NPC_AUDIT_RETENTION", value_name = "TIME", default_value = "400d", value_parser = duration)]
    pub audit_retention: Duration,

    #[command(flatten)]
    pub database: DatabaseSettings,

    #[command(flatten)]
    pub common: CommonSettings,
}
