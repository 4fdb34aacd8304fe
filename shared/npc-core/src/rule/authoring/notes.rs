//! What is allowed in an authored region, but is seldom what its author meant.

use std::collections::{HashMap, HashSet};

use super::timing::{self, Timing};
use crate::data::{Block, Npc, NpcSpec, RegionSpec, Roster};
use crate::rule::ground::place;
use crate::{Region, Result, Span, Want};

const NAMES_A_NOTE: usize = 5;
/// A block that lies within these minutes of midnight was most likely meant in hours.
const HOURS_A_DAY: u32 = 24;

fn note(what: &str, names: impl IntoIterator<Item = impl ToString>) -> Option<String> {
    let mut names = names.into_iter();
    let shown: Vec<_> = names.by_ref().take(NAMES_A_NOTE).map(|name| name.to_string()).collect();
    let more = Some(names.count()).filter(|more| *more > 0).map(|more| format!(" and {more} more"));
    (!shown.is_empty()).then(|| format!("{what}: {}{}", shown.join(", "), more.unwrap_or_default()))
}

/// The spec must have been applied, and have the lodging and rosters that defaults add.
pub(super) fn notes_on(region: &mut Region<'_>, spec: &RegionSpec) -> Result<Vec<String>> {
    let RegionSpec { lodgings, rosters, .. } = spec;
    let authored = region.select_serving(Want::Authored)?;
    let key = |npc: &Npc| npc.key.clone().unwrap_or_default();
    let layout = region.layout().clone();

    let listed: HashSet<_> = spec.npcs.iter().map(NpcSpec::file_key).collect();
    let npcs_left = authored.iter().filter(|npc| !listed.contains(&*key(npc))).map(|npc| npc.display_name());
    let listed: HashSet<_> = rosters.iter().flat_map(|roster| &roster.bang_roster_ref).collect();
    let rosters_left =
        layout.rosters.values().map(|roster| &roster.bang_roster_ref).filter(|name| !listed.contains(name));
    let listed: HashSet<_> = lodgings.iter().map(|lodging| &lodging.name).collect();
    let lodgings_left =
        layout.lodgings.values().map(|lodging| &lodging.name).filter(|name| !listed.contains(name));

    let by_key: HashMap<_, _> = authored.iter().map(|npc| (key(npc), npc)).collect();
    let not_moved = spec.npcs.iter().filter(|spec| {
        let npc = by_key.get(spec.file_key());
        let wanted =
            spec.roster_id.as_deref().and_then(|name| layout.find_roster(name)).map(|roster| roster.id);
        npc.is_some_and(|npc| npc.is_serving() && npc.roster_id != wanted)
    });
    let schedules = || {
        let own = authored.iter().map(|npc| {
            (
                key(npc),
                place::home_of(region, npc),
                npc.next_schedule.as_ref().unwrap_or(&npc.daily_schedule).schedule(),
            )
        });
        own.chain(layout.rosters.values().map(|roster| {
            (roster.bang_roster_ref.clone(), roster.host_sector_id, roster.schedule_template.schedule())
        }))
    };
    let cut_off = schedules().filter_map(|(name, home, schedule)| {
        let mut sectors =
            schedule.places().filter_map(|place| place::named_sectors(region, place).ok()).flatten();
        sectors
            .find(|sector| !region.map().round_trip(home, *sector))
            .map(|sector| format!("{name} (sectors {home} and {sector})"))
    });
    let in_minutes = schedules().filter_map(|(name, _, schedule)| {
        let is_odd = |block: &&Block| {
            let is_hour = |minute: u32| (1..=HOURS_A_DAY).contains(&minute);
            is_hour(block.start_minute) && block.end_minute.is_some_and(is_hour)
        };
        schedule.all_blocks().find(is_odd).map(|block| format!("{name} ({})", block.hours()))
    });
    let no_seats =
        rosters.iter().filter(|roster| roster.target_count == 0).flat_map(|roster| &roster.bang_roster_ref);
    // The lodging that an empty roster gets by default is empty too, and one note is enough.
    let has_empty_roster = |faction: &str| {
        rosters.iter().any(|roster| roster.target_count == 0 && roster.faction_code == faction)
    };
    let no_beds = lodgings
        .iter()
        .filter(|lodging| lodging.capacity == 0 && !has_empty_roster(&lodging.faction_code))
        .map(|lodging| &lodging.name);

    let own_tags = spec.npcs.iter().filter(|npc| npc.definition_id.is_some() && !npc.tags.is_empty());

    let timing = Timing::new(region);
    let about = |name: String, finding: Option<String>| finding.map(|finding| format!("{name} ({finding})"));
    let missed =
        schedules().filter_map(|(name, home, schedule)| about(name, timing.missed_block(home, schedule)));
    let long_laps = schedules().filter_map(|(name, _, schedule)| about(name, timing.long_lap(schedule)));
    let hidden = schedules().filter_map(|(name, _, schedule)| about(name, timing::hidden_variant(schedule)));
    let is_never_replaced = |roster: &&Roster| {
        roster.respawns() && roster.replacement_delay > Span::ZERO && roster.length_of_service.is_none()
    };
    let unused_delays =
        layout.rosters.values().filter(is_never_replaced).map(|roster| &roster.bang_roster_ref);

    let notes = [
        note("a block ends before its NPC can get there; lengthen it, or set arrive_by", missed),
        note("a lap is longer than its block, so it takes more than one day", long_laps),
        note("a variant is never used, because an earlier one always holds when it does", hidden),
        note(
            "no death will use replacement_delay, since the members respawn; set respawn_delay",
            unused_delays,
        ),
        note(
            "the tags of these are not used, since their definitions have their own",
            own_tags.map(NpcSpec::file_key),
        ),
        note("will be stranded, with no way there and home again", cut_off),
        note("a bare number is minutes, so write \"06:00\" for an hour", in_minutes),
        note("rosters with no target_count", no_seats),
        note("lodgings with no capacity", no_beds),
        note("these stay in the roster that they have, until reassigned", not_moved.map(NpcSpec::file_key)),
        note("NPCs that are not listed, and stay until deleted or pruned", npcs_left),
        note("rosters that are not listed, and stay until deleted or pruned", rosters_left),
        note("lodgings that are not listed, and stay until deleted or pruned", lodgings_left),
    ];
    Ok(notes.into_iter().flatten().map(|note| format!("{}: {note}", spec.name)).collect())
}
