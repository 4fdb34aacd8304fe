//! `event_log.payload`: a format byte, then a [`Payload`] in Protocol Buffers.
//!
//! Each event is framed by its length, so one that cannot be read spoils only itself.

use std::collections::BTreeSet;

use npc_core::{
    Death, Event, EventKind, Heading, Move, Npc, Profile, ScheduleId, SectorId, Story, Time, Timetable,
    Vocabulary, Whereabouts,
};
use prost::Message;
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use super::plan::{time_at, value_at};
use super::{Stored, is_default};
use crate::Result;
use crate::rows::{DeathRow, EngagementRow, NpcRow, Timestamp};
use crate::schedules::Schedules;
use crate::types::PgEnum;

const FORMAT: u8 = 2;
/// No row comes near this, so a damaged length cannot ask for all memory.
const LARGEST_ROW_BYTES: usize = 256 << 20;

#[derive(Message)]
struct Payload {
    /// The schedules that its events name, 16 bytes each.
    #[prost(bytes, tag = "1")]
    schedule_ids: Vec<u8>,
    /// An LZ4 block of framed [`StoredEvent`]s.
    #[prost(bytes, tag = "2")]
    events: Vec<u8>,
}

/// A move has fields of its own, since nearly all events are moves. Anything else adds a story.
#[derive(Message)]
struct StoredEvent {
    #[prost(int64, tag = "1")]
    at: i64,
    #[prost(bytes, tag = "2")]
    npc_id: Vec<u8>,
    #[prost(int32, optional, tag = "3")]
    from_sector: Option<i32>,
    /// Where the event left its NPC.
    #[prost(message, optional, tag = "4")]
    whereabouts: Option<StoredWhereabouts>,
    #[prost(bool, tag = "5")]
    caught_up: bool,
    /// A [`StoredStory`] as JSON.
    #[prost(bytes, optional, tag = "6")]
    story: Option<Vec<u8>>,
}

/// Its times count from the event's.
#[derive(Message)]
struct StoredWhereabouts {
    #[prost(int32, optional, tag = "1")]
    sector: Option<i32>,
    #[prost(uint32, tag = "2")]
    activity: u32,
    #[prost(uint32, tag = "3")]
    status: u32,
    #[prost(sint64, tag = "4")]
    last_seen_at: i64,
    #[prost(int32, optional, tag = "5")]
    resting_sector: Option<i32>,
    #[prost(string, optional, tag = "6")]
    sector_name: Option<String>,
    #[prost(string, optional, tag = "7")]
    label: Option<String>,
    /// It and the rest are set while the NPC is under way.
    #[prost(int32, optional, tag = "8")]
    next_sector: Option<i32>,
    #[prost(sint64, tag = "9")]
    next_hop_at: i64,
    #[prost(int32, tag = "10")]
    destination: i32,
    #[prost(sint64, tag = "11")]
    arrives_at: i64,
}

/// What an event is about is stored as its table's row. So a column that is added must have a default here too.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct StoredStory {
    kind: PgEnum<EventKind>,
    headline: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    npc: Option<NpcRow>,
    #[serde(skip_serializing_if = "is_default")]
    damage: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    set_aside: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    sector: Option<i32>,
    #[serde(skip_serializing_if = "is_default")]
    roster_id: Option<Uuid>,
    #[serde(skip_serializing_if = "is_default")]
    lodging_id: Option<Uuid>,
    #[serde(skip_serializing_if = "Option::is_none")]
    engagement: Option<EngagementRow>,
    #[serde(skip_serializing_if = "Option::is_none")]
    death: Option<DeathRow>,
    #[serde(skip_serializing_if = "is_default")]
    added_flags: Vec<String>,
    #[serde(skip_serializing_if = "is_default")]
    removed_flags: Vec<String>,
}

/// Packs events into the payload of one row.
#[derive(Default)]
pub struct Packer {
    events: Vec<u8>,
    schedule_ids: BTreeSet<ScheduleId>,
    pub count: i32,
}

