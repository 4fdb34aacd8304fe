use diesel::pg::Pg;
use diesel::prelude::*;
use npc_core::{
    Death, DeathId, DeathReport, Engagement, EngagementId, EngagementState, NpcId, PlayerId, RegionId, Time,
};

use super::{Page, narrow};
use crate::rows::{DeathRow, EngagementRow};
use crate::schema::{engagements, npc_death_log as log};
use crate::sql::sql;
use crate::types::PgEnum;
use crate::{Result, Target, Tx};

#[derive(Clone, Debug, Default)]
pub struct DeathFilter {
    pub npc_id: Option<NpcId>,
    pub killed_by_player_id: Option<PlayerId>,
    pub region_id: Option<RegionId>,
    pub faction_code: Option<String>,
    pub role: Option<String>,
    pub start_time: Option<Time>,
    pub end_time: Option<Time>,
}

fn deaths(filter: &DeathFilter) -> log::BoxedQuery<'_, Pg> {
    let mut query = log::table.into_boxed();
    narrow!(query;
        filter.npc_id => |id| log::npc_id.eq(id.0),
        filter.killed_by_player_id => |id| log::killed_by_player_id.eq(id.0),
        filter.region_id => |id| log::home_region_id.eq(id.0),
        &filter.faction_code => |code| log::faction_code.eq(code),
        &filter.role => |role| log::role.eq(role),
        filter.start_time => |time| log::killed_at.ge(time.utc()),
        filter.end_time => |time| log::killed_at.lt(time.utc()),
    );
    query
}

impl Tx<'_> {
    /// Newest first.
    pub fn list_deaths(
        &mut self,
        filter: &DeathFilter,
        after: Option<(Time, DeathId)>,
        size: usize,
    ) -> Result<Page<Death, Option<(Time, DeathId)>>> {
        let mut query = deaths(filter).select(DeathRow::as_select());
        narrow!(query; after => |(time, id)| sql!("(killed_at, id) < (?, ?)", time.clamp(Time::default(), Time::LATEST).utc(), id.0));
        let rows =
            query.order((log::killed_at.desc(), log::id.desc())).limit(size as i64 + 1).load(self.conn)?;
        Ok(Page::of(rows.into_iter().map(Death::from).collect(), size, |death| {
            Some((death.killed_at, death.id))
        }))
    }

    pub fn count_deaths(&mut self, filter: &DeathFilter) -> Result<i64> {
        Ok(deaths(filter).count().get_result(self.conn)?)
    }

    /// The death that this report, or one for the same fight, has logged already.
    pub fn logged_death(&mut self, report: &DeathReport) -> Result<Option<Death>> {
        let (request, fight) = (report.request_id.map(|id| id.0), report.combat_log_id.map(|id| id.0));
        if request.or(fight).is_none() {
            return Ok(None);
        }
        let same =
            log::npc_id.eq(report.npc_id.0).and(log::request_id.eq(request).or(log::combat_log_id.eq(fight)));
        let rows = log::table.filter(same).select(DeathRow::as_select()).load(self.conn)?;
        Ok(rows.into_iter().map(Death::from).min_by_key(|death| death.killed_at))
    }

    pub fn engagement(&mut self, id: EngagementId) -> Result<Engagement> {
        let row = engagements::table
            .find(id.0)
            .select(EngagementRow::as_select())
            .get_result(self.conn)
            .optional()?;
        row.ok_or_else(|| Target::Engagement(id).not_found())?.engagement()
    }

    /// In order of id.
    pub fn list_engagements(
        &mut self,
        region: Option<RegionId>,
        state: Option<EngagementState>,
        after: EngagementId,
        size: usize,
    ) -> Result<Page<Engagement, EngagementId>> {
        let mut query = engagements::table
            .filter(engagements::id.gt(after.0))
            .select(EngagementRow::as_select())
            .into_boxed();
        let is_open = matches!(state, Some(EngagementState::Waiting | EngagementState::Active));
        narrow!(query;
            region => |id| engagements::region_id.eq(id.0),
            state => |state| engagements::state.eq(PgEnum(state)),
            is_open.then_some(()) => |()| engagements::due_at.is_not_null(),
        );
        let rows = query.order(engagements::id).limit(size as i64 + 1).load(self.conn)?;
        Ok(Page::of(
            rows.into_iter().map(EngagementRow::engagement).collect::<Result<_>>()?,
            size,
            |engagement| engagement.id,
        ))
    }
}
