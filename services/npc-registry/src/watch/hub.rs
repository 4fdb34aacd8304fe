//! The one reader of the log. It polls, so it needs no `LISTEN` and works through any pooler.

use std::sync::{Arc, OnceLock};
use std::time::Duration;

use npc_core::{Event, RegionId};
use npc_store::{Call, Chunk, Cursor, LogPage, Result};
use tokio::sync::{Semaphore, broadcast};

use crate::backend::Backend;

const POLL_EVERY: Duration = Duration::from_millis(20);
/// Each poll wakes every watcher, so with many of them polls are fewer and carry more.
const POLL_DELAY_A_WATCHER: Duration = Duration::from_micros(200);
const LONGEST_POLL_DELAY: Duration = Duration::from_millis(500);
const LONGEST_READ: Duration = Duration::from_secs(30);
/// A watcher that falls further behind than this reads the log by itself.
const PAGES_KEPT: usize = 64;

type Decoded = OnceLock<Vec<Event>>;

/// A page of the log, whose rows are decoded once, and only if somebody wants them.
pub struct Shared {
    pub sequence: i64,
    pub end: Cursor,
    /// Kept apart from the rows, so that a thousand watchers can each scan it quickly.
    pub regions: Vec<Option<RegionId>>,
    rows: Vec<(Chunk, Decoded)>,
}

impl From<LogPage> for Shared {
    fn from(page: LogPage) -> Self {
        let regions = page.chunks.iter().map(Chunk::region_id).collect();
        Self {
            sequence: page.sequence,
            end: page.end,
            regions,
            rows: page.chunks.into_iter().map(|chunk| (chunk, OnceLock::new())).collect(),
        }
    }
}

impl Shared {
    pub fn row(&self, index: usize) -> (&Chunk, &[Event]) {
        let (chunk, decoded) = &self.rows[index];
        (chunk, decoded.get_or_init(|| chunk.events()))
    }
}

/// `None` says that the hub has started from a new place, so every watcher must read the log by itself.
pub type Broadcast = Option<Arc<Shared>>;

#[derive(Clone)]
pub struct Hub {
    pub backend: Backend,
    pub pages: broadcast::Sender<Broadcast>,
    pub places: Arc<Semaphore>,
    /// A snapshot holds a connection for long, so only part of the pool may be taking them.
    pub snapshots: Arc<Semaphore>,
    /// An open stream would keep its connection, and so its replica, for ever.
    pub longest_stream: Option<Duration>,
}

impl Hub {
    pub fn start(backend: Backend, settings: &crate::Settings) -> Self {
        let hub = Self {
            backend,
            pages: broadcast::Sender::new(PAGES_KEPT),
            places: Arc::new(Semaphore::new(settings.max_watchers as usize)),
            snapshots: Arc::new(Semaphore::new(settings.pool_size.div_ceil(4) as usize)),
            longest_stream: settings.max_connection_age,
        };
        tokio::spawn(hub.clone().follow_log());
        hub
    }

    pub async fn read(&self, cursor: Cursor, regions: Option<Vec<RegionId>>) -> Result<LogPage> {
        self.backend
            .run(move |store| {
                store.read(&Call::within(LONGEST_READ), |tx| tx.log_after(cursor, regions.as_deref()))
            })
            .await
    }

    pub async fn head(&self) -> Result<Cursor> {
        self.backend.run(|store| store.glance(|tx| tx.log_head())).await
    }

    async fn follow_log(self) {
        let (mut cursor, watchers) = (None, metrics::gauge!("npc_watchers"));
        loop {
            let count = self.pages.receiver_count();
            watchers.set(count as f64);
            if count == 0 {
                cursor = None;
            } else if let Err(error) = self.publish(&mut cursor).await {
                tracing::warn!(%error, "cannot read the event log");
                cursor = cursor.filter(|_| error.reason() != npc_core::Reason::CursorExpired);
                tokio::time::sleep(LONGEST_POLL_DELAY).await;
            }
            tokio::time::sleep((POLL_EVERY + POLL_DELAY_A_WATCHER * count as u32).min(LONGEST_POLL_DELAY))
                .await;
        }
    }

    /// A send fails only when the last watcher has just left, which the next round sees.
    async fn publish(&self, cursor: &mut Option<Cursor>) -> Result<()> {
        let head = self.head().await?;
        let Some(cursor) = cursor else {
            *cursor = Some(head);
            let _ = self.pages.send(None);
            return Ok(());
        };
        let mut is_behind = *cursor != head;
        while is_behind {
            let page = self.read(*cursor, None).await?;
            (*cursor, is_behind) = (page.end, page.end.position < head.position && !page.is_last);
            let _ = self.pages.send(Some(Arc::new(page.into())));
        }
        Ok(())
    }
}
