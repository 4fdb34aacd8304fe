//! Transactions.

use std::sync::Arc;
use std::time::{Duration, Instant};

use diesel::PgConnection;
use diesel::connection::{AnsiTransactionManager, TransactionManager};

use crate::cache::Caches;
use crate::fitness::Refusals;
use crate::history::History;
use crate::log::Outbox;
use crate::pool::{Pool, PoolSettings};
use crate::{Account, Error, Result, World};

const CONFLICT_RETRIES: u32 = 3;
/// Its record, its motion, its event and what the audit trail remembers of it.
const BYTES_A_NEW_NPC: usize = 5_000;
const LONGEST_SINGLE_READ: Duration = Duration::from_secs(30);

/// Our statements all have an index to use, but a plan made while a table was small would scan it
/// for long after it has grown. None is long enough to repay compiling or parallel workers.
/// These are set per transaction, which a connection pooler allows.
const PLANNER: &str =
    "SET LOCAL enable_seqscan = off; SET LOCAL jit = off; SET LOCAL max_parallel_workers_per_gather = 0;";
/// The statements of a command or a tick look rows up by key, whatever the values.
const KEYED_PLANNER: &str = "SET LOCAL plan_cache_mode = force_generic_plan; SET LOCAL enable_hashjoin = off; SET LOCAL enable_mergejoin = off;";

/// The first halves of the advisory locks' keys. All are held to the end of a transaction, never by a session.
#[derive(Clone, Copy)]
pub(crate) enum Lock {
    Migrations = 0x6e70_6300,
    Request,
    Content,
    SectorNumbers,
    Log,
    Schedules,
}

/// Who wants some work done, and by when.
#[derive(Clone, Debug)]
pub struct Call {
    pub deadline: Instant,
    /// Named in the events of a write.
    pub caller: Option<Arc<str>>,
    pub memory: Arc<Account>,
}

impl Call {
    pub fn within(time: Duration) -> Self {
        Self::until(Instant::now() + time)
    }

    pub(crate) fn until(deadline: Instant) -> Self {
        Self { deadline, caller: None, memory: Arc::default() }
    }

    pub(crate) fn time_left(&self) -> Result<Duration> {
        self.deadline.checked_duration_since(Instant::now()).ok_or(Error::DeadlineExceeded)
    }
}

pub struct Store {
    pool: Pool,
    pub(crate) idle_timeout: Duration,
    pub(crate) refusals: Refusals,
    caches: Caches,
    keeps_history: bool,
}

/// One connection, for the length of one piece of work.
pub struct Tx<'a> {
    pub(crate) conn: &'a mut PgConnection,
    overrides: &'a str,
    pub(crate) caches: &'a Caches,
    pub(crate) outbox: Outbox,
    pub(crate) history: History,
    pub(crate) world: Option<World>,
    /// How long it will wait for its first regions, if not until its deadline.
    pub(crate) patience: Option<Duration>,
    pub(crate) memory: Account,
    discarded: bool,
}

impl Tx<'_> {
    /// Rolls back at the end, though the work succeeds.
    pub fn discard(&mut self) {
        self.discarded = true;
    }

    /// Charges the call for so many NPCs, before they are made.
    pub fn make_room_for(&self, npcs: usize) -> Result<()> {
        self.memory.charge(npcs.min(npc_core::limits::NPCS_A_REGION as usize) * BYTES_A_NEW_NPC)
    }

    /// Once a later release has migrated the database, our statements can fail in any way.
    fn blame_a_newer_schema(&mut self, error: Error) -> Error {
        if !matches!(error, Error::Internal(_) | Error::Unreadable(_)) {
            return error;
        }
        self.world = None;
        self.world().err().filter(|cause| matches!(cause, Error::SchemaTooNew(_))).unwrap_or(error)
    }

    pub(crate) fn lock(&mut self, lock: Lock, key: i32) -> Result<()> {
        crate::sql::sql!("SELECT pg_advisory_xact_lock(?, ?)", lock as i32, key).run(self.conn).map(drop)
    }
}

impl Store {
    /// Connects when first used.
    pub fn new(settings: &PoolSettings) -> Self {
        Self {
            pool: Pool::open(settings),
            idle_timeout: settings.idle_timeout,
            refusals: Refusals::default(),
            caches: Caches::new(),
            keeps_history: true,
        }
    }

    /// Writes no news and no audit trail. It is the baseline against which the benchmark measures both.
    #[must_use]
    pub fn without_history(self) -> Self {
        Self { keeps_history: false, ..self }
    }

