//! The whole reply of a Responses stream.
//!
//! The final event usually repeats every item, but some servers leave out those that they have streamed. A
//! session that went by that event alone would forget what a provider's tool had brought in.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};

use toolrail_json::{Json, Value};

use crate::MAX_BODY_BYTES;

#[derive(Debug, Default)]
pub(super) struct Transcript {
    /// The item of each `response.output_item.done`, by output index.
    finished: BTreeMap<u64, Json>,
    bytes: usize,
}

impl Transcript {
    pub fn add_finished_item(&mut self, index: u64, item: Value<'_>) {
        self.bytes = self.bytes.saturating_add(item.raw().len());
        if self.bytes > MAX_BODY_BYTES {
            self.finished.clear();
        } else if !item.is_null() {
            self.finished.insert(index, Json::of(item));
        }
    }

    /// The final `response`, with the streamed items that it leaves out put before its own.
    pub fn reply(&self, response: Value<'_>) -> Option<Json> {
        if self.bytes > MAX_BODY_BYTES {
            return None;
        }
        let listed: Vec<_> = response.get("output").ok()?.items().collect();
        let listed_keys: BTreeSet<_> = listed.iter().copied().map(key).collect();
        let mut output: Vec<_> = self.finished.values().map(Json::value).collect();
        output.retain(|&item| !listed_keys.contains(&key(item)));
        output.extend(listed);
        let reply = response.patch().set("output", output).finish();
        (reply.as_str().len() <= MAX_BODY_BYTES).then_some(reply)
    }
}

/// What two copies of an item have in common: their type and id, or all of their text if they have no id.
fn key(item: Value<'_>) -> (Cow<'_, str>, &str) {
    let [kind, call_id, id] = item.pick(["type", "call_id", "id"]).unwrap_or_default();
    (kind.text(), call_id.or(id).or(item).raw())
}
