//! A region while rules run on it.
//!
//! In memory a [`Region`] holds everything. Inside a transaction it holds only what the rules have
//! asked for, and asks its [`Source`] for the rest, so a rule costs what it touches. Rules cannot
//! tell the two apart. A command that fails may leave the value half changed: whoever runs it
//! throws the value away, as a transaction does.

mod agenda;
mod journal;
mod people;
mod revisions;
mod source;
mod table;

use std::collections::BTreeSet;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};
use uuid::Uuid;

pub use self::agenda::{Chore, Due};
pub use self::journal::Changes;
use self::people::People;
pub use self::revisions::{Revision, Versions};
pub(crate) use self::source::ALL_SEATS;
pub use self::source::{Found, Source, Want};
use self::table::Table;
use crate::Time;
use crate::data::{
    Engagement, EngagementId, Layout, Lodging, LodgingId, Map, RegionId, RegionState, Roster, RosterId,
    Settings, Vacancy,
};

/// Its fields are private to this module, so rules can only read what is loaded, and only change
/// things in ways that get stored and told.
#[derive(Clone)]
pub struct Region<'s> {
    state: RegionState,
    settings: Settings,
    map: Arc<Map>,
    layout: Arc<Layout>,
    people: People,
    vacancies: Table<(RosterId, u32), Vacancy>,
    engagements: Table<EngagementId, Engagement>,
    agenda: BTreeSet<Due>,
    journal: journal::Journal,
    source: Option<&'s dyn Source>,
    fetched: FxHashSet<Want>,
    stored_residents: FxHashMap<LodgingId, u32>,
}

impl<'s> Region<'s> {
    /// A region that has nothing in it yet, and so needs no source.
    pub fn empty(state: RegionState, settings: Settings) -> Self {
        Self {
            state,
            settings,
            map: Arc::default(),
            layout: Arc::default(),
            people: People::default(),
            vacancies: Table::default(),
            engagements: Table::default(),
            agenda: BTreeSet::new(),
            journal: journal::Journal::default(),
            source: None,
            fetched: FxHashSet::default(),
            stored_residents: FxHashMap::default(),
        }
    }

    pub fn stored(
        state: RegionState,
        settings: Settings,
        map: Arc<Map>,
        layout: Arc<Layout>,
        source: &'s dyn Source,
    ) -> Self {
        Self { map, layout, source: Some(source), ..Self::empty(state, settings) }
    }

    pub fn id(&self) -> RegionId {
        self.state.id
    }

    pub fn state(&self) -> &RegionState {
        &self.state
    }

    pub fn map(&self) -> &Arc<Map> {
        &self.map
    }

    pub fn layout(&self) -> &Arc<Layout> {
        &self.layout
    }

    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    pub(crate) fn set_settings(&mut self, settings: Settings) {
        self.settings = settings;
    }

    pub(crate) fn state_mut(&mut self) -> &mut RegionState {
        &mut self.state
    }

    pub fn now(&self) -> Time {
        self.state.time
    }

    /// Moves to the time at which a command takes effect: the clock's, or the oldest unapplied
    /// due time if that is earlier.
    pub fn begin_command(&mut self, clock: Time, next_due_at: Option<Time>) {
        self.state.time = self.state.time.max(next_due_at.map_or(clock, |due| due.min(clock)));
    }

    pub(crate) fn next_id<Id: From<Uuid>>(&mut self) -> Id {
        self.state.serial += 1;
        self.state.id.child(self.state.serial).into()
    }

    pub(crate) fn set_map(&mut self, map: Map) {
        self.map = Arc::new(map);
        self.journal.map_changed = true;
    }

    /// Stores a roster, or removes it.
    pub(crate) fn put_roster(&mut self, id: RosterId, roster: Option<Roster>) {
        self.journal.rosters.insert(id);
        let layout = Arc::make_mut(&mut self.layout);
        match roster {
            Some(roster) => layout.put_roster(roster),
            None => layout.remove_roster(id),
        }
    }

    /// Stores a lodging, or removes it.
    pub(crate) fn put_lodging(&mut self, id: LodgingId, lodging: Option<Lodging>) {
        self.journal.lodgings.insert(id);
        let layout = Arc::make_mut(&mut self.layout);
        match lodging {
            Some(lodging) => layout.put_lodging(lodging),
            None => layout.remove_lodging(id),
        }
    }
}
