//! Where an NPC is and what it is doing: all that a hop needs, and all that it changes.

use std::sync::Arc;

use crate::Time;
use crate::data::{
    Activity, Appointment, Bookmark, Course, EngagementId, Itinerary, NpcId, SectorId, Status,
};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Motion {
    pub presence: Presence,
    pub last_seen_at: Time,
    /// The next deadline in the NPC's record, kept here so that finding work needs no record.
    pub deadline: Option<Time>,
    /// Why its stored data could not be processed. Nothing is due until it is repaired.
    pub set_aside: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
#[expect(clippy::large_enum_variant, reason = "nearly every NPC that is loaded is present")]
pub enum Presence {
    Present(Errand),
    Respawning,
    InTransit,
    Kia,
    Retired,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Errand {
    /// Where it is or, while it has no sector, where it will reappear.
    pub sector: SectorId,
    /// That sector's name, kept here so that reads and events need no map.
    pub sector_name: Option<Arc<str>>,
    pub task: Task,
    /// The game's word for the task.
    pub label: Option<Arc<str>>,
    pub itinerary: Itinerary,
    pub travel: Travel,
    /// `None` between two blocks, which lasts no longer than a step.
    pub block_ends_at: Option<Time>,
    /// Who took over when its last patrol ended, while that still matters.
    pub relief: Option<Relief>,
    pub appointment: Option<Appointment>,
    /// The loops that it has left unfinished, oldest first.
    pub bookmarks: Vec<Bookmark>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Task {
    /// A block or a directive.
    Planned(Activity),
    Handoff {
        until: Time,
    },
    Reroute {
        until: Time,
    },
    Engagement(EngagementId),
    /// It stands where it is, and shows what it showed when it was stopped.
    Hold {
        activity: Activity,
        is_on_duty: bool,
    },
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Travel {
    /// On the way to the first stop.
    Approaching(Course),
    /// Going round a loop.
    Touring(Course),
    Settled,
    Stranded,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Relief {
    pub npc_id: NpcId,
    pub since: Time,
}

/// What callers see of a [`Motion`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Whereabouts {
    pub sector: Option<SectorId>,
    /// Where it lies while it sleeps or has personal time.
    pub resting_sector: Option<SectorId>,
    /// The name of whichever of the two is set.
    pub sector_name: Option<Arc<str>>,
    pub activity: Activity,
    pub label: Option<Arc<str>>,
    pub status: Status,
    pub last_seen_at: Time,
    pub heading: Option<Heading>,
}

/// What callers see of a [`Course`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Heading {
    pub next_sector_id: SectorId,
    pub next_hop_at: Time,
    pub destination_sector_id: SectorId,
    pub arrives_at: Time,
}

impl Whereabouts {
    /// With nothing known but what the model's columns hold.
    pub fn bare(sector: Option<SectorId>, activity: Activity, status: Status, last_seen_at: Time) -> Self {
        Self {
            sector,
            resting_sector: None,
            sector_name: None,
            activity,
            label: None,
            status,
            last_seen_at,
            heading: None,
        }
    }
}

impl Errand {
    pub fn idle(sector: SectorId, block_ends_at: Option<Time>) -> Self {
        let (task, itinerary) = (Task::Planned(Activity::Personal), Itinerary::to(sector));
        Self {
            sector,
            sector_name: None,
            task,
            label: None,
            itinerary,
            travel: Travel::Settled,
            block_ends_at,
            relief: None,
            appointment: None,
            bookmarks: Vec::new(),
        }
    }

    pub fn engagement(&self) -> Option<EngagementId> {
        if let Task::Engagement(id) = self.task { Some(id) } else { None }
    }

    pub fn is_stranded(&self) -> bool {
        self.travel == Travel::Stranded
    }

    pub fn course(&self) -> Option<&Course> {
        if let Travel::Approaching(course) | Travel::Touring(course) = &self.travel {
            Some(course)
        } else {
            None
        }
    }

    pub(crate) fn course_mut(&mut self) -> Option<&mut Course> {
        if let Travel::Approaching(course) | Travel::Touring(course) = &mut self.travel {
            Some(course)
        } else {
            None
        }
    }

    pub fn heading(&self) -> Option<Heading> {
        let course = self.course()?;
        Some(Heading {
            next_sector_id: *course.hops.last()?,
            next_hop_at: course.hop_at,
            destination_sector_id: self.itinerary.destination()?,
            arrives_at: course.arrives_at,
        })
    }

    /// The label is for what is done at the place, so it does not show on the way there.
    pub(crate) fn shown_label(&self) -> Option<&Arc<str>> {
        let is_shown = match self.task {
            Task::Planned(activity) => activity == self.appearance().1,
            Task::Hold { .. } => true,
            Task::Handoff { .. } | Task::Reroute { .. } | Task::Engagement(_) => false,
        };
        self.label.as_ref().filter(|_| is_shown)
    }

    /// When its task must next be weighed against its schedule. A stranded NPC waits for help.
    pub fn review_at(&self) -> Option<Time> {
        match self.task {
            _ if self.is_stranded() => None,
            Task::Handoff { until } | Task::Reroute { until } => earliest(Some(until), self.block_ends_at),
            Task::Planned(_) => earliest(self.block_ends_at, self.appointment.and_then(|it| it.leave_at)),
            Task::Engagement(_) | Task::Hold { .. } => self.block_ends_at,
        }
    }

    pub(crate) fn appearance(&self) -> (Option<SectorId>, Activity, Status) {
        let here = Some(self.sector);
        let duty = |activity: Activity| if activity.is_duty() { Status::OnDuty } else { Status::OffDuty };
        match (self.task, &self.travel) {
            (_, Travel::Stranded) => (here, Activity::ErrorStranded, Status::OffDuty),
            (Task::Engagement(_), Travel::Settled) => (here, Activity::Engaged, Status::Engaged),
            (Task::Engagement(_), _) => (here, Activity::Commute, Status::EngagedPendingArrival),
            (Task::Hold { activity, is_on_duty }, _) => (
                here.filter(|_| !activity.is_private()),
                activity,
                if is_on_duty { Status::OnDuty } else { Status::OffDuty },
            ),
            (Task::Handoff { .. }, _) => (here, Activity::ShiftHandoff, Status::OnDuty),
            (Task::Reroute { .. }, _) => (here, Activity::ShiftReroute, Status::OnDuty),
            (Task::Planned(activity), Travel::Approaching(_)) => (here, Activity::Commute, duty(activity)),
            (Task::Planned(activity), _) => {
                (here.filter(|_| !activity.is_private()), activity, duty(activity))
            }
        }
    }
}

impl Motion {
    pub fn errand(&self) -> Option<&Errand> {
        if let Presence::Present(errand) = &self.presence { Some(errand) } else { None }
    }

    pub fn errand_mut(&mut self) -> Option<&mut Errand> {
        if let Presence::Present(errand) = &mut self.presence { Some(errand) } else { None }
    }

    pub fn whereabouts(&self) -> Whereabouts {
        let (sector, activity, status) = match &self.presence {
            Presence::Present(errand) => errand.appearance(),
            Presence::Respawning => (None, Activity::Personal, Status::Respawning),
            Presence::InTransit => (None, Activity::Reassigned, Status::Reassigned),
            Presence::Kia => (None, Activity::Personal, Status::Kia),
            Presence::Retired => (None, Activity::Personal, Status::Retired),
        };
        let bare = Whereabouts::bare(sector, activity, status, self.last_seen_at);
        let Some(errand) = self.errand() else { return bare };
        Whereabouts {
            resting_sector: sector.is_none().then_some(errand.sector),
            sector_name: errand.sector_name.clone(),
            label: errand.shown_label().cloned(),
            heading: errand.heading(),
            ..bare
        }
    }

    /// Its sector, if it is on duty and can be called on.
    pub(crate) fn duty_sector(&self) -> Option<SectorId> {
        let (sector, _, status) = self.errand()?.appearance();
        sector.filter(|_| status == Status::OnDuty && self.set_aside.is_none())
    }

    /// The next time at which the rules need more than this struct.
    pub fn record_due_at(&self) -> Option<Time> {
        earliest(self.deadline, self.errand().and_then(Errand::review_at))
    }

    pub fn due_at(&self) -> Option<Time> {
        let hop_at = self.errand().and_then(Errand::course).map(|course| course.hop_at);
        earliest(self.record_due_at(), hop_at).filter(|_| self.set_aside.is_none())
    }
}

fn earliest(a: Option<Time>, b: Option<Time>) -> Option<Time> {
    a.into_iter().chain(b).min()
}
