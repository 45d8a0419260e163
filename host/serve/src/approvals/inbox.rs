//! What people see of the requests, and how they decide.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::sync::Arc;

use axum::body::Body;
use futures_util::{StreamExt, stream};
use serde::{Deserialize, Serialize};
use serde_json::json;
use toolrail_store::{Approvals, Stage};

use super::access::{Reply, read};
use super::call::Call;
use super::service::{Service, unknown_request};
use super::state::{State, Status};
use super::waiters::Newest;
use crate::listen::now_ms;

const RECENT: usize = 200;
const ALL: usize = i32::MAX as usize;

/// A request as the API shows it.
#[derive(Serialize, Deserialize)]
pub(super) struct Request {
    pub id: String,
    pub status: Status,
    #[serde(flatten)]
    pub call: Call,
    pub created_ms: i64,
    pub expires_ms: i64,
    pub decided_by: Option<String>,
    pub decided_ms: Option<i64>,
    pub approvers: usize,
    pub approved_by: Vec<String>,
    pub excludes_principal: bool,
    pub attempts: usize,
    pub is_waiting: bool,
    pub released_ms: Option<i64>,
}

impl Request {
    fn new(state: State, call: &str, waiting: &Newest) -> Reply<Self> {
        let is_open = matches!(state.status, Status::Pending | Status::Approved);
        Ok(Self {
            is_waiting: is_open && waiting.contains_key(&state.id),
            id: state.id,
            status: state.status,
            call: parse_call(call)?,
            created_ms: state.created_ms,
            expires_ms: state.expires_ms,
            decided_by: state.decided_by,
            decided_ms: state.decided_ms,
            approvers: state.approvers,
            approved_by: state.approved_by,
            excludes_principal: state.excluded.is_some(),
            attempts: state.attempts,
            released_ms: state.released_ms,
        })
    }
}

fn parse_call(json: &str) -> Reply<Call> {
    Ok(serde_json::from_str(json).map_err(anyhow::Error::new)?)
}

fn summaries(store: &dyn Approvals, waiting: &Newest, now_ms: i64) -> Reply<Vec<Request>> {
    // The stages are read in the order in which a request goes through them, so none slips between two reads.
    let mut by_id = HashMap::new();
    for (stage, limit) in [(Stage::Pending, ALL), (Stage::Decided, ALL), (Stage::Ended, RECENT)] {
        for listed in store.list(stage, i64::MAX, limit)? {
            let mut state = State::parse(&listed.state)?;
            state.age(now_ms);
            by_id.insert(state.id.clone(), (state, listed.summary));
        }
    }
    let mut all: Vec<_> = by_id.into_values().collect();
    all.sort_by_cached_key(|(state, _)| match state.status {
        Status::Pending => (0, Reverse(state.created_ms), state.id.clone()),
        _ => (1, Reverse(state.ended_ms()), state.id.clone()),
    });
    let mut ended = 0;
    all.retain(|(state, _)| {
        let is_open = matches!(state.status, Status::Pending | Status::Approved);
        ended += usize::from(!is_open);
        is_open || ended <= RECENT
    });
    all.into_iter().map(|(state, summary)| Request::new(state, &summary, waiting)).collect()
}

/// The calls are read as the list is sent, so that only one large call is in memory at a time.
pub(super) async fn list(service: Arc<Service>, you: &str, is_brief: bool) -> Reply<Body> {
    let (shared, now_ms) = (Arc::clone(&service), now_ms());
    let requests = service
        .with_requests(move |store| summaries(store, &shared.waiters.everywhere(store)?, now_ms))
        .await?;
    if is_brief || !requests.iter().any(|request| request.call.is_cut) {
        let requests = serde_json::to_string(&requests).map_err(anyhow::Error::new)?;
        return Ok(format!("{}{requests}}}", opening(now_ms, you)).into());
    }
    let each = stream::iter(requests).enumerate().then(move |(position, request)| {
        let (service, comma) = (Arc::clone(&service), if position > 0 { "," } else { "" });
        async move {
            let whole = service.with_requests(move |store| whole(store, request)).await;
            whole.map(|request| format!("{comma}{}", json!(request))).map_err(|refused| refused.1)
        }
    });
    let text = |text: String| stream::iter([Ok(text)]);
    Ok(Body::from_stream(text(opening(now_ms, you) + "[").chain(each).chain(text("]}".to_owned()))))
}

fn opening(now_ms: i64, you: &str) -> String {
    format!(r#"{{"now_ms":{now_ms},"you":{},"requests":"#, json!(you))
}

/// A request that has just been deleted stays cut.
fn whole(store: &dyn Approvals, mut request: Request) -> Reply<Request> {
    if request.call.is_cut
        && let Some(call) = store.call(&request.id)?
    {
        request.call = parse_call(&call)?;
    }
    Ok(request)
}

async fn with_call(service: &Arc<Service>, state: State) -> Reply<Request> {
    let shared = Arc::clone(service);
    let read = move |store: &dyn Approvals| {
        let call = store.call(&state.id)?.ok_or_else(unknown_request)?;
        Request::new(state, &call, &shared.waiters.everywhere(store)?)
    };
    service.with_requests(read).await
}

pub(super) async fn show(service: &Arc<Service>, id: &str) -> Reply<Request> {
    with_call(service, service.update(id, |_, _| Ok(())).await?.0).await
}

pub(super) async fn decide(service: &Arc<Service>, id: &str, name: String, body: &[u8]) -> Reply<Request> {
    #[derive(Deserialize)]
    #[serde(tag = "decision", rename_all = "snake_case")]
    enum Decision {
        Approve,
        Deny,
    }
    let decision = read(body)?;
    let decide = move |state: &mut State, now_ms| match decision {
        Decision::Approve => state.approve(&name, now_ms),
        Decision::Deny => state.deny(&name, now_ms),
    };
    let (state, ()) = service.update(id, decide).await?;
    service.waiters.wake(id);
    with_call(service, state).await
}
