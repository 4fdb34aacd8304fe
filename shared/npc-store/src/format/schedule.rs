//! A schedule, in the model's JSON shape.

use std::collections::BTreeMap;

use npc_core::{
    Activity, Block, Condition, Object, Place, Result, Route, RouteCycle, Schedule, SectorId, Variant,
    WeeklyOverride, Zone,
};
use serde::{Deserialize, Serialize};

use super::{Stored, is_default, stored};
use crate::types::PgEnum;

stored!(Schedule as StoredSchedule {
    timezone: Zone,
    shift_offset_hours: i32,
    blocks: Vec<Block>,
} optional {
    weekly_overrides: Vec<WeeklyOverride>,
    route_cycle: Option<RouteCycle>,
    variants: Vec<Variant>,
});

stored!(Variant as StoredVariant {
    name: String,
    when: Condition,
    blocks: Vec<Block>,
});

stored!(Condition as StoredCondition {} optional {
    flags: Vec<String>,
    not_flags: Vec<String>,
    seasons: Vec<String>,
    days: Vec<u32>,
    weekdays: Vec<u32>,
});

stored!(WeeklyOverride as StoredWeeklyOverride {
    weekday: u32,
    blocks: Vec<Block>,
});

stored!(RouteCycle as StoredRouteCycle {
    cycle_days: u32,
    days: BTreeMap<u32, Vec<Block>>,
});

stored!(Route as StoredRoute {
    sectors: Vec<SectorId>,
    minutes_per_sector: u32,
} optional {
    sector_names: Vec<String>,
    waits: Vec<u32>,
    together: bool,
});

/// By its name.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct StoredZone(Zone);

impl TryFrom<String> for StoredZone {
    type Error = &'static str;

    fn try_from(name: String) -> Result<Self, Self::Error> {
        name.parse().map(Self)
    }
}

impl From<StoredZone> for String {
    fn from(zone: StoredZone) -> Self {
        zone.0.to_string()
    }
}

impl Stored for Zone {
    type Form = StoredZone;

    fn to_stored(&self) -> StoredZone {
        StoredZone(self.clone())
    }

    fn from_stored(zone: StoredZone) -> Self {
        zone.0
    }
}

#[derive(PartialEq, Serialize, Deserialize)]
pub struct StoredBlock {
    start_minute: u32,
    #[serde(skip_serializing_if = "is_default")]
    end_minute: Option<u32>,
    activity: PgEnum<Activity>,
    #[serde(skip_serializing_if = "is_default")]
    label: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    arrive_by: bool,
    #[serde(flatten, deserialize_with = "place_if_any")]
    place: Option<StoredPlace>,
}

impl Stored for Block {
    type Form = StoredBlock;

    fn to_stored(&self) -> StoredBlock {
        let Self { start_minute, end_minute, activity, ref place, ref label, arrive_by } = *self;
        StoredBlock {
            start_minute,
            end_minute,
            activity: PgEnum(activity),
            label: label.to_stored(),
            arrive_by,
            place: place.to_stored(),
        }
    }

    fn from_stored(
        StoredBlock { start_minute, end_minute, activity, label, arrive_by, place }: StoredBlock,
    ) -> Self {
        Self {
            start_minute,
            end_minute,
            activity: activity.0,
            place: Stored::from_stored(place),
            label: label.map(Into::into),
            arrive_by,
        }
    }
}

/// By itself, a flattened `Option` would read a damaged place as no place at all.
fn place_if_any<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<Option<StoredPlace>, D::Error> {
    let keys = Object::deserialize(deserializer)?;
    (keys.contains_key("location_type") || keys.contains_key("location_ref"))
        .then(|| StoredPlace::deserialize(keys).map_err(serde::de::Error::custom))
        .transpose()
}

#[derive(Default, PartialEq, Serialize, Deserialize)]
#[serde(tag = "location_type", content = "location_ref", rename_all = "snake_case")]
pub enum StoredPlace {
    #[default]
    Home,
    Sector {
        sector_id: i32,
    },
    Station {
        station_id: String,
    },
    Lodging {
        lodging_id: String,
    },
    PatrolRoute(Option<StoredRoute>),
    Social,
    Here,
    Named(String),
    NamedSector(String),
}

impl Stored for Place {
    type Form = StoredPlace;

    fn to_stored(&self) -> StoredPlace {
        match self {
            Self::Home => StoredPlace::Home,
            Self::Sector { sector_id } => StoredPlace::Sector { sector_id: sector_id.0 },
            Self::Station { station_id } => StoredPlace::Station { station_id: station_id.clone() },
            Self::Lodging { lodging_id } => StoredPlace::Lodging { lodging_id: lodging_id.clone() },
            Self::PatrolRoute(route) => StoredPlace::PatrolRoute(route.to_stored()),
            Self::Social => StoredPlace::Social,
            Self::Here => StoredPlace::Here,
            Self::Named(name) => StoredPlace::Named(name.clone()),
            Self::NamedSector(name) => StoredPlace::NamedSector(name.clone()),
        }
    }

    fn from_stored(form: StoredPlace) -> Self {
        match form {
            StoredPlace::Home => Self::Home,
            StoredPlace::Sector { sector_id } => Self::Sector { sector_id: SectorId(sector_id) },
            StoredPlace::Station { station_id } => Self::Station { station_id },
            StoredPlace::Lodging { lodging_id } => Self::Lodging { lodging_id },
            StoredPlace::PatrolRoute(route) => Self::PatrolRoute(Stored::from_stored(route)),
            StoredPlace::Social => Self::Social,
            StoredPlace::Here => Self::Here,
            StoredPlace::Named(name) => Self::Named(name),
            StoredPlace::NamedSector(name) => Self::NamedSector(name),
        }
    }
}
