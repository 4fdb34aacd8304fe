//! `make test-upgrade`: takes a world from the released binaries to these.

mod rolling;
mod timing;

use std::path::{Path, PathBuf};

use clap::Parser;
use npc_launcher::{Postgres, Service};
use npc_tests::{Sql, start_service};
use tempfile::TempDir;

#[derive(Parser)]
struct Upgrade {
    /// The folder of the released npc-registry and npc-scheduler.
    released: PathBuf,
    /// Times the migration of this many NPCs, instead of upgrading under load.
    #[arg(long)]
    npcs: Option<usize>,
}

/// A database server of its own, on which services of either version can be started.
struct Site {
    postgres: Postgres,
    released: PathBuf,
    logs: TempDir,
}

impl Site {
    fn url(&self) -> String {
        self.postgres.url("postgres")
    }

    fn sql(&self) -> Sql {
        Sql::connect(&self.url())
    }

    fn logs(&self) -> &Path {
        self.logs.path()
    }

    fn start_current(&self, name: &str, args: &[&str]) -> Service {
        start_service(name, &self.url(), self.logs(), args)
    }

    fn start_released(&self, name: &str) -> Service {
        let path = self.released.join(name);
        assert!(path.is_file(), "{} is missing", path.display());
        start_service(path.to_str().unwrap(), &self.url(), self.logs(), &[])
    }

    fn migrations(&self) -> i64 {
        self.sql().number("SELECT count(*) FROM __diesel_schema_migrations")
    }
}

fn main() {
    let upgrade = Upgrade::parse();
    let site = Site {
        postgres: Postgres::temporary(&[]).unwrap(),
        released: std::path::absolute(upgrade.released).unwrap(),
        logs: TempDir::new().unwrap(),
    };
    match upgrade.npcs {
        Some(npcs) => timing::run(&site, npcs),
        None => rolling::run(&site),
    }
}
