//! What a change to a lodging does to those who live there, or could.

use crate::testing::*;

/// Two marshals who stay at home, and a keep with one bed.
fn crowded() -> World {
    let marshals = roster("marshal", 2, 1).living([spend("00:00", "24:00", Dine)]);
    let marshals = marshals.but(|roster| roster.default_lodging_id = Some("Keep".into()));
    World::new(line(5).with(station("dock", 4)).with(barracks("Keep", 2, 1)).with(marshals))
}

fn homes_after(world: &World, lodging: LodgingSpec) -> [i32; 2] {
    world.write_lodging(lodging).unwrap();
    world.wait("5m");
    [0, 1].map(|seat| world.sector(("marshal", seat)).unwrap())
}

#[test]
fn residents_follow_a_lodging_that_moves() {
    let world = crowded();
    let docked =
        barracks("Keep", 4, 1).but(|keep| (keep.sector_id, keep.station_id) = (None, Some("dock".into())));
    assert_eq!(homes_after(&world, barracks("Keep", 3, 1)), [3, 1]);
    assert_eq!(homes_after(&world, docked), [4, 1]);
    assert_eq!(homes_after(&world, barracks("Keep", 5, 1)), [5, 1]);
}

#[test]
fn a_bed_that_is_added_goes_to_a_member_with_none() {
    assert_eq!(homes_after(&crowded(), barracks("Keep", 2, 2)), [2, 2]);
    assert_eq!(homes_after(&crowded(), barracks("Annex", 3, 1)), [2, 3]);
}

#[test]
fn a_lodging_that_passes_to_their_faction_takes_in_members_with_no_bed() {
    let world = crowded();
    assert_eq!(
        homes_after(&world, barracks("Annex", 3, 1).but(|annex| annex.faction_code = PIRATES.into())),
        [2, 1]
    );
    assert_eq!(homes_after(&world, barracks("Annex", 3, 1)), [2, 3]);
}

#[test]
fn it_cannot_shrink_below_its_residents_or_change_its_kind() {
    let world = crowded();
    assert_eq!(refusal(world.write_lodging(barracks("Keep", 2, 0))), Reason::LodgingFull);
    let base = barracks("Keep", 2, 1).but(|keep| keep.archetype = Some(HostileRaider));
    assert_eq!(faulty_fields(world.write_lodging(base)), ["lodging_type"]);
}
