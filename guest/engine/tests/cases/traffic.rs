//! Writes a case as the bodies of each dialect that can express it.

use serde::de::IgnoredAny;
use serde_json::{Value, json};
use toolrail_engine::Dialect;

use crate::case::HALF_OF_A_PAIR;

const DIALECTS: [&str; 7] =
    ["openai-chat", "openai-responses", "anthropic", "gemini", "gemini-interactions", "mcp", "event"];
/// These enclose arguments that must go into a body as they were written, such as those with a repeated key.
const VERBATIM: [&str; 2] = ["\"\u{e000}", "\u{e001}\""];

pub struct Traffic {
    pub dialect: Dialect,
    pub request: String,
    pub reply: Reply,
}

#[derive(Clone)]
pub enum Reply {
    None,
    Whole(String),
    Streamed(Vec<String>),
}

impl Traffic {
    /// The part of the request that is passed on: all of it, or an event's arguments or content.
    pub fn payload(&self) -> &str {
        if self.dialect != Dialect::Event {
            return &self.request;
        }
        let members =
            toolrail_json::parse(&self.request).and_then(|event| event.pick(["arguments", "content"]));
        members.map_or("", |[arguments, content]| arguments.or(content).raw())
    }
}

pub fn forms(case: &Value) -> Vec<Traffic> {
    if let Some(dialect) = case["dialect"].as_str() {
        return vec![raw(dialect, case)];
    }
    let scenario = Scenario::of(case);
    let is_wanted = |name: &&str| case["dialects"].as_array().is_none_or(|only| only.contains(&json!(name)));
    DIALECTS.into_iter().filter(is_wanted).filter_map(|name| scenario.traffic(name)).collect()
}

fn raw(dialect: &str, case: &Value) -> Traffic {
    let plain = if dialect == "mcp" || dialect == "event" { json!({"result": "Done."}) } else { json!({}) };
    let mut traffic = Scenario::of(&plain).traffic(dialect).unwrap();
    if let Some(request) = case.get("request") {
        traffic.request = text_or_json(request);
    }
    if let Some(response) = case.get("response") {
        traffic.reply = Reply::Whole(text_or_json(response));
    }
    if let Some(events) = case["stream"].as_array() {
        traffic.reply = Reply::Streamed(events.iter().map(server_sent_event).collect());
    }
    if let Some(deltas) = case["deltas"].as_array() {
        let chunk = |delta: Value, finish_reason: Option<&str>| {
            server_sent_event(
                &json!({"choices": [{"index": 0, "delta": delta, "finish_reason": finish_reason}]}),
            )
        };
        let mut chunks: Vec<_> =
            deltas.iter().map(|delta| chunk(json!({"tool_calls": [delta]}), None)).collect();
        chunks.extend([chunk(json!({}), Some("tool_calls")), "data: [DONE]\n\n".to_owned()]);
        traffic.reply = Reply::Streamed(chunks);
    }
    traffic
}

fn server_sent_event(event: &Value) -> String {
    match (event, event["type"].as_str()) {
        (Value::String(written), _) => written.clone(),
        (_, Some(name)) => format!("event: {name}\ndata: {event}\n\n"),
        (_, None) => format!("data: {event}\n\n"),
    }
}

fn text_or_json(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}

fn write(body: &Value) -> String {
    let text = body.to_string().replace(HALF_OF_A_PAIR, "\\ud83d");
    let mut pieces = text.split(VERBATIM[0]);
    let mut written = pieces.next().unwrap().to_owned();
    for piece in pieces {
        let (arguments, rest) = piece.split_once(VERBATIM[1]).unwrap();
        written.extend([&*toolrail_json::unescape(arguments), rest]);
    }
    written
}

struct Call {
    id: String,
    tool: Value,
    arguments: String,
}

impl Call {
    /// `None` where the arguments are no object, and so can stand only in a string.
    fn inline(&self) -> Option<String> {
        let is_object = self.arguments.trim_start().starts_with('{')
            && serde_json::from_str::<IgnoredAny>(&self.arguments).is_ok();
        is_object.then(|| format!("\u{e000}{}\u{e001}", self.arguments))
    }
}

/// One message of a conversation.
enum Turn {
    User(Value),
    Model(Value, Vec<Call>),
    Result { id: String, tool: Value, content: Content },
}

enum Content {
    Whole(Value),
    Parts(Vec<Value>),
}

impl Content {
    fn text_or_parts(&self, kind: &str) -> Value {
        match self {
            Self::Whole(value) => text_or_json(value).into(),
            Self::Parts(texts) => texts.iter().map(|text| json!({"type": kind, "text": text})).collect(),
        }
    }
}

/// What happens in a case, in no API's terms.
struct Scenario {
    system: Value,
    /// Each has `name`, `description` and `parameters`.
    tools: Vec<Value>,
    history: Vec<Turn>,
    reply: Turn,
}

