//! A rolling update under load: the current services start beside the released ones, and are then
//! overtaken by a newer schema themselves. Callers keep a ledger, and a watcher keeps a mirror.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::time::Duration;

use npc_api::v1::{ClockMode, EventKind, GetClockRequest, GetStatusRequest, Npc, Region, RegionSpec};
use npc_core::Reason;
use npc_launcher::Service;
use npc_tests::build::{civilian, duration, new_id, state};
use npc_tests::faults::StopOnDrop;
use npc_tests::faults::load::{self, Ledger};
use npc_tests::settlements::small_region;
use npc_tests::{Api, Mirror, connect, eventually, free_port, http_get, msg};

use crate::Site;

const WRITERS: usize = 4;
const REGIONS: usize = 8;
/// Long enough for a scheduler to try a few ticks.
const A_FEW_TICKS: Duration = Duration::from_secs(3);
const FUTURE_VERSION: &str = "99990101000000";

/// A registry and a scheduler of one version.
struct Services {
    registry: Service,
    scheduler: Service,
}

impl Services {
    fn api(&self) -> Api {
        connect(self.registry.grpc.unwrap())
    }

    fn both(&self) -> [&Service; 2] {
        [&self.registry, &self.scheduler]
    }

    fn log(&self) -> String {
        self.both().map(|service| service.process.log()).concat()
    }
}

