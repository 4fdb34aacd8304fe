//! All that is due for one NPC at one instant: first its hop, then the end of its block, then its deadlines.

use crate::data::{Errand, EventKind, Life, NpcId};
use crate::rule::duty::{directive, engagement, shift};
use crate::rule::ground::guard;
use crate::rule::life::{career, death, promotion, removal, transfer};
use crate::rule::movement::{routine, travel};
use crate::{Reason, Region, Result, Time};

pub(super) fn step_or_set_aside(region: &mut Region<'_>, id: NpcId) -> Result<()> {
    let now = region.now();
    let is_due = |at: Option<Time>| at.is_some_and(|at| at <= now);
    let motion = region.motion_mut(id)?;
    let (needs_record, has_deadline) = (is_due(motion.record_due_at()), is_due(motion.deadline));
    if is_due(motion.errand().and_then(Errand::course).map(|course| course.hop_at)) {
        travel::hop(region, id)?;
        engagement::release_if_stranded(region, id)?;
    }
    if !needs_record {
        return Ok(());
    }
    guard::or_set_aside(region, id, |region| {
        if let Some(damage) = &region.npc(id)?.damage {
            return Err(Reason::NpcSetAside.because(damage));
        }
        if is_due(region.errand(id)?.and_then(Errand::review_at)) {
            review(region, id)?;
        }
        if has_deadline { meet_deadlines(region, id) } else { Ok(()) }
    })
}

/// Runs when a block, a handoff or a reroute ends.
fn review(region: &mut Region<'_>, id: NpcId) -> Result<()> {
    shift::finish_handoff(region, id)?;
    let now = region.now();
    let errand = region.errand_mut(id)?;
    if errand.block_ends_at.take_if(|end| *end <= now).is_some() {
        let is_engaged = errand.engagement().is_some();
        shift::end_shift(region, id, step_or_set_aside)?;
        let npc = region.npc(id)?;
        if let Some(promotion) =
            npc.career.promotion.filter(|promotion| !is_engaged && promotion.pending_at <= now)
        {
            promotion::complete_promotion(region, id, promotion)?;
        } else if let Some(schedule) = npc.next_schedule.clone() {
            region.edit(id, |npc| (npc.daily_schedule, npc.next_schedule) = (schedule, None))?;
        }
    }
    routine::resume(region, id)
}

fn meet_deadlines(region: &mut Region<'_>, id: NpcId) -> Result<()> {
    let (now, npc) = (region.now(), region.npc(id)?);
    let is_due = |at: Option<Time>| at.is_some_and(|at| at <= now);
    if is_due(npc.career.graduates_at) {
        career::graduate(region, id)?;
    }
    if is_due(npc.career.seniority.due_at()) {
        career::make_senior(region, id)?;
    }
    directive::update_directives(region, id)?;
    if is_due(npc.life.respawns_at()) {
        death::respawn(region, id)?;
    }
    if is_due(npc.life.arrives_at()) {
        transfer::end_transfer(region, id)?;
    }
    if is_due(npc.career.retires_at) && npc.may_retire() {
        removal::end_career(region, id, Life::Retired, "length of service")?;
        region.announce(id, EventKind::NpcRetired, "retired after a full term of service")?;
    }
    Ok(())
}
