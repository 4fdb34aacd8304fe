//! One self-contained page with no script. The template escapes every value, so names stay text.

use maud::{DOCTYPE, Markup, PreEscaped, html};
use npc_core::EventKind;

use super::charts::{self, omitted};
use super::record::Record;
use super::{Simulate, map};

const REGIONS_SHOWN: usize = 12;
const WARNINGS_SHOWN: usize = 20;

pub fn render(run: &Simulate, records: &[Record]) -> String {
    let title = match records {
        [only] => only.name.clone(),
        _ => format!("{} regions", records.len()),
    };
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'";
                title { (title) ": " (run.days) " days" }
                style { (PreEscaped(include_str!("report.css"))) }
            }
            body {
                header {
                    h1 { (title) }
                    p.dim { (run.days) " days from " (run.start.utc().format("%A %-d %B %Y")) " · seed " (run.seed) " · deaths a day: " (run.deaths_per_day) }
                    @let changes = run.changes();
                    @if !changes.is_empty() {
                        p.dim { "Flags" @for change in changes {
                            " · " (change.at.utc().format("%a %-d %b %H:%M "))
                            @for flag in &change.add { (flag) " set" } @for flag in &change.remove { (flag) " cleared" }
                        } }
                    }
                    (figures(records))
                    @if records.len() > 1 { nav { @for (index, record) in records.iter().take(REGIONS_SHOWN).enumerate() { a href={ "#region-" (index) } { (record.name) } } } }
                }
                @for (index, record) in records.iter().take(REGIONS_SHOWN).enumerate() {
                    section id={ "region-" (index) } {
                        @if records.len() > 1 { h2 { (record.name) } }
                        (region(record))
                    }
                }
                (omitted(records.len(), REGIONS_SHOWN, "regions"))
            }
        }
    };
    page.into_string()
}

fn figures(records: &[Record]) -> Markup {
    let total = |value: &dyn Fn(&Record) -> usize| records.iter().map(value).sum::<usize>();
    let count = |kind| total(&|record| record.counts.get(&kind).copied().unwrap_or(0));
    let figures = [
        ("NPCs", total(&|record| record.founders), false),
        ("moves", total(&|record| record.moves), false),
        ("deaths", count(EventKind::NpcDied), false),
        ("successions", count(EventKind::NpcSucceeded), false),
        ("promotions", count(EventKind::NpcPromoted), false),
        ("minutes of gaps", total(&|record| record.gap_minutes() as usize), true),
        ("missed blocks", total(&|record| record.missed_blocks), true),
        ("strandings", count(EventKind::NpcStranded), true),
        ("without a bed", total(&|record| record.unhoused), true),
    ];
    html! { .figures { @for (label, value, is_trouble) in figures { div.trouble[is_trouble && value > 0] { b { (indicatif::HumanCount(value as u64)) } (label) } } } }
}

fn region(record: &Record) -> Markup {
    html! {
        @if !record.warnings.is_empty() {
            h3 { "Needs attention" }
            ul.warnings { @for warning in record.warnings.iter().take(WARNINGS_SHOWN) { li { (warning) } } }
            (omitted(record.warnings.len(), WARNINGS_SHOWN, "warnings"))
        }
        @if !record.rosters.is_empty() { h3 { "Duty coverage" } (charts::coverage(record)) }
        h3 { "Patrol presence" } (map::draw(record))
        h3 { "Succession" } (charts::succession(record))
        h3 { "Timelines" } (charts::timelines(record))
    }
}
