//! What an NPC will do if nobody steps in.

use maud::{Markup, html};
use npc_api::v1::{ForecastMove, ForecastRequest, ForecastResponse};

use crate::chart::Chart;
use crate::parts;
use crate::problem::Result;
use crate::visit::Visit;
use crate::words::{self, Word};

/// How far the list looks ahead, and how far the trail on a map does.
pub const LIST_MINUTES: i64 = 8 * 60;
pub const TRAIL_MINUTES: i64 = 40;
const LEGS_LISTED: usize = 8;
const SECTORS_A_LEG: usize = 4;
const TRAIL_HOPS: usize = 12;

pub async fn of(visit: &Visit, npc_id: &str, minutes: i64) -> Result<ForecastResponse> {
    let duration = Some(prost_types::Duration { seconds: minutes * 60, nanos: 0 });
    visit.call(ForecastRequest { npc_id: npc_id.to_owned(), sector_id: None, duration }).await
}

/// The sectors that it will enter next.
pub fn trail(forecast: &ForecastResponse) -> Vec<i32> {
    let hops = forecast.moves.iter().filter(|step| step.sector_id != step.from_sector_id);
    hops.filter_map(|step| step.sector_id).take(TRAIL_HOPS).collect()
}

/// One line for each run of moves that have the same activity.
pub fn list(chart: &Chart, forecast: &ForecastResponse) -> Markup {
    let is_same = |a: &ForecastMove, b: &ForecastMove| {
        (a.activity, &a.activity_label) == (b.activity, &b.activity_label)
    };
    let legs: Vec<_> = forecast.moves.chunk_by(is_same).collect();
    let until = words::formatted(forecast.until, "%a %H:%M");
    if legs.is_empty() {
        return parts::empty(&format!("Nothing changes before {until}."));
    }
    html! {
        ol.agenda {
            @for leg in legs.iter().take(LEGS_LISTED) {
                li {
                    time { (words::hour(leg[0].at)) }
                    i.swatch.(leg[0].activity().code()) {}
                    span { (words::labelled(leg[0].activity(), &leg[0].activity_label)) " " span.dim { (way(chart, leg)) } }
                }
            }
        }
        p.cut {
            @if legs.len() > LEGS_LISTED { "Only the first " (LEGS_LISTED) " changes are shown." }
            @else { "That is all before " (until) ", unless somebody steps in." }
        }
    }
}

fn way(chart: &Chart, leg: &[ForecastMove]) -> Markup {
    let mut sectors: Vec<_> =
        leg.iter().filter_map(|step| step.sector_id.or(step.resting_sector_id)).collect();
    sectors.dedup();
    html! {
        @for (index, sector) in sectors.iter().take(SECTORS_A_LEG).enumerate() {
            @if index > 0 { " → " } @else if sectors.len() == 1 { "in " } @else { "through " }
            (chart.link(*sector))
        }
        @if sectors.len() > SECTORS_A_LEG { ", and " (words::count((sectors.len() - SECTORS_A_LEG) as i64, "more hop")) }
    }
}
