//! Creates, changes and deletes lodging.

use crate::data::{
    Action, Archetype, Difference, EventKind, Lodging, LodgingId, LodgingSpec, LodgingType, Premises, Roster,
    Story, Written, changed_fields, keep_unchanged,
};
use crate::rule::authoring::{replan, roster};
use crate::rule::ground::lookup;
use crate::rule::life::bed;
use crate::rule::movement::routine;
use crate::{Faults, Reason, Region, Result, Want, limits};

/// Creates a lodging, or changes the one with `id`.
pub fn write_lodging(
    region: &mut Region<'_>,
    id: Option<LodgingId>,
    spec: &LodgingSpec,
) -> Result<Written<LodgingId>> {
    write_lodging_since(region, id, spec, None)
}

/// The same, but it changes only the fields that the spec has changed since it was `last`.
pub(super) fn write_lodging_since(
    region: &mut Region<'_>,
    id: Option<LodgingId>,
    spec: &LodgingSpec,
    last: Option<&LodgingSpec>,
) -> Result<Written<LodgingId>> {
    let old = id.map(|id| region.layout().lodging(id).cloned()).transpose()?;
    let id = id.unwrap_or_else(|| region.next_id(&(&spec.name, spec.kind(), &spec.faction_code)));
    let mut faults = Faults::default();
    let (mut new, mut kept) = (compose_lodging(region, &mut faults, id, spec, old.as_ref()), Vec::new());
    if last != Some(spec) {
        faults.finish()?;
    }
    if let Some((old, last)) = old.as_ref().zip(last) {
        let last = compose_lodging(region, &mut Faults::default(), id, last, Some(old));
        kept = keep_unchanged!(new, last, old; faction_code, archetype, capacity, amenities, premises);
        match new.station_id().and_then(|id| region.map().station(id)) {
            Some(station) => new.sector_id = station.sector_id,
            None => kept.extend(keep_unchanged!(new, last, old; sector_id)),
        }
    }
    if region.layout().find_lodging(&spec.name).is_some_and(|namesake| namesake.id != id) {
        return Err(
            Reason::AlreadyExists.because(format_args!("the region has a lodging named {}", spec.name))
        );
    }
    if old.is_none() && region.layout().lodgings.len() >= limits::LODGINGS_A_REGION {
        return Err(Reason::LimitReached.because("the region has as many lodgings as it may"));
    }
    let changed = old.as_ref().map(|old| changed_fields!(old, new; name, faction_code, archetype, sector_id, capacity, amenities, premises));
    let difference = Difference::of("lodging", &new.name, changed);
    if let Some(difference) = &difference {
        store_lodging(region, old.as_ref(), &new, difference.action)?;
    }
    Ok(Written { id, difference, kept })
}

fn compose_lodging(
    region: &Region<'_>,
    faults: &mut Faults,
    id: LodgingId,
    spec: &LodgingSpec,
    old: Option<&Lodging>,
) -> Lodging {
    let station_sector =
        spec.station_id.as_deref().and_then(|id| region.map().station(id)).map(|station| station.sector_id);
    spec.check(faults);
    spec.station_id.iter().for_each(|id| lookup::check_station(region, faults, id));
    spec.sector_id.iter().for_each(|&sector| lookup::check_sector(region, faults, "sector_id", sector));
    let agree = spec.sector_id.zip(station_sector).is_none_or(|(given, actual)| given == actual);
    faults.require(agree, "sector_id", "is not the station's sector");
    faults.require(
        old.is_none_or(|old| old.lodging_type() == spec.kind()),
        "lodging_type",
        "cannot be changed",
    );
    Lodging {
        id,
        region_id: region.id(),
        name: spec.name.clone(),
        faction_code: spec.faction_code.clone(),
        archetype: spec.archetype.unwrap_or(Archetype::LawEnforcement),
        sector_id: station_sector.or(spec.sector_id).unwrap_or_default(),
        capacity: spec.capacity,
        amenities: spec.amenities.clone(),
        premises: match spec.kind() {
            LodgingType::Barracks => Premises::Barracks { station_id: spec.station_id.clone() },
            LodgingType::OutlawBase => Premises::OutlawBase {
                is_player_discoverable: spec.is_player_discoverable,
                discovery_requirements: spec.discovery_requirements.clone().unwrap_or_default(),
                defenses: spec.defenses.clone().unwrap_or_default(),
            },
        },
        version: old.map_or(0, |old| old.version),
    }
}

fn store_lodging(
    region: &mut Region<'_>,
    old: Option<&Lodging>,
    new: &Lodging,
    action: Action,
) -> Result<()> {
    let Lodging { id, name, capacity, .. } = new;
    let residents = if old.is_some() { region.residents(*id)? } else { 0 };
    if residents > *capacity {
        return Err(Reason::LodgingFull
            .because(format_args!("{name} would have {capacity} beds for its {residents} residents")));
    }
    let story = region.story(EventKind::LodgingChanged, format!("Lodging {name} was {action}d"));
    region.tell(Story { lodging_id: Some(*id), sector: Some(new.sector_id), ..story });
    region.put_lodging(*id, Some(new.clone()));
    bed::house_the_unhoused(region, new)?;
    if old.is_some_and(|old| old.sector_id != new.sector_id) {
        replan::replan_everyone(region)?;
    }
    Ok(())
}

/// With `force`, its residents move to other lodging where there is room.
pub fn delete_lodging(region: &mut Region<'_>, id: LodgingId, force: bool) -> Result<()> {
    let name = region.layout().lodging(id)?.name.clone();
    let residents = region.select(Want::Residents(id))?;
    let rosters: Vec<_> = region
        .layout()
        .rosters
        .values()
        .filter(|roster| roster.default_lodging_id == Some(id))
        .cloned()
        .collect();
    if !force && residents.len() + rosters.len() > 0 {
        let message =
            format_args!("{name} houses {} NPCs and {} rosters; set force", residents.len(), rosters.len());
        return Err(Reason::HasDependants.because(message));
    }
    for roster in rosters {
        roster::store_roster(region, Roster { default_lodging_id: None, ..roster }, Action::Update);
    }
    region.put_lodging(id, None);
    replan::refuse_missing_places(region)?;
    let layout = region.layout().clone();
    for npc in residents {
        let roster = npc.post().and_then(|(roster, _)| layout.rosters.get(&roster));
        let bed = roster.map(|roster| bed::find_bed(region, roster)).transpose()?.flatten();
        region.edit(npc.id, |npc| npc.lodging = bed)?;
        routine::resume(region, npc.id)?;
    }
    region.tell(Story {
        lodging_id: Some(id),
        ..region.story(EventKind::LodgingDeleted, format!("Lodging {name} was deleted"))
    });
    Ok(())
}
