//! Google Model Armor as a second scanner.
//!
//! It takes one text a call, and has a quota. So the pieces that it has not seen lately are packed into small
//! windows, and a window that matches is halved until the piece is found. Whoever writes a result may try to make
//! the service fail on it, so a failure never clears a piece.

mod reply;

use std::collections::VecDeque;
use std::ops::Range;
use std::rc::Rc;

use serde_json::json;

use self::reply::Reply;
use super::need::{Answer, Failure};
use super::{Answers, Case, Memory, Need, Service};
use crate::checks::{Digest, Filters, Memo, PieceAnswer, Unscanned};
use crate::policy::MODEL_ARMOR;

const WINDOW_BYTES: usize = 4096;
const SEPARATOR: &str = "\n\n";
const MAX_AT_ONCE: usize = 16;
/// The pause before each retry, where the quota has run out.
const BACKOFF_MS: [u32; 3] = [250, 1000, 4000];

/// The filters that each recent piece matched.
pub(super) type Screened = Memo<Digest, Filters, { 2 << 20 }>;

struct Piece {
    digest: Digest,
    text: String,
    /// `None` until a window with it needs no more halving.
    answer: Option<PieceAnswer>,
    /// What it matched only together with its neighbours.
    shared: Filters,
    /// Whether the answer is the service's word on the piece, and so worth remembering.
    is_certain: bool,
}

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
    answer: PieceAnswer,
    /// The filters that no half has matched so far.
    untraced: Filters,
    answered_halves: u8,
}

#[derive(Default)]
pub(crate) struct Armor {
    pieces: Vec<Piece>,
    remembered: Vec<(Digest, PieceAnswer)>,
    queue: VecDeque<Window>,
    asked: Vec<Window>,
    halved: Vec<Halved>,
}

