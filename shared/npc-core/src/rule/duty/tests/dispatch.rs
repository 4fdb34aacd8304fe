use crate::testing::*;

const NOBODY: [&str; 0] = [];

fn posted(role: &str, sector: i32) -> RosterSpec {
    roster(role, 1, sector).living([patrol("00:00", "24:00", &[sector])])
}

fn with_captain(sector: i32, size: u32) -> ResponseRequest {
    offence(sector, size).but(|request| request.include_captain = true)
}

#[test]
fn the_nearest_within_five_hops_are_sent_and_too_few_make_a_smaller_squad() {
    let region = line(14).with(officer("Six", 1)).with(officer("Five", 2));
    let world = World::new(region.with(officer("Three", 4)).with(officer("Two", 9)));
    assert_eq!(world.responders(offence(7, 2)), ["Two", "Three"]);
    assert_eq!(world.responders(offence(7, 9)), ["Five"]);
}

#[test]
fn among_equally_near_the_lowest_id_is_sent() {
    let world = World::new(line(3).with(officer("Ada", 1)).with(officer("Bo", 3)).with(officer("Cy", 3)));
    let by_id = ["Ada", "Bo", "Cy"].map(|name| world.id(name)).but(|ids| ids.sort());
    assert_eq!(world.request(offence(2, 2)).npc_ids, by_id[..2]);
}

#[test]
fn only_police_patrols_and_raiders_who_are_on_duty_and_of_the_faction_are_sent() {
    let is_sent = |npc: NpcSpec| !World::new(line(2).with(npc)).responders(offence(2, 1)).is_empty();
    let on_duty = |archetype| person("Ada", archetype, 1).living([all_day(Patrol, 1)]);
    let sent = Archetype::ALL.iter().copied().filter(|&archetype| is_sent(on_duty(archetype)));
    assert_eq!(Vec::from_iter(sent), [LawEnforcement, FactionPatrol, HostileRaider]);
    assert!(!is_sent(on_duty(LawEnforcement).living([all_day(Dine, 1)])));
    assert!(!is_sent(on_duty(LawEnforcement).but(|npc| npc.faction_code = PIRATES.into())));
}

#[test]
fn station_security_answers_only_where_it_lives_or_is_posted() {
    let guard = |name, home, post| person(name, StationSecurity, home).living([all_day(WorkStation, post)]);
    let world = World::new(line(6).with(guard("Home", 1, 1)).with(guard("Posted", 3, 6)));
    world.go_to("00:01");
    assert_eq!(world.responders(offence(4, 1)), NOBODY, "it is only passing through");
    world.go_to("00:03");
    assert_eq!(world.responders(offence(2, 1)), NOBODY);
    assert_eq!(world.responders(offence(1, 2)), ["Home"]);
    assert_eq!(world.responders(offence(6, 2)), ["Posted"]);
}

#[test]
fn a_captain_comes_only_when_asked_on_top_of_the_squad_and_from_eight_hops() {
    let world = World::new(
        line(10).with(posted("marshal_captain", 1)).with(officer("Ada", 9)).with(officer("Bo", 8)),
    );
    assert_eq!(world.responders(offence(1, 1)), NOBODY);
    assert_eq!(world.responders(with_captain(10, 1)), ["Ada"]);
    assert_eq!(world.request(with_captain(9, 1)).npc_ids, [world.id("Bo"), world.id(("marshal_captain", 0))]);
}

#[test]
fn a_pirate_captain_is_no_police_captain() {
    let world = World::new(line(2).with(posted("pirate_captain", 1)));
    let request = offence(2, 1).but(|request| request.faction_code = PIRATES.into());
    assert_eq!(world.request(request).npc_ids, [world.id(("pirate_captain", 0))]);
}

#[test]
fn range_is_counted_from_the_officer_along_one_way_warps() {
    let world = World::new(ring(10).with(officer("Downstream", 2)).with(officer("Upstream", 6)));
    assert_eq!(world.responders(offence(1, 2)), ["Upstream"]);
}

#[test]
fn nobody_is_sent_who_could_not_get_home() {
    let world = World::new(map([sector(1, &[2]), sector(2, &[])]).with(officer("Ada", 1)));
    assert_eq!(world.request(offence(2, 1)).state, EngagementState::Waiting);
}

#[test]
fn waiting_requests_are_tried_on_each_minute_oldest_first_and_expire_after_fifteen() {
    let world = World::new(line(3).with(officer("Ada", 2)));
    let fight = world.fight("Ada");
    world.go_to("00:00:20");
    let older = world.request(offence(1, 1));
    world.go_to("00:00:30");
    let younger = world.request(offence(2, 1));
    world.go_to("00:03:10");
    world.resolve(&fight);
    world.go_to("00:20");
    let (older, younger) = (world.reread(&older), world.reread(&younger));
    assert_eq!((older.dispatched_at, older.npc_ids), (Some(at("00:04")), vec![world.id("Ada")]));
    assert_eq!((younger.state, younger.ended_at), (EngagementState::Expired, Some(at("00:15:30"))));
    assert_eq!(world.times_of(EventKind::EngagementExpired), ["00:15:30"]);
}
