//! Works out when an NPC must leave to be at its next block's place on time. It goes by where the
//! NPC is, so it is done again after every hop.

use crate::data::{Appointment, NpcId};
use crate::{Region, Result, Span};

pub(crate) fn plan_departure(region: &mut Region<'_>, id: NpcId) -> Result<()> {
    let Some(errand) = region.errand(id)? else { return Ok(()) };
    let Some(appointment) = errand.appointment.filter(|it| !it.is_under_way) else { return Ok(()) };
    let (map, hop_time) = (region.map(), region.settings().hop_time);
    let latest_from =
        |sector| map.travel_time(sector, appointment.sector, hop_time).map(|time| appointment.at - time);
    let leave_at = match errand.heading().filter(|heading| heading.next_hop_at <= appointment.at) {
        Some(heading) if latest_from(heading.next_sector_id) >= Some(heading.next_hop_at) => None,
        // One more hop would make it late, so it leaves before that.
        Some(heading) => {
            latest_from(errand.sector).map(|latest| latest.min(heading.next_hop_at - Span::INSTANT))
        }
        None => latest_from(errand.sector),
    };
    let leave_at = leave_at.filter(|at| *at < appointment.at).map(|at| at.max(region.now()));
    region.errand_mut(id)?.appointment = Some(Appointment { leave_at, ..appointment });
    Ok(())
}
