//! Social blocks, allies and rivals.

use std::collections::BTreeSet;

use crate::testing::*;

fn drinker(name: &str, home: i32, from: &str) -> NpcSpec {
    person(name, Civilian, home).living([block_at(from, "22:00", Socialize, Place::Social)])
}

/// Only Ada lists the others.
fn town() -> RegionSpec {
    let ada = drinker("Ada", 1, "18:00").but(|ada| {
        ada.npc_social_affinity.allies.push("Bo".into());
        ada.npc_social_affinity.rivals.push("Cy".into());
    });
    line(6).with(station("west", 2)).with(ada).with(drinker("Bo", 6, "18:30")).with(drinker("Cy", 1, "18:00"))
}

#[test]
fn a_venue_is_one_of_the_three_stations_nearest_home_else_home() {
    let venues_of = |stations: &[i32]| {
        let region =
            stations.iter().fold(line(9), |region, &id| region.with(station(&format!("inn{id}"), id)));
        let world = World::new(region.with(drinker("Ada", 1, "18:00")));
        BTreeSet::from_iter((0..60).map(|day| {
            world.go_to(&format!("{day}d 20:00"));
            world.sector("Ada").unwrap()
        }))
    };
    assert_eq!(venues_of(&[2, 4, 5, 6, 9]), [2, 4, 5].into());
    assert_eq!(venues_of(&[]), [1].into());
}

#[test]
fn allies_meet_and_rivals_do_not_though_only_one_side_lists_the_other() {
    let world = World::new(town().with(station("east", 5)));
    for day in 0..4 {
        world.go_to(&format!("{day}d 20:00"));
        let venues = ["Ada", "Bo", "Cy"].map(|name| world.sector(name).unwrap());
        assert!(venues == [2, 2, 5] || venues == [5, 5, 2], "{venues:?}");
    }
    let why = |name| world.explain(name).why;
    assert!(why("Ada").contains("It meets its ally Bo there. It avoids its rival Cy, who goes to sector"));
    assert!(why("Bo").contains("its ally Ada") && why("Cy").contains("avoids its rival Ada"));
}

#[test]
fn rivals_share_a_venue_when_there_is_no_other() {
    let world = World::new(town());
    world.go_to("20:00");
    assert_eq!(["Ada", "Bo", "Cy"].map(|name| world.sector(name)), [Some(2); 3]);
    assert!(world.explain("Cy").why.contains("cannot avoid its rival Ada"));
}

#[test]
fn avoiding_a_rival_comes_before_meeting_an_ally() {
    let ada = drinker("Ada", 1, "19:00").but(|ada| {
        ada.npc_social_affinity.allies.push("Bo".into());
        ada.npc_social_affinity.rivals.push("Cy".into());
    });
    let cy = drinker("Cy", 1, "18:30").but(|cy| cy.npc_social_affinity.allies.push("Bo".into()));
    let region = line(6).with(station("west", 2)).with(station("east", 5));
    let world = World::new(region.with(ada).with(drinker("Bo", 1, "18:00")).with(cy));
    world.go_to("20:00");
    let venues = ["Ada", "Bo", "Cy"].map(|name| world.sector(name).unwrap());
    assert!(venues == [5, 2, 2] || venues == [2, 5, 5], "{venues:?}");
}

#[test]
fn allies_who_are_applied_during_a_social_block_meet_in_it() {
    let mut region = line(5).with(station("a", 1)).with(station("b", 3)).with(station("c", 5));
    for pair in 0..8 {
        let bo = drinker(&format!("Bo{pair}"), 5, "00:00");
        let ada = drinker(&format!("Ada{pair}"), 1, "00:00");
        region = region.with(ada.but(|ada| ada.npc_social_affinity.allies.push(bo.name.clone()))).with(bo);
    }
    let world = World::new(region);
    world.go_to("00:20");
    for pair in 0..8 {
        let [ada, bo] = ["Ada", "Bo"].map(|name| world.state(&*format!("{name}{pair}")));
        assert_eq!((ada, ada.1), (bo, Socialize));
    }
}
