//! The handlers. Each converts its request, calls the store, and converts the answer.

mod clock;
mod combat;
mod content;
mod event;
mod history;
mod npc;
mod npc_query;
mod presence;
mod roster;
mod world;

use std::sync::Arc;

use npc_api::v1::Npc;
use npc_api::{FromWire, ToWire};
use npc_core::{Faults, NpcId, Profile, Region};
use npc_store::{Result, Target, Tx};

use crate::backend::Backend;
use crate::merged::Merged;
use crate::watch::Hub;

pub struct Registry {
    backend: Backend,
    hub: Arc<Hub>,
    npcs: Merged<NpcId, Profile>,
    presence: Merged<presence::Question, presence::Answer>,
}

impl Registry {
    pub fn new(backend: Backend, hub: Arc<Hub>, max_queue: u32) -> Self {
        let npcs = Merged::start(&backend, max_queue, |tx, ids| {
            Ok(tx.npcs(ids)?.into_iter().map(|profile| (profile.npc.id, profile)).collect())
        });
        let presence = Merged::start(&backend, max_queue, presence::first_pages);
        Self { backend, hub, npcs, presence }
    }
}

/// Runs a command on an NPC's region, and returns the NPC as it is afterwards.
fn on_npc(
    tx: &mut Tx<'_>,
    id: NpcId,
    rule: impl FnOnce(&mut Region<'_>) -> npc_core::Result<()>,
) -> Result<Option<Npc>> {
    Ok(tx.command(Target::Npc(id), |region| rule(region).and_then(|()| region.profile(id)))?.to_wire())
}

/// Converts a whole message that stands at `path` in its request.
fn convert<T: FromWire<W>, W>(path: &str, wire: &W) -> npc_core::Result<T> {
    Faults::gather(|faults| faults.at(path, |faults| T::from_wire(wire, faults)))
}

/// The resource that a create or an update is about.
fn resource<'r, M>(field: &str, message: &'r Option<M>) -> npc_core::Result<&'r M> {
    message.as_ref().ok_or_else(|| npc_core::Error::invalid(field, "is required"))
}

/// For requests that take exactly one of two fields.
#[derive(Clone, Copy)]
enum Either<A, B> {
    First(A),
    Second(B),
}

fn either<A, B>(fields: [&str; 2], values: (Option<A>, Option<B>)) -> npc_core::Result<Either<A, B>> {
    match values {
        (Some(first), None) => Ok(Either::First(first)),
        (None, Some(second)) => Ok(Either::Second(second)),
        _ => Err(npc_core::Error::invalid(fields[0], format_args!("set either this or {}", fields[1]))),
    }
}
