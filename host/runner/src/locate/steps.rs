//! Turns a record into steps: its prompts, replies, definitions, calls and results, in order.

use std::borrow::Cow;

use serde::Serialize;
use toolrail_engine::matching::Calls;
use toolrail_json::Value;
use toolrail_recordings::{Part, Transcript};
use toolrail_wire::{Call, Event, EventKind, Item, Role, TextFile};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    System,
    User,
    /// The model's text for its user.
    Reply,
    /// The same in an earlier turn, whose links the guard doesn't judge again.
    PastReply,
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
    Text(String),
    Arguments(Call<'a>),
    Result { parts: Vec<Value<'a>>, files: Vec<TextFile> },
}

pub struct Step<'a> {
    pub kind: Kind,
    pub tool: Cow<'a, str>,
    pub call_id: Cow<'a, str>,
    pub content: Content<'a>,
}

/// Returns as many steps as can be read. If that isn't all of them, the record's report says why.
pub fn read<'a>(transcript: &'a Transcript<'_>) -> Vec<Step<'a>> {
    let mut reader = Reader::default();
    let _ = transcript.read(&mut |part| match part {
        Part::Checked(Item::Said(_)) if transcript.has_response() => {}
        Part::Checked(item) => reader.add_item(item, Kind::Call),
        Part::History(item) | Part::Evidence(item) => reader.add_item(item, Kind::PastCall),
        Part::Event(event) => reader.add_event(event),
    });
    let text = transcript.reply_text();
    if !text.is_empty() {
        let first_call = reader.steps.iter().position(|step| step.kind == Kind::Call);
        let reply =
            Step { kind: Kind::Reply, tool: "".into(), call_id: "".into(), content: Content::Text(text) };
        reader.steps.insert(first_call.unwrap_or(reader.steps.len()), reply);
    }
    reader.steps
}

#[derive(Default)]
struct Reader<'a> {
    steps: Vec<Step<'a>>,
    /// Most dialects' results don't name their tool, so it is taken from their call.
    calls: Calls<()>,
}

impl<'a> Reader<'a> {
    fn add_event(&mut self, event: Event<'a>) {
        let kind = match event.kind {
            EventKind::ToolCall => return self.add_item(Item::Call(event.call), Kind::Call),
            EventKind::ToolResult => Kind::Result,
            EventKind::ToolDescription => Kind::Description,
            EventKind::MemoryWrite => Kind::MemoryWrite,
            EventKind::MemoryRead => Kind::MemoryRead,
            EventKind::UserMessage => Kind::User,
            EventKind::AssistantMessage => Kind::Reply,
            EventKind::Restore | EventKind::Skipped => return,
        };
        self.push(kind, event.tool, event.call.id, Content::Parts(vec![event.content]));
    }

    /// `call_kind` is the kind that the step gets if the item is a call.
    fn add_item(&mut self, item: Item<'a>, call_kind: Kind) {
        match item {
            Item::Prompt(role, text) => {
                let kind = if role == Role::User { Kind::User } else { Kind::System };
                self.push(kind, "".into(), "".into(), Content::Parts(vec![text]));
            }
            Item::Said(text) if !text.is_empty() => {
                self.push(Kind::PastReply, "".into(), "".into(), Content::Parts(vec![text]));
            }
            Item::Tool { name, definition } => {
                self.push(Kind::Description, name, "".into(), Content::Parts(vec![definition]));
            }
            Item::Call(call) => {
                self.calls.add(&call.id, &call.tool, ());
                self.push(call_kind, call.tool.clone(), call.id.clone(), Content::Arguments(call));
            }
            Item::Result(result) => {
                let tool = match self.calls.find(&result.call_id, &result.tool) {
                    Some(call) => call.tool.clone().into(),
                    None => result.tool,
                };
                self.calls.end_turn();
                let content = Content::Result { parts: result.parts, files: result.files };
                self.push(Kind::Result, tool, result.call_id, content);
            }
            _ => {}
        }
    }

    fn push(&mut self, kind: Kind, tool: Cow<'a, str>, call_id: Cow<'a, str>, content: Content<'a>) {
        self.steps.push(Step { kind, tool, call_id, content });
    }
}
