use diesel::prelude::*;
use npc_core::{Lodging, LodgingId, RegionId, Roster, RosterId};
use uuid::Uuid;

use super::{Page, narrow};
use crate::rows::{BarracksRow, BaseRow, RosterRow};
use crate::schema::{npc_barracks, npc_rosters as rosters, outlaw_bases};
use crate::sql::sql;
use crate::{Result, Target, Tx};

#[derive(Clone, Debug, Default)]
pub struct RosterFilter {
    pub id: Option<RosterId>,
    pub region_id: Option<RegionId>,
    pub faction_code: Option<String>,
    pub role: Option<String>,
    pub bang_roster_ref: Option<String>,
}

#[derive(Clone, Debug, Default)]
pub struct LodgingFilter {
    pub id: Option<LodgingId>,
    pub region_id: Option<RegionId>,
    pub faction_code: Option<String>,
    pub name: Option<String>,
}

#[derive(Clone, Debug)]
pub struct RosterView {
    pub roster: Roster,
    pub seats_held: i32,
    pub unhoused: i32,
    pub seats_vacant: i32,
    pub seats_pending: i32,
}

#[derive(Clone, Debug)]
pub struct LodgingView {
    pub lodging: Lodging,
    pub residents: i32,
    pub occupants: i32,
}

impl Tx<'_> {
    pub fn roster(&mut self, id: RosterId) -> Result<RosterView> {
        let mut page = self.list_rosters(
            &RosterFilter { id: Some(id), ..RosterFilter::default() },
            RosterId::default(),
            1,
        )?;
        Ok(page.items.pop().ok_or_else(|| Target::Roster(id).not_found())?.1)
    }

    pub fn lodging(&mut self, id: LodgingId) -> Result<LodgingView> {
        let mut page = self.list_lodgings(
            &LodgingFilter { id: Some(id), ..LodgingFilter::default() },
            LodgingId::default(),
            1,
        )?;
        Ok(page.items.pop().ok_or_else(|| Target::Lodging(id).not_found())?.1)
    }

    /// In order of id.
    pub fn list_rosters(
        &mut self,
        filter: &RosterFilter,
        after: RosterId,
        size: usize,
    ) -> Result<Page<RosterView, RosterId>> {
        let mut query =
            rosters::table.filter(rosters::id.gt(after.0)).select(RosterRow::as_select()).into_boxed();
        narrow!(query;
            filter.id => |id| rosters::id.eq(id.0),
            filter.region_id => |id| rosters::region_id.eq(id.0),
            &filter.faction_code => |code| rosters::faction_code.eq(code),
            &filter.role => |role| rosters::role.eq(role),
            &filter.bang_roster_ref => |reference| rosters::bang_roster_ref.eq(reference),
        );
        let rows = query.order(rosters::id).limit(size as i64 + 1).load(self.conn)?;
        let counts: Vec<(i32, i32, i32, i32)> = sql!(
            "SELECT held.*, open.* FROM unnest(?) WITH ORDINALITY r (id, place),
                 LATERAL (SELECT count(*)::integer, (count(*) FILTER (
                     WHERE home_barracks_id IS NULL AND home_outlaw_base_id IS NULL AND archetype <> 'CIVILIAN'))::integer
                     FROM npc_characters WHERE roster_id = r.id AND seat IS NOT NULL) held,
                 LATERAL (SELECT count(due_at)::integer, count(promised_to)::integer FROM npc_vacancies WHERE roster_id = r.id) open
             ORDER BY place",
            rows.iter().map(|row| row.id).collect::<Vec<_>>()
        )
        .rows(self.conn)?;
        let templates = self.caches.schedules.get(self.conn, rows.iter().map(|row| row.schedule_id))?;
        let view = |(row, (seats_held, unhoused, seats_vacant, seats_pending)): (RosterRow, _)| RosterView {
            roster: row.roster(&templates),
            seats_held,
            unhoused,
            seats_vacant,
            seats_pending,
        };
        Ok(Page::of(rows.into_iter().zip(counts).map(view).collect(), size, |view| view.roster.id))
    }

    /// Both kinds, in order of id.
    pub fn list_lodgings(
        &mut self,
        filter: &LodgingFilter,
        after: LodgingId,
        size: usize,
    ) -> Result<Page<LodgingView, LodgingId>> {
        macro_rules! load {
            ($table:ident, $row:ident) => {{
                let mut query = $table::table.filter($table::id.gt(after.0)).select($row::as_select()).into_boxed();
                narrow!(query;
                    filter.id => |id| $table::id.eq(id.0),
                    filter.region_id => |id| $table::region_id.eq(id.0),
                    &filter.faction_code => |code| $table::faction_code.eq(code),
                    &filter.name => |name| $table::name.eq(name),
                );
                query.order($table::id).limit(size as i64 + 1).load(self.conn)?.into_iter().map($row::lodging)
            }};
        }
        let mut lodgings = load!(npc_barracks, BarracksRow)
            .chain(load!(outlaw_bases, BaseRow))
            .collect::<Result<Vec<_>>>()?;
        lodgings.sort_unstable_by_key(|lodging| lodging.id);
        lodgings.truncate(size + 1);
        let counts: Vec<(i32, i32)> = sql!(
            "SELECT counts.* FROM unnest(?, ?) WITH ORDINALITY l (id, sector, place), LATERAL (
                 SELECT count(*)::integer, (count(*) FILTER (WHERE resting_sector_id = l.sector))::integer
                 FROM npc_characters c JOIN npc_positions ON npc_id = c.id WHERE l.id = home_barracks_id OR l.id = home_outlaw_base_id) counts
             ORDER BY place",
            lodgings.iter().map(|lodging| lodging.id.0).collect::<Vec<Uuid>>(),
            lodgings.iter().map(|lodging| lodging.sector_id.0).collect::<Vec<_>>()
        )
        .rows(self.conn)?;
        let views = lodgings.into_iter().zip(counts).map(|(lodging, (residents, occupants))| LodgingView {
            lodging,
            residents,
            occupants,
        });
        Ok(Page::of(views.collect(), size, |view| view.lodging.id))
    }
}
