//! Finds the reports in one line of a log, as each host writes them and as loggers wrap them.

use jiff::tz::Offset;
use jiff::{Timestamp, civil};
use serde::Deserialize;
use serde_json::Value;
use toolrail_wire::EventKind;

use super::line::Line;

/// Only Toolrail's lines have these, so a line with one that can't be read is torn, and no other program's.
const MARKS: [&str; 5] = ["toolrail report", "toolrail.audit", "\"outcome\"", "\"findings\"", "\"policy\""];
/// Where Docker, Envoy's JSON format, Cloud Logging, journald and Python's JSON formatters keep a line and its time.
const TEXT_KEYS: [&str; 5] = ["log", "message", "msg", "textPayload", "MESSAGE"];
const TIME_KEYS: [&str; 4] = ["time", "timestamp", "@timestamp", "asctime"];

#[derive(Default)]
pub struct Found {
    pub lines: Vec<Line>,
    /// Why some of the text can't be read.
    pub damage: Option<String>,
    pub is_recording: bool,
}

impl Found {
    pub fn read(&mut self, text: &str) {
        let start = text
            .match_indices('{')
            .map(|(at, _)| at)
            .find(|&at| text[at + 1..].trim_start().starts_with('"'));
        let (prefix, mut rest) = text.split_at(start.unwrap_or(text.len()));
        let (first, is_ours) =
            (self.lines.len(), || text.starts_with('{') || MARKS.iter().any(|mark| text.contains(mark)));
        if rest.is_empty() && is_ours() {
            self.damage = Some("the line is cut short".to_owned());
        }
        while rest.starts_with('{') {
            match self.read_object(rest, prefix.is_empty()) {
                Ok(length) => rest = rest[length..].trim_start(),
                Err(_) if !is_ours() => break,
                Err(cause) => {
                    let is_first_fault = self.damage.replace(describe(&cause)).is_none();
                    // After a crash, an earlier release wrote the next line straight after the torn one.
                    rest = rest
                        .rfind("{\"id\":")
                        .filter(|&at| at > 0 && is_first_fault)
                        .map_or("", |at| &rest[at..]);
                }
            }
        }
        if !prefix.is_empty() {
            let time = time_in(prefix);
            self.lines[first..].iter_mut().for_each(|line| line.time = line.time.or(time));
        }
    }

    /// Reads the JSON object that `text` starts with, and returns its length.
    fn read_object(&mut self, text: &str, is_whole_line: bool) -> serde_json::Result<usize> {
        let mut lines = serde_json::Deserializer::from_str(text).into_iter::<Line>();
        let cause = match lines.next().transpose() {
            Ok(line) => {
                self.lines.extend(line);
                return Ok(lines.byte_offset());
            }
            Err(cause) => cause,
        };
        let mut values = serde_json::Deserializer::from_str(text).into_iter::<Value>();
        let value = values.next().transpose()?.unwrap_or_default();
        let is_report = value["outcome"].is_string() && !value["findings"].is_null();
        // The end of a torn line starts with an object from inside the report.
        let is_part_of_report = !is_whole_line && !value["stage"].is_null();
        if is_report || is_part_of_report {
            return Err(cause);
        }
        self.read_wrapper(&value)?;
        Ok(values.byte_offset())
    }

    fn read_wrapper(&mut self, wrapper: &Value) -> serde_json::Result<()> {
        let first = self.lines.len();
        if !wrapper["call_type"].is_null() || wrapper.get("guardrail_information").is_some() {
            return self.read_litellm(wrapper);
        }
        if let Some(text) =
            TEXT_KEYS.iter().find_map(|key| wrapper[key].as_str()).filter(|text| text.contains("\"outcome\""))
        {
            self.read(text.trim());
            let time = TIME_KEYS.iter().find_map(|key| time_of(&wrapper[key]));
            self.lines[first..].iter_mut().for_each(|line| line.time = line.time.or(time));
        }
        self.is_recording = ["messages", "contents", "input", "request", "resourceSpans"]
            .iter()
            .any(|key| wrapper[key].is_array() || wrapper[key].is_object())
            || wrapper["dialect"].is_string()
            || wrapper["log"]["entries"].is_array()
            || EventKind::deserialize(&wrapper["event"]).is_ok();
        Ok(())
    }

    /// LiteLLM's logging payload has an entry for each verdict of each guardrail. Its spend logs keep them in `metadata`.
    fn read_litellm(&mut self, payload: &Value) -> serde_json::Result<()> {
        let (metadata, first) = (&payload["metadata"], self.lines.len());
        let entries =
            [payload, metadata].into_iter().find_map(|holder| holder["guardrail_information"].as_array());
        for entry in entries.into_iter().flatten().filter(|entry| entry["guardrail_provider"] == "toolrail") {
            let mut line = match &entry["guardrail_response"] {
                Value::String(json) => serde_json::from_str(json)?,
                report => Line::deserialize(report)?,
            };
            let text = |values: [&Value; 2]| {
                values.into_iter().find_map(Value::as_str).unwrap_or_default().to_owned()
            };
            line.time = time_of(&entry["start_time"]).or_else(|| time_of(&payload["startTime"]));
            line.principal = text([&metadata["user_api_key_user_id"], &metadata["user_api_key_alias"]]);
            line.trace_id = text([&payload["trace_id"], &Value::Null]);
            line.host = "litellm".to_owned();
            // A report covers its exchange so far, so the later one has all that the earlier one has.
            match self.lines[first..].iter_mut().find(|earlier| earlier.id == line.id) {
                Some(earlier) => *earlier = line,
                None => self.lines.push(line),
            }
        }
        Ok(())
    }
}

fn describe(cause: &serde_json::Error) -> String {
    if cause.is_data() {
        let message = cause.to_string();
        format!(
            "it is no whole report: {}",
            crate::page::excerpt::shorten(message.split(" at line ").next().unwrap_or_default(), 200).0
        )
    } else {
        "the line is cut short, or is not JSON".to_owned()
    }
}

/// A time in text, or in seconds since 1970.
pub fn time_of(value: &Value) -> Option<Timestamp> {
    match value {
        Value::String(text) => text.parse().ok().or_else(|| time_in(text)),
        _ => Timestamp::from_millisecond((value.as_f64()? * 1000.0) as i64).ok(),
    }
}

/// The first date and time in a logger's prefix. One that names no zone is taken as UTC, and so is shown as written.
fn time_in(prefix: &str) -> Option<Timestamp> {
    const DATE: &str = "2026-03-02T";
    let is_like = |(byte, model): (&u8, u8)| {
        if model.is_ascii_digit() { byte.is_ascii_digit() } else { [model, b' '].contains(byte) }
    };
    let start = prefix
        .as_bytes()
        .windows(DATE.len())
        .position(|window| window.iter().zip(DATE.bytes()).all(is_like))?;
    let clock = prefix[start + DATE.len()..]
        .bytes()
        .take_while(|byte| byte.is_ascii_digit() || b":.,Z+-".contains(byte));
    let text = prefix[start..start + DATE.len() + clock.count()].trim_end_matches([':', '.', ',', '-']);
    text.parse().ok().or_else(|| Offset::UTC.to_timestamp(text.parse::<civil::DateTime>().ok()?).ok())
}
