//! `npcctl dev` with the services' settings, and with a database that it cannot use.

use std::path::Path;

use npc_launcher::{Postgres, Process, Service, Signal};

use crate::access::{certificates, guarded};
use crate::prelude::*;

fn start(url: &str, dir: &Path, settings: &[(&str, &str)]) -> Process {
    let mut command = Service::command("npcctl", url).unwrap();
    command.envs(settings.iter().copied()).current_dir(dir).arg("dev");
    Process::start(&mut command, &dir.join("dev.out"), None).unwrap()
}

fn await_output(dev: &mut Process, text: &str) -> String {
    eventually(text, || {
        dev.check_running().unwrap();
        dev.log().contains(text)
    });
    dev.log().split_once(text).unwrap().1.to_owned()
}

#[test]
fn dev_honours_the_settings_of_its_environment() {
    let ((system, tokens), database, dir) = (guarded(), Database::create(), tempfile::tempdir().unwrap());
    let (files, probes) = (certificates(&system, "dev"), format!("127.0.0.1:{}", free_port()));
    let settings = [
        ("NPC_TOKENS_FILE", &*tokens),
        ("NPC_TLS_CERT", &files("server.pem")),
        ("NPC_TLS_KEY", &files("server.key")),
        ("NPC_PROBE_LISTEN", &probes),
        ("NPC_POOL_SIZE", "3"),
        ("NPC_LOG", "error"),
        ("NPC_INITIAL_CLOCK", "2x"),
        ("NPC_INITIAL_TIME", "2031-05-06"),
    ];
    let mut dev = start(&database.url, dir.path(), &settings);
    let greeting = await_output(&mut dev, "ready on ");
    let clock =
        ["clock", "-o", "json", "--addr", greeting.split(' ').next().unwrap(), "--ca-cert", &files("ca.pem")];
    assert!(npcctl(&clock).error().contains("known token"));
    let shown = npcctl(&[&clock[..], &["--token", "reader-secret-0123456789"]].concat()).ok();
    assert!(shown.contains("2031-05-06") && greeting.contains("the clock is 2x"), "{shown}{greeting}");
    assert!(http_get(probes.parse().unwrap(), "/metrics").1.contains("npc_db_pool_size 3\n"));
    assert!(dev.stop(Signal::SIGTERM).unwrap().success(), "{}", dev.log());
}

#[test]
fn dev_says_what_it_waits_for_and_stops_when_told() {
    let (server, dir) = (Postgres::temporary(&["fsync=off"]).unwrap(), tempfile::tempdir().unwrap());
    let mut dev = start(&server.url("absent"), dir.path(), &[]);
    await_output(&mut dev, r#"database "absent" does not exist"#);
    assert!(dev.stop(Signal::SIGTERM).unwrap().success());
}
