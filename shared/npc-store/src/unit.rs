//! The one way to change the world: lock regions, run a rule on them, and store what it changed.

use std::sync::Arc;

use diesel::pg::Pg;
use diesel::prelude::*;
use diesel::sql_types::{Bool, Nullable};
use npc_core::{
    EngagementId, Layout, LodgingId, Map, NpcId, Reason, Region, RegionId, RegionState, RosterId, SectorId,
    Settings, Source, Time, rule,
};
use uuid::Uuid;

use crate::due::Survey;
use crate::loader::{Loader, referring, uuids};
use crate::rows::RegionRow;
use crate::save::Outcome;
use crate::schema::{engagements, npc_barracks, npc_characters as npcs, npc_rosters, outlaw_bases, regions};
use crate::sql::sql;

use crate::{Error, Result, Tx, history};

/// Something that is in one region.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Target {
    Region(RegionId),
    Npc(NpcId),
    Roster(RosterId),
    Lodging(LodgingId),
    Engagement(EngagementId),
    Sector(SectorId),
}

impl Target {
    /// Whether a command on it touches only a few NPCs, so that it can share a batch.
    pub fn is_small(self) -> bool {
        matches!(self, Self::Npc(_) | Self::Engagement(_) | Self::Sector(_))
    }

    /// A condition on `regions`.
    pub(crate) fn region(self) -> Box<dyn BoxableExpression<regions::table, Pg, SqlType = Nullable<Bool>>> {
        let region = regions::id.nullable();
        match self {
            Self::Region(id) => Box::new(region.eq(id.0)),
            Self::Npc(id) => {
                Box::new(region.eq(npcs::table.find(id.0).select(npcs::home_region_id).single_value()))
            }
            Self::Roster(id) => Box::new(
                region.eq(npc_rosters::table.find(id.0).select(npc_rosters::region_id).single_value()),
            ),
            Self::Lodging(id) => {
                let of_barracks =
                    npc_barracks::table.find(id.0).select(npc_barracks::region_id).single_value();
                let of_base = outlaw_bases::table.find(id.0).select(outlaw_bases::region_id).single_value();
                Box::new(region.eq(of_barracks).or(region.eq(of_base)))
            }
            Self::Engagement(id) => Box::new(
                region.eq(engagements::table.find(id.0).select(engagements::region_id).single_value()),
            ),
            Self::Sector(id) => {
                Box::new(sql!("id = (SELECT region_id FROM region_of_sector(?))", id.0).nullable())
            }
        }
    }

    pub(crate) fn not_found(self) -> Error {
        Error::Rule(match self {
            Self::Region(id) => npc_core::Error::not_found("region", id),
            Self::Npc(id) => npc_core::Error::not_found("NPC", id),
            Self::Roster(id) => npc_core::Error::not_found("roster", id),
            Self::Lodging(id) => npc_core::Error::not_found("lodging", id),
            Self::Engagement(id) => npc_core::Error::not_found("engagement", id),
            Self::Sector(id) => npc_core::Error::not_found("sector", id),
        })
    }
}