impl Packer {
    pub fn push(&mut self, event: &Event) -> Result<()> {
        let stored = match event {
            Event::Move(step) => StoredEvent::of_move(step),
            Event::Story(story) => {
                let timetables = story.profile.iter().flat_map(|profile| profile.npc.timetables());
                self.schedule_ids.extend(timetables.map(Timetable::id));
                StoredEvent::of_story(story)?
            }
        };
        self.count += 1;
        stored.encode_length_delimited(&mut self.events).map_err(crate::Error::internal)
    }

    /// Before compression.
    pub fn bytes(&self) -> usize {
        self.events.len()
    }

    pub fn finish(self) -> Vec<u8> {
        let schedule_ids = self.schedule_ids.iter().flat_map(|id| id.0.into_bytes()).collect();
        let payload = Payload { schedule_ids, events: lz4_flex::compress_prepend_size(&self.events) };
        [&[FORMAT], &payload.encode_to_vec()[..]].concat()
    }
}

fn payload(bytes: &[u8]) -> Option<Payload> {
    Payload::decode(bytes.strip_prefix(&[FORMAT])?).ok()
}

/// The schedules that [`unpack`] needs.
pub fn schedule_ids(bytes: &[u8]) -> Vec<Uuid> {
    let ids = payload(bytes).map(|payload| payload.schedule_ids).unwrap_or_default();
    ids.as_chunks().0.iter().copied().map(Uuid::from_bytes).collect()
}

/// The size of its events before compression.
pub fn unpacked_bytes(bytes: &[u8]) -> usize {
    let size =
        payload(bytes).and_then(|payload| Some(lz4_flex::block::uncompressed_size(&payload.events).ok()?.0));
    size.unwrap_or(0)
}

/// Always `count` events. Any that cannot be read, being damaged or from a later release, say so.
pub fn unpack(bytes: &[u8], count: usize, schedules: &Schedules) -> Vec<Event> {
    let frames = payload(bytes).and_then(|payload| decompress(&payload.events)).unwrap_or_default();
    let mut rest = &frames[..];
    let mut next = || {
        let length = prost::decode_length_delimiter(&mut rest).ok()?;
        StoredEvent::decode(rest.split_off(..length)?).ok()
    };
    let event = |stored: Option<StoredEvent>| {
        let at = time_at(stored.as_ref().map_or(0, |stored| stored.at));
        stored.and_then(|stored| stored.event(schedules)).unwrap_or_else(|| unreadable(at))
    };
    (0..count).map(|_| event(next())).collect()
}

pub fn decompress(block: &[u8]) -> Option<Vec<u8>> {
    let (size, block) = lz4_flex::block::uncompressed_size(block).ok()?;
    lz4_flex::decompress(block, size.min(LARGEST_ROW_BYTES).min(block.len() * 256)).ok()
}

pub fn unreadable(at: Time) -> Event {
    Story::new(at, EventKind::Unreadable, "A stored event cannot be read".to_owned()).into()
}

impl StoredEvent {
    fn of_move(Move { at, npc_id, from_sector, to, caught_up }: &Move) -> Self {
        Self {
            at: at.millis(),
            npc_id: npc_id.0.into(),
            from_sector: from_sector.to_stored(),
            whereabouts: Some(StoredWhereabouts::of(to, *at)),
            caught_up: *caught_up,
            story: None,
        }
    }

