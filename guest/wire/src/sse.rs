//! Server-sent events.
//!
//! A client that splits lines differently could find an event that the guard didn't see. So events are never passed
//! on as they came, but written again in one form. A line that isn't SSE is an error, since it may be a JSON body
//! under the wrong content type. The exception is a bare JSON error, with which Gemini breaks a stream off.

use toolrail_json::{Json, parse};

use crate::{Error, MAX_BODY_BYTES, Result};

/// The data with which OpenAI and many gateways end a stream.
pub(crate) const DONE: &str = "[DONE]";

/// Whether a whole body is an event stream and not JSON.
pub fn is_event_stream(body: &str) -> bool {
    let start = body.trim_start_matches('\u{feff}').trim_ascii_start();
    ["data:", "event:", "id:", "retry:", ":"].iter().any(|field| start.starts_with(field))
}

#[derive(Debug, Clone, Default)]
pub(crate) struct SseEvent {
    /// The `event`, `id` and `retry` lines.
    fields: String,
    pub data: String,
    /// It had a comment line, which servers send to keep the stream alive.
    pub has_comment: bool,
    /// It is an error that came as bare JSON, with no field names.
    pub is_bare: bool,
}

impl SseEvent {
    pub fn new(name: Option<&str>, data: String) -> Self {
        Self {
            fields: name.map(|name| format!("event: {name}\n")).unwrap_or_default(),
            data,
            ..Self::default()
        }
    }

    pub fn name(&self) -> Option<&str> {
        self.fields.lines().rev().find_map(|line| line.strip_prefix("event: "))
    }

    pub fn write(&self, out: &mut String) {
        self.write_with(&self.data, out);
    }

    pub fn write_with(&self, data: &str, out: &mut String) {
        out.push_str(&self.fields);
        write_data(data, out);
    }
}

/// Writes an event that has only data.
pub(crate) fn write_json(data: &Json, out: &mut String) {
    write_data(data.as_str(), out);
}

pub(crate) fn write_data(data: &str, out: &mut String) {
    out.push_str("data: ");
    // In valid JSON a raw line break can only be white space.
    out.extend(data.split('\n'));
    out.push_str("\n\n");
}

pub(crate) fn write_named(name: &str, data: &str, out: &mut String) {
    out.extend(["event: ", name, "\n"]);
    write_data(data, out);
}

/// Joins chunks that may be cut anywhere into events.
#[derive(Debug, Default)]
pub(crate) struct Splitter {
    partial_line: String,
    /// The last line ended with `\r`, so a `\n` that comes next belongs to it.
    after_carriage_return: bool,
    /// The event so far, and whether it has had any line.
    event: SseEvent,
    has_lines: bool,
}

impl Splitter {
    /// Calls `each` for every event that `chunk` completes. With `last`, an open event counts too.
    pub fn push(&mut self, chunk: &str, last: bool, each: &mut dyn FnMut(SseEvent) -> Result) -> Result {
        let mut rest = chunk;
        while !rest.is_empty() {
            if std::mem::take(&mut self.after_carriage_return) {
                rest = rest.strip_prefix('\n').unwrap_or(rest);
            }
            let end = memchr::memchr2(b'\n', b'\r', rest.as_bytes()).unwrap_or(rest.len());
            let (line, after) = rest.split_at_checked(end).unwrap_or_default();
            if self.partial_line.len() + line.len() + self.event.data.len() + self.event.fields.len()
                > MAX_BODY_BYTES
            {
                return Err(Error::EventTooLarge);
            }
            self.partial_line.push_str(line);
            if after.is_empty() {
                break;
            }
            self.after_carriage_return = after.starts_with('\r');
            self.end_line(each)?;
            rest = after.get(1..).unwrap_or_default();
        }
        if last {
            // The first ends the open line, and the second is the blank line that ends the event.
            self.end_line(each)?;
            self.end_line(each)?;
        }
        Ok(())
    }

    fn end_line(&mut self, each: &mut dyn FnMut(SseEvent) -> Result) -> Result {
        let line = self.partial_line.trim_start_matches('\u{feff}');
        if line.trim_ascii().is_empty() {
            self.partial_line.clear();
            if self.event.is_bare && !is_only_an_error(&self.event.data) {
                return Err(Error::NotEventStream);
            }
            if std::mem::take(&mut self.has_lines) {
                each(std::mem::take(&mut self.event))?;
            }
            return Ok(());
        }
        if self.event.is_bare || (!self.has_lines && line.trim_ascii().starts_with('{')) {
            self.event.data.extend([line.trim_ascii(), "\n"]);
            (self.event.is_bare, self.has_lines) = (true, true);
            self.partial_line.clear();
            return Ok(());
        }
        let (field, value) = line.split_once(':').unwrap_or((line, ""));
        let value = value.trim_ascii();
        match field {
            "" => self.event.has_comment = true,
            "data" if self.event.data.is_empty() => self.event.data.push_str(value),
            "data" => self.event.data.extend(["\n", value]),
            "event" | "id" | "retry" => self.event.fields.extend([field, ": ", value, "\n"]),
            _ => return Err(Error::NotEventStream),
        }
        self.has_lines = true;
        self.partial_line.clear();
        Ok(())
    }
}

fn is_only_an_error(text: &str) -> bool {
    parse(text).is_ok_and(|body| body.members().map(|(key, _)| key.literal()).eq(["error"]))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn rewritten(chunks: &[&str]) -> Result<String> {
        let (mut splitter, mut out) = (Splitter::default(), String::new());
        for (position, chunk) in chunks.iter().enumerate() {
            splitter.push(chunk, position + 1 == chunks.len(), &mut |event| {
                event.write(&mut out);
                Ok(())
            })?;
        }
        Ok(out)
    }

    #[test]
    fn events_come_out_in_one_form_wherever_they_are_cut() {
        let text = "event:a\r\ndata: [1,\r\ndata:2]\r\n\r\ndata: 3\r\rdata: 4";
        for cut in 0..=text.len() {
            let (first, second) = text.split_at(cut);
            assert_eq!(
                rewritten(&[first, second]).unwrap(),
                "event: a\ndata: [1,2]\n\ndata: 3\n\ndata: 4\n\n"
            );
        }
    }

    #[test]
    fn a_json_body_is_not_a_stream() {
        assert_eq!(rewritten(&[r#"{"choices": []}"#]), Err(Error::NotEventStream));
    }

    #[test]
    fn an_event_that_never_ends_is_refused_at_the_limit() {
        let half = "x".repeat(MAX_BODY_BYTES / 2);
        assert_eq!(rewritten(&["data: ", &half, &half]), Err(Error::EventTooLarge));
    }
}
