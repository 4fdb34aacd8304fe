//! Who gets a bed where.

use crate::data::{Bed, Lodging, NpcId, Roster};
use crate::rule::movement::routine;
use crate::{Region, Result, Want};

/// The roster's own lodging, else another of its faction and kind that its host is connected to.
pub(crate) fn find_bed(region: &mut Region<'_>, roster: &Roster) -> Result<Option<Bed>> {
    if !roster.default_archetype.may_lodge_in(roster.default_lodging_type) {
        return Ok(None);
    }
    let (layout, map) = (region.layout().clone(), region.map().clone());
    let own = roster.default_lodging_id.and_then(|id| layout.lodgings.get(&id));
    let others = layout.lodgings.values().filter(|lodging| {
        lodging.faction_code == roster.faction_code
            && lodging.lodging_type() == roster.default_lodging_type
            && map.round_trip(roster.host_sector_id, lodging.sector_id)
    });
    for lodging in own.into_iter().chain(others) {
        if region.residents(lodging.id)? < lodging.capacity {
            return Ok(Some(lodging.bed()));
        }
    }
    Ok(None)
}

/// Moves a member into its roster's own lodging, if that has room. One with no bed that suits it takes any that is free.
pub(crate) fn rehouse(region: &mut Region<'_>, id: NpcId) -> Result<bool> {
    let (npc, layout) = (region.npc(id)?, region.layout().clone());
    let Some((roster, _)) = npc.post() else { return Ok(false) };
    let roster = layout.roster(roster)?;
    let is_own = |bed: Option<Bed>| bed.is_some_and(|bed| Some(bed.lodging_id) == roster.default_lodging_id);
    if is_own(npc.lodging) || npc.damage.is_some() {
        return Ok(false);
    }
    let (free, suits) = (find_bed(region, roster)?, npc.lodging_in(roster.default_lodging_type).is_some());
    let moves = is_own(free) || !suits && free != npc.lodging;
    if moves {
        region.edit(id, |npc| npc.lodging = free)?;
        routine::resume(region, id)?;
    }
    Ok(moves)
}

/// Offers a lodging's free beds to the members who have none.
pub(crate) fn house_the_unhoused(region: &mut Region<'_>, lodging: &Lodging) -> Result<()> {
    let may_use = |roster: &&Roster| {
        roster.default_lodging_id == Some(lodging.id)
            || roster.faction_code == lodging.faction_code
                && roster.default_lodging_type == lodging.lodging_type()
    };
    let rosters: Vec<_> = region.layout().rosters.values().filter(may_use).map(|roster| roster.id).collect();
    if !rosters.is_empty() {
        for npc in region.select(Want::Unhoused(rosters))? {
            rehouse(region, npc.id)?;
        }
    }
    Ok(())
}
