//! Keeps the database from growing without bound, and its plans from going stale.

use std::time::Duration;

use diesel::connection::SimpleConnection;

use crate::sql::sql;
use crate::{Call, Result, Store, Tx};

const ROWS_A_PASS: i64 = 5_000;
const DEAD_REGION_ROWS: i64 = 2_000;
const LONGEST_PASS: Duration = Duration::from_secs(60);

/// How long things are kept, in wall time.
#[derive(Clone, Copy, Debug)]
pub struct Retention {
    /// Also for ended engagements.
    pub events: Duration,
    pub event_bytes: u64,
    pub answers: Duration,
    pub news: Duration,
    pub audit: Duration,
}

impl Store {
    /// Deleting the oldest rows frees whole pages, which autovacuum hands back to the same tables.
    pub fn prune(&self, retention: &Retention) -> Result<()> {
        while self.prune_some(retention)? {}
        let prune_history = |tx: &mut Tx<'_>| tx.prune_history(retention.news, retention.audit, ROWS_A_PASS);
        while self.write(&Call::within(LONGEST_PASS), prune_history)? {}
        self.write(&Call::within(LONGEST_PASS), |tx| tx.world().and_then(|_| tx.sweep_schedules()))
    }

    /// Deletes a bounded number of expired rows, and says whether there may be more.
    fn prune_some(&self, retention: &Retention) -> Result<bool> {
        let (events, answers) = (retention.events.as_secs_f64(), retention.answers.as_secs_f64());
        self.write(&Call::within(LONGEST_PASS), |tx| {
            tx.world()?;
            // Always a prefix, so that a cursor that is still held has lost nothing after it. The
            // newest expired row stays, for the cursors at its end, which have missed nothing.
            let log = sql!(
                "WITH head AS (SELECT position, end_offset FROM event_log ORDER BY position DESC LIMIT 1)
                 DELETE FROM event_log WHERE position < (
                     SELECT max(oldest.position)
                     FROM head, (SELECT position, end_offset, written_at FROM event_log ORDER BY position LIMIT ?) oldest
                     WHERE oldest.position < head.position
                         AND (oldest.written_at < now() - make_interval(secs => ?) OR oldest.end_offset < head.end_offset - ?))",
                ROWS_A_PASS, events, i64::try_from(retention.event_bytes).unwrap_or(i64::MAX)
            );
            let ended = sql!(
                "DELETE FROM engagements WHERE id = ANY(ARRAY(
                     SELECT id FROM engagements WHERE due_at IS NULL AND written_at < now() - make_interval(secs => ?)
                     LIMIT ? FOR UPDATE SKIP LOCKED))",
                events, ROWS_A_PASS
            );
            let answered = sql!(
                "DELETE FROM answered_requests WHERE request_id = ANY(ARRAY(
                     SELECT request_id FROM answered_requests WHERE written_at < now() - make_interval(secs => ?)
                     LIMIT ? FOR UPDATE SKIP LOCKED))",
                answers, ROWS_A_PASS
            );
            Ok([log.run(tx.conn)? + 1, ended.run(tx.conn)?, answered.run(tx.conn)?].contains(&(ROWS_A_PASS as usize)))
        })
    }

    /// Every search for due work walks the dead entries of `regions_due`, and a busy world makes
    /// thousands a second, while autovacuum comes once a minute. `left` is how many the last vacuum
    /// could not remove: behind an old snapshot, the next waits until they have doubled.
    pub fn vacuum_regions(&self, left: &mut i64) -> Result<()> {
        self.outside_a_transaction(|tx| {
            let count = |conn: &mut _| {
                sql!("SELECT pg_stat_get_dead_tuples(r), pg_stat_get_vacuum_count(r) FROM CAST('regions' AS regclass) r")
                    .row::<(i64, i64)>(conn)
            };
            let (dead, vacuums) = count(tx.conn)?;
            *left = dead.min(*left);
            if dead > DEAD_REGION_ROWS + 2 * *left {
                tx.conn.batch_execute("VACUUM (SKIP_LOCKED, INDEX_CLEANUP ON, TRUNCATE OFF) regions")?;
                // One that was skipped for a lock says nothing about what can be removed.
                let (still_dead, vacuums_now) = count(tx.conn)?;
                if vacuums_now > vacuums {
                    *left = still_dead;
                }
            }
            Ok(())
        })
    }

    /// Analyses the tables that have doubled since they last were. Autovacuum would get there too,
    /// but for up to a minute after a large import, prepared plans would go on scanning them.
    /// A small sample is enough to end that.
    pub fn refresh_statistics(&self) -> Result<()> {
        let grown: Vec<String> = self.glance(|tx| {
            sql!(
                "SELECT oid::regclass::text FROM pg_class
                 WHERE oid = ANY('{npc_characters, npc_positions, regions, sector_runs, stations, npc_rosters, npc_barracks,
                     outlaw_bases, npc_vacancies, engagements, npc_death_log, event_log, news, audit_entries, audit_subjects,
                     content_definitions, schedules}'::regclass[])
                 AND pg_relation_size(oid) / current_setting('block_size')::integer > 2 * relpages + 16"
            )
            .rows(tx.conn)
        })?;
        let analyse = |table: &String| {
            self.write(&Call::within(LONGEST_PASS), |tx| {
                Ok(tx.conn.batch_execute(&format!(
                    "SET LOCAL default_statistics_target = 10; ANALYZE (SKIP_LOCKED) {table}"
                ))?)
            })
        };
        grown.iter().try_for_each(analyse)
    }
}
