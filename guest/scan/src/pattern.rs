//! Built-in regular expressions.

use std::sync::OnceLock;

use regex::bytes::{Regex, RegexBuilder};

/// What `~` stands for in a pattern: whatever may come between two words, or nothing.
const GAP: &str = r"[\s_*`~+.,-]*";

/// Compiled on first use: most traffic needs none, and some hosts start an instance for every call.
///
/// Classes and `\b` are ASCII. Unicode ones are a hundred times slower on Chinese text, and count a
/// Han character as part of the word beside it.
#[derive(Debug)]
pub(crate) struct Pattern {
    source: &'static str,
    compiled: OnceLock<Option<Regex>>,
}

impl Pattern {
    pub const fn new(source: &'static str) -> Self {
        Self { source, compiled: OnceLock::new() }
    }

    /// `None` only for a mistake in the source, which the tests of each pattern rule out.
    pub fn regex(&self) -> Option<&Regex> {
        self.compiled
            .get_or_init(|| RegexBuilder::new(&self.source.replace('~', GAP)).unicode(false).build().ok())
            .as_ref()
    }

    pub fn find_iter<'a>(&'a self, text: &'a str) -> impl Iterator<Item = std::ops::Range<usize>> + 'a {
        self.regex().into_iter().flat_map(|regex| regex.find_iter(text.as_bytes())).map(|found| found.range())
    }

    pub fn find_at(&self, text: &str, from: usize) -> Option<std::ops::Range<usize>> {
        self.regex()?.find_at(text.as_bytes(), from).map(|found| found.range())
    }

    pub fn is_match(&self, text: &str) -> bool {
        self.regex().is_some_and(|regex| regex.is_match(text.as_bytes()))
    }
}
