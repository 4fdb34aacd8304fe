//! `npc_positions.plan`: a format byte, then a [`Plan`] in Protocol Buffers. Every hop rewrites
//! it, so it is small. Times are milliseconds, and most count from `last_seen_at`.

use npc_core::{
    Course, Errand, Itinerary, Motion, Presence, Relief, SectorId, Task, Time, Travel, Vocabulary,
};
use prost::{Enumeration, Message};
use uuid::Uuid;

const FORMAT: u8 = 2;

#[derive(Message)]
struct Plan {
    #[prost(int64, tag = "1")]
    last_seen_at: i64,
    #[prost(enumeration = "PresenceKind", tag = "2")]
    presence: i32,
    #[prost(sint64, optional, tag = "3")]
    deadline: Option<i64>,
    #[prost(string, optional, tag = "16")]
    set_aside: Option<String>,

    #[prost(int32, tag = "4")]
    sector: i32,
    #[prost(sint64, optional, tag = "5")]
    block_ends_at: Option<i64>,
    #[prost(bytes, optional, tag = "17")]
    relief_id: Option<Vec<u8>>,
    #[prost(sint64, tag = "18")]
    relief_since: i64,

    #[prost(enumeration = "TaskKind", tag = "19")]
    task: i32,
    #[prost(uint32, tag = "6")]
    activity: u32,
    #[prost(sint64, tag = "20")]
    task_until: i64,
    #[prost(bytes, tag = "21")]
    engagement_id: Vec<u8>,

    #[prost(int32, repeated, tag = "7")]
    stops: Vec<i32>,
    #[prost(uint32, tag = "8")]
    leg: u32,
    #[prost(uint32, tag = "9")]
    minutes_per_stop: u32,
    #[prost(bool, tag = "22")]
    is_venue: bool,

    #[prost(enumeration = "TravelKind", tag = "10")]
    travel: i32,
    #[prost(sint64, tag = "11")]
    hop_at: i64,
    #[prost(int32, repeated, tag = "12")]
    hops: Vec<i32>,
}

#[derive(Clone, Copy, Debug, Enumeration)]
enum PresenceKind {
    Present = 0,
    Respawning = 1,
    InTransit = 2,
    Kia = 3,
    Retired = 4,
}

#[derive(Clone, Copy, Debug, Enumeration)]
enum TaskKind {
    Planned = 0,
    Handoff = 1,
    Reroute = 2,
    Engagement = 3,
}

#[derive(Clone, Copy, Debug, Enumeration)]
enum TravelKind {
    Settled = 0,
    Approaching = 1,
    Touring = 2,
    Stranded = 3,
}

pub fn encode(motion: &Motion) -> Vec<u8> {
    let Motion { presence, last_seen_at, deadline, set_aside } = motion;
    let mut plan =
        Plan { last_seen_at: last_seen_at.millis(), set_aside: set_aside.clone(), ..Plan::default() };
    plan.deadline = deadline.map(|at| plan.offset(at));
    plan.presence = match presence {
        Presence::Present(errand) => {
            plan.put_errand(errand);
            PresenceKind::Present
        }
        Presence::Respawning => PresenceKind::Respawning,
        Presence::InTransit => PresenceKind::InTransit,
        Presence::Kia => PresenceKind::Kia,
        Presence::Retired => PresenceKind::Retired,
    } as i32;
    let mut bytes = Vec::with_capacity(128);
    bytes.push(FORMAT);
    plan.encode(&mut bytes).expect("a vector has room for anything");
    bytes
}

/// `None` if it is damaged.
pub fn decode(bytes: &[u8]) -> Option<Motion> {
    let plan = Plan::decode(bytes.strip_prefix(&[FORMAT])?).ok()?;
    let presence = match plan.presence.try_into().ok()? {
        PresenceKind::Present => Presence::Present(plan.errand()?),
        PresenceKind::Respawning => Presence::Respawning,
        PresenceKind::InTransit => Presence::InTransit,
        PresenceKind::Kia => Presence::Kia,
        PresenceKind::Retired => Presence::Retired,
    };
    let (last_seen_at, deadline) = (plan.time(0), plan.deadline.map(|at| plan.time(at)));
    Some(Motion { presence, last_seen_at, deadline, set_aside: plan.set_aside })
}

fn numbers(sectors: &[SectorId]) -> Vec<i32> {
    sectors.iter().map(|sector| sector.0).collect()
}

