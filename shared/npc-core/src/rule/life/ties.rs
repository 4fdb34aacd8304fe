//! Allies and rivals. Each tie is noted on both sides, so that either NPC finds the other.

use crate::data::{Affinity, AffinitySpec, NpcId};
use crate::rule::ground::guard;
use crate::rule::movement::routine;
use crate::{Faults, Region, Result, Want};

const MOST_SEARCHED_FOR_A_HINT: u32 = 1000;

/// The NPCs that a spec names.
pub(crate) fn resolve_affinity(region: &mut Region<'_>, id: NpcId, spec: &AffinitySpec) -> Result<Affinity> {
    let mut new = Affinity::default();
    let mut faults = Faults::default();
    for (field, references, is_ally) in [("allies", &spec.allies, true), ("rivals", &spec.rivals, false)] {
        for (index, reference) in references.iter().enumerate() {
            let field = format!("npc_social_affinity.{field}[{index}]");
            match find_by_reference(region, reference)? {
                None => {
                    let is_small = region.state().population <= MOST_SEARCHED_FOR_A_HINT;
                    let authored = if is_small { region.select(Want::Authored)? } else { Vec::new() };
                    let hint = faults.hint(reference, authored.iter().filter_map(|npc| npc.key.as_deref()));
                    let name = &region.state().name;
                    faults.add(
                        &field,
                        format_args!("no NPC of region {name} has the key or id {reference}{hint}"),
                    );
                }
                Some(other) if other == id => faults.add(&field, "is the NPC itself"),
                Some(other) if !is_ally && new.allies.contains(&other) => {
                    faults.add(&field, "is also an ally")
                }
                Some(other) if new.everyone().any(|listed| listed == other) => {
                    faults.add(&field, "is listed twice")
                }
                Some(other) if is_ally => new.allies.push(other),
                Some(other) => new.rivals.push(other),
            }
        }
    }
    faults.finish().map(|()| new)
}

/// Sets whom an NPC likes and dislikes, and notes it on their side too.
pub(crate) fn set_affinity(region: &mut Region<'_>, id: NpcId, spec: &AffinitySpec) -> Result<bool> {
    let new = resolve_affinity(region, id, spec)?;
    let old = region.npc(id)?.npc_social_affinity.clone();
    if old == new {
        return Ok(false);
    }
    for other in old.everyone() {
        region.edit(other, |npc| npc.career.regarded_by.forget(|admirer| *admirer == id))?;
    }
    new.allies
        .iter()
        .try_for_each(|&other| region.edit(other, |npc| npc.career.regarded_by.allies.push(id)))?;
    new.rivals
        .iter()
        .try_for_each(|&other| region.edit(other, |npc| npc.career.regarded_by.rivals.push(id)))?;
    let concerned: Vec<_> = [id].into_iter().chain(new.everyone()).collect();
    region.edit(id, |npc| npc.npc_social_affinity = new)?;
    // Those who are out already chose their venues before they knew of each other.
    for npc in concerned {
        if region.errand(npc)?.is_some_and(|errand| errand.itinerary.is_venue)
            && guard::present(region, npc).is_ok()
        {
            routine::resume(region, npc)?;
        }
    }
    Ok(true)
}

/// Ends all ties of an NPC that leaves the region.
pub(crate) fn cut_ties(region: &mut Region<'_>, id: NpcId) -> Result<()> {
    let npc = region.npc(id)?;
    for other in npc.npc_social_affinity.everyone().chain(npc.career.regarded_by.everyone()).chain([id]) {
        region.edit(other, |npc| {
            let is_cut = |tie: &NpcId| other == id || *tie == id;
            npc.npc_social_affinity.forget(is_cut);
            npc.career.regarded_by.forget(is_cut);
        })?;
    }
    Ok(())
}

fn find_by_reference(region: &mut Region<'_>, reference: &str) -> Result<Option<NpcId>> {
    match reference.parse() {
        Ok(id) if region.find_npc(id)?.is_some() => Ok(Some(id)),
        _ => region.find_by_key(reference),
    }
}
