//! Orders that outrank the schedule for a while. An NPC has one at most: a new one replaces the old.

use crate::data::{Directive, EventKind, NpcId, Roster, RosterId, SectorId};
use crate::region::ALL_SEATS;
use crate::rule::ground::guard::refuse;
use crate::rule::ground::{guard, place};
use crate::rule::movement::routine;
use crate::{Faults, Reason, Region, Result};

pub fn direct_npc(region: &mut Region<'_>, id: NpcId, directive: Directive) -> Result<()> {
    let directive = accept(region, directive, None)?;
    guard::present(region, id)?;
    give(region, id, directive)
}

/// Also binds those who join the roster before it ends. Returns the present members.
pub fn direct_roster(region: &mut Region<'_>, id: RosterId, directive: Directive) -> Result<Vec<NpcId>> {
    let directive = accept(region, directive, Some(id))?;
    let roster = Roster { directive: Some(directive.clone()), ..region.layout().roster(id)?.clone() };
    let host = roster.host_sector_id;
    if let Some(stop) = cut_off_stop(region, host, &place::named_sectors(region, &directive.place)?, host) {
        let name = &roster.bang_roster_ref;
        return Err(Reason::NoPath.because(format_args!("{name} has no way to sector {stop} and home again")));
    }
    region.put_roster(id, Some(roster));
    let members: Vec<_> = region.holders(id, ALL_SEATS)?.iter().map(|npc| npc.id).collect();
    members.iter().try_for_each(|&member| give(region, member, directive.clone()))?;
    Ok(members)
}

/// Says whether there was one.
pub fn clear_npc_directive(region: &mut Region<'_>, id: NpcId) -> Result<bool> {
    let had_one = region.npc(id)?.directive.is_some();
    if had_one {
        end_directive(region, id, "was stood down")?;
    }
    Ok(had_one)
}

/// Returns the members that it let go.
pub fn clear_roster_directive(region: &mut Region<'_>, id: RosterId) -> Result<Vec<NpcId>> {
    let roster = Roster { directive: None, ..region.layout().roster(id)?.clone() };
    region.put_roster(id, Some(roster));
    let mut bound = region.holders(id, ALL_SEATS)?;
    bound.retain(|npc| npc.directive.as_ref().is_some_and(|order| order.roster_id == Some(id)));
    bound.iter().map(|npc| clear_npc_directive(region, npc.id).map(|_| npc.id)).collect()
}

/// Starts or ends an NPC's directive when its time has come.
pub(crate) fn update_directive(region: &mut Region<'_>, id: NpcId) -> Result<()> {
    let now = region.clock();
    match &region.npc(id)?.directive {
        Some(order) if order.ends_at <= now => end_directive(region, id, "has carried out an order"),
        Some(order) if order.starts_at <= now && !order.in_force => {
            region.edit(id, |npc| npc.directive.iter_mut().for_each(|order| order.in_force = true))?;
            routine::resume(region, id)
        }
        _ => Ok(()),
    }
}

fn accept(region: &Region<'_>, mut directive: Directive, roster_id: Option<RosterId>) -> Result<Directive> {
    let starts_at = directive.starts_at.max(region.clock());
    Faults::gather(|faults| {
        faults.at("directive", |faults| {
            directive.check(faults);
            place::check_place(region, faults, &directive.place);
            faults.require(
                directive.ends_at > starts_at,
                "ends_at",
                format_args!("must be after {starts_at}, in world time"),
            );
        });
    })?;
    place::pin_lodging(region, &mut directive.place);
    Ok(Directive { starts_at, in_force: starts_at == region.clock(), roster_id, ..directive })
}

fn give(region: &mut Region<'_>, id: NpcId, directive: Directive) -> Result<()> {
    let npc = region.npc(id)?;
    let home = place::home_of(region, &npc);
    let start = region.errand(id)?.filter(|_| directive.in_force).map_or(home, |errand| errand.sector);
    let stops = place::itinerary(region, &npc, Some(&directive.place))?.stops;
    if let Some(stop) = cut_off_stop(region, start, &stops, home) {
        return refuse(&npc, Reason::NoPath, &format!("has no way to sector {stop} and home again"));
    }
    let what = format!(
        "was ordered to {} from {} until {}",
        directive.activity, directive.starts_at, directive.ends_at
    );
    if npc.directive.is_some() {
        region.edit(id, |npc| npc.directive = None)?;
        region.announce(id, EventKind::DirectiveEnded, "had an order replaced by another")?;
    }
    region.edit(id, |npc| npc.directive = Some(directive))?;
    routine::resume(region, id)?;
    region.announce(id, EventKind::DirectiveSet, what)
}

fn cut_off_stop(
    region: &Region<'_>,
    start: SectorId,
    stops: &[SectorId],
    home: SectorId,
) -> Option<SectorId> {
    stops.iter().copied().find(|&stop| {
        !(region.map().reaches(start, stop)
            && region.map().reaches(stop, home)
            && region.map().round_trip(stops[0], stop))
    })
}

fn end_directive(region: &mut Region<'_>, id: NpcId, what: &str) -> Result<()> {
    region.edit(id, |npc| npc.directive = None)?;
    routine::resume(region, id)?;
    region.announce(id, EventKind::DirectiveEnded, what)
}
