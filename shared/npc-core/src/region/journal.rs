//! How rules write. A rule changes NPCs and names what is worth telling; [`Region::settle`] then
//! tells whatever else changed, so no change can go without its event.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::revisions::Originals;
use super::undo::Earlier;
use crate::data::{
    Activity, Death, Engagement, Errand, Event, EventKind, Lodging, LodgingId, Map, Motion, Move, Npc, NpcId,
    RegionState, Roster, RosterId, Story, Timetable, Vacancy,
};
use crate::{Chore, Due, Error, Reason, Region, Result, Time};

#[derive(Clone, Default)]
pub(crate) struct Journal {
    pub events: Vec<Event>,
    pub deaths: Vec<Death>,
    pub deleted: Vec<NpcId>,
    pub rosters: BTreeSet<RosterId>,
    pub lodgings: BTreeSet<LodgingId>,
    pub map_changed: bool,
    pub region_deleted: bool,
    /// Movement is told once, at the end, instead of after each step.
    pub collapsing: bool,
    /// Everyone with a boundary at the present instant is loaded, so a relief need not be searched for.
    pub sees_whole_instant: bool,
    /// Set while an audited command runs.
    pub(super) originals: Option<Box<Originals>>,
    /// The NPCs that the current step has changed.
    step: Vec<NpcId>,
}

/// All that must be stored for a region.
#[derive(Debug)]
pub struct Changes {
    pub state: RegionState,
    /// The earliest due time among what was loaded.
    pub next_due_at: Option<Time>,
    pub region_deleted: bool,
    pub map: Option<Arc<Map>>,
    pub rosters: Vec<Roster>,
    pub deleted_rosters: Vec<RosterId>,
    pub lodgings: Vec<Lodging>,
    pub deleted_lodgings: Vec<LodgingId>,
    pub records: Vec<Arc<Npc>>,
    pub motions: Vec<(NpcId, Motion)>,
    pub deleted_npcs: Vec<NpcId>,
    pub vacancies: Vec<Vacancy>,
    pub closed_vacancies: Vec<(RosterId, u32)>,
    pub engagements: Vec<Engagement>,
    pub deaths: Vec<Death>,
    pub events: Vec<Event>,
}

impl Changes {
    /// Every schedule that its rows and events name.
    pub fn timetables(&self) -> impl Iterator<Item = &Timetable> {
        let told = self.events.iter().filter_map(|event| match event {
            Event::Move(_) => None,
            Event::Story(story) => story.profile.as_ref().map(|profile| &profile.npc),
        });
        let of_npcs = self.records.iter().chain(told).flat_map(|npc| npc.timetables());
        of_npcs.chain(self.rosters.iter().map(|roster| &roster.schedule_template))
    }
}

