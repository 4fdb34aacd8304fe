//! One transaction of the scheduler: claims some due regions, and applies a bounded prefix of their work.
//!
//! The number of statements does not depend on the number of regions or hops. Any number of
//! schedulers may tick at once, since each skips the regions that another holds.

use std::time::{Duration, Instant};

use diesel::prelude::*;
use diesel::sql_types::{self, Nullable};
use npc_core::{NpcId, Pace, RegionId, Span, Time, rule};
use uuid::Uuid;

use crate::due::{self, Workload};
use crate::loader::uuids;
use crate::rows::RegionRow;
use crate::schema::regions;
use crate::{Call, Result, Store, Tx};

const REGIONS_A_BATCH: usize = 96;
/// A batch is cut off at about this many NPCs, which keeps it to tens of milliseconds.
const NPCS_A_BATCH: usize = 10_000;
/// A region that is catching up costs this many times as much for each NPC.
const CATCH_UP_WEIGHT: usize = 16;
/// A region with more NPCs than this takes long to catch up, and much memory.
const LARGEST_QUICK_POPULATION: i32 = 2_000;
const CHORES_A_REGION: usize = 20_000;
/// A slice of catching up must be long, or each NPC would get an event for every few hops.
const CHORES_A_SLICE: usize = 250_000;
const CHORES_A_SLICE_AN_NPC: usize = 30;
/// On a huge map a chore can take a thousand times as long as usual, so time bounds the work too.
/// Where it stops makes no difference to the world.
const TIME_A_BATCH: Duration = Duration::from_millis(200);
const TIME_A_SLICE: Duration = Duration::from_secs(3);
const LONGEST_TICK: Duration = Duration::from_secs(120);

define_sql_function!(fn coalesce(id: Nullable<sql_types::Uuid>, fallback: sql_types::Uuid) -> sql_types::Uuid);

/// Which of the due regions a batch may take.
#[derive(Clone, Copy, Debug, Default)]
pub struct Claim<'a> {
    pub avoid: &'a [RegionId],
    pub only: Option<RegionId>,
    /// Regions that are on time go before those that are catching up, though those have waited longer.
    pub on_time_first: bool,
    /// It catches up only small regions, and only for a moment.
    pub must_be_brief: bool,
}

/// What one batch did.
#[derive(Clone, Debug, Default)]
pub struct Progress {
    /// None means that nothing was due, or that others hold all that is.
    pub regions: Vec<RegionId>,
    pub chores: usize,
    /// Committed hops and changes of activity with an event of their own.
    pub moves: usize,
    pub set_aside: Vec<NpcId>,
    pub is_catching_up: bool,
    /// If it found nothing and the clock runs: how soon there may be work, by the wall clock.
    pub next_due_in: Option<Duration>,
}

impl Store {
    /// Runs one batch. `claimed` is told its regions as soon as they are known, so that after a
    /// failure the caller can try them one at a time with `only`, and `avoid` the one at fault.
    pub fn tick(&self, claim: Claim<'_>, claimed: &mut Vec<RegionId>) -> Result<Progress> {
        self.write(&Call::within(LONGEST_TICK), |tx| {
            let now = tx.world()?.now();
            let Some((pace, rows)) = tx.claim(now, claim)? else {
                return Ok(Progress { next_due_in: tx.next_due_in()?, ..Progress::default() });
            };
            *claimed = rows.iter().map(|row| row.id.into()).collect();
            let chores = tx.run(rows, |loader, survey, regions| {
                let mut workloads = due::load(loader, survey, regions, due::most_at(pace), now)?;
                let (mut chores, started) = (0, Instant::now());
                for region in regions {
                    let Workload { found, horizon } = workloads.remove(&region.id().0).unwrap_or_default();
                    region.load(found);
                    let (most, time) = match pace {
                        Pace::EveryHop => (CHORES_A_REGION, TIME_A_BATCH),
                        Pace::CatchingUp => (
                            CHORES_A_SLICE.max(region.state().population as usize * CHORES_A_SLICE_AN_NPC),
                            if claim.must_be_brief { TIME_A_BATCH } else { TIME_A_SLICE },
                        ),
                    };
                    let until = started + time.min(self.idle_timeout / 2);
                    let may_go_on = |done: usize| done < most && (done % 16 != 1 || Instant::now() < until);
                    chores += rule::advance(region, now, horizon, &may_go_on, pace)?;
                }
                Ok(chores)
            })?;
            Ok(Progress {
                regions: claimed.clone(),
                chores,
                moves: tx.outbox.moves,
                set_aside: tx.outbox.set_aside.clone(),
                is_catching_up: pace == Pace::CatchingUp,
                next_due_in: None,
            })
        })
    }
}

impl Tx<'_> {
    /// A command may start a journey at any moment, so the answer is never more than one hop away.
    fn next_due_in(&mut self) -> Result<Option<Duration>> {
        let world = self.world()?;
        if world.clock.factor == 0.0 {
            return Ok(None);
        }
        let hop = world.settings.hop_time;
        let span = self.next_due_at()?.map_or(hop, |due| hop.min(due - world.now()));
        Ok(Some(Duration::from_secs_f64(span.millis().max(0) as f64 / 1e3 / world.clock.factor)))
    }

    /// The regions that have waited longest. All have one pace, so that none that is on time stays
    /// locked through another's long slice of catching up.
    fn claim(&mut self, now: Time, claim: Claim<'_>) -> Result<Option<(Pace, Vec<RegionRow>)>> {
        let avoid = uuids(claim.avoid);
        let due = |(since, until): (Time, Time), largest: i32, most: usize| {
            regions::table
                .filter(diesel::dsl::not(regions::paused))
                .filter(regions::next_due_at.between(since.utc(), until.utc()))
                .filter(regions::population.le(largest))
                .filter(regions::id.ne_all(&avoid))
                .filter(regions::id.eq(coalesce(claim.only.map(Uuid::from), regions::id)))
                .order(regions::next_due_at)
                .limit(most as i64)
        };
        let on_time_since = now - Pace::LONGEST_LAG;
        let mut paces = [Pace::CatchingUp, Pace::EveryHop];
        if claim.on_time_first {
            paces.reverse();
        }
        for pace in paces {
            let (period, largest, factor) = match pace {
                Pace::EveryHop => ((on_time_since, now), i32::MAX, 1),
                Pace::CatchingUp => (
                    (Time::from_millis(0), on_time_since - Span::INSTANT),
                    if claim.must_be_brief { LARGEST_QUICK_POPULATION } else { i32::MAX },
                    CATCH_UP_WEIGHT,
                ),
            };
            // A lock is held until the commit, so a look comes first, to lock about as many as will be worked on.
            let waiting: Vec<i32> =
                due(period, largest, REGIONS_A_BATCH).select(regions::population).load(self.conn)?;
            if waiting.is_empty() {
                continue;
            }
            let weight = |population: i32| (population as usize * factor).clamp(1, NPCS_A_BATCH);
            let total: usize = waiting.iter().copied().map(weight).sum();
            let fitting = (NPCS_A_BATCH * waiting.len() / total).clamp(1, REGIONS_A_BATCH);
            let locked = due(period, largest, fitting)
                .select(RegionRow::as_select())
                .for_no_key_update()
                .skip_locked();
            let (mut rows, mut taken): (Vec<RegionRow>, _) = (locked.load(self.conn)?, 0);
            rows.retain(|row| {
                let fits = taken < NPCS_A_BATCH;
                taken += weight(row.population);
                fits
            });
            if !rows.is_empty() {
                return Ok(Some((pace, rows)));
            }
        }
        Ok(None)
    }
}
