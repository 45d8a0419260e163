//! Mistakes in a policy, shown with their file, line, underline and a suggestion.

use std::ops::Range;

use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};
use serde_saphyr::{Error, Location};

use super::Source;
use super::forms::span_of;

#[derive(Debug)]
pub struct Diagnostic {
    title: String,
    span: Range<usize>,
    help: Option<String>,
}

/// A value, or the mistake in the policy that prevents it.
pub type Checked<T> = Result<T, Diagnostic>;

impl Diagnostic {
    pub fn new(span: &Range<usize>, title: impl Into<String>) -> Self {
        Self { title: title.into(), span: span.clone(), help: None }
    }

    pub fn at(self, span: Range<usize>) -> Self {
        Self { span, ..self }
    }

    pub fn help(self, help: impl Into<String>) -> Self {
        Self { help: Some(help.into()), ..self }
    }

    /// Suggests the closest of `known`, or failing that lists them.
    pub fn suggest(self, written: &str, known: &[&str]) -> Self {
        let likeness = |name: &str| strsim::jaro_winkler(&written.to_lowercase(), name);
        match known.iter().max_by(|a, b| likeness(a).total_cmp(&likeness(b))) {
            Some(closest) if likeness(closest) > 0.8 => self.help(format!("did you mean `{closest}`?")),
            _ => self.help(format!("expected one of `{}`", known.join("`, `"))),
        }
    }

    /// Restates an error of the YAML parser in the policy's terms.
    pub(crate) fn from_yaml(error: &Error, text: &str) -> Self {
        let error = error.without_snippet();
        let span = match error.location() {
            Some(location) => error_span(location, text),
            None => 0..0,
        };
        match error {
            Error::SerdeUnknownField { field, expected, .. }
                if field.starts_with("require_") && expected.contains(&"policy") =>
            {
                Self::new(&span, format!("unknown key `{field}`")).help("move it under `policy`")
            }
            Error::SerdeUnknownField { field, expected, .. } => {
                // Only an argument's mapping has `max_len`, and its keys are called rules.
                let kind = if expected.contains(&"max_len") { "rule" } else { "key" };
                Self::new(&span, format!("unknown {kind} `{field}`")).suggest(field, expected)
            }
            Error::SerdeUnknownVariant { variant, expected, .. } => {
                Self::new(&span, format!("unknown value `{variant}`")).suggest(variant, expected)
            }
            Error::SerdeInvalidType { expected, .. } => Self::new(&span, format!("expected {expected}")),
            Error::DuplicateMappingKey { key, .. } => {
                Self::new(&span, format!("the key `{}` is there twice", key.as_deref().unwrap_or("?")))
                    .help("merge the two into one")
            }
            _ => Self::from_parser_message(error, &span, text),
        }
    }

    /// Handles the errors that the parser tells apart only by their wording.
    fn from_parser_message(error: &Error, span: &Range<usize>, text: &str) -> Self {
        let message = error.render_with_formatter(&serde_saphyr::UserMessageFormatter);
        let message = message.rsplit_once(" at line ").map_or(message.as_str(), |(message, _)| message);
        let line_start = text.get(..span.start).and_then(|before| before.rfind('\n')).map_or(0, |at| at + 1);
        let line = text.get(line_start..).and_then(|rest| rest.lines().next()).unwrap_or_default();
        if line.trim_start_matches([' ', '-']).starts_with("when:") {
            Self::new(span, message)
                .help("write an expression in single quotes, with double quotes inside it")
        } else if message.contains("expected mapping") {
            Self::new(span, "expected a mapping")
                .help("write it as `{key: value}`, as in `amount: {max: 100}`")
        } else if message.contains("expected sequence") {
            Self::new(span, "expected a list").help("write it as `[first, second]`, or `[]` for none")
        } else if message.contains("invalid u") {
            // The parser names the Rust type, such as `u32` or `usize`.
            Self::new(span, "expected a whole number of 0 or more")
        } else if text.get(span.start..).is_some_and(|rest| rest.starts_with('*')) {
            Self::new(span, message).help("quote a value that starts with `*`")
        } else {
            Self::new(span, message)
        }
    }

    pub fn as_error(&self, source: &Source) -> String {
        self.render(Level::ERROR, source)
    }

    pub fn as_warning(&self, source: &Source) -> String {
        self.render(Level::WARNING, source)
    }

    fn render(&self, level: Level<'_>, source: &Source) -> String {
        let text = source.content();
        let start = text.floor_char_boundary(self.span.start);
        let line_end =
            text.get(start..).and_then(|rest| rest.find(['\r', '\n'])).map_or(text.len(), |at| start + at);
        let end = text.ceil_char_boundary(self.span.end.max(start + 1)).min(line_end);
        let mark = AnnotationKind::Primary
            .span(start..end)
            .label(self.help.as_ref().map(|help| format!("help: {help}")));
        let snippet = Snippet::source(text).path(&source.name).annotation(mark);
        Renderer::plain().render(&[level.primary_title(&self.title).element(snippet)])
    }
}

/// The bytes of `text` that an error points at.
fn error_span(location: Location, text: &str) -> Range<usize> {
    let span = span_of(location);
    if span.end > 0 {
        return span;
    }
    // A syntax error has no offset, only a line and a column that count from one.
    let lines_before = (location.line() as usize).saturating_sub(1);
    let characters_before = (location.column() as usize).saturating_sub(1);
    let line_start: usize = text.split_inclusive('\n').take(lines_before).map(str::len).sum();
    let line = text.get(line_start..).unwrap_or_default();
    let column: usize = line.chars().take(characters_before).map(char::len_utf8).sum();
    line_start + column..line_start + column
}

#[cfg(test)]
mod tests {
    use super::*;

    use crate::tests::error_of;

    #[test]
    fn a_misspelt_key_is_shown_with_its_place_and_a_suggestion() {
        let error = error_of("- tool: pay\n  polcy: {}\n");
        for part in ["unknown key `polcy`", "policy.yaml:2:3", "^^^^^ help: did you mean `policy`?"] {
            assert!(error.contains(part), "{error}");
        }
    }

    #[test]
    fn common_mistakes_get_their_own_help() {
        for (text, help) in [
            ("- {tool: pay, tool: refund}", "merge the two into one"),
            ("- {tool: pay, require_human: true}", "move it under `policy`"),
            ("- {tool: pay, policy: {amount: 100}}", "write it as `{key: value}`"),
            ("- tool: *_pay", "quote a value that starts with `*`"),
        ] {
            let error = error_of(text);
            assert!(error.contains(help), "{error}");
        }
    }

    #[test]
    fn a_span_inside_a_character_or_past_the_end_is_still_shown() {
        let source = Source { name: "policy.yaml".to_owned(), text: "轉帳".to_owned() };
        for span in [1..2, 50..60] {
            assert!(Diagnostic::new(&span, "odd").as_warning(&source).starts_with("warning: odd"));
        }
    }
}
