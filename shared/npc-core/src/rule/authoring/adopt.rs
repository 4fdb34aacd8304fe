//! Passes changed definitions on to the NPCs spawned from them.

use std::collections::HashSet;

use crate::data::{Catalog, Errand};
use crate::rule::ground::lookup;
use crate::rule::movement::routine;
use crate::{Faults, Region, Result, Want};

/// A routine that is among `changed`, or newly chosen, takes over at each NPC's next block boundary.
pub fn adopt(region: &mut Region<'_>, catalog: &Catalog, changed: &HashSet<&str>) -> Result<()> {
    for npc in region.select(Want::Authored)? {
        let Some(old) = &npc.definition else { continue };
        let Some((new, routine)) = catalog.npc(&old.id) else { continue };
        if npc.is_serving()
            && npc.follows_routine()
            && (changed.contains(new.routine.as_str()) || new.routine != old.routine)
        {
            let path = format!("{}.schedule", new.routine);
            let schedule = Faults::gather(|faults| lookup::resolve_schedule(region, faults, &path, routine))?;
            if region.errand(npc.id)?.is_some_and(Errand::is_stranded) {
                // It reaches no boundary, and the new routine may be what frees it.
                region.edit(npc.id, |npc| (npc.daily_schedule, npc.next_schedule) = (schedule, None))?;
                routine::start_afresh(region, npc.id)?;
            } else {
                region.edit(npc.id, |npc| npc.next_schedule = Some(schedule))?;
            }
        }
        if new != old {
            region.edit(npc.id, |npc| (npc.definition, npc.tags) = (Some(new.clone()), new.tags.clone()))?;
        }
    }
    Ok(())
}
