//! Makes a region match its authored form. Applying the same form again changes nothing.

use std::collections::{BTreeMap, HashMap, HashSet};

use crate::data::{
    Archetype, Catalog, Difference, EventKind, LodgingSpec, LodgingType, Map, NpcSpec, RegionSpec, RosterId,
    RosterSpec, SectorId, Stage,
};
use crate::rule::authoring::{author, lodging, replan, roster};
use crate::rule::life::ties;
use crate::{Error, Faults, Reason, Region, Result, Want, defaults};

/// Creates and changes what the spec lists, and replaces the map. It deletes nothing else.
pub fn apply(region: &mut Region<'_>, spec: &RegionSpec, catalog: &Catalog) -> Result<Vec<Difference>> {
    let is_new = !region.state().is_built();
    let mut differences = Vec::new();
    let mut faults = Faults::default();
    spec.check(&mut faults);
    if spec.sectors.is_empty() || spec.is_oversized() {
        return faults.finish().map(|()| differences);
    }

    let map = Map::new(&spec.sectors, spec.stations.clone());
    let changed =
        [("display_name", region.state().display_name != spec.display_name), ("map", **region.map() != map)];
    let changed: Vec<_> =
        changed.into_iter().filter_map(|(field, differs)| differs.then_some(field)).collect();
    let is_remapped = changed.contains(&"map");
    let region_difference = Difference::of("region", &spec.name, (!is_new).then_some(changed));
    let is_revised = region_difference.is_some();
    if let Some(difference) = region_difference {
        region.state_mut().display_name.clone_from(&spec.display_name);

        let kind = if is_new { EventKind::RegionProvisioned } else { EventKind::RegionUpdated };
        region.tell(region.story(kind, format!("Region {} was {}d", spec.name, difference.action)));
        differences.push(difference);
    }
    if is_remapped {
        region.set_map(map);
    }

    // From here on each part is tried whatever became of the others, so one run names every fault.
    let mut run = Run { faults, differences };
    let (lodgings, rosters) = complete(region, spec);
    apply_lodgings(region, &mut run, &lodgings)?;
    let founded = apply_rosters(region, &mut run, &rosters)?;
    apply_npcs(region, &mut run, &spec.npcs, catalog)?;
    run.faults.finish()?;
    if is_remapped && !is_new {
        replan::follow_map(region)?;
    }
    founded.into_iter().try_for_each(|roster| roster::found_roster(region, roster))?;
    if is_revised {
        region.revise();
    }
    Ok(run.differences)
}

/// The spec's lodging and rosters, with the preset's added and every roster housed and linked.
pub(super) fn complete(region: &Region<'_>, spec: &RegionSpec) -> (Vec<LodgingSpec>, Vec<RosterSpec>) {
    let mut rosters = spec.rosters.clone();
    for roster in spec.preset.map(defaults::preset_rosters).unwrap_or_default() {
        if !spec
            .rosters
            .iter()
            .any(|own| (&own.faction_code, &own.role) == (&roster.faction_code, &roster.role))
        {
            let is_outlaw = roster.lodging_type() == LodgingType::OutlawBase;
            rosters.push(RosterSpec { host_sector_id: is_outlaw.then(|| hideout(region)), ..roster });
        }
    }
    let sector_of = |lodging: &LodgingSpec| {
        lodging.sector_id.or_else(|| Some(region.map().station(lodging.station_id.as_deref()?)?.sector_id))
    };
    let listed: HashMap<_, _> =
        spec.lodgings.iter().map(|lodging| (lodging.name.as_str(), sector_of(lodging))).collect();
    let mut built = BTreeMap::<String, LodgingSpec>::new();
    let mut by_role = HashMap::new();
    for roster in &mut rosters {
        let named = roster.default_lodging_id.as_deref();
        let lodged_in = named.and_then(|name| {
            listed.get(name).copied().flatten().or(region.layout().find_lodging(name).map(|l| l.sector_id))
        });
        let host =
            *roster.host_sector_id.get_or_insert(lodged_in.unwrap_or_else(|| region.map().lowest_sector()));
        let reference = roster.bang_roster_ref.insert(roster.reference(&spec.name, host)).clone();
        by_role.insert((roster.faction_code.clone(), roster.role.clone(), host), reference.clone());
        let exists_unhoused =
            region.layout().find_roster(&reference).is_some_and(|old| old.default_lodging_id.is_none());
        let may_lodge =
            roster.archetype().is_some_and(|archetype| archetype.may_lodge_in(roster.lodging_type()));
        let is_sound = region.map().contains(host) && Faults::gather(|faults| roster.check(faults)).is_ok();
        if roster.default_lodging_id.is_none() && may_lodge && is_sound && !exists_unhoused {
            let lodging = lodging_for(region, roster, host);
            roster.default_lodging_id = Some(lodging.name.clone());
            if !listed.contains_key(lodging.name.as_str()) {
                built.entry(lodging.name.clone()).or_insert(lodging).capacity += roster.target_count;
            }
        }
    }
    for roster in rosters.iter_mut().filter(|roster| roster.promotes_to_roster_id.is_none()) {
        let superior =
            defaults::role(&roster.role).and_then(|role| role.promotes_to).zip(roster.host_sector_id);
        let key = superior.map(|(role, host)| (roster.faction_code.clone(), role.to_owned(), host));
        roster.promotes_to_roster_id = key.and_then(|key| by_role.get(&key).cloned());
    }
    for (name, lodging) in &mut built {
        lodging.capacity =
            lodging.capacity.max(region.layout().find_lodging(name).map_or(0, |old| old.capacity));
    }
    (spec.lodgings.iter().cloned().chain(built.into_values()).collect(), rosters)
}

