//! Orders, which outrank the schedule for a while.

use std::sync::Arc;

use crate::data::{Activity, Place, RosterId, check_activity};
use crate::{Faults, Span, Time, limits};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Directive {
    /// `None`, which only [`Place::Here`] allows, keeps the activity and status that the NPC has.
    pub activity: Option<Activity>,
    pub place: Place,
    pub starts_at: Time,
    pub ends_at: Time,
    pub reason: String,
    pub key: Option<String>,
    pub priority: i32,
    pub label: Option<Arc<str>>,
    /// It keeps the NPC from being dispatched.
    pub reserved: bool,
    /// The roster that it was given to, if not to this NPC alone.
    pub roster_id: Option<RosterId>,
    /// Rises with each order that is given in the region.
    pub serial: i64,
    /// Its start has been applied.
    pub has_begun: bool,
}

/// An order as it is given.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct DirectiveSpec {
    pub activity: Option<Activity>,
    /// `None` is home.
    pub place: Option<Place>,
    pub starts_at: Option<Time>,
    /// Either this or `duration` is set.
    pub ends_at: Option<Time>,
    pub duration: Option<Span>,
    pub reason: String,
    pub key: Option<String>,
    pub priority: i32,
    pub label: Option<Arc<str>>,
    pub reserved: bool,
}

impl Directive {
    /// Of the orders that have begun, the highest is in force.
    pub(crate) fn rank(&self) -> (i32, i64) {
        (self.priority, self.serial)
    }

    /// An NPC's own orders and its roster's never replace each other. Otherwise an order replaces the
    /// one with its key, and with no key, those with none that could never be in force again.
    pub(crate) fn replaces(&self, old: &Self, now: Time) -> bool {
        let hides = self.priority >= old.priority
            && self.starts_at <= old.starts_at.max(now)
            && self.ends_at >= old.ends_at;
        self.roster_id == old.roster_id && self.key == old.key && (self.key.is_some() || hides)
    }

    /// When it next starts or ends.
    pub(crate) fn due_at(&self) -> Time {
        if self.has_begun { self.ends_at } else { self.starts_at }
    }

    /// What it tells the NPC to do, as it follows "to".
    pub(crate) fn verb(&self) -> String {
        self.activity.map_or("hold".to_owned(), |activity| activity.to_string())
    }
}

impl DirectiveSpec {
    /// Everything that can be checked without a region.
    pub fn check(&self, faults: &mut Faults) {
        match self.activity {
            Some(activity) => check_activity(faults, activity),
            None => faults.require(
                self.place == Some(Place::Here),
                "activity",
                "is required, unless the location_type is here",
            ),
        }
        self.place.iter().for_each(|place| place.check(faults));
        faults.require(
            self.ends_at.is_some() || self.duration.is_some(),
            "ends_at",
            "is required, unless duration is set",
        );
        faults.require(
            self.ends_at.is_none() || self.duration.is_none(),
            "duration",
            "cannot be set together with ends_at",
        );
        faults.require(self.duration != Some(Span::ZERO), "duration", "must be more than nothing");
        faults.optional_text("reason", &self.reason, limits::SENTENCE);
        self.key.iter().for_each(|key| faults.text("key", key, limits::NAME));
        self.label.iter().for_each(|label| faults.text("label", label, limits::NAME));
    }
}
