//! The parts of an NPC's page that tell its past.

use maud::{Markup, html};
use npc_api::v1::{Npc, NpcLifecycleStage, Succession};

use crate::parts;
use crate::visit::Visit;
use crate::words::{self, Word};

/// How many predecessors, and how many successors, are shown.
const NEIGHBOURS: usize = 4;

pub fn career(visit: &Visit, npc: &Npc) -> Markup {
    let history = npc.role_history.clone().unwrap_or_default();
    let modifiers = npc.stat_modifiers.unwrap_or_default();
    let step =
        |at, what: String, detail: &str| (words::time(at), words::date(at), what, words::spaced(detail));
    let mut steps = vec![step(npc.spawned_at, "Entered the world".to_owned(), "")];
    for stint in &history.role_history {
        let role = words::spaced(&stint.role);
        steps.push(step(stint.started_at, format!("Took a seat as {role}"), &stint.reason));
        steps.extend(
            stint.ended_at.map(|at| step(Some(at), format!("Left the seat as {role}"), &stint.end_reason)),
        );
    }
    for medal in &history.decorations {
        steps.push(step(medal.awarded_at, format!("Was awarded {}", medal.medal_id), &medal.reason));
    }
    steps.sort_by_key(|(time, ..)| *time);
    html! {
        .tags {
            span.tag.info { (npc.lifecycle_stage().word()) }
            span.tag { "combat " (format!("{:+}%", modifiers.combat_percent)) }
            span.tag { "scanner " (format!("{:+}", modifiers.scanner_range)) }
            @if npc.promotion_pending_at.is_some() { span.tag.good { "promotion pending" } }
            @if !parts::is_gone(npc) && words::time(history.promotion_eligible_at) > Some(visit.now) {
                span.tag { "senior " (words::relative(history.promotion_eligible_at, visit.now)) }
            }
        }
        ol.steps {
            @for (_, date, what, detail) in steps.iter().rev() {
                li { (what) small { (date) @if !detail.is_empty() { " · " (detail) } } }
            }
        }
    }
}

pub fn succession(npc: &Npc, chain: &[Succession]) -> Markup {
    if chain.len() < 2 {
        return parts::empty("It has no predecessor and no successor.");
    }
    let own = chain.iter().position(|link| link.npc_id == npc.id).unwrap_or(0);
    let shown = &chain[own.saturating_sub(NEIGHBOURS)..chain.len().min(own + NEIGHBOURS + 1)];
    html! {
        ol.steps {
            @for link in shown.iter().rev() {
                li aria-current=[(link.npc_id == npc.id).then_some("true")] {
                    a href=(parts::npc_link(&link.npc_id)) { (link.display_name) }
                    small {
                        "from " (words::date(link.spawned_at))
                        @if link.ended_at.is_some() {
                            @if link.lifecycle_stage() == NpcLifecycleStage::Retired { ", retired " } @else { ", died " }
                            (words::date(link.ended_at))
                        }
                    }
                }
            }
        }
        @if shown.len() < chain.len() { p.cut { "These are the nearest " (shown.len()) " of a line of " (chain.len()) "." } }
    }
}
