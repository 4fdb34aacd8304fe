//! A whole world in memory: what the database and the two services are, without either.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::Arc;

use crate::data::{
    Catalog, Death, Definition, Event, NpcId, Profile, RegionId, RegionSpec, RegionState, RosterId, SectorId,
    Settings,
};
use crate::rule::{self, PackTarget};
use crate::{
    Error, Faults, Forecast, Pace, Pack, PackOutcome, Region, Result, Span, Subject, Time, Violation, Want,
};

#[derive(Clone)]
pub struct Galaxy {
    seed: i64,
    now: Time,
    settings: Settings,
    catalog: Catalog,
    /// What the files said when they were last applied.
    applied: BTreeMap<RegionId, Arc<RegionSpec>>,
    applied_settings: Option<Settings>,
    regions: BTreeMap<RegionId, Region<'static>>,
    deaths: Vec<Death>,
    events: Vec<(RegionId, Event)>,
}

impl Galaxy {
    pub fn new(seed: i64, now: Time) -> Self {
        let (settings, catalog) = (Settings::default(), Catalog::default());
        Self {
            seed,
            now,
            settings,
            catalog,
            applied: BTreeMap::new(),
            applied_settings: None,
            regions: BTreeMap::new(),
            deaths: Vec::new(),
            events: Vec::new(),
        }
    }

    pub fn now(&self) -> Time {
        self.now
    }

    pub fn deaths(&self) -> &[Death] {
        &self.deaths
    }

    pub fn regions(&self) -> impl Iterator<Item = &Region<'static>> {
        self.regions.values()
    }

    pub fn catalog(&self) -> &Catalog {
        &self.catalog
    }

    /// What has happened since the last call.
    pub fn take_events(&mut self) -> Vec<(RegionId, Event)> {
        std::mem::take(&mut self.events)
    }

    /// Everyone, in order of id.
    pub fn profiles(&mut self) -> Result<Vec<Profile>> {
        let mut all = self.regions.values_mut().map(Region::profiles).collect::<Result<Vec<_>>>()?.concat();
        all.sort_unstable_by_key(|profile| profile.npc.id);
        Ok(all)
    }

    pub fn set_settings(&mut self, settings: Settings) -> Result<()> {
        Faults::gather(|faults| settings.check(faults))?;
        self.settings = settings;
        self.regions.values_mut().for_each(|region| region.set_settings(settings));
        Ok(())
    }

    /// Applies definitions and regions, whole or not at all.
    pub fn apply(&mut self, definitions: &[Definition], regions: &[RegionSpec]) -> Result<PackOutcome> {
        self.apply_pack(Pack { definitions, regions, ..Pack::default() })
    }

    pub fn apply_pack(&mut self, pack: Pack<'_>) -> Result<PackOutcome> {
        let mut trial = self.clone();
        let outcome = rule::apply_pack(&mut trial, pack)?;
        *self = trial;
        Ok(outcome)
    }

    /// Runs a command as a transaction would: if it fails, nothing has changed.
    pub fn command<T>(
        &mut self,
        id: RegionId,
        command: impl FnOnce(&mut Region<'static>) -> Result<T>,
    ) -> Result<T> {
        let mut region = self.open(id)?;
        let value = command(&mut region)?;
        self.commit(region)?;
        Ok(value)
    }

    pub fn command_npc<T>(
        &mut self,
        id: NpcId,
        command: impl FnOnce(&mut Region<'static>) -> Result<T>,
    ) -> Result<T> {
        let region = self.region_of(id)?;
        self.command(region, command)
    }

    pub fn reassign(&mut self, id: NpcId, roster: RosterId) -> Result<()> {
        let has_roster = |region: &&Region| region.layout().rosters.contains_key(&roster);
        let to = self
            .regions()
            .find(has_roster)
            .map(Region::id)
            .ok_or_else(|| Error::not_found("roster", roster))?;
        let from = self.region_of(id)?;
        let mut from = self.open(from)?;
        let mut to = (to != from.id()).then(|| self.open(to)).transpose()?;
        rule::reassign(&mut from, id, roster, to.as_mut())?;
        [from].into_iter().chain(to).try_for_each(|region| self.commit(region))
    }

    /// Moves the clock on and applies nothing, as when no scheduler runs.
    pub fn move_clock(&mut self, until: Time) {
        self.now = self.now.max(until);
    }

    /// Moves the clock on, and applies all that is due in every region that is not paused.
    pub fn advance(&mut self, until: Time, pace: Pace) -> Result<()> {
        self.move_clock(until);
        for region in self.regions.values_mut().filter(|region| !region.state().paused) {
            rule::advance(region, self.now, None, &|_| true, pace)?;
            let id = region.id();
            self.events.extend(region.take_news()?.0.into_iter().map(|event| (id, event)));
        }
        Ok(())
    }

    pub fn forecast(&mut self, subject: Subject, duration: Span) -> Result<Forecast> {
        let end = rule::forecast_end(self.now, duration)?;
        let id = match subject {
            Subject::Npc(npc) => self.region_of(npc)?,
            Subject::Sector(sector) => {
                let has_it = |region: &&Region| region.map().contains(sector);
                self.regions()
                    .find(has_it)
                    .map(Region::id)
                    .ok_or_else(|| Error::not_found("sector", sector))?
            }
        };
        rule::forecast(&mut self.open(id)?, subject, end, None)
    }

    pub fn check(&mut self) -> Result<Vec<Violation>> {
        let mut logged = HashMap::<NpcId, u32>::new();
        self.deaths.iter().for_each(|death| *logged.entry(death.npc_id).or_default() += 1);
        let check = |region: &mut Region| {
            rule::check(region, &|id| logged.get(&id).copied().unwrap_or(0), region.next_due_at())
        };
        Ok(self.regions.values_mut().map(check).collect::<Result<Vec<_>>>()?.concat())
    }

    fn region_of(&mut self, id: NpcId) -> Result<RegionId> {
        for region in self.regions.values_mut() {
            if region.find_npc(id)?.is_some() {
                return Ok(region.id());
            }
        }
        Err(Error::not_found("NPC", id))
    }

    fn open(&self, id: RegionId) -> Result<Region<'static>> {
        let mut region = self.regions.get(&id).cloned().ok_or_else(|| Error::not_found("region", id))?;
        region.begin_command(self.now, region.next_due_at());
        Ok(region)
    }

    fn commit(&mut self, mut region: Region<'static>) -> Result<()> {
        let (id, (events, deaths)) = (region.id(), region.take_news()?);
        self.events.extend(events.into_iter().map(|event| (id, event)));
        self.deaths.extend(deaths);
        let (deleted, is_region_deleted) = region.take_erased();
        if is_region_deleted {
            self.regions.remove(&id);
            self.applied.remove(&id);
        } else {
            self.regions.insert(id, region);
        }
        let others: Vec<_> =
            self.regions.keys().copied().filter(|other| *other != id && !deleted.is_empty()).collect();
        others.into_iter().try_for_each(|other| self.command(other, |region| rule::forget(region, &deleted)))
    }
}

