//! What is allowed in an authored region, but is seldom what its author meant.

use std::collections::{HashMap, HashSet};

use crate::data::{Block, Npc, NpcSpec, RegionSpec};
use crate::rule::authoring::apply;
use crate::rule::ground::place;
use crate::{Region, Result, Want};

const NAMES_A_NOTE: usize = 5;
/// A block that lies within these minutes of midnight was most likely meant in hours.
const HOURS_A_DAY: u32 = 24;

fn note(what: &str, names: impl IntoIterator<Item = impl ToString>) -> Option<String> {
    let mut names = names.into_iter();
    let shown: Vec<_> = names.by_ref().take(NAMES_A_NOTE).map(|name| name.to_string()).collect();
    let more = Some(names.count()).filter(|more| *more > 0).map(|more| format!(" and {more} more"));
    (!shown.is_empty()).then(|| format!("{what}: {}{}", shown.join(", "), more.unwrap_or_default()))
}

/// The spec must have been applied.
pub fn notes_on(region: &mut Region<'_>, spec: &RegionSpec) -> Result<Vec<String>> {
    let (lodgings, rosters) = apply::complete(region, spec);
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
            [block.start_minute, block.end_minute].iter().all(|minute| (1..=HOURS_A_DAY).contains(minute))
        };
        schedule.all_blocks().find(is_odd).map(|block| format!("{name} ({})", block.hours()))
    });
    let no_seats =
        rosters.iter().filter(|roster| roster.target_count == 0).flat_map(|roster| &roster.bang_roster_ref);
    let no_beds = spec.lodgings.iter().filter(|lodging| lodging.capacity == 0).map(|lodging| &lodging.name);

    let own_tags = spec.npcs.iter().filter(|npc| npc.definition_id.is_some() && !npc.tags.is_empty());

    let notes = [
        note(
            "the tags of these are not used, since their definitions have their own",
            own_tags.map(NpcSpec::file_key),
        ),
        note("will be stranded, with no way there and home again", cut_off),
        note("a bare number is minutes, so write \"06:00\" for an hour", in_minutes),
        note("rosters with no target_count", no_seats),
        note("lodgings with no capacity", no_beds),
        note("these stay in the roster that they have, until reassigned", not_moved.map(NpcSpec::file_key)),
        note("NPCs that are not listed, and stay until deleted", npcs_left),
        note("rosters that are not listed, and stay until deleted", rosters_left),
        note("lodgings that are not listed, and stay until deleted", lodgings_left),
    ];
    Ok(notes.into_iter().flatten().map(|note| format!("{}: {note}", spec.name)).collect())
}
