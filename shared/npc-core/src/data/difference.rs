use strum::{Display, IntoStaticStr, VariantArray};

use crate::data::Definition;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Display, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "snake_case")]
pub enum Action {
    Create,
    Update,
    Delete,
}

/// One thing that applying authored data changed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Difference {
    pub action: Action,
    pub kind: String,
    pub name: String,
    pub fields: Vec<String>,
}

/// What came of writing one thing.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Written<Id> {
    pub id: Id,
    pub difference: Option<Difference>,
    /// The fields in which the world was left to differ from the spec.
    pub kept: Vec<&'static str>,
}

impl Difference {
    pub(crate) fn deletion(kind: &str, name: &str) -> Self {
        Self { action: Action::Delete, kind: kind.to_owned(), name: name.to_owned(), fields: Vec::new() }
    }
    /// `None` if something that existed has no changed field.
    pub fn of(kind: &str, name: impl ToString, changed: Option<Vec<&str>>) -> Option<Self> {
        let action = if changed.is_some() { Action::Update } else { Action::Create };
        let fields: Vec<_> = changed.into_iter().flatten().map(str::to_owned).collect();
        (action == Action::Create || !fields.is_empty()).then(|| Self {
            action,
            kind: kind.to_owned(),
            name: name.to_string(),
            fields,
        })
    }
}

/// Takes back into `$new` each field of `$world` that the files have not changed since they gave
/// `$last`. Returns the names of those in which the world and the files then still differ.
macro_rules! keep_unchanged {
    ($new:expr, $last:expr, $world:expr; $($field:ident),+) => {{
        let mut kept = Vec::<&'static str>::new();
        $(if $new.$field == $last.$field && $new.$field != $world.$field {
            $new.$field.clone_from(&$world.$field);
            kept.push(stringify!($field));
        })+
        kept
    }};
}
pub(crate) use keep_unchanged;

/// The names of those fields in which two values differ.
macro_rules! changed_fields {
    ($old:expr, $new:expr; $($field:ident),+) => {
        [$((stringify!($field), $old.$field != $new.$field)),+]
            .into_iter()
            .filter_map(|(name, differs)| differs.then_some(name))
            .collect::<Vec<&'static str>>()
    };
}
pub(crate) use changed_fields;

impl Definition {
    pub fn difference(&self, earlier: Option<&Self>) -> Option<Difference> {
        let changed = earlier.map(|earlier| match (earlier, self) {
            (Self::Npc(old), Self::Npc(new)) => {
                changed_fields!(old, new; character, dialogue, interaction, lifecycle, loadout, look, name, routine, tags, voice)
            }
            (Self::Routine(old), Self::Routine(new)) => changed_fields!(old, new; schedule),
            _ => vec!["kind"],
        });
        Difference::of(
            if self.routine_id().is_some() { "npc definition" } else { "routine" },
            self.id(),
            changed,
        )
    }
}
