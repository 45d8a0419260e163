//! Picks out of a record the definitions, and the calls that are new and may be learned from.

use std::hash::{DefaultHasher, Hash, Hasher};

use serde::Deserialize;
use toolrail_json::{Kind, Value, parse};
use toolrail_recordings::Body;
use toolrail_wire::{
    Call, Dialect, Error, Event, EventKind, Item, MessageStream, Role, TurnStream, is_event_stream,
};

use crate::provenance::Provenance;
use crate::{Draft, schema};

/// A report's findings stop here, so a full list may be missing a held call.
const MAX_FINDINGS: usize = 1000;
/// A shorter id, such as `call_1`, comes again in other conversations.
const UNIQUE_ID_BYTES: usize = 16;
const MAX_NESTING: usize = 64;

#[derive(Deserialize)]
struct Report {
    outcome: String,
    #[serde(default)]
    findings: Vec<Finding>,
}

#[derive(Deserialize)]
struct Finding {
    stage: EventKind,
    action: String,
    #[serde(default)]
    tool: String,
    #[serde(default)]
    call_id: String,
}

impl Report {
    /// Reports clip long names and ids. Without an id, a finding may be about any call to its tool.
    fn holds(&self, call: &Call<'_>) -> bool {
        let names = |clipped: &str, whole: &str| {
            whole == clipped || (clipped.len() > 250 && whole.starts_with(clipped))
        };
        self.findings.iter().any(|finding| {
            matches!(finding.stage, EventKind::ToolCall | EventKind::MemoryWrite)
                && matches!(&*finding.action, "review" | "deny")
                && names(&finding.tool, &call.tool)
                && (finding.call_id.is_empty() || names(&finding.call_id, &call.id))
        })
    }

    fn has_suspect_text(&self) -> bool {
        self.findings.iter().any(|finding| finding.stage != EventKind::ToolCall)
    }
}

pub(crate) fn learn(draft: &mut Draft, body: &Body, report: &str) -> Result<(), Box<dyn std::error::Error>> {
    let report: Report = serde_json::from_str(report)?;
    if report.outcome == "error" || report.findings.len() >= MAX_FINDINGS {
        return Err("the record was not checked in full".into());
    }
    Ok(learn_checked(draft, body, report)?)
}

fn learn_checked(draft: &mut Draft, body: &Body, report: Report) -> Result<(), Error> {
    let replies = match body {
        Body::Exchange { dialect, response: Some(response), .. } => replies(*dialect, response)?,
        _ => Vec::new(),
    };
    let mut reader = Reader { draft, report, provenance: Provenance::default(), opening: None, position: 0 };
    match body {
        Body::Conversation { dialect, request } => {
            read_request(*dialect, parse(request)?, &mut |item| reader.item(item, true))
        }
        Body::Exchange { dialect, request, .. } => {
            read_request(*dialect, parse(request)?, &mut |item| reader.item(item, *dialect == Dialect::Mcp))?;
            replies.iter().try_for_each(|reply| {
                dialect.read_response(parse(reply)?, &mut |item| reader.item(item, true))
            })
        }
        Body::Event(event) => {
            let event = Event::read(parse(event)?)?;
            if let Some((dialect, request)) = event.history {
                read_request(dialect, request, &mut |item| reader.context(item))?;
            }
            match event.kind {
                EventKind::ToolCall => reader.call(&event.call, true),
                EventKind::ToolDescription => reader.definition(&event.tool, event.content),
                EventKind::MemoryWrite | EventKind::MemoryRead => {
                    reader
                        .draft
                        .tool(&event.tool)
                        .into_iter()
                        .for_each(|tool| tool.memory = Some(event.kind));
                }
                EventKind::ToolResult => {}
            }
            Ok(())
        }
    }
}

/// A draft has no sessions, so the turns before a chained request are missing.
fn read_request<'a>(
    dialect: Dialect,
    request: Value<'a>,
    sink: &mut dyn FnMut(Item<'a>),
) -> Result<(), Error> {
    let link = dialect.link(request)?;
    if link.previous.is_some() || link.conversation.is_some() {
        sink(Item::HistoryMissing);
    }
    dialect.read_request(request, sink)
}

