//! The fields in which two JSON values differ.

use serde::Serialize;
use serde_json::Value;

/// A value that is longer or deeper is kept as text, so that it neither fills its entry nor is too deep
/// for a client to decode.
const VALUE_BYTES: usize = 8 << 10;
const VALUE_DEPTH: usize = 16;

/// The stored form of a `FieldChange`.
#[derive(Debug, Serialize)]
pub struct Change {
    field: String,
    old_value: Value,
    new_value: Value,
}

/// Objects are compared field by field, and lists as a whole.
pub fn between(old: Value, new: Value) -> Vec<Change> {
    let mut changes = Vec::new();
    compare("", old, new, &mut changes);
    changes
}

fn compare(path: &str, old: Value, new: Value, changes: &mut Vec<Change>) {
    let fields = |value| if let Value::Object(fields) = value { fields } else { serde_json::Map::new() };
    match (old, new) {
        (old, new) if old == new => {}
        (old @ (Value::Object(_) | Value::Null), new @ (Value::Object(_) | Value::Null)) => {
            let below = |name: &str| if path.is_empty() { name.to_owned() } else { format!("{path}.{name}") };
            let mut new = fields(new);
            for (name, old) in fields(old) {
                compare(&below(&name), old, new.get_mut(&name).map(Value::take).unwrap_or_default(), changes);
            }
            for (name, new) in new {
                compare(&below(&name), Value::Null, new, changes);
            }
        }
        (old, new) => {
            changes.push(Change { field: path.to_owned(), old_value: clipped(old), new_value: clipped(new) })
        }
    }
}

fn clipped(value: Value) -> Value {
    let text = value.to_string();
    match text.len() {
        ..=VALUE_BYTES if depth(&value) <= VALUE_DEPTH => value,
        ..=VALUE_BYTES => text.into(),
        _ => format!("{}…", &text[..text.floor_char_boundary(VALUE_BYTES)]).into(),
    }
}

fn depth(value: &Value) -> usize {
    match value {
        Value::Array(items) => 1 + items.iter().map(depth).max().unwrap_or(0),
        Value::Object(fields) => 1 + fields.values().map(depth).max().unwrap_or(0),
        _ => 0,
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn listed(old: Value, new: Value) -> Value {
        between(old, new).into_iter().map(|it| json!([it.field, it.old_value, it.new_value])).collect()
    }

    #[test]
    fn objects_are_compared_by_field_and_lists_whole() {
        let old =
            json!({"name": "Bram", "seats": 3, "story": {"origin": "Mars", "skills": ["a"]}, "home": 4});
        let new = json!({"name": "Bram", "seats": 0, "story": {"origin": "Mars", "skills": ["a", "b"]}, "key": "k"});
        let expected = json!([
            ["seats", 3, 0],
            ["story.skills", ["a"], ["a", "b"]],
            ["home", 4, null],
            ["key", null, "k"]
        ]);
        assert_eq!(listed(old, new), expected);
    }

    #[test]
    fn a_deletion_lists_every_field() {
        let old = json!({"name": "Bram", "data": {"gold": 0}});
        assert_eq!(listed(old, Value::Null), json!([["name", "Bram", null], ["data.gold", 0, null]]));
    }

    #[test]
    fn a_long_or_deep_value_becomes_text() {
        let long = clipped("é".repeat(5_000).into());
        assert_eq!((long.as_str().unwrap().len(), long.as_str().unwrap().ends_with("é…")), (8_194, true));
        let deep = (0..17).fold(json!(1), |inner, _| json!([inner]));
        assert_eq!(clipped(deep), "[[[[[[[[[[[[[[[[[1]]]]]]]]]]]]]]]]]");
    }
}
