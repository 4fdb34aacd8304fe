//! Looks up what an input names in the region, and says what is not there.

use std::sync::Arc;

use crate::data::{Flags, Lodging, Place, Roster, Route, Schedule, SectorId, Timetable};
use crate::{Fault, Faults, Region};

const NOT_IN_REGION: &str = " is not in region ";

pub(crate) fn check_sector(region: &Region<'_>, faults: &mut Faults, field: &str, sector: SectorId) {
    faults.require(
        region.map().contains(sector),
        field,
        format_args!("sector {sector} is not in region {}", region.state().name),
    );
}

fn missing<'n>(
    region: &Region<'_>,
    faults: &mut Faults,
    field: &str,
    what: &str,
    name: &str,
    names: impl Iterator<Item = &'n str>,
) {
    let hint = faults.hint(name, names);
    faults.add(field, format_args!("{what} {name}{NOT_IN_REGION}{}{hint}", region.state().name));
}

/// The name that a fault of this module says is not there.
pub(crate) fn name_missed_by(fault: &Fault) -> Option<&str> {
    Some(fault.problem.split_once(NOT_IN_REGION)?.0.split_once(' ')?.1)
}

fn named_sector(region: &Region<'_>, faults: &mut Faults, field: &str, name: &str) -> Option<SectorId> {
    let sector = region.map().find_sector(name);
    if sector.is_none() {
        missing(region, faults, field, "sector", name, region.map().names());
    }
    sector
}

pub(crate) fn check_station(region: &Region<'_>, faults: &mut Faults, id: &str) {
    let map = region.map();
    match (map.station(id), map.stations_named(id).next()) {
        (Some(_), _) => {}
        (None, Some(station)) => {
            faults.add("station_id", format_args!("station {id} goes by its id, {}", station.station_id))
        }
        (None, None) => missing(
            region,
            faults,
            "station_id",
            "station",
            id,
            map.stations().iter().map(|it| it.station_id.as_str()),
        ),
    }
}

pub(crate) fn named_lodging<'r>(
    region: &'r Region<'_>,
    faults: &mut Faults,
    field: &str,
    reference: &str,
) -> Option<&'r Lodging> {
    let lodging = region.layout().find_lodging(reference);
    if lodging.is_none() {
        missing(
            region,
            faults,
            field,
            "lodging",
            reference,
            region.layout().lodgings.values().map(|it| it.name.as_str()),
        );
    }
    lodging
}

pub(crate) fn named_roster<'r>(
    region: &'r Region<'_>,
    faults: &mut Faults,
    field: &str,
    reference: &str,
) -> Option<&'r Roster> {
    let roster = region.layout().find_roster(reference);
    if roster.is_none() {
        missing(
            region,
            faults,
            field,
            "roster",
            reference,
            region.layout().rosters.values().map(|it| it.bang_roster_ref.as_str()),
        );
    }
    roster
}

/// The sector, station or lodging of this name. Several will do if they are in one sector.
fn named_place(region: &Region<'_>, faults: &mut Faults, name: &str) -> Option<Place> {
    let (map, layout) = (region.map(), region.layout());
    let sector = map.find_sector(name).map(|sector_id| ("a sector", sector_id, Place::Sector { sector_id }));
    let stations = map.station(name).into_iter().chain(map.stations_named(name));
    let stations =
        stations.map(|it| ("a station", it.sector_id, Place::Station { station_id: it.station_id.clone() }));
    let lodging = layout
        .find_lodging(name)
        .map(|it| ("a lodging", it.sector_id, Place::Lodging { lodging_id: it.id.to_string() }));
    let mut found = sector.into_iter().chain(stations).chain(lodging);
    let Some((kind, sector, place)) = found.next() else {
        let stations = map.stations().iter().flat_map(|station| [station.station_id.as_str(), &station.name]);
        missing(
            region,
            faults,
            "at",
            "place",
            name,
            map.names().chain(stations).chain(layout.lodgings.values().map(|it| it.name.as_str())),
        );
        return None;
    };
    if let Some((other_kind, elsewhere, _)) = found.find(|(_, other, _)| *other != sector) {
        let (here, there) = (map.label(sector), map.label(elsewhere));
        faults.add("at", format_args!("{name} is two places: {kind} in {here}, and {other_kind} in {there}; rename one, or use location_type"));
    }
    Some(place)
}

/// Checks a route, and returns it by ids if it was not.
pub(crate) fn resolve_route(region: &Region<'_>, faults: &mut Faults, route: &Route) -> Option<Route> {
    faults.list("sectors", &route.sectors, usize::MAX, |faults, sector| {
        check_sector(region, faults, "", *sector)
    });
    let mut sectors = Vec::new();
    faults.list("sector_names", &route.sector_names, usize::MAX, |faults, name| {
        sectors.extend(named_sector(region, faults, "", name))
    });
    (!sectors.is_empty()).then(|| Route { sectors, sector_names: Vec::new(), ..route.clone() })
}

/// Checks a place, and returns it as it is to be stored, if that differs: by id, so that it can be renamed.
pub(crate) fn resolve_place(region: &Region<'_>, faults: &mut Faults, place: &Place) -> Option<Place> {
    if let Place::Named(name) = place {
        return named_place(region, faults, name);
    }
    faults.at("location_ref", |faults| match place {
        Place::Sector { sector_id } => {
            check_sector(region, faults, "sector_id", *sector_id);
            None
        }
        Place::Station { station_id } => {
            check_station(region, faults, station_id);
            None
        }
        Place::Lodging { lodging_id } => {
            let id = named_lodging(region, faults, "lodging_id", lodging_id)?.id.to_string();
            (id != *lodging_id).then_some(Place::Lodging { lodging_id: id })
        }
        Place::NamedSector(name) => {
            named_sector(region, faults, "sector_name", name).map(|sector_id| Place::Sector { sector_id })
        }
        Place::PatrolRoute(Some(route)) => {
            resolve_route(region, faults, route).map(|route| Place::PatrolRoute(Some(route)))
        }
        Place::Home | Place::Social | Place::Here | Place::PatrolRoute(None) | Place::Named(_) => None,
    })
}

/// Checks a schedule's places and seasons against this region, and returns it as it is to be stored.
pub(crate) fn resolve_schedule(
    region: &Region<'_>,
    faults: &mut Faults,
    field: &str,
    schedule: &Arc<Schedule>,
) -> Timetable {
    let mut resolved = Vec::new();
    faults.at(field, |faults| {
        schedule.check_places(faults, |faults, place| resolved.push(resolve_place(region, faults, place)));
        schedule.check_seasons(faults, &region.state().occasion(&Flags::default()));
    });
    let mut schedule = schedule.clone();
    if resolved.iter().any(Option::is_some) {
        for (place, by_id) in
            Arc::make_mut(&mut schedule).blocks_mut().flat_map(|block| &mut block.place).zip(resolved)
        {
            if let Some(by_id) = by_id {
                *place = by_id;
            }
        }
    }
    Timetable::new(schedule)
}
