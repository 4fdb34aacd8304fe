//! Reads YAML as parser events, which keep each value's line and spelling, and writes it through serde.

use std::collections::HashMap;

use serde_saphyr::granit_parser::{Event, Parser, ScalarStyle, StrInput};

use super::node::{Node, SyntaxError, Value};

const DEEPEST: usize = 128;
/// Aliases can make a small file stand for a huge one. This bounds the bytes that they may add.
const ALIASED_BYTES: usize = 256 << 20;

struct Reader<'t> {
    events: Parser<'t, StrInput<'t>>,
    /// Each with its size in memory.
    anchors: HashMap<usize, (Node, usize)>,
    bytes: usize,
    aliased_bytes: usize,
}

pub fn parse(text: &str) -> Result<Vec<Node>, SyntaxError> {
    let mut reader =
        Reader { events: Parser::new_from_str(text), anchors: HashMap::new(), bytes: 0, aliased_bytes: 0 };
    let mut documents = reader.nodes(0)?;
    documents.retain(|document| !matches!(document.value, Value::Null));
    Ok(documents)
}

/// The text of a file that holds these documents.
pub fn write(documents: &[serde_json::Value]) -> anyhow::Result<String> {
    // One line for each text keeps a diff of two exports easy to read.
    let options = || serde_saphyr::ser_options! { prefer_block_scalars: false };
    documents
        .iter()
        .map(|document| Ok(format!("---\n{}", serde_saphyr::to_string_with_options(document, options())?)))
        .collect()
}

impl Reader<'_> {
    /// The nodes up to the end of the current collection, or of the stream.
    fn nodes(&mut self, depth: usize) -> Result<Vec<Node>, SyntaxError> {
        let mut nodes = Vec::new();
        while let Some(next) = self.events.next() {
            let (event, span) = next
                .map_err(|error| (error.marker().line(), format!("is not valid YAML: {}", error.info())))?;
            let (line, before) = (span.start.line(), self.bytes);
            if depth > DEEPEST || self.aliased_bytes > ALIASED_BYTES {
                return Err((line, "is nested too deeply, or repeats too much through aliases".to_owned()));
            }
            let (value, anchor) = match event {
                Event::SequenceEnd { .. } | Event::MappingEnd { .. } | Event::StreamEnd { .. } => break,
                Event::Scalar { value: text, style, anchor_id: anchor, tag, .. } => {
                    let is_quoted = !matches!(style, ScalarStyle::Plain { .. })
                        || tag.is_some_and(|tag| tag.suffix() == "str");
                    let is_null = !is_quoted && ["", "~", "null", "Null", "NULL"].contains(&&*text);
                    self.bytes += text.len();
                    (
                        if is_null {
                            Value::Null
                        } else {
                            Value::Scalar { text: text.into_owned(), is_quoted }
                        },
                        anchor,
                    )
                }
                Event::SequenceStart { anchor_id, .. } => (Value::List(self.nodes(depth + 1)?), anchor_id),
                Event::MappingStart { anchor_id, .. } => (map(self.nodes(depth + 1)?)?, anchor_id),
                Event::Alias { anchor_id, .. } => {
                    let (node, bytes) = self
                        .anchors
                        .get(&anchor_id)
                        .ok_or((line, "an alias stands inside its own anchor".to_owned()))?;
                    (self.bytes, self.aliased_bytes) = (self.bytes + bytes, self.aliased_bytes + bytes);
                    (node.value.clone(), 0)
                }
                // The bounds of the stream and of its documents.
                _ => continue,
            };
            self.bytes += size_of::<Node>();
            let node = Node { line, value };
            if anchor != 0 {
                self.anchors.insert(anchor, (node.clone(), self.bytes - before));
            }
            nodes.push(node);
        }
        Ok(nodes)
    }
}

/// Pairs keys with values. A merge key, `<<`, adds the entries that the map lacks.
fn map(nodes: Vec<Node>) -> Result<Value, SyntaxError> {
    let (mut nodes, mut entries, mut merged) = (nodes.into_iter(), Vec::<(String, Node)>::new(), Vec::new());
    while let (Some(key), Some(Node { value, .. })) = (nodes.next(), nodes.next()) {
        let is_plain = matches!(key.value, Value::Scalar { is_quoted: false, .. });
        match (key.text(), value) {
            (Some("<<"), Value::List(sources)) if is_plain => {
                merged.extend(sources.into_iter().map(|source| (key.line, source.value)))
            }
            (Some("<<"), source) if is_plain => merged.push((key.line, source)),
            (Some(name), value) => entries.push((name.to_owned(), Node { line: key.line, value })),
            (None, _) => return Err((key.line, "a key must be text".to_owned())),
        }
    }
    for (line, source) in merged {
        let Value::Map(mut inherited) = source else {
            return Err((line, "only maps can be merged".to_owned()));
        };
        inherited.retain(|(name, _)| entries.iter().all(|(own, _)| own != name));
        entries.extend(inherited);
    }
    Ok(Value::Map(entries))
}
