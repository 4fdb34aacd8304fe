//! What earlier applies made, and the files no longer list.

use std::collections::HashSet;

use super::{lodging, roster};
use crate::data::{Difference, LodgingSpec, NpcSpec, RegionSpec, RosterSpec};
use crate::rule::life::removal;
use crate::{Reason, Region, Result, Want};

fn unlisted<'s, T>(last: &'s [T], now: &[T], key: fn(&T) -> &str) -> Vec<&'s T> {
    let listed: HashSet<_> = now.iter().map(key).collect();
    last.iter().filter(|spec| !listed.contains(key(spec))).collect()
}

fn lodging_key(spec: &LodgingSpec) -> &str {
    &spec.name
}

pub(super) fn npcs(region: &mut Region<'_>, last: &RegionSpec, spec: &RegionSpec) -> Result<Vec<Difference>> {
    region.prefetch(Want::Authored)?;
    let (mut ids, mut differences) = (Vec::new(), Vec::new());
    for key in unlisted(&last.npcs, &spec.npcs, NpcSpec::file_key).into_iter().map(NpcSpec::file_key) {
        if let Some(id) = region.find_by_key(key)? {
            ids.push(id);
            differences.push(Difference::deletion("npc", key));
        }
    }
    if !ids.is_empty() {
        removal::delete_npcs(region, &ids)?;
    }
    Ok(differences)
}

/// A roster takes its generated members with it, but no NPC that somebody wrote.
pub(super) fn layout(
    region: &mut Region<'_>,
    last: &RegionSpec,
    lodgings: &[LodgingSpec],
    rosters: &[RosterSpec],
) -> Result<Vec<Difference>> {
    let mut differences = Vec::new();
    for key in unlisted(&last.rosters, rosters, RosterSpec::file_key).into_iter().map(RosterSpec::file_key) {
        let Some(id) = region.layout().find_roster(key).map(|roster| roster.id) else { continue };
        if let Some(npc) = region.select(Want::Enrolled(vec![id]))?.iter().find(|npc| npc.key.is_some()) {
            return Err(Reason::InUse.because(format_args!(
                "roster {key} cannot be pruned while {} belongs to it",
                npc.display_name()
            )));
        }
        roster::delete_roster(region, id, true)?;
        differences.push(Difference::deletion("roster", key));
    }
    for key in unlisted(&last.lodgings, lodgings, lodging_key).into_iter().map(lodging_key) {
        let Some(id) = region.layout().find_lodging(key).map(|lodging| lodging.id) else { continue };
        lodging::delete_lodging(region, id, true)?;
        differences.push(Difference::deletion("lodging", key));
    }
    Ok(differences)
}

/// Adds to a spec that has been applied what `last` lists, it does not, and the region still has, so
/// that a later apply can prune that.
pub(super) fn remember_leftovers(
    region: &mut Region<'_>,
    last: &RegionSpec,
    spec: &mut RegionSpec,
) -> Result<()> {
    let layout = region.layout().clone();
    let lodgings = unlisted(&last.lodgings, &spec.lodgings, lodging_key);
    spec.lodgings.extend(lodgings.into_iter().filter(|it| layout.find_lodging(&it.name).is_some()).cloned());
    let rosters = unlisted(&last.rosters, &spec.rosters, RosterSpec::file_key);
    spec.rosters
        .extend(rosters.into_iter().filter(|it| layout.find_roster(it.file_key()).is_some()).cloned());
    for npc in unlisted(&last.npcs, &spec.npcs, NpcSpec::file_key) {
        region.prefetch(Want::Authored)?;
        spec.npcs.extend(region.find_by_key(npc.file_key())?.map(|_| npc.clone()));
    }
    Ok(())
}
