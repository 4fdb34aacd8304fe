//! What follows when places move or go: nothing may still name them, and everyone finds their way again.

use crate::data::{Errand, EventKind, Flags, Place, SectorId};
use crate::rule::duty::engagement;
use crate::rule::ground::{lookup, place};
use crate::rule::movement::{routine, travel};
use crate::{Error, Faults, Reason, Region, Result, Want};

/// Checks a new map against what stands on it, and has everyone find their way again.
pub(crate) fn follow_map(region: &mut Region<'_>) -> Result<()> {
    refuse_missing_places(region)?;
    announce_map(region);
    replan_everyone(region)
}

pub(crate) fn announce_map(region: &mut Region<'_>) {
    region.tell(region.story(EventKind::MapUpdated, format!("The map of {} changed", region.state().name)));
}

pub(crate) fn replan_everyone(region: &mut Region<'_>) -> Result<()> {
    let map = region.map().clone();
    let is_cut_off = |errand: &Errand| {
        errand
            .itinerary
            .destination()
            .is_some_and(|goal| map.contains(goal) && !map.reaches(errand.sector, goal))
    };
    for npc in region.select_serving(Want::Serving)? {
        let (id, home) = (npc.id, place::home_of(region, &npc));
        // Touching it brings the name of its sector up to date.
        if region.motion_mut(id)?.set_aside.is_some() || npc.damage.is_some() {
            continue;
        }
        let Some(errand) = region.motion_mut(id)?.errand_mut() else { continue };
        if !map.contains(errand.sector) {
            errand.sector = home;
            travel::set_out(region, id)?;
            engagement::release_if_stranded(region, id)?;
        }
        let errand = region.errand_mut(id)?;
        if errand.is_stranded() && is_cut_off(errand) {
            continue;
        }

        let stops_remain = errand.itinerary.stops.iter().all(|stop| map.round_trip(errand.sector, *stop));
        if stops_remain {
            routine::resume(region, id)?
        } else {
            routine::start_afresh(region, id)?
        }
        if region.errand(id)?.is_some_and(is_cut_off) {
            travel::set_out(region, id)?;
        } else {
            travel::replot(region, id)?;
        }
        engagement::release_if_stranded(region, id)?;
    }
    Ok(())
}

/// Refuses the removal of a sector, station, lodging or season that something still names.
pub(crate) fn refuse_missing_places(region: &mut Region<'_>) -> Result<()> {
    let (npcs, engagements) = (region.select_serving(Want::Serving)?, region.open_engagements()?);
    let mut faults = Faults::default();
    let mut user = |name: String, sector: SectorId, places: &mut dyn Iterator<Item = &Place>| {
        let missing = Faults::gather(|faults| {
            lookup::check_sector(region, faults, "", sector);
            places.for_each(|place| _ = lookup::resolve_place(region, faults, place));
        });
        if let Err(Error::Invalid(missing)) = missing {
            missing.iter().take(1).for_each(|fault| faults.add(&name, &fault.problem));
        }
    };
    for lodging in region.layout().lodgings.values() {
        let station = lodging.station_id().map(|id| Place::Station { station_id: id.to_owned() });
        user(format!("lodging {}", lodging.name), lodging.sector_id, &mut station.iter());
    }
    for roster in region.layout().rosters.values() {
        let directive =
            roster.directives.iter().filter(|order| order.ends_at > region.now()).map(|order| &order.place);
        let mut places = roster.schedule_template.schedule().places().chain(directive);
        user(format!("roster {}", roster.bang_roster_ref), roster.host_sector_id, &mut places);
    }
    for npc in &npcs {
        user(format!("NPC {} ({})", npc.display_name(), npc.id), npc.home_sector_id, &mut npc.places());
    }
    for engagement in engagements {
        user(format!("engagement {}", engagement.id), engagement.sector_id, &mut [].iter());
    }
    for lodging in region.layout().lodgings.values() {
        let station = lodging.station_id().and_then(|id| region.map().station(id));
        let stays = station.is_none_or(|station| station.sector_id == lodging.sector_id);
        faults.require(stays, &format!("lodging {}", lodging.name), "its station would be in another sector");
    }
    let templates =
        region.layout().rosters.values().map(|roster| (&roster.bang_roster_ref, &roster.schedule_template));
    for (name, timetable) in
        templates.chain(npcs.iter().flat_map(|npc| npc.timetables().map(|it| (&npc.name, it))))
    {
        faults.at(name, |faults| {
            timetable.schedule().check_seasons(faults, &region.state().occasion(&Flags::default()))
        });
    }
    let Err(Error::Invalid(users)) = faults.finish() else { return Ok(()) };
    let named: Vec<_> =
        users.iter().take(5).map(|user| format!("{} (without it, {})", user.field, user.problem)).collect();
    Err(Reason::InUse.because(format_args!("still in use by {}: {}", users.len(), named.join("; "))))
}
