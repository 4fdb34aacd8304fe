//! One roster: who holds its seats, and which hours of the day they cover.

use std::collections::HashMap;

use axum::extract::Path;
use chrono::{DateTime, TimeDelta, Utc};
use futures_util::future::try_join_all;
use maud::{Markup, html};
use npc_api::v1::{GetRosterRequest, ListNpcsRequest, Npc, NpcActivity, NpcStatus, PlannedBlock, Roster};
use prost::Message;

use super::{audit, day, orders};
use crate::act::{self, Subject};
use crate::chart::Chart;
use crate::frame::{self, Page, Section};
use crate::params;
use crate::parts::{self, Stretch};
use crate::problem::Result;
use crate::visit::Visit;
use crate::words::{self, Word};

const MEMBERS_READ: i32 = 200;

/// The holder of a seat, and its plan for today.
struct Seat<'a> {
    holder: &'a Npc,
    blocks: &'a [PlannedBlock],
}

pub async fn show(visit: Visit, Path(id): Path<String>) -> Result<Page> {
    let roster = visit.call(GetRosterRequest { id: id.clone() }).await?.roster.unwrap_or_default();
    let members = ListNpcsRequest { roster_id: id.clone(), page_size: MEMBERS_READ, ..Default::default() };
    let ((region, chart), members) =
        tokio::try_join!(visit.region_and_chart(&roster.region_id), visit.call(members))?;
    let mut holders: Vec<_> = members.npcs.iter().filter(|npc| npc.seat.is_some()).collect();
    holders.sort_by_key(|npc| npc.seat);
    let plans = plans(&visit, &holders).await?;
    let seats: Vec<_> =
        holders.into_iter().map(|holder| Seat { holder, blocks: &plans[&plan_key(holder)] }).collect();
    let everyone = params::link("npcs", "roster", &id);
    let is_whole = members.next_page_token.is_empty();
    let title = words::spaced(&roster.role);
    let content = html! {
        header.heading {
            div {
                h1.name { (title) }
                p.dim {
                    (words::spaced(&roster.faction_code)) " · "
                    a href={ "regions/" (region.id) } { (words::region_title(&region)) }
                }
            }
            (act::buttons(&visit, Subject::Roster(&roster)))
        }
        .figures {
            (parts::figure(&words::number(roster.target_count), "seats", false))
            (parts::figure(&words::number(roster.seats_held), "held", false))
            (parts::figure(&words::number(roster.seats_vacant), "empty", roster.seats_vacant > 0))
            (parts::figure(&words::number(roster.seats_pending), "awaiting promotion", false))
            (parts::figure(&words::number(roster.unhoused_count), "without a bed", roster.unhoused_count > 0))
        }
        .stack {
            (parts::card("Coverage today", html! {}, html! {
                @if !is_whole { p.cut { "The roster is large, so this counts only the " (seats.len()) " members below." } }
                (coverage(&visit, &seats))
            }))
            (parts::card("Seats", html! { a href=(everyone) { "Members past and present" } }, html! {
                (table(&visit, &roster, &seats, is_whole))
                @if !is_whole { (parts::cut_off(seats.len(), &everyone)) }
            }))
            (parts::card("Orders", html! {}, orders::list(&visit, &chart, &roster.directives, None)))
            (parts::card("Terms", audit::link(&visit, &id), terms(&roster, &chart)))
        }
    };
    Ok(frame::page(&visit, Section::Rosters, &title, content))
}

/// NPCs with the same key have the same plan, as all of one shift have.
fn plan_key(npc: &Npc) -> Vec<u8> {
    Npc { daily_schedule: npc.daily_schedule.clone(), flags: npc.flags.clone(), ..Default::default() }
        .encode_to_vec()
}

async fn plans(visit: &Visit, holders: &[&Npc]) -> Result<HashMap<Vec<u8>, Vec<PlannedBlock>>> {
    let examples: HashMap<_, _> = holders.iter().map(|npc| (plan_key(npc), npc.id.clone())).collect();
    let (mut keys, mut plans) = (Vec::new(), Vec::new());
    for (key, id) in examples {
        keys.push(key);
        plans.push(day::plan(visit, id));
    }
    Ok(keys.into_iter().zip(try_join_all(plans).await?).collect())
}

fn is_duty(block: &PlannedBlock) -> bool {
    use NpcActivity::{Patrol, Raid, Survey, WorkStation};
    matches!(block.activity(), Patrol | WorkStation | Raid | Survey)
}

/// Cuts a day into stretches, each with how many of the `shifts` span it.
fn head_counts(
    midnight: DateTime<Utc>,
    shifts: &[(DateTime<Utc>, DateTime<Utc>)],
) -> Vec<(DateTime<Utc>, DateTime<Utc>, usize)> {
    let mut edges: Vec<_> = shifts.iter().flat_map(|&(start, end)| [start, end]).collect();
    edges.extend([midnight, midnight + TimeDelta::days(1)]);
    edges.sort_unstable();
    edges.dedup();
    let mut counts: Vec<(_, _, usize)> = Vec::new();
    for pair in edges.windows(2) {
        let count = shifts.iter().filter(|(start, end)| (*start..*end).contains(&pair[0])).count();
        match counts.last_mut() {
            Some(last) if last.2 == count => last.1 = pair[1],
            _ => counts.push((pair[0], pair[1], count)),
        }
    }
    counts
}

