//! An NPC under several orders, and one that is held where it is.

use crate::testing::*;

fn ada() -> World {
    World::new(line(3).with(officer("Ada", 1)))
}

fn marshal() -> World {
    World::new(line(3).with(roster("marshal", 1, 1).living([all_day(Patrol, 1)])))
}

const MARSHAL: (&str, u32) = ("marshal", 0);

fn activities<const N: usize>(world: &World, who: impl Who, times: [&str; N]) -> [Activity; N] {
    times.map(|time| {
        world.go_to(time);
        world.activity(who)
    })
}

#[test]
fn orders_for_different_times_are_all_kept() {
    let world = ada();
    world.direct("Ada", order("00:00", "01:00", Dine, 1)).unwrap();
    world.direct("Ada", order("01:00", "02:00", Train, 1)).unwrap();
    assert_eq!(activities(&world, "Ada", ["00:30", "01:00", "02:00"]), [Dine, Train, Patrol]);
}

#[test]
fn the_highest_priority_is_in_force_and_among_equals_the_last_given_and_then_the_next_resumes() {
    let world = ada();
    world.direct("Ada", order("02:00", "03:00", Raid, 1).ranked(5)).unwrap();
    world.direct("Ada", order("00:00", "06:00", Dine, 1)).unwrap();
    world.direct("Ada", order("01:00", "04:00", Train, 1)).unwrap();
    world.direct("Ada", order("00:00", "07:00", Survey, 1).ranked(-1)).unwrap();
    assert_eq!(
        activities(&world, "Ada", ["00:00", "01:00", "02:00", "03:00", "04:00", "06:00", "07:00"]),
        [Dine, Train, Raid, Train, Dine, Survey, Patrol]
    );
}

#[test]
fn among_equals_the_last_given_wins_though_it_started_first() {
    let world = ada();
    world.direct("Ada", order("01:00", "03:00", Dine, 1)).unwrap();
    world.direct("Ada", order("00:00", "02:00", Train, 1)).unwrap();
    assert_eq!(activities(&world, "Ada", ["01:30", "02:00"]), [Train, Dine]);
}

#[test]
fn a_member_rejoins_its_rosters_fair_after_an_errand() {
    let world = marshal();
    world.direct_roster("marshal", order("00:00", "06:00", Socialize, 3)).unwrap();
    world.go_to("01:00");
    assert_eq!(world.direct(MARSHAL, order("01:00", "01:10", Dine, 2)).unwrap(), 0);
    world.go_to("05:00");
    assert_eq!(world.hops(MARSHAL), ["00:01 in 2", "00:02 in 3", "01:01 in 2", "01:11 in 3"]);
}

#[test]
fn a_rosters_order_and_a_members_own_are_ranked_together() {
    let world = marshal();
    world.direct(MARSHAL, order("00:00", "04:00", Dine, 1)).unwrap();
    world.direct(MARSHAL, order("02:00", "03:00", Raid, 1).ranked(1)).unwrap();
    world.direct_roster("marshal", order("01:00", "03:30", Train, 1)).unwrap();
    assert_eq!(
        activities(&world, MARSHAL, ["00:30", "01:00", "02:00", "03:00", "03:30"]),
        [Dine, Train, Raid, Train, Dine]
    );
}

#[test]
fn a_recruit_is_under_all_of_its_rosters_orders() {
    let world = marshal();
    world.direct_roster("marshal", order("00:00", "02:00", Dine, 1)).unwrap();
    world.direct_roster("marshal", order("03:00", "04:00", Train, 1)).unwrap();
    world.kill(MARSHAL);
    assert_eq!(activities(&world, MARSHAL, ["01:00", "02:00", "03:00"]), [Dine, Patrol, Train]);
}

#[test]
fn an_order_replaces_the_one_with_its_key_whatever_their_times_and_priorities() {
    let world = ada();
    world.direct("Ada", order("00:00", "06:00", Dine, 1).keyed("quest").ranked(9)).unwrap();
    assert_eq!(world.direct("Ada", order("05:00", "07:00", Raid, 1).keyed("other")).unwrap(), 0);
    assert_eq!(world.direct("Ada", order("01:00", "02:00", Train, 1).keyed("quest")).unwrap(), 1);
    assert_eq!(
        activities(&world, "Ada", ["00:00", "01:00", "02:00", "05:00"]),
        [Patrol, Train, Patrol, Raid]
    );
}

