//! Which waiting commands go into the next batch. It knows no threads and no database.
//!
//! A command whose region was busy is tried again with the next batches, since most locks last a few
//! milliseconds. After that it joins its region's own queue, which costs the batches one probe now and
//! then, however long it grows.

use std::collections::{HashMap, VecDeque};
use std::time::{Duration, Instant};

use npc_core::RegionId;

const COMMANDS_A_BATCH: usize = 128;
/// With no new command to go along with, one that found its region busy is tried again after this.
const RETRY_AFTER: Duration = Duration::from_millis(1);
/// A region that has been busy for this long gets its own queue.
const STALLED_AFTER: Duration = Duration::from_millis(30);
const PROBE_EVERY: Duration = Duration::from_millis(50);

pub struct Waiting<T> {
    pub item: T,
    /// The region that it has found busy, and when it first did.
    blocked: Option<(RegionId, Instant)>,
}

struct Stalled<T> {
    commands: VecDeque<Waiting<T>>,
    probe_at: Instant,
    /// When this queue was made, or last waited for. The one that has gone longest is waited for next.
    awaited_at: Instant,
}

pub struct Queue<T> {
    ready: VecDeque<Waiting<T>>,
    retries: VecDeque<Waiting<T>>,
    retry_at: Option<Instant>,
    stalled: HashMap<RegionId, Stalled<T>>,
    most_a_region: usize,
    is_wanted: fn(&T) -> bool,
}

impl<T> Queue<T> {
    /// `is_wanted` turns false once a command's caller has given up.
    pub fn new(most_a_region: usize, is_wanted: fn(&T) -> bool) -> Self {
        let (ready, retries, stalled) = Default::default();
        Self { ready, retries, retry_at: None, stalled, most_a_region, is_wanted }
    }

    pub fn push(&mut self, item: T) {
        // While the database hangs, what callers give up on must not pile up.
        if self.ready.len() >= self.most_a_region && self.ready.len() == self.ready.capacity() {
            self.ready.retain(|waiting| (self.is_wanted)(&waiting.item));
        }
        self.ready.push_back(Waiting { item, blocked: None });
    }

    /// The next batch, which is empty if there is nothing to do before [`Self::wake_at`].
    pub fn take_batch(&mut self, now: Instant) -> Vec<Waiting<T>> {
        let mut batch = Vec::new();
        self.stalled.retain(|_, queue| {
            if queue.probe_at <= now && batch.len() < COMMANDS_A_BATCH / 2 {
                queue.probe_at = now + PROBE_EVERY;
                queue.commands.retain(|waiting| (self.is_wanted)(&waiting.item));
                batch.extend(queue.commands.pop_front());
            }
            !queue.commands.is_empty()
        });
        if !self.ready.is_empty() || self.retry_at.is_some_and(|at| at <= now) {
            let count = self.retries.len().min(COMMANDS_A_BATCH - batch.len());
            batch.extend(self.retries.drain(..count));
            self.retry_at = self.retry_at.filter(|_| !self.retries.is_empty());
        }
        let count = self.ready.len().min(COMMANDS_A_BATCH - batch.len());
        batch.extend(self.ready.drain(..count));
        batch.retain(|waiting| (self.is_wanted)(&waiting.item));
        if batch.is_empty() && !self.ready.is_empty() { self.take_batch(now) } else { batch }
    }

    pub fn wake_at(&self) -> Option<Instant> {
        self.stalled.values().map(|queue| queue.probe_at).chain(self.retry_at).min()
    }

    pub fn has_ready(&self) -> bool {
        !self.ready.is_empty()
    }

    pub fn has_stalled(&self) -> bool {
        !self.stalled.is_empty()
    }

    /// The commands of the stalled region whose turn it is to be waited for.
    pub fn take_stalled(&mut self, now: Instant) -> Option<(RegionId, Vec<Waiting<T>>)> {
        let (&region, queue) = self.stalled.iter_mut().min_by_key(|(_, queue)| queue.awaited_at)?;
        let count = queue.commands.len().min(COMMANDS_A_BATCH);
        let batch = queue.commands.drain(..count).collect();
        queue.awaited_at = now;
        if queue.commands.is_empty() {
            self.stalled.remove(&region);
        }
        Some((region, batch))
    }

