//! Turns a block's place into sectors, and checks that places exist.

use std::sync::Arc;

use crate::data::{
    DEFAULT_MINUTES_PER_SECTOR, Itinerary, Lodging, Npc, Place, Roster, Route, SHIFTS, Schedule, SectorId,
    Timetable, post_of, shift_of,
};
use crate::rule::ground::venue;
use crate::{Dice, Error, Faults, Region, Result};

const GENERATED_WAYPOINTS: usize = 4;
/// Later posts start their routes further from home, up to this many hops.
const FURTHEST_LEAD_IN: u32 = 6;
/// Enough steps for a walk to find its waypoints wherever there are that many.
const WALK_STEPS: usize = 24;

pub(crate) fn home_of(region: &Region<'_>, npc: &Npc) -> SectorId {
    let lodging = npc.lodging.and_then(|bed| region.layout().lodgings.get(&bed.lodging_id));
    lodging.map_or(npc.home_sector_id, |lodging| lodging.sector_id)
}

pub(crate) fn itinerary(region: &mut Region<'_>, npc: &Npc, place: Option<&Place>) -> Result<Itinerary> {
    let (stops, minutes_per_stop) = match place {
        None | Some(Place::Home) => return Ok(Itinerary::to(home_of(region, npc))),
        Some(Place::Social) => {
            return Ok(Itinerary { is_venue: true, ..Itinerary::to(venue::choose_venue(region, npc)?) });
        }
        Some(Place::PatrolRoute(Some(route))) => (route.sectors.clone(), route.minutes_per_sector),
        Some(Place::PatrolRoute(None)) => (generate_route(region, npc), DEFAULT_MINUTES_PER_SECTOR),
        Some(place) => (named_sectors(region, place)?, 0),
    };
    let waypoints = stops.len().max(1) as u32;
    let spread = npc.seat.map_or(npc.career.serial as u32, |seat| {
        post_of(npc.archetype, seat.number) + shift_of(npc.archetype, seat.number) * waypoints / SHIFTS
    });
    Ok(Itinerary { stops, leg: spread % waypoints, minutes_per_stop, is_venue: false })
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
        Place::Home | Place::Social | Place::PatrolRoute(None) => Vec::new(),
    })
}

/// A seeded walk from home that never leaves the sectors from which home can be reached again.
fn generate_route(region: &Region<'_>, npc: &Npc) -> Vec<SectorId> {
    let (owner, post) =
        npc.post().map_or((npc.id.0, 0), |(roster, seat)| (roster.0, post_of(npc.archetype, seat.number)));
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

pub(crate) fn check_sector(region: &Region<'_>, faults: &mut Faults, field: &str, sector: SectorId) {
    faults.require(
        region.map().contains(sector),
        field,
        format_args!("sector {sector} is not in region {}", region.state().name),
    );
}

pub(crate) fn check_place(region: &Region<'_>, faults: &mut Faults, place: &Place) {
    faults.at("location_ref", |faults| match place {
        Place::Sector { sector_id } => check_sector(region, faults, "sector_id", *sector_id),
        Place::Station { station_id } => check_station(region, faults, station_id),
        Place::Lodging { lodging_id } => _ = named_lodging(region, faults, "lodging_id", lodging_id),
        Place::PatrolRoute(Some(route)) => check_route(region, faults, route),
        Place::Home | Place::Social | Place::PatrolRoute(None) => {}
    });
}

pub(crate) fn check_route(region: &Region<'_>, faults: &mut Faults, route: &Route) {
    faults.list("sectors", &route.sectors, usize::MAX, |faults, sector| {
        check_sector(region, faults, "", *sector)
    });
}

pub(crate) fn check_station(region: &Region<'_>, faults: &mut Faults, id: &str) {
    if region.map().station(id).is_none() {
        // Only the first faults of a call are told, and only they are worth a search.
        let searched = if faults.count() < 100 { region.map().stations() } else { &[] };
        let hint = searched
            .iter()
            .find(|station| station.name == id)
            .map(|station| format!("goes by its id, {}", station.station_id));
        faults.add(
            "station_id",
            format_args!(
                "station {id} {}",
                hint.unwrap_or(format!("is not in region {}", region.state().name))
            ),
        );
    }
}

pub(crate) fn named_lodging<'r>(
    region: &'r Region<'_>,
    faults: &mut Faults,
    field: &str,
    reference: &str,
) -> Option<&'r Lodging> {
    let lodging = region.layout().find_lodging(reference);
    faults.require(
        lodging.is_some(),
        field,
        format_args!("lodging {reference} is not in region {}", region.state().name),
    );
    lodging
}

pub(crate) fn named_roster<'r>(
    region: &'r Region<'_>,
    faults: &mut Faults,
    field: &str,
    reference: &str,
) -> Option<&'r Roster> {
    let roster = region.layout().find_roster(reference);
    faults.require(
        roster.is_some(),
        field,
        format_args!("roster {reference} is not in region {}", region.state().name),
    );
    roster
}

/// Lodging is stored by id, so that it can be renamed.
pub(crate) fn pin_lodging(region: &Region<'_>, place: &mut Place) {
    if let Place::Lodging { lodging_id } = place
        && let Some(lodging) = region.layout().find_lodging(lodging_id)
    {
        *lodging_id = lodging.id.to_string();
    }
}

/// Checks a schedule's places against this region, and returns it as it is to be stored.
pub(crate) fn localise(
    region: &Region<'_>,
    faults: &mut Faults,
    field: &str,
    schedule: &Arc<Schedule>,
) -> Timetable {
    faults.at(field, |faults| {
        schedule.check_places(faults, |faults, place| check_place(region, faults, place))
    });
    let mut schedule = schedule.clone();
    if schedule.places().any(|place| matches!(place, Place::Lodging { .. })) {
        Arc::make_mut(&mut schedule)
            .blocks_mut()
            .flat_map(|block| &mut block.place)
            .for_each(|place| pin_lodging(region, place));
    }
    Timetable::new(schedule)
}
