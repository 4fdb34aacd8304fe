//! Lays out and draws a region's map, for the console and the simulation report.
//!
//! Sectors are known here by their index alone. As on a screen, x grows to the right and y downwards.

mod drawing;
mod layout;
mod spacing;

use std::collections::BTreeSet;

pub use drawing::Paths;

pub type Point = [f32; 2];

/// A new atlas has about this much room for each sector, both ways.
pub const SPACING: f32 = 100.0;

/// Where each sector lies on a sheet, and what joins them.
#[derive(Clone, Debug, PartialEq)]
pub struct Atlas {
    /// One for each sector, between the origin and `size`.
    pub points: Vec<Point>,
    pub size: Point,
    links: Vec<Link>,
}

/// The warp or the two warps between two sectors.
#[derive(Clone, Copy, Debug, PartialEq)]
struct Link {
    from: usize,
    to: usize,
    is_two_way: bool,
}

impl Atlas {
    /// `positions` has an item for each sector. Those with a position keep it, up to one scale for all,
    /// and the others are placed by their warps. The same input gives the same atlas.
    pub fn new(positions: &[Option<[f64; 2]>], warps: impl IntoIterator<Item = (usize, usize)>) -> Self {
        let warps: BTreeSet<_> = warps.into_iter().filter(|(from, to)| from != to).collect();
        let links: Vec<_> = warps
            .iter()
            .map(|&(from, to)| Link { from, to, is_two_way: warps.contains(&(to, from)) })
            .filter(|link| !link.is_two_way || link.from < link.to)
            .collect();
        let mut points = layout::place(positions, &links);
        let (low, high) = bounds(&points);
        let extent = [high[0] - low[0], high[1] - low[1]];
        // A row of sectors has no area, so its length counts as well.
        let count = points.len().max(1) as f32;
        let room = (extent[0] * extent[1] / count).sqrt().max(extent[0].max(extent[1]) / count);
        let scale = if room > 0.0 { SPACING / room } else { 1.0 };
        for point in &mut points {
            *point = [0, 1].map(|axis| (point[axis] - low[axis]) * scale);
        }
        Self { points, size: extent.map(|length| length * scale), links }
    }

    /// The same map, as large as fits in the middle of a sheet of `size` with a margin all round.
    #[must_use]
    pub fn fitted(&self, size: Point, margin: f32) -> Self {
        let [across, down] = [0, 1].map(|axis| (size[axis] - 2.0 * margin) / self.size[axis].max(1.0));
        let scale = across.min(down);
        let place = |point: &Point| {
            [0, 1].map(|axis| (point[axis] - self.size[axis] / 2.0) * scale + size[axis] / 2.0)
        };
        Self { points: self.points.iter().map(place).collect(), size, links: self.links.clone() }
    }
}

/// The lowest and the highest corner. Both are the origin if there are no points.
fn bounds(points: &[Point]) -> (Point, Point) {
    let corner = |pick: fn(f32, f32) -> f32| {
        [0, 1].map(|axis| points.iter().map(|point| point[axis]).reduce(pick).unwrap_or(0.0))
    };
    (corner(f32::min), corner(f32::max))
}

fn distance(a: Point, b: Point) -> f32 {
    let gap = [a[0] - b[0], a[1] - b[1]];
    (gap[0] * gap[0] + gap[1] * gap[1]).sqrt()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn closest_pair(atlas: &Atlas) -> f32 {
        let points = &atlas.points;
        let to_earlier = |index: usize| (0..index).map(move |other| distance(points[index], points[other]));
        (0..points.len()).flat_map(to_earlier).fold(f32::MAX, f32::min)
    }

    #[test]
    fn positions_are_kept_up_to_one_scale() {
        let corners = [[-4.0, 10.0], [4.0, 10.0], [4.0, 12.0], [-4.0, 12.0]].map(Some);
        let atlas = Atlas::new(&corners, [(0, 2)]).fitted([420.0, 420.0], 10.0);
        assert_eq!(atlas.points, [[10.0, 160.0], [410.0, 160.0], [410.0, 260.0], [10.0, 260.0]]);
    }

    #[test]
    fn positions_of_any_size_can_be_drawn() {
        for far in [1e-300, 1.0, 1e300, f64::MAX] {
            let atlas = Atlas::new(&[Some([-far, 0.0]), Some([far, 0.0])], [(0, 1)]);
            assert_eq!(atlas.fitted([100.0, 10.0], 0.0).points, [[0.0, 5.0], [100.0, 5.0]]);
        }
    }

    #[test]
    fn a_sector_with_no_position_lies_between_its_neighbours() {
        let positions = [Some([0.0, 0.0]), Some([10.0, 0.0]), None, Some([30.0, 0.0])];
        let points = Atlas::new(&positions, [(0, 1), (1, 2), (2, 3)]).points;
        assert!(points[1][0] < points[2][0] && points[2][0] < points[3][0], "{points:?}");
    }

    #[test]
    fn a_large_grid_is_unfolded() {
        let side = 50;
        let across = (0..side * side).filter(|index| index % side > 0).map(|index| (index - 1, index));
        let down = (side..side * side).map(|index| (index - side, index));
        let atlas = Atlas::new(&vec![None; side * side], across.chain(down));
        let longest = atlas.links.iter().map(|link| distance(atlas.points[link.from], atlas.points[link.to]));
        assert!(longest.fold(0.0, f32::max) < 3.0 * SPACING);
        assert!(closest_pair(&atlas) > 0.1 * SPACING);
    }

    #[test]
    fn the_leaves_of_a_star_and_sectors_with_no_warps_stay_apart() {
        for count in [2, 30, 600] {
            let star = Atlas::new(&vec![None; count], (1..count).map(|leaf| (0, leaf)));
            let dust = Atlas::new(&vec![None; count], []);
            assert!(closest_pair(&star) > 0.1 * SPACING, "a star of {count}");
            assert!(closest_pair(&dust) > 0.1 * SPACING, "{count} alone");
        }
    }

    #[test]
    fn one_sector_lies_in_the_middle() {
        assert_eq!(Atlas::new(&[None], [(0, 0)]).fitted([40.0, 20.0], 5.0).points, [[20.0, 10.0]]);
        assert!(Atlas::new(&[], []).points.is_empty());
    }
}
