//! Each field of a roster, set, changed and cleared, and what that does to its present members.

use crate::testing::*;

const FIRST: (&str, u32) = ("marshal", 0);

fn marshals(seats: u32) -> World {
    World::new(line(9).with(roster("marshal", seats, 1).living([spend("00:00", "24:00", Patrol)])))
}

#[test]
fn a_template_reaches_every_member_at_once_but_one_with_a_schedule_of_its_own() {
    let world = marshals(3);
    let activities = || [0, 1, 2].map(|seat| world.activity(("marshal", seat)));
    world.set_day(("marshal", 2), [all_day(Dine, 1)]);
    world.set_template("marshal", schedule([all_day(Train, 1)]));
    assert_eq!((activities(), world.offset(("marshal", 1))), ([Train, Train, Dine], 8));

    world.update_roster("marshal", |roster| roster.schedule_template = None).unwrap();
    world.go_to("01:00");
    assert_eq!(activities(), [Sleep, Patrol, Dine]);
}

#[test]
fn a_member_that_changes_seats_takes_that_seats_offset_and_later_templates() {
    let world = marshals(5);
    world.set_template("marshal", schedule([all_day(Patrol, 1)]).offset_by(-5));
    let surplus = world.id(("marshal", 4));
    world.resize("marshal", 4);
    world.kill(FIRST);
    world.tick();
    assert_eq!(world.id(FIRST), surplus);
    assert_eq!([0, 1, 2, 3].map(|seat| world.offset(("marshal", seat))), [-5, 3, 11, -5]);
    world.set_template("marshal", schedule([all_day(Train, 1)]).offset_by(-5));
    assert_eq!((world.activity(surplus), world.offset(surplus)), (Train, -5));
}

#[test]
fn a_template_reaches_a_member_who_is_respawning() {
    let world = World::new(line(2).with(roster("pirate_captain", 1, 1)));
    world.kill(("pirate_captain", 0));
    world.set_template("pirate_captain", schedule([all_day(Train, 1)]));
    world.go_to("00:15");
    assert_eq!(world.activity(("pirate_captain", 0)), Train);
}

#[test]
fn a_length_of_service_reaches_present_members_whether_set_changed_or_cleared() {
    let retirements = |terms: &[Option<&str>]| {
        let world = marshals(1);
        for term in terms {
            world.wait("45m");
            world.update_roster("marshal", |roster| roster.length_of_service = term.map(span)).unwrap();
        }
        world.go_to("03:10");
        world.times_of(EventKind::NpcRetired)
    };
    assert_eq!(retirements(&[Some("2h")]), ["02:00"]);
    assert_eq!(retirements(&[Some("2h"), Some("3h")]), ["03:00"]);
    assert_eq!(retirements(&[Some("2h"), Some("1h")]), ["01:30", "02:30"], "one who is past it goes at once");
    assert_eq!(retirements(&[Some("2h"), None]), [""; 0]);
}

#[test]
fn a_target_can_be_raised_and_cleared() {
    let world = marshals(1);
    world.resize("marshal", 3);
    assert_eq!(world.seats("marshal"), [0, 1, 2]);
    world.kill(FIRST);
    world.resize("marshal", 0);
    assert_eq!(world.seats("marshal"), [1, 2]);
}

#[test]
fn a_new_host_is_the_home_of_members_with_no_bed_and_where_recruits_appear() {
    let farmers = roster("farmer", 2, 1).living([spend("00:00", "24:00", Dine)]);
    let world = World::new(line(4).with(farmers.but(|roster| roster.default_archetype = Some(Civilian))));
    world.update_roster("farmer", |roster| roster.host_sector_id = Some(SectorId(4))).unwrap();
    world.kill(("farmer", 1));
    world.tick();
    assert_eq!(world.sector(("farmer", 1)), Some(4));
    world.go_to("00:03");
    assert_eq!(world.sector(("farmer", 0)), Some(4));
}

