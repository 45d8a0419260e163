//! What a scan leaves for the origin rules: the suspect text of one value.
//!
//! The author of a result chooses its size and its order. If this stopped at some number of fields or bytes,
//! they could fill it with decoys and put the real instruction after them. So unlike a report it has no cap,
//! and it stays in proportion to the text that was scanned.

use serde::{Deserialize, Serialize};

/// A path can be far longer than its field, so after this many passages a long one is not kept.
/// That costs a finding the path of its source, and changes no verdict.
const PASSAGES_WITH_ANY_PATH: usize = 1000;
const SHORT_PATH_BYTES: usize = 64;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Suspicion {
    /// It reads like a request, and scores too low to be reported.
    Request,
    Flagged,
    /// It scores enough to be redacted by default.
    Blatant,
}

/// Text that a hijacked call would take its values from.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Passage {
    pub path: Box<str>,
    pub text: Box<str>,
    pub suspicion: Suspicion,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Evidence {
    pub passages: Vec<Passage>,
    /// The model saw a placeholder for some of the text.
    pub was_redacted: bool,
}

impl Evidence {
    /// Whether any of it is more than a sentence that reads like a request.
    pub fn has_injection(&self) -> bool {
        self.passages.iter().any(|passage| passage.suspicion > Suspicion::Request)
    }

    pub fn add_passage(&mut self, path: &str, text: String, suspicion: Suspicion) {
        let keeps_path = self.passages.len() < PASSAGES_WITH_ANY_PATH || path.len() <= SHORT_PATH_BYTES;
        let path = if keeps_path { path } else { "" };
        self.passages.push(Passage { path: path.into(), text: text.into(), suspicion });
    }

    pub fn is_empty(&self) -> bool {
        self.passages.is_empty() && !self.was_redacted
    }

    /// About how much memory it takes.
    pub fn bytes(&self) -> usize {
        self.passages.iter().map(|passage| 64 + passage.path.len() + passage.text.len()).sum()
    }
}
