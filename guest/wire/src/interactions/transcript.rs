//! The whole reply of an Interactions stream, whose last event seldom repeats the steps.

use std::collections::BTreeMap;

use toolrail_json::{JoinedString, Json, Kind, Value};

use super::MODEL_OUTPUT;
use super::response::text_content;
use crate::{MAX_BODY_BYTES, Result};

/// The steps that are no calls, by their index.
#[derive(Debug, Default)]
pub(super) struct Transcript {
    steps: BTreeMap<u64, Step>,
    bytes: usize,
}

#[derive(Debug, Default)]
struct Step {
    start: Option<Json>,
    text: JoinedString,
    arguments: JoinedString,
    annotations: Option<Json>,
    /// The deltas of one of the provider's tools, each of which is a step in itself.
    parts: Vec<Json>,
}

impl Step {
    fn finish(&self) -> Result<Vec<Json>> {
        let start = self.start.as_ref().map(Json::value).unwrap_or_default();
        if !self.text.is_empty() {
            let text = text_content(&self.text.text()).with("annotations", &self.annotations).finish();
            let content = Json::array(start.get("content")?.items().chain([text.value()]));
            return Ok(vec![start.patch().set("type", MODEL_OUTPUT).set("content", content).finish()]);
        }
        let arguments = (!self.arguments.is_empty()).then(|| self.arguments.text());
        let is_only_a_heading = !self.parts.is_empty() && start.get("result")?.is_empty();
        let mut steps = Vec::new();
        if !start.is_null() && !is_only_a_heading {
            steps.push(start.patch().set("arguments", arguments).finish());
        }
        let [id, call_id, name, server] = start.pick(["id", "call_id", "name", "server_name"])?;
        for part in self.parts.iter().map(Json::value) {
            let [own_name, own_server] = part.pick(["name", "server_name"])?;
            let named = part.patch().set("name", own_name.or(name)).set("server_name", own_server.or(server));
            steps.push(named.set("id", id).set("call_id", call_id).finish());
        }
        Ok(steps)
    }
}

impl Transcript {
    pub fn start(&mut self, index: u64, step: Value<'_>) {
        if self.has_room_for(step.raw().len()) {
            self.steps.entry(index).or_default().start = Some(Json::of(step));
        }
    }

    /// Thoughts, images and sound are left out, since no rule reads them.
    pub fn add(&mut self, index: u64, delta: Value<'_>) -> Result {
        let [text, annotations, arguments, result] =
            delta.pick(["text", "annotations", "arguments", "result"])?;
        let is_part = !result.is_null() || arguments.kind() == Kind::Object;
        // A part gets a copy of its step's names.
        let start_bytes = self
            .steps
            .get(&index)
            .and_then(|step| step.start.as_ref())
            .map_or(0, |start| start.as_str().len());
        let bytes = if is_part {
            delta.raw().len() + start_bytes
        } else {
            text.or(annotations).or(arguments).raw().len()
        };
        if !self.has_room_for(bytes) {
            return Ok(());
        }
        let step = self.steps.entry(index).or_default();
        step.text.push(text);
        step.arguments.push(arguments);
        step.parts.extend(is_part.then(|| Json::of(delta)));
        if !annotations.is_empty() {
            step.annotations = Some(Json::of(annotations));
        }
        Ok(())
    }

    fn has_room_for(&mut self, bytes: usize) -> bool {
        self.bytes = self.bytes.saturating_add(bytes);
        self.bytes <= MAX_BODY_BYTES
    }

    /// All steps in their order, with `calls` among them.
    pub fn steps(&self, calls: &BTreeMap<u64, Json>) -> Option<Vec<Json>> {
        if self.bytes > MAX_BODY_BYTES {
            return None;
        }
        let mut steps: BTreeMap<_, _> =
            calls.iter().map(|(&index, call)| (index, vec![call.clone()])).collect();
        for (&index, step) in &self.steps {
            steps.entry(index).or_default().extend(step.finish().ok()?);
        }
        Some(steps.into_values().flatten().collect())
    }
}
