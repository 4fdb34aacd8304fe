use std::io::{Read, Write};
use std::net::{SocketAddr, TcpStream};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;

use npc_api::{Client, ToWire};
use npc_core::{Span, Time};
use npc_launcher::Service;
use npc_scheduler::Ticker;
use npc_store::Store;
use tempfile::TempDir;
use tonic::transport::Endpoint;

use crate::build::{SEED, START, at, span};
use crate::{Api, Database, PATIENCE, RUNTIME, Sql, msg};

/// A database and a real registry, on a manual clock. The tick is run by the test, unless it starts
/// a real scheduler. When it is dropped, the invariants must hold and no service may have logged an error.
pub struct System {
    pub api: Api,
    pub registry: Service,
    pub url: String,
    pub store: Arc<Store>,
    pub ticker: Ticker,
    pub dir: TempDir,
    /// For tests that break the world on purpose.
    pub expects_damage: bool,
    _database: Option<Database>,
}

impl std::ops::Deref for System {
    type Target = Api;

    fn deref(&self) -> &Api {
        &self.api
    }
}

/// For a world with the tests' seed, on a manual clock. `name` is that of one of our binaries, or the
/// absolute path of another build of it.
pub fn service_command(name: &str, url: &str) -> Command {
    let mut command = Service::command(name, url).expect("`make test` builds the binaries first");
    command
        .env("NPC_INITIAL_CLOCK", "manual")
        .env("NPC_INITIAL_TIME", START)
        .env("NPC_WORLD_SEED", SEED.to_string());
    command
}

pub fn start_service(name: &str, url: &str, dir: &Path, args: &[&str]) -> Service {
    let log = dir.join(format!("{}-{}.log", name.replace('/', "_"), uuid::Uuid::new_v4()));
    Service::start(service_command(name, url).args(args), &log).unwrap()
}

pub fn connect(address: SocketAddr) -> Api {
    let _runtime = RUNTIME.enter();
    Api(Client {
        timeout: Some(PATIENCE),
        ..Client::new(Endpoint::from_shared(format!("http://{address}")).unwrap().connect_lazy())
    })
}

impl System {
    pub fn start() -> Self {
        Self::with_args(&[])
    }

    pub fn with(region: npc_api::v1::RegionSpec) -> (Self, npc_api::v1::Region) {
        let system = Self::start();
        let region = system.provision(region);
        (system, region)
    }

    pub fn with_args(args: &[&str]) -> Self {
        Self::owning(Database::create(), args)
    }

    /// On a database that may hold something already, and that goes when the system does.
    pub fn owning(database: Database, args: &[&str]) -> Self {
        let mut system = Self::on(&database.url, args);
        system._database = Some(database);
        system
    }

    pub fn on(url: &str, args: &[&str]) -> Self {
        let (dir, store) = (TempDir::new().unwrap(), Database::store(url));
        let registry = start_service("npc-registry", url, dir.path(), args);
        let (api, ticker) = (connect(registry.grpc.unwrap()), Ticker::new(store.clone()));
        Self {
            api,
            registry,
            url: url.to_owned(),
            store,
            ticker,
            dir,
            expects_damage: false,
            _database: None,
        }
    }

    pub fn another_registry(&self, args: &[&str]) -> (Service, Api) {
        let registry = start_service("npc-registry", &self.url, self.dir.path(), args);
        let api = connect(registry.grpc.unwrap());
        (registry, api)
    }

    pub fn scheduler(&self, args: &[&str]) -> Service {
        start_service("npc-scheduler", &self.url, self.dir.path(), args)
    }

    /// A scheduler's tick with nothing in common with any other but the database.
    pub fn fresh_ticker(&self) -> Ticker {
        Ticker::new(Database::store(&self.url))
    }

    pub fn sql(&self) -> Sql {
        Sql::connect(&self.url)
    }

    /// Applies all that is due.
    pub fn tick(&self) {
        while !self.ticker.run_once().unwrap().regions.is_empty() {}
    }

    pub fn move_clock(&self, by: Span) {
        self.ok(msg!(AdvanceClockRequest { duration: ToWire::<prost_types::Duration>::to_wire(&by) }));
    }

