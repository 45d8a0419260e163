//! One pass over a body, which sends each of its items to a check.
//!
//! An item is scanned once, when it is read. It is decided at once too, unless Model Armor must answer first:
//! a call's verdict depends on what was found in the results before it.

mod event;

use std::rc::Rc;

use toolrail_json::{Edits, Json, Kind, Value};
use toolrail_wire::{Call, Dialect, EventKind, Item, ToolResult, calls_in_code};

use super::call::{HeldCall, ScannedCall, Shared};
use super::charges::ChargedTurn;
use super::consent::Consent;
use super::incoming::{Arrival, ScannedResult, check_description};
use super::mask::{self, ShownTexts};
use super::outgoing::OutgoingScan;
use super::report::Report;
use super::scan::Scanner;
use super::screening::{Digest, PieceAnswer, Screening};
use crate::facts::{Excerpt, Fact, Gap, History, MadeCall, PastCall, Prompt, Subject, tool_label};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Phase {
    Request,
    Response,
    /// A recorded request whose past calls are checked too.
    Conversation,
}

/// Why a body can't be checked.
#[derive(Debug, thiserror::Error)]
pub(crate) enum BodyError {
    #[error(transparent)]
    Unreadable(#[from] toolrail_wire::Error),
    #[error(transparent)]
    Invalid(#[from] toolrail_json::Error),
    #[error("it is not a JSON object")]
    EventIsNoObject,
    #[error("`dialect` must be that of `request`")]
    EventInEvent,
    #[error(
        "a background reply is fetched unchecked; to allow that, list `background` under `exempt_routes`"
    )]
    Background,
}

/// What the check of a body found.
#[derive(Default)]
pub(crate) struct Findings {
    pub report: Report,
    pub edits: Edits,
    /// In the order of their positions.
    pub held: Vec<HeldCall>,
    /// The turns that have calls with a limit.
    pub charged: Vec<ChargedTurn>,
    /// The part of an event that is passed on: its content, or its arguments.
    pub event_content: Option<Excerpt>,
    pub asks_for_stream: bool,
    /// The calls came with their conversation, in which the user can be shown a notice and answer it.
    pub can_ask_the_user: bool,
}

impl Findings {
    /// Reports the reviews that nobody will decide.
    pub fn close_reviews(&mut self) {
        for call in self.held.drain(..) {
            self.report.add_all(call.reviews);
        }
    }
}

/// An item that has been scanned, and is still to be decided.
enum Scanned {
    Fact(Fact),
    Result(ScannedResult),
    Call(ScannedCall),
    /// A call that a request repeats.
    PastCall(MadeCall),
    /// The code of such a call.
    PastCode {
        id: String,
        code: String,
    },
    /// The calls before this are one turn's. With `is_past`, the body goes on after them.
    EndOfCalls {
        is_past: bool,
    },
    MemoryWrite {
        subject: Subject,
        content: Excerpt,
        scan: OutgoingScan,
    },
}

/// What a body's items are to the history.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Use {
    /// They are the conversation that this exchange's calls are checked against.
    Conversation,
    /// They come after the calls, so only a later turn of the session will need them.
    LaterTurns,
}

pub(crate) struct BodyCheck {
    findings: Findings,
    /// Where Model Armor is to be asked.
    screening: Option<Screening>,
    /// The items that wait for its answers.
    undecided: Vec<Scanned>,
    usage: Use,
    shared: Shared,
    consent: Consent,
    /// How many of the held calls belong to earlier turns.
    earlier_held: usize,
    /// The turn whose calls are being checked.
    turn: ChargedTurn,
    body: Excerpt,
    shown: ShownTexts,
}

impl BodyCheck {
    fn new(body: &Excerpt, usage: Use, screening: Option<Screening>) -> Self {
        Self {
            findings: Findings::default(),
            screening,
            undecided: Vec::new(),
            usage,
            shared: Shared::default(),
            consent: Consent::default(),
            earlier_held: 0,
            turn: ChargedTurn::default(),
            body: body.clone(),
            shown: ShownTexts::default(),
        }
    }

    /// Reads and scans a body. With `is_screened`, its items then wait for Model Armor.
    pub fn start(
        scanner: &mut Scanner<'_>,
        history: &mut History,
        dialect: Dialect,
        phase: Phase,
        body: &Excerpt,
        is_screened: bool,
    ) -> Result<Self, BodyError> {
        let is_event = dialect == Dialect::Event && phase != Phase::Response;
        let usage = if is_event || phase == Phase::Response { Use::LaterTurns } else { Use::Conversation };
        history.masks.is_pieced_together |= matches!(dialect, Dialect::Event | Dialect::Mcp);
        mask::learn_earlier_turns(scanner, history);
        let mut check = Self::new(body, usage, is_screened.then(Screening::default));
        let mut reader = Reader { check: &mut check, scanner, history, body };
        if is_event {
            reader.read_event()?;
        } else {
            reader.read_body(dialect, phase)?;
        }
        reader.take(Scanned::EndOfCalls { is_past: false });
        Ok(check)
    }

