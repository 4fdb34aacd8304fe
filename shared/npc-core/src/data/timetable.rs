//! A schedule as NPCs and rosters hold it: one copy, however many live by it.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use crate::Dice;
use crate::data::{Diary, Occasion, Schedule, ScheduleId};

/// A shared schedule, and the shift in which its holder lives it. Cloning it is cheap.
#[derive(Clone, Debug)]
pub struct Timetable {
    id: ScheduleId,
    schedule: Arc<Schedule>,
    shifted_by: i32,
    is_stored: bool,
    has_appointments: bool,
}

impl Timetable {
    /// Its id follows from its content, so equal schedules come to be stored once.
    pub fn new(schedule: Arc<Schedule>) -> Self {
        let id = Dice::new("schedule").with_value(&schedule).uuid().into();
        Self { is_stored: false, ..Self::stored(id, schedule) }
    }

    pub fn stored(id: ScheduleId, schedule: Arc<Schedule>) -> Self {
        let has_appointments = schedule.all_blocks().any(|block| block.arrive_by);
        Self { id, schedule, shifted_by: 0, is_stored: true, has_appointments }
    }

    pub fn id(&self) -> ScheduleId {
        self.id
    }

    /// Whether it came from a [`Source`](crate::Source), and so need not be written.
    pub fn is_stored(&self) -> bool {
        self.is_stored
    }

    /// What is shared. It does not have the holder's shift in it.
    pub fn schedule(&self) -> &Arc<Schedule> {
        &self.schedule
    }

    /// The hours that the holder's shift adds to the schedule's offset, from 0 to 23.
    pub fn shifted_by(&self) -> i32 {
        self.shifted_by
    }

    /// The same days, lived `hours` earlier on the wall.
    #[must_use]
    pub fn shifted(&self, hours: i32) -> Self {
        Self { shifted_by: (self.shifted_by + hours).rem_euclid(24), ..self.clone() }
    }

    /// How far the holder's own clock is ahead of the wall's.
    pub fn shift_offset_hours(&self) -> i32 {
        let offset = self.schedule.shift_offset_hours + self.shifted_by;
        if offset > 23 { offset - 24 } else { offset }
    }

    /// A copy with the holder's shift in it, which is what callers see.
    pub fn to_schedule(&self) -> Schedule {
        Schedule { shift_offset_hours: self.shift_offset_hours(), ..Schedule::clone(&self.schedule) }
    }

    /// Whether any of its blocks has `arrive_by`.
    pub(crate) fn has_appointments(&self) -> bool {
        self.has_appointments
    }

    pub fn diary(&self, occasion: Occasion) -> Diary<'_> {
        Diary::new(&self.schedule, self.shift_offset_hours(), occasion)
    }
}

/// Two are equal if they give the same days.
impl PartialEq for Timetable {
    fn eq(&self, other: &Self) -> bool {
        if self.id == other.id {
            self.shifted_by == other.shifted_by
        } else {
            self.to_schedule() == other.to_schedule()
        }
    }
}

/// For digests of its holder, which must not cost the schedule's size. It is no key for a map.
impl Hash for Timetable {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (self.id, self.shifted_by).hash(state);
    }
}
