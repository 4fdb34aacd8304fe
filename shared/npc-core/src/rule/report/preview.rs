//! The blocks that an NPC will live by, with a pending change of routine or role.

use crate::data::{Flags, NpcId, Occasion, Slot, Timetable};
use crate::{Region, Result, Time};

pub struct Preview {
    occasion: Occasion,
    present: Timetable,
    /// What takes over, and when.
    next: Option<(Timetable, Time)>,
}

/// `flags` count as set, beside those that are.
pub fn preview(region: &mut Region<'_>, id: NpcId, flags: &Flags) -> Result<Preview> {
    let npc = region.npc(id)?;
    let promoted = npc
        .career
        .promotion
        .map(|it| region.layout().roster(it.roster_id).map(|roster| roster.schedule_for(it.seat)));
    let next = promoted.transpose()?.or_else(|| npc.next_schedule.clone());
    Ok(Preview {
        occasion: region.state().occasion(&npc.flags.with(flags)),
        present: npc.daily_schedule.clone(),
        next: next.zip(region.errand(id)?.and_then(|errand| errand.block_ends_at)),
    })
}

impl Preview {
    /// Of a schedule that belongs to nobody.
    pub fn of(timetable: Timetable, occasion: Occasion) -> Self {
        Self { occasion, present: timetable, next: None }
    }

    pub fn timeline(&self, from: Time, to: Time) -> Vec<Slot<'_>> {
        let change = self.next.as_ref().map_or(to, |(_, at)| (*at).min(to).max(from));
        let mut slots = self.present.diary(self.occasion.clone()).timeline(from, change);
        slots.extend(
            self.next.iter().flat_map(|(next, _)| next.diary(self.occasion.clone()).timeline(change, to)),
        );
        slots
    }
}
