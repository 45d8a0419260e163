//! A tool call, and the ways in which the APIs carry its arguments.
//!
//! The rules must see the arguments that the tool will get. Two things could make them differ: text that
//! parsers decode in different ways, and a call that the model was stopped in the middle of, which a lenient
//! client may complete and run. Neither is passed on as if it were ordinary arguments.

use std::borrow::Cow;

use toolrail_json::{Json, Kind, Object, Value, has_lone_surrogate, parse};

use crate::name::{namespace_of, qualified};
use crate::{CODE_TOOL, Result};

#[derive(Debug, Clone)]
pub struct Call<'a> {
    pub id: Cow<'a, str>,
    /// With its namespace, if it has one: `NAMESPACE__NAME`.
    pub tool: Cow<'a, str>,
    /// The name with no namespace.
    pub bare_name: Cow<'a, str>,
    /// The model was stopped before it finished the call.
    pub cut: bool,
    /// A past call that the provider ran, so it was never checked. It only gives its result a name.
    pub is_hosted: bool,
    /// It stands in a reply that repeats the conversation, so it may be one of the request's past calls.
    pub may_be_past: bool,
    value: Value<'a>,
    form: ArgumentForm,
}

/// How a call's arguments are written in the body.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ArgumentForm {
    /// As a JSON value, usually an object.
    Inline,
    /// As JSON text inside a string.
    JsonString,
    /// As a custom tool's plain text, which the policy sees as the argument `input`.
    FreeText,
}

impl ArgumentForm {
    /// What to write in place of [`Call::value`] to give the call `arguments`, which must be JSON text.
    pub fn encode(self, arguments: &str) -> Json {
        match self {
            Self::Inline => Json::from_raw(arguments.to_owned()),
            Self::JsonString => Json::of(arguments),
            Self::FreeText => {
                let input = parse(arguments).and_then(|root| root.get("input"));
                or_empty_string(input.unwrap_or_default())
            }
        }
    }
}

impl<'a> Call<'a> {
    fn new(id: Value<'a>, name: Value<'a>, value: Value<'a>, form: ArgumentForm) -> Self {
        Self {
            id: id_text(id),
            tool: name.text(),
            bare_name: name.text(),
            cut: false,
            is_hosted: false,
            may_be_past: false,
            value,
            form,
        }
    }

    pub(crate) fn inline(id: Value<'a>, name: Value<'a>, arguments: Value<'a>) -> Self {
        Self::new(id, name, arguments, ArgumentForm::Inline)
    }

    /// A call whose API puts the arguments in a string. Some compatible servers send an object all the same.
    pub(crate) fn json_string(id: Value<'a>, name: Value<'a>, arguments: Value<'a>) -> Self {
        let is_string = arguments.kind() == Kind::String;
        Self::new(
            id,
            name,
            arguments,
            if is_string { ArgumentForm::JsonString } else { ArgumentForm::Inline },
        )
    }

    pub(crate) fn free_text(id: Value<'a>, name: Value<'a>, input: Value<'a>) -> Self {
        Self::new(id, name, input, ArgumentForm::FreeText)
    }

    /// The call in the namespace that `item` names, if it names one.
    pub(crate) fn in_namespace_of(self, item: Value<'_>) -> Result<Self> {
        Ok(self.in_namespace(&namespace_of(item)?))
    }

    pub(crate) fn in_namespace(self, namespace: &str) -> Self {
        Self { tool: qualified(namespace, self.tool), ..self }
    }

    /// Marks a call whose turn was stopped early. If its JSON is whole, the call itself was finished. Free text
    /// and blank arguments can't show that, so they count as unfinished.
    pub(crate) fn cut_if(self, is_cut: bool) -> Self {
        if !is_cut {
            return self;
        }
        match self.form {
            ArgumentForm::FreeText => self.unfinished(),
            ArgumentForm::JsonString if self.value.text().trim_ascii().is_empty() => self.unfinished(),
            _ => Self { cut: true, ..self },
        }
    }

    /// Marks a call as unfinished, and drops what there is of its arguments.
    pub(crate) fn unfinished(self) -> Self {
        Self { cut: true, value: Value::default(), ..self }
    }