    /// Commits the work with its events, or neither. The work may be run again after a deadlock.
    pub fn write<T>(&self, call: &Call, mut work: impl FnMut(&mut Tx<'_>) -> Result<T>) -> Result<T> {
        let mut conflicts = 0;
        loop {
            match self.transaction(
                call,
                &format!("BEGIN ISOLATION LEVEL READ COMMITTED; {KEYED_PLANNER}"),
                &mut work,
            ) {
                Err(Error::Conflict(_)) if conflicts < CONFLICT_RETRIES => conflicts += 1,
                outcome => return outcome,
            }
        }
    }

    /// Reads from one snapshot, and blocks nobody.
    pub fn read<T>(&self, call: &Call, mut work: impl FnMut(&mut Tx<'_>) -> Result<T>) -> Result<T> {
        self.transaction(call, "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY;", &mut work)
    }

    /// For a single short statement, which a transaction would make three round trips.
    pub fn glance<T>(&self, mut work: impl FnMut(&mut Tx<'_>) -> Result<T>) -> Result<T> {
        match self.outside_a_transaction(&mut work) {
            // The role's own timeouts have ended it, and only a transaction can set those aside.
            Err(Error::DeadlineExceeded | Error::Conflict(_)) => {
                self.read(&Call::within(LONGEST_SINGLE_READ), work)
            }
            outcome => outcome,
        }
    }

    /// For work that is safe to repeat.
    pub(crate) fn outside_a_transaction<T>(
        &self,
        mut work: impl FnMut(&mut Tx<'_>) -> Result<T>,
    ) -> Result<T> {
        self.with_connection(|tx| work(tx).map_err(|error| (error, true)))
    }

    /// How many statements this process has sent.
    pub fn statement_count(&self) -> u64 {
        self.pool.statement_count()
    }

    pub fn pool_size(&self) -> u32 {
        self.pool.size()
    }

    /// Connections that are in use, and that are idle.
    pub fn connections(&self) -> (u32, u32) {
        let state = self.pool.state();
        (state.connections - state.idle_connections, state.idle_connections)
    }

    fn transaction<T>(
        &self,
        call: &Call,
        begin: &str,
        work: &mut dyn FnMut(&mut Tx<'_>) -> Result<T>,
    ) -> Result<T> {
        self.with_connection(|tx| {
            tx.memory = call.memory.branch();
            let left =
                call.time_left().map_err(|error| (error, false))?.as_millis().clamp(1, i32::MAX as u128);
            let (idle, overrides) = (self.idle_timeout.as_millis(), tx.overrides);
            let begin = format!(
                "{begin} SET LOCAL statement_timeout = {left}; SET LOCAL lock_timeout = 0; {overrides} {PLANNER} \
                 SET LOCAL idle_in_transaction_session_timeout = {idle}; SET LOCAL tcp_user_timeout = {idle}"
            );
            AnsiTransactionManager::begin_transaction_sql(tx.conn, &begin)
                .map_err(|error| (Error::Unavailable(error.to_string()), true))?;
            let outcome = work(tx).and_then(|value| {
                if !tx.discarded {
                    call.time_left()?;
                    tx.write_history()?;
                    tx.append_events(call.caller.as_deref(), self.idle_timeout)?;
                }
                Ok(value)
            });
            let ended = match outcome {
                Ok(_) if !tx.discarded => AnsiTransactionManager::commit_transaction(tx.conn),
                _ => AnsiTransactionManager::rollback_transaction(tx.conn),
            };
            outcome.and_then(|value| Ok(ended.map(|()| value)?)).map_err(|error| (error, false))
        })
    }

    /// A failure comes with whether nothing can have happened, so that another connection may be tried.
    /// After the database restarts, every pooled connection fails once.
    pub(crate) fn with_connection<T>(
        &self,
        mut work: impl FnMut(&mut Tx<'_>) -> Result<T, (Error, bool)>,
    ) -> Result<T> {
        let mut spare = self.pool.size();
        let error = loop {
            let mut pooled = match self.pool.get() {
                Ok(pooled) => pooled,
                Err(error) => break error,
            };
            let link = &mut *pooled;
            let mut tx = Tx {
                conn: &mut link.conn,
                overrides: &link.overrides,
                caches: &self.caches,
                outbox: Outbox::default(),
                history: History::new(self.keeps_history),
                world: None,
                patience: None,
                memory: Account::default(),
                discarded: false,
            };
            let (error, may_retry) = match work(&mut tx) {
                Ok(value) => return Ok(value),
                Err((error, may_retry)) => (tx.blame_a_newer_schema(error), may_retry),
            };
            let error = match (error, link.take_passing_failure()) {
                (Error::Internal(_), Some(cause)) => cause,
                (error, _) => error,
            };
            link.failed = matches!(error, Error::Unavailable(_));
            if !(link.failed && may_retry && spare > 0) {
                break error;
            }
            spare -= 1;
        };
        if matches!(error, Error::ReadOnly(_)) {
            self.pool.seek_a_writable_server();
        }
        self.refusals.count(&error);
        Err(error)
    }
}
