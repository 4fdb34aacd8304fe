//! `npc_positions.plan`: a format byte, then a [`Plan`] in Protocol Buffers. Every hop rewrites
//! it, so it is small. Times are milliseconds, and most count from `last_seen_at`.

use npc_core::{
    Appointment, Bookmark, Convoy, Course, Errand, Itinerary, Motion, Presence, Relief, SectorId, Span, Task,
    Time, Travel, Vocabulary,
};
use prost::{Enumeration, Message};
use uuid::Uuid;

use super::Stored;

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

    #[prost(string, optional, tag = "23")]
    sector_name: Option<String>,
    #[prost(string, optional, tag = "24")]
    label: Option<String>,
    #[prost(message, optional, tag = "25")]
    appointment: Option<StoredAppointment>,
    #[prost(message, repeated, tag = "26")]
    bookmarks: Vec<StoredBookmark>,

    #[prost(enumeration = "TaskKind", tag = "19")]
    task: i32,
    #[prost(uint32, tag = "6")]
    activity: u32,
    #[prost(sint64, tag = "20")]
    task_until: i64,
    #[prost(bytes, tag = "21")]
    engagement_id: Vec<u8>,
    #[prost(bool, tag = "27")]
    holds_on_duty: bool,

    #[prost(int32, repeated, tag = "7")]
    stops: Vec<i32>,
    #[prost(uint32, tag = "8")]
    leg: u32,
    #[prost(uint32, repeated, tag = "9")]
    waits: Vec<u32>,
    #[prost(uint32, tag = "28")]
    reached: u32,
    #[prost(message, optional, tag = "29")]
    convoy: Option<StoredConvoy>,
    #[prost(bool, tag = "22")]
    is_venue: bool,

    #[prost(enumeration = "TravelKind", tag = "10")]
    travel: i32,
    #[prost(sint64, tag = "11")]
    hop_at: i64,
    #[prost(int32, repeated, tag = "12")]
    hops: Vec<i32>,
    #[prost(sint64, tag = "13")]
    left_at: i64,
    /// From `hop_at`.
    #[prost(sint64, tag = "14")]
    arrives_after: i64,
    #[prost(int64, tag = "15")]
    hop_time: i64,
}

#[derive(Message)]
struct StoredAppointment {
    #[prost(int32, tag = "1")]
    sector: i32,
    #[prost(sint64, tag = "2")]
    at: i64,
    #[prost(sint64, optional, tag = "3")]
    leave_at: Option<i64>,
    #[prost(bool, tag = "4")]
    is_under_way: bool,
}

#[derive(Message)]
struct StoredBookmark {
    #[prost(fixed64, tag = "1")]
    route: u64,
    #[prost(uint32, tag = "2")]
    leg: u32,
    #[prost(uint32, tag = "3")]
    reached: u32,
    #[prost(bool, tag = "4")]
    has_lapped: bool,
    #[prost(int32, tag = "5")]
    sector: i32,
    #[prost(sint64, tag = "6")]
    block_ends_at: i64,
}

