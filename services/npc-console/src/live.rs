//! What the map in the browser is drawn from: a region's chart, and a stream of its NPCs.
//!
//! The stream begins with a snapshot, and ends on any trouble. The browser then opens another, so
//! recovering is the same as starting. `assets/types.d.ts` has the other side of these types.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use axum::extract::{Path, State};
use axum::http::header;
use axum::response::IntoResponse;
use axum::response::sse::{self, Sse};
use futures_util::StreamExt;
use futures_util::stream;
use npc_api::Messages;
use npc_api::v1::{Event, EventKind, Npc, NpcActivity, NpcStatus, WatchEventsRequest, WatchEventsResponse};
use serde::Serialize;
use serde_json::json;

use crate::problem::Result;
use crate::visit::Shared;
use crate::{parts, words};

/// Beyond these, only NPCs that fight or need help are drawn, and the map says so.
const NPCS_DRAWN: usize = 5_000;
/// The registry sends something every 5 seconds.
const LONGEST_SILENCE: Duration = Duration::from_secs(20);
const RECONNECT_AFTER: Duration = Duration::from_secs(1);

pub async fn chart(State(shared): State<Arc<Shared>>, Path(id): Path<String>) -> Result<impl IntoResponse> {
    let (_, chart) = shared.region_and_chart(&id).await?;
    let paths = chart.atlas.paths();
    let mut sectors: Vec<_> = std::iter::zip(&chart.sectors, &chart.atlas.points)
        .map(|(sector, [x, y])| json!({"id": sector.sector_id, "x": x.round(), "y": y.round(), "name": "", "station": ""}))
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
    let request = WatchEventsRequest { snapshot: true, region_ids: vec![id.clone()], ..Default::default() };
    let opened = tokio::time::timeout(LONGEST_SILENCE, shared.client.watch(request)).await;
    // An error status would stop the browser from trying again, so a failure is a stream that ends at once.
    let messages = opened.ok().and_then(Result::ok);
    let updates = stream::unfold((messages, Feed::new(id)), |(mut messages, mut feed)| async move {
        let message = next(messages.as_mut()?).await?;
        let update = serde_json::to_string(&feed.take(&message));
        Some((update.map(|update| sse::Event::default().data(update)), (messages, feed)))
    });
    Sse::new(stream::iter([Ok(sse::Event::default().retry(RECONNECT_AFTER))]).chain(updates))
}

async fn next(messages: &mut Messages) -> Option<WatchEventsResponse> {
    tokio::time::timeout(LONGEST_SILENCE, messages.message()).await.ok()?.ok()?
}

#[derive(Debug, Serialize)]
struct Update {
    /// Forget everyone first.
    begins: bool,
    changes: Vec<Change>,
    /// How many living NPCs are left out.
    undrawn: usize,
}

#[derive(Debug, PartialEq, Serialize)]
struct Change {
    id: String,
    /// Absent from a move.
    #[serde(skip_serializing_if = "Option::is_none")]
    who: Option<Who>,
    /// Absent if it has left the map.
    #[serde(skip_serializing_if = "Option::is_none")]
    place: Option<Place>,
}

#[derive(Debug, PartialEq, Serialize)]
struct Who {
    name: String,
    tone: &'static str,
    /// Those of one calling who patrol one sector are a squad.
    calling: String,
}

#[derive(Debug, PartialEq, Serialize)]
struct Place {
    sector: i32,
    state: &'static str,
}

impl Place {
    fn of(sector: i32, activity: NpcActivity, status: NpcStatus, is_resting: bool) -> Self {
        let state = match (activity, status) {
            _ if is_resting => "resting",
            (NpcActivity::ErrorStranded, _) => "stranded",
            (_, NpcStatus::Engaged) => "fighting",
            (_, NpcStatus::EngagedPendingArrival) => "responding",
            (NpcActivity::Patrol | NpcActivity::ShiftHandoff | NpcActivity::ShiftReroute, _) => "patrolling",
            _ => "about",
        };
        Self { sector, state }
    }

    fn of_npc(npc: &Npc) -> Option<Self> {
        let resting = npc.home_sector_id.filter(|_| npc.status() == NpcStatus::OffDuty);
        let activity =
            if parts::needs_help(npc) { NpcActivity::ErrorStranded } else { npc.current_activity() };
        let is_resting = npc.current_sector_id.is_none() && !parts::needs_help(npc);
        Some(Self::of(npc.current_sector_id.or(resting)?, activity, npc.status(), is_resting))
    }