    /// `None` where Model Armor is not to be asked.
    pub fn take_questions(&mut self) -> Option<Vec<(Digest, String)>> {
        self.screening.as_mut().map(Screening::take_questions)
    }

    pub fn add_answers(&mut self, answers: Vec<(Digest, PieceAnswer)>) {
        if let Some(screening) = &mut self.screening {
            for (digest, answer) in answers {
                screening.answer(digest, answer);
            }
        }
    }

    /// Decides what was waiting for Model Armor.
    pub fn finish(mut self, scanner: &mut Scanner<'_>, history: &mut History) -> Findings {
        for item in std::mem::take(&mut self.undecided) {
            self.decide(scanner, history, item);
        }
        let Findings { report, edits, .. } = &mut self.findings;
        self.shown.hide(&history.masks, self.body.whole_text(), edits, report);
        self.findings
    }

    fn decide(&mut self, scanner: &mut Scanner<'_>, history: &mut History, item: Scanned) {
        let (policy, screening) = (scanner.policy, self.screening.as_ref());
        let Findings { report, edits, held, charged, .. } = &mut self.findings;
        match item {
            Scanned::Fact(fact) => self.usage.add(history, fact),
            Scanned::Result(result) => {
                self.usage.add(history, Fact::Result(result.finish(policy, screening, report, edits)));
            }
            Scanned::Call(call) => {
                if self.shared.calls == self.turn.positions.start {
                    self.turn.earlier_calls = history.past_calls;
                }
                let verdict = call.check(scanner, history, &mut self.shared, screening);
                report.merge(verdict.report);
                if let Some((span, arguments)) = verdict.edit {
                    edits.replace(span, arguments);
                }
                if let Some(call) = verdict.held {
                    held.push(HeldCall { is_confirmed: self.consent.take(history, &call), ..call });
                }
                self.turn.has_denied_call |= verdict.is_denied;
                self.turn.calls.extend(verdict.charged);
            }
            Scanned::PastCall(call) => history.add_past_call(call),
            Scanned::PastCode { id, code } => history.add_past_code(&id, &code),
            Scanned::EndOfCalls { is_past } => {
                let (start, end) = (self.turn.positions.start, self.shared.calls);
                let turn = std::mem::replace(
                    &mut self.turn,
                    ChargedTurn { positions: end..end, ..ChargedTurn::default() },
                );
                // Parallel calls stand or fall together, so nobody is asked about the rest once one is denied.
                if turn.has_denied_call {
                    report.add_all(held.drain(self.earlier_held..).flat_map(|call| call.reviews));
                }
                self.earlier_held = held.len();
                self.shared.conditions.end_turn();
                if !turn.calls.is_empty() {
                    charged.push(ChargedTurn { positions: start..end, is_past, ..turn });
                }
            }
            Scanned::MemoryWrite { subject, content, mut scan } => {
                if let Some(screening) = screening {
                    scan.add_opinions(policy, &subject, screening);
                }
                if let Some(edited) = scan.edited {
                    edits.replace(content.value().span(), Json::from_raw(edited));
                }
                report.merge(scan.report);
                report.add_all(scan.findings.into_vec());
            }
        }
    }
}

impl Use {
    fn add(self, history: &mut History, fact: Fact) {
        match self {
            Self::Conversation => history.add(fact),
            Self::LaterTurns => drop(history.add_to_journal(&fact)),
        }
    }
}

/// Gives the session what a client would send back of a reply, if it sent whole histories.
/// `notice` is what the client got in the place of the reply's calls.
pub(crate) fn keep_for_later(
    scanner: &mut Scanner<'_>,
    history: &mut History,
    dialect: Dialect,
    reply: &Excerpt,
    notice: Option<&str>,
) -> Result<(), BodyError> {
    let mut check = BodyCheck::new(reply, Use::LaterTurns, None);
    let mut reader = Reader { check: &mut check, scanner, history, body: reply };
    let mut said = Vec::new();
    dialect.read_reply_as_history(reply.value(), &mut |item| match item {
        Item::Call(call) => {
            let MadeCall { id, tool, arguments } = reader.remember_call(&call);
            reader.take(Scanned::Fact(Fact::Call { id, tool, arguments }));
        }
        Item::Said(text) if notice.is_some() => said.push(reply.part(text)),
        item => reader.read_item(item),
    })?;
    if let Some(notice) = notice {
        said.push(Excerpt::parse(toolrail_json::quote(notice))?);
        said.into_iter().for_each(|text| reader.take(Scanned::Fact(Fact::Said(text))));
    }
    Ok(())
}

