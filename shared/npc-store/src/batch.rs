//! Commits many short commands in one transaction, which shares its statements and its flush.
//!
//! A batch locks the regions that are free and waits for none. It runs its commands one after another,
//! as if each had a transaction of its own, and stores what they changed with one statement a table.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, LazyLock};
use std::time::{Duration, Instant};

use diesel::prelude::*;
use npc_core::{Death, Event, Found, Motion, NpcId, Region, RegionId, Time};
use rustc_hash::FxHashMap;
use uuid::Uuid;

use crate::bounded::load_page;
use crate::due::Survey;
use crate::loader::Loader;
use crate::requests::Receipt;
use crate::rows::{NpcRows, RegionRow, everyone, schedules_of};
use crate::save::Outcome;
use crate::schema::npc_characters as npcs;
use crate::sql::sql;
use crate::table::Row;
use crate::{Call, Error, Result, Store, Target, Tx};

/// Once its rules have taken this long, or its answers this much, a batch postpones its other commands.
const TIME_A_BATCH: Duration = Duration::from_millis(25);
const ANSWER_BYTES_A_BATCH: usize = 2 << 20;

/// An encoded response, which is how a retry gets it too.
pub type Answer = Vec<u8>;
pub type Rule = Box<dyn Fn(&mut Region<'_>) -> npc_core::Result<Answer> + Send + Sync>;
pub type Recall = Box<dyn Fn(&mut Tx<'_>) -> Result<Option<Answer>> + Send + Sync>;

/// One rule to run on one region.
pub struct Command {
    pub call: Call,
    pub receipt: Option<Receipt>,
    /// It must be one that [`Target::is_small`].
    pub target: Target,
    /// Looks for the answer in what is stored. If it finds one the rule is not run, and the target need not exist.
    pub recall: Option<Recall>,
    pub rule: Rule,
}

/// What became of a command. Only an answer can have left a trace.
#[derive(Debug)]
pub enum Verdict {
    Answered(Answer),
    Refused(Error),
    /// Another transaction holds its region.
    Busy(RegionId),
    /// It must run in a later batch.
    Postponed,
}

/// Where a command's target is.
#[derive(Clone, Copy)]
enum Place {
    Nowhere,
    Locked(RegionId),
    Busy(RegionId),
}

impl Store {
    /// One verdict for each command. With `awaited`, it first waits that long for that region.
    ///
    /// An error belongs to the batch as a whole, and may be the fault of any one command.
    pub fn run_batch(
        &self,
        commands: &[&Command],
        awaited: Option<(RegionId, Duration)>,
    ) -> Result<Vec<Verdict>> {
        // The latest, so that no caller's haste can fail the others.
        let deadline =
            commands.iter().map(|command| command.call.deadline).max().unwrap_or_else(Instant::now);
        let outcome = self.write(&Call::until(deadline), |tx| {
            if let Some((region, patience)) = awaited {
                tx.await_region(region, patience)?;
            }
            tx.run_batch(commands)
        });
        match outcome {
            Err(Error::Busy(region)) => Ok(commands.iter().map(|_| Verdict::Busy(region)).collect()),
            other => other,
        }
    }
}

impl Tx<'_> {
    fn run_batch(&mut self, commands: &[&Command]) -> Result<Vec<Verdict>> {
        let (places, mut rows) = self.lock_free_regions(commands)?;
        // A twin of a command wants the same region. So by now it has committed, or the region is busy.
        let earlier = self.earlier_answers(commands.iter().filter_map(|command| command.receipt.as_ref()))?;
        let (mut verdicts, mut runnable) = (Vec::new(), Vec::new());
        for (index, (command, place)) in commands.iter().zip(places).enumerate() {
            let repeated = command.receipt.as_ref().and_then(|receipt| earlier.repeat(receipt));
            let recalled = match (&repeated, &command.recall, place) {
                (None, Some(recall), Place::Nowhere | Place::Locked(_)) => recall(self)?,
                _ => None,
            };
            verdicts.push(match (repeated.or(recalled.map(Ok)), place) {
                (Some(Ok(answer)), _) => Verdict::Answered(answer),
                (Some(Err(reused)), _) => Verdict::Refused(reused),
                (None, Place::Nowhere) => Verdict::Refused(command.target.not_found()),
                (None, Place::Busy(region)) => Verdict::Busy(region),
                (None, Place::Locked(region)) => {
                    runnable.push((index, region));
                    Verdict::Postponed
                }
            });
        }
        rows.retain(|row| runnable.iter().any(|(_, region)| region.0 == row.id));
        let is_changed = !rows.is_empty() && self.run_commands(commands, &runnable, rows, &mut verdicts)?;

        let mut new_ids = HashSet::new();
        let new_answers = commands.iter().zip(&verdicts).filter_map(|(command, verdict)| {
            let (Some(receipt), Verdict::Answered(answer)) = (&command.receipt, verdict) else { return None };
            (earlier.repeat(receipt).is_none() && new_ids.insert(receipt.id)).then_some((receipt, answer))
        });
        let new_answers: Vec<_> = new_answers.collect();
        self.remember_answers(&new_answers)?;
        if !is_changed && new_answers.is_empty() {
            self.discard();
        }
        Ok(verdicts)
    }

    /// A place for each command, and the rows of the regions that were locked, in order of id.
    fn lock_free_regions(&mut self, commands: &[&Command]) -> Result<(Vec<Place>, Vec<RegionRow>)> {
        // The offset keeps the planner from looking each target up twice.
        static LOCK: LazyLock<String> = LazyLock::new(|| {
            format!(
                "SELECT t.region_id, {} FROM (
                     SELECT place, CASE
                         WHEN npc IS NOT NULL THEN (SELECT home_region_id FROM npc_characters WHERE id = npc)
                         WHEN engagement IS NOT NULL THEN (SELECT region_id FROM engagements WHERE id = engagement)
                         ELSE (SELECT region_id FROM region_of_sector(sector)) END AS region_id
                     FROM unnest(?, ?, ?) WITH ORDINALITY w (npc, engagement, sector, place) OFFSET 0
                 ) t
                 LEFT JOIN LATERAL (SELECT * FROM regions WHERE id = t.region_id FOR NO KEY UPDATE SKIP LOCKED) r ON true
                 ORDER BY place",
                RegionRow::list("r")
            )
        });
        let (mut npcs, mut engagements, mut sectors) = (Vec::new(), Vec::new(), Vec::new());
        for command in commands {
            let (npc, engagement, sector) = match command.target {
                Target::Npc(id) => (Some(id.0), None, None),
                Target::Engagement(id) => (None, Some(id.0), None),
                Target::Sector(id) => (None, None, Some(id.0)),
                other => return Err(Error::internal(format_args!("{other:?} is too large for a batch"))),
            };
            npcs.push(npc);
            engagements.push(engagement);
            sectors.push(sector);
        }
        let found: Vec<(Option<Uuid>, Option<RegionRow>)> =
            sql!(&LOCK, npcs, engagements, sectors).rows(self.conn)?;
        let place = |found: &(Option<Uuid>, Option<RegionRow>)| match found {
            (None, _) => Place::Nowhere,
            (Some(region), None) => Place::Busy(RegionId(*region)),
            (Some(region), Some(_)) => Place::Locked(RegionId(*region)),
        };
        let places = found.iter().map(place).collect();
        let mut rows: Vec<_> = found.into_iter().filter_map(|(_, row)| row).collect();
        rows.sort_unstable_by_key(|row| row.id);
        rows.dedup_by_key(|row| row.id);
        Ok((places, rows))
    }

    /// Runs the commands that `runnable` lists by index, stores what they change, and says whether any was accepted.
    fn run_commands(
        &mut self,
        commands: &[&Command],
        runnable: &[(usize, RegionId)],
        rows: Vec<RegionRow>,
        verdicts: &mut [Verdict],
    ) -> Result<bool> {
        let now = self.world()?.now();
        let due: Vec<_> = rows.iter().map(|row| row.next_due_at.map(Time::from)).collect();
        let ((mut accepted, stored), mut outcomes) = self.run_unsaved(rows, |loader, regions| {
            regions.iter_mut().zip(due).for_each(|(region, due)| region.begin_command(now, due));
            let (stored, is_cut) = load_targets(loader, regions, runnable.iter().map(|&(index, _)| commands[index].target))?;
            let mut turns = Turns::new();
            for &(index, id) in runnable {
                let command = commands[index];
                // An NPC may have been reassigned between the look for its region and the lock.
 let is_missing = matches!(command.target, Target::Npc(npc) if stored.get(&npc).map_or(is_cut, |it| it.region != id));
                if let Some(region) = find(regions, id).filter(|_| !is_missing) {
                    verdicts[index] = turns.take(command, region)?;
                }
            }
            Ok((turns.accepted, stored))
        })?;
        outcomes.retain_mut(|outcome| {
            let Some(news) = accepted.remove(&outcome.changes.state.id) else { return false };
            news.add_to(outcome);
            // Rules take an NPC's motion to change it whenever they edit its record.
            outcome
                .changes
                .motions
                .retain(|(id, motion)| stored.get(id).and_then(|it| it.motion.as_ref()) != Some(motion));
            true
        });
        if outcomes.is_empty() {
            return Ok(false);
        }
        let mut survey = Survey::default();
        survey
            .known
            .extend(outcomes.iter().filter_map(|it| Some((it.changes.state.id, next_due_at(it, &stored)?))));
        self.store_outcomes(outcomes, &survey).map(|()| true)
    }
}

