//! Death and respawn.

use crate::data::{Archetype, Death, DeathReport, EventKind, Life, Npc, NpcId};
use crate::rule::duty::shift;
use crate::rule::ground::{guard, place};
use crate::rule::life::{alarm, removal, spawn};
use crate::{Region, Result, Span, limits};

/// The caller answers a repeated report from the death log.
pub fn report_death(region: &mut Region<'_>, report: DeathReport) -> Result<Death> {
    let (id, now) = (report.npc_id, region.clock());
    let npc = guard::living(region, id)?;
    let sector = region.motion(id)?.whereabouts().sector.unwrap_or_else(|| place::home_of(region, &npc));
    let respawn_eligible_at = respawn_delay(region, &npc).map(|delay| now + delay);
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
    };
    let story = region.story_of(
        id,
        EventKind::NpcDied,
        format_args!("died in sector {sector} ({})", death.destruction_cause),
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

/// `None` if it stays dead. A definition's lifecycle overrides the archetype's.
fn respawn_delay(region: &Region<'_>, npc: &Npc) -> Option<Span> {
    match &npc.definition {
        Some(definition) => {
            let ticks = i64::from(definition.lifecycle.delay_ticks?);
            Some(Span::from_millis(ticks * region.settings().tick_length.millis()).min(limits::LONGEST_SPAN))
        }
        None => (npc.archetype == Archetype::HostileRaider).then_some(region.settings().respawn_delay),
    }
}

pub(crate) fn respawn(region: &mut Region<'_>, id: NpcId) -> Result<()> {
    region.edit(id, |npc| npc.life = Life::Present)?;
    spawn::appear(region, id)?;
    region.announce(id, EventKind::NpcRespawned, "is back")
}
