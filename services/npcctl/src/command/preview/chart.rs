//! Draws each day of a plan as a line of letters.

use std::io::{IsTerminal, Write};

use anyhow::Result;
use npc_core::{Activity, Occasion, Span, Time};

use super::DAY;
use super::plan::Plan;
use crate::output::safe;

const CELL: Span = Span::minutes(20);
const CELLS_A_DAY: i64 = DAY.millis() / CELL.millis();

/// A letter that tells activities apart without colour, and one of the terminal's 256 colours.
fn look(activity: Activity) -> (char, u8) {
    match activity {
        Activity::Sleep => ('z', 60),
        Activity::Commute => ('>', 244),
        Activity::Patrol => ('P', 32),
        Activity::WorkStation => ('W', 36),
        Activity::Socialize => ('s', 169),
        Activity::Dine => ('d', 172),
        Activity::Train => ('t', 100),
        Activity::Raid => ('R', 160),
        Activity::Survey => ('V', 98),
        _ => ('.', 238),
    }
}

pub fn draw(plan: &Plan) -> Result<()> {
    let Plan { from, to, stretches: slots, .. } = plan;
    let mut out = std::io::stdout().lock();
    let has_colour = out.is_terminal() && std::env::var_os("NO_COLOR").is_none();
    let paint = |(letter, colour): (char, u8)| {
        if has_colour { format!("\x1b[97;48;5;{colour}m{letter}\x1b[0m") } else { letter.to_string() }
    };
    writeln!(
        out,
        "{:<16}{}",
        "UTC",
        (0..24).step_by(3).map(|hour| format!("{hour:02}:00    ")).collect::<String>().trim_end()
    )?;
    for day in std::iter::successors(Some(from.floor(DAY)), |day| Some(*day + DAY)).take_while(|day| day < to)
    {
        let cell = |index: i64| {
            let middle = day + Span::from_millis(index * CELL.millis() + CELL.millis() / 2);
            let slot = slots
                .get(slots.partition_point(|slot| slot.end <= middle))
                .filter(|slot| slot.start <= middle);
            slot.map_or(" ".to_owned(), |slot| paint(look(slot.activity)))
        };
        let cells: String = (0..CELLS_A_DAY).map(cell).collect();
        let line = format!("{}  {cells}  {}", day.utc().format("%a %Y-%m-%d"), safe(&kind_of_day(plan, day)));
        writeln!(out, "{}", line.trim_end())?;
    }
    let shown: std::collections::BTreeSet<_> = slots.iter().map(|slot| slot.activity).collect();
    Ok(writeln!(
        out,
        "\n{}",
        shown
            .into_iter()
            .map(|activity| format!("{} {activity}", paint(look(activity))))
            .collect::<Vec<_>>()
            .join("   ")
    )?)
}

/// Such as "spring 13: festival": the calendar's date, and the variants whose blocks start that day.
fn kind_of_day(plan: &Plan, day: Time) -> String {
    let occasion = Occasion { calendar: plan.calendar.clone(), ..Occasion::default() };
    let date = occasion.date(day.millis().div_euclid(DAY.millis()));
    let date = plan.calendar.is_some().then(|| format!("{} {}", date.season, date.day));
    let later = &plan.stretches[plan.stretches.partition_point(|it| it.start <= day)..];
    let mut variants: Vec<_> =
        later.iter().take_while(|it| it.start < day + DAY).filter_map(|it| it.variant.as_deref()).collect();
    variants.dedup();
    date.into_iter().chain((!variants.is_empty()).then(|| variants.join(", "))).collect::<Vec<_>>().join(": ")
}
