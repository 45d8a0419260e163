//! The whole reply of an Interactions stream, whose last event seldom repeats the steps.

use std::collections::BTreeMap;

use toolrail_json::{JoinedString, Json, Value};

use super::response::text_content;
use crate::{MAX_BODY_BYTES, Result};

/// The steps that are no calls, by their index.
#[derive(Debug, Default)]
pub(super) struct Transcript {
    steps: BTreeMap<u64, Step>,
    bytes: usize,
}

#[derive(Debug)]
struct Step {
    start: Json,
    text: JoinedString,
    /// The last delta that had a result of one of the provider's tools.
    result: Option<Json>,
}

impl Transcript {
    pub fn start(&mut self, index: u64, step: Value<'_>) {
        if self.has_room_for(step) {
            self.steps
                .insert(index, Step { start: Json::of(step), text: JoinedString::default(), result: None });
        }
    }

    /// Images and sound are left out, since no rule reads them.
    pub fn add(&mut self, index: u64, delta: Value<'_>) -> Result {
        let [text, result] = delta.pick(["text", "result"])?;
        if self.has_room_for(text.or(result))
            && let Some(step) = self.steps.get_mut(&index)
        {
            step.text.push(text);
            if !result.is_null() {
                step.result = Some(Json::of(result));
            }
        }
        Ok(())
    }

    fn has_room_for(&mut self, value: Value<'_>) -> bool {
        self.bytes = self.bytes.saturating_add(value.raw().len());
        self.bytes <= MAX_BODY_BYTES
    }

    /// All steps in their order, with `calls` among them.
    pub fn steps(&self, calls: &BTreeMap<u64, Json>) -> Option<Vec<Json>> {
        if self.bytes > MAX_BODY_BYTES {
            return None;
        }
        let mut steps = calls.clone();
        for (&index, Step { start, text, result }) in &self.steps {
            let mut step = start.value().patch().set("result", result);
            if !text.is_empty() {
                let begun = start.value().get("content").ok()?.items().map(Json::of);
                step = step.set("content", Json::array(begun.chain([text_content(&text.text()).finish()])));
            }
            steps.insert(index, step.finish());
        }
        Some(steps.into_values().collect())
    }
}
