//! Legal uses that are hard on memory. Each runs on services that the kernel holds to the manifests' limit.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::process::Command;
use std::time::{Duration, Instant};

use npc_api::v1::*;
use npc_api::{Call, reason_of};
use npc_core::Reason;
use npc_launcher::{Postgres, Service};
use npc_tests::build::*;
use npc_tests::bulk::{copy_npc, fill_tags, schedule_of_6528_blocks};
use npc_tests::{Api, RUNTIME, System, Watch, at_once, connect, msg, resident_mib, service_command};
use serde_json::json;

use crate::report::{Bound, Report, number, table, timed};
use crate::world::{crowded_region, new_database};

const CAP_BYTES: usize = 768 << 20;
const STREAMS_A_CONNECTION: usize = 50;

/// A database of its own. What `system` does to prepare it is not measured.
struct Trial {
    system: System,
    capped: Vec<Service>,
    /// By how much a quick run divides the sizes.
    scale: usize,
}

type Case = (&'static str, fn(&mut Trial));

const CASES: [Case; 10] = [
    ("200,000 retired NPCs in a region", many_retired),
    ("Requests of 30 MiB of empty parts", empty_parts),
    ("300 watchers that resume, and 1,000 that do not read", watchers),
    ("60 unread snapshots of 20,000 NPCs", unread_snapshots),
    ("Lists of NPCs at the tag limit, and 1,000 reads of a sector of 1,000", large_replies),
    ("2,000 NPCs with a template of 6,528 blocks", large_template),
    ("Two regions of 100,000, provisioned at once and caught up a day", two_crowded_regions),
    ("10,000 NPCs on the far side of a ring of 100,000 sectors", far_patrol),
    ("3,000 sectors, all linked", all_linked),
    ("The death of a primary in a roster of 100,000", crowded_roster),
];

pub fn run(report: &mut Report, postgres: &Postgres, is_quick: bool) {
    let (mut rows, mut worst) = (Vec::new(), 0.0_f64);
    for (index, (name, case)) in CASES.into_iter().enumerate() {
        let mut system = System::on(&new_database(postgres, &format!("memory{index}")), &[]);
        system.expects_damage = true;
        let mut trial = Trial { system, capped: Vec::new(), scale: if is_quick { 20 } else { 1 } };
        let peak = || {
            case(&mut trial);
            trial.capped.iter().map(|service| resident_mib(service, "VmHWM")).fold(0.0, f64::max)
        };
        let (peak, time) = timed(|| catch_unwind(AssertUnwindSafe(peak)));
        let peak = peak.map_err(|_| report.fail(name)).ok();
        worst = worst.max(peak.unwrap_or(0.0));
        rows.push([name.to_owned(), peak.map_or("FAILED".to_owned(), number), number(time.as_secs_f64())]);
        eprintln!("{:?}", rows[index]);
    }
    let key = rows.iter().all(|row| row[1] != "FAILED").then_some("worst_memory_mib");
    table(["Hard on memory", "Peak resident MiB", "Seconds"], rows);
    report.figure(key, "Peak resident MiB, the worst of those", worst, Bound::AtMost(512.0));
}

impl Trial {
    fn start(&mut self, name: &str) -> &Service {
        let plain = service_command(name, &self.system.url);
        let mut capped = Command::new("prlimit");
        capped.arg(format!("--data={CAP_BYTES}")).arg(plain.get_program());
        for (key, value) in plain.get_envs() {
            match value {
                Some(value) => capped.env(key, value),
                None => capped.env_remove(key),
            };
        }
        // The limit counts what is reserved, and the allocator would reserve a gigabyte at once. One
        // arena, as it has by default, lets what small objects have freed be used for large ones.
        capped.env("MIMALLOC_ARENA_RESERVE", "640MiB");
        let log = self.system.dir.path().join(format!("capped-{}.log", self.capped.len()));
        self.capped.push(Service::start(&mut capped, &log).unwrap());
        &self.capped[self.capped.len() - 1]
    }

    fn registry(&mut self) -> Api {
        connect(self.start("npc-registry").grpc.unwrap())
    }

    /// Streams on the first registry, so many to a connection.
    fn streams(&self, count: usize, together: usize, request: &WatchEventsRequest) -> Vec<npc_api::Messages> {
        let apis =
            Vec::from_iter((0..count.div_ceil(together)).map(|_| connect(self.capped[0].grpc.unwrap())));
        (0..count)
            .map(|index| RUNTIME.block_on(apis[index / together].0.watch(request.clone())).unwrap())
            .collect()
    }

    fn crowd(&self, seats: usize) -> Region {
        self.system.provision(line(4, json!({"rosters": [roster("marshal", seats as i32, 1)]})))
    }
}

fn snapshot_of(mut watch: Watch) -> usize {
    let messages = std::iter::repeat_with(|| watch.try_next().unwrap());
    messages.take_while(|message| !message.snapshot_ends).map(|message| message.snapshot.len()).sum()
}

fn many_retired(trial: &mut Trial) {
    let region = trial.crowd(1001);
    let model = trial.system.seated("marshal", 1000).id;
    trial.system.ok(msg!(RetireNpcRequest { npc_id: &model }));
    copy_npc(&trial.system, &model, 200_000 / trial.scale);
    let api = trial.registry();
    assert_eq!(api.violations(), []);
    api.ok(msg!(UpdateMapRequest {
        region_id: &region.id,
        add_sector_ids: vec![5],
        add_warps: vec![warp(1, 4)]
    }));
    assert_eq!(
        snapshot_of(api.watch(msg!(WatchEventsRequest { snapshot: true, living_only: true })).unwrap()),
        1000
    );
}

fn empty_parts(trial: &mut Trial) {
    let api = trial.registry();
    let empty = |field: u8, mib: usize| [field << 3 | 2, 0].repeat(mib << 19);
    let schedule = |mib| {
        let mut request = Vec::new();
        prost::encoding::bytes::encode(2, &empty(3, mib), &mut request);
        (PreviewScheduleRequest::PATH, request)
    };
    for (path, request) in [schedule(2), schedule(30), (BatchGetNpcsRequest::PATH, empty(1, 30))] {
        for status in at_once(8, |_| api.call_raw(path, request.clone()).unwrap_err()) {
            assert!(
                matches!(reason_of(&status), Some(Reason::InvalidInput | Reason::Overloaded)),
                "{status:?}"
            );
        }
    }
}

fn watchers(trial: &mut Trial) {
    let cursor = trial.system.watch(WatchEventsRequest::default()).unwrap().try_next().unwrap().cursor;
    trial.crowd(30_000 / trial.scale);
    let (api, resuming) = (trial.registry(), msg!(WatchEventsRequest { cursor: cursor }));
    let _unread = trial.streams(1000 / trial.scale, STREAMS_A_CONNECTION, &resuming);
    // Memory peaks long before they have had the whole log.
    let read_some = |mut stream: npc_api::Messages| {
        RUNTIME.spawn(async move {
            let mut events = 0;
            while events < 1000 {
                events += stream.message().await.unwrap().unwrap().events.len();
            }
        })
    };
    let readers =
        trial.streams(300 / trial.scale, STREAMS_A_CONNECTION, &resuming).into_iter().map(read_some);
    RUNTIME.block_on(futures_util::future::try_join_all(readers)).unwrap();
    api.now();
}

fn unread_snapshots(trial: &mut Trial) {
    trial.crowd(20_000 / trial.scale);
    let api = trial.registry();
    let one = api.ok(msg!(ListNpcsRequest { page_size: 1 })).npcs.remove(0).id;
    let _unread = trial.streams(60, 1, &msg!(WatchEventsRequest { snapshot: true }));
    let started = Instant::now();
    while started.elapsed() < Duration::from_secs(8) / trial.scale as u32 {
        let watch = api.watch(msg!(WatchEventsRequest { snapshot: true, npc_ids: vec![one.clone()] }));
        assert_eq!(snapshot_of(watch.unwrap()), 1);
        std::thread::sleep(Duration::from_millis(100));
    }
}

fn large_replies(trial: &mut Trial) {
    let officers = Vec::from_iter((0..1000).map(|n| officer(&format!("Officer {n}"), 1)));
    trial.system.provision(line(2, json!({"npcs": officers})));
    let api = trial.registry();
    let present = |_| {
        let client = api.0.clone();
        RUNTIME.spawn(async move {
            let request = prost::Message::encode_to_vec(&msg!(GetSectorPresenceRequest { sector_id: 1 }));
            let refusal = client.exchange(GetSectorPresenceRequest::PATH, request).await.err();
            assert!(
                refusal.as_ref().is_none_or(|status| reason_of(status) == Some(Reason::Overloaded)),
                "{refusal:?}"
            );
        })
    };
    RUNTIME.block_on(futures_util::future::try_join_all((0..1000 / trial.scale).map(present))).unwrap();

    fill_tags(&trial.system, 400 / trial.scale);
    at_once(4, |_| assert_eq!(api.ok(msg!(ListNpcsRequest { page_size: 1000 })).npcs[0].tags.len(), 4096));
}

fn large_template(trial: &mut Trial) {
    let mut marshals = roster("marshal", 2000, 1);
    marshals["schedule_template"] = schedule_of_6528_blocks();
    let api = trial.registry();
    assert_eq!(api.provision(line(2, json!({"rosters": [marshals]}))).npc_count, 2000);
    api.ok(msg!(ListNpcsRequest { page_size: 1000 }));
}

fn two_crowded_regions(trial: &mut Trial) {
    let (api, npcs) = (trial.registry(), 100_000 / trial.scale);
    at_once(2, |index| api.provision(crowded_region(index, npcs, 5000)));
    trial.start("npc-scheduler");
    let patient = Api(npc_api::Client { timeout: Some(Duration::from_secs(300)), ..api.0 });
    patient.ok(msg!(AdvanceClockRequest { duration: duration("1d"), wait: true }));
}

fn far_patrol(trial: &mut Trial) {
    let count = 100_000 / trial.scale as i32;
    let mut marshals = roster("marshal", count / 10, 1);
    marshals["schedule_template"] =
        json!({"blocks": [patrol("00:00", "24:00", &[count / 2, count / 2 + 1])]});
    let mut ring = line(1, json!({"rosters": [marshals]}));
    let sector =
        |id: i32| msg!(Sector { sector_id: id, warps: vec![id % count + 1, (id + count - 2) % count + 1] });
    ring.sectors = (1..=count).map(sector).collect();
    let api = trial.registry();
    api.provision(ring);
    trial.start("npc-scheduler");
    api.ok(msg!(AdvanceClockRequest { duration: duration("3m"), wait: true }));
}

fn all_linked(trial: &mut Trial) {
    let linked = |count: i32| {
        let sectors = (1..=count)
            .map(|sector_id| msg!(Sector { sector_id: sector_id, warps: Vec::from_iter(1..=count) }))
            .collect();
        msg!(ProvisionRegionRequest { region: RegionSpec { sectors, ..line(1, json!({})) } })
    };
    let api = trial.registry();
    assert_eq!(api.faulty_fields(linked(3000)), ["region.sectors"]);
    api.ok(linked(1400));
}

fn crowded_roster(trial: &mut Trial) {
    trial.crowd(100_000 / trial.scale);
    let primary =
        trial.system.sql().texts("SELECT id FROM npc_characters WHERE primary_of_shift = 0").remove(0);
    trial.registry().kill(&primary);
}
