//! Who holds which seat of a roster, and which of them is primary.

use std::cmp::Reverse;

use crate::data::{
    Claim, Directive, EventKind, Npc, NpcId, Roster, RosterId, SHIFT_HOURS, ScheduleSource, Seat, Status,
    Vacancy,
};
use crate::rule::life::bed;
use crate::rule::movement::routine;
use crate::{Dice, Error, Region, Result};

pub(crate) fn open_seat(
    region: &mut Region<'_>,
    roster: RosterId,
    seat: u32,
    predecessor: Option<&Npc>,
) -> Result<()> {
    let Roster { target_count, replacement_delay, replacement_jitter, .. } =
        *region.layout().roster(roster)?;
    if seat < target_count {
        let jitter = Dice::new("replacement")
            .with(roster.0)
            .with_number(seat)
            .with_number(region.clock().millis())
            .up_to(replacement_jitter);
        region.put_vacancy(Vacancy {
            roster_id: roster,
            seat,
            predecessor_id: predecessor.map(|npc| npc.id),
            predecessor_name: predecessor.map(|npc| npc.name.clone()),
            claim: Claim::DueAt(region.clock() + replacement_delay + jitter),
        });
    }
    Ok(())
}

/// Whether it has more members than seats, counting those who are about to move down into an empty one.
pub(crate) fn is_over_target(region: &mut Region<'_>, roster: &Roster) -> Result<bool> {
    let surplus = region.holders(roster.id, roster.target_count..=u32::MAX)?.len();
    Ok(surplus > 0
        && surplus
            > region
                .vacancies_of(roster.id)?
                .filter(|it| it.seat < roster.target_count && it.due().is_some())
                .count())
}

/// Takes the lowest vacant seat off the list, or names a new surplus one.
pub(crate) fn claim_seat(region: &mut Region<'_>, roster: RosterId) -> Result<Vacancy> {
    let vacant =
        region.vacancies_of(roster)?.find(|vacancy| vacancy.due().is_some()).map(|vacancy| vacancy.seat);
    if let Some(seat) = vacant
        && let Some(vacancy) = region.close_vacancy(roster, seat)?
    {
        return Ok(vacancy);
    }
    let target = region.layout().roster(roster)?.target_count;
    let promised = region.vacancies_of(roster)?.next_back().map(|vacancy| vacancy.seat);
    let held = region.last_holder(roster, target)?.and_then(|npc| npc.seat).map(|seat| seat.number);
    let seat = promised.max(held).map_or(target, |last| target.max(last + 1));
    Ok(Vacancy {
        roster_id: roster,
        seat,
        predecessor_id: None,
        predecessor_name: None,
        claim: Claim::DueAt(region.clock()),
    })
}

/// Gives an NPC that holds no seat this one, with the role, title, schedule and bed that go with it.
pub(crate) fn take_seat(region: &mut Region<'_>, id: NpcId, vacancy: &Vacancy, reason: &str) -> Result<()> {
    let (now, layout) = (region.clock(), region.layout().clone());
    let roster = layout.roster(vacancy.roster_id)?;
    if region.npc(id)?.lodging.is_some() {
        region.edit(id, |npc| npc.lodging = None)?;
    }
    let bed = bed::find_bed(region, roster)?;
    region.edit(id, |npc| {
        if npc.archetype != roster.default_archetype {
            npc.archetype = roster.default_archetype;
            npc.behavior_tree_id = npc.archetype.behavior_tree_id();
        }
        npc.roster_id = Some(roster.id);
        npc.seat = Some(roster.seat(vacancy.seat));
        npc.faction_code.clone_from(&roster.faction_code);
        npc.title = roster.title();
        npc.daily_schedule = roster.schedule_for(vacancy.seat);
        npc.home_sector_id = roster.host_sector_id;
        npc.lodging = bed;
        npc.role_history.begin(&roster.role, roster.region_id, now, reason);
        (npc.schedule_source, npc.next_schedule) = (ScheduleSource::Template, None);
        npc.career.retires_at = roster.length_of_service.map(|service| now + service);
        npc.directives.retain(|order| order.roster_id.is_none());
        let shared = roster.directives.iter().filter(|order| order.ends_at > now);
        npc.directives
            .extend(shared.map(|order| Directive { has_begun: order.starts_at <= now, ..order.clone() }));
        npc.directives.sort_by_key(|order| order.serial);
    })
}

