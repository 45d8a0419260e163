//! A streamed reply through the proxy. Only what the guest emits reaches the client.

use std::convert::Infallible;
use std::time::Duration;

use axum::body::Body;
use tokio::sync::mpsc::{Sender, channel};
use toolrail::{Action, Dialect, Next, Step};

use super::check::Check;
use super::proxy::AUDIT_FAILED;

const KEEP_ALIVE: Duration = Duration::from_secs(1);

pub(super) fn body(mut check: Check, upstream: reqwest::Response) -> Body {
    let (client, mut chunks) = channel(4);
    tokio::spawn(async move {
        // When the client leaves, dropping the pump closes the upstream.
        let is_whole = tokio::select! {
            () = client.closed() => false,
            ended = pump(&mut check, upstream, &client) => ended.is_some(),
        };
        // An MCP client ends each stream by leaving, and the audit line must have what was found.
        if !is_whole && check.dialect == Dialect::Mcp {
            check.call(0, |exchange| exchange.post_call_chunk("", true));
        }
    });
    Body::from_stream(futures_util::stream::poll_fn(move |context| {
        chunks.poll_recv(context).map(|chunk| chunk.map(Ok::<String, Infallible>))
    }))
}

async fn pump(check: &mut Check, mut upstream: reqwest::Response, client: &Sender<String>) -> Option<()> {
    let send = async |text: String| if text.is_empty() { Some(()) } else { client.send(text).await.ok() };
    let (status, mut pending) = (upstream.status().as_u16(), Vec::new());
    let mut step = Step { emit: String::new(), next: Next::More };
    loop {
        step = match step.next {
            Next::More => {
                send(step.emit).await?;
                read(check, &mut upstream, &mut pending).await
            }
            Next::Wait(needs) => {
                send(step.emit).await?;
                let (loaded, keep_alive) = (check.loaded.clone(), check.exchange.keep_alive());
                // In monitor mode the stream is passed on as it is.
                let keep_alive = if loaded.is_monitor() { String::new() } else { keep_alive };
                let mut answers = std::pin::pin!(loaded.services.answer(&needs));
                loop {
                    match tokio::time::timeout(KEEP_ALIVE, &mut answers).await {
                        Ok(answers) => break check.resume(&answers),
                        Err(_) => send(keep_alive.clone()).await?,
                    }
                }
            }
            Next::Done(verdict) if verdict.action == Action::Forward && check.entry.write(status) => {
                return send(step.emit).await;
            }
            Next::Done(verdict) => {
                // The stream's own exchange is over, so a new one words the error.
                let cause = if verdict.action == Action::Forward { AUDIT_FAILED } else { "the guard failed" };
                check.entry.write(status);
                return send(check.reopened().abort(503, cause, true).emit).await;
            }
        };
    }
}

async fn read(check: &mut Check, upstream: &mut reqwest::Response, pending: &mut Vec<u8>) -> Step {
    let Ok(chunk) = upstream.chunk().await else {
        return check.call(0, |exchange| exchange.abort(502, "the upstream's stream broke off", true));
    };
    pending.extend_from_slice(chunk.as_deref().unwrap_or_default());
    let whole = match std::str::from_utf8(pending) {
        Err(error) if error.error_len().is_none() && chunk.is_some() => error.valid_up_to(),
        _ => pending.len(),
    };
    let rest = pending.split_off(whole);
    let Ok(text) = String::from_utf8(std::mem::replace(pending, rest)) else {
        return check.call(0, |exchange| exchange.abort(400, "the stream is not valid UTF-8", true));
    };
    check.entry.keep_response(&text);
    check.call(text.len(), |exchange| exchange.post_call_chunk(&text, chunk.is_none()))
}
