use crate::testing::*;

#[test]
fn responders_travel_and_engage_on_arrival_or_when_the_game_confirms_it() {
    let world = World::new(line(6).with(officer("Near", 3)).with(officer("Far", 6)));
    let fight = world.request(offence(1, 2));
    assert_eq!(world.state("Near"), (Some(3), Commute, EngagedPendingArrival));
    world.go_to("00:02");
    assert_eq!(world.state("Near"), (Some(1), Engaged, Status::Engaged));
    assert_eq!(world.state("Far"), (Some(4), Commute, EngagedPendingArrival));
    world.run(|region| rule::confirm_arrival(region, fight.id, &[])).unwrap();
    assert_eq!(world.state("Far"), (Some(1), Engaged, Status::Engaged));
}

#[test]
fn a_lease_of_an_hour_frees_its_npcs() {
    let world = World::new(line(3).with(officer("Ada", 2)));
    let fight = world.fight("Ada");
    world.go_to("00:59:59");
    assert_eq!(world.status("Ada"), Status::Engaged);
    world.go_to("01:00");
    assert_eq!((world.status("Ada"), world.reread(&fight).state), (OnDuty, EngagementState::Expired));
    assert_eq!(refusal(world.extend(&fight, None)), Reason::EngagementNotActive);
}

#[test]
fn a_lease_is_extended_from_now_and_never_gets_shorter() {
    let world = World::new(line(3).with(officer("Ada", 2)));
    let fight = world.fight("Ada");
    world.go_to("00:50");
    let ends = [None, Some("1m"), Some("3h")]
        .map(|lease| clock(world.extend(&fight, lease).unwrap().due_at.unwrap()));
    assert_eq!(ends, ["01:50", "01:50", "03:50"]);
    world.go_to("05:00");
    assert_eq!(world.times_of(EventKind::EngagementExpired), ["03:50"]);
}

#[test]
fn a_released_npc_takes_up_whatever_block_is_current() {
    let day =
        [patrol("06:00", "14:00", &[2]), block("14:00", "14:10", Dine, 2), block("14:10", "16:00", Train, 2)];
    let world = World::new(line(3).with(person("Ada", LawEnforcement, 1).living(day)));
    world.go_to("13:59");
    let fight = world.fight("Ada");
    world.go_to("14:20");
    assert_eq!(world.state("Ada"), (Some(2), Engaged, Status::Engaged));
    world.resolve(&fight);
    assert_eq!(world.state("Ada"), (Some(2), Train, OffDuty));
}

#[test]
fn an_engagement_ends_when_its_last_npc_leaves() {
    let world = World::new(line(3).with(officer("Ada", 2)).with(officer("Bo", 2)));
    let fight = world.begin_combat(&["Ada", "Bo"]).unwrap();
    world.on("Ada", |region, id| rule::resolve_engagement(region, fight.id, &[id])).unwrap();
    let fight = world.reread(&fight);
    assert_eq!((fight.state, &fight.active_npc_ids[..]), (EngagementState::Active, &[world.id("Bo")][..]));
    world.kill("Bo");
    assert_eq!(world.reread(&fight).state, EngagementState::Resolved);
}
