//! The parts of a map, as they are authored.

use std::borrow::Cow;
use std::collections::{BTreeMap, HashSet};
use std::hash::{Hash, Hasher};

use unicode_normalization::UnicodeNormalization;

use crate::data::SectorId;
use crate::{Faults, Span, limits};

const WARP_TIMES: std::ops::RangeInclusive<Span> = Span::seconds(1)..=Span::days(7);

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Sector {
    pub sector_id: SectorId,
    /// Its id only stands for it within its spec. It gets the id that its name has, or else a free one.
    pub is_provisional: bool,
    pub name: Option<String>,
    pub position: Option<Position>,
    /// Where its warps lead. Each is one-way.
    pub warps: Vec<SectorId>,
    /// Those of its warps that do not take the usual time of a hop.
    pub warp_times: BTreeMap<SectorId, Span>,
}

/// Where a sector is drawn. No rule depends on it.
#[derive(Clone, Copy, Debug, Default)]
pub struct Position {
    pub x: f64,
    pub y: f64,
    pub z: f64,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Station {
    /// The game's own id; unique in the region.
    pub station_id: String,
    pub name: String,
    pub sector_id: SectorId,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Warp {
    pub from_sector_id: SectorId,
    pub to_sector_id: SectorId,
    pub time: Option<Span>,
}

/// Removals happen before additions.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct MapEdit {
    pub add_sector_ids: Vec<SectorId>,
    pub remove_sector_ids: Vec<SectorId>,
    pub add_warps: Vec<Warp>,
    pub remove_warps: Vec<Warp>,
    pub add_stations: Vec<Station>,
    pub remove_station_ids: Vec<String>,
    /// Each sets the name and position of its sector.
    pub describe_sectors: Vec<Sector>,
}

impl Position {
    fn bits(&self) -> [u64; 3] {
        // Adding zero turns -0 into 0.
        [self.x, self.y, self.z].map(|axis| (axis + 0.0).to_bits())
    }
}

impl PartialEq for Position {
    fn eq(&self, other: &Self) -> bool {
        self.bits() == other.bits()
    }
}

impl Eq for Position {}

impl Hash for Position {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.bits().hash(state);
    }
}

impl Sector {
    /// What names are compared by. An editor may store an accent with its letter or after it.
    pub fn name_key(name: &str) -> Cow<'_, str> {
        if name.is_ascii() { name.into() } else { name.nfc().collect() }
    }

    /// Adds a warp, or changes the time of one.
    pub fn link(&mut self, to: SectorId, time: Option<Span>) {
        self.warps.push(to);
        match time {
            Some(time) => self.warp_times.insert(to, time),
            None => self.warp_times.remove(&to),
        };
    }

    /// Its name and position.
    pub(crate) fn check_description(&self, faults: &mut Faults) {
        if let Some(name) = &self.name {
            faults.text("name", name, limits::NAME);
            faults.require(
                !name.bytes().all(|byte| byte.is_ascii_digit()),
                "name",
                "cannot be all digits, like an id",
            );
        }
        let is_finite = |at: Position| [at.x, at.y, at.z].iter().all(|axis| axis.is_finite());
        faults.require(self.position.is_none_or(is_finite), "position", "must be finite numbers");
    }

    /// Checks the sectors and stations of one map.
    pub fn check_all(faults: &mut Faults, sectors: &[Self], stations: &[Station]) {
        faults.require(!sectors.is_empty(), "sectors", "is required: a region needs at least one");
        let (warps, most) =
            (sectors.iter().map(|sector| sector.warps.len()).sum::<usize>(), limits::WARPS_A_REGION);
        faults.require(warps <= most, "sectors", format_args!("have {warps} warps; the limit is {most}"));
        let known: HashSet<_> = sectors.iter().map(|sector| sector.sector_id).collect();
        let exists = |faults: &mut Faults, field: &str, id: &SectorId| {
            faults.require(known.contains(id), field, format_args!("sector {id} is not in this region"));
        };
        let (mut ids, mut names) = (HashSet::new(), HashSet::new());
        faults.list("sectors", sectors, limits::SECTORS_A_REGION, |faults, sector| {
            let Self { sector_id, name, warps, .. } = sector;
            faults.range("sector_id", sector_id.0, 1..=i32::MAX);
            faults.require(ids.insert(sector_id), "sector_id", format_args!("{sector_id} is listed twice"));
            faults.require(
                name.is_some() || !sector.is_provisional,
                "name",
                "is required for a sector with no id of its own",
            );
            sector.check_description(faults);
            if let Some(name) = name {
                faults.require(
                    names.insert(Self::name_key(name)),
                    "name",
                    format_args!("{name} is listed twice"),
                );
            }
            faults.list("warps", warps, limits::WARPS_A_SECTOR, |faults, to| {
                exists(faults, "", to);
                sector.warp_times.get(to).into_iter().for_each(|time| check_warp_time(faults, *time));
            });
        });
        let mut seen = HashSet::new();
        faults.list("stations", stations, limits::SECTORS_A_REGION, |faults, station| {
            station.check(faults);
            faults.require(seen.insert(&station.station_id), "station_id", "is listed twice");
            exists(faults, "sector_id", &station.sector_id);
        });
    }
}

pub fn check_warp_time(faults: &mut Faults, time: Span) {
    faults.range("time", time, WARP_TIMES);
}

impl Station {
    pub(crate) fn check(&self, faults: &mut Faults) {
        faults.text("station_id", &self.station_id, limits::NAME);
        faults.optional_text("name", &self.name, limits::NAME);
    }
}
