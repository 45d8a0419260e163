//! What the proxy and the approval service share as servers.

use std::net::SocketAddr;
use std::time::Duration;

use anyhow::{Context, Result};
use axum::Router;
use axum::serve::ListenerExt;
use tokio::net::TcpListener;
use tokio::signal::unix::{SignalKind, signal};

use crate::terminal;

/// How long open requests get to finish once the server is told to stop.
const GRACE: Duration = Duration::from_secs(30);

pub async fn bind(address: &str) -> Result<(TcpListener, SocketAddr)> {
    let listener = TcpListener::bind(address).await.with_context(|| format!("can't listen on {address}"))?;
    let bound = listener.local_addr()?;
    Ok((listener, bound))
}

/// Serves until SIGINT or SIGTERM. A second signal ends the grace period.
pub async fn until_stopped(listener: TcpListener, router: Router) -> Result<()> {
    let (mut interrupt, mut terminate) = (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?);
    // Log rotation sends SIGHUP, which would end the process. The logs follow a rotation by themselves.
    let _ignored = signal(SignalKind::hangup())?;
    terminal::note(&format!("listening on http://{}", listener.local_addr()?));
    let (stop, stopped) = tokio::sync::oneshot::channel();
    let listener = listener.tap_io(|stream| drop(stream.set_nodelay(true)));
    let server =
        axum::serve(listener, router).with_graceful_shutdown(async { stopped.await.unwrap_or_default() });
    let mut next_signal = async || tokio::select! { _ = interrupt.recv() => {}, _ = terminate.recv() => {} };
    let signals = async {
        next_signal().await;
        let _ = (stop.send(()), tokio::time::timeout(GRACE, next_signal()).await);
    };
    tokio::select! {
        served = server => Ok(served?),
        () = signals => Ok(()),
    }
}

pub fn now_ms() -> i64 {
    jiff::Timestamp::now().as_millisecond()
}
