//! Decides what an NPC should be doing. Precedence: death, engagement, directive, schedule.

use crate::data::{Activity, Itinerary, NpcId, Task};
use crate::rule::ground::place;
use crate::rule::movement::travel;
use crate::{Region, Result, Span};

/// Has an NPC take up whatever is current, if it is present.
pub(crate) fn resume(region: &mut Region<'_>, id: NpcId) -> Result<()> {
    let (now, npc) = (region.now(), region.npc(id)?);
    let Some(errand) = region.motion_mut(id)?.errand_mut() else { return Ok(()) };
    // A block that ends at this very instant lasts until the tick ends it, so that no boundary is passed over.
    let is_ending = errand.block_ends_at == Some(now) && !errand.is_stranded();
    let slot = npc.daily_schedule.diary().slot_at(if is_ending { now - Span::INSTANT } else { now });
    errand.block_ends_at = Some(if is_ending { now } else { slot.end });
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
