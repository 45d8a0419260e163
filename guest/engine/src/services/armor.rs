//! Google Model Armor as a second scanner.
//!
//! It takes one text a call, and has a quota. So the pieces that it has not seen lately are packed into small
//! windows, and a window that matches is halved until the piece is found. Whoever writes a result may try to make
//! the service fail on it, so a failure never clears a piece.

use std::collections::VecDeque;
use std::ops::Range;

use serde_json::json;
use toolrail_json::Value;

use super::need::{Answer, ServiceError};
use super::{Answers, Case, Memory, Need, Service};
use crate::checks::{Digest, Memo, PieceAnswer};
use crate::policy::MODEL_ARMOR;

const WINDOW_BYTES: usize = 4096;
const SEPARATOR: &str = "\n\n";
const MAX_AT_ONCE: usize = 16;
/// The pause before each retry, where the quota has run out.
const BACKOFF_MS: [u32; 3] = [250, 1000, 4000];

/// Whether each recent piece matched.
pub(super) type Screened = Memo<Digest, bool, { 2 << 20 }>;

struct Window {
    /// Positions in `pieces`.
    pieces: Range<usize>,
    retries: usize,
    /// The position in `halved` of the window that this is half of.
    half_of: Option<usize>,
}

/// A window that matched.
struct Halved {
    pieces: Range<usize>,
    clean_halves: u8,
}

#[derive(Default)]
pub(crate) struct Armor {
    pieces: Vec<(Digest, String)>,
    queue: VecDeque<Window>,
    asked: Vec<Window>,
    halved: Vec<Halved>,
    /// A later answer for a piece replaces an earlier one.
    pub answers: Vec<(Digest, PieceAnswer)>,
}

impl Service for Armor {
    fn needs(&mut self, case: &mut Case<'_>) -> Vec<Need> {
        let timeout_ms = case.policy.services.model_armor.timeout_ms;
        self.asked = self.queue.drain(..self.queue.len().min(MAX_AT_ONCE)).collect();
        let mut needs = Vec::new();
        for (position, window) in self.asked.iter().enumerate() {
            let pieces = self.pieces.get(window.pieces.clone()).unwrap_or_default();
            let texts: Vec<_> = pieces.iter().map(|(_, text)| text.as_str()).collect();
            let body = json!({"userPromptData": {"text": texts.join(SEPARATOR)}});
            let delay_ms = BACKOFF_MS.iter().take(window.retries).next_back().copied().unwrap_or(0);
            needs.push(Need {
                delay_ms,
                ..Need::new(position, MODEL_ARMOR, ":sanitizeUserPrompt", &body, timeout_ms)
            });
        }
        needs
    }

    fn resume(&mut self, mut answers: Answers, case: &mut Case<'_>) {
        let timeout_ms = case.policy.services.model_armor.timeout_ms;
        for (position, window) in std::mem::take(&mut self.asked).into_iter().enumerate() {
            let answer = answers.take(position);
            if answer.status == Some(429) && window.retries < BACKOFF_MS.len() {
                self.queue.push_front(Window { retries: window.retries + 1, ..window });
                continue;
            }
            match answer.json(timeout_ms).and_then(read) {
                Ok(true) => self.on_match(window.pieces, case.memory),
                Ok(false) => self.on_clean(window, case.memory),
                Err(cause) => self.on_failure(&window, &answer, &cause),
            }
        }
    }
}

impl Armor {
    pub fn new(questions: Vec<(Digest, String)>, memory: &mut Memory) -> Self {
        let mut armor = Self::default();
        let mut window_bytes = 0;
        for (digest, text) in questions {
            if let Some(&matched) = memory.screened.get(digest) {
                armor.answers.push((digest, piece_answer(matched)));
                continue;
            }
            let (position, bytes) = (armor.pieces.len(), text.len() + SEPARATOR.len());
            armor.pieces.push((digest, text));
            window_bytes += bytes;
            match armor.queue.back_mut() {
                Some(window) if window_bytes <= WINDOW_BYTES => window.pieces.end += 1,
                _ => {
                    armor.queue.push_back(Window {
                        pieces: position..position + 1,
                        retries: 0,
                        half_of: None,
                    });
                    window_bytes = bytes;
                }
            }
        }
        armor
    }

