//! Reads a body in Toolrail's own dialect, which is one event and perhaps the conversation before it.

use std::rc::Rc;

use toolrail_json::{Json, Kind, Value};
use toolrail_wire::{Dialect, Event, EventKind, Item, Role, TextFilter, ToolResult};

use super::{BodyCheck, BodyError, Findings, Phase, Reader, Scanned};
use crate::checks::consent::Consent;
use crate::checks::incoming::Arrival;
use crate::checks::links::ReplyLinks;
use crate::checks::mask::Restoration;
use crate::checks::outgoing::OutgoingScan;
use crate::checks::scan::Scanner;
use crate::checks::stored;
use crate::facts::{Excerpt, Fact, Gap, PastCall, Prompt, Subject, tool_label};
use crate::policy::rules::Scans;

impl Reader<'_, '_> {
    pub(super) fn read_event(&mut self) -> Result<(), BodyError> {
        let body = self.body;
        if body.value().kind() != Kind::Object {
            return Err(BodyError::EventIsNoObject);
        }
        let Event { kind, tool, call, content, shared, ids, replaces, history } = Event::read(body.value())?;
        match history {
            Some((dialect, request)) => {
                self.history.is_in_session_of_calls = false;
                self.read_evidence(dialect, &body.part(request))?;
                self.check.findings.can_ask_the_user = dialect != Dialect::Mcp;
                self.check.consent = Consent::for_event(self.history, &call.id);
            }
            // A session that has the user's words too has the whole conversation.
            None if self.history.is_in_session_of_calls && !self.history.prompts().is_empty() => {}
            None => self.history.note_gap(Gap::Partial),
        }
        let passed_on = if kind == EventKind::ToolCall { call.value() } else { content };
        self.check.findings.event_content = Some(body.part(passed_on));
        match kind {
            EventKind::ToolCall => {
                // Its result may come with only the id, and a condition may ask what the call was.
                if history.is_none() && self.scanner.policy.reads_history && !call.id.is_empty() {
                    let (id, arguments) = (call.id.to_string(), self.arguments_of(&call));
                    self.take(Scanned::Fact(Fact::Call { id, tool: tool.to_string(), arguments }));
                }
                self.read_call(call);
            }
            // With no request, a host only tells a session of a message that has gone out, as a hook does.
            EventKind::UserMessage => {
                if history.is_some() {
                    self.show(kind, "", "", content);
                }
                self.take(Scanned::Fact(Fact::Prompt(Prompt::new(Role::User, body.part(content)))));
            }
            EventKind::AssistantMessage => {
                if history.is_some() {
                    self.defuse_links(content);
                }
                self.take(Scanned::Fact(Fact::Said(body.part(content))));
            }
            EventKind::Restore => {
                let subject = Subject::new(EventKind::ToolCall, &tool, &call.id);
                let restoration = Restoration::of(&self.history.masks, &subject, &call.bare_name, content);
                let Findings { report, edits, .. } = &mut self.check.findings;
                *edits = restoration.edits;
                report.add_all(restoration.findings);
            }
            EventKind::Skipped => {
                let subject = (!tool.is_empty()).then(|| Subject::new(EventKind::ToolCall, &tool, &call.id));
                self.check.findings.report.skip(tool_label(&content.text()), subject.as_ref());
            }
            EventKind::ToolDescription => self.read_item(Item::Tool { name: tool, definition: content }),
            EventKind::MemoryWrite => {
                let (subject, screening) =
                    (Subject::new(kind, &tool, &call.id), self.check.screening.as_mut());
                let mut scan = OutgoingScan::new(self.scanner, &subject, content, "", Scans::ALL, screening);
                let of_ids = stored::check_ids(self.scanner, &subject, ids);
                let of_loss = stored::check_loss(self.scanner, &subject, content, replaces);
                of_ids.into_iter().chain(of_loss).for_each(|finding| scan.findings.add(finding));
                self.take(Scanned::MemoryWrite { subject, content: body.part(content), scan });
            }
            EventKind::ToolResult | EventKind::MemoryRead => {
                let arrival = match kind {
                    EventKind::MemoryRead => Arrival::MemoryRead { is_shared: shared },
                    _ => Arrival::ToolResult,
                };
                let past_call = if call.value().is_null() {
                    self.history
                        .calls
                        .find(&call.id, &tool)
                        .filter(|call| tool.is_empty() || call.tool == tool)
                } else {
                    Some(Rc::new(PastCall {
                        tool: tool.to_string(),
                        arguments: vec![body.part(call.value())],
                    }))
                };
                self.scan_result(ToolResult::of(call.id, tool, content), past_call, arrival);
            }
        }
        Ok(())
    }

    fn defuse_links(&mut self, text: Value<'_>) {
        let (policy, mut links) = (self.scanner.policy, ReplyLinks::default());
        let Findings { report, edits, .. } = &mut self.check.findings;
        let passed = links.filter(policy, self.history).map(|mut filter| filter.copy(&text.text()));
        if let Some(passed) = passed.filter(|passed| *passed != text.text()) {
            edits.replace(text.span(), Json::of(passed));
        }
        report.merge(links.take_report(policy));
    }

    /// Reads the conversation that comes with an event. Its host has had each of those results checked, so
    /// nothing in it is reported or edited.
    fn read_evidence(&mut self, dialect: Dialect, request: &Excerpt) -> Result<(), BodyError> {
        if dialect == Dialect::Event {
            return Err(BodyError::EventInEvent);
        }
        let link = dialect.link(request.value())?;
        if link.previous.is_some() || link.conversation.is_some() {
            self.history.note_gap(Gap::Partial);
        }
        let mut scanner = Scanner {
            policy: self.scanner.policy,
            context: self.scanner.context,
            cache: self.scanner.cache,
            explain: false,
        };
        BodyCheck::start(&mut scanner, self.history, dialect, Phase::Request, request, false)?;
        Ok(())
    }
}
