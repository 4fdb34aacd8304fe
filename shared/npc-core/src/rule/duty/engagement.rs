//! An engagement's life: it starts, is a lease on its NPCs, and ends when the last one leaves.

use crate::data::{
    Engagement, EngagementId, EngagementState, EventKind, Itinerary, NpcId, ResponseRequest, Status, Story,
    Task, Travel, Whereabouts,
};
use crate::rule::duty::shift;
use crate::rule::ground::guard;
use crate::rule::ground::guard::refuse;
use crate::rule::movement::{routine, travel};
use crate::{Error, Faults, Reason, Region, Result, Span, limits};

/// `fighters` are those that the caller has chosen, if it has.
pub(crate) fn new_engagement(
    region: &mut Region<'_>,
    request: ResponseRequest,
    fighters: &[NpcId],
) -> Engagement {
    let id = region.next_id(&(&request, fighters));
    let ResponseRequest { sector_id, faction_code, squad_size, include_captain } = request;
    Engagement {
        id,
        region_id: region.id(),
        serial: region.state().serial,
        state: EngagementState::Waiting,
        sector_id,
        faction_code,
        squad_size,
        include_captain,
        npc_ids: Vec::new(),
        active_npc_ids: Vec::new(),
        requested_at: region.clock(),
        dispatched_at: None,
        ended_at: None,
        due_at: None,
    }
}

pub(crate) fn start_engagement(
    region: &mut Region<'_>,
    engagement: Engagement,
    squad: Vec<NpcId>,
) -> Result<()> {
    let (id, sector, now) = (engagement.id, engagement.sector_id, region.clock());
    region.put_engagement(Engagement {
        state: EngagementState::Active,
        npc_ids: squad.clone(),
        active_npc_ids: squad.clone(),
        dispatched_at: Some(now),
        due_at: Some(now + region.settings().engagement_lease),
        ..engagement
    });
    announce_engagement(region, id, EventKind::EngagementStarted, "began")?;
    for npc in squad {
        region.edit(npc, |npc| npc.career.engagement_id = Some(id))?;
        region.motion_mut(npc)?.last_seen_at = now;
        let record = region.npc(npc)?;
        // One that was stranded has not been following its boundaries.
        let block_ends_at = region.diary(&record).slot_at(now).end;
        let errand = region.errand_mut(npc)?;
        if errand.is_stranded() {
            errand.block_ends_at = Some(block_ends_at);
        }
        travel::assign(region, npc, Task::Engagement(id), Itinerary::to(sector))?;
        region.announce(
            npc,
            EventKind::NpcEngaged,
            format_args!("was called to a fight in {}", region.map().label(sector)),
        )?;
    }
    Ok(())
}

/// Puts NPCs that share a sector straight into combat there, even on their way to another fight.
/// With `wake`, those who rest there count as in it.
pub fn begin_combat(region: &mut Region<'_>, ids: &[NpcId], wake: bool) -> Result<Engagement> {
    let mut request = None;
    Faults::gather(|faults| faults.range("npc_ids", ids.len(), 1..=limits::SQUAD as usize))?;
    for (index, &id) in ids.iter().enumerate() {
        let npc = guard::present(region, id)?;
        let Whereabouts { sector, resting_sector, status, .. } = region.motion(id)?.whereabouts();
        let Some(sector_id) = sector.or(resting_sector.filter(|_| wake)) else {
            return refuse(&npc, Reason::NpcHasNoSector, "is resting, in no sector; set wake");
        };
        if status == Status::Engaged {
            return refuse(&npc, Reason::NpcEngaged, "is in combat already");
        }
        let faction_code = npc.faction_code.clone();
        let first = request.get_or_insert(ResponseRequest {
            sector_id,
            faction_code,
            squad_size: ids.len() as u32,
            include_captain: false,
        });
        if first.sector_id != sector_id || ids[..index].contains(&id) {
            return Err(Error::invalid(
                &format!("npc_ids[{index}]"),
                "must be another NPC in the same sector as the first",
            ));
        }
        quit_squad(region, id)?;
    }
    let engagement =
        new_engagement(region, request.ok_or_else(|| Error::invalid("npc_ids", "is required"))?, ids);
    let id = engagement.id;
    start_engagement(region, engagement, ids.to_vec())?;
    region.engagement(id)
}

/// Has these NPCs, or all that are on their way, arrive now.
pub fn confirm_arrival(region: &mut Region<'_>, id: EngagementId, npc_ids: &[NpcId]) -> Result<Engagement> {
    let engagement = active_engagement(region, id)?;
    for npc in chosen(&engagement, npc_ids)? {
        region.npc(npc)?;
        let errand = region.errand_mut(npc)?;
        (errand.sector, errand.travel) = (engagement.sector_id, Travel::Settled);
    }
    Ok(engagement)
}

/// Renews the lease from now, for `lease` or the usual time. It never gets shorter.
pub fn extend_engagement(
    region: &mut Region<'_>,
    id: EngagementId,
    lease: Option<Span>,
) -> Result<Engagement> {
    let engagement = active_engagement(region, id)?;
    let due_at =
        engagement.due_at.max(Some(region.clock() + lease.unwrap_or(region.settings().engagement_lease)));
    region.put_engagement(Engagement { due_at, ..engagement });
    announce_engagement(region, id, EventKind::EngagementExtended, "was extended")?;
    region.engagement(id)
}

