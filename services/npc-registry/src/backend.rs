//! What a handler calls to have its work done on the database.

use std::any::TypeId;
use std::sync::Arc;
use std::time::Duration;

use npc_api::to_status;
use npc_core::Reason;
use npc_store::{Budget, Call, Error, Result, Store, Tx};
use tonic::{Request, Response, Status};

use crate::connections::Connections;
use crate::lines::Lines;
use crate::write::Writer;

pub type Reply<T> = std::result::Result<Response<T>, Status>;

pub const OUTDATED: &str = "the database has been upgraded past this replica; retry, to reach a newer one";

/// Turns a failure into a status, and logs the part that callers are not told.
pub fn status(error: impl Into<Error>) -> Status {
    let error = error.into();
    let public = match &error {
        Error::Rule(refusal) => return to_status(refusal),
        Error::NoRoom => "the registry has no memory to spare for so large a call; retry with backoff",
        Error::DeadlineExceeded => "the deadline passed",
        Error::Unavailable(_) => "the database is out of reach; retry, a write with the same request_id",
        Error::Conflict(_) | Error::Busy(_) => {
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

/// Its methods for writing are in [`crate::write`].
#[derive(Clone)]
pub struct Backend {
    pub connections: Connections,
    pub writer: Arc<Writer>,
    pub budget: Arc<Budget>,
    /// A line for each caller and kind of request, so that a flood of one takes only half of the pool.
    readers: Arc<Lines<(Option<Arc<str>>, TypeId)>>,
}

impl Backend {
    pub fn start(store: Arc<Store>, settings: &crate::Settings) -> std::io::Result<Self> {
        let (pool_size, max_queue) = (settings.pool_size, settings.max_queue);
        let budget = Budget::new((settings.memory_budget_mib as usize) << 20);
        let connections = Connections::new(store, pool_size, max_queue);
        Ok(Self {
            writer: Arc::new(Writer::start(&connections, &budget, pool_size, max_queue)?),
            readers: Arc::new(Lines::new(pool_size.div_ceil(2) as usize, max_queue as usize)),
            budget,
            connections,
        })
    }

    pub async fn read<R: Send + 'static, A: Send + 'static>(
        &self,
        request: Request<R>,
        work: impl Fn(&mut Tx<'_>, &R) -> Result<A> + Send + 'static,
    ) -> Reply<A> {
        let (call, request) = (call_of(&request), request.into_inner());
        let turn = self.readers.turn((call.caller.clone(), TypeId::of::<R>())).await.map_err(status)?;
        self.run(move |store| store.read(&call, |tx| work(tx, &request)).inspect(|_| drop(turn)))
            .await
            .map(Response::new)
            .map_err(status)
    }

    pub async fn run<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Store) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        self.connections.run(work).await
    }
}
