//! Writes that have a transaction of their own.
//!
//! One that finds its region locked gives its connection back, and joins that region's line. Only the
//! first of a line tries again. If it is its turn it waits in the database, which hands locks out
//! fairly; otherwise it looks again after a pause. One that finds no room in the memory budget waits
//! likewise, until the large call ahead of it has ended.

use std::sync::Arc;
use std::time::Duration;

use npc_core::RegionId;
use npc_store::{Answer, Budget, Call, Error, Result, Tx};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use crate::backend::overloaded;
use crate::connections::Connections;
use crate::lines::Lines;

/// How long one region is waited for before the next has its turn. A slice of catching up is shorter.
pub const LONGEST_WAIT: Duration = Duration::from_secs(4);
const FIRST_PAUSE: Duration = Duration::from_millis(2);
const LONGEST_PAUSE: Duration = Duration::from_millis(100);

type Work = dyn Fn(&mut Tx<'_>) -> Result<Answer> + Send + Sync;

pub struct Solo {
    connections: Connections,
    budget: Arc<Budget>,
    /// A permit for each connection that these writes may have.
    share: Arc<Semaphore>,
    turn_to_wait: Arc<Semaphore>,
    /// `None` is the line for memory.
    lines: Lines<Option<RegionId>>,
}

impl Solo {
    pub fn new(connections: &Connections, budget: &Arc<Budget>, share: u32, longest_line: usize) -> Self {
        Self {
            connections: connections.clone(),
            budget: budget.clone(),
            share: Arc::new(Semaphore::new(share as usize)),
            turn_to_wait: Arc::new(Semaphore::new(1)),
            lines: Lines::new(1, longest_line),
        }
    }

    pub async fn run(
        &self,
        call: Call,
        work: impl Fn(&mut Tx<'_>) -> Result<Answer> + Send + Sync + 'static,
    ) -> Result<Answer> {
        self.run_shared(call, Arc::new(work)).await
    }

    /// Not generic, so that it is built once and not for each call.
    async fn run_shared(&self, call: Call, work: Arc<Work>) -> Result<Answer> {
        let (mut outcome, mut pause, mut place) = (self.attempt(&call, &work, None).await, FIRST_PAUSE, None);
        loop {
            let awaited = match outcome {
                Err(Error::Busy(region)) => Some(region),
                Err(Error::NoRoom) => None,
                _ => return outcome,
            };
            place.take_if(|(line, _)| *line != awaited);
            if place.is_none() {
                place = Some((awaited, self.lines.turn(awaited).await?));
            }
            while awaited.is_none() && self.budget.is_overdrawn() {
                tokio::time::sleep(LONGEST_PAUSE).await;
            }
            let turn = match awaited {
                Some(_) => tokio::time::timeout(pause, self.turn_to_wait.clone().acquire_owned()).await.ok(),
                None => None,
            };
            outcome = self.attempt(&call, &work, turn.and_then(|turn| turn.ok())).await;
            pause = (pause * 2).min(LONGEST_PAUSE);
        }
    }

    async fn attempt(
        &self,
        call: &Call,
        work: &Arc<Work>,
        turn: Option<OwnedSemaphorePermit>,
    ) -> Result<Answer> {
        let share = self.share.clone().acquire_owned().await.map_err(|_| overloaded())?;
        let (call, work) = (call.clone(), work.clone());
        let patience = if turn.is_some() { LONGEST_WAIT } else { Duration::ZERO };
        self.connections
            .run(move |store| {
                // The work goes on if its caller gives up, so the permits must stay with it.
                let _permits = (share, turn);
                store.write(&call, |tx| {
                    tx.limit_wait(patience);
                    work(tx)
                })
            })
            .await
    }
}
