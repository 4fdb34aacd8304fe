use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use diesel::connection::SimpleConnection;
use diesel::prelude::*;
use diesel::sql_types::Text;
use npc_launcher::Postgres;
use npc_store::{PoolSettings, Store};

/// Tests that crash a server start their own, with fsync on. This one only has to be quick.
static SERVER: LazyLock<Postgres> =
    LazyLock::new(|| Postgres::temporary(&["fsync=off", "max_connections=500"]).unwrap());

/// A connection for looking behind the API, and for breaking things.
pub struct Sql(PgConnection);

impl Sql {
    pub fn connect(url: &str) -> Self {
        Self(PgConnection::establish(url).unwrap())
    }

    #[track_caller]
    pub fn run(&mut self, statements: &str) {
        self.try_run(statements).unwrap();
    }

    pub fn try_run(&mut self, statements: &str) -> QueryResult<()> {
        self.0.batch_execute(statements)
    }

    /// The one column of each row, as text.
    #[track_caller]
    pub fn texts(&mut self, query: &str) -> Vec<String> {
        diesel::dsl::sql::<Text>(&format!("SELECT value::text FROM ({query}) q (value)"))
            .load(&mut self.0)
            .unwrap()
    }

    #[track_caller]
    pub fn number(&mut self, query: &str) -> i64 {
        self.texts(query)[0].parse().unwrap()
    }
}

/// An empty database on the server that all tests share: `DATABASE_URL`'s, or a private one.
pub struct Database {
    pub url: String,
    name: String,
}

fn server_url() -> String {
    std::env::var("DATABASE_URL").unwrap_or_else(|_| SERVER.url("postgres"))
}

impl Database {
    pub fn create() -> Self {
        static COUNT: AtomicUsize = AtomicUsize::new(0);
        let (name, server) = (
            format!("npc_test_{}_{}", std::process::id(), COUNT.fetch_add(1, Ordering::Relaxed)),
            server_url(),
        );
        Sql::connect(&server).run(&format!("CREATE DATABASE {name}"));
        Self { url: format!("{server}{}dbname={name}", if server.contains('?') { '&' } else { '?' }), name }
    }

    pub fn store(url: &str) -> Arc<Store> {
        Arc::new(Store::new(&PoolSettings {
            url: url.to_owned(),
            credentials_file: None,
            size: 2,
            idle_timeout: Duration::from_secs(60),
        }))
    }
}

impl Drop for Database {
    fn drop(&mut self) {
        Sql::connect(&server_url()).run(&format!("DROP DATABASE {} WITH (FORCE)", self.name));
    }
}
