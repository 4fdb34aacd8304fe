use std::collections::BTreeMap;
use std::sync::Arc;

use crate::data::{Calendar, Flags, Lodging, LodgingId, Occasion, RegionId, Roster, RosterId};
use crate::{Error, Result, Time};

/// A region's own row.
#[derive(Clone, Debug, PartialEq)]
pub struct RegionState {
    pub id: RegionId,
    pub name: String,
    pub display_name: Option<String>,
    pub paused: bool,
    /// The time of the last thing that happened in it.
    pub time: Time,
    /// How many ids it has given out.
    pub serial: i64,
    /// NPCs that are not dead for good or retired.
    pub population: u32,
    pub alarm: Alarm,
    pub calendar: Option<Arc<Calendar>>,
    pub flags: Flags,
    /// `None` until its first spec is applied.
    pub version: Option<i64>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Alarm {
    pub police_deaths: Vec<Time>,
    pub raised_until: Option<Time>,
}

/// A region's rosters and lodging, which change rarely.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Layout {
    pub rosters: BTreeMap<RosterId, Roster>,
    pub lodgings: BTreeMap<LodgingId, Lodging>,
    roster_refs: BTreeMap<String, RosterId>,
    lodging_names: BTreeMap<String, LodgingId>,
}

impl RegionState {
    pub fn new(id: RegionId, name: &str, time: Time) -> Self {
        let (name, alarm) = (name.to_owned(), Alarm::default());
        Self {
            id,
            name,
            display_name: None,
            paused: false,
            time,
            serial: 0,
            population: 0,
            alarm,
            calendar: None,
            flags: Flags::default(),
            version: None,
        }
    }

    pub fn is_built(&self) -> bool {
        self.version.is_some()
    }

    /// What decides the day of an NPC with these flags of its own.
    pub fn occasion(&self, own_flags: &Flags) -> Occasion {
        Occasion { calendar: self.calendar.clone(), flags: [self.flags.clone(), own_flags.clone()] }
    }

    pub fn etag(&self) -> String {
        self.version.unwrap_or_default().to_string()
    }
}

impl Layout {
    pub fn put_roster(&mut self, roster: Roster) {
        self.remove_roster(roster.id);
        self.roster_refs.insert(roster.bang_roster_ref.clone(), roster.id);
        self.rosters.insert(roster.id, roster);
    }

    pub fn put_lodging(&mut self, lodging: Lodging) {
        self.remove_lodging(lodging.id);
        self.lodging_names.insert(lodging.name.clone(), lodging.id);
        self.lodgings.insert(lodging.id, lodging);
    }

    pub fn remove_roster(&mut self, id: RosterId) {
        self.rosters.remove(&id).and_then(|roster| self.roster_refs.remove(&roster.bang_roster_ref));
    }

    pub fn remove_lodging(&mut self, id: LodgingId) {
        self.lodgings.remove(&id).and_then(|lodging| self.lodging_names.remove(&lodging.name));
    }

    pub fn roster(&self, id: RosterId) -> Result<&Roster> {
        self.rosters.get(&id).ok_or_else(|| Error::not_found("roster", id))
    }

    pub fn lodging(&self, id: LodgingId) -> Result<&Lodging> {
        self.lodgings.get(&id).ok_or_else(|| Error::not_found("lodging", id))
    }

    /// By `bang_roster_ref` or id.
    pub fn find_roster(&self, reference: &str) -> Option<&Roster> {
        self.rosters.get(&self.roster_refs.get(reference).copied().or_else(|| reference.parse().ok())?)
    }

    /// By name or id.
    pub fn find_lodging(&self, reference: &str) -> Option<&Lodging> {
        self.lodgings.get(&self.lodging_names.get(reference).copied().or_else(|| reference.parse().ok())?)
    }
}
