//! `GetSectorPresence`.

use std::collections::{BTreeMap, HashMap};

use npc_api::v1::{GetSectorPresenceRequest, GetSectorPresenceResponse, Npc};
use npc_api::{MAX_PAGE_SIZE, ToWire, read};
use npc_core::{Error, NpcId, SectorId, Viewed, rule};
use npc_store::{Page, PresenceOptions, Result, Tx};
use tonic::{Request, Response};

use super::Registry;
use super::npc_query::PAGE;
use crate::backend::{Reply, status};
use crate::paging::{Paging, paging};

/// A sector with more NPCs than this is read by each of its callers, and not in a statement that they share.
const MOST_IN_A_MERGED_READ: usize = 128;

pub type Question = (SectorId, PresenceOptions);
pub type Answer = Page<Viewed, NpcId>;

/// One statement answers all the questions that have the same options.
pub fn first_pages(tx: &mut Tx<'_>, questions: &[Question]) -> Result<HashMap<Question, Answer>> {
    let (mut groups, mut answers) = (BTreeMap::<_, Vec<_>>::new(), HashMap::new());
    questions.iter().for_each(|&(sector, options)| groups.entry(options).or_default().push(sector));
    for (options, sectors) in groups {
        let pages = tx.presence(&sectors, options, MOST_IN_A_MERGED_READ)?;
        answers.extend(pages.into_iter().map(|(sector, page)| ((sector, options), page)));
    }
    Ok(answers)
}

fn parse(request: &GetSectorPresenceRequest) -> npc_core::Result<(Question, Paging<NpcId>)> {
    let (sector, view, include_resting) = read!(request; sector_id, view, include_resting)?;
    Ok(((sector, PresenceOptions { view, include_resting }), paging!(request, MAX_PAGE_SIZE)?))
}

pub async fn get(
    registry: &Registry,
    request: Request<GetSectorPresenceRequest>,
) -> Reply<GetSectorPresenceResponse> {
    let ((sector, options), paging) = parse(request.get_ref()).map_err(status)?;
    if paging.after == NpcId::default() {
        let page = registry.presence.get((sector, options)).await?;
        let page = page.ok_or_else(|| status(Error::not_found("sector", sector)))?;
        if page.next.is_none() {
            return Ok(Response::new(reply(sector, &page, &paging)));
        }
    }
    registry
        .backend
        .read(request, move |tx, _| {
            Ok(reply(sector, &tx.page_of_sector(sector, options, paging.after, PAGE)?, &paging))
        })
        .await
}

fn reply(sector: SectorId, page: &Answer, paging: &Paging<NpcId>) -> GetSectorPresenceResponse {
    let (mut npcs, next_page_token): (Vec<Npc>, _) = paging.finish(page, ToWire::to_wire);
    let squads = rule::squads(sector, page.items[..npcs.len()].iter().map(|(_, npc)| npc)).to_wire();
    let resting = npcs.extract_if(.., |npc| npc.current_sector_id.is_none()).collect();
    GetSectorPresenceResponse { npcs, squads, resting, next_page_token }
}
