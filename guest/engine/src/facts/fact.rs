//! The things that a conversation is made of.

use std::rc::Rc;

use toolrail_json::{Value, parse};
use toolrail_scan::fields::{Field, walk_json};
use toolrail_wire::{EventKind, Role};

use super::calls::PastCall;
use super::effects::{Action, ToolFacts};
use super::evidence::Evidence;
use super::excerpt::Excerpt;
use super::subject::{Subject, clip};

/// How much of a description a judge gets.
const DESCRIPTION_BYTES: usize = 4000;
const STATUS_BYTES: usize = 12;

#[derive(Debug)]
pub(crate) enum Fact {
    Prompt(Prompt),
    /// A part of the assistant's text. It is never evidence of where a value came from.
    Said(Excerpt),
    Tool(ToolDefinition),
    /// A call that a later request will answer.
    Call {
        id: String,
        tool: String,
        arguments: Excerpt,
    },
    Result(Box<PastResult>),
    /// The kind of a tool that the provider runs itself, so that the model reads its results unseen.
    ProviderTool(String),
}

/// Text that the user or the operator wrote.
#[derive(Debug)]
pub(crate) struct Prompt {
    pub role: Role,
    pub text: Excerpt,
    /// The parts of the assistant's text right before the user's message, with no call or result in between.
    /// Each part of that message has them.
    pub answers: Rc<[Excerpt]>,
    /// How many of the history's results came before it.
    pub results_before: usize,
}

impl Prompt {
    /// The history fills in what came before it.
    pub fn new(role: Role, text: Excerpt) -> Self {
        Self { role, text, answers: Rc::default(), results_before: 0 }
    }
}

#[derive(Debug)]
pub(crate) struct ToolDefinition {
    pub name: String,
    /// As the model sees it, after any redaction.
    pub definition: Excerpt,
    pub evidence: Rc<Evidence>,
}

impl ToolDefinition {
    pub fn description(&self) -> String {
        let description = self.definition.value().get("description").unwrap_or_default();
        clip(&description.text(), DESCRIPTION_BYTES).to_owned()
    }

    pub fn annotations(&self) -> Value<'_> {
        self.definition.value().get("annotations").unwrap_or_default()
    }
}

#[derive(Debug)]
pub(crate) struct PastResult {
    pub subject: Subject,
    pub call: Option<Rc<PastCall>>,
    /// As they were before any redaction.
    pub parts: Box<[Excerpt]>,
    /// The positions of the parts that only came with the tool's answer.
    pub asides: Vec<usize>,
    /// From each scan that found something.
    pub evidence: Vec<Rc<Evidence>>,
    /// The policy says that nobody from outside writes it, so it was not scanned.
    pub is_trusted: bool,
}

impl PastResult {
    /// The arguments of each call that it may answer.
    pub fn arguments(&self) -> impl Iterator<Item = Value<'_>> {
        self.call.iter().flat_map(|call| &call.arguments).map(Excerpt::value)
    }

    /// The parts that are the tool's own answer.
    pub fn answer(&self) -> impl Iterator<Item = Value<'_>> {
        let parts = self.parts.iter().enumerate();
        parts
            .filter(|(position, _)| self.asides.binary_search(position).is_err())
            .map(|(_, part)| part.value())
    }

    /// False for an attachment, or for a message of an MCP server that is no tool's result.
    pub fn answers_a_call(&self) -> bool {
        let is_named = !self.subject.tool.is_empty();
        let (has_id, has_answer) = (!self.subject.call_id.is_empty(), self.answer().next().is_some());
        self.arguments().next().is_some()
            || if is_named { has_id || has_answer } else { has_id && has_answer }
    }

    /// Whether it is one short word, such as `ok`, alone or under one key. A result with no parts may be an image,
    /// which can say anything.
    pub fn is_bare_status(&self) -> bool {
        if !matches!(&*self.parts, [only] if only.value().raw().len() <= 3 * STATUS_BYTES) {
            return false;
        }
        let (mut fields, mut are_words) = (0, true);
        self.each_field(&mut |field| {
            fields += 1;
            are_words &=
                field.text.len() <= STATUS_BYTES && field.text.bytes().all(|it| it.is_ascii_alphanumeric());
        });
        are_words && fields <= 2
    }

    pub fn is_of_memory(&self) -> bool {
        self.subject.stage == EventKind::MemoryRead
    }

    /// What its call did.
    pub fn action(&self) -> Action {
        let given = self.arguments().next().unwrap_or_default();
        // Some dialects give the arguments as JSON inside a string.
        let text = given.text();
        Action::infer(
            ToolFacts { name: &self.subject.tool, ..ToolFacts::default() },
            parse(&text).unwrap_or(given),
        )
    }

    pub fn each_field(&self, visit: &mut dyn FnMut(Field<'_>)) {
        for part in &self.parts {
            walk_json(part.value(), "", &mut |field| {
                visit(field);
                None
            });
        }
    }
}
