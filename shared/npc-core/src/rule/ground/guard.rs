//! The states in which a command does not fit.

use std::sync::Arc;

use crate::data::{EventKind, Life, Npc, NpcId};
use crate::{Error, Reason, Region, Result, limits};

pub(crate) fn refuse<T>(npc: &Npc, reason: Reason, state: &str) -> Result<T> {
    Err(reason.because(format_args!("{} ({}) {state}", npc.display_name(), npc.id)))
}

/// Not dead for good, and not retired.
pub(crate) fn serving(region: &mut Region<'_>, id: NpcId) -> Result<Arc<Npc>> {
    let npc = region.npc(id)?;
    match npc.life {
        Life::Kia { .. } => refuse(&npc, Reason::NpcDead, "is dead"),
        Life::Retired => refuse(&npc, Reason::NpcRetired, "has retired"),
        Life::Present | Life::InTransit { .. } | Life::Respawning { .. } => Ok(npc),
    }
}

/// Serving, and not dead for a while either.
pub(crate) fn living(region: &mut Region<'_>, id: NpcId) -> Result<Arc<Npc>> {
    let npc = serving(region, id)?;
    if npc.life.respawns_at().is_some() {
        refuse(&npc, Reason::NpcDead, "is dead, and waiting to respawn")
    } else {
        Ok(npc)
    }
}

/// With stored data that can be followed.
pub(crate) fn sound(region: &Region<'_>, npc: &Npc) -> Result<()> {
    if region.motion(npc.id)?.set_aside.is_some() || npc.damage.is_some() {
        return refuse(npc, Reason::NpcSetAside, "is set aside until it is repaired");
    }
    Ok(())
}

/// Living, in the region, and with a schedule that can be followed.
pub(crate) fn present(region: &mut Region<'_>, id: NpcId) -> Result<Arc<Npc>> {
    let npc = living(region, id)?;
    if region.errand(id)?.is_none() {
        return refuse(&npc, Reason::NpcInTransit, "is being reassigned");
    }
    sound(region, &npc).map(|()| npc)
}

/// Present, and not in an engagement.
pub(crate) fn free(region: &mut Region<'_>, id: NpcId) -> Result<Arc<Npc>> {
    let npc = present(region, id)?;
    if npc.career.engagement_id.is_some() {
        refuse(&npc, Reason::NpcEngaged, "is in an engagement")
    } else {
        Ok(npc)
    }
}

pub(crate) fn make_room_for(region: &Region<'_>, newcomers: u32) -> Result<()> {
    if region.state().population.saturating_add(newcomers) <= limits::NPCS_A_REGION {
        return Ok(());
    }
    let (name, most) = (&region.state().name, limits::NPCS_A_REGION);
    Err(Reason::LimitReached.because(format_args!("region {name} would have more than {most} NPCs")))
}

/// Runs a step for an NPC, and if its data makes the step fail, takes the step back and sets the NPC aside, so that it holds
/// up nobody else. A failure of ours is not blamed on the NPC.
pub(crate) fn or_set_aside<'s>(
    region: &mut Region<'s>,
    id: NpcId,
    step: impl FnOnce(&mut Region<'s>) -> Result<()>,
) -> Result<()> {
    match region.attempt(step) {
        Err(error @ (Error::Invalid(_) | Error::Refused(..))) => {
            region.motion_mut(id)?.set_aside = Some(error.to_string());
            region.announce(id, EventKind::NpcSetAside, "was set aside: its stored data cannot be processed")
        }
        other => other,
    }
}
