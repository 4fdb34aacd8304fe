//! The NPCs that are loaded, and the indexes over them. Every change to a record passes through
//! here, so the indexes and the counts cannot drift.

use std::collections::{BTreeMap, hash_map};
use std::hash::BuildHasher;
use std::ops::RangeInclusive;
use std::sync::Arc;

use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use crate::data::{
    Activity, LodgingId, Map, Motion, Npc, NpcId, RosterId, SectorId, Whereabouts, next_version,
};
use crate::{Error, Result, Time};

#[derive(Clone)]
pub(crate) struct Entry {
    pub motion: Motion,
    pub record: Option<Arc<Npc>>,
    /// What the last event about it said.
    pub told: Whereabouts,
    pub told_stranded: bool,
    /// Set while its record has changed since the last event that carried it: the version that that event had.
    pub told_version: Option<i64>,
    /// Its record has changed since its version was worked out.
    pub needs_version: bool,
    /// Its time in the agenda.
    pub queued_at: Option<Time>,
    pub in_step: bool,
    pub motion_changed: bool,
    pub record_changed: bool,
    /// The sector that `last_seen_at` was last brought up to date for.
    pub seen_in: Option<SectorId>,
}

impl Entry {
    fn new(motion: Motion, record: Option<Arc<Npc>>) -> Self {
        let told = motion.whereabouts();
        Self {
            queued_at: motion.due_at(),
            motion,
            record,
            told_stranded: told.activity == Activity::ErrorStranded,
            told_version: None,
            needs_version: false,
            in_step: false,
            motion_changed: false,
            record_changed: false,
            seen_in: told.sector,
            told,
        }
    }

    /// Its whereabouts, with any arrival or departure since the last call counted as a sighting.
    pub fn stamp(&mut self, now: Time, map: &Map) -> Whereabouts {
        if let Some(errand) = self.motion.errand_mut() {
            errand.sector_name = map.name(errand.sector).cloned();
        }
        let mut whereabouts = self.motion.whereabouts();
        if std::mem::replace(&mut self.seen_in, whereabouts.sector) != whereabouts.sector {
            self.motion.last_seen_at = self.motion.last_seen_at.max(now);
            whereabouts.last_seen_at = self.motion.last_seen_at;
        }
        whereabouts
    }

    /// Works out the version of a changed record. How often this is called makes no difference.
    pub fn update_version(&mut self) {
        if let Some((record, told)) = self.record.as_mut().zip(self.told_version)
            && std::mem::take(&mut self.needs_version)
        {
            let npc = Arc::make_mut(record);
            npc.version = told;
            npc.version = next_version(told, npc);
        }
    }
}

#[derive(Clone, Default)]
pub(crate) struct People {
    pub entries: FxHashMap<NpcId, Entry>,
    /// Deleted or moved away, so their stored rows are out of date.
    gone: FxHashSet<NpcId>,
    seats: BTreeMap<(RosterId, u32), NpcId>,
    primaries: FxHashMap<(RosterId, u32), NpcId>,
    /// Members by a hash of roster and name.
    names: FxHashMap<u64, u32>,
    keys: FxHashMap<String, NpcId>,
    /// Beds taken less beds freed.
    beds: FxHashMap<LodgingId, i32>,
}

impl People {
    /// A rule that reaches for an NPC without loading it has a bug, and must not be told that there is none.
    pub fn entry(&self, id: NpcId) -> Result<&Entry> {
        self.entries.get(&id).ok_or_else(|| not_loaded(id))
    }

    pub fn entry_mut(&mut self, id: NpcId) -> Result<&mut Entry> {
        self.entries.get_mut(&id).ok_or_else(|| not_loaded(id))
    }

    /// `None` only says that it is not loaded.
    pub fn record(&self, id: NpcId) -> Option<&Arc<Npc>> {
        self.entries.get(&id)?.record.as_ref()
    }

    /// In no particular order.
    pub fn records(&self) -> impl Iterator<Item = &Arc<Npc>> {
        self.entries.values().filter_map(|entry| entry.record.as_ref())
    }

    pub fn holders(
        &self,
        roster: RosterId,
        seats: RangeInclusive<u32>,
    ) -> impl DoubleEndedIterator<Item = &Arc<Npc>> {
        self.seats
            .range((roster, *seats.start())..=(roster, *seats.end()))
            .filter_map(|(_, id)| self.record(*id))
    }

