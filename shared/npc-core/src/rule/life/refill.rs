//! Fills an empty seat when its time has come.

use crate::data::{RosterId, Stage};
use crate::rule::life::{promotion, seat, spawn};
use crate::{Region, Result};

/// A seat goes to a surplus member, else to the best candidate for promotion, else to a recruit.
pub(crate) fn fill_seat(region: &mut Region<'_>, roster: RosterId, seat: u32) -> Result<()> {
    let Some(vacancy) = region.close_vacancy(roster, seat)? else { return Ok(()) };
    if let Some(surplus) = region.last_holder(roster, region.layout().roster(roster)?.target_count)? {
        seat::change_seat(region, &surplus, seat)?;
        seat::record_succession(region, &vacancy, surplus.id)
    } else if let Some(candidate) = promotion::best_candidate(region, roster)? {
        promotion::promise_seat(region, vacancy, candidate)
    } else {
        spawn::spawn_for(region, &vacancy, Stage::Recruit)
    }
}
