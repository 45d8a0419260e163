//! A Gemini stream. Calls come whole, so chunks are held as they are from the first call on.

use toolrail_json::{Value, array, object, parse};

use super::{each, either, explain, read_response};
use crate::sse::{SseEvent, write_data};
use crate::stream::{Flow, Holder, Notes, UNFINISHED, UPSTREAM_FAILED};
use crate::{Dialect, Item, Refusal, Result};

#[derive(Debug, Default)]
pub(crate) struct Held {
    chunks: Vec<String>,
    usage: String,
    finished: bool,
    upstream_error: Option<String>,
}

impl Holder for Held {
    fn take(&mut self, event: SseEvent, out: &mut String, notes: Notes<'_>) -> Result<Flow> {
        if event.data == "[DONE]" {
            return Ok(Flow::Ended);
        }
        let chunk = parse(&event.data)?;
        let mut items = Vec::new();
        read_response(chunk, &mut |item| items.push(item))?;
        if self.chunks.is_empty() && !items.iter().any(|item| matches!(item, Item::Call(_))) {
            items.into_iter().for_each(notes);
            event.write(out);
            return Ok(Flow::Passed);
        }
        let error = chunk.get("error")?;
        if !error.is_empty() {
            self.upstream_error = Some(object(&[("error", error.raw())]));
            return Err(UPSTREAM_FAILED.into());
        }
        for candidate in each(chunk.get("candidates")?) {
            self.finished |= !either(candidate, "finishReason", "finish_reason")?.is_empty();
        }
        self.usage = chunk.get("usageMetadata")?.raw_or(&self.usage).to_owned();
        self.chunks.extend(each(chunk).map(|chunk| chunk.raw().to_owned()));
        Ok(Flow::Held)
    }

    fn assemble(&mut self) -> Result<String> {
        if !self.chunks.is_empty() && !self.finished {
            return Err(UNFINISHED.into());
        }
        Ok(array(&self.chunks))
    }

    fn release(&self, checked: Value<'_>, out: &mut String) -> Result {
        checked.items().for_each(|chunk| write_data(chunk.raw(), out));
        Ok(())
    }

    fn explain(&self, explanation: &str, out: &mut String) -> Result {
        self.release(parse(&explain(parse(&array(&self.chunks))?, explanation)?)?, out)
    }

    fn fail(&self, refusal: &Refusal, out: &mut String) {
        if !self.usage.is_empty() {
            write_data(&object(&[("usageMetadata", &self.usage)]), out);
        }
        write_data(&self.upstream_error.clone().unwrap_or_else(|| refusal.error_body(Dialect::Gemini)), out);
    }
}
