//! What every call passes through: access control, its deadline, its memory, its log span and its metrics.

mod meter;
mod record;
mod stream;

use std::collections::HashMap;
use std::future::Future;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll};
use std::time::{Duration, Instant};

use http::{HeaderMap, Request, Response};
use npc_api::v1::Access;
use npc_api::{ADMISSION, reflect, to_status};
use npc_core::Reason;
use npc_store::{Budget, Call};
use tokio::sync::watch;
use tonic::body::Body;
use tonic::{Code, Status};
use tower::{Layer, Service};
use tracing::Instrument;

use self::meter::Meter;
use self::record::{Meters, Record};
use self::stream::{LAST_WORDS, Supervised};
use crate::backend::OUTDATED;
use crate::listener::Line;
use crate::tokens::{Holder, Tokens};

const HEALTH: &str = "/grpc.health.v1.Health/";
const HEALTH_WATCH: &str = "/grpc.health.v1.Health/Watch";
const REFLECTION: [&str; 2] = [
    "/grpc.reflection.v1.ServerReflection/ServerReflectionInfo",
    "/grpc.reflection.v1alpha.ServerReflection/ServerReflectionInfo",
];
/// We give up just before the caller does, so that it hears why.
const DEADLINE_MARGIN: Duration = Duration::from_millis(5);
const LONGEST_DEADLINE: Duration = Duration::from_secs(86_400);

#[derive(Clone)]
pub struct Gate(Arc<Rules>);

struct Rules {
    tokens: Option<Tokens>,
    default_deadline: Duration,
    meter: Arc<Meter>,
    methods: HashMap<String, Method>,
    /// Stands for every path that is none of the methods.
    unknown: Arc<Meters>,
    anonymous: Arc<str>,
    /// Whether the database's schema is newer than this release.
    is_outdated: watch::Sender<bool>,
    is_stopping: watch::Sender<bool>,
    /// Each call holds a receiver until it has its answer.
    unanswered: watch::Sender<()>,
}

struct Method {
    needs: Access,
    is_stream: bool,
    meters: Arc<Meters>,
}

impl Gate {
    pub fn new(tokens: Option<Tokens>, default_deadline: Duration, budget: Arc<Budget>) -> Self {
        let ours = reflect::methods()
            .into_iter()
            .map(|method| (reflect::path(&method), reflect::access(&method), method.is_server_streaming()));
        let method = |(path, needs, is_stream): (String, Access, bool)| {
            let meters = Meters::new(path.rsplit('/').next().unwrap_or_default());
            (path, Method { needs, is_stream, meters })
        };
        let methods =
            ours.chain(REFLECTION.map(|path| (path.to_owned(), Access::Reader, true))).map(method).collect();
        Self(Arc::new(Rules {
            tokens,
            default_deadline,
            meter: Meter::start(budget),
            methods,
            unknown: Meters::new("unknown"),
            anonymous: "anonymous".into(),
            is_outdated: watch::Sender::new(false),
            is_stopping: watch::Sender::new(false),
            unanswered: watch::Sender::new(()),
        }))
    }

    /// An outdated replica could misread what is stored, so it refuses calls and ends its streams.
    pub fn set_outdated(&self, is_outdated: bool) {
        self.0.is_outdated.send_if_modified(|old| std::mem::replace(old, is_outdated) != is_outdated);
    }

    /// Ends every stream.
    pub fn stop(&self) {
        self.0.is_stopping.send_replace(true);
    }

    /// Returns once we have stopped, and every call has had its answer and time to read it.
    /// A client that has not hung up by then may never do so.
    pub async fn only_stragglers_remain(&self) {
        until_true(&self.0.is_stopping).await;
        self.0.unanswered.closed().await;
        tokio::time::sleep(LAST_WORDS).await;
    }

