//! Promotion from one roster into another: promised at once, completed at a block boundary.

use std::cmp::Reverse;

use crate::data::{Claim, EventKind, Motion, NpcId, Promotion, RosterId, Vacancy};
use crate::region::ALL_SEATS;
use crate::rule::ground::guard;
use crate::rule::ground::guard::refuse;
use crate::rule::life::{seat, ship};
use crate::rule::movement::routine;
use crate::{Error, Reason, Region, Result};

/// Among the senior members of the rosters that promote into this one: the most medals, then the longest service.
pub(crate) fn best_candidate(region: &mut Region<'_>, roster: RosterId) -> Result<Option<NpcId>> {
    let layout = region.layout().clone();
    let mut members = Vec::new();
    for feeder in layout.rosters.values().filter(|feeder| feeder.promotes_to_roster_id == Some(roster)) {
        members.extend(region.holders(feeder.id, ALL_SEATS)?);
    }
    let reaches_a_boundary = |motion: &Motion| {
        motion.set_aside.is_none() && motion.errand().is_some_and(|errand| !errand.is_stranded())
    };
    let host = layout.roster(roster)?.host_sector_id;
    let mut eligible = Vec::new();
    for npc in members.iter().filter(|npc| npc.is_senior() && npc.career.promotion.is_none()) {
        if reaches_a_boundary(region.motion(npc.id)?) && region.map().reaches(npc.home_sector_id, host) {
            eligible.push((Reverse(npc.role_history.decorations.len()), npc.spawned_at, npc.id));
        }
    }
    Ok(eligible.into_iter().min().map(|(_, _, id)| id))
}

pub(crate) fn promise_seat(region: &mut Region<'_>, vacancy: Vacancy, id: NpcId) -> Result<()> {
    let promotion =
        Promotion { roster_id: vacancy.roster_id, seat: vacancy.seat, pending_at: region.clock() };
    let role = region.layout().roster(vacancy.roster_id)?.role.clone();
    region.put_vacancy(Vacancy { claim: Claim::PromisedTo(id), ..vacancy });
    region.edit(id, |npc| npc.career.promotion = Some(promotion))?;
    region.announce(id, EventKind::NpcPromotionPending, format_args!("is to be promoted to {role}"))
}

pub fn promote(region: &mut Region<'_>, id: NpcId, roster: RosterId) -> Result<()> {
    let npc = guard::present(region, id)?;
    if npc.career.promotion.is_some() {
        return refuse(&npc, Reason::PromotionPending, "has a promotion pending");
    }
    match region.layout().rosters.get(&roster) {
        None => {
            return refuse(
                &npc,
                Reason::RosterMismatch,
                "is not in that roster's region; reassign it instead",
            );
        }
        Some(_) if npc.roster_id == Some(roster) => {
            return refuse(&npc, Reason::RosterMismatch, "is in that roster already");
        }
        Some(roster) if roster.faction_code != npc.faction_code => {
            return refuse(&npc, Reason::RosterMismatch, "is of another faction");
        }
        Some(_) => {}
    }
    guard::make_room_for(region, npc.seat.iter().count() as u32)?;
    let vacancy = seat::claim_seat(region, roster)?;
    promise_seat(region, vacancy, id)
}

pub(crate) fn complete_promotion(region: &mut Region<'_>, id: NpcId, promotion: Promotion) -> Result<()> {
    let vacancy = take_back_promise(region, id, promotion)?;
    // If it dies in its new role, the NPC that relieved it in the old one must not be rerouted.
    region.errand_mut(id)?.relief = None;
    seat::leave_seat(region, id)?;
    seat::take_seat(region, id, &vacancy, "promoted")?;
    seat::offer_primary(region, id)?;
    routine::start_afresh(region, id)?;
    let role = region.layout().roster(promotion.roster_id)?.role.clone();
    region.announce(id, EventKind::NpcPromoted, format_args!("was promoted to {role}"))?;
    ship::ground_unfit_ship(region, id)?;
    seat::record_succession(region, &vacancy, id)
}

/// If the NPC had a promotion pending, its seat is due to be filled again.
pub(crate) fn cancel_promotion(region: &mut Region<'_>, id: NpcId) -> Result<()> {
    let Some(promotion) = region.npc(id)?.career.promotion else { return Ok(()) };
    let vacancy = take_back_promise(region, id, promotion)?;
    if vacancy.seat < region.layout().roster(vacancy.roster_id)?.target_count {
        region.put_vacancy(Vacancy { claim: Claim::DueAt(region.clock()), ..vacancy });
    }
    Ok(())
}

fn take_back_promise(
    region: &mut Region<'_>,
    id: NpcId,
    Promotion { roster_id, seat, .. }: Promotion,
) -> Result<Vacancy> {
    region.edit(id, |npc| npc.career.promotion = None)?;
    region.close_vacancy(roster_id, seat)?.ok_or_else(|| Error::not_found("promised seat", seat))
}
