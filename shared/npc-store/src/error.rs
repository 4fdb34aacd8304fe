use diesel::result::{DatabaseErrorKind, Error as DieselError};
use npc_core::{Reason, RegionId};

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The request was refused. This is the only kind whose text is fit for callers.
    #[error(transparent)]
    Rule(npc_core::Error),
    #[error("the database is out of reach: {0}")]
    Unavailable(String),
    #[error("the database is read-only: {0}")]
    ReadOnly(String),
    #[error("the database's disk is full: {0}")]
    DiskFull(String),
    #[error("the database is short of memory or another resource: {0}")]
    Exhausted(String),
    #[error("the database URL is not valid: {0}")]
    BadUrl(String),
    #[error("the deadline passed")]
    DeadlineExceeded,
    /// It lost a race with another transaction, and is tried again.
    #[error("conflict with another transaction: {0}")]
    Conflict(String),
    /// Nothing was done, because the transaction had chosen not to wait.
    #[error("another transaction holds region {0}")]
    Busy(RegionId),
    #[error("the memory budget has no room for it")]
    NoRoom,
    #[error("the database's schema is newer than this release knows (migration {0}); upgrade this binary")]
    SchemaTooNew(String),
    #[error("stored JSON cannot be processed: {0}")]
    Unreadable(String),
    #[error("{0}")]
    Internal(String),
}

impl Error {
    pub(crate) fn internal(problem: impl std::fmt::Display) -> Self {
        Self::Internal(problem.to_string())
    }

    pub fn reason(&self) -> Reason {
        match self {
            Self::Rule(error) => error.reason(),
            Self::Unavailable(_)
            | Self::ReadOnly(_)
            | Self::DiskFull(_)
            | Self::Exhausted(_)
            | Self::Conflict(_)
            | Self::Busy(_)
            | Self::SchemaTooNew(_) => Reason::Unavailable,
            Self::NoRoom => Reason::Overloaded,
            Self::DeadlineExceeded => Reason::DeadlineExceeded,
            Self::BadUrl(_) | Self::Unreadable(_) | Self::Internal(_) => Reason::Internal,
        }
    }
}

impl From<npc_core::Error> for Error {
    fn from(error: npc_core::Error) -> Self {
        match error {
            npc_core::Error::Source(inner) => inner.downcast().map_or_else(Self::internal, |own| *own),
            bug @ npc_core::Error::Bug(_) => Self::internal(bug),
            refusal => Self::Rule(refusal),
        }
    }
}

impl From<Error> for npc_core::Error {
    fn from(error: Error) -> Self {
        if let Error::Rule(refusal) = error { refusal } else { Self::Source(Box::new(error)) }
    }
}

impl From<serde_json::Error> for Error {
    fn from(error: serde_json::Error) -> Self {
        Self::Unreadable(error.to_string())
    }
}

impl From<DieselError> for Error {
    fn from(error: DieselError) -> Self {
        Self::from(&error)
    }
}

impl From<&DieselError> for Error {
    fn from(error: &DieselError) -> Self {
        let (kind, info) = match error {
            DieselError::DatabaseError(kind, info) => (kind, info),
            // Diesel looks an enum type up on first use, and gives only this if that statement fails.
            DieselError::SerializationError(cause)
                if cause.to_string().contains("Failed to find a type oid") =>
            {
                return Self::Unavailable(error.to_string());
            }
            _ => return Self::internal(error),
        };
        let state = info.sqlstate().map(|state| state.to_string());
        match (kind, state.as_deref(), info.constraint_name()) {
            (.., Some("one_pilot_a_ship")) => {
                Reason::ShipTaken.because("the ship has a pilot already").into()
            }
            (.., Some("roster_ref_is_unique")) => {
                Reason::AlreadyExists.because("another region has that bang_roster_ref").into()
            }
            (.., Some("answered_requests_pkey")) => Self::Conflict(error.to_string()),
            (_, Some("42501"), _) => {
                Self::internal(format_args!("{error}; the role must own the database and its tables"))
            }
            // A cancelled statement: its timeout is the caller's deadline.
            (_, Some("57014"), _) => Self::DeadlineExceeded,
            // A serialization failure, a deadlock, or a lock that did not come in time.
            (_, Some("40001" | "40P01" | "55P03"), _) => Self::Conflict(error.to_string()),
            (DatabaseErrorKind::ReadOnlyTransaction, ..) => Self::ReadOnly(error.to_string()),
            (_, Some("53100"), _) => Self::DiskFull(error.to_string()),
            (_, Some(state), _) if state.starts_with("53") => Self::Exhausted(error.to_string()),
            // libpq's own errors have no state.
            (DatabaseErrorKind::ClosedConnection, ..) | (_, None, _) => Self::Unavailable(error.to_string()),
            // The connection, a shutdown, or a transaction that the server ended.
            (_, Some(state), _)
                if ["08", "57P", "25P03", "25P04"].iter().any(|class| state.starts_with(class)) =>
            {
                Self::Unavailable(error.to_string())
            }
            _ => Self::internal(error),
        }
    }
}
