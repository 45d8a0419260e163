//! The regular expression of `matches`, which is compiled at load.

use std::sync::Arc;

use cel::ExecutionError;
use regex::{Regex, RegexBuilder};
use regex_syntax::hir::{Hir, HirKind};

use super::budget::{STEP, spend};
use super::json::own_value;

#[derive(Debug, Clone)]
pub(super) struct Pattern {
    regex: Arc<Regex>,
    /// How many places in it a search may have to follow at once.
    width: usize,
}

own_value!(Pattern "pattern" {});

fn width(pattern: &Hir) -> usize {
    match pattern.kind() {
        HirKind::Literal(literal) => literal.0.len(),
        HirKind::Repetition(repeated) => {
            width(&repeated.sub).saturating_mul(repeated.max.unwrap_or(repeated.min).max(1) as usize)
        }
        other => other.subs().iter().map(width).fold(0, usize::saturating_add).max(1),
    }
}

/// CEL's patterns are RE2's, to which a Chinese character is no part of a word, and a full-width digit no digit.
fn with_ascii_classes(pattern: &str) -> String {
    let (mut written, mut characters) = (String::new(), pattern.chars());
    while let Some(character) = characters.next() {
        let escaped = if character == '\\' { characters.next() } else { None };
        match escaped {
            Some('b') => written.push_str(r"(?-u:\b)"),
            Some('B') => written.push_str(r"(?-u:\B)"),
            Some('d') => written.push_str("[[:digit:]]"),
            Some('D') => written.push_str("[[:^digit:]]"),
            Some('s') => written.push_str("[[:space:]]"),
            Some('S') => written.push_str("[[:^space:]]"),
            Some('w') => written.push_str("[[:word:]]"),
            Some('W') => written.push_str("[[:^word:]]"),
            other => written.extend([character].into_iter().chain(other)),
        }
    }
    written
}

impl Pattern {
    /// The error is the last line of the library's.
    pub fn new(text: &str) -> Result<Self, String> {
        let last_line =
            |cause: String| cause.lines().last().unwrap_or_default().trim_start_matches("error: ").to_owned();
        let text = &with_ascii_classes(text);
        let parsed = regex_syntax::parse(text).map_err(|cause| last_line(cause.to_string()))?;
        let regex = RegexBuilder::new(text)
            .size_limit(2 << 20)
            .build()
            .map_err(|cause| last_line(cause.to_string()))?;
        Ok(Self { regex: Arc::new(regex), width: width(&parsed) })
    }

    pub fn is_found_in(&self, text: &str) -> Result<bool, ExecutionError> {
        spend(text.len().saturating_mul(self.width).saturating_add(STEP))?;
        Ok(self.regex.is_match(text))
    }
}
