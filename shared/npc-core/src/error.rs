use std::fmt::{self, Display};

use strum::{IntoStaticStr, VariantArray};

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The input is wrong, in each of these ways.
    #[error("{}", .0.iter().map(Fault::to_string).collect::<Vec<_>>().join("; "))]
    Invalid(Vec<Fault>),
    /// The input is well formed, but does not fit the world as it is.
    #[error("{1}")]
    Refused(Reason, String),
    /// A rule broke a promise of ours, such as that it reads only what is loaded.
    #[error("a bug in the rules: {0}")]
    Bug(String),
    /// The [`Source`](crate::Source) failed.
    #[error(transparent)]
    Source(Box<dyn std::error::Error + Send + Sync>),
}

/// The stable name of an error. `errors.proto` explains each.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, strum::Display, IntoStaticStr, VariantArray,
)]
#[strum(serialize_all = "SCREAMING_SNAKE_CASE")]
pub enum Reason {
    InvalidInput,
    NotFound,
    AlreadyExists,
    EtagMismatch,
    RequestIdReused,
    HasDependants,
    InUse,
    NpcDead,
    NpcRetired,
    NpcInTransit,
    NpcEngaged,
    NpcHasNoSector,
    NpcNotStranded,
    NpcSetAside,
    NpcNotInEngagement,
    EngagementNotActive,
    PromotionPending,
    RosterMismatch,
    NoPath,
    LodgingFull,
    ShipTaken,
    ShipMismatch,
    LimitReached,
    ClockIsReal,
    ClockAhead,
    CursorExpired,
    Unauthenticated,
    PermissionDenied,
    Overloaded,
    DeadlineExceeded,
    Unavailable,
    Internal,
    RosterDamaged,
    NpcNotRespawning,
}

impl Reason {
    pub fn because(self, message: impl Display) -> Error {
        Error::Refused(self, message.to_string())
    }
}

impl Error {
    pub fn invalid(field: &str, problem: impl Display) -> Self {
        Self::Invalid(vec![Fault { field: field.to_owned(), problem: problem.to_string() }])
    }

    pub fn not_found(what: &str, id: impl Display) -> Self {
        Reason::NotFound.because(format_args!("there is no {what} {id}"))
    }

    /// The same error, about the input that stands at `path` in a larger one.
    #[must_use]
    pub fn under(self, path: &str) -> Self {
        let Self::Invalid(faults) = self else { return self };
        let nest = |Fault { field, problem }| Fault {
            field: if field.is_empty() { path.to_owned() } else { format!("{path}.{field}") },
            problem,
        };
        Self::Invalid(faults.into_iter().map(nest).collect())
    }

    pub fn reason(&self) -> Reason {
        match self {
            Self::Invalid(_) => Reason::InvalidInput,
            Self::Refused(reason, _) => *reason,
            Self::Bug(_) | Self::Source(_) => Reason::Internal,
        }
    }
}

/// One thing wrong with one field.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fault {
    pub field: String,
    pub problem: String,
}

impl Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.field.is_empty() {
            f.write_str(&self.problem)
        } else {
            write!(f, "{}: {}", self.field, self.problem)
        }
    }
}
