//! Sends each item of a body to its check.

use toolrail_json::{Error, Kind, Value};
use toolrail_wire::{Call, Dialect, Event, EventKind, Item, ToolResult};

use super::{Findings, Inspector};
use crate::report::{Severity, Subject, tool_label};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Phase {
    Request,
    Response,
    /// A recorded request whose past calls are checked too.
    Conversation,
}

impl Inspector<'_> {
    /// Returns the part of `body` that is passed on: all of it, or an event's content.
    pub fn body<'b>(
        &mut self,
        dialect: Dialect,
        phase: Phase,
        body: Value<'b>,
    ) -> Result<Option<Value<'b>>, Error> {
        if dialect == Dialect::Event && phase != Phase::Response {
            return self.event(body).map(Some);
        }
        if phase != Phase::Response {
            self.history.is_whole = true;
        }
        let checks_calls = phase != Phase::Request || dialect == Dialect::Mcp;
        let (mut batch, mut is_background) = (Vec::new(), false);
        let mut sink = |item: Item<'b>| {
            if phase == Phase::Conversation && !matches!(item, Item::Call(_)) {
                self.batch(&std::mem::take(&mut batch));
            }
            match item {
                Item::Call(call) => {
                    if phase != Phase::Response {
                        self.history.add_call(&call);
                    }
                    batch.extend((checks_calls && !call.is_hosted).then_some(call));
                }
                Item::Background => is_background = true,
                item => self.item(item, phase != Phase::Response),
            }
        };
        match phase {
            Phase::Response => dialect.read_response(body, &mut sink)?,
            _ => dialect.read_request(body, &mut sink)?,
        }
        if is_background && !self.policy.exempt_routes.iter().any(|exempt| exempt.matches("background")) {
            return Err("a background reply is fetched unchecked; to allow that, list `background` under `exempt_routes`".into());
        }
        self.batch(&batch);
        Ok(None)
    }

    fn item(&mut self, item: Item<'_>, is_history: bool) {
        match item {
            Item::Prompt(role, text) if is_history => self.history.add_prompt(role, text),
            Item::Result(result) => self.whole_result(&result, None, is_history),
            Item::Tool { name, definition } => self.description(&name, definition, is_history),
            Item::Skipped(kind) => self.found.report.skip(tool_label(&kind), None),
            Item::ProviderTool(kind) => self.history.provider_tool = Some(tool_label(&kind).to_owned()),
            Item::HistoryMissing => self.history.is_whole = false,
            Item::Streamed => self.found.is_streamed = true,
            Item::Repair(span, text) => self.found.edits.replace(span, text),
            Item::Prompt(..) | Item::Call(_) | Item::Background => {}
        }
    }

    /// An MCP result inside another is read as one value, which keeps its paths, unless its parts say
    /// together what none says alone.
    fn whole_result(&mut self, result: &ToolResult<'_>, memory_read: Option<bool>, is_history: bool) {
        let unwrapped = result.unwrapped().filter(|parts| self.aside().result(parts, memory_read, false));
        self.result(unwrapped.as_ref().unwrap_or(result), memory_read, is_history);
    }

    /// An inspector whose findings and edits are not this one's, and that asks no service.
    fn aside(&mut self) -> Inspector<'_> {
        let Self { policy, workspace, history, .. } = self;
        Inspector { policy, workspace, history, screening: None, explain: false, found: Findings::default() }
    }

    /// Parallel calls stand or fall together, so nobody is asked about the rest once one is denied.
    fn batch(&mut self, calls: &[Call<'_>]) {
        let first_held = self.found.held.len();
        let denied = calls.iter().filter(|call| self.call(call) == Some(Severity::Deny)).count();
        if denied > 0 {
            let findings = self.found.held.drain(first_held..).flat_map(|held| held.findings);
            findings.for_each(|finding| self.found.report.add(finding));
        }
    }

    fn event<'b>(&mut self, body: Value<'b>) -> Result<Value<'b>, Error> {
        if body.kind() != Kind::Object {
            return Err("it is not a JSON object".into());
        }
        let Event { kind, tool, call, content, shared, history } = Event::read(body)?;
        if let Some((dialect, request)) = history {
            self.recall(dialect, request)?;
        }
        match kind {
            EventKind::ToolCall => {
                self.batch(std::slice::from_ref(&call));
                return Ok(call.value());
            }
            EventKind::ToolDescription => self.description(&tool, content, false),
            EventKind::MemoryWrite => self.memory_write(&Subject::new(kind, &tool, &call.id), content),
            EventKind::ToolResult | EventKind::MemoryRead => {
                let result = ToolResult::of(call.id, tool, content);
                self.whole_result(&result, (kind == EventKind::MemoryRead).then_some(shared), false);
            }
        }
        Ok(content)
    }

    /// Reads an event's history as evidence only: its host has had each of those results checked.
    fn recall(&mut self, dialect: Dialect, request: Value<'_>) -> Result<(), Error> {
        if dialect == Dialect::Event {
            return Err("`dialect` must be that of `request`".into());
        }
        self.aside().body(dialect, Phase::Request, request).map(drop)
    }
}
