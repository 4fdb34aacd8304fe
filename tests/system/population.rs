//! Provisioning, seats, names, lodging and ships.

use std::collections::BTreeSet;

use crate::prelude::*;

fn resize(system: &System, role: &str, target_count: i32) {
    system.ok(msg!(UpdateRosterRequest {
        roster: msg!(Roster { id: system.roster(role).id, target_count: target_count }),
        update_mask: mask(&["target_count"])
    }));
    system.tick();
}

#[test]
fn the_presets_are_the_models_launch_table() {
    let table = [
        ("central_nexus", vec![("sentinel", 24), ("sentinel_captain", 4)]),
        (
            "player_owned",
            vec![("enforcer", 5), ("marshal", 8), ("marshal_captain", 1), ("pirate_captain", 2)],
        ),
        ("terran_space", vec![("cabal_lieutenant", 1), ("marshal", 12), ("marshal_captain", 2)]),
    ];
    let system = System::start();
    for ((preset, expected), first) in table.into_iter().zip([1, 11, 21]) {
        let region = system.provision(line_from(first, 5, json!({"preset": preset})));
        let mut rosters = system.all(msg!(ListRostersRequest { region_id: region.id }), |page| page.rosters);
        rosters.sort_by(|a, b| a.role.cmp(&b.role));
        assert_eq!(
            Vec::from_iter(rosters.iter().map(|roster| (roster.role.as_str(), roster.seats_held))),
            expected
        );
        assert!(rosters.iter().all(|roster| roster.unhoused_count == 0));
    }
    assert_eq!(system.roster("enforcer").promotes_to_roster_id, system.roster("pirate_captain").id);
    assert!(system.npcs().iter().all(|npc| npc.lifecycle_stage() == NpcLifecycleStage::Active));
    let asleep = system.npcs().iter().filter(|npc| npc.current_sector_id.is_none()).count() as i32;
    assert_eq!(
        system.lodgings().iter().fold((0, 0), |(all, home), lodging| (
            all + lodging.resident_count,
            home + lodging.occupant_count
        )),
        (59, asleep)
    );
}

#[test]
fn a_region_provisioned_twice_at_once_has_one_set_of_rosters() {
    let system = System::start();
    let (_second, other) = system.another_registry(&[]);
    let request = msg!(ProvisionRegionRequest {
        region: line(5, json!({"preset": "player_owned"})),
        renumber_sectors: true
    });
    let answers = at_once(6, |index| [&system.api, &other][index % 2].ok(request.clone()));
    assert_eq!(answers.iter().filter(|answer| answer.created).count(), 1);
    assert_eq!((system.rosters().len(), system.npcs().len()), (4, 16));
    assert_eq!(
        system.refused(msg!(ProvisionRegionRequest { region: line(6, json!({})) })),
        Reason::AlreadyExists
    );
    assert_eq!(
        system.refused(msg!(ProvisionRegionRequest { region: line_from(5, 3, json!({})) })),
        Reason::AlreadyExists
    );
}

#[test]
fn a_region_with_one_bad_part_is_not_provisioned_at_all() {
    let system = System::start();
    let region = line(
        3,
        json!({"rosters": [roster("marshal", 3, 1), roster("sentinel", 3, 9)], "npcs": [officer("Ada", 8)]}),
    );
    let fields = system.faulty_fields(msg!(ProvisionRegionRequest { region: region }));
    assert!(
        fields.contains(&"region.rosters[1].host_sector_id".into())
            && fields.contains(&"region.npcs[0].home_sector_id".into()),
        "{fields:?}"
    );
    assert_eq!((system.ok(GetStatusRequest {}).regions, system.events()), (0, vec![]));
    let huge = line(3, json!({"rosters": [roster("marshal", 60_000, 1), roster("sentinel", 60_000, 1)]}));
    assert_eq!(system.faulty_fields(msg!(ProvisionRegionRequest { region: huge })), ["region.rosters"]);
}

