//! A line for each key, of which only the first few are served. Those who crowd one line delay no other.

use std::collections::HashMap;
use std::hash::Hash;
use std::sync::{Arc, Weak};

use npc_store::Result;
use parking_lot::Mutex;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use crate::backend::overloaded;

pub struct Lines<K> {
    lines: Mutex<HashMap<K, Weak<Semaphore>>>,
    served: usize,
    waiting: usize,
}

impl<K: Eq + Hash> Lines<K> {
    /// In each line so many are served at once, and so many more may wait.
    pub fn new(served: usize, waiting: usize) -> Self {
        Self { lines: Mutex::default(), served, waiting }
    }

    pub async fn turn(&self, key: K) -> Result<OwnedSemaphorePermit> {
        self.join(key)?.acquire_owned().await.map_err(|_| overloaded())
    }

    /// A line lasts as long as anyone is in it, since each holds a reference.
    fn join(&self, key: K) -> Result<Arc<Semaphore>> {
        let mut lines = self.lines.lock();
        if let Some(line) = lines.get(&key).and_then(Weak::upgrade) {
            return if Arc::strong_count(&line) > self.served + self.waiting {
                Err(overloaded())
            } else {
                Ok(line)
            };
        }
        lines.retain(|_, line| line.strong_count() > 0);
        let line = Arc::new(Semaphore::new(self.served));
        lines.insert(key, Arc::downgrade(&line));
        Ok(line)
    }
}
