//! The end of a shift: handoff, preemption and reroute.

use crate::data::{Activity, Errand, EventKind, Npc, NpcId, Object, Relief, SHIFTS, Task};
use crate::rule::ground::{guard, place};
use crate::rule::movement::travel;
use crate::{Faults, Region, Result, Span, Time};

const HANDOFF: Span = Span::minutes(15);

fn activities_around(region: &Region<'_>, npc: &Npc, at: Time) -> (Activity, Activity) {
    let diary = region.diary(npc);
    (diary.slot_at(at - Span::INSTANT).activity(), diary.slot_at(at).activity())
}

/// Applies what is due now for an NPC. A relief must have reached its own boundary before it can take over.
pub(crate) type Step = fn(&mut Region<'_>, NpcId) -> Result<()>;

/// Runs at each block boundary, and does something only where a patrol or a duty ends.
pub(crate) fn end_shift(region: &mut Region<'_>, id: NpcId, step: Step) -> Result<()> {
    let (now, npc) = (region.now(), region.npc(id)?);
    let Some(task) = region.errand(id)?.map(|errand| errand.task) else { return Ok(()) };
    let is_engaged = matches!(task, Task::Engagement(_));
    if !is_engaged && (npc.active_directive().is_some() || npc.seat.is_none()) {
        return Ok(());
    }
    let (before, after) = activities_around(region, &npc, now);
    let patrol_ends = before == Activity::Patrol && after != Activity::Patrol;
    let relief = if patrol_ends { find_relief(region, &npc, step)? } else { None };
    if is_engaged && (relief.is_some() || before.is_duty() && !after.is_duty()) {
        return preempt(region, id, relief);
    }
    let Some(relief) = relief else { return Ok(()) };
    for either in [id, relief] {
        region.errand_mut(either)?.task = Task::Handoff { until: now + HANDOFF };
    }
    region.errand_mut(id)?.relief = Some(Relief { npc_id: relief, since: now });
    pass_notes(region, id, relief)
}

/// The holder of a seat at the same post whose patrol starts now, and who is free to start it.
fn find_relief(region: &mut Region<'_>, outgoing: &Npc, step: Step) -> Result<Option<NpcId>> {
    let Some((roster, seat)) = outgoing.post().filter(|_| outgoing.archetype.works_shifts()) else {
        return Ok(None);
    };
    // An offset of 8 less is a day lived 8 hours later, so the shift before in number is tried first.
    for shifts_on in [SHIFTS - 1, 1] {
        let number = seat.counterpart(shifts_on);
        let Some(other) = region.holder_at_boundary(roster, number)? else { continue };
        let (before, after) = activities_around(region, &other, region.now());
        if before == Activity::Patrol
            || after != Activity::Patrol
            || region.motion(other.id)?.set_aside.is_some()
        {
            continue;
        }
        step(region, other.id)?;
        let is_free =
            |errand: &Errand| errand.task == Task::Planned(Activity::Patrol) && !errand.is_stranded();
        let other = region.npc(other.id)?;
        if region.errand(other.id)?.is_some_and(is_free)
            && other.roster_id == Some(roster)
            && other.active_directive().is_none()
        {
            return Ok(Some(other.id));
        }
    }
    Ok(None)
}

fn preempt(region: &mut Region<'_>, id: NpcId, relief: Option<NpcId>) -> Result<()> {
    clear_preemption(region, id)?;
    region.edit(id, |npc| npc.shift_preempt_pending = true)?;
    if let Some(relief) = relief {
        region.errand_mut(id)?.relief = Some(Relief { npc_id: relief, since: region.now() });
        region.edit(relief, |npc| npc.preempted_prior_shift_npc_id = Some(id))?;
        pass_notes(region, id, relief)?;
    }
    region.announce(id, EventKind::ShiftPreempted, "is still engaged as the shift ends")
}

pub(crate) fn clear_preemption(region: &mut Region<'_>, id: NpcId) -> Result<()> {
    if !region.npc(id)?.shift_preempt_pending {
        return Ok(());
    }
    region.edit(id, |npc| npc.shift_preempt_pending = false)?;
    if let Some(relief) = region.errand_mut(id)?.relief.take()
        && region.find_npc(relief.npc_id)?.is_some_and(|npc| npc.preempted_prior_shift_npc_id == Some(id))
    {
        region.edit(relief.npc_id, |npc| npc.preempted_prior_shift_npc_id = None)?;
    }
    Ok(())
}

/// Notes that were written during the handoff pass at its end.
pub(crate) fn finish_handoff(region: &mut Region<'_>, id: NpcId) -> Result<()> {
    let now = region.now();
    let errand = region.errand_mut(id)?;
    if matches!(errand.task, Task::Handoff { until } if until <= now)
        && let Some(relief) = errand.relief.take()
    {
        pass_notes(region, id, relief.npc_id)?;
    }
    Ok(())
}

fn pass_notes(region: &mut Region<'_>, from: NpcId, to: NpcId) -> Result<()> {
    if region.npc(from)?.shift_handoff_state.is_some()
        && region.find_npc(to)?.is_some_and(|npc| npc.is_serving())
    {
        let notes = region.edit(from, |npc| npc.shift_handoff_state.take())?;
        region.edit(to, |npc| npc.shift_handoff_state = notes)?;
    }
    Ok(())
}

/// If a dying NPC was handing over or preempted, its relief covers its route. Returns the relief.
pub(crate) fn reroute_relief(region: &mut Region<'_>, dying: &Npc) -> Result<Option<NpcId>> {
    let relief = region.errand(dying.id)?.and_then(|errand| errand.relief);
    let relief = relief.filter(|relief| dying.shift_preempt_pending || region.now() < relief.since + HANDOFF);
    let Some(Relief { npc_id, since }) = relief else { return Ok(None) };
    let Some(relief) = region.find_npc(npc_id)? else { return Ok(None) };
    let patrols =
        |errand: &&Errand| matches!(errand.task, Task::Handoff { .. } | Task::Planned(Activity::Patrol));
    let errand = region.errand(npc_id)?.filter(patrols).filter(|errand| !errand.is_stranded());
    let Some(until) =
        errand.filter(|_| relief.active_directive().is_none()).and_then(|errand| errand.block_ends_at)
    else {
        return Ok(None);
    };
    let diary = region.diary(dying);
    let route = place::itinerary_of(region, dying, &diary, &diary.slot_at(since - Span::INSTANT))?;
    pass_notes(region, dying.id, npc_id)?;
    travel::assign(region, npc_id, Task::Reroute { until }, route)?;
    Ok(Some(npc_id))
}

pub fn set_handoff_notes(region: &mut Region<'_>, id: NpcId, notes: Option<Object>) -> Result<()> {
    Faults::gather(|faults| notes.iter().for_each(|notes| faults.json("shift_handoff_state", notes)))?;
    guard::living(region, id)?;
    region.edit(id, |npc| npc.shift_handoff_state = notes)
}