#[test]
fn an_order_with_no_key_replaces_only_keyless_ones_that_it_would_hide_for_good() {
    let replaced = |old: DirectiveSpec, new: DirectiveSpec| {
        let world = ada();
        world.direct("Ada", old).unwrap();
        world.go_to("01:00");
        let count = world.direct("Ada", new).unwrap();
        assert_eq!(world.orders("Ada").len(), 2 - count);
        count
    };
    let between = |starts, ends| order(starts, ends, Dine, 1);
    assert_eq!(replaced(between("02:00", "03:00"), between("02:00", "03:00")), 1);
    assert_eq!(replaced(between("02:00", "03:00"), between("01:00", "04:00").ranked(1)), 1);
    assert_eq!(replaced(between("00:00", "03:00"), between("01:00", "03:00")), 1, "only what remains counts");
    assert_eq!(replaced(between("02:00", "03:00"), between("02:01", "04:00")), 0);
    assert_eq!(replaced(between("02:00", "03:00"), between("01:00", "02:59")), 0);
    assert_eq!(replaced(between("02:00", "03:00").ranked(1), between("01:00", "04:00")), 0);
    assert_eq!(replaced(between("02:00", "03:00").keyed("a"), between("01:00", "04:00")), 0);
    assert_eq!(replaced(between("02:00", "03:00"), between("01:00", "04:00").keyed("a")), 0);
}

#[test]
fn an_npc_holds_32_of_its_own_and_its_rosters_on_top() {
    let world = marshal();
    let numbered = |number: u32| order("01:00", "02:00", Dine, 1).keyed(&number.to_string());
    world.direct_roster("marshal", numbered(100)).unwrap();
    for number in 0..32 {
        world.direct(MARSHAL, numbered(number)).unwrap();
    }
    assert_eq!(refusal(world.direct(MARSHAL, numbered(32))), Reason::LimitReached);
    assert_eq!(world.direct(MARSHAL, numbered(31)).unwrap(), 1);
    world.direct_roster("marshal", numbered(101)).unwrap();
    assert_eq!(world.orders(MARSHAL).len(), 34);
}

#[test]
fn clearing_takes_one_key_or_all_that_are_that_npcs_or_that_rosters_own() {
    let world = marshal();
    let keyed = |key| order("00:00", "02:00", Dine, 1).keyed(key);
    for key in ["a", "b", "shared"] {
        world.direct(MARSHAL, keyed(key)).unwrap();
    }
    for key in ["x", "y", "shared"] {
        world.direct_roster("marshal", keyed(key)).unwrap();
    }
    world.cancel_order(MARSHAL, Some("a"));
    world.cancel_roster_order("marshal", Some("shared"));
    assert_eq!(world.orders(MARSHAL), ["b", "shared", "x", "y"]);
    let other = world.clone();
    world.cancel_order(MARSHAL, None);
    assert_eq!(world.orders(MARSHAL), ["x", "y"]);
    other.cancel_roster_order("marshal", None);
    assert_eq!(other.orders(MARSHAL), ["b", "shared"]);
}

#[test]
fn the_order_that_is_shown_is_the_one_in_force_else_the_next() {
    let world = ada();
    world.direct("Ada", order("01:00", "02:00", Dine, 1).keyed("soon")).unwrap();
    world.direct("Ada", order("03:00", "04:00", Dine, 1).keyed("late").ranked(9)).unwrap();
    let shown = ["00:00", "01:30", "02:30", "04:00"].map(|time| {
        world.go_to(time);
        world.npc("Ada").leading_directive().and_then(|order| order.key.clone()).unwrap_or_default()
    });
    assert_eq!(shown, ["soon", "soon", "late", ""]);
}

