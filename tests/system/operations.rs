//! Starting, upgrading, backing up, and databases that misbehave.

use std::time::Duration;

use npc_launcher::{Postgres, Process, Service, Signal, as_database_user};
use tonic::Code;

use crate::prelude::*;

fn tcp_server() -> (Postgres, u16) {
    let port = free_port();
    (
        Postgres::temporary(&["listen_addresses=127.0.0.1", "fsync=off", &format!("port={port}")]).unwrap(),
        port,
    )
}

fn precinct() -> RegionSpec {
    line(9, json!({"rosters": [roster("marshal", 30, 5)]}))
}

fn catch_up(api: &Api, by: &str) {
    let answer = api.ok(msg!(AdvanceClockRequest { duration: duration(by), wait: true }));
    assert_eq!(answer.clock.unwrap().lag, None);
}

fn is_ready(service: &Service) -> bool {
    http_get(service.probes, "/readyz").0 == 200
}

#[test]
fn five_processes_start_on_an_empty_database_and_each_migration_runs_once() {
    let (database, dir) = (Database::create(), tempfile::tempdir().unwrap());
    let services = at_once(5, |index| {
        start_service(["npc-registry", "npc-scheduler"][index % 2], &database.url, dir.path(), &[])
    });
    eventually("all five to be ready", || services.iter().all(is_ready));
    let applied: usize =
        services.iter().map(|service| service.process.log().matches("applied a migration").count()).sum();
    assert_eq!(applied, std::fs::read_dir(in_repo("migrations")).unwrap().count());
    assert_eq!(
        Sql::connect(&database.url).number("SELECT count(*) FROM pg_trigger WHERE NOT tgisinternal"),
        0
    );
}

#[test]
fn a_binary_refuses_a_schema_newer_than_it_knows() {
    let system = System::start();
    system.sql().run("INSERT INTO __diesel_schema_migrations (version) VALUES ('29990101000000')");
    for name in ["npc-registry", "npc-scheduler"] {
        assert!(
            Output::of(&mut Service::command(name, &system.url).unwrap())
                .error()
                .contains("schema is newer than this release knows")
        );
    }
}

#[test]
fn a_restored_dump_is_the_same_world_and_disowns_later_cursors() {
    let (system, region) = System::with(precinct());
    system.jump_to("14:05");
    system.kill(&system.seated("marshal", 0).id);
    system.fight(&system.seated("marshal", 2).id);
    let cursor = || system.watch(Default::default()).unwrap().try_next().unwrap().cursor;
    let (before, restored) = (cursor(), crate::restore::restored_from(&system));
    for world in [&system, &restored] {
        world.ok(msg!(CreateNpcRequest { npc: civilian("Ada", &region) }));
        world.advance("8d");
    }
    assert_eq!((restored.npcs(), restored.events()), (system.npcs(), system.events()));
    let resume = |cursor: String| {
        restored.watch(msg!(WatchEventsRequest { cursor: cursor })).err().map(|status| status.code())
    };
    assert_eq!([resume(before), resume(cursor())], [None, Some(Code::OutOfRange)]);
}

#[test]
fn behind_an_old_snapshot_the_world_keeps_up_and_idle_ticks_write_nothing() {
    let (system, _) = System::with(precinct());
    let mut old = system.sql();
    old.run("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT FROM npc_positions");
    system.walk_to("1d 00:00");
    let scheduler = system.scheduler(&[]);
    catch_up(&system, "10m");
    assert_eq!(system.ok(GetClockRequest {}).clock.unwrap().lag, None);

    let versions = "SELECT xmin::text || xmax || ctid FROM npc_positions UNION ALL SELECT xmin::text || xmax || ctid FROM npc_characters
        UNION ALL SELECT xmin::text || xmax || ctid FROM regions";
    let (before, statements) = (system.sql().texts(versions), metric(&scheduler, "npc_db_statements_total"));
    (0..20).for_each(|_| system.tick());
    eventually("the real scheduler to idle for a while", || {
        metric(&scheduler, "npc_db_statements_total") > statements + 12.0
    });
    assert_eq!(system.sql().texts(versions), before);
}

