//! Applies what is due, in order. The result does not depend on where one call stops and the next
//! begins, which is why the world is the same however often the scheduler runs.

use super::step::step_or_set_aside;
use crate::rule::duty::{dispatch, engagement};
use crate::rule::life::refill;
use crate::{Chore, Due, Region, Result, Span, Time};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pace {
    EveryHop,
    CatchingUp,
}

impl Pace {
    /// A region further behind than this is caught up without an event for every hop.
    pub const LONGEST_LAG: Span = Span::minutes(10);
}

/// Applies chores that are due by `until` while `may_go_on` accepts their count, and returns it. `horizon` is
/// the last chore up to which everything due has been loaded, if some were left out. An NPC
/// that reaches a boundary by then must have been loaded with its record.
pub fn advance(
    region: &mut Region<'_>,
    until: Time,
    horizon: Option<Due>,
    may_go_on: &dyn Fn(usize) -> bool,
    pace: Pace,
) -> Result<usize> {
    region.settle()?;
    if pace == Pace::CatchingUp {
        region.collapse_moves();
    }
    let (mut done, began_at) = (0, region.now());
    while let Some(due) = region.next_due() {
        if due.at > until || horizon.is_some_and(|last| due > last) || !may_go_on(done) {
            break;
        }
        region.begin_chore(due.at, began_at < due.at && horizon.is_none_or(|last| due.at < last.at));
        match due.chore {
            Chore::EndLease(id) => engagement::expire_engagement(region, id)?,
            Chore::Npc(id) => step_or_set_aside(region, id)?,
            Chore::FillSeat(roster, seat) => refill::fill_seat(region, roster, seat)?,
            Chore::RetryRequest(_, id) => dispatch::retry_request(region, id)?,
        }
        region.settle()?;
        done += 1;
    }
    region.tell_collapsed_moves();
    Ok(done)
}
