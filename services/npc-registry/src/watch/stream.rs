//! One watcher.

use std::sync::{Arc, LazyLock};
use std::time::Duration;

use futures_util::stream::{self, BoxStream, StreamExt};
use npc_api::v1::{Event, WatchEventsResponse};
use npc_core::Reason;
use npc_store::{Account, Budget, Cursor, Error, Result, Store};
use prost::Message;
use tokio::sync::{mpsc, oneshot, watch};
use tokio::time::Instant;
use tonic::Status;
use tracing::Instrument;

use super::hub::read_log;
use super::recent::{Page, Recent};
use super::snapshot::Snapshot;
use super::{Filter, Hub};
use crate::backend::status;
use crate::paging::Sealer;

const HEARTBEAT_EVERY: Duration = Duration::from_secs(5);
/// A message is sent once it is this large. A stream keeps a buffer as large as its largest, for as long as it lasts.
pub(super) const MESSAGE_BYTES: usize = 64 << 10;
/// How many times larger a message is in memory than on the wire.
const DECODED_SIZE: usize = 4;
/// The percentages of the memory budget past which a watcher waits. Those that keep up go first, and calls before them.
const SHARE_WHEN_LIVE: usize = 75;
const SHARE_WHEN_BEHIND: usize = 50;
pub(super) const LOOK_FOR_ROOM_EVERY: Duration = Duration::from_millis(20);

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
pub type Messages = BoxStream<'static, Item>;
/// The client's readiness for one more message. The account pays for that until it has been encoded.
type Demand = oneshot::Sender<(Item, Account)>;

struct Watcher {
    hub: Arc<Hub>,
    filter: Arc<Filter>,
    recent: watch::Receiver<Recent>,
    client: Client,
}

struct Client {
    demands: mpsc::Receiver<Demand>,
    demand: Option<Demand>,
    /// The place that it has been brought to, which is none inside a snapshot.
    cursor: Option<Cursor>,
    last_sent: Instant,
}

/// Returns once the stream's start is fixed, so a write that follows the call's headers is never missed.
pub async fn open(hub: &Arc<Hub>, start: Start, filter: Filter) -> Result<Messages> {
    let place = hub
        .places
        .clone()
        .try_acquire_owned()
        .map_err(|_| Reason::Overloaded.because("too many streams are open"))?;
    let (memory, recent) = (hub.backend.budget.account(), hub.recent.subscribe());
    memory.charge_within_budget(filter.bytes())?;
    let cursor = match start {
        Start::Now => Some(hub.head().await?),
        Start::After(cursor) => {
            hub.backend.run(move |store| read_log(store, cursor, Some(&[]))).await.map(|_| Some(cursor))?
        }
        Start::Snapshot => None,
    };
    let ((demander, demands), (alive, gone)) = (mpsc::channel(1), oneshot::channel::<()>());
    let client = Client { demands, demand: None, cursor, last_sent: Instant::now() };
    let mut watcher = Watcher { hub: hub.clone(), filter: Arc::new(filter), recent, client };
    let task = async move {
        let error = tokio::select! {
            Err(error) = watcher.run() => status(error),
            _ = gone => return,
        };
        let Watcher { mut client, recent, .. } = watcher;
        drop((recent, place, memory));
        // If the client has gone too, there is nobody to tell.
        let _ = client.ready().await.map(|()| client.offer(Err(error), Account::default()));
    };
    tokio::spawn(task.in_current_span());
    let messages = stream::unfold((demander, alive), |(demander, alive)| async move {
        let (demand, supply) = oneshot::channel();
        demander.send(demand).await.ok()?;
        let (message, _paid_for) = supply.await.ok()?;
        Some((message, (demander, alive)))
    });
    Ok(messages.boxed())
}

impl Watcher {
    async fn run(&mut self) -> Result<std::convert::Infallible> {
        let mut cursor = match self.client.cursor {
            Some(cursor) => self.client.send(WatchEventsResponse::default()).await.map(|()| cursor)?,
            None => self.send_snapshot().await?,
        };
        let ends_at = self.hub.longest_stream.map(|age| Instant::now() + age);
        // Where its own read last found the log to end. The hub may have yet to get there.
        let mut head = None;
        loop {
            self.client.ready().await?;
            let (shared, is_ahead) = {
                let recent = self.recent.borrow_and_update();
                let is_ahead =
                    head == Some(cursor) && recent.end().is_none_or(|end| end.position < cursor.position);
                (recent.page_after(cursor, &self.filter), is_ahead)
            };
            let (events, end) = match shared {
                Some(page) => page.into_events(&self.filter, MESSAGE_BYTES),
                None if is_ahead => (Vec::new(), cursor),
                None => {
                    let (events, end, is_last) = self.read_own(cursor).await?;
                    head = is_last.then_some(end);
                    (events, end)
                }
            };
            if end == cursor {
                let beat_at = self.client.last_sent + HEARTBEAT_EVERY;
                if tokio::time::timeout_at(beat_at, self.recent.changed()).await.is_err() {
                    // A log that has been restored ends before the cursor, which only a read will tell.
                    head = None;
                }
                self.client.beat_if_due();
            } else if self.deliver(events, end).await {
                cursor = end;
            }
            if ends_at.is_some_and(|end| end < Instant::now()) {
                return Err(Reason::Unavailable
                    .because("the stream has reached its age; resume from the last cursor")
                    .into());
            }
        }
    }

