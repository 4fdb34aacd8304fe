//! Revoking tokens and renewing certificates and passwords, while the registry runs.

use std::net::SocketAddr;

use npc_core::Reason::Unauthenticated;
use npc_launcher::Postgres;
use tonic::transport::{Certificate, ClientTlsConfig, Endpoint, Identity};

use crate::access::{certificates, certificates_for, guarded, holding};
use crate::grpc::{await_a_stall, calls, with_a_tiny_window};
use crate::prelude::*;

const READER: &str = "reader-secret-0123456789";
const ADMIN: &str = "admin-secret-0123456789";
const EXPIRY: &str = "npc_tls_certificate_expiry_timestamp_seconds";

#[test]
fn a_bad_line_neither_keeps_a_removed_token_nor_costs_a_good_one() {
    let (mut system, file) = guarded();
    let (registry, api) = system.another_registry(&["--tokens-file", &file]);
    let lines: [&[u8]; 5] = [
        b"ops broken-secret-0123456789\n",
        b"map reader reader-secret-0123456789\n",
        b"caf\xe9 boss other-secret-0123456789\n",
        b"arena admin game-secret-0123456789\n",
        b"arena reader game-secret-0123456789\n",
    ];
    system.file("tokens", lines.concat());
    eventually("the bad lines to be noticed", || metric(&registry, "npc_tokens_file_broken") == 1.0);
    let (_restarted, fresh) = system.another_registry(&["--tokens-file", &file]);
    for api in [api, fresh] {
        assert_eq!(holding(&api, ADMIN).refused(GetClockRequest {}), Unauthenticated);
        holding(&api, READER).ok(GetClockRequest {});
        assert_eq!(
            holding(&api, "game-secret-0123456789").refused(AdvanceClockRequest::default()),
            Reason::PermissionDenied
        );
    }
    let log = registry.process.log();
    for problem in
        ["line 1: expected a name", "line 3: the role must be", "line 5: the token is listed twice"]
    {
        assert!(log.contains(problem) && !log.contains("secret"), "{log}");
    }
    system.expects_damage = true;
}

#[test]
fn an_emptied_or_deleted_tokens_file_admits_nobody_and_is_reported() {
    let (mut system, file) = guarded();
    let (registry, api) = system.another_registry(&["--tokens-file", &file]);
    let await_gauges = |expected: [f64; 2]| {
        eventually("the gauges", || {
            ["npc_tokens", "npc_tokens_file_broken"].map(|name| metric(&registry, name)) == expected
        })
    };
    await_gauges([3.0, 0.0]);
    let slips: [&dyn Fn(); 2] =
        [&|| std::fs::write(&file, "").unwrap(), &|| std::fs::remove_file(&file).unwrap()];
    for slip in slips {
        slip();
        await_gauges([0.0, 1.0]);
        assert_eq!(holding(&api, ADMIN).refused(GetClockRequest {}), Unauthenticated);
        system.file("tokens", format!("ops admin {ADMIN}"));
        await_gauges([1.0, 0.0]);
        holding(&api, ADMIN).ok(GetClockRequest {});
    }
    assert!(["it holds no token", "it cannot be read"].iter().all(|problem| system.logs().contains(problem)));
    system.expects_damage = true;
}

#[test]
fn removing_its_token_ends_a_stream_whose_client_has_stopped_reading() {
    let (system, file) = guarded();
    let (registry, api) = system.another_registry(&["--tokens-file", &file, "--max-watchers", "2"]);
    let mut bystander = holding(&api, ADMIN).watch(Default::default()).unwrap();
    let _unread = holding(&with_a_tiny_window(&registry), READER).watch(Default::default()).unwrap();
    await_a_stall(&system, &mut bystander);
    eventually("both to be counted", || metric(&registry, "npc_watchers") == 2.0);

    system.file("tokens", format!("ops admin {ADMIN}"));
    eventually("the stream to be freed", || metric(&registry, "npc_watchers") == 1.0);
    assert_eq!(calls(&registry, "WatchEvents", "Unauthenticated"), 1.0);
    eventually("its place to be free", || holding(&api, ADMIN).watch(Default::default()).is_ok());
    bystander.try_next().unwrap();
}

/// A client on one connection, that trusts this authority and has its client certificate.
fn over_tls(address: SocketAddr, authority: &str, identity: &impl Fn(&str) -> String) -> Option<Api> {
    let read = |path: &str| std::fs::read(path).unwrap();
    let tls = ClientTlsConfig::new()
        .ca_certificate(Certificate::from_pem(read(authority)))
        .identity(Identity::from_pem(read(&identity("client.pem")), read(&identity("client.key"))));
    let endpoint = Endpoint::from_shared(format!("https://{address}")).unwrap().tls_config(tls).unwrap();
    let api = Api(npc_api::Client::new(RUNTIME.block_on(endpoint.connect()).ok()?));
    api.call(GetClockRequest {}).is_ok().then_some(api)
}

