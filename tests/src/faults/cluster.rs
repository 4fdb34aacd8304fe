//! Two registries and two schedulers, on a primary with a synchronous standby. Their URL lists
//! both servers, each behind a proxy.

use std::time::Duration;

use npc_core::Dice;
use npc_launcher::{Service, Signal};
use tempfile::TempDir;

use crate::{Api, Proxy, Server, connect, eventually, free_port, http_get, start_service};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fault {
    KillScheduler,
    KillRegistry,
    /// Its transaction commits, and no caller hears of it.
    KillRegistryAfterCommit,
    FreezeSchedulerHoldingLocks,
    CrashDatabase,
    /// The primary is lost, and its address moves to the standby.
    PromoteStandby,
    /// The two servers swap roles, and keep their addresses.
    SwitchOver,
    StallLink,
}

impl Fault {
    pub const ALL: [Self; 8] = [
        Self::KillScheduler,
        Self::KillRegistry,
        Self::KillRegistryAfterCommit,
        Self::FreezeSchedulerHoldingLocks,
        Self::CrashDatabase,
        Self::PromoteStandby,
        Self::SwitchOver,
        Self::StallLink,
    ];
}

/// Makes a `COMMIT` that stores answers wait for whoever holds advisory lock 1.
const HOLD_COMMITS: &str = "
    CREATE FUNCTION hold_commit() RETURNS trigger LANGUAGE plpgsql
        AS 'BEGIN PERFORM pg_advisory_xact_lock_shared(1); RETURN NULL; END';
    CREATE CONSTRAINT TRIGGER hold_commit AFTER INSERT ON answered_requests INITIALLY DEFERRED
        FOR EACH ROW EXECUTE FUNCTION hold_commit()";

pub struct Cluster {
    registries: Vec<Service>,
    schedulers: Vec<Service>,
    url: String,
    to_primary: Proxy,
    to_standby: Proxy,
    primary: Server,
    standby: Server,
    dir: TempDir,
}

impl Cluster {
    pub fn start() -> Self {
        let primary = Server::start(None);
        let (standby, dir) = (Server::start(Some(&primary)), TempDir::new().unwrap());
        let (to_primary, to_standby) = (Proxy::to(primary.port), Proxy::to(standby.port));
        let url = format!("postgres://postgres@{},{}/postgres", to_primary.address, to_standby.address);
        let mut cluster = Self {
            registries: Vec::new(),
            schedulers: Vec::new(),
            url,
            to_primary,
            to_standby,
            primary,
            standby,
            dir,
        };
        cluster.registries =
            (0..2).map(|index| cluster.registry(index, &format!("127.0.0.1:{}", free_port()))).collect();
        cluster.schedulers = (0..2).map(|index| cluster.scheduler(index)).collect();
        cluster.primary.sql().run(HOLD_COMMITS);
        cluster
    }

    fn registry(&self, index: usize, address: &str) -> Service {
        start_service(
            "npc-registry",
            &format!("{}?application_name=registry{index}", self.url),
            self.dir.path(),
            &["--listen", address, "--idle-transaction-timeout", "2s"],
        )
    }

    fn scheduler(&self, index: usize) -> Service {
        let url = format!("{}?application_name=scheduler{index}", self.url);
        start_service("npc-scheduler", &url, self.dir.path(), &["--idle-transaction-timeout", "2s"])
    }

    pub fn replicas(&self) -> Vec<Api> {
        self.registries.iter().map(|registry| connect(registry.grpc.unwrap())).collect()
    }

    pub fn logs(&self) -> String {
        self.registries.iter().chain(&self.schedulers).map(|service| service.process.log()).collect()
    }

