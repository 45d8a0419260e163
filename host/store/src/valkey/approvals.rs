//! Approval requests in Valkey. approvals.lua describes the keys.

use redis::FromRedisValue;
use serde_json::{Value, json};

use super::{Valkey, script};
use crate::Error;
use crate::approvals::{Approvals, Inserted, Listed, NewRequest, Record, Stage};

const STATES: &str = "approval_states";
const SUMMARIES: &str = "approval_summaries";
const CALLS: &str = "approval_calls";
const HOLDERS: &str = "approval_keys";
const NOTES: &str = "approval_notes";
/// In the order in which the script takes them.
const KEYS: [&str; 12] = [
    STATES,
    SUMMARIES,
    CALLS,
    HOLDERS,
    "approval_swaps",
    NOTES,
    "approvals_pending",
    "approvals_decided",
    "approvals_ended",
    "requests",
    "by_time",
    "pending",
];

/// A number that the script only passes on goes as text, since Lua would write a large one with an exponent.
fn encoded(Record { id, state, stage, time_ms, keys }: &Record) -> Value {
    json!({"id": id, "state": state, "stage": format!("{stage:?}"), "time_ms": time_ms.to_string(), "keys": keys})
}

impl Valkey {
    fn run<T: FromRedisValue>(&self, operation: &str, given: Value, new: &[NewRequest]) -> Result<T, Error> {
        let mut command = script(include_str!("approvals.lua"), &KEYS.map(|name| self.key(name)));
        command.arg(operation).arg(given.to_string());
        for NewRequest { summary, call, .. } in new {
            command.arg(summary).arg(call);
        }
        self.query(&command)
    }

    fn part(&self, hash: &str, id: &str) -> Result<Option<String>, Error> {
        self.query(redis::cmd("HGET").arg(self.key(hash)).arg(id))
    }
}

impl Approvals for Valkey {
    fn insert(
        &self,
        new: &NewRequest,
        replaces: Option<&str>,
        max_pending: usize,
    ) -> Result<Inserted, Error> {
        let given = json!({"record": encoded(&new.record), "replaces": replaces, "max_pending": max_pending});
        Ok(match self.run::<String>("insert", given, std::slice::from_ref(new))?.as_str() {
            "yes" => Inserted::Yes,
            "overtaken" => Inserted::Overtaken,
            _ => Inserted::Full,
        })
    }

    fn find(&self, keys: &[String]) -> Result<Vec<Option<String>>, Error> {
        if keys.is_empty() {
            return Ok(Vec::new());
        }
        self.query(redis::cmd("HMGET").arg(self.key(HOLDERS)).arg(keys))
    }

    fn state(&self, id: &str) -> Result<Option<String>, Error> {
        self.part(STATES, id)
    }

    fn summary(&self, id: &str) -> Result<Option<String>, Error> {
        self.part(SUMMARIES, id)
    }

    fn call(&self, id: &str) -> Result<Option<String>, Error> {
        self.part(CALLS, id)
    }

    fn swap(&self, changes: &[(Record, Record)]) -> Result<bool, Error> {
        self.run("swap", changes.iter().map(|(old, new)| json!([encoded(old), encoded(new)])).collect(), &[])
    }

    fn list(&self, stage: Stage, until_ms: i64, limit: usize) -> Result<Vec<Listed>, Error> {
        let given = json!({"stage": format!("{stage:?}"), "until_ms": until_ms.to_string(), "limit": limit.to_string()});
        let found: Vec<(String, String)> = self.run("list", given, &[])?;
        Ok(found.into_iter().map(|(state, summary)| Listed { state, summary }).collect())
    }

    fn delete_ended(&self, until_ms: i64, limit: usize) -> Result<usize, Error> {
        self.run("delete_ended", json!({"until_ms": until_ms.to_string(), "limit": limit.to_string()}), &[])
    }

    fn changes(&self, since: i64) -> Result<(i64, Vec<String>), Error> {
        self.run("changes", json!({"since": since.to_string()}), &[])
    }

    fn post_note(&self, replica: &str, note: &str, until_ms: i64) -> Result<(), Error> {
        self.query(redis::cmd("HSET").arg(self.key(NOTES)).arg(replica).arg(format!("{until_ms} {note}")))
    }

    fn notes(&self, replica: &str, now_ms: i64) -> Result<Vec<String>, Error> {
        self.run("notes", json!({"replica": replica, "now_ms": now_ms}), &[])
    }

    fn unmigrated(&self, limit: usize) -> Result<Vec<String>, Error> {
        self.run("unmigrated", json!({"limit": limit}), &[])
    }

    fn migrate(&self, requests: &[NewRequest]) -> Result<(), Error> {
        self.run("migrate", requests.iter().map(|new| encoded(&new.record)).collect(), requests)
    }
}
