//! One watcher.

use std::sync::{Arc, LazyLock};
use std::time::Duration;

use npc_api::v1::WatchEventsResponse;
use npc_core::Reason;
use npc_store::{Cursor, Error, Result};
use prost::Message;
use tokio::sync::{broadcast, mpsc};
use tokio::time::Instant;
use tokio_stream::wrappers::ReceiverStream;
use tonic::Status;
use tracing::Instrument;

use super::hub::{Broadcast, Shared};
use super::snapshot::Snapshot;
use super::{Filter, Hub};
use crate::backend::status;
use crate::paging::Sealer;

const HEARTBEAT_EVERY: Duration = Duration::from_secs(5);
/// A message is sent once it is this large. With one more event it is still within a reply's limit.
const MESSAGE_BYTES: usize = 256 << 10;

/// A cursor holds a place in the log, or nothing if it stands inside a snapshot.
static CURSORS: LazyLock<Sealer> = LazyLock::new(|| Sealer::new("cursor"));

pub enum Start {
    Now,
    Snapshot,
    After(Cursor),
}

impl Start {
    pub fn new(cursor: &str, snapshot: bool) -> npc_core::Result<Self> {
        if cursor.is_empty() {
            return Ok(if snapshot { Self::Snapshot } else { Self::Now });
        }
        let place: Option<Cursor> = CURSORS
            .open(cursor)
            .ok_or_else(|| Reason::CursorExpired.because("this is not a cursor that the log gave out"))?;
        Ok(place.map_or(Self::Snapshot, Self::After))
    }
}

type Item = std::result::Result<WatchEventsResponse, Status>;

struct Watcher {
    hub: Hub,
    filter: Arc<Filter>,
    pages: broadcast::Receiver<Broadcast>,
    out: mpsc::Sender<Item>,
    last_sent: Instant,
}

/// Returns once the stream's start is fixed, so a write that follows the call's headers is never missed.
pub async fn open(hub: &Hub, start: Start, filter: Filter) -> Result<ReceiverStream<Item>> {
    let place = hub
        .places
        .clone()
        .try_acquire_owned()
        .map_err(|_| Reason::Overloaded.because("too many streams are open"))?;
    let (out, messages) = mpsc::channel(1);
    // Subscribed before the first read, so that whatever that misses is broadcast.
    let mut watcher = Watcher {
        hub: hub.clone(),
        filter: Arc::new(filter),
        pages: hub.pages.subscribe(),
        out: out.clone(),
        last_sent: Instant::now(),
    };
    let cursor = match start {
        Start::Now => Some(hub.head().await?),
        Start::After(cursor) => Some(hub.read(cursor, Some(Vec::new())).await.map(|_| cursor)?),
        Start::Snapshot => None,
    };
    let task = async move {
        let error = tokio::select! {
            Err(error) = watcher.run(cursor) => status(error),
            () = out.closed() => return,
        };
        drop((watcher, place));
        // If the client has gone too, there is nobody to tell.
        let _ = out.send(Err(error)).await;
    };
    tokio::spawn(task.in_current_span());
    Ok(ReceiverStream::new(messages))
}

impl Watcher {
    async fn run(&mut self, start: Option<Cursor>) -> Result<std::convert::Infallible> {
        let mut cursor = match start {
            Some(cursor) => self.send(Some(cursor), WatchEventsResponse::default()).await.map(|()| cursor)?,
            None => self.send_snapshot().await?,
        };
        let ends_at = self.hub.longest_stream.map(|age| Instant::now() + age);
        loop {
            let mut is_behind = true;
            while is_behind {
                let page = self.hub.read(cursor, self.filter.only_regions().map(<[_]>::to_vec)).await?;
                is_behind = !page.is_last;
                let page = Shared::from(page);
                self.deliver(&page, page.sequence).await?;
                cursor = page.end;
                self.beat(cursor).await?;
            }
            // From here on the cursor is at the end of a row, so its position is the last sequence number seen.
            loop {
                match tokio::time::timeout_at(self.last_sent + HEARTBEAT_EVERY, self.pages.recv()).await {
                    Ok(Ok(Some(page))) if page.end.position <= cursor.position => {}
                    Ok(Ok(Some(page))) if page.sequence <= cursor.position => {
                        self.deliver(&page, cursor.position).await?;
                        cursor = page.end;
                    }
                    Ok(_) => break,
                    Err(_idle) => {}
                }
                self.beat(cursor).await?;
                if ends_at.is_some_and(|end| end < Instant::now()) {
                    return Err(Reason::Unavailable
                        .because("the stream has reached its age; resume from the last cursor")
                        .into());
                }
            }
        }
    }

    async fn send_snapshot(&mut self) -> Result<Cursor> {
        self.send(None, WatchEventsResponse { snapshot_begins: true, ..Default::default() }).await?;
        let (filter, out) = (self.filter.clone(), self.out.clone());
        let turn = self.hub.snapshots.clone().acquire_owned().await;
        let take =
            move |store: &_| Snapshot::take(store, &filter, || !out.is_closed()).inspect(|_| drop(turn));
        let mut snapshot = self.hub.backend.run(take).await?;
        while let Some(part) = tokio::task::block_in_place(|| snapshot.next_part())? {
            self.send(None, part).await?;
        }
        self.send(Some(snapshot.cursor), WatchEventsResponse { snapshot_ends: true, ..Default::default() })
            .await?;
        Ok(snapshot.cursor)
    }

    /// Sends the page's events that pass the filter and come after `sequence`.
    async fn deliver(&mut self, page: &Shared, sequence: i64) -> Result<()> {
        let (filter, mut events, mut bytes) = (self.filter.clone(), Vec::new(), 0);
        for index in (0..page.regions.len()).filter(|&index| filter.passes_region(page.regions[index])) {
            let (chunk, all) = page.row(index);
            for (seen, event) in filter.select(chunk, all, sequence) {
                bytes += event.encoded_len();
                events.push(event);
                if bytes >= MESSAGE_BYTES {
                    bytes = 0;
                    self.send(
                        Some(chunk.cursor_after(seen)),
                        WatchEventsResponse { events: std::mem::take(&mut events), ..Default::default() },
                    )
                    .await?;
                }
            }
        }
        if events.is_empty() {
            Ok(())
        } else {
            self.send(Some(page.end), WatchEventsResponse { events, ..Default::default() }).await
        }
    }

    async fn beat(&mut self, cursor: Cursor) -> Result<()> {
        if self.last_sent.elapsed() < HEARTBEAT_EVERY {
            Ok(())
        } else {
            self.send(Some(cursor), WatchEventsResponse::default()).await
        }
    }

    async fn send(&mut self, cursor: Option<Cursor>, message: WatchEventsResponse) -> Result<()> {
        self.out
            .send(Ok(WatchEventsResponse { cursor: CURSORS.seal(&cursor), ..message }))
            .await
            .map_err(|_| Error::DeadlineExceeded)?;
        self.last_sent = Instant::now();
        Ok(())
    }
}
