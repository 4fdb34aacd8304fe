//! Callers that want much memory, and regions that hold much. `make test-memory` has them at full size.

use npc_api::Call;
use npc_tests::bulk::{copy_npc, fill_tags, schedule_of_6528_blocks};
use prost::Message;

use crate::prelude::*;

const SMALL_BUDGET: [&str; 2] = ["--memory-budget-mib", "8"];

fn marshals(first_sector: i32, seats: i32) -> RegionSpec {
    line_from(first_sector, 4, json!({"rosters": [roster("marshal", seats, first_sector)]}))
}

#[test]
fn a_request_of_a_million_empty_parts_is_refused_by_its_weight() {
    let system = System::start();
    let mut preview = Vec::new();
    prost::encoding::bytes::encode(2, &[3 << 3 | 2, 0].repeat(1 << 20), &mut preview);
    let batch = [1 << 3 | 2, 0].repeat(1 << 20);
    for (path, request) in [(PreviewScheduleRequest::PATH, preview), (BatchGetNpcsRequest::PATH, batch)] {
        let status = system.call_raw(path, request).unwrap_err();
        assert_eq!(npc_api::reason_of(&status), Some(Reason::InvalidInput));
        assert_eq!(
            status.message(),
            "the request has so many parts that it would take over 16 MiB of memory; split it"
        );
    }
}

#[test]
fn every_way_to_list_very_large_npcs_gives_each_once_in_bounded_pages() {
    let officers = Vec::from_iter((0..20).map(|n| officer(&format!("Officer {n}"), 1)));
    let (system, _) = System::with(line(2, json!({"npcs": officers})));
    let ids = Vec::from_iter(system.npcs().into_iter().map(|npc| npc.id));
    fill_tags(&system, 20);
    let ids_of = |npcs: Vec<Npc>| Vec::from_iter(npcs.into_iter().map(|npc| npc.id));
    let page = system.store.read(&npc_store::Call::within(PATIENCE), |tx| {
        tx.list_npcs(&Default::default(), npc_core::View::Full, Default::default(), 1000)
    });
    assert_eq!(page.unwrap().items.len(), 7);
    assert_eq!(ids_of(system.npcs()), ids);
    assert_eq!(ids_of(system.all(msg!(GetSectorPresenceRequest { sector_id: 1 }), |page| page.npcs)), ids);
    let batch = system.ok(msg!(BatchGetNpcsRequest { ids: ids.clone() }));
    assert_eq!(
        ([ids_of(batch.npcs), batch.unprocessed_ids].concat(), batch.missing_ids),
        (ids.clone(), vec![])
    );

    let mut watch = system.watch(msg!(WatchEventsRequest { snapshot: true, npc_ids: ids.clone() })).unwrap();
    let mut mirror = Mirror::default();
    std::iter::repeat_with(|| watch.try_next().unwrap())
        .take_while(|it| !it.snapshot_ends)
        .for_each(|it| mirror.take(it));
    assert_eq!(Vec::from_iter(mirror.npcs.into_keys()), ids);
    at_once(20, |index| system.ok(msg!(AwardMedalRequest { npc_id: &ids[index], medal_id: "star" })));
}

#[test]
fn calls_that_each_need_more_than_the_budget_take_turns() {
    let system = System::with_args(&SMALL_BUDGET);
    let regions = at_once(2, |index| system.provision(marshals(1 + 10 * index as i32, 3000)));
    assert_eq!([regions[0].npc_count, regions[1].npc_count], [3000, 3000]);
}

#[test]
fn clients_that_do_not_read_lose_their_connections_once_others_need_the_memory() {
    let system = System::with_args(&SMALL_BUDGET);
    let officers = Vec::from_iter((0..20).map(|n| officer(&format!("Officer {n}"), 1)));
    system.provision(line(2, json!({"npcs": officers})));
    fill_tags(&system, 20);
    let snapshot = msg!(WatchEventsRequest { snapshot: true });
    let unread = Vec::from_iter(
        (0..10).map(|_| connect(system.registry.grpc.unwrap()).watch(snapshot.clone()).unwrap()),
    );
    eventually("a connection to be closed", || {
        metric(&system.registry, "npc_stalled_connections_closed_total") > 0.0
    });

    let mut watch = system.watch(snapshot).unwrap();
    let parts = std::iter::repeat_with(|| watch.try_next().unwrap()).take_while(|part| !part.snapshot_ends);
    assert_eq!(
        parts
            .inspect(|part| assert!(part.encoded_len() < 1 << 20))
            .map(|part| part.snapshot.len())
            .sum::<usize>(),
        20
    );
    drop((unread, watch));
    eventually("all memory to come back", || metric(&system.registry, "npc_memory_budget_used_bytes") == 0.0);
}

#[test]
fn a_snapshot_can_leave_out_those_whose_careers_have_ended() {
    let (system, _) = System::with(marshals(1, 3));
    system.ok(msg!(RetireNpcRequest { npc_id: system.seated("marshal", 0).id }));
    system.kill(&system.seated("marshal", 1).id);
    let sizes = [false, true].map(|living_only| {
        let mut watch =
            system.watch(msg!(WatchEventsRequest { snapshot: true, living_only: living_only })).unwrap();
        let parts =
            std::iter::repeat_with(|| watch.try_next().unwrap()).take_while(|part| !part.snapshot_ends);
        parts.map(|part| part.snapshot.len()).sum::<usize>()
    });
    assert_eq!(sizes, [3, 1]);
}

