//! The conversation so far: what the request carries, after what a session has kept of earlier turns.
//!
//! It holds spans of those texts, and nothing is decoded until a rule asks.

use std::collections::BTreeMap;
use std::rc::Rc;

use serde::{Deserialize, Serialize};
use toolrail_json::Value;
use toolrail_messages::{Message, conditions, origin};
use toolrail_wire::{CODE_TOOL, EventKind, Role, calls_in_code};

use super::calls::Calls;
use super::dialogue::{Dialogue, MadeCall};
use super::evidence::Evidence;
use super::excerpt::Excerpt;
use super::fact::{Fact, PastResult, Prompt, ToolDefinition};
use super::journal::Journal;
use super::masks::Masks;
use super::subject::{Subject, clip};

/// How much of the user's words a judge or a person gets.
const TASK_MESSAGES: usize = 8;
const MESSAGE_BYTES: usize = 4000;

/// Why the model may have read more than a history shows. A later variant is the graver.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Gap {
    /// The guard is never shown all of this kind of traffic, as with MCP or a lone call.
    Partial,
    /// The request continues a session that has expired, or that began elsewhere.
    Missing,
    /// The session grew past its limit, and lost its oldest turns.
    Cut,
    StoreDown,
}

impl Gap {
    pub fn describe(self) -> Message {
        match self {
            Self::Partial | Self::Missing => origin::turns_missing(),
            Self::Cut => origin::turns_cut(),
            Self::StoreDown => origin::turns_unanswered(),
        }
    }
}

#[derive(Debug, Default)]
pub(crate) struct History {
    gap: Option<Gap>,
    /// One of its gaps is [`Gap::Partial`], though perhaps not the gravest.
    is_partial: bool,
    pub calls: Calls<Excerpt>,
    /// How many calls the request has repeated so far.
    pub past_calls: usize,
    prompts: Vec<Prompt>,
    pub dialogue: Dialogue,
    /// Only those with any content.
    results: Vec<Rc<PastResult>>,
    /// The results of known tools, with or without content.
    answers: Vec<Rc<PastResult>>,
    /// Some result answers a call that isn't known.
    has_nameless_answer: bool,
    /// Each call and its result come on their own, and a session has kept them all.
    pub is_in_session_of_calls: bool,
    /// The evidence from results and descriptions, in the order in which the model read them.
    suspects: Vec<(Subject, Rc<Evidence>)>,
    has_injection: bool,
    tools: BTreeMap<String, ToolDefinition>,
    /// Those of earlier turns. An Anthropic thread names its tools only once.
    stored_tools: BTreeMap<String, ToolDefinition>,
    last_untrusted: Option<Subject>,
    has_untrusted_words: bool,
    provider_tool: Option<String>,
    pub masks: Masks,
    /// Where a session will keep this turn.
    pub journal: Option<Journal>,
}

impl History {
    /// Adds something that the exchange itself carries.
    pub fn add(&mut self, fact: Fact) {
        let is_new = self.add_to_journal(&fact);
        match fact {
            Fact::Tool(tool) => {
                if is_new {
                    self.add_suspect_description(&tool);
                }
                self.tools.entry(tool.name.clone()).or_insert(tool);
            }
            fact if is_new => self.restore(fact),
            // The session has already supplied it, but only the request shows what it follows this time.
            mut fact => self.dialogue.follow(&mut fact),
        }
    }

    /// Notes the place of a call that the request repeats. A session keeps such a call only with its result.
    pub fn add_past_call(&mut self, call: MadeCall) {
        self.past_calls += 1;
        self.dialogue.add_call(call);
        if let Some(journal) = &mut self.journal {
            journal.forget_said();
        }
    }

    /// Notes the calls inside a past call's code, so that a yes to one of them is used up.
    pub fn add_past_code(&mut self, id: &str, code: &str) {
        for call in calls_in_code(code).unwrap_or_default() {
            let arguments = Excerpt::parse(call.arguments).unwrap_or_default();
            self.dialogue.add_call(MadeCall { id: id.to_owned(), tool: call.tool, arguments });
        }
    }

    /// Keeps a fact for later turns only. Returns false if the session already has it.
    pub fn add_to_journal(&mut self, fact: &Fact) -> bool {
        self.journal.as_mut().is_none_or(|journal| journal.add(fact))
    }

    /// Adds something from an earlier turn.
    pub fn restore(&mut self, mut fact: Fact) {
        self.dialogue.follow(&mut fact);
        match fact {
            Fact::Prompt(prompt) => {
                self.prompts.push(Prompt { results_before: self.results.len(), ..prompt })
            }
            Fact::Said(_) => {}
            Fact::Tool(tool) => {
                self.add_suspect_description(&tool);
                self.stored_tools.insert(tool.name.clone(), tool);
            }
            Fact::Call { id, tool, arguments } => self.calls.add(&id, &tool, arguments),
            Fact::Result(result) => self.add_result(result),
            Fact::ProviderTool(kind) => self.provider_tool = Some(kind),
        }
    }

    fn add_suspect_description(&mut self, tool: &ToolDefinition) {
        if !tool.evidence.is_empty() {
            let subject = Subject::new(EventKind::ToolDescription, &tool.name, "");
            self.add_suspect(subject, &tool.evidence);
        }
    }

