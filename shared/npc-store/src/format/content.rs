//! Content definitions.

use std::sync::Arc;

use npc_core::{
    Definition, ItemStack, Lifecycle, Loadout, NpcDefinition, Object, Respawn, Routine, Schedule,
};
use serde::{Deserialize, Serialize};

use super::{Stored, stored};

stored!(NpcDefinition as StoredNpcDefinition {
    id: String,
    character: String,
    dialogue: Option<String>,
    interaction: Option<Object>,
    lifecycle: Lifecycle,
    loadout: Option<Loadout>,
    look: Option<String>,
    name: String,
    routine: String,
    tags: Vec<String>,
    voice: Option<String>,
});

stored!(Routine as StoredRoutine {
    id: String,
    schedule: Arc<Schedule>,
});

stored!(Lifecycle as StoredLifecycle {
    respawn: Respawn,
    delay_ticks: Option<u32>,
});

stored!(Loadout as StoredLoadout {
    hotbar: Vec<String>,
    items: Vec<ItemStack>,
    worn: Vec<String>,
});

stored!(ItemStack as StoredItemStack {
    item: String,
    count: u32,
});

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum StoredDefinition {
    Npc(Box<StoredNpcDefinition>),
    Routine(Box<StoredRoutine>),
}

impl Stored for Definition {
    type Form = StoredDefinition;

    fn to_stored(&self) -> StoredDefinition {
        match self {
            Self::Npc(npc) => StoredDefinition::Npc(npc.to_stored().into()),
            Self::Routine(routine) => StoredDefinition::Routine(routine.to_stored().into()),
        }
    }

    fn from_stored(form: StoredDefinition) -> Self {
        match form {
            StoredDefinition::Npc(npc) => Self::Npc(Stored::from_stored(*npc)),
            StoredDefinition::Routine(routine) => Self::Routine(Stored::from_stored(*routine)),
        }
    }
}
