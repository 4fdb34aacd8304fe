//! The events of release 0.1. Each row keeps its position, count and token, so every cursor holds.

use std::sync::Arc;

use diesel::prelude::*;
use npc_core::{
    Activity, Bed, Death, Directive, Event, Flags, Life, Move, Npc, Profile, ScheduleSource, Seat, SectorId,
    Ship, Status, Story, Time, Timetable, Vocabulary, Whereabouts,
};
use rustc_hash::FxHashMap;
use serde::Deserialize;
use serde_json::{Value, json};
use uuid::Uuid;

use super::FORMAT_1;
use crate::format::event::{Packer, decompress, unreadable};
use crate::format::{Stored, StoredCareer};
use crate::rows::{DeathRow, EngagementRow, Timestamp};
use crate::schema::event_log;
use crate::sql::sql;
use crate::types::{Json, PgEnum};
use crate::{Result, Tx, schedules};

const ROWS_A_STATEMENT: i64 = 200;

#[derive(Deserialize)]
enum OldEvent<'a> {
    Move(OldMove),
    /// The story and its NPC's schedule, each as JSON.
    Story(&'a str, Option<&'a str>),
}

/// Postcard goes by position, so this is frozen.
#[derive(Deserialize)]
struct OldMove {
    at: i64,
    npc_id: Uuid,
    from_sector: Option<i32>,
    sector: Option<i32>,
    activity: u32,
    status: u32,
    last_seen_at: i64,
    caught_up: bool,
}

/// Schedules by their old text.
type Known = FxHashMap<String, Timetable>;

pub(super) fn convert(tx: &mut Tx<'_>) -> Result<()> {
    let mut after = 0;
    loop {
        let next = event_log::table
            .filter(event_log::position.gt(after))
            .order(event_log::position)
            .limit(ROWS_A_STATEMENT);
        let rows: Vec<(i64, i32, Vec<u8>)> =
            next.select((event_log::position, event_log::event_count, event_log::payload)).load(tx.conn)?;
        let Some(&(last, ..)) = rows.last() else { return Ok(()) };
        let (mut known, mut positions, mut payloads) = (Known::default(), Vec::new(), Vec::new());
        for (position, count, old) in rows {
            positions.push(position);
            payloads.push(repack(&old, count, &mut known)?);
        }
        schedules::save(tx.conn, known.values())?;
        sql!("UPDATE event_log l SET payload = u.payload FROM unnest(?, ?) u (position, payload) WHERE l.position = u.position", positions, payloads)
            .run(tx.conn)?;
        after = last;
    }
}

fn repack(old: &[u8], count: i32, known: &mut Known) -> Result<Vec<u8>> {
    let bytes = old.strip_prefix(&[FORMAT_1]).and_then(decompress).unwrap_or_default();
    let (mut reader, mut packer) = (postcard::Deserializer::from_bytes(&bytes), Packer::default());
    for _ in 0..count {
        let event = match OldEvent::deserialize(&mut reader) {
            Ok(OldEvent::Move(old)) => old.event(),
            Ok(OldEvent::Story(json, schedule)) => story(json, schedule, known),
            Err(_) => None,
        };
        packer.push(&event.unwrap_or_else(|| unreadable(Time::default())))?;
    }
    Ok(packer.finish())
}

impl OldMove {
    fn event(self) -> Option<Event> {
        let (activity, status) =
            (*Activity::ALL.get(self.activity as usize)?, *Status::ALL.get(self.status as usize)?);
        let to = Whereabouts::bare(
            self.sector.map(SectorId),
            activity,
            status,
            Time::from_millis(self.last_seen_at),
        );
        let (at, from_sector) = (Time::from_millis(self.at), self.from_sector.map(SectorId));
        Some(Event::Move(Move { at, npc_id: self.npc_id.into(), from_sector, to, caught_up: self.caught_up }))
    }
}

/// A part of a story that has the shape of a stored type.
fn read<T: Stored>(json: &Value) -> Option<T> {
    T::Form::deserialize(json).ok().map(T::from_stored)
}

fn word<T: Vocabulary>(json: &Value) -> Option<T> {
    PgEnum::deserialize(json).ok().map(|word| word.0)
}

/// `Some(None)` for a part that is null, and `None` for one that cannot be read.
fn unless_null<T>(json: &Value, read: impl FnOnce(&Value) -> Option<T>) -> Option<Option<T>> {
    if json.is_null() { Some(None) } else { read(json).map(Some) }
}

