//! The content contract: NPCs as designers author them.

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

use strum::{Display, IntoStaticStr, VariantArray};

use crate::data::{Difference, Object, Schedule};
use crate::{Dice, Faults, limits};

const NAMESPACE_LENGTH: usize = 32;
const NAME_LENGTH: usize = 96;
/// An absent look is one of `v1` to this.
const SEEDED_LOOKS: usize = 8;

#[derive(Clone, Debug, PartialEq)]
pub enum Definition {
    Npc(Arc<NpcDefinition>),
    Routine(Routine),
}

#[derive(Clone, Debug, PartialEq, Hash)]
pub struct NpcDefinition {
    pub id: String,
    pub character: String,
    pub dialogue: Option<String>,
    pub interaction: Option<Object>,
    pub lifecycle: Lifecycle,
    pub loadout: Option<Loadout>,
    pub look: Option<String>,
    pub name: String,
    pub routine: String,
    pub tags: Vec<String>,
    pub voice: Option<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Routine {
    pub id: String,
    pub schedule: Arc<Schedule>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Display, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "snake_case")]
pub enum Respawn {
    SameRef,
    Never,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Lifecycle {
    pub respawn: Respawn,
    pub delay_ticks: Option<u32>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Loadout {
    pub hotbar: Vec<String>,
    pub items: Vec<ItemStack>,
    pub worn: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct ItemStack {
    pub item: String,
    pub count: u32,
}

/// Definitions by id.
#[derive(Clone, Debug, Default)]
pub struct Catalog(pub BTreeMap<String, Definition>);

impl Catalog {
    pub fn routine(&self, id: &str) -> Option<&Arc<Schedule>> {
        if let Definition::Routine(routine) = self.0.get(id)? { Some(&routine.schedule) } else { None }
    }

    /// An NPC definition with its routine.
    pub fn npc(&self, id: &str) -> Option<(&Arc<NpcDefinition>, &Arc<Schedule>)> {
        if let Definition::Npc(npc) = self.0.get(id)? {
            Some((npc, self.routine(&npc.routine)?))
        } else {
            None
        }
    }

    /// Checks and adds a pack, in which an id may stand once and every routine must resolve.
    pub fn merge(&mut self, faults: &mut Faults, pack: &[Definition]) -> Vec<Difference> {
        let (mut seen, mut differences) = (HashSet::new(), Vec::new());
        faults.list("definitions", pack, limits::DEFINITIONS, |faults, definition| {
            definition.check(faults);
            faults.require(seen.insert(definition.id()), "id", "is defined twice");
            let earlier = self.0.insert(definition.id().to_owned(), definition.clone());
            differences.extend(definition.difference(earlier.as_ref()));
            let same_kind = earlier
                .is_none_or(|earlier| earlier.routine_id().is_some() == definition.routine_id().is_some());
            faults.require(same_kind, "id", "belongs to a definition of another kind");
        });
        faults.list("definitions", pack, limits::DEFINITIONS, |faults, definition| {
            if let Some(routine) =
                definition.routine_id().filter(|id| is_content_id(id) && self.routine(id).is_none())
            {
                let hint = faults
                    .hint(routine, self.0.keys().map(String::as_str).filter(|id| self.routine(id).is_some()));
                faults.add("routine", format_args!("there is no routine {routine}{hint}"));
            }
        });
        differences
    }
}

impl Definition {
    pub fn id(&self) -> &str {
        match self {
            Self::Npc(npc) => &npc.id,
            Self::Routine(routine) => &routine.id,
        }
    }

    /// The routine that it follows, if it defines an NPC.
    pub fn routine_id(&self) -> Option<&str> {
        if let Self::Npc(npc) = self { Some(&npc.routine) } else { None }
    }

    fn check(&self, faults: &mut Faults) {
        content_id(faults, "id", self.id());
        match self {
            Self::Npc(npc) => npc.check(faults),
            Self::Routine(routine) => faults.at("schedule", |faults| routine.schedule.check(faults)),
        }
    }
}

impl NpcDefinition {
    pub fn look(&self) -> String {
        let seeded = || format!("v{}", 1 + Dice::new("look").with(&self.character).below(SEEDED_LOOKS));
        self.look.clone().unwrap_or_else(seeded)
    }

    pub fn default_name(&self) -> &str {
        self.name.split_once(':').map_or(&self.name, |(_, local)| local)
    }

    fn check(&self, faults: &mut Faults) {
        for (field, id) in [("character", &self.character), ("name", &self.name), ("routine", &self.routine)]
        {
            content_id(faults, field, id);
        }
        self.dialogue.iter().for_each(|id| content_id(faults, "dialogue", id));
        self.voice.iter().for_each(|id| content_id(faults, "voice", id));
        if self.look.as_ref().is_some_and(|look| !is_name(look, NAME_LENGTH)) {
            faults.add("look", "must match ^[a-z][a-z0-9_]{0,95}$");
        }
        self.interaction.iter().for_each(|object| faults.json("interaction", object));
        check_tags(faults, &self.tags);
        match (self.lifecycle.respawn, self.lifecycle.delay_ticks) {
            (Respawn::SameRef, None) => faults.add("lifecycle.delay_ticks", "is required with same_ref"),
            (Respawn::Never, Some(_)) => faults.add("lifecycle.delay_ticks", "has no meaning with never"),
            _ => {}
        }
        if let Some(Loadout { hotbar, items, worn }) = &self.loadout {
            faults
                .list("loadout.hotbar", hotbar, limits::SHORT_LIST, |faults, id| content_id(faults, "", id));
            faults.list("loadout.worn", worn, limits::SHORT_LIST, |faults, id| content_id(faults, "", id));
            faults.list("loadout.items", items, limits::SHORT_LIST, |faults, stack| {
                content_id(faults, "item", &stack.item);
                faults.require(stack.count > 0, "count", "must be at least 1");
            });
        }
    }
}

pub(crate) fn check_tags(faults: &mut Faults, tags: &[String]) {
    let mut seen = HashSet::new();
    faults.list("tags", tags, limits::TAGS, |faults, tag| {
        faults.text("", tag, limits::CONTENT_ID);
        faults.require(tag.len() <= limits::CONTENT_ID, "", "is longer than 129 bytes");
        faults.require(seen.insert(tag), "", "is listed twice");
    });
}

fn is_name(text: &str, longest: usize) -> bool {
    text.len() <= longest
        && text.starts_with(|first: char| first.is_ascii_lowercase())
        && text.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'_'))
}

fn is_content_id(id: &str) -> bool {
    id.split_once(':')
        .is_some_and(|(namespace, name)| is_name(namespace, NAMESPACE_LENGTH) && is_name(name, NAME_LENGTH))
}

fn content_id(faults: &mut Faults, field: &str, id: &str) {
    faults.require(!id.is_empty(), field, "is required");
    faults.require(
        is_content_id(id),
        field,
        "must look like core:name, matching ^[a-z][a-z0-9_]{0,31}:[a-z][a-z0-9_]{0,95}$",
    );
}
