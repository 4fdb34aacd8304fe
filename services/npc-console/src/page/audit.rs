//! The audit trail: who changed what, and from what.

use maud::{Markup, html};
use npc_api::v1::{Access, AuditEntry, AuditedResource, ListAuditEntriesRequest};
use npc_api::{Call, reflect};

use crate::frame::{self, Page, Section};
use crate::problem::Result;
use crate::visit::Visit;
use crate::{params, parts, words};

const FEW_CHANGES: usize = 6;
/// Until the user asks for more.
const RESOURCES_SHOWN: usize = 3;

pub async fn show(visit: Visit) -> Result<Page> {
    let params = &visit.params;
    let request = ListAuditEntriesRequest {
        page_size: parts::ROWS,
        page_token: params.text("page"),
        resource_id: params.text("resource"),
        caller: params.text("caller"),
        method: params.text("method"),
        start_time: words::midnight(params.get("from"), 0)?,
        end_time: words::midnight(params.get("to"), 1)?,
    };
    let page = visit.call(request).await?;
    let is_narrowed = params.has_any(&["resource", "caller", "method", "from", "to"]);
    let content = html! {
        header.heading {
            div { h1 { "Audit trail" } p.dim { "Every accepted write that needed the admin role, in wall time (UTC)." } }
        }
        (parts::filters("audit", is_narrowed, html! {
            (parts::filter(params, "caller", "Caller", "search"))
            (parts::choice_filter(params, "method", "Call", &audited_calls()))
            (parts::filter(params, "resource", "Id of a thing", "search"))
            (parts::filter(params, "from", "From", "date"))
            (parts::filter(params, "to", "To", "date"))
        }))
        @if page.entries.is_empty() {
            .card { (parts::empty(if is_narrowed { "No entry matches." } else { "Nobody has changed anything yet." })) }
        }
        .stack { @for entry in &page.entries { (card(&visit, entry)) } }
        (parts::pager(params, "audit", &page.next_page_token))
    };
    Ok(frame::page(&visit, Section::Audit, "Audit trail", content))
}

fn audited_calls() -> Vec<(String, String)> {
    let calls = reflect::methods().into_iter().filter(|call| {
        reflect::access(call) == Access::Admin && call.input().get_field_by_name("request_id").is_some()
    });
    let mut names: Vec<_> = calls.map(|call| (call.name().to_owned(), call.name().to_owned())).collect();
    names.sort();
    names
}

fn card(visit: &Visit, entry: &AuditEntry) -> Markup {
    let (id, wanted) = (entry.id.to_string(), visit.params.get("resource"));
    let mut shown: Vec<_> = entry.resources.iter().collect();
    shown.sort_by_key(|resource| resource.id != wanted);
    let is_open = visit.params.get("entry") == id;
    if !is_open {
        shown.truncate(RESOURCES_SHOWN);
    }
    html! {
        article.card.entry id={ "entry-" (id) } {
            header {
                div {
                    h2 { (entry.method) }
                    small { "by " a href=(params::link("audit", "caller", &entry.caller)) { (entry.caller) } " · " (entry.summary) }
                }
                small { (words::formatted(entry.at, "%-d %b %Y, %H:%M:%S")) }
            }
            @for resource in &shown { (changes(resource)) }
            @if shown.len() < entry.resources.len() {
                p.cut {
                    (shown.len()) " of " (words::count(entry.resource_count, "thing")) " are shown. "
                    a href={ (visit.params.with("entry", &id).link("audit")) "#entry-" (id) } { "Show more" }
                }
            } @else if (shown.len() as i32) < entry.resource_count {
                p.cut { "The entry has room for " (shown.len()) " of " (words::count(entry.resource_count, "thing")) "." }
            }
        }
    }
}

fn changes(resource: &AuditedResource) -> Markup {
    let page = match resource.kind.as_str() {
        kind @ ("npc" | "roster" | "region") if resource.action != "deleted" => {
            Some(format!("{kind}s/{}", resource.id))
        }
        _ => None,
    };
    let class = match resource.action.as_str() {
        "created" => "good",
        "deleted" => "bad",
        _ => "info",
    };
    let value = |value: &Option<prost_types::Value>| {
        let text = value
            .as_ref()
            .map(npc_api::to_json)
            .filter(|json| !json.is_null())
            .map(|json| format!("{json:#}"));
        html! { @if let Some(text) = text { pre { (text) } } @else { span.dim { "unset" } } }
    };
    html! {
        details open[resource.action == "updated" && resource.changes.len() <= FEW_CHANGES] {
            summary { span.tag.(class) { (resource.action) } " " span.dim { (resource.kind) } " " (resource.name) }
            @if !resource.changes.is_empty() {
                table.changes {
                    thead { tr { th { "Field" } th { "Was" } th { "Became" } } }
                    tbody {
                        @for change in &resource.changes {
                            tr { td { code { (change.field) } } td.old { (value(&change.old_value)) } td.new { (value(&change.new_value)) } }
                        }
                    }
                }
            }
            p.cut {
                @if resource.changes_omitted { "Its fields did not fit into the entry. " }
                @if let Some(page) = page { a href=(page) { "Open it" } " · " }
                a href=(params::link("audit", "resource", &resource.id)) { "All changes to it" }
            }
        }
    }
}

/// A link to the entries about one thing, for those who may read them.
pub fn link(visit: &Visit, id: &str) -> Markup {
    html! {
        @if visit.may(ListAuditEntriesRequest::PATH) { a href=(params::link("audit", "resource", id)) { "Audit trail" } }
    }
}
