//! Makes a region match its authored form. Applying the same form again changes nothing.

use std::collections::{HashMap, HashSet};

use super::{author, completion, lodging, map_merge, prune, replan, roster};
use crate::data::{
    Catalog, Difference, EventKind, LodgingSpec, Map, NpcSpec, RegionSpec, RegionState, RosterId, RosterSpec,
    Stage, changed_fields, keep_unchanged,
};
use crate::rule::ground::lookup;
use crate::rule::life::ties;
use crate::{Error, Faults, Reason, Region, Result, Want};

/// How a region is applied that has been applied before.
#[derive(Clone, Copy, Default)]
pub struct Reapply<'a> {
    /// What the files said then. Only what they have changed since is changed in the world.
    pub last: Option<&'a RegionSpec>,
    /// Makes the world match the files all the same.
    pub overwrite: bool,
    /// Deletes what `last` lists and the files do not.
    pub prune: bool,
}

#[derive(Debug, Default)]
pub struct Applied {
    pub differences: Vec<Difference>,
    /// Where the world was left to differ from the files.
    pub kept: Vec<String>,
    /// The spec's lodging and rosters, with what defaults have added.
    pub lodgings: Vec<LodgingSpec>,
    pub rosters: Vec<RosterSpec>,
}

/// One run over a spec. Each part is tried whatever became of the others, so it names every fault.
struct Run<'a> {
    last: Option<&'a RegionSpec>,
    faults: Faults,
    /// The lodging and rosters that have faults. Whatever names one of them is not to blame for its absence.
    failed: HashSet<String>,
    applied: Applied,
}

pub fn apply(
    region: &mut Region<'_>,
    spec: &RegionSpec,
    catalog: &Catalog,
    again: Reapply<'_>,
) -> Result<Applied> {
    let is_new = !region.state().is_built();
    let mut run = Run {
        last: again.last.filter(|_| !again.overwrite),
        faults: Faults::default(),
        failed: HashSet::new(),
        applied: Applied::default(),
    };
    spec.check(&mut run.faults);
    if spec.sectors.is_empty() || spec.is_oversized() {
        return Err(run.faults.into_error());
    }
    let changed = apply_frame(region, &mut run, spec)?;
    let (lodgings, rosters) = completion::complete(region, spec);
    let to_prune = again.last.filter(|_| again.prune);
    if let Some(last) = to_prune {
        // First, so that their beds and seats are free for those that come.
        run.applied.differences.extend(prune::npcs(region, last, spec)?);
    }
    apply_lodgings(region, &mut run, &lodgings)?;
    let founded = apply_rosters(region, &mut run, &rosters)?;
    apply_npcs(region, &mut run, &spec.npcs, catalog)?;
    run.faults.finish()?;
    if let Some(last) = to_prune {
        run.applied.differences.extend(prune::layout(region, last, &lodgings, &rosters)?);
    }
    if !is_new && changed.contains(&"map") {
        replan::follow_map(region)?;
    } else if !is_new && changed.contains(&"calendar") {
        replan::refuse_missing_places(region)?;
        replan::replan_everyone(region)?;
    }
    founded.into_iter().try_for_each(|id| roster::found_roster(region, id))?;
    if is_new || !changed.is_empty() {
        region.revise();
    }
    Ok(Applied { lodgings, rosters, ..run.applied })
}

/// The region's own fields and its map. Returns those that changed.
fn apply_frame(region: &mut Region<'_>, run: &mut Run<'_>, spec: &RegionSpec) -> Result<Vec<&'static str>> {
    let old = region.state().clone();
    let mut new = RegionState {
        display_name: spec.display_name.clone(),
        calendar: spec.calendar.clone(),
        ..old.clone()
    };
    let (mut map, mut kept) = (Map::new(&spec.sectors, spec.stations.clone()), Vec::new());
    if let Some(last) = run.last {
        kept = keep_unchanged!(new, last, old; display_name, calendar);
        let last_map = Map::new(&last.sectors, last.stations.clone());
        if last_map != **region.map() {
            let merged = map_merge::merge(&last_map, &map, region.map())?;
            kept.extend((merged != map).then_some("map"));
            map = merged;
        }
    }
    run.keep("region", &spec.name, &kept);
    let mut changed = changed_fields!(old, new; display_name, calendar);
    if **region.map() != map {
        changed.push("map");
        region.set_map(map);
    }
    *region.state_mut() = new;
    if let Some(difference) = Difference::of("region", &spec.name, old.is_built().then(|| changed.clone())) {
        let kind = if old.is_built() { EventKind::RegionUpdated } else { EventKind::RegionProvisioned };
        region.tell(region.story(kind, format!("Region {} was {}d", spec.name, difference.action)));
        run.applied.differences.push(difference);
    }
    Ok(changed)
}

fn apply_lodgings(region: &mut Region<'_>, run: &mut Run<'_>, lodgings: &[LodgingSpec]) -> Result<()> {
    let lasts: HashMap<_, _> =
        run.last.iter().flat_map(|last| &last.lodgings).map(|it| (&it.name, it)).collect();
    let mut seen = HashSet::new();
    for (index, spec) in lodgings.iter().enumerate() {
        let (id, last) =
            (region.layout().find_lodging(&spec.name).map(|old| old.id), lasts.get(&spec.name).copied());
        if id.is_none() && last == Some(spec) {
            run.keep_gone("lodging", &spec.name);
            continue;
        }
        let result = once(&mut seen, &spec.name, "name")
            .and_then(|()| lodging::write_lodging_since(region, id, spec, last));
        run.failed.extend(result.is_err().then(|| spec.name.clone()));
        if let Some(written) = run.absorb("lodgings", index, result)? {
            run.keep("lodging", &spec.name, &written.kept);
            run.applied.differences.extend(written.difference);
        }
    }
    Ok(())
}

