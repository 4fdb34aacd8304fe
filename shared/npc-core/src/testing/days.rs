//! Short ways to write schedules and orders.

use super::*;

pub fn schedule(blocks: impl IntoIterator<Item = Block>) -> Schedule {
    Schedule::of(blocks.into_iter().collect())
}

impl Schedule {
    /// Adds a variant after those that it has.
    pub(crate) fn unless(self, name: &str, when: Condition, blocks: impl IntoIterator<Item = Block>) -> Self {
        self.but(|it| it.variants.push(Variant { name: name.into(), when, blocks: Vec::from_iter(blocks) }))
    }

    pub(crate) fn in_zone(self, zone: &str) -> Self {
        Self { timezone: zone.parse().unwrap(), ..self }
    }

    pub(crate) fn offset_by(self, shift_offset_hours: i32) -> Self {
        Self { shift_offset_hours, ..self }
    }

    /// 0 is Monday.
    pub(crate) fn on_weekday(self, weekday: u32, blocks: impl IntoIterator<Item = Block>) -> Self {
        self.but(|it| it.weekly_overrides.push(WeeklyOverride { weekday, blocks: Vec::from_iter(blocks) }))
    }

    pub(crate) fn cycling(self, cycle_days: u32, days: impl IntoIterator<Item = (u32, Vec<Block>)>) -> Self {
        Self { route_cycle: Some(RouteCycle { cycle_days, days: days.into_iter().collect() }), ..self }
    }
}

pub fn minute(text: &str) -> u32 {
    ((at(text) - at("00:00")).millis() / 60_000) as u32
}

pub fn block_of_minutes(
    start_minute: u32,
    end_minute: u32,
    activity: Activity,
    place: Option<Place>,
) -> Block {
    Block::new(start_minute, Some(end_minute), activity, place)
}

pub fn block_at(start: &str, end: &str, activity: Activity, place: Place) -> Block {
    block_of_minutes(minute(start), minute(end), activity, Some(place))
}

/// A block that names no place.
pub fn spend(start: &str, end: &str, activity: Activity) -> Block {
    block_of_minutes(minute(start), minute(end), activity, None)
}

pub fn block(start: &str, end: &str, activity: Activity, sector: i32) -> Block {
    block_at(start, end, activity, in_sector(sector))
}

pub fn all_day(activity: Activity, sector: i32) -> Block {
    block("00:00", "24:00", activity, sector)
}

pub fn patrol(start: &str, end: &str, waypoints: &[i32]) -> Block {
    block_at(start, end, Patrol, Place::PatrolRoute(Some(route(waypoints))))
}

/// With 10 minutes at each waypoint.
pub fn route(waypoints: &[i32]) -> Route {
    Route::through(ids(waypoints))
}

pub fn in_sector(sector: i32) -> Place {
    Place::Sector { sector_id: SectorId(sector) }
}

pub fn at_station(id: &str) -> Place {
    Place::Station { station_id: id.into() }
}

pub fn at_lodging(name: &str) -> Place {
    Place::Lodging { lodging_id: name.into() }
}

impl Block {
    pub(crate) fn labelled(self, label: &str) -> Self {
        Self { label: Some(label.into()), ..self }
    }

    pub(crate) fn arriving_on_time(self) -> Self {
        Self { arrive_by: true, ..self }
    }

    pub(crate) fn open_ended(self) -> Self {
        Self { end_minute: None, ..self }
    }
}

/// A block with no end, and no place.
pub fn from(start: &str, activity: Activity) -> Block {
    spend(start, start, activity).open_ended()
}

impl Route {
    pub(crate) fn waiting(self, minutes_per_sector: u32) -> Self {
        Self { minutes_per_sector, ..self }
    }

    pub(crate) fn with_waits(self, waits: &[u32]) -> Self {
        Self { waits: waits.to_vec(), ..self }
    }

    pub(crate) fn flown_together(self) -> Self {
        Self { together: true, ..self }
    }
}

/// Holds while all these flags are set.
pub fn when_set(flags: &[&str]) -> Condition {
    Condition { flags: texts(flags), ..Condition::default() }
}

pub fn order(starts: &str, ends: &str, activity: Activity, sector: i32) -> DirectiveSpec {
    DirectiveSpec {
        activity: Some(activity),
        place: Some(in_sector(sector)),
        starts_at: Some(at(starts)),
        ends_at: Some(at(ends)),
        ..DirectiveSpec::default()
    }
}

/// An order that starts when it is given.
pub fn errand(length: &str, activity: Activity, sector: i32) -> DirectiveSpec {
    DirectiveSpec { activity: Some(activity), place: Some(in_sector(sector)), ..hold(length) }
}

/// An order to stay where it is, as it is.
pub fn hold(length: &str) -> DirectiveSpec {
    DirectiveSpec { place: Some(Place::Here), duration: Some(span(length)), ..DirectiveSpec::default() }
}

impl DirectiveSpec {
    pub(crate) fn starting(self, time: &str) -> Self {
        Self { starts_at: Some(at(time)), ..self }
    }

    pub(crate) fn keyed(self, key: &str) -> Self {
        Self { key: Some(key.into()), ..self }
    }

    pub(crate) fn ranked(self, priority: i32) -> Self {
        Self { priority, ..self }
    }
}
