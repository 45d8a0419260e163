//! A streamed reply through the proxy. Only what the guest emits reaches the client.

use std::convert::Infallible;
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use axum::body::Body;
use tokio::sync::mpsc::{Sender, channel};
use toolrail::{Action, Context, Next, Step};

use super::check::{Check, Side};
use super::forward::AUDIT_FAILED;

const KEEP_ALIVE: Duration = Duration::from_secs(1);

pub(super) fn body(mut check: Check, upstream: reqwest::Response) -> Body {
    let (client, mut chunks) = channel(4);
    tokio::spawn(async move {
        // When the client leaves, dropping the pump closes the upstream.
        tokio::select! {
            () = client.closed() => {}
            _ = pump(&mut check, upstream, &client) => {}
        }
    });
    Body::from_stream(futures_util::stream::poll_fn(move |context| {
        chunks.poll_recv(context).map(|chunk| chunk.map(Ok::<Vec<u8>, Infallible>))
    }))
}

/// `None` if the client has left.
async fn pump(check: &mut Check, mut upstream: reqwest::Response, client: &Sender<Vec<u8>>) -> Option<()> {
    let send = async |bytes: Vec<u8>| if bytes.is_empty() { Some(()) } else { client.send(bytes).await.ok() };
    let status = upstream.status().as_u16();
    let mut step = Step { emit: Vec::new(), next: Next::More };
    loop {
        step = match step.next {
            Next::More => {
                send(step.emit).await?;
                read(check, &mut upstream).await
            }
            Next::Wait(needs) => {
                send(step.emit).await?;
                let loaded = Arc::clone(&check.loaded);
                let mut answers = pin!(loaded.services.answer(&needs));
                loop {
                    match tokio::time::timeout(KEEP_ALIVE, &mut answers).await {
                        Ok(answers) => break as_bytes(check.resume(&answers)),
                        Err(_) => send(check.exchange.keep_alive().into()).await?,
                    }
                }
            }
            Next::Done(verdict) if verdict.action == Action::Forward && check.entry.write(status) => {
                return send(step.emit).await;
            }
            Next::Done(verdict) => {
                let cause = if verdict.action == Action::Forward { AUDIT_FAILED } else { "the guard failed" };
                check.entry.write(status);
                // The stream's own exchange is over, so a new one words the error.
                let mut other = check.loaded.guard.begin(Context::new(check.dialect?, &check.entry.id));
                return send(other.abort(503, cause, true).emit.into()).await;
            }
        };
    }
}

async fn read(check: &mut Check, upstream: &mut reqwest::Response) -> Step<Vec<u8>> {
    let Ok(chunk) = upstream.chunk().await else {
        return as_bytes(
            check.call(0, |exchange| exchange.abort(502, "the upstream's stream broke off", true)),
        );
    };
    let (is_last, chunk) = (chunk.is_none(), chunk.unwrap_or_default());
    check.record(Side::Response, &chunk);
    check.call(chunk.len(), |exchange| exchange.post_call_bytes(&chunk, is_last))
}

fn as_bytes(Step { emit, next }: Step) -> Step<Vec<u8>> {
    Step { emit: emit.into(), next }
}
