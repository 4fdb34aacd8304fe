//! Applies a pack of definitions and regions, whole or not at all, to a world that is kept anywhere.

use std::collections::{HashMap, HashSet};

use super::apply::{self, Reapply};
use super::{adopt, notes, prune};
use crate::data::{
    Catalog, Definition, Difference, RegionId, RegionSpec, RegionState, SectorId, Settings, changed_fields,
    keep_unchanged,
};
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

    /// The highest sector id in the world. Others who number sectors wait until this pack is done.
    fn highest_sector_id(&mut self) -> Result<SectorId>;

    /// What the files said of a region when they were last applied.
    fn last_applied(&mut self, id: RegionId) -> Result<Option<RegionSpec>>;

    fn store_applied(&mut self, id: RegionId, spec: RegionSpec) -> Result<()>;

    /// Sets the settings to what `change` makes of the present ones and of those that files last gave.
    fn apply_settings(
        &mut self,
        files: Settings,
        change: impl FnOnce(Settings, Option<Settings>) -> Settings,
    ) -> Result<()>;

    fn change_region<T>(
        &mut self,
        id: RegionId,
        rule: impl FnOnce(&mut Region<'_>) -> Result<T>,
    ) -> Result<T>;

    fn read_region<T>(&mut self, id: RegionId, rule: impl FnOnce(&mut Region<'_>) -> Result<T>) -> Result<T>;
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Pack<'p> {
    pub definitions: &'p [Definition],
    pub regions: &'p [RegionSpec],
    pub settings: Option<Settings>,
    /// Resets what has been changed in the world since the files were last applied.
    pub overwrite: bool,
    /// Deletes what earlier packs made in these regions, and this one does not list.
    pub prune: bool,
}

#[derive(Debug, Default)]
pub struct PackOutcome {
    pub differences: Vec<Difference>,
    /// What is allowed, but may be a mistake.
    pub notes: Vec<String>,
    pub definitions_changed: usize,
}

/// A failure names every fault of the pack.
pub fn apply_pack(world: &mut impl PackTarget, pack: Pack<'_>) -> Result<PackOutcome> {
    let Pack { definitions, regions, .. } = pack;
    let spawned = regions.iter().flat_map(|spec| &spec.npcs).filter_map(|npc| npc.definition_id.as_deref());
    let routines = definitions.iter().filter_map(Definition::routine_id);
    let named: Vec<_> = definitions.iter().map(Definition::id).chain(routines).chain(spawned).collect();
    let (mut catalog, mut faults) = (world.definitions(&named)?, Faults::default());
    let merged = catalog.merge(&mut faults, definitions);
    RegionSpec::check_together(&mut faults, regions);
    faults.list("regions", regions, usize::MAX, |faults, spec| spec.check(faults));
    pack.settings.iter().for_each(|settings| faults.at("settings", |faults| settings.check(faults)));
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

    let mut outcome =
        PackOutcome { differences: merged.clone(), notes: Vec::new(), definitions_changed: merged.len() };
    if let Some(settings) = pack.settings {
        apply_settings(world, settings, pack.overwrite, &mut outcome)?;
    }
    // Regions come first, since a changed routine may name a place that the same pack adds.
    let mut highest = regions.iter().filter_map(RegionSpec::highest_own_id).max().unwrap_or_default();
    if regions.iter().any(RegionSpec::has_provisional_ids) {
        highest = highest.max(world.highest_sector_id()?);
    }
    let mut applied = Vec::new();
    for (index, (spec, id)) in regions.iter().zip(ids).enumerate() {
        let result = apply_region(world, id, spec.clone(), &catalog, pack, &mut highest, &mut outcome);
        applied.extend(absorb(&mut faults, index, result)?.map(|spec| (id, spec)));
    }
    let catalog = world.definitions(&Vec::from_iter(followers.iter().map(|(_, key)| key.as_str())))?;
    for id in followed_in {
        faults.absorb(world.change_region(id, |region| adopt::adopt(region, &catalog, &changed)))?;
    }
    faults.finish()?;
    let kept = std::mem::take(&mut outcome.notes);
    for (id, spec) in applied {
        outcome.notes.extend(world.read_region(id, |region| notes::notes_on(region, &spec))?);
    }
    outcome.notes.extend(kept);
    Ok(outcome)
}

/// Returns the spec with its ids settled, and with the lodging and rosters that defaults add.
fn apply_region(
    world: &mut impl PackTarget,
    id: RegionId,
    mut spec: RegionSpec,
    catalog: &Catalog,
    Pack { overwrite, prune, .. }: Pack<'_>,
    highest: &mut SectorId,
    outcome: &mut PackOutcome,
) -> Result<RegionSpec> {
    let last = world.last_applied(id)?;
    let remembered = world.change_region(id, |region| {
        if spec.has_provisional_ids() {
            let earlier = last.iter().flat_map(|last| &last.sectors);
            let earlier: HashMap<_, _> =
                earlier.filter_map(|it| Some((it.name.as_deref()?, it.sector_id))).collect();
            spec.settle_ids(|name| region.map().find_sector(name).or(earlier.get(name).copied()), highest)?;
        }
        let applied =
            apply::apply(region, &spec, catalog, Reapply { last: last.as_ref(), overwrite, prune })?;
        outcome.differences.extend(applied.differences);
        outcome.notes.extend(applied.kept.iter().map(|note| format!("{}: {note}", spec.name)));
        (spec.lodgings, spec.rosters) = (applied.lodgings, applied.rosters);
        let mut remembered = spec.clone();
        last.iter().try_for_each(|last| prune::remember_leftovers(region, last, &mut remembered))?;
        Ok(remembered)
    })?;
    if last.as_ref() != Some(&remembered) {
        world.store_applied(id, remembered)?;
    }
    Ok(spec)
}

fn apply_settings(
    world: &mut impl PackTarget,
    files: Settings,
    overwrite: bool,
    outcome: &mut PackOutcome,
) -> Result<()> {
    world.apply_settings(files, |old, last| {
        let mut new = files;
        if let Some(last) = last.filter(|_| !overwrite) {
            let kept = keep_unchanged!(new, last, old; hop_time, training_period, seniority_period, respawn_delay, engagement_lease, tick_length);
            outcome.notes.extend(apply::kept_note("the world", &kept));
        }
        let changed = changed_fields!(old, new; hop_time, training_period, seniority_period, respawn_delay, engagement_lease, tick_length);
        outcome.differences.extend(Difference::of("settings", "world", Some(changed)));
        new
    })
}

fn absorb<T>(faults: &mut Faults, index: usize, result: Result<T>) -> Result<Option<T>> {
    faults.at("regions", |faults| faults.at_index(index, |faults| faults.absorb(result)))
}

/// A malformed pack must not reach the world. Its regions are tried on blank ones instead, which finds their other faults.
fn every_fault(mut faults: Faults, catalog: &Catalog, regions: &[RegionSpec]) -> Error {
    for (index, spec) in regions.iter().enumerate() {
        let state = RegionState::new(RegionId::default(), &spec.name, Time::default());
        let tried =
            apply::apply(&mut Region::empty(state, Settings::default()), spec, catalog, Reapply::default()); // A refusal of another kind can wait until the pack is well formed.
        let _ = absorb(&mut faults, index, tried);
    }
    faults.into_error()
}
