//! NPCs that somebody wrote, by a call, a file or a content definition.

use std::sync::Arc;

use crate::data::{
    Activity, Archetype, Bed, Catalog, EventKind, LodgingType, Npc, NpcId, NpcSpec, Place, Route,
    ScheduleSource, Stage, Timetable, changed_fields, keep_unchanged,
};
use crate::rule::ground::guard;
use crate::rule::ground::lookup;
use crate::rule::life::{bed, data, seat, spawn, ties};
use crate::rule::movement::routine;
use crate::{Error, Faults, Reason, Region, Result, defaults};

/// When a legacy `patrol_route` is flown, if the schedule has no patrol: the police's hours.
const LEGACY_PATROL: Archetype = Archetype::LawEnforcement;

const TAGS_OF_A_DEFINITION: &str = "are those of its definition; change them there";

/// Whether a spec is laid over an NPC that has just been made, or over one that has lived.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Draft {
    First,
    Revision,
}

pub fn create_npc(region: &mut Region<'_>, spec: &NpcSpec, catalog: &Catalog) -> Result<NpcId> {
    let id = introduce(region, spec, catalog, Stage::Recruit)?;
    if !spec.tags.is_empty() && spec.tags != region.npc(id)?.tags {
        return Err(Error::invalid("tags", TAGS_OF_A_DEFINITION));
    }
    ties::set_affinity(region, id, &spec.npc_social_affinity)?;
    Ok(id)
}

/// The NPC of a definition: the one that the region has, else a new one.
pub fn spawn_from_definition(
    region: &mut Region<'_>,
    spec: &NpcSpec,
    catalog: &Catalog,
) -> Result<(NpcId, bool)> {
    match region.find_by_key(spec.file_key())? {
        Some(id) if region.npc(id)?.definition.is_some() => Ok((id, false)),
        _ => Ok((create_npc(region, spec, catalog)?, true)),
    }
}

/// Creates an NPC, but for its affinity, which may name NPCs that come later.
pub(crate) fn introduce(
    region: &mut Region<'_>,
    spec: &NpcSpec,
    catalog: &Catalog,
    stage: Stage,
) -> Result<NpcId> {
    guard::make_room_for(region, 1)?;
    let key = spec.definition_id.as_ref().or(spec.key.as_ref());
    if let Some(key) = key
        && region.find_by_key(key)?.is_some()
    {
        return Err(Reason::AlreadyExists.because(format_args!("the region has an NPC with the key {key}")));
    }
    let roster =
        spec.roster_id.as_deref().and_then(|name| region.layout().find_roster(name)).map(|roster| roster.id);
    let id = spawn::add_blank(region, spec.archetype.unwrap_or(Archetype::Civilian), stage, spec)?;
    let definition = spec
        .definition_id
        .as_deref()
        .and_then(|id| catalog.npc(id))
        .map(|(definition, _)| definition.clone());
    region.edit(id, |npc| {
        (npc.key, npc.definition) = (Some(key.cloned().unwrap_or_else(|| id.to_string())), definition);
        npc.data = spec.data.clone().filter(|data| !data.is_empty());
    })?;
    let vacancy = roster.map(|roster| seat::claim_seat(region, roster)).transpose()?;
    if let Some(vacancy) = &vacancy {
        seat::take_seat(region, id, vacancy, "appointed")?;
    }
    let base = region.npc(id)?;
    let new = Faults::gather(|faults| {
        // A definition whose routine is missing has been blamed for that already.
        let is_defined = |id: &String| catalog.0.get(id).is_some_and(|it| it.routine_id().is_some());
        if let Some(id) = spec.definition_id.as_ref().filter(|id| !is_defined(id)) {
            let hint =
                faults.hint(id, catalog.0.keys().map(String::as_str).filter(|id| catalog.npc(id).is_some()));
            faults.add("definition_id", format_args!("there is no NPC definition {id}{hint}"));
        }
        compose_npc(region, faults, &base, Draft::First, spec, catalog)
    })?;
    store_npc(region, new)?;
    spawn::appear(region, id)?;
    region.announce(
        id,
        EventKind::NpcSpawned,
        format_args!("appeared in {}", region.state().name.clone()),
    )?;
    vacancy.iter().try_for_each(|vacancy| seat::record_succession(region, vacancy, id))?;
    Ok(id)
}

/// `spec` is the whole NPC as it is to be. What could not take effect is refused.
pub fn update_npc(region: &mut Region<'_>, id: NpcId, spec: &NpcSpec, catalog: &Catalog) -> Result<()> {
    let npc = region.npc(id)?;
    Faults::gather(|faults| {
        faults.require(npc.definition.is_none() || spec.tags == npc.tags, "tags", TAGS_OF_A_DEFINITION);
        if !npc.is_serving() {
            let over = "cannot be changed in this way once its career is over";
            faults.require(spec.home_barracks_id.is_none(), "home_barracks_id", over);
            faults.require(spec.home_outlaw_base_id.is_none(), "home_outlaw_base_id", over);
            faults.require(spec.daily_schedule.is_some(), "daily_schedule", over);
        }
    })?;
    revise(region, id, spec, None, catalog)?;
    data::set_data(region, id, spec.data.clone())?;
    ties::set_affinity(region, id, &spec.npc_social_affinity).map(drop)
}

