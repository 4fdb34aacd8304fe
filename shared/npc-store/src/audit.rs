//! The state of the world as an operator sees it: its invariants, and its counts.

use std::collections::HashMap;

use diesel::prelude::*;
use npc_core::{Invariant, NpcId, RegionId, Time, Violation, Want, rule};
use uuid::Uuid;

use crate::loader::serving_in;
use crate::schema::{npc_characters as npcs, npc_death_log, regions};
use crate::sql::sql;
use crate::{Error, Result, Target, Tx};

const REGIONS_AN_AUDIT: i64 = 200;
const NPCS_AN_AUDIT: i32 = 10_000;
/// In a region with more dead and retired NPCs than this, only the living are checked.
const MOST_ENDED_CAREERS: i64 = 5_000;

#[derive(Debug, Default)]
pub struct Audit {
    pub violations: Vec<Violation>,
    pub regions_checked: usize,
    /// Where to go on from, if there may be more regions.
    pub last: Option<RegionId>,
}

#[derive(Clone, Copy, Debug)]
pub struct Census {
    pub regions: i64,
    pub paused_regions: i64,
    pub npcs: i64,
    pub vacancies: i64,
    pub stranded_npcs: i64,
    pub set_aside_npcs: i64,
    pub open_engagements: i64,
    pub event_log_bytes: i64,
}

impl Tx<'_> {
    /// Checks a bounded run of regions, in order of id. It needs a snapshot to read from.
    pub fn audit(&mut self, after: Option<RegionId>) -> Result<Audit> {
        let next = regions::table
            .filter(regions::id.gt(after.unwrap_or_default().0))
            .order(regions::id)
            .limit(REGIONS_AN_AUDIT + 1);
        let (mut audit, mut npcs) = (Audit::default(), 0);
        for (id, population) in
            next.select((regions::id, regions::population)).load::<(Uuid, i32)>(self.conn)?
        {
            if npcs >= NPCS_AN_AUDIT || audit.regions_checked as i64 == REGIONS_AN_AUDIT {
                return Ok(audit);
            }
            audit.violations.extend(self.check_region(id.into())?);
            (audit.regions_checked, audit.last, npcs) =
                (audit.regions_checked + 1, Some(id.into()), npcs + population);
        }
        Ok(Audit { last: None, ..audit })
    }

    pub fn check_region(&mut self, id: RegionId) -> Result<Vec<Violation>> {
        let row = self.find_region(Target::Region(id))?;
        let of_region = npcs::table.filter(npcs::home_region_id.eq(id.0));
        let beyond = of_region.select(npcs::id).offset(i64::from(row.population) + MOST_ENDED_CAREERS);
        let has_long_history = beyond.first::<Uuid>(self.conn).optional()?.is_some();
        let deaths = npc_death_log::table.filter(npc_death_log::npc_id.eq(npcs::id)).count().single_value();
        let counts = (npcs::id, deaths.assume_not_null());
        let (whom, logged): (_, Vec<(Uuid, i64)>) = if has_long_history {
            (Want::Serving, npcs::table.filter(serving_in(id.0)).select(counts).load(self.conn)?)
        } else {
            (Want::Everyone, of_region.select(counts).load(self.conn)?)
        };
        let logged: HashMap<_, _> =
            logged.into_iter().map(|(npc, count)| (NpcId(npc), count as u32)).collect();
        let checked = self.inspect(Target::Region(id), |region| {
            rule::check_among(
                region,
                whom,
                &|npc| logged.get(&npc).copied().unwrap_or(0),
                row.next_due_at.map(Time::from),
            )
        });
        match checked {
            Err(Error::Unreadable(detail)) => {
                Ok(vec![Violation { invariant: Invariant::Readable, region_id: id, npc_id: None, detail }])
            }
            other => other,
        }
    }

    pub fn census(&mut self) -> Result<Census> {
        let (regions, paused_regions, npcs, vacancies, stranded_npcs, set_aside_npcs, open_engagements, event_log_bytes) = sql!(
            "SELECT r.*, (SELECT count(*) FROM npc_vacancies WHERE due_at IS NOT NULL), p.*,
                 (SELECT count(*) FROM engagements WHERE due_at IS NOT NULL),
                 (SELECT end_offset FROM event_log ORDER BY position DESC LIMIT 1)
                     - (SELECT end_offset FROM event_log ORDER BY position LIMIT 1)
             FROM (SELECT count(*), count(*) FILTER (WHERE paused), coalesce(sum(population), 0) FROM regions) r,
                 (SELECT count(*) FILTER (WHERE set_aside_reason IS NULL), count(set_aside_reason) FROM npc_positions WHERE needs_help) p"
        )
        .row::<(i64, i64, i64, i64, i64, i64, i64, i64)>(self.conn)?;
        Ok(Census {
            regions,
            paused_regions,
            npcs,
            vacancies,
            stranded_npcs,
            set_aside_npcs,
            open_engagements,
            event_log_bytes,
        })
    }
}
