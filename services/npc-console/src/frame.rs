//! What surrounds every page: the head, the menu and the clock.

use std::sync::Arc;

use axum::extract::State;
use axum::response::{Html, IntoResponse, Response};
use maud::{DOCTYPE, Markup, html};
use npc_api::Call;
use npc_api::v1::{Clock, ClockMode, ListAuditEntriesRequest};

use crate::act;
use crate::problem::Problem;
use crate::visit::{Shared, Visit};
use crate::words::{self, Word};

pub type Page = Html<String>;

/// The scheduler wakes each second, so a lag of less than this in wall time is no news.
const USUAL_LAG_SECONDS: f64 = 5.0;

/// An entry of the menu.
#[derive(Clone, Copy, PartialEq)]
pub enum Section {
    Galaxy,
    Npcs,
    Rosters,
    News,
    Audit,
}

const MENU: [(Section, &str, &str); 5] = [
    (Section::Galaxy, ".", "Galaxy"),
    (Section::Npcs, "npcs", "NPCs"),
    (Section::Rosters, "rosters", "Rosters"),
    (Section::News, "news", "News"),
    (Section::Audit, "audit", "Audit"),
];

pub fn page(visit: &Visit, section: Section, title: &str, content: Markup) -> Page {
    let is_shown = |entry| entry != Section::Audit || visit.may(ListAuditEntriesRequest::PATH);
    let bar = html! {
        nav aria-label="Sections" {
            @for (entry, link, label) in MENU.into_iter().filter(|(entry, ..)| is_shown(*entry)) {
                a href=(link) aria-current=[(entry == section).then_some("page")] { (label) }
            }
        }
        (clock(visit))
        span.caller title="The name and the role of your token" {
            (visit.caller.name) " · " (visit.caller.role().word())
        }
    };
    let content = html! {
        @if let Some(done) = act::done(visit.params.get("done")) { p.toast #done role="status" { (done) } }
        (content)
    };
    document(&visit.root, title, bar, content)
}

/// Gives a [`Problem`] its page.
pub async fn around_problems(State(shared): State<Arc<Shared>>, response: Response) -> Response {
    match response.extensions().get::<Problem>() {
        Some(problem) => {
            (problem.status, document(&shared.root, problem.title, html! {}, html! { (problem) }))
                .into_response()
        }
        None => response,
    }
}

fn document(root: &str, title: &str, bar: Markup, content: Markup) -> Page {
    let document = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                base href=(root);
                title { (title) " · NPC console" }
                link rel="icon" href="assets/icon.svg";
                link rel="stylesheet" href="assets/console.css";
                script defer src="assets/idiomorph.js" {}
                script type="module" src="assets/page.js" {}
            }
            body {
                header.bar {
                    a.brand href="." { img src="assets/icon.svg" alt="" width="26" height="26"; "NPC console" }
                    (bar)
                }
                p #outage role="alert" hidden data-keep {}
                main { (content) }
            }
        }
    };
    Html(document.into_string())
}

fn clock(visit: &Visit) -> Markup {
    let clock = &visit.clock;
    html! {
        p.clock #clock title="World time, in UTC" {
            i.pulse.still[clock.mode() == ClockMode::Manual] {}
            span.dim { (visit.now.format("%a %-d %b %Y")) }
            b { (visit.now.format("%H:%M")) }
            span.tag { (pace(clock)) }
            @if let Some(lag) = worrying_lag(clock) { span.tag.warn { (words::span(lag)) " behind" } }
        }
    }
}

pub fn pace(clock: &Clock) -> String {
    match clock.mode() {
        ClockMode::Scaled => format!("{}×", clock.factor),
        ClockMode::Manual => "manual".to_owned(),
        ClockMode::Real | ClockMode::Unspecified => "real time".to_owned(),
    }
}

/// World seconds to a wall second.
pub fn rate(clock: &Clock) -> f64 {
    match clock.mode() {
        ClockMode::Scaled => clock.factor,
        ClockMode::Manual => 0.0,
        ClockMode::Real | ClockMode::Unspecified => 1.0,
    }
}

/// The scheduler's lag in world seconds, if it is more than a healthy one has.
pub fn worrying_lag(clock: &Clock) -> Option<i64> {
    let lag = clock.lag?.seconds;
    (lag as f64 > USUAL_LAG_SECONDS * rate(clock).max(1.0)).then_some(lag)
}
