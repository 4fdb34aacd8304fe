//! Applies a pack of definitions and regions, whole or not at all, to a world that is kept anywhere.

use std::collections::HashSet;

use super::{adopt, apply, notes};
use crate::data::{Catalog, Definition, Difference, RegionId, RegionSpec, RegionState, Settings};
use crate::{Error, Faults, Region, Result, Time};

/// What applying needs of a world, in memory or in a database. After a failure its keeper throws away what was done.
pub trait PackTarget {
    /// The definitions with these ids, as far as they exist, and the routines that they follow.
    fn definitions(&mut self, ids: &[&str]) -> Result<Catalog>;

    fn store_definitions(&mut self, definitions: &[&Definition]) -> Result<()>;

    /// The region and key of each NPC spawned from these definitions, or from ones that follow these routines.
    fn spawned_from(&mut self, ids: &[&str]) -> Result<Vec<(RegionId, String)>>;

    /// The id of each spec's region, which is made if need be. These regions and `others` are about to be changed.
    fn open_regions(&mut self, specs: &[RegionSpec], others: &[RegionId]) -> Result<Vec<RegionId>>;

    fn change_region<T>(
        &mut self,
        id: RegionId,
        rule: impl FnOnce(&mut Region<'_>) -> Result<T>,
    ) -> Result<T>;

    fn read_region<T>(&mut self, id: RegionId, rule: impl FnOnce(&mut Region<'_>) -> Result<T>) -> Result<T>;
}

#[derive(Debug, Default)]
pub struct PackOutcome {
    pub differences: Vec<Difference>,
    /// What is allowed, but may be a mistake.
    pub notes: Vec<String>,
    pub definitions_changed: usize,
}

/// A failure names every fault of the pack.
pub fn apply_pack(
    world: &mut impl PackTarget,
    definitions: &[Definition],
    regions: &[RegionSpec],
) -> Result<PackOutcome> {
    let spawned = regions.iter().flat_map(|spec| &spec.npcs).filter_map(|npc| npc.definition_id.as_deref());
    let routines = definitions.iter().filter_map(Definition::routine_id);
    let named: Vec<_> = definitions.iter().map(Definition::id).chain(routines).chain(spawned).collect();
    let (mut catalog, mut faults) = (world.definitions(&named)?, Faults::default());
    let merged = catalog.merge(&mut faults, definitions);
    RegionSpec::check_together(&mut faults, regions);
    faults.list("regions", regions, usize::MAX, |faults, spec| spec.check(faults));
    if faults.count() > 0 {
        return Err(every_fault(faults, &catalog, regions));
    }

    let changed: HashSet<_> = merged.iter().map(|difference| difference.name.as_str()).collect();
    let to_store: Vec<_> =
        definitions.iter().filter(|definition| changed.contains(definition.id())).collect();
    world.store_definitions(&to_store)?;
    let followers = world.spawned_from(&Vec::from_iter(changed.iter().copied()))?;
    let mut followed_in: Vec<_> = followers.iter().map(|(region, _)| *region).collect();
    followed_in.sort_unstable();
    followed_in.dedup();
    let ids = world.open_regions(regions, &followed_in)?;

    // Regions come first, since a changed routine may name a place that the same pack adds.
    let mut outcome =
        PackOutcome { differences: merged.clone(), notes: Vec::new(), definitions_changed: merged.len() };
    for (index, (spec, &id)) in regions.iter().zip(&ids).enumerate() {
        let applied = world.change_region(id, |region| apply::apply(region, spec, &catalog));
        outcome.differences.extend(absorb(&mut faults, index, applied)?.into_iter().flatten());
    }
    let catalog = world.definitions(&Vec::from_iter(followers.iter().map(|(_, key)| key.as_str())))?;
    for id in followed_in {
        faults.absorb(world.change_region(id, |region| adopt::adopt(region, &catalog, &changed)))?;
    }
    faults.finish()?;
    for (spec, id) in regions.iter().zip(ids) {
        outcome.notes.extend(world.read_region(id, |region| notes::notes_on(region, spec))?);
    }
    Ok(outcome)
}

fn absorb<T>(faults: &mut Faults, index: usize, result: Result<T>) -> Result<Option<T>> {
    faults.at("regions", |faults| faults.at_index(index, |faults| faults.absorb(result)))
}

/// A malformed pack must not reach the world. Its regions are tried on blank ones instead, which finds their other faults.
fn every_fault(mut faults: Faults, catalog: &Catalog, regions: &[RegionSpec]) -> Error {
    for (index, spec) in regions.iter().enumerate() {
        let state = RegionState::new(RegionId::default(), &spec.name, Time::default());
        let tried = apply::apply(&mut Region::empty(state, Settings::default()), spec, catalog);
        // A refusal of another kind can wait until the pack is well formed.
        let _ = absorb(&mut faults, index, tried);
    }
    faults.into_error()
}
