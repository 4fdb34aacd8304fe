//! How rules read: each accessor here first fetches what it needs, once.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;
use std::sync::Arc;

use crate::data::{
    Engagement, EngagementId, Flags, LodgingId, Motion, Npc, NpcId, Profile, RegionId, RosterId, ScheduleId,
    SectorId, Timetable, Vacancy,
};
use crate::{Error, Region, Result};

pub(crate) const ALL_SEATS: RangeInclusive<u32> = 0..=u32::MAX;

/// Some of a region's stored rows. A source may return more than was wanted, never less.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Want {
    Everyone,
    /// All but the retired, and the dead who will not return.
    Serving,
    Npcs(Vec<NpcId>),
    /// Those with a key.
    Authored,
    Keyed(String),
    /// Those who belong to one of these rosters, or did when their career ended.
    Enrolled(Vec<RosterId>),
    /// The holders of these seats.
    Seats(RosterId, RangeInclusive<u32>),
    Primaries(RosterId),
    /// For each shift, the members who are present and first in line to become its primary.
    Backups(RosterId),
    /// The members who have one of these names.
    Named(RosterId, Vec<String>),
    /// A faction's NPCs on duty in these sectors. Their records may be left out.
    OnDuty(String, Vec<SectorId>),
    Residents(LodgingId),
    /// The serving who live by one of these sorted schedules.
    LivingBy(Vec<ScheduleId>),
    /// The same, of those who have flags of their own.
    FlaggedLivingBy(Vec<ScheduleId>),
    /// The members of these rosters who have no bed.
    Unhoused(Vec<RosterId>),
    /// Those whose mentor or successor is one of these, which are sorted.
    Referring(Vec<NpcId>),
    Vacancies(RosterId),
    EveryVacancy,
    Engagement(EngagementId),
    OpenEngagements,
}

impl Want {
    pub const BACKUPS_A_SHIFT: usize = 32;

    /// Whether it asks for this record.
    fn covers(&self, npc: &Npc) -> bool {
        let seat_in = |roster: &RosterId| npc.seat.filter(|_| npc.roster_id == Some(*roster));
        match self {
            Self::Everyone => true,
            Self::Serving => npc.is_serving(),
            Self::Backups(roster) => seat_in(roster).is_some(),
            Self::Npcs(ids) => ids.contains(&npc.id),
            Self::Authored => npc.key.is_some(),
            Self::Keyed(key) => npc.key.as_ref() == Some(key),
            Self::Enrolled(rosters) => npc.roster_id.is_some_and(|roster| rosters.contains(&roster)),
            Self::Seats(roster, seats) => seat_in(roster).is_some_and(|seat| seats.contains(&seat.number)),
            Self::Primaries(roster) => seat_in(roster).is_some_and(|seat| seat.is_primary),
            Self::Named(roster, names) => seat_in(roster).is_some() && names.contains(&npc.name),
            Self::Residents(lodging) => npc.lodging.is_some_and(|bed| bed.lodging_id == *lodging),
            Self::LivingBy(sorted) => {
                npc.is_serving() && sorted.binary_search(&npc.daily_schedule.id()).is_ok()
            }
            Self::FlaggedLivingBy(sorted) => {
                !npc.flags.is_empty() && sorted.binary_search(&npc.daily_schedule.id()).is_ok()
            }
            Self::Unhoused(rosters) => {
                npc.lodging.is_none() && npc.post().is_some_and(|(roster, _)| rosters.contains(&roster))
            }
            Self::Referring(sorted) => {
                npc.mentor_id.iter().chain(&npc.replaced_by_id).any(|id| sorted.binary_search(id).is_ok())
            }
            Self::OnDuty(..)
            | Self::Vacancies(_)
            | Self::EveryVacancy
            | Self::Engagement(_)
            | Self::OpenEngagements => false,
        }
    }
}

#[derive(Debug, Default)]
pub struct Found {
    pub npcs: Vec<(NpcId, Motion, Option<Arc<Npc>>)>,
    pub vacancies: Vec<Vacancy>,
    pub engagements: Vec<Engagement>,
}

/// A region's rows as they were stored when it was opened.
pub trait Source: Sync {
    fn fetch(&self, region: RegionId, want: &Want) -> Result<Found>;

    fn count_residents(&self, lodging: LodgingId) -> Result<u32>;

    /// The schedules that depend on any of these flags, and that any NPC of the region lives by.
    fn schedules_naming(&self, region: RegionId, flags: &Flags) -> Result<Vec<Timetable>>;
}

