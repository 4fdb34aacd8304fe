//! Turns a block's place into sectors.

use crate::data::{Convoy, DEFAULT_MINUTES_PER_SECTOR, Diary, Itinerary, Npc, Place, SHIFTS, SectorId, Slot};
use crate::rule::ground::venue;
use crate::{Dice, Error, Region, Result, Time};

const GENERATED_WAYPOINTS: usize = 4;
/// Later posts start their routes further from home, up to this many hops.
const FURTHEST_LEAD_IN: u32 = 6;
/// Enough steps for a walk to find its waypoints wherever there are that many.
const WALK_STEPS: usize = 24;

pub(crate) fn home_of(region: &Region<'_>, npc: &Npc) -> SectorId {
    let lodging = npc.lodging.and_then(|bed| region.layout().lodgings.get(&bed.lodging_id));
    lodging.map_or(npc.home_sector_id, |lodging| lodging.sector_id)
}

/// `stay` gives the start and end of the time that the NPC is to spend there.
pub(crate) fn itinerary(
    region: &mut Region<'_>,
    npc: &Npc,
    place: Option<&Place>,
    stay: impl FnOnce() -> Option<(Time, Time)>,
) -> Result<Itinerary> {
    let (stops, waits) = match place {
        None | Some(Place::Home) => return Ok(Itinerary::to(home_of(region, npc))),
        Some(Place::Here) => {
            return Ok(Itinerary::to(region.errand(npc.id)?.map_or(home_of(region, npc), |it| it.sector)));
        }
        Some(Place::Social) => {
            return Ok(Itinerary { is_venue: true, ..Itinerary::to(venue::choose_venue(region, npc)?) });
        }
        Some(Place::PatrolRoute(Some(route))) => (route.sectors.clone(), route.waits_at_stops()),
        Some(Place::PatrolRoute(None)) => (generate_route(region, npc), vec![DEFAULT_MINUTES_PER_SECTOR]),
        Some(place) => (named_sectors(region, place)?, Vec::new()),
    };
    // Those who share a route start at different waypoints, unless they are to keep together.
    let (waypoints, is_together) =
        (stops.len().max(1) as u32, place.and_then(Place::route).is_some_and(|route| route.together));
    let spread = match npc.seat {
        _ if is_together => 0,
        Some(seat) => seat.post(npc.archetype) + seat.shift(npc.archetype) * waypoints / SHIFTS,
        None => npc.career.serial as u32,
    };
    let leg = spread % waypoints;
    let has_company = waypoints > 1 && (is_together || npc.seat.is_some_and(|seat| seat.squad_size > 1));
    let convoy = has_company.then(stay).flatten().map(|(since, until)| Convoy {
        since,
        until,
        first_leg: leg,
        leaves_at: None,
    });
    Ok(Itinerary { stops, leg, waits, convoy, ..Itinerary::default() })
}

/// The itinerary of a slot of the NPC's diary.
pub(crate) fn itinerary_of(
    region: &mut Region<'_>,
    npc: &Npc,
    diary: &Diary<'_>,
    slot: &Slot<'_>,
) -> Result<Itinerary> {
    itinerary(region, npc, slot.place(), || diary.stay_at(slot.start))
}

/// The sectors of a place that is the same for everyone. Other places name none.
pub(crate) fn named_sectors(region: &Region<'_>, place: &Place) -> Result<Vec<SectorId>> {
    Ok(match place {
        Place::Sector { sector_id } => vec![*sector_id],
        Place::Station { station_id } => {
            vec![
                region
                    .map()
                    .station(station_id)
                    .ok_or_else(|| Error::not_found("station", station_id))?
                    .sector_id,
            ]
        }
        Place::Lodging { lodging_id } => {
            vec![
                region
                    .layout()
                    .find_lodging(lodging_id)
                    .ok_or_else(|| Error::not_found("lodging", lodging_id))?
                    .sector_id,
            ]
        }
        Place::PatrolRoute(Some(route)) => route.sectors.clone(),
        Place::Home | Place::Social | Place::Here | Place::PatrolRoute(None) => Vec::new(),
        Place::Named(name) | Place::NamedSector(name) => return Err(Error::not_found("place", name)),
    })
}

/// A seeded walk from home that never leaves the sectors from which home can be reached again.
fn generate_route(region: &Region<'_>, npc: &Npc) -> Vec<SectorId> {
    let (owner, post) =
        npc.post().map_or((npc.id.0, 0), |(roster, seat)| (roster.0, seat.post(npc.archetype)));
    let mut dice = Dice::new("route").with(owner).with_number(post);
    // Seats of one post share a route even when they sleep in different lodgings.
    let home = if npc.seat.is_some() { npc.home_sector_id } else { home_of(region, npc) };
    let lead_in = (post % (FURTHEST_LEAD_IN + 1)) as usize;
    let (mut here, mut route, mut exits) = (home, Vec::with_capacity(GENERATED_WAYPOINTS), Vec::new());
    for step in 0..lead_in + WALK_STEPS {
        if step >= lead_in && !route.contains(&here) {
            route.push(here);
        }
        if route.len() == GENERATED_WAYPOINTS {
            break;
        }
        exits.clear();
        exits.extend(region.map().warps_from(here).filter(|&next| region.map().round_trip(home, next)));
        if exits.iter().any(|next| !route.contains(next)) {
            exits.retain(|next| !route.contains(next));
        }
        here = dice.pick(&exits).copied().unwrap_or(here);
    }
    route
}
