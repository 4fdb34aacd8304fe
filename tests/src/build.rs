//! Short ways to write worlds.

use npc_api::v1::*;
use npc_api::{FromWire, ToWire};
use npc_core::{Faults, Span, Time};
use npcctl::files::{Node, Value as Spelt};
use serde_json::{Value, json};

/// Every test world starts on this Monday, with this seed.
pub const START: &str = "2030-01-07T00:00:00Z";
pub const SEED: i64 = 7;
pub const POLICE: &str = "terran_federation";

/// A time such as `14:20` on the first day, or `7d 06:00` a week later.
pub fn at(text: &str) -> Time {
    let (days, clock) = text.split_once(' ').unwrap_or(("0d", text));
    let seconds: i64 =
        clock.split(':').zip([3600, 60, 1]).map(|(part, size)| part.parse::<i64>().unwrap() * size).sum();
    START.parse::<Time>().unwrap() + span(days) + Span::seconds(seconds)
}

pub fn span(text: &str) -> Span {
    text.parse().unwrap()
}

#[track_caller]
pub fn time(wire: Option<prost_types::Timestamp>) -> Time {
    core(&wire)
}

pub fn stamp(text: &str) -> prost_types::Timestamp {
    at(text).to_wire()
}

pub fn duration(text: &str) -> prost_types::Duration {
    span(text).to_wire()
}

pub fn mask(paths: &[&str]) -> prost_types::FieldMask {
    prost_types::FieldMask { paths: paths.iter().map(|&path| path.to_owned()).collect() }
}

pub fn new_id() -> String {
    uuid::Uuid::new_v4().to_string()
}

#[track_caller]
pub fn core<T: FromWire<W>, W>(wire: &W) -> T {
    Faults::gather(|faults| T::from_wire(wire, faults)).unwrap()
}

pub fn object(value: Value) -> prost_types::Struct {
    value.as_object().unwrap().to_wire()
}

/// A message as a file would spell it.
#[track_caller]
pub fn spelt<M: prost::Message + prost::Name + Default>(value: Value) -> M {
    fn node(value: Value) -> Node {
        let value = match value {
            Value::Null => Spelt::Null,
            Value::String(text) => Spelt::Scalar { text, is_quoted: true },
            Value::Array(items) => Spelt::List(items.into_iter().map(node).collect()),
            Value::Object(entries) => {
                Spelt::Map(entries.into_iter().map(|(key, value)| (key, node(value))).collect())
            }
            other => Spelt::Scalar { text: other.to_string(), is_quoted: false },
        };
        Node { line: 0, value }
    }
    Faults::gather(|faults| npcctl::spelling::read(&node(value), faults)).unwrap()
}

/// A region of sectors `1..=count` in a two-way line, with whatever `parts` adds or replaces.
#[track_caller]
pub fn line(count: i32, parts: Value) -> RegionSpec {
    line_from(1, count, parts)
}

#[track_caller]
pub fn line_from(first: i32, count: i32, parts: Value) -> RegionSpec {
    let ids = first..first + count;
    let sector = |id: i32| json!({"sector_id": id, "warps": Vec::from_iter([id - 1, id + 1].into_iter().filter(|to| ids.contains(to)))});
    let mut region =
        json!({"name": format!("line{first}"), "sectors": Vec::from_iter(ids.clone().map(sector))});
    region.as_object_mut().unwrap().extend(parts.as_object().unwrap().clone());
    spelt(region)
}

pub fn roster(role: &str, seats: i32, host: i32) -> Value {
    let faction = if role.starts_with("pirate") { "pirates" } else { POLICE };
    json!({"faction_code": faction, "role": role, "target_count": seats, "host_sector_id": host})
}

pub fn block(start: &str, end: &str, activity: &str, sector: i32) -> Value {
    json!({"start_minute": start, "end_minute": end, "activity": activity, "location_type": "sector", "location_ref": {"sector_id": sector}})
}

pub fn patrol(start: &str, end: &str, route: &[i32]) -> Value {
    json!({"start_minute": start, "end_minute": end, "activity": "patrol", "location_type": "patrol_route", "location_ref": route})
}

/// An NPC with no roster that lives in `home`.
pub fn person(name: &str, archetype: &str, home: i32, blocks: Value) -> Value {
    json!({"name": name, "faction_code": POLICE, "archetype": archetype, "home_sector_id": home, "daily_schedule": {"blocks": blocks}})
}

/// An officer who stands on duty in one sector all day.
pub fn officer(name: &str, sector: i32) -> Value {
    person(name, "LAW_ENFORCEMENT", sector, json!([patrol("00:00", "24:00", &[sector])]))
}

pub fn civilian(name: &str, region: &Region) -> Npc {
    crate::msg!(Npc {
        name: name,
        faction_code: "colonists",
        home_region_id: &region.id,
        archetype: NpcArchetype::Civilian
    })
}

pub fn warp(from_sector_id: i32, to_sector_id: i32) -> Warp {
    Warp { from_sector_id, to_sector_id, time: None }
}

/// Sector, activity and status.
pub fn state(npc: &Npc) -> (Option<i32>, NpcActivity, NpcStatus) {
    (npc.current_sector_id, npc.current_activity(), npc.status())
}
