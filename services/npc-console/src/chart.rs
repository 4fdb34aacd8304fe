//! A region's map as the pages need it: laid out once, and kept until the region changes.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use maud::{Markup, html};
use npc_api::Client;
use npc_api::v1::{GetMapRequest, Region, Sector, Station};
use npc_atlas::{Atlas, Point};
use quick_cache::sync::{Cache, DefaultLifecycle};
use quick_cache::{DefaultHashBuilder, OptionsBuilder, Weighter};
use tonic::Status;

use crate::problem::{Problem, Result};
use crate::words;

const SECTORS_KEPT: u64 = 400_000;
const CHARTS_KEPT: usize = 1_000;

pub struct Chart {
    pub region_id: String,
    /// In the order of the atlas.
    pub sectors: Vec<Sector>,
    pub stations: Vec<Station>,
    pub atlas: Atlas,
    index: HashMap<i32, usize>,
}

impl Chart {
    pub fn new(region_id: String, sectors: Vec<Sector>, stations: Vec<Station>) -> Self {
        let index: HashMap<i32, usize> = sectors.iter().map(|sector| sector.sector_id).zip(0..).collect();
        let warps = sectors.iter().enumerate().flat_map(|(from, sector)| {
            warps_from(sector).into_iter().filter_map(|to| index.get(&to)).map(move |&to| (from, to))
        });
        let positions: Vec<_> = sectors.iter().map(|sector| sector.position.map(|at| [at.x, at.y])).collect();
        let atlas = Atlas::new(&positions, warps);
        Self { region_id, sectors, stations, atlas, index }
    }

    /// Its place in `sectors` and in the atlas.
    pub fn index(&self, id: i32) -> Option<usize> {
        self.index.get(&id).copied()
    }

    pub fn sector(&self, id: i32) -> Option<&Sector> {
        self.sectors.get(self.index(id)?)
    }

    /// Where a sector lies on a sheet that was fitted from this chart's atlas.
    pub fn point(&self, sheet: &Atlas, id: i32) -> Option<Point> {
        sheet.points.get(self.index(id)?).copied()
    }

    pub fn name(&self, id: i32) -> String {
        words::sector(id, self.sector(id).map_or("", |sector| &sector.name))
    }

    /// Its name, as a link to it on the map.
    pub fn link(&self, id: i32) -> Markup {
        html! { a href={ "regions/" (self.region_id) "?sector=" (id) } { (self.name(id)) } }
    }

    /// The id of the sector that a user means.
    pub fn find(&self, text: &str) -> Result<i32> {
        let id = text.parse().ok().filter(|id| self.index.contains_key(id));
        let named = |is_same: fn(&str, &str) -> bool| {
            self.sectors.iter().find(|sector| is_same(&sector.name, text)).map(|sector| sector.sector_id)
        };
        let id = id.or_else(|| named(str::eq)).or_else(|| named(str::eq_ignore_ascii_case));
        id.ok_or_else(|| Problem::input(format!("This region has no sector {text}.")))
    }
}

/// Where a sector's warps lead, whether or not they have a time of their own.
pub fn warps_from(sector: &Sector) -> BTreeSet<i32> {
    sector.warps.iter().copied().chain(sector.timed_warps.iter().map(|warp| warp.to)).collect()
}

/// A region's id and etag.
type Version = (String, String);

#[derive(Clone)]
struct BySectors;

impl Weighter<Version, Arc<Chart>> for BySectors {
    fn weight(&self, _: &Version, chart: &Arc<Chart>) -> u64 {
        1 + chart.sectors.len() as u64
    }
}

pub struct Charts(Cache<Version, Arc<Chart>, BySectors>);

impl Charts {
    pub fn new() -> Self {
        // One shard, or the largest map would be too heavy for its shard and never be kept.
        let mut options = OptionsBuilder::new();
        options.shards(1).estimated_items_capacity(CHARTS_KEPT).weight_capacity(SECTORS_KEPT);
        let options = options.build().expect("both capacities are set");
        Self(Cache::with_options(
            options,
            BySectors,
            DefaultHashBuilder::default(),
            DefaultLifecycle::default(),
        ))
    }

    pub async fn of(&self, client: &Client, region: &Region) -> Result<Arc<Chart>> {
        let version = (region.id.clone(), region.etag.clone());
        self.0.get_or_insert_async(&version, load(client, region.id.clone())).await
    }
}

async fn load(client: &Client, region_id: String) -> Result<Arc<Chart>> {
    let request = GetMapRequest { region_id: region_id.clone(), ..Default::default() };
    let (mut sectors, mut stations) = (Vec::new(), Vec::new());
    for page in client.all(request, |page| vec![page]).await? {
        sectors.extend(page.sectors);
        stations.extend(page.stations);
    }
    let chart = tokio::task::spawn_blocking(|| Chart::new(region_id, sectors, stations)).await;
    Ok(Arc::new(chart.map_err(|error| Status::internal(error.to_string()))?))
}
