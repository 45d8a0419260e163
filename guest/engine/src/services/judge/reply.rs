//! The message in a chat completion, in the shapes that servers give it.

use toolrail_json::{Kind, Value};

/// How servers say that the model ended its reply itself. Some say nothing.
const FINISHED: [&str; 7] = ["", "stop", "eos", "eos_token", "end_turn", "stop_sequence", "complete"];

#[derive(Debug, Default)]
pub(super) struct Reply {
    pub content: String,
    /// What the server has set apart as reasoning, in a member of the message.
    pub reasoning: String,
    /// Whether there is such a member, or a part of the content that is no text.
    pub has_reasoned: bool,
    pub has_refusal: bool,
    pub finish_reason: String,
}

impl Reply {
    /// `None` for a body that is no chat completion.
    pub fn read(body: Value<'_>) -> Option<Self> {
        let choice = body.get("choices").ok()?.items().next()?;
        let [message, finish_reason] = choice.pick(["message", "finish_reason"]).ok()?;
        let [content, refusal, reasoning_content, reasoning] =
            message.pick(["content", "refusal", "reasoning_content", "reasoning"]).ok()?;
        let mut reply = Self {
            content: content.text().into_owned(),
            reasoning: reasoning_content.or(reasoning).text().into_owned(),
            has_reasoned: !reasoning_content.is_empty() || !reasoning.is_empty(),
            has_refusal: !refusal.is_empty(),
            finish_reason: finish_reason.text().to_ascii_lowercase(),
        };
        for part in content.items() {
            let [kind, text, thought] = part.pick(["type", "text", "thought"]).ok()?;
            match &*kind.text() {
                _ if part.kind() == Kind::String => reply.content.push_str(&part.text()),
                "text" | "output_text" if !thought.is_true() => reply.content.push_str(&text.text()),
                "refusal" => reply.has_refusal = true,
                _ => reply.has_reasoned = true,
            }
        }
        Some(reply)
    }

    pub fn is_finished(&self) -> bool {
        FINISHED.contains(&self.finish_reason.as_str())
    }
}
