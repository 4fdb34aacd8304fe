//! The game's own data on an NPC.

use serde_json::{Value, json};

use crate::testing::*;

#[test]
fn a_patch_is_merged_as_rfc_7396_says() {
    let world = World::new(
        line(1).with(officer("Ada", 1).knowing(json!({"hp": 42, "bag": {"gold": 3, "keys": [1, 2]}}))),
    );
    for (patch, expected) in [
        (json!({}), json!({"hp": 42, "bag": {"gold": 3, "keys": [1, 2]}})),
        (json!({"hp": 41, "bag": {"keys": [7]}}), json!({"hp": 41, "bag": {"gold": 3, "keys": [7]}})),
        (json!({"bag": {"gold": null}, "absent": null}), json!({"hp": 41, "bag": {"keys": [7]}})),
        (json!({"hp": {"now": 1, "most": null}, "bag": "lost"}), json!({"hp": {"now": 1}, "bag": "lost"})),
        (json!({"hp": null, "bag": null}), json!({})),
    ] {
        world.patch_data("Ada", patch).unwrap();
        assert_eq!(world.data("Ada"), expected);
    }
}

#[test]
fn patches_cannot_pile_up_past_the_limit() {
    let world = World::new(line(1).with(officer("Ada", 1)));
    let half = "x".repeat(40_000);
    world.patch_data("Ada", json!({"first": half})).unwrap();
    assert_eq!(refusal(world.patch_data("Ada", json!({"second": half}))), Reason::LimitReached);
    assert_eq!(world.data("Ada"), json!({"first": half}));
}

#[test]
fn it_survives_handoff_respawn_promotion_and_reassignment_and_passes_to_nobody() {
    let world =
        World::new(line(3).with(roster("pirate_enforcer", 3, 1)).with(roster("pirate_captain", 0, 1)));
    world.apply(line_from(11, 1).with(roster("marshal", 0, 11))).unwrap();
    let rex = world.id(("pirate_enforcer", 0));
    world.patch_data(rex, json!({"hp": 42})).unwrap();
    world.go_to("14:30");
    world.kill(rex);
    world.go_to("15:00");
    world.promote(rex, "pirate_captain").unwrap();
    world.go_to("20:00");
    assert_eq!(world.npc(rex).role(), Some("pirate_captain"));
    world.reassign(rex, "marshal").unwrap();
    world.go_to("22:00");
    world.kill(rex);
    world.resize("marshal", 1);
    let everyone = world.everyone().into_iter().map(|profile| (profile.npc.id, world.data(profile.npc.id)));
    let keepers: Vec<(NpcId, Value)> = everyone.filter(|(_, data)| *data != json!({})).collect();
    assert_eq!(keepers, [(rex, json!({"hp": 42}))]);
}

#[test]
fn a_file_gives_only_the_first_value_and_an_update_leaves_it_alone() {
    let file = |title: &str, hp: i32| {
        line(1).with(officer("Ada", 1).knowing(json!({"hp": hp})).but(|ada| ada.title = Some(title.into())))
    };
    let world = World::new(file("Cadet", 100));
    world.patch_data("Ada", json!({"hp": 42})).unwrap();
    world.apply(file("Chief", 200)).unwrap();
    world.overwrite(file("Chief", 200)).unwrap();
    world.update_npc("Ada", |ada| ada.title = None).unwrap();
    assert_eq!(world.data("Ada"), json!({"hp": 42}));
}
