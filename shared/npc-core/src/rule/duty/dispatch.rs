//! Answers an offence with the nearest NPCs who can.

use std::collections::BTreeMap;

use crate::data::{
    Archetype, DEFAULT_HOP_CAP, Engagement, EngagementId, Errand, EventKind, Map, Npc, NpcId,
    ResponseRequest, Roster, SectorId,
};
use crate::rule::duty::engagement;
use crate::rule::ground::lookup;
use crate::rule::ground::place;
use crate::{Faults, Region, Result, Span, Want, limits};

/// Sectors with their hops to an offence.
type Approach = BTreeMap<SectorId, u32>;

const RETRY_EVERY: Span = Span::minutes(1);
const RECORDS_AT_ONCE: usize = 128;
const LONGEST_WAIT: Span = Span::minutes(15);

pub fn request_response(region: &mut Region<'_>, request: ResponseRequest) -> Result<Engagement> {
    Faults::gather(|faults| {
        lookup::check_sector(region, faults, "sector_id", request.sector_id);
        faults.text("faction_code", &request.faction_code, limits::CODE);
        faults.range("squad_size", request.squad_size, u32::from(!request.include_captain)..=limits::SQUAD);
    })?;
    let engagement = engagement::new_engagement(region, request, &[]);
    let id = engagement.id;
    if !dispatch(region, engagement)? {
        engagement::announce_engagement(
            region,
            id,
            EventKind::EngagementWaiting,
            "waits for someone to come in range",
        )?;
    }
    region.engagement(id)
}

pub(crate) fn retry_request(region: &mut Region<'_>, id: EngagementId) -> Result<()> {
    let engagement = region.engagement(id)?;
    let is_last_try = region.clock() >= engagement.requested_at + LONGEST_WAIT;
    if !dispatch(region, engagement)? && is_last_try {
        engagement::expire_engagement(region, id)?;
    }
    Ok(())
}

/// Sends whoever is in range, or leaves the request waiting, and says which.
pub(super) fn dispatch(region: &mut Region<'_>, engagement: Engagement) -> Result<bool> {
    let squad = muster(region, &engagement)?;
    if squad.is_empty() {
        // All retry on the minute, so that the oldest comes first.
        let retry_at = (region.clock().floor(RETRY_EVERY) + RETRY_EVERY)
            .min(engagement.requested_at + LONGEST_WAIT)
            .max(region.clock());
        region.put_engagement(Engagement { due_at: Some(retry_at), ..engagement });
        return Ok(false);
    }
    engagement::start_engagement(region, engagement, squad)?;
    Ok(true)
}

/// A captain comes on top of the squad.
fn muster(region: &mut Region<'_>, request: &Engagement) -> Result<Vec<NpcId>> {
    let layout = region.layout().clone();
    let of_faction = layout.rosters.values().filter(|roster| roster.faction_code == request.faction_code);
    let (captains, others): (Vec<_>, Vec<_>) = of_faction.partition(|roster| roster.is_police_captain());
    let mut squad = nearest_officers(region, request, &others)?;
    if request.include_captain && !captains.is_empty() {
        squad.extend(nearest_captain(region, request, &captains)?);
    }
    Ok(squad)
}

/// The sectors from which anyone of these rosters could come, in groups of equal travel time, nearest
/// first. Each comes with its number of hops, and a group is in order of id.
fn approaches<'m>(
    map: &'m Map,
    hop_time: Span,
    goal: SectorId,
    rosters: &[&Roster],
) -> Box<dyn Iterator<Item = Approach> + 'm> {
    let reach = rosters.iter().map(|roster| roster.hop_cap).fold(DEFAULT_HOP_CAP, u32::max);
    let rings = (0..=reach)
        .zip(map.rings_into(goal))
        .map(|(hops, ring)| ring.into_iter().map(|sector| (sector, hops)).collect());
    if !map.has_timed_warps() {
        return Box::new(rings);
    }
    let in_reach: Vec<_> = rings.flat_map(Approach::into_iter).collect();
    let times = map.travel_times(&Vec::from_iter(in_reach.iter().map(|(sector, _)| *sector)), goal, hop_time);
    let mut by_time = BTreeMap::<_, Approach>::new();
    for (time, (sector, hops)) in times.into_iter().zip(in_reach) {
        by_time.entry(time).or_default().insert(sector, hops);
    }
    Box::new(by_time.into_values())
}

/// The hops from which an NPC on duty would come, if it is in this group.
fn hops_of(region: &Region<'_>, id: NpcId, approach: &Approach) -> Result<Option<u32>> {
    Ok(region.motion(id)?.duty_sector().and_then(|sector| approach.get(&sector).copied()))
}

/// The nearest who may respond and are no captains. Among equals the lowest id comes first.
fn nearest_officers(
    region: &mut Region<'_>,
    request: &Engagement,
    rosters: &[&Roster],
) -> Result<Vec<NpcId>> {
    let (map, wanted, mut found) = (region.map().clone(), request.squad_size as usize, Vec::new());
    for approach in
        approaches(&map, region.settings().hop_time, request.sector_id, rosters).take_while(|_| wanted > 0)
    {
        let ids = region.on_duty_in(&request.faction_code, &Vec::from_iter(approach.keys().copied()))?;
        for index in 0..ids.len() {
            let npc = region.first_record(&ids[index..ids.len().min(index + RECORDS_AT_ONCE)])?;
            if !roster_of(region, &npc).is_some_and(Roster::is_police_captain)
                && may_respond(region, &npc, request, &approach)?
            {
                found.push(npc.id);
            }
            if found.len() == wanted {
                return Ok(found);
            }
        }
    }
    Ok(found)
}

fn nearest_captain(
    region: &mut Region<'_>,
    request: &Engagement,
    rosters: &[&Roster],
) -> Result<Option<NpcId>> {
    let captains = region.select_serving(Want::Enrolled(rosters.iter().map(|roster| roster.id).collect()))?;
    for approach in approaches(region.map(), region.settings().hop_time, request.sector_id, rosters) {
        for captain in &captains {
            if may_respond(region, captain, request, &approach)? {
                return Ok(Some(captain.id));
            }
        }
    }
    Ok(None)
}

fn roster_of<'r>(region: &'r Region<'_>, npc: &Npc) -> Option<&'r Roster> {
    region.layout().rosters.get(&npc.roster_id?)
}

fn may_respond(region: &Region<'_>, npc: &Npc, request: &Engagement, approach: &Approach) -> Result<bool> {
    let Some(hops) = hops_of(region, npc.id, approach)? else { return Ok(false) };
    let (home, sector) = (place::home_of(region, npc), request.sector_id);
    let guards_it =
        |errand: &Errand| errand.sector == sector && (sector == home || errand.itinerary.stops == [sector]);
    Ok(npc.faction_code == request.faction_code
        && hops <= roster_of(region, npc).map_or(DEFAULT_HOP_CAP, |roster| roster.hop_cap)
        && npc.archetype.works_shifts()
        && npc.damage.is_none()
        && !npc.is_reserved()
        && (npc.archetype != Archetype::StationSecurity || region.errand(npc.id)?.is_some_and(guards_it))
        && region.map().reaches(sector, home))
}
