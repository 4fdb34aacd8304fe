//! Duty coverage, timelines and succession.

use std::collections::HashSet;

use maud::{Markup, html};
use npc_core::{Activity, Roster, SHIFTS, Span, Time, Vocabulary};

use super::HOUR;
use super::record::{Coverage, Life, Record, TIMELINE_DAYS, TIMELINES};

const ROSTERS_SHOWN: usize = 150;
const CHAINS_SHOWN: usize = 100;
const LINKS_SHOWN: usize = 40;

/// Says how many things of a long list are left out.
pub fn omitted(total: usize, shown: usize, what: &str) -> Markup {
    html! { @if total > shown { p.note { "Showing " (shown) " of " (total) " " (what) "." } } }
}

fn roster_label(record: &Record, roster: &Roster) -> Markup {
    html! { (roster.role) " " span.dim { (roster.faction_code) " · " (roster.target_count) " at " (record.name_of(roster.host_sector_id)) } }
}

pub fn coverage(record: &Record) -> Markup {
    let first_hour = (record.start.millis() / HOUR.millis()).rem_euclid(24) as usize;
    html! {
        p.note { "NPCs on duty in each hour of the day (UTC), averaged over the run. Red marks a gap: nobody on duty in a roster of three or more that works in shifts." }
        .scroll { table.coverage {
            tr { th {} @for hour in 0..24 { th { (format!("{hour:02}")) } } th.run { "The whole run" } th { "Gaps" } }
            @for coverage in record.rosters.iter().take(ROSTERS_SHOWN) {
                tr {
                    th { (roster_label(record, &coverage.roster)) }
                    @for hour in 0..24 { (hour_cell(coverage, (hour + 24 - first_hour) % 24)) }
                    td.run { (run_strip(coverage, record.start)) }
                    td.gaps { @if coverage.gap_minutes() > 0 { b { (coverage.gap_minutes()) " min" } } @else if coverage.is_round_the_clock() { "none" } @else { span.dim { "part-time" } } }
                }
            }
        } }
        (omitted(record.rosters.len(), ROSTERS_SHOWN, "rosters"))
    }
}

fn hour_cell(coverage: &Coverage, offset: usize) -> Markup {
    let days = || coverage.hours.iter().skip(offset).step_by(24);
    let mean = days().map(|(manned, _)| *manned).sum::<i64>() as f64
        / (days().count() as i64 * HOUR.millis()) as f64;
    let gaps = days().filter(|(_, unmanned)| *unmanned > 0 && coverage.is_round_the_clock()).count();
    let full = f64::from(if coverage.roster.default_archetype.works_shifts() {
        coverage.roster.target_count.div_ceil(SHIFTS)
    } else {
        coverage.roster.target_count
    });
    html! {
        td.gap[gaps > 0] style={ "--level:" (format!("{:.2}", (mean / full.max(1.0)).min(1.0))) }
            title={ (format!("{mean:.2} on duty")) @if gaps > 0 { "; a gap on " (gaps) " days" } } {
            @if mean >= 0.5 { (format!("{mean:.0}")) }
        }
    }
}

fn run_strip(coverage: &Coverage, start: Time) -> Markup {
    let hours = coverage.hours.len();
    let is_idle = |hour: &(i64, i64)| if coverage.is_round_the_clock() { hour.1 > 0 } else { hour.0 == 0 };
    let runs = coverage
        .hours
        .chunk_by(|a, b| is_idle(a) == is_idle(b))
        .scan(0, |next, run| Some((std::mem::replace(next, *next + run.len()), run)));
    html! {
        svg viewBox={ "0 0 " (hours) " 1" } preserveAspectRatio="none" {
            rect.manned width=(hours) height="1" {}
            @for (at, run) in runs {
                @if is_idle(&run[0]) && coverage.is_round_the_clock() {
                    rect.unmanned x=(at) width=(run.len().max(hours / 200)) height="1" {
                        title { (run.iter().map(|hour| hour.1).sum::<i64>() / 60_000) " min from the hour of " (start + Span::hours(at as i64)) }
                    }
                } @else if is_idle(&run[0]) && hours <= 24 * 31 {
                    rect.resting x=(at) width=(run.len()) height="1" {}
                }
            }
        }
    }
}

