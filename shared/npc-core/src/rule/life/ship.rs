//! Ships. That no ship has two pilots spans regions, so the database enforces it.

use crate::data::{EventKind, NpcId, Ship, ShipId};
use crate::rule::ground::guard;
use crate::rule::ground::guard::refuse;
use crate::{Error, Reason, Region, Result};

pub fn assign_ship(region: &mut Region<'_>, id: NpcId, ship: Ship, replace: bool) -> Result<()> {
    let npc = guard::living(region, id)?;
    if let Some(required) = npc.archetype.required_hull().filter(|required| *required != ship.hull_class) {
        return refuse(&npc, Reason::ShipMismatch, &format!("must fly a hull of the class {required}"));
    }
    match npc.ship {
        Some(own) if own == ship => Ok(()),
        Some(own) if !replace => {
            refuse(&npc, Reason::ShipTaken, &format!("pilots ship {} already; set replace", own.id))
        }
        _ => {
            region.edit(id, |npc| npc.ship = Some(ship))?;
            region.announce(id, EventKind::ShipAssigned, "was given a ship")
        }
    }
}

pub fn lose_ship(region: &mut Region<'_>, id: NpcId, ship: ShipId) -> Result<()> {
    if region.npc(id)?.ship.is_none_or(|own| own.id != ship) {
        return Err(Error::not_found("pilot of ship", ship));
    }
    region.edit(id, |npc| npc.ship = None)?;
    region.announce(id, EventKind::ShipLost, "lost a ship")
}

/// A new roster may bring an archetype that may not fly the old hull.
pub(crate) fn ground_unfit_ship(region: &mut Region<'_>, id: NpcId) -> Result<()> {
    let npc = region.npc(id)?;
    npc.ship
        .filter(|ship| !npc.archetype.may_fly(ship.hull_class))
        .map_or(Ok(()), |ship| lose_ship(region, id, ship.id))
}
