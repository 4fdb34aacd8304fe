//! The orders of an NPC or a roster.

use maud::{Markup, html};
use npc_api::v1::{Directive, NpcActivity};

use super::day;
use crate::chart::Chart;
use crate::parts;
use crate::visit::Visit;
use crate::words::{self, Word};

/// `first` is an NPC's order in force, or else its next.
pub fn list(visit: &Visit, chart: &Chart, orders: &[Directive], first: Option<&Directive>) -> Markup {
    let now = Some(visit.now);
    let mut orders: Vec<_> = orders.iter().rev().filter(|order| words::time(order.ends_at) > now).collect();
    orders.sort_by_key(|order| std::cmp::Reverse(order.priority));
    if orders.is_empty() {
        return parts::empty("There are no orders, so the schedule holds.");
    }
    html! {
        ul.rows {
            @for order in orders {
                @let has_begun = words::time(order.starts_at) <= now;
                li {
                    div {
                        @if order.activity() == NpcActivity::Unspecified { "stay" } @else { (order.activity().word()) }
                        @if !order.label.is_empty() { " (" (order.label) ")" }
                        " " (day::place(chart, order.location_type(), order.location_ref.as_ref()))
                        small {
                            @if !has_begun { "starts " (words::relative(order.starts_at, visit.now)) " · " }
                            "ends " (words::relative(order.ends_at, visit.now)) " · priority " (order.priority)
                            @if !order.key.is_empty() { " · key " (order.key) }
                            @if order.reserved { " · reserved" }
                            @if !order.roster_id.is_empty() { " · given to the roster" }
                            @if !order.reason.is_empty() { " · " (order.reason) }
                        }
                    }
                    @if !has_begun { span.tag { "waiting" } }
                    @else if first == Some(order) { span.tag.good { "in force" } }
                    @else if first.is_some() { span.tag { "outranked" } }
                }
            }
        }
    }
}
