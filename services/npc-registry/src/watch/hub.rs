//! The one reader of the log. It polls, so it needs no `LISTEN` and works through any pooler.

use std::sync::Arc;
use std::time::Duration;

use npc_core::RegionId;
use npc_store::{Budget, Call, Cursor, LogPage, Result, Store};
use tokio::sync::{Semaphore, watch};

use super::recent::Recent;
use crate::backend::Backend;

const POLL_EVERY: Duration = Duration::from_millis(20);
/// Each poll wakes every watcher, so with many of them polls are fewer and carry more.
const POLL_DELAY_A_WATCHER: Duration = Duration::from_micros(200);
const LONGEST_POLL_DELAY: Duration = Duration::from_millis(500);
const LONGEST_READ: Duration = Duration::from_secs(30);
/// No large snapshot starts while those that clients have yet to read take this much of the temporary folder.
const SPOOL_BYTES: usize = 128 << 20;

pub struct Hub {
    pub backend: Backend,
    pub recent: watch::Sender<Recent>,
    pub places: Arc<Semaphore>,
    /// A permit for each watcher that may read the log, or a small snapshot, by itself.
    pub own_reads: Semaphore,
    /// A large snapshot holds a connection for long, so only a small part of the pool may be taking them.
    pub snapshots: Semaphore,
    pub spool: Arc<Budget>,
    /// An open stream would keep its connection, and so its replica, for ever.
    pub longest_stream: Option<Duration>,
}

pub fn read_log(store: &Store, cursor: Cursor, regions: Option<&[RegionId]>) -> Result<LogPage> {
    store.read(&Call::within(LONGEST_READ), |tx| tx.log_after(cursor, regions))
}

impl Hub {
    pub fn start(backend: Backend, settings: &crate::Settings) -> Arc<Self> {
        let hub = Arc::new(Self {
            backend,
            recent: watch::Sender::default(),
            places: Arc::new(Semaphore::new(settings.max_watchers as usize)),
            own_reads: Semaphore::new(settings.pool_size.div_ceil(4) as usize),
            snapshots: Semaphore::new(settings.pool_size.div_ceil(8) as usize),
            spool: Budget::new(SPOOL_BYTES),
            longest_stream: settings.max_connection_age,
        });
        tokio::spawn(hub.clone().follow_log());
        hub
    }

    pub async fn head(&self) -> Result<Cursor> {
        self.backend.run(|store| store.glance(|tx| tx.log_head())).await
    }

    async fn follow_log(self: Arc<Self>) {
        let watchers = metrics::gauge!("npc_watchers");
        loop {
            let count = self.recent.receiver_count();
            watchers.set(count as f64);
            if count == 0 {
                self.recent.send_replace(Recent::default());
            } else if let Err(error) = self.publish().await {
                tracing::warn!(%error, "cannot read the event log");
                if error.reason() == npc_core::Reason::CursorExpired {
                    self.recent.send_replace(Recent::default());
                }
                tokio::time::sleep(LONGEST_POLL_DELAY).await;
            }
            tokio::time::sleep((POLL_EVERY + POLL_DELAY_A_WATCHER * count as u32).min(LONGEST_POLL_DELAY))
                .await;
        }
    }

    async fn publish(&self) -> Result<()> {
        let head = self.head().await?;
        let end = self.recent.borrow().end();
        let Some(mut cursor) = end else {
            self.recent.send_replace(Recent::starting_at(head));
            return Ok(());
        };
        let mut is_behind = cursor != head;
        while is_behind {
            let page = self.backend.run(move |store| read_log(store, cursor, None)).await?;
            (cursor, is_behind) = (page.end, page.end.position < head.position && !page.is_last);
            self.recent.send_modify(|recent| recent.extend(page.chunks));
        }
        Ok(())
    }
}
