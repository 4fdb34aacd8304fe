use crate::testing::*;

const CAPTAIN: (&str, u32) = ("marshal_captain", 0);

/// Its marshals are senior after a day.
fn precinct() -> World {
    let world = World::empty(7);
    world.change_settings(|settings| settings.seniority_period = span("1d"));
    let captain = roster("marshal_captain", 1, 1).living([all_day(Train, 6)]);
    let captain = captain.but(|roster| roster.default_lodging_id = Some("Villa".into()));
    world.apply(line(6).with(barracks("Villa", 2, 2)).with(roster("marshal", 4, 1)).with(captain)).unwrap();
    world
}

fn retire_the_captain(world: &World) -> NpcId {
    let id = world.id(CAPTAIN);
    world.retire(id).unwrap();
    world.tick();
    id
}

fn pending(world: &World) -> Vec<NpcId> {
    let npcs = world.everyone().into_iter().map(|profile| profile.npc);
    npcs.filter(|npc| npc.career.promotion.is_some()).map(|npc| npc.id).collect()
}

#[test]
fn with_no_senior_candidate_a_vacancy_goes_to_a_recruit() {
    let world = precinct();
    world.decorate(("marshal", 0)).unwrap();
    let retired = retire_the_captain(&world);
    assert_eq!((world.npc(CAPTAIN).stage(), world.npc(CAPTAIN).mentor_id), (Stage::Recruit, Some(retired)));
}

#[test]
fn the_most_medals_come_first_and_then_the_longest_service() {
    let world = precinct();
    world.go_to("01:00");
    for seat in [0, 1, 3] {
        world.retire(("marshal", seat)).unwrap();
    }
    world.go_to("2d 00:00");
    let decorated = world.clone();
    decorated.decorate(("marshal", 1)).unwrap();
    for (world, seat) in [(world, 2), (decorated, 1)] {
        retire_the_captain(&world);
        assert_eq!(pending(&world), [world.id(("marshal", seat))]);
    }
}

#[test]
fn a_promotion_is_completed_at_the_next_boundary_outside_combat() {
    let world = precinct();
    let best = world.id(("marshal", 3));
    world.decorate(best).unwrap();
    world.go_to("1d 13:30");
    let retired = retire_the_captain(&world);
    world.fight(best);
    world.go_to("1d 15:10");
    assert_eq!(world.times_of(EventKind::NpcPromotionPending), ["1d 13:30"]);
    assert_eq!(world.times_of(EventKind::NpcPromoted), ["1d 15:00"], "it was in combat at 14:00");

    let captain = world.npc(CAPTAIN);
    assert_eq!(
        (captain.id, captain.title.as_deref(), captain.mentor_id),
        (best, Some("Marshal-Captain"), None)
    );
    assert_eq!((world.state(best), world.bed(best).unwrap()), ((Some(6), Train, OffDuty), "Villa".into()));
    let stints =
        captain.role_history.role_history.iter().map(|stint| (&*stint.role, &*stint.reason, stint.ended_at));
    assert_eq!(
        Vec::from_iter(stints),
        [("marshal", "founding member", Some(at("1d 15:00"))), ("marshal_captain", "promoted", None)]
    );
    assert_eq!(world.npc(retired).replaced_by_id, Some(best));
    let successor = world.npc(("marshal", 3));
    assert_eq!((successor.stage(), successor.mentor_id), (Stage::Recruit, Some(best)));
}

#[test]
fn if_the_candidate_dies_or_leaves_first_another_is_chosen() {
    let world = precinct();
    let [first, second, third] = [0, 1, 2].map(|seat| world.id(("marshal", seat)));
    for id in [first, first, first, second, second, third] {
        world.decorate(id).unwrap();
    }
    world.go_to("1d 01:00");
    retire_the_captain(&world);
    world.kill(first);
    world.tick();
    assert_eq!(pending(&world), [second]);
    world.retire(second).unwrap();
    world.tick();
    assert_eq!(pending(&world), [third]);
}

#[test]
fn a_promotion_by_request_takes_a_surplus_seat_when_none_is_vacant() {
    let world = precinct();
    let id = world.id(("marshal", 0));
    world.promote(id, "marshal_captain").unwrap();
    assert_eq!(refusal(world.promote(id, "marshal_captain")), Reason::PromotionPending);
    world.go_to("06:00");
    assert_eq!((world.id(("marshal_captain", 1)), world.seats("marshal")), (id, vec![0, 1, 2, 3]));
}
