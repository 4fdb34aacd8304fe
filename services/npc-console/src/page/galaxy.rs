//! The galaxy at a glance: its figures, what needs a person, its regions and the latest news.

use std::sync::Arc;

use axum::extract::{Path, State};
use axum::http::header;
use axum::response::IntoResponse;
use chrono::Utc;
use maud::{Markup, html};
use npc_api::v1::{
    Engagement, EngagementState, GetStatusRequest, GetStatusResponse, ListEngagementsRequest,
    ListNewsRequest, ListNpcsRequest, ListNpcsResponse, ListRegionsRequest, NpcView, Region,
};

use super::news;
use crate::act::{self, Subject};
use crate::frame::{self, Page, Section};
use crate::problem::Result;
use crate::visit::{Shared, Visit};
use crate::{parts, words};

const REGIONS: i32 = 9;
const TROUBLES: i32 = 5;
const NEWS: i32 = 8;
const THUMBNAIL_SECONDS: i64 = 4;
const NPCS_IN_A_THUMBNAIL: i32 = 200;

pub async fn show(visit: Visit) -> Result<Page> {
    let state = EngagementState::Waiting.into();
    let (status, (regions, next_page), helpless, waiting, news) = tokio::try_join!(
        visit.call(GetStatusRequest {}),
        regions(&visit),
        visit.call(ListNpcsRequest { needs_help: true, page_size: TROUBLES, ..Default::default() }),
        visit.call(ListEngagementsRequest { state, page_size: TROUBLES, ..Default::default() }),
        visit.call(ListNewsRequest { page_size: NEWS, ..Default::default() }),
    )?;
    let is_narrowed = visit.params.has_any(&["region", "paused"]);
    let content = html! {
        header.heading { h1 { "Galaxy" } (act::buttons(&visit, Subject::World(&visit.clock))) }
        (figures(&visit, &status))
        .columns {
            section aria-label="Regions" {
                @if status.regions > i64::from(REGIONS) {
                    (parts::filters(".", is_narrowed, html! {
                        (parts::filter(&visit.params, "region", "Region's name", "search"))
                        (parts::kept_filter(&visit.params, "paused", "Paused only"))
                    }))
                }
                @if regions.is_empty() && is_narrowed {
                    .card { (parts::empty("No region is paused.")) }
                } @else if regions.is_empty() {
                    .card { (parts::empty("There are no regions yet. `npcctl apply -f examples/town` makes one.")) }
                }
                .regions { @for region in &regions { (tile(&visit, region)) } }
                (parts::pager(&visit.params, ".", &next_page))
            }
            .stack {
                (parts::card("Needs a person", html! {}, troubles(&visit, &status, &regions, &helpless, &waiting.engagements)))
                (parts::card("Latest news", html! { a href="news" { "All news" } }, news::list(&visit, &news.news)))
            }
        }
    };
    Ok(frame::page(&visit, Section::Galaxy, "Galaxy", content))
}

/// A page of regions and the token of the next, or the one that was searched for.
async fn regions(visit: &Visit) -> Result<(Vec<Region>, String)> {
    if visit.params.has("region") {
        return Ok((vec![visit.region(visit.params.get("region")).await?], String::new()));
    }
    let (page_token, paused) = (visit.params.text("page"), visit.params.has("paused"));
    let page = visit.call(ListRegionsRequest { page_size: REGIONS, page_token, paused }).await?;
    Ok((page.regions, page.next_page_token))
}

fn figures(visit: &Visit, status: &GetStatusResponse) -> Markup {
    let helpless = status.stranded_npcs + status.set_aside_npcs;
    let lag = frame::worrying_lag(&visit.clock);
    html! {
        .figures {
            (parts::figure(&words::number(status.npcs), "living NPCs", false))
            (parts::figure(&words::number(status.regions), "regions", false))
            (parts::figure(&words::number(status.open_engagements), "fights and calls", false))
            (parts::figure(&words::number(status.vacancies), "empty seats", false))
            (parts::figure(&words::number(helpless), "need help", helpless > 0))
            (parts::figure(&lag.map_or("none".to_owned(), words::span), "scheduler's lag", lag.is_some()))
        }
    }
}

pub fn is_on_alert(visit: &Visit, region: &Region) -> bool {
    words::time(region.mass_kill_alert_until).is_some_and(|until| until > visit.now)
}

