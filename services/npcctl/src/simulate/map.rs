//! The warp graph, shaded by patrol presence.

use std::collections::{BTreeSet, HashMap};

use maud::{Markup, html};
use npc_atlas::Atlas;
use npc_core::SectorId;

use super::charts::omitted;
use super::record::Record;

/// More would make the report large, and show nothing but ink.
const SECTORS_DRAWN: usize = 1_200;
const WIDTH: f32 = 1100.0;
const MARGIN: f32 = 50.0;
/// Every sector is labelled on a map up to this size. On larger ones only hosts are.
const ALL_LABELLED: usize = 80;

pub fn draw(record: &Record) -> Markup {
    let hosts: BTreeSet<_> = record.rosters.iter().map(|coverage| coverage.roster.host_sector_id).collect();
    let sectors = choose(record, &hosts);
    let index: HashMap<SectorId, usize> = sectors.iter().copied().zip(0..).collect();
    let warps = sectors.iter().enumerate().flat_map(|(from, id)| {
        record.map.warps_from(*id).filter_map(|to| index.get(&to)).map(move |&to| (from, to))
    });
    let is_small = sectors.len() <= ALL_LABELLED;
    let height = if sectors.len() <= 20 { 460.0 } else { 720.0 };
    let positions: Vec<_> =
        sectors.iter().map(|id| record.map.position(*id).map(|at| [at.x, at.y])).collect();
    let atlas = Atlas::new(&positions, warps).fitted([WIDTH, height], MARGIN);

    let hours = |id: &SectorId| record.patrolled.get(id).map_or(0.0, |millis| *millis as f32 / 3_600_000.0);
    let busiest = sectors.iter().map(hours).fold(f32::MIN_POSITIVE, f32::max);
    let round = |value: f32| format!("{value:.1}");
    let is_labelled = |id: &SectorId| is_small || hosts.contains(id);
    let mut marked: Vec<_> =
        sectors.iter().zip(&atlas.points).filter(|(id, _)| is_labelled(id) || hours(id) > 0.0).collect();
    marked.sort_by(|a, b| hours(a.0).total_cmp(&hours(b.0)));
    let marks = html! {
        @for (id, [x, y]) in &marked {
            @let level = (hours(id) / busiest).sqrt();
            @let radius = if is_small { 13.0 + 9.0 * level } else { 4.0 + 7.0 * level };
            circle.patrolled[level > 0.0].host[hosts.contains(id)] cx=(round(*x)) cy=(round(*y)) r=(round(radius))
                style={ "--level:" (format!("{level:.2}")) } {
                title { (record.map.label(**id)) ": " (round(hours(id))) " hours" }
            }
        }
        @for (id, [x, y]) in marked.iter().filter(|(id, _)| is_labelled(id)) {
            @let above = if !is_small { 14.0 } else if record.map.name(**id).is_some() { 26.0 } else { -4.0 };
            text x=(round(*x)) y=(round(y - above)) { (record.name_of(**id)) }
        }
        @for station in record.map.stations().iter().filter(|_| is_small) {
            @if let Some([x, y]) = index.get(&station.sector_id).map(|&index| atlas.points[index]) {
                text.station x=(round(x)) y=(round(y + 36.0)) { (station.name) }
            }
        }
    };
    html! {
        p.note {
            (record.patrolled.len()) " of " (record.map.sector_ids().len())
            " sectors were patrolled or raided. The larger and deeper a dot, the more hours"
            @if !record.patrolled.is_empty() { ", up to " (format!("{busiest:.0}")) }
            ". A ring marks a roster's host, and an arrow a one-way warp."
        }
        (atlas.draw("Patrol presence", marks))
        (omitted(record.map.sector_ids().len(), SECTORS_DRAWN, "sectors"))
    }
}

/// Hosts, the most patrolled, their neighbours, and then any others.
fn choose(record: &Record, hosts: &BTreeSet<SectorId>) -> Vec<SectorId> {
    let mut patrolled: Vec<_> = record.patrolled.iter().map(|(id, millis)| (-millis, *id)).collect();
    patrolled.sort_unstable();
    let notable = || hosts.iter().copied().chain(patrolled.iter().map(|(_, id)| *id));
    let all = notable()
        .chain(notable().flat_map(|id| record.map.warps_from(id)))
        .chain(record.map.sector_ids().iter().copied());
    let mut seen = BTreeSet::new();
    all.filter(|id| seen.insert(*id)).take(SECTORS_DRAWN).collect()
}
