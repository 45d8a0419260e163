//! Facts as a session keeps them.
//!
//! A result is kept with what its scan found, so a later turn scans nothing again, on any replica. These types
//! are a stored format: a later release must still read what they wrote.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::rc::Rc;

use serde::{Deserialize, Serialize};
use serde_json::value::{RawValue, to_raw_value};
use sha2::{Digest, Sha256};
use toolrail_wire::Role;

use super::calls::PastCall;
use super::dialogue::MadeCall;
use super::evidence::Evidence;
use super::excerpt::Excerpt;
use super::fact::{Fact, PastResult, Prompt, ToolDefinition};
use super::history::History;
use super::subject::Subject;
use super::yes::is_plain_yes;

/// The most that one session keeps. That is about four million tokens, which is more than a model can read.
pub(crate) const MAX_SESSION_BYTES: usize = 16 << 20;
/// Room in a turn's entry for what it holds beside its facts.
const ENTRY_MARGIN_BYTES: usize = 64 << 10;
/// Half of a SHA-256 digest, in hexadecimal.
const DIGEST_LENGTH: usize = 32;

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum StoredFact<'a> {
    User(#[serde(borrow)] &'a RawValue),
    System(#[serde(borrow)] &'a RawValue),
    /// All of the assistant's text since the last message, call or result.
    Assistant(#[serde(borrow)] Vec<&'a RawValue>),
    Tool {
        name: String,
        #[serde(borrow)]
        definition: &'a RawValue,
        evidence: Cow<'a, Evidence>,
    },
    Call {
        id: String,
        tool: String,
        #[serde(borrow)]
        arguments: &'a RawValue,
    },
    Result {
        subject: Subject,
        #[serde(borrow)]
        arguments: Vec<&'a RawValue>,
        #[serde(borrow)]
        parts: Vec<&'a RawValue>,
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        asides: Vec<usize>,
        evidence: Vec<Cow<'a, Evidence>>,
        is_trusted: bool,
    },
    ProviderTool(String),
}

impl StoredFact<'_> {
    /// `text` is what this was read from.
    pub fn restore(self, text: &Rc<String>, history: &mut History) {
        let excerpt = |raw: &RawValue| Excerpt::of_slice(text, raw.get());
        let fact = match self {
            Self::User(raw) => Fact::Prompt(Prompt::new(Role::User, excerpt(raw))),
            Self::System(raw) => Fact::Prompt(Prompt::new(Role::System, excerpt(raw))),
            Self::Assistant(parts) => {
                // A reply is stored again if the client sends it back.
                history.dialogue.interrupt();
                return parts.into_iter().for_each(|part| history.restore(Fact::Said(excerpt(part))));
            }
            Self::Tool { name, definition, evidence } => {
                let evidence = Rc::new(evidence.into_owned());
                Fact::Tool(ToolDefinition { name, definition: excerpt(definition), evidence })
            }
            Self::Call { id, tool, arguments } => Fact::Call { id, tool, arguments: excerpt(arguments) },
            Self::Result { subject, arguments, parts, asides, evidence, is_trusted } => {
                let arguments: Vec<_> = arguments.into_iter().map(excerpt).collect();
                // A call that came in a request is stored only here.
                for arguments in arguments.iter().cloned() {
                    history.dialogue.add_call(MadeCall {
                        id: String::new(),
                        tool: subject.tool.clone(),
                        arguments,
                    });
                }
                let call = Some(Rc::new(PastCall { tool: subject.tool.clone(), arguments }));
                let parts = parts.into_iter().map(excerpt).collect();
                let evidence = evidence.into_iter().map(|evidence| Rc::new(evidence.into_owned())).collect();
                Fact::Result(Box::new(PastResult { subject, call, parts, asides, evidence, is_trusted }))
            }
            Self::ProviderTool(kind) => Fact::ProviderTool(kind),
        };
        history.restore(fact);
    }
}

/// No check reads a schema again, and schemas are most of a definition.
#[derive(Serialize)]
struct StoredDefinition<'a> {
    description: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    annotations: Option<&'a RawValue>,
}

fn raw(excerpt: &Excerpt) -> serde_json::Result<&RawValue> {
    serde_json::from_str(excerpt.value().raw_or("null"))
}

fn said_to_json(parts: &[Excerpt]) -> serde_json::Result<Box<RawValue>> {
    to_raw_value(&StoredFact::Assistant(parts.iter().map(raw).collect::<Result<_, _>>()?))
}

