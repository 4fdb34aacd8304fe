//! The stated limits. Text is measured in characters.

use crate::Span;

pub const BATCH: usize = 10_000;
pub const DEFINITIONS: usize = 100_000;
pub const BLOCKS_A_DAY: usize = 288;
/// In a cycle, or in a season.
pub const CYCLE_DAYS: u32 = 366;
pub const SEASONS: usize = 366;
pub const VARIANTS: usize = 512;
/// On one region or NPC, or in one list of a condition.
pub const FLAGS: usize = 1024;
/// An NPC's own, and again a roster's.
pub const DIRECTIVES: usize = 32;
pub const WAYPOINTS: usize = 256;
/// Blocks plus waypoints in one schedule, which keeps an NPC well inside one reply.
pub const SCHEDULE_PARTS: usize = 20_000;
/// The names and labels in one schedule, for the same reason.
pub const SCHEDULE_TEXT_BYTES: usize = 2 << 20;
pub const JSON_BYTES: usize = 64 * 1024;
pub const JSON_DEPTH: usize = 32;
pub const SECTORS_A_REGION: usize = 100_000;
pub const WARPS_A_SECTOR: usize = 100_000;
pub const WARPS_A_REGION: usize = 2_000_000;
pub const NPCS_A_REGION: u32 = 100_000;
pub const ROSTERS_A_REGION: usize = 10_000;
pub const LODGINGS_A_REGION: usize = 20_000;
/// The memory that the rosters and lodging of one region take.
pub const LAYOUT_BYTES: usize = 64 << 20;
pub const TAGS: usize = 4096;
pub const POOL_NAMES: usize = 2_000;
/// Traits, skills, amenities, allies, rivals and each list of a loadout.
pub const SHORT_LIST: usize = 256;
pub const MEDALS: usize = 256;
pub const SQUAD: u32 = 100;
pub const HOP_CAP: u32 = 100;
pub const NAME: usize = 100;
/// Titles, faction codes and roles.
pub const CODE: usize = 50;
pub const ROSTER_REF: usize = 80;
pub const CONTENT_ID: usize = 129;
/// Reasons and origins.
pub const SENTENCE: usize = 500;
pub const LONGEST_SPAN: Span = Span::days(36_500);
pub const FORECAST: Span = Span::days(7);
pub const PREVIEW: Span = Span::days(366);
