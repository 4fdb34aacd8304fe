//! Changes a map under the NPCs that live on it.

use std::collections::{BTreeMap, HashSet};

use crate::data::{Map, MapEdit, Sector, Warp};
use crate::rule::authoring::replan;
use crate::rule::ground::place;
use crate::{Faults, Region, Result, limits};

pub fn update_map(region: &mut Region<'_>, edit: &MapEdit) -> Result<()> {
    let mut warps: BTreeMap<_, _> =
        region.map().sectors().map(|sector| (sector.sector_id, sector.warps)).collect();
    let mut stations: BTreeMap<_, _> =
        region.map().stations().iter().map(|station| (&station.station_id, station)).collect();
    let most = limits::SECTORS_A_REGION;
    Faults::gather(|faults| {
        faults.list("remove_sector_ids", &edit.remove_sector_ids, most, |faults, sector| {
            place::check_sector(region, faults, "", *sector);
            warps.remove(sector);
        });
        let unwanted: HashSet<_> =
            edit.remove_warps.iter().map(|warp| (warp.from_sector_id, warp.to_sector_id)).collect();
        faults.list("remove_warps", &edit.remove_warps, usize::MAX, |faults, warp| {
            let exists = region.map().has_warp(warp.from_sector_id, warp.to_sector_id);
            faults.require(
                exists,
                "",
                format_args!("no warp leads from {} to {}", warp.from_sector_id, warp.to_sector_id),
            );
        });
        warps.iter_mut().for_each(|(from, targets)| targets.retain(|to| !unwanted.contains(&(*from, *to))));
        faults.list("remove_station_ids", &edit.remove_station_ids, most, |faults, id| {
            faults.require(stations.remove(id).is_some(), "", format_args!("there is no station {id}"));
        });
        stations.retain(|_, station| warps.contains_key(&station.sector_id));

        faults.list("add_sector_ids", &edit.add_sector_ids, most, |faults, sector| {
            faults.range("", sector.0, 1..=i32::MAX);
            warps.entry(*sector).or_default();
        });
        faults.require(
            (1..=most).contains(&warps.len()),
            "add_sector_ids",
            format_args!("a region has from 1 to {most} sectors"),
        );
        let absent = |sector| format!("sector {sector} is not in this region");
        faults.list(
            "add_warps",
            &edit.add_warps,
            usize::MAX,
            |faults, &Warp { from_sector_id, to_sector_id }| {
                faults.require(warps.contains_key(&to_sector_id), "to_sector_id", absent(to_sector_id));
                match warps.get_mut(&from_sector_id) {
                    Some(targets) => targets.push(to_sector_id),
                    None => faults.add("from_sector_id", absent(from_sector_id)),
                }
            },
        );
        faults.list("add_stations", &edit.add_stations, most, |faults, station| {
            station.check(faults);
            faults.require(warps.contains_key(&station.sector_id), "sector_id", absent(station.sector_id));
            stations.insert(&station.station_id, station);
        });
        faults.require(
            stations.len() <= most,
            "add_stations",
            format_args!("a region has at most {most} stations"),
        );
    })?;
    let sectors: Vec<_> = warps.into_iter().map(|(sector_id, warps)| Sector { sector_id, warps }).collect();
    let map = Map::new(&sectors, stations.into_values().cloned().collect());
    if map != **region.map() {
        region.set_map(map);
        region.revise();
        replan::follow_map(region)?;
    }
    Ok(())
}
