//! Pins: an MCP tool that is new or has changed is hidden and refused, until somebody accepts it.
//!
//! A server can pass a review and then change what its tools tell the model. The host keeps the lock file as a
//! service with two operations: read it, and replace it unless somebody else has done so meanwhile.

mod lock;

use serde_json::json;
use toolrail_json::{Edits, Json, Kind, Value, parse};
use toolrail_messages::{Message, calls::with_advice, services};
use toolrail_wire::{Dialect, EventKind, Item};

pub use self::lock::Lock;
use super::{Answer, Answers, Case, Need, Service};
use crate::checks::{Finding, Report, Severity};
use crate::facts::{Excerpt, Subject};

pub(crate) const PINS: &str = "pins";
const RULE: &str = "pin";
const TIMEOUT_MS: u32 = 5000;
const MAX_LOCK_BYTES: u32 = 16 << 20;
/// How often another writer may get there first.
const MAX_ATTEMPTS: usize = 8;

enum Step {
    Read,
    Write { old: Option<String>, new: String },
    Done,
}

pub(crate) struct Pins {
    request: Excerpt,
    /// `None` while it is the request that is checked.
    response: Option<Excerpt>,
    step: Step,
    attempts: usize,
    pub report: Report,
    /// The response without what is hidden.
    pub edited: Option<String>,
    /// Why the lock file could not be used.
    pub failure: Option<Message>,
}

/// The result of each message of a body.
fn results(body: Value<'_>) -> impl Iterator<Item = Value<'_>> {
    body.items().chain([body]).filter_map(|message| message.get("result").ok())
}

fn member<'v>(value: Value<'v>, name: &str) -> Value<'v> {
    value.get(name).unwrap_or_default()
}

fn has_member(result: Value<'_>, name: &str) -> bool {
    result.members().any(|(key, _)| key.text().eq_ignore_ascii_case(name))
}

/// The id and the tool of each call.
fn calls(request: Value<'_>) -> Vec<Subject> {
    let mut calls = Vec::new();
    // A request that can't be read is refused by its own check.
    let _ = Dialect::Mcp.read_request(request, &mut |item| {
        if let Item::Call(call) = item {
            calls.push(Subject::new(EventKind::ToolCall, &call.tool, &call.id));
        }
    });
    calls
}

impl Pins {
    /// `None` if the body has nothing that is pinned.
    pub fn new(request: &Excerpt, response: Option<&Excerpt>) -> Option<Self> {
        let is_pinned = match response {
            None => !calls(request.value()).is_empty(),
            Some(response) => results(response.value()).any(|result| {
                has_member(result, "tools")
                    || has_member(result, "instructions")
                    || has_member(result, "capabilities")
            }),
        };
        let (request, response, report) = (request.clone(), response.cloned(), Report::default());
        is_pinned.then_some(Self {
            request,
            response,
            step: Step::Read,
            attempts: 0,
            report,
            edited: None,
            failure: None,
        })
    }

    fn refuse_calls(&mut self, lock: &Lock) {
        for call in calls(self.request.value()) {
            if let Some(objection) = lock.objection(&call.tool) {
                self.report.add(Finding::new(
                    &call,
                    Severity::Deny,
                    RULE,
                    "",
                    with_advice(objection, services::pin_remedy()),
                ));
            }
        }
    }

    fn hide_changes(&mut self, lock: &mut Lock, response: &Excerpt) -> Result<(), Message> {
        let mut edits = Edits::default();
        for result in results(response.value()).filter(|result| result.kind() == Kind::Object) {
            let [tools, instructions, next_page, capabilities] = result
                .pick(["tools", "instructions", "nextCursor", "capabilities"])
                .map_err(|cause| services::lock_incomparable(Message::verbatim(cause)))?;
            // A server that starts with no instructions must not add some later.
            let is_introduction = !instructions.is_null() || !capabilities.is_null();
            if is_introduction && !lock.see_instructions(&instructions.text()) {
                edits.replace(instructions.span(), Json::of(""));
                self.note_hidden("initialize", services::instructions_changed());
            }
            if tools.kind() == Kind::Array {
                self.hide_tools(lock, tools, next_page, &mut edits)?;
            }
        }
        self.edited = edits.apply(response.whole_text());
        Ok(())
    }