#[test]
fn a_certificate_is_renewed_without_a_restart_and_its_expiry_shows() {
    let mut system = System::start();
    let (live, expired) =
        (certificates(&system, "live"), certificates_for(&system, "expired", "127.0.0.1", 2020));
    let renewed = certificates_for(&system, "renewed", "127.0.0.1", 3000);
    let (registry, _) =
        system.another_registry(&["--tls-cert", &live("server.pem"), "--tls-key", &live("server.key")]);
    let (address, readyz) = (registry.grpc.unwrap(), || http_get(registry.probes, "/readyz"));
    let install = |from: &dyn Fn(&str) -> String, name: &str| std::fs::copy(from(name), live(name)).unwrap();
    let mut watch = over_tls(address, &live("ca.pem"), &live).unwrap().watch(Default::default()).unwrap();

    install(&expired, "server.pem");
    eventually("the mismatch to be noticed", || metric(&registry, "npc_tls_files_broken") == 1.0);
    assert!(over_tls(address, &live("ca.pem"), &live).is_some(), "the last good pair stays");

    install(&expired, "server.key");
    eventually("the expiry to show", || readyz().1.contains("the TLS certificate expired"));
    assert_eq!([EXPIRY, "npc_tls_files_broken"].map(|name| metric(&registry, name)), [1_577_836_800.0, 0.0]);

    install(&renewed, "server.pem");
    install(&renewed, "server.key");
    eventually("the renewal to show", || readyz().0 == 200);
    assert_eq!(metric(&registry, EXPIRY), 32_503_680_000.0);
    over_tls(address, &renewed("ca.pem"), &live).unwrap().provision(line(2, json!({})));
    watch.until(|_| true);
    system.expects_damage = true;
}

#[test]
fn removing_a_client_authority_closes_its_connections_and_no_others() {
    let system = System::start();
    let (kept, dropped) = (certificates(&system, "kept"), certificates(&system, "dropped"));
    let pems = [kept("ca.pem"), dropped("ca.pem")].map(|path| std::fs::read(path).unwrap());
    let (cert, key, authorities) =
        (kept("server.pem"), kept("server.key"), system.file("clients.pem", pems.concat()));
    let (registry, _) =
        system.another_registry(&["--tls-cert", &cert, "--tls-key", &key, "--tls-client-ca", &authorities]);
    let (address, trusted) = (registry.grpc.unwrap(), kept("ca.pem"));
    let mut stays = over_tls(address, &trusted, &kept).unwrap().watch(Default::default()).unwrap();
    let mut goes = over_tls(address, &trusted, &dropped).unwrap().watch(Default::default()).unwrap();

    system.file("clients.pem", &pems[0]);
    eventually("the stream to end", || goes.try_next().is_err());
    assert!(over_tls(address, &trusted, &dropped).is_none());
    system.provision(line(2, json!({})));
    stays.until(|_| true);
}

#[test]
fn npcctl_reaches_a_registry_through_a_tunnel_by_the_name_in_its_certificate() {
    let (system, name) = (System::start(), "npc-registry.npc.svc");
    let files = certificates_for(&system, "cluster", name, 4000);
    let (registry, _) =
        system.another_registry(&["--tls-cert", &files("server.pem"), "--tls-key", &files("server.key")]);
    let tunnel = Proxy::to(registry.grpc.unwrap().port());
    let status = ["status", "--addr", &tunnel.address.to_string(), "--ca-cert", &files("ca.pem")];
    assert!(npcctl(&status).error().contains("--tls-server-name"));
    npcctl(&[&status[..], &["--tls-server-name", name]].concat()).ok();
    npcctl(&[&status[..], &["--tls-server-name", "another.npc.svc"]].concat()).error();
}

#[test]
fn the_databases_password_changes_without_a_restart_but_its_address_does_not() {
    let server = Postgres::temporary(&["fsync=off"]).unwrap();
    std::fs::write(server.data().join("pg_hba.conf"), "local all npc scram-sha-256\nlocal all all trust\n")
        .unwrap();
    let mut sql = Sql::connect(&server.url("postgres"));
    sql.run("CREATE ROLE npc LOGIN PASSWORD 'first'; SELECT pg_reload_conf()");
    sql.run("CREATE DATABASE npc OWNER npc");
    let url = |password: &str, database: &str| {
        server.url(database).replace("&user=postgres", "").replace("://", &format!("://npc:{password}@"))
    };
    let dir = tempfile::tempdir().unwrap();
    let file = dir.path().join("url").display().to_string();
    std::fs::write(&file, url("first", "npc")).unwrap();
    let registry = start_service(
        "npc-registry",
        &url("first", "npc"),
        dir.path(),
        &["--database-credentials-file", &file],
    );
    let api = connect(registry.grpc.unwrap());
    api.provision(line(2, json!({})));

    sql.run("ALTER ROLE npc PASSWORD 'second'");
    sql.run("SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE usename = 'npc'");
    eventually("the old password to fail", || {
        http_get(registry.probes, "/readyz").1.contains("password authentication failed")
    });
    std::fs::write(&file, url("second", "postgres")).unwrap();
    eventually("another database to be refused", || registry.process.log().contains("which takes a restart"));
    assert_eq!(api.refused(GetStatusRequest {}), Reason::Unavailable);

    std::fs::write(&file, url("second", "npc") + "\n").unwrap();
    eventually("the new password to work", || {
        api.call(GetStatusRequest {}).is_ok_and(|status| status.regions == 1)
    });
}