#[test]
fn two_spawns_race_for_the_last_bed_and_one_gets_it() {
    let lodging = json!({"name": "Bunkhouse", "faction_code": POLICE, "archetype": "LAW_ENFORCEMENT", "sector_id": 1, "capacity": 2});
    let mut resident = officer("Resident", 1);
    resident["home_barracks_id"] = json!("Bunkhouse");
    let (system, region) = System::with(line(3, json!({"lodgings": [lodging], "npcs": [resident]})));
    let (_second, other) = system.another_registry(&[]);
    let npc = Npc {
        archetype: NpcArchetype::LawEnforcement.into(),
        home_barracks_id: "Bunkhouse".into(),
        ..civilian("Hopeful", &region)
    };
    let answers = at_once(4, |index| {
        [&system.api, &other][index % 2].call(msg!(CreateNpcRequest { npc: npc.clone() }))
    });
    let refusals: Vec<_> =
        answers.iter().filter_map(|answer| npc_api::reason_of(answer.as_ref().err()?)).collect();
    assert_eq!(refusals, [Reason::LodgingFull; 3]);
    let bunkhouse = system.lodgings().remove(0);
    assert_eq!((bunkhouse.resident_count, &system.named("Resident").home_barracks_id), (2, &bunkhouse.id));
    assert_eq!(
        system
            .refused(msg!(UpdateLodgingRequest { lodging: msg!(Lodging { id: bunkhouse.id, capacity: 1 }) })),
        Reason::LodgingFull
    );
}

#[test]
fn a_full_lodging_overflows_into_another_and_then_is_reported() {
    let annex = json!({"name": "Annex", "faction_code": POLICE, "archetype": "LAW_ENFORCEMENT", "sector_id": 2, "capacity": 1});
    let (system, _) =
        System::with(line(3, json!({"lodgings": [annex], "rosters": [roster("marshal", 2, 1)]})));
    resize(&system, "marshal", 4);
    let annex = system.lodgings().into_iter().find(|lodging| lodging.name == "Annex").unwrap();
    assert_eq!([2, 3].map(|seat| system.seated("marshal", seat).home_barracks_id), [annex.id, String::new()]);
    assert_eq!(
        Vec::from_iter(system.events_like(EventKind::NpcSpawned).iter().map(|event| event.unhoused)),
        [false, false, false, true]
    );
    assert_eq!(system.roster("marshal").unhoused_count, 1);
}

#[test]
fn names_come_from_the_pool_first_and_never_repeat() {
    let mut marshals = roster("marshal", 400, 1);
    marshals["name_pool"] = json!({"names": ["Marshal Vance", "Marshal Vance"], "first_names": ["Ada", "Bo"], "surnames": ["Kim", "Lee"]});
    let mut captain = roster("marshal_captain", 1, 2);
    captain["name_pool"] = json!(["Only One"]);
    let (system, _) = System::with(line(3, json!({"rosters": [marshals, captain]})));
    let names: BTreeSet<_> = system.npcs().into_iter().map(|npc| npc.name).collect();
    assert_eq!(names.len(), 401);
    assert!(
        ["Marshal Vance", "Ada Kim", "Ada Lee", "Bo Kim", "Bo Lee"].iter().all(|name| names.contains(*name))
    );
    assert_eq!(
        [system.named("Marshal Vance").display_name, system.named("Bo Lee").display_name],
        ["Marshal Vance", "Marshal Bo Lee"]
    );
    system.ok(msg!(DeleteNpcRequest { id: system.named("Only One").id }));
    system.tick();
    assert_ne!(system.seated("marshal_captain", 0).name, "Only One");
}

