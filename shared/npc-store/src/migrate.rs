use std::collections::BTreeSet;
use std::sync::LazyLock;
use std::time::Duration;

use diesel::connection::SimpleConnection;
use diesel::migration::MigrationSource;
use diesel::pg::Pg;
use diesel_migrations::{EmbeddedMigrations, MigrationHarness, embed_migrations};
use npc_core::{ClockSetting, Time};

use crate::sql::sql;
use crate::store::Lock;
use crate::{Call, Error, Result, Store};

const MIGRATIONS: EmbeddedMigrations = embed_migrations!("../../migrations");
const LONGEST_MIGRATION: Duration = Duration::from_secs(3600);

static VERSIONS: LazyLock<BTreeSet<String>> = LazyLock::new(|| {
    let known = MigrationSource::<Pg>::migrations(&MIGRATIONS).expect("embedded migrations are always there");
    known.iter().map(|migration| migration.name().version().to_string()).collect()
});

/// Fails if a later release has applied this migration.
pub(crate) fn require_known(version: String) -> Result<()> {
    if VERSIONS.contains(&version) { Ok(()) } else { Err(Error::SchemaTooNew(version)) }
}

/// How a world begins. A database that has one keeps it.
#[derive(Clone, Copy, Debug)]
pub struct Genesis {
    pub seed: Option<i64>,
    pub clock: ClockSetting,
    pub start: Option<Time>,
}

impl Store {
    /// Brings the schema up to date. Any number of processes may do so at once.
    pub fn migrate(&self, genesis: &Genesis) -> Result<()> {
        self.write(&Call::within(LONGEST_MIGRATION), |tx| {
            let encoding: String = sql!("SELECT current_setting('server_encoding')").row(tx.conn)?;
            if encoding != "UTF8" {
                return Err(Error::internal(format_args!(
                    "the database's encoding is {encoding}, and must be UTF8"
                )));
            }
            // Diesel's migrations take no lock of their own.
            tx.lock(Lock::Migrations, 0)?;

            let failure = |error: Box<dyn std::error::Error + Send + Sync>| {
                error
                    .downcast::<diesel::result::Error>()
                    .map_or_else(Error::internal, |error| Error::from(*error))
            };
            let applied = tx.conn.applied_migrations().map_err(failure)?;
            applied.iter().map(ToString::to_string).try_for_each(require_known)?;
            if applied.len() < VERSIONS.len() {
                // A migration reads whole tables, and may think for a while between statements.
                tx.conn.batch_execute(
                    "SET LOCAL enable_seqscan = on; SET LOCAL enable_hashjoin = on; SET LOCAL idle_in_transaction_session_timeout = '5min'",
                )?;
                if !applied.is_empty() {
                    // Every write reads this table, and learns the schema's version with it.
                    tx.conn.batch_execute("LOCK TABLE world, regions")?;
                }
                let done = tx.conn.run_pending_migrations(MIGRATIONS).map_err(failure)?;
                let done: Vec<_> = done.iter().map(ToString::to_string).collect();
                tx.conn.batch_execute("SET LOCAL enable_seqscan = off; SET LOCAL enable_hashjoin = off")?;
                crate::upgrade::convert(tx, &done)?;
                done.iter().for_each(|version| tracing::info!(%version, "applied a migration"));
            }
            // Diesel sets it for the session after each migration, which a pooler would hand on to others.
            tx.conn.batch_execute("RESET search_path")?;
            tx.save_built_in_schedules()?;
            tx.create_world(genesis)
        })
    }
}
