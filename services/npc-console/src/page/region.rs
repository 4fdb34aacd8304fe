//! A region's live map, and the panel beside it.
//!
//! `assets/map.js` draws the map. What is selected is in the address, and the panel tells the map through
//! `data-` attributes what to mark.

use axum::extract::Path;
use axum::http::StatusCode;
use chrono::DateTime;
use maud::{Markup, html};
use npc_api::FromWire;
use npc_api::v1::{ExplainNpcRequest, ListNewsRequest, ListNpcsRequest, Npc, Region};
use npc_core::{Calendar, Faults, Occasion};

use super::fights::Fights;
use super::{audit, forecast, galaxy, news, npc};
use crate::act::{self, Subject};
use crate::chart::{self, Chart};
use crate::frame::{self, Page, Section};
use crate::params::{self, Params};
use crate::problem::Result;
use crate::visit::Visit;
use crate::{parts, words};

const NEWS: i32 = 4;
const PEOPLE: i32 = 12;
const WARPS_LISTED: usize = 40;

pub async fn show(visit: Visit, Path(id): Path<String>) -> Result<Page> {
    let (region, chart) = visit.region_and_chart(&id).await?;
    let region_id = || region.id.clone();
    let helpless =
        ListNpcsRequest { region_id: region_id(), needs_help: true, page_size: PEOPLE, ..Default::default() };
    let (selection, fights, helpless, people, news) = tokio::try_join!(
        selection(&visit, &chart),
        Fights::of(&visit, &region.id),
        visit.call(helpless),
        visit.call(ListNpcsRequest { region_id: region_id(), page_size: PEOPLE, ..Default::default() }),
        visit.call(ListNewsRequest { region_id: region_id(), page_size: NEWS, ..Default::default() }),
    )?;
    let in_region = Params::default().with("region", &region.name);
    let rate = if region.paused { 0.0 } else { frame::rate(&visit.clock) };
    let content = html! {
        .theatre {
            (stage(&region))
            aside #panel data-rate=(rate) data-version=(region.etag) {
                section {
                    h1 { (words::region_title(&region)) (galaxy::region_tags(&visit, &region)) }
                    p.dim.links {
                        a href=(in_region.link("npcs")) { (words::count(region.npc_count, "NPC")) }
                        span { (words::count(region.sector_count, "sector")) }
                        a href=(in_region.link("rosters")) { "Rosters" }
                        (audit::link(&visit, &region.id))
                    }
                    .tags { (season(&visit, &region)) (parts::flags(&region.flags)) }
                    (act::buttons(&visit, Subject::Region(&region)))
                }
                (selection)
                @if !fights.is_empty() { section #fights { h2 { "Fights" } (fights.list(&visit, &chart)) } }
                @if !helpless.npcs.is_empty() {
                    section #helpless {
                        h2 { "Needs a person" }
                        (rows(&helpless.npcs, parts::calling))
                        @if !helpless.next_page_token.is_empty() {
                            (parts::cut_off(helpless.npcs.len(), &in_region.with("help", "yes").link("npcs")))
                        }
                    }
                }
                section #news {
                    header { h2 { "News" } a href=(in_region.link("news")) { "All news" } }
                    (news::list(&visit, &news.news))
                }
                @if !people.npcs.is_empty() {
                    section #people {
                        h2 { "People" }
                        (rows(&people.npcs, words::doing))
                        @if !people.next_page_token.is_empty() { (parts::cut_off(people.npcs.len(), &in_region.link("npcs"))) }
                    }
                }
            }
        }
    };
    Ok(frame::page(&visit, Section::Galaxy, words::region_title(&region), content))
}

/// Today's date in the region's own calendar, if it has one.
fn season(visit: &Visit, region: &Region) -> Markup {
    let read = |wire| Faults::gather(|faults| Calendar::from_wire(wire, faults)).ok();
    let Some(calendar) = region.calendar.as_ref().and_then(read) else { return html! {} };
    let occasion = Occasion { calendar: Some(calendar.into()), ..Occasion::default() };
    let date = occasion.date((visit.now - DateTime::UNIX_EPOCH).num_days());
    html! { span.tag.flag { "day " (date.day) " of " (date.season) } }
}