    fn stands_out(&self) -> bool {
        matches!(self.state, "stranded" | "fighting" | "responding")
    }
}

/// Turns the registry's messages into the map's, and keeps track of who is drawn.
struct Feed {
    region_id: String,
    drawn: HashSet<String>,
    undrawn: HashSet<String>,
}

impl Feed {
    fn new(region_id: String) -> Self {
        Self { region_id, drawn: HashSet::new(), undrawn: HashSet::new() }
    }

    fn take(&mut self, message: &WatchEventsResponse) -> Update {
        let mut changes: Vec<_> = message.snapshot.iter().filter_map(|npc| self.put(npc)).collect();
        changes.extend(message.events.iter().filter_map(|event| self.follow(event)));
        Update { begins: message.snapshot_begins, changes, undrawn: self.undrawn.len() }
    }

    fn follow(&mut self, event: &Event) -> Option<Change> {
        match (&event.npc, &event.movement) {
            (Some(npc), _) if event.kind() == EventKind::NpcDeleted => self.remove(&npc.id),
            (Some(npc), _) => self.put(npc),
            (None, Some(movement)) if self.drawn.contains(&event.npc_id) => {
                let sector = event.sector_id.or(event.from_sector_id)?;
                let place = Place::of(
                    sector,
                    movement.current_activity(),
                    movement.status(),
                    event.sector_id.is_none(),
                );
                Some(Change { id: event.npc_id.clone(), who: None, place: Some(place) })
            }
            _ => None,
        }
    }

    fn put(&mut self, npc: &Npc) -> Option<Change> {
        let Some(place) = Place::of_npc(npc).filter(|_| npc.home_region_id == self.region_id) else {
            return self.remove(&npc.id);
        };
        if self.drawn.len() >= NPCS_DRAWN && !self.drawn.contains(&npc.id) && !place.stands_out() {
            self.undrawn.insert(npc.id.clone());
            return None;
        }
        self.undrawn.remove(&npc.id);
        self.drawn.insert(npc.id.clone());
        let who = Who {
            name: npc.display_name.clone(),
            tone: words::tone(npc.archetype()),
            calling: parts::calling(npc),
        };
        Some(Change { id: npc.id.clone(), who: Some(who), place: Some(place) })
    }

    fn remove(&mut self, id: &str) -> Option<Change> {
        self.undrawn.remove(id);
        self.drawn.remove(id).then(|| Change { id: id.to_owned(), who: None, place: None })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn npc(number: usize, status: NpcStatus) -> Npc {
        let (id, home_region_id) = (number.to_string(), "here".to_owned());
        Npc { id, home_region_id, status: status.into(), current_sector_id: Some(1), ..Default::default() }
    }

    #[test]
    fn a_crowd_is_cut_off_but_a_fight_in_it_is_drawn() {
        let mut feed = Feed::new("here".to_owned());
        let snapshot = (0..NPCS_DRAWN + 2).map(|number| npc(number, NpcStatus::OnDuty)).collect();
        let update = feed.take(&WatchEventsResponse { snapshot, ..Default::default() });
        assert_eq!((update.changes.len(), update.undrawn), (5_000, 2));

        let engaged = Event { npc: Some(npc(NPCS_DRAWN, NpcStatus::Engaged).into()), ..Default::default() };
        let update = feed.take(&WatchEventsResponse { events: vec![engaged], ..Default::default() });
        assert_eq!((update.changes[0].place.as_ref().unwrap().state, update.undrawn), ("fighting", 1));
    }

    #[test]
    fn whoever_dies_or_is_reassigned_leaves_the_map() {
        let dead = Npc { current_sector_id: None, ..npc(1, NpcStatus::Kia) };
        let away = Npc { home_region_id: "there".to_owned(), ..npc(1, NpcStatus::OnDuty) };
        for leaver in [dead, away] {
            let mut feed = Feed::new("here".to_owned());
            feed.put(&npc(1, NpcStatus::OnDuty));
            assert_eq!(feed.put(&leaver), Some(Change { id: "1".to_owned(), who: None, place: None }));
        }
    }
}
