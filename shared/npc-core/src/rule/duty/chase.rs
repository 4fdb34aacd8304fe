//! Movement that the game drives: escorts and chases.

use super::{dispatch, engagement};
use crate::data::{
    Engagement, EngagementId, EngagementState, Errand, EventKind, Itinerary, Npc, NpcId, SectorId, Story,
    Task, Travel,
};
use crate::rule::ground::guard::{self, refuse};
use crate::rule::ground::{lookup, place};
use crate::rule::movement::{routine, travel};
use crate::{Faults, Reason, Region, Result, limits};

/// Puts NPCs into a sector now. What they were doing goes on from there.
pub fn move_npcs(region: &mut Region<'_>, ids: &[NpcId], sector: SectorId) -> Result<()> {
    Faults::gather(|faults| {
        faults.range("npc_ids", ids.len(), 1..=limits::SQUAD as usize);
        lookup::check_sector(region, faults, "sector_id", sector);
    })?;
    region.need_records(ids.iter().copied())?;
    for &id in ids {
        let npc = guard::free(region, id)?;
        require_way_home(region, &npc, sector)?;
        let errand = region.errand_mut(id)?;
        if errand.sector != sector {
            errand.sector = sector;
            // The time that it has spent on a way from another sector does not count here.
            if errand.course().is_some() {
                errand.travel = Travel::Settled;
            }
            routine::resume(region, id)?;
            if region.errand(id)?.is_some_and(|errand| errand.travel == Travel::Settled) {
                travel::set_out(region, id)?;
            }
        }
    }
    Ok(())
}

/// Moves a fight or a waiting request. It keeps its id, its squad and its lease.
pub fn move_engagement(region: &mut Region<'_>, id: EngagementId, sector: SectorId) -> Result<Engagement> {
    Faults::gather(|faults| lookup::check_sector(region, faults, "sector_id", sector))?;
    let old = region.engagement(id)?;
    if old.state != EngagementState::Waiting {
        engagement::active_engagement(region, id)?;
    }
    if old.sector_id == sector {
        return Ok(old);
    }
    let moved = Engagement { sector_id: sector, ..old.clone() };
    region.put_engagement(moved.clone());
    let what = format!("came from {}", region.map().label(old.sector_id));
    let story = engagement::story_of(region, id, EventKind::EngagementMoved, &what)?;
    region.tell(Story { from_sector: Some(old.sector_id), ..story });
    if old.state == EngagementState::Waiting {
        dispatch::dispatch(region, moved)?;
    }
    region.need_records(old.active_npc_ids.iter().copied())?;
    for &member in &old.active_npc_ids {
        let npc = region.npc(member)?;
        require_way_home(region, &npc, sector)?;
        travel::assign(region, member, Task::Engagement(id), Itinerary::to(sector))?;
        if region.errand(member)?.is_some_and(Errand::is_stranded) {
            return refuse(&npc, Reason::NoPath, &format!("has no way to {}", region.map().label(sector)));
        }
    }
    region.engagement(id)
}

fn require_way_home(region: &Region<'_>, npc: &Npc, sector: SectorId) -> Result<()> {
    if region.map().reaches(sector, place::home_of(region, npc)) {
        return Ok(());
    }
    refuse(npc, Reason::NoPath, &format!("would have no way home from {}", region.map().label(sector)))
}
