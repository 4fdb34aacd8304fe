//! Messages as files and `-o json` spell them, which is as the specs do: `on_duty`,
//! `LAW_ENFORCEMENT`, snake_case keys. All of it is driven by the descriptors, so a new field of a
//! message is read, written and in the JSON Schemas with no code here.

mod read;
mod scalar;
mod schema;
mod sectors;
mod write;

use prost_reflect::{EnumValueDescriptor, FieldDescriptor, MessageDescriptor};

pub use self::read::read;
pub use self::scalar::enum_number;
pub use self::schema::{SCHEMAS, schema};
pub use self::write::{Style, definition, write};

/// A field whose JSON text is spelt as the object itself.
const JSON_SUFFIX: &str = "_json";
/// Fields that files spell through another: a time in `warps`, no `sector_id`, or a name in place of an id.
const API_ONLY: [&str; 4] = ["timed_warps", "is_provisional", "sector_name", "sector_names"];

fn key(field: &FieldDescriptor) -> &str {
    field.name().trim_end_matches(JSON_SUFFIX)
}

fn word(value: &EnumValueDescriptor) -> String {
    let zero = value.parent_enum().default_value();
    let word = value.name().trim_start_matches(zero.name().trim_end_matches("UNSPECIFIED"));
    if value.parent_enum().name() == "NpcArchetype" { word.to_owned() } else { word.to_ascii_lowercase() }
}

fn is_minute(field: &FieldDescriptor) -> bool {
    field.name().ends_with("_minute")
}

fn is_weekday(field: &FieldDescriptor) -> bool {
    ["weekday", "weekdays"].contains(&field.name())
}

/// The field that a bare list stands for, in messages that may be written as one.
fn bare_list(message: &MessageDescriptor) -> Option<FieldDescriptor> {
    let shorthands = [("CycleDay", "blocks"), ("LocationRef", "sectors"), ("NamePool", "names")];
    message.get_field_by_name(shorthands.into_iter().find(|(name, _)| *name == message.name())?.1)
}

/// The key under which a file has a field that the API names in a fault.
pub fn key_in_files(field: &str) -> &str {
    match field {
        "sector_name" => "sector_id",
        "sector_names" => "sectors",
        other => other,
    }
}

/// Whether a file may set it. A region's parts are in that region.
fn is_authored(field: &FieldDescriptor) -> bool {
    npc_api::reflect::use_of(field) != npc_api::v1::Use::OutputOnly
        && !["region_id", "home_region_id"].contains(&field.name())
        && !API_ONLY.contains(&field.name())
}

fn is_required(field: &FieldDescriptor) -> bool {
    npc_api::reflect::use_of(field) == npc_api::v1::Use::Required
}
