//! A map's rows. Only what differs from the old map is written.

use std::collections::{BTreeSet, HashSet};

use diesel::prelude::*;
use npc_core::{Map, Reason, Sector, SectorId};
use uuid::Uuid;

use crate::Result;
use crate::rows::StationRow;
use crate::save::Outcome;
use crate::schema::{sector_runs, stations};
use crate::sql::sql;
use crate::table::Row;
use crate::types::Json;

/// A run ends at each multiple of this, so that changing a warp rewrites little, and moves no other run.
const LONGEST_RUN: i32 = 128;

#[derive(PartialEq, Eq, PartialOrd, Ord, Queryable)]
struct Run {
    first: i32,
    last: i32,
    warps_from: Vec<i32>,
    warps_to: Vec<i32>,
    /// The sectors that have a name, a position or a timed warp, without their warps.
    details: Option<Json>,
}

impl Run {
    fn all_of(map: &Map) -> Result<BTreeSet<Self>> {
        let run = |sectors: &[Sector]| {
            let warps = sectors.iter().flat_map(|from| from.warps.iter().map(|to| (from.sector_id.0, to.0)));
            let (warps_from, warps_to) = warps.unzip();
            let detailed = sectors
                .iter()
                .filter(|it| it.name.is_some() || it.position.is_some() || !it.warp_times.is_empty());
            let details = Json::unless_empty(&Vec::from_iter(
                detailed.map(|it| Sector { warps: Vec::new(), ..it.clone() }),
            ))?;
            Ok(Self {
                first: sectors[0].sector_id.0,
                last: sectors[sectors.len() - 1].sector_id.0,
                warps_from,
                warps_to,
                details,
            })
        };
        let follows =
            |a: &Sector, b: &Sector| b.sector_id.0 - a.sector_id.0 == 1 && b.sector_id.0 % LONGEST_RUN != 0;
        Vec::from_iter(map.sectors()).chunk_by(follows).map(run).collect()
    }

    fn sectors(self) -> Result<Vec<Sector>> {
        let mut sectors: Vec<_> = (self.first..=self.last)
            .map(|id| Sector { sector_id: SectorId(id), ..Sector::default() })
            .collect();
        for detailed in self.details.map(|json| json.read::<Vec<Sector>>()).transpose()?.unwrap_or_default() {
            if let Some(sector) = sectors.get_mut(detailed.sector_id.0.wrapping_sub(self.first) as usize) {
                *sector = detailed;
            }
        }
        for (from, to) in self.warps_from.into_iter().zip(self.warps_to) {
            let sector = sectors.get_mut(from.wrapping_sub(self.first) as usize);
            sector.into_iter().for_each(|sector| sector.warps.push(SectorId(to)));
        }
        Ok(sectors)
    }
}

/// A region may come more than once.
pub(crate) fn load_sectors(conn: &mut PgConnection, regions: &[Uuid]) -> Result<Vec<(Uuid, Vec<Sector>)>> {
    use sector_runs::*;
    let runs = table.filter(region_id.eq_any(regions));
    let runs = runs.select((region_id, (first_sector_id, last_sector_id, warps_from, warps_to, details)));
    runs.load::<(Uuid, Run)>(conn)?.into_iter().map(|(region, run)| Ok((region, run.sectors()?))).collect()
}

fn save_sectors(conn: &mut PgConnection, region: Uuid, old: &Map, new: &Map) -> Result<()> {
    let (old, new) = (Run::all_of(old)?, Run::all_of(new)?);
    let outdated: Vec<_> = old.difference(&new).map(|run| run.last).collect();
    if !outdated.is_empty() {
        diesel::delete(sector_runs::table.filter(sector_runs::last_sector_id.eq_any(outdated)))
            .execute(conn)?;
    }
    // `unnest` would flatten an array of arrays, so the warps travel as text.
    let literal = |ids: &[i32]| format!("{ids:?}").replace('[', "{").replace(']', "}");
    let (firsts, lasts, froms, tos, details): (Vec<_>, Vec<_>, Vec<_>, Vec<_>, Vec<_>) = new
        .difference(&old)
        .map(|run| (run.first, run.last, literal(&run.warps_from), literal(&run.warps_to), &run.details))
        .collect();
    let written: Vec<i32> = sql!(
        "INSERT INTO sector_runs SELECT first, last, ?, froms::integer[], tos::integer[], details
         FROM unnest(?, ?, ?, ?, ?) u (first, last, froms, tos, details) ON CONFLICT DO NOTHING RETURNING first_sector_id",
        region, &firsts, lasts, froms, tos, details)
    .rows(conn)?;
    let written: HashSet<_> = written.into_iter().collect();
    let Some(refused) = firsts.iter().find(|first| !written.contains(first)) else { return Ok(()) };
    let (taken, owner, highest): (i32, String, i32) = sql!(
        "SELECT greatest(run.first_sector_id, ?), name, (SELECT max(last_sector_id) FROM sector_runs WHERE region_id <> ?)
         FROM sector_runs run JOIN regions ON id = region_id WHERE last_sector_id >= ? ORDER BY last_sector_id LIMIT 1",
        refused, region, refused
    )
    .row(conn)?;
    let advice = format_args!("ids are unique in the galaxy, and those above {highest} are free");
    Err(Reason::AlreadyExists
        .because(format_args!("sector {taken} belongs to region {owner}; {advice}"))
        .into())
}

pub(crate) fn save(conn: &mut PgConnection, outcome: &Outcome) -> Result<()> {
    let Outcome { row, old_map: old, changes, .. } = outcome;
    let Some(new) = &changes.map else { return Ok(()) };
    save_sectors(conn, row.id, old, new)?;
    let changed = new.stations().iter().filter(|station| old.station(&station.station_id) != Some(station));
    StationRow::put(
        conn,
        outcome.creates_region(),
        changed.map(|station| Ok(StationRow::of(row.id, station))),
    )?;
    let closed: Vec<_> = old
        .stations()
        .iter()
        .map(|station| &station.station_id)
        .filter(|id| new.station(id).is_none())
        .collect();
    if !closed.is_empty() {
        diesel::delete(
            stations::table.filter(stations::region_id.eq(row.id).and(stations::station_id.eq_any(closed))),
        )
        .execute(conn)?;
    }
    Ok(())
}