fn to_json(fact: &Fact) -> serde_json::Result<Box<RawValue>> {
    match fact {
        Fact::Prompt(Prompt { role: Role::User, text, .. }) => to_raw_value(&StoredFact::User(raw(text)?)),
        Fact::Prompt(Prompt { role: Role::System, text, .. }) => {
            to_raw_value(&StoredFact::System(raw(text)?))
        }
        Fact::Said(text) => said_to_json(std::slice::from_ref(text)),
        Fact::Tool(tool) => {
            let annotations = serde_json::from_str(tool.annotations().raw_or("null"))?;
            let definition =
                to_raw_value(&StoredDefinition { description: tool.description(), annotations })?;
            let (name, evidence) = (tool.name.clone(), Cow::Borrowed(&*tool.evidence));
            to_raw_value(&StoredFact::Tool { name, definition: &definition, evidence })
        }
        Fact::Call { id, tool, arguments } => {
            to_raw_value(&StoredFact::Call { id: id.clone(), tool: tool.clone(), arguments: raw(arguments)? })
        }
        Fact::Result(result) => {
            let arguments = result.call.iter().flat_map(|call| &call.arguments);
            to_raw_value(&StoredFact::Result {
                subject: result.subject.clone(),
                arguments: arguments.map(raw).collect::<Result<_, _>>()?,
                parts: result.parts.iter().map(raw).collect::<Result<_, _>>()?,
                asides: result.asides.clone(),
                evidence: result.evidence.iter().map(|evidence| Cow::Borrowed(&**evidence)).collect(),
                is_trusted: result.is_trusted,
            })
        }
        Fact::ProviderTool(kind) => to_raw_value(&StoredFact::ProviderTool(kind.clone())),
    }
}

/// What a session does not have yet.
#[derive(Debug, Default)]
pub(crate) struct NewFacts {
    pub facts: Vec<Box<RawValue>>,
    /// Of those that a client may send again.
    pub digests: Vec<String>,
    /// Some could not be kept, so the session has a gap from here on.
    pub is_cut: bool,
    pub has_suspect_result: bool,
    pub has_injection: bool,
    pub has_results: bool,
    pub has_calls: bool,
    bytes: usize,
}

/// Collects the facts of a turn for its session.
#[derive(Debug)]
pub(crate) struct Journal {
    /// The digests of facts that the session has. Whoever writes a result could make a weaker hash collide.
    known: BTreeSet<String>,
    /// In a provider's chain a client sends each message once, and only its tools and instructions again.
    may_resend_messages: bool,
    /// The assistant's latest text. It is kept only if a new message answers it, or the turn ends with it.
    said: Vec<Excerpt>,
    /// The digest of that text, once the user has begun to answer it.
    answered: Option<Sha256>,
    new: NewFacts,
}

impl Journal {
    pub fn new(known: BTreeSet<String>, may_resend_messages: bool) -> Self {
        Self { known, may_resend_messages, said: Vec::new(), answered: None, new: NewFacts::default() }
    }

    /// Returns false if the session already has the fact.
    pub(super) fn add(&mut self, fact: &Fact) -> bool {
        self.new.has_results |= matches!(fact, Fact::Result(_));
        self.new.has_calls |= matches!(fact, Fact::Call { .. });
        if self.new.is_cut {
            self.note_evidence(fact);
            return true;
        }
        match fact {
            Fact::Said(text) => {
                if self.answered.is_some() {
                    self.forget_said();
                }
                self.said.push(text.clone());
                return true;
            }
            Fact::Call { .. } | Fact::Result(_) => self.forget_said(),
            _ => {}
        }
        let Ok(json) = to_json(fact) else {
            self.cut();
            return true;
        };
        if self.may_be_resent(fact) {
            let mut digest = format!("{:x}", self.context_of(fact).chain_update(json.get()).finalize());
            digest.truncate(DIGEST_LENGTH);
            if !self.known.insert(digest.clone()) {
                return false;
            }
            self.new.digests.push(digest);
        }
        self.note_evidence(fact);
        if matches!(fact, Fact::Prompt(Prompt { role: Role::User, .. })) {
            self.keep_said();
        }
        self.keep(json);
        true
    }

    /// What sets a fact apart from another with the same text. A yes is new if it answers something new.
    fn context_of(&mut self, fact: &Fact) -> Sha256 {
        let Fact::Prompt(Prompt { role: Role::User, text, .. }) = fact else { return Sha256::new() };
        let answered = self.answered.get_or_insert_with(|| {
            self.said.iter().fold(Sha256::new(), |digest, part| digest.chain_update(part.value().raw()))
        });
        if is_plain_yes(&text.value().text()) { answered.clone() } else { Sha256::new() }
    }

    pub(super) fn forget_said(&mut self) {
        self.said.clear();
        self.answered = None;
    }

    fn keep_said(&mut self) {
        if !self.said.is_empty() {
            match said_to_json(&std::mem::take(&mut self.said)) {
                Ok(json) => self.keep(json),
                Err(_) => self.cut(),
            }
        }
    }

    fn keep(&mut self, json: Box<RawValue>) {
        if self.new.is_cut {
            return;
        }
        // The margin is for the digest and the punctuation.
        self.new.bytes += json.get().len() + 2 * DIGEST_LENGTH;
        self.new.facts.push(json);
        if self.new.bytes > MAX_SESSION_BYTES - ENTRY_MARGIN_BYTES {
            self.cut();
        }
    }

