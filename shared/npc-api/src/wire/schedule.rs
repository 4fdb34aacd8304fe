use npc_core::{
    Block, Calendar, Condition, DEFAULT_MINUTES_PER_SECTOR, Directive, DirectiveSpec, Faults, LocationType,
    Place, Result, Route, RouteCycle, Schedule, Season, Slot, Time, Timetable, Variant, WeeklyOverride, Zone,
};

use super::scalar::Ready;
use super::{FromWire, ToWire, Unset, both_ways, from_wire, to_wire, when_absent};
use crate::{field, v1};

both_ways!(WeeklyOverride <=> WeeklyOverride { weekday, blocks });
when_absent!(true: Schedule => Schedule, Directive => DirectiveSpec);
when_absent!(false: Condition => Condition);
both_ways!(Variant <=> Variant { name, when, blocks });
both_ways!(Condition <=> Condition { flags, not_flags, seasons, days, weekdays });
both_ways!(Season <=> Season { name, days });
to_wire!(Calendar => Calendar, |it| { seasons; starts_on: Ready(it.starts_on.to_string()) });

impl FromWire<v1::Calendar> for Calendar {
    fn from_wire(wire: &v1::Calendar, faults: &mut Faults) -> Self {
        let start =
            wire.starts_on.parse::<Time>().ok().filter(|_| wire.starts_on.len() == "2030-01-07".len());
        faults.require(start.is_some(), "starts_on", "must be a date, like 2030-01-07");
        Self {
            starts_on: start.unwrap_or_default().utc().date_naive(),
            seasons: field!(faults, wire, seasons),
        }
    }
}

to_wire!(Schedule => Schedule, |it| { shift_offset_hours, blocks, weekly_overrides, route_cycle, variants; timezone: Ready(it.timezone.name().to_owned()) });

impl ToWire<Option<v1::Schedule>> for Timetable {
    fn to_wire(&self) -> Option<v1::Schedule> {
        Some(v1::Schedule { shift_offset_hours: self.shift_offset_hours(), ..self.schedule().to_wire() })
    }
}

impl FromWire<v1::Schedule> for Schedule {
    fn from_wire(wire: &v1::Schedule, faults: &mut Faults) -> Self {
        let zone = Some(&wire.timezone).filter(|name| !name.is_empty()).map(|name| name.parse::<Zone>());
        if let Some(Err(problem)) = zone {
            faults.add("timezone", problem);
        }
        Self {
            timezone: zone.and_then(Result::ok).unwrap_or_default(),
            shift_offset_hours: wire.shift_offset_hours,
            blocks: field!(faults, wire, blocks),
            weekly_overrides: field!(faults, wire, weekly_overrides),
            route_cycle: field!(faults, wire, route_cycle),
            variants: field!(faults, wire, variants),
        }
    }
}

to_wire!(RouteCycle => RouteCycle, |it| {
    cycle_days;
    days: Ready(it.days.iter().map(|(day, blocks)| (*day as i32, v1::CycleDay { blocks: blocks.to_wire() })).collect()),
});

impl FromWire<v1::RouteCycle> for RouteCycle {
    fn from_wire(wire: &v1::RouteCycle, faults: &mut Faults) -> Self {
        let cycle_days = field!(faults, wire, cycle_days);
        let day = |(index, day): (&i32, &v1::CycleDay)| {
            faults.at(&format!("days.{index}"), |faults| {
                (u32::from_wire(index, faults), Vec::from_wire(&day.blocks, faults))
            })
        };
        Self { cycle_days, days: wire.days.iter().map(day).collect() }
    }
}

to_wire!(Block => Block, |it| {
    start_minute, end_minute, activity, label, arrive_by;
    at: Ready(place_name(it.place.as_ref())),
    location_type: it.place.as_ref().and_then(location_type),
    location_ref: Ready(it.place.as_ref().and_then(location_ref)),
});

impl FromWire<v1::Block> for Block {
    fn from_wire(wire: &v1::Block, faults: &mut Faults) -> Self {
        // A time that cannot be read is replaced by one that fails in the same field, and overlaps nothing.
        let mut minute = |field, wire: &Option<i32>| {
            let minute = faults.at(field, |faults| u32::from_wire(wire, faults));
            if wire.is_some_and(|wire| wire >= 0) { minute } else { u32::MAX }
        };
        let (start_minute, end_minute) = (
            minute("start_minute", &wire.start_minute),
            wire.end_minute.map(|_| minute("end_minute", &wire.end_minute)),
        );
        Self {
            start_minute,
            end_minute,
            activity: field!(faults, wire, activity),
            place: place(faults, &wire.at, wire.location_type, &wire.location_ref),
            label: field!(faults, wire, label),
            arrive_by: wire.arrive_by,
        }
    }
}

to_wire!(Slot<'_> => PlannedBlock, |it| {
    start, end;
    activity: it.activity(),
    label: it.label().cloned(),
    variant: it.variant.map(|variant| variant.name.clone()),
    at: Ready(place_name(it.place())),
    location_type: it.place().and_then(location_type),
    location_ref: Ready(it.place().and_then(location_ref)),
});

to_wire!(Directive => Directive, |it| {
    activity, starts_at, ends_at, reason, roster_id, key, priority, label, reserved;
    duration: Unset,
    at: Unset,
    location_type: location_type(&it.place),
    location_ref: Ready(location_ref(&it.place)),
});

