//! Death and respawn.

use crate::data::{Archetype, Death, DeathReport, EventKind, Life, Npc, NpcId};
use crate::rule::duty::shift;
use crate::rule::ground::{guard, place};
use crate::rule::life::{alarm, removal, seat, spawn};
use crate::{Dice, Reason, Region, Result, Span, limits};

/// The caller answers a repeated report from the death log.
pub fn report_death(region: &mut Region<'_>, report: DeathReport) -> Result<Death> {
    let (id, now) = (report.npc_id, region.clock());
    let npc = guard::living(region, id)?;
    let sector = region.errand(id)?.map_or_else(|| place::home_of(region, &npc), |errand| errand.sector);
    let mut witness_npc_ids = Vec::new();
    if let Some(engagement) = npc.career.engagement_id {
        witness_npc_ids
            .extend(region.engagement(engagement)?.active_npc_ids.into_iter().filter(|other| *other != id));
    }
    let respawn_eligible_at = respawn_delay(region, &npc)?.map(|delay| now + delay);
    let rerouted = shift::reroute_relief(region, &npc)?;
    // The death is told before what follows from it.
    let consequences_from = region.events_told();
    match respawn_eligible_at {
        Some(returns_at) => removal::withdraw(region, id, Life::Respawning { died_at: now, returns_at })?,
        None => removal::end_career(region, id, Life::Kia { died_at: now }, "killed")?,
    }
    region.edit(id, |npc| {
        npc.ship = None;
        npc.career.deaths += 1;
    })?;
    let death = Death {
        id: region.next_id(&report),
        npc_id: id,
        killed_by_player_id: report.killed_by_player_id,
        sector_id: sector,
        home_region_id: region.id(),
        combat_log_id: report.combat_log_id,
        request_id: report.request_id,
        destruction_cause: report.destruction_cause,
        killed_at: now,
        region_name: region.state().name.clone(),
        npc_name: npc.name.clone(),
        npc_title: npc.title.clone(),
        role: npc.role().map(str::to_owned),
        faction_code: npc.faction_code.clone(),
        respawn_eligible_at,
        engagement_id: npc.career.engagement_id,
        witness_npc_ids,
    };
    let story = region.story_of(
        id,
        EventKind::NpcDied,
        format_args!("died in {} ({})", region.map().label(sector), death.destruction_cause),
    )?;
    region.log_death(death.clone(), story, consequences_from);
    if let Some(relief) = rerouted {
        region.announce(
            relief,
            EventKind::ShiftRerouted,
            format_args!("covers the route of {}", npc.display_name()),
        )?;
    }
    if npc.archetype == Archetype::LawEnforcement {
        alarm::count_police_death(region);
    }
    Ok(death)
}

/// `None` if it stays dead. A definition's lifecycle comes first, then the roster, then the archetype.
fn respawn_delay(region: &mut Region<'_>, npc: &Npc) -> Result<Option<Span>> {
    let (settings, layout) = (*region.settings(), region.layout().clone());
    if let Some(definition) = &npc.definition {
        let delay = |ticks| {
            Span::from_millis(i64::from(ticks) * settings.tick_length.millis()).min(limits::LONGEST_SPAN)
        };
        return Ok(definition.lifecycle.delay_ticks.map(delay));
    }
    let Some((roster, _)) = npc.post() else {
        return Ok((npc.archetype == Archetype::HostileRaider).then_some(settings.respawn_delay));
    };
    let roster = layout.roster(roster)?;
    if !roster.respawns() || seat::is_over_target(region, roster)? {
        return Ok(None);
    }
    let jitter =
        Dice::new("respawn").with(npc.id.0).with_number(npc.career.deaths).up_to(roster.respawn_jitter);
    Ok(Some(roster.respawn_delay.unwrap_or(settings.respawn_delay) + jitter))
}

/// Ends the wait of a respawning NPC.
pub fn respawn_now(region: &mut Region<'_>, id: NpcId) -> Result<()> {
    let npc = guard::serving(region, id)?;
    if npc.life.respawns_at().is_none() {
        return guard::refuse(&npc, Reason::NpcNotRespawning, "is not waiting to respawn");
    }
    guard::sound(region, &npc)?;
    respawn(region, id)
}

pub(crate) fn respawn(region: &mut Region<'_>, id: NpcId) -> Result<()> {
    region.edit(id, |npc| npc.life = Life::Present)?;
    spawn::appear(region, id)?;
    region.announce(id, EventKind::NpcRespawned, "is back")
}
