use std::sync::Arc;

use npc_core::{Definition, Difference, Faults, ItemStack, Lifecycle, Loadout, NpcDefinition, Routine};

use super::{FromWire, ToWire, both_ways, from_wire, to_wire, when_absent};
use crate::v1::definition::Kind;
use crate::{field, v1};

both_ways!(Routine <=> Routine { id, schedule });
both_ways!(Lifecycle <=> Lifecycle { respawn, delay_ticks });
both_ways!(Loadout <=> Loadout { hotbar, items, worn });
both_ways!(ItemStack <=> ItemStack { item, count });
when_absent!(true: Lifecycle => Lifecycle);
to_wire!(Difference => Difference, |it| { action, kind, name, fields });

to_wire!(NpcDefinition => NpcDefinition, |it| {
    id, character, dialogue, lifecycle, loadout, look, name, routine, tags, voice;
    interaction_json: it.interaction.clone().map(|object| serde_json::Value::from(object).to_string()),
});

impl FromWire<v1::NpcDefinition> for NpcDefinition {
    fn from_wire(wire: &v1::NpcDefinition, faults: &mut Faults) -> Self {
        let interaction = Some(&wire.interaction_json)
            .filter(|json| !json.is_empty())
            .map(|json| serde_json::from_str(json));
        Self {
            id: field!(faults, wire, id),
            character: field!(faults, wire, character),
            dialogue: field!(faults, wire, dialogue),
            interaction: interaction.and_then(|object| {
                object
                    .map_err(|error| {
                        faults.add("interaction", format_args!("must be a JSON object: {error}"))
                    })
                    .ok()
            }),
            lifecycle: field!(faults, wire, lifecycle),
            loadout: field!(faults, wire, loadout),
            look: field!(faults, wire, look),
            name: field!(faults, wire, name),
            routine: field!(faults, wire, routine),
            tags: field!(faults, wire, tags),
            voice: field!(faults, wire, voice),
        }
    }
}

impl ToWire<v1::Definition> for Definition {
    fn to_wire(&self) -> v1::Definition {
        let kind = match self {
            Self::Npc(npc) => Kind::Npc(npc.to_wire()),
            Self::Routine(routine) => Kind::Routine(routine.to_wire()),
        };
        v1::Definition { kind: Some(kind) }
    }
}

/// A fault's path leaves out the kind, so it reads as the field does in a file.
impl FromWire<v1::Definition> for Definition {
    fn from_wire(wire: &v1::Definition, faults: &mut Faults) -> Self {
        match &wire.kind {
            Some(Kind::Npc(npc)) => Self::Npc(Arc::from_wire(npc, faults)),
            Some(Kind::Routine(routine)) => Self::Routine(Routine::from_wire(routine, faults)),
            None => {
                faults.here("must be an npc or a routine");
                Self::Routine(Routine { id: String::new(), schedule: Arc::default() })
            }
        }
    }
}
