//! The JSON columns of the world, a region, its map and a roster.

use std::collections::BTreeMap;

use chrono::NaiveDate;
use npc_core::{
    Alarm, Calendar, NamePool, Position, Season, Sector, SectorId, Settings, Span, Station, Time,
};

use serde::{Deserialize, Serialize};

use super::{Stored, is_default, stored};

stored!(Alarm as StoredAlarm {} optional {
    police_deaths: Vec<Time>,
    raised_until: Option<Time>,
});

stored!(NamePool as StoredNamePool {
    first_names: Vec<String>,
    surnames: Vec<String>,
    names: Vec<String>,
    title_template: String,
});

stored!(Settings as StoredSettings {
    hop_time: Span,
    training_period: Span,
    seniority_period: Span,
    respawn_delay: Span,
    engagement_lease: Span,
    tick_length: Span,
});

stored!(Calendar as StoredCalendar {
    starts_on: NaiveDate,
    seasons: Vec<Season>,
});

stored!(Season as StoredSeason {
    name: String,
    days: u32,
});

stored!(Position as StoredPosition {
    x: f64,
    y: f64,
} optional {
    z: f64,
});

stored!(Station as StoredStation {
    station_id: String,
    name: String,
    sector_id: SectorId,
});

/// No provisional id is ever stored.
#[derive(Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct StoredSector {
    sector_id: i32,
    #[serde(skip_serializing_if = "is_default")]
    name: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    position: Option<StoredPosition>,
    #[serde(skip_serializing_if = "is_default")]
    warps: Vec<i32>,
    #[serde(skip_serializing_if = "is_default")]
    warp_ms: BTreeMap<i32, i64>,
}

impl Stored for Sector {
    type Form = StoredSector;

    fn to_stored(&self) -> StoredSector {
        StoredSector {
            sector_id: self.sector_id.0,
            name: self.name.clone(),
            position: self.position.to_stored(),
            warps: self.warps.to_stored(),
            warp_ms: self.warp_times.iter().map(|(to, time)| (to.0, time.millis())).collect(),
        }
    }

    fn from_stored(form: StoredSector) -> Self {
        Self {
            sector_id: SectorId(form.sector_id),
            is_provisional: false,
            name: form.name,
            position: Stored::from_stored(form.position),
            warps: Stored::from_stored(form.warps),
            warp_times: form
                .warp_ms
                .into_iter()
                .map(|(to, millis)| (SectorId(to), Span::from_millis(millis)))
                .collect(),
        }
    }
}
