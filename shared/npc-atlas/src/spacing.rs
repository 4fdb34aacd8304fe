//! Keeps sectors from hiding each other. Lengths here are in hops.

use std::collections::HashMap;

use crate::{Point, bounds, distance};

const ROUNDS: usize = 20;
/// The gap that is aimed for, as a part of the room that each sector has.
const GAP: f32 = 0.6;
/// A sector gives way to at most this many of each nearby cell, which bounds the work in a crowd.
const CROWD: usize = 12;
const GOLDEN_ANGLE: f32 = 2.399_963;

/// The place of a seed in a sunflower. No two are close, and no three lie in a line.
pub fn spiral(index: usize) -> Point {
    let (sin, cos) = (index as f32 * GOLDEN_ANGLE).sin_cos();
    let radius = (index as f32 + 0.5).sqrt() / 2.0;
    [cos * radius, sin * radius]
}

/// Pushes the free sectors away from those that are too close.
pub fn separate(points: &mut [Point], is_free: &[bool]) {
    let (low, high) = bounds(points);
    let room = ((high[0] - low[0]) * (high[1] - low[1]) / points.len() as f32).sqrt();
    let gap = GAP * room.clamp(0.01, 1.0);
    let cell_of = |point: Point| point.map(|length| (length / gap).floor() as i64);
    for _ in 0..ROUNDS {
        let mut cells = HashMap::<_, Vec<usize>>::new();
        for (sector, point) in points.iter().enumerate() {
            cells.entry(cell_of(*point)).or_default().push(sector);
        }
        for sector in (0..points.len()).filter(|sector| is_free[*sector]) {
            let [column, row] = cell_of(points[sector]);
            let around = (0..9).filter_map(|index| cells.get(&[column + index % 3 - 1, row + index / 3 - 1]));
            for &other in around.flat_map(|cell| cell.iter().take(CROWD)).filter(|other| **other != sector) {
                points[sector] = pushed(points[sector], points[other], gap, sector);
            }
        }
    }
}

fn pushed(point: Point, other: Point, gap: f32, sector: usize) -> Point {
    let length = distance(point, other);
    if length >= gap {
        return point;
    }
    // Two sectors in the very same place part in a direction of the sector's own.
    let away = if length > 0.0 { [point[0] - other[0], point[1] - other[1]] } else { spiral(sector) };
    let part = (gap - length) * 0.7 / distance(away, [0.0, 0.0]);
    [0, 1].map(|axis| point[axis] + away[axis] * part)
}
