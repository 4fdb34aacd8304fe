//! Knowing what comes: the next hop, and the forecast.

use std::collections::HashMap;

use crate::testing::*;

/// The next hop and the arrival, such as `2 at 08:01, 4 at 08:03`.
fn travel_of(seen: &Whereabouts) -> String {
    let describe = |it: Heading| {
        let (next, last) = (it.next_sector_id, it.destination_sector_id);
        format!("{next} at {}, {last} at {}", clock(it.next_hop_at), clock(it.arrives_at))
    };
    seen.heading.map(describe).unwrap_or_default()
}

fn forecast(world: &World, subject: Subject, length: &str) -> Result<Forecast> {
    world.galaxy().forecast(subject, span(length))
}

#[test]
fn travel_tells_the_next_hop_and_the_arrival_while_an_npc_is_on_its_way() {
    let world = World::new(
        line(4).but(|it| it.sectors[2] = sector(3, &[2, 4]).taking(4, "5m")).with(commuter("Ada", 1, 4)),
    );
    let told = ["07:59", "08:00", "08:01:30", "08:02", "08:07"].map(|time| {
        world.go_to(time);
        travel_of(&world.profile("Ada").whereabouts)
    });
    assert_eq!(told, ["", "2 at 08:01, 4 at 08:07", "3 at 08:02, 4 at 08:07", "4 at 08:07, 4 at 08:07", ""]);
}

#[test]
fn it_is_right_about_a_way_of_any_length() {
    let world = World::new(line(100).with(commuter("Ada", 1, 100)));
    for (time, expected) in [("08:00", "2 at 08:01, 100 at 09:39"), ("08:32", "34 at 08:33, 100 at 09:39")] {
        world.go_to(time);
        assert_eq!(travel_of(&world.profile("Ada").whereabouts), expected);
    }
}

#[test]
fn it_is_set_while_an_npc_waits_at_a_waypoint() {
    let world = World::new(line(5).with(patroller("Ada", 3, &[1, 5])));
    world.go_to("00:05");
    let told = travel_of(&world.profile("Ada").whereabouts);
    assert!(["2 at 00:13, 5 at 00:16", "4 at 00:13, 1 at 00:16"].contains(&&*told), "{told}");
}

#[test]
fn a_mirror_learns_of_a_new_destination_though_sector_and_activity_stay_the_same() {
    let day = [block("08:00", "08:02", WorkStation, 9), block("08:02", "09:00", WorkStation, 1)];
    let world = World::new(line(9).with(person("Ada", Civilian, 1).living(day)));
    world.go_to("08:00:30");
    world.link(1, 8);
    assert_eq!(travel_of(&world.moves("Ada").pop().unwrap().to), "8 at 08:01, 9 at 08:02");
}

#[test]
fn an_explanation_names_the_sector_that_the_npc_is_in_and_its_next_hop() {
    let world = World::new(line(9).with(commuter("Ada", 1, 9)));
    world.go_to("08:02");
    let said = world.explain("Ada");
    let text = format!("{} {}", said.why, said.next);
    assert!(["sector 3", "sector 4", "sector 9"].iter().all(|part| text.contains(part)), "{text}");
}

/// It has handoffs, venues chosen by rivals, an order, a lease that runs out, a respawn and a recruit.
fn busy() -> World {
    let marshals = roster("marshal", 6, 1).but(|roster| roster.replacement_delay = Some(span("3h")));
    let ada = person("Ada", Civilian, 4).but(|ada| ada.npc_social_affinity.rivals.push("Bo".into()));
    let region =
        line(9).with(station("west", 3)).with(station("east", 6)).with(ada).with(person("Bo", Civilian, 5));
    let world = World::new(region.with(marshals).with(roster("pirate_captain", 2, 9)));
    world.go_to("07:00");
    world.request(offence(3, 1));
    world.kill(("pirate_captain", 0));
    world.kill(("marshal", 1));
    world.direct("Bo", order("15:00", "16:00", Dine, 1)).unwrap();
    world
}