    fn hide_tools(
        &mut self,
        lock: &mut Lock,
        tools: Value<'_>,
        next_page: Value<'_>,
        edits: &mut Edits,
    ) -> Result<(), Message> {
        let name = |tool| member(tool, "name").text().into_owned();
        let read = |tool: Value<'_>| {
            Some((member(tool, "name").text().into_owned(), serde_json::from_str(tool.raw()).ok()?))
        };
        let seen = tools.items().map(read).collect::<Option<_>>().ok_or(services::lock_unfit())?;
        let cursor = member(member(self.request.value(), "params"), "cursor");
        let text = |value: Value<'_>| (value.kind() == Kind::String).then(|| value.text().into_owned());
        lock.see_tools(seen, text(cursor).as_deref(), text(next_page));
        let (kept, hidden): (Vec<_>, Vec<_>) =
            tools.items().partition(|&tool| lock.objection(&name(tool)).is_none());
        for name in hidden.iter().copied().map(name) {
            if let Some(objection) = lock.objection(&name) {
                self.note_hidden(&name, objection);
            }
        }
        if !hidden.is_empty() {
            edits.replace(tools.span(), Json::array(kept));
        }
        Ok(())
    }

    fn note_hidden(&mut self, tool: &str, cause: Message) {
        let subject = Subject::new(EventKind::ToolDescription, tool, "");
        self.report.add(Finding::new(
            &subject,
            Severity::Redact,
            RULE,
            "",
            with_advice(cause, services::pin_remedy()),
        ));
    }

    fn next_step(&mut self, answer: &Answer) -> Result<Step, Message> {
        answer.check(TIMEOUT_MS, 2 * MAX_LOCK_BYTES).map_err(|cause| cause.predicate())?;
        let answer = parse(&answer.body).unwrap_or_default();
        if matches!(self.step, Step::Write { .. }) {
            self.attempts += 1;
            return match member(answer, "written").is_true() {
                true => Ok(Step::Done),
                false if self.attempts < MAX_ATTEMPTS => Ok(Step::Read),
                false => Err(services::lock_keeps_changing()),
            };
        }
        let old = match member(answer, "text") {
            text if text.is_absent() => return Err(services::unreadable()),
            text => (!text.is_null()).then(|| text.text().into_owned()),
        };
        let before = old.as_deref().map(Lock::parse).transpose()?.unwrap_or_default();
        self.report = Report::default();
        let Some(response) = self.response.clone() else {
            self.refuse_calls(&before);
            return Ok(Step::Done);
        };
        let mut lock = before.clone();
        self.hide_changes(&mut lock, &response)?;
        match lock.text() {
            _ if lock == before => Ok(Step::Done),
            new if new.len() > MAX_LOCK_BYTES as usize => Err(services::lock_too_large()),
            new => Ok(Step::Write { old, new }),
        }
    }
}

impl Service for Pins {
    fn needs(&mut self, _: &mut Case<'_>) -> Vec<Need> {
        let need = match &self.step {
            Step::Read => Need::new(0, PINS, "/v1/lock/read", &json!({}), TIMEOUT_MS),
            Step::Write { old, new } => {
                Need::new(0, PINS, "/v1/lock/write", &json!({"old": old, "new": new}), TIMEOUT_MS)
            }
            Step::Done => return Vec::new(),
        };
        vec![Need { max_answer_bytes: 2 * MAX_LOCK_BYTES, ..need }]
    }

    fn resume(&mut self, mut answers: Answers, _: &mut Case<'_>) {
        self.step = self.next_step(&answers.take(0)).unwrap_or_else(|cause| {
            self.failure = Some(cause);
            Step::Done
        });
    }
}
