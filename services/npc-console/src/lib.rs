//! The console: a web view of a live world.
//!
//! It is a client of the registry and nothing more, so it can show and do only what its user's token may.
//! Every view is a page that is rendered here. The browser's code (`assets/`) keeps the open page up to
//! date by fetching it again, and draws the live map from the stream in [`live`].

mod act;
mod assets;
mod chart;
mod feed;
mod frame;
mod guard;
mod live;
mod page;
mod params;
mod parts;
mod problem;
mod visit;
mod words;

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, ensure};
use axum::Router;
use axum::middleware::{from_fn_with_state, map_response_with_state};
use axum::routing::get;
use axum::serve::ListenerExt;
use npc_api::Client;
use tokio::net::TcpListener;

use crate::guard::Guard;
use crate::visit::Shared;

/// A page that would take longer says that the registry is out of reach.
const CALL_TIMEOUT: Duration = Duration::from_secs(15);

/// A console that has its port, and is ready to serve.
pub struct Console {
    listener: TcpListener,
    guard: Arc<Guard>,
    client: Client,
}

impl Console {
    /// Fails unless the address is a loopback one.
    pub async fn bind(address: SocketAddr, client: Client) -> anyhow::Result<Self> {
        ensure!(
            address.ip().is_loopback(),
            "the console acts with your token, so it listens on loopback only, and {address} is not that; \
             from another machine, run `npcctl console --addr REGISTRY` there"
        );
        let listener =
            TcpListener::bind(address).await.with_context(|| format!("cannot listen on {address}"))?;
        let guard = Arc::new(Guard::new(listener.local_addr()?));
        Ok(Self { listener, guard, client: Client { timeout: Some(CALL_TIMEOUT), ..client } })
    }

    /// The address to open. It holds the key, without which nothing is served.
    pub fn link(&self) -> String {
        self.guard.link()
    }

    /// Serves until the future is dropped.
    pub async fn serve(self) -> anyhow::Result<()> {
        let shared = Arc::new(Shared::new(self.client, self.guard.root()));
        let pages = routes().layer(map_response_with_state(shared.clone(), frame::around_problems));
        // The guard takes the key off the path, so it must run before the pages are routed.
        let guarded = Router::new()
            .fallback_service(pages.with_state(shared))
            .layer(from_fn_with_state(self.guard, guard::check));
        // Without this, the stream's small messages would wait for each other. It is no reason to refuse one.
        let listener = self.listener.tap_io(|connection| _ = connection.set_nodelay(true));
        Ok(axum::serve(listener, guarded).await?)
    }
}

fn routes() -> Router<Arc<Shared>> {
    Router::new()
        .route("/", get(page::galaxy::show))
        .route("/regions/{id}", get(page::region::show))
        .route("/regions/{id}/thumbnail", get(page::galaxy::thumbnail))
        .route("/regions/{id}/chart", get(live::chart))
        .route("/regions/{id}/live", get(live::stream))
        .route("/npcs", get(page::npcs::show))
        .route("/npcs/{id}", get(page::npc::show))
        .route("/rosters", get(page::rosters::show))
        .route("/rosters/{id}", get(page::roster::show))
        .route("/news", get(page::news::show))
        .route("/audit", get(page::audit::show))
        .route("/acts/{name}", get(act::ask).post(act::perform))
        .route("/assets/{name}", get(assets::serve))
        .fallback(problem::no_such_page)
}
