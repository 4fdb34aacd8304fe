//! The latest rows of the log, which all watchers share.

use std::collections::VecDeque;
use std::sync::{Arc, OnceLock};

use npc_api::v1;
use npc_core::{Event, RegionId};
use npc_store::{Chunk, Cursor, LogPage};
use prost::Message;

use super::Filter;

const BYTES_KEPT: usize = 24 << 20;
const ROWS_A_PAGE: usize = 256;

/// It is decoded once, and only if somebody wants it.
struct Row {
    chunk: Chunk,
    events: OnceLock<Vec<Event>>,
}

impl Row {
    fn new(chunk: Chunk) -> Arc<Self> {
        Arc::new(Self { chunk, events: OnceLock::new() })
    }
}

/// What is copied out of a row so that a thousand watchers can each scan for theirs quickly.
struct Entry {
    region: Option<RegionId>,
    end: Cursor,
    bytes: usize,
    row: Arc<Row>,
}

#[derive(Default)]
pub struct Recent {
    /// The place before the first row. There is none while nobody watches.
    start: Option<Cursor>,
    entries: VecDeque<Entry>,
    bytes: usize,
}

/// What lies between a cursor and `end`, in the regions that a watcher wants.
pub struct Page {
    /// The number of the last event before the cursor. The first row may start earlier.
    sequence: i64,
    rows: Vec<Arc<Row>>,
    pub end: Cursor,
}

impl Recent {
    pub fn starting_at(start: Cursor) -> Self {
        Self { start: Some(start), ..Self::default() }
    }

    pub fn end(&self) -> Option<Cursor> {
        self.entries.back().map(|last| last.end).or(self.start)
    }

    pub fn extend(&mut self, chunks: Vec<Chunk>) {
        for chunk in chunks {
            let (region, end, bytes) = (chunk.region_id(), chunk.end(), chunk.bytes_decoded());
            self.bytes += bytes;
            self.entries.push_back(Entry { region, end, bytes, row: Row::new(chunk) });
        }
        while self.bytes > BYTES_KEPT
            && let Some(oldest) = self.entries.pop_front()
        {
            (self.start, self.bytes) = (Some(oldest.end), self.bytes - oldest.bytes);
        }
    }

    /// `None` if the cursor is not among these rows.
    pub fn page_after(&self, cursor: Cursor, filter: &Filter) -> Option<Page> {
        let (first, unseen) = if self.start == Some(cursor) {
            (0, 0)
        } else {
            let index =
                self.entries.binary_search_by_key(&cursor.position, |entry| entry.end.position).ok()?;
            let end = Some(self.entries[index].end).filter(|end| end.token == cursor.token)?;
            (index + usize::from(end == cursor), end.seen - cursor.seen)
        };
        let mut page = Page { sequence: cursor.position - i64::from(unseen), rows: Vec::new(), end: cursor };
        for entry in self.entries.range(first..) {
            page.end = entry.end;
            page.rows.extend(filter.passes_region(entry.region).then(|| entry.row.clone()));
            if page.rows.len() == ROWS_A_PAGE {
                break;
            }
        }
        Some(page)
    }
}

impl From<LogPage> for Page {
    fn from(page: LogPage) -> Self {
        Self { sequence: page.sequence, rows: page.chunks.into_iter().map(Row::new).collect(), end: page.end }
    }
}

impl Page {
    /// The first events that pass the filter, until they take `most_bytes`, and the place after them.
    pub fn into_events(self, filter: &Filter, most_bytes: usize) -> (Vec<v1::Event>, Cursor) {
        let (mut events, mut bytes) = (Vec::new(), 0);
        for row in self.rows {
            for (seen, event) in
                filter.select(&row.chunk, row.events.get_or_init(|| row.chunk.events()), self.sequence)
            {
                bytes += event.encoded_len();
                events.push(event);
                if bytes >= most_bytes {
                    return (events, row.chunk.cursor_after(seen));
                }
            }
        }
        (events, self.end)
    }
}
