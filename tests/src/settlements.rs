//! Regions for worlds of any size.

use npc_api::v1::NpcArchetype::{Civilian, FactionPatrol, HostileRaider, LawEnforcement, Trader};
use npc_api::v1::{RegionSpec, Roster};
use npcctl::demo::{region, roster};

use crate::build::POLICE;

pub const NPCS_A_REGION: usize = 100;
const SECTORS_A_REGION: i32 = 100;

/// A hundred NPCs around one host, in about the mix of a real region.
pub fn settlement(host: i32) -> [Roster; 7] {
    [
        roster(POLICE, "marshal", LawEnforcement, 24, host),
        roster(POLICE, "marshal_captain", LawEnforcement, 3, host),
        roster(POLICE, "navy_patrol", FactionPatrol, 12, host + 8),
        roster("pirates", "pirate_enforcer", HostileRaider, 36, host + 24),
        roster("pirates", "pirate_captain", HostileRaider, 9, host + 24),
        roster("free_traders", "merchant_captain", Trader, 8, host + 16),
        roster("colonists", "colonist", Civilian, 8, host + 16),
    ]
}

pub fn small_region(index: usize) -> RegionSpec {
    let first = index as i32 * SECTORS_A_REGION + 1;
    RegionSpec {
        rosters: settlement(first).into(),
        ..region(&format!("region{index}"), first, SECTORS_A_REGION)
    }
}