#[test]
fn members_move_into_a_new_lodging_as_far_as_it_has_room() {
    let world = marshals(3);
    world.write_lodging(barracks("Keep", 3, 2)).unwrap();
    world.update_roster("marshal", |roster| roster.default_lodging_id = Some("Keep".into())).unwrap();
    world.go_to("00:02");
    let homes = [0, 1, 2].map(|seat| world.sector(("marshal", seat)).unwrap());
    assert_eq!(homes.but(|homes| homes.sort()), [1, 3, 3]);
}

#[test]
fn a_title_template_reaches_members_but_for_one_with_a_title_of_its_own() {
    let world = marshals(2);
    world.update_npc(("marshal", 1), |npc| npc.title = Some("Hero".into())).unwrap();
    for (template, expected) in [("Warden {name}", "Warden"), ("Reeve", "Reeve"), ("", "Marshal")] {
        world.update_roster("marshal", |roster| roster.name_pool.title_template = template.into()).unwrap();
        assert_eq!(
            [0, 1].map(|seat| world.npc(("marshal", seat)).title.clone().unwrap()),
            [expected, "Hero"]
        );
    }
}

#[test]
fn a_name_pool_names_later_recruits_and_renames_nobody() {
    let world = marshals(1);
    let founder = world.npc(FIRST).name.clone();
    world.update_roster("marshal", |roster| roster.name_pool.names.push("Vance".into())).unwrap();
    world.resize("marshal", 2);
    assert_eq!([0, 1].map(|seat| world.npc(("marshal", seat)).name.clone()), [&*founder, "Vance"]);
}

#[test]
fn a_hop_cap_holds_for_present_members() {
    let world = marshals(1);
    for (cap, farthest) in [(Some(8), 9), (Some(0), 1), (None, 6)] {
        world.update_roster("marshal", |roster| roster.hop_cap = cap).unwrap();
        let answered = (1..=9).filter(|&sector| !world.clone().responders(offence(sector, 1)).is_empty());
        assert_eq!(answered.max(), Some(farthest));
    }
}

#[test]
fn a_replacement_delay_holds_for_seats_that_empty_afterwards() {
    let world = marshals(3);
    for (seat, delay) in [(0, Some("2h")), (1, Some("1h")), (2, None)] {
        world.update_roster("marshal", |roster| roster.replacement_delay = delay.map(span)).unwrap();
        world.kill(("marshal", seat));
    }
    world.go_to("03:00");
    assert_eq!(world.times_of(EventKind::NpcSucceeded), ["00:00", "01:00", "02:00"]);
}

#[test]
fn present_members_are_candidates_for_whatever_roster_theirs_now_promotes_to() {
    let world = World::new(line(1).with(roster("sentinel", 1, 1)).with(roster("faction_leader", 0, 1)));
    world.catch_up_to("90d 00:00");
    let leaders = world.roster("faction_leader").id.to_string();
    for (superior, promotions) in [(Some(leaders), 1), (None, 0)] {
        world.update_roster("sentinel", |roster| roster.promotes_to_roster_id = superior).unwrap();
        let trial = world.clone();
        trial.resize("faction_leader", 1);
        assert_eq!(trial.times_of(EventKind::NpcPromotionPending).len(), promotions);
    }
}

#[test]
fn a_change_that_could_not_take_effect_is_refused() {
    let world = marshals(1);
    let refused = |change: fn(&mut RosterSpec)| faulty_fields(world.update_roster("marshal", change));
    assert_eq!(refused(|roster| roster.role = "sentinel".into()), ["role"]);
    assert_eq!(refused(|roster| roster.faction_code = PIRATES.into()), ["faction_code"]);
    assert_eq!(refused(|roster| roster.default_archetype = Some(FactionPatrol)), ["default_archetype"]);
    assert_eq!(
        refused(|roster| roster.default_lodging_type = Some(LodgingType::OutlawBase)),
        ["default_lodging_type"]
    );
}
