//! Reads a world file of BANG, the generator that the model mentions. Only its map, ports and rosters matter here.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::Path;

use anyhow::{Result, bail};
use npc_api::{FromWire, ToWire, v1};
use npc_core::{Archetype, Error, Fault, Faults, RegionSpec, SectorId, defaults, renumbering, roster_ref};
use serde::Deserialize;

use crate::files::Node;
use crate::output::Lines;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct World {
    total_sectors: Option<usize>,
    sectors: BTreeMap<String, Sector>,
    warps: Vec<Warp>,
    npc_rosters: Vec<Roster>,
}

#[derive(Deserialize)]
struct Sector {
    id: i32,
    #[serde(default)]
    warps: Vec<i32>,
    port: Option<Port>,
    position: Option<Position>,
}

#[derive(Clone, Copy, Default, Deserialize)]
#[serde(default)]
struct Position {
    x: f64,
    y: f64,
    z: f64,
}

#[derive(Deserialize)]
struct Port {
    name: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Warp {
    from: i32,
    to: i32,
    one_way: bool,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Roster {
    id: i64,
    kind: String,
    faction_code: String,
    target_count: i32,
    host_sector_id: i32,
    #[serde(default)]
    name_pool: Vec<String>,
}

/// The file as a region, with the file's own sector numbers. `kinds` maps roster kinds that are not built in.
pub fn region(
    file: &Path,
    document: &Node,
    name: &str,
    kinds: &[(String, Archetype)],
) -> Result<v1::RegionSpec> {
    let converted = Faults::gather(|faults| {
        let world = serde_path_to_error::deserialize(document.to_json(faults));
        let world = world
            .map_err(|error| faults.add(error.path().to_string().trim_matches('.'), error.inner()))
            .ok()?;
        let region = convert(faults, &world, name, kinds);
        if faults.count() == 0 {
            check(faults, &region);
        }
        Some(region)
    });
    match converted {
        Err(Error::Invalid(faults)) => {
            let lines = faults.iter().map(|fault| document.locate(file, fault)).collect();
            bail!(Lines(format!("{} is not a usable BANG world", file.display()), lines))
        }
        other => Ok(other?.unwrap_or_default()),
    }
}

/// Gives the sectors the ids after `last`, in order, as an import would.
pub fn renumbered(mut region: v1::RegionSpec, last: i32) -> Result<v1::RegionSpec> {
    let ids = region.sectors.iter().map(|sector| SectorId(sector.sector_id));
    let new = renumbering(ids, SectorId(last.wrapping_add(1)))?;
    let sectors =
        region.sectors.iter_mut().flat_map(|sector| sector.warps.iter_mut().chain([&mut sector.sector_id]));
    let stations = region.stations.iter_mut().map(|station| &mut station.sector_id);
    let hosts = region.rosters.iter_mut().flat_map(|roster| &mut roster.host_sector_id);
    sectors.chain(stations).chain(hosts).for_each(|id| *id = new(SectorId(*id)).0);
    Ok(region)
}

fn convert(faults: &mut Faults, world: &World, name: &str, kinds: &[(String, Archetype)]) -> v1::RegionSpec {
    let mut warps = BTreeMap::<i32, BTreeSet<i32>>::new();
    for (key, sector) in &world.sectors {
        let is_new =
            sector.id > 0 && warps.insert(sector.id, sector.warps.iter().copied().collect()).is_none();
        faults.require(is_new, &format!("sectors.{key}.id"), "must be positive, and no other sector's");
    }
    let count = world.sectors.len();
    faults.require(
        world.total_sectors.is_none_or(|total| total == count),
        "totalSectors",
        format_args!("is not the {count} sectors that the file has"),
    );
    let known: HashSet<_> = warps.keys().copied().collect();
    let exists = |faults: &mut Faults, field: &str, id: i32| {
        faults.require(known.contains(&id), field, format_args!("the file has no sector {id}"))
    };
    for (key, sector) in &world.sectors {
        faults.list(&format!("sectors.{key}.warps"), &sector.warps, usize::MAX, |faults, to| {
            exists(faults, "", *to)
        });
    }
    faults.list("warps", &world.warps, usize::MAX, |faults, &Warp { from, to, one_way }| {
        exists(faults, "from", from);
        exists(faults, "to", to);
        warps.entry(from).or_default().insert(to);
        warps.entry(to).or_default().extend((!one_way).then_some(from));
    });

    let (mut rosters, mut ids) = (Vec::new(), HashSet::new());
    faults.list("npcRosters", &world.npc_rosters, usize::MAX, |faults, roster| {
        let (role, mapped) = (
            roster.kind.to_ascii_lowercase(),
            kinds.iter().find(|(kind, _)| kind.eq_ignore_ascii_case(&roster.kind)),
        );
        let archetype =
            mapped.map(|(_, archetype)| *archetype).or(defaults::role(&role).map(|role| role.archetype));
        let hint = format_args!(
            "{0} is not a known kind; map it with --kind {0}=ARCHETYPE, such as FACTION_PATROL",
            roster.kind
        );
        faults.require(archetype.is_some(), "kind", hint);
        faults.require(ids.insert(roster.id), "id", "is another roster's too");
        exists(faults, "hostSectorId", roster.host_sector_id);
        rosters.push(v1::Roster {
            bang_roster_ref: roster_ref(name, &format!("{role}/{}", roster.id)),
            faction_code: roster.faction_code.clone(),
            role,
            default_archetype: archetype.to_wire(),
            target_count: roster.target_count,
            host_sector_id: Some(roster.host_sector_id),
            name_pool: Some(v1::NamePool { names: roster.name_pool.clone(), ..Default::default() }),
            ..Default::default()
        });
    });

    let port = |sector: &Sector| {
        Some(v1::Station {
            station_id: format!("port-{}", sector.id),
            name: sector.port.as_ref()?.name.clone(),
            sector_id: sector.id,
        })
    };
    let positions: BTreeMap<_, _> =
        world.sectors.values().filter_map(|it| Some((it.id, it.position?))).collect();
    let sectors = warps
        .into_iter()
        .map(|(sector_id, warps)| v1::Sector {
            sector_id,
            warps: Vec::from_iter(warps),
            position: positions.get(&sector_id).map(|&Position { x, y, z }| v1::Position { x, y, z }),
            ..Default::default()
        })
        .collect();
    v1::RegionSpec {
        name: name.to_owned(),
        sectors,
        stations: world.sectors.values().filter_map(port).collect(),
        rosters,
        ..Default::default()
    }
}

/// Runs the server's own checks, and words their faults as the file has the fields.
fn check(faults: &mut Faults, region: &v1::RegionSpec) {
    let Err(Error::Invalid(found)) =
        Faults::gather(|faults| RegionSpec::from_wire(region, faults).check(faults))
    else {
        return;
    };
    let renames = [
        ("rosters", "npcRosters"),
        ("faction_code", "factionCode"),
        ("target_count", "targetCount"),
        ("name_pool.names", "namePool"),
        (".role", ".kind"),
    ];
    for Fault { field, problem } in found {
        let station = field
            .strip_prefix("stations[")
            .and_then(|rest| region.stations.get(rest.split_once(']')?.0.parse::<usize>().ok()?));
        let field = match station {
            Some(station) => format!("sectors.{}.port.name", station.sector_id),
            None if field == "name" => "--region".to_owned(),
            None => renames.iter().fold(field, |field, (ours, theirs)| field.replace(ours, theirs)),
        };
        faults.add(&field, problem);
    }
}
