//! Tokens, roles and TLS.

use npc_api::reflect::{methods, path};
use npc_launcher::{Postgres, Service};
use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, IsCa, KeyPair};
use tonic::Code;

use crate::prelude::*;

pub const TOKENS: &str = "\u{feff}# name role token\r\nmap READER reader-secret-0123456789\r\n\r\narena\tgame  game-secret-0123456789 # rotated in May\r\nops admin admin-secret-0123456789\r\n";

pub fn holding(api: &Api, token: &str) -> Api {
    Api(npc_api::Client { authorization: Some(format!("Bearer {token}").parse().unwrap()), ..api.0.clone() })
}

pub fn guarded() -> (System, String) {
    let system = System::start();
    let file = system.file("tokens", TOKENS);
    (system, file)
}

/// Writes `NAME.pem` and `NAME.key` for a new authority's server and client, and `ca.pem`.
pub fn certificates(system: &System, folder: &str) -> impl Fn(&str) -> String + use<> {
    certificates_for(system, folder, "127.0.0.1", 4000)
}

/// The same, for this host, and good until the start of this year.
pub fn certificates_for(
    system: &System,
    folder: &str,
    host: &str,
    year: i32,
) -> impl Fn(&str) -> String + use<> {
    let mut leaf = CertificateParams::new([host.to_owned()]).unwrap();
    leaf.not_after = rcgen::date_time_ymd(year, 1, 1);
    let mut authority = CertificateParams::default();
    authority.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    authority.distinguished_name.push(rcgen::DnType::CommonName, folder);
    let authority = CertifiedIssuer::self_signed(authority, KeyPair::generate().unwrap()).unwrap();
    for name in ["server", "client"] {
        let key = KeyPair::generate().unwrap();
        system.file(&format!("{folder}/{name}.pem"), leaf.signed_by(&key, &authority).unwrap().pem());
        system.file(&format!("{folder}/{name}.key"), key.serialize_pem());
    }
    let ca = system.file(&format!("{folder}/ca.pem"), authority.pem());
    move |name| ca.replace("ca.pem", name)
}

#[test]
fn every_call_is_tried_with_no_token_a_wrong_one_and_each_role() {
    let (system, file) = guarded();
    let (_registry, api) = system.another_registry(&["--tokens-file", &file, "--log", "trace"]);
    let for_the_game = [
        "AssignShip",
        "ReportShipDestroyed",
        "AwardMedal",
        "SetDirective",
        "ClearDirective",
        "MoveNpc",
        "PatchNpcData",
        "RespawnNpc",
        "SetFlags",
    ];
    let calls = methods().into_iter().map(|method| {
        let is_a_write = method.input().get_field_by_name("request_id").is_some();
        let rank = match method.name() {
            "CheckInvariants" | "ListAuditEntries" => 2,
            _ if !is_a_write => 0,
            name if method.parent_service().name() == "CombatService" || for_the_game.contains(&name) => 1,
            _ => 2,
        };
        (path(&method), rank)
    });
    let others = [("/grpc.reflection.v1.ServerReflection/ServerReflectionInfo", 0)];
    for (path, needs) in calls.chain(others.map(|(path, rank)| (path.to_owned(), rank))) {
        let denial = |api: &Api| {
            api.call_raw(&path, Vec::new())
                .err()
                .map(|status| status.code())
                .filter(|code| [Code::Unauthenticated, Code::PermissionDenied].contains(code))
        };
        assert_eq!(
            [denial(&api), denial(&holding(&api, "wrong-secret-0123456789"))],
            [Some(Code::Unauthenticated); 2],
            "{path}"
        );
        for (rank, role) in ["reader", "game", "admin"].into_iter().enumerate() {
            assert_eq!(
                denial(&holding(&api, &format!("{role}-secret-0123456789"))),
                (rank < needs).then_some(Code::PermissionDenied),
                "{path} as {role}"
            );
        }
    }
    assert_eq!(
        api.call_raw("/grpc.health.v1.Health/Check", Vec::new()).unwrap(),
        [8, 1],
        "health needs no token, and is SERVING"
    );
    assert!(!system.logs().contains("secret"));
}

#[test]
fn tokens_rotate_without_a_restart_and_events_name_their_caller() {
    let (system, file) = guarded();
    let (_registry, api) = system.another_registry(&["--tokens-file", &file]);
    let (old, new) = (holding(&api, "admin-secret-0123456789"), holding(&api, "fresh-secret-0123456789"));
    old.provision(line(2, json!({})));
    assert_eq!(system.events()[0].caller, "ops");
    let mut watch = old.watch(Default::default()).unwrap();

    system.file("tokens", "ops admin fresh-secret-0123456789\n");
    eventually("the new token to work", || new.call(GetClockRequest {}).is_ok());
    assert_eq!(old.refused(GetClockRequest {}), Reason::Unauthenticated);
    new.provision(line_from(11, 2, json!({})));
    assert_eq!(
        std::iter::repeat_with(|| watch.try_next()).find_map(Result::err).unwrap().code(),
        Code::Unauthenticated
    );
}

/// What a service says as it refuses to start.
pub fn refusal(name: &str, url: &str, args: &[&str]) -> String {
    Output::of(Service::command(name, url).unwrap().args(args)).error()
}

