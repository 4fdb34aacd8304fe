//! Moves an NPC along warps. Nothing here reads its record, so a hop needs none.

use super::{appointment, convoy, progress};
use crate::data::{Course, Errand, Itinerary, Map, NpcId, Presence, SectorId, Task, Travel};
use crate::{Region, Result, Span, Time};

/// Puts an NPC into a sector, with nothing to do yet.
pub(crate) fn place_at(region: &mut Region<'_>, id: NpcId, sector: SectorId) -> Result<()> {
    region.motion_mut(id)?.presence = Presence::Present(Errand::idle(sector, None));
    Ok(())
}

/// Gives an NPC something to do. If the places stay the same, it carries on from where it is.
pub(crate) fn assign(region: &mut Region<'_>, id: NpcId, task: Task, itinerary: Itinerary) -> Result<()> {
    let now = region.now();
    let errand = region.errand_mut(id)?;
    (errand.task, errand.appointment) = (task, None);
    let timetable = |it: &Itinerary| it.convoy.map(|convoy| (convoy.since, convoy.first_leg));
    let old = &errand.itinerary;
    if old.stops == itinerary.stops && timetable(old) == timetable(&itinerary) && !errand.is_stranded() {
        errand.itinerary = Itinerary { leg: old.leg, reached: old.reached, convoy: old.convoy, ..itinerary };
        return Ok(());
    }
    progress::leave_loop(errand, errand.block_ends_at.unwrap_or(now), now);
    errand.itinerary = itinerary;
    let is_on_loop = progress::enter_loop(errand, now);
    set_out(region, id)?;
    let errand = region.errand_mut(id)?;
    if let Travel::Approaching(course) = &errand.travel
        && is_on_loop
    {
        errand.travel = Travel::Touring(course.clone());
    }
    Ok(())
}

/// The stop that an NPC would make for, if it took up this itinerary at `starts_at`.
pub(crate) fn first_stop(
    region: &Region<'_>,
    id: NpcId,
    itinerary: &Itinerary,
    starts_at: Time,
) -> Result<Option<SectorId>> {
    let Some(errand) = region.errand(id)? else { return Ok(None) };
    let meeting =
        convoy::meeting(region.map(), region.settings().hop_time, itinerary, errand.sector, region.now());
    let leg = meeting
        .map(|(leg, _)| leg)
        .or_else(|| progress::bookmark(errand, itinerary, starts_at).map(|mark| mark.leg));
    Ok(itinerary.stops.get(leg.unwrap_or(itinerary.leg) as usize).copied())
}

/// Starts for the current stop from wherever the NPC is. Time that it has spent on the way counts.
pub(crate) fn set_out(region: &mut Region<'_>, id: NpcId) -> Result<()> {
    let (map, hop_time) = (region.map().clone(), region.settings().hop_time);
    // One that a call has placed ahead of a lagging region makes no hop before that call.
    let now = region.clock().max(region.motion(id)?.last_seen_at);
    let errand = region.errand_mut(id)?;
    let left_at = errand.course().map_or(now, |course| course.left_at.min(now));
    if let Some((leg, leaves_at)) = convoy::meeting(&map, hop_time, &errand.itinerary, errand.sector, left_at)
    {
        errand.itinerary.leg = leg;
        errand.itinerary.convoy.iter_mut().for_each(|convoy| convoy.leaves_at = Some(leaves_at));
    }
    errand.travel = match errand.itinerary.destination() {
        Some(stop) if stop == errand.sector => arrive(&map, hop_time, errand, now),
        Some(stop) => {
            let course = Course::plot(&map, errand.sector, stop, hop_time, left_at, now);
            if course.hops.is_empty() { Travel::Stranded } else { Travel::Approaching(course) }
        }
        None => Travel::Stranded,
    };
    appointment::plan_departure(region, id)
}

/// Has an NPC that is under way find its way again, after a change to the map or to the time of a hop.
pub(crate) fn replot(region: &mut Region<'_>, id: NpcId) -> Result<()> {
    let (map, hop_time, now) = (region.map().clone(), region.settings().hop_time, region.now());
    let errand = region.errand_mut(id)?;
    let (here, was_touring) = (errand.sector, matches!(errand.travel, Travel::Touring(_)));
    if errand.itinerary.convoy.is_some() {
        set_out(region, id)?;
        let errand = region.errand_mut(id)?;
        if let Travel::Approaching(course) = &errand.travel
            && was_touring
        {
            errand.travel = Travel::Touring(course.clone());
        }
    } else if let Some((stop, course)) = errand.itinerary.destination().zip(errand.course_mut()) {
        *course = Course::plot(&map, here, stop, hop_time, course.left_at, now);
    }
    appointment::plan_departure(region, id)
}

pub(crate) fn hop(region: &mut Region<'_>, id: NpcId) -> Result<()> {
    let (map, hop_time, now) = (region.map().clone(), region.settings().hop_time, region.now());
    let errand = region.errand_mut(id)?;
    let (stop, is_in_convoy) = (errand.itinerary.destination(), errand.itinerary.convoy.is_some());
    let from = errand.sector;
    let Some(course) = errand.course_mut() else { return Ok(()) };
    if course.hops.last().is_some_and(|&to| to != from && !map.has_warp(from, to)) && stop.is_some() {
        return replot(region, id);
    }
    let Some(here) = course.hops.pop() else {
        errand.travel = Travel::Stranded;
        return Ok(());
    };
    let (next, is_outdated) = (course.hops.last().copied(), course.hop_time != hop_time);
    (course.left_at, course.hop_at) =
        (now, now + next.map_or(hop_time, |next| map.warp_time(here, next, hop_time)));
    errand.sector = here;
    if is_outdated && is_in_convoy {
        return replot(region, id);
    } else if stop == Some(here) {
        errand.travel = arrive(&map, hop_time, errand, now);
    } else if is_outdated {
        return replot(region, id);
    } else if let Some((stop, course)) = stop.filter(|_| next.is_none()).zip(errand.course_mut()) {
        *course = Course::plot(&map, here, stop, hop_time, now, now);
    }
    appointment::plan_departure(region, id)
}

/// On a loop, the NPC waits at the stop and then makes for the next.
fn arrive(map: &Map, hop_time: Span, errand: &mut Errand, now: Time) -> Travel {
    let itinerary = &mut errand.itinerary;
    if !itinerary.is_loop() {
        return Travel::Settled;
    }
    let with_convoy = itinerary.convoy.as_mut().and_then(|convoy| convoy.leaves_at.take());
    let leaves_at = with_convoy.unwrap_or(now + itinerary.wait_at(itinerary.leg as usize));
    let stops = itinerary.stops.len() as u32;
    (itinerary.leg, itinerary.reached) = ((itinerary.leg + 1) % stops, stops.min(itinerary.reached + 1));
    Travel::Touring(Course::plot(
        map,
        errand.sector,
        itinerary.stops[itinerary.leg as usize],
        hop_time,
        leaves_at,
        now,
    ))
}
