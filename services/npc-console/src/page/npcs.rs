//! NPCs of the whole galaxy, found by name or by what they are.

use maud::html;
use npc_api::v1::{ListNpcsRequest, NpcArchetype, NpcStatus};

use crate::frame::{self, Page, Section};
use crate::parts;
use crate::problem::Result;
use crate::visit::Visit;
use crate::words::{self, Word};

pub async fn show(visit: Visit) -> Result<Page> {
    let params = &visit.params;
    let request = ListNpcsRequest {
        page_size: parts::ROWS,
        page_token: params.text("page"),
        name_prefix: params.text("name"),
        region_id: visit.region_filter().await?,
        sector_id: params.number("sector")?,
        roster_id: params.text("roster"),
        faction_code: params.text("faction"),
        archetype: NpcArchetype::number(params.get("archetype"))?,
        status: NpcStatus::number(params.get("status"))?,
        needs_help: params.has("help"),
        ..Default::default()
    };
    let page = visit.call(request).await?;
    let regions = page.npcs.iter().map(|npc| npc.home_region_id.as_str()).collect();
    let regions = visit.region_names(regions).await?;
    let is_narrowed =
        params.has_any(&["name", "region", "sector", "roster", "faction", "archetype", "status", "help"]);
    let content = html! {
        header.heading { h1 { "NPCs" } }
        (parts::filters("npcs", is_narrowed, html! {
            (parts::filter(params, "name", "Name starts with", "search"))
            (parts::filter(params, "region", "Region", "search"))
            (parts::filter(params, "faction", "Faction code", "search"))
            (parts::choice_filter(params, "archetype", "Archetype", &parts::choices(NpcArchetype::all())))
            (parts::choice_filter(params, "status", "Status", &parts::choices(NpcStatus::all())))
            (parts::kept_filter(params, "sector", "One sector only"))
            (parts::kept_filter(params, "roster", "One roster only"))
            (parts::kept_filter(params, "help", "Needing help only"))
        }))
        .card {
            @if !page.npcs.is_empty() {
                table {
                    thead { tr { th { "Name" } th { "Status" } th.wide { "Doing" } th.wide { "Where" } th.wide { "Stage" } } }
                    tbody {
                        @for npc in &page.npcs {
                            tr {
                                td { (parts::person(npc, &parts::npc_link(&npc.id), &parts::calling(npc))) }
                                td { (parts::status(npc)) }
                                td.wide { (words::doing(npc)) }
                                td.wide {
                                    a href={ "regions/" (npc.home_region_id) "?npc=" (npc.id) } { (regions[&npc.home_region_id]) }
                                    @if let Some(id) = npc.current_sector_id.or(npc.resting_sector_id) {
                                        @let name = format!("{}{}", npc.current_sector_name, npc.resting_sector_name);
                                        span.dim { " · " (words::sector(id, &name)) }
                                    }
                                }
                                td.wide { (npc.lifecycle_stage().word()) }
                            }
                        }
                    }
                }
            } @else if !page.next_page_token.is_empty() {
                (parts::empty("Nobody in this part of the galaxy matches. Go on to the next page, or name a region."))
            } @else if is_narrowed {
                (parts::empty("Nobody matches. A name is searched from its start, without the title."))
            } @else {
                (parts::empty("There are no NPCs yet."))
            }
        }
        (parts::pager(params, "npcs", &page.next_page_token))
    };
    Ok(frame::page(&visit, Section::Npcs, "NPCs", content))
}
