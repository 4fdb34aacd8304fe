//! Says which rule put an NPC where it is, and what comes next.

use strum::{Display, IntoStaticStr, VariantArray};

use crate::data::{Errand, Npc, NpcId, Presence, SectorId, Task, Travel};
use crate::rule::ground::venue;
use crate::{Region, Result, Span, Time};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Display, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "snake_case")]
pub enum Cause {
    Schedule,
    Directive,
    Engagement,
    Handoff,
    Reroute,
    Stranded,
    SetAside,
    Death,
    Retirement,
    Reassignment,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Explanation {
    pub cause: Cause,
    pub why: String,
    pub destination_sector_id: Option<SectorId>,
    pub next: String,
    pub next_at: Option<Time>,
}

pub fn explain(region: &mut Region<'_>, id: NpcId) -> Result<Explanation> {
    let (npc, motion) = (region.npc(id)?, region.motion(id)?.clone());
    let absent = |cause, why: String, next: &str, next_at| {
        Ok(Explanation { cause, why, destination_sector_id: None, next: next.to_owned(), next_at })
    };
    if let Some(reason) = &motion.set_aside {
        return absent(
            Cause::SetAside,
            format!("It is set aside: {reason}."),
            "It waits to be updated or recovered.",
            None,
        );
    }
    match &motion.presence {
        Presence::Kia => absent(Cause::Death, "It is dead for good.".into(), "Nothing.", None),
        Presence::Retired => absent(Cause::Retirement, "It has retired.".into(), "Nothing.", None),
        Presence::Respawning => {
            absent(Cause::Death, "It died, and will return.".into(), "It respawns.", npc.life.respawns_at())
        }
        Presence::InTransit => absent(
            Cause::Reassignment,
            "It is being reassigned.".into(),
            "It reports for duty.",
            npc.life.arrives_at(),
        ),
        Presence::Present(errand) => explain_errand(region, &npc, errand),
    }
}

fn explain_errand(region: &mut Region<'_>, npc: &Npc, errand: &Errand) -> Result<Explanation> {
    let goal = errand.itinerary.destination().unwrap_or(errand.sector);
    let back_to_schedule = |at: Time| {
        (
            format!("It takes up {} from its schedule.", npc.daily_schedule.diary().slot_at(at).activity()),
            Some(at),
        )
    };
    let (cause, mut why, (mut next, mut next_at)) = match (errand.task, npc.active_directive()) {
        _ if errand.is_stranded() => {
            let why = format!("No path leads from sector {} to sector {goal}.", errand.sector);
            (Cause::Stranded, why, ("It waits for a path to open, or to be recovered.".to_owned(), None))
        }
        (Task::Engagement(id), _) => {
            let next = (
                "It is released, at the latest when the lease ends.".to_owned(),
                region.engagement(id)?.due_at,
            );
            (Cause::Engagement, format!("It is in engagement {id} in sector {goal}."), next)
        }
        (Task::Handoff { until }, _) => {
            (Cause::Handoff, "One shift is handing over to the next.".to_owned(), back_to_schedule(until))
        }
        (Task::Reroute { until }, _) => (
            Cause::Reroute,
            "It covers the route of a predecessor who died.".to_owned(),
            back_to_schedule(until),
        ),
        (Task::Planned(activity), Some(order)) => {
            let to_whom = if order.roster_id.is_some() { "its roster" } else { "it" };
            let reason = if order.reason.is_empty() { String::new() } else { format!(" ({})", order.reason) };
            let why = format!("A directive{reason} sent {to_whom} to {activity} in sector {goal}.");
            (Cause::Directive, why, back_to_schedule(order.ends_at))
        }
        (Task::Planned(activity), None) => {
            let ends_at = errand.block_ends_at.unwrap_or(region.now());
            let why = match npc.daily_schedule.diary().slot_at(ends_at - Span::INSTANT).block {
                Some(block) => {
                    format!("Its schedule has {activity} {}, in sector {goal}.", block.hours())
                }
                None => {
                    "No block of its schedule covers this time, so it is personal time at home.".to_owned()
                }
            };
            (Cause::Schedule, why, back_to_schedule(ends_at))
        }
    };
    if errand.itinerary.is_venue && !errand.is_stranded() {
        why += &explain_venue(region, npc, goal)?;
    }
    if matches!(errand.travel, Travel::Approaching(_)) {
        why += " It is on its way there.";
    }
    if let Some(order) =
        npc.directive.as_ref().filter(|order| !order.in_force && next_at >= Some(order.starts_at))
    {
        (next, next_at) = (format!("A directive sends it to {}.", order.activity), Some(order.starts_at));
    } else if cause == Cause::Schedule && npc.career.promotion.is_some() {
        next = "It is promoted.".to_owned();
    } else if cause == Cause::Schedule && npc.next_schedule.is_some() {
        next = "It takes up its changed routine.".to_owned();
    }
    Ok(Explanation { cause, why, destination_sector_id: Some(goal), next, next_at })
}

fn explain_venue(region: &mut Region<'_>, npc: &Npc, venue: SectorId) -> Result<String> {
    let company = venue::company(region, npc)?;
    let mut text = " That is a venue near its home.".to_owned();
    for (ally, _) in company.allies.iter().filter(|(_, there)| *there == venue) {
        text += &format!(" It meets its ally {} there.", region.npc(*ally)?.display_name());
    }
    for (rival, there) in company.rivals {
        let name = region.npc(rival)?.display_name();
        text += &if there == venue {
            format!(" It cannot avoid its rival {name}: no other venue is free of rivals.")
        } else {
            format!(" It avoids its rival {name}, who goes to sector {there}.")
        };
    }
    Ok(text)
}
