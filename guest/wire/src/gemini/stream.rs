//! A Gemini stream.
//!
//! Each call comes whole in one chunk, but the calls of a turn are allowed or refused together. So from the first
//! call on, chunks are held as they are until the stream ends.

use toolrail_json::{Json, Object, Value, parse};

use super::{either_spelling, explain, one_or_many, read_response};
use crate::sse::{DONE, SseEvent, write_data, write_json};
use crate::stream::{DialectStream, Flow, Notes};
use crate::{Dialect, Error, Item, Refusal, Result};

#[derive(Debug, Default)]
pub(crate) struct GeminiStream {
    held: Vec<Json>,
    usage: Option<Json>,
    has_finish_reason: bool,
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
        if self.held.is_empty() && !items.iter().any(|item| matches!(item, Item::Call(_))) {
            items.into_iter().for_each(notes);
            event.write(out);
            return Ok(Flow::Passed);
        }
        let error = chunk.get("error")?;
        if !error.is_empty() {
            self.upstream_error = Some(Object::new().with("error", error).finish());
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
        if let Some(usage) = &self.usage {
            write_json(&Object::new().with("usageMetadata", usage).finish(), out);
        }
        match &self.upstream_error {
            Some(error) => write_json(error, out),
            None => write_json(&refusal.error_body(Dialect::Gemini), out),
        }
    }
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
