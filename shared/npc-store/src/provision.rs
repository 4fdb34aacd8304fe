//! Creates regions.

use diesel::prelude::*;
use npc_core::{Faults, Reapply, Reason, RegionId, RegionSpec, SectorId, rule};
use uuid::Uuid;

use crate::schema::{region_names as names, regions, sector_runs};
use crate::store::Lock;
use crate::{Result, Target, Tx};

/// Which ids a new region's sectors get.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Numbering {
    AsGiven,
    NextFree,
    From(SectorId),
}

impl Tx<'_> {
    /// Returns the region, and whether it is new. `digest` identifies the spec, so that a repeat changes nothing.
    pub fn provision(
        &mut self,
        spec: &RegionSpec,
        numbering: Numbering,
        digest: &[u8],
    ) -> Result<(RegionId, bool)> {
        Faults::gather(|faults| spec.check(faults))?;
        let catalog = self.catalog_for(&spec.npcs)?;
        let (id, is_new) = self.region_for(spec, Some(digest))?;
        if !is_new {
            let (from, first): (Option<Vec<u8>>, i32) = regions::table
                .find(id.0)
                .select((regions::provisioned_from, regions::first_sector_id))
                .get_result(self.conn)?;
            if from.as_deref() == Some(digest)
                && !matches!(numbering, Numbering::From(asked) if asked.0 != first)
            {
                return Ok((id, false));
            }
            return Err(Reason::AlreadyExists
                .because(format_args!(
                    "region {} exists, and was made from another spec; ApplyContent changes a region",
                    spec.name
                ))
                .into());
        }
        self.make_room_for(spec.population())?;
        let mut spec = std::borrow::Cow::Borrowed(spec);
        match numbering {
            Numbering::AsGiven if spec.has_provisional_ids() => {
                let mut highest = self.claim_sector_ids()?.max(spec.highest_own_id().unwrap_or_default());
                spec.to_mut().settle_ids(|_| None, &mut highest)?;
            }
            Numbering::AsGiven => {}
            Numbering::From(first) => spec.to_mut().renumber(first)?,
            Numbering::NextFree => {
                spec.to_mut().renumber(SectorId(self.claim_sector_ids()?.0.wrapping_add(1)))?
            }
        }
        self.command(Target::Region(id), |region| rule::apply(region, &spec, &catalog, Reapply::default()))?;
        Ok((id, true))
    }

    /// The highest sector id. Those above it are this transaction's to give out.
    pub(crate) fn claim_sector_ids(&mut self) -> Result<SectorId> {
        self.lock(Lock::SectorNumbers, 0)?;
        let highest: Option<i32> =
            sector_runs::table.select(diesel::dsl::max(sector_runs::last_sector_id)).get_result(self.conn)?;
        Ok(SectorId(highest.unwrap_or(0)))
    }

    /// The region of the spec's name, made empty if there is none. Others who want the name wait for this transaction.
    pub(crate) fn region_for(
        &mut self,
        spec: &RegionSpec,
        digest: Option<&[u8]>,
    ) -> Result<(RegionId, bool)> {
        let name = spec.name.as_str();
        // An update that changes nothing still locks the row.
        let incarnation: i32 = diesel::insert_into(names::table)
            .values((names::name.eq(name), names::incarnations.eq(0)))
            .on_conflict(names::name)
            .do_update()
            .set(names::incarnations.eq(names::incarnations))
            .returning(names::incarnations)
            .get_result(self.conn)?;
        if let Some(id) = regions::table
            .filter(regions::name.eq(name))
            .select(regions::id)
            .get_result::<Uuid>(self.conn)
            .optional()?
        {
            return Ok((id.into(), false));
        }
        let world = self.world()?;
        let id = RegionId::derive(world.seed, name, incarnation, &spec.sectors);
        diesel::update(names::table.find(name))
            .set(names::incarnations.eq(incarnation + 1))
            .execute(self.conn)?;
        let row = (
            regions::id.eq(id.0),
            regions::name.eq(name),
            regions::region_time.eq(world.now().utc()),
            regions::provisioned_from.eq(digest),
        );
        diesel::insert_into(regions::table).values(row).execute(self.conn)?;
        Ok((id, true))
    }
}
