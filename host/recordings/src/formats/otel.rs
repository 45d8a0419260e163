//! OpenTelemetry GenAI spans in OTLP JSON.

use std::borrow::Cow;
use std::collections::HashSet;

use toolrail_json::{Json, Kind, Object, Value, parse};
use toolrail_wire::{Dialect, EventKind};

use super::{Found, otel_messages, time_of, tool_event, unless_null, with_caller};
use crate::Body;
use crate::json::{either, member, pick};

/// ADK keeps its content under this prefix, in Gemini's form.
const ADK_REQUEST: &str = "gcp.vertex.agent.llm_request";
const NO_CONTENT: &str = "the span has no `gen_ai.input.messages`: capture message content on spans";
const MAX_DEPTH: usize = 128;

/// Spans of other kinds are passed over.
pub(super) fn read(resources: Value<'_>) -> Vec<Found> {
    let scopes = resources.items().flat_map(|resource| either(resource, "scopeSpans", "scope_spans").items());
    let spans = scopes.flat_map(|scope| member(scope, "spans").items());
    let read: Vec<_> = spans.map(|span| (span, bodies(&Attributes::of(span)))).collect();
    let trace = |span| either(span, "traceId", "trace_id").raw();
    let has_reply = |body: &Body| matches!(body, Body::Exchange { response: Some(_), .. });
    let replied = read.iter().filter(|(_, bodies)| bodies.iter().flatten().any(|(_, body)| has_reply(body)));
    let (traces_with_replies, spans_with_replies): (HashSet<_>, HashSet<_>) =
        replied.map(|&(span, _)| (trace(span), either(span, "spanId", "span_id").raw())).unzip();

    let mut found = Vec::new();
    for (span, bodies) in read {
        let id = either(span, "spanId", "span_id");
        // The model's span has the same call, and the conversation that `origin` rules need.
        let is_repeat = |kind| kind == Some(EventKind::ToolCall) && traces_with_replies.contains(trace(span));
        match bodies {
            Ok(bodies) => {
                let new = bodies.into_iter().filter(|&(kind, _)| !is_repeat(kind));
                let time = time_of(either(span, "startTimeUnixNano", "start_time_unix_nano"), 1e9);
                let records = new.map(|(_, body)| Found::new(id, Ok(body))).collect();
                found.extend(with_caller(records, time, Value::default()));
            }
            // ADK's older schema keeps a model span's content on its parent.
            Err(cause)
                if cause == NO_CONTENT
                    && spans_with_replies.contains(either(span, "parentSpanId", "parent_span_id").raw()) => {}
            Err(cause) => found.push(Found::new(id, Err(cause))),
        }
    }
    found
}

/// Each with its kind, if it is an event.
type Bodies = Vec<(Option<EventKind>, Body)>;

fn bodies(span: &Attributes<'_>) -> Result<Bodies, String> {
    let operation = span.text("gen_ai.operation.name");
    if operation == "execute_tool" {
        return tool_events(span);
    }
    let (input, output) = (span.json("gen_ai.input.messages")?, span.json("gen_ai.output.messages")?);
    if input.is_some() || output.is_some() {
        let (system, tools) =
            (span.json("gen_ai.system_instructions")?, span.json("gen_ai.tool.definitions")?);
        let (input, output) =
            (list(&input, "gen_ai.input.messages")?, list(&output, "gen_ai.output.messages")?);
        let system = parse(system.as_deref().unwrap_or("null")).unwrap_or_default();
        let request = otel_messages::request(system, input, output, list(&tools, "gen_ai.tool.definitions")?);
        let response = (!output.is_null()).then(|| otel_messages::response(output, &numbered_calls(span)));
        return Ok(vec![(None, Body::Exchange { dialect: Dialect::OpenaiChat, request, response })]);
    }
    if let Some(request) = span.adk_json(ADK_REQUEST)? {
        return Ok(vec![(None, adk_exchange(&request, span.adk_json("gcp.vertex.agent.llm_response")?)?)]);
    }
    if matches!(&*operation, "chat" | "generate_content") || span.get(ADK_REQUEST).is_some() {
        return Err(NO_CONTENT.to_owned());
    }
    Ok(Vec::new())
}

/// LiteLLM leaves a reply's calls out of its messages, and gives each one attributes of its own.
fn numbered_calls(span: &Attributes<'_>) -> Vec<Json> {
    let text = |index: usize, part| span.text(&format!("gen_ai.completion.{index}.function_call.{part}"));
    let named = (0..)
        .map(|index| (text(index, "name"), text(index, "arguments")))
        .take_while(|(name, _)| !name.is_empty());
    let function = |(name, arguments): (Cow<'_, str>, Cow<'_, str>)| {
        Object::new().with("name", name).with("arguments", arguments)
    };
    named.map(|call| Object::new().with("function", function(call)).finish()).collect()
}

