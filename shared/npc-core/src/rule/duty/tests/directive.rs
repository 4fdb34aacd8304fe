use crate::testing::*;

#[test]
fn an_order_outranks_the_schedule_between_its_two_times() {
    let world = World::new(line(3).with(officer("Ada", 1)));
    world.direct("Ada", order("10:00", "12:00", Dine, 3)).unwrap();
    world.go_to("11:59");
    assert_eq!(world.state("Ada"), (Some(3), Dine, OffDuty));
    world.go_to("13:00");
    assert_eq!(world.hops("Ada"), ["10:01 in 2", "10:02 in 3", "12:01 in 2", "12:02 in 1"]);
    assert_eq!(world.times_of(EventKind::DirectiveEnded), ["12:00"]);
}

#[test]
fn a_festival_gathers_a_roster_and_its_recruits_and_lets_them_go() {
    let world = World::new(line(9).with(roster("marshal", 3, 1)));
    let states = || [0, 1, 2].map(|seat| world.state(("marshal", seat)));
    world.direct_roster("marshal", order("10:00", "12:00", Socialize, 9)).unwrap();
    world.go_to("10:30");
    world.kill(("marshal", 1));
    world.go_to("11:00");
    assert_eq!(states(), [(Some(9), Socialize, OffDuty); 3]);
    world.go_to("15:30");
    assert_eq!(states().map(|(_, activity, _)| activity), [Train, Sleep, Patrol]);
}

#[test]
fn a_roster_that_is_stood_down_goes_back_and_its_recruits_stay_away() {
    let world = World::new(line(3).with(roster("marshal", 2, 1).living([all_day(Train, 1)])));
    world.direct_roster("marshal", order("00:00", "12:00", Dine, 3)).unwrap();
    world.go_to("01:00");
    world.cancel_roster_order("marshal", None);
    world.kill(("marshal", 1));
    world.go_to("01:02");
    assert_eq!([0, 1].map(|seat| world.state(("marshal", seat))), [(Some(1), Train, OffDuty); 2]);
}

#[test]
fn an_engagement_outranks_an_order_and_death_an_engagement() {
    let world = World::new(line(3).with(officer("Ada", 1)));
    let fight = world.fight("Ada");
    world.direct("Ada", order("00:00", "05:00", Socialize, 3)).unwrap();
    world.wait("10m");
    assert_eq!(world.state("Ada"), (Some(1), Engaged, Status::Engaged));
    world.resolve(&fight);
    world.wait("2m");
    assert_eq!(world.state("Ada"), (Some(3), Socialize, OffDuty));
    world.fight("Ada");
    world.kill("Ada");
    assert_eq!((world.sector("Ada"), world.status("Ada")), (None, Status::Kia));
}

#[test]
fn an_npc_that_is_stood_down_takes_up_its_schedule() {
    let world = World::new(line(3).with(officer("Ada", 1)));
    world.direct("Ada", order("00:00", "05:00", Socialize, 3)).unwrap();
    world.go_to("01:00");
    world.cancel_order("Ada", None);
    world.go_to("01:02");
    assert_eq!(world.state("Ada"), (Some(1), Patrol, OnDuty));
}

#[test]
fn an_order_needs_a_way_there_and_home_again_even_for_an_empty_roster() {
    for (from, to) in [(2, 3), (3, 2)] {
        let world = World::new(line(3).with(officer("Ada", 1)).with(roster("marshal", 0, 1)));
        world.cut(from, to);
        let dinner_in = |sector| order("00:00", "01:00", Dine, sector);
        assert_eq!(refusal(world.direct("Ada", dinner_in(3))), Reason::NoPath);
        assert_eq!(refusal(world.direct_roster("marshal", dinner_in(3))), Reason::NoPath);
        world.direct("Ada", dinner_in(2)).unwrap();
        world.direct_roster("marshal", dinner_in(2)).unwrap();
    }
}

#[test]
fn an_order_that_is_over_already_is_refused() {
    let world = World::new(line(3).with(officer("Ada", 1)));
    world.go_to("02:00");
    assert_eq!(faulty_fields(world.direct("Ada", order("01:00", "02:00", Dine, 3))), ["directive.ends_at"]);
}
