//! Spells a region with its sectors by name, as a person would.

use std::collections::{HashMap, HashSet};

use anyhow::Result;
use npc_api::v1::{Block, Link, LocationType, RegionSpec};
use serde_json::{Value, json};

use super::blocks_of;
use crate::spelling::{self, Style};

type Names = HashMap<i32, String>;

pub fn write(mut spec: RegionSpec) -> Result<Value> {
    let named = spec.sectors.iter().filter(|sector| !sector.name.is_empty());
    let names: Names = named.map(|sector| (sector.sector_id, sector.name.clone())).collect();
    let stations = spec.stations.iter().flat_map(|station| [&station.station_id, &station.name]);
    let other_places: HashSet<_> = stations.chain(spec.lodgings.iter().map(|it| &it.name)).cloned().collect();
    let templates = spec.rosters.iter_mut().flat_map(|roster| &mut roster.schedule_template);
    for schedule in templates.chain(spec.npcs.iter_mut().flat_map(|npc| &mut npc.daily_schedule)) {
        blocks_of(schedule).for_each(|block| name_place(block, &names, &other_places));
    }

    let mut document = spelling::write(&spec, Style::Authored)?;
    for (sector, spelt) in spec.sectors.iter().zip(items(&mut document, "sectors")) {
        let timed: HashMap<_, _> = sector.timed_warps.iter().map(|link| (link.to, link)).collect();
        for (to, warp) in sector.warps.iter().zip(items(spelt, "warps")) {
            match timed.get(to) {
                Some(link) => {
                    *warp = spelling::write::<Link>(link, Style::Authored)?;
                    name_sector(&mut warp["to"], &names);
                }
                None => name_sector(warp, &names),
            }
        }
    }
    let references = [
        ("stations", "sector_id"),
        ("lodgings", "sector_id"),
        ("rosters", "host_sector_id"),
        ("npcs", "home_sector_id"),
    ];
    for (list, key) in references {
        items(&mut document, list)
            .filter_map(|item| item.get_mut(key))
            .for_each(|id| name_sector(id, &names));
    }
    Ok(document)
}

fn items<'v>(object: &'v mut Value, key: &str) -> impl Iterator<Item = &'v mut Value> + use<'v> {
    object.get_mut(key).and_then(Value::as_array_mut).into_iter().flatten()
}

fn name_sector(id: &mut Value, names: &Names) {
    if let Some(name) = id.as_i64().and_then(|id| names.get(&(id as i32))) {
        *id = json!(name);
    }
}

/// `at` is the short form, but it could also mean one of `other_places`.
fn name_place(block: &mut Block, names: &Names, other_places: &HashSet<String>) {
    let Some(place) = &mut block.location_ref else { return };
    if place.sectors.iter().any(|id| names.contains_key(id)) {
        let name = |id: i32| names.get(&id).cloned().unwrap_or_else(|| id.to_string());
        place.sector_names = place.sectors.drain(..).map(name).collect();
    }
    match place.sector_id.and_then(|id| names.get(&id)) {
        Some(name) if other_places.contains(name) => {
            (place.sector_id, place.sector_name) = (None, name.clone())
        }
        Some(name) => {
            (block.at, block.location_ref) = (name.clone(), None);
            block.set_location_type(LocationType::Unspecified);
        }
        None => {}
    }
}
