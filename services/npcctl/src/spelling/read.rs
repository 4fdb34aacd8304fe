use std::collections::HashMap;

use npc_api::ToWire;
use npc_api::reflect::descriptor;
use npc_core::{Activity, Faults, Span, Time, Vocabulary};
use prost::{Message, Name};
use prost_reflect::{
    DynamicMessage, EnumDescriptor, EnumValueDescriptor, FieldDescriptor, Kind, MapKey, MessageDescriptor,
    Value as Field,
};

use super::{JSON_SUFFIX, bare_list, is_authored, is_minute, is_required, is_weekday, key, word};
use crate::files::{Node, Value};

/// Reads as much of a message as it can, and reports the rest.
pub fn read<M: Message + Name + Default>(node: &Node, faults: &mut Faults) -> M {
    message(&descriptor::<M>(), node, faults)
        .transcode_to()
        .map_err(|error| faults.here(error))
        .unwrap_or_default()
}

/// Takes the spec's word or the API's whole name, in any letter case.
pub fn enum_number(values: &EnumDescriptor, text: &str) -> Result<i32, String> {
    // Files plan activities, and cannot use those that the rules set.
    let is_offered = |value: &EnumValueDescriptor| {
        Activity::parse(&word(value)).ok().is_none_or(Activity::is_plannable)
            || values.name() != "NpcActivity"
    };
    let known = || values.values().filter(|value| value.number() != 0);
    let found = known()
        .find(|value| word(value).eq_ignore_ascii_case(text) || value.name().eq_ignore_ascii_case(text));
    found.map(|value| value.number()).ok_or_else(|| {
        format!(
            "must be one of {}, not {text:.50}",
            known().filter(is_offered).map(|value| word(&value)).collect::<Vec<_>>().join(", ")
        )
    })
}

fn message(descriptor: &MessageDescriptor, node: &Node, faults: &mut Faults) -> DynamicMessage {
    let mut message = DynamicMessage::new(descriptor.clone());
    match (&node.value, bare_list(descriptor)) {
        (Value::Map(entries), _) => {
            Node::each_entry(entries, faults, |faults, name, node| {
                let field = descriptor
                    .get_field_by_name(name)
                    .or_else(|| descriptor.get_field_by_name(&format!("{name}{JSON_SUFFIX}")));
                match field.filter(|field| key(field) == name) {
                    Some(field) if is_authored(&field) => set(&mut message, &field, node, faults),
                    Some(_) => faults.here("is set by the server, and cannot be authored"),
                    None => {
                        let known: Vec<_> = descriptor
                            .fields()
                            .filter(is_authored)
                            .map(|field| key(&field).to_owned())
                            .collect();
                        faults.here(format_args!("is not a known key; these are: {}", known.join(", ")));
                    }
                }
            });
            let is_absent = |field: &FieldDescriptor| {
                node.get(key(field)).is_none_or(|node| matches!(node.value, Value::Null))
            };
            descriptor
                .fields()
                .filter(is_absent)
                .filter(is_required)
                .for_each(|field| faults.add(key(&field), "is required"));
        }
        (Value::List(_), Some(field)) => set(&mut message, &field, node, faults),
        _ => faults.here("must be a map of keys and values"),
    }
    message
}

fn set(message: &mut DynamicMessage, field: &FieldDescriptor, node: &Node, faults: &mut Faults) {
    let one = |field: &FieldDescriptor, node: &Node, faults: &mut Faults| {
        single(field, node, faults)
            .map_err(|problem| faults.here(problem))
            .unwrap_or_else(|()| Field::default_value(&field.kind()))
    };
    let value = match (&node.value, field.kind()) {
        (Value::Null, _) => return,
        (Value::List(items), _) if field.is_list() => Field::List(
            items
                .iter()
                .enumerate()
                .map(|(index, item)| faults.at_index(index, |faults| one(field, item, faults)))
                .collect(),
        ),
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
        _ => match single(field, node, faults) {
            Ok(value) => value,
            Err(problem) => return faults.here(problem),
        },
    };
    message.set_field(field, value);
}

fn single(field: &FieldDescriptor, node: &Node, faults: &mut Faults) -> Result<Field, String> {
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
        Kind::Bool => Field::Bool(text()?.to_ascii_lowercase().parse().map_err(|_| "must be true or false")?),
        Kind::Int32 if is_minute(field) => Field::I32(minute(text()?.trim())?),
        Kind::Int32
            if is_weekday(field)
                && let Ok(day) = text()?.trim().parse::<chrono::Weekday>() =>
        {
            Field::I32(day.num_days_from_monday() as i32)
        }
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
                _ => return Ok(Field::Message(message(&inner, node, faults))),
            };
            Field::Message(
                DynamicMessage::decode(inner, &bytes[..]).map_err(|_| "is nested more than 32 deep")?,
            )
        }
        other => return Err(format!("cannot be written in a file, being {other:?}")),
    })
}

fn whole_number<N: TryFrom<i64>>(text: &str) -> Result<N, String> {
    let number = text.trim().parse::<f64>().ok().filter(|number| number.fract() == 0.0);
    let number = number.ok_or_else(|| format!("must be a whole number, not {text:.50}"))?;
    N::try_from(number as i64).map_err(|_| format!("is out of range: {text:.50}"))
}

/// Minutes since midnight, or a time of day such as `06:00`.
fn minute(text: &str) -> Result<i32, String> {
    let expected = || {
        format!("must be minutes since midnight, like 360, or a 24-hour time, like \"06:00\", not {text:.50}")
    };
    let two_digits = |text: &str, shortest: usize| {
        text.parse::<u8>().ok().filter(|_| (shortest..=2).contains(&text.len())).map(i32::from)
    };
    match text.split(':').collect::<Vec<_>>()[..] {
        // 0600 may mean six o'clock or 600 minutes, and 6.00 six o'clock or 6 minutes.
        [_] if text.len() > 1 && text.starts_with('0') && text != "0.0" || text.ends_with(".00") => {
            Err(expected())
        }
        [_] => whole_number(text).map_err(|_| expected()),
        [hours, minutes] | [hours, minutes, "00"] => two_digits(hours, 1)
            .zip(two_digits(minutes, 2).filter(|minutes| *minutes < 60))
            .map(|(h, m)| h * 60 + m)
            .ok_or_else(expected),
        _ => Err(expected()),
    }
}