fn sectors(numbers: &[i32]) -> Vec<SectorId> {
    numbers.iter().copied().map(SectorId).collect()
}

/// An enum's value is stored as its place in the list.
pub(super) fn value_at<T: Vocabulary>(index: u32) -> Option<T> {
    T::ALL.get(index as usize).copied()
}

/// Keeps a damaged number within the times that the rules can add to.
pub(super) fn time_at(millis: i64) -> Time {
    Time::from_millis(millis.clamp(0, 2 * Time::LATEST.millis()))
}

impl Plan {
    fn offset(&self, time: Time) -> i64 {
        time.millis() - self.last_seen_at
    }

    fn time(&self, offset: i64) -> Time {
        time_at(self.last_seen_at.saturating_add(offset))
    }

    fn put_errand(&mut self, errand: &Errand) {
        let Errand { sector, task, itinerary, travel, block_ends_at, relief } = errand;
        self.sector = sector.0;
        self.block_ends_at = block_ends_at.map(|at| self.offset(at));
        if let Some(Relief { npc_id, since }) = relief {
            (self.relief_id, self.relief_since) = (Some(npc_id.0.into()), self.offset(*since));
        }
        self.put_task(*task);
        self.put_itinerary(itinerary);
        self.put_travel(travel);
    }

    fn errand(&self) -> Option<Errand> {
        let relief = match &self.relief_id {
            Some(id) => Some(Relief {
                npc_id: Uuid::from_slice(id).ok()?.into(),
                since: self.time(self.relief_since),
            }),
            None => None,
        };
        Some(Errand {
            sector: SectorId(self.sector),
            task: self.read_task()?,
            itinerary: self.itinerary(),
            travel: self.read_travel()?,
            block_ends_at: self.block_ends_at.map(|at| self.time(at)),
            relief,
        })
    }

    fn put_task(&mut self, task: Task) {
        match task {
            Task::Planned(activity) => self.activity = activity.index() as u32,
            Task::Handoff { until } => {
                (self.task, self.task_until) = (TaskKind::Handoff as i32, self.offset(until))
            }
            Task::Reroute { until } => {
                (self.task, self.task_until) = (TaskKind::Reroute as i32, self.offset(until))
            }
            Task::Engagement(id) => {
                (self.task, self.engagement_id) = (TaskKind::Engagement as i32, id.0.into())
            }
        }
    }

    fn read_task(&self) -> Option<Task> {
        Some(match self.task.try_into().ok()? {
            TaskKind::Planned => Task::Planned(value_at(self.activity)?),
            TaskKind::Handoff => Task::Handoff { until: self.time(self.task_until) },
            TaskKind::Reroute => Task::Reroute { until: self.time(self.task_until) },
            TaskKind::Engagement => Task::Engagement(Uuid::from_slice(&self.engagement_id).ok()?.into()),
        })
    }

    fn put_itinerary(&mut self, Itinerary { stops, leg, minutes_per_stop, is_venue }: &Itinerary) {
        (self.stops, self.leg, self.minutes_per_stop, self.is_venue) =
            (numbers(stops), *leg, *minutes_per_stop, *is_venue);
    }

    fn itinerary(&self) -> Itinerary {
        Itinerary {
            stops: sectors(&self.stops),
            leg: self.leg,
            minutes_per_stop: self.minutes_per_stop,
            is_venue: self.is_venue,
        }
    }

    fn put_travel(&mut self, travel: &Travel) {
        self.travel = match travel {
            Travel::Settled => TravelKind::Settled,
            Travel::Approaching(_) => TravelKind::Approaching,
            Travel::Touring(_) => TravelKind::Touring,
            Travel::Stranded => TravelKind::Stranded,
        } as i32;
        if let Travel::Approaching(course) | Travel::Touring(course) = travel {
            let Course { hop_at, hops } = course;
            (self.hop_at, self.hops) = (self.offset(*hop_at), numbers(hops));
        }
    }

    fn read_travel(&self) -> Option<Travel> {
        let course = || Course { hop_at: self.time(self.hop_at), hops: sectors(&self.hops) };
        Some(match self.travel.try_into().ok()? {
            TravelKind::Settled => Travel::Settled,
            TravelKind::Approaching => Travel::Approaching(course()),
            TravelKind::Touring => Travel::Touring(course()),
            TravelKind::Stranded => Travel::Stranded,
        })
    }
}
