//! Reassignment: the one thing that crosses regions. The old region lets go, and the new one takes in.

use crate::data::{EventKind, Life, Npc, NpcId, REASSIGNED, RosterId, Story};
use crate::rule::ground::guard;
use crate::rule::ground::guard::refuse;
use crate::rule::life::{removal, seat, ship, spawn, ties};
use crate::{Reason, Region, Result, Span};

const TRANSIT: Span = Span::hours(1);

/// Moves an NPC to a roster of `destination`, or of this region if that is `None`.
pub fn reassign(
    region: &mut Region<'_>,
    id: NpcId,
    roster: RosterId,
    destination: Option<&mut Region<'_>>,
) -> Result<()> {
    let npc = guard::free(region, id)?;
    if npc.roster_id == Some(roster) {
        return refuse(&npc, Reason::RosterMismatch, "is in that roster already");
    }
    removal::withdraw(region, id, Life::InTransit { arrives_at: region.clock() + TRANSIT })?;
    seat::leave_seat(region, id)?;
    let Some(destination) = destination else { return report_to(region, id, roster) };

    ties::cut_ties(region, id)?;
    region.edit(id, |npc| (npc.lodging, npc.roster_id, npc.directives) = (None, None, Vec::new()))?;
    let story =
        region.story_of(id, EventKind::NpcDeparted, format_args!("left for {}", destination.state().name))?;
    let mut npc = Npc::clone(&*region.npc(id)?);
    let motion = region.remove_npc(id)?;

    guard::make_room_for(destination, 1)?;
    if let Some(key) = &npc.key
        && destination.find_by_key(key)?.is_some()
    {
        return Err(Reason::AlreadyExists
            .because(format_args!("{} has an NPC with the key {key}", destination.state().name)));
    }
    npc.home_region_id = destination.id();

    destination.add_npc(npc, motion)?;
    report_to(destination, id, roster)?;
    // Whoever watches the old region learns where the NPC has gone.
    region.tell(Story { profile: Some(destination.profile(id)?), ..story });
    Ok(())
}

fn report_to(region: &mut Region<'_>, id: NpcId, roster: RosterId) -> Result<()> {
    let (arrives_at, role) = (region.clock() + TRANSIT, region.layout().roster(roster)?.role.clone());
    let vacancy = seat::claim_seat(region, roster)?;
    seat::take_seat(region, id, &vacancy, REASSIGNED)?;
    region.edit(id, |npc| npc.life = Life::InTransit { arrives_at })?;
    region.announce(
        id,
        EventKind::NpcReassigned,
        format_args!("was reassigned to {} as {role}", region.state().name.clone()),
    )?;
    ship::ground_unfit_ship(region, id)?;
    seat::record_succession(region, &vacancy, id)
}

pub(crate) fn end_transfer(region: &mut Region<'_>, id: NpcId) -> Result<()> {
    region.edit(id, |npc| npc.life = Life::Present)?;
    spawn::appear(region, id)?;
    region.announce(id, EventKind::NpcReportedForDuty, "reported for duty")
}
