//! How a gateway hears of a decision.
//!
//! With a ticket it takes two steps. A wait changes nothing, because its client may have left without the
//! gateway hanging up. Only a gateway that is still there goes on to collect, for all calls of a turn at once.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use axum::http::StatusCode;
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::time::{Instant, timeout_at};

use super::access::{Refused, Reply, read};
use super::service::{Service, update_all};
use super::state::{State, Status};
use crate::listen::now_ms;

const LONGEST_WAIT: Duration = Duration::from_secs(30);
/// How often a gateway looks again while an approval is kept for a newer attempt.
const LOOK_AGAIN: Duration = Duration::from_millis(250);
const MAX_COLLECTED: usize = 1000;

/// One attempt's name: its number, and random text so that no other exchange has the same.
#[derive(Clone, Deserialize)]
pub(super) struct Ticket(pub String);

impl Ticket {
    pub fn new(attempt: usize) -> Self {
        Self(format!("{attempt}-{}", uuid::Uuid::new_v4().simple()))
    }

    fn attempt(&self) -> Reply<usize> {
        let number = self.0.split_once('-').and_then(|(number, _)| number.parse().ok());
        number
            .filter(|_| self.0.len() <= 64)
            .ok_or_else(|| Refused(StatusCode::BAD_REQUEST, "the ticket is not this service's".to_owned()))
    }

    fn has_collected(&self, state: &State) -> bool {
        state.released_to.as_ref() == Some(&self.0)
    }

    /// The request's status, for the holder of this ticket.
    fn status(&self, state: &State) -> &'static str {
        match state.status {
            Status::Approved => "ready",
            Status::Released if self.has_collected(state) => "approved",
            other => word(other),
        }
    }
}

fn word(status: Status) -> &'static str {
    match status {
        Status::Pending => "pending",
        Status::Approved => "approved",
        Status::Released => "released",
        Status::Denied => "denied",
        Status::Expired | Status::Unused => "expired",
    }
}

fn reply(state: &State, status: &str) -> Value {
    let mut reply = json!({"id": state.id, "status": status, "decided_by": state.decided_by});
    if state.approvers > 1 {
        reply["approved_by"] = json!(state.approved_by);
    }
    reply
}

pub(super) async fn wait(service: &Arc<Service>, id: &str, body: &[u8]) -> Reply<Value> {
    #[derive(Deserialize)]
    struct Wait {
        wait_ms: u64,
        ticket: Option<Ticket>,
        /// The gateway won't poll again.
        #[serde(default)]
        is_last: bool,
    }
    let Wait { wait_ms, ticket, is_last } = read(body)?;
    let end = Instant::now() + Duration::from_millis(wait_ms).min(LONGEST_WAIT);
    let mut visit = service.waiters.visit(id, ticket.as_ref().map_or(Ok(1), Ticket::attempt)?);
    let changed = Arc::clone(&visit.changed);
    loop {
        let woken = changed.notified();
        let (state, status) = match &ticket {
            Some(ticket) => look(service, id, ticket).await?,
            None => collect_without_ticket(service, id).await?,
        };
        if status != "pending" || Instant::now() >= end || service.waiters.is_stopping() {
            visit.will_return = status == "ready" || (status == "pending" && !is_last);
            return Ok(reply(&state, status));
        }
        let next_look = match state.status {
            Status::Pending => Duration::from_millis((state.expires_ms - now_ms()).max(1).unsigned_abs()),
            _ => LOOK_AGAIN,
        };
        let _ = timeout_at(end.min(Instant::now() + next_look), woken).await;
    }
}

/// An older attempt is usually one that its SDK has given up on, so an approval is kept for the newest that waits.
async fn look(service: &Arc<Service>, id: &str, ticket: &Ticket) -> Reply<(State, &'static str)> {
    let ((state, ()), attempt) = (service.update(id, |_, _| Ok(())).await?, ticket.attempt()?);
    if state.status == Status::Approved && attempt < state.attempts {
        let shared = Arc::clone(service);
        let waiting = service.with_requests(move |store| shared.waiters.everywhere(store)).await?;
        if waiting.get(id).is_some_and(|&newest| newest > attempt) {
            return Ok((state, "pending"));
        }
    }
    let status = ticket.status(&state);
    Ok((state, status))
}

async fn collect_without_ticket(service: &Service, id: &str) -> Reply<(State, &'static str)> {
    let collect = |state: &mut State, now_ms| {
        let status = word(state.status);
        if state.status == Status::Approved {
            state.release(None, now_ms);
        }
        Ok(status)
    };
    service.update(id, collect).await
}

/// Takes the approvals of all these requests, or of none. Asking again with the same tickets gives the same answer.
pub(super) async fn collect(service: &Service, body: &[u8]) -> Reply<Value> {
    #[derive(Deserialize)]
    struct Collection {
        requests: Vec<Claim>,
    }
    #[derive(Deserialize)]
    struct Claim {
        id: String,
        ticket: Ticket,
    }
    let Collection { requests: claims } = read(body)?;
    claims.iter().try_for_each(|claim| claim.ticket.attempt().map(drop))?;
    let different: BTreeSet<_> = claims.iter().map(|claim| claim.id.clone()).collect();
    if different.len() != claims.len() || claims.len() > MAX_COLLECTED {
        let cause = format!("`requests` holds at most {MAX_COLLECTED} requests, and each only once");
        return Err(Refused(StatusCode::BAD_REQUEST, cause));
    }
    let replies = service.with_requests(move |store| {
        let ids: Vec<_> = claims.iter().map(|claim| claim.id.as_str()).collect();
        let (states, ()) = update_all(store, &ids, |states, now_ms| {
            let are_all_approved = states.iter().all(|state| state.status == Status::Approved);
            for (state, claim) in states.iter_mut().zip(&claims) {
                if are_all_approved {
                    state.release(Some(&claim.ticket.0), now_ms);
                } else if state.status == Status::Denied {
                    // The agent has now been told, so its next attempt is a new request.
                    state.end(Status::Denied);
                }
            }
            Ok(())
        })?;
        let each = states.iter().zip(&claims).map(|(state, claim)| reply(state, claim.ticket.status(state)));
        Ok(each.collect::<Vec<_>>())
    });
    let replies = replies.await?;
    different.iter().for_each(|id| service.waiters.wake(id));
    Ok(json!({"requests": replies}))
}
