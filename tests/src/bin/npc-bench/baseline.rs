//! What PostgreSQL does with no product in the way.

use std::process::Command;
use std::time::Duration;

use npc_launcher::{Postgres, postgres_tool};
use npc_tests::{Output, Sql};

use crate::world::new_database;

const MOVES_A_BATCH: f64 = 2000.0;

/// Transactions a second.
pub fn pgbench(url: &str, script: Option<&str>, args: &[&str], time: Duration) -> f64 {
    let file = tempfile::NamedTempFile::new().unwrap();
    let mut command = Command::new(postgres_tool("pgbench").unwrap());
    if let Some(script) = script {
        std::fs::write(&file, script).unwrap();
        command.args(["--protocol=prepared", "--file"]).arg(file.path());
    }
    let output = Output::of(command.args(args).args([
        "--no-vacuum",
        &format!("--time={}", time.as_secs().max(1)),
        url,
    ]))
    .ok();
    output.lines().find_map(|line| line.strip_prefix("tps = ")?.split(' ').next()?.parse().ok()).unwrap()
}

pub fn prepare_simple_update(url: &str) {
    Output::of(Command::new(postgres_tool("pgbench").unwrap()).args(["--initialize", "--quiet", url])).ok();
}

/// The milliseconds of a one-client `pgbench -N` transaction.
pub fn simple_update(url: &str, time: Duration) -> f64 {
    prepare_simple_update(url);
    1e3 / pgbench(url, None, &["-N"], time)
}

/// Moves a second: narrow rows claimed with `SKIP LOCKED` by two workers, with one event row a batch and no rules.
pub fn row_queue(postgres: &Postgres, npcs: usize, time: Duration) -> f64 {
    let url = new_database(postgres, "queue");
    let mut sql = Sql::connect(&url);
    sql.run(&format!(
        "CREATE TABLE motion (id uuid PRIMARY KEY, region integer NOT NULL, sector integer, activity smallint NOT NULL,
             status smallint NOT NULL, due_at timestamptz, last_seen_at timestamptz NOT NULL) WITH (fillfactor = 70);
         INSERT INTO motion SELECT gen_random_uuid(), n / 100, n, 0, 0, now() + random() * interval '10 minutes', now() FROM generate_series(1, {npcs}) n;
         CREATE INDEX ON motion (due_at);
         CREATE INDEX ON motion (sector);
         CREATE TABLE events (id bigserial PRIMARY KEY, npcs uuid[], sectors integer[], times timestamptz[]);
         ALTER TABLE events ALTER npcs SET STORAGE EXTERNAL, ALTER sectors SET STORAGE EXTERNAL, ALTER times SET STORAGE EXTERNAL"
    ));
    ["VACUUM ANALYZE", "CHECKPOINT"].into_iter().for_each(|statement| sql.run(statement));
    let batch = format!(
        "WITH moved AS (
             UPDATE motion SET sector = region * 100 + (sector + 1) % 100, last_seen_at = due_at, due_at = due_at + interval '10 minutes'
             WHERE ctid = ANY(ARRAY(SELECT ctid FROM motion ORDER BY due_at LIMIT {MOVES_A_BATCH} FOR UPDATE SKIP LOCKED))
             RETURNING id, sector, last_seen_at)
         INSERT INTO events (npcs, sectors, times) SELECT array_agg(id), array_agg(sector), array_agg(last_seen_at) FROM moved;"
    );
    pgbench(&url, Some(&batch), &["--client=2", "--jobs=2"], time);
    let moves = sql.number("SELECT sum(cardinality(sectors)) FROM events");
    drop(sql);
    Sql::connect(&postgres.url("postgres")).run("DROP DATABASE queue WITH (FORCE)");
    moves as f64 / time.as_secs_f64()
}