fn coverage(visit: &Visit, seats: &[Seat<'_>]) -> Markup {
    let is_present = |seat: &&Seat<'_>| {
        !matches!(seat.holder.status(), NpcStatus::Respawning | NpcStatus::Reassigned)
            && !parts::needs_help(seat.holder)
    };
    let duties = seats.iter().filter(is_present).flat_map(|seat| seat.blocks).filter(|block| is_duty(block));
    let shifts: Vec<_> =
        duties.filter_map(|block| words::time(block.start).zip(words::time(block.end))).collect();
    let midnight = day::midnight(visit);
    let counts = head_counts(midnight, &shifts);
    let most = counts.iter().map(|(.., count)| *count).max().unwrap_or(0);
    let fewest = counts.iter().map(|(.., count)| *count).min().unwrap_or(0);
    let gaps = counts.iter().filter(|(.., count)| *count == 0);
    let gaps: Vec<_> =
        gaps.map(|(start, end, _)| format!("{} to {}", start.format("%H:%M"), end.format("%H:%M"))).collect();
    let stretch = |&(start, end, count): &(_, _, usize)| {
        let class = match count {
            0 => "uncovered",
            _ if count < most => "thin",
            _ => "covered",
        };
        Stretch { start, end, class: class.to_owned(), label: format!("{count} on duty") }
    };
    html! {
        p {
            @if most == 0 { "Nobody is due on duty today." }
            @else if fewest == 0 { "Nobody is due on duty from " (gaps.join(", and from ")) "." }
            @else if fewest == most { "Every minute is covered, by " (words::count(most as i64, "member")) "." }
            @else { "Every minute is covered, by " (fewest) " to " (most) " members." }
        }
        (parts::day_bar(midnight, visit.now, &Vec::from_iter(counts.iter().map(stretch))))
        (parts::day_hours())
    }
}

fn table(visit: &Visit, roster: &Roster, seats: &[Seat<'_>], is_whole: bool) -> Markup {
    let is_held = |number: &i32| seats.iter().any(|seat| seat.holder.seat == Some(*number));
    let empty =
        (0..roster.target_count).filter(|number| is_whole && !is_held(number)).take(MEMBERS_READ as usize);
    let mut rows: Vec<_> = seats.iter().map(|seat| (seat.holder.seat(), Some(seat))).collect();
    rows.extend(empty.map(|number| (number, None)));
    rows.sort_by_key(|(number, _)| *number);
    if rows.is_empty() {
        return parts::empty("This roster has no seats.");
    }
    html! {
        table {
            thead { tr { th { "Seat" } th { "Holder" } th { "Status" } th.wide.half { (parts::day_hours()) } } }
            tbody {
                @for (number, seat) in rows {
                    tr {
                        td.dim { (number) }
                        @if let Some(Seat { holder, blocks }) = seat {
                            @let rank = if holder.duty_role.starts_with("primary") { "primary" } else { "backup" };
                            @let detail = format!("{rank} · {}", holder.lifecycle_stage().word());
                            td { (parts::person(holder, &parts::npc_link(&holder.id), &detail)) }
                            td { (parts::status(holder)) }
                            td.wide { (day::bar(visit, blocks)) }
                        } @else {
                            td.dim { "Nobody" } td { span.tag.warn { "empty" } } td.wide {}
                        }
                    }
                }
            }
        }
        .wide { (day::legend(seats.iter().flat_map(|seat| seat.blocks))) }
    }
}

fn terms(roster: &Roster, chart: &Chart) -> Markup {
    let span = |duration: Option<prost_types::Duration>, none: &str| {
        duration.filter(|it| it.seconds > 0).map_or(none.to_owned(), |it| words::span(it.seconds))
    };
    let jitter = |most: Option<prost_types::Duration>| {
        most.map(|most| format!(", and up to {} more", words::span(most.seconds))).unwrap_or_default()
    };
    html! {
        dl {
            dt { "Reference" } dd { code { (roster.bang_roster_ref) } }
            dt { "Archetype" } dd { (roster.default_archetype().word()) }
            dt { "Host" } dd { (chart.link(roster.host_sector_id())) }
            dt { "Answers within" } dd { (words::count(roster.hop_cap(), "hop")) }
            @if roster.squad_size() > 1 { dt { "Squads of" } dd { (roster.squad_size()) } }
            dt { "Replacement delay" } dd { (span(roster.replacement_delay, "none")) (jitter(roster.replacement_jitter)) }
            @if roster.respawn_delay.or(roster.respawn_jitter).is_some() {
                dt { "Respawn delay" } dd { (span(roster.respawn_delay, "the usual")) (jitter(roster.respawn_jitter)) }
            }
            dt { "Length of service" } dd { (span(roster.length_of_service, "no limit")) }
            @if !roster.promotes_to_roster_id.is_empty() {
                dt { "Promotes to" } dd { a href={ "rosters/" (roster.promotes_to_roster_id) } { "the roster above it" } }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shifts_that_meet_leave_no_gap_and_those_that_overlap_add_up() {
        let hour = |hour| DateTime::UNIX_EPOCH + TimeDelta::hours(hour);
        let shifts = [(6, 14), (14, 22), (20, 24)].map(|(start, end)| (hour(start), hour(end)));
        let expected = [(0, 6, 0), (6, 20, 1), (20, 22, 2), (22, 24, 1)];
        assert_eq!(
            head_counts(hour(0), &shifts),
            expected.map(|(start, end, count)| (hour(start), hour(end), count))
        );
    }
}