/// When, who, from where and to where.
type Hop = (Time, NpcId, Option<SectorId>, Option<SectorId>);

/// Every change of sector in the next two days, found by looking at everyone each minute.
fn what_follows(world: &World) -> Vec<Hop> {
    let (later, mut hops) = (world.clone(), Vec::new());
    let sectors =
        || HashMap::<_, _>::from_iter(later.everyone().iter().map(|it| (it.npc.id, it.whereabouts.sector)));
    for _ in 0..2 * 1440 {
        let before = sectors();
        later.wait("1m");
        hops.extend(
            sectors().into_iter().map(|(id, to)| (later.now(), id, before.get(&id).copied().flatten(), to)),
        );
    }
    hops.retain(|(_, _, from, to)| from != to);
    hops.but(|hops| hops.sort())
}

/// The same, as it is foretold. Steps of one NPC at one instant count as one.
fn foretold(world: &World, subject: Subject) -> Vec<Hop> {
    let Forecast { moves, until } = forecast(world, subject, "2d").unwrap();
    assert_eq!(until, at("2d 07:00"));
    let moves = moves.but(|moves| moves.sort_by_key(|step| (step.at, step.npc_id)));
    let instants = moves.chunk_by(|a, b| (a.at, a.npc_id) == (b.at, b.npc_id));
    let hops = instants
        .map(|steps| (steps[0].at, steps[0].npc_id, steps[0].from_sector, steps[steps.len() - 1].to.sector));
    hops.filter(|(_, _, from, to)| from != to).collect()
}

#[test]
fn a_forecast_is_exactly_what_follows_for_an_npc_or_a_sector_and_stores_nothing() {
    let world = busy();
    let (before, truth) = ((world.everyone(), world.events()), what_follows(&world));
    assert!(truth.len() > 500);
    for id in world.everyone().iter().map(|profile| profile.npc.id) {
        assert_eq!(
            foretold(&world, Subject::Npc(id)),
            truth.clone().but(|hops| hops.retain(|hop| hop.1 == id))
        );
    }
    let here = SectorId(3);
    let expected = truth.but(|hops| hops.retain(|hop| [hop.2, hop.3].contains(&Some(here))));
    assert_eq!(foretold(&world, Subject::Sector(here)), expected);
    assert_eq!((world.everyone(), world.events()), before);
}

#[test]
fn a_forecast_gives_each_hop_with_its_time_and_activity() {
    let world = World::new(line(3).with(commuter("Ada", 1, 3)));
    let moves = forecast(&world, Subject::Npc(world.id("Ada")), "9h").unwrap().moves;
    assert_eq!(
        Vec::from_iter(moves.iter().map(|it| format!(
            "{} {} in {}",
            clock(it.at),
            it.to.activity,
            it.to.sector.unwrap()
        ))),
        ["08:00 commute in 1", "08:01 commute in 2", "08:02 work_station in 3"]
    );
}

#[test]
fn a_forecast_looks_up_to_seven_days_ahead() {
    let (world, sector) = (World::new(line(3).with(commuter("Ada", 1, 3))), Subject::Sector(SectorId(1)));
    assert_eq!(forecast(&world, sector, "7d").unwrap().until, at("7d 00:00"));
    assert_eq!(faulty_fields(forecast(&world, sector, "7d 1s")), ["duration"]);
}

#[test]
fn its_work_is_bounded_and_it_is_whole_as_far_as_it_got() {
    let restless = block_at("00:00", "24:00", Patrol, Place::PatrolRoute(Some(route(&[1, 2]).waiting(0))));
    let world = World::new(line(2).with(roster("marshal", 300, 1).living([restless])));
    let Forecast { moves, until } = forecast(&world, Subject::Sector(SectorId(1)), "7d").unwrap();
    assert!(at("00:01") < until && until < at("7d 00:00"), "{until}");
    assert_eq!(moves.len() as i64, 300 * ((until - at("00:00")).millis() / 60_000));
}
