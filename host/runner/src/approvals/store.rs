//! Approval requests, and what a store must do with them.

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};

use super::sqlite::Sqlite;
use super::valkey::Valkey;

/// The version of the stored format. A change to it needs a migration.
pub(super) const FORMAT: u32 = 1;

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

/// Requests are kept as JSON text. Every change is a compare-and-swap, so a race has one winner.
pub(super) trait Store: Send + Sync {
    fn insert(&self, id: &str, created_ms: i64, json: &str) -> Result<()>;
    fn get(&self, id: &str) -> Result<Option<String>>;
    /// False if the request is no longer `old`. It isn't pending afterwards.
    fn swap(&self, id: &str, old: &str, new: &str, ended_ms: i64) -> Result<bool>;
    /// Every pending request, and at least the `recent` others that ended last.
    fn list(&self, recent: usize) -> Result<Vec<String>>;
}

pub(super) fn open(place: &str) -> Result<Box<dyn Store>> {
    Ok(match place.split_once("://") {
        Some(_) => Box::new(Valkey::open(place)?),
        None => Box::new(Sqlite::open(place)?),
    })
}

pub(super) fn check_format(found: u32) -> Result<()> {
    ensure!(found == FORMAT, "the store has format {found}, and this release reads format {FORMAT}");
    Ok(())
}

impl dyn Store {
    /// Applies `change` to a request, after expiring it if its time is up. Returns it before and after.
    pub fn update(
        &self,
        id: &str,
        now_ms: i64,
        change: impl Fn(&mut Request),
    ) -> Result<Option<(State, Request)>> {
        loop {
            let Some(old) = self.get(id)? else { return Ok(None) };
            let mut request: Request = serde_json::from_str(&old)?;
            let stored = request.status;
            if stored == State::Pending && now_ms >= request.expires_ms {
                request.status = State::Expired;
            }
            let before = request.status;
            change(&mut request);
            if request.status == stored
                || self.swap(id, &old, &serde_json::to_string(&request)?, request.ended_ms())?
            {
                return Ok(Some((before, request)));
            }
        }
    }
}
