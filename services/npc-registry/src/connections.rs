//! Runs work on the database: off the async threads, and only so much at once.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use npc_store::{Error, Result, Store};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use crate::backend::overloaded;

#[derive(Clone)]
pub struct Connections(Arc<Shared>);

struct Shared {
    store: Arc<Store>,
    /// One permit for each connection, so that no thread ever waits for the pool.
    connections: Arc<Semaphore>,
    queue: Semaphore,
    started: Instant,
    answered_after_millis: AtomicU64,
}

impl Connections {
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

    /// Waits for a connection, unless too many do. Work whose caller gives up meanwhile never starts.
    pub async fn run<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Store) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let (connection, this, span) = (self.connection().await?, self.clone(), tracing::Span::current());
        let finished =
            tokio::task::spawn_blocking(move || span.in_scope(|| this.work_with(connection, work)));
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
