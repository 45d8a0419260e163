//! Server-sent events, cut anywhere.
//!
//! Events are written again in one form, so that a client that splits lines differently can't find
//! an event that the guard didn't see. A line that isn't SSE is an error: it may be a JSON body
//! under the wrong content type.

use crate::{MAX_BODY_BYTES, Result};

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
    pub commented: bool,
}

impl SseEvent {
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

#[derive(Debug, Default)]
pub(crate) struct Splitter {
    partial_line: String,
    after_carriage_return: bool,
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
                return Err("an event is over the limit of 32 MiB".into());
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
            self.end_line(each)?;
            self.end_line(each)?;
        }
        Ok(())
    }

    fn end_line(&mut self, each: &mut dyn FnMut(SseEvent) -> Result) -> Result {
        let line = self.partial_line.trim_start_matches('\u{feff}');
        if line.trim_ascii().is_empty() {
            self.partial_line.clear();
            return if std::mem::take(&mut self.has_lines) {
                each(std::mem::take(&mut self.event))
            } else {
                Ok(())
            };
        }
        let (field, value) = line.split_once(':').unwrap_or((line, ""));
        let value = value.trim_ascii();
        match field {
            "" => self.event.commented = true,
            "data" if self.event.data.is_empty() => self.event.data.push_str(value),
            "data" => self.event.data.extend(["\n", value]),
            "event" | "id" | "retry" => self.event.fields.extend([field, ": ", value, "\n"]),
            _ => return Err("a line of the stream is not a server-sent event".into()),
        }
        self.has_lines = true;
        self.partial_line.clear();
        Ok(())
    }
}
