use std::borrow::Cow;
use std::collections::HashMap;

use npc_api::reflect::descriptor;
use npc_api::{FromWire, ToWire, v1};
use npc_core::{Faults, Span, Time, check_warp_time};
use prost::{Message, Name};
use prost_reflect::{DynamicMessage, FieldDescriptor, Kind, MapKey, MessageDescriptor, Value as Field};

use super::scalar::{decimal, enum_number, minute, weekday, whole_number};
use super::sectors::{SectorNames, refers_to_a_sector, stand_in};
use super::{API_ONLY, JSON_SUFFIX, bare_list, is_authored, is_minute, is_required, is_weekday, key};
use crate::files::{Node, Value};

struct Reader<'n> {
    sectors: SectorNames<'n>,
}

/// Reads as much of a message as it can, and reports the rest.
pub fn read<M: Message + Name + Default>(node: &Node, faults: &mut Faults) -> M {
    let reader = Reader { sectors: SectorNames::of(node) };
    let message = reader.message(&descriptor::<M>(), node, faults);
    message.transcode_to().map_err(|error| faults.here(error)).unwrap_or_default()
}

/// The field that a key names. A mistyped key is reported, and then read as what it was meant to be,
/// so that its field is not reported missing as well.
fn field_for(
    descriptor: &MessageDescriptor,
    map: &Node,
    name: &str,
    faults: &mut Faults,
) -> Option<FieldDescriptor> {
    let field = descriptor
        .get_field_by_name(name)
        .or_else(|| descriptor.get_field_by_name(&format!("{name}{JSON_SUFFIX}")));
    match field.filter(|field| key(field) == name) {
        Some(field) if is_authored(&field) => return Some(field),
        Some(field) if !API_ONLY.contains(&field.name()) => {
            faults.here("is set by the server, and cannot be authored");
            return None;
        }
        _ => {}
    }
    let known: Vec<_> = descriptor.fields().filter(is_authored).collect();
    let Some(meant) = faults.nearest(name, known.iter().map(key)) else {
        let keys: Vec<_> = known.iter().map(key).collect();
        faults.here(format_args!("is not a known key; these are: {}", keys.join(", ")));
        return None;
    };
    faults.here(format_args!("is not a known key; did you mean {meant}?"));
    known.iter().find(|field| key(field) == meant && map.get(meant).is_none()).cloned()
}

