//! Orders that outrank the schedule for a while. They stack: of those that have begun the highest
//! is in force, and when it ends the next takes over. Each member holds a copy of its roster's.

use crate::data::{Directive, DirectiveSpec, EventKind, NpcId, Place, RosterId, SectorId};
use crate::region::ALL_SEATS;
use crate::rule::ground::guard::{self, refuse};
use crate::rule::ground::{lookup, place};
use crate::rule::movement::routine;
use crate::{Faults, Reason, Region, Result, limits};

/// What giving or clearing orders came to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Tally {
    /// The NPCs concerned.
    pub npcs: usize,
    /// The orders that were replaced or cleared. One of a roster's counts once.
    pub ended: usize,
}

/// One that is respawning or in transit follows it on its return.
pub fn direct_npc(region: &mut Region<'_>, id: NpcId, spec: DirectiveSpec) -> Result<Tally> {
    let order = accept(region, spec, None)?;
    let npc = guard::serving(region, id)?;
    guard::sound(region, &npc)?;
    let stays = |old: &&Directive| {
        old.roster_id.is_none() && old.ends_at > region.clock() && !order.replaces(old, region.clock())
    };
    if npc.directives.iter().filter(stays).count() >= limits::DIRECTIVES {
        return refuse(
            &npc,
            Reason::LimitReached,
            &format!("has {} orders of its own already", limits::DIRECTIVES),
        );
    }
    Ok(Tally { npcs: 1, ended: give(region, id, order)? })
}

/// Also binds those who join the roster before it ends.
pub fn direct_roster(region: &mut Region<'_>, id: RosterId, spec: DirectiveSpec) -> Result<Tally> {
    let order = accept(region, spec, Some(id))?;
    let mut roster = region.layout().roster(id)?.clone();
    let (name, host, now) = (&roster.bang_roster_ref, roster.host_sector_id, region.clock());
    if let Some(stop) = cut_off_stop(region, host, &place::named_sectors(region, &order.place)?, host) {
        return Err(Reason::NoPath
            .because(format_args!("{name} has no way to {} and home again", region.map().label(stop))));
    }
    roster.directives.retain(|old| old.ends_at > now);
    let ended = roster.directives.extract_if(.., |old| order.replaces(old, now)).count();
    if roster.directives.len() >= limits::DIRECTIVES {
        return Err(
            Reason::LimitReached.because(format_args!("{name} has {} orders already", limits::DIRECTIVES))
        );
    }
    roster.directives.push(order.clone());
    region.put_roster(id, Some(roster));
    let members = region.holders(id, ALL_SEATS)?;
    members.iter().try_for_each(|member| give(region, member.id, order.clone()).map(drop))?;
    Ok(Tally { npcs: members.len(), ended })
}

/// Ends the NPC's own order with this key or, with none, all its own.
pub fn clear_npc_directives(region: &mut Region<'_>, id: NpcId, key: Option<&str>) -> Result<Tally> {
    let ended = end(region, id, "was stood down", |order| order.roster_id.is_none() && has_key(order, key))?;
    Ok(Tally { npcs: ended.min(1), ended })
}

/// The same for a roster's orders.
pub fn clear_roster_directives(region: &mut Region<'_>, id: RosterId, key: Option<&str>) -> Result<Tally> {
    let (mut roster, now) = (region.layout().roster(id)?.clone(), region.clock());
    let cleared: Vec<_> = roster.directives.extract_if(.., |order| has_key(order, key)).collect();
    if cleared.is_empty() {
        return Ok(Tally { npcs: 0, ended: 0 });
    }
    region.put_roster(id, Some(roster));
    let mut npcs = 0;
    for member in region.holders(id, ALL_SEATS)? {
        npcs += end(region, member.id, "was stood down", |order| {
            order.roster_id == Some(id) && has_key(order, key)
        })?
        .min(1);
    }
    Ok(Tally { npcs, ended: cleared.iter().filter(|order| order.ends_at > now).count() })
}

