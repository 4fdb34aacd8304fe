//! Masks, etags, pages, limits and errors.

use std::sync::atomic::{AtomicBool, Ordering};

use prost::Message;
use tonic::Code;

use crate::prelude::*;

fn update(npc: Npc, paths: &[&str]) -> UpdateNpcRequest {
    UpdateNpcRequest {
        npc: Some(npc),
        update_mask: (!paths.is_empty()).then(|| mask(paths)),
        ..Default::default()
    }
}

#[test]
fn an_update_changes_what_it_names_and_nothing_else() {
    let (system, region) = System::with(line(3, json!({})));
    let created = Npc { title: "Doctor".into(), tags: vec!["healer".into()], ..civilian("Ada", &region) };
    let old = system.ok(msg!(CreateNpcRequest { npc: created })).npc.unwrap();
    let id = || old.id.clone();

    let renamed = system
        .ok(update(
            msg!(Npc {
                id: id(),
                name: "Bo",
                status: NpcStatus::Kia,
                backstory: msg!(Backstory { origin: "Mars" })
            }),
            &[],
        ))
        .npc
        .unwrap();
    let backstory = Some(Backstory { origin: "Mars".into(), ..old.backstory.clone().unwrap() });
    assert_eq!(
        renamed,
        Npc {
            name: "Bo".into(),
            display_name: "Doctor Bo".into(),
            backstory,
            etag: renamed.etag.clone(),
            ..old.clone()
        }
    );

    let cleared = system
        .ok(update(msg!(Npc { id: id(), name: "Ignored" }), &["title", "tags", "backstory.skills"]))
        .npc
        .unwrap();
    assert_eq!(
        (&*cleared.display_name, cleared.tags.len(), cleared.backstory.as_ref().unwrap().skills.len()),
        ("Bo", 0, 0)
    );
    assert_eq!(
        system.ok(update(cleared.clone(), &["*"])).npc.unwrap(),
        cleared,
        "writing back what was read changes nothing"
    );

    assert_eq!(
        system.faulty_fields(update(msg!(Npc { id: id() }), &["nmae", "name.first"])),
        ["update_mask.paths[0]", "update_mask.paths[1]"]
    );
    assert_eq!(
        system.faulty_fields(update(msg!(Npc { id: id(), home_region_id: new_id() }), &[])),
        ["npc.home_region_id"]
    );
    assert_eq!(system.faulty_fields(update(msg!(Npc { id: id() }), &["name"])), ["npc.name"]);
}

#[test]
fn an_etag_ignores_movement_and_lets_one_of_two_writers_win() {
    let (system, _) = System::with(line(9, json!({"rosters": [roster("marshal", 3, 1)]})));
    let before = system.seated("marshal", 0);
    system.jump_to("15:00");
    assert!(
        system.npc(&before.id).etag == before.etag
            && system.npc(&before.id).last_seen_at != before.last_seen_at
    );
    let answers = at_once(4, |index| {
        system.call(update(
            msg!(Npc { id: &before.id, etag: &before.etag, name: format!("Writer {index}") }),
            &[],
        ))
    });
    assert_eq!(
        Vec::from_iter(answers.iter().filter_map(|answer| Some(answer.as_ref().err()?.code()))),
        [Code::Aborted; 3]
    );
}

#[test]
fn every_update_and_delete_honours_its_etag() {
    let (system, region) = System::with(line(3, json!({"rosters": [roster("marshal", 1, 1)]})));
    let (npc, roster, lodging, etag) =
        (system.npcs().remove(0).id, system.rosters().remove(0).id, system.lodgings().remove(0).id, "stale");
    let reasons = [
        system.refused(msg!(UpdateRosterRequest { roster: msg!(Roster { id: &roster, etag: etag }) })),
        system.refused(msg!(UpdateLodgingRequest { lodging: msg!(Lodging { id: &lodging, etag: etag }) })),
        system.refused(msg!(UpdateRegionRequest { region: msg!(Region { id: &region.id, etag: etag }) })),
        system.refused(msg!(UpdateSettingsRequest { settings: msg!(Settings { etag: etag }) })),
        system.refused(msg!(UpdateClockRequest { clock: msg!(Clock { etag: etag }) })),
        system.refused(msg!(UpdateMapRequest { region_id: &region.id, etag: etag })),
        system.refused(msg!(DeleteNpcRequest { id: npc, etag: etag })),
        system.refused(msg!(DeleteRosterRequest { id: roster, etag: etag })),
        system.refused(msg!(DeleteLodgingRequest { id: lodging, etag: etag })),
        system.refused(msg!(DeleteRegionRequest { id: &region.id, etag: etag })),
    ];
    assert_eq!(reasons, [Reason::EtagMismatch; 10]);
    let renamed = system
        .ok(msg!(UpdateRegionRequest {
            region: Region { display_name: "The Line".into(), ..region.clone() }
        }))
        .region
        .unwrap();
    assert!(renamed.display_name == "The Line" && renamed.etag != region.etag);
}