fn list<'a>(json: &'a Option<String>, name: &str) -> Result<Value<'a>, String> {
    parse(json.as_deref().unwrap_or("null"))
        .ok()
        .filter(|value| matches!(value.kind(), Kind::Array | Kind::Null))
        .ok_or_else(|| format!("`{name}` is not a JSON list: was it cut by an attribute length limit?"))
}

fn tool_events(span: &Attributes<'_>) -> Result<Bodies, String> {
    let tool = span.text("gen_ai.tool.name");
    // ADK's summary of parallel calls, each of which has its own span.
    if tool == "(merged tools)" {
        return Ok(Vec::new());
    }
    let call_id = span.text("gen_ai.tool.call.id");
    let mut events = Vec::new();
    for (kind, name, adk_name) in [
        (EventKind::ToolCall, "gen_ai.tool.call.arguments", "gcp.vertex.agent.tool_call_args"),
        (EventKind::ToolResult, "gen_ai.tool.call.result", "gcp.vertex.agent.tool_response"),
    ] {
        let payload = span.json(name)?.or(span.adk_json(adk_name)?).map(Json::from_raw);
        events.extend(payload.map(|payload| (Some(kind), tool_event(kind, &tool, &call_id, &payload))));
    }
    Ok(events)
}

fn adk_exchange(request: &str, response: Option<String>) -> Result<Body, String> {
    let as_object = |json| {
        let value = parse(json).ok().filter(|value| value.kind() == Kind::Object);
        value
            .ok_or("ADK's request or response is not a JSON object: was it cut by an attribute length limit?")
    };
    let [contents, config] = pick(as_object(request)?, ["contents", "config"]);
    let [system, tools] = pick(config, ["system_instruction", "tools"]);
    let request = Object::new()
        .with("contents", contents)
        .with("systemInstruction", unless_null(system))
        .with("tools", unless_null(tools))
        .into_string();
    let content = response.as_deref().map(as_object).transpose()?.map(|response| member(response, "content"));
    let response = content.map(|content| {
        Object::new().with("candidates", [Object::new().with("content", content)]).into_string()
    });
    Ok(Body::Exchange { dialect: Dialect::Gemini, request, response })
}

/// Those of a span and of its events, where some instrumentations put the content.
struct Attributes<'a>(Vec<(&'a str, Value<'a>)>);

impl<'a> Attributes<'a> {
    fn of(span: Value<'a>) -> Self {
        let [own, events] = pick(span, ["attributes", "events"]);
        let all = own.items().chain(events.items().flat_map(|event| member(event, "attributes").items()));
        Self(
            all.map(|pair| pick(pair, ["key", "value"])).map(|[key, value]| (key.literal(), value)).collect(),
        )
    }

    fn get(&self, name: &str) -> Option<Value<'a>> {
        self.0.iter().find(|(key, _)| *key == name).map(|&(_, value)| value)
    }

    fn text(&self, name: &str) -> Cow<'a, str> {
        either(self.get(name).unwrap_or_default(), "stringValue", "string_value").text()
    }

    /// The conventions allow a structured value, or its JSON in a string.
    fn json(&self, name: &str) -> Result<Option<String>, String> {
        let text = self.text(name);
        if parse(&text).is_ok() {
            return Ok(Some(text.into_owned()));
        }
        let too_deep = || format!("`{name}` is nested more than {MAX_DEPTH} deep");
        self.get(name)
            .map(|value| plain(value, MAX_DEPTH).map(Json::into_string).ok_or_else(too_deep))
            .transpose()
    }

    /// ADK writes `{}` where content is switched off.
    fn adk_json(&self, name: &str) -> Result<Option<String>, String> {
        Ok(self.json(name)?.filter(|json| json != "{}"))
    }
}

/// OTLP's tagged `AnyValue` as plain JSON. `None` if it is nested deeper than `depth`.
fn plain(any: Value<'_>, depth: usize) -> Option<Json> {
    let depth = depth.checked_sub(1)?;
    let (tag, value) = any.members().next().unwrap_or_default();
    let values = || member(value, "values").items();
    Some(match tag.literal() {
        "arrayValue" | "array_value" => {
            Json::array(values().map(|item| plain(item, depth)).collect::<Option<Vec<_>>>()?)
        }
        "kvlistValue" | "kvlist_value" => {
            let mut object = Object::new();
            for pair in values() {
                let [key, value] = pick(pair, ["key", "value"]);
                object = object.with(&key.text(), plain(value, depth)?);
            }
            object.finish()
        }
        // Protobuf's JSON writes 64-bit integers as strings.
        "intValue" | "int_value" => value.literal().parse::<i64>().map_or_else(|_| Json::of(value), Json::of),
        _ => Json::of(value),
    })
}