fn stage(region: &Region) -> Markup {
    html! {
        #stage data-region=(region.id) data-keep {
            canvas #ground aria-hidden="true" {}
            canvas #cast tabindex="0" role="application"
                aria-label="The live map. Arrow keys pan, plus and minus zoom, and 0 shows all of it." {}
            search.finder {
                input #find type="search" placeholder="Find an NPC or a place  ( / )" aria-label="Find an NPC or a place"
                    autocomplete="off";
                ul #found {}
            }
            .zoom {
                button data-key="+" aria-label="Zoom in" { "+" }
                button data-key="-" aria-label="Zoom out" { "−" }
                button data-key="0" aria-label="Show all of the map" { "Fit" }
            }
            footer {
                p #census { "Loading the map…" }
                p.legend {
                    @for (tone, label) in words::TONES { span data-tone=(tone) hidden { i.swatch.round.(tone) {} (label) } }
                    span { i.mark.squad {} "Squad" }
                    span { i.mark.fight {} "Fight" }
                    span { i.mark.stranded {} "Stranded" }
                    span { i.mark.resting {} "Resting" }
                }
            }
        }
    }
}

/// A selection that no longer exists leaves the rest of the page standing.
async fn selection(visit: &Visit, chart: &Chart) -> Result<Markup> {
    let chosen = if visit.params.has("npc") {
        chosen_npc(visit, chart).await
    } else if visit.params.has("sector") {
        chosen_sector(visit, chart).await
    } else {
        return Ok(html! {});
    };
    let content = match chosen {
        Err(problem) if [StatusCode::NOT_FOUND, StatusCode::BAD_REQUEST].contains(&problem.status) => {
            parts::empty(&problem.detail)
        }
        other => other?,
    };
    Ok(html! {
        section #selection { a.close href={ "regions/" (chart.region_id) } aria-label="Select nothing" { "×" } (content) }
    })
}

async fn chosen_npc(visit: &Visit, chart: &Chart) -> Result<Markup> {
    let id = visit.params.get("npc");
    let explanation = visit.call(ExplainNpcRequest { npc_id: id.to_owned() });
    let (explanation, forecast) =
        tokio::try_join!(explanation, forecast::of(visit, id, forecast::TRAIL_MINUTES))?;
    let npc = explanation.npc.clone().unwrap_or_default();
    let page = parts::npc_link(&npc.id);
    Ok(html! {
        div data-trail=(numbers(&forecast::trail(&forecast))) {
            (parts::person(&npc, &page, &parts::calling(&npc)))
            @if npc.home_region_id == chart.region_id {
                (npc::now(visit, chart, &npc, &explanation))
            } @else {
                (parts::empty("It is in another region now."))
            }
            a.button href=(page) { "Open its page" }
        }
    })
}

async fn chosen_sector(visit: &Visit, chart: &Chart) -> Result<Markup> {
    let id = chart.find(visit.params.get("sector"))?;
    let present =
        visit.call(ListNpcsRequest { sector_id: Some(id), page_size: PEOPLE, ..Default::default() }).await?;
    let warps = Vec::from_iter(chart.sector(id).into_iter().flat_map(chart::warps_from));
    let stations: Vec<_> =
        chart.stations.iter().filter(|it| it.sector_id == id).map(|it| it.name.as_str()).collect();
    Ok(html! {
        div data-sector=(id) data-warps=(numbers(&warps)) {
            h2.name { (chart.name(id)) }
            dl {
                @if !stations.is_empty() { dt { "Stations" } dd { (stations.join(", ")) } }
                dt { "Warps to" }
                dd.links {
                    @for warp in warps.iter().take(WARPS_LISTED) { (chart.link(*warp)) }
                    @if warps.len() > WARPS_LISTED { span { "and " (warps.len() - WARPS_LISTED) " more" } }
                    @if warps.is_empty() { "nowhere" }
                }
            }
            @if present.npcs.is_empty() { (parts::empty("Nobody is here.")) } @else { (rows(&present.npcs, words::doing)) }
            @if !present.next_page_token.is_empty() {
                (parts::cut_off(present.npcs.len(), &params::link("npcs", "sector", &id.to_string())))
            }
        }
    })
}

fn numbers(sectors: &[i32]) -> String {
    Vec::from_iter(sectors.iter().map(i32::to_string)).join(" ")
}

/// Each links to itself on the map.
fn rows(npcs: &[Npc], detail: fn(&Npc) -> String) -> Markup {
    html! {
        ul.rows {
            @for npc in npcs {
                @let link = format!("regions/{}?npc={}", npc.home_region_id, npc.id);
                li { (parts::person(npc, &link, &detail(npc))) (parts::status(npc)) }
            }
        }
    }
}
