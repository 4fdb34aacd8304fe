//! Ends a streamed answer from outside its handler, and records how each one ends.

use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, ready};
use std::time::Duration;

use http::HeaderMap;
use http_body::Frame;
use parking_lot::Mutex;
use prost::bytes::Bytes;
use tokio::sync::mpsc;
use tonic::Status;
use tonic::body::Body;

use super::record::Record;
use crate::listener::Line;

/// How long a client has to read that its stream has ended.
pub const LAST_WORDS: Duration = Duration::from_secs(3);

type Polled = Poll<Option<Result<Frame<Bytes>, Status>>>;

pub struct Supervised {
    /// Gone once the stream has been dismissed.
    inner: Option<Body>,
    dismissed: mpsc::Receiver<Status>,
    /// Health is not counted, and its last message is worth sending before the end.
    record: Option<Arc<Mutex<Record>>>,
}

impl Supervised {
    /// Ends `body` with the status that `dismissal` gives.
    ///
    /// Hyper does not poll a body while its client is not reading, and has no other way to end one
    /// stream. So such a client loses its whole connection, which frees what was waiting for it.
    pub fn call(
        body: Body,
        record: Record,
        dismissal: impl Future<Output = Status> + Send + 'static,
        line: Line,
    ) -> Body {
        let (record, (dismiss, dismissed)) = (Arc::new(Mutex::new(record)), mpsc::channel(1));
        let supervised = Self { inner: Some(body), dismissed, record: Some(record.clone()) };
        tokio::spawn(async move {
            let status = tokio::select! {
                status = dismissal => status,
                () = dismiss.closed() => return,
            };
            record.lock().end(&status);
            // It fails only if the stream has just ended by itself.
            let _ = dismiss.try_send(status);
            if tokio::time::timeout(LAST_WORDS, dismiss.closed()).await.is_err() {
                line.cut();
            }
        });
        Body::new(supervised)
    }

    /// Ends a `Health/Watch`, which would otherwise keep a stopping replica alive.
    pub fn health(body: Body, stopping: impl Future<Output = Status> + Send + 'static) -> Body {
        let (dismiss, dismissed) = mpsc::channel(1);
        tokio::spawn(async move {
            tokio::select! {
                status = stopping => drop(dismiss.try_send(status)),
                () = dismiss.closed() => {}
            }
        });
        Body::new(Self { inner: Some(body), dismissed, record: None })
    }

    fn poll_inner(&mut self, context: &mut Context<'_>) -> Polled {
        let Some(inner) = &mut self.inner else { return Poll::Ready(None) };
        let frame = ready!(http_body::Body::poll_frame(Pin::new(inner), context));
        let status = match &frame {
            Some(Ok(frame)) => frame.trailers_ref().and_then(Status::from_header_map),
            Some(Err(status)) => Some(status.clone()),
            None => None,
        };
        if let Some((status, record)) = status.zip(self.record.as_ref()) {
            record.lock().end(&status);
        }
        Poll::Ready(frame)
    }

    /// Tonic puts only whole messages in a frame, so the trailers may follow any.
    fn poll_dismissal(&mut self, context: &mut Context<'_>) -> Polled {
        let Some(status) = ready!(self.dismissed.poll_recv(context)) else { return Poll::Pending };
        self.inner = None;
        let mut trailers = HeaderMap::new();
        Poll::Ready(Some(status.add_header(&mut trailers).map(|()| Frame::trailers(trailers))))
    }
}

impl http_body::Body for Supervised {
    type Data = Bytes;
    type Error = Status;

    fn poll_frame(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Polled {
        let [first, second] = match self.record {
            Some(_) => [Self::poll_dismissal, Self::poll_inner],
            None => [Self::poll_inner, Self::poll_dismissal],
        };
        let polled = first(&mut self, context);
        if polled.is_ready() { polled } else { second(&mut self, context) }
    }
}