    /// `is_moving` returns once both writes and the world have made progress.
    pub fn inject(&mut self, fault: Fault, dice: &mut Dice, is_moving: &dyn Fn()) {
        std::thread::sleep(Duration::from_millis(dice.below(1000) as u64));
        let victim = dice.below(2);
        match fault {
            Fault::KillScheduler => {
                let victim = self.freeze_a_scheduler_holding_locks();
                self.schedulers[victim].process.stop(Signal::SIGKILL).unwrap();
                self.schedulers[victim] = self.scheduler(victim);
            }
            Fault::KillRegistry => {
                self.registries[victim].process.stop(Signal::SIGKILL).unwrap();
                self.restart_registry(victim);
            }
            Fault::KillRegistryAfterCommit => self.kill_a_registry_that_commits(),
            Fault::FreezeSchedulerHoldingLocks => {
                let victim = self.freeze_a_scheduler_holding_locks();
                is_moving();
                self.schedulers[victim].process.signal(Signal::SIGCONT).unwrap();
            }
            Fault::CrashDatabase => {
                self.primary.postgres.crash().and_then(|()| self.primary.postgres.resume()).unwrap()
            }
            Fault::PromoteStandby => {
                self.primary.postgres.crash().unwrap();
                assert_eq!(self.standby.sql().texts("SELECT pg_promote()"), ["true"]);
                self.to_primary.point_at(self.standby.port);
                let next = Server::start(Some(&self.standby));
                self.to_standby.point_at(next.port);
                self.primary = std::mem::replace(&mut self.standby, next);
            }
            Fault::SwitchOver => {
                self.primary.switch_over_to(&self.standby);
                std::mem::swap(&mut self.primary, &mut self.standby);
                std::mem::swap(&mut self.to_primary, &mut self.to_standby);
            }
            Fault::StallLink => {
                self.to_primary.stall(true);
                std::thread::sleep(Duration::from_millis(500 + dice.below(3000) as u64));
                self.to_primary.stall(false);
            }
        }
    }

    fn restart_registry(&mut self, index: usize) {
        self.registries[index] = self.registry(index, &self.registries[index].grpc.unwrap().to_string());
    }

    /// Holds up the first commit that stores answers, kills its registry, and lets it go through.
    fn kill_a_registry_that_commits(&mut self) {
        let (mut sql, mut caught) = (self.primary.sql(), None);
        sql.run("SELECT pg_advisory_lock(1)");
        eventually("a registry to commit", || {
            caught = sql.texts("SELECT backend_xid::text || ' ' || application_name FROM pg_stat_activity WHERE query = 'COMMIT' AND wait_event = 'advisory'").pop();
            caught.is_some()
        });
        let (transaction, name) = caught.as_ref().and_then(|row| row.split_once(' ')).unwrap();
        let victim = usize::from(name.ends_with('1'));
        self.registries[victim].process.stop(Signal::SIGKILL).unwrap();
        sql.run("SELECT pg_advisory_unlock(1)");
        eventually("its answers to be stored", || {
            sql.number(&format!("SELECT count(*) FROM answered_requests WHERE xmin::text = '{transaction}'"))
                > 0
        });
        self.restart_registry(victim);
    }

    /// Stops whichever is first caught inside a transaction that has locked a region.
    fn freeze_a_scheduler_holding_locks(&mut self) -> usize {
        let (mut sql, mut caught) = (self.primary.sql(), None);
        let mut holders = || {
            sql.texts("SELECT application_name FROM pg_stat_activity WHERE application_name LIKE 'scheduler%' AND backend_xid IS NOT NULL AND query <> 'COMMIT'")
        };
        eventually("a scheduler to hold locks", || {
            let Some(name) = holders().pop() else { return false };
            let index = usize::from(name.ends_with('1'));
            self.schedulers[index].process.signal(Signal::SIGSTOP).unwrap();
            caught = holders().contains(&name).then_some(index);
            if caught.is_none() {
                self.schedulers[index].process.signal(Signal::SIGCONT).unwrap();
            }
            caught.is_some()
        });
        caught.unwrap()
    }

    pub fn await_recovery(&mut self) {
        let mut sql = self.primary.sql();
        let end = sql.texts("SELECT pg_current_wal_flush_lsn()").remove(0);
        eventually("the standby to catch up", || {
            sql.number(&format!(
                "SELECT count(*) FROM pg_stat_replication WHERE sync_state = 'sync' AND flush_lsn >= '{end}'"
            )) == 1
        });
        for service in self.registries.iter_mut().chain(&mut self.schedulers) {
            service.process.check_running().unwrap();
            eventually("a service to be ready", || http_get(service.probes, "/readyz").0 == 200);
        }
    }
}
