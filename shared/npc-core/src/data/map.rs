//! A region's warp graph.

use std::collections::HashSet;

use petgraph::algo::kosaraju_scc;
use petgraph::graph::DiGraph;
use rustc_hash::FxHashMap;

use crate::data::SectorId;
use crate::{Faults, limits};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Sector {
    pub sector_id: SectorId,
    /// Where its warps lead. Each is one-way.
    pub warps: Vec<SectorId>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Station {
    /// The game's own id; unique in the region.
    pub station_id: String,
    pub name: String,
    pub sector_id: SectorId,
}

impl Station {
    pub(crate) fn check(&self, faults: &mut Faults) {
        faults.text("station_id", &self.station_id, limits::NAME);
        faults.optional_text("name", &self.name, limits::NAME);
    }
}

/// A sector's position among the map's sorted ids, so nodes and ids sort alike.
type Node = u32;

/// Every node's neighbours, in order, in one allocation.
#[derive(Debug, Default, PartialEq, Eq, Hash)]
struct Adjacency {
    starts: Vec<u32>,
    neighbours: Vec<Node>,
}

impl Adjacency {
    fn new(nodes: usize, mut edges: Vec<(Node, Node)>) -> Self {
        edges.sort_unstable();
        edges.dedup();
        let starts =
            (0..=nodes as Node).map(|node| edges.partition_point(|edge| edge.0 < node) as u32).collect();
        Self { starts, neighbours: edges.iter().map(|edge| edge.1).collect() }
    }

    fn of(&self, node: Node) -> &[Node] {
        &self.neighbours[self.starts[node as usize] as usize..self.starts[node as usize + 1] as usize]
    }
}

#[derive(Debug, Default, PartialEq, Eq, Hash)]
pub struct Map {
    ids: Vec<SectorId>,
    outward: Adjacency,
    inward: Adjacency,
    /// Nodes with the same number can reach each other.
    component: Vec<u32>,
    has_station: Vec<bool>,
    stations: Vec<Station>,
}

impl Map {
    /// Warps to sectors that are not listed, and to the sector itself, are left out.
    pub fn new(sectors: &[Sector], mut stations: Vec<Station>) -> Self {
        let mut ids: Vec<_> = sectors.iter().map(|sector| sector.sector_id).collect();
        ids.sort_unstable();
        ids.dedup();
        let node = |id: &SectorId| ids.binary_search(id).ok().map(|node| node as Node);
        let warps = sectors.iter().flat_map(|sector| sector.warps.iter().map(|to| (&sector.sector_id, to)));
        let edges: Vec<_> =
            warps.filter_map(|(from, to)| node(from).zip(node(to))).filter(|(a, b)| a != b).collect();

        let mut graph = DiGraph::<(), ()>::with_capacity(ids.len(), edges.len());
        ids.iter().for_each(|_| _ = graph.add_node(()));
        graph.extend_with_edges(&edges);
        let mut component = vec![0; ids.len()];
        for (number, members) in kosaraju_scc(&graph).into_iter().enumerate() {
            members.into_iter().for_each(|member| component[member.index()] = number as u32);
        }

        let mut has_station = vec![false; ids.len()];
        stations
            .iter()
            .filter_map(|station| node(&station.sector_id))
            .for_each(|n| has_station[n as usize] = true);
        stations.sort_by(|a, b| a.station_id.cmp(&b.station_id));
        let inward = Adjacency::new(ids.len(), edges.iter().map(|&(from, to)| (to, from)).collect());
        let outward = Adjacency::new(ids.len(), edges);
        Self { ids, outward, inward, component, has_station, stations }
    }

    pub fn check(faults: &mut Faults, sectors: &[Sector], stations: &[Station]) {
        faults.require(!sectors.is_empty(), "sectors", "is required: a region needs at least one");
        let known: HashSet<_> = sectors.iter().map(|sector| sector.sector_id).collect();
        let exists = |faults: &mut Faults, field: &str, id: &SectorId| {
            faults.require(known.contains(id), field, format_args!("sector {id} is not in this region"));
        };
        let mut seen = HashSet::new();
        faults.list("sectors", sectors, limits::SECTORS_A_REGION, |faults, Sector { sector_id, warps }| {
            faults.range("sector_id", sector_id.0, 1..=i32::MAX);
            faults.require(seen.insert(sector_id), "sector_id", format_args!("{sector_id} is listed twice"));
            faults.list("warps", warps, limits::WARPS_A_SECTOR, |faults, to| exists(faults, "", to));
        });
        let mut seen = HashSet::new();
        faults.list("stations", stations, limits::SECTORS_A_REGION, |faults, station| {
            station.check(faults);
            faults.require(seen.insert(&station.station_id), "station_id", "is listed twice");
            exists(faults, "sector_id", &station.sector_id);
        });
    }

    pub fn sector_ids(&self) -> &[SectorId] {
        &self.ids
    }

    /// Where things go that name no sector.
    pub fn lowest_sector(&self) -> SectorId {
        self.ids.first().copied().unwrap_or_default()
    }

    pub fn sectors(&self) -> impl Iterator<Item = Sector> {
        self.ids.iter().map(|&sector_id| Sector { sector_id, warps: self.warps_from(sector_id).collect() })
    }

    pub fn stations(&self) -> &[Station] {
        &self.stations
    }

    pub fn station(&self, id: &str) -> Option<&Station> {
        let found = self.stations.binary_search_by(|station| station.station_id.as_str().cmp(id));
        found.ok().map(|index| &self.stations[index])
    }

    pub fn has_station(&self, sector: SectorId) -> bool {
        self.node(sector).is_some_and(|node| self.has_station[node as usize])
    }

    pub fn contains(&self, sector: SectorId) -> bool {
        self.node(sector).is_some()
    }

    pub fn has_warp(&self, from: SectorId, to: SectorId) -> bool {
        self.node(from)
            .zip(self.node(to))
            .is_some_and(|(from, to)| self.outward.of(from).binary_search(&to).is_ok())
    }

    pub fn warp_count(&self) -> usize {
        self.outward.neighbours.len()
    }

    pub fn warps_from(&self, sector: SectorId) -> impl Iterator<Item = SectorId> {
        self.node(sector).into_iter().flat_map(|node| self.outward.of(node)).map(|&to| self.ids[to as usize])
    }

    /// Whether there is a way from each to the other.
    pub fn round_trip(&self, a: SectorId, b: SectorId) -> bool {
        self.node(a)
            .zip(self.node(b))
            .is_some_and(|(a, b)| self.component[a as usize] == self.component[b as usize])
    }

    pub fn reaches(&self, from: SectorId, to: SectorId) -> bool {
        self.round_trip(from, to) || self.path(from, to, 0).is_some()
    }

    /// The first `most` hops of a shortest path. At each hop a tie goes to the lowest sector id.
    pub fn path(&self, from: SectorId, to: SectorId, most: usize) -> Option<Vec<SectorId>> {
        let (mut here, goal) = (self.node(from)?, self.node(to)?);
        if most > 0 && self.has_warp(from, to) {
            return Some(vec![to]);
        }
        let mut rings = self.rings_into(to);
        // The rings up to the one that holds a neighbour of `from` are all that the way down needs.
        while here != goal && !self.outward.of(here).iter().any(|next| rings.hops.contains_key(next)) {
            rings.widen().then_some(())?;
        }
        let mut path = Vec::new();
        while here != goal && path.len() < most {
            let known = self.outward.of(here).iter().filter_map(|next| Some((*rings.hops.get(next)?, *next)));
            here = known.min()?.1;
            path.push(self.ids[here as usize]);
        }
        Some(path)
    }

    /// Sectors by the number of hops from them to `centre`.
    pub fn rings_into(&self, centre: SectorId) -> Rings<'_> {
        Rings::new(self, &self.inward, centre)
    }

    /// Sectors by the number of hops to them from `centre`.
    pub fn rings_from(&self, centre: SectorId) -> Rings<'_> {
        Rings::new(self, &self.outward, centre)
    }

    /// Roughly what it occupies, for caches.
    pub fn bytes(&self) -> usize {
        let stations = self.stations.iter().map(|station| 88 + station.station_id.len() + station.name.len());
        256 + self.ids.len() * 17 + self.warp_count() * 8 + stations.sum::<usize>()
    }

    fn node(&self, sector: SectorId) -> Option<Node> {
        // Most regions number their sectors without gaps.
        let guess = sector.0.wrapping_sub(self.ids.first()?.0) as Node;
        if self.ids.get(guess as usize) == Some(&sector) {
            return Some(guess);
        }
        self.ids.binary_search(&sector).ok().map(|node| node as Node)
    }
}

