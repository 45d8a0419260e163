//! Which output item an event of a Responses stream is about.
//!
//! llama.cpp's events have no `output_index`. They name their item by its id, which is as good.

use std::collections::BTreeMap;

use toolrail_json::Value;

use crate::link::read_id;
use crate::{Error, MAX_BODY_BYTES, Result};

#[derive(Debug, Default)]
pub(super) struct Indexes {
    by_id: BTreeMap<String, u64>,
    id_bytes: usize,
    next: u64,
}

impl Indexes {
    /// Takes these members of an event. `None` if they name no item. An item that is new gets the next index.
    pub fn of(&mut self, index: Value<'_>, item_id: Value<'_>, item: Value<'_>) -> Result<Option<u64>> {
        if let Some(index) = index.as_u64() {
            self.next = self.next.max(index.saturating_add(1));
            if item.is_null() {
                return Ok(Some(index));
            }
        }
        let [id, call_id] = item.pick(["id", "call_id"])?;
        // Where a call has no id of its own, its events name it by its `call_id`.
        let Some(id) = read_id(id.or(call_id).or(item_id)) else { return Ok(index.as_u64()) };
        if let Some(&known) = self.by_id.get(&id) {
            return Ok(index.as_u64().or(Some(known)));
        }
        let index = index.as_u64().unwrap_or(self.next);
        self.next = self.next.max(index.saturating_add(1));
        self.id_bytes += id.len();
        self.by_id.insert(id, index);
        if self.id_bytes > MAX_BODY_BYTES { Err(Error::IdsTooLarge) } else { Ok(Some(index)) }
    }
}
