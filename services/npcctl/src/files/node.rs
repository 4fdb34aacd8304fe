use std::collections::HashSet;
use std::path::Path;

use npc_core::{Fault, Faults};

/// A line number, and what is wrong there.
pub type SyntaxError = (usize, String);

#[derive(Clone, Debug)]
pub struct Node {
    /// Of its key, if it has one.
    pub line: usize,
    pub value: Value,
}

#[derive(Clone, Debug)]
pub enum Value {
    Null,
    /// Kept as written, because only the field knows whether `7` is a number or a name.
    Scalar {
        text: String,
        is_quoted: bool,
    },
    List(Vec<Node>),
    /// In order, repeated keys included.
    Map(Vec<(String, Node)>),
}

impl Node {
    pub fn get(&self, key: &str) -> Option<&Self> {
        let Value::Map(entries) = &self.value else { return None };
        entries.iter().rfind(|(name, _)| name == key).map(|(_, node)| node)
    }

    pub fn text(&self) -> Option<&str> {
        if let Value::Scalar { text, .. } = &self.value { Some(text) } else { None }
    }

    pub fn is_null(&self) -> bool {
        matches!(self.value, Value::Null)
    }

    /// Empty unless it is a list.
    pub fn items(&self) -> &[Self] {
        if let Value::List(items) = &self.value { items } else { &[] }
    }

    /// The line of a field such as `blocks[0].activity`, or of as much of that path as exists.
    pub fn line_of(&self, path: &str) -> usize {
        let mut node = self;
        for step in path.split(['.', '[', ']']).filter(|step| !step.is_empty()) {
            let next = match &node.value {
                // A bare list stands for the field that the path names.
                Value::List(items) => step.parse().map_or(Some(node), |index: usize| items.get(index)),
                _ => node.get(step),
            };
            let Some(next) = next else { break };
            node = next;
        }
        node.line
    }

    /// A fault of this document, with the place that editors jump to.
    pub fn locate(&self, file: &Path, fault: &Fault) -> String {
        format!("{}:{}: {fault}", file.display(), self.line_of(&fault.field))
    }

    /// Visits a map's entries, each at its path, and reports keys that repeat.
    pub fn each_entry(
        entries: &[(String, Self)],
        faults: &mut Faults,
        mut visit: impl FnMut(&mut Faults, &str, &Self),
    ) {
        let mut seen = HashSet::new();
        for (key, node) in entries {
            faults.at(key, |faults| {
                if seen.insert(key) { visit(faults, key, node) } else { faults.here("is given twice") }
            });
        }
    }

    /// As free-form JSON.
    pub fn to_json(&self, faults: &mut Faults) -> serde_json::Value {
        match &self.value {
            Value::Null => serde_json::Value::Null,
            Value::Scalar { text, is_quoted } => {
                let typed =
                    (!is_quoted).then(|| serde_json::from_str(&text.to_ascii_lowercase()).ok()).flatten();
                let is_exact = |value: &serde_json::Value| !value.is_f64() || text.contains(['.', 'e', 'E']);
                faults.require(
                    typed.as_ref().is_none_or(is_exact),
                    "",
                    "is too large a whole number to keep exactly; quote it",
                );
                typed
                    .filter(|value| value.is_number() || value.is_boolean())
                    .unwrap_or_else(|| text.as_str().into())
            }
            Value::List(items) => items
                .iter()
                .enumerate()
                .map(|(index, item)| faults.at_index(index, |faults| item.to_json(faults)))
                .collect(),
            Value::Map(entries) => {
                let mut object = serde_json::Map::new();
                Self::each_entry(entries, faults, |faults, key, node| {
                    _ = object.insert(key.to_owned(), node.to_json(faults))
                });
                object.into()
            }
        }
    }
}