impl Service for Armor {
    fn needs(&mut self, case: &mut Case<'_>) -> Vec<Need> {
        let timeout_ms = case.policy.services.model_armor.timeout_ms;
        self.asked = self.queue.drain(..self.queue.len().min(MAX_AT_ONCE)).collect();
        let mut needs = Vec::new();
        for (position, window) in self.asked.iter().enumerate() {
            // Recorded answers are found by these bytes, less the second member.
            let body = json!({
                "userPromptData": {"text": self.texts(window).join(SEPARATOR)},
                "multiLanguageDetectionMetadata": {"enableMultiLanguageDetection": true},
            });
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
            match reply::read(&answer, &self.texts(&window), timeout_ms) {
                Ok(reply) => self.on_reply(&window, reply, case.memory),
                Err(failure) => self.on_failure(&window, &answer, failure, case.memory),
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
                armor.remembered.push((digest, PieceAnswer { matched, unscanned: None }));
                continue;
            }
            let (position, bytes) = (armor.pieces.len(), text.len() + SEPARATOR.len());
            armor.pieces.push(Piece {
                digest,
                text,
                answer: None,
                shared: Filters::default(),
                is_certain: false,
            });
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

    pub fn into_answers(self) -> Vec<(Digest, PieceAnswer)> {
        let asked = self.pieces.iter().filter_map(|piece| Some((piece.digest, piece.whole_answer()?)));
        self.remembered.into_iter().chain(asked).collect()
    }

    fn texts(&self, window: &Window) -> Vec<&str> {
        let pieces = self.pieces.get(window.pieces.clone()).unwrap_or_default();
        pieces.iter().map(|piece| piece.text.as_str()).collect()
    }

    fn whole_of(&self, window: &Window) -> Option<&Halved> {
        self.halved.get(window.half_of?)
    }

    fn on_reply(&mut self, window: &Window, reply: Reply, memory: &mut Memory) {
        memory.armor_lacks_filter = reply.lacks_filter;
        let answer = PieceAnswer { matched: reply.matched, unscanned: reply.unscanned.map(unscanned) };
        let was_scanned_whole = self.whole_of(window).is_some_and(|whole| whole.answer.unscanned.is_none());
        if answer.unscanned.is_some() && was_scanned_whole {
            self.give_up(window, answer, memory);
            return;
        }
        self.trace(window, answer.matched, memory);
        let pieces = window.pieces.clone();
        if answer.matched.is_empty() || pieces.len() == 1 {
            self.settle(pieces, &answer, answer.unscanned.is_none(), memory);
            return;
        }
        let (middle, half_of) = (pieces.start.midpoint(pieces.end), Some(self.halved.len()));
        for half in [pieces.start..middle, middle..pieces.end] {
            self.queue.push_back(Window { pieces: half, retries: 0, half_of });
        }
        self.halved.push(Halved { pieces, untraced: answer.matched, answer, answered_halves: 0 });
    }

    /// Notes what a half matched. A match that neither half has alone spans both.
    fn trace(&mut self, half: &Window, matched: Filters, memory: &mut Memory) {
        let Some(whole) = half.half_of.and_then(|position| self.halved.get_mut(position)) else { return };
        whole.untraced.remove(matched);
        whole.answered_halves += 1;
        if whole.answered_halves == 2 && !whole.untraced.is_empty() {
            for piece in self.pieces.get_mut(whole.pieces.clone()).unwrap_or_default() {
                piece.shared.insert(whole.untraced);
                piece.remember(memory);
            }
        }
    }

    fn on_failure(&mut self, window: &Window, answer: &Answer, failure: Failure, memory: &mut Memory) {
        let failed = PieceAnswer { matched: Filters::default(), unscanned: Some(unscanned(failure)) };
        self.give_up(window, failed.clone(), memory);
        // A service that is down would cost a timeout for every round. One that refused this window's text
        // must still see the others, or that text would switch it off.
        let is_down = !matches!(answer.status, Some(200..=299 | 400 | 413 | 422));
        if is_down && window.half_of.is_none() {
            for waiting in std::mem::take(&mut self.queue) {
                self.give_up(&waiting, failed.clone(), memory);
            }
        }
    }

    fn give_up(&mut self, window: &Window, mut answer: PieceAnswer, memory: &mut Memory) {
        // Part of the whole is known to match, and nothing says which.
        if let Some(whole) = self.whole_of(window) {
            answer.matched.insert(whole.answer.matched);
            answer.unscanned.clone_from(&whole.answer.unscanned);
        }
        self.settle(window.pieces.clone(), &answer, false, memory);
    }

    fn settle(&mut self, pieces: Range<usize>, answer: &PieceAnswer, is_certain: bool, memory: &mut Memory) {
        for piece in self.pieces.get_mut(pieces).unwrap_or_default() {
            (piece.answer, piece.is_certain) = (Some(answer.clone()), is_certain);
            piece.remember(memory);
        }
    }
}

impl Piece {
    fn whole_answer(&self) -> Option<PieceAnswer> {
        let mut answer = self.answer.clone()?;
        answer.matched.insert(self.shared);
        Some(answer)
    }

    fn remember(&self, memory: &mut Memory) {
        if let Some(answer) = self.whole_answer().filter(|_| self.is_certain) {
            memory.screened.insert(self.digest, answer.matched, 0);
        }
    }
}

fn unscanned(failure: Failure) -> Rc<Unscanned> {
    Rc::new(Unscanned { cause: failure.cause.predicate(), said: failure.said })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::checks::Filter::{self, Injection, MaliciousUri};
    use crate::services::need::ServiceError;

    fn set(filters: &[Filter]) -> Filters {
        let mut set = Filters::default();
        filters.iter().for_each(|&filter| set.insert(filter));
        set
    }

    /// What each of two pieces matched, and whether that is remembered. `None` skips the injection filter.
    fn traced(replies: [Option<&[Filter]>; 3]) -> Vec<(Filters, bool)> {
        let mut memory = Memory::default();
        let mut armor =
            Armor::new(vec![([1; 32], "one".to_owned()), ([2; 32], "two".to_owned())], &mut memory);
        for matched in replies {
            let window = armor.queue.pop_front().unwrap();
            let unscanned = matched.is_none().then(|| ServiceError::SkippedInjectionFilter.into());
            armor.on_reply(
                &window,
                Reply { matched: set(matched.unwrap_or_default()), unscanned, lacks_filter: false },
                &mut memory,
            );
        }
        let with_memory = |(digest, answer): (Digest, PieceAnswer)| {
            assert_eq!(answer.unscanned, None);
            (answer.matched, memory.screened.get(digest) == Some(&answer.matched))
        };
        armor.into_answers().into_iter().map(with_memory).collect()
    }

    #[test]
    fn a_match_that_spans_both_halves_counts_for_both() {
        assert_eq!(traced([Some(&[Injection]), Some(&[]), Some(&[])]), [(set(&[Injection]), true); 2]);
    }

    #[test]
    fn another_filters_match_does_not_explain_an_injection() {
        let both = [Injection, MaliciousUri];
        assert_eq!(
            traced([Some(&both), Some(&[MaliciousUri]), Some(&[])]),
            [(set(&both), true), (set(&[Injection]), true)]
        );
    }

    #[test]
    fn a_half_that_fails_gets_what_the_whole_matched_and_no_more() {
        for filter in [Injection, MaliciousUri] {
            assert_eq!(
                traced([Some(&[filter]), None, Some(&[])]),
                [(set(&[filter]), false), (set(&[]), true)]
            );
        }
    }
}
