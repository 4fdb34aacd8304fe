//! An NPC's plan for the world's present day, as a bar and as a list.

use std::collections::BTreeSet;

use chrono::{DateTime, NaiveTime, Utc};
use maud::{Markup, html};
use npc_api::v1::{LocationType, PlannedBlock, PreviewScheduleRequest};

use crate::chart::Chart;
use crate::parts::{self, Stretch};
use crate::problem::Result;
use crate::visit::Visit;
use crate::words::{self, Word};

pub fn midnight(visit: &Visit) -> DateTime<Utc> {
    visit.now.date_naive().and_time(NaiveTime::MIN).and_utc()
}

pub async fn plan(visit: &Visit, npc_id: String) -> Result<Vec<PlannedBlock>> {
    let start_time = Some(words::stamp(midnight(visit)));
    Ok(visit.call(PreviewScheduleRequest { npc_id, start_time, ..Default::default() }).await?.blocks)
}

fn label(block: &PlannedBlock) -> String {
    if block.label.is_empty() { block.activity().word() } else { block.label.clone() }
}

pub fn bar(visit: &Visit, blocks: &[PlannedBlock]) -> Markup {
    let stretch = |block: &PlannedBlock| {
        let (start, end) = (words::time(block.start)?, words::time(block.end)?);
        Some(Stretch { start, end, class: block.activity().code(), label: label(block) })
    };
    parts::day_bar(midnight(visit), visit.now, &Vec::from_iter(blocks.iter().filter_map(stretch)))
}

pub fn legend<'a>(blocks: impl Iterator<Item = &'a PlannedBlock>) -> Markup {
    let activities: BTreeSet<_> = blocks.map(PlannedBlock::activity).collect();
    html! { p.legend { @for activity in activities { span { i.swatch.(activity.code()) {} (activity.word()) } } } }
}

pub fn list(visit: &Visit, chart: &Chart, blocks: &[PlannedBlock]) -> Markup {
    let now = Some(visit.now);
    html! {
        ol.agenda {
            @for block in blocks {
                @let is_now = words::time(block.start) <= now && now < words::time(block.end);
                li aria-current=[is_now.then_some("time")] {
                    time { (words::hour(block.start)) }
                    i.swatch.(block.activity().code()) {}
                    span { (label(block)) " " span.dim { (place(chart, block.location_type(), block.location_ref.as_ref())) } }
                }
            }
        }
    }
}

/// Where a block or an order is to be carried out, as it follows the activity in a sentence.
pub fn place(chart: &Chart, kind: LocationType, place: Option<&npc_api::v1::LocationRef>) -> Markup {
    let place = place.cloned().unwrap_or_default();
    let station = chart.stations.iter().find(|station| station.station_id == place.station_id);
    html! {
        @match kind {
            LocationType::Sector => { "in " (chart.link(place.sector_id())) }
            LocationType::Station => { "at " (station.map_or(&place.station_id, |station| &station.name)) }
            LocationType::Lodging => "at a lodging",
            LocationType::PatrolRoute if place.sectors.is_empty() => "on a route near home",
            LocationType::PatrolRoute => {
                "through " @for (index, sector) in place.sectors.iter().enumerate() { @if index > 0 { ", " } (chart.link(*sector)) }
            }
            LocationType::Social => "at a venue near home",
            LocationType::Here => "where it is",
            LocationType::Home => "at home",
            LocationType::Unspecified => {}
        }
    }
}