impl Reader<'_> {
    fn message(&self, descriptor: &MessageDescriptor, node: &Node, faults: &mut Faults) -> DynamicMessage {
        let mut message = DynamicMessage::new(descriptor.clone());
        match (&node.value, bare_list(descriptor), descriptor.name()) {
            (Value::Map(entries), ..) => {
                let mut missing: Vec<_> = descriptor.fields().filter(is_required).collect();
                Node::each_entry(entries, faults, |faults, name, value| {
                    if let Some(field) =
                        field_for(descriptor, node, name, faults).filter(|_| !value.is_null())
                    {
                        missing.retain(|other| *other != field);
                        self.set(&mut message, &field, value, faults);
                    }
                });
                missing.iter().for_each(|field| faults.add(key(field), "is required"));
            }
            (Value::List(_), Some(field), _) => self.set(&mut message, &field, node, faults),
            (Value::Scalar { text, .. }, _, "Link") => match self.sectors.id(text, faults) {
                Ok(id) => message.set_field_by_name("to", Field::I32(id)),
                Err(problem) => faults.here(problem),
            },
            _ => faults.here("must be a map of keys and values"),
        }
        message
    }

    fn set(&self, message: &mut DynamicMessage, field: &FieldDescriptor, node: &Node, faults: &mut Faults) {
        let is_name = |node: &Node| node.text().is_some_and(|text| self.sectors.is_name(text));
        // A schedule may be lived in any region, so its names are left for the registry to look up.
        let by_name = match (field.parent_message().name(), field.name()) {
            ("LocationRef", "sector_id") if is_name(node) => Some("sector_name"),
            ("LocationRef", "sectors") if node.items().iter().any(is_name) => Some("sector_names"),
            ("Sector", "warps") if !node.items().is_empty() => return self.set_warps(message, node, faults),
            _ => None,
        };
        let by_name = by_name.and_then(|name| field.parent_message().get_field_by_name(name));
        let field = by_name.as_ref().unwrap_or(field);
        let one = |field: &FieldDescriptor, node: &Node, faults: &mut Faults| {
            self.single(field, node, faults)
                .map_err(|problem| faults.here(problem))
                .unwrap_or_else(|()| Field::default_value(&field.kind()))
        };
        let value = match (&node.value, field.kind()) {
            (Value::List(items), _) if field.is_list() => {
                let mut values: Vec<_> = (items.iter().enumerate())
                    .map(|(index, item)| faults.at_index(index, |faults| one(field, item, faults)))
                    .collect();
                if field.full_name() == "npc.v1.RegionSpec.sectors" {
                    give_stand_ins(&mut values, items);
                }
                Field::List(values)
            }
            _ if field.is_list() => return faults.here("must be a list"),
            (Value::Map(entries), Kind::Message(entry)) if field.is_map() => {
                let mut map = HashMap::new();
                Node::each_entry(entries, faults, |faults, name, node| match whole_number(name) {
                    Ok(index) if map.contains_key(&MapKey::I32(index)) => faults.here("is given twice"),
                    Ok(index) => {
                        _ = map.insert(MapKey::I32(index), one(&entry.map_entry_value_field(), node, faults))
                    }
                    Err(problem) => faults.here(problem),
                });
                Field::Map(map)
            }
            _ if field.is_map() => return faults.here("must be a map from numbers to values"),
            _ => match self.single(field, node, faults) {
                Ok(value) => value,
                Err(problem) => return faults.here(problem),
            },
        };
        message.set_field(field, value);
    }

    /// A file has one list of warps, where the API has a second for those with a time.
    fn set_warps(&self, sector: &mut DynamicMessage, list: &Node, faults: &mut Faults) {
        let (link, mut warps, mut timed) = (descriptor::<v1::Link>(), Vec::new(), Vec::new());
        for (index, item) in list.items().iter().enumerate() {
            faults.at_index(index, |faults| {
                let before = faults.count();
                let warp = self.message(&link, item, faults);
                warps.extend(warp.get_field_by_name("to").map(Cow::into_owned));
                if let Ok(v1::Link { time: Some(time), .. }) = warp.transcode_to() {
                    let time = Span::from_wire(&time, faults);
                    check_warp_time(faults, time);
                    timed.extend((faults.count() == before).then_some(Field::Message(warp)));
                }
            });
        }
        sector.set_field_by_name("warps", Field::List(warps));
        sector.set_field_by_name("timed_warps", Field::List(timed));
    }

    fn single(&self, field: &FieldDescriptor, node: &Node, faults: &mut Faults) -> Result<Field, String> {
        let text = || node.text().ok_or("must be a single value");
        let mut object = || {
            if let serde_json::Value::Object(object) = node.to_json(faults) {
                Ok(object)
            } else {
                Err("must be a map of keys and values")
            }
        };
        Ok(match field.kind() {
            Kind::String if field.name().ends_with(JSON_SUFFIX) => {
                Field::String(serde_json::Value::from(object()?).to_string())
            }
            // On the wire an empty text is an absent one, which the contract tells apart.
            Kind::String if text()?.is_empty() && field.parent_message().name() == "NpcDefinition" => {
                return Err("cannot be empty".to_owned());
            }
            Kind::String => Field::String(text()?.to_owned()),
            Kind::Bool => {
                Field::Bool(text()?.to_ascii_lowercase().parse().map_err(|_| "must be true or false")?)
            }
            Kind::Int32 if is_minute(field) => Field::I32(minute(text()?.trim())?),
            Kind::Int32 if is_weekday(field) => Field::I32(weekday(text()?.trim())?),
            Kind::Int32 if refers_to_a_sector(field) => Field::I32(self.sectors.id(text()?, faults)?),
            Kind::Double => Field::F64(decimal(text()?)?),
            Kind::Int32 => Field::I32(whole_number(text()?)?),
            Kind::Uint32 => Field::U32(whole_number(text()?)?),
            Kind::Enum(values) => Field::EnumNumber(enum_number(&values, text()?.trim())?),
            Kind::Message(inner) => {
                let bytes = match inner.full_name() {
                    "google.protobuf.Timestamp" => {
                        ToWire::<prost_types::Timestamp>::to_wire(&text()?.parse::<Time>()?).encode_to_vec()
                    }
                    "google.protobuf.Duration" => {
                        ToWire::<prost_types::Duration>::to_wire(&text()?.parse::<Span>()?).encode_to_vec()
                    }
                    "google.protobuf.Struct" => object()?.to_wire().encode_to_vec(),
                    _ => return Ok(Field::Message(self.message(&inner, node, faults))),
                };
                Field::Message(
                    DynamicMessage::decode(inner, &bytes[..]).map_err(|_| "is nested more than 32 deep")?,
                )
            }
            other => return Err(format!("cannot be written in a file, being {other:?}")),
        })
    }
}

fn give_stand_ins(sectors: &mut [Field], nodes: &[Node]) {
    for (index, (sector, node)) in sectors.iter_mut().zip(nodes).enumerate() {
        if let (Field::Message(sector), Some(id)) = (sector, stand_in(node, index, nodes.len())) {
            sector.set_field_by_name("sector_id", Field::I32(id));
            sector.set_field_by_name("is_provisional", Field::Bool(true));
        }
    }
}
