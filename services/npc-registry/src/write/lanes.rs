//! The threads that commit commands in batches.
//!
//! There is no timer. A lone command goes at once, and a batch is whatever queued up while the lanes
//! were at work. Lanes never wait for a region. One more thread does, for one stalled region at a time,
//! because only a transaction that waits is sure to get a lock that others keep taking.

use std::sync::Arc;
use std::time::{Duration, Instant};

use npc_core::RegionId;
use npc_store::{Answer, Command, Error, Verdict};
use parking_lot::{Condvar, Mutex};
use tokio::sync::oneshot;
use tonic::Status;
use tracing::Span;

use super::queue::{Queue, Waiting};
use super::solo::LONGEST_WAIT;
use crate::backend::{overloaded, status};
use crate::connections::Connections;

/// A lane that found every region busy rests this long, or until another lane has let go of its own.
const REST: Duration = Duration::from_millis(3);

struct Pending {
    command: Command,
    span: Span,
    caller: oneshot::Sender<Result<Answer, Status>>,
}

impl Pending {
    fn answer(self, outcome: Result<Answer, Status>) {
        // A caller that has given up needs no answer.
        let _ = self.caller.send(outcome);
    }

    fn refuse(self, error: Error) {
        let status = self.span.in_scope(|| status(error));
        self.answer(Err(status));
    }
}

pub struct Lanes(Arc<Shared>);

struct Shared {
    connections: Connections,
    queue: Mutex<Queue<Pending>>,
    has_work: Condvar,
    has_stalled: Condvar,
    has_committed: Condvar,
    batches: metrics::Counter,
    commands: metrics::Counter,
}

impl Lanes {
    /// The threads last as long as the process.
    pub fn start(connections: &Connections, count: u32, waiting_a_region: usize) -> std::io::Result<Self> {
        let shared = Arc::new(Shared {
            connections: connections.clone(),
            queue: Mutex::new(Queue::new(waiting_a_region, |pending| !pending.caller.is_closed())),
            has_work: Condvar::new(),
            has_stalled: Condvar::new(),
            has_committed: Condvar::new(),
            batches: metrics::counter!("npc_write_batches_total"),
            commands: metrics::counter!("npc_write_batched_commands_total"),
        });
        let spawn = |name: &str, turn: fn(&Shared)| {
            let (shared, runtime) = (shared.clone(), tokio::runtime::Handle::current());
            std::thread::Builder::new().name(name.to_owned()).spawn(move || {
                let _runtime = runtime.enter();
                loop {
                    turn(&shared);
                }
            })
        };
        for _ in 0..count {
            spawn("write-lane", Shared::run_next_batch)?;
        }
        spawn("write-waiter", Shared::wait_for_a_region)?;
        Ok(Self(shared))
    }

    pub async fn run(&self, command: Command) -> Result<Answer, Status> {
        let (caller, answer) = oneshot::channel();
        self.0.queue.lock().push(Pending { command, span: Span::current(), caller });
        self.0.has_work.notify_one();
        answer.await.map_err(|_| status(Error::Internal("a command was dropped".to_owned())))?
    }
}

impl Shared {
    fn run_next_batch(&self) {
        let mut queue = self.queue.lock();
        let batch = queue.take_batch(Instant::now());
        if batch.is_empty() {
            match queue.wake_at() {
                Some(time) => _ = self.has_work.wait_until(&mut queue, time),
                None => self.has_work.wait(&mut queue),
            }
            return;
        }
        drop(queue);
        if !self.run(batch, None) {
            self.has_committed.wait_for(&mut self.queue.lock(), REST);
        }
    }

    fn wait_for_a_region(&self) {
        let mut queue = self.queue.lock();
        let Some((region, batch)) = queue.take_stalled(Instant::now()) else {
            return self.has_stalled.wait(&mut queue);
        };
        drop(queue);
        self.run(batch, Some(region));
    }

    /// Answers each command or puts it back, and says whether any got past its region's lock.
    fn run(&self, batch: Vec<Waiting<Pending>>, awaited: Option<RegionId>) -> bool {
        let commands: Vec<_> = batch.iter().map(|waiting| &waiting.item.command).collect();
        let wait = awaited.map(|region| (region, LONGEST_WAIT));
        match self.connections.run_here(|store| store.run_batch(&commands, wait)) {
            Ok(verdicts) => return self.hand_out(batch, verdicts),
            // One of them has spoilt it, and that must cost the others no more than a retry.
            Err(Error::Rule(_) | Error::Internal(_) | Error::Unreadable(_) | Error::Conflict(_))
                if batch.len() > 1 =>
            {
                batch.into_iter().for_each(|waiting| _ = self.run(vec![waiting], None));
            }
            Err(error) => {
                let span = batch.first().map_or_else(Span::none, |first| first.item.span.clone());
                let status = span.in_scope(|| status(error));
                batch.into_iter().for_each(|waiting| waiting.item.answer(Err(status.clone())));
            }
        }
        true
    }

    fn hand_out(&self, batch: Vec<Waiting<Pending>>, verdicts: Vec<Verdict>) -> bool {
        let (mut queue, now) = (self.queue.lock(), Instant::now());
        let (mut ended, mut postponed, mut any_passed) = (Vec::new(), Vec::new(), false);
        for (waiting, verdict) in batch.into_iter().zip(verdicts) {
            if !matches!(verdict, Verdict::Busy(_)) {
                queue.passed(&waiting);
                any_passed = true;
            }
            match verdict {
                Verdict::Answered(answer) => ended.push((waiting.item, Ok(answer))),
                Verdict::Refused(error) => ended.push((waiting.item, Err(error))),
                Verdict::Postponed => postponed.push(waiting),
                Verdict::Busy(region) => {
                    ended.extend(queue.block(waiting, region, now).err().map(|it| (it, Err(overloaded()))));
                }
            }
        }
        queue.postpone(postponed);
        if queue.has_stalled() {
            self.has_stalled.notify_one();
        }
        if queue.has_ready() || queue.wake_at().is_some() {
            self.has_work.notify_one();
        }
        drop(queue);
        if any_passed {
            self.has_committed.notify_all();
            self.batches.increment(1);
            self.commands.increment(ended.len() as u64);
        }
        for (pending, outcome) in ended {
            match outcome {
                Ok(answer) => pending.answer(Ok(answer)),
                Err(error) => pending.refuse(error),
            }
        }
        any_passed
    }
}
