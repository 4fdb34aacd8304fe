//! Locks the rows of regions. A transaction may choose not to wait for one, or not for long, so that its
//! caller can wait without a connection.

use std::time::Duration;

use diesel::prelude::*;
use npc_core::{Reason, RegionId};

use crate::loader::uuids;
use crate::rows::RegionRow;
use crate::schema::regions;
use crate::sql::sql;
use crate::{Error, Result, Target, Tx};

impl Tx<'_> {
    /// Waits only this long for the first regions that it locks, and then fails with [`Error::Busy`].
    /// Later ones are waited for, since giving up would waste what has been done.
    pub fn limit_wait(&mut self, patience: Duration) {
        self.patience = Some(patience);
    }

    /// A region that has been deleted needs no waiting for.
    pub(crate) fn await_region(&mut self, id: RegionId, patience: Duration) -> Result<()> {
        self.limit_wait(patience);
        match self.lock_regions(&[id]) {
            Err(error) if error.reason() != Reason::NotFound => Err(error),
            _ => Ok(()),
        }
    }

    pub(crate) fn lock_region(&mut self, target: Target) -> Result<RegionRow> {
        let query = regions::table.filter(target.region()).select(RegionRow::as_select()).for_no_key_update();
        if self.patience.is_none() {
            return query.get_result(self.conn).optional()?.ok_or_else(|| target.not_found());
        }
        if let Some(row) = query.skip_locked().get_result(self.conn).optional()? {
            self.patience = None;
            return Ok(row);
        }
        let id = self.find_region(target)?.id.into();
        match self.lock_regions(&[id]) {
            Err(error) if error.reason() == Reason::NotFound => Err(target.not_found()),
            locked => locked?.pop().ok_or_else(|| target.not_found()),
        }
    }

    /// In order of id, which is the one order in which locks are waited for.
    pub(crate) fn lock_regions(&mut self, ids: &[RegionId]) -> Result<Vec<RegionRow>> {
        let Some(&first) = ids.first() else { return Ok(Vec::new()) };
        let wanted = regions::table.filter(regions::id.eq_any(uuids(ids))).order(regions::id);
        let wanted = wanted.select(RegionRow::as_select()).for_no_key_update();
        let patience = self.patience.take();
        let rows = match patience {
            None => wanted.load(self.conn)?,
            Some(Duration::ZERO) => wanted.skip_locked().load(self.conn)?,
            Some(patience) => {
                self.set_lock_timeout(patience)?;
                let rows = wanted.load(self.conn).map_err(|error| match Error::from(error) {
                    Error::Conflict(_) => Error::Busy(first),
                    other => other,
                })?;
                self.set_lock_timeout(Duration::ZERO)?;
                rows
            }
        };
        match ids.iter().find(|id| rows.binary_search_by_key(&id.0, |row| row.id).is_err()) {
            None => Ok(rows),
            Some(&skipped) if patience == Some(Duration::ZERO) => {
                self.find_region(Target::Region(skipped))?;
                Err(Error::Busy(skipped))
            }
            Some(&missing) => Err(Target::Region(missing).not_found()),
        }
    }

    /// Zero is no limit.
    fn set_lock_timeout(&mut self, time: Duration) -> Result<()> {
        sql!("SELECT set_config('lock_timeout', ?, true)", time.as_millis().to_string())
            .run(self.conn)
            .map(drop)
    }
}
