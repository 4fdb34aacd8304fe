//! Remembers where an NPC left off on a loop, so that it goes on from there.

use crate::Time;
use crate::data::{Bookmark, Errand, Itinerary};

/// The loops remembered. It bounds the row that every hop rewrites.
const BOOKMARKS: usize = 16;

/// Notes the NPC's place on the loop that it is about to leave.
pub(super) fn leave_loop(errand: &mut Errand, block_ends_at: Time, now: Time) {
    // A whole lap is nothing to go on from once its block is over.
    errand.bookmarks.retain(|mark| !mark.has_lapped || now < mark.block_ends_at);
    let Itinerary { stops, leg, reached, convoy, .. } = &errand.itinerary;
    let has_lapped = *reached as usize >= stops.len();
    if !errand.itinerary.is_loop() || convoy.is_some() || has_lapped && block_ends_at <= now {
        return;
    }
    let route = errand.itinerary.route_digest();
    errand.bookmarks.push(Bookmark {
        route,
        leg: *leg,
        reached: *reached,
        has_lapped,
        sector: errand.sector,
        block_ends_at,
    });
    errand.bookmarks.drain(..errand.bookmarks.len().saturating_sub(BOOKMARKS));
}

/// Where the NPC goes on with this itinerary at `now`, if it has left off on it.
pub(super) fn bookmark(errand: &Errand, itinerary: &Itinerary, now: Time) -> Option<Bookmark> {
    if errand.bookmarks.is_empty() || !itinerary.is_loop() {
        return None;
    }
    let route = itinerary.route_digest();
    errand.bookmarks.iter().copied().find(|mark| {
        mark.route == route
            && (mark.leg as usize) < itinerary.stops.len()
            && (!mark.has_lapped || now < mark.block_ends_at)
    })
}

/// Has the NPC go on with its new itinerary from where it left off. Says whether it never left the loop.
pub(super) fn enter_loop(errand: &mut Errand, now: Time) -> bool {
    let Some(mark) = bookmark(errand, &errand.itinerary, now) else { return false };
    errand.bookmarks.retain(|other| other.route != mark.route);
    let is_same_block = now < mark.block_ends_at;
    errand.itinerary.leg = mark.leg;
    errand.itinerary.reached = if is_same_block { mark.reached } else { 0 };
    is_same_block && mark.reached > 0 && mark.sector == errand.sector
}
