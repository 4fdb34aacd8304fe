//! Why a page cannot be shown or an act be done, in words for the user.

use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use maud::html;
use tonic::{Code, Status};

pub type Result<T, E = Problem> = std::result::Result<T, E>;

#[derive(Clone, Debug)]
pub struct Problem {
    pub status: StatusCode,
    pub title: &'static str,
    /// The registry's own words, if it refused.
    pub detail: String,
}

impl Problem {
    pub fn input(detail: String) -> Self {
        Status::invalid_argument(detail).into()
    }

    pub fn not_found(detail: &str) -> Self {
        Status::not_found(detail).into()
    }

    /// A call may or may not have arrived.
    pub fn is_outage(&self) -> bool {
        self.status == StatusCode::SERVICE_UNAVAILABLE
    }
}

impl From<Status> for Problem {
    fn from(refusal: Status) -> Self {
        let (status, title) = match refusal.code() {
            Code::NotFound => (StatusCode::NOT_FOUND, "Not found"),
            Code::InvalidArgument | Code::OutOfRange => (StatusCode::BAD_REQUEST, "That cannot be used"),
            Code::PermissionDenied => (StatusCode::FORBIDDEN, "Your role does not allow this"),
            Code::Unauthenticated => (StatusCode::FORBIDDEN, "The registry does not know your token"),
            Code::FailedPrecondition | Code::Aborted | Code::AlreadyExists => {
                (StatusCode::CONFLICT, "Refused")
            }
            Code::Unimplemented => (StatusCode::BAD_GATEWAY, "The registry is older than this console"),
            // The registry gives every failure a reason, so one without is a broken connection.
            Code::Internal if npc_api::reason_of(&refusal).is_some() => {
                (StatusCode::BAD_GATEWAY, "The registry failed")
            }
            _ => (StatusCode::SERVICE_UNAVAILABLE, "The registry is out of reach"),
        };
        Self { status, title, detail: refusal.message().to_owned() }
    }
}

/// A response with no body yet: [`crate::frame::around_problems`] makes the page.
impl IntoResponse for Problem {
    fn into_response(self) -> Response {
        (self.status, axum::Extension(self)).into_response()
    }
}

impl maud::Render for Problem {
    fn render(&self) -> maud::Markup {
        html! {
            section.card.narrow.problem {
                h1 { (self.title) }
                p { (self.detail) }
                @if self.is_outage() {
                    p.dim { "This page keeps trying, and comes back by itself." }
                } @else {
                    p { a href="." { "Back to the galaxy" } }
                }
            }
        }
    }
}

pub async fn no_such_page() -> Problem {
    Problem::not_found("The console has no such page.")
}
