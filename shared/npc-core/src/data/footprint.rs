//! How much memory a region's rosters and lodging take. They are held whole, so it has a limit.

use serde_json::Value;

use crate::data::{Layout, Lodging, Object, Premises, Roster};
use crate::{Reason, Result, limits};

/// A roster or a lodging with no lists or JSON, and its places in the layout's maps.
const BYTES_AN_ITEM: usize = 900;

fn texts<'t>(texts: impl IntoIterator<Item = &'t String>) -> usize {
    texts.into_iter().map(|text| size_of::<String>() + text.len()).sum()
}

fn object(object: &Object) -> usize {
    texts(object.keys()) + object.values().map(value).sum::<usize>()
}

fn value(json: &Value) -> usize {
    size_of::<Value>()
        + match json {
            Value::Null | Value::Bool(_) | Value::Number(_) => 0,
            Value::String(text) => text.len(),
            Value::Array(items) => items.iter().map(value).sum(),
            Value::Object(entries) => object(entries),
        }
}

fn roster(Roster { name_pool: pool, .. }: &Roster) -> usize {
    BYTES_AN_ITEM + texts(pool.names.iter().chain(&pool.first_names).chain(&pool.surnames))
}

fn lodging(lodging: &Lodging) -> usize {
    let json = match &lodging.premises {
        Premises::Barracks { .. } => 0,
        Premises::OutlawBase { discovery_requirements, defenses, .. } => {
            object(discovery_requirements) + object(defenses)
        }
    };
    BYTES_AN_ITEM + texts(&lodging.amenities) + json
}

impl Layout {
    /// Roughly what it occupies.
    pub fn bytes(&self) -> usize {
        256 + self.rosters.values().map(roster).sum::<usize>()
            + self.lodgings.values().map(lodging).sum::<usize>()
    }

    /// One that is past the limit already may stay as it is, or shrink.
    pub fn check_growth(&self, old: &Self) -> Result<()> {
        let bytes = self.bytes();
        if bytes <= limits::LAYOUT_BYTES || bytes <= old.bytes() {
            return Ok(());
        }
        Err(Reason::LimitReached.because(format_args!(
            "the region's rosters and lodging, with their names and JSON, would take over {} MiB of memory",
            limits::LAYOUT_BYTES >> 20
        )))
    }
}