impl PackTarget for Galaxy {
    fn definitions(&mut self, _: &[&str]) -> Result<Catalog> {
        Ok(self.catalog.clone())
    }

    fn store_definitions(&mut self, definitions: &[&Definition]) -> Result<()> {
        self.catalog
            .0
            .extend(definitions.iter().map(|&definition| (definition.id().to_owned(), definition.clone())));
        Ok(())
    }

    fn spawned_from(&mut self, ids: &[&str]) -> Result<Vec<(RegionId, String)>> {
        let (ids, mut found) = (HashSet::<_>::from_iter(ids.iter().copied()), Vec::new());
        for region in self.regions.values_mut() {
            for npc in region.select(Want::Authored)? {
                let definition =
                    npc.definition.iter().find(|it| ids.contains(&*it.id) || ids.contains(&*it.routine));
                found.extend(definition.map(|definition| (region.id(), definition.id.clone())));
            }
        }
        Ok(found)
    }

    fn open_regions(&mut self, specs: &[RegionSpec], _: &[RegionId]) -> Result<Vec<RegionId>> {
        let open = |spec: &RegionSpec| {
            let existing =
                self.regions.values().find(|region| region.state().name == spec.name).map(Region::id);
            let id = existing.unwrap_or_else(|| RegionId::derive(self.seed, &spec.name, 0, &spec.sectors));
            let blank = || Region::empty(RegionState::new(id, &spec.name, self.now), self.settings);
            self.regions.entry(id).or_insert_with(blank).id()
        };
        Ok(specs.iter().map(open).collect())
    }

    fn highest_sector_id(&mut self) -> Result<SectorId> {
        Ok(self
            .regions()
            .filter_map(|region| region.map().sector_ids().last().copied())
            .max()
            .unwrap_or_default())
    }

    fn last_applied(&mut self, id: RegionId) -> Result<Option<RegionSpec>> {
        Ok(self.applied.get(&id).map(|spec| RegionSpec::clone(spec)))
    }

    fn store_applied(&mut self, id: RegionId, spec: RegionSpec) -> Result<()> {
        self.applied.insert(id, Arc::new(spec));
        Ok(())
    }

    fn apply_settings(
        &mut self,
        files: Settings,
        change: impl FnOnce(Settings, Option<Settings>) -> Settings,
    ) -> Result<()> {
        let settings = change(self.settings, self.applied_settings.replace(files));
        self.set_settings(settings)
    }

    fn change_region<T>(
        &mut self,
        id: RegionId,
        rule: impl FnOnce(&mut Region<'_>) -> Result<T>,
    ) -> Result<T> {
        self.command(id, rule)
    }

    fn read_region<T>(&mut self, id: RegionId, rule: impl FnOnce(&mut Region<'_>) -> Result<T>) -> Result<T> {
        rule(self.regions.get_mut(&id).ok_or_else(|| Error::not_found("region", id))?)
    }
}
