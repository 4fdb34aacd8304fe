//! Keeps NPCs together on a loop. The convoy keeps to a timetable and waits for nobody, so one that
//! is apart from it makes for a waypoint ahead. From there the same rules move them all alike.

use crate::data::{Convoy, Itinerary, Map, SectorId};
use crate::{Span, Time};

/// The first stop at which an NPC that sets out at `left_at` can be before the convoy leaves it,
/// and when the convoy does. `None` if there is no convoy, or no way.
pub(super) fn meeting(
    map: &Map,
    hop_time: Span,
    itinerary: &Itinerary,
    from: SectorId,
    left_at: Time,
) -> Option<(u32, Time)> {
    let convoy = itinerary.convoy?;
    let leg_times = itinerary.leg_times(map, hop_time)?;
    let lap: i64 = leg_times.iter().map(|time| time.millis()).sum();
    let first = first_leg(convoy, leg_times.len(), lap);
    let (mut arrives_at, mut best) = (convoy.since, None::<(u32, Time)>);
    for leg in (first..leg_times.len()).chain(0..first) {
        let first_leaves_at = arrives_at + itinerary.wait_at(leg);
        arrives_at = arrives_at + leg_times[leg];
        let next_departure = |not_before: Time| {
            let laps = ((not_before - first_leaves_at).millis().max(0) + lap - 1) / lap;
            first_leaves_at + Span::from_millis(laps * lap)
        };
        let beats_best = |at: Time| best.is_none_or(|(_, best)| at < best);
        if beats_best(next_departure(left_at)) {
            let leaves_at = next_departure(left_at + map.travel_time(from, itinerary.stops[leg], hop_time)?);
            if beats_best(leaves_at) {
                best = Some((leg as u32, leaves_at));
            }
        }
    }
    best
}

/// If a lap is longer than the block, each day starts about where the last ended, so that every stop gets its turn.
fn first_leg(convoy: Convoy, stops: usize, lap: i64) -> usize {
    let (length, stops) = ((convoy.until - convoy.since).millis(), stops as i64);
    // One less than fit, since the first may be missed on the way to it.
    let stops_a_day = if lap > length { (stops * length / lap - 1).max(1) } else { 0 };
    let day = convoy.since.millis() / Span::days(1).millis();
    (i64::from(convoy.first_leg) + day * stops_a_day).rem_euclid(stops) as usize
}