#[test]
fn a_duration_counts_from_the_start_and_a_label_shows_while_the_order_is_in_force() {
    let world = ada();
    world.go_to("01:00");
    world.direct("Ada", errand("30m", Dine, 1).but(|it| it.label = Some("lunch".into()))).unwrap();
    world.direct("Ada", errand("1h", Train, 1).starting("05:00")).unwrap();
    assert_eq!(world.label("Ada"), "lunch");
    assert_eq!(
        activities(&world, "Ada", ["01:29", "01:30", "05:59", "06:00"]),
        [Dine, Patrol, Train, Patrol]
    );
    assert_eq!(world.label("Ada"), "");
}

#[test]
fn a_reserved_order_keeps_an_npc_from_being_dispatched_while_it_is_in_force() {
    let world = ada();
    world.direct("Ada", order("01:00", "02:00", Patrol, 1).but(|it| it.reserved = true)).unwrap();
    world.direct("Ada", order("02:00", "03:00", Patrol, 1)).unwrap();
    let sent = ["00:30", "01:30", "02:30"].map(|time| {
        world.go_to(time);
        world.clone().responders(offence(1, 1)).len()
    });
    assert_eq!(sent, [1, 0, 1]);
}

#[test]
fn an_npc_that_is_respawning_or_in_transit_takes_orders_and_follows_them_on_its_return() {
    let region =
        line(3).with(roster("marshal", 0, 1)).with(officer("Ada", 1)).with(person("Rex", HostileRaider, 1));
    let world = World::new(region);
    world.kill("Rex");
    world.reassign("Ada", "marshal").unwrap();
    world.direct("Rex", order("01:00", "02:00", Socialize, 3)).unwrap();
    world.direct("Ada", order("00:00", "02:00", Socialize, 3)).unwrap();
    assert_eq!([world.status("Rex"), world.status("Ada")], [Respawning, Status::Reassigned]);
    world.go_to("01:02");
    assert_eq!([world.state("Rex"), world.state("Ada")], [(Some(3), Socialize, OffDuty); 2]);
}

#[test]
fn one_who_is_dead_for_good_takes_no_order() {
    let world = ada();
    world.kill("Ada");
    assert_eq!(refusal(world.direct("Ada", order("01:00", "02:00", Dine, 1))), Reason::NpcDead);
}

#[test]
fn a_conversation_stops_a_patrol_on_duty_and_then_it_goes_on_and_attends_its_feast() {
    let world = World::new(all_linked(13).with(patroller("Ada", 13, &Vec::from_iter(1..=12))));
    world.direct("Ada", order("20:00", "22:00", Dine, 13)).unwrap();
    world.go_to("10:00");
    world.go_until_in("Ada", 6);
    world.wait("10m");
    world.direct("Ada", hold("2m")).unwrap();
    world.wait("119s");
    assert_eq!(world.state("Ada"), (Some(6), Patrol, OnDuty));
    assert_eq!(world.next_sectors("Ada", 2), [7, 8]);
    world.go_to("20:01");
    assert_eq!(world.state("Ada"), (Some(13), Dine, OffDuty));
}

#[test]
fn a_hold_keeps_the_activity_and_status_that_the_npc_has_unless_it_names_an_activity() {
    let held_at = |time, hold: DirectiveSpec| {
        let world = World::new(line(4).with(commuter("Ada", 1, 4)));
        world.go_to(time);
        world.direct("Ada", hold).unwrap();
        world.wait("9m");
        world.state("Ada")
    };
    assert_eq!(held_at("08:01", hold("10m")), (Some(2), Commute, OnDuty));
    assert_eq!(held_at("12:01", hold("10m")), (Some(3), Commute, OffDuty));
    assert_eq!(held_at("11:55", hold("10m")), (Some(4), WorkStation, OnDuty), "even past the block's end");
    assert_eq!(held_at("08:01", hold("10m").but(|it| it.activity = Some(Dine))), (Some(2), Dine, OffDuty));
}

#[test]
fn a_hold_that_starts_later_is_wherever_the_npc_is_then() {
    let world = World::new(line(4).with(commuter("Ada", 1, 4)));
    world.direct("Ada", hold("2h").starting("11:00")).unwrap();
    world.go_to("12:30");
    assert_eq!(world.state("Ada"), (Some(4), WorkStation, OnDuty));
}