impl Region<'_> {
    /// Loads rows together that would otherwise be asked for one by one. It changes no answer.
    pub fn prefetch(&mut self, want: Want) -> Result<()> {
        let Some(source) = self.source else { return Ok(()) };
        let has = |want: Want| self.fetched.contains(&want);
        let known = match &want {
            Want::Vacancies(_) => has(Want::EveryVacancy),
            Want::EveryVacancy | Want::Engagement(_) | Want::OpenEngagements => false,
            _ if has(Want::Everyone) => true,
            Want::Keyed(_) => has(Want::Authored),
            Want::Seats(roster, _)
            | Want::Primaries(roster)
            | Want::Backups(roster)
            | Want::Named(roster, _) => self.knows_members(*roster),
            _ => false,
        };
        if !known && !self.fetched.contains(&want) {
            self.load(source.fetch(self.id(), &want)?);
            self.fetched.insert(want);
        }
        Ok(())
    }

    fn knows_members(&self, roster: RosterId) -> bool {
        self.source.is_none() || self.fetched.contains(&Want::Seats(roster, ALL_SEATS))
    }

    /// Nothing is stored about a roster that has just been made.
    pub(crate) fn mark_new_roster(&mut self, id: RosterId) {
        if self.source.is_some() {
            self.fetched.extend([Want::Seats(id, ALL_SEATS), Want::Vacancies(id)]);
        }
    }

    /// `None` if the region has no such NPC.
    pub(crate) fn find_npc(&mut self, id: NpcId) -> Result<Option<Arc<Npc>>> {
        self.need_records([id].into_iter())?;
        Ok(self.people.record(id).cloned())
    }

    /// Fetches, together, the records that are not loaded.
    pub(crate) fn need_records(&mut self, ids: impl Iterator<Item = NpcId>) -> Result<()> {
        let missing: Vec<_> = ids.filter(|id| self.people.record(*id).is_none()).collect();
        if missing.is_empty() { Ok(()) } else { self.prefetch(Want::Npcs(missing)) }
    }

    pub fn npc(&mut self, id: NpcId) -> Result<Arc<Npc>> {
        self.find_npc(id)?.ok_or_else(|| Error::not_found("NPC", id))
    }

    pub fn profile(&mut self, id: NpcId) -> Result<Profile> {
        self.npc(id)?;
        let entry = self.people.entry_mut(id)?;
        self.undo.note_entry(id, entry);
        entry.update_version();
        let (whereabouts, set_aside) = (entry.stamp(self.clock, &self.map), entry.motion.set_aside.clone());
        Ok(Profile { npc: self.npc(id)?, whereabouts, set_aside })
    }

    /// Everyone, in order of id.
    pub fn profiles(&mut self) -> Result<Vec<Profile>> {
        self.select(Want::Everyone)?.iter().map(|npc| self.profile(npc.id)).collect()
    }

    /// The records that are wanted, in order of id.
    pub(crate) fn select(&mut self, want: Want) -> Result<Vec<Arc<Npc>>> {
        self.prefetch(want.clone())?;
        let mut records: Vec<_> = self.people.records().filter(|npc| want.covers(npc)).cloned().collect();
        records.sort_unstable_by_key(|npc| npc.id);
        Ok(records)
    }

    /// The same, less the dead and the retired.
    pub(crate) fn select_serving(&mut self, want: Want) -> Result<Vec<Arc<Npc>>> {
        let mut records = self.select(want)?;
        records.retain(|npc| npc.is_serving());
        Ok(records)
    }

    /// Those on duty in these sorted sectors, in order of id: all of the faction's, and perhaps others.
    pub(crate) fn on_duty_in(&mut self, faction: &str, sectors: &[SectorId]) -> Result<Vec<NpcId>> {
        self.prefetch(Want::OnDuty(faction.to_owned(), sectors.to_vec()))?;
        let there = self.people.entries.iter().filter(|(_, entry)| {
            entry.motion.duty_sector().is_some_and(|sector| sectors.binary_search(&sector).is_ok())
        });
        let mut ids: Vec<_> = there.map(|(id, _)| *id).collect();
        ids.sort_unstable();
        Ok(ids)
    }

    /// The record of the first of `queue`. If that takes a fetch, the rest come with it.
    pub(crate) fn first_record(&mut self, queue: &[NpcId]) -> Result<Arc<Npc>> {
        let first = *queue.first().ok_or_else(|| Error::Bug("a queue is empty".to_owned()))?;
        if self.people.record(first).is_none() {
            self.need_records(queue.iter().copied())?;
        }
        self.npc(first)
    }

    pub(crate) fn has_primary(&mut self, roster: RosterId, shift: u32) -> Result<bool> {
        self.prefetch(Want::Primaries(roster))?;
        Ok(self.people.has_primary(roster, shift))
    }

    /// The first of these names that no member has.
    pub(crate) fn first_free_name(
        &mut self,
        roster: RosterId,
        mut names: impl Iterator<Item = String> + Clone,
    ) -> Result<Option<String>> {
        if !self.knows_members(roster) {
            self.prefetch(Want::Named(roster, names.clone().collect()))?;
        }
        Ok(names.find(|name| !self.people.has_name(roster, name)))
    }

    /// The holder of a seat, for a rule that cares only if it has a block boundary now. One that has none may be left out.
    pub(crate) fn holder_at_boundary(&mut self, roster: RosterId, seat: u32) -> Result<Option<Arc<Npc>>> {
        if self.journal.sees_whole_instant {
            return Ok(self.people.holders(roster, seat..=seat).next().cloned());
        }
        Ok(self.holders(roster, seat..=seat)?.pop())
    }

    pub(crate) fn vacancy(&mut self, roster: RosterId, seat: u32) -> Result<Option<&Vacancy>> {
        if !self.vacancies.rows.contains_key(&(roster, seat)) {
            self.prefetch(Want::Vacancies(roster))?;
        }
        Ok(self.vacancies.rows.get(&(roster, seat)))
    }

    pub(crate) fn all_vacancies(&mut self) -> Result<Vec<Vacancy>> {
        self.prefetch(Want::EveryVacancy)?;
        Ok(self.vacancies.rows.values().cloned().collect())
    }

    /// The schedules in use that depend on any of these flags, in order of id, and in no shift.
    pub(crate) fn schedules_naming(&self, flags: &Flags) -> Result<Vec<Timetable>> {
        let stored = self
            .source
            .map(|source| source.schedules_naming(self.id(), flags))
            .transpose()?
            .unwrap_or_default();
        let loaded = self.people.records().map(|npc| &npc.daily_schedule);
        let all: BTreeMap<_, _> =
            stored.iter().chain(loaded).map(|timetable| (timetable.id(), timetable)).collect();
        let depends = |it: &&Timetable| it.schedule().flags().iter().any(|flag| flags.contains(flag));
        Ok(all.into_values().filter(depends).map(|it| it.shifted(-it.shifted_by())).collect())
    }

    pub fn find_by_key(&mut self, key: &str) -> Result<Option<NpcId>> {
        if self.people.keyed(key).is_none() {
            self.prefetch(Want::Keyed(key.to_owned()))?;
        }
        Ok(self.people.keyed(key))
    }

    /// In order of seat.
    pub(crate) fn holders(&mut self, roster: RosterId, seats: RangeInclusive<u32>) -> Result<Vec<Arc<Npc>>> {
        if seats.start() != seats.end() || self.people.holders(roster, seats.clone()).next().is_none() {
            self.prefetch(Want::Seats(roster, seats.clone()))?;
        }
        Ok(self.people.holders(roster, seats).cloned().collect())
    }

    /// Members of a roster, among whom is the next primary of each shift. Of a large one only the first in
    /// line are fetched, which is enough while too few NPCs have changed to push them all out of it.
    pub(crate) fn backups(&mut self, roster: RosterId) -> Result<Vec<Arc<Npc>>> {
        let is_large = self.layout.roster(roster)?.target_count as usize > 8 * Want::BACKUPS_A_SHIFT;
        let is_enough =
            is_large && !self.knows_members(roster) && self.people.changed_count() < Want::BACKUPS_A_SHIFT;
        self.prefetch(if is_enough { Want::Backups(roster) } else { Want::Seats(roster, ALL_SEATS) })?;
        Ok(self.people.holders(roster, ALL_SEATS).cloned().collect())
    }

    /// The holder of the highest seat at or past `first`.
    pub(crate) fn last_holder(&mut self, roster: RosterId, first: u32) -> Result<Option<Arc<Npc>>> {
        self.prefetch(Want::Seats(roster, first..=u32::MAX))?;
        Ok(self.people.holders(roster, first..=u32::MAX).next_back().cloned())
    }

    pub(crate) fn vacancies_of(
        &mut self,
        roster: RosterId,
    ) -> Result<impl DoubleEndedIterator<Item = &Vacancy>> {
        self.prefetch(Want::Vacancies(roster))?;
        Ok(self.vacancies.rows.range((roster, 0)..=(roster, u32::MAX)).map(|(_, vacancy)| vacancy))
    }

    pub fn engagement(&mut self, id: EngagementId) -> Result<Engagement> {
        if !self.engagements.rows.contains_key(&id) {
            self.prefetch(Want::Engagement(id))?;
        }
        self.engagements.rows.get(&id).cloned().ok_or_else(|| Error::not_found("engagement", id))
    }

    pub fn open_engagements(&mut self) -> Result<Vec<Engagement>> {
        self.prefetch(Want::OpenEngagements)?;
        Ok(self
            .engagements
            .rows
            .values()
            .filter(|engagement| engagement.ended_at.is_none())
            .cloned()
            .collect())
    }

    pub(crate) fn residents(&mut self, lodging: LodgingId) -> Result<u32> {
        let stored = match (self.source, self.stored_residents.get(&lodging)) {
            (None, _) => 0,
            (_, Some(&count)) => count,
            (Some(source), None) => {
                *self.stored_residents.entry(lodging).or_insert(source.count_residents(lodging)?)
            }
        };
        Ok(stored.saturating_add_signed(self.people.beds_taken(lodging)))
    }
}
