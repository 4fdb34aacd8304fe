//! A PostgreSQL on a loopback port, as one of a primary and its synchronous standby.

use npc_launcher::{Postgres, as_database_user, postgres_tool};

use crate::{Output, Sql, free_port};

pub struct Server {
    pub postgres: Postgres,
    pub port: u16,
}

impl Server {
    /// A new server, or a standby of `primary`.
    pub fn start(primary: Option<&Self>) -> Self {
        let port = free_port();
        let settings = [
            "listen_addresses=127.0.0.1",
            "synchronous_standby_names=*",
            "wal_keep_size=256MB",
            "wal_retrieve_retry_interval=100ms",
            &format!("port={port}"),
        ];
        let mut postgres = Postgres::stopped(&settings).unwrap();
        if let Some(primary) = primary {
            let mut copy = as_database_user(postgres_tool("pg_basebackup").unwrap()).unwrap();
            copy.args([
                "--write-recovery-conf",
                "--checkpoint=fast",
                "--no-sync",
                "--no-manifest",
                "--host=127.0.0.1",
                "--username=postgres",
            ]);
            Output::of(copy.arg(format!("--port={}", primary.port)).arg("--pgdata").arg(postgres.data()))
                .ok();
        }
        postgres.resume().unwrap();
        Self { postgres, port }
    }

    pub fn sql(&self) -> Sql {
        Sql::connect(&self.postgres.url("postgres"))
    }

    /// A planned switchover. This server is back as a standby before the other is promoted, so for a
    /// moment both take connections and neither takes writes.
    pub fn switch_over_to(&mut self, standby: &Self) {
        self.come_back_as_standby_of(standby);
        assert_eq!(standby.sql().texts("SELECT pg_promote()"), ["true"]);
    }

    pub fn come_back_as_standby_of(&mut self, other: &Self) {
        self.sql().run(&format!(
            "ALTER SYSTEM SET primary_conninfo = 'host=127.0.0.1 port={} user=postgres'",
            other.port
        ));
        self.postgres.stop().unwrap();
        Output::of(as_database_user("touch").unwrap().arg(self.postgres.data().join("standby.signal"))).ok();
        self.postgres.resume().unwrap();
    }
}