pub fn run(site: &Site) {
    let old = Services {
        registry: site.start_released("npc-registry"),
        scheduler: site.start_released("npc-scheduler"),
    };
    let regions: Vec<_> = (0..REGIONS).map(|index| old.api().provision(small_region(index))).collect();
    set_clock(&old.api(), ClockMode::Scaled, 240.0);
    // Callers know the new registry's address from the start, and find nobody there until it serves.
    let address = format!("127.0.0.1:{}", free_port());
    let replicas = [old.api(), connect(address.parse().unwrap())];
    let start_current = || Services {
        registry: site.start_current("npc-registry", &["--listen", &address]),
        scheduler: site.start_current("npc-scheduler", &[]),
    };

    let (stop_writing, stop_watching, acknowledged) =
        (AtomicBool::new(false), AtomicBool::new(false), AtomicUsize::new(0));
    let await_progress = |api: &Api| {
        let clock = || api.ok(GetClockRequest {}).clock.unwrap();
        let (calls, then) = (acknowledged.load(Ordering::Relaxed), clock().now.unwrap().seconds);
        eventually("writes to go on", || acknowledged.load(Ordering::Relaxed) > calls + 200);
        eventually("the world to go on", || clock().next_due_at.unwrap().seconds > then);
    };
    std::thread::scope(|scope| {
        let _stops = (StopOnDrop(&stop_writing), StopOnDrop(&stop_watching));
        let watcher = scope.spawn(|| load::watch(&replicas, &stop_watching));
        // The release has no better word than INTERNAL for a schema that changed under it.
        let write =
            |region| load::write(&replicas, load::Servers::Upgrading, region, &stop_writing, &acknowledged);
        let writers: Vec<_> =
            regions[..WRITERS].iter().map(|region| scope.spawn(move || write(region))).collect();
        await_progress(&old.api());
        let (migrations, by_the_release) = (site.migrations(), acknowledged.load(Ordering::Relaxed));

        let new = start_current();
        assert!(site.migrations() > migrations, "the released binaries have the current schema");
        await_progress(&new.api());
        assert_reads_fail_or_agree(&old.api(), &new.api());
        let new_log = new.log();
        assert!(!new_log.contains(r#""level":"ERROR""#), "{new_log}");
        println!("Migrated under load, after {by_the_release} writes to the release.");

        // With the new ones out of the way, whatever changes is the work of the old.
        drop(new);
        assert_writes_nothing(site, &old.api(), &regions[0], Reason::Internal);
        assert!(!old.log().contains("panicked"), "{}", old.log());
        let [registry, scheduler] = old.both().map(|service| http_get(service.probes, "/readyz").0);
        drop(old);
        println!(
            "The released services wrote nothing more. /readyz: registry {registry}, scheduler {scheduler}."
        );

        let new = start_current();
        await_progress(&new.api());
        site.sql().run(&format!(
            "BEGIN; LOCK TABLE world; INSERT INTO __diesel_schema_migrations (version) VALUES ('{FUTURE_VERSION}'); COMMIT"
        ));
        assert_writes_nothing(site, &new.api(), &regions[0], Reason::Unavailable);
        for service in new.both() {
            eventually("a service to turn unready", || http_get(service.probes, "/readyz").0 == 503);
        }
        drop(new);
        println!("Under a newer schema, the current services wrote nothing and turned unready.");

        site.sql().run(&format!("DELETE FROM __diesel_schema_migrations WHERE version = '{FUTURE_VERSION}'"));
        let new = start_current();
        let api = new.api();
        await_progress(&api);
        stop_writing.store(true, Ordering::Relaxed);
        let ledgers: Vec<_> = writers.into_iter().map(|writer| writer.join().unwrap()).collect();
        set_clock(&api, ClockMode::Manual, 0.0);
        api.ok(msg!(AdvanceClockRequest { duration: duration("1m"), wait: true }));
        api.ok(msg!(CreateNpcRequest { npc: civilian(load::LAST, &regions[0]) }));
        let mirror = watcher.join().unwrap();
        assert_whole(&api, &ledgers, &mirror);
        println!(
            "Nothing was lost: {} writes, {} retries, and events up to {} with no gap.",
            acknowledged.load(Ordering::Relaxed),
            ledgers.iter().map(|ledger| ledger.retries).sum::<usize>(),
            mirror.sequence.unwrap()
        );
    });
}

fn set_clock(api: &Api, mode: ClockMode, factor: f64) {
    api.ok(msg!(UpdateClockRequest { clock: msg!(Clock { mode: mode, factor: factor }) }));
}

/// Every row of every table, as one digest for each table.
fn contents(site: &Site) -> BTreeMap<String, Vec<String>> {
    let mut sql = site.sql();
    let tables = sql.texts("SELECT tablename FROM pg_tables WHERE schemaname = 'public'");
    let digest = |table: String| {
        let digest = sql.texts(&format!(
            "SELECT md5(coalesce(string_agg(t::text, '' ORDER BY t::text), '')) FROM {table} t"
        ));
        (table, digest)
    };
    tables.into_iter().map(digest).collect()
}

/// While callers go on trying and work falls due, writes of each shape are refused, and no row changes.
fn assert_writes_nothing(site: &Site, api: &Api, region: &Region, reason: Reason) {
    let before = contents(site);
    let npc_id = site.sql().texts("SELECT id FROM npc_characters WHERE seat IS NOT NULL LIMIT 1").remove(0);
    let spare = || RegionSpec { name: new_id(), ..small_region(REGIONS) };
    let refusals = [
        api.refused(msg!(CreateNpcRequest { npc: civilian("Too late", region), request_id: new_id() })),
        api.refused(msg!(AwardMedalRequest { npc_id: npc_id, medal_id: "too_late" })),
        api.refused(msg!(ProvisionRegionRequest { region: spare() })),
        api.refused(msg!(ApplyContentRequest { regions: vec![spare()] })),
        api.refused(msg!(DeleteRegionRequest { id: &region.id, force: true })),
        api.refused(msg!(AdvanceClockRequest { duration: duration("1h") })),
        api.refused(msg!(UpdateSettingsRequest { settings: msg!(Settings { hop_time: duration("9m") }) })),
    ];
    assert_eq!(refusals, [reason; 7]);
    std::thread::sleep(A_FEW_TICKS);
    assert_eq!(contents(site), before);
}

/// What does not change as NPCs move.
fn assert_reads_fail_or_agree(old: &Api, new: &Api) {
    let identity =
        |npc: &Npc| (npc.name.clone(), npc.seat, npc.daily_schedule.clone(), npc.set_aside_reason.clone());
    for npc in new.npcs().iter().filter(|npc| npc.seat.is_some()).take(50) {
        match old.call(msg!(GetNpcRequest { id: &npc.id })) {
            Ok(answer) => assert_eq!(identity(&answer.npc.unwrap()), identity(npc)),
            Err(status) => assert_eq!(npc_api::reason_of(&status), Some(Reason::Internal), "{status:?}"),
        }
    }
}

fn assert_whole(api: &Api, ledgers: &[Ledger], mirror: &Mirror) {
    let npcs = api.npcs();
    load::assert_kept(
        ledgers,
        &npcs,
        &api.all(msg!(ListDeathsRequest { page_size: 1000 }), |page| page.deaths),
    );
    assert_eq!(api.violations(), []);
    assert_eq!(
        (api.ok(GetStatusRequest {}).set_aside_npcs, api.events_like(EventKind::NpcSetAside)),
        (0, vec![])
    );
    // The mirror has refused any gap or repeat. Its snapshot was the release's, which has no newer fields.
    assert_eq!(mirror.snapshots, 1, "the watcher never had to start again");
    let essentials = |npc: &Npc| (npc.id.clone(), npc.name.clone(), npc.seat, state(npc));
    assert_eq!(
        Vec::from_iter(mirror.npcs.values().map(essentials)),
        Vec::from_iter(npcs.iter().map(essentials))
    );
}
