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
use super::evidence::Evidence;
use super::excerpt::Excerpt;
use super::fact::{Fact, PastResult, Prompt, ToolDefinition};
use super::subject::Subject;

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
        evidence: Vec<Cow<'a, Evidence>>,
        is_trusted: bool,
    },
    ProviderTool(String),
}

impl StoredFact<'_> {
    /// `text` is what this was read from.
    pub fn into_fact(self, text: &Rc<String>) -> Fact {
        let excerpt = |raw: &RawValue| Excerpt::of_slice(text, raw.get());
        match self {
            Self::User(raw) => Fact::Prompt(Prompt { role: Role::User, text: excerpt(raw) }),
            Self::System(raw) => Fact::Prompt(Prompt { role: Role::System, text: excerpt(raw) }),
            Self::Tool { name, definition, evidence } => {
                let evidence = Rc::new(evidence.into_owned());
                Fact::Tool(ToolDefinition { name, definition: excerpt(definition), evidence })
            }
            Self::Call { id, tool, arguments } => Fact::Call { id, tool, arguments: excerpt(arguments) },
            Self::Result { subject, arguments, parts, evidence, is_trusted } => {
                let arguments = arguments.into_iter().map(excerpt).collect();
                let call = Some(Rc::new(PastCall { tool: subject.tool.clone(), arguments }));
                let parts = parts.into_iter().map(excerpt).collect();
                let evidence = evidence.into_iter().map(|evidence| Rc::new(evidence.into_owned())).collect();
                Fact::Result(Box::new(PastResult { subject, call, parts, evidence, is_trusted }))
            }
            Self::ProviderTool(kind) => Fact::ProviderTool(kind),
        }
    }
}

fn raw(excerpt: &Excerpt) -> serde_json::Result<&RawValue> {
    serde_json::from_str(excerpt.value().raw_or("null"))
}

fn to_json(fact: &Fact) -> serde_json::Result<Box<RawValue>> {
    match fact {
        Fact::Prompt(Prompt { role: Role::User, text }) => to_raw_value(&StoredFact::User(raw(text)?)),
        Fact::Prompt(Prompt { role: Role::System, text }) => to_raw_value(&StoredFact::System(raw(text)?)),
        Fact::Tool(tool) => {
            // No check reads a schema again, and schemas are most of a definition.
            let definition = to_raw_value(&serde_json::json!({"description": tool.description()}))?;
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
    new: NewFacts,
}

impl Journal {
    pub fn new(known: BTreeSet<String>, may_resend_messages: bool) -> Self {
        Self { known, may_resend_messages, new: NewFacts::default() }
    }

    /// Returns false if the session already has the fact.
    pub(super) fn add(&mut self, fact: &Fact) -> bool {
        self.new.has_results |= matches!(fact, Fact::Result(_));
        self.new.has_calls |= matches!(fact, Fact::Call { .. });
        if self.new.is_cut {
            self.note_evidence(fact);
            return true;
        }
        let Ok(json) = to_json(fact) else {
            self.cut();
            return true;
        };
        if self.may_be_resent(fact) {
            let mut digest = format!("{:x}", Sha256::digest(json.get()));
            digest.truncate(DIGEST_LENGTH);
            if !self.known.insert(digest.clone()) {
                return false;
            }
            self.new.digests.push(digest);
        }
        self.note_evidence(fact);
        // The margin is for the digest and the punctuation.
        self.new.bytes += json.get().len() + 2 * DIGEST_LENGTH;
        self.new.facts.push(json);
        if self.new.bytes > MAX_SESSION_BYTES - ENTRY_MARGIN_BYTES {
            self.cut();
        }
        true
    }

    fn may_be_resent(&self, fact: &Fact) -> bool {
        match fact {
            Fact::Tool(_) | Fact::ProviderTool(_) | Fact::Prompt(Prompt { role: Role::System, .. }) => true,
            Fact::Prompt(_) | Fact::Result(_) => self.may_resend_messages,
            Fact::Call { .. } => false,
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
        std::mem::take(&mut self.new)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn prompt(role: Role, text: &str) -> Fact {
        Fact::Prompt(Prompt { role, text: Excerpt::parse(toolrail_json::quote(text)).unwrap() })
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
