//! The news, as a page and as a list in other pages.

use maud::{Markup, html};
use npc_api::v1::{EventKind, ListNewsRequest, NewsItem};

use crate::frame::{self, Page, Section};
use crate::problem::Result;
use crate::visit::Visit;
use crate::words::{self, Word};
use crate::{params, parts};

/// Each kind of news, with its label and the class of its tag.
const KINDS: [(EventKind, &str, &str); 10] = [
    (EventKind::NpcDied, "death", "bad"),
    (EventKind::NpcRespawned, "return", "info"),
    (EventKind::NpcSucceeded, "succession", "info"),
    (EventKind::NpcGraduated, "graduation", "good"),
    (EventKind::NpcDecorated, "medal", "good"),
    (EventKind::NpcPromoted, "promotion", "good"),
    (EventKind::NpcRetired, "retirement", "plain"),
    (EventKind::NpcDeparted, "departure", "plain"),
    (EventKind::NpcReassigned, "reassignment", "plain"),
    (EventKind::MassKillAlert, "alert", "warn"),
];

pub async fn show(visit: Visit) -> Result<Page> {
    let params = &visit.params;
    let request = ListNewsRequest {
        page_size: parts::ROWS,
        page_token: params.text("page"),
        region_id: visit.region_filter().await?,
        faction_code: params.text("faction"),
        npc_id: params.text("npc"),
        kinds: Vec::from_iter(Some(EventKind::number(params.get("kind"))?).filter(|kind| *kind != 0)),
        start_time: words::midnight(params.get("from"), 0)?,
        end_time: words::midnight(params.get("to"), 1)?,
    };
    let page = visit.call(request).await?;
    let is_narrowed = params.has_any(&["region", "faction", "npc", "kind", "from", "to"]);
    let kinds = KINDS.map(|(kind, label, _)| (kind.code(), label.to_owned()));
    let content = html! {
        header.heading { h1 { "News" } }
        (parts::filters("news", is_narrowed, html! {
            (parts::filter(params, "region", "Region", "search"))
            (parts::filter(params, "faction", "Faction code", "search"))
            (parts::choice_filter(params, "kind", "Kind", &kinds))
            (parts::filter(params, "from", "From", "date"))
            (parts::filter(params, "to", "To", "date"))
            (parts::kept_filter(params, "npc", "One NPC only"))
        }))
        @if page.news.is_empty() {
            .card { @if is_narrowed { (parts::empty("No news matches.")) } @else { (list(&visit, &[])) } }
        }
        .stack {
            @for day in page.news.chunk_by(|a, b| words::date(a.at) == words::date(b.at)) {
                (parts::card(&words::formatted(day[0].at, "%A %-d %B %Y"), html! {}, list(&visit, day)))
            }
        }
        (parts::pager(params, "news", &page.next_page_token))
    };
    Ok(frame::page(&visit, Section::News, "News", content))
}

pub fn list(visit: &Visit, news: &[NewsItem]) -> Markup {
    if news.is_empty() {
        return parts::empty("No news yet. Deaths, medals, promotions and the like will show here.");
    }
    html! { ul.rows.news { @for item in news { (line(visit, item)) } } }
}

fn line(visit: &Visit, item: &NewsItem) -> Markup {
    let found = KINDS.into_iter().find(|(kind, ..)| *kind == item.kind());
    let (_, label, class) = found.unwrap_or((item.kind(), "news", "plain"));
    html! {
        li {
            div {
                @if item.npc_id.is_empty() { (item.headline) } @else {
                    a.plain href=(parts::npc_link(&item.npc_id)) { (item.headline) }
                }
                small {
                    (words::relative(item.at, visit.now)) " · "
                    a href={ "regions/" (item.region_id) } { (item.region_name) } " · "
                    a href=(params::link("news", "faction", &item.faction_code)) { (words::spaced(&item.faction_code)) }
                }
            }
            span.tag.(class) { (label) }
        }
    }
}