    fn of_story(story: &Story) -> Result<Self> {
        let Story {
            at,
            kind,
            headline,
            profile,
            from_sector,
            sector,
            roster_id,
            lodging_id,
            engagement,
            death,
            added_flags,
            removed_flags,
        } = story;
        let stored = StoredStory {
            kind: PgEnum(*kind),
            headline: headline.clone(),
            npc: profile.as_ref().map(|profile| NpcRow::of(&profile.npc)).transpose()?,
            damage: profile.as_ref().and_then(|profile| profile.npc.damage.clone()),
            set_aside: profile.as_ref().and_then(|profile| profile.set_aside.clone()),
            sector: sector.to_stored(),
            roster_id: roster_id.to_stored(),
            lodging_id: lodging_id.to_stored(),
            engagement: engagement
                .as_ref()
                .map(|it| EngagementRow::of(it, Timestamp::default().into()))
                .transpose()?,
            death: death.as_ref().map(DeathRow::of).transpose()?,
            added_flags: added_flags.to_stored(),
            removed_flags: removed_flags.to_stored(),
        };
        Ok(Self {
            at: at.millis(),
            npc_id: Vec::new(),
            from_sector: from_sector.to_stored(),
            whereabouts: profile.as_ref().map(|profile| StoredWhereabouts::of(&profile.whereabouts, *at)),
            caught_up: false,
            story: Some(serde_json::to_vec(&stored)?),
        })
    }

    fn event(self, schedules: &Schedules) -> Option<Event> {
        let (at, from_sector) = (time_at(self.at), self.from_sector.map(SectorId));
        let whereabouts = self.whereabouts.and_then(|stored| stored.read(at));
        let Some(json) = self.story else {
            let npc_id = Uuid::from_slice(&self.npc_id).ok()?.into();
            return Some(Event::Move(Move {
                at,
                npc_id,
                from_sector,
                to: whereabouts?,
                caught_up: self.caught_up,
            }));
        };
        let story: StoredStory = serde_json::from_slice(&json).ok()?;
        let profile = match story.npc {
            Some(row) => {
                let npc = Npc { damage: story.damage, ..row.npc(schedules) };
                Some(Profile { npc: npc.into(), whereabouts: whereabouts?, set_aside: story.set_aside })
            }
            None => None,
        };
        let story = Story {
            profile,
            from_sector,
            sector: Stored::from_stored(story.sector),
            roster_id: Stored::from_stored(story.roster_id),
            lodging_id: Stored::from_stored(story.lodging_id),
            engagement: story.engagement.map(EngagementRow::engagement).transpose().ok()?,
            death: story.death.map(Death::from),
            added_flags: Stored::from_stored(story.added_flags),
            removed_flags: Stored::from_stored(story.removed_flags),
            ..Story::new(at, story.kind.0, story.headline)
        };
        Some(story.into())
    }
}

impl StoredWhereabouts {
    fn of(whereabouts: &Whereabouts, at: Time) -> Self {
        let Whereabouts {
            sector,
            resting_sector,
            sector_name,
            activity,
            label,
            status,
            last_seen_at,
            heading,
        } = whereabouts;
        Self {
            resting_sector: resting_sector.to_stored(),
            sector_name: sector_name.to_stored(),
            label: label.to_stored(),
            next_sector: heading.map(|it| it.next_sector_id.0),
            next_hop_at: heading.map_or(0, |it| (it.next_hop_at - at).millis()),
            destination: heading.map_or(0, |it| it.destination_sector_id.0),
            arrives_at: heading.map_or(0, |it| (it.arrives_at - at).millis()),
            sector: sector.to_stored(),
            activity: activity.index() as u32,
            status: status.index() as u32,
            last_seen_at: (*last_seen_at - at).millis(),
        }
    }

    fn read(self, at: Time) -> Option<Whereabouts> {
        let time = |offset: i64| time_at(at.millis().saturating_add(offset));
        Some(Whereabouts {
            sector: self.sector.map(SectorId),
            activity: value_at(self.activity)?,
            status: value_at(self.status)?,
            last_seen_at: time(self.last_seen_at),
            resting_sector: self.resting_sector.map(SectorId),
            sector_name: self.sector_name.map(Into::into),
            label: self.label.map(Into::into),
            heading: self.next_sector.map(|next| Heading {
                next_sector_id: SectorId(next),
                next_hop_at: time(self.next_hop_at),
                destination_sector_id: SectorId(self.destination),
                arrives_at: time(self.arrives_at),
            }),
        })
    }
}