fn story(json: &str, schedule: Option<&str>, known: &mut Known) -> Option<Event> {
    let old: Value = serde_json::from_str(json).ok()?;
    let engagement = |old: &Value| {
        let mut row = old.clone();
        row.as_object_mut()?.insert("written_at".to_owned(), json!(Timestamp::default()));
        serde_json::from_str::<EngagementRow>(&row.to_string()).ok()?.engagement().ok()
    };
    let story = Story {
        profile: unless_null(&old["profile"], |old| profile(old, schedule?, known))?,
        from_sector: read(&old["from_sector"])?,
        sector: read(&old["sector"])?,
        roster_id: read(&old["roster_id"])?,
        lodging_id: read(&old["lodging_id"])?,
        engagement: unless_null(&old["engagement"], engagement)?,
        death: unless_null(&old["death"], |old| {
            serde_json::from_str::<DeathRow>(&old.to_string()).ok().map(Death::from)
        })?,
        ..Story::new(read(&old["at"])?, word(&old["kind"])?, read(&old["headline"])?)
    };
    Some(story.into())
}

fn timetable(text: &str, known: &mut Known) -> Option<Timetable> {
    if !known.contains_key(text) {
        known.insert(text.to_owned(), Timetable::new(Json(text.to_owned()).read().ok()?));
    }
    known.get(text).cloned()
}

fn profile(old: &Value, schedule: &str, known: &mut Known) -> Option<Profile> {
    let place = &old["whereabouts"];
    let whereabouts = Whereabouts::bare(
        read(&place["sector"])?,
        word(&place["activity"])?,
        word(&place["status"])?,
        read(&place["last_seen_at"])?,
    );
    Some(Profile {
        npc: Arc::new(npc(&old["npc"], timetable(schedule, known)?)?),
        whereabouts,
        set_aside: read(&old["set_aside"])?,
    })
}

fn npc(old: &Value, daily_schedule: Timetable) -> Option<Npc> {
    let follows_routine =
        !old["definition"].is_null() && old["seat"].is_null() && old["career"]["overrides_routine"].is_null();
    let bed = |old: &Value| {
        Some(Bed { lodging_id: read(&old["lodging_id"])?, lodging_type: word(&old["lodging_type"])? })
    };
    let seat = |old: &Value| {
        Some(Seat { number: read(&old["number"])?, is_primary: read(&old["is_primary"])?, squad_size: 1 })
    };
    let ship = |old: &Value| {
        Some(Ship { id: Uuid::deserialize(&old["id"]).ok()?.into(), hull_class: word(&old["hull_class"])? })
    };
    Some(Npc {
        id: read(&old["id"])?,
        home_region_id: read(&old["home_region_id"])?,
        key: read(&old["key"])?,
        name: read(&old["name"])?,
        title: read(&old["title"])?,
        faction_code: read(&old["faction_code"])?,
        archetype: word(&old["archetype"])?,
        behavior_tree_id: read(&old["behavior_tree_id"])?,
        daily_schedule,
        // Whether it followed a template is not known, and no event of that release said.
        schedule_source: if follows_routine { ScheduleSource::Routine } else { ScheduleSource::Own },
        next_schedule: None,
        home_sector_id: read(&old["home_sector_id"])?,
        lodging: unless_null(&old["lodging"], bed)?,
        roster_id: read(&old["roster_id"])?,
        seat: unless_null(&old["seat"], seat)?,
        role_history: read(&old["role_history"])?,
        mentor_id: read(&old["mentor_id"])?,
        replaced_by_id: read(&old["replaced_by_id"])?,
        ship: unless_null(&old["ship"], ship)?,
        shift_handoff_state: read(&old["shift_handoff_state"])?,
        shift_preempt_pending: read(&old["shift_preempt_pending"])?,
        preempted_prior_shift_npc_id: read(&old["preempted_prior_shift_npc_id"])?,
        npc_social_affinity: read(&old["npc_social_affinity"])?,
        backstory: read(&old["backstory"])?,
        tags: read(&old["tags"])?,
        definition: read(&old["definition"])?,
        directives: Vec::from_iter(read::<Option<Directive>>(&old["directive"])?),
        data: None,
        flags: Flags::default(),
        spawned_at: read(&old["spawned_at"])?,
        life: life(old)?,
        career: StoredCareer::deserialize(&old["career"]).ok()?.into(),
        version: read(&old["version"])?,
        damage: read(&old["damage"])?,
    })
}

fn life(old: &Value) -> Option<Life> {
    let (career, died_at) = (&old["career"], read::<Time>(&old["destroyed_at"]));
    Some(
        match (
            career["ending"].as_str(),
            read(&old["respawn_eligible_at"]),
            read(&career["transfer_ends_at"]),
        ) {
            (Some("kia"), ..) => Life::Kia { died_at: died_at? },
            (Some(_), ..) => Life::Retired,
            (None, Some(returns_at), _) => Life::Respawning { died_at: died_at?, returns_at },
            (None, None, Some(arrives_at)) => Life::InTransit { arrives_at },
            (None, None, None) => Life::Present,
        },
    )
}