/// Turns the items of one body into scanned ones.
struct Reader<'r, 'a> {
    check: &'r mut BodyCheck,
    scanner: &'r mut Scanner<'a>,
    history: &'r mut History,
    body: &'r Excerpt,
}

impl Reader<'_, '_> {
    fn take(&mut self, item: Scanned) {
        if self.check.screening.is_some() {
            self.check.undecided.push(item);
        } else {
            self.check.decide(self.scanner, self.history, item);
        }
    }

    fn read_body(&mut self, dialect: Dialect, phase: Phase) -> Result<(), BodyError> {
        // In MCP a request makes its calls. In a model's API a request only repeats past ones.
        let checks_calls = phase != Phase::Request || dialect == Dialect::Mcp;
        self.check.findings.can_ask_the_user = dialect != Dialect::Mcp;
        let (body, mut is_background, mut is_among_calls) = (self.body.value(), false, false);
        let mut read = |item| match item {
            Item::Call(call) if call.may_be_past && self.was_made(&call) => {}
            Item::Call(call) => {
                let made = (phase != Phase::Response).then(|| self.remember_call(&call));
                if !checks_calls {
                    self.show(EventKind::ToolCall, &call.tool, &call.id, call.value());
                }
                let code = made.as_ref().and_then(|_| call.code());
                if checks_calls && !call.is_hosted {
                    self.read_call(call);
                    is_among_calls = true;
                }
                if let Some(made) = made {
                    if let Some(code) = code {
                        self.take(Scanned::PastCode { id: made.id.clone(), code });
                    }
                    self.take(Scanned::PastCall(made));
                }
            }
            item => {
                if phase == Phase::Conversation
                    && !matches!(item, Item::Said(_))
                    && std::mem::take(&mut is_among_calls)
                {
                    self.take(Scanned::EndOfCalls { is_past: true });
                }
                is_background |= matches!(item, Item::Background);
                self.read_item(item);
            }
        };
        if phase == Phase::Response {
            dialect.read_response(body, &mut read)?;
        } else {
            dialect.read_request(body, &mut read)?;
        }
        if is_background && !self.scanner.policy.exempts("background") {
            return Err(BodyError::Background);
        }
        Ok(())
    }

    fn read_item(&mut self, item: Item<'_>) {
        match item {
            Item::Prompt(role, text) => {
                self.show(EventKind::UserMessage, "", "", text);
                self.take(Scanned::Fact(Fact::Prompt(Prompt::new(role, self.body.part(text)))));
            }
            Item::Said(text) => {
                self.show(EventKind::AssistantMessage, "", "", text);
                self.take(Scanned::Fact(Fact::Said(self.body.part(text))));
            }
            Item::Result(result) => self.read_result(result, Arrival::ToolResult),
            Item::Tool { name, definition } => {
                let Findings { report, edits, .. } = &mut self.check.findings;
                let tool = check_description(self.scanner, &name, self.body.part(definition), report, edits);
                self.take(Scanned::Fact(Fact::Tool(tool)));
            }
            Item::Skipped(kind) => self.check.findings.report.skip(tool_label(&kind), None),
            // The model has read such a tool's results before it made any call of this turn.
            Item::ProviderTool(kind) => self.history.add(Fact::ProviderTool(tool_label(&kind).to_owned())),
            Item::HistoryMissing => self.history.note_gap(Gap::Partial),
            Item::Streamed => self.check.findings.asks_for_stream = true,
            Item::Call(_) | Item::Background => {}
        }
    }

    fn remember_call(&mut self, call: &Call<'_>) -> MadeCall {
        let arguments = self.arguments_of(call);
        self.history.calls.add(&call.id, &call.tool, arguments.clone());
        MadeCall { id: call.id.to_string(), tool: call.tool.to_string(), arguments }
    }

    /// Whether the history has this very call, which must not be decided or counted again.
    fn was_made(&self, call: &Call<'_>) -> bool {
        let Some(past) = self.history.calls.find(&call.id, "") else { return false };
        let arguments = self.arguments_of(call);
        let is_same = |past: &Excerpt| {
            let (past, repeated) = (past.value(), arguments.value());
            past.raw() == repeated.raw() || (past.kind() == Kind::String && past.text() == repeated.text())
        };
        past.tool == call.tool && past.arguments.iter().any(is_same)
    }

