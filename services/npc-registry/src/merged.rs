//! Merges reads by key. Whatever has queued up while the last statement ran goes into the next, so
//! a lone read waits for nothing, and under load a round trip is shared. A read joins a statement
//! that has not started yet, so it is as fresh as one of its own.

use std::collections::HashMap;
use std::hash::Hash;
use std::sync::Arc;

use npc_store::{Result, Tx};
use tokio::sync::{Mutex, mpsc, oneshot};
use tonic::Status;

use crate::backend::{Backend, overloaded, status};

/// Enough to share a round trip's cost, and few enough that answers flow while the next statement runs.
const KEYS_A_STATEMENT: usize = 16;

type Load<K, V> = fn(&mut Tx<'_>, &[K]) -> Result<HashMap<K, V>>;
type Waiter<K, V> = (K, oneshot::Sender<std::result::Result<Option<V>, Status>>);

pub struct Merged<K, V>(mpsc::Sender<Waiter<K, V>>);

impl<K: Copy + Ord + Hash + Send + Sync + 'static, V: Clone + Send + 'static> Merged<K, V> {
    pub fn start(backend: &Backend, max_queue: u32, load: Load<K, V>) -> Self {
        let (sender, receiver) = mpsc::channel::<Waiter<K, V>>(max_queue as usize);
        let receiver = Arc::new(Mutex::new(receiver));
        let readers = std::thread::available_parallelism().map_or(2, |cores| (cores.get() / 2).max(2));
        for _ in 0..readers {
            let (backend, receiver, mut waiters) = (backend.clone(), receiver.clone(), Vec::new());
            // Threads of their own spare each statement two wake-ups. They end with the channel.
            tokio::task::spawn_blocking(move || {
                while receiver.blocking_lock().blocking_recv_many(&mut waiters, KEYS_A_STATEMENT) > 0 {
                    waiters.retain(|(_, waiter)| !waiter.is_closed());
                    let mut keys: Vec<_> = waiters.iter().map(|(key, _)| *key).collect();
                    keys.sort_unstable();
                    keys.dedup();
                    let mut found = backend
                        .connections
                        .run_here(|store| store.glance(|tx| load(tx, &keys)))
                        .map_err(status);
                    while let Some((key, waiter)) = waiters.pop() {
                        let is_shared = waiters.iter().any(|(other, _)| *other == key);
                        let take = |found: &mut HashMap<K, V>| {
                            if is_shared { found.get(&key).cloned() } else { found.remove(&key) }
                        };
                        // A caller that has given up needs no answer.
                        let _ = waiter.send(found.as_mut().map(take).map_err(|status| status.clone()));
                    }
                }
            });
        }
        Self(sender)
    }

    pub async fn get(&self, key: K) -> std::result::Result<Option<V>, Status> {
        let (waiter, answer) = oneshot::channel();
        self.0.try_send((key, waiter)).map_err(|_| status(overloaded()))?;
        answer.await.map_err(|_| status(overloaded()))?
    }
}
