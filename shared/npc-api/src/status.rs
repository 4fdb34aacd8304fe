//! The one place where an error becomes a gRPC status.

use std::collections::HashMap;

use npc_core::{Error, Fault, Reason, Vocabulary};
use tonic::{Code, Status};
use tonic_types::{ErrorDetails, StatusExt};

const DOMAIN: &str = "npc.v1";
/// A status travels in headers, which common clients cap at 8 KiB in all.
const MESSAGE_BYTES: usize = 600;
const VIOLATION_BYTES: usize = 3_600;
const PROBLEM_BYTES: usize = 240;

fn code(reason: Reason) -> Code {
    match reason {
        Reason::InvalidInput | Reason::RequestIdReused => Code::InvalidArgument,
        Reason::NotFound => Code::NotFound,
        Reason::AlreadyExists => Code::AlreadyExists,
        Reason::EtagMismatch => Code::Aborted,
        Reason::HasDependants
        | Reason::InUse
        | Reason::NpcDead
        | Reason::NpcRetired
        | Reason::NpcInTransit
        | Reason::NpcEngaged
        | Reason::NpcHasNoSector
        | Reason::NpcNotStranded
        | Reason::NpcNotRespawning
        | Reason::NpcSetAside
        | Reason::NpcNotInEngagement
        | Reason::EngagementNotActive
        | Reason::PromotionPending
        | Reason::RosterMismatch
        | Reason::RosterDamaged
        | Reason::NoPath
        | Reason::LodgingFull
        | Reason::ShipTaken
        | Reason::ShipMismatch
        | Reason::LimitReached
        | Reason::ClockIsReal
        | Reason::ClockAhead => Code::FailedPrecondition,
        Reason::CursorExpired => Code::OutOfRange,
        Reason::Unauthenticated => Code::Unauthenticated,
        Reason::PermissionDenied => Code::PermissionDenied,
        Reason::Overloaded => Code::ResourceExhausted,
        Reason::DeadlineExceeded => Code::DeadlineExceeded,
        Reason::Unavailable => Code::Unavailable,
        Reason::Internal => Code::Internal,
    }
}

/// Cuts text short, and defuses any control characters that it quotes from the request.
fn clip(text: &str, bytes: usize) -> String {
    let kept = &text[..text.floor_char_boundary(bytes)];
    kept.replace(char::is_control, "\u{fffd}") + if kept.len() < text.len() { "..." } else { "" }
}

pub fn to_status(error: &Error) -> Status {
    let (mut details, mut metadata) = (ErrorDetails::new(), HashMap::new());
    let message = match error {
        Error::Invalid(faults) => {
            let mut bytes = 0;
            for (index, fault) in faults.iter().enumerate() {
                let (field, problem) =
                    (clip(&fault.field, PROBLEM_BYTES), clip(&fault.problem, PROBLEM_BYTES));
                bytes += field.len() + problem.len() + 8;
                if bytes > VIOLATION_BYTES {
                    metadata.insert("omitted_violations".to_owned(), (faults.len() - index).to_string());
                    break;
                }
                details.add_bad_request_violation(field, problem);
            }
            faults
                .iter()
                .take(20)
                .map(|fault| clip(&fault.to_string(), PROBLEM_BYTES))
                .collect::<Vec<_>>()
                .join("; ")
        }
        Error::Refused(_, message) => message.clone(),
        Error::Bug(_) | Error::Source(_) => "the server failed, and has logged why".to_owned(),
    };
    details.set_error_info(error.reason().as_str(), DOMAIN, metadata);
    Status::with_error_details(code(error.reason()), clip(&message, MESSAGE_BYTES), details)
}

pub fn reason_of(status: &Status) -> Option<Reason> {
    Reason::parse(&status.get_details_error_info()?.reason).ok()
}

pub fn faults_of(status: &Status) -> Vec<Fault> {
    let violations =
        status.get_details_bad_request().map(|details| details.field_violations).unwrap_or_default();
    violations
        .into_iter()
        .map(|violation| Fault { field: violation.field, problem: violation.description })
        .collect()
}