    /// The caller, if it is known, and whether it may make the call.
    fn admit(&self, token: Option<&str>, method: Option<&Method>) -> (Option<Holder>, Result<(), Status>) {
        let holder = match &self.0.tokens {
            None => Some(Holder { name: self.0.anonymous.clone(), role: Access::Admin }),
            Some(tokens) => token.and_then(|token| tokens.holder(token)),
        };
        let Some(Holder { name, role }) = holder else {
            let advice = "send a known token as \"authorization: Bearer TOKEN\"";
            return (None, Err(refusal(Reason::Unauthenticated, advice)));
        };
        let word = |access: Access| access.as_str_name().trim_start_matches("ACCESS_").to_lowercase();
        let verdict = match method.map(|method| method.needs) {
            None => Err(Status::unimplemented("this registry has no such method")),
            Some(Access::Unspecified) => Err(refusal(Reason::PermissionDenied, "no role may make this call")),
            Some(needs) if role < needs => Err(refusal(
                Reason::PermissionDenied,
                &format!("{name} has the role {}, and this call needs {}", word(role), word(needs)),
            )),
            Some(_) if *self.0.is_outdated.borrow() => Err(refusal(Reason::Unavailable, OUTDATED)),
            Some(_) => Ok(()),
        };
        (Some(Holder { name, role }), verdict)
    }

    /// Waits until a stream that was admitted with this token may not go on, and says why.
    async fn dismissal(self, token: Option<String>) -> Status {
        let withdrawn = async {
            match self.0.tokens.as_ref().zip(token) {
                Some((tokens, token)) => tokens.withdrawal_of(&token).await,
                None => std::future::pending().await,
            }
        };
        tokio::select! {
            () = withdrawn => refusal(Reason::Unauthenticated, "this stream's token has been withdrawn"),
            () = until_true(&self.0.is_outdated) => refusal(Reason::Unavailable, OUTDATED),
            status = self.clone().stopping() => status,
        }
    }

    async fn stopping(self) -> Status {
        until_true(&self.0.is_stopping).await;
        refusal(Reason::Unavailable, "this replica is stopping; resume from the last cursor")
    }
}

async fn until_true(flag: &watch::Sender<bool>) {
    // It fails only once the sender is gone, and we hold that.
    let _ = flag.subscribe().wait_for(|is_set| *is_set).await;
}

fn refusal(reason: Reason, message: &str) -> Status {
    to_status(&reason.because(message))
}

#[derive(Clone)]
pub struct Gated<S> {
    gate: Gate,
    inner: S,
}

impl<S> Layer<S> for Gate {
    type Service = Gated<S>;

    fn layer(&self, inner: S) -> Gated<S> {
        Gated { gate: self.clone(), inner }
    }
}

