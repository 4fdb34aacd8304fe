//! Rosters, and how full they are.

use maud::{Markup, html};
use npc_api::v1::{ListRostersRequest, Roster};

use crate::frame::{self, Page, Section};
use crate::problem::Result;
use crate::visit::Visit;
use crate::{parts, words};

pub async fn show(visit: Visit) -> Result<Page> {
    let params = &visit.params;
    let request = ListRostersRequest {
        page_size: parts::ROWS,
        page_token: params.text("page"),
        region_id: visit.region_filter().await?,
        faction_code: params.text("faction"),
        role: params.text("role"),
        ..Default::default()
    };
    let mut page = visit.call(request).await?;
    let regions = page.rosters.iter().map(|roster| roster.region_id.as_str()).collect();
    let regions = visit.region_names(regions).await?;
    page.rosters.sort_by_cached_key(|it| (&regions[&it.region_id], it.faction_code.clone(), it.role.clone()));
    let is_narrowed = params.has_any(&["region", "faction", "role"]);
    let content = html! {
        header.heading { h1 { "Rosters" } }
        (parts::filters("rosters", is_narrowed, html! {
            (parts::filter(params, "region", "Region", "search"))
            (parts::filter(params, "faction", "Faction code", "search"))
            (parts::filter(params, "role", "Role code", "search"))
        }))
        .card {
            @if page.rosters.is_empty() {
                (parts::empty(if is_narrowed { "No roster matches." } else { "There are no rosters yet." }))
            } @else {
                table {
                    thead { tr { th { "Role" } th.wide { "Region" } th { "Seats" } th.wide { "Notes" } } }
                    tbody {
                        @for roster in &page.rosters {
                            tr {
                                td {
                                    a.name href={ "rosters/" (roster.id) } { (words::spaced(&roster.role)) }
                                    small { (words::spaced(&roster.faction_code)) }
                                }
                                td.wide { a href={ "regions/" (roster.region_id) } { (regions[&roster.region_id]) } }
                                td { (seats(roster)) }
                                td.wide { (notes(roster)) }
                            }
                        }
                    }
                }
            }
        }
        (parts::pager(params, "rosters", &page.next_page_token))
    };
    Ok(frame::page(&visit, Section::Rosters, "Rosters", content))
}

fn seats(roster: &Roster) -> Markup {
    html! {
        .seats.(words::tone(roster.default_archetype())) {
            progress value=(roster.seats_held) max=(roster.target_count.max(1)) aria-hidden="true" {}
            span { (words::number(roster.seats_held)) " of " (words::number(roster.target_count)) }
        }
    }
}

fn notes(roster: &Roster) -> Markup {
    html! {
        .tags {
            @if roster.seats_vacant > 0 { span.tag.warn { (roster.seats_vacant) " empty" } }
            @if roster.seats_pending > 0 { span.tag.info { (roster.seats_pending) " awaiting promotion" } }
            @if roster.unhoused_count > 0 { span.tag.warn { (roster.unhoused_count) " without a bed" } }
            @if roster.seats_held > roster.target_count { span.tag { "over its target" } }
        }
    }
}