#[test]
fn each_filter_gives_exactly_its_npcs() {
    let system = System::start();
    let regions: Vec<_> = npcctl::demo::galaxy().into_iter().map(|region| system.provision(region)).collect();
    system.ok(msg!(CreateNpcRequest {
        npc: Npc { tags: vec!["a\"b".into()], ..civilian("100% _Ada", &regions[0]) }
    }));
    system.jump_to("10:00");
    let (everyone, roster) = (system.npcs(), system.roster("enforcer").id);
    let check = |request: ListNpcsRequest, keep: &dyn Fn(&Npc) -> bool| {
        let expected = Vec::from_iter(everyone.iter().filter(|npc| keep(npc)).cloned());
        assert!(!expected.is_empty() && expected.len() < everyone.len(), "{request:?} tests nothing");
        assert_eq!(system.all(ListNpcsRequest { page_size: 3, ..request }, |page| page.npcs), expected);
    };
    check(msg!(ListNpcsRequest { region_id: &regions[1].id }), &|npc| npc.home_region_id == regions[1].id);
    check(msg!(ListNpcsRequest { sector_id: 1 }), &|npc| npc.current_sector_id == Some(1));
    check(msg!(ListNpcsRequest { faction_code: "pirates" }), &|npc| npc.faction_code == "pirates");
    check(msg!(ListNpcsRequest { roster_id: &roster }), &|npc| npc.roster_id == roster);
    check(msg!(ListNpcsRequest { role: "marshal", status: OnDuty }), &|npc| {
        npc.role == "marshal" && npc.status() == OnDuty
    });
    check(msg!(ListNpcsRequest { archetype: NpcArchetype::Trader }), &|npc| {
        npc.archetype() == NpcArchetype::Trader
    });
    check(msg!(ListNpcsRequest { activity: Sleep }), &|npc| npc.current_activity() == Sleep);
    check(msg!(ListNpcsRequest { lifecycle_stage: NpcLifecycleStage::Recruit }), &|npc| {
        npc.name.ends_with("_Ada")
    });
    check(msg!(ListNpcsRequest { tag: "a\"b", authored: true }), &|npc| npc.name.ends_with("_Ada"));
    check(msg!(ListNpcsRequest { name_prefix: "100% _a" }), &|npc| npc.name.ends_with("_Ada"));
    assert_eq!(system.ok(msg!(ListNpcsRequest { name_prefix: "%" })).npcs, []);
}

#[test]
fn a_row_that_stays_comes_once_however_others_come_and_go() {
    let (system, region) = System::with(line(5, json!({"rosters": [roster("marshal", 60, 1)]})));
    let (staying, is_done) =
        (Vec::from_iter(system.npcs().into_iter().map(|npc| npc.id)), AtomicBool::new(false));
    at_once(2, |role| {
        while role == 0 && !is_done.load(Ordering::Relaxed) {
            let id =
                system.ok(msg!(CreateNpcRequest { npc: civilian("Passer-by", &region) })).npc.unwrap().id;
            system.advance("3m");
            system.ok(msg!(DeleteNpcRequest { id: id }));
        }
        let lists: Vec<_> = (0..10 * role)
            .map(|_| system.all(msg!(ListNpcsRequest { page_size: 7 }), |page| page.npcs))
            .collect();
        is_done.fetch_or(role == 1, Ordering::Relaxed);
        for listed in lists {
            assert_eq!(
                Vec::from_iter(listed.into_iter().filter(|npc| npc.role == "marshal").map(|npc| npc.id)),
                staying
            );
        }
    });
    let token = system.ok(msg!(ListNpcsRequest { page_size: 1 })).next_page_token;
    assert_eq!(
        system.faulty_fields(msg!(ListNpcsRequest { page_token: &token, role: "marshal" })),
        ["page_token"]
    );
    assert_eq!(system.faulty_fields(msg!(ListRostersRequest { page_token: token })), ["page_token"]);
}

