//! The main job on two real BANG regions. Their licence keeps them out of the project, so these
//! tests are run by `make test-worlds WORLDS=folder`.

use std::collections::{BTreeSet, HashSet};

use crate::prelude::*;

const WORLDS: [&str; 2] = ["terran_space", "player_owned"];

pub fn world_file(name: &str) -> String {
    format!("{}/{name}.json", std::env::var("NPC_WORLDS").expect("NPC_WORLDS names the folder of the worlds"))
}

/// Returns the warps as the files have them, moved to the ids that the imports got.
fn import_both(system: &System) -> HashSet<(i32, i32)> {
    let mut warps = HashSet::new();
    for name in WORLDS {
        let region =
            system.npcctl(&["import", "bang", &world_file(name), "--region", name, "-o", "json"]).json();
        let id = |number: &Value| {
            (number.as_i64().unwrap() + region["first_sector_id"].as_i64().unwrap() - 1) as i32
        };
        let world: Value = serde_json::from_slice(&std::fs::read(world_file(name)).unwrap()).unwrap();
        for warp in world["warps"].as_array().unwrap() {
            let (from, to) = (id(&warp["from"]), id(&warp["to"]));
            warps.extend([(from, to)].into_iter().chain((warp["oneWay"] == false).then_some((to, from))));
        }
    }
    warps
}

#[test]
#[ignore = "needs the BANG worlds: make test-worlds"]
fn both_worlds_live_for_eight_days() {
    let system = System::start();
    let warps = import_both(&system);
    let founders = system.npcs();
    assert_eq!(
        founders
            .iter()
            .filter(|npc| npc.seat.is_some()
                && !(npc.home_barracks_id.is_empty() && npc.home_outlaw_base_id.is_empty()))
            .count(),
        179
    );
    let deleted = founders.iter().find(|npc| npc.role == "federation_marshal").unwrap();
    system.ok(msg!(DeleteNpcRequest { id: &deleted.id }));
    for hours in (4..=8 * 24).step_by(4) {
        system.walk_to(&format!("{}d {}:00", hours / 24, hours % 24));
        system.npcctl(&["check"]).ok();
    }

    let marshals: Vec<_> =
        system.rosters().into_iter().filter(|roster| roster.role == "federation_marshal").collect();
    let (mut mirror, mut activities, mut hops, events) =
        (Mirror::default(), BTreeSet::new(), 0, system.events());
    for roster in &marshals {
        let in_region: Vec<_> = events.iter().filter(|event| event.region_id == roster.region_id).collect();
        for moment in in_region.chunk_by(|a, b| a.at == b.at) {
            for event in moment {
                if let Some(hop) = event.from_sector_id.zip(event.sector_id).filter(|(from, to)| from != to) {
                    assert!(warps.contains(&hop), "{event:?}");
                    hops += 1;
                }
                activities.extend(event.movement.as_ref().map(|movement| movement.current_activity()));
                mirror.apply(Event::clone(event));
            }
            assert!(
                mirror.npcs.values().any(|npc| npc.roster_id == roster.id && npc.status() == OnDuty),
                "nobody on duty at {}",
                time(moment[0].at)
            );
        }
    }
    mirror.assert_equals(&system.npcs());
    assert!(
        marshals.len() == 2
            && hops > 10_000
            && [Patrol, Commute, Dine, Sleep].iter().all(|it| activities.contains(it)),
        "{hops} {activities:?}"
    );
    assert!(!events.iter().any(|event| event.kind() == EventKind::NpcStranded));
    let graduate = system.events_like(EventKind::NpcGraduated).remove(0).npc.unwrap();
    assert_eq!(
        (&graduate.roster_id, graduate.seat, graduate.lifecycle_stage()),
        (&deleted.roster_id, deleted.seat, NpcLifecycleStage::Active)
    );

    let jumped = System::start();
    import_both(&jumped);
    jumped.ok(msg!(DeleteNpcRequest { id: &deleted.id }));
    jumped.advance("8d");
    assert_eq!(jumped.npcs(), system.npcs());
}

#[test]
#[ignore = "needs the BANG worlds: make test-worlds"]
fn both_worlds_survive_export_and_apply() {
    let system = System::start();
    import_both(&system);
    crate::designer::assert_round_trip(&system);
}

#[test]
#[ignore = "needs the BANG worlds: make test-worlds"]
fn the_cookbooks_walk_runs_on_the_player_owned_world() {
    let system = System::start();
    import_both(&system);
    let (_scheduler, cookbook) = (system.scheduler(&[]), crate::manual::page("docs/cookbook.md"));
    let sections: Vec<_> = cookbook.split("\n## ").collect();
    let walk = sections.iter().find(|section| section.starts_with("A marshal's life")).unwrap();
    let walk = walk.replace("NAME=frontier MARSHAL=marshal", "NAME=player_owned MARSHAL=federation_marshal");
    crate::manual::run(&[sections[0], &walk].concat(), &system.registry.grpc.unwrap().to_string());
}

#[test]
#[ignore = "needs the BANG worlds: make test-worlds"]
fn a_player_hails_hires_and_flees_on_the_player_owned_world() {
    let system = System::start();
    system.npcctl(&["import", "bang", &world_file("player_owned"), "--region", "player_owned"]).ok();
    crate::story::play(&system);
}
