//! A map taken apart, so that its sectors, warps and stations can be changed one by one.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use crate::data::{Map, Position, Sector, SectorId, Station};
use crate::{Error, Result, Span};

pub(super) struct Parts {
    /// Each with its name and position.
    pub sectors: BTreeMap<SectorId, (Option<String>, Option<Position>)>,
    /// From and to, each with its own time.
    pub warps: BTreeMap<(SectorId, SectorId), Option<Span>>,
    pub stations: BTreeMap<String, Station>,
}

impl Parts {
    pub fn of(map: &Map) -> Self {
        let (mut sectors, mut warps) = (Vec::new(), Vec::new());
        for sector in map.sectors() {
            warps.extend(
                sector.warps.iter().map(|to| ((sector.sector_id, *to), sector.warp_times.get(to).copied())),
            );
            sectors.push((sector.sector_id, (sector.name, sector.position)));
        }
        let stations = map.stations().iter().map(|station| (station.station_id.clone(), station.clone()));
        Self {
            sectors: BTreeMap::from_iter(sectors),
            warps: BTreeMap::from_iter(warps),
            stations: stations.collect(),
        }
    }

    /// Warps and stations whose sectors are gone go with them.
    pub fn into_map(self) -> Result<Map, String> {
        let mut seen = HashSet::new();
        if let Some(name) =
            self.sectors.values().flat_map(|(name, _)| name).find(|name| !seen.insert(Sector::name_key(name)))
        {
            return Err(format!("two sectors would be named {name}"));
        }
        let stations = self
            .stations
            .into_values()
            .filter(|station| self.sectors.contains_key(&station.sector_id))
            .collect();
        let sector = |(sector_id, (name, position))| {
            let mut sector = Sector { sector_id, name, position, ..Sector::default() };
            let exits = self.warps.range((sector_id, SectorId(i32::MIN))..=(sector_id, SectorId(i32::MAX)));
            exits.for_each(|(&(_, to), &time)| sector.link(to, time));
            sector
        };
        Ok(Map::new(&Vec::from_iter(self.sectors.into_iter().map(sector)), stations))
    }
}

/// The world's map, with what the files have changed since they gave `last`.
pub(super) fn merge(last: &Map, files: &Map, world: &Map) -> Result<Map> {
    let (last, files, world) = (Parts::of(last), Parts::of(files), Parts::of(world));
    let parts = Parts {
        sectors: merge_each(&last.sectors, &files.sectors, &world.sectors),
        warps: merge_each(&last.warps, &files.warps, &world.warps),
        stations: merge_each(&last.stations, &files.stations, &world.stations),
    };
    parts.into_map().map_err(|problem| {
        Error::invalid(
            "sectors",
            format_args!("with the changes made in the world, {problem}; overwrite resets those"),
        )
    })
}

fn merge_each<K: Ord + Clone, V: PartialEq + Clone>(
    last: &BTreeMap<K, V>,
    files: &BTreeMap<K, V>,
    world: &BTreeMap<K, V>,
) -> BTreeMap<K, V> {
    let keys: BTreeSet<_> = files.keys().chain(world.keys()).collect();
    let chosen = |key| if files.get(key) == last.get(key) { world.get(key) } else { files.get(key) };
    keys.into_iter().filter_map(|key| Some((key.clone(), chosen(key)?.clone()))).collect()
}