#[test]
fn a_read_after_a_write_sees_it_on_any_replica() {
    let (system, _) = System::with(line(
        2,
        json!({"npcs": (0..4).map(|n| officer(&format!("Officer {n}"), 1)).collect::<Vec<_>>()}),
    ));
    let ((_second, other), npcs) = (system.another_registry(&[]), system.npcs());
    at_once(4, |index| {
        for round in 0..25 {
            let (id, title) = (&npcs[index].id, format!("Round {round}"));
            system.ok(update(msg!(Npc { id: id, title: &title }), &[]));
            assert_eq!(other.npc(id).title, title);
            assert_eq!(other.ok(msg!(GetSectorPresenceRequest { sector_id: 1 })).npcs[index].title, title);
        }
    });
}

/// The client here has tonic's default limit of 4 MiB.
#[test]
fn large_batches_and_lists_fit_a_default_client() {
    let (system, region) = System::with(line(3, json!({})));
    let npcs: Vec<_> = (0..5200)
        .map(|n| Npc {
            tags: vec![format!("{n:0>129}"), "x".repeat(129)],
            ..civilian(&format!("Colonist {n}"), &region)
        })
        .collect();
    let ids = system.ok(msg!(BatchCreateNpcsRequest { npcs: npcs.clone() })).ids;
    let (mut asked, mut names) = ([ids, vec![new_id()]].concat(), Vec::new());
    while !asked.is_empty() {
        let answer = system.ok(msg!(BatchGetNpcsRequest { ids: asked }));
        assert!(
            answer.encoded_len() < 3 << 20
                && answer.missing_ids.len() == usize::from(answer.unprocessed_ids.is_empty())
        );
        names.extend(answer.npcs.into_iter().map(|npc| npc.name));
        asked = answer.unprocessed_ids;
    }
    assert_eq!(names, Vec::from_iter(npcs.iter().map(|npc| npc.name.clone())));
    // A filter that no index serves goes by windows, and this one has its only match past the first.
    let last = system.all(msg!(ListNpcsRequest { page_size: 5000 }), |page| page.npcs).pop().unwrap();
    system.kill(&last.id);
    assert_eq!(
        system.all(msg!(ListNpcsRequest { status: NpcStatus::Kia }), |page| vec![page.npcs.len()]),
        [0, 1]
    );

    let tags: Vec<_> = (0..4096).map(|n| format!("{n:0>129}")).collect();
    let definition = |n| json!({"id": format!("core:n{n}"), "character": "core:body", "name": "core:name", "routine": "core:day", "tags": tags, "lifecycle": {"respawn": "never"}});
    let kinds = (0..10)
        .map(|n| definition::Kind::Npc(spelt(definition(n))))
        .chain([definition::Kind::Routine(spelt(json!({"id": "core:day", "schedule": {}})))]);
    system.ok(msg!(ApplyContentRequest {
        definitions: Vec::from_iter(kinds.map(|kind| Definition { kind: Some(kind) }))
    }));
    let pages = system.all(msg!(ListDefinitionsRequest { page_size: 1000, tag: &tags[7] }), |page| {
        vec![(page.definitions.len(), page.encoded_len() < 3 << 20)]
    });
    assert_eq!(pages, [(5, true), (5, true)]);
}

#[test]
fn input_past_a_limit_is_refused_by_name() {
    let (system, region) = System::with(line(2, json!({"npcs": [officer("Ada", 1)]})));
    assert_eq!(
        system.faulty_fields(msg!(BatchCreateNpcsRequest { npcs: vec![civilian("A", &region); 10_001] })),
        ["npcs"]
    );
    let schedule = |blocks: usize, waypoints: usize, cycle_days: i32| {
        let minute = |n: usize| json!({"start_minute": n, "end_minute": n + 1, "activity": "patrol", "location_type": "patrol_route", "location_ref": vec![1; if n == 0 { waypoints } else { 1 }]});
        let schedule: Schedule = spelt(
            json!({"blocks": Vec::from_iter((0..blocks).map(minute)), "route_cycle": {"cycle_days": cycle_days}}),
        );
        msg!(PreviewScheduleRequest { schedule: schedule })
    };
    system.ok(schedule(288, 256, 366));
    assert_eq!(
        system.faulty_fields(schedule(289, 1, 367)),
        ["schedule.blocks", "schedule.route_cycle.cycle_days"]
    );
    assert_eq!(system.faulty_fields(schedule(1, 257, 1)), ["schedule.blocks[0].location_ref.sectors"]);

    let notes = |value| {
        msg!(SetHandoffNotesRequest { npc_id: system.named("Ada").id, shift_handoff_state: object(value) })
    };
    let nested = |depth| (0..depth).fold(json!(1), |inner, _| json!({"a": inner}));
    for fits in [nested(32), json!({"a": "x".repeat(65_536 - 8)})] {
        assert_eq!(system.ok(notes(fits.clone())).npc.unwrap().shift_handoff_state, Some(object(fits)));
    }
    assert_eq!(
        system.events_like(EventKind::NpcUpdated).len(),
        2,
        "the deepest notes can still be decoded inside an event"
    );
    for too_much in [nested(33), json!({"a": "x".repeat(65_536 - 7)}), json!({"a\0": 1})] {
        assert_eq!(system.call(notes(too_much)).unwrap_err().code(), Code::InvalidArgument);
    }
    assert_eq!(system.refused(notes(nested(60))), Reason::InvalidInput);
    let oversized = system.call(msg!(GetNpcRequest { id: "x".repeat(33 << 20) })).unwrap_err();
    assert!(oversized.message().contains("too large"), "{oversized:?}");
}