/// A region's next due time, if that follows from the last without a search: nothing has changed but the
/// motions of the commands' own NPCs, and none that was due first has been put off.
fn next_due_at(
    Outcome { row, changes, .. }: &Outcome,
    stored: &FxHashMap<NpcId, Stored>,
) -> Option<Option<Time>> {
    let is_simple = changes.vacancies.is_empty()
        && changes.closed_vacancies.is_empty()
        && changes.engagements.is_empty()
        && changes.deleted_npcs.is_empty();
    let before = row.next_due_at.map(Time::from);
    let mut next = is_simple.then_some(before)?;
    for (id, motion) in &changes.motions {
        let (was_due, due) = (stored.get(id)?.motion.as_ref()?.due_at(), motion.due_at());
        if was_due == before && due != before {
            return None;
        }
        next = next.into_iter().chain(due).min();
    }
    Some(next)
}

fn find<'r, 's>(regions: &'r mut [Region<'s>], id: RegionId) -> Option<&'r mut Region<'s>> {
    regions.binary_search_by_key(&id.0, |region| region.id().0).ok().map(|index| &mut regions[index])
}

/// An NPC as the batch found it.
struct Stored {
    region: RegionId,
    /// `None` if it is damaged, so that its row may differ from this.
    motion: Option<Motion>,
}

