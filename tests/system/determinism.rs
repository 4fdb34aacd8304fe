//! The world at a time does not depend on how it got there.

use npc_api::ToWire;
use npc_core::{Galaxy, Pace, Span};

use crate::prelude::*;

/// Short careers, so that a day holds retirements, successors, graduations and promotions.
fn settings() -> npc_core::Settings {
    npc_core::Settings { training_period: span("3h"), seniority_period: span("5h"), ..Default::default() }
}

fn regions(extra_seats: i32) -> Vec<RegionSpec> {
    let mut regions = npcctl::demo::galaxy();
    let mut captain = roster("marshal_captain", 1, 41);
    (captain["length_of_service"], captain["replacement_delay"]) = (json!("7h"), json!("20m"));
    regions[1].rosters.extend([spelt(captain), spelt(roster("sentinel", extra_seats, 45))]);
    regions
}

fn world(regions: &[RegionSpec]) -> System {
    let system = System::start();
    system.ok(UpdateSettingsRequest { settings: settings().to_wire(), ..Default::default() });
    regions.iter().for_each(|region| drop(system.provision(region.clone())));
    system
}

fn in_memory(regions: &[RegionSpec], length: Span) -> Vec<Npc> {
    let mut galaxy = Galaxy::new(SEED, at("00:00"));
    galaxy.set_settings(settings()).unwrap();
    galaxy.apply(&[], &core::<Vec<_>, _>(&regions.to_vec())).unwrap();
    galaxy.advance(at("00:00") + length, Pace::EveryHop).unwrap();
    galaxy.profiles().unwrap().to_wire()
}

fn stepped_by_three_schedulers(regions: &[RegionSpec], step: Span, steps: i64) -> System {
    let system = world(regions);
    let tickers = [(); 3].map(|()| system.fresh_ticker());
    for _ in 0..steps {
        system.move_clock(step);
        at_once(3, |index| while !tickers[index].run_once().unwrap().regions.is_empty() {});
    }
    system
}

#[test]
fn minutes_stepped_by_three_schedulers_equal_a_jump_and_equal_memory() {
    let (regions, minutes) = (regions(0), 26 * 60);
    let (stepped, jumped) =
        (stepped_by_three_schedulers(&regions, Span::minutes(1), minutes), world(&regions));
    jumped.advance("26h");
    let expected = in_memory(&regions, Span::minutes(minutes));
    assert_eq!(stepped.npcs(), expected);
    assert_eq!(jumped.npcs(), expected);
    assert!(
        !jumped.events_like(EventKind::NpcPromoted).is_empty()
            && !jumped.events_like(EventKind::NpcGraduated).is_empty()
    );
}

/// Such a region is found through indexes, and one instant of it takes several transactions.
#[test]
fn a_region_too_large_for_one_transaction_equals_memory() {
    let regions = regions(3000);
    let system = world(&regions);
    system.jump_to("05:55");
    let tickers = [(); 2].map(|()| system.fresh_ticker());
    for _ in 0..4 {
        system.move_clock(Span::minutes(7));
        at_once(2, |index| while !tickers[index].run_once().unwrap().regions.is_empty() {});
    }
    let (actual, expected) = (system.npcs(), in_memory(&regions, span("6h 23m")));
    assert_eq!(actual.len(), expected.len());
    // One at a time, so that a failure prints one NPC and not thousands.
    actual.iter().zip(&expected).for_each(|(actual, expected)| assert_eq!(actual, expected));

    let here: Vec<_> = expected.into_iter().filter(|npc| npc.current_sector_id == Some(45)).collect();
    assert!(here.len() > 1000, "the sector should need a second page");
    assert_eq!(system.all(msg!(GetSectorPresenceRequest { sector_id: 45 }), |page| page.npcs), here);
    assert_eq!(system.all(msg!(ListNpcsRequest { sector_id: 45, page_size: 1000 }), |page| page.npcs), here);
    let squad = system
        .ok(msg!(RequestResponseRequest { sector_id: 45, faction_code: POLICE, squad_size: 40 }))
        .engagement
        .unwrap()
        .npc_ids;
    let nearest = here
        .into_iter()
        .filter(|npc| npc.status() == OnDuty && npc.faction_code == POLICE && npc.role != "marshal_captain");
    assert_eq!(squad, Vec::from_iter(nearest.map(|npc| npc.id).take(40)));
}
