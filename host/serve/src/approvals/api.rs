//! The approval service's HTTP API and its inbox. docs/approvals.md is the contract.

use std::sync::Arc;
use std::time::Duration;

use axum::body::Bytes;
use axum::extract::{DefaultBodyLimit, Path, State as Shared};
use axum::http::header::CONTENT_TYPE;
use axum::http::{HeaderMap, StatusCode};
use axum::response::IntoResponse;
use axum::routing::{get, post};
use axum::{Json, Router};
use reqwest::Url;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use tokio::sync::Notify;
use tokio::task::block_in_place;
use tokio::time::{Instant, timeout_at};
use toolrail_store::Approvals;

use super::access::{self, Refused};
use super::credentials::Credentials;
use super::request::{self, Call, Request, State};
use crate::listen::now_ms;
use crate::terminal;

const SCRIPT: &str =
    concat!(include_str!("../../assets/visible.js"), include_str!("../../assets/inbox/inbox.js"));
const RECENT: usize = 50;
const LONGEST_WAIT: Duration = Duration::from_secs(30);
/// A decision on another replica is noticed this late at most.
const POLL: Duration = Duration::from_millis(250);

struct Service {
    store: Arc<dyn Approvals>,
    credentials: Arc<Credentials>,
    webhook: Option<(reqwest::Client, Url)>,
    decided: Notify,
}

type Reply<T = Json<Value>> = Result<T, Refused>;

pub(super) fn router(
    store: Arc<dyn Approvals>,
    credentials: Arc<Credentials>,
    webhook: Option<Url>,
) -> anyhow::Result<Router> {
    let webhook = webhook
        .map(|url| toolrail::Services::client_for(url.as_str()).map(|client| (client, url)))
        .transpose()?;
    let asset = |kind: &'static str, text: &'static str| {
        get(async move || ([(CONTENT_TYPE, format!("text/{kind}; charset=utf-8"))], text))
    };
    Ok(Router::new()
        .route("/", asset("html", include_str!("../../assets/inbox/index.html")))
        .route("/inbox.js", asset("javascript", SCRIPT))
        .route("/inbox.css", asset("css", include_str!("../../assets/inbox/inbox.css")))
        .route("/healthz", get("ok"))
        .route("/v1/requests", post(submit).get(list))
        .route("/v1/requests/{id}/wait", post(wait))
        .route("/v1/requests/{id}/decision", post(decide))
        // Arguments of 4 MiB, escaped once more.
        .layer(DefaultBodyLimit::max(16 << 20))
        .with_state(Arc::new(Service { store, credentials, webhook, decided: Notify::new() })))
}

fn read<T: DeserializeOwned>(body: &[u8]) -> Reply<T> {
    serde_json::from_slice(body)
        .map_err(|cause| Refused(StatusCode::BAD_REQUEST, format!("the body is not valid: {cause}")))
}

impl Service {
    fn update(&self, id: &str, change: impl Fn(&mut Request)) -> Reply<(State, Request)> {
        block_in_place(|| request::update(&*self.store, id, now_ms(), change))?
            .ok_or_else(|| Refused(StatusCode::NOT_FOUND, "there is no such request".to_owned()))
    }

    /// Arguments stay out of the note: a chat channel has more readers than the inbox.
    fn announce(&self, request: &Request) {
        let Some((client, url)) = &self.webhook else { return };
        let Request { id, call: Call { tool, reasons, .. }, expires_ms, .. } = request;
        let note = json!({"text": "Toolrail: a tool call waits for approval.", "id": id, "tool": tool, "reasons": reasons, "expires_ms": expires_ms});
        let sent = client.post(url.clone()).json(&note).timeout(Duration::from_secs(10)).send();
        tokio::spawn(async move {
            if let Err(error) = sent.await.and_then(reqwest::Response::error_for_status) {
                terminal::error(&format!("the webhook failed: {}", error.without_url()));
            }
        });
    }
}

