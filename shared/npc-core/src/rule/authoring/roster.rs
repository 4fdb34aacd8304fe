//! Creates, changes and deletes rosters.

use super::members;
use crate::data::{
    Action, Archetype, Claim, Difference, EventKind, Lodging, Roster, RosterId, RosterSpec, Stage, Story,
    Written, changed_fields, keep_unchanged,
};
use crate::rule::ground::guard;
use crate::rule::ground::lookup;
use crate::rule::life::{promotion, removal, seat, spawn};
use crate::{Faults, Reason, Region, Result, Want, defaults, limits};

pub fn create_roster(region: &mut Region<'_>, spec: &RosterSpec) -> Result<RosterId> {
    let id = write_roster(region, None, spec)?.id;
    found_roster(region, id)?;
    Ok(id)
}

/// Fills a new roster's seats with its founders.
pub(crate) fn found_roster(region: &mut Region<'_>, id: RosterId) -> Result<()> {
    let vacancies: Vec<_> = region.vacancies_of(id)?.cloned().collect();
    guard::make_room_for(region, vacancies.len() as u32)?;
    for vacancy in vacancies {
        region.close_vacancy(id, vacancy.seat)?;
        spawn::spawn_for(region, &vacancy, Stage::Active)?;
    }
    Ok(())
}

/// Changes the roster with `id`, or creates one whose seats are all still empty.
pub fn write_roster(
    region: &mut Region<'_>,
    id: Option<RosterId>,
    spec: &RosterSpec,
) -> Result<Written<RosterId>> {
    write_roster_since(region, id, spec, None)
}

/// The same, but it changes only the fields that the spec has changed since it was `last`.
pub(super) fn write_roster_since(
    region: &mut Region<'_>,
    id: Option<RosterId>,
    spec: &RosterSpec,
    last: Option<&RosterSpec>,
) -> Result<Written<RosterId>> {
    let old = id.map(|id| region.layout().roster(id).cloned()).transpose()?;
    let id = id.unwrap_or_else(|| {
        region.next_id(&(&spec.bang_roster_ref, &spec.faction_code, &spec.role, spec.host_sector_id))
    });
    // What a damaged one holds is not worth keeping.
    let (mut faults, last) =
        (Faults::default(), last.filter(|_| old.as_ref().is_some_and(|old| old.damage.is_none())));
    let (mut new, mut kept) = (compose_roster(region, &mut faults, id, spec, old.as_ref()), Vec::new());
    if last != Some(spec) {
        faults.finish()?;
    }
    if let Some((old, last)) = old.as_ref().zip(last) {
        let last = compose_roster(region, &mut Faults::default(), id, last, Some(old));
        kept = keep_unchanged!(new, last, old; faction_code, role, default_archetype, squad_size, schedule_template, default_lodging_id,
            default_lodging_type, target_count, host_sector_id, name_pool, promotes_to_roster_id, replacement_delay, replacement_jitter,
            respawn_delay, respawn_jitter, hop_cap, length_of_service);
    }
    if region.layout().find_roster(&new.bang_roster_ref).is_some_and(|namesake| namesake.id != id) {
        return Err(
            Reason::AlreadyExists.because(format_args!("bang_roster_ref {} is taken", new.bang_roster_ref))
        );
    }
    let changed = old.as_ref().map(|old| {
        changed_fields!(old, new; bang_roster_ref, schedule_template, default_lodging_id, default_lodging_type, target_count,
            host_sector_id, name_pool, promotes_to_roster_id, replacement_delay, replacement_jitter, respawn_delay,
            respawn_jitter, hop_cap, length_of_service, damage)
    });
    let Some(difference) = Difference::of("roster", &new.bang_roster_ref, changed) else {
        return Ok(Written { id, difference: None, kept });
    };
    store_roster(region, new.clone(), difference.action);
    match old {
        Some(old) => members::follow_roster(region, &old, &new)?,
        None if region.layout().rosters.len() > limits::ROSTERS_A_REGION => {
            return Err(Reason::LimitReached.because("the region has as many rosters as it may"));
        }
        None => {
            region.mark_new_roster(id);
            (0..new.target_count).try_for_each(|seat| seat::open_seat(region, id, seat, None))?;
        }
    }
    Ok(Written { id, difference: Some(difference), kept })
}

pub(crate) fn store_roster(region: &mut Region<'_>, roster: Roster, action: Action) {
    let story =
        region.story(EventKind::RosterChanged, format!("Roster {} was {action}d", roster.bang_roster_ref));
    region.tell(Story { roster_id: Some(roster.id), ..story });
    region.put_roster(roster.id, Some(roster));
}