/// Frees an NPC's seat for a successor.
pub(crate) fn leave_seat(region: &mut Region<'_>, id: NpcId) -> Result<()> {
    let npc = region.npc(id)?;
    let Some((roster, seat)) = npc.post() else { return Ok(()) };
    step_down(region, id)?;
    region.edit(id, |npc| npc.seat = None)?;
    open_seat(region, roster, seat.number, Some(&npc))
}

pub(crate) fn change_seat(region: &mut Region<'_>, npc: &Npc, number: u32) -> Result<()> {
    step_down(region, npc.id)?;
    let old = npc.seat.ok_or_else(|| Error::Bug(format!("NPC {} has no seat to change", npc.id)))?;
    let new = Seat { number, is_primary: false, ..old };
    let hours = (new.shift(npc.archetype) as i32 - old.shift(npc.archetype) as i32) * SHIFT_HOURS;
    region.edit(npc.id, |npc| {
        npc.seat = Some(new);
        npc.daily_schedule = npc.daily_schedule.shifted(hours);
    })?;
    offer_primary(region, npc.id)?;
    routine::start_afresh(region, npc.id)
}

/// Points a predecessor whose career has ended at the seat's next holder.
pub(crate) fn record_succession(region: &mut Region<'_>, vacancy: &Vacancy, successor: NpcId) -> Result<()> {
    if let Some(id) = vacancy.predecessor_id
        && region.find_npc(id)?.is_some_and(|predecessor| !predecessor.is_serving())
    {
        let name = region.npc(successor)?.display_name();
        region.edit(id, |npc| npc.replaced_by_id = Some(successor))?;
        region.announce(id, EventKind::NpcSucceeded, format_args!("was succeeded by {name}"))?;
    }
    Ok(())
}

/// Makes an NPC that has just arrived primary, if its shift has none.
pub(crate) fn offer_primary(region: &mut Region<'_>, id: NpcId) -> Result<()> {
    let npc = region.npc(id)?;
    let Some((roster, seat)) = npc.post() else { return Ok(()) };
    if region.errand(id)?.is_some() && !region.has_primary(roster, seat.shift(npc.archetype))? {
        region.edit(id, |npc| npc.seat = Some(Seat { is_primary: true, ..seat }))?;
    }
    Ok(())
}

/// If the NPC is primary, its shift's longest-serving backup takes over: one on duty, if any is.
pub(crate) fn step_down(region: &mut Region<'_>, id: NpcId) -> Result<()> {
    let npc = region.npc(id)?;
    let Some((roster, seat)) = npc.post().filter(|(_, seat)| seat.is_primary) else { return Ok(()) };
    region.edit(id, |npc| npc.seat = Some(Seat { is_primary: false, ..seat }))?;
    let shift = |seat: Seat| seat.shift(npc.archetype);
    let mut backups = Vec::new();
    for backup in region.backups(roster)? {
        let motion = region.motion(backup.id)?;
        if backup.id != id && backup.seat.map(shift) == Some(shift(seat)) && motion.errand().is_some() {
            let is_off_duty = motion.whereabouts().status == Status::OffDuty;
            // Equals retire in order of id, so the highest is taken: the lowest would be the next to go, every time.
            backups.push((is_off_duty, backup.spawned_at, Reverse(backup.id)));
        }
    }
    if let Some((_, _, Reverse(backup))) = backups.into_iter().min() {
        offer_primary(region, backup)?;
        region.announce(
            backup,
            EventKind::NpcBecamePrimary,
            format_args!("took over from {}", npc.display_name()),
        )?;
    }
    Ok(())
}
