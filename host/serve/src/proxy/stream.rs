//! A streamed reply through the proxy. Only what the guest emits reaches the client.

use std::convert::Infallible;
use std::pin::pin;
use std::time::Duration;

use axum::body::{Body, BodyDataStream};
use axum::http::StatusCode;
use futures_util::StreamExt;
use tokio::sync::mpsc::error::SendTimeoutError;
use tokio::sync::mpsc::{Sender, channel};
use toolrail::{Action, Context, Next, Step};

use super::audit::AUDIT_FAILED;
use super::body::ReadError;
use super::check::Check;
use super::forward::SILENT_UPSTREAM;
use super::memory::Side;

const KEEP_ALIVE: Duration = Duration::from_secs(1);

pub(super) fn body(check: Check, status: StatusCode, upstream: Body) -> Body {
    let (client, mut chunks) = channel(4);
    tokio::spawn(async move {
        let mut pump = Pump { check, upstream: upstream.into_data_stream(), client: &client };
        // When the client leaves, dropping the pump closes the upstream.
        tokio::select! {
            () = client.closed() => {}
            _ = pump.run(status.as_u16()) => {}
        }
    });
    Body::from_stream(futures_util::stream::poll_fn(move |context| {
        chunks.poll_recv(context).map(|chunk| chunk.map(Ok::<Vec<u8>, Infallible>))
    }))
}

struct Pump<'c> {
    check: Check,
    upstream: BodyDataStream,
    client: &'c Sender<Vec<u8>>,
}

impl Pump<'_> {
    /// `None` if the client has left.
    async fn run(&mut self, status: u16) -> Option<()> {
        let mut step = Step { emit: Vec::new(), next: Next::More };
        loop {
            step = match step.next {
                Next::More => {
                    self.send(step.emit).await?;
                    self.read().await
                }
                Next::Wait(needs) => {
                    self.send(step.emit).await?;
                    let mut answered = pin!(self.check.answer(needs));
                    loop {
                        if let Ok(answered) = tokio::time::timeout(KEEP_ALIVE, &mut answered).await {
                            break as_bytes(self.check.resume(answered, true).await);
                        }
                        let keep_alive = self.check.exchange.keep_alive();
                        self.send(keep_alive.into()).await?;
                    }
                }
                Next::Done(verdict) => {
                    let is_audited = self.check.entry.write(status).await;
                    if verdict.action == Action::Forward && is_audited {
                        return self.send(step.emit).await;
                    }
                    let cause = if is_audited { "the guard failed" } else { AUDIT_FAILED };
                    // The stream's own exchange is over, so a new one words the error.
                    let context = Context::new(self.check.dialect?, &self.check.entry.id);
                    let error = self.check.loaded.guard.begin(context).abort(503, cause, true).emit;
                    return self.send(error.into()).await;
                }
            };
        }
    }

    async fn send(&mut self, bytes: Vec<u8>) -> Option<()> {
        if bytes.is_empty() {
            return Some(());
        }
        let sent = self.client.send_timeout(bytes, self.check.proxy.client_timeout).await;
        if let Err(SendTimeoutError::Timeout(_)) = sent {
            self.check.entry.error = Some("the client stopped reading (--client-timeout)".to_owned());
        }
        sent.ok()
    }

    async fn read(&mut self) -> Step<Vec<u8>> {
        let chunk = match self.upstream.next().await.transpose().map_err(ReadError::from) {
            Ok(chunk) => chunk,
            Err(error) => {
                let (status, cause) = match error {
                    ReadError::Silent => (504, SILENT_UPSTREAM),
                    _ => (502, "the upstream's stream broke off"),
                };
                return as_bytes(self.check.abort(status, cause, true));
            }
        };
        let (is_last, chunk) = (chunk.is_none(), chunk.unwrap_or_default());
        self.check.record(Side::Response, &chunk);
        self.check.call_in_stream(chunk.len(), |exchange| exchange.post_call_bytes(&chunk, is_last)).await
    }
}

fn as_bytes(Step { emit, next }: Step) -> Step<Vec<u8>> {
    Step { emit: emit.into(), next }
}
