use std::collections::HashSet;

use npc_api::v1;
use npc_core::{Event, EventKind, Faults, NpcId, RegionId, Result, SectorId, View, Viewed, limits};
use npc_store::Chunk;

/// An empty set lets everything through.
#[derive(Debug, Default)]
pub struct Filter {
    pub regions: Vec<RegionId>,
    pub sectors: HashSet<SectorId>,
    pub npcs: HashSet<NpcId>,
    pub kinds: HashSet<EventKind>,
    /// It applies to snapshots alone.
    pub living_only: bool,
    /// How much of each NPC a snapshot holds.
    pub view: View,
}

impl Filter {
    pub fn new(
        mut regions: Vec<RegionId>,
        sectors: Vec<SectorId>,
        npcs: Vec<NpcId>,
        kinds: Vec<EventKind>,
    ) -> Result<Self> {
        Faults::gather(|faults| {
            for (field, count) in [
                ("region_ids", regions.len()),
                ("sector_ids", sectors.len()),
                ("npc_ids", npcs.len()),
                ("kinds", kinds.len()),
            ] {
                faults.require(
                    count <= limits::BATCH,
                    field,
                    format_args!("has {count} items; the limit is {}", limits::BATCH),
                );
            }
        })?;
        regions.sort_unstable();
        regions.dedup();
        Ok(Self {
            regions,
            sectors: HashSet::from_iter(sectors),
            npcs: HashSet::from_iter(npcs),
            kinds: HashSet::from_iter(kinds),
            living_only: false,
            view: View::Full,
        })
    }

    /// About what it takes in memory.
    pub fn bytes(&self) -> usize {
        32 * (self.regions.len() + self.sectors.len() + self.npcs.len())
    }

    pub fn only_regions(&self) -> Option<&[RegionId]> {
        Some(&self.regions[..]).filter(|regions| !regions.is_empty())
    }

    pub fn passes_region(&self, region: Option<RegionId>) -> bool {
        self.regions.is_empty() || region.is_some_and(|region| self.regions.binary_search(&region).is_ok())
    }

    pub fn passes_npc(&self, npc: &Viewed) -> bool {
        (npc.is_serving() || !self.living_only)
            && self.passes_region(Some(npc.home_region_id()))
            && passes(&self.npcs, [Some(npc.id())])
            && passes(&self.sectors, [npc.whereabouts().sector])
    }

    /// The events of a chunk that pass and come after `sequence`, each with how many of the chunk's it completes.
    pub fn select<'a>(
        &'a self,
        chunk: &'a Chunk,
        events: &'a [Event],
        sequence: i64,
    ) -> impl Iterator<Item = (usize, v1::Event)> + 'a {
        let numbered =
            events.iter().zip(1..).map(|(event, seen)| (event, seen, chunk.sequence_before() + seen as i64));
        numbered
            .filter(move |(event, _, number)| {
                *number > sequence
                    && passes(&self.kinds, [Some(event.kind())])
                    && passes(&self.npcs, [event.npc_id()])
                    && passes(&self.sectors, event.sectors())
            })
            .map(|(event, seen, number)| {
                (seen, npc_api::event(event, number, chunk.region_id(), chunk.caller.as_deref()))
            })
    }
}

fn passes<T: Eq + std::hash::Hash, const N: usize>(wanted: &HashSet<T>, values: [Option<T>; N]) -> bool {
    wanted.is_empty() || values.iter().flatten().any(|value| wanted.contains(value))
}
