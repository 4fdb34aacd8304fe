//! Both versions of a thing, as the JSON of its message in the API.

use std::collections::BTreeMap;
use std::sync::Arc;

use npc_api::{ToWire, reflect, v1};
use npc_core::{Clock, Map, RegionState, Revision, Versions};
use npc_store::{Error, Result};
use prost::{Message, Name};
use prost_reflect::SerializeOptions;
use serde_json::Value;

/// These differ with every change, or repeat what the entry says anyway.
const NOISE: [&str; 5] = ["id", "etag", "last_seen_at", "npc_count", "travel"];
/// More sectors or stations than this could never fit into an entry.
const PLACES_COMPARED: usize = 2_000;

pub fn of(revision: &Revision) -> Result<Versions<Value>> {
    match revision {
        Revision::Clock(clock) => both(map(clock, setting)),
        Revision::Settings(settings) => both(map::<_, v1::Settings>(settings, ToWire::to_wire)),
        Revision::Definition(definition) => both(map::<_, v1::Definition>(definition, ToWire::to_wire)),
        Revision::Region(region) => self::region(region),
        Revision::Lodging(lodging) => both(map::<_, v1::Lodging>(lodging, ToWire::to_wire)),
        Revision::Roster(roster) => {
            let mut roster = map::<_, v1::Roster>(roster, ToWire::to_wire);
            drop_if_same(&mut roster, |roster| &mut roster.schedule_template);
            both(roster)
        }
        Revision::Npc(npc) => {
            let mut npc = map::<_, v1::Npc>(npc, ToWire::to_wire);
            drop_if_same(&mut npc, |npc| &mut npc.daily_schedule);
            drop_if_same(&mut npc, |npc| &mut npc.backstory);
            drop_if_same(&mut npc, |npc| &mut npc.role_history);
            drop_if_same(&mut npc, |npc| &mut npc.definition);
            both(npc)
        }
    }
}

fn map<T, M>(versions: &Versions<T>, convert: impl Fn(&T) -> M) -> Versions<M> {
    Versions { old: versions.old.as_ref().map(&convert), new: versions.new.as_ref().map(&convert) }
}

/// Spelling out the bulky parts that did not change would be most of an entry's cost.
fn drop_if_same<M, P: PartialEq>(versions: &mut Versions<M>, part: fn(&mut M) -> &mut Option<P>) {
    if let Versions { old: Some(old), new: Some(new) } = versions
        && part(old) == part(new)
    {
        (*part(old), *part(new)) = (None, None);
    }
}

fn setting(clock: &Clock) -> v1::Clock {
    v1::Clock {
        mode: clock.mode.to_wire(),
        factor: clock.factor,
        now: clock.world_anchor.to_wire(),
        ..Default::default()
    }
}

fn both<M: Message + Name>(messages: Versions<M>) -> Result<Versions<Value>> {
    // An update says so when a count becomes 0 or a flag false. A creation lists only what is set.
    let is_update = messages.old.is_some() && messages.new.is_some();
    let Versions { old, new } = map(&messages, |message| json(message, is_update));
    Ok(Versions { old: old.transpose()?, new: new.transpose()? })
}

fn json<M: Message + Name>(message: &M, with_defaults: bool) -> Result<Value> {
    let message = reflect::to_dynamic(message).map_err(|error| Error::Internal(error.to_string()))?;
    let options = SerializeOptions::new().use_proto_field_name(true).skip_default_fields(!with_defaults);
    let mut value = message.serialize_with_options(serde_json::value::Serializer, &options)?;
    if let Value::Object(fields) = &mut value {
        fields.retain(|name, _| !NOISE.contains(&name.as_str()));
    }
    Ok(value)
}

/// An update of a region also has the `sectors` and `stations` that differ, by id.
fn region(versions: &Versions<(RegionState, Arc<Map>)>) -> Result<Versions<Value>> {
    let mut fields = both(map(versions, |(state, map)| v1::Region {
        sector_count: map.sector_ids().len() as i32,
        ..state.to_wire()
    }))?;
    if let (Versions { old: Some((_, old)), new: Some((_, new)) }, Versions { old: Some(was), new: Some(is) }) =
        (versions, &mut fields)
        && !Arc::ptr_eq(old, new)
    {
        let sectors = |map: &Map| -> BTreeMap<i32, v1::Sector> {
            map.sectors().map(|sector| (sector.sector_id.0, sector.to_wire())).collect()
        };
        let stations = |map: &Map| -> BTreeMap<String, v1::Station> {
            map.stations().iter().map(|station| (station.station_id.clone(), station.to_wire())).collect()
        };
        (was["sectors"], is["sectors"]) = differing(&sectors(old), &sectors(new))?;
        (was["stations"], is["stations"]) = differing(&stations(old), &stations(new))?;
    }
    Ok(fields)
}

fn differing<K: Ord + ToString, M: Message + Name + PartialEq>(
    old: &BTreeMap<K, M>,
    new: &BTreeMap<K, M>,
) -> Result<(Value, Value)> {
    let only_in = |ours: &BTreeMap<K, M>, theirs: &BTreeMap<K, M>| -> Result<Value> {
        let differing = ours.iter().filter(|(id, place)| theirs.get(id) != Some(place)).take(PLACES_COMPARED);
        differing.map(|(id, place)| Ok((id.to_string(), json(place, false)?))).collect()
    };
    Ok((only_in(old, new)?, only_in(new, old)?))
}
