//! A record of any dialect as a list of steps.

use std::borrow::Cow;
use std::collections::HashMap;

use serde::Serialize;
use toolrail_json::{Value, parse};
use toolrail_recordings::{Body, Record};
use toolrail_wire::{Call, Dialect, Event, EventKind, Item, MessageStream, Role, TurnStream};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    System,
    User,
    Description,
    Call,
    /// A call in a request's history, which the guard doesn't judge again.
    PastCall,
    Result,
    MemoryWrite,
    MemoryRead,
}

pub enum Content<'a> {
    Parts(Vec<Value<'a>>),
    Arguments(Call<'a>),
}

pub struct Step<'a> {
    pub kind: Kind,
    pub tool: Cow<'a, str>,
    pub call_id: Cow<'a, str>,
    pub content: Content<'a>,
}

/// A record with its streams assembled.
pub struct Transcript<'r> {
    body: Option<&'r Body>,
    replies: Vec<Cow<'r, str>>,
}

impl<'r> Transcript<'r> {
    pub fn new(record: &'r Record) -> Self {
        let body = record.body.as_ref().ok();
        let replies = match body {
            Some(Body::Exchange { dialect, response: Some(response), .. }) => replies(*dialect, response),
            _ => Vec::new(),
        };
        Self { body, replies }
    }

    /// As much as can be read. If that isn't everything, the report says why.
    pub fn steps(&self) -> Vec<Step<'_>> {
        let mut reader = Reader::default();
        match self.body {
            Some(Body::Conversation { dialect, request }) => {
                reader.request(*dialect, json(request), Kind::Call);
            }
            Some(Body::Event(event) | Body::Exchange { dialect: Dialect::Event, request: event, .. }) => {
                reader.event(json(event));
            }
            Some(Body::Exchange { dialect, request, .. }) => {
                let calls = if *dialect == Dialect::Mcp { Kind::Call } else { Kind::PastCall };
                reader.request(*dialect, json(request), calls);
                for reply in &self.replies {
                    let _ = dialect.read_response(json(reply), &mut |item| reader.item(item, Kind::Call));
                }
            }
            None => {}
        }
        reader.steps
    }
}

fn json(text: &str) -> Value<'_> {
    parse(text).unwrap_or_default()
}

fn replies(dialect: Dialect, response: &str) -> Vec<Cow<'_, str>> {
    if response.trim_start().starts_with(['{', '[']) {
        return vec![response.into()];
    }
    let mut passed_on = String::new();
    if let Some(mut turn) = TurnStream::new(dialect) {
        return turn.push(response, true, &mut passed_on).into_iter().flatten().map(Cow::Owned).collect();
    }
    let mut stream = MessageStream::default();
    let _ = stream.push(response, true);
    std::iter::from_fn(|| stream.next_message(&mut passed_on)).map(Cow::Owned).collect()
}

#[derive(Default)]
struct Reader<'a> {
    steps: Vec<Step<'a>>,
    /// By call id, since most dialects' results don't name their tool.
    tools: HashMap<Cow<'a, str>, Cow<'a, str>>,
}

impl<'a> Reader<'a> {
    fn request(&mut self, dialect: Dialect, request: Value<'a>, calls: Kind) {
        let _ = dialect.read_request(request, &mut |item| self.item(item, calls));
    }

    fn event(&mut self, body: Value<'a>) {
        let Ok(Event { kind, tool, call, content, history, .. }) = Event::read(body) else { return };
        if let Some((dialect, request)) = history {
            self.request(dialect, request, Kind::PastCall);
        }
        let kind = match kind {
            EventKind::ToolCall => return self.item(Item::Call(call), Kind::Call),
            EventKind::ToolResult => Kind::Result,
            EventKind::ToolDescription => Kind::Description,
            EventKind::MemoryWrite => Kind::MemoryWrite,
            EventKind::MemoryRead => Kind::MemoryRead,
        };
        self.push(kind, tool, call.id, Content::Parts(vec![content]));
    }

    fn item(&mut self, item: Item<'a>, calls: Kind) {
        match item {
            Item::Prompt(role, text) => {
                let kind = if role == Role::User { Kind::User } else { Kind::System };
                self.push(kind, "".into(), "".into(), Content::Parts(vec![text]));
            }
            Item::Tool { name, definition } => {
                self.push(Kind::Description, name, "".into(), Content::Parts(vec![definition]));
            }
            Item::Call(call) => {
                if !call.id.is_empty() {
                    self.tools.insert(call.id.clone(), call.tool.clone());
                }
                self.push(calls, call.tool.clone(), call.id.clone(), Content::Arguments(call));
            }
            Item::Result(result) => {
                let tool = self.tools.get(&result.call_id).cloned().unwrap_or(result.tool);
                self.push(Kind::Result, tool, result.call_id, Content::Parts(result.parts));
            }
            _ => {}
        }
    }

    fn push(&mut self, kind: Kind, tool: Cow<'a, str>, call_id: Cow<'a, str>, content: Content<'a>) {
        self.steps.push(Step { kind, tool, call_id, content });
    }
}
