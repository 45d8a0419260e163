//! Approval requests, and how a stored one changes.

use anyhow::Result;
use serde::{Deserialize, Serialize};
use toolrail_store::Approvals;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum State {
    Pending,
    Approved,
    Denied,
    Expired,
    /// Approved, and a gateway has been told so.
    Released,
}

/// What a gateway submits.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Call {
    pub tool: String,
    /// JSON, as text.
    pub arguments: String,
    #[serde(default)]
    pub call_id: String,
    #[serde(default)]
    pub task: String,
    #[serde(default)]
    pub reasons: Vec<String>,
    #[serde(default)]
    pub request_id: String,
    pub principal: Option<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Request {
    pub id: String,
    pub status: State,
    #[serde(flatten)]
    pub call: Call,
    pub created_ms: i64,
    pub expires_ms: i64,
    pub decided_by: Option<String>,
    pub decided_ms: Option<i64>,
}

impl Request {
    /// When it was decided, or else when its time is up.
    pub fn ended_ms(&self) -> i64 {
        self.decided_ms.unwrap_or(self.expires_ms)
    }
}

/// Applies `change` to a request, after expiring it if its time is up. Returns it before and after.
pub(super) fn update(
    store: &dyn Approvals,
    id: &str,
    now_ms: i64,
    change: impl Fn(&mut Request),
) -> Result<Option<(State, Request)>> {
    loop {
        let Some(old) = store.get(id)? else { return Ok(None) };
        let mut request: Request = serde_json::from_str(&old)?;
        let stored = request.status;
        if stored == State::Pending && now_ms >= request.expires_ms {
            request.status = State::Expired;
        }
        let before = request.status;
        change(&mut request);
        if request.status == stored
            || store.swap(id, &old, &serde_json::to_string(&request)?, request.ended_ms())?
        {
            return Ok(Some((before, request)));
        }
    }
}