#[test]
#[ignore = "needs PgBouncer 1.21 or later, which `make test` installs"]
fn everything_works_through_pgbouncer_in_transaction_mode() {
    let ((server, port), listen) = (tcp_server(), free_port());
    let config = server.data().with_file_name("pgbouncer.ini");
    let settings = format!(
        "[databases]\npostgres = host=127.0.0.1 port={port} user=postgres\n[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {listen}\nunix_socket_dir =\n\
         auth_type = any\npool_mode = transaction\ndefault_pool_size = 3\nmax_prepared_statements = 200\nserver_round_robin = 1\n"
    );
    std::fs::write(&config, settings).unwrap();
    let _bouncer = Process::start(
        as_database_user("pgbouncer").unwrap().arg(&config),
        &config.with_extension("log"),
        None,
    )
    .unwrap();
    let system = System::on(&format!("postgres://postgres@127.0.0.1:{listen}/postgres"), &[]);
    let mut watch = system.watch(msg!(WatchEventsRequest { snapshot: true })).unwrap();
    let mut stream = commands::Stream::new(1, Some(&system));
    (0..150).for_each(|_| stream.step());
    let _scheduler = system.scheduler(&[]);
    catch_up(&system, "1d");
    let (mut mirror, last) = (Mirror::default(), system.events().last().map(|event| event.sequence));
    while mirror.sequence != last {
        mirror.take(watch.try_next().unwrap());
    }
    mirror.assert_equals(&system.npcs());
    let mut direct = Sql::connect(&server.url("postgres"));
    eventually("no lock to outlive its transaction", || {
        direct.number("SELECT count(*) FROM pg_locks WHERE locktype = 'advisory'") == 0
    });
    // Each statement goes to the next of the pooler's connections.
    let (mut pooled, settings) = (
        system.sql(),
        "SELECT name FROM pg_settings WHERE source = 'session' AND name NOT IN ('TimeZone', 'client_encoding')",
    );
    (0..10).for_each(|_| assert_eq!(pooled.texts(settings), [""; 0]));
}

#[test]
fn when_the_link_stalls_calls_fail_by_their_deadline_readiness_drops_and_both_recover() {
    let (_server, port) = tcp_server();
    let proxy = Proxy::to(port);
    let mut system = System::on(&proxy.url(), &[]);
    let (region, scheduler) = (system.provision(precinct()), system.scheduler(&["--stall-after", "3s"]));
    let id = system.seated("marshal", 0).id;
    proxy.stall(true);
    let hurried = Api(npc_api::Client { timeout: Some(Duration::from_millis(300)), ..system.api.0.clone() });
    let create = msg!(CreateNpcRequest { npc: civilian("Ada", &region), request_id: new_id() });
    for status in [
        hurried.call(create.clone()).unwrap_err(),
        hurried.call(msg!(GetNpcRequest { id: &id })).unwrap_err(),
    ] {
        assert!([Code::DeadlineExceeded, Code::Cancelled].contains(&status.code()), "{status:?}");
    }
    eventually("readiness to drop", || !is_ready(&system.registry) && !is_ready(&scheduler));
    assert_eq!(system.call_raw("/grpc.health.v1.Health/Check", Vec::new()).unwrap(), [8, 2], "NOT_SERVING");
    assert_eq!(
        [&system.registry, &scheduler].map(|service| http_get(service.probes, "/livez").0),
        [200; 2],
        "a restart would not help"
    );

    proxy.stall(false);
    eventually("readiness to return", || is_ready(&system.registry) && is_ready(&scheduler));
    system.ok(create);
    catch_up(&system, "1h");
    assert_eq!((system.npcs().len(), system.violations()), (31, vec![]));
    system.expects_damage = true;
}

#[test]
fn a_scheduler_that_is_alive_but_gets_nowhere_says_so() {
    let (system, _) = System::with(precinct());
    let (mut scheduler, mut holder) = (system.scheduler(&["--stall-after", "2s"]), system.sql());
    holder.run("BEGIN; SELECT FROM regions FOR UPDATE");
    system.move_clock(span("1h"));
    eventually("the stall to show", || {
        metric(&scheduler, "npc_scheduler_stalled") == 1.0
            && metric(&scheduler, "npc_scheduler_lag_seconds") > 3000.0
    });
    eventually("the health check to say why", || {
        http_get(scheduler.probes, "/readyz").1.contains("is not being applied")
    });
    assert!(system.npcctl(&["status"]).ok().contains("The scheduler is behind"));
    holder.run("COMMIT");
    eventually("it to recover", || {
        is_ready(&scheduler) && metric(&scheduler, "npc_scheduler_lag_seconds") == 0.0
    });
    assert_eq!(metric(&scheduler, "npc_population"), 30.0);
    assert!(scheduler.process.stop(Signal::SIGTERM).unwrap().success());
}

