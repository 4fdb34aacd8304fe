//! Reads that need no rule.

mod definitions;
mod history;
mod layout;
mod npcs;
mod presence;
mod regions;

pub use history::DeathFilter;
pub use layout::{LodgingFilter, LodgingView, RosterFilter, RosterView};
pub use npcs::NpcFilter;
pub use presence::PresenceOptions;
pub use regions::RegionView;

/// Part of a list. Each item comes with the key after which the list goes on from it.
#[derive(Clone, Debug)]
pub struct Page<T, K> {
    pub items: Vec<(K, T)>,
    /// Where the next page starts, if there may be one.
    pub next: Option<K>,
}

impl<T, K: Clone> Page<T, K> {
    /// From up to `size + 1` items, the extra one showing that there are more.
    pub(crate) fn of(mut items: Vec<T>, size: usize, key: impl Fn(&T) -> K) -> Self {
        let has_more = items.len() > size;
        items.truncate(size);
        let items: Vec<_> = items.into_iter().map(|item| (key(&item), item)).collect();
        Self { next: items.last().filter(|_| has_more).map(|(key, _)| key.clone()), items }
    }
}

/// Adds a filter to a boxed query for each value that is set.
macro_rules! narrow {
    ($query:ident; $($value:expr => |$bound:pat_param| $condition:expr),+ $(,)?) => {
        $(if let Some($bound) = $value {
            $query = $query.filter($condition);
        })+
    };
}
pub(crate) use narrow;
