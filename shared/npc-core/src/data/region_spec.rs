use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use strum::{Display, IntoStaticStr, VariantArray};

use crate::data::{Calendar, LodgingSpec, NpcSpec, Place, RosterSpec, Schedule, Sector, SectorId, Station};
use crate::{Error, Faults, Result, limits};

/// The model's launch table of rosters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Display, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "snake_case")]
pub enum Preset {
    CentralNexus,
    PlayerOwned,
    TerranSpace,
}

/// A whole region as it is authored.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct RegionSpec {
    pub name: String,
    pub display_name: Option<String>,
    pub preset: Option<Preset>,
    pub calendar: Option<Arc<Calendar>>,
    pub sectors: Vec<Sector>,
    pub stations: Vec<Station>,
    pub lodgings: Vec<LodgingSpec>,
    pub rosters: Vec<RosterSpec>,
    pub npcs: Vec<NpcSpec>,
}

impl RegionSpec {
    /// How many NPCs it lists or has seats for.
    pub fn population(&self) -> usize {
        self.npcs.len() + self.rosters.iter().map(|roster| roster.target_count as usize).sum::<usize>()
    }

    /// Everything that can be checked without knowing what exists.
    pub fn check(&self, faults: &mut Faults) {
        faults.text("name", &self.name, limits::NAME);
        self.display_name.iter().for_each(|text| faults.text("display_name", text, limits::NAME));
        self.calendar.iter().for_each(|calendar| faults.at("calendar", |faults| calendar.check(faults)));
        Sector::check_all(faults, &self.sectors, &self.stations);
        faults.list("lodgings", &self.lodgings, limits::LODGINGS_A_REGION, |faults, lodging| {
            lodging.check(faults)
        });
        faults
            .list("rosters", &self.rosters, limits::ROSTERS_A_REGION, |faults, roster| roster.check(faults));
        faults.list("npcs", &self.npcs, limits::NPCS_A_REGION as usize, |faults, npc| npc.check(faults));

        let (seats, most) = (self.seats(), limits::NPCS_A_REGION);
        faults.require(
            seats <= most.into(),
            "rosters",
            format_args!("have {seats} seats; the limit is {most} NPCs a region"),
        );
    }

    /// What regions that are applied together may not share.
    pub fn check_together(faults: &mut Faults, regions: &[Self]) {
        let (mut names, mut sectors, mut rosters) = (HashSet::new(), HashMap::new(), HashMap::new());
        faults.list("regions", regions, usize::MAX, |faults, Self { name, .. }| {
            faults.require(names.insert(name), "name", "is defined twice");
        });
        faults.list("regions", regions, usize::MAX, |faults, region| {
            for (index, Sector { sector_id, .. }) in
                region.sectors.iter().enumerate().filter(|(_, it)| !it.is_provisional)
            {
                if let Some(other) =
                    sectors.insert(sector_id, &region.name).filter(|other| **other != region.name)
                {
                    faults.add(
                        &format!("sectors[{index}].sector_id"),
                        format_args!("{sector_id} is in region {other} too"),
                    );
                }
            }
            for (index, reference) in region
                .rosters
                .iter()
                .enumerate()
                .filter_map(|(i, roster)| Some((i, roster.bang_roster_ref.as_ref()?)))
            {
                if let Some(other) =
                    rosters.insert(reference, &region.name).filter(|other| **other != region.name)
                {
                    faults.add(
                        &format!("rosters[{index}].bang_roster_ref"),
                        format_args!("is in region {other} too"),
                    );
                }
            }
        });
    }

    fn seats(&self) -> u64 {
        self.rosters.iter().map(|roster| u64::from(roster.target_count)).sum()
    }

    /// Whether it is past a limit, and so must not be worked on.
    pub(crate) fn is_oversized(&self) -> bool {
        self.sectors.len().max(self.stations.len()) > limits::SECTORS_A_REGION
            || self.lodgings.len() > limits::LODGINGS_A_REGION
            || self.rosters.len() > limits::ROSTERS_A_REGION
            || self.seats().max(self.npcs.len() as u64) > limits::NPCS_A_REGION.into()
    }

