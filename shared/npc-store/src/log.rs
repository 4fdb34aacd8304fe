//! The event log.
//!
//! A writer numbers its events last of all, under a lock that it holds until it has committed. So
//! numbers follow commit order with no gaps, and a reader that has seen one has seen all before it.
//! The lock is advisory rather than a counter row, whose dead versions would pile up behind an old
//! snapshot and slow every write.

use std::sync::Arc;
use std::time::Duration;

use diesel::prelude::*;
use npc_core::{Event, EventKind, Move, NpcId, Reason, RegionId};
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use crate::format::event::{self, Packer};
use crate::loader::uuids;
use crate::schedules::Schedules;
use crate::schema::event_log;
use crate::sql::sql;
use crate::store::Lock;
use crate::{Result, Tx};

/// A row is closed once its events take this much before compression.
const ROW_BYTES: usize = 128 * 1024;
const ROWS_A_READ: i64 = 500;
const BYTES_A_READ: i64 = 128 * 1024;
/// What PostgreSQL adds to a row, with its index entries.
const ROW_OVERHEAD_BYTES: i64 = 150;
/// Every writer waits for the holder of the log's lock, so a frozen one is ended sooner than others.
const LONGEST_IDLE_WITH_LOCK: Duration = Duration::from_secs(3);

/// A place in the log: after `seen` events of the row at `position`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Cursor {
    pub position: i64,
    pub token: i64,
    pub seen: i32,
}

/// Consecutive events of one region and one transaction.
#[derive(Debug)]
pub struct Chunk {
    position: i64,
    token: i64,
    event_count: i32,
    region_id: Option<Uuid>,
    pub caller: Option<String>,
    payload: Vec<u8>,
    schedules: Arc<Schedules>,
}

type ChunkRow = (i64, i64, i32, Option<Uuid>, Option<String>, Vec<u8>);

#[derive(Debug)]
pub struct LogPage {
    /// The sequence number of the last event before the cursor. The first chunk may start earlier.
    pub sequence: i64,
    pub chunks: Vec<Chunk>,
    pub end: Cursor,
    pub is_last: bool,
}

impl Chunk {
    pub fn region_id(&self) -> Option<RegionId> {
        self.region_id.map(RegionId)
    }

    /// The sequence number of the event before its first.
    pub fn sequence_before(&self) -> i64 {
        self.position - i64::from(self.event_count)
    }

    pub fn cursor_after(&self, seen: usize) -> Cursor {
        Cursor { position: self.position, token: self.token, seen: seen as i32 }
    }

    pub fn end(&self) -> Cursor {
        self.cursor_after(self.event_count as usize)
    }

    /// About how much memory it takes together with its events.
    pub fn bytes_decoded(&self) -> usize {
        256 + self.payload.len() + 2 * event::unpacked_bytes(&self.payload)
    }

    pub fn events(&self) -> Vec<Event> {
        event::unpack(&self.payload, self.event_count as usize, &self.schedules)
    }
}

/// A transaction's events, packed and waiting for their numbers.
#[derive(Default)]
pub(crate) struct Outbox {
    regions: Vec<Option<Uuid>>,
    /// `None` stands for the transaction's caller.
    callers: Vec<Option<Arc<str>>>,
    counts: Vec<i32>,
    payloads: Vec<Vec<u8>>,
    pub moves: usize,
    pub set_aside: Vec<NpcId>,
}

impl Outbox {
    pub fn push(&mut self, region: Option<RegionId>, events: Vec<Event>) -> Result<()> {
        self.push_for(None, region, events.into_iter())
    }

    pub fn push_for(
        &mut self,
        caller: Option<Arc<str>>,
        region: Option<RegionId>,
        events: impl ExactSizeIterator<Item = Event>,
    ) -> Result<()> {
        let (mut packer, total) = (Packer::default(), events.len());
        for (index, event) in events.enumerate() {
            self.set_aside.extend(event.npc_id().filter(|_| event.kind() == EventKind::NpcSetAside));
            self.moves += usize::from(matches!(event, Event::Move(Move { caught_up: false, .. })));
            packer.push(&event)?;
            if packer.bytes() >= ROW_BYTES || index + 1 == total {
                self.regions.push(region.map(Uuid::from));
                self.callers.push(caller.clone());
                self.counts.push(packer.count);
                self.payloads.push(std::mem::take(&mut packer).finish());
            }
        }
        Ok(())
    }
}

fn running_sums(sizes: impl Iterator<Item = i64>) -> Vec<i64> {
    let mut total = 0;
    let add = |size| {
        total += size;
        total
    };
    sizes.map(add).collect()
}

