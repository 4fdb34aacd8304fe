use std::sync::Arc;

use diesel::prelude::*;
use npc_core::{Map, RegionId, RegionState, SectorId, Time};

use super::Page;
use crate::rows::RegionRow;
use crate::schema::regions;
use crate::{Error, Result, Target, Tx};

#[derive(Clone, Debug)]
pub struct RegionView {
    pub state: RegionState,
    pub first_sector_id: SectorId,
    pub sector_count: i32,
    pub next_due_at: Option<Time>,
}

fn view(row: RegionRow) -> Result<RegionView> {
    let (first_sector_id, next_due_at) = (SectorId(row.first_sector_id), row.next_due_at.map(Time::from));
    Ok(RegionView { state: row.state()?, first_sector_id, sector_count: row.sector_count, next_due_at })
}

impl Tx<'_> {
    pub fn region(&mut self, id: RegionId) -> Result<RegionView> {
        view(self.find_region(Target::Region(id))?)
    }

    pub fn region_by_name(&mut self, name: &str) -> Result<RegionView> {
        let row = regions::table
            .filter(regions::name.eq(name))
            .select(RegionRow::as_select())
            .get_result(self.conn)
            .optional()?;
        view(row.ok_or_else(|| Error::Rule(npc_core::Error::not_found("region", name)))?)
    }

    /// In order of name.
    pub fn list_regions(
        &mut self,
        only_paused: bool,
        after: &str,
        size: usize,
    ) -> Result<Page<RegionView, String>> {
        let mut query = regions::table.filter(regions::name.gt(after)).into_boxed();
        if only_paused {
            query = query.filter(regions::paused);
        }
        let views = query
            .order(regions::name)
            .limit(size as i64 + 1)
            .select(RegionRow::as_select())
            .load(self.conn)?
            .into_iter()
            .map(view)
            .collect::<Result<_>>()?;
        Ok(Page::of(views, size, |view| view.state.name.clone()))
    }

    pub fn map(&mut self, id: RegionId) -> Result<Arc<Map>> {
        let row = self.find_region(Target::Region(id))?;
        Ok(self.caches.maps.get(self.conn, &self.caches.schedules, &[row])?.pop().unwrap_or_default())
    }
}
