//! Ready means that the database has answered lately, takes writes and has a schema that we know,
//! that our certificate has not expired, and that we are not stopping.

use std::time::Duration;

use npc_api::reflect;
use npc_runtime::Health;
use npc_store::{Error, Store};
use parking_lot::Mutex;
use tokio_util::sync::CancellationToken;
use tonic_health::ServingStatus;
use tonic_health::server::HealthReporter;

use crate::backend::Backend;
use crate::gate::Gate;
use crate::tls::Tls;

const CHECK_EVERY: Duration = Duration::from_secs(1);
const JUDGE_EVERY: Duration = Duration::from_millis(250);
const LONGEST_SILENCE: Duration = Duration::from_secs(4);

pub struct Readiness {
    pub backend: Backend,
    pub gate: Gate,
    pub tls: Option<Tls>,
    pub ready: Health,
    pub reporter: HealthReporter,
}

/// What the checks of the database have found.
#[derive(Default)]
struct Findings {
    /// Why we cannot work on it, as of the last check that it answered.
    unfitness: Option<String>,
    /// Why the last check failed, if it did.
    failure: Option<String>,
}

impl Readiness {
    /// Returns once `stop` is cancelled, and everyone can see that we are no longer ready.
    pub async fn watch(self, stop: CancellationToken) {
        // Checking and judging run side by side, since a check can hang.
        let findings = Mutex::new(Findings::default());
        let checking = async {
            loop {
                self.check(&findings).await;
                tokio::time::sleep(CHECK_EVERY).await;
            }
        };
        let judging = async {
            loop {
                tokio::time::sleep(JUDGE_EVERY).await;
                let problem = self.database_problem(&findings.lock());
                self.report(problem).await;
            }
        };
        stop.run_until_cancelled(async { tokio::join!(checking, judging) }).await;
        self.report(Some("stopping".to_owned())).await;
    }

    async fn check(&self, findings: &Mutex<Findings>) {
        let failure = self.backend.run(Store::check_fitness).await.err();
        let mut findings = findings.lock();
        findings.failure = failure.as_ref().map(Error::to_string);
        if matches!(failure, None | Some(Error::ReadOnly(_) | Error::SchemaTooNew(_))) {
            findings.unfitness = findings.failure.clone();
            self.gate.set_outdated(matches!(failure, Some(Error::SchemaTooNew(_))));
        }
    }

    fn database_problem(&self, findings: &Findings) -> Option<String> {
        // Any call's answer counts, so a replica whose check waits behind its calls is not taken for a dead one.
        if self.backend.connections.silence() > LONGEST_SILENCE {
            return Some(
                findings.failure.clone().unwrap_or_else(|| "the database does not answer".to_owned()),
            );
        }
        findings.unfitness.clone()
    }

    /// Ready, unless there is this problem or the certificate has expired.
    pub async fn report(&self, problem: Option<String>) {
        let verdict = problem.or_else(|| self.tls.as_ref()?.expiry()).map_or(Ok(()), Err);
        if verdict == self.ready.get() {
            return;
        }
        let status = if verdict.is_ok() { ServingStatus::Serving } else { ServingStatus::NotServing };
        for name in
            reflect::POOL.services().map(|service| service.full_name().to_owned()).chain([String::new()])
        {
            self.reporter.set_service_status(name, status).await;
        }
        metrics::gauge!("npc_registry_ready").set(u8::from(verdict.is_ok()));
        self.ready.set("ready", verdict);
    }
}