    /// Takes back a command whose region was busy, unless too many wait for that region.
    pub fn block(&mut self, mut waiting: Waiting<T>, region: RegionId, now: Instant) -> Result<(), T> {
        let since = waiting.blocked.filter(|(earlier, _)| *earlier == region).map(|(_, since)| since);
        waiting.blocked = Some((region, since.unwrap_or(now)));
        if since.is_none_or(|since| now < since + STALLED_AFTER) && !self.stalled.contains_key(&region) {
            self.retries.push_back(waiting);
            self.retry_at.get_or_insert(now + RETRY_AFTER);
            return Ok(());
        }
        let fresh = || Stalled { commands: VecDeque::new(), probe_at: now + PROBE_EVERY, awaited_at: now };
        let queue = &mut self.stalled.entry(region).or_insert_with(fresh).commands;
        if queue.len() >= self.most_a_region {
            return Err(waiting.item);
        }
        let place = queue.partition_point(|other| other.blocked <= waiting.blocked);
        queue.insert(place, waiting);
        Ok(())
    }

    /// Notes that a command has got past its region's lock, so all who wait for that region may.
    pub fn passed(&mut self, waiting: &Waiting<T>) {
        if let Some(queue) = waiting.blocked.and_then(|(region, _)| self.stalled.remove(&region)) {
            self.postpone(queue.commands.into());
        }
    }

    /// Puts commands at the head of the next batch.
    pub fn postpone(&mut self, commands: Vec<Waiting<T>>) {
        commands.into_iter().rev().for_each(|waiting| self.ready.push_front(waiting));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn region(name: &str) -> RegionId {
        RegionId(npc_core::Dice::new(name).uuid())
    }

    fn items(batch: &[Waiting<i32>]) -> Vec<i32> {
        batch.iter().map(|waiting| waiting.item).collect()
    }

    /// Negative commands have been given up on.
    fn queue_of(commands: impl IntoIterator<Item = i32>) -> Queue<i32> {
        let mut queue = Queue::new(3, |item| *item >= 0);
        commands.into_iter().for_each(|item| queue.push(item));
        queue
    }

    /// Finds the region busy for the whole next batch, and returns those that are turned away.
    fn block_next(queue: &mut Queue<i32>, region: RegionId, now: Instant) -> Vec<i32> {
        queue.take_batch(now).into_iter().filter_map(|it| queue.block(it, region, now).err()).collect()
    }

    #[test]
    fn a_batch_is_whatever_waits_and_is_still_wanted_up_to_a_limit() {
        let (mut queue, now) = (queue_of([-1; 200].into_iter().chain(0..130)), Instant::now());
        let batches = [(); 2].map(|()| items(&queue.take_batch(now)));
        assert_eq!((batches[0].len() <= 128, batches.concat()), (true, Vec::from_iter(0..130)));
        assert_eq!((items(&queue.take_batch(now)), queue.wake_at()), (vec![], None));
    }

    #[test]
    fn a_blocked_command_goes_along_with_the_next_or_alone_after_a_pause() {
        let (mut queue, now) = (queue_of([1]), Instant::now());
        block_next(&mut queue, region("a"), now);
        assert_eq!((items(&queue.take_batch(now)), queue.wake_at()), (vec![], Some(now + RETRY_AFTER)));
        queue.push(2);
        assert_eq!((items(&queue.take_batch(now)), queue.wake_at()), (vec![1, 2], None));
    }

    #[test]
    fn a_stalled_region_has_a_bounded_queue_that_one_probe_sets_free() {
        let (mut queue, start) = (queue_of([1, 2, 3, 4]), Instant::now());
        block_next(&mut queue, region("a"), start);
        let now = start + STALLED_AFTER;
        assert_eq!(block_next(&mut queue, region("a"), now), [4]);
        queue.push(5);
        assert_eq!(items(&queue.take_batch(now)), [5]);
        let probe = queue.take_batch(now + PROBE_EVERY);
        assert_eq!(items(&probe), [1]);
        queue.passed(&probe[0]);
        assert_eq!((items(&queue.take_batch(now)), queue.has_stalled()), (vec![2, 3], false));
    }

    #[test]
    fn stalled_regions_are_waited_for_in_turn() {
        let (mut queue, mut now) = (queue_of([]), Instant::now());
        for (item, name) in [(1, "a"), (2, "b")] {
            queue.push(item);
            block_next(&mut queue, region(name), now);
            now += STALLED_AFTER;
            block_next(&mut queue, region(name), now);
        }
        let turns = [(); 3].map(|()| {
            now += RETRY_AFTER;
            let (region, mut batch) = queue.take_stalled(now).unwrap();
            let served = items(&batch);
            queue.block(batch.remove(0), region, now).unwrap();
            served
        });
        assert_eq!(turns, [[1], [2], [1]]);
    }
}
