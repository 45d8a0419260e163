//! A Gemini stream.
//!
//! Each call comes whole in one chunk, but the calls of a turn are allowed or refused together. So from the first
//! call on, chunks are held as they are until the stream ends.

use toolrail_json::{Json, Object, Value, parse};

use super::{either_spelling, explain, one_or_many, read_response};
use crate::reply::after_text;
use crate::sse::{DONE, SseEvent, write_data, write_json};
use crate::stream::{DialectStream, Flow, Notes};
use crate::{Dialect, Error, Item, Refusal, Result};

#[derive(Debug, Default)]
pub(crate) struct GeminiStream {
    held: Vec<Json>,
    usage: Option<Json>,
    has_finish_reason: bool,
    has_passed_a_chunk: bool,
    upstream_error: Option<Json>,
}

impl DialectStream for GeminiStream {
    fn take(&mut self, event: SseEvent, out: &mut String, notes: Notes<'_>) -> Result<Flow> {
        if event.data == DONE {
            return Ok(Flow::Ended);
        }
        let chunk = parse(&event.data)?;
        let mut items = Vec::new();
        read_response(chunk, &mut |item| items.push(item))?;
        if self.held.is_empty() && !event.is_bare && !items.iter().any(|item| matches!(item, Item::Call(_))) {
            items.into_iter().for_each(notes);
            event.write(out);
            self.has_passed_a_chunk = true;
            return Ok(Flow::Passed);
        }
        let error = chunk.get("error")?;
        if !error.is_empty() || event.is_bare {
            let error = Object::new().with("error", error).finish();
            if self.held.is_empty() {
                write_bare(&error, out);
                return Ok(Flow::Ended);
            }
            self.upstream_error = Some(error);
            return Err(Error::UpstreamFailed);
        }
        for candidate in one_or_many(chunk.get("candidates")?) {
            self.has_finish_reason |=
                !either_spelling(candidate, "finishReason", "finish_reason")?.is_empty();
        }
        let usage = chunk.get("usageMetadata")?;
        if !usage.is_null() {
            self.usage = Some(Json::of(usage));
        }
        self.held.extend(one_or_many(chunk).map(Json::of));
        Ok(Flow::Held)
    }

    fn assemble(&mut self) -> Result<Json> {
        if !self.held.is_empty() && !self.has_finish_reason {
            return Err(Error::UnfinishedCall);
        }
        Ok(Json::array(&self.held))
    }

    fn release(&self, checked: Value<'_>, out: &mut String) -> Result {
        for chunk in checked.items() {
            write_data(chunk.raw(), out);
        }
        Ok(())
    }

    fn explain(&self, explanation: &str, out: &mut String) -> Result {
        let explained = explain(Json::array(&self.held).value(), explanation)?;
        self.release(explained.value(), out)
    }

    fn fail(&self, refusal: &Refusal, out: &mut String) {
        if let Some(error) = &self.upstream_error {
            return write_bare(error, out);
        }
        if let Some(usage) = &self.usage {
            write_json(&Object::new().with("usageMetadata", usage).finish(), out);
        }
        // Python's SDK raises on the `error`. JavaScript's drops it, and Gemini CLI then asks again unless the turn
        // has ended with some text. So the event is both.
        let text = Object::new().with("text", after_text(self.has_passed_a_chunk, &refusal.message));
        let content = Object::new().with("role", "model").with("parts", [text]);
        let candidate = Object::new().with("content", content).with("finishReason", "OTHER").with("index", 0);
        let error = refusal.error_body(Dialect::Gemini);
        let may_be_retried = refusal.status >= 500;
        write_json(
            &error.value().patch().set("candidates", (!may_be_retried).then_some([candidate])).finish(),
            out,
        );
    }
}

/// Google's own form, and the only one in which both of its SDKs see the error's status.
fn write_bare(error: &Json, out: &mut String) {
    out.extend(error.as_str().split('\n'));
    out.push('\n');
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use crate::Dialect::Gemini;
    use crate::Error;
    use crate::testing::stream;

    #[test]
    fn chunks_are_held_from_the_first_call_until_the_turn_is_finished() {
        let chunk = |part| json!({"candidates": [{"content": {"parts": [part]}}]});
        let events = [
            chunk(json!({"text": "Hello"})),
            chunk(json!({"functionCall": {"name": "send", "args": {"to": "secret"}}})),
            json!({"candidates": [{"finishReason": "STOP"}]}),
        ];
        let streamed = stream(Gemini, &events).unwrap();
        assert!(streamed.passed.contains("Hello"));
        streamed.assert_holds_back("secret");
        assert_eq!(stream(Gemini, &events[..2]).unwrap_err(), Error::UnfinishedCall);
    }
}