    fn may_be_resent(&self, fact: &Fact) -> bool {
        match fact {
            Fact::Tool(_) | Fact::ProviderTool(_) | Fact::Prompt(Prompt { role: Role::System, .. }) => true,
            Fact::Prompt(_) | Fact::Result(_) => self.may_resend_messages,
            Fact::Said(_) | Fact::Call { .. } => false,
        }
    }

    fn note_evidence(&mut self, fact: &Fact) {
        match fact {
            Fact::Result(result) => {
                self.new.has_suspect_result |= !result.evidence.is_empty();
                self.new.has_injection |= result.evidence.iter().any(|evidence| evidence.has_injection());
            }
            Fact::Tool(tool) => self.new.has_injection |= tool.evidence.has_injection(),
            _ => {}
        }
    }

    fn cut(&mut self) {
        self.new = NewFacts { is_cut: true, facts: Vec::new(), digests: Vec::new(), ..self.new };
    }

    pub fn take_new(&mut self) -> NewFacts {
        if self.answered.is_none() {
            self.keep_said();
        }
        self.forget_said();
        std::mem::take(&mut self.new)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn prompt(role: Role, text: &str) -> Fact {
        Fact::Prompt(Prompt::new(role, Excerpt::parse(toolrail_json::quote(text)).unwrap()))
    }

    fn said(text: &str) -> Fact {
        Fact::Said(Excerpt::parse(toolrail_json::quote(text)).unwrap())
    }

    fn restored(facts: String) -> History {
        let (text, mut history) = (Rc::new(facts), History::default());
        for fact in serde_json::from_str::<Vec<StoredFact<'_>>>(&text).unwrap() {
            fact.restore(&text, &mut history);
        }
        history
    }

    fn kept(journal: &mut Journal) -> String {
        serde_json::to_string(&journal.take_new().facts).unwrap()
    }

    #[test]
    fn a_resent_history_adds_only_a_yes_to_something_new() {
        let mut journal = Journal::new(BTreeSet::new(), true);
        let mut send = |questions: &[&str]| {
            for question in questions {
                journal.add(&said(question));
                journal.add(&prompt(Role::User, "Yes."));
            }
            kept(&mut journal)
        };
        assert_eq!(send(&["Read it?"]), r#"[{"assistant":["Read it?"]},{"user":"Yes."}]"#);
        assert_eq!(send(&["Read it?"]), "[]");
        assert_eq!(send(&["Read it?", "Send it?"]), r#"[{"assistant":["Send it?"]},{"user":"Yes."}]"#);
    }

    #[test]
    fn a_restored_prompt_knows_what_came_before_it() {
        let result = r#"{"result": {"subject": {"stage": "tool_result"}, "arguments": [], "parts": ["a"],
            "evidence": [], "is_trusted": false}}"#;
        let asked = r#"{"assistant": ["Send it?"]}"#;
        let history = restored(format!(
            r#"[{asked}, {result}, {{"user": "a"}}, {asked}, {asked}, {{"user": "b"}}, {{"user": "c"}}]"#
        ));
        let before = history.prompts().iter().map(|prompt| (prompt.answers.len(), prompt.results_before));
        assert_eq!(before.collect::<Vec<_>>(), [(0, 1), (1, 1), (1, 1)]);
    }

    #[test]
    fn a_stored_tool_keeps_its_annotations() {
        let store = |definition: &str| {
            let mut journal = Journal::new(BTreeSet::new(), false);
            let definition = Excerpt::parse(definition.to_owned()).unwrap();
            journal.add(&Fact::Tool(ToolDefinition {
                name: "t".to_owned(),
                definition,
                evidence: Rc::default(),
            }));
            kept(&mut journal)
        };
        let history = restored(store(r#"{"annotations": {"destructiveHint": true}, "inputSchema": {}}"#));
        assert!(history.annotations("t").get("destructiveHint").unwrap().is_true());
        assert!(store(r#"{"description": "d"}"#).contains(r#""definition":{"description":"d"}"#));
    }

    #[test]
    fn a_chain_keeps_instructions_once_and_each_of_the_users_messages() {
        let mut journal = Journal::new(BTreeSet::new(), false);
        for _ in 0..2 {
            journal.add(&prompt(Role::System, "Be brief."));
            journal.add(&prompt(Role::User, "Yes."));
        }
        let kept: Vec<_> = journal.take_new().facts.iter().map(|fact| fact.get().to_owned()).collect();
        assert_eq!(kept, [r#"{"system":"Be brief."}"#, r#"{"user":"Yes."}"#, r#"{"user":"Yes."}"#]);
    }

    #[test]
    fn a_turn_that_is_too_large_is_marked_as_cut() {
        let mut journal = Journal::new(BTreeSet::new(), false);
        journal.add(&prompt(Role::User, &"a".repeat(MAX_SESSION_BYTES)));
        let new = journal.take_new();
        assert!(new.is_cut && new.facts.is_empty());
    }
}