impl Region<'_> {
    pub(crate) fn motion(&self, id: NpcId) -> Result<&Motion> {
        Ok(&self.people.entry(id)?.motion)
    }

    /// `None` if it is not present.
    pub(crate) fn errand(&self, id: NpcId) -> Result<Option<&Errand>> {
        Ok(self.motion(id)?.errand())
    }

    pub(crate) fn motion_mut(&mut self, id: NpcId) -> Result<&mut Motion> {
        self.remember_npc(id);
        let entry = self.people.entry_mut(id)?;
        self.undo.note_entry(id, entry);
        entry.motion_changed = true;
        if !std::mem::replace(&mut entry.in_step, true) {
            self.journal.step.push(id);
        }
        Ok(&mut entry.motion)
    }

    pub(crate) fn errand_mut(&mut self, id: NpcId) -> Result<&mut Errand> {
        self.motion_mut(id)?.errand_mut().ok_or_else(|| Error::Bug(format!("NPC {id} is not present")))
    }

    pub(crate) fn edit<T>(&mut self, id: NpcId, change: impl FnOnce(&mut Npc) -> T) -> Result<T> {
        let earlier = self.npc(id)?;
        self.motion_mut(id)?;
        self.undo.note(|| Earlier::Record(earlier));
        self.people.edit(id, change)
    }

    pub(crate) fn add_npc(&mut self, npc: Npc, motion: Motion) -> Result<()> {
        let id = npc.id;
        self.state.population += 1;
        self.remember_npc(id);
        self.people.add(npc, motion);
        self.motion_mut(id).map(drop)
    }

    pub(crate) fn remove_npc(&mut self, id: NpcId) -> Result<Motion> {
        self.remember_npc(id);
        let entry = self.people.remove(id)?;
        self.reschedule(entry.queued_at.map(|at| Due { at, chore: Chore::Npc(id) }), None);
        if entry.record.is_some_and(|npc| npc.is_serving()) {
            self.state.population = self.state.population.saturating_sub(1);
        }
        Ok(entry.motion)
    }

    /// Removes an NPC for good.
    pub(crate) fn erase_npc(&mut self, id: NpcId) -> Result<()> {
        self.journal.deleted.push(id);
        self.remove_npc(id).map(drop)
    }

    pub(crate) fn erase(&mut self) {
        self.journal.region_deleted = true;
    }

    /// The NPCs that were erased since the last call, and whether the region was.
    pub(crate) fn take_erased(&mut self) -> (Vec<NpcId>, bool) {
        (std::mem::take(&mut self.journal.deleted), self.journal.region_deleted)
    }

    pub(crate) fn events_told(&self) -> usize {
        self.journal.events.len()
    }

    /// Logs a death, and tells it after the first `events_before` events, ahead of what followed from it.
    pub(crate) fn log_death(&mut self, death: Death, story: Story, events_before: usize) {
        let story = Story { sector: Some(death.sector_id), death: Some(death.clone()), ..story };
        self.journal.events.insert(events_before, story.into());
        self.journal.deaths.push(death);
    }

    /// Tells of a recovery in the rule's own words, in place of those that `settle` would use.
    pub(crate) fn announce_recovery(&mut self, id: NpcId, what: &str) -> Result<()> {
        self.people.entry_mut(id)?.told_stranded = false;
        self.announce(id, EventKind::NpcRecovered, what)
    }

    pub(crate) fn story(&self, kind: EventKind, headline: String) -> Story {
        Story::new(self.clock, kind, headline)
    }

    pub(crate) fn tell(&mut self, story: Story) {
        self.journal.events.push(story.into());
    }

    /// A story that carries the NPC as it is now. `what` completes a sentence that starts with its name.
    pub(crate) fn story_of(
        &mut self,
        id: NpcId,
        kind: EventKind,
        what: impl std::fmt::Display,
    ) -> Result<Story> {
        let profile = self.profile(id)?;
        let entry = self.people.entry_mut(id)?;
        let from_sector = std::mem::replace(&mut entry.told, profile.whereabouts.clone()).sector;
        entry.told_version = None;
        let story = self.story(kind, format!("{} {what}", profile.npc.display_name()));
        let (sector, roster_id) = (profile.whereabouts.sector, profile.npc.roster_id);
        Ok(Story { profile: Some(profile), from_sector, sector, roster_id, ..story })
    }

    pub(crate) fn announce(
        &mut self,
        id: NpcId,
        kind: EventKind,
        what: impl std::fmt::Display,
    ) -> Result<()> {
        let story = self.story_of(id, kind, what)?;
        self.tell(story);
        Ok(())
    }

    /// Ends a step or a command.
    pub(crate) fn settle(&mut self) -> Result<()> {
        let mut step = std::mem::take(&mut self.journal.step);
        for id in step.drain(..) {
            self.settle_npc(id)?;
        }
        self.journal.step = step;
        Ok(())
    }

    fn settle_npc(&mut self, id: NpcId) -> Result<()> {
        let now = self.now();
        let Some(entry) = self.people.entries.get_mut(&id) else { return Ok(()) };
        entry.in_step = false;
        let mut newly_set_aside = false;
        if let Some(npc) = &entry.record {
            entry.motion.deadline = npc.next_deadline().map(|deadline| deadline.max(now));
            // Storing a damaged record puts defaults in it, which an operator must get to see.
            newly_set_aside = entry.record_changed
                && npc.is_serving()
                && npc.damage.is_some()
                && entry.motion.set_aside.is_none();
            if newly_set_aside {
                entry.motion.set_aside.clone_from(&npc.damage);
            }
        }
        // One that was set aside has missed its hop, and nothing may be due in the region's past.
        if let Some(errand) = entry.motion.errand_mut() {
            if let Some(course) = errand.course_mut().filter(|course| course.hop_at < now) {
                (course.hop_at, course.arrives_at) = (now, course.arrives_at + (now - course.hop_at));
            }
            errand.appointment.iter_mut().flat_map(|it| &mut it.leave_at).for_each(|at| *at = now.max(*at));
        }
        let (was_due, due) = (entry.queued_at, entry.motion.due_at());
        entry.queued_at = due;
        let whereabouts = entry.stamp(self.clock, &self.map);
        let stranded = whereabouts.activity == Activity::ErrorStranded;
        let was_stranded = std::mem::replace(&mut entry.told_stranded, stranded);

        if newly_set_aside {
            self.announce(id, EventKind::NpcSetAside, "was set aside: its stored data is damaged")?;
        } else if stranded && !was_stranded {
            self.announce(id, EventKind::NpcStranded, "is stranded, with no path to take")?;
        } else if was_stranded && !stranded && entry.motion.errand().is_some() {
            self.announce(id, EventKind::NpcRecovered, "is no longer stranded")?;
        } else if entry.told_version.is_some() {
            self.announce(id, EventKind::NpcUpdated, "was updated")?;
        } else if !self.journal.collapsing {
            self.journal.events.extend(entry_move(id, entry, self.clock, false));
        }
        let in_agenda = |at: Option<Time>| at.map(|at| Due { at, chore: Chore::Npc(id) });
        self.reschedule(in_agenda(was_due), in_agenda(due));
        Ok(())
    }

    /// From here on, moves get no events of their own.
    pub(crate) fn collapse_moves(&mut self) {
        self.journal.collapsing = true;
    }

    /// Ends collapsing, and gives each NPC that has moved meanwhile its one event.
    pub(crate) fn tell_collapsed_moves(&mut self) {
        if !std::mem::take(&mut self.journal.collapsing) {
            return;
        }
        let now = self.now();
        let entries = self.people.entries.iter_mut();
        let mut moves: Vec<_> = entries.filter_map(|(id, entry)| entry_move(*id, entry, now, true)).collect();
        moves.sort_unstable_by_key(Event::npc_id);
        self.journal.events.append(&mut moves);
    }

    /// What has happened since the last call.
    pub fn take_news(&mut self) -> Result<(Vec<Event>, Vec<Death>)> {
        self.settle()?;
        Ok((std::mem::take(&mut self.journal.events), std::mem::take(&mut self.journal.deaths)))
    }

    pub fn into_changes(mut self) -> Result<Changes> {
        let (events, deaths) = self.take_news()?;
        // A list of large motions that doubled as it grew would set the peak of a large call.
        let mut motions = Vec::with_capacity(self.people.changed_count());
        let (mut records, next_due_at) = (Vec::new(), self.next_due_at());
        for (id, entry) in self.people.entries {
            records.extend(entry.record.filter(|_| entry.record_changed));
            motions.extend(entry.motion_changed.then_some((id, entry.motion)));
        }
        records.sort_unstable_by_key(|npc| npc.id);
        motions.sort_unstable_by_key(|(id, _)| *id);
        let Journal { rosters, lodgings, deleted, map_changed, region_deleted, .. } = self.journal;
        let (vacancies, closed_vacancies) = self.vacancies.changes();
        let layout = self.layout;
        // Its unreadable parts hold defaults, which only an update of the roster itself may accept.
        let damaged = |id| layout.rosters.get(id).and_then(|roster| Some((roster, roster.damage.as_ref()?)));
        if let Some((Roster { bang_roster_ref: name, .. }, damage)) = rosters.iter().find_map(damaged) {
            return Err(Reason::RosterDamaged
                .because(format_args!("{name}: {damage}; update the roster to repair it")));
        }
        Ok(Changes {
            state: self.state,
            next_due_at,
            region_deleted,
            map: map_changed.then_some(self.map),
            rosters: rosters.iter().filter_map(|id| layout.rosters.get(id)).cloned().collect(),
            deleted_rosters: rosters.into_iter().filter(|id| !layout.rosters.contains_key(id)).collect(),
            lodgings: lodgings.iter().filter_map(|id| layout.lodgings.get(id)).cloned().collect(),
            deleted_lodgings: lodgings.into_iter().filter(|id| !layout.lodgings.contains_key(id)).collect(),
            records,
            motions,
            deleted_npcs: deleted,
            vacancies,
            closed_vacancies,
            engagements: self.engagements.changes().0,
            deaths,
            events,
        })
    }
}

fn entry_move(npc_id: NpcId, entry: &mut super::people::Entry, at: Time, caught_up: bool) -> Option<Event> {
    let to = entry.motion.whereabouts();
    (entry.told != to).then(|| {
        let from_sector = std::mem::replace(&mut entry.told, to.clone()).sector;
        Event::Move(Move { at, npc_id, from_sector, to, caught_up })
    })
}