/// Loads together the NPCs that the commands are about, and says whether some were too large to fit.
fn load_targets(
    loader: &Loader<'_>,
    regions: &mut [Region<'_>],
    targets: impl Iterator<Item = Target>,
) -> Result<(FxHashMap<NpcId, Stored>, bool)> {
    let ids: Vec<_> =
        targets.filter_map(|target| if let Target::Npc(id) = target { Some(id.0) } else { None }).collect();
    let (conn, mut stored) = (&mut **loader.conn(), FxHashMap::default());
    if ids.is_empty() {
        return Ok((stored, false));
    }
    let (rows, is_cut) = load_page::<NpcRows>(conn, everyone().filter(npcs::id.eq_any(ids)))?;
    let schedules = schedules_of(conn, loader.caches, &rows)?;
    for (record, position) in rows {
        let home = RegionId(record.home_region_id);
        let (id, motion, npc) = position.with_record(record, &schedules);
        let is_sound = npc.as_ref().is_some_and(|npc| npc.damage.is_none());
        stored.insert(id, Stored { region: home, motion: is_sound.then(|| motion.clone()) });
        if let Some(region) = find(regions, home) {
            region.load(Found { npcs: vec![(id, motion, npc)], ..Found::default() });
        }
    }
    Ok((stored, is_cut))
}

/// What the commands that were accepted in one region have told.
#[derive(Default)]
struct News {
    events: Vec<Event>,
    deaths: Vec<Death>,
    /// Whose the events are: runs of so many, in order.
    callers: Vec<(Option<Arc<str>>, usize)>,
}

impl News {
    fn note(&mut self, caller: &Option<Arc<str>>, (events, deaths): (Vec<Event>, Vec<Death>)) {
        match self.callers.last_mut() {
            Some((last, count)) if last == caller => *count += events.len(),
            _ => self.callers.push((caller.clone(), events.len())),
        }
        self.events.extend(events);
        self.deaths.extend(deaths);
    }

    fn add_to(self, outcome: &mut Outcome) {
        (outcome.changes.events, outcome.changes.deaths, outcome.callers) =
            (self.events, self.deaths, self.callers);
    }
}

/// The commands that have had their turn.
struct Turns {
    accepted: HashMap<RegionId, News>,
    requests: HashSet<npc_core::RequestId>,
    /// The targets of those with a recall, which would not see what this batch has yet to store.
    recalling: HashSet<Target>,
    ends_at: Option<Instant>,
    answer_bytes: usize,
}

impl Turns {
    fn new() -> Self {
        let (accepted, requests, recalling) = Default::default();
        Self { accepted, requests, recalling, ends_at: None, answer_bytes: 0 }
    }

    fn take(&mut self, command: &Command, region: &mut Region<'_>) -> Result<Verdict> {
        if let Err(late) = command.call.time_left() {
            return Ok(Verdict::Refused(late));
        }
        let (now, request) = (Instant::now(), command.receipt.as_ref().map(|receipt| receipt.id));
        let is_full =
            now > *self.ends_at.get_or_insert(now + TIME_A_BATCH) || self.answer_bytes > ANSWER_BYTES_A_BATCH;
        let may_repeat = request.is_some_and(|id| self.requests.contains(&id))
            || command.recall.is_some() && self.recalling.contains(&command.target);
        if is_full || may_repeat {
            return Ok(Verdict::Postponed);
        }
        // A rule that fails may leave the region half changed. The copy costs only what is loaded.
        let before = region.clone();
        match (command.rule)(region).and_then(|answer| Ok((answer, region.take_news()?))) {
            Ok((answer, news)) => {
                self.accepted.entry(region.id()).or_default().note(&command.call.caller, news);
                self.requests.extend(request);
                self.recalling.extend(command.recall.as_ref().map(|_| command.target));
                self.answer_bytes += answer.len();
                Ok(Verdict::Answered(answer))
            }
            // A statement that fails ends the transaction.
            Err(failure @ npc_core::Error::Source(_)) => Err(failure.into()),
            Err(refusal) => {
                *region = before;
                Ok(Verdict::Refused(refusal.into()))
            }
        }
    }
}