async fn submit(
    Shared(service): Shared<Arc<Service>>,
    headers: HeaderMap,
    body: Bytes,
) -> Reply<impl IntoResponse> {
    #[derive(Deserialize)]
    struct Submission {
        #[serde(flatten)]
        call: Call,
        timeout_ms: u32,
    }
    access::submitter(&service.credentials, &headers, "submit calls")?;
    let (Submission { call, timeout_ms }, created_ms) = (read(&body)?, now_ms());
    let (id, expires_ms) = (uuid::Uuid::new_v4().simple().to_string(), created_ms + i64::from(timeout_ms));
    let request = Request {
        id,
        status: State::Pending,
        call,
        created_ms,
        expires_ms,
        decided_by: None,
        decided_ms: None,
    };
    block_in_place(|| service.store.insert(&request.id, created_ms, &json!(request).to_string()))?;
    service.announce(&request);
    Ok((StatusCode::CREATED, Json(json!({"id": request.id, "status": request.status}))))
}

async fn wait(
    Shared(service): Shared<Arc<Service>>,
    Path(id): Path<String>,
    headers: HeaderMap,
    body: Bytes,
) -> Reply {
    #[derive(Deserialize)]
    struct Wait {
        wait_ms: u64,
    }
    access::submitter(&service.credentials, &headers, "submit calls")?;
    let end = Instant::now() + Duration::from_millis(read::<Wait>(&body)?.wait_ms).min(LONGEST_WAIT);
    loop {
        let decided = service.decided.notified();
        let release = |request: &mut Request| {
            request.status = if request.status == State::Approved { State::Released } else { request.status }
        };
        let (status, request) = service.update(&id, release)?;
        if status != State::Pending || Instant::now() >= end {
            return Ok(Json(json!({"id": id, "status": status, "decided_by": request.decided_by})));
        }
        let _ = timeout_at(end.min(Instant::now() + POLL), decided).await;
    }
}

async fn list(Shared(service): Shared<Arc<Service>>, headers: HeaderMap) -> Reply {
    let (you, now_ms) = (access::decider(&service.credentials, &headers)?, now_ms());
    let mut requests = Vec::new();
    for json in block_in_place(|| service.store.list(RECENT))? {
        let request: Request = serde_json::from_str(&json).map_err(anyhow::Error::new)?;
        let is_overdue = request.status == State::Pending && request.expires_ms <= now_ms;
        requests.push(if is_overdue { service.update(&request.id, |_| {})?.1 } else { request });
    }
    let mut ended: Vec<_> = requests.extract_if(.., |request| request.status != State::Pending).collect();
    requests.sort_by_key(|request| -request.created_ms);
    ended.sort_by_key(|request| -request.ended_ms());
    requests.extend(ended.into_iter().take(RECENT));
    Ok(Json(json!({"now_ms": now_ms, "you": you, "requests": requests})))
}

async fn decide(
    Shared(service): Shared<Arc<Service>>,
    Path(id): Path<String>,
    headers: HeaderMap,
    body: Bytes,
) -> Reply {
    #[derive(Deserialize)]
    #[serde(tag = "decision", rename_all = "snake_case")]
    enum Decision {
        Approve,
        Deny,
    }
    let name = access::decider(&service.credentials, &headers)?;
    let status = if matches!(read(&body)?, Decision::Approve) { State::Approved } else { State::Denied };
    let (before, request) = service.update(&id, |request| {
        if request.status == State::Pending {
            (request.status, request.decided_by, request.decided_ms) =
                (status, Some(name.to_owned()), Some(now_ms()));
        }
    })?;
    service.decided.notify_waiters();
    match before {
        State::Pending => Ok(Json(json!(request))),
        State::Expired => Err(Refused(StatusCode::CONFLICT, "the request has expired".to_owned())),
        _ => Err(Refused(
            StatusCode::CONFLICT,
            format!("{} has already decided this request", request.decided_by.unwrap_or_default()),
        )),
    }
}