pub fn timelines(record: &Record) -> Markup {
    let end = record.end.min(record.start + Span::days(TIMELINE_DAYS.into()));
    let days = (end - record.start).millis() / Span::days(1).millis();
    let mut lives: Vec<_> = record.lives.iter().filter(|life| !life.timeline.is_empty()).collect();
    lives.sort_by_key(|life| life.roster);
    let shown: std::collections::BTreeSet<_> =
        lives.iter().flat_map(|life| &life.timeline).map(|(_, stint)| stint.activity).collect();
    html! {
        p.legend { @for activity in shown { span { i class=(class(activity)) {} (class(activity).replace('_', " ")) } } }
        .scroll { table.timelines {
            tr { th {} td.days { @for day in 0..days { span { ((record.start + Span::days(day)).utc().format("%a %-d %b")) } } } }
            @for life in &lives {
                tr { th { (life.npc.display_name()) " " span.dim { (life.npc.role().unwrap_or(&life.npc.faction_code)) } } td { (timeline(life, record.start, end)) } }
            }
        } }
        (omitted(record.lives.len(), lives.len().min(TIMELINES), "NPCs"))
    }
}

fn class(activity: Option<Activity>) -> &'static str {
    activity.map_or("gone", Vocabulary::as_str)
}

fn timeline(life: &Life, start: Time, end: Time) -> Markup {
    let minute = |time: Time| (time - start).millis() / 60_000;
    let ends = life.timeline.iter().skip(1).map(|(at, _)| *at).chain([end]);
    html! {
        svg viewBox={ "0 0 " (minute(end)) " 1" } preserveAspectRatio="none" {
            @for ((from, stint), until) in life.timeline.iter().zip(ends).filter(|((from, _), until)| minute(*until) > minute(*from)) {
                rect class=(class(stint.activity)) x=(minute(*from)) width=(minute(until) - minute(*from)) height="1" {
                    @if stint.label.is_some() || stint.place.is_some() {
                        title {
                            (from.utc().format("%a %H:%M ")) (stint.label.as_deref().unwrap_or(class(stint.activity)))
                            @if let Some(place) = stint.place.as_deref() { " at " (place) }
                        }
                    }
                }
            }
        }
    }
}

pub fn succession(record: &Record) -> Markup {
    let successors: HashSet<_> = record.lives.iter().filter_map(|life| life.npc.replaced_by_id).collect();
    let firsts: Vec<_> = record
        .lives
        .iter()
        .filter(|life| life.npc.replaced_by_id.is_some() && !successors.contains(&life.npc.id))
        .collect();
    let returned: Vec<_> =
        record.lives.iter().filter(|life| life.npc.is_serving() && life.npc.career.deaths > 0).collect();
    let day = |time: Time| (time - record.start).millis() / Span::days(1).millis() + 1;
    html! {
        @if firsts.is_empty() { p.note { "Nobody was succeeded. Add --deaths-per-day, or give a roster a length_of_service." } }
        @for first in firsts.iter().take(CHAINS_SHOWN) {
            @let chain: Vec<_> = std::iter::successors(Some(*first), |life| record.life(life.npc.replaced_by_id?)).collect();
            p.chain {
                @for Life { npc, .. } in chain.iter().take(LINKS_SHOWN) {
                    span.link.serving[npc.is_serving()] {
                        (npc.display_name())
                        small { (npc.stage()) @if let Some(ended) = npc.role_history.role_history.last().and_then(|stint| stint.ended_at) { ", day " (day(ended)) } }
                    }
                }
                @if chain.len() > LINKS_SHOWN { span.link { (chain.len() - LINKS_SHOWN) " more" } }
            }
        }
        (omitted(firsts.len(), CHAINS_SHOWN, "chains"))
        @if !returned.is_empty() {
            p.note { "Died and came back: " @for (index, life) in returned.iter().take(CHAINS_SHOWN).enumerate() {
                @if index > 0 { ", " } (life.npc.display_name()) @if life.npc.career.deaths > 1 { " (" (life.npc.career.deaths) " times)" }
            } "." }
        }
    }
}
