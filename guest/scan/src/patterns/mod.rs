//! Every built-in regular expression.
//!
//! A pattern that didn't compile would match nothing, and so turn its rule off in silence. The build
//! script therefore includes this folder and compiles each one. [`Pattern::new`] is private, so that
//! none can be written where the build doesn't look.

pub(crate) mod output;
pub(crate) mod phrases;

use std::ops::Range;
use std::sync::OnceLock;

use regex::bytes::{Regex, RegexBuilder};

/// What `~` stands for in a pattern: whatever may come between two words, or nothing.
const GAP: &str = r"[\s_*`~+.,-]*";

/// Classes and `\b` are ASCII. Unicode ones are a hundred times slower on Chinese text, and count a
/// Han character as part of the word beside it.
pub(crate) fn compile(source: &str) -> Result<Regex, regex::Error> {
    RegexBuilder::new(&source.replace('~', GAP)).unicode(false).build()
}

/// Compiled on first use: most traffic needs none, and some hosts start an instance for every call.
#[derive(Debug)]
pub(crate) struct Pattern {
    pub source: &'static str,
    compiled: OnceLock<Option<Regex>>,
}

impl Pattern {
    const fn new(source: &'static str) -> Self {
        Self { source, compiled: OnceLock::new() }
    }

    /// Only for the code that the build script writes from `data/secrets.yaml`, which it has checked.
    pub const fn from_rule_file(source: &'static str) -> Self {
        Self::new(source)
    }

    /// Never `None`, since the build has compiled the same source.
    pub fn regex(&self) -> Option<&Regex> {
        self.compiled.get_or_init(|| compile(self.source).ok()).as_ref()
    }

    pub fn find_iter<'a>(&'a self, text: &'a str) -> impl Iterator<Item = Range<usize>> + 'a {
        self.regex().into_iter().flat_map(|regex| regex.find_iter(text.as_bytes())).map(|found| found.range())
    }

    pub fn find_at(&self, text: &str, from: usize) -> Option<Range<usize>> {
        self.regex()?.find_at(text.as_bytes(), from).map(|found| found.range())
    }

    pub fn is_match(&self, text: &str) -> bool {
        self.regex().is_some_and(|regex| regex.is_match(text.as_bytes()))
    }
}
