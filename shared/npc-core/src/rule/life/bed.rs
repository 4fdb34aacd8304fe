//! Who gets a bed where.

use crate::data::{Bed, Roster};
use crate::{Region, Result};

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
