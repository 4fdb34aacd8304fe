//! Counts and logs each call once, with the code that it ends with.

use std::sync::Arc;
use std::time::Instant;

use metrics::{Counter, Histogram, counter, histogram};
use tonic::{Code, Status};
use tracing::Span;

/// One method's metrics, looked up once since nearly every call needs them.
pub struct Meters {
    pub method: Arc<str>,
    seconds: Histogram,
    succeeded: Counter,
}

impl Meters {
    pub fn new(method: &str) -> Arc<Self> {
        let method: Arc<str> = method.into();
        Arc::new(Self {
            seconds: histogram!("npc_grpc_call_seconds", "method" => method.clone()),
            succeeded: counter!("npc_grpc_calls_total", "method" => method.clone(), "code" => "Ok"),
            method,
        })
    }
}

/// A call in progress. If this is dropped before the call has ended, its client has gone.
pub struct Record {
    meters: Arc<Meters>,
    span: Span,
    started: Instant,
    has_ended: bool,
}

impl Record {
    pub fn start(meters: Arc<Meters>, span: Span) -> Self {
        Self { meters, span, started: Instant::now(), has_ended: false }
    }

    /// The answer's headers are ready. A stream is timed up to here, and not to its end.
    pub fn answered(&self) {
        self.meters.seconds.record(self.started.elapsed());
    }

    pub fn succeed(&mut self) {
        if !std::mem::replace(&mut self.has_ended, true) {
            self.meters.succeeded.increment(1);
            self.span.in_scope(|| tracing::debug!(elapsed = ?self.started.elapsed(), "answered"));
        }
    }

    /// Only the first ending counts.
    pub fn end(&mut self, status: &Status) {
        let code = status.code();
        if code == Code::Ok {
            return self.succeed();
        }
        if std::mem::replace(&mut self.has_ended, true) {
            return;
        }
        counter!("npc_grpc_calls_total", "method" => self.meters.method.clone(), "code" => format!("{code:?}")).increment(1);
        let (_span, elapsed) = (self.span.enter(), self.started.elapsed());
        if code == Code::Cancelled {
            tracing::debug!(?elapsed, "cancelled");
        } else {
            let reason = npc_api::reason_of(status).map(tracing::field::display);
            tracing::info!(?code, reason, ?elapsed, "refused");
        }
    }
}

impl Drop for Record {
    fn drop(&mut self) {
        if !self.has_ended {
            self.end(&Status::cancelled(""));
        }
    }
}