/// Changes what is authored about an NPC, but for its affinity and data: with `last`, only what the
/// spec has changed since it was that. Returns the fields that changed, and those left to differ.
pub(crate) fn revise(
    region: &mut Region<'_>,
    id: NpcId,
    spec: &NpcSpec,
    last: Option<&NpcSpec>,
    catalog: &Catalog,
) -> Result<(Vec<&'static str>, Vec<&'static str>)> {
    let old = region.npc(id)?;
    // What a damaged one holds is not worth keeping.
    let (mut faults, last) = (Faults::default(), last.filter(|_| old.damage.is_none()));
    let (mut new, mut kept) =
        (compose_npc(region, &mut faults, &old, Draft::Revision, spec, catalog), Vec::new());
    if last != Some(spec) {
        faults.finish()?;
    }
    if let Some(last) = last {
        let last = compose_npc(region, &mut Faults::default(), &old, Draft::Revision, last, catalog);
        kept = keep_the_worlds(&mut new, &last, &old)?;
    }
    let mut changed = changed_fields!(old, new; name, title, faction_code, archetype, behavior_tree_id, daily_schedule,
        home_sector_id, lodging, backstory, tags, damage);
    changed.extend((old.follows_routine() != new.follows_routine()).then_some("follows_routine"));
    changed.extend((old.follows_template() != new.follows_template()).then_some("follows_template"));
    let is_repaired = region.motion(id)?.set_aside.is_some() && !changed.is_empty();
    if !changed.is_empty() {
        let replans = !changed_fields!(old, new; daily_schedule, home_sector_id, lodging, damage).is_empty();
        store_npc(region, new)?;
        region.motion_mut(id)?.set_aside = None;
        if replans || is_repaired {
            routine::start_afresh(region, id)?;
        }
    }
    let names_no_bed = |spec: &NpcSpec| spec.home_barracks_id.is_none() && spec.home_outlaw_base_id.is_none();
    if names_no_bed(spec) && !last.is_some_and(names_no_bed) && bed::rehouse(region, id)? {
        changed.push("lodging");
    }
    Ok((changed, kept))
}

/// Takes back into `new` what the world has in each field that the files have not changed since they gave `last`.
fn keep_the_worlds(new: &mut Npc, last: &Npc, world: &Npc) -> Result<Vec<&'static str>> {
    let mut kept = keep_unchanged!(new, last, world; name, title, faction_code, archetype, behavior_tree_id, home_sector_id, lodging, backstory, tags);
    if (&new.daily_schedule, new.schedule_source) == (&last.daily_schedule, last.schedule_source) {
        kept.extend(keep_unchanged!(new, last, world; daily_schedule));
        (new.schedule_source, new.next_schedule) = (world.schedule_source, world.next_schedule.clone());
    }
    if new.lodging.is_some_and(|bed| !new.archetype.may_lodge_in(bed.lodging_type)) {
        return Err(Error::invalid(
            "archetype",
            "does not suit the lodging that the NPC has been given since; overwrite resets that",
        ));
    }
    Ok(kept)
}

fn store_npc(region: &mut Region<'_>, new: Npc) -> Result<()> {
    let old = region.npc(new.id)?;
    if let Some(bed) = new.lodging.filter(|_| new.lodging != old.lodging)
        && region.residents(bed.lodging_id)? >= region.layout().lodging(bed.lodging_id)?.capacity
    {
        return Err(Reason::LodgingFull
            .because(format_args!("{} is full", region.layout().lodging(bed.lodging_id)?.name)));
    }
    region.edit(new.id, |npc| *npc = new)
}