/// A breadth-first search that yields one ring of sectors at a time, and costs only what it visits.
pub struct Rings<'m> {
    map: &'m Map,
    edges: &'m Adjacency,
    hops: FxHashMap<Node, u32>,
    ring: Vec<Node>,
    radius: u32,
    started: bool,
}

impl<'m> Rings<'m> {
    fn new(map: &'m Map, edges: &'m Adjacency, centre: SectorId) -> Self {
        let ring = Vec::from_iter(map.node(centre));
        let mut hops = FxHashMap::with_capacity_and_hasher(28, Default::default());
        hops.extend(ring.iter().map(|&node| (node, 0)));
        Self { map, edges, hops, ring, radius: 0, started: false }
    }

    fn widen(&mut self) -> bool {
        self.radius += 1;
        let mut next = Vec::with_capacity(self.ring.len() * 6);
        for &neighbour in self.ring.iter().flat_map(|&node| self.edges.of(node)) {
            self.hops.entry(neighbour).or_insert_with(|| {
                next.push(neighbour);
                self.radius
            });
        }
        self.ring = next;
        !self.ring.is_empty()
    }
}

impl Iterator for Rings<'_> {
    type Item = Vec<SectorId>;

    fn next(&mut self) -> Option<Vec<SectorId>> {
        if std::mem::replace(&mut self.started, true) {
            self.widen();
        }
        self.ring.sort_unstable();
        (!self.ring.is_empty()).then(|| self.ring.iter().map(|&node| self.map.ids[node as usize]).collect())
    }
}
