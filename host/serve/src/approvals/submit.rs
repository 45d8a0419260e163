//! Takes a held call: it joins the request of an earlier attempt, or becomes a new one.

use std::sync::Arc;

use axum::http::StatusCode;
use serde::Deserialize;
use serde_json::{Value, json};
use toolrail_store::{Approvals, Inserted};

use super::access::{Refused, Reply, read};
use super::call::{self, Call};
use super::service::{Service, update};
use super::state::{State, Status, one};
use super::wait::Ticket;
use crate::listen::now_ms;

const MAX_APPROVERS: usize = 10;
const MAX_KEYS: usize = 8;
const MAX_JOINS: usize = 512;
const MAX_KEY_BYTES: usize = 128;

#[derive(Deserialize)]
struct Submission {
    #[serde(flatten)]
    call: Call,
    timeout_ms: u32,
    #[serde(default = "one")]
    approvers: usize,
    #[serde(default)]
    excludes_principal: bool,
    retry: Option<Retry>,
}

/// From a gateway whose requests outlast its connections. To the service, the keys are only text.
#[derive(Default, Deserialize)]
struct Retry {
    /// What later attempts find this one by. Attempts that can race have the same first key.
    keys: Vec<String>,
    /// The keys of other requests that this call may join.
    #[serde(default)]
    joins: Vec<String>,
    lifetime_ms: u32,
}

impl Submission {
    fn check(&self) -> Result<(), String> {
        if !(1..=MAX_APPROVERS).contains(&self.approvers) {
            return Err(format!("`approvers` is from 1 to {MAX_APPROVERS}"));
        }
        if self.excludes_principal && self.call.principal.as_deref().is_none_or(|name| name.trim().is_empty())
        {
            return Err("`excludes_principal` needs a `principal`".to_owned());
        }
        let Some(Retry { keys, joins, .. }) = &self.retry else { return Ok(()) };
        if !(1..=MAX_KEYS).contains(&keys.len()) || joins.len() > MAX_JOINS {
            return Err(format!("`retry` has 1 to {MAX_KEYS} `keys`, and at most {MAX_JOINS} `joins`"));
        }
        let is_valid = |key: &String| key.is_ascii() && (1..=MAX_KEY_BYTES).contains(&key.len());
        if !keys.iter().chain(joins).all(is_valid) {
            return Err(format!("a key is 1 to {MAX_KEY_BYTES} ASCII characters"));
        }
        Ok(())
    }
}

/// It tells no decision, since this reply may be lost before the gateway has a ticket to ask again with.
pub(super) async fn submit(service: &Arc<Service>, body: Vec<u8>) -> Reply<Value> {
    let shared = Arc::clone(service);
    let state = service.with_requests(move |store| join_or_add(&shared, store, body)).await?;
    service.waiters.visit(&state.id, state.attempts).will_return = true;
    let mut reply = json!({"id": state.id, "status": Status::Pending});
    if !state.keys.is_empty() {
        reply["ticket"] = Ticket::new(state.attempts).0.into();
        reply["inbox_url"] = service.inbox_url.clone().into();
    }
    Ok(reply)
}

fn join_or_add(service: &Service, store: &dyn Approvals, body: Vec<u8>) -> Reply<State> {
    let submission: Submission = read(&body)?;
    drop(body);
    submission.check().map_err(|cause| Refused(StatusCode::BAD_REQUEST, cause))?;
    let Submission { call, timeout_ms, approvers, excludes_principal, retry } = submission;
    let Retry { keys, joins, lifetime_ms } =
        retry.unwrap_or(Retry { lifetime_ms: timeout_ms, ..Retry::default() });
    let excluded = call.principal.clone().filter(|_| excludes_principal);
    if (approvers > 1 || excludes_principal) && service.credentials.people(excluded.as_deref()) < approvers {
        let cause = format!("the call needs {approvers} of the named approvers, and too few may approve it");
        return Err(Refused(StatusCode::UNPROCESSABLE_ENTITY, cause));
    }

    let (id, created_ms) = (uuid::Uuid::new_v4().simple().to_string(), now_ms());
    let expires_ms = created_ms + i64::from(lifetime_ms);
    // Arguments stay out of the note: a chat channel has more readers than the inbox.
    let note = json!({
        "text": "Toolrail: a tool call waits for approval.",
        "id": id,
        "url": format!("{}#request={id}", service.inbox_url),
        "tool": call.tool,
        "reasons": call.reasons,
        "expires_ms": expires_ms,
    });
    let state =
        State { id, created_ms, expires_ms, approvers, excluded, attempts: 1, keys, ..State::default() };
    let new = call.into_stored(&state);
    call::check_size(&new)?;

    let candidates = [state.keys.as_slice().get(..1).unwrap_or_default(), &joins].concat();
    loop {
        let holders = store.find(&candidates)?;
        for id in holders.iter().flatten() {
            match update(store, id, |earlier, now_ms| Ok(earlier.join(&state.keys, now_ms))) {
                Ok((earlier, true)) => return Ok(earlier),
                Ok((_, false)) | Err(Refused(StatusCode::NOT_FOUND, _)) => {}
                Err(failure) => return Err(failure),
            }
        }
        match store.insert(&new, holders.first().and_then(Option::as_deref), service.max_pending)? {
            Inserted::Yes => break,
            Inserted::Overtaken => {}
            Inserted::Full => {
                let cause = format!(
                    "there is no room for another pending request; --max-pending is {}",
                    service.max_pending
                );
                return Err(Refused(StatusCode::TOO_MANY_REQUESTS, cause));
            }
        }
    }
    // This thread runs on if the gateway leaves, so no request goes unannounced.
    if let Some(webhook) = &service.webhook {
        webhook.post(&note);
    }
    Ok(state)
}
