//! What the proxy and the approval service share as servers: connections, their limits, and an orderly stop.

mod connections;
mod socket;

use std::net::SocketAddr;
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use axum::Router;
use axum::body::{Body, HttpBody};
use axum::extract::{ConnectInfo, Request};
use http_body_util::BodyExt;
use hyper::body::Incoming;
use hyper_util::rt::{TokioExecutor, TokioIo};
use hyper_util::server::conn::auto::Builder;
use hyper_util::service::TowerToHyperService;
use jiff::SignedDuration;
use tokio::net::{TcpListener, TcpSocket, TcpStream};
use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::watch;
use tokio_io_timeout::TimeoutWriter;
use tower::ServiceBuilder;
use tower_http::timeout::TimeoutBody;

pub use self::connections::Place;
use self::connections::{Connection, Connections};
use self::socket::Socket;
use crate::terminal;

/// How long open requests get to finish once the server is told to stop.
const GRACE: Duration = Duration::from_secs(30);
/// A burst of new connections waits in the kernel, up to this many.
const BACKLOG: u32 = 4096;
/// Also about the most that a request's headers may take.
const BUFFER_BYTES: usize = 64 << 10;

#[derive(clap::Args)]
#[group(id = "connections")]
pub struct Options {
    /// How many connections may be open. Idle ones make room for new ones
    #[arg(long, value_name = "COUNT", default_value_t = 10_000, value_parser = clap::value_parser!(u32).range(1..))]
    max_connections: u32,
    /// How long a client may stay idle, pause in its request, or leave its reply unread
    #[arg(long, value_name = "DURATION", default_value = "90s", value_parser = parse_timeout)]
    pub client_timeout: Duration,
}

/// Reads a time such as `90s` or `15m`.
pub fn parse_timeout(text: &str) -> Result<Duration, String> {
    let duration = text.parse::<SignedDuration>().ok();
    duration
        .filter(|duration| duration.is_positive() && duration.as_hours() <= 24 * 365)
        .map(SignedDuration::unsigned_abs)
        .ok_or_else(|| "write a time such as `500ms`, `90s`, `15m` or `2h`".to_owned())
}