    pub fn renumber(&mut self, first: SectorId) -> Result<()> {
        let new = renumbering(self.sectors.iter().map(|sector| sector.sector_id), first)?;
        self.change_sector_ids(&new);
        Ok(())
    }

    pub fn has_provisional_ids(&self) -> bool {
        self.sectors.iter().any(|sector| sector.is_provisional)
    }

    /// The highest of the ids that it gives its sectors itself.
    pub fn highest_own_id(&self) -> Option<SectorId> {
        self.sectors.iter().filter(|sector| !sector.is_provisional).map(|sector| sector.sector_id).max()
    }

    /// Gives each provisional sector the id that its name is `known` by, or else the next above `highest`.
    pub fn settle_ids(
        &mut self,
        known: impl Fn(&str) -> Option<SectorId>,
        highest: &mut SectorId,
    ) -> Result<()> {
        let own: HashSet<_> =
            self.sectors.iter().filter(|it| !it.is_provisional).map(|it| it.sector_id).collect();
        let mut settled = HashMap::new();
        for sector in self.sectors.iter().filter(|sector| sector.is_provisional) {
            let id = match sector.name.as_deref().and_then(&known).filter(|id| !own.contains(id)) {
                Some(id) => id,
                None => {
                    highest.0 = highest.0.checked_add(1).ok_or_else(|| {
                        Error::invalid(
                            "sectors",
                            "no id is free above the galaxy's highest; give each sector its own",
                        )
                    })?;
                    *highest
                }
            };
            settled.insert(sector.sector_id, id);
        }
        self.change_sector_ids(&|id| settled.get(&id).copied().unwrap_or(id));
        Ok(())
    }

    fn change_sector_ids(&mut self, new: &dyn Fn(SectorId) -> SectorId) {
        let renumber = |id: &mut SectorId| *id = new(*id);
        let in_schedule = |schedule: &mut Arc<Schedule>| {
            for block in Arc::make_mut(schedule).blocks_mut() {
                match &mut block.place {
                    Some(Place::Sector { sector_id }) => renumber(sector_id),
                    Some(Place::PatrolRoute(Some(route))) => route.sectors.iter_mut().for_each(renumber),
                    _ => {}
                }
            }
        };
        for sector in &mut self.sectors {
            sector.warps.iter_mut().chain([&mut sector.sector_id]).for_each(renumber);
            sector.warp_times = sector.warp_times.iter().map(|(&to, &time)| (new(to), time)).collect();
            sector.is_provisional = false;
        }
        self.stations.iter_mut().for_each(|station| renumber(&mut station.sector_id));
        self.lodgings.iter_mut().flat_map(|lodging| &mut lodging.sector_id).for_each(renumber);
        for roster in &mut self.rosters {
            roster.host_sector_id.iter_mut().for_each(renumber);
            roster.schedule_template.iter_mut().for_each(in_schedule);
        }
        for npc in &mut self.npcs {
            let route = npc.patrol_route.iter_mut().flat_map(|route| &mut route.sectors);
            route.chain(&mut npc.home_sector_id).for_each(renumber);
            npc.daily_schedule.iter_mut().for_each(in_schedule);
        }
    }
}

/// Gives sectors consecutive ids from `first`, in the order of their present ids.
pub fn renumbering(
    ids: impl IntoIterator<Item = SectorId>,
    first: SectorId,
) -> Result<Box<dyn Fn(SectorId) -> SectorId>> {
    let mut old = Vec::from_iter(ids);
    old.sort_unstable();
    if first.0 < 1 || i64::from(first.0) + old.len() as i64 - 1 > i32::MAX.into() {
        return Err(Error::invalid("first_sector_id", "leaves no room for the region's sectors"));
    }
    // An unknown sector keeps its number, negated, so that it cannot turn into a known one.
    Ok(Box::new(move |id| {
        SectorId(old.binary_search(&id).map_or(-id.0.saturating_abs(), |index| first.0 + index as i32))
    }))
}
