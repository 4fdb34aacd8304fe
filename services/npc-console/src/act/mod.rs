//! What a user can do to the world. Each act is one call, with a form of its own at `acts/NAME?id=SUBJECT`.
//!
//! The acts are listed in [`orders`], [`npc`] and [`world`]. Whether one is allowed is for the registry to say: its
//! button is only left out where the role or the subject's state makes a refusal certain.

mod form;
mod npc;
mod orders;
mod subject;
mod world;

use std::sync::LazyLock;

use axum::extract::Path;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Redirect, Response};
use maud::{Markup, html};
use npc_api::Write;
use uuid::Uuid;

use self::form::{Filled, Input};
pub use self::subject::Subject;
use self::subject::{Kind, Target};
use crate::frame::{self, Page};
use crate::params::{self, Params};
use crate::problem::{Problem, Result};
use crate::visit::Visit;

static ACTS: LazyLock<Vec<Act>> =
    LazyLock::new(|| [orders::acts(), npc::acts(), world::acts()].into_iter().flatten().collect());

type Encoder = Box<dyn Fn(&Filled<'_>) -> Result<Vec<u8>> + Send + Sync>;

struct Act {
    kind: Kind,
    /// Its name in links.
    name: &'static str,
    wording: Wording,
    inputs: Vec<Input>,
    /// It cannot be undone, so the user must confirm it.
    is_final: bool,
    suits: fn(Subject<'_>) -> bool,
    /// The path of its call.
    call: &'static str,
    encode: Encoder,
}

struct Wording {
    button: &'static str,
    /// What it will do.
    about: &'static str,
    done: &'static str,
}

impl Act {
    fn new<R: Write>(
        kind: Kind,
        name: &'static str,
        wording: Wording,
        inputs: Vec<Input>,
        request: fn(&Filled<'_>) -> Result<R>,
    ) -> Self {
        let encode: Encoder = Box::new(move |form| Ok(request(form)?.encode_to_vec()));
        Self { kind, name, wording, inputs, is_final: false, suits: |_| true, call: R::PATH, encode }
    }

    fn when(self, suits: fn(Subject<'_>) -> bool) -> Self {
        Self { suits, ..self }
    }

    fn for_good(self) -> Self {
        Self { is_final: true, ..self }
    }

    fn link(&self, subject_id: &str) -> String {
        params::link(&format!("acts/{}", self.name), "id", subject_id)
    }
}

fn find(name: &str) -> Result<&'static Act> {
    ACTS.iter().find(|act| act.name == name).ok_or_else(|| Problem::not_found("The console has no such act."))
}

/// What to tell the user after the act of this name.
pub fn done(name: &str) -> Option<&'static str> {
    find(name).ok().map(|act| act.wording.done)
}

/// Links to the acts that this user can do to the subject.
pub fn buttons(visit: &Visit, subject: Subject<'_>) -> Markup {
    let is_offered = |act: &&Act| act.kind == subject.kind() && visit.may(act.call) && (act.suits)(subject);
    html! {
        .acts {
            @for act in ACTS.iter().filter(is_offered) {
                a.button.danger[act.is_final && act.kind == Kind::Npc] href=(act.link(subject.id())) { (act.wording.button) }
            }
        }
    }
}

pub async fn ask(visit: Visit, Path(name): Path<String>) -> Result<Page> {
    let act = find(&name)?;
    let target = Target::load(&visit, act.kind).await?;
    // With the id in the form, sending it twice does the act once.
    let values = visit.params.with("request_id", &Uuid::new_v4().to_string());
    page(&visit, act, &target, &form::with_defaults(values, &act.inputs, &target), None).await
}

pub async fn perform(visit: Visit, Path(name): Path<String>, body: String) -> Result<Response> {
    let (act, values) = (find(&name)?, Params::parse(&body));
    let target = Target::load(&visit, act.kind).await?;
    match send(&visit, act, &target, &values).await {
        Ok(()) => {
            let back = params::link(&target.page, "done", act.name);
            Ok(Redirect::to(&format!("{}{back}", visit.root)).into_response())
        }
        Err(problem) => {
            let page = page(&visit, act, &target, &values, Some(&problem)).await?;
            Ok((StatusCode::UNPROCESSABLE_ENTITY, page).into_response())
        }
    }
}

async fn send(visit: &Visit, act: &Act, target: &Target, typed: &Params) -> Result<()> {
    if act.is_final && !typed.has("confirmed") {
        return Err(Problem::input("This cannot be undone. Tick the box to confirm it.".to_owned()));
    }
    let values = form::with_roster_ids(visit, &act.inputs, typed).await?;
    let request = (act.encode)(&Filled { values, inputs: &act.inputs, target })?;
    visit.client.exchange(act.call, request).await?;
    Ok(())
}

async fn page(
    visit: &Visit,
    act: &Act,
    target: &Target,
    values: &Params,
    problem: Option<&Problem>,
) -> Result<Page> {
    let inputs = form::render(visit, &act.inputs, target, values).await?;
    let back = if target.page.is_empty() { "." } else { &target.page };
    let content = html! {
        form.card.narrow.act #act method="post" action=(act.link(&target.id)) data-keep {
            p.dim { a href=(back) { (target.title) } }
            h1 { (act.wording.button) }
            p { (act.wording.about) }
            @if let Some(problem) = problem {
                p.refusal role="alert" {
                    b { (problem.title) } (problem.detail)
                    @if problem.is_outage() { " It may have been done. Sending this form again will not do it twice." }
                }
            } @else if !visit.may(act.call) {
                p.refusal { b { "Your role does not allow this" } "The registry will refuse it." }
            }
            input type="hidden" name="request_id" value=(values.get("request_id"));
            (inputs)
            @if act.is_final {
                label.check { input type="checkbox" name="confirmed" value="yes" required; "I know that this cannot be undone" }
            }
            .acts {
                button.primary.danger[act.is_final] { (act.wording.button) }
                a.button.quiet href=(back) { "Cancel" }
            }
        }
    };
    Ok(frame::page(visit, act.kind.section(), act.wording.button, content))
}
