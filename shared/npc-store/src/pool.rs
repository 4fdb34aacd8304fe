//! Connections to whichever listed server takes writes. One that has failed is dropped, and all are
//! once their server turns read-only.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use diesel::connection::InstrumentationEvent;
use diesel::r2d2::R2D2Connection;
use diesel::{Connection, PgConnection};
use npc_core::Reason;
use parking_lot::Mutex;
use r2d2::PooledConnection;

use crate::sql::sql;
use crate::url::DatabaseUrl;
use crate::{Error, Result};

const CHECKOUT_TIMEOUT: Duration = Duration::from_secs(2);
/// While no server takes writes, this is how often the connections are made again to look for one.
const SEEK_EVERY: Duration = Duration::from_secs(1);

#[derive(Clone)]
pub struct PoolSettings {
    /// A libpq URL or key-value string.
    pub url: String,
    /// Holds the same URL with the current user and password, and is read for each new connection.
    pub credentials_file: Option<PathBuf>,
    pub size: u32,
    /// The database ends a transaction that has been silent this long, which frees a frozen process's locks.
    pub idle_timeout: Duration,
}

pub(crate) struct Pool {
    links: r2d2::Pool<Manager>,
    shared: Arc<Shared>,
}

/// What the pool's users share with the threads that connect.
struct Shared {
    url: DatabaseUrl,
    credentials_file: Option<PathBuf>,
    statements: AtomicU64,
    /// Why the last attempt to connect failed, if it did.
    failure: Mutex<Option<Error>>,
    /// A connection that was opened before this is not used again.
    opened_since: Mutex<Instant>,
}

pub(crate) struct Link {
    pub conn: PgConnection,
    /// Statements with which each transaction undoes what this role or server has set to our harm.
    pub overrides: String,
    pub failed: bool,
    opened_at: Instant,
    passing_failure: Arc<Mutex<Option<Error>>>,
}

impl Link {
    /// Why a statement has failed since this was last asked, if a retry could cure that. Diesel hides
    /// the cause when the statement was a migration's.
    pub fn take_passing_failure(&self) -> Option<Error> {
        self.passing_failure.lock().take()
    }
}

impl Pool {
    /// Connects in the background.
    pub fn open(settings: &PoolSettings) -> Self {
        let shared = Arc::new(Shared {
            url: DatabaseUrl::new(&settings.url),
            credentials_file: settings.credentials_file.clone(),
            statements: AtomicU64::new(0),
            failure: Mutex::new(None),
            opened_since: Mutex::new(Instant::now()),
        });
        let links = r2d2::Pool::builder()
            .max_size(settings.size)
            .min_idle(Some(1))
            // A ping would double the round trips of a read. A dead connection fails once instead, and is replaced.
            .test_on_check_out(false)
            .connection_timeout(CHECKOUT_TIMEOUT)
            .error_handler(Box::new(LogErrors))
            .build_unchecked(Manager(shared.clone()));
        Self { links, shared }
    }

    pub fn get(&self) -> Result<PooledConnection<Manager>> {
        loop {
            let mut link = self.links.get().map_err(|timeout| {
                self.shared
                    .failure
                    .lock()
                    .as_ref()
                    .map_or_else(|| Error::Unavailable(timeout.to_string()), copy)
            })?;
            if link.opened_at >= *self.shared.opened_since.lock() {
                return Ok(link);
            }
            link.failed = true;
        }
    }

    /// Gives up every connection, since reads from a server that is no longer the primary would be stale.
    pub fn seek_a_writable_server(&self) {
        let mut opened_since = self.shared.opened_since.lock();
        if opened_since.elapsed() >= SEEK_EVERY {
            *opened_since = Instant::now();
        }
    }

    pub fn statement_count(&self) -> u64 {
        self.shared.statements.load(Ordering::Relaxed)
    }

    pub fn size(&self) -> u32 {
        self.links.max_size()
    }

    pub fn state(&self) -> r2d2::State {
        self.links.state()
    }
}

pub(crate) struct Manager(Arc<Shared>);

impl Manager {
    fn open_link(&self) -> Result<Link> {
        let opened_at = Instant::now();
        let renewed =
            self.0.credentials_file.as_deref().map(|file| self.0.url.renewed_from(file)).transpose()?;
        let url = renewed.as_ref().unwrap_or(&self.0.url);
        let connect_to =
            |kind| PgConnection::establish(&url.seeking(kind)).map_err(|error| url.explain(error));
        let mut conn = match connect_to("read-write") {
            // A primary that has been made read-only, as managed ones are when full, can still serve reads.
            Err(Error::ReadOnly(_)) => connect_to("primary")?,
            outcome => outcome?,
        };
        let overrides = overrides(&mut conn)?;
        let passing_failure = Arc::new(Mutex::new(None));
        let (shared, noted) = (self.0.clone(), passing_failure.clone());
        conn.set_instrumentation(move |event: InstrumentationEvent<'_>| match event {
            InstrumentationEvent::StartQuery { .. } => {
                shared.statements.fetch_add(1, Ordering::Relaxed);
            }
            InstrumentationEvent::FinishQuery { error: Some(error), .. } => {
                let error = Error::from(error);
                if error.reason() == Reason::Unavailable {
                    *noted.lock() = Some(error);
                }
            }
            _ => {}
        });
        Ok(Link { conn, overrides, failed: false, opened_at, passing_failure })
    }
}

/// These two cannot be set blindly: a stricter `synchronous_commit` must stay, and
/// `transaction_timeout` is unknown before PostgreSQL 17.
fn overrides(conn: &mut PgConnection) -> Result<String> {
    let (may_lose_commits, limits_transactions): (bool, bool) = sql!(
        "SELECT current_setting('synchronous_commit') = 'off',
             coalesce(current_setting('transaction_timeout', true), '0') <> '0'"
    )
    .row(conn)?;
    let overrides = [
        may_lose_commits.then_some("SET LOCAL synchronous_commit = on;"),
        limits_transactions.then_some("SET LOCAL transaction_timeout = 0;"),
    ];
    Ok(overrides.into_iter().flatten().collect())
}

/// One failure to connect is told to all who wait for a connection.
fn copy(failure: &Error) -> Error {
    match failure {
        Error::BadUrl(text) => Error::BadUrl(text.clone()),
        Error::ReadOnly(text) => Error::ReadOnly(text.clone()),
        Error::Unavailable(text) => Error::Unavailable(text.clone()),
        other => Error::Unavailable(other.to_string()),
    }
}

impl r2d2::ManageConnection for Manager {
    type Connection = Link;
    type Error = Error;

    fn connect(&self) -> Result<Link> {
        let outcome = self.open_link();
        *self.0.failure.lock() = outcome.as_ref().err().map(copy);
        outcome
    }

    fn is_valid(&self, link: &mut Link) -> Result<()> {
        Ok(link.conn.ping()?)
    }

    fn has_broken(&self, link: &mut Link) -> bool {
        link.failed || link.conn.is_broken()
    }
}

#[derive(Debug)]
struct LogErrors;

impl r2d2::HandleError<Error> for LogErrors {
    fn handle_error(&self, error: Error) {
        tracing::warn!(%error, "cannot connect");
    }
}