pub fn region_tags(visit: &Visit, region: &Region) -> Markup {
    html! {
        @if region.paused { span.tag.warn { "paused" } }
        @if is_on_alert(visit, region) { span.tag.bad { "on alert" } }
    }
}

fn tile(visit: &Visit, region: &Region) -> Markup {
    // A new address makes the browser fetch the picture again.
    let edition = Utc::now().timestamp() / THUMBNAIL_SECONDS;
    html! {
        a.card.tile id={ "region-" (region.id) } href={ "regions/" (region.id) } {
            img src={ "regions/" (region.id) "/thumbnail?at=" (edition) } alt="" width="400" height="260";
            div {
                h2 { (words::region_title(region)) (region_tags(visit, region)) }
                small { (words::count(region.npc_count, "NPC")) " · " (words::count(region.sector_count, "sector")) }
            }
        }
    }
}

fn troubles(
    visit: &Visit,
    status: &GetStatusResponse,
    regions: &[Region],
    helpless: &ListNpcsResponse,
    waiting: &[Engagement],
) -> Markup {
    let link =
        |region: &Region| html! { a href={ "regions/" (region.id) } { (words::region_title(region)) } };
    let paused: Vec<_> = regions.iter().filter(|region| region.paused).collect();
    let paused_elsewhere = status.paused_regions - paused.len() as i64;
    let items = html! {
        @if let Some(lag) = frame::worrying_lag(&visit.clock) {
            li { span { "The scheduler is " (words::span(lag)) " behind. Is one running?" } span.tag.warn { "lag" } }
        }
        @for npc in &helpless.npcs {
            li { (parts::person(npc, &parts::npc_link(&npc.id), &parts::calling(npc))) (parts::status(npc)) }
        }
        @for call in waiting {
            li {
                span {
                    "Nobody of " (words::spaced(&call.faction_code)) " is in range of "
                    a href={ "regions/" (call.region_id) "?sector=" (call.sector_id) } { "sector " (call.sector_id) }
                }
                span.tag.bad { "unanswered" }
            }
        }
        @for region in regions.iter().filter(|region| is_on_alert(visit, region)) {
            li { span { "Police are dying in " (link(region)) } span.tag.bad { "alert" } }
        }
        @for region in &paused { li { span { "Nothing moves in " (link(region)) } span.tag.warn { "paused" } } }
        @if paused_elsewhere > 0 {
            li { a href=".?paused=yes" { (words::count(paused_elsewhere, "region")) " on other pages" } span.tag.warn { "paused" } }
        }
    };
    html! {
        @if items.0.is_empty() { p.calm { "All is well. Nothing is waiting for you." } } @else { ul.rows { (items) } }
        @if !helpless.next_page_token.is_empty() { (parts::cut_off(helpless.npcs.len(), "npcs?help=yes")) }
    }
}

/// An image cannot use the page's style sheet, so its colours are ones that suit both light and dark.
const THUMBNAIL_STYLE: &str = ".warps{stroke:#8391b580}.sectors{stroke:#8391b5}circle{fill:currentColor;\
    stroke:currentColor;stroke-opacity:.25;stroke-width:6}.law{color:#4c8dff}.raider{color:#f9643f}\
    .trader{color:#e0a516}.official{color:#e568b8}.researcher{color:#9d7bf5}.civilian{color:#22b88a}";

/// A small picture of a region, with its NPCs where they are now.
pub async fn thumbnail(
    State(shared): State<Arc<Shared>>,
    Path(id): Path<String>,
) -> Result<impl IntoResponse> {
    let (region, chart) = shared.region_and_chart(&id).await?;
    let request = ListNpcsRequest {
        region_id: region.id,
        page_size: NPCS_IN_A_THUMBNAIL,
        view: NpcView::Basic.into(),
        ..Default::default()
    };
    let npcs = shared.call(request).await?.npcs;
    let sheet = chart.atlas.fitted([400.0, 260.0], 22.0);
    let marks = html! {
        style { (THUMBNAIL_STYLE) }
        @for npc in &npcs {
            @if let Some([x, y]) = npc.current_sector_id.and_then(|sector| chart.point(&sheet, sector)) {
                circle class=(words::tone(npc.archetype())) cx=(x) cy=(y) r="3.5" {}
            }
        }
    };
    let headers = [
        (header::CONTENT_TYPE, "image/svg+xml"),
        (header::CONTENT_SECURITY_POLICY, "default-src 'none'; style-src 'unsafe-inline'; sandbox"),
    ];
    Ok((headers, sheet.draw_file(marks)))
}
