//! What a command changed, with each thing as it was before, for the audit trail.
//!
//! Only a region that is asked to remembers the old values, so other work pays nothing for this.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use crate::data::{Clock, Definition, Layout, Lodging, Map, NpcId, Profile, RegionState, Roster, Settings};
use crate::{Region, Result};

/// One thing before and after. It has no `old` if it was created, and no `new` if it was deleted.
#[derive(Clone, Debug, PartialEq)]
pub struct Versions<T> {
    pub old: Option<T>,
    pub new: Option<T>,
}

#[derive(Clone, Debug)]
pub enum Revision {
    Clock(Versions<Clock>),
    Settings(Versions<Settings>),
    Definition(Box<Versions<Definition>>),
    Region(Box<Versions<(RegionState, Arc<Map>)>>),
    Roster(Box<Versions<Roster>>),
    Lodging(Box<Versions<Lodging>>),
    Npc(Box<Versions<Profile>>),
}

/// A region as it was when it began to remember.
#[derive(Clone)]
pub(super) struct Originals {
    state: RegionState,
    map: Arc<Map>,
    layout: Arc<Layout>,
    /// Those that were touched since; `None` for one that was not in the region.
    npcs: BTreeMap<NpcId, Option<Box<Profile>>>,
}

impl<T> Versions<T> {
    pub fn updated(old: T, new: T) -> Self {
        Self { old: Some(old), new: Some(new) }
    }
}

impl Region<'_> {
    /// Remembers old values, until [`Region::take_revisions`].
    pub fn remember_originals(&mut self) {
        let (state, map, layout) = (self.state.clone(), self.map.clone(), self.layout.clone());
        self.journal.originals = Some(Box::new(Originals { state, map, layout, npcs: BTreeMap::new() }));
    }

    /// Comes before each change to an NPC, its arrival included. One whose record is not loaded is only moving.
    pub(super) fn remember_npc(&mut self, id: NpcId) {
        let Some(originals) = &mut self.journal.originals else { return };
        let original = match self.people.entries.get(&id) {
            None => None,
            Some(entry) => {
                let Some(npc) = entry.record.clone() else { return };
                Some(Profile {
                    npc,
                    whereabouts: entry.motion.whereabouts(),
                    set_aside: entry.motion.set_aside.clone(),
                })
            }
        };
        originals.npcs.entry(id).or_insert(original.map(Box::new));
    }

    /// What differs since [`Region::remember_originals`]: the region, then rosters, lodging and NPCs.
    pub fn take_revisions(&mut self) -> Result<Vec<Revision>> {
        let Some(originals) = self.journal.originals.take() else { return Ok(Vec::new()) };
        let Originals { state, map, layout, npcs } = *originals;
        let mut revisions = Vec::new();
        let is_deleted = self.journal.region_deleted;
        if is_deleted || state.version != self.state.version {
            let old = state.is_built().then_some((state, map));
            let new = (!is_deleted).then(|| (self.state.clone(), self.map.clone()));
            revisions.push(Revision::Region(Box::new(Versions { old, new })));
        }
        let (mut rosters, mut lodgings) = (self.journal.rosters.clone(), self.journal.lodgings.clone());
        let mut left = self.layout.clone();
        if is_deleted {
            rosters.extend(layout.rosters.keys());
            lodgings.extend(layout.lodgings.keys());
            left = Arc::default();
        }
        revisions.extend(differing(&rosters, &layout.rosters, &left.rosters).map(Revision::Roster));
        revisions.extend(differing(&lodgings, &layout.lodgings, &left.lodgings).map(Revision::Lodging));
        for (id, old) in npcs {
            let old = old.map(|profile| *profile);
            let new = self.people.entries.contains_key(&id).then(|| self.profile(id)).transpose()?;
            revisions.extend((old != new).then(|| Revision::Npc(Box::new(Versions { old, new }))));
        }
        Ok(revisions)
    }
}

fn differing<K: Ord, T: Clone + PartialEq>(
    touched: &BTreeSet<K>,
    old: &BTreeMap<K, T>,
    new: &BTreeMap<K, T>,
) -> impl Iterator<Item = Box<Versions<T>>> {
    let differs = touched.iter().filter(|id| old.get(id) != new.get(id));
    differs.map(|id| Box::new(Versions { old: old.get(id).cloned(), new: new.get(id).cloned() }))
}