/// Returns the new rosters, whose founders come last so that authored NPCs get seats first.
fn apply_rosters(
    region: &mut Region<'_>,
    run: &mut Run<'_>,
    rosters: &[RosterSpec],
) -> Result<Vec<RosterId>> {
    let lasts: HashMap<_, _> =
        run.last.iter().flat_map(|last| &last.rosters).map(|it| (it.file_key(), it)).collect();
    let by_reference: HashMap<_, _> = rosters.iter().map(|roster| (roster.file_key(), roster)).collect();
    let rungs_above = |roster: &RosterSpec| {
        std::iter::successors(Some(roster), |rung| {
            by_reference.get(rung.promotes_to_roster_id.as_deref()?).copied()
        })
        .take(100)
        .count()
    };
    let mut in_order: Vec<_> = rosters.iter().enumerate().collect();
    in_order.sort_by_cached_key(|(_, roster)| rungs_above(roster));
    let (mut seen, mut founded) = (HashSet::new(), Vec::new());
    for (index, spec) in in_order {
        let key = spec.file_key();
        let (id, last) = (region.layout().find_roster(key).map(|old| old.id), lasts.get(key).copied());
        if id.is_none() && last == Some(spec) {
            run.keep_gone("roster", key);
            continue;
        }
        let result = once(&mut seen, key, "bang_roster_ref")
            .and_then(|()| roster::write_roster_since(region, id, spec, last));
        run.failed.extend(result.is_err().then(|| key.to_owned()));
        if let Some(written) = run.absorb("rosters", index, result)? {
            founded.extend(id.is_none().then_some(written.id));
            run.keep("roster", key, &written.kept);
            run.applied.differences.extend(written.difference);
        }
    }
    Ok(founded)
}

fn apply_npcs(region: &mut Region<'_>, run: &mut Run<'_>, npcs: &[NpcSpec], catalog: &Catalog) -> Result<()> {
    if !npcs.is_empty() {
        region.prefetch(Want::Authored)?;
    }
    let lasts: HashMap<_, _> =
        run.last.iter().flat_map(|last| &last.npcs).map(|it| (it.file_key(), it)).collect();
    let (mut seen, mut written) = (HashSet::new(), Vec::new());
    for (index, spec) in npcs.iter().enumerate() {
        let key = spec.file_key();
        let (existing, last) = (region.find_by_key(key)?, lasts.get(key).copied());
        if existing.is_none() && last == Some(spec) {
            run.keep_gone("npc", key);
            continue;
        }
        let result = once(&mut seen, key, "key").and_then(|()| match existing {
            Some(id) => author::revise(region, id, spec, last, catalog)
                .map(|(changed, kept)| (id, Some(changed), kept)),
            None => {
                let keyed =
                    NpcSpec { key: Some(key.to_owned()).filter(|key| !key.is_empty()), ..spec.clone() };
                Ok((author::introduce(region, &keyed, catalog, Stage::Active)?, None, Vec::new()))
            }
        });
        written.extend(
            run.absorb("npcs", index, result)?
                .map(|outcome| (index, last.filter(|_| existing.is_some()), outcome)),
        );
    }
    // Ties come last, since they may name NPCs from further down the list.
    for (index, last, (id, mut changed, mut kept)) in written {
        let (key, affinity) = (npcs[index].file_key(), &npcs[index].npc_social_affinity);
        if last.is_some_and(|last| last.npc_social_affinity == *affinity) {
            let wanted = Faults::default().absorb(ties::resolve_affinity(region, id, affinity))?;
            kept.extend(
                (wanted.as_ref() != Some(&region.npc(id)?.npc_social_affinity))
                    .then_some("npc_social_affinity"),
            );
        } else if run.absorb("npcs", index, ties::set_affinity(region, id, affinity))? == Some(true) {
            changed.iter_mut().for_each(|fields| fields.push("npc_social_affinity"));
        }
        run.keep("npc", key, &kept);
        run.applied.differences.extend(Difference::of("npc", key, changed));
    }
    Ok(())
}

impl Run<'_> {
    fn absorb<T>(&mut self, list: &str, index: usize, result: Result<T>) -> Result<Option<T>> {
        let result = result.map_err(|error| match error {
            Error::Refused(Reason::LodgingFull, problem) => Error::invalid("", problem),
            Error::Invalid(mut faults) if self.faults.count() > 0 => {
                faults.retain(|fault| {
                    !lookup::name_missed_by(fault).is_some_and(|name| self.failed.contains(name))
                });
                Error::Invalid(faults)
            }
            other => other,
        });
        self.faults.at(list, |faults| faults.at_index(index, |faults| faults.absorb(result)))
    }

    fn keep(&mut self, kind: &str, name: &str, fields: &[&str]) {
        self.applied.kept.extend(kept_note(&format!("{kind} {name}"), fields));
    }

    fn keep_gone(&mut self, kind: &str, name: &str) {
        self.applied.kept.push(format!(
            "{kind} {name} is no longer in the region, and stays away; --overwrite makes it again"
        ));
    }
}

pub(super) fn kept_note(what: &str, fields: &[&str]) -> Option<String> {
    (!fields.is_empty()).then(|| {
        format!(
            "{what} differs from the files in {}, and stays so; --overwrite resets that",
            fields.join(", ")
        )
    })
}

fn once(seen: &mut HashSet<String>, name: &str, field: &str) -> Result<()> {
    if seen.insert(name.to_owned()) {
        Ok(())
    } else {
        Err(Error::invalid(field, format_args!("{name} is listed twice")))
    }
}