    /// As the tool got them. Some histories keep a call as the model wrote it, with its stand-ins.
    fn arguments_of(&self, call: &Call<'_>) -> Excerpt {
        let masks = &self.history.masks;
        let restored = if masks.is_empty() { None } else { masks.restore(call.value(), &mut Vec::new()) };
        restored.and_then(|json| Excerpt::parse(json).ok()).unwrap_or_else(|| self.body.part(call.value()))
    }

    /// Notes a text that the model will read, so that the masked values in it are hidden.
    fn show(&mut self, stage: EventKind, tool: &str, call_id: &str, text: Value<'_>) {
        if self.scanner.policy.masking.is_some() {
            let subject = Subject::new(stage, tool, call_id);
            self.check.shown.add(self.scanner, &mut self.history.masks, &subject, text);
        }
    }

    fn read_call(&mut self, call: Call<'_>) {
        let (code, id) = (call.code(), call.id.to_string());
        if code.is_some() {
            // Even where its calls can be read, how often they run can't.
            self.check
                .findings
                .report
                .skip("code", Some(&Subject::new(EventKind::ToolCall, &call.tool, &id)));
        }
        let mut call =
            ScannedCall::new(self.scanner, &self.history.masks, call, self.check.screening.as_mut());
        let inner = code.map(|code| calls_in_code(&call.restored_code().unwrap_or(code)));
        call.hides_calls = matches!(inner, Some(None));
        self.take(Scanned::Call(call));
        for inner in inner.flatten().unwrap_or_default() {
            let call = ScannedCall::new(
                self.scanner,
                &self.history.masks,
                inner.as_call(&id),
                self.check.screening.as_mut(),
            );
            self.take(Scanned::Call(call.inside_code()));
        }
    }

    fn read_result(&mut self, result: ToolResult<'_>, arrival: Arrival) {
        let call = self.history.calls.find(&result.call_id, &result.tool);
        if self.check.usage == Use::Conversation {
            self.history.calls.end_turn();
        }
        self.scan_result(result, call, arrival);
    }

    fn scan_result(&mut self, result: ToolResult<'_>, call: Option<Rc<PastCall>>, arrival: Arrival) {
        if self.scanner.policy.masking.is_some() {
            let tool = call.as_ref().map_or(&*result.tool, |call| &call.tool);
            let subject = Subject::new(EventKind::ToolResult, tool, &result.call_id);
            self.check.shown.add_result(self.scanner, &mut self.history.masks, &subject, &result);
        }
        let is_screened = self.check.screening.is_some();
        let mut scan =
            |result| ScannedResult::new(self.scanner, self.body, result, call.clone(), arrival, is_screened);
        // An MCP result inside another is read as one value, which keeps its paths, unless its parts say
        // together what none says alone.
        let in_parts = result.unwrapped().map(&mut scan).filter(ScannedResult::has_split_instruction);
        let scanned = in_parts.unwrap_or_else(|| scan(result));
        if let Some(screening) = &mut self.check.screening {
            scanned.ask(self.scanner.policy, screening);
        }
        self.take(Scanned::Result(scanned));
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::checks::ScanCache;
    use crate::policy::Policy;

    #[test]
    fn a_denial_ends_the_reviews_of_its_own_turn_only() {
        let policy = Policy::for_test(
            "[{tool: ask, policy: {require_human: true}}, {tool: pay, policy: {n: {max: 1}}}]",
        );
        let call =
            |tool| format!(r#"{{"id": "{tool}", "function": {{"name": "{tool}", "arguments": "{{}}"}}}}"#);
        let (ask, pay) = (call("ask"), call("pay"));
        let body = format!(
            r#"{{"messages": [{{"role": "assistant", "tool_calls": [{ask}]}}, {{"role": "user", "content": "Go on."}},
                {{"role": "assistant", "tool_calls": [{ask}, {pay}]}}]}}"#
        );
        let mut scanner = Scanner {
            policy: &policy,
            context: &Default::default(),
            cache: &mut ScanCache::default(),
            explain: false,
        };
        let (body, history) = (Excerpt::parse(body).unwrap(), &mut History::default());
        let check =
            BodyCheck::start(&mut scanner, history, Dialect::OpenaiChat, Phase::Conversation, &body, false);
        let held = check.unwrap().finish(&mut scanner, history).held;
        assert_eq!(held.iter().map(|call| call.prompt_count).collect::<Vec<_>>(), [0]);
    }
}
