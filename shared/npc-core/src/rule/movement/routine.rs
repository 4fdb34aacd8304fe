//! Decides what an NPC should be doing. Precedence: death, engagement, directive, schedule.

use crate::data::{Activity, Itinerary, NpcId, Task};
use crate::rule::ground::place;
use crate::rule::movement::travel;
use crate::{Region, Result, Span};

/// Has an NPC take up whatever is current, if it is present.
pub(crate) fn resume(region: &mut Region<'_>, id: NpcId) -> Result<()> {
    let (lived_until, npc) = (region.now(), region.npc(id)?);
    // In a region that lags, a call may have placed the NPC ahead of the rest. It does not go back.
    let now = lived_until.max(region.motion(id)?.last_seen_at);
    let Some(errand) = region.motion_mut(id)?.errand_mut() else { return Ok(()) };
    // A block whose end is due lasts until the tick ends it, so that no boundary is passed over.
    let due_end =
        errand.block_ends_at.filter(|end| (lived_until..=now).contains(end) && !errand.is_stranded());
    let slot = npc.daily_schedule.diary().slot_at(due_end.map_or(now, |end| end - Span::INSTANT));
    errand.block_ends_at = due_end.or(Some(slot.end));
    let covering = matches!(errand.task, Task::Handoff { until } | Task::Reroute { until } if until > now);
    let (activity, itinerary) = match npc.active_directive() {
        _ if errand.engagement().is_some() => return Ok(()),
        Some(order) => (order.activity, place::itinerary(region, &npc, Some(&order.place))?),
        None if covering && !errand.is_stranded() => return Ok(()),
        None if slot.activity() == Activity::Commute && slot.place().is_none() => {
            let ahead = place::itinerary(region, &npc, npc.daily_schedule.diary().slot_at(slot.end).place())?;
            (Activity::Commute, ahead.destination().map_or(ahead, Itinerary::to))
        }
        None => (slot.activity(), place::itinerary(region, &npc, slot.place())?),
    };
    travel::assign(region, id, Task::Planned(activity), itinerary)
}

/// Like [`resume`], but first drops a handoff, a reroute or an engagement that it has left.
pub(crate) fn start_afresh(region: &mut Region<'_>, id: NpcId) -> Result<()> {
    let is_engaged = region.npc(id)?.career.engagement_id.is_some();
    if let Some(errand) = region.motion_mut(id)?.errand_mut().filter(|_| !is_engaged) {
        errand.task = Task::Planned(Activity::Personal);
    }
    resume(region, id)
}
