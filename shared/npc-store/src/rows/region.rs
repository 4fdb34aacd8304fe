use npc_core::{RegionState, SectorId, Station};
use uuid::Uuid;

use super::Timestamp;
use crate::table::row;
use crate::types::Json;

row!(RegionRow in regions by "id" {
    id: Uuid,
    name: String,
    display_name: Option<String>,
    paused: bool,
    region_time: Timestamp,
    next_due_at: Option<Timestamp>,
    serial: i64,
    population: i32,
    alarm: Json,
    version: Option<i64>,
    first_sector_id: i32,
    sector_count: i32,
    map_stamp: i64,
    layout_stamp: i64,
    calendar: Option<Json>,
    flags: Option<Json>,
});

row!(StationRow in stations by "region_id, station_id" {
    region_id: Uuid,
    station_id: String,
    name: String,
    sector_id: i32,
});

impl RegionRow {
    pub fn state(&self) -> crate::Result<RegionState> {
        Ok(RegionState {
            id: self.id.into(),
            name: self.name.clone(),
            display_name: self.display_name.clone(),
            paused: self.paused,
            time: self.region_time.into(),
            serial: self.serial,
            population: self.population as u32,
            alarm: self.alarm.read()?,
            calendar: self.calendar.as_ref().map(Json::read).transpose()?,
            flags: self.flags.as_ref().map(Json::read).transpose()?.unwrap_or_default(),
            version: self.version,
        })
    }
}

impl StationRow {
    pub fn of(region: Uuid, station: &Station) -> Self {
        let Station { station_id, name, sector_id } = station.clone();
        Self { region_id: region, station_id, name, sector_id: sector_id.0 }
    }
}

impl From<StationRow> for Station {
    fn from(row: StationRow) -> Self {
        Self { station_id: row.station_id, name: row.name, sector_id: SectorId(row.sector_id) }
    }
}