#[test]
fn one_pilot_to_a_ship_and_one_ship_to_a_pilot() {
    let (system, _) = System::with(line(2, json!({"npcs": [officer("Ada", 1)]})));
    system.provision(line_from(11, 2, json!({"npcs": [officer("Bo", 11)]})));
    let (pilots, ship) = (["Ada", "Bo"].map(|name| system.named(name).id), new_id());
    let assign = |npc: &str, ship: &str, hull: HullClass| {
        msg!(AssignShipRequest { npc_id: npc, ship_id: ship, hull_class: hull })
    };
    assert_eq!(system.refused(assign(&pilots[0], &ship, HullClass::Merchant)), Reason::ShipMismatch);
    let answers = at_once(2, |index| system.call(assign(&pilots[index], &ship, HullClass::NpcOnly)));
    let winner = answers.iter().position(Result::is_ok).unwrap();
    assert_eq!(npc_api::reason_of(answers[1 - winner].as_ref().unwrap_err()), Some(Reason::ShipTaken));
    assert_eq!(system.refused(assign(&pilots[winner], &new_id(), HullClass::NpcOnly)), Reason::ShipTaken);

    let pilot = system.ok(msg!(ReportShipDestroyedRequest { ship_id: &ship })).npc.unwrap();
    assert_eq!(
        (pilot.id.as_str(), pilot.ship_id.as_str(), pilot.status()),
        (pilots[winner].as_str(), "", OnDuty)
    );
    assert!(system.events_like(EventKind::ShipLost)[0].ship_needed);
}

#[test]
fn deleting_what_has_dependants_needs_force() {
    let (system, region) =
        System::with(line(3, json!({"rosters": [roster("marshal", 2, 1), roster("pirate_captain", 1, 3)]})));
    let marshals = system.roster("marshal");
    assert_eq!(system.refused(msg!(DeleteRegionRequest { id: &region.id })), Reason::HasDependants);
    assert_eq!(system.refused(msg!(DeleteRosterRequest { id: &marshals.id })), Reason::HasDependants);
    assert_eq!(
        system.refused(msg!(DeleteLodgingRequest { id: &marshals.default_lodging_id })),
        Reason::HasDependants
    );
    assert_eq!(system.npcs().len(), 3);
    system.ok(msg!(DeleteLodgingRequest { id: &marshals.default_lodging_id, force: true }));
    assert_eq!(system.roster("marshal").unhoused_count, 2);
    system.ok(msg!(DeleteRosterRequest { id: &marshals.id, force: true }));
    assert_eq!(system.npcs().len(), 1);
    system.ok(msg!(DeleteRegionRequest { id: &region.id, force: true }));
    assert_eq!((system.npcs(), system.rosters(), system.lodgings()), (vec![], vec![], vec![]));
    assert_eq!(system.refused(msg!(GetSectorPresenceRequest { sector_id: 1 })), Reason::NotFound);
}

#[test]
fn the_checker_finds_what_is_broken_behind_its_back() {
    for (damage, invariant) in [
        ("UPDATE npc_barracks SET capacity = 1; UPDATE regions SET layout_stamp = 1", "lodging"),
        ("DELETE FROM npc_vacancies", "seats"),
        ("DELETE FROM npc_death_log", "death_log"),
        ("UPDATE npc_characters SET primary_of_shift = NULL", "one_primary"),
        ("UPDATE regions SET next_due_at = NULL", "liveness"),
        ("UPDATE npc_positions SET current_sector_id = 99 WHERE current_sector_id IS NOT NULL", "readable"),
        ("DELETE FROM engagements", "one_engagement"),
        (
            "UPDATE npc_characters a SET mentor_id = b.id FROM npc_characters b WHERE a.seat + b.seat = 3",
            "succession",
        ),
    ] {
        let (mut system, _) = System::with(line(3, json!({"rosters": [roster("marshal", 3, 1)]})));
        system.kill(&system.seated("marshal", 0).id);
        system.fight(&system.seated("marshal", 1).id);
        assert_eq!(system.violations(), []);
        system.sql().run(damage);
        let found: BTreeSet<_> =
            system.violations().into_iter().map(|violation| violation.invariant).collect();
        assert_eq!(found, [invariant.to_owned()].into(), "{damage}");
        system.expects_damage = true;
    }
}

