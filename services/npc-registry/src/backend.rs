//! Runs a call's work on the database: off the async threads, bounded, and once for each `request_id`.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use npc_api::{FromWire, Write, to_status};
use npc_core::{Faults, Reason, RequestId};
use npc_store::{Call, Error, Result, Store, Tx};
use prost::Message;
use sha2::{Digest, Sha256};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tonic::{Request, Response, Status};

use crate::audit;

pub type Reply<T> = std::result::Result<Response<T>, Status>;

pub const OUTDATED: &str = "the database has been upgraded past this replica; retry, to reach a newer one";

/// Turns a failure into a status, and logs the part that callers are not told.
pub fn status(error: impl Into<Error>) -> Status {
    let error = error.into();
    let public = match &error {
        Error::Rule(refusal) => return to_status(refusal),
        Error::DeadlineExceeded => "the deadline passed",
        Error::Unavailable(_) => "the database is out of reach; retry, a write with the same request_id",
        Error::Conflict(_) => {
            "the call kept losing to other transactions; retry, a write with the same request_id"
        }
        Error::ReadOnly(_) => "the database is read-only; retry, a write with the same request_id",
        Error::DiskFull(_) => "the database's disk is full; retry, a write with the same request_id",
        Error::Exhausted(_) => {
            "the database is short of memory or another resource; retry, a write with the same request_id"
        }
        Error::SchemaTooNew(_) => OUTDATED,
        Error::Internal(_) | Error::Unreadable(_) | Error::BadUrl(_) => {
            "the server failed, and has logged why"
        }
    };
    match error.reason() {
        Reason::Unavailable => tracing::warn!(%error, "the database did not serve a call"),
        Reason::Internal => tracing::error!(%error, "a call failed"),
        _ => {}
    }
    to_status(&error.reason().because(public))
}

pub fn overloaded() -> Error {
    Reason::Overloaded.because("too many calls are waiting; retry with backoff").into()
}

pub fn call_of<R>(request: &Request<R>) -> Call {
    request.extensions().get().cloned().unwrap_or_else(|| Call::within(Duration::ZERO))
}

#[derive(Clone)]
pub struct Backend(Arc<Shared>);

struct Shared {
    store: Arc<Store>,
    /// One permit for each connection, so that no thread ever waits for the pool.
    connections: Arc<Semaphore>,
    queue: Semaphore,
    started: Instant,
    answered_after_millis: AtomicU64,
}

impl Backend {
    pub fn new(store: Arc<Store>, pool_size: u32, max_queue: u32) -> Self {
        let (connections, queue) =
            (Arc::new(Semaphore::new(pool_size as usize)), Semaphore::new(max_queue as usize));
        Self(Arc::new(Shared {
            store,
            connections,
            queue,
            started: Instant::now(),
            answered_after_millis: AtomicU64::new(0),
        }))
    }

    pub async fn read<R: Send + 'static, A: Send + 'static>(
        &self,
        request: Request<R>,
        work: impl Fn(&mut Tx<'_>, &R) -> Result<A> + Send + 'static,
    ) -> Reply<A> {
        let (call, request) = (call_of(&request), request.into_inner());
        self.run(move |store| store.read(&call, |tx| work(tx, &request)))
            .await
            .map(Response::new)
            .map_err(status)
    }

    pub async fn write<R: Write, A: Message + Default + 'static>(
        &self,
        request: Request<R>,
        work: impl Fn(&mut Tx<'_>, &R) -> Result<A> + Send + 'static,
    ) -> Reply<A> {
        self.write_identified(request, R::encode_to_vec, work).await
    }

    /// `identity` gives what tells a request from another with the same id.
    pub async fn write_identified<R: Write, A: Message + Default + 'static>(
        &self,
        request: Request<R>,
        identity: fn(&R) -> Vec<u8>,
        work: impl Fn(&mut Tx<'_>, &R) -> Result<A> + Send + 'static,
    ) -> Reply<A> {
        let (call, request) = (call_of(&request), request.into_inner());
        let caller = call.caller.clone();
        let once = move |tx: &mut Tx<'_>| {
            let id: Option<RequestId> = Faults::gather(|faults| {
                faults.at("request_id", |faults| FromWire::from_wire(request.request_id(), faults))
            })?;
            let work =
                |tx: &mut Tx<'_>| audit::recorded::<R, A>(tx, caller.as_deref(), id, |tx| work(tx, &request));
            let Some(id) = id else { return work(tx) };
            let fingerprint = Sha256::new()
                .chain_update(R::NAME)
                .chain_update([0])
                .chain_update(identity(&request))
                .finalize();
            if let Some(answer) = tx.earlier_answer(id, &fingerprint)? {
                return A::decode(&answer[..]).map_err(|error| Error::Internal(error.to_string()));
            }
            let answer = work(tx)?;
            tx.remember_answer(id, &fingerprint, &answer.encode_to_vec())?;
            Ok(answer)
        };
        self.run(move |store| store.write(&call, &once)).await.map(Response::new).map_err(status)
    }

    /// Waits for a connection, unless too many do. Work whose caller gives up meanwhile never starts.
    pub async fn run<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Store) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let (connection, backend, span) = (self.connection().await?, self.clone(), tracing::Span::current());
        let finished =
            tokio::task::spawn_blocking(move || span.in_scope(|| backend.work_with(connection, work)));
        finished.await.map_err(|error| Error::Internal(error.to_string()))?
    }

    /// The same, for a thread that may block.
    pub fn run_here<T>(&self, work: impl FnOnce(&Store) -> Result<T>) -> Result<T> {
        self.work_with(tokio::runtime::Handle::current().block_on(self.connection())?, work)
    }

    async fn connection(&self) -> Result<OwnedSemaphorePermit> {
        let _waiting = self.0.queue.try_acquire().map_err(|_| overloaded())?;
        self.0.connections.clone().acquire_owned().await.map_err(|_| overloaded())
    }

    fn work_with<T>(
        &self,
        _connection: OwnedSemaphorePermit,
        work: impl FnOnce(&Store) -> Result<T>,
    ) -> Result<T> {
        let outcome = catch_unwind(AssertUnwindSafe(|| work(&self.0.store)))
            .unwrap_or_else(|_| Err(Error::Internal("the work panicked".to_owned())));
        if matches!(outcome, Ok(_) | Err(Error::Rule(_))) {
            self.0
                .answered_after_millis
                .store(self.0.started.elapsed().as_millis() as u64, Ordering::Relaxed);
        }
        outcome
    }

    /// How long ago the database last answered anything.
    pub fn silence(&self) -> Duration {
        self.0
            .started
            .elapsed()
            .saturating_sub(Duration::from_millis(self.0.answered_after_millis.load(Ordering::Relaxed)))
    }
}