impl<S> Service<Request<Body>> for Gated<S>
where
    S: Service<Request<Body>, Response = Response<Body>, Future: Send + 'static, Error: Send>,
{
    type Response = Response<Body>;
    type Error = S::Error;
    type Future = Pin<Box<dyn Future<Output = Result<Response<Body>, S::Error>> + Send>>;

    fn poll_ready(&mut self, context: &mut Context<'_>) -> Poll<Result<(), S::Error>> {
        self.inner.poll_ready(context)
    }

    fn call(&mut self, mut request: Request<Body>) -> Self::Future {
        let gate = self.gate.clone();
        if request.uri().path() == HEALTH_WATCH {
            let answer = self.inner.call(request);
            return Box::pin(async move {
                let response = answer.await?;
                if response.headers().contains_key("grpc-status") {
                    return Ok(response);
                }
                Ok(response.map(|body| Supervised::health(body, gate.stopping())))
            });
        }
        if request.uri().path().starts_with(HEALTH) {
            return Box::pin(self.inner.call(request));
        }
        let method = gate.0.methods.get(request.uri().path());
        let token = bearer_token(request.headers());
        let (holder, admitted) = gate.admit(token, method);
        let (caller, role) = holder.map(|holder| (holder.name, holder.role)).unzip();
        let traceparent = header(request.headers(), "traceparent")
            .filter(|text| text.len() == 55 && text.bytes().all(|b| b == b'-' || b.is_ascii_hexdigit()));
        let meters = method.map_or(&gate.0.unknown, |method| &method.meters).clone();
        let span =
            tracing::info_span!("call", method = &*meters.method, caller = caller.as_deref(), traceparent);
        let mut record = Record::start(meters, span.clone());
        let (meter, line) =
            (gate.0.meter.clone(), request.extensions().get::<Line>().cloned().unwrap_or_default());
        let needs = method.map_or(Access::Unspecified, |method| method.needs);
        let is_stream = method.is_some_and(|method| method.is_stream);
        let dismissal = is_stream.then(|| gate.clone().dismissal(token.map(str::to_owned)));
        let allowed = timeout(request.headers())
            .map_or(gate.0.default_deadline, |time| time.saturating_sub(DEADLINE_MARGIN));
        let deadline = Instant::now() + allowed.min(LONGEST_DEADLINE);
        let answer = admitted.map(|()| {
            request.extensions_mut().insert(role.unwrap_or_default());
            let memory = Arc::new(meter.budget.account());
            let (body, admission) = meter::request(std::mem::take(request.body_mut()), &memory, needs);
            *request.body_mut() = body;
            request.extensions_mut().insert(Call { deadline, caller, memory });
            ADMISSION.scope(admission, self.inner.call(request))
        });
        let unanswered = gate.0.unanswered.subscribe();
        let work = async move {
            let _unanswered = unanswered;
            let response = match answer {
                Ok(answer) => tokio::time::timeout_at(deadline.into(), answer)
                    .await
                    .map_err(|_| refusal(Reason::DeadlineExceeded, "the deadline passed")),
                Err(refusal) => Err(refusal),
            };
            let response = response.unwrap_or_else(|refusal| Ok(refusal.into_http()))?;
            record.answered();
            // A call that fails before its first message has its status among the headers.
            Ok(match (Status::from_header_map(response.headers()), dismissal) {
                (Some(status), _) if is_too_large_once_decompressed(&status) => {
                    let status = Status::out_of_range(status.message());
                    record.end(&status);
                    status.into_http()
                }
                (Some(status), _) => {
                    record.end(&status);
                    response
                }
                (None, Some(dismissal)) => response
                    .map(|body| Supervised::call(meter.stream(body, line.clone()), record, dismissal, line)),
                (None, None) => {
                    let (head, body) = response.into_parts();
                    // Only a read may be refused after it has been done.
                    match meter.answer(body, line, needs == Access::Reader).await {
                        Ok(body) => {
                            record.succeed();
                            Response::from_parts(head, body)
                        }
                        Err(status) => {
                            record.end(&status);
                            status.into_http()
                        }
                    }
                }
            })
        };
        Box::pin(work.instrument(span))
    }
}

/// Tonic gives that the code which tells our callers to retry, unlike any other oversized request.
/// Our own refusals all have a reason.
fn is_too_large_once_decompressed(status: &Status) -> bool {
    status.code() == Code::ResourceExhausted && npc_api::reason_of(status).is_none()
}

fn header<'h>(headers: &'h HeaderMap, name: &str) -> Option<&'h str> {
    headers.get(name)?.to_str().ok()
}

fn bearer_token(headers: &HeaderMap) -> Option<&str> {
    let (scheme, token) = header(headers, "authorization")?.split_once(' ')?;
    scheme.eq_ignore_ascii_case("bearer").then_some(token.trim())
}

fn timeout(headers: &HeaderMap) -> Option<Duration> {
    let text = header(headers, "grpc-timeout")?;
    let (count, unit) = text.split_at_checked(text.len().checked_sub(1)?)?;
    let unit = match unit {
        "H" => Duration::from_secs(3600),
        "M" => Duration::from_secs(60),
        "S" => Duration::from_secs(1),
        "m" => Duration::from_millis(1),
        "u" => Duration::from_micros(1),
        "n" => Duration::from_nanos(1),
        _ => return None,
    };
    unit.checked_mul(count.parse().ok()?)
}
