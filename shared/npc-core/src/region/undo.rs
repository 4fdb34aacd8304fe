//! Takes back a step that fails halfway.

use std::sync::Arc;

use super::people::Entry;
use crate::data::{Engagement, EngagementId, Npc, NpcId, RosterId, Vacancy};
use crate::{Region, Result};

/// Something as it was before a change.
#[derive(Clone)]
pub(super) enum Earlier {
    /// Without its record.
    Entry(NpcId, Box<Entry>),
    Record(Arc<Npc>),
    Vacancy(RosterId, u32, Option<Box<Vacancy>>),
    Engagement(EngagementId, Option<Box<Engagement>>),
}

#[derive(Clone, Default)]
pub(super) struct UndoLog {
    changes: Vec<Earlier>,
    /// Where in `changes` each attempt that is under way began.
    attempts: Vec<usize>,
}

impl UndoLog {
    /// Outside an attempt nothing is noted, or cloned.
    pub fn note(&mut self, earlier: impl FnOnce() -> Earlier) {
        if !self.attempts.is_empty() {
            self.changes.push(earlier());
        }
    }

    pub fn note_entry(&mut self, id: NpcId, entry: &Entry) {
        let Some(&start) = self.attempts.last() else { return };
        if !matches!(self.changes[start..].last(), Some(Earlier::Entry(last, _)) if *last == id) {
            self.changes.push(Earlier::Entry(id, Box::new(Entry { record: None, ..entry.clone() })));
        }
    }
}

impl Region<'_> {
    /// Runs a step, and leaves no trace of it if it fails. The step may change NPCs, seats and
    /// engagements, but not add or remove an NPC, or change the map or layout.
    pub(crate) fn attempt(&mut self, step: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        let (start, told, population) = (self.undo.changes.len(), self.events_told(), self.state.population);
        self.undo.attempts.push(start);
        let outcome = step(self);
        self.undo.attempts.pop();
        if outcome.is_err() {
            self.undo
                .changes
                .split_off(start)
                .into_iter()
                .rev()
                .try_for_each(|earlier| self.restore(earlier))?;
            self.journal.events.truncate(told);
            self.state.population = population;
        }
        if self.undo.attempts.is_empty() {
            self.undo.changes.clear();
        }
        outcome
    }

    fn restore(&mut self, earlier: Earlier) -> Result<()> {
        match earlier {
            Earlier::Entry(id, earlier) => {
                let entry = self.people.entry_mut(id)?;
                *entry = Entry { record: entry.record.take(), ..*earlier };
            }
            Earlier::Record(earlier) => self.people.edit(earlier.id, |npc| npc.clone_from(&earlier))?,
            Earlier::Vacancy(roster, seat, earlier) => {
                _ = self.set_vacancy(roster, seat, earlier.map(|it| *it))
            }
            Earlier::Engagement(id, earlier) => _ = self.set_engagement(id, earlier.map(|it| *it)),
        }
        Ok(())
    }
}
