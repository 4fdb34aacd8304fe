use std::collections::HashMap;
use std::sync::LazyLock;

use diesel::prelude::*;
use npc_core::{
    Activity, Archetype, NpcId, Profile, RegionId, RosterId, SectorId, Stage, Status, View, Viewed,
};
use uuid::Uuid;

use super::{Page, narrow, presence};
use crate::bounded::{load_charged, load_page};
use crate::loader::{is_serving, uuids};
use crate::rows::{BasicRow, BasicRows, NpcRow, NpcRows, PositionRow, everyone, fold, schedules_of};
use crate::schema::{npc_characters as npcs, npc_positions as positions};
use crate::sql::{Sql, Typed, sql};
use crate::table::Row;
use crate::types::{Json, PgEnum};
use crate::{Result, Target, Tx};

/// A filter that no index serves looks at this many NPCs a page, so that every page costs the same.
const NPCS_SCANNED_A_PAGE: i64 = 5_000;
const LONGEST_HALF_CHAIN: i32 = 500;

#[derive(Clone, Debug, Default)]
pub struct NpcFilter {
    pub region_id: Option<RegionId>,
    pub sector_id: Option<SectorId>,
    /// Those who rest in that sector count as in it.
    pub include_resting: bool,
    pub faction_code: Option<String>,
    pub roster_id: Option<RosterId>,
    pub role: Option<String>,
    pub archetype: Option<Archetype>,
    pub status: Option<Status>,
    pub activity: Option<Activity>,
    pub lifecycle_stage: Option<Stage>,
    pub tag: Option<String>,
    pub name_prefix: Option<String>,
    pub authored: bool,
    pub needs_help: bool,
    pub key: Option<String>,
    pub living_only: bool,
}

/// Adds the filters that an index of `npc_characters` serves.
macro_rules! narrow_by_index {
    ($query:ident, $filter:ident) => {
        let needs_help = $filter.needs_help || $filter.activity == Some(Activity::ErrorStranded);
        narrow!($query;
            $filter.region_id => |id| npcs::home_region_id.eq(id.0),
            $filter.roster_id => |id| npcs::roster_id.eq(id.0),
            &$filter.tag => |tag| npcs::tags.contains(Json::of(&vec![tag.clone()])?),
            // Every text with the prefix sorts between it and it followed by the last character.
            &$filter.name_prefix => |prefix| npcs::folded_name.between(fold(prefix), fold(prefix) + "\u{10ffff}"),
            &$filter.key => |key| npcs::key.eq(key),
            $filter.authored.then_some(()) => |()| npcs::key.is_not_null(),
            needs_help.then_some(()) => |()| sql!("id IN (SELECT npc_id FROM npc_positions WHERE needs_help)"),
            $filter.sector_id => |sector| presence::is_in(sector, $filter.include_resting),
        );
    };
}

/// The subquery hides the list's length, or PostgreSQL would plan anew for each short one.
fn by_id_text<Record: Row>() -> String {
    let (record, position) = (Record::list("c"), PositionRow::list("p"));
    format!(
        "SELECT {record}, {position} FROM unnest((SELECT ?)) w (id) JOIN npc_characters c USING (id) JOIN npc_positions p ON npc_id = w.id"
    )
}

fn by_id(ids: &[NpcId]) -> Sql<'static, <NpcRows as Typed>::Sql> {
    static TEXT: LazyLock<String> = LazyLock::new(by_id_text::<NpcRow>);
    sql!(&TEXT, uuids(ids)).giving::<NpcRows>()
}

fn basics_by_id(ids: &[NpcId]) -> Sql<'static, <BasicRows as Typed>::Sql> {
    static TEXT: LazyLock<String> = LazyLock::new(by_id_text::<BasicRow>);
    sql!(&TEXT, uuids(ids)).giving::<BasicRows>()
}

/// A page's NPCs, and whether any were left out.
type Loaded<T> = (Vec<T>, bool);

fn basic((rows, is_cut): Loaded<BasicRows>) -> Loaded<Viewed> {
    (rows.into_iter().map(|(record, position)| Viewed::Basic(record.basics(&position))).collect(), is_cut)
}

