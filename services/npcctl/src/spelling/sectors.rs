//! Sector names in files. The API takes ids, so a region's sectors that have none get stand-ins,
//! which the registry replaces.

use std::borrow::Cow;
use std::collections::HashMap;

use npc_core::{Faults, Sector};
use prost_reflect::FieldDescriptor;

use super::scalar::whole_number;
use crate::files::Node;

/// The sectors of the region that is being read.
#[derive(Default)]
pub(super) struct SectorNames<'n> {
    ids: HashMap<Cow<'n, str>, i32>,
    first: i32,
}

/// Whether a file may put a sector's name in this field.
pub(super) fn refers_to_a_sector(field: &FieldDescriptor) -> bool {
    matches!(
        (field.parent_message().name(), field.name()),
        ("Sector", "warps")
            | ("Link", "to")
            | ("Station" | "Lodging", "sector_id")
            | ("Roster", "host_sector_id")
            | ("Npc", "home_sector_id")
            | ("LocationRef", "sector_id" | "sectors")
    )
}

/// The id that stands for the sector at this index of its list, if it has only a name. These ids are
/// the highest that there are, so that a mistyped number is not taken for one.
pub(super) fn stand_in(sector: &Node, index: usize, count: usize) -> Option<i32> {
    let has = |key| sector.get(key).is_some_and(|node| !node.is_null());
    (has("name") && !has("sector_id")).then(|| i32::MAX - (count - index) as i32)
}

impl<'n> SectorNames<'n> {
    pub fn of(region: &'n Node) -> Self {
        let (sectors, mut names) = (region.get("sectors").map_or(&[][..], Node::items), Self::default());
        for (index, sector) in sectors.iter().enumerate().rev() {
            let own = || whole_number(sector.get("sector_id")?.text()?).ok();
            let Some(id) = stand_in(sector, index, sectors.len()).or_else(own) else { continue };
            names
                .ids
                .extend(sector.get("name").and_then(Node::text).map(|name| (Sector::name_key(name), id)));
            names.first = id;
        }
        names
    }

    pub fn is_name(&self, text: &str) -> bool {
        self.ids.contains_key(text) || text.trim().parse::<f64>().map_or(true, |number| !number.is_finite())
    }

    /// After an unknown name it goes on with a sector that exists, so that nothing else is blamed.
    pub fn id(&self, text: &str, faults: &mut Faults) -> Result<i32, String> {
        if !self.is_name(text) {
            return whole_number(text);
        }
        Ok(self.ids.get(&*Sector::name_key(text)).copied().unwrap_or_else(|| {
            let hint = faults.hint(text, self.ids.keys().map(|name| &**name));
            faults.here(format_args!("sector {text:.100} is not in this region{hint}"));
            self.first
        }))
    }
}
