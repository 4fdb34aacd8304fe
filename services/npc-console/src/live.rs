//! What the map in the browser is drawn from: a region's chart, and a stream of its NPCs.
//!
//! The stream begins with a snapshot, and ends on any trouble. The browser then opens another, so
//! recovering is the same as starting.

use std::sync::Arc;
use std::time::Duration;

use axum::extract::{Path, State};
use axum::http::header;
use axum::response::IntoResponse;
use axum::response::sse::{self, Sse};
use futures_util::{StreamExt, stream};
use npc_api::Messages;
use npc_api::v1::{GetClockRequest, GetSettingsRequest, WatchEventsRequest};
use serde_json::json;

use crate::feed::Feed;
use crate::problem::Result;
use crate::visit::Shared;

/// The registry sends something every 5 seconds.
const LONGEST_SILENCE: Duration = Duration::from_secs(20);
const RECONNECT_AFTER: Duration = Duration::from_secs(1);

pub async fn chart(State(shared): State<Arc<Shared>>, Path(id): Path<String>) -> Result<impl IntoResponse> {
    let (_, chart) = shared.region_and_chart(&id).await?;
    let paths = chart.atlas.paths();
    let mut sectors: Vec<_> = std::iter::zip(&chart.sectors, &chart.atlas.points)
        .map(|(sector, [x, y])| json!({"id": sector.sector_id, "x": x.round(), "y": y.round(), "name": sector.name, "station": ""}))
        .collect();
    for station in chart.stations.iter().rev() {
        if let Some(index) = chart.index(station.sector_id) {
            sectors[index]["station"] = station.name.as_str().into();
        }
    }
    let body = json!({
        "size": chart.atlas.size, "warps": paths.warps, "arrows": paths.arrows, "opacity": paths.opacity,
        "sectors": sectors,
    });
    Ok(([(header::CONTENT_TYPE, "application/json")], body.to_string()))
}

pub async fn stream(State(shared): State<Arc<Shared>>, Path(id): Path<String>) -> impl IntoResponse {
    // An error status would stop the browser from trying again, so a failure is a stream that ends at once.
    let opened = tokio::time::timeout(LONGEST_SILENCE, open(&shared, &id)).await.ok().and_then(Result::ok);
    let updates = stream::unfold(opened, |opened| async move {
        let (mut messages, mut feed) = opened?;
        let message = tokio::time::timeout(LONGEST_SILENCE, messages.message()).await.ok()?.ok()??;
        let update = serde_json::to_string(&feed.take(&message));
        Some((update.map(|update| sse::Event::default().data(update)), Some((messages, feed))))
    });
    Sse::new(stream::iter([Ok(sse::Event::default().retry(RECONNECT_AFTER))]).chain(updates))
}

async fn open(shared: &Shared, region_id: &str) -> Result<(Messages, Feed)> {
    let ((region, chart), settings, clock) = tokio::try_join!(
        shared.region_and_chart(region_id),
        shared.call(GetSettingsRequest {}),
        shared.call(GetClockRequest {}),
    )?;
    let hop_time = settings.settings.and_then(|settings| settings.hop_time).unwrap_or_default();
    let now = clock.clock.and_then(|clock| clock.now).unwrap_or_default();
    let request = WatchEventsRequest { snapshot: true, region_ids: vec![region.id], ..Default::default() };
    Ok((shared.client.watch(request).await?, Feed::new(chart, hop_time, now)))
}