    fn add_suspect(&mut self, subject: Subject, evidence: &Rc<Evidence>) {
        self.has_injection |= evidence.has_injection();
        self.suspects.push((subject, Rc::clone(evidence)));
    }

    fn add_result(&mut self, result: Box<PastResult>) {
        if !result.is_trusted {
            self.last_untrusted = Some(result.subject.clone());
            self.has_untrusted_words |= !result.is_bare_status();
        }
        for evidence in &result.evidence {
            self.add_suspect(result.subject.clone(), evidence);
        }
        // The results of the calls inside code come as one, so it is unknown which tool gave what.
        let is_code = |arguments: Value<'_>| {
            toolrail_json::parse(&arguments.text()).is_err() && !arguments.text().is_empty()
        };
        self.has_nameless_answer |= result.subject.tool == CODE_TOOL && result.arguments().any(is_code);
        let result = Rc::<PastResult>::from(result);
        if result.subject.tool.is_empty() {
            self.has_nameless_answer |= result.answers_a_call();
        } else {
            self.answers.push(Rc::clone(&result));
        }
        if !result.parts.is_empty() || !result.evidence.is_empty() {
            self.results.push(result);
        }
    }

    pub fn note_gap(&mut self, gap: Gap) {
        self.gap = self.gap.max(Some(gap));
        self.is_partial |= gap == Gap::Partial;
    }

    pub fn gap(&self) -> Option<Gap> {
        self.gap
    }

    pub fn prompts(&self) -> &[Prompt] {
        &self.prompts
    }

    pub fn results(&self) -> &[Rc<PastResult>] {
        &self.results
    }

    pub fn answers(&self) -> &[Rc<PastResult>] {
        &self.answers
    }

    /// Why there may have been other calls than [`Self::answers`] shows, if there may.
    pub fn unknown_calls(&self) -> Option<Message> {
        let gap = self.gap.filter(|&gap| gap != Gap::Partial || !self.is_in_session_of_calls);
        gap.map(Gap::describe).or(self.has_nameless_answer.then(conditions::unknown_call))
    }

    pub fn suspects(&self) -> &[(Subject, Rc<Evidence>)] {
        &self.suspects
    }

    /// Whether any text was flagged.
    pub fn has_injection(&self) -> bool {
        self.has_injection
    }

    pub fn has_tools(&self) -> bool {
        !self.tools.is_empty()
    }

    /// False for traffic such as MCP's, which shows calls and results but not what the user asked for.
    pub fn shows_the_user(&self) -> bool {
        !self.is_partial || !self.prompts.is_empty()
    }

    /// The user's first message and their latest ones, among the first `prompt_count` prompts.
    pub fn task(&self, prompt_count: usize) -> Vec<String> {
        let mut messages = self.prompts.iter().take(prompt_count).filter(|prompt| prompt.role == Role::User);
        let first = messages.next();
        let mut chosen: Vec<_> = messages.rev().take(TASK_MESSAGES - 1).chain(first).collect();
        chosen.reverse();
        chosen.iter().map(|prompt| shortened(&prompt.text.value().text())).collect()
    }

    /// A tool's description as the model saw it.
    pub fn description(&self, tool: &str) -> String {
        self.definition(tool).map(ToolDefinition::description).unwrap_or_default()
    }

    /// A tool's MCP annotations. The value is absent if it has none.
    pub fn annotations(&self, tool: &str) -> Value<'_> {
        self.definition(tool).map(ToolDefinition::annotations).unwrap_or_default()
    }

    fn definition(&self, tool: &str) -> Option<&ToolDefinition> {
        self.tools.get(tool).or_else(|| self.stored_tools.get(tool))
    }

    /// Whether it is known to have read some that could hold an instruction. A description counts only if it is suspect.
    pub fn has_read_outside_text(&self) -> bool {
        self.has_untrusted_words || !self.suspects.is_empty()
    }

    /// Why the model may have read outside text, if it may.
    pub fn outside_text(&self) -> Option<Message> {
        if let Some(subject) = &self.last_untrusted {
            return Some(origin::has_read(subject.describe("")));
        }
        if let Some(kind) = &self.provider_tool {
            return Some(origin::provider_tool(kind));
        }
        self.gap.map(Gap::describe)
    }
}

/// Keeps both ends of a long message, since the request often follows what was pasted.
fn shortened(text: &str) -> String {
    if text.len() <= MESSAGE_BYTES {
        return text.to_owned();
    }
    let end = text.get(text.ceil_char_boundary(text.len() - MESSAGE_BYTES / 2)..).unwrap_or_default();
    format!("{} […] {end}", clip(text, MESSAGE_BYTES / 2))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_task_is_the_first_message_and_the_latest() {
        let mut history = History::default();
        for number in 0..20 {
            let text = Excerpt::parse(format!("\"{number}\"")).unwrap();
            history.add(Fact::Prompt(Prompt::new(Role::User, text)));
        }
        assert_eq!(history.task(20), ["0", "13", "14", "15", "16", "17", "18", "19"]);
        assert_eq!(history.task(1), ["0"]);
    }

    #[test]
    fn a_gap_counts_as_outside_text() {
        assert_eq!(History::default().outside_text(), None);
        let mut history = History::default();
        history.note_gap(Gap::Partial);
        assert!(history.outside_text().is_some());
    }
}
