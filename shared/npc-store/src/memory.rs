//! One budget for the memory that a process spends on its callers.
//!
//! Whatever can be large is charged to an [`Account`] before it is built, by an estimate, and is given back
//! when the account is dropped. Some legal work is larger than any sensible budget, such as provisioning the
//! largest region. So one account at a time may hold the overdraft, and then counts for nothing. A process
//! therefore needs its budget, its largest single call, and its caches.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};

use parking_lot::Mutex;

use crate::{Error, Result};

#[derive(Debug)]
pub struct Budget {
    limit: usize,
    used: AtomicUsize,
    is_overdrawn: AtomicBool,
    is_short: AtomicBool,
}

impl Budget {
    /// An account that stays this small is never refused, so large work cannot shut ordinary calls out.
    pub const ALWAYS_GRANTED: usize = 32 << 10;

    pub fn new(limit: usize) -> Arc<Self> {
        let (used, is_overdrawn, is_short) = Default::default();
        Arc::new(Self { limit, used, is_overdrawn, is_short })
    }

    pub fn used(&self) -> usize {
        self.used.load(Relaxed)
    }

    /// Whether less than this percentage is in use. Work that can wait leaves the rest to work that cannot.
    pub fn is_below(&self, percent: usize) -> bool {
        let has_room = self.used() < self.limit / 100 * percent;
        if !has_room {
            self.note_shortage();
        }
        has_room
    }

    pub fn note_shortage(&self) {
        self.is_short.store(true, Relaxed);
    }

    /// Whether anything has found no room since this was last asked.
    pub fn take_shortage(&self) -> bool {
        self.is_short.swap(false, Relaxed)
    }

    pub fn is_overdrawn(&self) -> bool {
        self.is_overdrawn.load(Relaxed)
    }

    pub fn account(self: &Arc<Self>) -> Account {
        Account { budget: Some(self.clone()), balance: Mutex::default() }
    }
}

/// The default one belongs to no budget, and is granted anything.
#[derive(Debug, Default)]
pub struct Account {
    budget: Option<Arc<Budget>>,
    balance: Mutex<Balance>,
}

#[derive(Debug, Default)]
struct Balance {
    bytes: usize,
    has_overdraft: bool,
}

impl Account {
    /// For a part of the same call that may end sooner. It shares the overdraft, if this has it.
    pub(crate) fn branch(&self) -> Self {
        let budget = self.budget.clone().filter(|_| !self.balance.lock().has_overdraft);
        Self { budget, balance: Mutex::default() }
    }

    /// For memory that the process is about to work on, and so will soon give back. It may take the overdraft.
    pub fn charge(&self, bytes: usize) -> Result<()> {
        let Some(budget) = &self.budget else { return Ok(()) };
        if self.charge_within_budget(bytes).is_err() {
            if budget.is_overdrawn.swap(true, Relaxed) {
                return Err(Error::NoRoom);
            }
            let mut balance = self.balance.lock();
            budget.used.fetch_sub(balance.bytes, Relaxed);
            *balance = Balance { bytes: 0, has_overdraft: true };
        }
        Ok(())
    }

    /// For memory that a client can keep us holding.
    pub fn charge_within_budget(&self, bytes: usize) -> Result<()> {
        let (Some(budget), mut balance) = (&self.budget, self.balance.lock()) else { return Ok(()) };
        if balance.has_overdraft {
            return Ok(());
        }
        let used = budget.used.fetch_add(bytes, Relaxed) + bytes;
        if used > budget.limit && balance.bytes + bytes > Budget::ALWAYS_GRANTED {
            budget.used.fetch_sub(bytes, Relaxed);
            budget.note_shortage();
            return Err(Error::NoRoom);
        }
        balance.bytes += bytes;
        Ok(())
    }

    /// For memory that it is too late to refuse.
    pub fn charge_regardless(&self, bytes: usize) {
        if let Some(budget) = &self.budget {
            budget.used.fetch_add(bytes, Relaxed);
            self.balance.lock().bytes += bytes;
        }
    }
}

impl Drop for Account {
    fn drop(&mut self) {
        let (Some(budget), balance) = (&self.budget, self.balance.get_mut()) else { return };
        budget.used.fetch_sub(balance.bytes, Relaxed);
        if balance.has_overdraft {
            budget.is_overdrawn.store(false, Relaxed);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const MIB: usize = 1 << 20;

    #[test]
    fn one_account_at_a_time_may_pass_the_budget_and_leaves_it_to_the_others() {
        let budget = Budget::new(10 * MIB);
        let (first, second) = (budget.account(), budget.account());
        assert!(first.charge(8 * MIB).is_ok() && first.charge(300 * MIB).is_ok());
        assert!(first.branch().charge(300 * MIB).is_ok());
        assert_eq!((budget.used(), budget.is_overdrawn()), (0, true));
        assert!(second.charge(9 * MIB).is_ok());
        assert!(matches!(second.charge(2 * MIB), Err(Error::NoRoom)));
        drop(first);
        assert!(second.charge(2 * MIB).is_ok());
        drop(second);
        assert_eq!((budget.used(), budget.is_overdrawn()), (0, false));
    }

    #[test]
    fn a_full_budget_refuses_only_what_is_large_and_notes_the_shortage() {
        let budget = Budget::new(MIB);
        let (hog, other) = (budget.account(), budget.account());
        hog.charge_regardless(2 * MIB);
        assert!(other.charge_within_budget(32 << 10).is_ok() && !budget.take_shortage());
        assert!(other.charge_within_budget(1).is_err() && budget.take_shortage());
        drop(hog);
        assert_eq!((budget.used(), budget.is_below(50)), (32 << 10, true));
    }
}
