//! What a body holds, in terms that every dialect shares.

use std::borrow::Cow;
use std::ops::Range;

use toolrail_json::{Kind, Value, has_lone_surrogate, object, parse, quote};

use crate::name::{namespace_of, qualified};
use crate::{Result, TextFile};

/// One thing found in a body. Messages come in the body's order, after the tool definitions.
#[derive(Debug)]
pub enum Item<'a> {
    /// A string that the user or the operator wrote.
    Prompt(Role, Value<'a>),
    Call(Call<'a>),
    Result(ToolResult<'a>),
    /// A tool's definition: its description and its schema.
    Tool {
        name: Cow<'a, str>,
        definition: Value<'a>,
    },
    /// The kind of a tool that the provider may run itself, so the model reads its results unseen.
    ProviderTool(Cow<'a, str>),
    /// Content that can't be read as text, such as an image. It holds the kind.
    Skipped(Cow<'a, str>),
    /// The provider keeps earlier turns, so this body is not the whole conversation.
    HistoryMissing,
    /// The request asks for a streamed reply.
    Streamed,
    /// The request asks for a reply that is fetched later, on another route.
    Background,
    /// A change that the request needs to be valid upstream.
    Repair(Range<usize>, String),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Role {
    System,
    User,
}

/// Outside data on its way to the model, whichever role carries it.
#[derive(Debug, Default)]
pub struct ToolResult<'a> {
    pub call_id: Cow<'a, str>,
    /// Empty where only the call's id tells.
    pub tool: Cow<'a, str>,
    pub parts: Vec<Value<'a>>,
    pub files: Vec<TextFile>,
    /// The kinds of the parts that aren't text.
    pub skipped: Vec<Cow<'a, str>>,
}

#[derive(Debug, Clone)]
pub struct Call<'a> {
    pub id: Cow<'a, str>,
    /// With its namespace, if it has one: `NAMESPACE__NAME`.
    pub tool: Cow<'a, str>,
    /// The name with no namespace.
    pub bare_name: Cow<'a, str>,
    /// The model was stopped before it finished the call.
    pub cut: bool,
    /// A past call that the provider ran, where no guard stood. It only names its result.
    pub is_hosted: bool,
    value: Value<'a>,
    form: Form,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Form {
    /// JSON inside a string.
    Encoded,
    Inline,
    /// A custom tool's text, which the policy sees as the argument `input`.
    FreeText,
}

impl<'a> Call<'a> {
    fn new(id: Value<'a>, name: Value<'a>, value: Value<'a>, form: Form) -> Self {
        Self {
            id: id_text(id),
            tool: name.text(),
            bare_name: name.text(),
            cut: false,
            is_hosted: false,
            value,
            form,
        }
    }

    pub(crate) fn inline(id: Value<'a>, name: Value<'a>, arguments: Value<'a>) -> Self {
        Self::new(id, name, arguments, Form::Inline)
    }

    /// Some compatible servers send an object where the API has a string.
    pub(crate) fn encoded(id: Value<'a>, name: Value<'a>, arguments: Value<'a>) -> Self {
        let form = if arguments.kind() == Kind::String { Form::Encoded } else { Form::Inline };
        Self::new(id, name, arguments, form)
    }

    pub(crate) fn free_text(id: Value<'a>, name: Value<'a>, input: Value<'a>) -> Self {
        Self::new(id, name, input, Form::FreeText)
    }

    /// The call in the namespace that `item` names, if it names one.
    pub(crate) fn in_namespace_of(self, item: Value<'_>) -> Result<Self> {
        Ok(self.in_namespace(&namespace_of(item)?))
    }

    pub(crate) fn in_namespace(self, namespace: &str) -> Self {
        Self { tool: qualified(namespace, self.tool), ..self }
    }

    /// A call of a turn that may have been stopped. Whole JSON shows that it was finished; free text can't.
    pub(crate) fn cut_if(self, cut: bool) -> Self {
        let is_blank = || self.form == Form::Encoded && self.value.text().trim_ascii().is_empty();
        if cut && (self.form == Form::FreeText || is_blank()) {
            self.unfinished()
        } else {
            Self { cut, ..self }
        }
    }

    /// What there is of an unfinished call's arguments doesn't count.
    pub(crate) fn unfinished(self) -> Self {
        Self { cut: true, value: Value::default(), ..self }
    }

    pub(crate) fn hosted(self) -> Self {
        Self { is_hosted: true, ..self }
    }

    /// The arguments as JSON text, not yet validated; `None` if decoding them would lose something.
    pub fn arguments(&self) -> Option<Cow<'a, str>> {
        match self.form {
            Form::Inline => Some(self.value.raw_or("{}").into()),
            Form::FreeText => Some(object(&[("input", self.value.raw_or("\"\""))]).into()),
            Form::Encoded if has_lone_surrogate(self.value.literal()) => None,
            Form::Encoded => Some(self.value.text()).map(|text| match text.trim_ascii() {
                "" => "{}".into(),
                _ => text,
            }),
        }
    }

    /// The arguments as they stand in the body.
    pub fn value(&self) -> Value<'a> {
        self.value
    }

    /// What to write in place of [`Call::value`] to give the call other arguments.
    pub fn encode(&self, arguments: &str) -> String {
        match self.form {
            Form::Inline => arguments.to_owned(),
            Form::Encoded => quote(arguments),
            Form::FreeText => parse(arguments)
                .and_then(|root| root.get("input"))
                .unwrap_or_default()
                .raw_or("\"\"")
                .to_owned(),
        }
    }
}

/// Whether a turn's stop reason is other than a plain end. Compatible servers have words of their own for both.
pub(crate) fn is_cut(reason: Value<'_>) -> bool {
    const PLAIN: &[&str] =
        &["stop", "end_turn", "eos", "tool_call", "tool_use", "function_call", "complete", "pause_turn"];
    let reason = reason.text().to_ascii_lowercase();
    !reason.is_empty() && !PLAIN.iter().any(|start| reason.starts_with(start))
}

/// JSON-RPC ids may be numbers.
pub(crate) fn id_text(id: Value<'_>) -> Cow<'_, str> {
    if id.kind() == Kind::Number { id.raw().into() } else { id.text() }
}
