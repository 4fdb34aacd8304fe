//! Finds the quickest way between two sectors, by Dijkstra's search backwards from the goal.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::hash::{Hash, Hasher};
use std::sync::{Mutex, MutexGuard, PoisonError};

use rustc_hash::FxHashMap;

use super::{Map, Node};
use crate::Span;
use crate::data::SectorId;

/// A search that has seen this many sectors is worth keeping.
const LONG_SEARCH: usize = 4096;
const SEARCHES_KEPT: usize = 4;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Way {
    /// Its first hops, in order.
    pub hops: Vec<SectorId>,
    /// Of the whole way.
    pub time: Span,
}

#[derive(Debug)]
struct Search {
    goal: Node,
    hop_time: Span,
    /// The least time to the goal that is known so far.
    times: FxHashMap<Node, Span>,
    frontier: BinaryHeap<Reverse<(Span, Node)>>,
}

/// The last long searches, so that all who go to one far place share one. They change no answer,
/// and are no part of a map's value.
#[derive(Debug, Default)]
pub(super) struct RecentSearches(Mutex<Vec<Search>>);

impl Map {
    /// The quickest way, with its first `most` hops. At each hop a tie goes to the lowest sector id.
    pub fn way(&self, from: SectorId, to: SectorId, hop_time: Span, most: usize) -> Option<Way> {
        let (mut here, goal) = (self.node(from)?, self.node(to)?);
        if here == goal {
            return Some(Way { hops: Vec::new(), time: Span::ZERO });
        }
        // Most ways are one hop, which no two hops can beat.
        let least = self.least_hop_time(hop_time);
        if let Some(time) = self.outward.time(here, goal, hop_time).filter(|time| *time < least + least) {
            return Some(Way { hops: vec![to; most.min(1)], time });
        }
        self.search(goal, hop_time, |search| {
            let (time, mut hops) = (search.time_from(self, here)?, Vec::new());
            while here != goal && hops.len() < most {
                here = search.best_exit(self, here)?.1;
                hops.push(self.ids[here as usize]);
            }
            Some(Way { hops, time })
        })
    }

    pub fn travel_time(&self, from: SectorId, to: SectorId, hop_time: Span) -> Option<Span> {
        self.way(from, to, hop_time, 0).map(|way| way.time)
    }

    /// The same for many sectors, with one search.
    pub fn travel_times(&self, from: &[SectorId], to: SectorId, hop_time: Span) -> Vec<Option<Span>> {
        let Some(goal) = self.node(to) else { return vec![None; from.len()] };
        self.search(goal, hop_time, |search| {
            from.iter().map(|&sector| search.time_from(self, self.node(sector)?)).collect()
        })
    }

    /// What one hop takes.
    pub fn warp_time(&self, from: SectorId, to: SectorId, hop_time: Span) -> Span {
        let own = || self.outward.time(self.node(from)?, self.node(to)?, hop_time);
        self.shortest_warp_time.and_then(|_| own()).unwrap_or(hop_time)
    }

    fn least_hop_time(&self, hop_time: Span) -> Span {
        self.shortest_warp_time.map_or(hop_time, |time| time.min(hop_time))
    }

    fn search<T>(&self, goal: Node, hop_time: Span, ask: impl FnOnce(&mut Search) -> T) -> T {
        let recent = (self.ids.len() >= LONG_SEARCH).then(|| self.searches.take(goal, hop_time)).flatten();
        let mut search = recent.unwrap_or_else(|| Search::new(goal, hop_time));
        let answer = ask(&mut search);
        if search.times.len() >= LONG_SEARCH {
            self.searches.keep(search);
        }
        answer
    }
}

impl Search {
    fn new(goal: Node, hop_time: Span) -> Self {
        let mut times = FxHashMap::with_capacity_and_hasher(28, Default::default());
        times.insert(goal, Span::ZERO);
        let mut frontier = BinaryHeap::with_capacity(28);
        frontier.push(Reverse((Span::ZERO, goal)));
        Self { goal, hop_time, times, frontier }
    }

    /// The neighbour by which the goal is nearest as far as is known, and the time by it.
    fn best_exit(&self, map: &Map, from: Node) -> Option<(Span, Node)> {
        let by = |(next, time): (Node, Option<Span>)| {
            Some((*self.times.get(&next)? + time.unwrap_or(self.hop_time), next))
        };
        map.outward.timed(from).filter_map(by).min()
    }

    /// Searches until the time of every sector on a quickest way from `from` is final.
    fn time_from(&mut self, map: &Map, from: Node) -> Option<Span> {
        if from == self.goal {
            return Some(Span::ZERO);
        }
        let (least, mut best) =
            (map.least_hop_time(self.hop_time), self.best_exit(map, from).map(|(time, _)| time));
        while let Some(&Reverse((time, node))) = self.frontier.peek() {
            // What is still to be found is a hop beyond this node, and `from` a hop beyond that.
            if best.is_some_and(|best| time + least + least > best) {
                break;
            }
            self.frontier.pop();
            if self.times.get(&node).is_some_and(|known| *known < time) {
                continue;
            }
            for (earlier, warp) in map.inward.timed(node) {
                let time = time + warp.unwrap_or(self.hop_time);
                if self.times.get(&earlier).is_none_or(|known| time < *known) {
                    self.times.insert(earlier, time);
                    self.frontier.push(Reverse((time, earlier)));
                    let by_it = map.outward.time(from, earlier, self.hop_time).map(|first| first + time);
                    best = best.into_iter().chain(by_it).min();
                }
            }
        }
        best
    }
}

impl RecentSearches {
    pub(super) fn most_bytes(map: &Map) -> usize {
        if map.ids.len() < LONG_SEARCH { 0 } else { SEARCHES_KEPT * map.ids.len() * 32 }
    }

    fn lock(&self) -> MutexGuard<'_, Vec<Search>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn take(&self, goal: Node, hop_time: Span) -> Option<Search> {
        let mut searches = self.lock();
        let place = searches.iter().position(|search| (search.goal, search.hop_time) == (goal, hop_time))?;
        Some(searches.remove(place))
    }

    fn keep(&self, search: Search) {
        let mut searches = self.lock();
        searches.truncate(SEARCHES_KEPT - 1);
        searches.insert(0, search);
    }
}

impl PartialEq for RecentSearches {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl Eq for RecentSearches {}

impl Hash for RecentSearches {
    fn hash<H: Hasher>(&self, _: &mut H) {}
}