fn compose_roster(
    region: &Region<'_>,
    faults: &mut Faults,
    id: RosterId,
    spec: &RosterSpec,
    old: Option<&Roster>,
) -> Roster {
    spec.check(faults);
    let archetype = spec.archetype().unwrap_or(Archetype::Civilian);
    let lodging = spec
        .default_lodging_id
        .as_deref()
        .and_then(|name| lookup::named_lodging(region, faults, "default_lodging_id", name));
    let lodging_type = lodging.map_or_else(|| spec.lodging_type(), Lodging::lodging_type);
    if lodging.is_some() || archetype != Archetype::Civilian {
        let field = if lodging.is_some() { "default_lodging_id" } else { "default_lodging_type" };
        faults.require(
            archetype.may_lodge_in(lodging_type),
            field,
            format_args!("{archetype} cannot live in {lodging_type}"),
        );
    }
    spec.host_sector_id
        .iter()
        .for_each(|&sector| lookup::check_sector(region, faults, "host_sector_id", sector));
    let host = spec
        .host_sector_id
        .or(lodging.map(|lodging| lodging.sector_id))
        .unwrap_or_else(|| region.map().lowest_sector());
    let superior = spec
        .promotes_to_roster_id
        .as_deref()
        .and_then(|name| lookup::named_roster(region, faults, "promotes_to_roster_id", name));
    if let Some(superior) = superior {
        faults.require(
            superior.faction_code == spec.faction_code,
            "promotes_to_roster_id",
            "is of another faction",
        );
        let mut ladder = std::iter::successors(Some(superior), |rung| {
            region.layout().rosters.get(&rung.promotes_to_roster_id?)
        });
        faults.require(
            ladder.all(|rung| rung.id != id),
            "promotes_to_roster_id",
            "leads back to this roster",
        );
    }
    if let Some(old) = old {
        faults.require(old.faction_code == spec.faction_code, "faction_code", "cannot be changed");
        faults.require(old.role == spec.role, "role", "cannot be changed");
        faults.require(old.default_archetype == archetype, "default_archetype", "cannot be changed");
        faults.require(old.squad_size == spec.squad_size.unwrap_or(1), "squad_size", "cannot be changed");
        let is_ignored = |asked| asked != old.default_lodging_type && asked != lodging_type;
        faults.require(
            !spec.default_lodging_type.is_some_and(is_ignored),
            "default_lodging_type",
            "must be the kind of the default lodging",
        );
    }
    let template = spec
        .schedule_template
        .as_ref()
        .map(|schedule| lookup::resolve_schedule(region, faults, "schedule_template", schedule));
    Roster {
        id,
        region_id: region.id(),
        bang_roster_ref: spec.reference(&region.state().name, host),
        faction_code: spec.faction_code.clone(),
        role: spec.role.clone(),
        default_archetype: archetype,
        schedule_template: template.unwrap_or_else(|| defaults::schedule(archetype)),
        default_lodging_id: lodging.map(|lodging| lodging.id),
        default_lodging_type: lodging_type,
        target_count: spec.target_count,
        host_sector_id: host,
        name_pool: spec.name_pool.clone(),
        promotes_to_roster_id: superior.map(|roster| roster.id),
        replacement_delay: spec.replacement_delay.unwrap_or_default(),
        hop_cap: spec.hop_cap(),
        length_of_service: spec.length_of_service,
        respawn_delay: spec.respawn_delay,
        respawn_jitter: spec.respawn_jitter.unwrap_or_default(),
        replacement_jitter: spec.replacement_jitter.unwrap_or_default(),
        squad_size: spec.squad_size.unwrap_or(1),
        directives: old.map(|old| old.directives.clone()).unwrap_or_default(),
        version: old.map_or(0, |old| old.version),
        damage: None,
    }
}

/// With `force`, everyone who belongs to it, or did when their career ended, is deleted too.
pub fn delete_roster(region: &mut Region<'_>, id: RosterId, force: bool) -> Result<()> {
    let name = region.layout().roster(id)?.bang_roster_ref.clone();
    let members = region.select(Want::Enrolled(vec![id]))?;
    let feeders: Vec<_> = region
        .layout()
        .rosters
        .values()
        .filter(|roster| roster.promotes_to_roster_id == Some(id))
        .cloned()
        .collect();
    if !force && members.len() + feeders.len() > 0 {
        let message = format_args!(
            "{name} has {} NPCs, and {} rosters promote into it; set force",
            members.len(),
            feeders.len()
        );
        return Err(Reason::HasDependants.because(message));
    }
    for roster in feeders {
        store_roster(region, Roster { promotes_to_roster_id: None, ..roster }, Action::Update);
    }
    for member in members.iter().filter(|npc| npc.seat.is_some()) {
        region.edit(member.id, |npc| npc.seat = None)?;
    }
    removal::delete_npcs(region, &members.iter().map(|npc| npc.id).collect::<Vec<_>>())?;
    let vacancies: Vec<_> = region.vacancies_of(id)?.cloned().collect();
    for vacancy in vacancies {
        if let Claim::PromisedTo(candidate) = vacancy.claim {
            promotion::cancel_promotion(region, candidate)?;
        }
        region.close_vacancy(id, vacancy.seat)?;
    }
    region.put_roster(id, None);
    region.tell(Story {
        roster_id: Some(id),
        ..region.story(EventKind::RosterDeleted, format!("Roster {name} was deleted"))
    });
    Ok(())
}