/// Releases these NPCs, or all. A request that still waits is called off.
pub fn resolve_engagement(
    region: &mut Region<'_>,
    id: EngagementId,
    npc_ids: &[NpcId],
) -> Result<Engagement> {
    if region.engagement(id)?.state == EngagementState::Waiting && npc_ids.is_empty() {
        end_engagement(region, id, EngagementState::Resolved)?;
    } else {
        let engagement = active_engagement(region, id)?;
        chosen(&engagement, npc_ids)?
            .into_iter()
            .try_for_each(|npc| release(region, npc, "left the engagement"))?;
    }
    region.engagement(id)
}

pub(crate) fn expire_engagement(region: &mut Region<'_>, id: EngagementId) -> Result<()> {
    let squad = region.engagement(id)?.active_npc_ids;
    end_engagement(region, id, EngagementState::Expired)?;
    squad
        .into_iter()
        .try_for_each(|npc| release(region, npc, "was freed when the engagement's lease ran out"))
}

/// Sends an NPC back to whatever block is current.
pub(crate) fn release(region: &mut Region<'_>, id: NpcId, what: &str) -> Result<()> {
    leave_engagement(region, id)?;
    routine::skip_to_clock(region, id)?;
    guard::or_set_aside(region, id, |region| routine::start_afresh(region, id))?;
    region.announce(id, EventKind::NpcReleased, what)
}

/// Releases an NPC that has found no path to its engagement.
pub(crate) fn release_if_stranded(region: &mut Region<'_>, id: NpcId) -> Result<()> {
    if region.errand(id)?.is_some_and(|errand| errand.is_stranded() && errand.engagement().is_some()) {
        release(region, id, "could not reach the engagement")?;
    }
    Ok(())
}

pub(crate) fn leave_engagement(region: &mut Region<'_>, id: NpcId) -> Result<()> {
    shift::clear_preemption(region, id)?;
    quit_squad(region, id)
}

fn quit_squad(region: &mut Region<'_>, npc: NpcId) -> Result<()> {
    let Some(id) = region.npc(npc)?.career.engagement_id else { return Ok(()) };
    region.edit(npc, |npc| npc.career.engagement_id = None)?;
    let mut engagement = region.engagement(id)?;
    engagement.active_npc_ids.retain(|member| *member != npc);
    let is_over = engagement.active_npc_ids.is_empty() && engagement.state == EngagementState::Active;
    region.put_engagement(engagement);
    if is_over { end_engagement(region, id, EngagementState::Resolved) } else { Ok(()) }
}

fn end_engagement(region: &mut Region<'_>, id: EngagementId, state: EngagementState) -> Result<()> {
    let ended = Engagement {
        state,
        ended_at: Some(region.clock()),
        due_at: None,
        active_npc_ids: Vec::new(),
        ..region.engagement(id)?
    };
    region.put_engagement(ended);
    match state {
        EngagementState::Expired => announce_engagement(region, id, EventKind::EngagementExpired, "expired"),
        _ => announce_engagement(region, id, EventKind::EngagementResolved, "ended"),
    }
}

pub(super) fn active_engagement(region: &mut Region<'_>, id: EngagementId) -> Result<Engagement> {
    let engagement = region.engagement(id)?;
    match engagement.state {
        EngagementState::Active => Ok(engagement),
        other => Err(Reason::EngagementNotActive.because(format_args!("engagement {id} is {other}"))),
    }
}

pub(super) fn story_of(
    region: &mut Region<'_>,
    id: EngagementId,
    kind: EventKind,
    what: &str,
) -> Result<Story> {
    let engagement = region.engagement(id)?;
    let headline = format!(
        "An engagement of {} in {} {what}",
        engagement.faction_code,
        region.map().label(engagement.sector_id)
    );
    Ok(Story {
        sector: Some(engagement.sector_id),
        engagement: Some(engagement),
        ..region.story(kind, headline)
    })
}

pub(crate) fn announce_engagement(
    region: &mut Region<'_>,
    id: EngagementId,
    kind: EventKind,
    what: &str,
) -> Result<()> {
    let story = story_of(region, id, kind, what)?;
    region.tell(story);
    Ok(())
}

/// The named members of an engagement or, if none is named, all of them.
fn chosen(engagement: &Engagement, ids: &[NpcId]) -> Result<Vec<NpcId>> {
    let members = &engagement.active_npc_ids;
    match ids.iter().find(|id| !members.contains(id)) {
        Some(id) if engagement.npc_ids.contains(id) => Err(Reason::NpcNotInEngagement
            .because(format_args!("NPC {id} has left engagement {}; see its active_npc_ids", engagement.id))),
        Some(id) => Err(Reason::NpcNotInEngagement
            .because(format_args!("NPC {id} is not in engagement {}", engagement.id))),
        None => Ok(members.iter().copied().filter(|member| ids.is_empty() || ids.contains(member)).collect()),
    }
}