    /// How many differ from their stored rows.
    pub fn changed_count(&self) -> usize {
        self.gone.len() + self.entries.values().filter(|entry| entry.motion_changed).count()
    }

    pub fn has_primary(&self, roster: RosterId, shift: u32) -> bool {
        self.primaries.contains_key(&(roster, shift))
    }

    pub fn has_name(&self, roster: RosterId, name: &str) -> bool {
        self.names.get(&FxBuildHasher.hash_one((roster, name))).is_some_and(|&members| members > 0)
    }

    pub fn keyed(&self, key: &str) -> Option<NpcId> {
        self.keys.get(key).copied()
    }

    pub fn beds_taken(&self, lodging: LodgingId) -> i32 {
        self.beds.get(&lodging).copied().unwrap_or(0)
    }

    /// Takes in a stored NPC, and says whether it was unknown until now.
    pub fn load(&mut self, id: NpcId, motion: Motion, record: Option<Arc<Npc>>) -> bool {
        let is_news = match self.entries.entry(id) {
            hash_map::Entry::Vacant(_) if self.gone.contains(&id) => return false,
            hash_map::Entry::Occupied(known) if known.get().record.is_some() => return false,
            hash_map::Entry::Occupied(mut known) => {
                known.get_mut().record.clone_from(&record);
                false
            }
            hash_map::Entry::Vacant(unknown) => {
                unknown.insert(Entry::new(motion, record.clone()));
                true
            }
        };
        record.iter().for_each(|npc| self.index(npc, true));
        is_news
    }

    /// Adds an NPC that has not been in this region.
    pub fn add(&mut self, npc: Npc, motion: Motion) {
        self.gone.remove(&npc.id);
        self.count(&npc, true);
        let entry = Entry {
            record_changed: true,
            told_version: Some(npc.version),
            needs_version: true,
            ..Entry::new(motion, None)
        };
        self.entries.insert(npc.id, Entry { record: Some(Arc::new(npc)), queued_at: None, ..entry });
    }

    pub fn remove(&mut self, id: NpcId) -> Result<Entry> {
        let entry = self.entries.remove(&id).ok_or_else(|| not_loaded(id))?;
        entry.record.iter().for_each(|npc| self.count(npc, false));
        self.gone.insert(id);
        Ok(entry)
    }

    /// The record must be loaded.
    pub fn edit<T>(&mut self, id: NpcId, change: impl FnOnce(&mut Npc) -> T) -> Result<T> {
        let entry = self.entry_mut(id)?;
        let mut record = entry.record.take().ok_or_else(|| not_loaded(id))?;
        entry.told_version.get_or_insert(record.version);
        (entry.record_changed, entry.needs_version) = (true, true);
        self.count(&record, false);
        let value = change(Arc::make_mut(&mut record));
        self.count(&record, true);
        self.entry_mut(id)?.record = Some(record);
        Ok(value)
    }

    fn count(&mut self, npc: &Npc, present: bool) {
        if let Some(bed) = npc.lodging {
            *self.beds.entry(bed.lodging_id).or_default() += if present { 1 } else { -1 };
        }
        self.index(npc, present);
    }

    fn index(&mut self, npc: &Npc, present: bool) {
        match &npc.key {
            Some(key) if present => _ = self.keys.insert(key.clone(), npc.id),
            Some(key) => _ = self.keys.remove(key),
            None => {}
        }
        let Some((roster, seat)) = npc.post() else { return };
        let shift = (roster, seat.shift(npc.archetype));
        let namesakes = self.names.entry(FxBuildHasher.hash_one((roster, npc.name.as_str()))).or_default();
        if present {
            *namesakes += 1;
            self.seats.insert((roster, seat.number), npc.id);
            self.primaries.extend(seat.is_primary.then_some((shift, npc.id)));
        } else {
            *namesakes = namesakes.saturating_sub(1);
            self.seats.remove(&(roster, seat.number));
            seat.is_primary.then(|| self.primaries.remove(&shift));
        }
    }
}

fn not_loaded(id: NpcId) -> Error {
    Error::Bug(format!("NPC {id} is not loaded"))
}