#[test]
fn a_call_is_counted_and_logged_as_json_with_its_traceparent() {
    let system = System::start();
    let traceparent = "00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01";
    let mut request = tonic::Request::new(msg!(GetNpcRequest { id: new_id() }));
    request.metadata_mut().insert("traceparent", traceparent.parse().unwrap());
    RUNTIME
        .block_on(npc_service_client::NpcServiceClient::new(system.0.channel.clone()).get_npc(request))
        .unwrap_err();
    let lines: Vec<Value> = system.logs().lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert!(
        lines.iter().any(|line| line["span"]["traceparent"] == traceparent
            && line["span"]["method"] == "GetNpc"
            && line["code"] == "NotFound"),
        "{lines:?}"
    );
    assert_eq!(metric(&system.registry, r#"npc_grpc_calls_total{method="GetNpc",code="NotFound"}"#), 1.0);
}

#[test]
fn each_kind_of_fault_loses_nothing() {
    let report = faults::run(faults::Fault::ALL.len(), 0);
    assert!(report.acknowledged > 0 && report.faults.values().all(|count| *count == 1), "{report:?}");
}

#[test]
fn a_foreign_key_is_checked_by_primary_key_even_when_planned_on_an_empty_table() {
    let system = System::start();
    let mut sql = system.sql();
    sql.run("SET enable_seqscan = off");
    let lookups = sql.texts(
        "SELECT DISTINCT format('%s WHERE %I = (SELECT NULL::%s)', confrelid::regclass, attname, atttypid::regtype)
         FROM pg_constraint JOIN pg_attribute ON (attrelid, attnum) = (confrelid, confkey[1]) WHERE contype = 'f'",
    );
    assert!(lookups.len() > 5);
    sql.run("CREATE FUNCTION plan(query text) RETURNS SETOF text LANGUAGE plpgsql AS 'BEGIN RETURN QUERY EXECUTE ''EXPLAIN '' || query; END'");
    for lookup in lookups {
        let plan = sql.texts(&format!("SELECT plan('SELECT 1 FROM {lookup} FOR KEY SHARE')")).concat();
        assert!(plan.contains("_pkey"), "{lookup}: {plan}");
    }
}

#[test]
fn a_service_raises_its_limit_on_open_files() {
    let system = System::start();
    let registry = Service::command("npc-registry", &system.url).unwrap();
    let mut limited = std::process::Command::new("sh");
    limited.args(["-c", r#"ulimit -S -n 256 && exec "$0""#]).arg(registry.get_program());
    limited.envs(registry.get_envs().filter_map(|(name, value)| Some((name, value?))));
    let service = Service::start(&mut limited, &system.dir.path().join("limited.log")).unwrap();
    let limits = std::fs::read_to_string(format!("/proc/{}/limits", service.process.id())).unwrap();
    let line = limits.lines().find_map(|line| line.strip_prefix("Max open files")).unwrap();
    let [soft, hard, ..] = Vec::from_iter(line.split_whitespace())[..] else { panic!("{line}") };
    assert_eq!(soft, hard);
}

const VACUUMS: &str = "SELECT pg_stat_get_vacuum_count('regions'::regclass)";

fn with_dead_region_rows() -> (System, Sql) {
    let (system, _) = System::with(line(1, json!({})));
    let mut sql = system.sql();
    sql.run("ALTER TABLE regions SET (autovacuum_enabled = off)");
    // A column that an index depends on, as a tick's is. Any reader would clear away the other kind.
    sql.run("DO 'BEGIN FOR n IN 1..2500 LOOP UPDATE regions SET paused = NOT paused; END LOOP; END'");
    sql.run("SELECT pg_stat_force_next_flush()");
    assert_eq!(sql.number("SELECT count(*) FROM regions WHERE NOT paused"), 1);
    (system, sql)
}

#[test]
fn the_scheduler_vacuums_the_rows_that_it_searches_without_waiting_for_autovacuum() {
    let (system, mut sql) = with_dead_region_rows();
    let _scheduler = system.scheduler(&[]);
    eventually("a vacuum", || sql.number(VACUUMS) > 0);
}

#[test]
fn a_vacuum_that_found_the_table_locked_is_tried_again() {
    let (system, mut sql) = with_dead_region_rows();
    let (store, mut left) = (Database::store(&system.url), 0);
    sql.run("BEGIN; ANALYZE regions");
    store.vacuum_regions(&mut left).unwrap();
    sql.run("COMMIT");
    assert_eq!(sql.number(VACUUMS), 0);
    store.vacuum_regions(&mut left).unwrap();
    assert_eq!(sql.number(VACUUMS), 1);
}
