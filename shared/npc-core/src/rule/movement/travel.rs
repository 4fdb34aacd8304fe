//! Moves an NPC along warps. Nothing here reads its record, so a hop needs none.

use crate::data::{Course, Errand, Itinerary, Map, NpcId, Presence, SectorId, Task, Travel};
use crate::{Region, Result, Span, Time};

/// How much of a path is remembered. It bounds the row that every hop rewrites.
const HOPS_AHEAD: usize = 32;

/// Puts an NPC into a sector, with nothing to do yet.
pub(crate) fn place_at(region: &mut Region<'_>, id: NpcId, sector: SectorId) -> Result<()> {
    region.motion_mut(id)?.presence = Presence::Present(Errand::idle(sector, None));
    Ok(())
}

/// Gives an NPC something to do. If the places stay the same, it carries on from where it is.
pub(crate) fn assign(region: &mut Region<'_>, id: NpcId, task: Task, itinerary: Itinerary) -> Result<()> {
    let errand = region.errand_mut(id)?;
    errand.task = task;
    if errand.itinerary.stops == itinerary.stops && !errand.is_stranded() {
        errand.itinerary = Itinerary { leg: errand.itinerary.leg, ..itinerary };
        return Ok(());
    }
    errand.itinerary = itinerary;
    set_out(region, id)
}

/// Starts for the current stop from wherever the NPC is.
pub(crate) fn set_out(region: &mut Region<'_>, id: NpcId) -> Result<()> {
    let (map, next_hop_at) = (region.map().clone(), region.clock() + region.settings().hop_time);
    let errand = region.errand_mut(id)?;
    errand.travel = match plot(&map, errand) {
        Some(hops) if hops.is_empty() => arrive(errand, next_hop_at),
        Some(hops) => Travel::Approaching(Course { hop_at: next_hop_at, hops }),
        None => Travel::Stranded,
    };
    Ok(())
}

pub(crate) fn hop(region: &mut Region<'_>, id: NpcId) -> Result<()> {
    let (map, next_hop_at) = (region.map().clone(), region.clock() + region.settings().hop_time);
    let Some(errand) = region.motion_mut(id)?.errand_mut() else { return Ok(()) };
    let plotted = errand.course().is_some_and(|course| course.hops.is_empty()).then(|| plot(&map, errand));
    let (Travel::Approaching(course) | Travel::Touring(course)) = &mut errand.travel else {
        return Ok(());
    };
    match plotted {
        Some(None) => {
            errand.travel = Travel::Stranded;
            return Ok(());
        }
        Some(Some(hops)) => course.hops = hops,
        None => {}
    }
    errand.sector = course.hops.pop().unwrap_or(errand.sector);
    course.hop_at = next_hop_at;
    if errand.itinerary.destination() == Some(errand.sector) {
        errand.travel = arrive(errand, next_hop_at);
    }
    Ok(())
}

/// The hops to the current stop, last first.
fn plot(map: &Map, errand: &Errand) -> Option<Vec<SectorId>> {
    let mut hops = map.path(errand.sector, errand.itinerary.destination()?, HOPS_AHEAD)?;
    hops.reverse();
    Some(hops)
}

/// On a loop, the NPC waits at the stop and then makes for the next.
fn arrive(errand: &mut Errand, next_hop_at: Time) -> Travel {
    let Itinerary { stops, leg, minutes_per_stop, .. } = &mut errand.itinerary;
    if stops.len() < 2 {
        return Travel::Settled;
    }
    *leg = (*leg + 1) % stops.len() as u32;
    Travel::Touring(Course {
        hop_at: next_hop_at + Span::minutes((*minutes_per_stop).into()),
        hops: Vec::new(),
    })
}
