//! PostgreSQL as managed services have it: several hosts, switchovers, read-only and full servers,
//! settings on the role, and a schema that moves on.

use std::sync::atomic::{AtomicBool, Ordering};

use npc_launcher::{Postgres, Process, Service};
use tonic::{Code, Status};

use crate::access::refusal;
use crate::prelude::*;

fn create(api: &Api, region: &Region) -> Result<CreateNpcResponse, Status> {
    api.call(msg!(CreateNpcRequest { npc: civilian(&new_id(), region) }))
}

#[track_caller]
fn assert_unavailable(status: Status, cause: &str) {
    assert!(status.code() == Code::Unavailable && status.message().contains(cause), "{status:?}");
}

fn await_unready(service: &Service, cause: &str) {
    eventually(&format!("/readyz to say {cause:?}"), || {
        let (code, body) = http_get(service.probes, "/readyz");
        code == 503 && body.contains(cause)
    });
}

fn await_ready(service: &Service) {
    eventually("a service to be ready", || http_get(service.probes, "/readyz").0 == 200);
}

fn refusals(service: &Service, cause: &str) -> f64 {
    metric(service, &format!("npc_db_refusals_total{{cause=\"{cause}\"}}"))
}

fn patrolled() -> RegionSpec {
    line(9, json!({"rosters": [roster("marshal", 3, 5)]}))
}

fn url_of(ports: [u16; 2]) -> String {
    format!("postgres://postgres@127.0.0.1:{},127.0.0.1:{}/postgres", ports[0], ports[1])
}

fn set_on_server(url: &str, setting: &str) {
    let mut sql = Sql::connect(url);
    sql.run(&format!("ALTER SYSTEM SET {setting}"));
    sql.run("SELECT pg_reload_conf()");
}

/// A server with a database `npc` that the role `npc` owns, and that role's URL.
fn server_with_a_role(settings: &[&str]) -> (Postgres, String) {
    let server = Postgres::temporary(&["fsync=off"]).unwrap();
    let mut sql = Sql::connect(&server.url("postgres"));
    sql.run("CREATE ROLE npc LOGIN");
    sql.run("CREATE DATABASE npc OWNER npc");
    settings.iter().for_each(|setting| sql.run(&format!("ALTER ROLE npc SET {setting}")));
    let url = server.url("npc").replace("user=postgres", "user=npc");
    (server, url)
}

#[test]
fn a_standby_is_never_taken_for_the_primary_through_a_restart_and_a_switchover() {
    let mut first = Server::start(None);
    let second = Server::start(Some(&first));
    let mut system = System::on(&url_of([second.port, first.port]), &[]);
    let (region, scheduler) = (system.provision(patrolled()), system.scheduler(&[]));

    first.postgres.stop().unwrap();
    await_unready(&system.registry, "hot standby");
    assert_unavailable(system.call(GetStatusRequest {}).unwrap_err(), "read-only");
    first.postgres.resume().unwrap();
    eventually("a write after the restart", || create(&system, &region).is_ok());

    first.switch_over_to(&second);
    eventually("a write after the switchover", || create(&system, &region).is_ok());
    system.ok(msg!(AdvanceClockRequest { duration: duration("1h"), wait: true }));
    [&system.registry, &scheduler].into_iter().for_each(await_ready);
    assert_eq!((system.npcs().len(), system.violations()), (5, vec![]));
    system.expects_damage = true;
}

#[test]
fn a_registry_that_only_reads_leaves_a_primary_that_has_been_fenced() {
    let old = Server::start(None);
    let new = Server::start(Some(&old));
    let system = System::on(&url_of([old.port, new.port]), &[]);
    let region = system.provision(line(2, json!({})));
    at_once(8, |_| system.npcs());

    set_on_server(&new.postgres.url("postgres"), "synchronous_commit = local");
    assert_eq!(new.sql().texts("SELECT pg_promote()"), ["true"]);
    set_on_server(&old.postgres.url("postgres"), "default_transaction_read_only = on");
    // The new primary has no standby to wait for.
    let promoted = System::on(&new.postgres.url("postgres"), &[]);
    create(&promoted, &region).unwrap();
    eventually("reads to come from the new primary", || system.npcs().len() == 1);
    assert_eq!(at_once(8, |_| system.npcs().len()), [1; 8]);
}

#[test]
fn a_read_only_database_is_named_as_the_cause_and_still_serves_reads() {
    let server = Postgres::temporary(&["fsync=off"]).unwrap();
    let mut system = System::on(&server.url("postgres"), &[]);
    let (region, scheduler) = (system.provision(patrolled()), system.scheduler(&[]));

    set_on_server(&system.url, "default_transaction_read_only = on");
    for service in [&system.registry, &scheduler] {
        await_unready(service, "the database is read-only");
        assert!(refusals(service, "read_only") > 0.0);
    }
    assert_unavailable(create(&system, &region).unwrap_err(), "the database is read-only");
    assert_eq!(system.npcs().len(), 3);

    set_on_server(&system.url, "default_transaction_read_only = off");
    [&system.registry, &scheduler].into_iter().for_each(await_ready);
    create(&system, &region).unwrap();
    system.expects_damage = true;
}

