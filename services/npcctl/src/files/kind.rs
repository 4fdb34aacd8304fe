//! The kinds of document, and telling a mistyped one from another tool's.

use npc_core::Faults;

use super::Node;

pub const ALL: &str = "npc, routine, region or settings";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum DocumentKind {
    Npc,
    Routine,
    Region,
    Settings,
}

impl DocumentKind {
    pub fn name(self) -> &'static str {
        match self {
            Self::Npc => "npc",
            Self::Routine => "routine",
            Self::Region => "region",
            Self::Settings => "settings",
        }
    }

    /// Another tool's document has an id, and its kind may well be near one of ours. So one with an
    /// id counts as a slip of the pen only if it also looks like ours.
    pub fn meant_by(typed: &str, document: &Node) -> Option<Self> {
        let kinds = [Self::Npc, Self::Routine, Self::Region, Self::Settings];
        let nearest = Faults::default().nearest(typed, kinds.into_iter().map(Self::name))?;
        let kind = kinds.into_iter().find(|kind| kind.name() == nearest)?;
        let has = |key| document.get(key).is_some();
        let looks_like_it = match kind {
            Self::Npc => typed == nearest || has("character") && has("routine"),
            Self::Routine => typed == nearest || has("schedule"),
            Self::Region => typed == nearest,
            Self::Settings => false,
        };
        (looks_like_it || !has("id")).then_some(kind)
    }
}
