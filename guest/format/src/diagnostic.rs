//! Mistakes in a policy, shown with their file, line, underline and a suggestion.

use std::ops::Range;

use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};
use serde_saphyr::Error;

use super::Source;
use super::forms::span_of;

#[derive(Debug)]
pub struct Diagnostic {
    title: String,
    span: Range<usize>,
    help: Option<String>,
}

pub type Checked<T> = Result<T, Diagnostic>;

impl Diagnostic {
    pub fn new(span: &Range<usize>, title: impl Into<String>) -> Self {
        Self { title: title.into(), span: span.clone(), help: None }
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

    pub(crate) fn from_yaml(error: &Error, text: &str) -> Self {
        let error = error.without_snippet();
        let span = error.location().map_or(0..0, |location| {
            // A syntax error has a line and a column, and no offset.
            let line: usize = text
                .split_inclusive('\n')
                .take((location.line() as usize).saturating_sub(1))
                .map(str::len)
                .sum();
            let column: usize = text
                .get(line..)
                .unwrap_or_default()
                .chars()
                .take((location.column() as usize).saturating_sub(1))
                .map(char::len_utf8)
                .sum();
            Some(span_of(location)).filter(|span| span.end > 0).unwrap_or(line + column..line + column)
        });
        match error {
            Error::SerdeUnknownField { field, expected, .. }
                if field.starts_with("require_") && expected.contains(&"policy") =>
            {
                Self::new(&span, format!("unknown key `{field}`")).help("move it under `policy`")
            }
            Error::SerdeUnknownField { field, expected, .. } => {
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
            _ => {
                let message = error.render_with_formatter(&serde_saphyr::UserMessageFormatter);
                let message =
                    message.rsplit_once(" at line ").map_or(message.as_str(), |(message, _)| message);
                match message.contains("expected mapping") {
                    true => Self::new(&span, "expected a mapping")
                        .help("write it as `{key: value}`, as in `amount: {max: 100}`"),
                    false if message.contains("expected sequence") => Self::new(&span, "expected a list")
                        .help("write it as `[first, second]`, or `[]` for none"),
                    false if message.contains("invalid u") => {
                        Self::new(&span, "expected a whole number of 0 or more")
                    }
                    false if text.get(span.start..).is_some_and(|rest| rest.starts_with('*')) => {
                        Self::new(&span, message).help("quote a value that starts with `*`")
                    }
                    false => Self::new(&span, message),
                }
            }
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
