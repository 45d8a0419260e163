//! The part of a request that changes, and the rules by which it does.

use axum::http::StatusCode;
use serde::{Deserialize, Serialize};
use toolrail_store::{Record, Stage};

use super::access::{Refused, Reply};

/// How long a gateway that was waiting has to collect an approval that was given at the last moment.
const GRACE_MS: i64 = 5000;
/// Each retry may add keys. Those of the first attempt stay, with the latest ones.
const FIRST_KEYS: usize = 8;
const MAX_KEYS: usize = 32;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Status {
    #[default]
    Pending,
    /// It has all of its approvals, and no gateway has collected it yet.
    Approved,
    Released,
    Denied,
    Expired,
    /// It was approved, and nobody collected it in time.
    Unused,
}

/// The defaults are for the requests of format 1.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct State {
    pub id: String,
    pub status: Status,
    pub created_ms: i64,
    pub expires_ms: i64,
    pub decided_by: Option<String>,
    pub decided_ms: Option<i64>,
    #[serde(default = "one")]
    pub approvers: usize,
    #[serde(default)]
    pub approved_by: Vec<String>,
    /// The principal, if the policy wants someone else to approve.
    pub excluded: Option<String>,
    #[serde(default = "one")]
    pub attempts: usize,
    pub released_ms: Option<i64>,
    /// The ticket of the gateway that collected it.
    pub released_to: Option<String>,
    /// What a retry finds it by. It has none once there is nothing left to tell a retry.
    #[serde(default)]
    pub keys: Vec<String>,
}

pub(super) fn one() -> usize {
    1
}

pub(super) fn is_same_name(first: &str, second: &str) -> bool {
    first.trim().to_lowercase() == second.trim().to_lowercase()
}

impl State {
    pub fn parse(json: &str) -> Reply<Self> {
        Ok(serde_json::from_str(json).map_err(anyhow::Error::new)?)
    }

    pub fn record(&self) -> Record {
        let (stage, time_ms) = match self.status {
            Status::Pending => (Stage::Pending, self.expires_ms),
            Status::Approved => (Stage::Decided, self.last_chance_ms()),
            Status::Denied if !self.keys.is_empty() => (Stage::Decided, self.expires_ms),
            _ => (Stage::Ended, self.ended_ms()),
        };
        let state = serde_json::json!(self).to_string();
        Record { id: self.id.clone(), state, stage, time_ms, keys: self.keys.clone() }
    }

    /// When the last thing happened to a request that is no longer pending.
    pub fn ended_ms(&self) -> i64 {
        match self.status {
            Status::Unused => self.expires_ms,
            _ => self.released_ms.or(self.decided_ms).unwrap_or(self.expires_ms),
        }
    }

    /// Only a gateway with a ticket can have been waiting, and only a request with keys has tickets.
    fn last_chance_ms(&self) -> i64 {
        let with_grace = self.decided_ms.filter(|_| !self.keys.is_empty()).map(|time_ms| time_ms + GRACE_MS);
        self.expires_ms.max(with_grace.unwrap_or_default())
    }

    /// Ends it if its time is up.
    pub fn age(&mut self, now_ms: i64) {
        match self.status {
            Status::Pending if now_ms >= self.expires_ms => self.end(Status::Expired),
            Status::Approved if now_ms >= self.last_chance_ms() => self.end(Status::Unused),
            Status::Denied if now_ms >= self.expires_ms => self.end(Status::Denied),
            _ => {}
        }
    }

    pub fn end(&mut self, status: Status) {
        self.status = status;
        self.keys.clear();
    }

    /// Counts a retry as one more attempt, unless it comes too late.
    pub fn join(&mut self, keys: &[String], now_ms: i64) -> bool {
        if self.keys.is_empty() || now_ms >= self.expires_ms {
            return false;
        }
        self.attempts += 1;
        for key in keys {
            if !self.keys.contains(key) {
                self.keys.push(key.clone());
            }
        }
        while self.keys.len() > MAX_KEYS {
            self.keys.remove(FIRST_KEYS);
        }
        true
    }

    pub fn release(&mut self, ticket: Option<&str>, now_ms: i64) {
        self.end(Status::Released);
        (self.released_ms, self.released_to) = (Some(now_ms), ticket.map(str::to_owned));
    }

    pub fn approve(&mut self, name: &str, now_ms: i64) -> Reply<()> {
        if self.status != Status::Pending {
            return Err(self.too_late());
        }
        if self.excluded.as_deref().is_some_and(|principal| is_same_name(principal, name)) {
            let cause = "the call is made for you, so someone else must approve it";
            return Err(Refused(StatusCode::FORBIDDEN, cause.to_owned()));
        }
        if self.approved_by.iter().any(|other| is_same_name(other, name)) {
            let cause = "you have approved this request already, and it needs someone else too";
            return Err(Refused(StatusCode::CONFLICT, cause.to_owned()));
        }
        self.approved_by.push(name.to_owned());
        if self.approved_by.len() >= self.approvers {
            self.decide(Status::Approved, name, now_ms);
        }
        Ok(())
    }

    /// An approval can be withdrawn until it is collected.
    pub fn deny(&mut self, name: &str, now_ms: i64) -> Reply<()> {
        if !matches!(self.status, Status::Pending | Status::Approved) {
            return Err(self.too_late());
        }
        self.decide(Status::Denied, name, now_ms);
        Ok(())
    }

    fn decide(&mut self, status: Status, name: &str, now_ms: i64) {
        (self.status, self.decided_by, self.decided_ms) = (status, Some(name.to_owned()), Some(now_ms));
    }

    fn too_late(&self) -> Refused {
        let cause = match &self.decided_by {
            Some(name) => format!("{name} has already decided this request"),
            None => "the request has expired".to_owned(),
        };
        Refused(StatusCode::CONFLICT, cause)
    }
}
