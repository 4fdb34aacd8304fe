//! What all ways of leaving the stage have in common, and deletion.

use crate::data::{EventKind, Life, NpcId};
use crate::rule::duty::engagement;
use crate::rule::ground::guard::refuse;
use crate::rule::life::{promotion, seat, ties};
use crate::{Reason, Region, Result, Want};

/// Takes an NPC out of its sector and of all that it was in the middle of. It keeps its seat.
pub(crate) fn withdraw(region: &mut Region<'_>, id: NpcId, life: Life) -> Result<()> {
    engagement::leave_engagement(region, id)?;
    promotion::cancel_promotion(region, id)?;
    seat::step_down(region, id)?;
    region.edit(id, |npc| (npc.life, npc.preempted_prior_shift_npc_id) = (life, None))?;
    if let Some(absence) = life.absence() {
        region.motion_mut(id)?.presence = absence;
    }
    Ok(())
}

/// `ending` is a death for good, or retirement.
pub(crate) fn end_career(region: &mut Region<'_>, id: NpcId, ending: Life, reason: &str) -> Result<()> {
    let now = region.clock();
    withdraw(region, id, ending)?;
    seat::leave_seat(region, id)?;
    region.state_mut().population = region.state().population.saturating_sub(1);
    region.edit(id, |npc| {
        (npc.lodging, npc.ship, npc.next_schedule, npc.directives) = (None, None, None, Vec::new());

        npc.role_history.end(now, reason);
    })
}

pub fn delete_npc(region: &mut Region<'_>, id: NpcId, force: bool) -> Result<()> {
    let npc = region.npc(id)?;
    if !force && npc.career.engagement_id.is_some() {
        return refuse(&npc, Reason::HasDependants, "is in an engagement; set force");
    }
    delete_npcs(region, &[id])
}

pub(crate) fn delete_npcs(region: &mut Region<'_>, ids: &[NpcId]) -> Result<()> {
    for &id in ids {
        let life = region.npc(id)?.life;
        withdraw(region, id, life)?;
        seat::leave_seat(region, id)?;
        ties::cut_ties(region, id)?;
        strike_off(region, id)?;
    }
    forget(region, ids)
}

fn strike_off(region: &mut Region<'_>, id: NpcId) -> Result<()> {
    region.announce(id, EventKind::NpcDeleted, "was deleted")?;
    region.erase_npc(id)
}

/// Clears the links of succession that lead to deleted NPCs, of this region or another.
pub fn forget(region: &mut Region<'_>, ids: &[NpcId]) -> Result<()> {
    let mut gone = ids.to_vec();
    gone.sort_unstable();
    let is_gone = |id: &NpcId| gone.binary_search(id).is_ok();
    for npc in region.select(Want::Referring(gone.clone()))? {
        region.edit(npc.id, |npc| {
            [&mut npc.mentor_id, &mut npc.replaced_by_id].map(|link| link.take_if(|id| is_gone(id)))
        })?;
    }
    Ok(())
}

/// With `force`, everything in the region goes with it, but for the death log.
pub fn delete_region(region: &mut Region<'_>, force: bool) -> Result<()> {
    let everyone = region.select(Want::Everyone)?;
    let (name, rosters, lodgings) =
        (region.state().name.clone(), region.layout().rosters.len(), region.layout().lodgings.len());
    if !force && everyone.len() + rosters + lodgings > 0 {
        let message = format_args!(
            "{name} has {} NPCs, {rosters} rosters and {lodgings} lodgings; set force",
            everyone.len()
        );
        return Err(Reason::HasDependants.because(message));
    }
    everyone.iter().try_for_each(|npc| strike_off(region, npc.id))?;
    region.erase();
    region.tell(region.story(EventKind::RegionDeleted, format!("Region {name} was deleted")));
    Ok(())
}
