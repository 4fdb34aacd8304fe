//! The events that are worth telling players.

use std::time::Duration;

use chrono::{DateTime, Utc};
use diesel::pg::Pg;
use diesel::prelude::*;
use npc_core::{Event, EventKind, NpcId, RegionId, RegionState, SectorId, Time, Vocabulary};
use uuid::Uuid;

use super::{Before, ROWS_SCANNED_A_PAGE, bounded, page};
use crate::query::{Page, narrow};
use crate::schema::news;
use crate::sql::sql;
use crate::table::{Row, row};
use crate::{Error, Result, Tx};

pub const NEWS_KINDS: [EventKind; 10] = [
    EventKind::NpcDied,
    EventKind::NpcRespawned,
    EventKind::NpcSucceeded,
    EventKind::NpcGraduated,
    EventKind::NpcDecorated,
    EventKind::NpcPromoted,
    EventKind::NpcRetired,
    EventKind::NpcDeparted,
    EventKind::NpcReassigned,
    EventKind::MassKillAlert,
];

row!(NewsRow in news by "at, id" {
    at: DateTime<Utc>,
    kind: String,
    headline: String,
    region_id: Uuid,
    region_name: String,
    npc_id: Option<Uuid>,
    npc_name: Option<String>,
    faction_code: String,
    sector_id: Option<i32>,
});

#[derive(Clone, Debug)]
pub struct NewsItem {
    pub id: i64,
    pub at: Time,
    pub kind: EventKind,
    pub headline: String,
    pub region_id: RegionId,
    pub region_name: String,
    pub npc_id: Option<NpcId>,
    pub npc_name: Option<String>,
    pub faction_code: String,
    pub sector_id: Option<SectorId>,
}

#[derive(Clone, Debug, Default)]
pub struct NewsFilter {
    pub region_id: Option<RegionId>,
    pub faction_code: Option<String>,
    pub npc_id: Option<NpcId>,
    /// Any kind, if it is empty.
    pub kinds: Vec<EventKind>,
    pub start_time: Option<Time>,
    pub end_time: Option<Time>,
}

/// The news among a region's events.
pub(super) fn among(region: &RegionState, events: &[Event]) -> Vec<NewsRow> {
    let mut rows = Vec::new();
    // An alert has no NPC, and belongs to the faction of the death that raised it.
    let mut bereaved = "";
    for event in events {
        let Event::Story(story) = event else { continue };
        if !NEWS_KINDS.contains(&story.kind) {
            continue;
        }
        let npc = story.profile.as_ref().map(|profile| &profile.npc);
        if let Some(death) = &story.death {
            bereaved = &death.faction_code;
        }
        rows.push(NewsRow {
            at: story.at.utc(),
            kind: story.kind.to_string(),
            headline: story.headline.clone(),
            region_id: region.id.0,
            region_name: region.name.clone(),
            npc_id: npc.map(|npc| npc.id.0),
            npc_name: npc.map(|npc| npc.display_name()),
            faction_code: npc.map_or(bereaved, |npc| &npc.faction_code).to_owned(),
            sector_id: story
                .death
                .as_ref()
                .map(|death| death.sector_id)
                .or(story.sector)
                .map(|sector| sector.0),
        });
    }
    rows
}

pub(super) fn insert(conn: &mut PgConnection, rows: Vec<NewsRow>) -> Result<()> {
    NewsRow::insert(conn, rows.into_iter().map(Ok))
}

/// World time rises with wall time, so the expired rows are the oldest of the primary key, and need no
/// index of their own. Those of a region that was behind may keep the next ones a little longer.
pub(super) fn prune(conn: &mut PgConnection, retention: Duration, most: i64) -> Result<usize> {
    sql!(
        "DELETE FROM news WHERE ctid = ANY(ARRAY(
             SELECT ctid FROM (SELECT ctid, written_at FROM news ORDER BY at, id LIMIT ?) oldest
             WHERE written_at < now() - make_interval(secs => ?)))",
        most,
        retention.as_secs_f64()
    )
    .run(conn)
}

/// Applies those filters that an index serves, and leaves the others in `filter`.
fn by_index(filter: &mut NewsFilter, before: Before) -> news::BoxedQuery<'static, Pg> {
    let mut query = news::table.into_boxed();
    if let Some(id) = filter.npc_id.take() {
        query = query.filter(news::npc_id.eq(id.0));
    } else if let Some(id) = filter.region_id.take() {
        query = query.filter(news::region_id.eq(id.0));
    } else if let Some(code) = filter.faction_code.take() {
        query = query.filter(news::faction_code.eq(code));
    }
    narrow!(query;
        filter.start_time.take() => |time| news::at.ge(time.utc()),
        filter.end_time.take() => |time| news::at.lt(time.utc()),
        before => |(time, id)| sql!("(at, id) < (?, ?)", bounded(time), id),
    );
    query.order((news::at.desc(), news::id.desc()))
}

impl Tx<'_> {
    /// Newest first.
    pub fn list_news(
        &mut self,
        filter: &NewsFilter,
        before: Before,
        size: usize,
    ) -> Result<Page<NewsItem, Before>> {
        let mut rest = filter.clone();
        let mut query = by_index(&mut rest, before);
        let mut window_end: Option<(DateTime<Utc>, i64)> = None;
        if rest.region_id.is_some() || rest.faction_code.is_some() || !rest.kinds.is_empty() {
            let keys = by_index(&mut filter.clone(), before).select((news::at, news::id));
            window_end = keys.offset(ROWS_SCANNED_A_PAGE).first(self.conn).optional()?;
        }
        let kinds: Vec<_> = rest.kinds.iter().map(|kind| kind.as_str()).collect();
        narrow!(query;
            window_end => |(time, id)| sql!("(at, id) >= (?, ?)", time, id),
            rest.region_id => |id| news::region_id.eq(id.0),
            rest.faction_code => |code| news::faction_code.eq(code),
            (!kinds.is_empty()).then_some(kinds) => |kinds| news::kind.eq_any(kinds),
        );
        let rows = query.select((news::id, NewsRow::as_select())).limit(size as i64 + 1).load(self.conn)?;
        let items = rows.into_iter().map(item).collect::<Result<_>>()?;
        Ok(page(items, size, window_end.map(|(time, id)| (time.into(), id)), |item| (item.at, item.id)))
    }
}

fn item((id, row): (i64, NewsRow)) -> Result<NewsItem> {
    Ok(NewsItem {
        id,
        at: row.at.into(),
        kind: Vocabulary::parse(&row.kind).map_err(Error::internal)?,
        headline: row.headline,
        region_id: row.region_id.into(),
        region_name: row.region_name,
        npc_id: row.npc_id.map(NpcId),
        npc_name: row.npc_name,
        faction_code: row.faction_code,
        sector_id: row.sector_id.map(SectorId),
    })
}