#[test]
fn a_resident_who_sleeps_elsewhere_is_no_occupant() {
    let sleeper = |name, sector| {
        let mut npc = person(name, "LAW_ENFORCEMENT", 1, json!([block("00:00", "08:00", "sleep", sector)]));
        npc["home_barracks_id"] = json!("Keep");
        npc
    };
    let keep = json!({"name": "Keep", "faction_code": POLICE, "archetype": "LAW_ENFORCEMENT", "sector_id": 1, "capacity": 2});
    let (system, _) =
        System::with(line(3, json!({"lodgings": [keep], "npcs": [sleeper("Ada", 1), sleeper("Bo", 3)]})));
    system.jump_to("04:00");
    assert!(system.npcs().iter().all(|npc| state(npc) == (None, Sleep, OffDuty)));
    let keep = system.lodgings().remove(0);
    assert_eq!((keep.resident_count, keep.occupant_count), (2, 1));
}

#[test]
fn a_damaged_roster_is_overwritten_only_by_an_update_of_it() {
    let (system, _) = System::with(line(3, json!({"rosters": [roster("marshal", 1, 1)]})));
    let id = system.roster("marshal").id;
    system.sql().run("UPDATE npc_rosters SET name_pool = '7'; UPDATE regions SET layout_stamp = 1");
    let order = msg!(SetDirectiveRequest {
        roster_id: &id,
        directive: msg!(Directive { activity: Dine, duration: duration("1h") })
    });
    assert_eq!(system.refused(order.clone()), Reason::RosterDamaged);
    assert_eq!(system.violations().len(), 1);
    system.ok(msg!(UpdateRosterRequest { roster: msg!(Roster { id: &id }) }));
    system.ok(order);
}

#[test]
fn thousands_of_rosters_may_promote_into_each_other() {
    let ladder = |host| [roster("marshal", 0, host), roster("marshal_captain", 0, host)];
    let (system, _) =
        System::with(line(2600, json!({"rosters": Vec::from_iter((1..=2600).flat_map(ladder))})));
    assert_eq!(system.sql().number("SELECT count(promotes_to_roster_id) FROM npc_rosters"), 2600);
}

#[test]
fn a_map_with_gaps_comes_back_whole_and_another_region_may_fill_them() {
    let system = System::start();
    let ring = |name: &str, ids: &[i32]| {
        let sector = |(at, id): (usize, &i32)| Sector {
            sector_id: *id,
            warps: vec![ids[(at + 1) % ids.len()]],
            ..Default::default()
        };
        msg!(RegionSpec { name: name, sectors: Vec::from_iter(ids.iter().enumerate().map(sector)) })
    };
    let ids = Vec::from_iter((1..=200).chain(202..=300).chain([i32::MAX - 1, i32::MAX]));
    let region = system.provision(ring("gappy", &ids));
    let (_registry, cold) = system.another_registry(&[]);
    let map = || cold.ok(msg!(GetMapRequest { region_id: &region.id })).sectors;
    assert_eq!(map(), ring("gappy", &ids).sectors);
    let clash = system.call(msg!(ProvisionRegionRequest { region: ring("clash", &[201, 202]) })).unwrap_err();
    assert!(clash.message().starts_with("sector 202 belongs to region gappy"), "{clash}");

    system.ok(msg!(UpdateMapRequest { region_id: &region.id, remove_sector_ids: vec![50] }));
    let exists =
        |sector_id: i32| system.call(msg!(GetSectorPresenceRequest { sector_id: sector_id })).is_ok();
    assert_eq!([49, 50, 51, 201, 301, i32::MAX].map(exists), [true, false, true, false, false, true]);
    system.provision(ring("filler", &[50, 201]));
    assert_eq!(([50, 201].map(exists), map().len()), ([true; 2], ids.len() - 1));
}