pub async fn bind(address: &str) -> Result<(TcpListener, SocketAddr)> {
    let listen = |address: SocketAddr| {
        let socket = if address.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
        socket.set_reuseaddr(true)?;
        socket.bind(address)?;
        socket.listen(BACKLOG)
    };
    let first_free = async {
        let mut listener = Err(std::io::ErrorKind::AddrNotAvailable.into());
        for address in tokio::net::lookup_host(address).await? {
            listener = listener.or_else(|_| listen(address));
        }
        listener
    };
    let listener = first_free.await.with_context(|| format!("can't listen on {address}"))?;
    let bound = listener.local_addr()?;
    Ok((listener, bound))
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Phase {
    Serving,
    /// Open requests may finish.
    Stopping,
    Stopped,
}

/// The listeners of one process. They share its limit on open files, and they stop together.
#[derive(Clone)]
pub struct Server {
    connections: Arc<Connections>,
    client_timeout: Duration,
    phase: watch::Sender<Phase>,
}

impl Server {
    pub fn new(options: &Options) -> Self {
        terminal::never_block();
        Self {
            connections: Arc::new(Connections::new(options.max_connections as usize)),
            client_timeout: options.client_timeout,
            phase: watch::Sender::new(Phase::Serving),
        }
    }

    pub fn open_connections(&self) -> usize {
        self.connections.count()
    }

    /// Whether the next request would be past the limit.
    pub fn is_full(&self) -> bool {
        self.connections.is_full()
    }

    /// Whether the requests that are still open are being cut off.
    pub fn has_stopped(&self) -> bool {
        *self.phase.borrow() == Phase::Stopped
    }

    /// Ends once the server is told to stop.
    pub async fn stopping(&self) {
        self.reaches(Phase::Stopping).await;
    }

    async fn reaches(&self, phase: Phase) {
        let _ = self.phase.subscribe().wait_for(|now| *now >= phase).await;
    }

    /// Serves in the background, until the server stops.
    pub fn start(&self, listener: TcpListener, router: Router) {
        let server = self.clone();
        tokio::spawn(async move {
            tokio::select! {
                () = server.accept(listener, router) => {}
                () = server.stopping() => {}
            }
        });
    }

    /// Serves until SIGINT or SIGTERM. A second signal ends the grace period.
    pub async fn until_stopped(&self, listener: TcpListener, router: Router) -> Result<()> {
        let (mut interrupt, mut terminate) =
            (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?);
        // Log rotation sends SIGHUP, which would end the process. The logs follow a rotation by themselves.
        let _ignored = signal(SignalKind::hangup())?;
        let mut next_signal =
            async || tokio::select! { _ = interrupt.recv() => {}, _ = terminate.recv() => {} };
        terminal::note(&format!("listening on http://{}", listener.local_addr()?));
        self.start(listener, router);
        next_signal().await;
        self.phase.send_replace(Phase::Stopping);
        tokio::select! {
            () = self.connections.all_closed() => {}
            _ = tokio::time::timeout(GRACE, next_signal()) => {}
        }
        self.phase.send_replace(Phase::Stopped);
        Ok(())
    }

    async fn accept(&self, listener: TcpListener, router: Router) {
        let mut has_failed = false;
        loop {
            self.connections.make_room().await;
            match listener.accept().await {
                Ok((stream, peer)) => {
                    has_failed = false;
                    tokio::spawn(self.clone().serve(self.connections.add(), stream, peer, router.clone()));
                }
                Err(error) => {
                    if !std::mem::replace(&mut has_failed, true) {
                        terminal::error(&format!("can't accept a connection: {error}"));
                    }
                    // The likely cause is that something else has used up the open files.
                    self.connections.evict_idlest();
                    tokio::time::sleep(Duration::from_millis(10)).await;
                }
            }
        }
    }

    async fn serve(self, connection: Arc<Connection>, stream: TcpStream, peer: SocketAddr, router: Router) {
        let timeout = self.client_timeout;
        let _ = stream.set_nodelay(true);
        let mut stream = TimeoutWriter::new(Socket { stream, connection: Arc::clone(&connection) });
        stream.set_timeout(Some(timeout));
        let stream = Box::pin(stream);
        let asked_on = Arc::clone(&connection);
        let service = ServiceBuilder::new()
            .map_request(move |request: Request<Incoming>| request.map(|body| with_timeout(body, timeout)))
            .service_fn(move |request| answer(router.clone(), Place::on(&asked_on), peer, request));
        let mut builder = Builder::new(TokioExecutor::new());
        builder.http1().max_buf_size(BUFFER_BYTES);
        builder.http2().max_header_list_size(BUFFER_BYTES as u32);
        let mut served = pin!(
            builder.serve_connection_with_upgrades(TokioIo::new(stream), TowerToHyperService::new(service))
        );
        let last_pause = tokio::select! {
            _ = &mut served => return,
            () = connection.idle_for(timeout) => Duration::ZERO,
            () = connection.evicted() => Duration::ZERO,
            () = self.stopping() => Duration::from_secs(1),
        };
        if connection.last_word().is_some() {
            return;
        }
        // hyper finishes the open requests and then closes, but it would wait for the rest of a head for ever.
        served.as_mut().graceful_shutdown();
        tokio::select! {
            biased;
            _ = served => {}
            () = connection.idle_for(last_pause) => {}
            () = self.reaches(Phase::Stopped) => {}
        }
    }
}

/// A request with no body must still be known to have none.
fn with_timeout(body: Incoming, timeout: Duration) -> Body {
    if body.is_end_stream() { Body::empty() } else { Body::new(TimeoutBody::new(timeout, body)) }
}

async fn answer(
    router: Router,
    place: Arc<Place>,
    peer: SocketAddr,
    mut request: Request,
) -> Result<axum::response::Response, std::convert::Infallible> {
    request.extensions_mut().insert(Arc::clone(&place));
    request.extensions_mut().insert(ConnectInfo(peer));
    let response = tower::ServiceExt::oneshot(router, request).await?;
    // The body owns the place, since a stream goes on long after its head.
    let keep_place = move |error| {
        let _place = &place;
        error
    };
    Ok(response.map(|body| Body::new(body.map_err(keep_place))))
}

pub fn now_ms() -> i64 {
    jiff::Timestamp::now().as_millisecond()
}