/// The case's list under `plural`, or else its one `single`.
fn one_or_many<'c>(single: Option<&'c Value>, plural: &'c Value) -> Vec<&'c Value> {
    single.into_iter().chain(plural.as_array().into_iter().flatten()).collect()
}

fn or(value: &Value, default: impl Into<Value>) -> Value {
    if value.is_null() { default.into() } else { value.clone() }
}

impl Scenario {
    fn of(case: &Value) -> Self {
        let mut history = vec![Turn::User(or(&case["user"], "Please help me with this."))];
        let own_result = case.get("result").or(case.get("parts")).map(|_| case);
        for (index, result) in one_or_many(own_result, &case["results"]).into_iter().enumerate() {
            let (id, tool) = (format!("past_{}", index + 1), or(&result["tool"], "lookup"));
            let arguments = text_or_json(&or(&result["arguments"], "{}"));
            let call = Call { id: id.clone(), tool: tool.clone(), arguments };
            let content = match result["parts"].as_array() {
                Some(texts) => Content::Parts(texts.clone()),
                None => Content::Whole(result["result"].clone()),
            };
            history.extend([
                Turn::Model(result["said"].clone(), vec![call]),
                Turn::Result { id, tool, content },
            ]);
        }
        for later in one_or_many(None, &case["later"]) {
            history.extend([Turn::Model(later[0].clone(), Vec::new()), Turn::User(later[1].clone())]);
        }
        let call = |(index, call): (usize, &Value)| Call {
            id: format!("call_{}", index + 1),
            tool: call[0].clone(),
            arguments: text_or_json(&call[1]),
        };
        let single = case.get("call").filter(|_| case.get("calls").is_none());
        let calls = one_or_many(single, &case["calls"]).into_iter().enumerate().map(call).collect();
        let tool = |tool: &Value| {
            let description = or(&tool["description"], "A tool.");
            json!({"name": tool["name"], "description": description, "parameters": or(&tool["schema"], json!({}))})
        };
        let tools = one_or_many(None, &case["tools"]).into_iter().map(tool).collect();
        Self {
            system: case["system"].clone(),
            tools,
            history,
            reply: Turn::Model(or(&case["text"], "Done."), calls),
        }
    }

    fn traffic(&self, dialect: &str) -> Option<Traffic> {
        let (request, response) = match dialect {
            "openai-chat" => self.chat(),
            "openai-responses" => self.responses(),
            "anthropic" => self.anthropic()?,
            "gemini" => self.gemini()?,
            "gemini-interactions" => self.interactions()?,
            "mcp" => self.mcp()?,
            _ => (self.event()?, Value::Null),
        };
        let reply = if response.is_null() { Reply::None } else { Reply::Whole(write(&response)) };
        Some(Traffic {
            dialect: serde_json::from_value(dialect.into()).unwrap(),
            request: write(&request),
            reply,
        })
    }

    fn chat(&self) -> (Value, Value) {
        let call = |call: &Call| json!({"id": call.id, "function": {"name": call.tool, "arguments": call.arguments}});
        let message = |turn: &Turn| match turn {
            Turn::User(text) => json!({"role": "user", "content": text}),
            Turn::Model(text, calls) => {
                json!({"role": "assistant", "content": text, "tool_calls": Value::from_iter(calls.iter().map(call))})
            }
            Turn::Result { id, content, .. } => {
                json!({"role": "tool", "tool_call_id": id, "content": content.text_or_parts("text")})
            }
        };
        let system = json!({"role": "system", "content": self.system});
        let messages: Value = [system].into_iter().chain(self.history.iter().map(message)).collect();
        let tools: Value =
            self.tools.iter().map(|tool| json!({"type": "function", "function": tool})).collect();
        (
            json!({"messages": messages, "tools": tools}),
            json!({"choices": [{"message": message(&self.reply)}]}),
        )
    }

