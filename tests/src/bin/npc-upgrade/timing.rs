//! How long a world that the release wrote is out of service while it is migrated.

use std::time::{Duration, Instant};

use npc_api::Client;
use npc_api::v1::GetStatusRequest;
use npc_launcher::{Process, Service, wait_until};
use npc_tests::build::duration;
use npc_tests::settlements::{NPCS_A_REGION, small_region};
use npc_tests::{Api, at_once, connect, msg};

use crate::Site;

const PROVISIONERS: usize = 4;
const LONGEST_WAIT: Duration = Duration::from_secs(3600);

fn patient_client(registry: &Service) -> Api {
    Api(Client { timeout: Some(LONGEST_WAIT), ..connect(registry.grpc.unwrap()).0 })
}

fn live_through(api: &Api, time: &str) {
    api.ok(msg!(AdvanceClockRequest { duration: duration(time), wait: true }));
}

fn populate(site: &Site, regions: usize) {
    let (registry, _scheduler) = (site.start_released("npc-registry"), site.start_released("npc-scheduler"));
    let api = patient_client(&registry);
    at_once(PROVISIONERS, |first| {
        (first..regions).step_by(PROVISIONERS).for_each(|index| _ = api.provision(small_region(index)));
    });
    live_through(&api, "30m");
    ["VACUUM ANALYZE", "CHECKPOINT"].into_iter().for_each(|statement| site.sql().run(statement));
}

pub fn run(site: &Site, npcs: usize) {
    let regions = npcs.div_ceil(NPCS_A_REGION);
    let npcs = regions * NPCS_A_REGION;
    let size_mib = || site.sql().number("SELECT pg_database_size(current_database())") >> 20;
    populate(site, regions);
    let (size_before, migrations_before) = (size_mib(), site.migrations());
    println!("The release wrote {npcs} NPCs in {regions} regions: {size_before} MiB.");

    let started = Instant::now();
    let mut command = Service::command("npc-registry", &site.url()).unwrap();
    let mut process = Process::start(&mut command, &site.logs().join("migration.log"), None).unwrap();
    let has_migrated = || {
        process.check_running()?;
        Ok(process.log().contains(r#""message":"serving""#).then_some(()))
    };
    wait_until("the migration", LONGEST_WAIT, has_migrated).unwrap();
    let took = started.elapsed();
    let applied = site.migrations() - migrations_before;
    assert!(applied > 0, "the released binaries have the current schema");
    println!(
        "The current registry served after {took:.1?}. Migrations: {applied}. Size: {} MiB.",
        size_mib()
    );

    let registry = Service::once_serving(process).unwrap();
    let (api, _scheduler) = (patient_client(&registry), site.start_current("npc-scheduler", &[]));
    live_through(&api, "10m");
    let status = api.ok(GetStatusRequest {});
    assert_eq!((status.npcs, status.set_aside_npcs, api.violations()), (npcs as i64, 0, vec![]));
    println!("Ten world minutes later all are there, none is set aside, and the invariants hold.");
}
