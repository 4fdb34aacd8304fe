use npc_api::read;
use npc_api::v1::event_service_server::EventService;
use npc_api::v1::{Event, ListEventsRequest, ListEventsResponse, WatchEventsRequest};
use npc_core::{NpcId, RegionId};
use npc_store::{Page, Result, Tx};
use tonic::{Request, Response};

use super::Registry;
use crate::backend::{Reply, status};
use crate::paging::{Paging, paging};
use crate::watch::{self, Filter, Start};

/// A page of a rare NPC or kind stops after this many reads of the log, short or not.
const READS_A_PAGE: usize = 8;

fn list(tx: &mut Tx<'_>, request: &ListEventsRequest) -> Result<ListEventsResponse> {
    let (npc, region, kinds): (Option<NpcId>, Option<RegionId>, _) =
        read!(request; npc_id, region_id, kinds)?;
    let paging: Paging<i64> = paging!(request)?;
    let regions = match (region, npc) {
        // For an NPC that has been deleted, all regions are searched.
        (None, Some(id)) => {
            tx.npcs(&[id])?.pop().and_then(|profile| profile.npc.regions()).unwrap_or_default()
        }
        _ => Vec::from_iter(region),
    };
    let filter = Filter::new(regions, Vec::new(), Vec::from_iter(npc), kinds)?;
    let (mut items, mut next) = (Vec::new(), Some(paging.after));
    'reading: for _ in 0..READS_A_PAGE {
        let Some(after) = next else { break };
        let chunks = tx.history(filter.only_regions(), after)?;
        next = chunks.last().map(|last| last.end().position);
        for chunk in &chunks {
            for (_, event) in filter.select(chunk, &chunk.events(), after) {
                if items.len() == paging.size {
                    next = Some(event.sequence - 1);
                    break 'reading;
                }
                items.push((event.sequence, event));
            }
        }
    }
    let (events, next_page_token) = paging.finish(&Page { items, next }, Event::clone);
    Ok(ListEventsResponse { events, next_page_token })
}

#[tonic::async_trait]
impl EventService for Registry {
    type WatchEventsStream = watch::Messages;

    async fn watch_events(&self, request: Request<WatchEventsRequest>) -> Reply<Self::WatchEventsStream> {
        let request = request.get_ref();
        let opening = async {
            let (regions, sectors, npcs, kinds, view) =
                read!(request; region_ids, sector_ids, npc_ids, kinds, view)?;
            watch::open(
                &self.hub,
                Start::new(&request.cursor, request.snapshot)?,
                Filter {
                    view,
                    living_only: request.living_only,
                    ..Filter::new(regions, sectors, npcs, kinds)?
                },
            )
            .await
        };
        opening.await.map(Response::new).map_err(status)
    }

    async fn list_events(&self, request: Request<ListEventsRequest>) -> Reply<ListEventsResponse> {
        self.backend.read(request, list).await
    }
}
