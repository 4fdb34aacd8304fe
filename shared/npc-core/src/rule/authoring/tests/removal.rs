//! What cannot be removed while something depends on it.

use crate::testing::*;

#[test]
fn a_sector_that_a_schedule_roster_home_lodging_or_engagement_names_cannot_be_removed() {
    let farmers = roster("farmer", 0, 3).but(|roster| roster.default_archetype = Some(Civilian));
    let world =
        World::new(all_linked(7).with(commuter("Ada", 1, 2)).with(farmers).with(barracks("Keep", 4, 1)));
    world.request(offence(5, 1));
    world.direct("Ada", order("05:00", "06:00", Dine, 6)).unwrap();
    let remove = |sector| world.edit_map(|edit| edit.remove_sector_ids = ids(&[sector]));
    for (sector, user) in [(1, "Ada"), (2, "Ada"), (3, "farmer"), (4, "Keep"), (5, "engagement"), (6, "Ada")]
    {
        let error = remove(sector).unwrap_err();
        assert!(error.reason() == Reason::InUse && error.to_string().contains(user), "{sector}: {error}");
    }
    remove(7).unwrap();
}

#[test]
fn a_station_or_lodging_that_a_schedule_names_cannot_be_removed() {
    let day = [
        block_at("08:00", "09:00", Dine, at_station("bar")),
        block_at("09:00", "10:00", Train, at_lodging("Keep")),
    ];
    let region = line(2).with(station("bar", 2)).with(barracks("Keep", 2, 1));
    let world = World::new(region.with(person("Ada", Civilian, 1).living(day)));
    let keep = world.lodging("Keep").id;
    let remove_station = || world.edit_map(|edit| edit.remove_station_ids.push("bar".into()));
    let remove_lodging = || world.run(|region| rule::delete_lodging(region, keep, true));
    assert_eq!([refusal(remove_station()), refusal(remove_lodging())], [Reason::InUse; 2]);
    world.set_day("Ada", []);
    remove_station().and(remove_lodging()).unwrap();
}

#[test]
fn deleting_what_has_dependants_needs_force() {
    let world = World::new(line(3).with(roster("marshal", 2, 1)).with(roster("pirate_captain", 1, 3)));
    let marshals = world.roster("marshal");
    let lodging =
        |force| world.run(|region| rule::delete_lodging(region, marshals.default_lodging_id.unwrap(), force));
    let roster = |force| world.run(|region| rule::delete_roster(region, marshals.id, force));
    let region = |force| world.run(|region| rule::delete_region(region, force));
    assert_eq!([lodging(false), roster(false), region(false)].map(refusal), [Reason::HasDependants; 3]);
    lodging(true).unwrap();
    assert_eq!([0, 1].map(|seat| world.bed(("marshal", seat))), [None, None]);
    roster(true).unwrap();
    assert_eq!(world.everyone().len(), 1);
    region(true).unwrap();
    assert_eq!((world.everyone(), world.rosters(), world.lodgings()), (vec![], vec![], vec![]));
}
