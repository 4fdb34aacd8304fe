//! How much memory a request would take once it is decoded, found without decoding it.
//!
//! Two bytes on the wire can be a message of a thousand in memory, so a limit on size bounds nothing.

use prost::encoding::{WireType, decode_key, decode_varint};
use prost_reflect::{Kind, MessageDescriptor};

/// Prost refuses what is nested deeper.
const DEEPEST: u32 = 100;
const BYTES_A_MESSAGE: usize = 32;
const BYTES_A_FIELD: usize = 16;
const BYTES_A_TEXT: usize = 32;
const BYTES_A_NUMBER: usize = 4;

/// It stops counting once it has passed `most`, and at anything malformed, where decoding will stop too.
pub fn weigh(message: &MessageDescriptor, bytes: &[u8], most: usize) -> usize {
    let mut scale = Scale { weight: 0, most };
    scale.add(message, bytes, 0);
    scale.weight
}

struct Scale {
    weight: usize,
    most: usize,
}

impl Scale {
    fn add(&mut self, message: &MessageDescriptor, mut bytes: &[u8], depth: u32) -> Option<()> {
        self.weight += BYTES_A_MESSAGE + BYTES_A_FIELD * message.fields().len();
        while !bytes.is_empty() {
            if self.weight > self.most || depth > DEEPEST {
                return None;
            }
            let (number, wire_type) = decode_key(&mut bytes).ok()?;
            let field = message.get_field(number);
            if wire_type != WireType::LengthDelimited {
                prost::encoding::skip_field(wire_type, number, &mut bytes, Default::default()).ok()?;
                self.weight += field.filter(|field| field.is_list()).map_or(0, |_| BYTES_A_NUMBER);
                continue;
            }
            let length = usize::try_from(decode_varint(&mut bytes).ok()?).ok()?;
            let value = bytes.split_off(..length)?;
            match field.map(|field| field.kind()) {
                None => {}
                Some(Kind::Message(inner)) => self.add(&inner, value, depth + 1)?,
                Some(Kind::String | Kind::Bytes) => self.weight += BYTES_A_TEXT + length,
                // Packed numbers, each of which ends in a byte without the top bit.
                Some(_) => self.weight += BYTES_A_NUMBER * value.iter().filter(|byte| **byte < 0x80).count(),
            }
        }
        Some(())
    }
}
