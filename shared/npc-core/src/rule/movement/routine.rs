//! Decides what an NPC should be doing. Precedence: death, engagement, directive, schedule.

use super::{appointment, travel};
use crate::data::{Activity, Appointment, Diary, Directive, Itinerary, Npc, NpcId, Slot, Status, Task};
use crate::rule::ground::place;
use crate::{Region, Result, Span};

/// Whether what an NPC was in the middle of still counts.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Past {
    Kept,
    Dropped,
}

/// Has an NPC take up whatever is current, if it is present.
pub(crate) fn resume(region: &mut Region<'_>, id: NpcId) -> Result<()> {
    take_up(region, id, Past::Kept)
}

/// Like [`resume`], but drops a handoff, a reroute or an engagement that it has left.
pub(crate) fn start_afresh(region: &mut Region<'_>, id: NpcId) -> Result<()> {
    take_up(region, id, Past::Dropped)
}

/// For an NPC that a call lets go. If its region lags, it must not live by its schedule through
/// the hours for which it was held.
pub(crate) fn skip_to_clock(region: &mut Region<'_>, id: NpcId) -> Result<()> {
    if region.clock() > region.now() && region.errand(id)?.is_some() {
        region.motion_mut(id)?.last_seen_at = region.clock();
    }
    Ok(())
}

fn take_up(region: &mut Region<'_>, id: NpcId, past: Past) -> Result<()> {
    let (lived_until, npc) = (region.now(), region.npc(id)?);
    // In a region that lags, a call may have placed the NPC ahead of the rest. It does not go back.
    let now = lived_until.max(region.motion(id)?.last_seen_at);
    let Some(errand) = region.errand(id)? else { return Ok(()) };
    // A block whose end is due lasts until the tick ends it, so that no boundary is passed over.
    let due_end =
        errand.block_ends_at.filter(|end| (lived_until..=now).contains(end) && !errand.is_stranded());
    let diary = region.diary(&npc);
    let slot = diary.slot_at(due_end.map_or(now, |end| end - Span::INSTANT));
    let is_covering = past == Past::Kept
        && !errand.is_stranded()
        && matches!(errand.task, Task::Handoff { until } | Task::Reroute { until } if until > lived_until);
    match npc.active_directive() {
        _ if npc.career.engagement_id.is_some() => {}
        Some(order) => follow_order(region, &npc, order, &slot, past)?,
        None if is_covering => {}
        None => follow_slot(region, &npc, &diary, &slot)?,
    }
    // Only now, since leaving a loop notes when the block that it was in ends.
    region.errand_mut(id)?.block_ends_at = due_end.or(Some(slot.end));
    Ok(())
}

fn follow_order(
    region: &mut Region<'_>,
    npc: &Npc,
    order: &Directive,
    slot: &Slot<'_>,
    past: Past,
) -> Result<()> {
    let itinerary =
        place::itinerary(region, npc, Some(&order.place), || Some((order.starts_at, order.ends_at)))?;
    let errand = region.errand_mut(npc.id)?;
    let (task, kept_label) = match (order.activity, errand.task) {
        (Some(activity), _) => (Task::Planned(activity), None),
        (None, held @ Task::Hold { .. }) => (held, errand.label.clone()),
        // It has nothing to keep, and shows what its schedule would have it do, in sight.
        (None, _) if past == Past::Dropped || errand.is_stranded() => {
            let activity = Some(slot.activity()).filter(|it| !it.is_private()).unwrap_or(Activity::Commute);
            (Task::Hold { activity, is_on_duty: activity.is_duty() }, None)
        }
        (None, _) => {
            let (_, activity, status) = errand.appearance();
            (Task::Hold { activity, is_on_duty: status == Status::OnDuty }, errand.shown_label().cloned())
        }
    };
    errand.label = order.label.clone().or(kept_label);
    travel::assign(region, npc.id, task, itinerary)
}

fn follow_slot<'s>(region: &mut Region<'_>, npc: &Npc, diary: &Diary<'s>, slot: &Slot<'s>) -> Result<()> {
    let id = npc.id;
    let first_stop_of = |region: &mut Region<'_>, ahead: &Slot<'_>| {
        let itinerary = place::itinerary_of(region, npc, diary, ahead)?;
        travel::first_stop(region, id, &itinerary, ahead.start)
    };
    let mut due = None;
    if let Some(next) = npc.daily_schedule.has_appointments().then(|| diary.appointment_after(slot)).flatten()
    {
        due = first_stop_of(region, &next)?.map(|sector| Appointment {
            sector,
            at: next.start,
            leave_at: None,
            is_under_way: false,
        });
    }
    let now = region.now();
    let has_left = |it: &Appointment| it.is_under_way || it.leave_at.is_some_and(|at| at <= now);
    let earlier = region.errand(id)?.and_then(|errand| errand.appointment).filter(has_left);
    let under_way =
        due.filter(|due| earlier.is_some_and(|earlier| (earlier.at, earlier.sector) == (due.at, due.sector)));

    let (activity, itinerary) = match under_way {
        Some(due) => (Activity::Commute, Itinerary::to(due.sector)),
        None if slot.activity() == Activity::Commute && slot.place().is_none() => {
            let ahead = first_stop_of(region, &diary.slot_at(slot.end))?;
            (Activity::Commute, Itinerary::to(ahead.unwrap_or(place::home_of(region, npc))))
        }
        None => (slot.activity(), place::itinerary_of(region, npc, diary, slot)?),
    };
    travel::assign(region, id, Task::Planned(activity), itinerary)?;
    let errand = region.errand_mut(id)?;
    errand.label = slot.label().filter(|_| under_way.is_none()).cloned();
    errand.appointment = due.map(|due| Appointment { is_under_way: under_way.is_some(), ..due });
    appointment::plan_departure(region, id)
}
