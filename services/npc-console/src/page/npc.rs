//! One NPC: where it is and why, what comes next, and its past.

use axum::extract::Path;
use maud::{Markup, html};
use npc_api::v1::{ExplainNpcRequest, ExplainNpcResponse, GetSuccessionRequest, ListNewsRequest, Npc};

use super::{audit, career, day, forecast, news, orders};
use crate::act::{self, Subject};
use crate::chart::Chart;
use crate::frame::{self, Page, Section};
use crate::problem::Result;
use crate::visit::Visit;
use crate::words::{self, Word};
use crate::{params, parts};

const NEWS: i32 = 8;
/// A larger map is not drawn here: it would be a blur, and make the page heavy.
const SECTORS_IN_A_SMALL_MAP: usize = 400;

pub async fn show(visit: Visit, Path(id): Path<String>) -> Result<Page> {
    let explanation = visit.call(ExplainNpcRequest { npc_id: id.clone() }).await?;
    let npc = explanation.npc.clone().unwrap_or_default();
    let ((region, chart), blocks, forecast, succession, news) = tokio::try_join!(
        visit.region_and_chart(&npc.home_region_id),
        day::plan(&visit, id.clone()),
        forecast::of(&visit, &id, forecast::LIST_MINUTES),
        visit.call(GetSuccessionRequest { npc_id: id.clone() }),
        visit.call(ListNewsRequest { npc_id: id.clone(), page_size: NEWS, ..Default::default() }),
    )?;
    let on_map = format!("regions/{}?npc={id}", region.id);
    let all_news = params::link("news", "npc", &id);
    let content = html! {
        header.heading {
            .portrait {
                (parts::badge(&npc))
                div {
                    h1 { (npc.display_name) (parts::status(&npc)) }
                    p.dim { (parts::calling(&npc)) " · " a href=(on_map) { (words::region_title(&region)) } }
                }
            }
        }
        (act::buttons(&visit, Subject::Npc(&npc)))
        .columns {
            .stack {
                (parts::card("Now", html! { a href=(on_map) { "On the live map" } }, html! {
                    .now { div { (now(&visit, &chart, &npc, &explanation)) } (small_map(&chart, &npc, &forecast::trail(&forecast))) }
                }))
                @if !parts::is_gone(&npc) {
                    (parts::card("Today's schedule", html! { small { "UTC" } }, html! {
                        (day::bar(&visit, &blocks)) (parts::day_hours()) (day::list(&visit, &chart, &blocks))
                    }))
                    (parts::card("Forecast", html! {}, forecast::list(&chart, &forecast)))
                    (parts::card("Orders", html! {}, orders::list(&visit, &chart, &npc.directives, npc.directive.as_deref())))
                }
                (parts::card("About", audit::link(&visit, &id), about(&chart, &npc)))
            }
            .stack {
                (parts::card("Career", html! {}, career::career(&visit, &npc)))
                (parts::card("Succession", html! {}, career::succession(&npc, &succession.chain)))
                (parts::card("News", html! {}, html! {
                    (news::list(&visit, &news.news))
                    @if !news.next_page_token.is_empty() { (parts::cut_off(news.news.len(), &all_news)) }
                }))
                (parts::card("The game's data", html! {}, match npc.data.as_ref().filter(|data| !data.fields.is_empty()) {
                    Some(data) => parts::object(data),
                    None => parts::empty("The game has stored nothing."),
                }))
            }
        }
    };
    Ok(frame::page(&visit, Section::Npcs, &npc.display_name, content))
}

/// Where an NPC is, why, and what comes next.
pub fn now(visit: &Visit, chart: &Chart, npc: &Npc, explanation: &ExplainNpcResponse) -> Markup {
    html! {
        p.lead {
            (words::doing(npc))
            @if let Some(sector) = npc.current_sector_id.or(npc.resting_sector_id) { " in " (chart.link(sector)) }
        }
        dl {
            dt { "Why" } dd { (words::with_short_times(&explanation.why)) }
            @if let Some(travel) = &npc.travel {
                dt { "Going to" }
                dd { (chart.link(travel.destination_sector_id)) ", there " (words::relative(travel.arrives_at, visit.now)) }
            }
            @if !explanation.variant.is_empty() { dt { "Variant" } dd { (explanation.variant) } }
            @if !npc.flags.is_empty() { dt { "Flags" } dd.tags { (parts::flags(&npc.flags)) } }
            dt { "Next" } dd { (explanation.next) " " span.dim { (words::relative(explanation.next_at, visit.now)) } }
        }
    }
}

fn small_map(chart: &Chart, npc: &Npc, trail: &[i32]) -> Markup {
    let here = npc.current_sector_id.or(npc.resting_sector_id);
    let Some(here) = here.filter(|_| chart.sectors.len() <= SECTORS_IN_A_SMALL_MAP) else { return html! {} };
    let sheet = chart.atlas.fitted([320.0, 210.0], 16.0);
    let way = std::iter::once(&here).chain(trail).filter_map(|sector| chart.index(*sector));
    let marks = html! {
        g.(words::tone(npc.archetype())) {
            path.trail d=(sheet.trail(way)) {}
            @if let Some([x, y]) = chart.point(&sheet, here) { circle.here cx=(x) cy=(y) r="5" {} }
        }
    };
    sheet.draw("Where it is in its region, and where it goes next", marks)
}

fn about(chart: &Chart, npc: &Npc) -> Markup {
    let story = npc.backstory.clone().unwrap_or_default();
    let texts = [
        ("Archetype", npc.archetype().word()),
        ("Origin", story.origin),
        ("Traits", story.personality_traits.join(", ")),
        ("Skills", story.skills.join(", ")),
        ("Tags", npc.tags.join(", ")),
    ];
    let codes =
        [("Key", &npc.key), ("Definition", &npc.definition_id), ("Ship", &npc.ship_id), ("Id", &npc.id)];
    html! {
        dl {
            dt { "Home" } dd { (chart.link(npc.home_sector_id())) }
            @if !npc.roster_id.is_empty() {
                dt { "Roster" }
                dd {
                    a href={ "rosters/" (npc.roster_id) } { (words::spaced(&npc.role)) }
                    @if let Some(seat) = npc.seat { ", seat " (seat) }
                }
            }
            @for (label, text) in texts.iter().filter(|(_, text)| !text.is_empty()) { dt { (label) } dd { (text) } }
            @for (label, code) in codes.iter().filter(|(_, code)| !code.is_empty()) { dt { (label) } dd { code { (code) } } }
            @if let Some(notes) = &npc.shift_handoff_state { dt { "Handoff notes" } dd { (parts::object(notes)) } }
        }
    }
}
