//! Maps and layouts, kept between transactions for as long as their stamps hold.

use std::sync::Arc;

use diesel::prelude::*;
use npc_core::{Changes, Layout, Map, Sector, Station};
use quick_cache::sync::Cache;
use quick_cache::{OptionsBuilder, Weighter};
use rustc_hash::FxHashMap;
use uuid::Uuid;

use crate::Result;
use crate::rows::{BarracksRow, BaseRow, RegionRow, RosterRow, StationRow};
use crate::schedules::ScheduleCache;
use crate::schema::{npc_barracks, npc_rosters, outlaw_bases, stations};

const CACHE_BYTES: u64 = 128 << 20;
const EXPECTED_REGIONS: usize = 10_000;

/// Something about a region that is loaded whole, and changes rarely.
pub(crate) trait Cached: Sized {
    fn stamp(region: &RegionRow) -> i64;

    fn bytes(&self) -> usize;

    fn load(
        conn: &mut PgConnection,
        schedules: &ScheduleCache,
        regions: &[Uuid],
    ) -> Result<FxHashMap<Uuid, Self>>;
}

#[derive(Clone)]
struct ByBytes;

impl<T: Cached> Weighter<Uuid, (i64, Arc<T>)> for ByBytes {
    fn weight(&self, _: &Uuid, (_, value): &(i64, Arc<T>)) -> u64 {
        value.bytes() as u64
    }
}

pub(crate) struct RegionCache<T>(Cache<Uuid, (i64, Arc<T>), ByBytes>);

pub(crate) struct Caches {
    pub maps: RegionCache<Map>,
    pub layouts: RegionCache<Layout>,
    pub schedules: ScheduleCache,
}

impl Caches {
    pub fn new() -> Self {
        Self { maps: RegionCache::new(), layouts: RegionCache::new(), schedules: ScheduleCache::new() }
    }
}

impl<T: Cached + Default> RegionCache<T> {
    fn new() -> Self {
        // One shard, since an item must fit into its shard's share, and a map can be large.
        let options = OptionsBuilder::new()
            .shards(1)
            .estimated_items_capacity(EXPECTED_REGIONS)
            .weight_capacity(CACHE_BYTES)
            .build();
        Self(Cache::with_options(
            options.expect("both capacities are set"),
            ByBytes,
            Default::default(),
            Default::default(),
        ))
    }

    /// One for each region, in order. Those that are not at hand are loaded together.
    pub fn get(
        &self,
        conn: &mut PgConnection,
        schedules: &ScheduleCache,
        regions: &[RegionRow],
    ) -> Result<Vec<Arc<T>>> {
        let current = |region: &RegionRow| {
            self.0.get(&region.id).filter(|(stamp, _)| *stamp == T::stamp(region)).map(|(_, value)| value)
        };
        let at_hand: Vec<_> = regions.iter().map(current).collect();
        let missing: Vec<_> = regions
            .iter()
            .zip(&at_hand)
            .filter(|(region, value)| value.is_none() && region.version.is_some())
            .map(|(region, _)| region.id)
            .collect();
        let mut loaded =
            if missing.is_empty() { FxHashMap::default() } else { T::load(conn, schedules, &missing)? };
        let mut keep = |region: &RegionRow| {
            let value = Arc::new(loaded.remove(&region.id).unwrap_or_default());
            self.put(region, value.clone());
            value
        };
        Ok(regions.iter().zip(at_hand).map(|(region, value)| value.unwrap_or_else(|| keep(region))).collect())
    }

    pub fn put(&self, region: &RegionRow, value: Arc<T>) {
        self.0.insert(region.id, (T::stamp(region), value));
    }
}

impl Cached for Map {
    fn stamp(region: &RegionRow) -> i64 {
        region.map_stamp
    }

    fn bytes(&self) -> usize {
        Map::bytes(self)
    }

