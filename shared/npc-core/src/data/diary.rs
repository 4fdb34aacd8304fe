//! Reads a schedule against the clock.

use std::cell::Cell;

use crate::Time;
use crate::data::{Activity, Block, MINUTES_A_DAY, Occasion, Place, Schedule, Variant, weekday_of};

const DAY: i64 = MINUTES_A_DAY as i64;
/// A block that starts late in the next day can run into the one after.
const DAYS_A_LIST_REACHES: i64 = 3;

/// A stretch of time with one planned block, or with none.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Slot<'s> {
    pub start: Time,
    pub end: Time,
    pub block: Option<&'s Block>,
    /// The variant that the block is of or, with no block, that the day is.
    pub variant: Option<&'s Variant>,
}

impl<'s> Slot<'s> {
    pub fn activity(&self) -> Activity {
        self.block.map_or(Activity::Personal, |block| block.activity)
    }

    pub fn place(&self) -> Option<&'s Place> {
        self.block.and_then(|block| block.place.as_ref())
    }

    pub fn label(&self) -> Option<&'s std::sync::Arc<str>> {
        self.block.and_then(|block| block.label.as_ref())
    }

    fn continues(&self, earlier: &Self) -> bool {
        (self.activity(), self.place(), self.label())
            == (earlier.activity(), earlier.place(), earlier.label())
    }
}

/// The list of blocks that one day has.
#[derive(Clone, Copy)]
struct Day<'s> {
    /// Counted from 1970-01-01, on the own clock.
    number: i64,
    blocks: &'s [Block],
    variant: Option<&'s Variant>,
}

/// A schedule on one NPC's own clock, under its region's calendar and the flags that it sees.
pub struct Diary<'s> {
    schedule: &'s Schedule,
    shift_offset_hours: i32,
    occasion: Occasion,
    /// The last days looked up, since each may take a search through hundreds of variants.
    recent: [Cell<Option<Day<'s>>>; 4],
}

impl Schedule {
    pub fn diary(&self, occasion: Occasion) -> Diary<'_> {
        Diary::new(self, self.shift_offset_hours, occasion)
    }
}

impl<'s> Diary<'s> {
    pub(crate) fn new(schedule: &'s Schedule, shift_offset_hours: i32, occasion: Occasion) -> Self {
        Self { schedule, shift_offset_hours, occasion, recent: Default::default() }
    }

