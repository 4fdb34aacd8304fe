//! Charges the memory budget for requests as they arrive, and for answers until they have been sent.
//!
//! A client that does not read keeps us holding its answers. While there is room that harms nobody.
//! Once there is not, its connection is closed, which is the only way to get them back from HTTP/2.

use std::collections::BTreeMap;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, ready};
use std::time::{Duration, Instant};

use http_body::{Body as _, Frame};
use npc_api::Admission;
use npc_api::v1::Access;
use npc_store::{Account, Budget};
use parking_lot::Mutex;
use prost::bytes::Bytes;
use tonic::Status;
use tonic::body::Body;

use crate::backend::status;
use crate::listener::Line;

/// What a request may weigh. Only an admin has reason to send a whole world.
const HEAVIEST_REQUEST: usize = 16 << 20;
const HEAVIEST_ADMIN_REQUEST: usize = 128 << 20;
/// A request is held as a message, as the core's types, and again to take its fingerprint.
const COPIES_OF_A_REQUEST: usize = 3;
const BYTES_A_FRAME: usize = 512;

const SWEEP_EVERY: Duration = Duration::from_millis(500);
/// In a shortage, a connection is closed if it has taken nothing for the first, or left anything for the second.
const LONGEST_STANDSTILL: Duration = Duration::from_secs(3);
const LONGEST_UNREAD: Duration = Duration::from_secs(30);

type Polled = Poll<Option<Result<Frame<Bytes>, Status>>>;

pub struct Meter {
    pub budget: Arc<Budget>,
    unsent: Mutex<Unsent>,
}

/// The frames that HTTP/2 holds, oldest first.
#[derive(Default)]
struct Unsent {
    frames: BTreeMap<u64, (Instant, Line)>,
    count: u64,
}

impl Meter {
    pub fn start(budget: Arc<Budget>) -> Arc<Self> {
        let meter = Arc::new(Self { budget, unsent: Mutex::default() });
        tokio::spawn(meter.clone().sweep_for_ever());
        meter
    }

    async fn sweep_for_ever(self: Arc<Self>) {
        let used = metrics::gauge!("npc_memory_budget_used_bytes");
        let closed = metrics::counter!("npc_stalled_connections_closed_total");
        loop {
            tokio::time::sleep(SWEEP_EVERY).await;
            used.set(self.budget.used() as f64);
            if !self.budget.take_shortage() {
                continue;
            }
            let unsent = self.unsent.lock();
            for (since, line) in
                unsent.frames.values().take_while(|(since, _)| since.elapsed() > LONGEST_STANDSTILL)
            {
                let is_stalled = line.has_stood_for(LONGEST_STANDSTILL) || since.elapsed() > LONGEST_UNREAD;
                if is_stalled && !line.is_cut() {
                    tracing::warn!(
                        "closing a connection that does not read its answers, to free their memory"
                    );
                    closed.increment(1);
                    line.cut();
                }
            }
        }
    }

    /// A unary answer. If it is large and only `may_refuse`, it is refused when there is no room to keep it.
    pub async fn answer(
        self: Arc<Self>,
        mut body: Body,
        line: Line,
        may_refuse: bool,
    ) -> Result<Body, Status> {
        // Polling encodes the message, which is then a quarter of the size.
        let mut first =
            std::future::poll_fn(|context| Pin::new(&mut body).poll_frame(context)).await.transpose()?;
        let size = first.as_ref().and_then(Frame::data_ref).map_or(0, Bytes::len);
        if size > Budget::ALWAYS_GRANTED {
            if may_refuse {
                self.budget.account().charge_within_budget(size).map_err(status)?;
            }
            first = first.map(|frame| frame.map_data(|bytes| self.hold(bytes, &line)));
        }
        Ok(Body::new(Watched { first, rest: body, each: Ok }))
    }

    /// A streamed answer. Its maker waits for room, so its frames are never refused.
    pub fn stream(self: Arc<Self>, body: Body, line: Line) -> Body {
        Body::new(Watched { first: None, rest: body, each: move |bytes| Ok(self.hold(bytes, &line)) })
    }

    fn hold(self: &Arc<Self>, bytes: Bytes, line: &Line) -> Bytes {
        let (charge, mut unsent) = (self.budget.account(), self.unsent.lock());
        charge.charge_regardless(bytes.len() + BYTES_A_FRAME);
        unsent.count += 1;
        let key = unsent.count;
        unsent.frames.insert(key, (Instant::now(), line.clone()));
        Bytes::from_owner(Held { bytes, _charge: charge, meter: self.clone(), key })
    }
}

/// Charges for a request's bytes as they arrive, and for its weight before it is decoded.
pub fn request(body: Body, account: &Arc<Account>, needs: Access) -> (Body, Admission) {
    let (arriving, decoding) = (account.clone(), account.clone());
    let each = move |bytes: Bytes| arriving.charge_within_budget(bytes.len()).map(|()| bytes).map_err(status);
    let admission = Admission {
        most_bytes: if needs == Access::Admin { HEAVIEST_ADMIN_REQUEST } else { HEAVIEST_REQUEST },
        charge: Box::new(move |weight| decoding.charge(weight * COPIES_OF_A_REQUEST).map_err(status)),
    };
    (Body::new(Watched { first: None, rest: body, each }), admission)
}

/// The bytes of a frame, which are dropped once they have been written to the socket.
struct Held {
    bytes: Bytes,
    _charge: Account,
    meter: Arc<Meter>,
    key: u64,
}

impl AsRef<[u8]> for Held {
    fn as_ref(&self) -> &[u8] {
        &self.bytes
    }
}

impl Drop for Held {
    fn drop(&mut self) {
        let sent = self.meter.unsent.lock().frames.remove(&self.key);
        sent.iter().for_each(|(_, line)| line.note_progress());
    }
}

/// A body whose data, after a `first` frame that has been taken from it, passes through `each`.
struct Watched<F> {
    first: Option<Frame<Bytes>>,
    rest: Body,
    each: F,
}

impl<F: Fn(Bytes) -> Result<Bytes, Status> + Unpin> http_body::Body for Watched<F> {
    type Data = Bytes;
    type Error = Status;

    fn poll_frame(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Polled {
        if let Some(first) = self.first.take() {
            return Poll::Ready(Some(Ok(first)));
        }
        let frame = ready!(Pin::new(&mut self.rest).poll_frame(context));
        Poll::Ready(frame.map(|frame| match frame?.into_data() {
            Ok(bytes) => (self.each)(bytes).map(Frame::data),
            Err(trailers) => Ok(trailers),
        }))
    }

    fn is_end_stream(&self) -> bool {
        self.first.is_none() && self.rest.is_end_stream()
    }
}