impl Tx<'_> {
    fn profiles(&mut self, rows: Vec<NpcRows>) -> Result<Vec<Profile>> {
        let schedules = schedules_of(self.conn, self.caches, &rows)?;
        Ok(rows.into_iter().map(|(record, position)| position.profile(record, &schedules)).collect())
    }

    fn full(&mut self, (rows, is_cut): Loaded<NpcRows>) -> Result<Loaded<Viewed>> {
        Ok((self.profiles(rows)?.into_iter().map(Viewed::Full).collect(), is_cut))
    }

    /// Those that exist, in no order.
    pub fn npcs(&mut self, ids: &[NpcId]) -> Result<Vec<Profile>> {
        let rows = load_charged(self.conn, &self.memory, by_id(ids))?;
        self.profiles(rows)
    }

    /// The same, for as many of the first ids as fit into a page. It also gives their number.
    pub fn leading_npcs(&mut self, mut ids: &[NpcId], view: View) -> Result<(Vec<Viewed>, usize)> {
        loop {
            let (found, is_cut) = match view {
                View::Basic => basic(load_page(self.conn, basics_by_id(ids))?),
                View::Full => load_page(self.conn, by_id(ids)).and_then(|rows| self.full(rows))?,
            };
            if !is_cut {
                return Ok((found, ids.len()));
            }
            ids = &ids[..found.len()];
        }
    }

    pub fn npc(&mut self, id: NpcId) -> Result<Profile> {
        self.npcs(&[id])?.pop().ok_or_else(|| Target::Npc(id).not_found())
    }

    /// In order of id.
    pub fn list_npcs(
        &mut self,
        filter: &NpcFilter,
        view: View,
        after: NpcId,
        size: usize,
    ) -> Result<Page<Viewed, NpcId>> {
        let NpcFilter { faction_code, role, archetype, status, activity, lifecycle_stage, .. } = filter;
        let scans = faction_code.is_some()
            || role.is_some()
            || archetype.is_some()
            || status.is_some()
            || activity.is_some()
            || lifecycle_stage.is_some();
        let mut window_end = None;
        if scans {
            let mut ids = npcs::table.filter(npcs::id.gt(after.0)).select(npcs::id).into_boxed();
            narrow_by_index!(ids, filter);
            window_end =
                ids.order(npcs::id).offset(NPCS_SCANNED_A_PAGE).first::<Uuid>(self.conn).optional()?;
        }
        // The bounds stand on both tables, so that either can drive the join.
        let mut query = everyone().filter(npcs::id.gt(after.0).and(positions::npc_id.gt(after.0)));
        narrow_by_index!(query, filter);
        narrow!(query;
            window_end => |end| npcs::id.le(end).and(positions::npc_id.le(end)),
            // The faction's index is in no order of id, so it helps only within a region.
            faction_code => |code| sql!(if filter.region_id.is_some() { "faction_code = ?" } else { "faction_code || '' = ?" }, code),
            filter.living_only.then_some(()) => |()| is_serving(),
            role => |role| npcs::role.eq(role),
            *archetype => |archetype| npcs::archetype.eq(PgEnum(archetype)),
            *lifecycle_stage => |stage| npcs::lifecycle_stage.eq(PgEnum(stage)),
            *status => |status| positions::status.eq(PgEnum(status)),
            *activity => |activity| positions::current_activity.eq(PgEnum(activity)),
        );
        let query = query.order(npcs::id).limit(size as i64 + 1);
        let (found, is_cut) = match view {
            View::Basic => {
                basic(load_page(self.conn, query.select((BasicRow::as_select(), PositionRow::as_select())))?)
            }
            View::Full => load_page(self.conn, query).and_then(|rows| self.full(rows))?,
        };
        let page = Page::of(found, size, Viewed::id);
        let cut_at = page.items.last().filter(|_| is_cut).map(|(id, _)| *id);
        Ok(Page { next: page.next.or(cut_at).or(window_end.map(NpcId)), ..page })
    }

    /// An NPC's predecessors, itself and its successors, oldest first.
    pub fn succession(&mut self, id: NpcId) -> Result<Vec<Profile>> {
        // A promoted NPC has followed more than one predecessor: the line goes by the latest.
        let chain: Vec<Uuid> = sql!(
            "WITH RECURSIVE earlier (id, step) AS (
                 SELECT ?, 0 UNION ALL
                 SELECT coalesce(
                     (SELECT c.id FROM npc_characters c JOIN npc_positions ON npc_id = c.id
                      WHERE replaced_by_id = e.id ORDER BY last_seen_at DESC, c.id LIMIT 1),
                     (SELECT mentor_id FROM npc_characters WHERE id = e.id)), step - 1
                 FROM earlier e WHERE id IS NOT NULL AND -step < ?
             ) CYCLE id SET looped USING path, later (id, step) AS (
                 SELECT ?, 0 UNION ALL
                 SELECT (SELECT replaced_by_id FROM npc_characters WHERE id = l.id), step + 1
                 FROM later l WHERE id IS NOT NULL AND step < ?
             )
             SELECT id FROM (SELECT id, step FROM earlier WHERE NOT looped UNION SELECT id, step FROM later) chain
             WHERE id IS NOT NULL GROUP BY id ORDER BY max(step)",
            id.0, LONGEST_HALF_CHAIN, id.0, LONGEST_HALF_CHAIN
        )
        .rows(self.conn)?;
        let chain: Vec<_> = chain.into_iter().map(NpcId).collect();
        let mut found: HashMap<_, _> =
            self.npcs(&chain)?.into_iter().map(|profile| (profile.npc.id, profile)).collect();
        if !found.contains_key(&id) {
            return Err(Target::Npc(id).not_found());
        }
        Ok(chain.iter().filter_map(|id| found.remove(id)).collect())
    }
}
