//! Answers an offence with the nearest NPCs who can.

use crate::data::{
    Archetype, DEFAULT_HOP_CAP, Engagement, EngagementId, Errand, EventKind, Map, Npc, NpcId,
    ResponseRequest, Roster, SectorId,
};
use crate::rule::duty::engagement;
use crate::rule::ground::place;
use crate::{Faults, Region, Result, Span, Want, limits};

const RETRY_EVERY: Span = Span::minutes(1);
const RECORDS_AT_ONCE: usize = 128;
const LONGEST_WAIT: Span = Span::minutes(15);

pub fn request_response(region: &mut Region<'_>, request: ResponseRequest) -> Result<Engagement> {
    Faults::gather(|faults| {
        place::check_sector(region, faults, "sector_id", request.sector_id);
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
fn dispatch(region: &mut Region<'_>, engagement: Engagement) -> Result<bool> {
    let squad = muster(region, &engagement)?;
    if squad.is_empty() {
        // All retry on the minute, so that the oldest comes first.
        let retry_at =
            (region.clock().floor(RETRY_EVERY) + RETRY_EVERY).min(engagement.requested_at + LONGEST_WAIT);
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

/// The sectors from which anyone of these rosters could come, nearest first, each group with its number of hops.
fn approaches<'m>(
    map: &'m Map,
    request: &Engagement,
    rosters: &[&Roster],
) -> impl Iterator<Item = (u32, Vec<SectorId>)> + use<'m> {
    let reach = rosters.iter().map(|roster| roster.hop_cap).fold(DEFAULT_HOP_CAP, u32::max);
    (0..=reach).zip(map.rings_into(request.sector_id))
}

/// The nearest who may respond and are no captains. Among equals the lowest id comes first.
fn nearest_officers(
    region: &mut Region<'_>,
    request: &Engagement,
    rosters: &[&Roster],
) -> Result<Vec<NpcId>> {
    let (map, wanted, mut found) = (region.map().clone(), request.squad_size as usize, Vec::new());
    for (hops, ring) in approaches(&map, request, rosters).take_while(|_| wanted > 0) {
        let ids = region.on_duty_in(&request.faction_code, &ring)?;
        for index in 0..ids.len() {
            let npc = region.first_record(&ids[index..ids.len().min(index + RECORDS_AT_ONCE)])?;
            if !roster_of(region, &npc).is_some_and(Roster::is_police_captain)
                && may_respond(region, &npc, request, hops)?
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
    for (hops, ring) in approaches(region.map(), request, rosters) {
        for captain in &captains {
            let is_there = region
                .motion(captain.id)?
                .duty_sector()
                .is_some_and(|sector| ring.binary_search(&sector).is_ok());
            if is_there && may_respond(region, captain, request, hops)? {
                return Ok(Some(captain.id));
            }
        }
    }
    Ok(None)
}

fn roster_of<'r>(region: &'r Region<'_>, npc: &Npc) -> Option<&'r Roster> {
    region.layout().rosters.get(&npc.roster_id?)
}

fn may_respond(region: &Region<'_>, npc: &Npc, request: &Engagement, hops: u32) -> Result<bool> {
    let (home, sector) = (place::home_of(region, npc), request.sector_id);
    let guards_it =
        |errand: &Errand| errand.sector == sector && (sector == home || errand.itinerary.stops == [sector]);
    Ok(npc.faction_code == request.faction_code
        && hops <= roster_of(region, npc).map_or(DEFAULT_HOP_CAP, |roster| roster.hop_cap)
        && npc.archetype.works_shifts()
        && npc.damage.is_none()
        && (npc.archetype != Archetype::StationSecurity || region.errand(npc.id)?.is_some_and(guards_it))
        && region.map().reaches(sector, home))
}