/// `base` with the spec laid over it. What the spec leaves out gets its default.
fn compose_npc(
    region: &Region<'_>,
    faults: &mut Faults,
    base: &Npc,
    draft: Draft,
    spec: &NpcSpec,
    catalog: &Catalog,
) -> Npc {
    spec.check(faults);
    spec.roster_id.iter().for_each(|name| _ = lookup::named_roster(region, faults, "roster_id", name));
    let roster = base.roster_id.and_then(|id| region.layout().rosters.get(&id));
    let defined = base.definition.as_ref();
    let archetype =
        spec.archetype.or(roster.map(|roster| roster.default_archetype)).unwrap_or(Archetype::Civilian);
    let given = |text: &String| Some(text.clone()).filter(|text| !text.is_empty());
    let faction_code =
        given(&spec.faction_code).or(roster.map(|roster| roster.faction_code.clone())).unwrap_or_default();
    if let Some(roster) = roster {
        faults.require(archetype == roster.default_archetype, "archetype", "must be its roster's");
        faults.require(faction_code == roster.faction_code, "faction_code", "must be its roster's");
    }
    let may_fly = base.ship.is_none_or(|ship| archetype.may_fly(ship.hull_class));
    faults.require(may_fly, "archetype", "may not fly the NPC's present ship");
    let home = spec
        .home_sector_id
        .or(roster.map(|roster| roster.host_sector_id))
        .unwrap_or_else(|| region.map().lowest_sector());
    // The dead keep a past that the map may no longer have.
    let mut unheard = Faults::default();
    let places = if base.is_serving() { &mut *faults } else { &mut unheard };
    lookup::check_sector(region, places, "home_sector_id", home);
    let (daily_schedule, schedule_source) =
        compose_schedule(region, places, base, draft, spec, archetype, catalog);
    let next_schedule = base.next_schedule.clone().filter(|_| schedule_source == ScheduleSource::Routine);
    Npc {
        name: given(&spec.name).or(defined.map(|npc| npc.default_name().to_owned())).unwrap_or_default(),
        title: spec.title.clone().or_else(|| roster?.title()),
        faction_code,
        archetype,
        behavior_tree_id: spec.behavior_tree_id.clone().unwrap_or_else(|| archetype.behavior_tree_id()),
        daily_schedule,
        home_sector_id: home,
        lodging: compose_bed(region, faults, base, spec, archetype),
        backstory: spec.backstory.clone().unwrap_or_else(|| defaults::backstory(base.id, archetype)),
        tags: defined.map_or(&spec.tags, |npc| &npc.tags).clone(),
        schedule_source,
        next_schedule,
        damage: None,
        ..base.clone()
    }
}

fn compose_schedule(
    region: &Region<'_>,
    faults: &mut Faults,
    base: &Npc,
    draft: Draft,
    spec: &NpcSpec,
    archetype: Archetype,
    catalog: &Catalog,
) -> (Timetable, ScheduleSource) {
    let unchanged = (base.daily_schedule.clone(), base.schedule_source);
    let template = base
        .post()
        .and_then(|(roster, seat)| Some(region.layout().rosters.get(&roster)?.schedule_for(seat.number)));
    // One that follows its routine already takes a changed one at its next boundary.
    let takes_routine = !base.follows_routine() || base.damage.is_some();
    let routine =
        base.definition.as_ref().and_then(|npc| catalog.routine(&npc.routine)).filter(|_| takes_routine);
    let (mut schedule, source) = match (&spec.daily_schedule, template, routine) {
        (Some(own), ..) => {
            (lookup::resolve_schedule(region, faults, "daily_schedule", own), ScheduleSource::Own)
        }
        (None, Some(template), _) => (template, ScheduleSource::Template),
        (None, None, Some(routine)) => (
            lookup::resolve_schedule(region, faults, "definition_id.routine", routine),
            ScheduleSource::Routine,
        ),
        _ if base.definition.is_some() || !base.is_serving() => unchanged.clone(),
        _ => (defaults::schedule(archetype), ScheduleSource::Own),
    };
    if let Some(route) = &spec.patrol_route {
        let by_ids = faults.at("patrol_route", |faults| lookup::resolve_route(region, faults, route));
        schedule = with_patrol_route(faults, &schedule, spec, by_ids.as_ref().unwrap_or(route));
    }
    match spec.daily_schedule.is_some() || spec.patrol_route.is_some() {
        // An update that leaves the schedule alone repeats it, which does not make it the NPC's own.
        true if draft == Draft::Revision && schedule == base.daily_schedule => unchanged,
        true => (schedule, ScheduleSource::Own),
        false => (schedule, source),
    }
}

fn with_patrol_route(faults: &mut Faults, timetable: &Timetable, spec: &NpcSpec, route: &Route) -> Timetable {
    let mut schedule = timetable.to_schedule();
    if !schedule.all_blocks().any(|block| block.activity == Activity::Patrol) {
        faults.require(
            spec.daily_schedule.is_none(),
            "patrol_route",
            "needs a patrol block in daily_schedule",
        );
        schedule = defaults::schedule(LEGACY_PATROL).to_schedule();
    }
    for block in schedule.blocks_mut().filter(|block| block.activity == Activity::Patrol) {
        block.place = Some(Place::PatrolRoute(Some(route.clone())));
    }
    Timetable::new(Arc::new(schedule))
}

fn compose_bed(
    region: &Region<'_>,
    faults: &mut Faults,
    base: &Npc,
    spec: &NpcSpec,
    archetype: Archetype,
) -> Option<Bed> {
    let (field, kind, name) = match (&spec.home_barracks_id, &spec.home_outlaw_base_id) {
        _ if !base.is_serving() => return None,
        (Some(name), _) => ("home_barracks_id", LodgingType::Barracks, name),
        (None, Some(name)) => ("home_outlaw_base_id", LodgingType::OutlawBase, name),
        (None, None) => return base.lodging.filter(|_| base.seat.is_some()),
    };
    let bed = lookup::named_lodging(region, faults, field, name)?.bed();
    faults.require(
        bed.lodging_type == kind,
        field,
        format_args!("names lodging of the kind {}", bed.lodging_type),
    );
    faults.require(archetype.may_lodge_in(kind), field, format_args!("{archetype} cannot live in {kind}"));
    Some(bed)
}
