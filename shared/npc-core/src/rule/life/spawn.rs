//! Brings a new NPC into the world.

use std::hash::Hash;

use crate::data::{
    Affinity, Archetype, Career, EventKind, Flags, Life, Motion, Npc, NpcId, Presence, RoleHistory,
    ScheduleSource, Seniority, Stage, Vacancy,
};
use crate::rule::life::{alarm, names, seat};
use crate::rule::movement::{routine, travel};
use crate::{Region, Result, defaults};

/// Adds a blank NPC, which has no name, roster or schedule of its own yet, and has not appeared.
/// `description` goes into its id.
pub(crate) fn add_blank(
    region: &mut Region<'_>,
    archetype: Archetype,
    stage: Stage,
    description: &impl Hash,
) -> Result<NpcId> {
    let (now, id) = (region.clock(), region.next_id(description));
    let senior_at = now + region.settings().seniority_period;
    let graduates_at = (stage == Stage::Recruit).then(|| now + alarm::training_period(region));
    let npc = Npc {
        id,
        home_region_id: region.id(),
        key: None,
        name: String::new(),
        title: None,
        faction_code: String::new(),
        archetype,
        behavior_tree_id: archetype.behavior_tree_id(),
        daily_schedule: defaults::schedule(archetype),
        schedule_source: ScheduleSource::Own,
        next_schedule: None,
        home_sector_id: region.map().lowest_sector(),
        lodging: None,
        roster_id: None,
        seat: None,
        role_history: RoleHistory { promotion_eligible_at: Some(senior_at), ..RoleHistory::default() },
        mentor_id: None,
        replaced_by_id: None,
        ship: None,
        shift_handoff_state: None,
        shift_preempt_pending: false,
        preempted_prior_shift_npc_id: None,
        npc_social_affinity: Affinity::default(),
        backstory: defaults::backstory(id, archetype),
        tags: Vec::new(),
        definition: None,
        directives: Vec::new(),
        data: None,
        flags: Flags::default(),
        spawned_at: now,
        life: Life::Present,
        career: Career {
            serial: region.state().serial,
            graduates_at,
            seniority: Seniority::DueAt(senior_at),
            ..Career::default()
        },
        version: 1,
        damage: None,
    };
    region.add_npc(
        npc,
        Motion { presence: Presence::InTransit, last_seen_at: now, deadline: None, set_aside: None },
    )?;
    Ok(id)
}

/// Has an NPC appear in its home sector and take up its day.
pub(crate) fn appear(region: &mut Region<'_>, id: NpcId) -> Result<()> {
    let home = region.npc(id)?.home_sector_id;
    travel::place_at(region, id, home)?;
    region.motion_mut(id)?.last_seen_at = region.clock();
    seat::offer_primary(region, id)?;
    routine::start_afresh(region, id)
}

/// Generates the next holder of a seat.
pub(crate) fn spawn_for(region: &mut Region<'_>, vacancy: &Vacancy, stage: Stage) -> Result<()> {
    let layout = region.layout().clone();
    let roster = layout.roster(vacancy.roster_id)?;
    let name = names::generate_name(region, roster, vacancy)?;
    let mentor_id =
        vacancy.predecessor_id.map(|id| region.find_npc(id)).transpose()?.flatten().map(|mentor| mentor.id);
    let id =
        add_blank(region, roster.default_archetype, stage, &(roster.id, vacancy.seat, &name, mentor_id))?;
    region.edit(id, |npc| (npc.name, npc.mentor_id) = (name, mentor_id))?;
    seat::take_seat(
        region,
        id,
        vacancy,
        if stage == Stage::Recruit { "recruited" } else { "founding member" },
    )?;
    appear(region, id)?;
    region.announce(
        id,
        EventKind::NpcSpawned,
        format_args!("joined {} as {}", roster.faction_code, roster.role),
    )?;
    seat::record_succession(region, vacancy, id)
}
