//! The game's own data on an NPC. No rule reads it.

use std::sync::Arc;

use serde_json::Value;

use crate::data::{EventKind, NpcId, Object};
use crate::{Error, Faults, Reason, Region, Result};

/// Merges a patch into it as RFC 7396 does: null removes a key, and objects are merged.
pub fn patch_data(region: &mut Region<'_>, id: NpcId, patch: Object) -> Result<()> {
    Faults::gather(|faults| faults.json("patch", &patch))?;
    let mut data = Value::Object(region.npc(id)?.data.as_deref().cloned().unwrap_or_default());
    json_patch::merge(&mut data, &patch.into());
    let Value::Object(data) = data else { return Err(Error::Bug("a merge of objects gave none".to_owned())) };
    Faults::gather(|faults| faults.json("data", &data))
        .map_err(|error| Reason::LimitReached.because(format_args!("with this patch, {error}")))?;
    set_data(region, id, Some(Arc::new(data)))
}

pub(crate) fn set_data(region: &mut Region<'_>, id: NpcId, data: Option<Arc<Object>>) -> Result<()> {
    let data = data.filter(|data| !data.is_empty());
    if region.npc(id)?.data == data {
        return Ok(());
    }
    region.edit(id, |npc| npc.data = data)?;
    region.announce(id, EventKind::NpcDataChanged, "had data changed")
}
