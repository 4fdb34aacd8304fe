//! Says which rule put an NPC where it is, and what comes next.

use strum::{Display, IntoStaticStr, VariantArray};

use crate::data::{Directive, Errand, Map, Npc, NpcId, Presence, SectorId, Slot, Task, Travel};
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
    /// The name of the variant of its schedule that holds.
    pub variant: Option<String>,
}

pub fn explain(region: &mut Region<'_>, id: NpcId) -> Result<Explanation> {
    let (npc, motion) = (region.npc(id)?, region.motion(id)?.clone());
    let absent = |cause, why: String, next: &str, next_at| {
        Ok(Explanation {
            cause,
            why,
            destination_sector_id: None,
            next: next.to_owned(),
            next_at,
            variant: None,
        })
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
    let (map, diary) = (region.map().clone(), region.diary(npc));
    let goal = errand.itinerary.destination().unwrap_or(errand.sector);
    let (here, there) = (map.label(errand.sector), map.label(goal));
    let ends_at = errand.block_ends_at.unwrap_or(region.now());
    let slot = diary.slot_at(region.now().min(ends_at - Span::INSTANT));
    let back_to_schedule =
        |at: Time| (format!("It takes up {} from its schedule.", diary.slot_at(at).activity()), Some(at));
    let (cause, mut why, (mut next, mut next_at)) =
        match (errand.task, npc.active_directive(), errand.appointment) {
            _ if errand.is_stranded() => {
                let next = ("It waits for a path to open, or to be recovered.".to_owned(), None);
                (Cause::Stranded, format!("No path leads from {here} to {there}."), next)
            }
            (Task::Engagement(id), ..) => {
                let next = (
                    "It is released, at the latest when the lease ends.".to_owned(),
                    region.engagement(id)?.due_at,
                );
                (Cause::Engagement, format!("It is in engagement {id} in {there}."), next)
            }
            (Task::Handoff { until }, ..) => {
                (Cause::Handoff, "One shift is handing over to the next.".to_owned(), back_to_schedule(until))
            }
            (Task::Reroute { until }, ..) => (
                Cause::Reroute,
                "It covers the route of a predecessor who died.".to_owned(),
                back_to_schedule(until),
            ),
            (_, Some(order), _) => {
                let to_whom = if order.roster_id.is_some() { "its roster" } else { "it" };
                let reason =
                    if order.reason.is_empty() { String::new() } else { format!(" ({})", order.reason) };
                let why = format!("A directive{reason} sent {to_whom} to {} in {there}.", order.verb());
                let is_current =
                    |other: &&Directive| (other.starts_at..other.ends_at).contains(&order.ends_at);
                let following = npc.directives.iter().filter(is_current).max_by_key(|other| other.rank());
                (
                    Cause::Directive,
                    why,
                    following.map_or(back_to_schedule(order.ends_at), |other| {
                        (sent_to(other), Some(order.ends_at))
                    }),
                )
            }
            (_, None, Some(due)) if due.is_under_way => (
                Cause::Schedule,
                format!("It left early, to be in {there} when its next block starts."),
                back_to_schedule(due.at),
            ),
            (_, None, due) => {
                let leaving = due
                    .and_then(|due| Some((map.label(due.sector), due.leave_at.filter(|at| *at < ends_at)?)));
                let next = leaving
                    .map(|(place, at)| (format!("It leaves for {place}, to be there on time."), Some(at)));
                (
                    Cause::Schedule,
                    explain_slot(&slot, &there),
                    next.unwrap_or_else(|| back_to_schedule(ends_at)),
                )
            }
        };
    if errand.itinerary.is_venue && !errand.is_stranded() {
        why += &explain_venue(region, npc, goal)?;
    }
    why += &explain_position(&map, errand);
    let would_lead =
        |order: &&Directive| npc.active_directive().is_none_or(|active| order.rank() > active.rank());
    let coming = npc
        .directives
        .iter()
        .filter(|order| !order.has_begun && next_at >= Some(order.starts_at))
        .filter(would_lead);
    if let Some(order) = coming.max_by_key(|order| (std::cmp::Reverse(order.starts_at), order.rank())) {
        (next, next_at) = (sent_to(order), Some(order.starts_at));
    } else if cause == Cause::Schedule && npc.career.promotion.is_some() {
        (next, next_at) = ("It is promoted.".to_owned(), Some(ends_at));
    } else if cause == Cause::Schedule && npc.next_schedule.is_some() {
        (next, next_at) = ("It takes up its changed routine.".to_owned(), Some(ends_at));
    }
    let variant = slot.variant.map(|variant| variant.name.clone());
    Ok(Explanation { cause, why, destination_sector_id: Some(goal), next, next_at, variant })
}

fn sent_to(order: &Directive) -> String {
    format!("A directive sends it to {}.", order.verb())
}

fn explain_slot(slot: &Slot<'_>, place: &impl std::fmt::Display) -> String {
    let schedule = match slot.variant {
        Some(variant) if variant.name.is_empty() => "a variant of its schedule".to_owned(),
        Some(variant) => format!("its variant \"{}\"", variant.name),
        None => "its schedule".to_owned(),
    };
    let Some(block) = slot.block else {
        return format!("No block of {schedule} covers this time, so it is personal time at home.");
    };
    let label = block.label.as_ref().map(|label| format!(" ({label})")).unwrap_or_default();
    let (first, rest) = schedule.split_at(1);
    format!("{}{rest} has {}{label} {}, in {place}.", first.to_uppercase(), block.activity, block.hours())
}

fn explain_position(map: &Map, errand: &Errand) -> String {
    let here = map.label(errand.sector);
    let on_its_way =
        if matches!(errand.travel, Travel::Approaching(_)) { " It is on its way there." } else { "" };
    match (errand.appearance().0, errand.heading()) {
        (_, Some(next)) => format!(
            "{on_its_way} It is in {here}, and hops to {} at {}.",
            map.label(next.next_sector_id),
            next.next_hop_at
        ),
        (Some(_), None) => format!(" It is in {here}."),
        (None, None) => format!(" It rests in {here}."),
    }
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
            format!(" It avoids its rival {name}, who goes to {}.", region.map().label(there))
        };
    }
    Ok(text)
}
