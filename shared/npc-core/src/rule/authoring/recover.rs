//! An operator's help for an NPC that cannot go on.

use crate::data::{Errand, NpcId, SectorId};
use crate::rule::duty::engagement;
use crate::rule::ground::lookup;
use crate::rule::ground::place;
use crate::rule::movement::{routine, travel};
use crate::{Faults, Reason, Region, Result};

/// Puts a stranded or set-aside NPC into a sector, by default its home, to take up its schedule.
pub fn recover(region: &mut Region<'_>, id: NpcId, sector: Option<SectorId>) -> Result<()> {
    let npc = region.npc(id)?;
    if let Some(damage) = &npc.damage {
        return Err(Reason::NpcSetAside.because(format_args!("{damage}; update the NPC to repair it")));
    }
    let was_set_aside = region.motion_mut(id)?.set_aside.take().is_some();
    if !was_set_aside && !region.errand(id)?.is_some_and(Errand::is_stranded) {
        return Err(Reason::NpcNotStranded.because(format_args!("{} is not stranded", npc.display_name())));
    }
    if region.errand(id)?.is_some() {
        let sector = sector.unwrap_or_else(|| place::home_of(region, &npc));
        Faults::gather(|faults| lookup::check_sector(region, faults, "sector_id", sector))?;
        engagement::leave_engagement(region, id)?;
        travel::place_at(region, id, sector)?;
        routine::resume(region, id)?;
    }
    if let Some(goal) =
        region.errand(id)?.filter(|errand| errand.is_stranded()).and_then(|e| e.itinerary.destination())
    {
        let message = format_args!("it would still be stranded: no path leads from there to sector {goal}");
        return Err(Reason::NoPath.because(message));
    }
    region.announce_recovery(id, "was recovered")
}