#[test]
fn in_a_large_roster_the_highest_id_on_duty_follows_each_primary_of_its_shift() {
    let (system, _) = System::with(marshals(1, 600));
    let of_first_shift = |condition: &str| {
        system.sql().texts(&format!(
            "SELECT id FROM npc_characters JOIN npc_positions ON npc_id = id
             WHERE seat % 3 = 0 AND {condition} ORDER BY status = 'off_duty', id DESC LIMIT 1"
        ))
    };
    for _ in 0..3 {
        let next = of_first_shift("primary_of_shift IS NULL");
        system.kill(&of_first_shift("primary_of_shift = 0")[0]);
        assert_eq!(of_first_shift("primary_of_shift = 0"), next);
    }
}

#[test]
fn in_a_crowded_region_a_traveller_goes_round_a_warp_that_is_removed_on_its_way() {
    let walker = person("Ada", "CIVILIAN", 1, json!([block("00:00", "24:00", "dine", 4)]));
    let mut crowd = roster("marshal", 2001, 6);
    crowd["schedule_template"] = json!({"blocks": [block("00:00", "24:00", "dine", 6)]});
    let (system, region) = System::with(line(6, json!({"npcs": [walker], "rosters": [crowd]})));
    let ada = system.ok(msg!(ListNpcsRequest { authored: true })).npcs.remove(0).id;
    system.ok(msg!(MoveNpcRequest { npc_ids: vec![ada.clone()], sector_id: 1 }));
    system.ok(msg!(UpdateMapRequest {
        region_id: &region.id,
        add_warps: vec![warp(2, 5)],
        remove_warps: vec![warp(2, 3)]
    }));
    let way = [(); 3].map(|()| {
        system.advance("1m");
        system.npc(&ada).current_sector_id()
    });
    assert_eq!(way, [2, 5, 4]);
}

#[test]
fn a_region_has_a_limit_on_its_warps_and_on_the_memory_of_its_lodging() {
    let system = System::start();
    let sector = |sector_id: i32| msg!(Sector { sector_id: sector_id, warps: Vec::from_iter(1..=1415) });
    let linked = RegionSpec { sectors: (1..=1415).map(sector).collect(), ..line(1, json!({})) };
    assert_eq!(system.faulty_fields(msg!(ProvisionRegionRequest { region: linked })), ["region.sectors"]);

    let region = system.provision(line(2, json!({})));
    let base = |number: usize| {
        system.call(msg!(CreateLodgingRequest {
            lodging: msg!(Lodging {
                region_id: &region.id,
                name: format!("Base {number}"),
                faction_code: "pirates",
                archetype: NpcArchetype::HostileRaider,
                sector_id: 1,
                defenses: object(json!({"mines": vec![0; 30_000]}))
            })
        }))
    };
    let refusal = (0..100).find_map(|number| base(number).err()).unwrap();
    assert_eq!(
        (npc_api::reason_of(&refusal), system.lodgings().len() > 20),
        (Some(Reason::LimitReached), true)
    );
}

#[test]
fn a_large_template_is_stored_and_held_once_for_all_its_members() {
    let mut members = roster("marshal", 2000, 1);
    members["schedule_template"] = schedule_of_6528_blocks();
    let (system, region) = System::with(line(2, json!({"rosters": [members]})));
    let stored = system.sql().number("SELECT count(*) FROM schedules WHERE length(body::text) > 100000");
    assert_eq!((region.npc_count, stored), (2000, 1));
    // A copy for each member would take 2 GiB.
    assert!(resident_mib(&system.registry, "VmHWM") < 300.0);
}

#[test]
fn a_long_history_is_not_loaded_by_an_audit_or_a_change_to_the_map() {
    let (system, region) = System::with(marshals(1, 3));
    let veteran = system.seated("marshal", 0).id;
    system.ok(msg!(RetireNpcRequest { npc_id: &veteran }));
    copy_npc(&system, &veteran, 6000);
    // With the overdraft taken, loading them all would be refused.
    let budget = npc_store::Budget::new(1 << 20);
    let hog = budget.account();
    hog.charge(2 << 20).unwrap();
    let call = npc_store::Call { memory: budget.account().into(), ..npc_store::Call::within(PATIENCE) };
    let (id, edit) = (region.id.parse().unwrap(), core(&msg!(UpdateMapRequest { add_sector_ids: vec![5] })));
    let target = npc_store::Target::Region(id);
    assert_eq!(system.store.read(&call, |tx| tx.check_region(id)).unwrap(), []);
    system
        .store
        .write(&call, |tx| tx.command(target, |region| npc_core::rule::update_map(region, &edit)))
        .unwrap();
    let everyone = system.store.read(&call, |tx| tx.inspect(target, |region| region.profiles()));
    assert_eq!(everyone.unwrap_err().reason(), Reason::Overloaded);
}

#[test]
fn a_tick_retries_a_bounded_number_of_waiting_requests_oldest_first() {
    let (system, _) = System::with(line(2, json!({})));
    let request = msg!(RequestResponseRequest { sector_id: 1, faction_code: POLICE, squad_size: 1 });
    at_once(16, |_| (0..100).for_each(|_| _ = system.ok(request.clone())));
    system.move_clock(span("1m"));
    let chores = || system.ticker.run_once().unwrap().chores;
    let first = chores();
    let overtaken = "SELECT count(*) FROM engagements a JOIN engagements b ON a.serial < b.serial AND a.due_at < b.due_at";
    assert_eq!((first <= 1500, system.sql().number(overtaken)), (true, 0));
    assert_eq!(first + std::iter::repeat_with(chores).take_while(|done| *done > 0).sum::<usize>(), 1600);
}
