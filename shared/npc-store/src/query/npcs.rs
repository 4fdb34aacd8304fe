use std::collections::HashMap;
use std::sync::LazyLock;

use diesel::prelude::*;
use npc_core::{Activity, Archetype, NpcId, Profile, RegionId, RosterId, SectorId, Stage, Status};
use uuid::Uuid;

use super::{Page, narrow};
use crate::bounded::{load_charged, load_page};
use crate::loader::{is_serving, uuids};
use crate::rows::{NpcRow, NpcRows, PositionRow, everyone, fold, schedules_of};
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

/// The positions in the sector `s.sector_id`, which is of the region `s.region_id`, past the id `s.after`.
const IN_SECTOR: &str = "
    SELECT * FROM npc_positions
    WHERE NOT indexed AND region_id = s.region_id AND current_sector_id = s.sector_id AND npc_id > s.after
    UNION ALL
    (SELECT * FROM npc_positions WHERE indexed_sector_id = s.sector_id AND npc_id > s.after ORDER BY npc_id LIMIT s.most)";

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
            $filter.sector_id => |sector| sql!(&IN_ONE_SECTOR, sector.0),
        );
    };
}

static IN_ONE_SECTOR: LazyLock<String> = LazyLock::new(|| {
    format!(
        "id IN (SELECT p.npc_id FROM (SELECT *, '{}'::uuid AS after, NULL::integer AS most
                 FROM (SELECT ?) w (sector_id), region_of_sector(sector_id)) s,
             LATERAL ({IN_SECTOR}) p)",
        Uuid::nil()
    )
});

fn by_id(ids: &[NpcId]) -> Sql<'static, <NpcRows as Typed>::Sql> {
    // The subquery hides the list's length, or PostgreSQL would plan anew for each short one.
    static BY_ID: LazyLock<String> = LazyLock::new(|| {
        let (record, position) = (NpcRow::list("c"), PositionRow::list("p"));
        format!(
            "SELECT {record}, {position} FROM unnest((SELECT ?)) w (id) JOIN npc_characters c USING (id) JOIN npc_positions p ON npc_id = w.id"
        )
    });
    sql!(&BY_ID, uuids(ids)).giving::<NpcRows>()
}

impl Tx<'_> {
    fn profiles(&mut self, rows: Vec<NpcRows>) -> Result<Vec<Profile>> {
        let schedules = schedules_of(self.conn, self.caches, &rows)?;
        Ok(rows.into_iter().map(|(record, position)| position.profile(record, &schedules)).collect())
    }

    /// Those that exist, in no order.
    pub fn npcs(&mut self, ids: &[NpcId]) -> Result<Vec<Profile>> {
        let rows = load_charged(self.conn, &self.memory, by_id(ids))?;
        self.profiles(rows)
    }

    /// The same, for as many of the first ids as fit into a page. It also gives their number.
    pub fn leading_npcs(&mut self, mut ids: &[NpcId]) -> Result<(Vec<Profile>, usize)> {
        loop {
            match load_page(self.conn, by_id(ids))? {
                (rows, false) => return Ok((self.profiles(rows)?, ids.len())),
                (rows, true) => ids = &ids[..rows.len()],
            }
        }
    }

    pub fn npc(&mut self, id: NpcId) -> Result<Profile> {
        self.npcs(&[id])?.pop().ok_or_else(|| Target::Npc(id).not_found())
    }

    /// Who is in each sector that exists, in order of id. A page that has a `next` may leave out anyone:
    /// [`Tx::page_of_sector`] reads such a sector.
    pub fn presence(
        &mut self,
        sectors: &[SectorId],
        size: usize,
    ) -> Result<HashMap<SectorId, Page<Profile, NpcId>>> {
        static PRESENT: LazyLock<String> = LazyLock::new(|| {
            let (record, position) = (NpcRow::list("c"), PositionRow::list("p"));
            format!(
                "SELECT s.sector_id, {record}, {position}
                 FROM (SELECT sector_id, region_id, (SELECT ?) AS after, (SELECT ?) AS most
                       FROM unnest((SELECT ?)) w (sector_id), region_of_sector(sector_id)) s
                 LEFT JOIN LATERAL ({IN_SECTOR}) p ON true
                 LEFT JOIN npc_characters c ON c.id = p.npc_id"
            )
        });
        let ids: Vec<_> = sectors.iter().map(|sector| sector.0).collect();
        let mut present = HashMap::<_, Vec<_>>::new();
        type Found = (i32, Option<NpcRows>);
        let query = sql!(&PRESENT, Uuid::nil(), size as i32 + 1, ids).giving::<Found>();
        let (rows, false) = load_page::<Found>(self.conn, query)? else {
            let unread = |&sector| (sector, Page { items: Vec::new(), next: Some(NpcId::default()) });
            return Ok(sectors.iter().map(unread).collect());
        };
        let schedules = schedules_of(self.conn, self.caches, rows.iter().flat_map(|(_, npc)| npc))?;
        for (sector, npc) in rows {
            present
                .entry(SectorId(sector))
                .or_default()
                .extend(npc.map(|(record, position)| position.profile(record, &schedules)));
        }
        let page = |(sector, mut npcs): (_, Vec<Profile>)| {
            npcs.sort_unstable_by_key(|profile| profile.npc.id);
            (sector, Page::of(npcs, size, |profile| profile.npc.id))
        };
        Ok(present.into_iter().map(page).collect())
    }

    pub fn page_of_sector(
        &mut self,
        sector: SectorId,
        after: NpcId,
        size: usize,
    ) -> Result<Page<Profile, NpcId>> {
        self.find_region(Target::Sector(sector))?;
        self.list_npcs(&NpcFilter { sector_id: Some(sector), ..NpcFilter::default() }, after, size)
    }

    /// In order of id.
    pub fn list_npcs(
        &mut self,
        filter: &NpcFilter,
        after: NpcId,
        size: usize,
    ) -> Result<Page<Profile, NpcId>> {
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
        let (rows, is_cut) = load_page(self.conn, query.order(npcs::id).limit(size as i64 + 1))?;
        let found = self.profiles(rows)?;
        let page = Page::of(found, size, |profile| profile.npc.id);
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