/// An empty lodging at a roster's host, which rosters of one faction and kind there share.
fn lodging_for(region: &Region<'_>, roster: &RosterSpec, host: SectorId) -> LodgingSpec {
    let lodging_type = roster.lodging_type();
    let is_base = lodging_type == LodgingType::OutlawBase;
    let station = region
        .map()
        .has_station(host)
        .then(|| region.map().stations().iter().find(|station| station.sector_id == host));
    LodgingSpec {
        name: format!("{} {} {host}", roster.faction_code, if is_base { "base" } else { "barracks" }),
        lodging_type: Some(lodging_type),
        faction_code: roster.faction_code.clone(),
        archetype: if is_base { Some(Archetype::HostileRaider) } else { roster.archetype() },
        sector_id: Some(host),
        station_id: station.flatten().filter(|_| !is_base).map(|station| station.station_id.clone()),
        is_player_discoverable: is_base,
        ..LodgingSpec::default()
    }
}

/// Where a preset's outlaws live: as far from the lowest sector as one can go and come back.
fn hideout(region: &Region<'_>) -> SectorId {
    let capital = region.map().lowest_sector();
    region
        .map()
        .rings_from(capital)
        .flatten()
        .filter(|&sector| region.map().round_trip(capital, sector))
        .last()
        .unwrap_or(capital)
}

fn apply_lodgings(region: &mut Region<'_>, run: &mut Run, lodgings: &[LodgingSpec]) -> Result<()> {
    let mut seen = HashSet::new();
    for (index, lodging) in lodgings.iter().enumerate() {
        let id = region.layout().find_lodging(&lodging.name).map(|old| old.id);
        let result =
            once(&mut seen, &lodging.name, "name").and_then(|()| lodging::write_lodging(region, id, lodging));
        let written = run.absorb("lodgings", index, result)?;
        run.differences.extend(written.and_then(|(_, difference)| difference));
    }
    Ok(())
}

/// Returns the new rosters, whose founders come last so that authored NPCs get seats first.
fn apply_rosters(region: &mut Region<'_>, run: &mut Run, rosters: &[RosterSpec]) -> Result<Vec<RosterId>> {
    let reference = |roster: &RosterSpec| roster.bang_roster_ref.clone().unwrap_or_default();
    let by_reference: HashMap<_, _> = rosters.iter().map(|roster| (reference(roster), roster)).collect();
    let rungs_above = |roster: &RosterSpec| {
        std::iter::successors(Some(roster), |rung| {
            by_reference.get(rung.promotes_to_roster_id.as_ref()?).copied()
        })
        .take(100)
        .count()
    };
    let mut in_order: Vec<_> = rosters.iter().enumerate().collect();
    in_order.sort_by_cached_key(|(_, roster)| rungs_above(roster));
    let (mut seen, mut founded) = (HashSet::new(), Vec::new());
    for (index, roster) in in_order {
        let id = region.layout().find_roster(&reference(roster)).map(|old| old.id);
        let result = once(&mut seen, &reference(roster), "bang_roster_ref")
            .and_then(|()| roster::write_roster(region, id, roster));
        if let Some((written, difference)) = run.absorb("rosters", index, result)? {
            founded.extend(id.is_none().then_some(written));
            run.differences.extend(difference);
        }
    }
    Ok(founded)
}

fn apply_npcs(region: &mut Region<'_>, run: &mut Run, npcs: &[NpcSpec], catalog: &Catalog) -> Result<()> {
    if !npcs.is_empty() {
        region.prefetch(Want::Authored)?;
    }
    let (mut seen, mut written) = (HashSet::new(), Vec::new());
    for (index, npc) in npcs.iter().enumerate() {
        let key = npc.file_key();
        let existing = region.find_by_key(key)?;
        let result = once(&mut seen, key, "key").and_then(|()| match existing {
            Some(id) => Ok((id, Some(author::revise(region, id, npc, catalog)?))),
            None => {
                let keyed =
                    NpcSpec { key: Some(key.to_owned()).filter(|key| !key.is_empty()), ..npc.clone() };
                Ok((author::introduce(region, &keyed, catalog, Stage::Active)?, None))
            }
        });
        written.extend(run.absorb("npcs", index, result)?.map(|(id, changed)| (index, id, changed)));
    }
    for (index, id, mut changed) in written {
        if run.absorb("npcs", index, ties::set_affinity(region, id, &npcs[index].npc_social_affinity))?
            == Some(true)
        {
            changed.iter_mut().for_each(|fields| fields.push("npc_social_affinity"));
        }
        run.differences.extend(Difference::of("npc", npcs[index].file_key(), changed));
    }
    Ok(())
}

struct Run {
    faults: Faults,
    differences: Vec<Difference>,
}

impl Run {
    fn absorb<T>(&mut self, list: &str, index: usize, result: Result<T>) -> Result<Option<T>> {
        let result = result.map_err(|error| match error {
            Error::Refused(Reason::LodgingFull, problem) => Error::invalid("", problem),
            other => other,
        });
        self.faults.at(list, |faults| faults.at_index(index, |faults| faults.absorb(result)))
    }
}

fn once(seen: &mut HashSet<String>, name: &str, field: &str) -> Result<()> {
    if seen.insert(name.to_owned()) {
        Ok(())
    } else {
        Err(Error::invalid(field, format_args!("{name} is listed twice")))
    }
}