    /// Says whether the client has been brought to `end`. If not, the events must be built again.
    async fn deliver(&mut self, events: Vec<Event>, end: Cursor) -> bool {
        if events.is_empty() {
            self.client.cursor = Some(end);
            self.client.beat_if_due();
            return true;
        }
        let (message, budget) =
            (WatchEventsResponse { events, ..Default::default() }, &self.hub.backend.budget);
        let (bytes, memory) = (message.encoded_len(), budget.account());
        if bytes > Budget::ALWAYS_GRANTED / 4 && !budget.is_below(SHARE_WHEN_LIVE) {
            drop(message);
            self.client.keep_alive(room(budget, SHARE_WHEN_LIVE)).await;
            return false;
        }
        if !self.client.is_ready() {
            return false;
        }
        memory.charge_regardless(bytes * DECODED_SIZE);
        self.client.cursor = Some(end);
        self.client.supply(message, memory);
        true
    }

    /// One message's events, the place after them, and whether that is the end of the log.
    async fn read_own(&mut self, cursor: Cursor) -> Result<(Vec<Event>, Cursor, bool)> {
        let (hub, filter) = (&self.hub, self.filter.clone());
        let read = move |store: &Store| {
            let page = read_log(store, cursor, filter.only_regions())?;
            let last = page.is_last.then_some(page.end);
            let (events, end) = Page::from(page).into_events(&filter, MESSAGE_BYTES);
            Ok((events, end, last == Some(end)))
        };
        let in_turn = async {
            let _turn = hub.own_reads.acquire().await;
            room(&hub.backend.budget, SHARE_WHEN_BEHIND).await;
            hub.backend.run(read).await
        };
        self.client.keep_alive(in_turn).await
    }

    async fn send_snapshot(&mut self) -> Result<Cursor> {
        self.client.send(WatchEventsResponse { snapshot_begins: true, ..Default::default() }).await?;
        self.client.ready().await?;
        let mut snapshot = self.client.keep_alive(Snapshot::take(&self.hub, &self.filter)).await?;
        let budget = &self.hub.backend.budget;
        loop {
            self.client.ready().await?;
            if snapshot.is_large && !budget.is_below(SHARE_WHEN_BEHIND) {
                self.client.keep_alive(room(budget, SHARE_WHEN_BEHIND)).await;
                continue;
            }
            let Some(part) = tokio::task::block_in_place(|| snapshot.next_part())? else { break };
            let memory = budget.account();
            memory.charge_regardless(part.encoded_len() * DECODED_SIZE);
            self.client.supply(part, memory);
        }
        self.client.cursor = Some(snapshot.cursor);
        self.client.send(WatchEventsResponse { snapshot_ends: true, ..Default::default() }).await?;
        Ok(snapshot.cursor)
    }
}

async fn room(budget: &Budget, percent: usize) {
    while !budget.is_below(percent) {
        tokio::time::sleep(LOOK_FOR_ROOM_EVERY).await;
    }
}

impl Client {
    async fn ready(&mut self) -> Result<()> {
        if self.demand.is_none() {
            self.demand = Some(self.demands.recv().await.ok_or(Error::DeadlineExceeded)?);
        }
        Ok(())
    }

    fn is_ready(&mut self) -> bool {
        self.demand = self.demand.take().or_else(|| self.demands.try_recv().ok());
        self.demand.is_some()
    }

    /// For a message too small to be worth charging for.
    async fn send(&mut self, message: WatchEventsResponse) -> Result<()> {
        self.ready().await.map(|()| self.supply(message, Account::default()))
    }

    /// The client must be ready.
    fn supply(&mut self, message: WatchEventsResponse, memory: Account) {
        self.offer(Ok(WatchEventsResponse { cursor: CURSORS.seal(&self.cursor), ..message }), memory);
    }

    fn offer(&mut self, item: Item, memory: Account) {
        // It fails only if the client has gone, which ends the task.
        let _ = self.demand.take().map(|demand| demand.send((item, memory)));
        self.last_sent = Instant::now();
    }

    /// A client that is not ready has something to read already.
    fn beat_if_due(&mut self) {
        if self.last_sent.elapsed() >= HEARTBEAT_EVERY {
            self.is_ready();
            self.supply(WatchEventsResponse::default(), Account::default());
        }
    }

    /// Sends heartbeats until `work` is done. It never waits for the client, so `work` may hold what others want.
    async fn keep_alive<T>(&mut self, work: impl Future<Output = T>) -> T {
        let mut work = std::pin::pin!(work);
        loop {
            match tokio::time::timeout_at(self.last_sent + HEARTBEAT_EVERY, &mut work).await {
                Ok(outcome) => return outcome,
                Err(_idle) => self.beat_if_due(),
            }
        }
    }
}
