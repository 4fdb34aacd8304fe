//! Names a roster's next member: from its pool, then from the built-in generator.

use crate::data::{NamePool, Roster, Vacancy};
use crate::{Dice, Region, Result, defaults};

/// How much of a pool is tried for one NPC.
const POOL_TRIES: usize = 64;
const INVENTED_TRIES: usize = 12;

impl NamePool {
    fn size(&self) -> usize {
        self.names.len() + self.first_names.len().max(self.surnames.len().min(1)) * self.surnames.len().max(1)
    }

    fn name(&self, index: usize) -> String {
        if let Some(whole) = self.names.get(index) {
            return whole.clone();
        }
        // Stepping along both lists at once keeps neighbours from sharing either name.
        let (index, firsts, lasts) =
            (index - self.names.len(), self.first_names.len().max(1), self.surnames.len().max(1));
        let parts = [
            self.first_names.get(index % firsts),
            self.surnames.get((index / firsts + index % firsts) % lasts),
        ];
        parts.into_iter().flatten().map(String::as_str).collect::<Vec<_>>().join(" ")
    }
}

pub(crate) fn generate_name(region: &mut Region<'_>, roster: &Roster, vacancy: &Vacancy) -> Result<String> {
    let mut dice = Dice::new("name").with(roster.id.0).with_number(region.state().serial);
    let (pool, seat, seats) = (&roster.name_pool, vacancy.seat as usize, roster.target_count as usize);
    let size = pool.size();
    // Founders take the pool in order. Successors look first among the names that those left over.
    let (first, tries) = match vacancy.predecessor_name {
        None if seat >= size.max(POOL_TRIES) => (0, 0),
        None => (seat, size.min(POOL_TRIES)),
        Some(_) => (seats + dice.below(size.saturating_sub(seats)), size.min(POOL_TRIES)),
    };
    let pooled = (first..first + tries).map(|index| pool.name(index % size));
    let candidates =
        pooled.chain((0..INVENTED_TRIES).map(move |crowding| defaults::invented_name(&mut dice, crowding)));
    let candidates = candidates.filter(|name| vacancy.predecessor_name.as_ref() != Some(name));
    let free = region.first_free_name(roster.id, candidates)?;
    let numbered =
        || format!("{} {}", defaults::invented_name(&mut Dice::new("name"), 0), region.state().serial);
    Ok(free.unwrap_or_else(numbered))
}