/// A response as unstreamed bodies.
fn replies(dialect: Dialect, response: &str) -> Result<Vec<String>, Error> {
    if !is_event_stream(response) {
        return Ok(vec![response.to_owned()]);
    }
    let mut passed = String::new();
    if let Some(mut turn) = TurnStream::new(dialect) {
        return Ok(turn.push(response, true, &mut passed)?.into_iter().collect());
    }
    let mut messages = MessageStream::default();
    messages.push(response, true)?;
    Ok(std::iter::from_fn(|| messages.next_message(&mut passed)).collect())
}

struct Reader<'d, 'a> {
    draft: &'d mut Draft,
    report: Report,
    provenance: Provenance<'a>,
    /// A fingerprint of the user's first message.
    opening: Option<u64>,
    /// How many calls the conversation has had.
    position: usize,
}

impl<'a> Reader<'_, 'a> {
    fn item(&mut self, item: Item<'a>, is_checked: bool) {
        if let Item::Call(call) = &item {
            self.call(call, is_checked);
        }
        self.context(item);
    }

    fn context(&mut self, item: Item<'a>) {
        match &item {
            Item::Tool { name, definition } => self.definition(name, *definition),
            Item::Prompt(Role::User, text) => self.opening = self.opening.or_else(|| Some(hash(text.text()))),
            Item::Call(_) => self.position += 1,
            _ => {}
        }
        self.provenance.add(item);
    }

    fn definition(&mut self, name: &str, definition: Value<'_>) {
        if self.draft.definitions.insert(hash((name, definition.raw())))
            && let Some(tool) = self.draft.tool(name)
        {
            schema::declare(tool, definition);
        }
    }

    fn call(&mut self, call: &Call<'_>, is_checked: bool) {
        let text = call.arguments().unwrap_or_default();
        let arguments = parse(&text).unwrap_or_default();
        let content = fingerprint(arguments, MAX_NESTING).filter(|_| arguments.kind() == Kind::Object);
        let is_new = match self.opening {
            _ if call.id.len() >= UNIQUE_ID_BYTES => {
                self.draft.calls.insert(hash((&call.id, &call.tool, content)))
            }
            // Two runs of one task look alike, so a call counts whenever the model has just made it.
            Some(opening) => {
                self.draft.calls.insert(hash((opening, self.position, &call.tool, content))) || is_checked
            }
            // There is no conversation that could resend it.
            None => true,
        };
        // No report judges the history of an exchange. With no suspect text, nothing in it would be held.
        let is_held = if is_checked { self.report.holds(call) } else { self.report.has_suspect_text() };
        if !is_new {
            return;
        }
        if is_held || content.is_none() {
            self.draft.held_calls += 1;
        } else if let Some(tool) = self.draft.tool(&call.tool) {
            tool.arguments.observe("", arguments, 0, &mut self.provenance);
        }
    }
}

fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

/// The same however a client has re-encoded the value. `None` for arguments that the guard refuses.
fn fingerprint(value: Value<'_>, depth: usize) -> Option<u64> {
    let below = |value| fingerprint(value, depth.checked_sub(1)?);
    match value.kind() {
        Kind::String => Some(hash(value.text())),
        Kind::Number => value.raw().parse().ok().filter(|number: &f64| number.is_finite()).map(f64::to_bits),
        Kind::Null | Kind::Bool => Some(hash([value.raw()])),
        Kind::Array => value.items().map(below).collect::<Option<Vec<_>>>().map(hash),
        Kind::Object => {
            let members = value.members().map(|(key, member)| Some((key.text(), below(member)?)));
            let mut members = members.collect::<Option<Vec<_>>>()?;
            members.sort_unstable();
            members.is_sorted_by(|a, b| a.0 < b.0).then(|| hash(members))
        }
    }
}