impl FromWire<v1::Directive> for DirectiveSpec {
    fn from_wire(wire: &v1::Directive, faults: &mut Faults) -> Self {
        let before = faults.count();
        let spec = Self {
            activity: field!(faults, wire, activity),
            place: place(faults, &wire.at, wire.location_type, &wire.location_ref),
            starts_at: field!(faults, wire, starts_at),
            ends_at: field!(faults, wire, ends_at),
            duration: field!(faults, wire, duration),
            reason: field!(faults, wire, reason),
            key: field!(faults, wire, key),
            priority: wire.priority,
            label: field!(faults, wire, label),
            reserved: wire.reserved,
        };
        if faults.count() > before {
            spec.check(faults);
        }
        spec
    }
}

to_wire!(DirectiveSpec => Directive, |it| {
    activity, starts_at, ends_at, duration, reason, key, priority, label, reserved;
    roster_id: Unset,
    at: Ready(place_name(it.place.as_ref())),
    location_type: it.place.as_ref().and_then(location_type),
    location_ref: Ready(it.place.as_ref().and_then(location_ref)),
});

impl FromWire<v1::LocationRef> for Route {
    fn from_wire(wire: &v1::LocationRef, faults: &mut Faults) -> Self {
        let minutes: Option<u32> = field!(faults, wire, minutes_per_sector);
        Self {
            sectors: field!(faults, wire, sectors),
            sector_names: field!(faults, wire, sector_names),
            minutes_per_sector: minutes.unwrap_or(DEFAULT_MINUTES_PER_SECTOR),
            waits: field!(faults, wire, waits),
            together: wire.together,
        }
    }
}

fn place_name(place: Option<&Place>) -> String {
    if let Some(Place::Named(name)) = place { name.clone() } else { String::new() }
}

fn location_type(place: &Place) -> Option<LocationType> {
    Some(match place {
        Place::Home => LocationType::Home,
        Place::Sector { .. } | Place::NamedSector(_) => LocationType::Sector,
        Place::Station { .. } => LocationType::Station,
        Place::Lodging { .. } => LocationType::Lodging,
        Place::PatrolRoute(_) => LocationType::PatrolRoute,
        Place::Social => LocationType::Social,
        Place::Here => LocationType::Here,
        Place::Named(_) => return None,
    })
}

fn location_ref(place: &Place) -> Option<v1::LocationRef> {
    let blank = v1::LocationRef::default;
    match place {
        Place::Home | Place::Social | Place::Here | Place::Named(_) | Place::PatrolRoute(None) => None,
        Place::NamedSector(name) => Some(v1::LocationRef { sector_name: name.clone(), ..blank() }),
        Place::Sector { sector_id } => Some(v1::LocationRef { sector_id: sector_id.to_wire(), ..blank() }),
        Place::Station { station_id } => Some(v1::LocationRef { station_id: station_id.clone(), ..blank() }),
        Place::Lodging { lodging_id } => Some(v1::LocationRef { lodging_id: lodging_id.clone(), ..blank() }),
        Place::PatrolRoute(Some(Route { sectors, sector_names, minutes_per_sector, waits, together })) => {
            Some(v1::LocationRef {
                sectors: sectors.to_wire(),
                sector_names: sector_names.clone(),
                waits: waits.to_wire(),
                together: *together,
                minutes_per_sector: minutes_per_sector.to_wire(),
                ..blank()
            })
        }
    }
}

fn place(
    faults: &mut Faults,
    at: &String,
    location_type: i32,
    location_ref: &Option<v1::LocationRef>,
) -> Option<Place> {
    if let Some(name) = faults.at("at", |faults| Option::from_wire(at, faults)) {
        faults.require(
            location_type == 0 && location_ref.is_none(),
            "at",
            "cannot be set together with location_type or location_ref",
        );
        return Some(Place::Named(name));
    }
    let kind: Option<LocationType> =
        faults.at("location_type", |faults| FromWire::from_wire(&location_type, faults));
    let given = location_ref.clone().unwrap_or_default();
    faults.at("location_ref", |faults| {
        let is = |wanted| kind == Some(wanted);
        for (field, is_set, needs) in [
            ("sector_id", given.sector_id.is_some(), LocationType::Sector),
            ("sector_name", !given.sector_name.is_empty(), LocationType::Sector),
            ("sector_names", !given.sector_names.is_empty(), LocationType::PatrolRoute),
            ("waits", !given.waits.is_empty(), LocationType::PatrolRoute),
            ("together", given.together, LocationType::PatrolRoute),
            ("station_id", !given.station_id.is_empty(), LocationType::Station),
            ("lodging_id", !given.lodging_id.is_empty(), LocationType::Lodging),
            ("sectors", !given.sectors.is_empty(), LocationType::PatrolRoute),
            ("minutes_per_sector", given.minutes_per_sector.is_some(), LocationType::PatrolRoute),
        ] {
            faults.require(!is_set || is(needs), field, format_args!("needs the location_type {needs}"));
        }
        Some(match kind? {
            LocationType::Home => Place::Home,
            LocationType::Social => Place::Social,
            LocationType::Here => Place::Here,
            LocationType::Sector if !given.sector_name.is_empty() => {
                faults.require(
                    given.sector_id.is_none(),
                    "sector_name",
                    "cannot be set together with sector_id",
                );
                Place::NamedSector(field!(faults, given, sector_name))
            }
            LocationType::Sector => Place::Sector { sector_id: field!(faults, given, sector_id) },
            LocationType::Station => Place::Station { station_id: field!(faults, given, station_id) },
            LocationType::Lodging => Place::Lodging { lodging_id: field!(faults, given, lodging_id) },
            LocationType::PatrolRoute => Place::PatrolRoute(FromWire::from_wire(location_ref, faults)),
        })
    })
}
