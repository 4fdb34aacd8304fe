//! Who is in a sector, and who rests there.

use std::collections::HashMap;
use std::sync::LazyLock;

use diesel::sql_types::Bool;
use npc_core::{NpcId, SectorId, View, Viewed};
use uuid::Uuid;

use super::{NpcFilter, Page};
use crate::bounded::load_page;
use crate::rows::{BasicRow, BasicRows, NpcRow, NpcRows, PositionRow, schedules_of};
use crate::sql::{Sql, sql};
use crate::table::Row;
use crate::{Result, Target, Tx};

/// What is asked of a sector.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct PresenceOptions {
    pub view: View,
    pub include_resting: bool,
}

/// The positions in the sector `s.sector_id`, which is of the region `s.region_id`, past the id `s.after`.
const IN_SECTOR: &str = "
    SELECT * FROM npc_positions
    WHERE NOT indexed AND region_id = s.region_id AND current_sector_id = s.sector_id AND npc_id > s.after
    UNION ALL
    (SELECT * FROM npc_positions WHERE indexed_sector_id = s.sector_id AND npc_id > s.after ORDER BY npc_id LIMIT s.most)";

/// The same, with those who rest there. A small region's rows are still walked once.
const IN_SECTOR_OR_RESTING: &str = "
    SELECT * FROM npc_positions
    WHERE NOT indexed AND region_id = s.region_id AND s.sector_id IN (current_sector_id, resting_sector_id) AND npc_id > s.after
    UNION ALL
    (SELECT * FROM npc_positions WHERE indexed_sector_id = s.sector_id AND npc_id > s.after ORDER BY npc_id LIMIT s.most)
    UNION ALL
    (SELECT * FROM npc_positions WHERE indexed_resting_sector_id = s.sector_id AND npc_id > s.after ORDER BY npc_id LIMIT s.most)";

/// Without and with those who rest. A sector with nobody gives one row of nulls.
fn statements<Record: Row>() -> [String; 2] {
    let (record, position) = (Record::list("c"), PositionRow::list("p"));
    [IN_SECTOR, IN_SECTOR_OR_RESTING].map(|positions| {
        format!(
            "SELECT s.sector_id, {record}, {position}
             FROM (SELECT sector_id, region_id, (SELECT ?) AS after, (SELECT ?) AS most
                   FROM unnest((SELECT ?)) w (sector_id), region_of_sector(sector_id)) s
             LEFT JOIN LATERAL ({positions}) p ON true
             LEFT JOIN npc_characters c ON c.id = p.npc_id"
        )
    })
}

/// A filter for the NPCs of one sector.
pub(super) fn is_in(sector: SectorId, include_resting: bool) -> Sql<'static, Bool> {
    static TEXTS: LazyLock<[String; 2]> = LazyLock::new(|| {
        [IN_SECTOR, IN_SECTOR_OR_RESTING].map(|positions| {
            format!(
                "id IN (SELECT p.npc_id FROM (SELECT *, '{}'::uuid AS after, NULL::integer AS most
                         FROM (SELECT ?) w (sector_id), region_of_sector(sector_id)) s,
                     LATERAL ({positions}) p)",
                Uuid::nil()
            )
        })
    });
    sql!(&TEXTS[usize::from(include_resting)], sector.0)
}

impl Tx<'_> {
    /// Who is in each sector that exists, in order of id. A page that has a `next` may leave out anyone:
    /// [`Tx::page_of_sector`] reads such a sector.
    pub fn presence(
        &mut self,
        sectors: &[SectorId],
        options: PresenceOptions,
        size: usize,
    ) -> Result<HashMap<SectorId, Page<Viewed, NpcId>>> {
        static BASIC: LazyLock<[String; 2]> = LazyLock::new(statements::<BasicRow>);
        static FULL: LazyLock<[String; 2]> = LazyLock::new(statements::<NpcRow>);
        let ids: Vec<_> = sectors.iter().map(|sector| sector.0).collect();
        let query = |texts: &'static [String; 2]| {
            sql!(&texts[usize::from(options.include_resting)], Uuid::nil(), size as i32 + 1, ids)
        };
        let mut present = HashMap::<_, Vec<_>>::new();
        let mut add = |sector, npc: Option<Viewed>| present.entry(SectorId(sector)).or_default().extend(npc);
        let is_cut = match options.view {
            View::Basic => {
                type Found = (i32, Option<BasicRows>);
                let (rows, is_cut) = load_page::<Found>(self.conn, query(&BASIC).giving::<Found>())?;
                for (sector, npc) in rows {
                    add(sector, npc.map(|(record, position)| Viewed::Basic(record.basics(&position))));
                }
                is_cut
            }
            View::Full => {
                type Found = (i32, Option<NpcRows>);
                let (rows, is_cut) = load_page::<Found>(self.conn, query(&FULL).giving::<Found>())?;
                let rows = if is_cut { Vec::new() } else { rows };
                let schedules = schedules_of(self.conn, self.caches, rows.iter().flat_map(|(_, npc)| npc))?;
                for (sector, npc) in rows {
                    add(
                        sector,
                        npc.map(|(record, position)| Viewed::Full(position.profile(record, &schedules))),
                    );
                }
                is_cut
            }
        };
        if is_cut {
            let unread = |&sector| (sector, Page { items: Vec::new(), next: Some(NpcId::default()) });
            return Ok(sectors.iter().map(unread).collect());
        }
        let page = |(sector, mut npcs): (_, Vec<Viewed>)| {
            npcs.sort_unstable_by_key(Viewed::id);
            (sector, Page::of(npcs, size, Viewed::id))
        };
        Ok(present.into_iter().map(page).collect())
    }

    pub fn page_of_sector(
        &mut self,
        sector: SectorId,
        PresenceOptions { view, include_resting }: PresenceOptions,
        after: NpcId,
        size: usize,
    ) -> Result<Page<Viewed, NpcId>> {
        self.find_region(Target::Sector(sector))?;
        let filter = NpcFilter { sector_id: Some(sector), include_resting, ..NpcFilter::default() };
        self.list_npcs(&filter, view, after, size)
    }
}
