//! Accepts connections. Tonic could, but it can neither change its certificate nor close one connection.

use std::convert::Infallible;
use std::io;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::mpsc;
use tokio_stream::wrappers::ReceiverStream;
use tokio_util::sync::{CancellationToken, WaitForCancellationFutureOwned};
use tonic::transport::server::Connected;

use crate::tls::Tls;

const LONGEST_HANDSHAKE: Duration = Duration::from_secs(30);
/// Accepting fails at once while the process is out of open files, so it must not be retried at once.
const RETRY_AFTER: Duration = Duration::from_millis(50);
const CONNECTIONS_WAITING: usize = 64;

/// A handle on the connection that a call came by. Each request has one among its extensions.
#[derive(Clone, Default)]
pub struct Line {
    cut: CancellationToken,
    /// When its client last took a part of a large or streamed answer.
    progress: Arc<Mutex<Option<Instant>>>,
}

impl Line {
    pub fn cut(&self) {
        self.cut.cancel();
    }

    pub fn is_cut(&self) -> bool {
        self.cut.is_cancelled()
    }

    pub fn note_progress(&self) {
        *self.progress.lock() = Some(Instant::now());
    }

    pub fn has_stood_for(&self, time: Duration) -> bool {
        self.progress.lock().is_none_or(|last| last.elapsed() > time)
    }
}

trait Io: AsyncRead + AsyncWrite + Send + Unpin {}

impl<T: AsyncRead + AsyncWrite + Send + Unpin> Io for T {}

pub struct Connection {
    io: Box<dyn Io>,
    line: Line,
    is_cut: Pin<Box<WaitForCancellationFutureOwned>>,
}

/// Connections that are ready for HTTP/2. The port closes when the stream is dropped.
pub fn connections(
    listener: TcpListener,
    tls: Option<Tls>,
) -> ReceiverStream<Result<Connection, Infallible>> {
    let (ready, connections) = mpsc::channel(CONNECTIONS_WAITING);
    tokio::spawn(async move {
        loop {
            let accepted = tokio::select! {
                accepted = listener.accept() => accepted,
                () = ready.closed() => return,
            };
            let Ok((socket, _)) =
                accepted.inspect_err(|error| tracing::warn!(%error, "cannot accept a connection"))
            else {
                tokio::time::sleep(RETRY_AFTER).await;
                continue;
            };
            let (ready, tls) = (ready.clone(), tls.clone());
            tokio::spawn(async move {
                match Connection::open(socket, tls).await {
                    Ok(connection) => drop(ready.send(Ok(connection)).await),
                    Err(error) => tracing::debug!(%error, "a handshake failed"),
                }
            });
        }
    });
    ReceiverStream::new(connections)
}

impl Connection {
    async fn open(socket: TcpStream, tls: Option<Tls>) -> io::Result<Self> {
        socket.set_nodelay(true)?;
        let line = Line::default();
        let io: Box<dyn Io> = match tls {
            None => Box::new(socket),
            Some(tls) => {
                let (stream, distrusted) =
                    tokio::time::timeout(LONGEST_HANDSHAKE, tls.accept(socket)).await??;
                let line = line.clone();
                tokio::spawn(async move {
                    line.cut.run_until_cancelled(distrusted).await;
                    line.cut();
                });
                Box::new(stream)
            }
        };
        Ok(Self { io, is_cut: Box::pin(line.cut.clone().cancelled_owned()), line })
    }

    /// Fails once the line is cut, and until then arranges to be woken when it is.
    fn io(&mut self, context: &mut Context<'_>) -> io::Result<Pin<&mut dyn Io>> {
        match self.is_cut.as_mut().poll(context) {
            Poll::Ready(()) => Err(io::ErrorKind::ConnectionAborted.into()),
            Poll::Pending => Ok(Pin::new(&mut *self.io)),
        }
    }
}

impl Drop for Connection {
    fn drop(&mut self) {
        self.line.cut();
    }
}

impl Connected for Connection {
    type ConnectInfo = Line;

    fn connect_info(&self) -> Line {
        self.line.clone()
    }
}

impl AsyncRead for Connection {
    fn poll_read(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        buffer: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        self.io(context)?.poll_read(context, buffer)
    }
}

impl AsyncWrite for Connection {
    fn poll_write(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        bytes: &[u8],
    ) -> Poll<io::Result<usize>> {
        self.io(context)?.poll_write(context, bytes)
    }

    fn poll_write_vectored(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        slices: &[io::IoSlice<'_>],
    ) -> Poll<io::Result<usize>> {
        self.io(context)?.poll_write_vectored(context, slices)
    }

    fn is_write_vectored(&self) -> bool {
        self.io.is_write_vectored()
    }

    fn poll_flush(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        self.io(context)?.poll_flush(context)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        self.io(context)?.poll_shutdown(context)
    }
}