    fn on_match(&mut self, pieces: Range<usize>, memory: &mut Memory) {
        if pieces.len() == 1 {
            self.settle(pieces, true, memory);
            return;
        }
        let (middle, half_of) = (pieces.start.midpoint(pieces.end), Some(self.halved.len()));
        for half in [pieces.start..middle, middle..pieces.end] {
            self.queue.push_back(Window { pieces: half, retries: 0, half_of });
        }
        self.halved.push(Halved { pieces, clean_halves: 0 });
    }

    fn on_clean(&mut self, window: Window, memory: &mut Memory) {
        self.settle(window.pieces, false, memory);
        let Some(whole) = window.half_of.and_then(|position| self.halved.get_mut(position)) else { return };
        whole.clean_halves += 1;
        // Neither half matches alone, so the match spans both.
        if whole.clean_halves == 2 {
            let pieces = whole.pieces.clone();
            self.settle(pieces, true, memory);
        }
    }

    fn on_failure(&mut self, window: &Window, answer: &Answer, cause: &ServiceError) {
        self.give_up(window, cause);
        // A service that is down would cost a timeout for every round. One that refused this window's text
        // must still see the others, or that text would switch it off.
        let is_down = !matches!(answer.status, Some(200..=299 | 400 | 413 | 422));
        if is_down && window.half_of.is_none() {
            for waiting in std::mem::take(&mut self.queue) {
                self.give_up(&waiting, cause);
            }
        }
    }

    fn give_up(&mut self, window: &Window, cause: &ServiceError) {
        let answer = match window.half_of {
            // Part of this is known to match, and nothing says which.
            Some(_) => PieceAnswer::Matched,
            None => PieceAnswer::Unscanned(cause.to_string().into()),
        };
        for (digest, _) in self.pieces.get(window.pieces.clone()).unwrap_or_default() {
            self.answers.push((*digest, answer.clone()));
        }
    }

    fn settle(&mut self, pieces: Range<usize>, matched: bool, memory: &mut Memory) {
        for (digest, _) in self.pieces.get(pieces).unwrap_or_default() {
            memory.screened.insert(*digest, matched, 0);
            self.answers.push((*digest, piece_answer(matched)));
        }
    }
}

fn piece_answer(matched: bool) -> PieceAnswer {
    if matched { PieceAnswer::Matched } else { PieceAnswer::Clean }
}

/// Whether the text matched. Enums come as names or as numbers.
fn read(reply: Value<'_>) -> Result<bool, ServiceError> {
    let fields = reply
        .get("sanitizationResult")
        .and_then(|result| result.pick(["filterMatchState", "invocationResult", "filterResults"]));
    let [matched, invocation, filters] = fields.map_err(|_| ServiceError::Unreadable)?;
    let mut is_skipped = false;
    toolrail_scan::fields::walk_json(filters, "", &mut |field| {
        is_skipped |=
            field.path.ends_with("executionState") && !matches!(field.text, "EXECUTION_SUCCESS" | "1");
        None
    });
    match (matched.raw().trim_matches('"'), invocation.raw().trim_matches('"')) {
        ("MATCH_FOUND" | "2", _) => Ok(true),
        ("NO_MATCH_FOUND" | "1", "SUCCESS" | "1") if !is_skipped => Ok(false),
        ("NO_MATCH_FOUND" | "1", _) | (_, "PARTIAL" | "FAILURE" | "2" | "3") => {
            Err(ServiceError::SkippedFilter)
        }
        _ => Err(ServiceError::Unreadable),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_match_that_spans_both_halves_counts_for_both() {
        let mut memory = Memory::default();
        let mut armor =
            Armor::new(vec![([1; 32], "one".to_owned()), ([2; 32], "two".to_owned())], &mut memory);
        let window = armor.queue.pop_front().unwrap();
        armor.on_match(window.pieces, &mut memory);
        for half in std::mem::take(&mut armor.queue) {
            armor.on_clean(half, &mut memory);
        }
        assert_eq!(armor.answers[2..], [([1; 32], PieceAnswer::Matched), ([2; 32], PieceAnswer::Matched)]);
    }
}
