use anyhow::Result;
use npc_api::FromWire;
use npc_api::reflect::to_dynamic;
use npc_api::v1::{self, definition::Kind as DefinitionKind};
use npc_core::{Faults, Object, Span, Time};
use prost::{Message, Name};
use prost_reflect::{DynamicMessage, FieldDescriptor, Kind, ReflectMessage, Value as Field};
use serde_json::{Map, Value, json};

use super::{JSON_SUFFIX, is_authored, is_required, key, key_in_files, word};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Style {
    /// Every key, with `null` for what is absent, so that scripts can count on them.
    Full,
    /// What is set, and every number and flag.
    Brief,
    /// What a file can set, and is set.
    Authored,
}

pub fn write<M: Message + Name>(message: &M, style: Style) -> Result<Value> {
    object(&to_dynamic(message)?, style)
}

/// A definition as a file has it, with its `kind`.
pub fn definition(definition: &v1::Definition) -> Result<Value> {
    let (kind, Value::Object(fields)) = (match &definition.kind {
        Some(DefinitionKind::Npc(npc)) => ("npc", write(npc, Style::Authored)?),
        Some(DefinitionKind::Routine(routine)) => ("routine", write(routine, Style::Authored)?),
        None => ("", Value::Null),
    }) else {
        anyhow::bail!("the server has a kind of definition that this npcctl does not know");
    };
    Ok([("kind".to_owned(), json!(kind))].into_iter().chain(fields).collect())
}

fn object(message: &DynamicMessage, style: Style) -> Result<Value> {
    let mut object = Map::new();
    let inner = if style == Style::Full { Style::Brief } else { style };
    let is_spelt = |field: &FieldDescriptor| is_authored(field) || key_in_files(field.name()) != field.name();
    for field in message.descriptor().fields().filter(|field| style != Style::Authored || is_spelt(field)) {
        let is_number = !field.supports_presence()
            && !field.is_list()
            && !matches!(field.kind(), Kind::String | Kind::Enum(_) | Kind::Message(_));
        let is_shown = match style {
            _ if message.has_field(&field) => true,
            Style::Full => is_number || field.is_list(),
            Style::Brief => {
                is_number
                    || field.is_list()
                        && (is_required(&field) || field.parent_message().name() == "RoleHistory")
            }
            Style::Authored => field.is_list() && is_required(&field),
        };
        if is_shown {
            let key = if style == Style::Authored { key_in_files(key(&field)) } else { key(&field) };
            object.insert(key.to_owned(), value(&field, &message.get_field(&field), inner)?);
        } else if style == Style::Full {
            object.insert(key(&field).to_owned(), Value::Null);
        }
    }
    let is_a_list = message.descriptor().name() == "CycleDay";
    Ok(object.remove(if is_a_list { "blocks" } else { "" }).unwrap_or(object.into()))
}

fn value(field: &FieldDescriptor, content: &Field, style: Style) -> Result<Value> {
    fn known<W: Message + Default, T: FromWire<W>>(message: &DynamicMessage) -> Result<T> {
        let wire: W = message.transcode_to()?;
        Ok(Faults::gather(|faults| T::from_wire(&wire, faults))?)
    }
    Ok(match content {
        Field::Bool(flag) => json!(flag),
        Field::I32(number) => json!(number),
        Field::I64(number) => json!(number),
        Field::U32(number) => json!(number),
        Field::F64(number) => json!(number),
        Field::String(text) if field.name().ends_with(JSON_SUFFIX) => serde_json::from_str(text)?,
        Field::String(text) => json!(text),
        Field::EnumNumber(number) => field
            .kind()
            .as_enum()
            .and_then(|values| values.get_value(*number))
            .map_or(json!(number), |value| json!(word(&value))),
        Field::List(items) => items.iter().map(|item| value(field, item, style)).collect::<Result<_>>()?,
        Field::Map(map) => {
            let mut entries: Vec<_> =
                map.iter().map(|(index, item)| (index.as_i32().unwrap_or_default(), item)).collect();
            entries.sort_by_key(|(index, _)| *index);
            Value::Object(
                entries
                    .into_iter()
                    .map(|(index, item)| Ok((index.to_string(), value(field, item, style)?)))
                    .collect::<Result<_>>()?,
            )
        }
        Field::Message(message) => match message.descriptor().full_name() {
            "google.protobuf.Timestamp" => {
                let time: prost_types::Timestamp = message.transcode_to()?;
                json!(Time::from_millis(
                    time.seconds.saturating_mul(1000) + i64::from(time.nanos / 1_000_000)
                ))
            }
            "google.protobuf.Duration" => json!(known::<prost_types::Duration, Span>(message)?.to_string()),
            "google.protobuf.Struct" => known::<prost_types::Struct, Object>(message)?.into(),
            "google.protobuf.Value" => npc_api::to_json(&message.transcode_to()?),
            _ => object(message, style)?,
        },
        other => anyhow::bail!("{} holds {other:?}, which has no spelling", field.full_name()),
    })
}
