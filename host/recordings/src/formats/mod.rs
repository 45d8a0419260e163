//! Tells each record's format from its keys, and hands it to that format's reader.

mod adk;
mod har;
mod litellm;
mod native;
mod otel;
mod otel_messages;
mod tools;

use toolrail_json::{Kind, Object, ToJson, Value};
use toolrail_wire::EventKind;

use crate::json::{member, pick};
use crate::{Body, Caller};

pub(crate) const EXPECTED: &str = "expected a conversation (`messages`), an exchange (`request`), an event \
    (`event`), tool definitions, a LiteLLM logging payload, a HAR file, OTLP JSON spans or an ADK session";

/// The error of a record that is a report.
pub const AUDIT_LINE: &str =
    "this is from an audit log, which holds no traffic: read it with `host-runner audit`";

pub(crate) struct Found {
    /// JSON text on one line.
    pub id: Option<String>,
    pub caller: Caller,
    pub body: Result<Body, String>,
}

impl Found {
    pub fn new(id: Value<'_>, body: Result<Body, String>) -> Self {
        // Line breaks can only stand between a value's tokens.
        Self {
            id: (!id.is_null()).then(|| id.raw().replace(['\n', '\r'], "")),
            caller: Caller::default(),
            body,
        }
    }
}

/// Gives records the time and the principal that their log has in its own members. Limits are counted by them.
fn with_caller(mut found: Vec<Found>, time: Option<String>, principal: Value<'_>) -> Vec<Found> {
    for record in &mut found {
        record.caller.time.clone_from(&time);
        record.caller.principal = (!principal.is_empty()).then(|| principal.text().into_owned());
    }
    found
}

/// A time that is given as a number, or in a string, of so many parts of a second since 1970.
fn time_of(since_1970: Value<'_>, per_second: f64) -> Option<String> {
    let seconds = since_1970.raw().trim_matches('"').parse::<f64>().ok()? / per_second;
    jiff::Timestamp::from_millisecond((seconds * 1000.0) as i64).ok().map(|time| time.to_string())
}

/// Some loggers write a batch of records, as an array, on each line.
pub(crate) fn read(root: Value<'_>) -> Vec<Found> {
    match root.items().next().map(Value::kind) {
        Some(Kind::Object) => root.items().flat_map(read_record).collect(),
        _ => read_record(root),
    }
}

/// The members that tell one kind of record from another, and then those of a [`Caller`].
const MEMBERS: [&str; 16] = [
    "id",
    "event",
    "messages",
    "contents",
    "input",
    "request",
    "call_type",
    "model_parameters",
    "log",
    "resourceSpans",
    "resource_spans",
    "events",
    "principal",
    "claims",
    "session",
    "time",
];

fn read_record(record: Value<'_>) -> Vec<Found> {
    let [id, event, messages, contents, input, request, call_type, parameters, others @ ..] =
        pick(record, MEMBERS);
    let [log, spans, proto_spans, events, caller @ ..] = others;
    let one = |body| vec![Found { caller: native::caller(caller), ..Found::new(id, body) }];
    let is_list = |value: Value<'_>| value.kind() == Kind::Array;
    let whole_event = || Ok(Body::Event(record.raw().to_owned()));

    if serde_json::from_str::<EventKind>(event.raw()).is_ok() {
        one(whole_event())
    } else if call_type.kind() == Kind::String && !parameters.raw().is_empty() {
        let [user, alias] = pick(member(record, "metadata"), ["user_api_key_user_id", "user_api_key_alias"]);
        with_caller(litellm::read(record), time_of(member(record, "startTime"), 1.0), user.or(alias))
    } else if is_list(messages) {
        one(native::messages(record))
    } else if har::is_entry(request) {
        har::read_entry(record)
    } else if !request.is_null() {
        one(native::exchange(record))
    } else if is_list(contents) || is_list(input) {
        one(native::conversation(record))
    } else if is_list(member(log, "entries")) {
        member(log, "entries").items().flat_map(har::read_entry).collect()
    } else if is_list(spans.or(proto_spans)) {
        otel::read(spans.or(proto_spans))
    } else if is_list(events) && adk::is_session(record) {
        one(Ok(adk::read(events)))
    } else if let Some(found) = tools::read(record) {
        found
    } else if is_report(record) {
        one(Err(AUDIT_LINE.to_owned()))
    } else if !event.is_null() {
        // The guard says which events there are.
        one(whole_event())
    } else if !messages.raw().is_empty() {
        one(Err("`messages` is not a list".to_owned()))
    } else {
        one(Err(format!("this is no kind of record that is known: {EXPECTED}")))
    }
}

fn is_report(record: Value<'_>) -> bool {
    let [outcome, findings, status] = pick(record, ["outcome", "findings", "status"]);
    outcome.kind() == Kind::String && !findings.or(status).is_null()
}

/// A call or a result that was logged on its own.
fn tool_event(kind: EventKind, tool: impl ToJson, call_id: impl ToJson, payload: impl ToJson) -> Body {
    let (event, key) = match kind {
        EventKind::ToolCall => ("tool_call", "arguments"),
        EventKind::ToolDescription => ("tool_description", "content"),
        _ => ("tool_result", "content"),
    };
    let event = Object::new().with("event", event).with("tool", tool).with("call_id", call_id);
    Body::Event(event.with(key, payload).into_string())
}

/// Leaves a member out if it is null.
fn unless_null(value: Value<'_>) -> Option<Value<'_>> {
    if value.is_null() { None } else { Some(value) }
}
