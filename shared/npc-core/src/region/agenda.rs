//! The one order in which everything that is due in a region happens.

use super::undo::Earlier;
use crate::data::{Claim, Engagement, EngagementId, EngagementState, Motion, NpcId, RosterId, Vacancy};
use crate::{Found, Region, Result, Time};

/// Ties in time go by kind, in this order, then by id.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Chore {
    /// Before NPCs, so that those it frees can take up a block that starts at the same time.
    EndLease(EngagementId),
    Npc(NpcId),
    FillSeat(RosterId, u32),
    /// Last, so that it sees who has just come on duty. The number is the request's age.
    RetryRequest(i64, EngagementId),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Due {
    pub at: Time,
    pub chore: Chore,
}

impl Due {
    pub fn npc(id: NpcId, motion: &Motion) -> Option<Self> {
        motion.due_at().map(|at| Self { at, chore: Chore::Npc(id) })
    }
}

impl Vacancy {
    pub fn due(&self) -> Option<Due> {
        let Claim::DueAt(at) = self.claim else { return None };
        Some(Due { at, chore: Chore::FillSeat(self.roster_id, self.seat) })
    }
}

impl Engagement {
    pub fn due(&self) -> Option<Due> {
        let waits = self.state == EngagementState::Waiting;
        let chore = if waits { Chore::RetryRequest(self.serial, self.id) } else { Chore::EndLease(self.id) };
        self.due_at.map(|at| Due { at, chore })
    }
}

impl Region<'_> {
    /// The earliest due time among what is loaded.
    pub fn next_due_at(&self) -> Option<Time> {
        self.agenda.first().map(|due| due.at)
    }

    pub(crate) fn next_due(&self) -> Option<Due> {
        self.agenda.first().copied()
    }

    /// Moves on to a chore's time. `sees_whole_instant` says that all who have a boundary then are loaded.
    pub(crate) fn begin_chore(&mut self, at: Time, sees_whole_instant: bool) {
        self.state.time = self.state.time.max(at);
        self.clock = self.state.time;
        self.journal.sees_whole_instant = sees_whole_instant;
    }

    pub(super) fn reschedule(&mut self, old: Option<Due>, new: Option<Due>) {
        if old != new {
            old.iter().for_each(|due| _ = self.agenda.remove(due));
            self.agenda.extend(new);
        }
    }

    pub(super) fn set_vacancy(
        &mut self,
        roster: RosterId,
        seat: u32,
        vacancy: Option<Vacancy>,
    ) -> Option<Vacancy> {
        let due = vacancy.as_ref().and_then(Vacancy::due);
        let old = self.vacancies.put((roster, seat), vacancy);
        self.reschedule(old.as_ref().and_then(Vacancy::due), due);
        old
    }

    pub(super) fn set_engagement(
        &mut self,
        id: EngagementId,
        engagement: Option<Engagement>,
    ) -> Option<Engagement> {
        let due = engagement.as_ref().and_then(Engagement::due);
        let old = self.engagements.put(id, engagement);
        self.reschedule(old.as_ref().and_then(Engagement::due), due);
        old
    }

    pub(crate) fn put_vacancy(&mut self, vacancy: Vacancy) {
        let (roster, seat) = (vacancy.roster_id, vacancy.seat);
        let old = self.set_vacancy(roster, seat, Some(vacancy));
        self.undo.note(|| Earlier::Vacancy(roster, seat, old.map(Box::new)));
    }

    pub(crate) fn close_vacancy(&mut self, roster: RosterId, seat: u32) -> Result<Option<Vacancy>> {
        if self.vacancy(roster, seat)?.is_none() {
            return Ok(None);
        }
        let old = self.set_vacancy(roster, seat, None);
        self.undo.note(|| Earlier::Vacancy(roster, seat, old.clone().map(Box::new)));
        Ok(old)
    }

    pub(crate) fn put_engagement(&mut self, engagement: Engagement) {
        let id = engagement.id;
        let old = self.set_engagement(id, Some(engagement));
        self.undo.note(|| Earlier::Engagement(id, old.map(Box::new)));
    }

    /// Takes in stored rows. Whatever the rules have changed since stays as it is.
    pub fn load(&mut self, found: Found) {
        for (id, motion, record) in found.npcs {
            let due = Due::npc(id, &motion);
            if self.people.load(id, motion, record) {
                self.agenda.extend(due);
            }
        }
        for vacancy in found.vacancies {
            let due = vacancy.due();
            if self.vacancies.load((vacancy.roster_id, vacancy.seat), vacancy) {
                self.agenda.extend(due);
            }
        }
        for engagement in found.engagements {
            let due = engagement.due();
            if self.engagements.load(engagement.id, engagement) {
                self.agenda.extend(due);
            }
        }
    }
}
