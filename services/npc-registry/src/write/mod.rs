//! The path of a write to the database.
//!
//! A short [`Command`] joins whatever others are waiting, and they commit together: see [`lanes`]. Any
//! other write has a transaction of its own: see [`solo`]. Neither holds a connection while its region
//! is locked by someone else, but for one waiter of each kind. Together they never have more than
//! three quarters of the pool.

mod lanes;
mod queue;
mod solo;

use std::sync::Arc;

use metrics::Gauge;
use npc_api::{FromWire, Write};
use npc_core::{Faults, Region, RequestId};
use npc_store::{Answer, Budget, Error, Recall, Receipt, Result, Rule, Target, Tx};
use prost::Message;
use sha2::{Digest, Sha256};
use tokio::sync::{Semaphore, SemaphorePermit};
use tonic::{Request, Response};

use self::lanes::Lanes;
use self::solo::Solo;
use crate::audit;
use crate::backend::{Backend, Reply, call_of, overloaded, status};
use crate::connections::Connections;

/// One rule on one region, which gives the response `A`. The rule may be run more than once.
pub struct Command<A> {
    target: Target,
    rule: Rule,
    recall: Option<Recall>,
    identity: Option<Vec<u8>>,
    response: std::marker::PhantomData<A>,
}

impl<A: Message> Command<A> {
    pub fn on(
        target: Target,
        rule: impl Fn(&mut Region<'_>) -> npc_core::Result<A> + Send + Sync + 'static,
    ) -> Self {
        let rule: Rule = Box::new(move |region| Ok(rule(region)?.encode_to_vec()));
        Self { target, rule, recall: None, identity: None, response: std::marker::PhantomData }
    }

    /// For a batched command whose repeats can be told from what is stored. `identity` stands in for the whole
    /// request in telling it from another with the same `request_id`.
    pub fn unless_recalled(
        self,
        identity: Vec<u8>,
        recall: impl Fn(&mut Tx<'_>) -> Result<Option<A>> + Send + Sync + 'static,
    ) -> Self {
        let recall: Recall = Box::new(move |tx| Ok(recall(tx)?.map(|answer| answer.encode_to_vec())));
        Self { recall: Some(recall), identity: Some(identity), ..self }
    }
}

pub struct Writer {
    lanes: Lanes,
    solo: Solo,
    /// A permit for each write that is unanswered.
    places: Semaphore,
    unanswered: Gauge,
}

/// A write's place among those that are unanswered.
struct Place<'w> {
    _permit: SemaphorePermit<'w>,
    unanswered: &'w Gauge,
}

impl Drop for Place<'_> {
    fn drop(&mut self) {
        self.unanswered.decrement(1);
    }
}

impl Writer {
    pub fn start(
        connections: &Connections,
        budget: &Arc<Budget>,
        pool_size: u32,
        max_queue: u32,
    ) -> std::io::Result<Self> {
        // So that a locked region leaves room for the others.
        let waiting_a_region = max_queue.div_ceil(4) as usize;
        Ok(Self {
            lanes: Lanes::start(connections, (pool_size / 4).max(1), waiting_a_region)?,
            solo: Solo::new(connections, budget, (pool_size * 3 / 8).max(1), waiting_a_region),
            places: Semaphore::new((max_queue + pool_size) as usize),
            unanswered: metrics::gauge!("npc_writes_unanswered"),
        })
    }

    fn admit(&self) -> Result<Place<'_>> {
        let permit = self.places.try_acquire().map_err(|_| overloaded())?;
        self.unanswered.increment(1);
        Ok(Place { _permit: permit, unanswered: &self.unanswered })
    }
}

impl Backend {
    /// Runs the command that `parse` makes of a request, in a batch if its target is small and it is not audited.
    pub async fn command<R: Write, A: Message + Default>(
        &self,
        request: Request<R>,
        parse: impl FnOnce(&R) -> npc_core::Result<Command<A>>,
    ) -> Reply<A> {
        let _place = self.writer.admit().map_err(status)?;
        let (call, request) = (call_of(&request), request.into_inner());
        let id = request_id(&request).map_err(status)?;
        let Command { target, rule, recall, identity, .. } = parse(&request).map_err(status)?;
        let receipt = id.map(|id| receipt::<R>(id, &identity.unwrap_or_else(|| request.encode_to_vec())));
        drop(request);
        if target.is_small() && !audit::is_audited::<R>() {
            return reply(
                &self.writer.lanes.run(npc_store::Command { call, receipt, target, recall, rule }).await?,
            );
        }
        let caller = call.caller.clone();
        let work = move |tx: &mut Tx<'_>| {
            alone::<R>(tx, caller.as_deref(), receipt.as_ref(), |tx| tx.command(target, &rule))
        };
        reply(&self.writer.solo.run(call, work).await.map_err(status)?)
    }

    /// Runs any work in a transaction of its own. It may be run more than once.
    pub async fn write<R: Write, A: Message + Default + 'static>(
        &self,
        request: Request<R>,
        work: impl Fn(&mut Tx<'_>, &R) -> Result<A> + Send + Sync + 'static,
    ) -> Reply<A> {
        let _place = self.writer.admit().map_err(status)?;
        let (call, request) = (call_of(&request), request.into_inner());
        let (id, caller) = (request_id(&request).map_err(status)?, call.caller.clone());
        let work = move |tx: &mut Tx<'_>| {
            let receipt = id.map(|id| receipt::<R>(id, &request.encode_to_vec()));
            alone::<R>(tx, caller.as_deref(), receipt.as_ref(), |tx| Ok(work(tx, &request)?.encode_to_vec()))
        };
        reply(&self.writer.solo.run(call, work).await.map_err(status)?)
    }
}

/// Does the work of a write that has the transaction to itself: once for each `request_id`, and audited if need be.
fn alone<R: Write>(
    tx: &mut Tx<'_>,
    caller: Option<&str>,
    receipt: Option<&Receipt>,
    work: impl FnOnce(&mut Tx<'_>) -> Result<Answer>,
) -> Result<Answer> {
    match receipt {
        Some(receipt) => tx.once(receipt, |tx| audit::recorded::<R, _>(tx, caller, Some(receipt.id), work)),
        None => audit::recorded::<R, _>(tx, caller, None, work),
    }
}

fn request_id(request: &impl Write) -> npc_core::Result<Option<RequestId>> {
    Faults::gather(|faults| {
        faults.at("request_id", |faults| FromWire::from_wire(request.request_id(), faults))
    })
}

fn receipt<R: Write>(id: RequestId, identity: &[u8]) -> Receipt {
    let fingerprint = Sha256::new().chain_update(R::NAME).chain_update([0]).chain_update(identity).finalize();
    Receipt { id, fingerprint: fingerprint.to_vec() }
}

fn reply<A: Message + Default>(answer: &Answer) -> Reply<A> {
    A::decode(&answer[..]).map(Response::new).map_err(|error| status(Error::Internal(error.to_string())))
}