impl Tx<'_> {
    /// Runs a command on the region of `target`, at that region's time.
    pub fn command<T>(
        &mut self,
        target: Target,
        rule: impl FnOnce(&mut Region<'_>) -> npc_core::Result<T>,
    ) -> Result<T> {
        let row = self.lock_region(target)?;
        let locked = row.id.into();
        let outcome = self.commands(vec![row], |regions| rule(&mut regions[0]));
        self.unless_moved(target, locked, outcome)
    }

    /// Runs a command on several regions, which it gets in order of id.
    pub fn command_all<T>(
        &mut self,
        ids: &[RegionId],
        rule: impl FnOnce(&mut [Region<'_>]) -> npc_core::Result<T>,
    ) -> Result<T> {
        let rows = self.lock_regions(ids)?;
        self.commands(rows, rule)
    }

    /// Reads a region through the rules, with no lock, and stores nothing.
    pub fn inspect<T>(
        &mut self,
        target: Target,
        rule: impl FnOnce(&mut Region<'_>) -> npc_core::Result<T>,
    ) -> Result<T> {
        self.inspect_with(target, |_, region| Ok(rule(region)?))
    }

    pub(crate) fn inspect_with<T>(
        &mut self,
        target: Target,
        rule: impl FnOnce(&Loader<'_>, &mut Region<'_>) -> Result<T>,
    ) -> Result<T> {
        let rows = [self.find_region(target)?];
        let opened = self.open(&rows)?;
        let memory = self.memory.branch();
        let loader = Loader::new(self.conn, self.caches, &memory);
        let mut regions = opened.into_iter().map(|opened| opened.into_region(&loader));
        rule(&loader, &mut regions.next().ok_or_else(|| target.not_found())?)
    }

    /// An NPC may have been reassigned while its old region's lock was awaited.
    pub(crate) fn unless_moved<T>(
        &mut self,
        target: Target,
        locked: RegionId,
        outcome: Result<T>,
    ) -> Result<T> {
        match outcome {
            Err(error) if error.reason() == Reason::NotFound && self.find_region(target)?.id != locked.0 => {
                Err(Error::Conflict("the NPC was reassigned meanwhile".to_owned()))
            }
            other => other,
        }
    }

    pub(crate) fn find_region(&mut self, target: Target) -> Result<RegionRow> {
        let row = regions::table
            .filter(target.region())
            .select(RegionRow::as_select())
            .get_result(self.conn)
            .optional()?;
        row.ok_or_else(|| target.not_found())
    }

    fn commands<T>(
        &mut self,
        rows: Vec<RegionRow>,
        rule: impl FnOnce(&mut [Region<'_>]) -> npc_core::Result<T>,
    ) -> Result<T> {
        let now = self.world()?.now();
        let due: Vec<_> = rows.iter().map(|row| row.next_due_at.map(Time::from)).collect();
        let is_audited = self.history.is_auditing();
        let (value, revisions) = self.run(rows, |_, _, regions| {
            regions.iter_mut().zip(due).for_each(|(region, due)| region.begin_command(now, due));
            Ok(history::revising(is_audited, regions, rule)?)
        })?;
        self.history.note_revisions(revisions);
        Ok(value)
    }

    /// Runs a rule on regions that are locked, and stores the outcome.
    pub(crate) fn run<T>(
        &mut self,
        rows: Vec<RegionRow>,
        rule: impl FnOnce(&Loader<'_>, &mut Survey, &mut [Region<'_>]) -> Result<T>,
    ) -> Result<T> {
        let mut survey = Survey::default();
        let (value, outcomes) =
            self.run_unsaved(rows, |loader, regions| rule(loader, &mut survey, regions))?;
        self.store_outcomes(outcomes, &survey).map(|()| value)
    }

    pub(crate) fn run_unsaved<T>(
        &mut self,
        rows: Vec<RegionRow>,
        rule: impl FnOnce(&Loader<'_>, &mut [Region<'_>]) -> Result<T>,
    ) -> Result<(T, Vec<Outcome>)> {
        let opened = self.open(&rows)?;
        let mut before: rustc_hash::FxHashMap<_, _> = rows
            .into_iter()
            .zip(&opened)
            .map(|(row, opened)| (row.id, (row, opened.map.clone(), opened.layout.clone())))
            .collect();
        let loader = Loader::new(self.conn, self.caches, &self.memory);
        let mut regions: Vec<_> = opened.into_iter().map(|opened| opened.into_region(&loader)).collect();
        let value = rule(&loader, &mut regions)?;
        let outcome = |region: Region<'_>| {
            let (row, old_map, old_layout) =
                before.remove(&region.id().0).ok_or_else(|| Error::internal("a rule swapped its region"))?;
            Ok(Outcome { row, old_map, old_layout, changes: region.into_changes()?, callers: Vec::new() })
        };
        Ok((value, regions.into_iter().map(outcome).collect::<Result<_>>()?))
    }

    pub(crate) fn store_outcomes(&mut self, outcomes: Vec<Outcome>, survey: &Survey) -> Result<()> {
        self.unlink_deleted(&outcomes)?;
        self.save(outcomes, survey)
    }

    /// Reassignment lets a line of succession cross regions, so a deletion may reach into others.
    /// Their locks come out of order; in the rare deadlock the transaction is run again.
    fn unlink_deleted(&mut self, outcomes: &[Outcome]) -> Result<()> {
        let deleted: Vec<_> =
            outcomes.iter().flat_map(|outcome| &outcome.changes.deleted_npcs).copied().collect();
        if deleted.is_empty() {
            return Ok(());
        }
        let mut others: Vec<Uuid> = npcs::table
            .filter(referring(uuids(&deleted)))
            .select(npcs::home_region_id)
            .distinct()
            .load(self.conn)?;
        others.retain(|other| outcomes.iter().all(|outcome| outcome.row.id != *other));
        others.into_iter().try_for_each(|other| {
            self.command(Target::Region(other.into()), |region| rule::forget(region, &deleted))
        })
    }

    fn open(&mut self, rows: &[RegionRow]) -> Result<Vec<Opened>> {
        let settings = self.world()?.settings;
        let maps = self.caches.maps.get(self.conn, &self.caches.schedules, rows)?;
        let layouts = self.caches.layouts.get(self.conn, &self.caches.schedules, rows)?;
        let opened = |((row, map), layout): ((&RegionRow, _), _)| {
            Ok(Opened { state: row.state()?, settings, map, layout })
        };
        rows.iter().zip(maps).zip(layouts).map(opened).collect()
    }
}

struct Opened {
    state: RegionState,
    settings: Settings,
    map: Arc<Map>,
    layout: Arc<Layout>,
}

impl Opened {
    fn into_region<'s>(self, source: &'s dyn Source) -> Region<'s> {
        // One that is being created has nothing stored to ask about.
        if !self.state.is_built() {
            Region::empty(self.state, self.settings)
        } else {
            Region::stored(self.state, self.settings, self.map, self.layout, source)
        }
    }
}