#[derive(Message)]
struct StoredConvoy {
    #[prost(sint64, tag = "1")]
    since: i64,
    #[prost(sint64, tag = "2")]
    until: i64,
    #[prost(uint32, tag = "3")]
    first_leg: u32,
    #[prost(sint64, optional, tag = "4")]
    leaves_at: Option<i64>,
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
    Hold = 4,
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
        let Errand {
            sector,
            sector_name,
            task,
            label,
            itinerary,
            travel,
            block_ends_at,
            relief,
            appointment,
            bookmarks,
        } = errand;
        (self.sector_name, self.label) = (sector_name.to_stored(), label.to_stored());
        self.appointment =
            appointment.map(|Appointment { sector, at, leave_at, is_under_way }| StoredAppointment {
                sector: sector.0,
                at: self.offset(at),
                leave_at: leave_at.map(|at| self.offset(at)),
                is_under_way,
            });
        let bookmark =
            |&Bookmark { route, leg, reached, has_lapped, sector, block_ends_at }| StoredBookmark {
                route,
                leg,
                reached,
                has_lapped,
                sector: sector.0,
                block_ends_at: self.offset(block_ends_at),
            };
        self.bookmarks = bookmarks.iter().map(bookmark).collect();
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
        let appointment = |&StoredAppointment { sector, at, leave_at, is_under_way }| Appointment {
            sector: SectorId(sector),
            at: self.time(at),
            leave_at: leave_at.map(|at| self.time(at)),
            is_under_way,
        };
        let bookmark =
            |&StoredBookmark { route, leg, reached, has_lapped, sector, block_ends_at }| Bookmark {
                route,
                leg,
                reached,
                has_lapped,
                sector: SectorId(sector),
                block_ends_at: self.time(block_ends_at),
            };
        Some(Errand {
            sector: SectorId(self.sector),
            sector_name: self.sector_name.as_deref().map(Into::into),
            label: self.label.as_deref().map(Into::into),
            appointment: self.appointment.as_ref().map(appointment),
            bookmarks: self.bookmarks.iter().map(bookmark).collect(),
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
            Task::Hold { activity, is_on_duty } => {
                (self.task, self.activity, self.holds_on_duty) =
                    (TaskKind::Hold as i32, activity.index() as u32, is_on_duty);
            }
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
            TaskKind::Hold => {
                Task::Hold { activity: value_at(self.activity)?, is_on_duty: self.holds_on_duty }
            }
            TaskKind::Handoff => Task::Handoff { until: self.time(self.task_until) },
            TaskKind::Reroute => Task::Reroute { until: self.time(self.task_until) },
            TaskKind::Engagement => Task::Engagement(Uuid::from_slice(&self.engagement_id).ok()?.into()),
        })
    }

    fn put_itinerary(&mut self, Itinerary { stops, leg, waits, is_venue, reached, convoy }: &Itinerary) {
        (self.stops, self.waits) = (numbers(stops), waits.clone());
        (self.leg, self.reached, self.is_venue) = (*leg, *reached, *is_venue);
        self.convoy = convoy.map(|Convoy { since, until, first_leg, leaves_at }| StoredConvoy {
            since: self.offset(since),
            until: self.offset(until),
            first_leg,
            leaves_at: leaves_at.map(|at| self.offset(at)),
        });
    }

    fn itinerary(&self) -> Itinerary {
        let convoy = |&StoredConvoy { since, until, first_leg, leaves_at }| Convoy {
            since: self.time(since),
            until: self.time(until),
            first_leg,
            leaves_at: leaves_at.map(|at| self.time(at)),
        };
        Itinerary {
            stops: sectors(&self.stops),
            leg: self.leg,
            waits: self.waits.clone(),
            is_venue: self.is_venue,
            reached: self.reached,
            convoy: self.convoy.as_ref().map(convoy),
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
            let Course { left_at, hop_at, arrives_at, hop_time, hops } = course;
            (self.left_at, self.arrives_after, self.hop_time) =
                (self.offset(*left_at), (*arrives_at - *hop_at).millis(), hop_time.millis());
            (self.hop_at, self.hops) = (self.offset(*hop_at), numbers(hops));
        }
    }

    fn read_travel(&self) -> Option<Travel> {
        let course = || Course {
            left_at: self.time(self.left_at),
            arrives_at: self.time(self.hop_at.saturating_add(self.arrives_after)),
            hop_time: Span::from_millis(self.hop_time),
            hop_at: self.time(self.hop_at),
            hops: sectors(&self.hops),
        };
        Some(match self.travel.try_into().ok()? {
            TravelKind::Settled => Travel::Settled,
            TravelKind::Approaching => Travel::Approaching(course()),
            TravelKind::Touring => Travel::Touring(course()),
            TravelKind::Stranded => Travel::Stranded,
        })
    }
}