/// Starts and ends an NPC's orders when their time has come.
pub(crate) fn update_directives(region: &mut Region<'_>, id: NpcId) -> Result<()> {
    let now = region.now();
    let begins = |order: &Directive| !order.has_begun && order.starts_at <= now;
    let any_begins = region.npc(id)?.directives.iter().any(begins);
    if any_begins {
        region
            .edit(id, |npc| npc.directives.iter_mut().for_each(|order| order.has_begun |= begins(order)))?;
    }
    if end(region, id, "has carried out an order", |order| order.ends_at <= now)? == 0 && any_begins {
        routine::resume(region, id)?;
    }
    Ok(())
}

fn has_key(order: &Directive, key: Option<&str>) -> bool {
    key.is_none() || order.key.as_deref() == key
}

fn accept(region: &mut Region<'_>, spec: DirectiveSpec, roster_id: Option<RosterId>) -> Result<Directive> {
    let now = region.clock();
    let starts_at = spec.starts_at.map_or(now, |at| at.max(now));
    let ends_at = spec.ends_at.unwrap_or(starts_at + spec.duration.unwrap_or_default());
    let by_id = Faults::gather(|faults| {
        faults.at("directive", |faults| {
            spec.check(faults);
            faults.require(
                spec.ends_at.is_none() || ends_at > starts_at,
                "ends_at",
                format_args!("must be after {starts_at}, in world time"),
            );
            lookup::resolve_place(region, faults, spec.place.as_ref()?)
        })
    })?;
    let DirectiveSpec { activity, place, reason, key, priority, label, reserved, .. } = spec;
    let (place, serial) = (by_id.or(place).unwrap_or(Place::Home), region.next_serial());
    Ok(Directive {
        activity,
        place,
        starts_at,
        ends_at,
        reason,
        key,
        priority,
        label,
        reserved,
        roster_id,
        serial,
        has_begun: starts_at == now,
    })
}

/// Returns how many orders it replaced.
fn give(region: &mut Region<'_>, id: NpcId, order: Directive) -> Result<usize> {
    let (npc, now) = (region.npc(id)?, region.clock());
    if order.place != Place::Here {
        let home = place::home_of(region, &npc);
        let start = region.errand(id)?.filter(|_| order.has_begun).map_or(home, |errand| errand.sector);
        let stops = place::itinerary(region, &npc, Some(&order.place), || None)?.stops;
        if let Some(stop) = cut_off_stop(region, start, &stops, home) {
            return refuse(
                &npc,
                Reason::NoPath,
                &format!("has no way to {} and home again", region.map().label(stop)),
            );
        }
    }
    let replaced = npc.directives.iter().filter(|old| order.replaces(old, now)).count();
    if replaced > 0 {
        region.edit(id, |npc| npc.directives.retain(|old| !order.replaces(old, now)))?;
        region.announce(id, EventKind::DirectiveEnded, "had an order replaced by another")?;
    }
    let what = format!("was ordered to {} from {} until {}", order.verb(), order.starts_at, order.ends_at);
    region.edit(id, |npc| npc.directives.push(order))?;
    routine::resume(region, id)?;
    region.announce(id, EventKind::DirectiveSet, what)?;
    Ok(replaced)
}

fn cut_off_stop(
    region: &Region<'_>,
    start: SectorId,
    stops: &[SectorId],
    home: SectorId,
) -> Option<SectorId> {
    let map = region.map();
    stops.iter().copied().find(|&stop| {
        !(map.reaches(start, stop) && map.reaches(stop, home) && map.round_trip(stops[0], stop))
    })
}

/// Returns how many orders it ended.
fn end(region: &mut Region<'_>, id: NpcId, what: &str, ends: impl Fn(&Directive) -> bool) -> Result<usize> {
    let count = region.npc(id)?.directives.iter().filter(|order| ends(order)).count();
    if region.npc(id)?.active_directive().is_some_and(&ends) {
        routine::skip_to_clock(region, id)?;
    }
    if count > 0 {
        region.edit(id, |npc| npc.directives.retain(|order| !ends(order)))?;
        routine::resume(region, id)?;
        region.announce(id, EventKind::DirectiveEnded, what)?;
    }
    Ok(count)
}
