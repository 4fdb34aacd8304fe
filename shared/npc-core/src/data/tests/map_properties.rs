//! Paths, held to a slow and obvious version that knows the least time between every two sectors.

use std::collections::BTreeMap;

use proptest::collection::{btree_map, vec};
use proptest::prelude::*;

use crate::testing::*;

const SECTORS: usize = 12;
const NO_WAY: u32 = 9999;

/// The ids have gaps.
fn id(node: usize) -> i32 {
    (node as i32 + 1) * 3
}

fn pairs() -> impl Iterator<Item = (usize, usize)> {
    (0..SECTORS).flat_map(|from| (0..SECTORS).map(move |to| (from, to)))
}

/// The minutes of each warp, if there is one. A warp with no time of its own takes 2.
type Minutes = [[u32; SECTORS]; SECTORS];

fn build(warps: &[BTreeMap<usize, Option<u32>>]) -> (Map, Minutes) {
    let (mut sectors, mut minutes) = (Vec::new(), [[NO_WAY; SECTORS]; SECTORS]);
    for (from, exits) in warps.iter().enumerate() {
        let mut built = sector(id(from), &Vec::from_iter(exits.keys().copied().map(id)));
        for (&to, own) in exits.iter().filter(|(to, _)| **to != from) {
            minutes[from][to] = own.unwrap_or(2);
            built = own.iter().fold(built, |built, own| built.taking(id(to), &format!("{own}m")));
        }
        sectors.push(built);
    }
    (Map::new(&sectors, Vec::new()), minutes)
}

/// Floyd and Warshall's algorithm.
fn least_times(mut least: Minutes) -> Minutes {
    (0..SECTORS).for_each(|node| least[node][node] = 0);
    for via in 0..SECTORS {
        pairs()
            .for_each(|(from, to)| least[from][to] = least[from][to].min(least[from][via] + least[via][to]));
    }
    least
}

fn check_every_way(warps: &[BTreeMap<usize, Option<u32>>]) {
    let (map, minutes) = build(warps);
    let least = least_times(minutes);
    for (from, to) in pairs() {
        let next = |&here: &usize| {
            (0..SECTORS).find(|&next| minutes[here][next] + least[next][to] == least[here][to])
        };
        let (there, back) = (least[from][to] < NO_WAY, least[to][from] < NO_WAY);
        let expected = there.then(|| {
            let hops = Vec::from_iter(std::iter::successors(next(&from), next).map(id));
            (ids(&hops), Span::minutes(least[from][to].into()))
        });
        let (a, b) = (SectorId(id(from)), SectorId(id(to)));
        assert_eq!(
            map.way(a, b, span("2m"), SECTORS).map(|way| (way.hops, way.time)),
            expected,
            "{a} to {b}"
        );
        assert_eq!(map.travel_time(a, b, span("2m")), expected.map(|(_, time)| time), "{a} to {b}");
        assert_eq!((map.reaches(a, b), map.round_trip(a, b)), (there, there && back), "{a} to {b}");
    }
}

proptest! {
    #![proptest_config(seeded(150))]

    #[test]
    fn with_no_times_set_a_way_has_the_fewest_hops_and_takes_the_lowest_sector_at_each_tie(
        warps in vec(btree_map(0..SECTORS, Just(None), 0..4), SECTORS),
    ) {
        check_every_way(&warps);
    }

    /// The times are few and small, so that there are many ties.
    #[test]
    fn a_way_takes_the_least_time_and_the_lowest_sector_at_each_tie(
        warps in vec(btree_map(0..SECTORS, prop::option::of(1..7u32), 0..5), SECTORS),
    ) {
        check_every_way(&warps);
    }
}
