//! What must be true of a region between any two steps. One checker serves tests and operators.

use std::collections::{BTreeMap, HashMap, HashSet};

use std::sync::Arc;

use strum::{Display, IntoStaticStr, VariantArray};

use crate::data::{
    Claim, Directive, Engagement, EngagementState, Errand, Life, Motion, Npc, NpcId, Promotion, RegionId,
    Task, Travel, Vacancy,
};
use crate::{Region, Result, Time, Want};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Display, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "snake_case")]
pub enum Invariant {
    SinglePresence,
    SinglePilot,
    StateAgrees,
    Seats,
    OnePrimary,
    Lodging,
    OneEngagement,
    Succession,
    DeathLog,
    Liveness,
    Readable,
    Orders,
    Travel,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Violation {
    pub invariant: Invariant,
    pub region_id: RegionId,
    pub npc_id: Option<NpcId>,
    pub detail: String,
}

struct Report {
    region_id: RegionId,
    violations: Vec<Violation>,
}

impl Report {
    fn require(&mut self, holds: bool, invariant: Invariant, npc_id: Option<NpcId>, detail: impl ToString) {
        if !holds {
            self.violations.push(Violation {
                invariant,
                region_id: self.region_id,
                npc_id,
                detail: detail.to_string(),
            });
        }
    }
}

/// `logged_deaths` counts an NPC's rows in the death log. `next_due_at` is when the scheduler
/// believes that the region next has work.
pub fn check(
    region: &mut Region<'_>,
    logged_deaths: &dyn Fn(NpcId) -> u32,
    next_due_at: Option<Time>,
) -> Result<Vec<Violation>> {
    check_among(region, Want::Everyone, logged_deaths, next_due_at)
}

/// The same for only some of its NPCs, who must include all that are serving.
pub fn check_among(
    region: &mut Region<'_>,
    npcs: Want,
    logged_deaths: &dyn Fn(NpcId) -> u32,
    next_due_at: Option<Time>,
) -> Result<Vec<Violation>> {
    let everyone = region.select(npcs)?;
    let engagements = region.open_engagements()?;
    let vacancies = region.all_vacancies()?;
    let by_id: HashMap<_, _> = everyone.iter().map(|npc| (npc.id, &**npc)).collect();
    let mut report = Report { region_id: region.id(), violations: Vec::new() };
    for npc in &everyone {
        check_npc(region, &mut report, npc, region.motion(npc.id)?, &by_id);
        let (logged, died) = (logged_deaths(npc.id), npc.career.deaths);
        report.require(
            logged == died,
            Invariant::DeathLog,
            Some(npc.id),
            format_args!("has {died} deaths and {logged} log rows"),
        );
    }
    check_seats(region, &mut report, &everyone, &vacancies);
    check_sharing(region, &mut report, &everyone);
    check_engagements(&mut report, &everyone, &engagements);
    check_succession(&mut report, &everyone);

    let serving = everyone.iter().filter(|npc| npc.is_serving()).count();
    report.require(
        serving == region.state().population as usize,
        Invariant::StateAgrees,
        None,
        "the region's population is miscounted",
    );
    let first = region.next_due_at();
    let is_known = first.is_none_or(|first| next_due_at.is_some_and(|known| known <= first));
    report.require(is_known, Invariant::Liveness, None, "work is due before the region's next due time");
    report.require(
        first.is_none_or(|first| first >= region.now()),
        Invariant::Liveness,
        None,
        "work was left behind in the past",
    );
    Ok(report.violations)
}

fn check_npc(
    region: &Region<'_>,
    report: &mut Report,
    npc: &Npc,
    motion: &Motion,
    everyone: &HashMap<NpcId, &Npc>,
) {
    let mut require = |holds, invariant, detail: &str| report.require(holds, invariant, Some(npc.id), detail);
    if let Some(reason) = npc.damage.as_ref().or(motion.set_aside.as_ref()) {
        return require(false, Invariant::Readable, reason);
    }
    let errand = motion.errand();
    let at_home =
        npc.home_region_id == region.id() && errand.is_none_or(|errand| region.map().contains(errand.sector));
    require(at_home, Invariant::SinglePresence, "is outside its home region");

    let expected = npc.life.absence().map_or(errand.is_some(), |absence| motion.presence == absence);
    require(expected, Invariant::StateAgrees, "has a status that does not fit its stage");
    let is_dead = npc.life.died_at().is_some();
    require(!is_dead || npc.ship.is_none(), Invariant::SinglePilot, "is dead and has a ship");
    require(
        npc.ship.is_none_or(|ship| npc.archetype.may_fly(ship.hull_class)),
        Invariant::SinglePilot,
        "may not fly its hull",
    );
    require(
        npc.is_serving() || npc.seat.is_none() && npc.lodging.is_none(),
        Invariant::Seats,
        "keeps a seat or bed after its career",
    );
    require(
        npc.seat.is_none_or(|seat| !seat.is_primary || errand.is_some()),
        Invariant::OnePrimary,
        "is primary while absent",
    );
    require(
        npc.lodging.is_none_or(|bed| npc.archetype.may_lodge_in(bed.lodging_type)),
        Invariant::Lodging,
        "lives in the wrong kind of lodging",
    );

    let engagement = npc.career.engagement_id;
    require(
        errand.and_then(Errand::engagement) == engagement,
        Invariant::OneEngagement,
        "is not on its engagement's errand",
    );
    require(
        !npc.shift_preempt_pending || engagement.is_some(),
        Invariant::StateAgrees,
        "is preempted outside an engagement",
    );
    let prior = npc.preempted_prior_shift_npc_id.map(|prior| everyone.get(&prior));
    let is_covering = prior.is_none_or(|prior| prior.is_some_and(|prior| prior.shift_preempt_pending));
    require(is_covering, Invariant::StateAgrees, "covers for an NPC that is not preempted");

    let own = npc.directives.iter().filter(|order| order.roster_id.is_none());
    let mut keys = HashSet::new();
    require(
        own.flat_map(|order| &order.key).all(|key| keys.insert(key)),
        Invariant::Orders,
        "has two orders with one key",
    );
    let is_its_rosters = |order: &Directive| {
        order.roster_id.is_none_or(|roster| npc.post().is_some_and(|(own, _)| own == roster))
    };
    require(
        npc.directives.iter().all(is_its_rosters),
        Invariant::Orders,
        "is under an order of another roster",
    );
    let holds = npc.active_directive().is_some_and(|order| order.activity.is_none()) && engagement.is_none();
    let stands =
        |errand: &Errand| matches!(errand.task, Task::Hold { .. }) && errand.travel == Travel::Settled;
    require(
        errand.is_none_or(|errand| stands(errand) == holds),
        Invariant::Orders,
        "does not hold exactly while it is ordered to",
    );
    let can_hop = |errand: &Errand| {
        errand.heading().is_none_or(|it| {
            it.next_sector_id == errand.sector || region.map().has_warp(errand.sector, it.next_sector_id)
        })
    };
    require(errand.is_none_or(can_hop), Invariant::Travel, "is about to take a warp that is not there");

    let has_a_future = motion.due_at().is_some() || errand.is_some_and(Errand::is_stranded);
    require(
        has_a_future == npc.is_serving(),
        Invariant::Liveness,
        "has no next due time and no reason, or has one after its career",
    );
    require(
        motion.deadline.is_some() == npc.next_deadline().is_some(),
        Invariant::Liveness,
        "would miss a deadline",
    );
}

fn check_seats(region: &Region<'_>, report: &mut Report, everyone: &[Arc<Npc>], vacancies: &[Vacancy]) {
    let claims: BTreeMap<_, _> = vacancies.iter().map(|it| ((it.roster_id, it.seat), it.claim)).collect();
    let promoted: HashSet<_> =
        everyone.iter().filter(|npc| npc.career.promotion.is_some()).map(|npc| npc.id).collect();
    let (mut taken, mut primaries, mut manned) = (HashSet::new(), HashSet::new(), HashSet::new());
    for npc in everyone {
        let id = Some(npc.id);
        if let Some(Promotion { roster_id, seat, .. }) = npc.career.promotion {
            let claim = claims.get(&(roster_id, seat)).copied();
            report.require(
                claim == Some(Claim::PromisedTo(npc.id)),
                Invariant::Seats,
                id,
                "waits for a seat that is not held for it",
            );
        }
        let Some((roster, seat)) = npc.post() else { continue };
        let shift = (roster, seat.shift(npc.archetype));
        report.require(taken.insert((roster, seat.number)), Invariant::Seats, id, "shares its seat");
        report.require(
            !seat.is_primary || primaries.insert(shift),
            Invariant::OnePrimary,
            id,
            "is a second primary",
        );
        manned.extend((npc.life == Life::Present).then_some(shift));
    }
    for (roster, shift) in manned.difference(&primaries) {
        report.require(
            false,
            Invariant::OnePrimary,
            None,
            format_args!("shift {shift} of roster {roster} has no primary"),
        );
    }
    for (&(roster, seat), &claim) in &claims {
        let is_wanted = match claim {
            Claim::DueAt(_) => {
                region.layout().rosters.get(&roster).is_some_and(|roster| seat < roster.target_count)
            }
            Claim::PromisedTo(id) => promoted.contains(&id),
        };
        let detail =
            format_args!("seat {seat} of roster {roster} is listed as vacant, but is held or closed");
        report.require(taken.insert((roster, seat)) && is_wanted, Invariant::Seats, None, detail);
    }
    for roster in region.layout().rosters.values() {
        let name = &roster.bang_roster_ref;
        let lost = (0..roster.target_count).filter(|&seat| !taken.contains(&(roster.id, seat))).count();
        report.require(
            lost == 0,
            Invariant::Seats,
            None,
            format_args!("{lost} seats of {name} are empty and will not be filled"),
        );
        roster.damage.iter().for_each(|damage| {
            report.require(false, Invariant::Readable, None, format_args!("{name}: {damage}"))
        });
    }
}

fn check_sharing(region: &Region<'_>, report: &mut Report, everyone: &[Arc<Npc>]) {
    let (mut ships, mut residents) = (HashSet::new(), HashMap::<_, u32>::new());
    for npc in everyone {
        report.require(
            npc.ship.is_none_or(|ship| ships.insert(ship.id)),
            Invariant::SinglePilot,
            Some(npc.id),
            "shares its ship",
        );
        if let Some(bed) = npc.lodging {
            let count = residents.entry(bed.lodging_id).or_default();
            *count += 1;
            let fits = region
                .layout()
                .lodgings
                .get(&bed.lodging_id)
                .is_some_and(|lodging| lodging.bed() == bed && *count <= lodging.capacity);
            report.require(fits, Invariant::Lodging, Some(npc.id), "has no bed in its lodging");
        }
    }
}

fn check_engagements(report: &mut Report, everyone: &[Arc<Npc>], open: &[Engagement]) {
    let mut listed = HashMap::new();
    for engagement in open {
        let is_sound = engagement.due_at.is_some()
            && (engagement.state == EngagementState::Waiting) == engagement.active_npc_ids.is_empty();
        report.require(
            is_sound,
            Invariant::OneEngagement,
            None,
            format_args!("engagement {} would never end", engagement.id),
        );
        for &npc in &engagement.active_npc_ids {
            report.require(
                listed.insert(npc, engagement.id).is_none(),
                Invariant::OneEngagement,
                Some(npc),
                "is in two engagements",
            );
        }
    }
    for npc in everyone {
        let agrees = listed.remove(&npc.id) == npc.career.engagement_id;
        report.require(agrees, Invariant::OneEngagement, Some(npc.id), "disagrees with its engagement");
    }
    listed.into_keys().for_each(|npc| {
        report.require(false, Invariant::OneEngagement, Some(npc), "is engaged but not in the region")
    });
}

fn check_succession(report: &mut Report, everyone: &[Arc<Npc>]) {
    for link in [|npc: &Npc| npc.replaced_by_id, |npc: &Npc| npc.mentor_id] {
        let mut unvisited: HashMap<_, _> =
            everyone.iter().filter_map(|npc| Some((npc.id, link(npc)?))).collect();
        for npc in everyone {
            let (mut chain, mut here) = (Vec::new(), npc.id);
            while let Some(next) = unvisited.remove(&here) {
                chain.push(std::mem::replace(&mut here, next));
            }
            report.require(
                !chain.contains(&here),
                Invariant::Succession,
                Some(here),
                "is its own successor or mentor",
            );
        }
    }
}
