//! Joins an Anthropic stream's events into the unstreamed reply, as the SDK's `accumulate_event` does.

use std::collections::BTreeMap;

use toolrail_json::{JoinedString, Json, Value, parse};

use crate::MAX_BODY_BYTES;

#[derive(Debug, Default)]
pub(super) struct Transcript {
    /// The message as `message_start` has it.
    start: Option<Json>,
    blocks: BTreeMap<u64, Block>,
    /// The `delta` of the last `message_delta`, which has the stop reason.
    end: Option<Json>,
    has_stopped: bool,
    bytes: usize,
}

#[derive(Debug)]
struct Block {
    start: Json,
    text: JoinedString,
    thinking: JoinedString,
    input: JoinedString,
    citations: Vec<Json>,
    /// The last signature or compaction delta. Its members replace the block's own.
    replacement: Option<Json>,
}

impl Transcript {
    /// `None` means that the event can't be added, so the transcript is of no more use.
    pub fn add(&mut self, name: &str, event: Value<'_>) -> Option<()> {
        let [message, index, block, delta, incomplete] =
            event.pick(["message", "index", "content_block", "delta", "incomplete"]).ok()?;
        match name {
            "message_start" => self.start = Some(Json::of(message)),
            "content_block_start" => drop(self.blocks.insert(index.as_u64()?, Block::new(block))),
            "content_block_delta" => self.blocks.get_mut(&index.as_u64()?)?.add(delta)?,
            "content_block_stop" if !incomplete.is_null() && !incomplete.is_false() => {
                self.blocks.remove(&index.as_u64()?);
            }
            "message_delta" => self.end = Some(Json::of(delta)),
            "message_stop" => self.has_stopped = true,
            "error" => return None,
            _ => {}
        }
        self.bytes += message.raw().len() + block.raw().len() + delta.raw().len();
        (self.bytes <= MAX_BODY_BYTES).then_some(())
    }

    /// `None` if the message never started or never ended.
    pub fn reply(&self) -> Option<Json> {
        if self.end.is_none() && !self.has_stopped {
            return None;
        }
        let message = self.start.as_ref()?.value();
        let mut content: Vec<_> = message.get("content").ok()?.items().map(Json::of).collect();
        content.extend(self.blocks.values().map(Block::joined));
        let end = self.end.as_ref().map(Json::value).unwrap_or_default();
        let [reason, sequence] = end.pick(["stop_reason", "stop_sequence"]).ok()?;
        Some(
            message
                .patch()
                .set("content", content)
                .set("stop_reason", reason)
                .set("stop_sequence", sequence)
                .finish(),
        )
    }
}

impl Block {
    fn new(start: Value<'_>) -> Self {
        let mut block = Self {
            start: Json::of(start),
            text: JoinedString::default(),
            thinking: JoinedString::default(),
            input: JoinedString::default(),
            citations: Vec::new(),
            replacement: None,
        };
        let [text, thinking, citations] = start.pick(["text", "thinking", "citations"]).unwrap_or_default();
        block.text.push(text);
        block.thinking.push(thinking);
        block.citations.extend(citations.items().map(Json::of));
        block
    }

    fn add(&mut self, delta: Value<'_>) -> Option<()> {
        let [kind, text, thinking, input, citation] =
            delta.pick(["type", "text", "thinking", "partial_json", "citation"]).ok()?;
        self.text.push(text);
        self.thinking.push(thinking);
        self.input.push(input);
        match &*kind.text() {
            "citations_delta" => self.citations.push(Json::of(citation)),
            "signature_delta" | "compaction_delta" => self.replacement = Some(Json::of(delta)),
            _ => {}
        }
        Some(())
    }

    fn joined(&self) -> Json {
        let mut block = self.start.value().patch();
        for (name, pieces) in [("text", &self.text), ("thinking", &self.thinking)] {
            if !pieces.is_empty() {
                block = block.set(name, pieces);
            }
        }
        let input = self.input.text();
        if let Ok(input) = parse(&input) {
            block = block.set("input", input);
        } else if !input.trim_ascii().is_empty() {
            block = block.set("input", &self.input);
        }
        if !self.citations.is_empty() {
            block = block.set("citations", &self.citations);
        }
        let replacement = self.replacement.as_ref().map(Json::value).unwrap_or_default();
        for name in ["signature", "content", "encrypted_content"] {
            block = block.set(name, replacement.get(name).unwrap_or_default());
        }
        block.finish()
    }
}
