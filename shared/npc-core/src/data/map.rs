//! A region's warp graph.

mod way;

use std::collections::BTreeMap;
use std::fmt::Display;
use std::sync::Arc;

use petgraph::algo::kosaraju_scc;
use petgraph::graph::DiGraph;
use rustc_hash::FxHashSet;

pub use self::way::Way;

use crate::Span;
use crate::data::{Position, Sector, SectorId, Station};

/// A sector's position among the map's sorted ids, so nodes and ids sort alike.
type Node = u32;

/// Every node's neighbours, in order, in one allocation.
#[derive(Debug, Default, PartialEq, Eq, Hash)]
struct Adjacency {
    starts: Vec<u32>,
    neighbours: Vec<Node>,
    /// The time of each warp that has its own. Empty if none has.
    times: Vec<Option<Span>>,
}

impl Adjacency {
    fn new(nodes: usize, mut edges: Vec<(Node, Node)>, times: &BTreeMap<(Node, Node), Span>) -> Self {
        edges.sort_unstable();
        edges.dedup();
        let starts =
            (0..=nodes as Node).map(|node| edges.partition_point(|edge| edge.0 < node) as u32).collect();
        let times = if times.is_empty() {
            Vec::new()
        } else {
            edges.iter().map(|edge| times.get(edge).copied()).collect()
        };
        Self { starts, neighbours: edges.iter().map(|edge| edge.1).collect(), times }
    }

    fn range(&self, node: Node) -> std::ops::Range<usize> {
        self.starts[node as usize] as usize..self.starts[node as usize + 1] as usize
    }

    fn of(&self, node: Node) -> &[Node] {
        &self.neighbours[self.range(node)]
    }

    /// Each neighbour, with the time of its warp if that has its own.
    fn timed(&self, node: Node) -> impl Iterator<Item = (Node, Option<Span>)> {
        self.range(node).map(|edge| (self.neighbours[edge], self.times.get(edge).copied().flatten()))
    }

    /// `None` if there is no such warp.
    fn time(&self, node: Node, neighbour: Node, hop_time: Span) -> Option<Span> {
        let edge = self.range(node).start + self.of(node).binary_search(&neighbour).ok()?;
        Some(self.times.get(edge).copied().flatten().unwrap_or(hop_time))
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
    /// Places in `stations`, in order of name.
    stations_by_name: Vec<usize>,
    names: BTreeMap<SectorId, Arc<str>>,
    named: BTreeMap<Arc<str>, SectorId>,
    positions: BTreeMap<SectorId, Position>,
    shortest_warp_time: Option<Span>,
    searches: way::RecentSearches,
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
        let mut stations_by_name = Vec::from_iter(0..stations.len());
        stations_by_name.sort_by_key(|&index| &stations[index].name);

        let timed = sectors.iter().flat_map(|sector| {
            let listed = sector.warps.iter().filter_map(|to| sector.warp_times.get_key_value(to));
            listed.filter_map(|(to, time)| Some(((node(&sector.sector_id)?, node(to)?), *time)))
        });
        let times: BTreeMap<_, _> = timed.filter(|((from, to), _)| from != to).collect();
        let reversed = times.iter().map(|(&(from, to), &time)| ((to, from), time)).collect();
        let inward =
            Adjacency::new(ids.len(), edges.iter().map(|&(from, to)| (to, from)).collect(), &reversed);
        let outward = Adjacency::new(ids.len(), edges, &times);

        let names: BTreeMap<_, Arc<str>> =
            sectors.iter().filter_map(|it| Some((it.sector_id, it.name.as_deref()?.into()))).collect();
        Self {
            ids,
            outward,
            inward,
            component,
            has_station,
            stations,
            stations_by_name,
            named: names.iter().map(|(id, name)| (Sector::name_key(name).into(), *id)).collect(),
            names,
            positions: sectors.iter().filter_map(|it| Some((it.sector_id, it.position?))).collect(),
            shortest_warp_time: times.into_values().min(),
            searches: way::RecentSearches::default(),
        }
    }

    pub fn sector_ids(&self) -> &[SectorId] {
        &self.ids
    }

    /// Where things go that name no sector.
    pub fn lowest_sector(&self) -> SectorId {
        self.ids.first().copied().unwrap_or_default()
    }

    pub fn sectors(&self) -> impl Iterator<Item = Sector> {
        self.ids.iter().zip(0..).map(|(&sector_id, node)| Sector {
            sector_id,
            is_provisional: false,
            name: self.name(sector_id).map(|name| name.to_string()),
            position: self.position(sector_id),
            warps: self.warps_from(sector_id).collect(),
            warp_times: self
                .outward
                .timed(node)
                .filter_map(|(to, time)| Some((self.ids[to as usize], time?)))
                .collect(),
        })
    }

    pub fn name(&self, sector: SectorId) -> Option<&Arc<str>> {
        self.names.get(&sector)
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.named.keys().map(|name| &**name)
    }

    pub fn position(&self, sector: SectorId) -> Option<Position> {
        self.positions.get(&sector).copied()
    }

    /// By name, or by id in digits.
    pub fn find_sector(&self, reference: &str) -> Option<SectorId> {
        let by_id = || reference.parse().ok().map(SectorId).filter(|id| self.contains(*id));
        self.named.get(&*Sector::name_key(reference)).copied().or_else(by_id)
    }

    /// What a sentence calls a sector: its name, or else "sector 7".
    pub fn label(&self, sector: SectorId) -> impl Display + use<> {
        self.name(sector).map_or_else(|| format!("sector {sector}"), |name| name.to_string())
    }

    pub fn stations_named(&self, name: &str) -> impl Iterator<Item = &Station> {
        let first = self.stations_by_name.partition_point(|&index| self.stations[index].name.as_str() < name);
        self.stations_by_name[first..]
            .iter()
            .map(|&index| &self.stations[index])
            .take_while(move |station| station.name == name)
    }

    pub fn has_timed_warps(&self) -> bool {
        self.shortest_warp_time.is_some()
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
        self.round_trip(from, to) || self.way(from, to, Span::minutes(1), 0).is_some()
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
        let names: usize = self.names.values().map(|name| 96 + name.len()).sum();
        let graph = self.ids.len() * 17 + self.warp_count() * 8 + self.outward.times.len() * 32;
        384 + graph
            + stations.sum::<usize>()
            + names
            + self.positions.len() * 48
            + way::RecentSearches::most_bytes(self)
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
    seen: FxHashSet<Node>,
    ring: Vec<Node>,
    started: bool,
}

impl<'m> Rings<'m> {
    fn new(map: &'m Map, edges: &'m Adjacency, centre: SectorId) -> Self {
        let ring = Vec::from_iter(map.node(centre));
        Self { map, edges, seen: ring.iter().copied().collect(), ring, started: false }
    }

    fn widen(&mut self) {
        let neighbours = self.ring.iter().flat_map(|&node| self.edges.of(node)).copied();
        self.ring = neighbours.filter(|&neighbour| self.seen.insert(neighbour)).collect();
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
