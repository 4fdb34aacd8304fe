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
mod undo;

use std::collections::BTreeSet;
use std::hash::Hash;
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
    Diary, Engagement, EngagementId, Layout, Lodging, LodgingId, Map, Npc, RegionId, RegionState, Roster,
    RosterId, Settings, Vacancy, next_version,
};

/// Its fields are private to this module, so rules can only read what is loaded, and only change
/// things in ways that get stored and told.
#[derive(Clone)]
pub struct Region<'s> {
    state: RegionState,
    clock: Time,
    settings: Settings,
    map: Arc<Map>,
    layout: Arc<Layout>,
    people: People,
    vacancies: Table<(RosterId, u32), Vacancy>,
    engagements: Table<EngagementId, Engagement>,
    agenda: BTreeSet<Due>,
    journal: journal::Journal,
    undo: undo::UndoLog,
    source: Option<&'s dyn Source>,
    fetched: FxHashSet<Want>,
    stored_residents: FxHashMap<LodgingId, u32>,
}

impl<'s> Region<'s> {
    /// A region that has nothing in it yet, and so needs no source.
    pub fn empty(state: RegionState, settings: Settings) -> Self {
        Self {
            clock: state.time,
            undo: undo::UndoLog::default(),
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

    /// How far the region has been lived. Schedules go by this.
    pub fn now(&self) -> Time {
        self.state.time
    }

    /// What anything that starts now is dated and timed by. In a call it is the world's clock, which
    /// is ahead of [`Self::now`] while the region is paused or lags. In a chore it is the chore's time.
    pub fn clock(&self) -> Time {
        self.clock
    }

    /// The region's own time moves up to the clock's, but not past work that is still to be applied.
    pub fn begin_command(&mut self, clock: Time, next_due_at: Option<Time>) {
        self.state.time = self.state.time.max(next_due_at.map_or(clock, |due| due.min(clock)));
        self.clock = clock.max(self.state.time);
    }

    /// `description` tells the new thing from any other that could have been made in its place.
    pub(crate) fn next_id<Id: From<Uuid>>(&mut self, description: &impl Hash) -> Id {
        self.state.serial += 1;
        // A region's first spec gives the same ids whenever it is applied.
        let made_at = self.state.is_built().then_some(self.clock);
        self.state.id.child(self.state.serial, &(description, made_at)).into()
    }

    /// A number that is higher than any before it.
    pub(crate) fn next_serial(&mut self) -> i64 {
        self.state.serial += 1;
        self.state.serial
    }

    /// An NPC's schedule as it reads today, under the region's calendar and the flags.
    pub fn diary<'n>(&self, npc: &'n Npc) -> Diary<'n> {
        npc.daily_schedule.diary(self.state.occasion(&npc.flags))
    }

    /// Gives the region a new version, after a change to its row or its map.
    pub(crate) fn revise(&mut self) {
        let RegionState { id, display_name, paused, calendar, flags, version, .. } = &self.state;
        let content =
            (id, display_name, paused, calendar, flags, self.journal.map_changed.then_some(&self.map));
        self.state.version = Some(next_version(version.unwrap_or_default(), &content));
    }

    pub(crate) fn set_map(&mut self, map: Map) {
        self.map = Arc::new(map);
        self.journal.map_changed = true;
    }

    /// Stores a roster under a new version, or removes it.
    pub(crate) fn put_roster(&mut self, id: RosterId, roster: Option<Roster>) {
        self.journal.rosters.insert(id);
        let layout = Arc::make_mut(&mut self.layout);
        match roster {
            Some(roster) => {
                layout.put_roster(Roster { version: next_version(roster.version, &roster), ..roster })
            }
            None => layout.remove_roster(id),
        }
    }

    /// Stores a lodging under a new version, or removes it.
    pub(crate) fn put_lodging(&mut self, id: LodgingId, lodging: Option<Lodging>) {
        self.journal.lodgings.insert(id);
        let layout = Arc::make_mut(&mut self.layout);
        match lodging {
            Some(lodging) => {
                layout.put_lodging(Lodging { version: next_version(lodging.version, &lodging), ..lodging })
            }
            None => layout.remove_lodging(id),
        }
    }
}