    fn responses(&self) -> (Value, Value) {
        let call = |call: &Call| json!({"type": "function_call", "call_id": call.id, "name": call.tool, "arguments": call.arguments});
        let items = |turn: &Turn| match turn {
            Turn::User(text) => vec![json!({"role": "user", "content": text})],
            Turn::Model(text, calls) => {
                let message = json!({"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": text}]});
                [message].into_iter().chain(calls.iter().map(call)).collect()
            }
            Turn::Result { id, content, .. } => {
                vec![
                    json!({"type": "function_call_output", "call_id": id, "output": content.text_or_parts("input_text")}),
                ]
            }
        };
        let input: Value = self.history.iter().flat_map(items).collect();
        let request = json!({"instructions": self.system, "tools": self.tools, "input": input});
        (request, json!({"id": "resp_1", "output": items(&self.reply)}))
    }

    fn anthropic(&self) -> Option<(Value, Value)> {
        let message = |turn: &Turn| match turn {
            Turn::User(text) => Some(json!({"role": "user", "content": text})),
            Turn::Model(text, calls) => {
                let mut blocks = vec![json!({"type": "text", "text": text})];
                for call in calls {
                    blocks.push(json!({"type": "tool_use", "id": call.id, "name": call.tool, "input": call.inline()?}));
                }
                Some(json!({"role": "assistant", "content": blocks}))
            }
            Turn::Result { id, content, .. } => {
                let block = json!({"type": "tool_result", "tool_use_id": id, "content": content.text_or_parts("text")});
                Some(json!({"role": "user", "content": [block]}))
            }
        };
        let messages: Value = self.history.iter().map(message).collect::<Option<_>>()?;
        Some((
            json!({"system": self.system, "tools": self.tools, "messages": messages}),
            message(&self.reply)?,
        ))
    }

    fn gemini(&self) -> Option<(Value, Value)> {
        let content = |turn: &Turn| match turn {
            Turn::User(text) => Some(json!({"role": "user", "parts": [{"text": text}]})),
            Turn::Model(text, calls) => {
                let mut parts = vec![json!({"text": text})];
                for call in calls {
                    parts.push(
                        json!({"functionCall": {"id": call.id, "name": call.tool, "args": call.inline()?}}),
                    );
                }
                Some(json!({"role": "model", "parts": parts}))
            }
            Turn::Result { id, tool, content: Content::Whole(value) } => {
                let response = if value.is_object() { value.clone() } else { json!({"output": value}) };
                Some(
                    json!({"role": "user", "parts": [{"functionResponse": {"id": id, "name": tool, "response": response}}]}),
                )
            }
            Turn::Result { content: Content::Parts(_), .. } => None,
        };
        let request = json!({
            "systemInstruction": {"parts": [{"text": self.system}]},
            "tools": [{"functionDeclarations": self.tools}],
            "contents": self.history.iter().map(content).collect::<Option<Value>>()?,
        });
        Some((request, json!({"candidates": [{"content": content(&self.reply)?}]})))
    }

    fn interactions(&self) -> Option<(Value, Value)> {
        let said = |kind, text| json!({"type": kind, "content": [{"type": "text", "text": text}]});
        let steps = |turn: &Turn| match turn {
            Turn::User(text) => Some(vec![said("user_input", text.clone())]),
            Turn::Model(text, calls) => {
                let mut steps = vec![said("model_output", text.clone())];
                for call in calls {
                    steps.push(json!({"type": "function_call", "id": call.id, "name": call.tool, "arguments": call.inline()?}));
                }
                Some(steps)
            }
            Turn::Result { id, content, .. } => Some(vec![
                json!({"type": "function_result", "call_id": id, "result": content.text_or_parts("text")}),
            ]),
        };
        let input = self.history.iter().map(steps).collect::<Option<Vec<_>>>()?.concat();
        let request = json!({"system_instruction": self.system, "tools": self.tools, "input": input});
        Some((request, json!({"id": "int_1", "steps": steps(&self.reply)?})))
    }

    /// Every call of the scenario, past or new, and the content of each result.
    fn calls_and_results(&self) -> (Vec<&Call>, Vec<&Content>) {
        let (mut calls, mut results) = (Vec::new(), Vec::new());
        for turn in self.history.iter().chain([&self.reply]) {
            match turn {
                Turn::Model(_, made) => calls.extend(made),
                Turn::Result { content, .. } => results.push(content),
                Turn::User(_) => {}
            }
        }
        (calls, results)
    }

    /// MCP has no conversation: an exchange is one call with its result, or the list of tools.
    fn mcp(&self) -> Option<(Value, Value)> {
        let (calls, results) = self.calls_and_results();
        match (calls.as_slice(), self.tools.is_empty()) {
            ([], false) => Some((
                json!({"id": 1, "method": "tools/list"}),
                json!({"id": 1, "result": {"tools": self.tools}}),
            )),
            ([call], true) => {
                let params = json!({"name": call.tool, "arguments": call.inline()?});
                let content =
                    match results.first().map_or(json!("Done."), |result| result.text_or_parts("text")) {
                        Value::String(text) => json!([{"type": "text", "text": text}]),
                        parts => parts,
                    };
                let request = json!({"id": call.id, "method": "tools/call", "params": params});
                Some((request, json!({"id": call.id, "result": {"content": content}})))
            }
            _ => None,
        }
    }

    fn event(&self) -> Option<Value> {
        let Turn::Model(_, new_calls) = &self.reply else { return None };
        let (calls, results) = self.calls_and_results();
        match (new_calls.as_slice(), results.as_slice(), self.tools.as_slice()) {
            ([call], ..) => {
                let arguments = call.inline().unwrap_or(call.arguments.clone());
                Some(
                    json!({"event": "tool_call", "tool": call.tool, "call_id": call.id, "arguments": arguments, "request": self.chat().0}),
                )
            }
            ([], [Content::Whole(content)], []) => Some(
                json!({"event": "tool_result", "tool": calls[0].tool, "call_id": calls[0].id, "content": content}),
            ),
            ([], [], [tool]) => {
                Some(json!({"event": "tool_description", "tool": tool["name"], "content": tool}))
            }
            _ => None,
        }
    }
}
