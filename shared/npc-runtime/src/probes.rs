//! The plain HTTP port: `/livez`, `/readyz` and `/metrics`.

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Context;
use axum::Router;
use axum::http::StatusCode;
use axum::routing::get;
use metrics_exporter_prometheus::PrometheusBuilder;
use npc_store::Store;

use crate::Health;

const SECONDS_BUCKETS: [f64; 12] =
    [0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1.0, 5.0, 30.0];
/// Samples pile up until they are folded into their buckets, whether or not anyone scrapes.
const UPKEEP_EVERY: Duration = Duration::from_secs(2);

/// Serves until the process ends, and returns the address that it got.
pub async fn serve_probes(
    address: SocketAddr,
    store: Arc<Store>,
    live: Health,
    ready: Health,
) -> anyhow::Result<SocketAddr> {
    let recorder = PrometheusBuilder::new().set_buckets(&SECONDS_BUCKETS)?.install_recorder()?;
    let upkeep = recorder.clone();
    tokio::spawn(async move {
        loop {
            tokio::time::sleep(UPKEEP_EVERY).await;
            upkeep.run_upkeep();
        }
    });
    let probe = |health: Health| {
        get(async move || {
            health.get().map(|()| "ok\n").map_err(|problem| (StatusCode::SERVICE_UNAVAILABLE, problem + "\n"))
        })
    };
    let scrape = get(async move || {
        let (busy, idle) = store.connections();
        metrics::gauge!("npc_db_connections", "state" => "busy").set(busy);
        metrics::gauge!("npc_db_connections", "state" => "idle").set(idle);
        metrics::gauge!("npc_db_pool_size").set(store.pool_size());
        metrics::counter!("npc_db_statements_total").absolute(store.statement_count());
        for (cause, count) in store.refusals() {
            metrics::counter!("npc_db_refusals_total", "cause" => cause).absolute(count);
        }
        recorder.render()
    });
    let routes =
        Router::new().route("/livez", probe(live)).route("/readyz", probe(ready)).route("/metrics", scrape);
    let listener = tokio::net::TcpListener::bind(address)
        .await
        .with_context(|| format!("cannot listen on {address} for probes"))?;
    let bound = listener.local_addr()?;
    tokio::spawn(async move { axum::serve(listener, routes).await });
    Ok(bound)
}