    /// The planned blocks over `[from, to)`, without travel or handoffs.
    pub fn timeline(&self, from: Time, to: Time) -> Vec<Slot<'s>> {
        let mut slots: Vec<Slot<'s>> = Vec::new();
        for piece in self.pieces(from).take_while(|piece| piece.start < to) {
            let end = piece.end.min(to);
            match slots.last_mut() {
                Some(last) if piece.continues(last) => last.end = end,
                _ => slots.push(Slot { end, ..piece }),
            }
        }
        slots
    }

    /// What is planned at `now`, and when it ends. A block that fills whole days ends at a
    /// midnight all the same, so that whatever waits for a boundary gets one.
    pub fn slot_at(&self, now: Time) -> Slot<'s> {
        let mut pieces = self.pieces(now);
        let mut slot =
            pieces.next().unwrap_or(Slot { start: now, end: Time::LATEST, block: None, variant: None });
        // An `arrive_by` block is never merged into the one before, so that its start is known.
        let is_same = |next: &Slot<'s>| {
            next.continues(&slot) && (next.block == slot.block || next.block.is_none_or(|it| !it.arrive_by))
        };
        if let Some(next) = pieces.next().filter(is_same) {
            slot.end = next.end;
        }
        slot
    }

    /// The block that comes after a slot, past any gap, if the NPC must be there at its start.
    pub(crate) fn appointment_after(&self, slot: &Slot<'s>) -> Option<Slot<'s>> {
        let next = self.slot_at(slot.end);
        let next = if next.block.is_none() { self.slot_at(next.end) } else { next };
        Some(next).filter(|next| next.block.is_some_and(|block| block.arrive_by) && !next.continues(slot))
    }

    /// The start and end of the run of blocks that are in the same place as the one at `now`.
    pub(crate) fn stay_at(&self, now: Time) -> Option<(Time, Time)> {
        let (day, block, _) = self.at_own_minute(self.own_minute(now));
        let (block, cover) = (block?, |minute| Block::cover(day.blocks, minute));
        let is_same = |other: &&Block| other.place == block.place;
        let (mut start, mut end) = (block.start_minute, block.start_minute);
        while let Some(earlier) = start.checked_sub(1).and_then(|minute| cover(minute).block).filter(is_same)
        {
            start = earlier.start_minute;
        }
        while cover(end).block.filter(is_same).is_some() {
            end = cover(end).until?;
        }
        let instant = |minute: u32| self.first_instant_of(day.number * DAY + i64::from(minute));
        instant(start).zip(instant(end))
    }

    /// Stretches that meet at every boundary of a block or a day, from `from` onwards.
    fn pieces(&self, from: Time) -> impl Iterator<Item = Slot<'s>> {
        let (mut minute, mut start) = (self.own_minute(from), from);
        std::iter::from_fn(move || {
            loop {
                let (day, block, next) = self.at_own_minute(minute);
                let end = self.first_instant_of(next)?;
                minute = next;
                // A piece inside a skipped hour, or already lived in a repeated one, has no time left.
                if end > start {
                    return Some(Slot {
                        start: std::mem::replace(&mut start, end),
                        end,
                        block,
                        variant: day.variant,
                    });
                }
            }
        })
    }

    /// The block at a minute of the own clock, the day whose list it is in, and the next minute that
    /// may differ. A day's own blocks come before what runs over from the days before.
    fn at_own_minute(&self, own: i64) -> (Day<'s>, Option<&'s Block>, i64) {
        let today = own.div_euclid(DAY);
        let mut until = (today + 1) * DAY;
        for day in (0..DAYS_A_LIST_REACHES).map(|days_ago| self.day(today - days_ago)) {
            let cover = Block::cover(day.blocks, (own - day.number * DAY) as u32);
            until = cover.until.map_or(until, |minute| until.min(day.number * DAY + i64::from(minute)));
            if cover.block.is_some() {
                return (day, cover.block, until);
            }
        }
        (self.day(today), None, until)
    }

    fn day(&self, number: i64) -> Day<'s> {
        let recent = &self.recent[number.rem_euclid(4) as usize];
        let day = recent.get().filter(|day| day.number == number).unwrap_or_else(|| self.look_up(number));
        recent.set(Some(day));
        day
    }

    fn look_up(&self, number: i64) -> Day<'s> {
        let Schedule { blocks, weekly_overrides, route_cycle, variants, .. } = self.schedule;
        let date = (!variants.is_empty()).then(|| self.occasion.date(number));
        let variant =
            date.and_then(|date| variants.iter().find(|variant| variant.when.holds(&self.occasion, date)));
        let weekly = || {
            weekly_overrides
                .iter()
                .find(|weekly| weekly.weekday == weekday_of(number))
                .map(|weekly| &weekly.blocks)
        };
        let cyclic = || {
            let cycle = route_cycle.as_ref()?;
            cycle.days.get(&(number.checked_rem_euclid(cycle.cycle_days.into())? as u32))
        };
        Day {
            number,
            blocks: variant.map(|variant| &variant.blocks).or_else(weekly).or_else(cyclic).unwrap_or(blocks),
            variant,
        }
    }

    /// Counted from 1970.
    fn own_minute(&self, time: Time) -> i64 {
        self.schedule.timezone.wall_minute(time) + i64::from(self.shift_offset_hours) * 60
    }

    /// When the own clock first shows `own` or later.
    fn first_instant_of(&self, own: i64) -> Option<Time> {
        self.schedule.timezone.first_instant_of(own - i64::from(self.shift_offset_hours) * 60)
    }
}