#[test]
fn a_deadline_bounds_the_work_and_overload_is_refused() {
    let system = System::with_args(&["--pool-size", "1", "--max-queue", "2"]);
    let region = system.provision(line(2, json!({})));
    let mut holder = system.sql();
    holder.run("BEGIN; SELECT FROM regions FOR UPDATE");
    let hurried =
        Api(npc_api::Client { timeout: Some(std::time::Duration::from_secs(2)), ..system.api.0.clone() });
    let codes = at_once(8, |_| {
        hurried.call(msg!(CreateNpcRequest { npc: civilian("Late", &region) })).unwrap_err().code()
    });
    assert!(codes.contains(&Code::ResourceExhausted), "{codes:?}");
    // The client's own timer, which calls it CANCELLED, may fire first on a busy machine.
    assert!(
        codes
            .iter()
            .all(|code| [Code::ResourceExhausted, Code::DeadlineExceeded, Code::Cancelled].contains(code)),
        "{codes:?}"
    );
    eventually("the database to stop waiting", || {
        system.sql().number("SELECT count(*) FROM pg_stat_activity WHERE wait_event_type = 'Lock' AND datname = current_database()") == 0
    });
    holder.run("COMMIT");
    assert_eq!(system.npcs(), []);
}

#[test]
fn a_client_that_knows_only_reflection_v1alpha_sees_every_service() {
    use tonic_reflection::pb::v1alpha::server_reflection_request::MessageRequest;
    use tonic_reflection::pb::v1alpha::server_reflection_response::MessageResponse;
    use tonic_reflection::pb::v1alpha::{ServerReflectionRequest, ServerReflectionResponse};

    let system = System::start();
    for version in ["v1alpha", "v1"] {
        let ask = |request| {
            let path = format!("/grpc.reflection.{version}.ServerReflection/ServerReflectionInfo");
            let answer = system.call_raw(
                &path,
                ServerReflectionRequest { host: String::new(), message_request: Some(request) }
                    .encode_to_vec(),
            );
            ServerReflectionResponse::decode(&answer.unwrap()[..]).unwrap().message_response.unwrap()
        };
        let MessageResponse::ListServicesResponse(listed) = ask(MessageRequest::ListServices(String::new()))
        else {
            panic!("no list")
        };
        for name in npc_api::reflect::POOL
            .services()
            .map(|service| service.full_name().to_owned())
            .chain(["grpc.health.v1.Health".to_owned()])
        {
            assert!(listed.service.iter().any(|service| service.name == name), "{version} lacks {name}");
        }
        assert!(matches!(
            ask(MessageRequest::FileContainingSymbol("google.rpc.ErrorInfo".into())),
            MessageResponse::FileDescriptorResponse(_)
        ));
    }
}

#[test]
fn a_name_is_found_in_any_letter_case_whatever_the_databases_locale() {
    let (system, _) = System::with(line(1, json!({"npcs": [officer("Émile", 1), officer("ΟΔΥΣΣΕΥΣ", 1)]})));
    for (prefix, name) in [("éMI", "Émile"), ("ΟΔΥΣ", "ΟΔΥΣΣΕΥΣ"), ("οδυσ", "ΟΔΥΣΣΕΥΣ")]
    {
        let found = system.ok(msg!(ListNpcsRequest { name_prefix: prefix })).npcs;
        assert_eq!(Vec::from_iter(found.iter().map(|npc| &*npc.name)), [name]);
    }
}