    pub(crate) fn hosted(self) -> Self {
        Self { is_hosted: true, ..self }
    }

    pub(crate) fn maybe_past(self, may_be_past: bool) -> Self {
        Self { may_be_past, ..self }
    }

    /// The arguments as JSON text, not yet validated; `None` if decoding them would lose something.
    pub fn arguments(&self) -> Option<Cow<'a, str>> {
        match self.form {
            ArgumentForm::Inline => Some(self.value.raw_or("{}").into()),
            ArgumentForm::FreeText => {
                Some(Object::new().with("input", or_empty_string(self.value)).into_string().into())
            }
            ArgumentForm::JsonString if has_lone_surrogate(self.value.literal()) => None,
            ArgumentForm::JsonString => {
                let text = self.value.text();
                Some(if text.trim_ascii().is_empty() { "{}".into() } else { text })
            }
        }
    }

    /// The JavaScript of a call to Codex's `exec`, which calls other tools.
    pub fn code(&self) -> Option<String> {
        if !self.bare_name.trim().trim_start_matches("functions.").eq_ignore_ascii_case(CODE_TOOL) {
            return None;
        }
        let arguments = self.arguments()?;
        let input = parse(&arguments).and_then(|arguments| arguments.get("input")).ok()?;
        (input.kind() == Kind::String).then(|| input.text().into_owned())
    }

    /// The arguments as they stand in the body.
    pub fn value(&self) -> Value<'a> {
        self.value
    }

    pub fn form(&self) -> ArgumentForm {
        self.form
    }
}

pub(crate) fn or_empty_string(value: Value<'_>) -> Json {
    if value.is_null() { Json::of("") } else { Json::of(value) }
}

/// Whether a stop reason says that the turn ended early. Compatible servers have reasons of their own, so any
/// that is not known to be a normal end counts.
pub(crate) fn is_cut(reason: Value<'_>) -> bool {
    const NORMAL_ENDS: &[&str] = &[
        "stop",
        "end_turn",
        "eos",
        "tool_call",
        "tool_use",
        "function_call",
        "complete",
        "pause_turn",
        "requires_action",
    ];
    let reason = reason.text().to_ascii_lowercase();
    !reason.is_empty() && !NORMAL_ENDS.iter().any(|start| reason.starts_with(start))
}

/// JSON-RPC ids may be numbers.
pub(crate) fn id_text(id: Value<'_>) -> Cow<'_, str> {
    if id.kind() == Kind::Number { id.raw().into() } else { id.text() }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn call(form: ArgumentForm, value: &str) -> Call<'_> {
        Call::new(Value::default(), Value::default(), parse(value).unwrap(), form)
    }

    #[test]
    fn encoding_a_calls_arguments_gives_back_what_the_body_had() {
        for (form, written) in [
            (ArgumentForm::Inline, r#"{"input":"a"}"#),
            (ArgumentForm::JsonString, r#""{\"input\":\"a\"}""#),
            (ArgumentForm::FreeText, r#""a""#),
        ] {
            let arguments = call(form, written).arguments().unwrap();
            assert_eq!(arguments, r#"{"input":"a"}"#);
            assert_eq!(form.encode(&arguments).as_str(), written);
        }
    }

    #[test]
    fn arguments_that_would_decode_with_a_loss_are_not_given() {
        assert_eq!(call(ArgumentForm::JsonString, r#""{\"to\":\"\ud83d\"}""#).arguments(), None);
    }

    #[test]
    fn in_a_stopped_turn_only_json_can_show_that_a_call_was_finished() {
        assert!(call(ArgumentForm::FreeText, r#""rm -r /tmp/""#).cut_if(true).value().is_absent());
        assert!(call(ArgumentForm::JsonString, r#"" ""#).cut_if(true).value().is_absent());
        assert!(!call(ArgumentForm::JsonString, r#""{}""#).cut_if(true).value().is_absent());
    }

    #[test]
    fn an_unknown_stop_reason_counts_as_a_cut() {
        for (reason, expected) in
            [("length", true), ("out_of_money", true), ("STOP", false), ("tool_calls", false), ("", false)]
        {
            assert_eq!(is_cut(Json::of(reason).value()), expected, "{reason}");
        }
    }
}
