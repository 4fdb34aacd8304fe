//! Flags: the game's words for weather and story, which choose among the variants of a schedule.

use super::routine;
use crate::data::{
    Activity, Diary, EventKind, Flags, Npc, NpcId, Place, SHIFT_HOURS, SHIFTS, Story, Timetable,
};
use crate::{Error, Faults, Reason, Region, Result, Time, Want, limits};

/// A change takes effect at once, and loads only those whose plans it changes.
pub fn set_region_flags(region: &mut Region<'_>, add: &[String], remove: &[String]) -> Result<()> {
    let (old, before) = (region.state().flags.clone(), region.state().clone());
    let new = changed(&old, add, remove)?;
    if new == old {
        return Ok(());
    }
    region.state_mut().flags = new.clone();
    region.revise();
    let story = region.story(EventKind::FlagsChanged, format!("The flags of {} changed", before.name));
    region.tell(with_change(story, &old, &new));

    let differs = |region: &Region<'_>, timetable: &Timetable, own: &Flags| {
        let (earlier, later) =
            (timetable.diary(before.occasion(own)), timetable.diary(region.state().occasion(own)));
        [region.now(), region.clock()].into_iter().any(|now| outlook(&earlier, now) != outlook(&later, now))
    };
    let schedules = region.schedules_naming(&new.without(&old).with(&old.without(&new)))?;
    let differs_in_a_shift = |timetable: &&Timetable| {
        (0..SHIFTS as i32)
            .any(|shift| differs(region, &timetable.shifted(shift * SHIFT_HOURS), &Flags::default()))
    };
    let (for_all, for_some): (Vec<_>, Vec<_>) = schedules.iter().partition(differs_in_a_shift);
    let ids = |timetables: &[&Timetable]| timetables.iter().map(|timetable| timetable.id()).collect();
    let mut npcs = Vec::new();
    if !for_all.is_empty() {
        npcs.extend(region.select_serving(Want::LivingBy(ids(&for_all)))?);
    }
    if !for_some.is_empty() {
        npcs.extend(region.select_serving(Want::FlaggedLivingBy(ids(&for_some)))?);
    }
    // In order of id, since who chooses a venue first matters.
    npcs.sort_unstable_by_key(|npc| npc.id);
    for npc in npcs {
        if differs(region, &npc.daily_schedule, &npc.flags) {
            follow(region, &npc)?;
        }
    }
    Ok(())
}

pub fn set_npc_flags(region: &mut Region<'_>, id: NpcId, add: &[String], remove: &[String]) -> Result<()> {
    let old = region.npc(id)?;
    let new = changed(&old.flags, add, remove)?;
    if new == old.flags {
        return Ok(());
    }
    region.edit(id, |npc| npc.flags = new.clone())?;
    let npc = region.npc(id)?;
    if outlook(&region.diary(&old), region.now()) != outlook(&region.diary(&npc), region.now()) {
        follow(region, &npc)?;
    }
    let story = region.story_of(id, EventKind::FlagsChanged, "had flags changed")?;
    region.tell(with_change(story, &old.flags, &new));
    Ok(())
}

fn changed(old: &Flags, add: &[String], remove: &[String]) -> Result<Flags> {
    Faults::gather(|faults| {
        faults.texts("add", add, limits::FLAGS, limits::NAME);
        faults.texts("remove", remove, limits::FLAGS, limits::NAME);
    })?;
    let (added, removed): (Flags, Flags) = (add.iter().cloned().collect(), remove.iter().cloned().collect());
    if let Some(index) = remove.iter().position(|flag| added.contains(flag)) {
        return Err(Error::invalid(&format!("remove[{index}]"), "is also added"));
    }
    let new = old.without(&removed).with(&added);
    if new.as_slice().len() > limits::FLAGS {
        return Err(
            Reason::LimitReached.because(format_args!("it would have more than {} flags", limits::FLAGS))
        );
    }
    Ok(new)
}

fn with_change(story: Story, old: &Flags, new: &Flags) -> Story {
    Story { added_flags: new.without(old), removed_flags: old.without(new), ..story }
}

/// All of a diary that an NPC's present plan depends on. What comes later is read when its time comes.
fn outlook<'s>(diary: &Diary<'s>, now: Time) -> impl PartialEq + use<'s> {
    let slot = diary.slot_at(now);
    let ahead = (slot.activity() == Activity::Commute).then(|| diary.slot_at(slot.end).place());
    let appointment = diary.appointment_after(&slot).map(|next| (next.start, next.place()));
    let stay = matches!(slot.place(), Some(Place::PatrolRoute(_))).then(|| diary.stay_at(now));
    (slot.activity(), slot.place(), slot.label(), slot.end, ahead, appointment, stay)
}

fn follow(region: &mut Region<'_>, npc: &Npc) -> Result<()> {
    if npc.damage.is_none() && region.motion(npc.id)?.set_aside.is_none() {
        routine::resume(region, npc.id)
    } else {
        Ok(())
    }
}