#[test]
fn a_full_disk_is_named_as_the_cause_and_no_region_is_blamed() {
    let (mut system, region) = System::with(patrolled());
    system.move_clock(span("1h"));
    system.sql().run(
        "CREATE FUNCTION full_disk() RETURNS trigger LANGUAGE plpgsql AS
             $$ BEGIN RAISE disk_full USING MESSAGE = 'could not extend file: No space left on device'; END $$;
         CREATE TRIGGER full_disk BEFORE INSERT ON event_log EXECUTE FUNCTION full_disk()",
    );
    assert_unavailable(create(&system, &region).unwrap_err(), "the database's disk is full");
    assert_eq!((refusals(&system.registry, "disk_full"), system.npcs().len()), (1.0, 3));
    let scheduler = system.scheduler(&["--stall-after", "2s"]);
    await_unready(&scheduler, "No space left on device");
    assert_eq!(metric(&scheduler, "npc_scheduler_quarantined_regions"), 0.0);

    system.sql().run("DROP TRIGGER full_disk ON event_log");
    await_ready(&scheduler);
    create(&system, &region).unwrap();
    system.expects_damage = true;
}

#[test]
fn the_settings_of_the_role_change_nothing() {
    let (server, url) = server_with_a_role(&[
        "lock_timeout = '300ms'",
        "statement_timeout = '400ms'",
        "idle_session_timeout = '300ms'",
        "idle_in_transaction_session_timeout = '1ms'",
        "default_transaction_isolation = serializable",
        "default_transaction_deferrable = on",
        "synchronous_commit = off",
        "client_encoding = 'LATIN1'",
        "timezone = 'Asia/Kathmandu'",
        "datestyle = 'German'",
        "extra_float_digits = -15",
        "bytea_output = escape",
        "standard_conforming_strings = off",
    ]);
    let system = System::on(&url, &[]);
    let (region, mut sql) = (system.provision(patrolled()), Sql::connect(&server.url("npc")));
    sql.run(
        "CREATE FUNCTION durable() RETURNS trigger LANGUAGE plpgsql AS
             $$ BEGIN ASSERT current_setting('synchronous_commit') = 'on'; RETURN NULL; END $$;
         CREATE TRIGGER durable BEFORE INSERT ON event_log EXECUTE FUNCTION durable()",
    );
    let (scheduler, marshal) = (system.scheduler(&[]), system.seated("marshal", 0).id);
    system.move_clock(span("1h"));

    // A write, a read of one statement and a tick all wait for longer than the role allows.
    sql.run("BEGIN; LOCK TABLE npc_characters");
    std::thread::scope(|scope| {
        scope.spawn(|| sql.run("SELECT pg_sleep(2.5); COMMIT"));
        scope.spawn(|| system.ok(msg!(GetNpcRequest { id: &marshal })));
        let npc = system.ok(msg!(CreateNpcRequest { npc: civilian("Žofie 雪", &region) })).npc.unwrap();
        assert_eq!(system.ok(msg!(GetNpcRequest { id: npc.id })).npc.unwrap().name, "Žofie 雪");
    });
    system.ok(msg!(AdvanceClockRequest { duration: duration("1d"), wait: true }));
    assert_eq!(metric(&scheduler, r#"npc_scheduler_failures_total{task="tick"}"#), 0.0);
    assert_eq!(system.now(), at("1d 01:00"));
}

#[test]
fn a_search_path_that_would_hide_the_world_is_refused() {
    let (_server, url) = server_with_a_role(&[]);
    let system = System::on(&url, &[]);
    // The default search_path starts with a schema that is named after the role.
    system.sql().run("CREATE SCHEMA npc");
    let error = refusal("npc-registry", &url, &[]);
    assert!(error.contains("which must come first in the role's search_path"), "{error}");
    assert_eq!(system.sql().number("SELECT count(*) FROM pg_tables WHERE schemaname = 'npc'"), 0);
}

#[test]
fn a_bad_url_gets_its_fault_named_and_never_its_password() {
    for (url, fault) in [
        (
            "postgres://ops:secret@127.0.0.1/npc?sslmode=verify_full",
            "sslmode has a value that libpq does not accept",
        ),
        ("postgres://ops:secret@127.0.0.1/npc?pgbouncer=true", r#"libpq has no option \"pgbouncer\""#),
        ("postgres://ops:secret@127.0.0.1:db/npc", "port has a value"),
        ("host=127.0.0.1 connect_timeout=soon password=secret", "connect_timeout has a value"),
        ("host=127.0.0.1 schema=public password=secret", r#"libpq has no option \"schema\""#),
        ("host=127.0.0.1 password=my secret=word", "an option after the password is unknown"),
        ("host=127.0.0.1 password=my secret", "percent-encoded"),
        ("postgres://ops:pass%zzsecret@127.0.0.1/npc", "percent-encoded"),
        ("postgres://ops:a@secret@/npc?host=/nowhere&bad=1", "percent-encoded"),
        ("postgres://127.0.0.1:a/b?secret=c@127.0.0.1/npc", "percent-encoded"),
    ] {
        let error = refusal("npc-scheduler", url, &[]);
        let is_clear = error.contains("the database URL is not valid") && error.contains(fault);
        assert!(is_clear && !error.contains("secret"), "{url}: {error}");
    }
}

#[test]
fn a_newline_after_the_url_is_ignored() {
    let database = Database::create();
    System::on(&format!("{}&sslmode=disable\r\n", database.url), &[]).provision(line(2, json!({})));
}

#[test]
fn a_service_that_waits_for_its_database_says_why() {
    let (server, dir) = (Postgres::temporary(&["fsync=off"]).unwrap(), tempfile::tempdir().unwrap());
    let probes = std::net::SocketAddr::from(([127, 0, 0, 1], free_port()));
    let mut command = Service::command("npc-registry", &server.url("later")).unwrap();
    command.arg(format!("--probe-listen={probes}"));
    let process = Process::start(&mut command, &dir.path().join("log"), None).unwrap();
    eventually("the cause", || {
        Service::waiting_for(&process).is_some()
            && http_get(probes, "/readyz").1.contains(r#""later" does not exist"#)
    });
    Sql::connect(&server.url("postgres")).run("CREATE DATABASE later");
    await_ready(&Service::once_serving(process).unwrap());
}

#[test]
fn a_migration_that_loses_deadlocks_is_tried_until_it_wins() {
    let database = Database::create();
    Sql::connect(&database.url).run(
        "CREATE SEQUENCE attempts;
         CREATE FUNCTION lose() RETURNS event_trigger LANGUAGE plpgsql AS
             $$ BEGIN IF nextval('attempts') <= 5 THEN RAISE deadlock_detected; END IF; END $$;
         CREATE EVENT TRIGGER lose ON ddl_command_start WHEN TAG IN ('CREATE INDEX') EXECUTE FUNCTION lose()",
    );
    let system = System::on(&database.url, &[]);
    assert!(system.logs().contains("conflict with another transaction"), "{}", system.logs());
    system.provision(patrolled());
}

#[test]
fn running_services_notice_a_newer_schema_and_send_their_callers_elsewhere() {
    let (system, region) = System::with(patrolled());
    let (scheduler, marshal) = (system.scheduler(&[]), system.seated("marshal", 0).id);
    let (mut watch, is_done) = (system.watch(Default::default()).unwrap(), AtomicBool::new(false));
    std::thread::scope(|scope| {
        scope.spawn(|| {
            let started = std::time::Instant::now();
            while !is_done.load(Ordering::Relaxed) && started.elapsed() < PATIENCE {
                if let Err(status) = system.call(msg!(GetNpcRequest { id: &marshal })) {
                    assert_eq!(status.code(), Code::Unavailable, "{status:?}");
                }
            }
        });
        system.sql().run(
            "BEGIN; INSERT INTO __diesel_schema_migrations (version) VALUES ('29990101000000');
             ALTER TABLE npc_characters RENAME name TO full_name; COMMIT",
        );
        assert_unavailable(create(&system, &region).unwrap_err(), "upgraded past this replica");
        await_unready(&system.registry, "schema is newer");
        await_unready(&scheduler, "schema is newer");
        is_done.store(true, Ordering::Relaxed);
    });
    assert_unavailable(
        std::iter::repeat_with(|| watch.try_next()).find_map(Result::err).unwrap(),
        "upgraded",
    );
    assert_eq!(metric(&scheduler, "npc_scheduler_quarantined_regions"), 0.0);

    system.sql().run(
        "BEGIN; DELETE FROM __diesel_schema_migrations WHERE version = '29990101000000';
         ALTER TABLE npc_characters RENAME full_name TO name; COMMIT",
    );
    [&system.registry, &scheduler].into_iter().for_each(await_ready);
    create(&system, &region).unwrap();
}

#[test]
fn the_initial_settings_count_whichever_process_starts_first() {
    let (database, dir) = (Database::create(), tempfile::tempdir().unwrap());
    let mut plain = Service::command("npc-scheduler", &database.url).unwrap();
    let _scheduler = Service::start(&mut plain, &dir.path().join("log")).unwrap();
    let (late, punctual) = (System::on(&database.url, &[]), System::start());
    assert_eq!(late.provision(patrolled()).id, punctual.provision(patrolled()).id);
    assert_eq!((late.now(), late.npcs()), (at("00:00"), punctual.npcs()));

    let (too_late, api) = late.another_registry(&["--world-seed", "99", "--initial-time", "2040-01-01"]);
    assert!(too_late.process.log().contains("--world-seed changes nothing"));
    assert_eq!(api.now(), at("00:00"));
}
