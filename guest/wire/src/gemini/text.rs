//! Where a Gemini reply or chunk has the model's text. Clients join a candidate's parts into one.

use toolrail_json::{Kind, Object, Value};

use super::{either_spelling, one_or_many};
use crate::Result;
use crate::said::{Mark, TextKey};
use crate::sse::SseEvent;

pub(crate) fn mark<'a>(body: Value<'a>, marks: &mut Vec<Mark<'a>>) -> Result {
    for chunk in one_or_many(body) {
        for (position, candidate) in (0..).zip(one_or_many(chunk.get("candidates")?)) {
            let [index, content] = candidate.pick(["index", "content"])?;
            let key = (index.as_u64().unwrap_or(position), 0);
            for part in one_or_many(content.get("parts")?) {
                let [text, thought] = part.pick(["text", "thought"])?;
                if text.kind() == Kind::String && !thought.is_true() {
                    marks.push(Mark::Piece(key, text));
                }
                // What was held back must not come after a call.
                if !either_spelling(part, "functionCall", "function_call")?.is_null() {
                    marks.push(Mark::End(key));
                }
            }
            if !either_spelling(candidate, "finishReason", "finish_reason")?.is_empty() {
                marks.push(Mark::End(key));
            }
        }
    }
    Ok(())
}

pub(crate) fn event((index, _): TextKey, text: &str) -> SseEvent {
    let content = Object::new().with("role", "model").with("parts", [Object::new().with("text", text)]);
    let candidate = Object::new().with("content", content).with("index", index);
    SseEvent::new(None, Object::new().with("candidates", [candidate]).into_string())
}
