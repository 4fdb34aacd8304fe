//! Fills in what a region's spec leaves to defaults: the preset's rosters, their lodging, and who is promoted where.

use std::collections::{BTreeMap, HashMap};

use crate::data::{Archetype, LodgingSpec, LodgingType, RegionSpec, RosterSpec, SectorId};
use crate::{Faults, Region, defaults};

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
