//! Pieces that several pages are made of.

use chrono::{DateTime, Utc};
use maud::{Markup, html};
use npc_api::v1::{Npc, NpcActivity, NpcStatus};

use crate::params::Params;
use crate::words::{self, Word};

/// How many rows a page of a list has.
pub const ROWS: i32 = 25;

/// A titled box. `beside` stands at the other end of the title's line.
pub fn card(title: &str, beside: Markup, content: Markup) -> Markup {
    html! { section.card { header { h2 { (title) } (beside) } (content) } }
}

pub fn empty(text: &str) -> Markup {
    html! { p.empty { (text) } }
}

/// Says that a list goes on, and where the rest is.
pub fn cut_off(shown: usize, all: &str) -> Markup {
    html! { p.cut { "Only the first " (shown) " are shown. " a href=(all) { "See all" } } }
}

/// A number that matters, with what it counts.
pub fn figure(value: &str, label: &str, is_trouble: bool) -> Markup {
    html! { .figure.trouble[is_trouble] { b { (value) } span { (label) } } }
}

/// The initials of an NPC, in its colour.
pub fn badge(npc: &Npc) -> Markup {
    let initials: String =
        npc.name.split_whitespace().filter_map(|word| word.chars().next()).take(2).collect();
    html! { span.badge.(words::tone(npc.archetype())).gone[is_gone(npc)] aria-hidden="true" { (initials) } }
}

pub fn is_gone(npc: &Npc) -> bool {
    matches!(npc.status(), NpcStatus::Kia | NpcStatus::Retired)
}

pub fn needs_help(npc: &Npc) -> bool {
    npc.current_activity() == NpcActivity::ErrorStranded || !npc.set_aside_reason.is_empty()
}

/// An NPC's badge and name as a link, over a line of detail.
pub fn person(npc: &Npc, link: &str, detail: &str) -> Markup {
    html! { .person { (badge(npc)) div { a href=(link) { (npc.display_name) } small { (detail) } } } }
}

pub fn npc_link(id: &str) -> String {
    format!("npcs/{id}")
}

/// Its role, or else its archetype, and its faction.
pub fn calling(npc: &Npc) -> String {
    let role = if npc.role.is_empty() { npc.archetype().word() } else { words::spaced(&npc.role) };
    format!("{role} · {}", words::spaced(&npc.faction_code))
}

pub fn status(npc: &Npc) -> Markup {
    let (class, word) = match npc.status() {
        _ if needs_help(npc) => ("warn", words::doing(npc)),
        NpcStatus::OnDuty => ("good", "on duty".to_owned()),
        NpcStatus::Engaged => ("bad", "engaged".to_owned()),
        NpcStatus::EngagedPendingArrival => ("bad", "responding".to_owned()),
        NpcStatus::Kia => ("plain", "dead".to_owned()),
        other => ("plain", other.word()),
    };
    html! { span.tag.(class) { (word) } }
}

pub fn flags(flags: &[String]) -> Markup {
    html! { @for flag in flags { span.tag.info.flag { "⚑ " (flag) } } }
}

/// A form that narrows the list at `path`.
pub fn filters(path: &str, is_narrowed: bool, inputs: Markup) -> Markup {
    html! {
        form.filters #filters action=(path) role="search" data-keep {
            (inputs)
            button { "Search" }
            @if is_narrowed { a.button.quiet href=(path) { "Clear" } }
        }
    }
}

/// `kind` is the type of the HTML input.
pub fn filter(params: &Params, name: &str, label: &str, kind: &str) -> Markup {
    html! { label { span { (label) } input type=(kind) name=(name) value=(params.get(name)); } }
}

/// A filter that a link has set, and that a search keeps.
pub fn kept_filter(params: &Params, name: &str, label: &str) -> Markup {
    html! {
        @if params.has(name) {
            label.check { input type="checkbox" name=(name) value=(params.get(name)) checked; (label) }
        }
    }
}

/// `choices` has each value with its label.
pub fn choice_filter(params: &Params, name: &str, label: &str, choices: &[(String, String)]) -> Markup {
    html! {
        label {
            span { (label) }
            select name=(name) { option value="" { "any" } (options(choices, params.get(name))) }
        }
    }
}

pub fn options(choices: &[(String, String)], chosen: &str) -> Markup {
    html! { @for (value, label) in choices { option value=(value) selected[value == chosen] { (label) } } }
}

pub fn choices<W: Word>(values: impl IntoIterator<Item = W>) -> Vec<(String, String)> {
    values.into_iter().map(|value| (value.code(), value.word())).collect()
}

/// The links to the first and to the next page of a list.
pub fn pager(params: &Params, path: &str, next_page_token: &str) -> Markup {
    html! {
        @if params.has("page") || !next_page_token.is_empty() {
            nav.pager aria-label="Pages" {
                @if params.has("page") { a.button href=(params.with("page", "").link(path)) { "First page" } }
                @if !next_page_token.is_empty() {
                    span.dim { "The list goes on." }
                    a.button rel="next" href=(params.with("page", next_page_token).link(path)) { "Next page" }
                }
            }
        }
    }
}

/// A part of a day's bar.
pub struct Stretch {
    pub start: DateTime<Utc>,
    pub end: DateTime<Utc>,
    pub class: String,
    pub label: String,
}

/// The day that starts at `midnight` as a bar, with a line at `now`.
pub fn day_bar(midnight: DateTime<Utc>, now: DateTime<Utc>, stretches: &[Stretch]) -> Markup {
    let percent = |length: chrono::TimeDelta| format!("{:.2}%", length.num_seconds() as f64 / 864.0);
    html! {
        svg.day role="img" aria-label="The day, from midnight to midnight" {
            @for Stretch { start, end, class, label } in stretches {
                rect class=(class) x=(percent(*start - midnight)) width=(percent(*end - *start)) height="100%" {
                    title { (start.format("%H:%M")) " to " (end.format("%H:%M")) ": " (label) }
                }
            }
            line.now x1=(percent(now - midnight)) x2=(percent(now - midnight)) y2="100%" {}
        }
    }
}

/// The scale under a [`day_bar`].
pub fn day_hours() -> Markup {
    html! { .hours aria-hidden="true" { @for hour in (0..24).step_by(4) { span { (format!("{hour:02}:00")) } } } }
}

/// Free-form JSON, indented.
pub fn object(object: &prost_types::Struct) -> Markup {
    let value = prost_types::value::Kind::StructValue(object.clone()).into();
    html! { pre { (format!("{:#}", npc_api::to_json(&value))) } }
}