impl Tx<'_> {
    pub(crate) fn append_events(&mut self, caller: Option<&str>, idle_timeout: Duration) -> Result<()> {
        let Outbox { regions, callers, counts, payloads, .. } = &self.outbox;
        if counts.is_empty() {
            return Ok(());
        }
        let positions = running_sums(counts.iter().map(|&count| count.into()));
        let offsets = running_sums(payloads.iter().map(|payload| payload.len() as i64 + ROW_OVERHEAD_BYTES));
        let callers: Vec<_> = callers.iter().map(|own| own.as_deref().or(caller)).collect();
        let tokens: Vec<i64> = counts.iter().map(|_| rand::random()).collect();
        let idle = idle_timeout.min(LONGEST_IDLE_WITH_LOCK).as_millis().to_string();
        sql!(
            "SELECT pg_advisory_xact_lock(?, 0), set_config('idle_in_transaction_session_timeout', ?, true)",
            Lock::Log as i32,
            idle
        )
        .run(self.conn)?;
        // A statement of its own, so that its snapshot is taken after the lock is granted.
        sql!(
            "INSERT INTO event_log
             SELECT head.position + u.position, head.end_offset + u.end_offset, u.token, statement_timestamp(), u.count, u.region, u.caller, u.payload
             FROM (SELECT position, end_offset FROM event_log ORDER BY position DESC LIMIT 1) head,
                 unnest(?, ?, ?, ?, ?, ?, ?) u (position, end_offset, token, count, region, caller, payload)",
            positions, offsets, tokens, counts, regions, callers, payloads
        )
        .run(self.conn)
        .map(drop)
    }

    /// The end of the log.
    pub fn log_head(&mut self) -> Result<Cursor> {
        let newest = event_log::table.order(event_log::position.desc());
        let (position, token, seen) = newest
            .select((event_log::position, event_log::token, event_log::event_count))
            .first(self.conn)?;
        Ok(Cursor { position, token, seen })
    }

    /// The rows that follow a cursor, of these regions or of all. It needs a snapshot to read
    /// from, and fails unless this log holds the cursor.
    pub fn log_after(&mut self, cursor: Cursor, regions: Option<&[RegionId]>) -> Result<LogPage> {
        let own = event_log::table.find(cursor.position).filter(event_log::token.eq(cursor.token));
        let count: Option<i32> = own.select(event_log::event_count).get_result(self.conn).optional()?;
        let Some(count) = count.filter(|count| (0..=*count).contains(&cursor.seen)) else {
            return Err(Reason::CursorExpired
                .because("the log does not hold this cursor; start again with a snapshot")
                .into());
        };
        let sequence = cursor.position - i64::from(count - cursor.seen);
        let (chunks, head) = (self.history(regions, sequence)?, self.log_head()?);
        let end = chunks.last().map_or(head, Chunk::end);
        Ok(LogPage { sequence, chunks, end, is_last: end == head })
    }

    /// A bounded run of the rows that hold events after `sequence`, of these regions or of all.
    pub fn history(&mut self, regions: Option<&[RegionId]>, sequence: i64) -> Result<Vec<Chunk>> {
        let rows = self.log_rows(regions, sequence)?;
        let ids = rows.iter().flat_map(|(.., payload)| event::schedule_ids(payload));
        let schedules = Arc::new(self.caches.schedules.get(self.conn, ids)?);
        let chunk = |(position, token, event_count, region_id, caller, payload)| Chunk {
            position,
            token,
            event_count,
            region_id,
            caller,
            payload,
            schedules: schedules.clone(),
        };
        Ok(rows.into_iter().map(chunk).collect())
    }

    fn log_rows(&mut self, regions: Option<&[RegionId]>, sequence: i64) -> Result<Vec<ChunkRow>> {
        let bounded = |rows: &str| {
            format!(
                "SELECT position, token, event_count, region_id, caller, payload FROM (
                     SELECT *, sum(octet_length(payload)) OVER (ORDER BY position ROWS UNBOUNDED PRECEDING) AS bytes
                     FROM ({rows} ORDER BY position LIMIT {ROWS_A_READ}) l
                 ) l WHERE bytes - octet_length(payload) < {BYTES_A_READ} ORDER BY position"
            )
        };
        let Some(regions) = regions else {
            return sql!(&bounded("SELECT * FROM event_log WHERE position > ?"), sequence).rows(self.conn);
        };
        // The row comparison keeps the planner from walking the whole log in search of one region.
        let of_regions = format!(
            "SELECT l.* FROM (SELECT DISTINCT unnest(?)) r (id), LATERAL (
                 SELECT * FROM event_log WHERE (region_id, position) > (r.id, ?) AND region_id <= r.id
                 ORDER BY region_id, position LIMIT {ROWS_A_READ}) l"
        );
        sql!(&bounded(&of_regions), uuids(regions), sequence).rows(self.conn)
    }
}
