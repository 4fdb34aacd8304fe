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
use crate::rows::{RegionRow, Timestamp};
use crate::schema::regions;
use crate::{Call, Result, Store, Tx};

const REGIONS_A_BATCH: usize = 96;
/// A batch is cut off at about this many NPCs, which keeps it to tens of milliseconds.
const NPCS_A_BATCH: usize = 10_000;
/// A region that is catching up costs this many times as much for each NPC.
const CATCH_UP_WEIGHT: usize = 16;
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

/// What one batch did.
#[derive(Clone, Debug, Default)]
pub struct Progress {
    /// None means that nothing was due, or that others hold all that is.
    pub regions: Vec<RegionId>,
    pub chores: usize,
    /// Committed hops and changes of activity with an event of their own.
    pub moves: usize,
    pub set_aside: Vec<NpcId>,
}

impl Store {
    /// Runs one batch. `claimed` is told its regions as soon as they are known, so that after a
    /// failure the caller can try them one at a time with `only`, and `avoid` the one at fault.
    pub fn tick(
        &self,
        avoid: &[RegionId],
        only: Option<RegionId>,
        claimed: &mut Vec<RegionId>,
    ) -> Result<Progress> {
        self.write(&Call::within(LONGEST_TICK), |tx| {
            let now = tx.world()?.now();
            let Some((pace, rows)) = tx.claim(now, avoid, only)? else { return Ok(Progress::default()) };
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
                            TIME_A_SLICE,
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
            })
        })
    }
}

impl Tx<'_> {
    /// The regions that have waited longest. All have one pace, so that none that is on time stays
    /// locked through another's long slice of catching up.
    fn claim(
        &mut self,
        now: Time,
        avoid: &[RegionId],
        only: Option<RegionId>,
    ) -> Result<Option<(Pace, Vec<RegionRow>)>> {
        let avoid = uuids(avoid);
        let due = |since: Time, until: Time, most: usize| {
            regions::table
                .filter(
                    diesel::dsl::not(regions::paused)
                        .and(regions::next_due_at.between(since.utc(), until.utc())),
                )
                .filter(
                    regions::id
                        .ne_all(&avoid)
                        .and(regions::id.eq(coalesce(only.map(Uuid::from), regions::id))),
                )
                .order(regions::next_due_at)
                .limit(most as i64)
        };
        let on_time_since = now - Pace::LONGEST_LAG;
        for since in [Time::from_millis(0), on_time_since] {
            // A lock is held until the commit, so a look comes first, to lock about as many as will be worked on.
            let mut waiting: Vec<(i32, Timestamp)> = due(since, now, REGIONS_A_BATCH)
                .select((regions::population, regions::next_due_at.assume_not_null()))
                .load(self.conn)?;
            let Some(&(_, oldest)) = waiting.first() else { break };
            let (pace, since, until, factor) = if Time::from(oldest) < on_time_since {
                (Pace::CatchingUp, since, on_time_since - Span::INSTANT, CATCH_UP_WEIGHT)
            } else {
                (Pace::EveryHop, on_time_since, now, 1)
            };
            waiting.retain(|&(_, due)| Time::from(due) <= until);
            let weight = |population: i32| (population as usize * factor).clamp(1, NPCS_A_BATCH);
            let total: usize = waiting.iter().map(|&(population, _)| weight(population)).sum();
            let fitting = (NPCS_A_BATCH * waiting.len() / total.max(1)).clamp(1, REGIONS_A_BATCH);
            let (mut rows, mut taken): (Vec<RegionRow>, _) = (
                due(since, until, fitting)
                    .select(RegionRow::as_select())
                    .for_no_key_update()
                    .skip_locked()
                    .load(self.conn)?,
                0,
            );
            rows.retain(|row| {
                let fits = taken < NPCS_A_BATCH;
                taken += weight(row.population);
                fits
            });
            if !rows.is_empty() {
                return Ok(Some((pace, rows)));
            }
            if pace == Pace::EveryHop {
                break;
            }
        }
        Ok(None)
    }
}
