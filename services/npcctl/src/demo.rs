//! The demo galaxy: one region of each preset, and all ten archetypes.

use npc_api::v1::{self, NpcArchetype, RegionPreset};
use npc_core::Dice;

const STATION_EVERY: usize = 4;
const STATION_NAMES: [&str; 8] =
    ["Anchorage", "Beacon", "Crossing", "Depot", "Exchange", "Foundry", "Gate", "Harbour"];

/// Sectors `first..first + count`: a two-way ring, so that all are connected, with shortcuts of which some are one-way.
pub fn region(name: &str, first: i32, count: i32) -> v1::RegionSpec {
    let mut dice = Dice::new("demo").with(name);
    let mut sectors: Vec<_> =
        (first..first + count).map(|sector_id| v1::Sector { sector_id, ..Default::default() }).collect();
    let count = sectors.len();
    for here in 0..count {
        let shortcut = (here + 2 + dice.below(count / 4)) % count;
        for (there, is_two_way) in [((here + 1) % count, true), (shortcut, dice.below(3) > 0)] {
            sectors[here].warps.push(first + there as i32);
            sectors[there].warps.extend(is_two_way.then_some(first + here as i32));
        }
    }
    let station = |(index, sector): (usize, &v1::Sector)| v1::Station {
        station_id: format!("station-{}", sector.sector_id),
        name: format!("{} {}", STATION_NAMES[index % STATION_NAMES.len()], sector.sector_id),
        sector_id: sector.sector_id,
    };
    let stations = sectors.iter().step_by(STATION_EVERY).enumerate().map(station).collect();
    v1::RegionSpec { name: name.to_owned(), sectors, stations, ..Default::default() }
}

pub fn roster(
    faction: &str,
    role: &str,
    archetype: NpcArchetype,
    target_count: i32,
    host: i32,
) -> v1::Roster {
    let (faction_code, role) = (faction.to_owned(), role.to_owned());
    v1::Roster {
        faction_code,
        role,
        default_archetype: archetype.into(),
        target_count,
        host_sector_id: Some(host),
        ..Default::default()
    }
}

pub fn galaxy() -> Vec<v1::RegionSpec> {
    let titled = |title: &str, roster| v1::Roster {
        name_pool: Some(v1::NamePool { title_template: title.to_owned(), ..Default::default() }),
        ..roster
    };
    let terrans = vec![
        titled("Ensign", roster("terran_federation", "navy_patrol", NpcArchetype::FactionPatrol, 3, 9)),
        titled("Admiral", roster("terran_federation", "admiral", NpcArchetype::FactionLeader, 1, 9)),
        titled("Guard", roster("port_authority", "dock_guard", NpcArchetype::StationSecurity, 3, 1)),
        roster("port_authority", "station_master", NpcArchetype::StationOfficial, 1, 1),
        roster("free_traders", "contract_issuer", NpcArchetype::MissionGiver, 1, 5),
        roster("free_traders", "merchant_captain", NpcArchetype::Trader, 3, 5),
        roster("nova_scientific", "nebula_surveyor", NpcArchetype::Researcher, 2, 21),
        roster("colonists", "colonist", NpcArchetype::Civilian, 4, 13),
    ];
    vec![
        v1::RegionSpec {
            preset: RegionPreset::TerranSpace.into(),
            rosters: terrans,
            ..region("terra", 1, 40)
        },
        v1::RegionSpec { preset: RegionPreset::PlayerOwned.into(), ..region("frontier", 41, 40) },
        v1::RegionSpec { preset: RegionPreset::CentralNexus.into(), ..region("nexus", 81, 40) },
    ]
}
