//! JSON Schemas for editors. They check shapes; `npcctl validate` checks the rest.

use npc_api::reflect::{POOL, comment, descriptor};
use npc_api::v1::{ApplyContentRequest, Link};
use prost_reflect::{FieldDescriptor, Kind, MessageDescriptor};
use serde_json::{Map, Value, json};

use super::sectors::refers_to_a_sector;
use super::{JSON_SUFFIX, bare_list, is_authored, is_minute, is_required, is_weekday, key, word};

/// Each kind of document, and its message.
pub const SCHEMAS: [(&str, &str); 4] = [
    ("npc", "npc.v1.NpcDefinition"),
    ("routine", "npc.v1.Routine"),
    ("region", "npc.v1.RegionSpec"),
    ("settings", "npc.v1.Settings"),
];

pub fn schema(kind: &str) -> Option<Value> {
    let root = POOL.get_message_by_name(SCHEMAS.iter().find(|(name, _)| *name == kind)?.1)?;
    let mut definitions = Map::new();
    let mut schema = message(&root, &mut definitions);
    schema["$schema"] = json!("https://json-schema.org/draft/2020-12/schema");
    schema["title"] = json!(kind);
    schema["properties"]["kind"] = json!({"const": kind});
    schema["properties"]["$schema"] = json!({"type": "string"});
    if kind == "settings" {
        let clock = descriptor::<ApplyContentRequest>().get_field_by_name("clock")?;
        schema["properties"]["clock"] = property(&clock, &mut definitions);
    }
    schema["required"].as_array_mut()?.push(json!("kind"));
    schema["$defs"] = definitions.into();
    Some(schema)
}

fn message(descriptor: &MessageDescriptor, definitions: &mut Map<String, Value>) -> Value {
    let fields = || descriptor.fields().filter(is_authored);
    let properties: Map<_, _> =
        fields().map(|field| (key(&field).to_owned(), property(&field, definitions))).collect();
    let required: Vec<_> = fields().filter(is_required).map(|field| key(&field).to_owned()).collect();
    let description = comment(&descriptor.parent_file(), descriptor.path());
    let object = json!({"description": description, "type": "object", "properties": properties, "required": required, "additionalProperties": false});
    match bare_list(descriptor) {
        Some(field) => json!({"anyOf": [object, property(&field, definitions)]}),
        None if descriptor.name() == "Link" => json!({"anyOf": [object, sector()]}),
        None => object,
    }
}

fn property(field: &FieldDescriptor, definitions: &mut Map<String, Value>) -> Value {
    let mut schema = match field.kind() {
        Kind::Message(entry) if field.is_map() => {
            json!({"type": "object", "propertyNames": {"pattern": "^[0-9]+$"}, "additionalProperties": single(&entry.map_entry_value_field(), definitions)})
        }
        _ if field.is_list() => json!({"type": "array", "items": single(field, definitions)}),
        _ => single(field, definitions),
    };
    schema["description"] = json!(comment(&field.parent_file(), field.path()));
    schema
}

fn single(field: &FieldDescriptor, definitions: &mut Map<String, Value>) -> Value {
    match field.kind() {
        Kind::String if field.name().ends_with(JSON_SUFFIX) => json!({"type": "object"}),
        Kind::String => json!({"type": "string"}),
        Kind::Bool => json!({"type": "boolean"}),
        Kind::Int32 if is_minute(field) => {
            json!({"type": ["integer", "string"], "minimum": 0, "maximum": 2880, "pattern": "^[0-9]{1,2}:[0-5][0-9]$"})
        }
        Kind::Int32 if is_weekday(field) => {
            json!({"type": ["integer", "string"], "minimum": 0, "maximum": 6, "examples": ["sunday"]})
        }
        Kind::Int32 if field.name() == "warps" => reference(&descriptor::<Link>(), definitions),
        Kind::Int32 if refers_to_a_sector(field) => sector(),
        Kind::Double => json!({"type": "number"}),
        Kind::Enum(values) => {
            json!({"enum": values.values().filter(|value| value.number() != 0).map(|value| word(&value)).collect::<Vec<_>>()})
        }
        Kind::Message(inner) if inner.name() == "Struct" => json!({"type": "object"}),
        Kind::Message(inner) if inner.name() == "Duration" => {
            json!({"type": "string", "examples": ["90m", "8d"]})
        }
        Kind::Message(inner) => reference(&inner, definitions),
        _ => json!({"type": "integer"}),
    }
}

fn reference(descriptor: &MessageDescriptor, definitions: &mut Map<String, Value>) -> Value {
    if !definitions.contains_key(descriptor.name()) {
        let schema = message(descriptor, definitions);
        definitions.insert(descriptor.name().to_owned(), schema);
    }
    json!({"$ref": format!("#/$defs/{}", descriptor.name())})
}

/// An id or a name.
fn sector() -> Value {
    json!({"type": ["integer", "string"]})
}
