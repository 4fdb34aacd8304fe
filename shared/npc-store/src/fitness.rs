//! Whether the database is one that this process can work with.

use std::sync::atomic::{AtomicU64, Ordering};

use crate::sql::sql;
use crate::{Error, Result, Store};

impl Store {
    /// Fails if the server takes no writes, or if its schema has moved on. Reads alone notice
    /// neither, so each service asks every second or two.
    pub fn check_fitness(&self) -> Result<()> {
        self.glance(|tx| {
            tx.world()?;
            let is_read_only: bool =
                sql!("SELECT current_setting('transaction_read_only') = 'on'").row(tx.conn)?;
            if is_read_only {
                return Err(Error::ReadOnly(
                    "the server is a standby, or default_transaction_read_only is on".to_owned(),
                ));
            }
            Ok(())
        })
    }

    /// Fails if this role has a world, and `search_path` leads elsewhere. Migrating would then
    /// create an empty world there, which would hide the real one.
    pub fn check_search_path(&self) -> Result<()> {
        let (homes, current): (Vec<String>, Option<String>) = self.glance(|tx| {
            sql!(
                "SELECT ARRAY(SELECT schemaname::text FROM pg_tables
                              WHERE tablename = 'npc_characters' AND tableowner = current_user ORDER BY 1),
                     current_schema()::text"
            )
            .row(tx.conn)
        })?;
        match homes.first() {
            Some(home) if !current.is_some_and(|current| homes.contains(&current)) => {
                Err(Error::internal(format_args!(
                    "the world is in the schema {home:?}, which must come first in the role's search_path"
                )))
            }
            _ => Ok(()),
        }
    }

    /// How often work has failed for each cause that needs a person.
    pub fn refusals(&self) -> [(&'static str, u64); 3] {
        let Refusals { read_only, disk_full, newer_schema } = &self.refusals;
        [("read_only", read_only), ("disk_full", disk_full), ("newer_schema", newer_schema)]
            .map(|(cause, count)| (cause, count.load(Ordering::Relaxed)))
    }
}

#[derive(Default)]
pub(crate) struct Refusals {
    read_only: AtomicU64,
    disk_full: AtomicU64,
    newer_schema: AtomicU64,
}

impl Refusals {
    pub fn count(&self, error: &Error) {
        let count = match error {
            Error::ReadOnly(_) => &self.read_only,
            Error::DiskFull(_) => &self.disk_full,
            Error::SchemaTooNew(_) => &self.newer_schema,
            _ => return,
        };
        count.fetch_add(1, Ordering::Relaxed);
    }
}
