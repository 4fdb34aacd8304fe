use npc_core::{
    Death, DeathReport, Engagement, EngagementState, Event, Forecast, Move, RegionId, ResponseRequest, Story,
};

use super::{FromWire, ToWire, from_wire, to_wire};
use crate::v1;

from_wire!(RequestResponseRequest => ResponseRequest { sector_id, faction_code, squad_size, include_captain });
from_wire!(ReportDeathRequest => DeathReport { npc_id, destruction_cause, killed_by_player_id, combat_log_id, request_id });

to_wire!(Engagement => Engagement, |it| {
    id, npc_ids, active_npc_ids, state, region_id, sector_id, faction_code, squad_size, include_captain, requested_at, dispatched_at, ended_at;
    lease_expires_at: it.due_at.filter(|_| it.state == EngagementState::Active),
});

to_wire!(Death => Death, |it| {
    id, npc_id, killed_by_player_id, sector_id, home_region_id, combat_log_id, destruction_cause, killed_at, region_name, npc_name,
    npc_title, role, faction_code, respawn_eligible_at, engagement_id, witness_npc_ids
});

to_wire!(Move => Movement, |it| {
    caught_up;
    current_activity: it.to.activity,
    activity_label: it.to.label,
    status: it.to.status,
    last_seen_at: it.to.last_seen_at,
    travel: it.to.heading,
    resting_sector_id: it.to.resting_sector,
    current_sector_name: it.to.sector.and(it.to.sector_name.clone()),
    resting_sector_name: it.to.resting_sector.and(it.to.sector_name.clone()),
});

to_wire!(Move => ForecastMove, |it| {
    npc_id, at;
    from_sector_id: it.from_sector,
    sector_id: it.to.sector,
    resting_sector_id: it.to.resting_sector,
    sector_name: it.to.sector_name,
    activity: it.to.activity,
    activity_label: it.to.label,
});

to_wire!(Forecast => ForecastResponse, |it| { moves, until });

/// An event, with what the log knows about it.
pub fn event(event: &Event, sequence: i64, region: Option<RegionId>, caller: Option<&str>) -> v1::Event {
    let [from_sector, sector] = event.sectors();
    let (step, story) = match event {
        Event::Move(step) => (Some(step), None),
        Event::Story(story) => (None, Some(&**story)),
    };
    v1::Event {
        sequence,
        kind: event.kind().to_wire(),
        at: event.at().to_wire(),
        region_id: region.to_wire(),
        npc_id: event.npc_id().to_wire(),
        from_sector_id: from_sector.to_wire(),
        sector_id: sector.to_wire(),
        caller: caller.unwrap_or_default().to_owned(),
        movement: step.map(ToWire::to_wire),
        npc: story.and_then(|story| story.profile.as_ref()).map(|profile| Box::new(profile.to_wire())),
        engagement: story.and_then(|story| story.engagement.as_ref()).map(|it| Box::new(it.to_wire())),
        death: story.and_then(|story| story.death.as_ref()).map(|death| Box::new(death.to_wire())),
        roster_id: story.and_then(|story| story.roster_id).to_wire(),
        lodging_id: story.and_then(|story| story.lodging_id).to_wire(),
        headline: story.map(|story| story.headline.clone()).unwrap_or_default(),
        ship_needed: story.is_some_and(Story::ship_needed),
        unhoused: story.is_some_and(Story::unhoused),
        added_flags: story.map(|story| story.added_flags.to_wire()).unwrap_or_default(),
        removed_flags: story.map(|story| story.removed_flags.to_wire()).unwrap_or_default(),
    }
}
