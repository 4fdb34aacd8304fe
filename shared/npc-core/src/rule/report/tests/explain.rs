//! What is said about the world: explanations and headlines.

use crate::testing::*;

#[test]
fn an_explanation_names_the_block_or_the_order_and_what_comes_next() {
    let world = World::new(line(9).with(roster("marshal", 1, 1)));
    let festival = order("10:00", "12:00", Socialize, 9).but(|order| order.reason = "Founding Day".into());
    world.direct_roster("marshal", festival).unwrap();
    let explain_at = |time| {
        world.go_to(time);
        world.explain(("marshal", 0))
    };
    let before = explain_at("09:00");
    assert_eq!((before.cause, before.next_at), (Cause::Schedule, Some(at("10:00"))));
    assert!(before.next.contains("A directive sends it to socialize."), "{}", before.next);
    let during = explain_at("11:00");
    assert_eq!((during.cause, during.next_at), (Cause::Directive, Some(at("12:00"))));
    assert!(
        during.why.contains("A directive (Founding Day) sent its roster to socialize in sector 9."),
        "{}",
        during.why
    );
    let after = explain_at("15:30").why;
    assert!(after.contains("Its schedule has train from 15:00 to 17:00, in sector 1."), "{after}");
}

#[test]
fn an_explanation_gives_the_cause_of_each_state_and_when_it_ends() {
    let world = World::new(line(3).with(roster("marshal", 3, 1)).with(roster("pirate_captain", 3, 3)));
    let said = |id: NpcId| Some(world.explain(id)).map(|it| (it.cause, it.next_at.map(clock))).unwrap();
    let [outgoing, sleeper, relief] = [0, 1, 2].map(|seat| world.id(("marshal", seat)));
    let [killed, retired] = [0, 1].map(|seat| world.id(("pirate_captain", seat)));
    world.go_to("14:00");
    assert_eq!(said(relief), (Cause::Handoff, Some("14:15".into())));
    world.fight(outgoing);
    assert_eq!(said(outgoing), (Cause::Engagement, Some("15:00".into())));
    world.kill(outgoing);
    assert_eq!(
        [said(outgoing), said(relief)],
        [(Cause::Death, None), (Cause::Reroute, Some("22:00".into()))]
    );
    world.kill(killed);
    assert_eq!(said(killed), (Cause::Death, Some("14:15".into())));
    world.retire(retired).unwrap();
    assert_eq!(said(retired), (Cause::Retirement, None));
    world.reassign(sleeper, "pirate_captain").unwrap();
    assert_eq!(said(sleeper), (Cause::Reassignment, Some("15:00".into())));
}

#[test]
fn a_headline_is_one_plain_line_whatever_a_name_holds() {
    let nasty = "A\u{1b}[2J\nB\r\u{202e}C\u{2028}\u{9b}é";
    let region = line(1).with(officer(nasty, 1)).with(barracks(nasty, 1, 1));
    let world = World::new(region.but(|region| region.name = nasty.into()));
    world.request(offence(1, 1).but(|request| request.faction_code = nasty.into()));
    world.kill(nasty);
    assert_eq!(world.stories().len(), 5);
    for story in world.stories() {
        let is_plain = |character: char| matches!(character, ' '..='~' | 'é' | '\u{fffd}');
        assert!(story.headline.chars().all(is_plain) && story.headline.contains('é'), "{:?}", story.headline);
    }
}
