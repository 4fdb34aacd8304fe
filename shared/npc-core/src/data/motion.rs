//! Where an NPC is and what it is doing: all that a hop needs, and all that it changes.

use crate::Time;
use crate::data::{Activity, EngagementId, NpcId, SectorId, Status};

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
    pub task: Task,
    pub itinerary: Itinerary,
    pub travel: Travel,
    /// `None` between two blocks, which lasts no longer than a step.
    pub block_ends_at: Option<Time>,
    /// Who took over when its last patrol ended, while that still matters.
    pub relief: Option<Relief>,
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
}

/// One place, or a loop of waypoints.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Itinerary {
    pub stops: Vec<SectorId>,
    /// The stop that the NPC is at or heading for.
    pub leg: u32,
    pub minutes_per_stop: u32,
    /// The one stop is a social venue, which allies and rivals take into account.
    pub is_venue: bool,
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

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Course {
    pub hop_at: Time,
    /// The coming hops, last first. Worked out again when it runs out.
    pub hops: Vec<SectorId>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Relief {
    pub npc_id: NpcId,
    pub since: Time,
}

/// What callers see of a [`Motion`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Whereabouts {
    pub sector: Option<SectorId>,
    pub activity: Activity,
    pub status: Status,
    pub last_seen_at: Time,
}

impl Itinerary {
    pub fn to(sector: SectorId) -> Self {
        Self { stops: vec![sector], leg: 0, minutes_per_stop: 0, is_venue: false }
    }

    pub fn destination(&self) -> Option<SectorId> {
        self.stops.get(self.leg as usize).copied()
    }
}

impl Errand {
    pub fn idle(sector: SectorId, block_ends_at: Option<Time>) -> Self {
        let (task, itinerary) = (Task::Planned(Activity::Personal), Itinerary::to(sector));
        Self { sector, task, itinerary, travel: Travel::Settled, block_ends_at, relief: None }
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

    /// When its task must next be weighed against its schedule. A stranded NPC waits for help.
    pub fn review_at(&self) -> Option<Time> {
        match self.task {
            _ if self.is_stranded() => None,
            Task::Handoff { until } | Task::Reroute { until } => earliest(Some(until), self.block_ends_at),
            Task::Planned(_) | Task::Engagement(_) => self.block_ends_at,
        }
    }

    fn appearance(&self) -> (Option<SectorId>, Activity, Status) {
        let here = Some(self.sector);
        let duty = |activity: Activity| if activity.is_duty() { Status::OnDuty } else { Status::OffDuty };
        match (self.task, &self.travel) {
            (_, Travel::Stranded) => (here, Activity::ErrorStranded, Status::OffDuty),
            (Task::Engagement(_), Travel::Settled) => (here, Activity::Engaged, Status::Engaged),
            (Task::Engagement(_), _) => (here, Activity::Commute, Status::EngagedPendingArrival),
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
        Whereabouts { sector, activity, status, last_seen_at: self.last_seen_at }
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
