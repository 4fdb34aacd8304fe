use crate::testing::*;

#[test]
fn a_call_that_does_not_fit_the_npcs_state_is_refused_and_changes_nothing() {
    let region = line(3).with(roster("marshal", 0, 1)).with(person("Sleeper", Civilian, 1));
    let officers = ["Dead", "Retired", "Busy", "Free", "Leaving"];
    let world = World::new(officers.iter().fold(region, |region, name| region.with(officer(name, 1))));
    world.kill("Dead");
    world.retire("Retired").unwrap();
    world.reassign("Leaving", "marshal").unwrap();
    let fight = world.fight("Busy");
    let before = (world.everyone(), world.events());

    assert_eq!(refusal(world.try_kill("Dead")), Reason::NpcDead);
    assert_eq!(refusal(world.decorate("Dead")), Reason::NpcDead);
    assert_eq!(refusal(world.try_kill("Retired")), Reason::NpcRetired);
    assert_eq!(refusal(world.promote("Retired", "marshal")), Reason::NpcRetired);
    assert_eq!(refusal(world.retire("Leaving")), Reason::NpcInTransit);
    assert_eq!(refusal(world.retire("Busy")), Reason::NpcEngaged);
    assert_eq!(refusal(world.reassign("Busy", "marshal")), Reason::NpcEngaged);
    assert_eq!(refusal(world.begin_combat(&["Free", "Busy"])), Reason::NpcEngaged);
    assert_eq!(refusal(world.delete("Busy")), Reason::HasDependants);
    assert_eq!(refusal(world.begin_combat(&["Free", "Sleeper"])), Reason::NpcHasNoSector);
    let both = ["Busy", "Free"].map(|name| world.id(name));
    let released = world.run(|region| rule::resolve_engagement(region, fight.id, &both));
    assert_eq!(refusal(released), Reason::NpcNotInEngagement);

    assert_eq!((world.everyone(), world.events()), before);
}
