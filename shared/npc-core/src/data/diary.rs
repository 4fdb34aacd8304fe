//! Reads a schedule against the clock.

use crate::Time;
use crate::data::{Activity, Block, MINUTES_A_DAY, Place, Schedule};

const DAY: i64 = MINUTES_A_DAY as i64;
/// 1970-01-01 was a Thursday.
const EPOCH_WEEKDAY: i64 = 3;

/// A stretch of time with one planned block, or with none.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Slot<'s> {
    pub start: Time,
    pub end: Time,
    pub block: Option<&'s Block>,
}

impl<'s> Slot<'s> {
    pub fn activity(&self) -> Activity {
        self.block.map_or(Activity::Personal, |block| block.activity)
    }

    pub fn place(&self) -> Option<&'s Place> {
        self.block.and_then(|block| block.place.as_ref())
    }

    fn continues(&self, earlier: &Self) -> bool {
        (self.activity(), self.place()) == (earlier.activity(), earlier.place())
    }
}

/// A schedule on one NPC's own clock.
#[derive(Clone, Copy)]
pub struct Diary<'s> {
    schedule: &'s Schedule,
    shift_offset_hours: i32,
}

impl Schedule {
    pub fn diary(&self) -> Diary<'_> {
        Diary::new(self, self.shift_offset_hours)
    }
}

impl<'s> Diary<'s> {
    pub(crate) fn new(schedule: &'s Schedule, shift_offset_hours: i32) -> Self {
        Self { schedule, shift_offset_hours }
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
        let mut slot = pieces.next().unwrap_or(Slot { start: now, end: Time::LATEST, block: None });
        if let Some(next) = pieces.next().filter(|next| next.continues(&slot)) {
            slot.end = next.end;
        }
        slot
    }

    /// Stretches that meet at every boundary of a block or a day, from `from` onwards.
    fn pieces(&self, from: Time) -> impl Iterator<Item = Slot<'s>> {
        let mut minute = self.schedule.timezone.wall_minute(from) + i64::from(self.shift_offset_hours) * 60;
        let mut start = from;
        std::iter::from_fn(move || {
            loop {
                let (block, next) = self.at_own_minute(minute);
                let end = self.first_instant_of(next)?;
                minute = next;
                // A piece inside a skipped hour, or already lived in a repeated one, has no time left.
                if end > start {
                    return Some(Slot { start: std::mem::replace(&mut start, end), end, block });
                }
            }
        })
    }

    /// The block at a minute of the own clock, counted from 1970, and the next minute that may differ.
    fn at_own_minute(&self, own: i64) -> (Option<&'s Block>, i64) {
        let (day, minute) = (own.div_euclid(DAY), own.rem_euclid(DAY));
        let end = |block: &Block| i64::from(block.start_minute) + i64::from(block.length());
        let today = self.blocks_of(day);
        let (block, until) =
            match today.iter().find(|block| (i64::from(block.start_minute)..end(block)).contains(&minute)) {
                Some(block) => (Some(block), end(block)),
                None => {
                    let starts = today.iter().map(|block| i64::from(block.start_minute));
                    let next_start = starts.filter(|start| *start > minute).min().unwrap_or(DAY);
                    let last_night = self.blocks_of(day - 1).iter().find(|block| end(block) - DAY > minute);
                    (last_night, last_night.map_or(next_start, |block| next_start.min(end(block) - DAY)))
                }
            };
        (block, day * DAY + until.min(DAY))
    }

    fn blocks_of(&self, day: i64) -> &'s [Block] {
        let weekday = (day + EPOCH_WEEKDAY).rem_euclid(7);
        let weekly =
            self.schedule.weekly_overrides.iter().find(|weekly| i64::from(weekly.weekday) == weekday);
        let cyclic = || {
            let cycle = self.schedule.route_cycle.as_ref()?;
            cycle.days.get(&(day.checked_rem_euclid(cycle.cycle_days.into())? as u32))
        };
        weekly.map(|weekly| &weekly.blocks).or_else(cyclic).unwrap_or(&self.schedule.blocks)
    }

    /// When the own clock first shows `own` or later.
    fn first_instant_of(&self, own: i64) -> Option<Time> {
        self.schedule.timezone.first_instant_of(own - i64::from(self.shift_offset_hours) * 60)
    }
}
