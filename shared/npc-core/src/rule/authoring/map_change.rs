//! Changes a map under the NPCs that live on it.

use super::map_merge::Parts;

use crate::data::{Map, MapEdit, Warp, check_warp_time};
use crate::rule::authoring::replan;
use crate::rule::ground::lookup;
use crate::{Error, Faults, Region, Result, limits};

const MOST: usize = limits::SECTORS_A_REGION;
/// In a larger region, a change that cuts nobody off touches no NPC. Each notices a missing warp when it
/// gets there, and a new one when it next sets out.
const LARGEST_REPLANNED_AT_ONCE: u32 = 2_000;

pub fn update_map(region: &mut Region<'_>, edit: &MapEdit) -> Result<()> {
    let mut parts = Parts::of(region.map());
    Faults::gather(|faults| {
        remove(region, faults, &mut parts, edit);
        add(faults, &mut parts, edit);
        let most = limits::WARPS_A_REGION.max(region.map().warp_count());
        faults.require(
            parts.warps.len() <= most,
            "add_warps",
            format_args!("a region has at most {most} warps"),
        );
    })?;
    let map = parts.into_map().map_err(|problem| Error::invalid("describe_sectors", problem))?;
    if map != **region.map() {
        let can_wait =
            region.state().population > LARGEST_REPLANNED_AT_ONCE && only_reroutes(edit, region.map(), &map);
        region.set_map(map);
        region.revise();
        if can_wait { replan::announce_map(region) } else { replan::follow_map(region)? }
    }
    Ok(())
}

/// Whether it changes nothing but warps, and leaves everyone able to reach what they could before.
fn only_reroutes(edit: &MapEdit, old: &Map, new: &Map) -> bool {
    let warps_alone = MapEdit {
        add_warps: edit.add_warps.clone(),
        remove_warps: edit.remove_warps.clone(),
        ..MapEdit::default()
    };
    let is_spare =
        |warp: &Warp| [old, new].iter().all(|map| map.round_trip(warp.from_sector_id, warp.to_sector_id));
    *edit == warps_alone && edit.add_warps.iter().chain(&edit.remove_warps).all(is_spare)
}

fn remove(region: &Region<'_>, faults: &mut Faults, parts: &mut Parts, edit: &MapEdit) {
    faults.list("remove_sector_ids", &edit.remove_sector_ids, MOST, |faults, sector| {
        lookup::check_sector(region, faults, "", *sector);
        parts.sectors.remove(sector);
    });
    faults.list(
        "remove_warps",
        &edit.remove_warps,
        usize::MAX,
        |faults, &Warp { from_sector_id: from, to_sector_id: to, .. }| {
            faults.require(
                region.map().has_warp(from, to),
                "",
                format_args!("no warp leads from {from} to {to}"),
            );
            parts.warps.remove(&(from, to));
        },
    );
    faults.list("remove_station_ids", &edit.remove_station_ids, MOST, |faults, id| {
        faults.require(parts.stations.remove(id).is_some(), "", format_args!("there is no station {id}"));
    });
    // A sector that is removed and added again keeps the warps that lead to it.
    parts.warps.retain(|(from, _), _| parts.sectors.contains_key(from));
    parts.stations.retain(|_, station| parts.sectors.contains_key(&station.sector_id));
}

fn add(faults: &mut Faults, Parts { sectors, warps, stations }: &mut Parts, edit: &MapEdit) {
    let absent = |sector| format!("sector {sector} is not in this region");
    faults.list("add_sector_ids", &edit.add_sector_ids, MOST, |faults, sector| {
        faults.range("", sector.0, 1..=i32::MAX);
        sectors.entry(*sector).or_default();
    });
    faults.require(
        (1..=MOST).contains(&sectors.len()),
        "add_sector_ids",
        format_args!("a region has from 1 to {MOST} sectors"),
    );
    faults.list("describe_sectors", &edit.describe_sectors, MOST, |faults, sector| {
        sector.check_description(faults);
        faults.require(sector.warps.is_empty(), "warps", "are changed with add_warps and remove_warps");
        faults.require(!sector.is_provisional, "is_provisional", "is for a whole region's spec");
        match sectors.get_mut(&sector.sector_id) {
            Some(description) => *description = (sector.name.clone(), sector.position),
            None => faults.add("sector_id", absent(sector.sector_id)),
        }
    });
    faults.list(
        "add_warps",
        &edit.add_warps,
        usize::MAX,
        |faults, &Warp { from_sector_id, to_sector_id, time }| {
            faults.require(sectors.contains_key(&to_sector_id), "to_sector_id", absent(to_sector_id));
            faults.require(sectors.contains_key(&from_sector_id), "from_sector_id", absent(from_sector_id));
            time.into_iter().for_each(|time| check_warp_time(faults, time));
            warps.insert((from_sector_id, to_sector_id), time);
        },
    );
    faults.list("add_stations", &edit.add_stations, MOST, |faults, station| {
        station.check(faults);
        faults.require(sectors.contains_key(&station.sector_id), "sector_id", absent(station.sector_id));
        stations.insert(station.station_id.clone(), station.clone());
    });
    faults.require(
        stations.len() <= MOST,
        "add_stations",
        format_args!("a region has at most {MOST} stations"),
    );
}
