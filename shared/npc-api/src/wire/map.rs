//! Maps, and the region's spec that holds one.

use std::collections::{HashMap, HashSet};

use npc_core::{
    Faults, MapEdit, Position, RegionSpec, Sector, SectorId, Span, Station, Warp, check_warp_time, limits,
};

use super::{FromWire, ToWire, both_ways, from_wire, to_wire};
use crate::{field, v1};

both_ways!(Position <=> Position { x, y, z });
both_ways!(Station <=> Station { station_id, name, sector_id });
from_wire!(Warp => Warp { from_sector_id, to_sector_id, time });

impl ToWire<v1::Sector> for Sector {
    fn to_wire(&self) -> v1::Sector {
        v1::Sector {
            sector_id: self.sector_id.0,
            is_provisional: self.is_provisional,
            name: self.name.to_wire(),
            position: self.position.to_wire(),
            warps: self.warps.to_wire(),
            timed_warps: self
                .warp_times
                .iter()
                .map(|(to, time)| v1::Link { to: to.0, time: time.to_wire() })
                .collect(),
            roads: Vec::new(),
        }
    }
}

/// A road's way back is another sector's, which [`sectors`] sees to.
impl FromWire<v1::Sector> for Sector {
    fn from_wire(wire: &v1::Sector, faults: &mut Faults) -> Self {
        let has_no_id = wire.sector_id == 0 && !wire.name.is_empty();
        let mut sector = Self {
            sector_id: if has_no_id { SectorId(0) } else { field!(faults, wire, sector_id) },
            is_provisional: wire.is_provisional || has_no_id,
            name: field!(faults, wire, name),
            position: field!(faults, wire, position),
            warps: field!(faults, wire, warps),
            warp_times: Default::default(),
        };
        for (field, links) in [("roads", &wire.roads), ("timed_warps", &wire.timed_warps)] {
            faults.list(field, links, limits::WARPS_A_SECTOR, |faults, link| {
                let to = field!(faults, link, to);
                sector.link(to, time_of(link, faults));
            });
        }
        sector
    }
}

/// `None` also for a faulty time, so that it is reported once.
fn time_of(link: &v1::Link, faults: &mut Faults) -> Option<Span> {
    let before = faults.count();
    let time: Option<Span> = field!(faults, link, time);
    time.into_iter().for_each(|time| check_warp_time(faults, time));
    time.filter(|_| faults.count() == before)
}

fn sectors(wire: &Vec<v1::Sector>, faults: &mut Faults) -> Vec<Sector> {
    let mut sectors: Vec<Sector> = Vec::from_wire(wire, faults);
    // Nothing in the spec can name a sector that has no id by one, so any that is not taken will do.
    let mut index: HashMap<_, _> =
        sectors.iter().zip(0..).map(|(sector, index)| (sector.sector_id, index)).collect();
    let mut spare = (1..=i32::MAX).rev().map(SectorId);
    for (sector, place) in
        sectors.iter_mut().zip(0..).filter(|(it, _)| it.is_provisional && it.sector_id.0 == 0)
    {
        sector.sector_id = spare.find(|id| !index.contains_key(id)).unwrap_or_default();
        index.insert(sector.sector_id, place);
    }
    for (from, given) in wire.iter().enumerate().take(sectors.len()) {
        let id = sectors[from].sector_id;
        faults.at_index(from, |faults| {
            faults.list("roads", &given.roads, limits::WARPS_A_SECTOR, |faults, road| {
                match index.get(&SectorId(road.to)) {
                    // A time that the other sector gives for its way back stands.
                    Some(&other) => {
                        let other: &mut Sector = &mut sectors[other];
                        let time =
                            other.warp_times.get(&id).copied().or(time_of(road, &mut Faults::default()));
                        other.link(id, time);
                    }
                    None => faults.add("to", format_args!("sector {} is not in this region", road.to)),
                }
            });
        });
    }
    // A warp may have come more than once: in `warps`, with its time, and as a road. Those of `warps` keep their places.
    for (sector, given) in sectors.iter_mut().zip(wire) {
        let added = sector.warps.split_off(given.warps.len().min(sector.warps.len()));
        if !added.is_empty() {
            let mut seen: HashSet<_> = sector.warps.iter().copied().collect();
            // A road to nowhere has been reported above.
            seen.extend(
                given.roads.iter().map(|road| SectorId(road.to)).filter(|to| !index.contains_key(to)),
            );
            sector.warps.extend(added.into_iter().filter(|to| seen.insert(*to)));
        }
    }
    sectors
}

impl FromWire<v1::RegionSpec> for RegionSpec {
    fn from_wire(wire: &v1::RegionSpec, faults: &mut Faults) -> Self {
        let before = faults.count();
        let spec = Self {
            name: field!(faults, wire, name),
            display_name: field!(faults, wire, display_name),
            preset: field!(faults, wire, preset),
            calendar: field!(faults, wire, calendar),
            sectors: faults.at("sectors", |faults| sectors(&wire.sectors, faults)),
            stations: field!(faults, wire, stations),
            lodgings: field!(faults, wire, lodgings),
            rosters: field!(faults, wire, rosters),
            npcs: field!(faults, wire, npcs),
        };
        if faults.count() > before {
            spec.check(faults);
        }
        spec
    }
}

from_wire!(UpdateMapRequest => MapEdit {
    add_sector_ids, remove_sector_ids, add_warps, remove_warps, add_stations, remove_station_ids, describe_sectors
});
