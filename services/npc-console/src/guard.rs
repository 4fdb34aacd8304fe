//! Lets only its user's browser in.
//!
//! Other users of the machine and other sites in the browser can all reach a loopback port. So every path
//! starts with a random key, and the `Host` and `Origin` must be ours. The key is not kept in a cookie,
//! which a browser would hand to every other port of the same host.

use std::net::SocketAddr;
use std::sync::Arc;

use axum::extract::{Request, State};
use axum::http::header::{self, HeaderName};
use axum::http::{HeaderMap, HeaderValue, StatusCode, Uri};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use subtle::ConstantTimeEq;
use uuid::Uuid;

const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; \
                      connect-src 'self'; form-action 'self'; base-uri 'self'; frame-ancestors 'none'";

const HEADERS: [(HeaderName, &str); 4] = [
    (header::CONTENT_SECURITY_POLICY, POLICY),
    (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
    // With `no-referrer`, a form would be sent with no `Origin` to check.
    (header::REFERRER_POLICY, "same-origin"),
    (header::CACHE_CONTROL, "no-store"),
];

pub struct Guard {
    address: SocketAddr,
    key: String,
}

impl Guard {
    pub fn new(address: SocketAddr) -> Self {
        Self { address, key: Uuid::new_v4().simple().to_string() }
    }

    /// The path that all pages are under.
    pub fn root(&self) -> String {
        format!("/{}/", self.key)
    }

    pub fn link(&self) -> String {
        format!("http://{}{}", self.address, self.root())
    }

    /// What is asked for, less the key; or why it is refused.
    fn admit(&self, uri: &Uri, headers: &HeaderMap) -> Result<Uri, &'static str> {
        let host = headers.get(header::HOST).and_then(|host| host.to_str().ok()).unwrap_or_default();
        if !self.is_ours(host) {
            return Err("The console answers only at the address in its link.");
        }
        if headers.get(header::ORIGIN).is_some_and(|origin| *origin != format!("http://{host}")) {
            return Err("The console takes no requests from other sites.");
        }
        let path = uri.path().trim_start_matches('/');
        let (key, page) = path.split_once('/').unwrap_or((path, ""));
        if !bool::from(key.as_bytes().ct_eq(self.key.as_bytes())) {
            return Err(
                "Open the whole link that the console printed. It has a new key each time it starts.",
            );
        }
        format!("/{page}?{}", uri.query().unwrap_or_default()).parse().map_err(|_| "That is no address.")
    }

    fn is_ours(&self, host: &str) -> bool {
        let ours = [self.address.to_string(), format!("localhost:{}", self.address.port())];
        // A browser leaves out port 80.
        ours.iter().any(|ours| ours == host || ours.strip_suffix(":80") == Some(host))
    }
}

pub async fn check(State(guard): State<Arc<Guard>>, mut request: Request, next: Next) -> Response {
    let mut response = match guard.admit(request.uri(), request.headers()) {
        Ok(page) => {
            *request.uri_mut() = page;
            next.run(request).await
        }
        Err(reason) => (StatusCode::FORBIDDEN, reason).into_response(),
    };
    for (name, value) in HEADERS {
        response.headers_mut().entry(name).or_insert(HeaderValue::from_static(value));
    }
    response
}

#[cfg(test)]
mod tests {
    use super::*;

    fn admitted(path: &str, host: &'static str, origin: Option<&'static str>) -> Option<String> {
        let guard = Guard { address: "127.0.0.1:7000".parse().unwrap(), key: "sesame".to_owned() };
        let mut headers = HeaderMap::from_iter([(header::HOST, HeaderValue::from_static(host))]);
        headers.extend(origin.map(|origin| (header::ORIGIN, HeaderValue::from_static(origin))));
        guard.admit(&path.parse().unwrap(), &headers).ok().map(|uri| uri.to_string())
    }

    #[test]
    fn the_key_is_needed_and_is_taken_off() {
        let page = |path| admitted(path, "127.0.0.1:7000", None);
        assert_eq!(page("/sesame").as_deref(), Some("/?"));
        assert_eq!(page("/sesame/npcs?name=a").as_deref(), Some("/npcs?name=a"));
        for path in ["/", "/npcs", "/sesam/", "/sesame1/", "/npcs/sesame/", "/?sesame"] {
            assert_eq!(page(path), None, "{path}");
        }
    }

    #[test]
    fn the_host_and_the_origin_must_be_ours() {
        assert!(admitted("/sesame/", "localhost:7000", Some("http://localhost:7000")).is_some());
        for host in ["", "localhost", "127.0.0.1:7001", "example.test:7000"] {
            assert_eq!(admitted("/sesame/", host, None), None, "{host}");
        }
        for origin in ["null", "http://127.0.0.1:7001", "https://127.0.0.1:7000", "http://example.test"] {
            assert_eq!(admitted("/sesame/", "127.0.0.1:7000", Some(origin)), None, "{origin}");
        }
    }
}