    pub fn advance(&self, by: &str) {
        self.move_clock(span(by));
        self.tick();
    }

    /// Jumps to a time as [`at`] reads it.
    pub fn jump_to(&self, time: &str) {
        self.move_clock(at(time) - self.now());
        self.tick();
    }

    /// Goes to a time in steps short enough for every hop to get its event.
    pub fn walk_to(&self, time: &str) {
        let (mut now, end): (Time, _) = (self.now(), at(time));
        while now < end {
            let step = (end - now).min(Span::minutes(10));
            self.move_clock(step);
            self.tick();
            now = now + step;
        }
    }

    pub fn npcctl(&self, args: &[&str]) -> Output {
        npcctl(&[&["--addr", &self.registry.grpc.unwrap().to_string()], args].concat())
    }

    /// Writes a file into the test's folder, and returns its path.
    pub fn file(&self, name: &str, content: impl AsRef<[u8]>) -> String {
        let path = self.dir.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap())
            .and_then(|()| std::fs::write(&path, content))
            .unwrap();
        path.display().to_string()
    }

    pub fn logs(&self) -> String {
        let files = std::fs::read_dir(self.dir.path()).unwrap().map(|entry| entry.unwrap().path());
        files
            .filter(|path: &PathBuf| path.extension().is_some_and(|it| it == "log"))
            .map(|path| std::fs::read_to_string(path).unwrap())
            .collect()
    }
}

impl Drop for System {
    fn drop(&mut self) {
        let logs = self.logs();
        let errors: Vec<_> =
            logs.lines().filter(|line| line.contains(r#""level":"ERROR""#)).take(10).collect();
        if std::thread::panicking() {
            errors.iter().for_each(|line| eprintln!("{line:.2000}"));
        } else if !self.expects_damage {
            assert_eq!(errors, [""; 0]);
            let audit = self.store.read(&npc_store::Call::within(PATIENCE), |tx| tx.audit(None)).unwrap();
            assert_eq!(audit.violations, []);
        }
    }
}

pub struct Output {
    pub succeeded: bool,
    pub stdout: String,
    pub stderr: String,
}

impl Output {
    pub fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Self { succeeded: output.status.success(), stdout: text(output.stdout), stderr: text(output.stderr) }
    }

    #[track_caller]
    pub fn ok(self) -> String {
        assert!(self.succeeded, "{}{}", self.stdout, self.stderr);
        self.stdout
    }

    #[track_caller]
    pub fn json(self) -> serde_json::Value {
        serde_json::from_str(&self.ok()).unwrap()
    }

    #[track_caller]
    pub fn error(self) -> String {
        assert!(!self.succeeded, "it should have failed, and printed {}", self.stdout);
        self.stderr
    }
}

pub fn npcctl(args: &[&str]) -> Output {
    Output::of(Service::command("npcctl", "").unwrap().env_remove("DATABASE_URL").args(args))
}

/// The status code and body of a probe or of the metrics.
pub fn http_get(address: SocketAddr, path: &str) -> (u16, String) {
    let (mut stream, mut answer) = (TcpStream::connect(address).unwrap(), String::new());
    write!(stream, "GET {path} HTTP/1.0\r\n\r\n").and_then(|()| stream.read_to_string(&mut answer)).unwrap();
    (answer[9..12].parse().unwrap(), answer.split_once("\r\n\r\n").unwrap().1.to_owned())
}

/// A metric's value, which is 0 until it is first set.
pub fn metric(service: &Service, name: &str) -> f64 {
    http_get(service.probes, "/metrics")
        .1
        .lines()
        .find_map(|line| line.strip_prefix(name)?.strip_prefix(' ')?.parse().ok())
        .unwrap_or(0.0)
}

/// A line of a service's `/proc` status, such as `VmRSS` or its peak `VmHWM`.
pub fn resident_mib(service: &Service, line: &str) -> f64 {
    let status = std::fs::read_to_string(format!("/proc/{}/status", service.process.id())).unwrap();
    status
        .lines()
        .find_map(|text| text.strip_prefix(line)?.split_whitespace().nth(1)?.parse::<f64>().ok())
        .unwrap()
        / 1024.0
}