#[test]
fn unsafe_or_bad_settings_are_all_refused_at_start() {
    let (system, file) = guarded();
    let exposed = refusal("npc-registry", &system.url, &["--listen", "0.0.0.0:0", "--tls-key", "absent.key"]);
    assert!(
        ["needs --tokens-file", "or --allow-plaintext", "TLS needs both"]
            .iter()
            .all(|part| exposed.contains(part)),
        "{exposed}"
    );
    assert!(
        refusal("npc-registry", &system.url, &["--listen", "0.0.0.0:0", "--tokens-file", &file])
            .contains("--allow-plaintext")
    );
    assert!(
        refusal("npc-registry", &system.url, &["--tokens-file", &system.file("short", "ops admin secret")])
            .contains("line 1: the token must be at least 16")
    );
    let both = refusal(
        "npc-scheduler",
        &system.url,
        &["--workers", "0", "--event-retention", "soon", "--initial-clock", "fast"],
    );
    assert!(
        ["--workers", "--event-retention", "--initial-clock"].iter().all(|flag| both.contains(flag)),
        "{both}"
    );
}

#[test]
fn tls_admits_only_clients_with_a_certificate_and_a_token() {
    let (system, tokens) = guarded();
    let (ours, theirs) = (certificates(&system, "ours"), certificates(&system, "theirs"));
    let args = [
        "--tokens-file",
        &tokens,
        "--tls-cert",
        &ours("server.pem"),
        "--tls-key",
        &ours("server.key"),
        "--tls-client-ca",
        &ours("ca.pem"),
    ];
    let (registry, _) = system.another_registry(&args);
    let works = |token: &str, trusts: Option<String>, identity: Option<[String; 2]>| {
        let address = registry.grpc.unwrap().to_string();
        let mut args = vec!["clock", "--addr", &address, "--token", token];
        args.extend(trusts.iter().flat_map(|ca| ["--ca-cert", ca]));
        args.extend(identity.iter().flat_map(|[cert, key]| ["--client-cert", cert, "--client-key", key]));
        npcctl(&args).succeeded
    };
    let (token, client) = ("reader-secret-0123456789", ["client.pem", "client.key"]);
    assert!(works(token, Some(ours("ca.pem")), Some(client.map(&ours))));
    assert!(!works("wrong", Some(ours("ca.pem")), Some(client.map(&ours))));
    assert!(!works(token, Some(ours("ca.pem")), Some(client.map(&theirs))));
    assert!(!works(token, Some(theirs("ca.pem")), Some(client.map(&ours))));
    assert!(!works(token, Some(ours("ca.pem")), None) && !works(token, None, None));
}

#[test]
fn the_link_to_postgresql_can_be_tls_with_a_verified_certificate() {
    let (files, port) = (System::start(), free_port());
    let (ours, theirs) = (certificates(&files, "ours"), certificates(&files, "theirs"));
    let server = Postgres::temporary(&["listen_addresses=127.0.0.1", &format!("port={port}")]).unwrap();
    let mut sql = Sql::connect(&server.url("postgres"));
    // Written by the server itself, which gives the key the owner and mode that it insists on.
    for (from, to) in [("server.pem", "server.crt"), ("server.key", "server.key")] {
        sql.run(&format!(
            "COPY (SELECT regexp_split_to_table('{}', '\\n')) TO PROGRAM 'umask 077; cat > {to}'",
            std::fs::read_to_string(ours(from)).unwrap()
        ));
    }
    sql.run("ALTER SYSTEM SET ssl = on");
    sql.run("SELECT pg_reload_conf()");
    let url = |ca: String| {
        format!("postgres://postgres@127.0.0.1:{port}/postgres?sslmode=verify-full&sslrootcert={ca}")
    };
    System::on(&url(ours("ca.pem")), &[]).provision(line(2, json!({})));
    let refused = Database::store(&url(theirs("ca.pem"))).glance(|tx| tx.world()).unwrap_err();
    assert!(refused.to_string().contains("certificate verify failed"), "{refused}");
}

#[test]
fn a_database_that_is_not_utf8_is_refused_at_start() {
    let postgres = npc_launcher::Postgres::temporary(&["fsync=off"]).unwrap();
    Sql::connect(&postgres.url("postgres"))
        .run("CREATE DATABASE plain ENCODING 'SQL_ASCII' TEMPLATE template0");
    let error = refusal("npc-registry", &postgres.url("plain"), &[]);
    assert!(error.contains("encoding is SQL_ASCII, and must be UTF8"), "{error}");
}

#[test]
fn a_denial_names_the_role_that_is_needed_and_is_logged_with_its_caller() {
    let (system, file) = guarded();
    let (_registry, api) = system.another_registry(&["--tokens-file", &file]);
    let denial = holding(&api, "reader-secret-0123456789").call(AdvanceClockRequest::default()).unwrap_err();
    assert_eq!(denial.message(), "map has the role reader, and this call needs admin");
    let logged =
        |line: &str| line.contains(r#""caller":"map""#) && line.contains(r#""reason":"PERMISSION_DENIED""#);
    assert!(system.logs().lines().any(logged), "{}", system.logs());
}
