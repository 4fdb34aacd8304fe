use std::collections::BTreeMap;

use crate::Dice;
use crate::data::{Archetype, SectorId, Squad, Viewed, Vocabulary};

/// The standing below which police squads treat a player as wanted.
const WANTED_THRESHOLD: i32 = -500;

/// The squads among the NPCs of one sector. They are never stored, so they cannot disagree with positions.
pub fn squads<'a>(sector: SectorId, present: impl IntoIterator<Item = &'a Viewed>) -> Vec<Squad> {
    let mut squads = BTreeMap::new();
    let patrolling = present.into_iter().filter(|npc| npc.whereabouts().activity.is_patrolling());
    for npc in patrolling.map(Viewed::basics) {
        let whereabouts = &npc.whereabouts;
        let kind = npc.role.clone().unwrap_or_else(|| npc.archetype.as_str().to_ascii_lowercase());
        let squad = squads.entry((npc.faction_code.clone(), kind.clone())).or_insert_with(|| Squad {
            patrol_id: Dice::new("squad").with_number(sector.0).with(&npc.faction_code).with(&kind).uuid(),
            faction_code: npc.faction_code.clone(),
            squad_kind: kind,
            npc_character_ids: Vec::new(),
            wanted_threshold: (npc.archetype == Archetype::LawEnforcement).then_some(WANTED_THRESHOLD),
            deployed_at: whereabouts.last_seen_at,
        });
        squad.npc_character_ids.push(npc.id);
        squad.deployed_at = squad.deployed_at.min(whereabouts.last_seen_at);
    }
    squads.into_values().collect()
}
