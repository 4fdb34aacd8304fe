//! Places sectors so that the distance between two follows the number of hops between them.
//!
//! This is stress layout by stochastic gradient descent: pairs of sectors are nudged towards their right
//! distance, by steps that shrink from round to round. All pairs would cost the square of the sectors, so
//! each is measured only against its neighbours and against some landmarks spread over the map. Lengths
//! here are in hops.

use std::collections::VecDeque;

use crate::{Link, Point, distance, spacing};

const ROUNDS: usize = 30;
/// The landmarks times the sectors stay near this, within the bounds below.
const PAIRS: usize = 400_000;
const FEWEST_LANDMARKS: usize = 16;
const MOST_LANDMARKS: usize = 200;
const LAST_STEP: f32 = 0.05;
/// Screens are wider than they are high.
const STRETCH: f32 = 1.25;

struct Landmark {
    sector: usize,
    /// To each sector.
    hops: Vec<f32>,
}

pub fn place(positions: &[Option<[f64; 2]>], links: &[Link]) -> Vec<Point> {
    let given = in_hops(positions, links);
    let is_free: Vec<_> = given.iter().map(Option::is_none).collect();
    let start = |(index, given): (usize, &Option<Point>)| given.unwrap_or_else(|| spacing::spiral(index));
    let mut points: Vec<_> = given.iter().enumerate().map(start).collect();
    if is_free.contains(&true) {
        relax(&mut points, &is_free, links);
        spacing::separate(&mut points, &is_free);
    }
    if !is_free.contains(&false) {
        lay_flat(&mut points);
    }
    points
}

/// The given positions around the origin, scaled so that the median warp between them is one hop long.
fn in_hops(positions: &[Option<[f64; 2]>], links: &[Link]) -> Vec<Option<Point>> {
    // Halves, so that no difference overflows.
    let origin = positions.iter().flatten().next().copied().unwrap_or_default();
    let offset = |position: &[f64; 2]| [0, 1].map(|axis| position[axis] / 2.0 - origin[axis] / 2.0);
    let reach = positions.iter().flatten().flat_map(offset).map(f64::abs).fold(f64::MIN_POSITIVE, f64::max);
    let shrink = |position: &[f64; 2]| offset(position).map(|length| (length / reach) as f32);
    let points: Vec<_> = positions.iter().map(|position| position.as_ref().map(shrink)).collect();
    let mut lengths: Vec<_> = links
        .iter()
        .filter_map(|link| Some(distance(points[link.from]?, points[link.to]?)))
        .filter(|length| *length > f32::EPSILON)
        .collect();
    lengths.sort_by(f32::total_cmp);
    let hop = lengths.get(lengths.len() / 2).copied().unwrap_or(1.0 / (points.len() as f32).sqrt());
    points.into_iter().map(|point| point.map(|point| point.map(|length| length / hop))).collect()
}

fn relax(points: &mut [Point], is_free: &[bool], links: &[Link]) {
    let landmarks = landmarks(points.len(), links);
    let widest = landmarks.iter().flat_map(|landmark| &landmark.hops).copied().fold(1.0, f32::max);
    // A landmark stands for the sectors around it, and so pulls for all of them.
    let share = points.len() as f32 / landmarks.len() as f32;
    let first_step = widest * widest;
    let mut nudge = |sector: usize, other: usize, hops: f32, pull: f32| {
        let length = distance(points[sector], points[other]);
        if is_free[sector] && length > 0.0 {
            let part = pull.min(1.0) * (length - hops) / length / 2.0;
            let (from, to) = (points[sector], points[other]);
            points[sector] = [0, 1].map(|axis| from[axis] + (to[axis] - from[axis]) * part);
        }
    };
    for round in 0..ROUNDS {
        let step = first_step * (LAST_STEP / first_step).powf(round as f32 / (ROUNDS - 1) as f32);
        // Each round starts at another landmark, so that none always has the last word.
        for landmark in landmarks.iter().cycle().skip(round * 7).take(landmarks.len()) {
            for (sector, &hops) in landmark.hops.iter().enumerate().filter(|(_, hops)| **hops > 0.0) {
                nudge(sector, landmark.sector, hops, step * share.min(hops) / (hops * hops));
            }
        }
        for link in links {
            nudge(link.from, link.to, 1.0, step);
            nudge(link.to, link.from, 1.0, step);
        }
    }
}

/// Each landmark is the sector that is furthest from those before it.
fn landmarks(count: usize, links: &[Link]) -> Vec<Landmark> {
    let mut neighbours = vec![Vec::new(); count];
    for link in links {
        neighbours[link.from].push(link.to);
        neighbours[link.to].push(link.from);
    }
    let mut nearest = vec![f32::INFINITY; count];
    let mut landmarks = Vec::new();
    for _ in 0..(PAIRS / count).clamp(FEWEST_LANDMARKS, MOST_LANDMARKS).min(count) {
        let sector = (0..count).max_by(|&a, &b| nearest[a].total_cmp(&nearest[b])).unwrap_or(0);
        let hops = hops_from(sector, &neighbours);
        for (nearest, hops) in nearest.iter_mut().zip(&hops) {
            *nearest = nearest.min(*hops);
        }
        landmarks.push(Landmark { sector, hops });
    }
    landmarks
}

/// What cannot be reached counts as half a map away, which keeps islands apart and in view.
fn hops_from(start: usize, neighbours: &[Vec<usize>]) -> Vec<f32> {
    let mut hops = vec![None; neighbours.len()];
    hops[start] = Some(0.0);
    let mut queue = VecDeque::from([(start, 0.0)]);
    while let Some((sector, so_far)) = queue.pop_front() {
        for &next in &neighbours[sector] {
            if hops[next].is_none() {
                hops[next] = Some(so_far + 1.0);
                queue.push_back((next, so_far + 1.0));
            }
        }
    }
    let out_of_reach = 1.0 + (neighbours.len() as f32).sqrt() / 2.0;
    hops.into_iter().map(|hops| hops.unwrap_or(out_of_reach)).collect()
}

/// Turns the map so that its longest axis runs across.
fn lay_flat(points: &mut [Point]) {
    let count = points.len() as f32;
    let centre = [0, 1].map(|axis| points.iter().map(|point| point[axis]).sum::<f32>() / count);
    let moment = |a: usize, b: usize| {
        points.iter().map(|point| (point[a] - centre[a]) * (point[b] - centre[b])).sum::<f32>()
    };
    let (sin, cos) = ((2.0 * moment(0, 1)).atan2(moment(0, 0) - moment(1, 1)) / 2.0).sin_cos();
    for point in points {
        let [x, y] = *point;
        *point = [(x * cos + y * sin) * STRETCH, y * cos - x * sin];
    }
}
