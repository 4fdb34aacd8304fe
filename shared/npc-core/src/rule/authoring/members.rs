//! Brings a roster's seats and present members in line with a change to it.

use std::collections::HashSet;

use crate::data::{Npc, Roster, Vacancy, changed_fields};
use crate::region::ALL_SEATS;
use crate::rule::ground::guard;
use crate::rule::life::{bed, seat};
use crate::rule::movement::routine;
use crate::{Region, Result};

pub(super) fn follow_roster(region: &mut Region<'_>, old: &Roster, new: &Roster) -> Result<()> {
    if old.target_count != new.target_count {
        follow_target(region, old, new)?;
    }
    let concerns_members = old.schedule_template != new.schedule_template
        || old.title() != new.title()
        || !changed_fields!(old, new; host_sector_id, length_of_service, default_lodging_id, default_lodging_type).is_empty();
    if concerns_members {
        for member in region.holders(new.id, ALL_SEATS)? {
            follow_member(region, &member, old, new)?;
        }
    }
    Ok(())
}

fn follow_target(region: &mut Region<'_>, old: &Roster, new: &Roster) -> Result<()> {
    let is_surplus = |vacancy: &&Vacancy| vacancy.seat >= new.target_count && vacancy.due().is_some();
    let surplus: Vec<_> =
        region.vacancies_of(new.id)?.filter(is_surplus).map(|vacancy| vacancy.seat).collect();
    for seat in surplus {
        region.close_vacancy(new.id, seat)?;
    }
    if new.target_count < old.target_count {
        return Ok(());
    }
    let holders = region.holders(new.id, old.target_count..=u32::MAX)?;
    let held: HashSet<_> = holders.iter().filter_map(|npc| npc.seat).map(|seat| seat.number).collect();
    for seat in old.target_count..new.target_count {
        if !held.contains(&seat) && region.vacancy(new.id, seat)?.is_none() {
            seat::open_seat(region, new.id, seat, None)?;
        }
    }
    let seats: u32 = region.layout().rosters.values().map(|roster| roster.target_count).sum();
    let newcomers =
        (new.target_count - old.target_count).max(seats.saturating_sub(region.state().population));
    guard::make_room_for(region, newcomers)
}

/// A member keeps a schedule, title or bed that it was given for itself.
fn follow_member(region: &mut Region<'_>, member: &Npc, old: &Roster, new: &Roster) -> Result<()> {
    let (id, clock) = (member.id, region.clock());
    if old.title() != new.title() && member.title == old.title() {
        region.edit(id, |npc| npc.title = new.title())?;
    }
    if old.length_of_service != new.length_of_service {
        let seated_at =
            member.role_history.role_history.last().map_or(member.spawned_at, |stint| stint.started_at);
        region.edit(id, |npc| {
            npc.career.retires_at = new.length_of_service.map(|term| clock.max(seated_at + term))
        })?;
    }
    if old.host_sector_id != new.host_sector_id {
        region.edit(id, |npc| npc.home_sector_id = new.host_sector_id)?;
        routine::resume(region, id)?;
    }
    let has_rosters_bed =
        member.lodging.is_none_or(|bed| old.default_lodging_id.is_none_or(|own| own == bed.lodging_id));
    if has_rosters_bed && !changed_fields!(old, new; default_lodging_id, default_lodging_type).is_empty() {
        bed::rehouse(region, id)?;
    }
    if let Some(seat) = member.seat.filter(|_| member.follows_template() && member.damage.is_none())
        && old.schedule_template != new.schedule_template
    {
        region.edit(id, |npc| npc.daily_schedule = new.schedule_for(seat.number))?;
        routine::start_afresh(region, id)?;
    }
    Ok(())
}