    fn load(conn: &mut PgConnection, _: &ScheduleCache, regions: &[Uuid]) -> Result<FxHashMap<Uuid, Self>> {
        let mut parts = FxHashMap::<Uuid, (Vec<Sector>, Vec<Station>)>::default();
        for (region, sectors) in crate::map::load_sectors(conn, regions)? {
            parts.entry(region).or_default().0.extend(sectors);
        }
        for row in stations::table
            .filter(stations::region_id.eq_any(regions))
            .select(StationRow::as_select())
            .load(conn)?
        {
            parts.entry(row.region_id).or_default().1.push(row.into());
        }
        Ok(parts
            .into_iter()
            .map(|(region, (sectors, stations))| (region, Map::new(&sectors, stations)))
            .collect())
    }
}

impl Cached for Layout {
    fn stamp(region: &RegionRow) -> i64 {
        region.layout_stamp
    }

    fn bytes(&self) -> usize {
        Layout::bytes(self)
    }

    fn load(
        conn: &mut PgConnection,
        schedules: &ScheduleCache,
        regions: &[Uuid],
    ) -> Result<FxHashMap<Uuid, Self>> {
        let mut layouts = FxHashMap::<Uuid, Self>::default();
        let rosters = npc_rosters::table
            .filter(npc_rosters::region_id.eq_any(regions))
            .select(RosterRow::as_select())
            .load(conn)?;
        let templates = schedules.get(conn, rosters.iter().map(|row| row.schedule_id))?;
        for row in rosters {
            layouts.entry(row.region_id).or_default().put_roster(row.roster(&templates));
        }
        for row in npc_barracks::table
            .filter(npc_barracks::region_id.eq_any(regions))
            .select(BarracksRow::as_select())
            .load(conn)?
        {
            layouts.entry(row.region_id).or_default().put_lodging(row.lodging()?);
        }
        for row in outlaw_bases::table
            .filter(outlaw_bases::region_id.eq_any(regions))
            .select(BaseRow::as_select())
            .load(conn)?
        {
            layouts.entry(row.region_id).or_default().put_lodging(row.lodging()?);
        }
        Ok(layouts)
    }
}

/// A layout after changes that have just been stored. Their rows are read back, so that it is exactly what another
/// process would load, but for the cost of those rows alone.
pub(crate) fn revised(
    conn: &mut PgConnection,
    schedules: &ScheduleCache,
    old: &Layout,
    changes: &Changes,
) -> Result<Layout> {
    let mut layout = old.clone();
    changes
        .deleted_rosters
        .iter()
        .chain(changes.rosters.iter().map(|it| &it.id))
        .for_each(|id| layout.remove_roster(*id));
    changes
        .deleted_lodgings
        .iter()
        .chain(changes.lodgings.iter().map(|it| &it.id))
        .for_each(|id| layout.remove_lodging(*id));
    if !changes.rosters.is_empty() {
        let written = npc_rosters::table
            .filter(npc_rosters::id.eq_any(Vec::from_iter(changes.rosters.iter().map(|it| it.id.0))));
        let rows = written.select(RosterRow::as_select()).load(conn)?;
        let templates = schedules.get(conn, rows.iter().map(|row| row.schedule_id))?;
        rows.into_iter().for_each(|row| layout.put_roster(row.roster(&templates)));
    }
    if !changes.lodgings.is_empty() {
        let ids = Vec::from_iter(changes.lodgings.iter().map(|it| it.id.0));
        for row in npc_barracks::table
            .filter(npc_barracks::id.eq_any(&ids))
            .select(BarracksRow::as_select())
            .load(conn)?
        {
            layout.put_lodging(row.lodging()?);
        }
        for row in outlaw_bases::table
            .filter(outlaw_bases::id.eq_any(&ids))
            .select(BaseRow::as_select())
            .load(conn)?
        {
            layout.put_lodging(row.lodging()?);
        }
    }
    layout.check_growth(old)?;
    Ok(layout)
}
