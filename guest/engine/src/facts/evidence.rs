//! What a scan leaves for the origin rules: the suspect text of one value.
//!
//! The author of a result chooses its size and its order. If this stopped at some number of fields or bytes,
//! they could fill it with decoys and put the real instruction after them. So unlike a report it has no cap,
//! and it stays in proportion to the text that was scanned.

use std::collections::HashSet;
use std::rc::Rc;

use foldhash::fast::FixedState;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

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
    /// The hashes of the flagged fields' texts. A path would not do, since it hides some keys. A collision
    /// only makes a clean field count as flagged.
    flagged: Vec<u64>,
    /// The model saw a placeholder for some of the text.
    pub was_redacted: bool,
}

/// The flagged fields of all the parts of one result.
pub(crate) struct FlaggedFields(HashSet<u64, FixedState>);

impl FlaggedFields {
    pub fn of(parts: &[Rc<Evidence>]) -> Self {
        Self(parts.iter().flat_map(|evidence| &evidence.flagged).copied().collect())
    }

    pub fn contains(&self, field: &str) -> bool {
        !self.0.is_empty() && self.0.contains(&hash(field))
    }
}

/// Sessions store these, so the hash must be the same on every host and in every release.
fn hash(text: &str) -> u64 {
    Sha256::digest(text).first_chunk().copied().map_or(0, u64::from_le_bytes)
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

    pub fn flag(&mut self, field: &str) {
        self.flagged.push(hash(field));
    }

    pub fn is_empty(&self) -> bool {
        self.passages.is_empty() && self.flagged.is_empty()
    }

    /// About how much memory it takes.
    pub fn bytes(&self) -> usize {
        self.passages.iter().map(|passage| 64 + passage.path.len() + passage.text.len()).sum()
    }
}
