//! Google Model Armor as a second scanner.
//!
//! It takes one text a call, has a quota, and overlooks a short injection in a long text. So fields
//! are cut into pieces, the new pieces are packed into small windows, and a window that matches is
//! halved until the piece is found.

use std::collections::{BTreeMap, VecDeque};
use std::ops::Range;

use serde_json::json;
use sha2::{Digest as _, Sha256};
use toolrail_json::Value;
use toolrail_scan::fields::{Field, FieldKind};
use toolrail_scan::input::PLACEHOLDER;

use super::{Answer, MODEL_ARMOR, Need, UNREADABLE};
use crate::memo::Memo;

const PIECE_BYTES: usize = 2048;
const OVERLAP_BYTES: usize = 256;
const WINDOW_BYTES: usize = 4096;
const MAX_AT_ONCE: usize = 16;
const BACKOFF_MS: [u32; 3] = [250, 1000, 4000];

type Digest = [u8; 32];
/// Whether each recent piece matched.
pub(crate) type Remembered = Memo<Digest, bool, { 2 << 20 }>;

pub(crate) enum Opinion {
    Clean,
    /// With the cause, if other pieces of the field went unscanned.
    Matched(Vec<Range<usize>>, Option<String>),
    Unscanned(String),
    /// It has been queued: ask the service, then look again.
    Pending,
}

#[derive(Debug)]
struct Window {
    /// Positions in `pieces`.
    pieces: Range<usize>,
    retries: usize,
    /// The position in `halved` of the window that this is half of.
    half_of: Option<usize>,
}

/// The questions and answers for one body.
#[derive(Debug, Default)]
pub(crate) struct Screening {
    /// `None` while a piece waits for its answer.
    answers: BTreeMap<Digest, Option<Result<bool, String>>>,
    pieces: Vec<(Digest, String)>,
    packed: usize,
    queue: VecDeque<Window>,
    asked: Vec<Window>,
    /// Windows that matched, and how many of their halves were clean.
    halved: Vec<(Range<usize>, u8)>,
}

fn cut(text: &str) -> impl Iterator<Item = Range<usize>> {
    let piece = |start: usize| start..text.floor_char_boundary(start + PIECE_BYTES);
    std::iter::successors(Some(piece(0)), move |last| {
        (last.end < text.len()).then(|| piece(text.floor_char_boundary(last.end - OVERLAP_BYTES)))
    })
}

impl Screening {
    pub fn opinion(&mut self, field: &Field<'_>, remembered: &mut Remembered) -> Opinion {
        let is_name = field.kind != FieldKind::Text
            && field.text.len() < 32
            && field.text.is_ascii()
            && !field.text.contains(' ');
        if is_name || field.text.trim().is_empty() || field.text == PLACEHOLDER {
            return Opinion::Clean;
        }
        let (mut matched, mut otherwise) = (Vec::<Range<usize>>::new(), None);
        for range in cut(field.text) {
            let piece = field.text.get(range.clone()).unwrap_or_default();
            let digest = Sha256::digest(piece).into();
            let answer = self.answers.entry(digest).or_insert_with(|| {
                let known = remembered.get(digest).map(|matched| Ok(*matched));
                self.pieces.extend(known.is_none().then(|| (digest, piece.to_owned())));
                known
            });
            match (answer, matched.last_mut()) {
                (Some(Ok(false)), _) => {}
                (Some(Ok(true)), Some(last)) if last.end >= range.start => last.end = range.end,
                (Some(Ok(true)), _) => matched.push(range),
                (Some(Err(cause)), _) => otherwise = Some(Opinion::Unscanned(cause.clone())),
                (None, _) => otherwise = Some(Opinion::Pending),
            }
        }
        match otherwise {
            Some(Opinion::Pending) => Opinion::Pending,
            Some(Opinion::Unscanned(cause)) if !matched.is_empty() => Opinion::Matched(matched, Some(cause)),
            _ if !matched.is_empty() => Opinion::Matched(matched, None),
            otherwise => otherwise.unwrap_or(Opinion::Clean),
        }
    }

    /// The next round of questions; none once every piece has its answer.
    pub fn needs(&mut self, timeout_ms: u32) -> Vec<Need> {
        while let Some(rest) = self.pieces.get(self.packed..).filter(|rest| !rest.is_empty()) {
            let mut bytes = 0;
            let fits = |(_, text): &&(Digest, String)| {
                bytes += text.len() + 2;
                bytes <= WINDOW_BYTES
            };
            let end = self.packed + rest.iter().take_while(fits).count().max(1);
            self.queue.push_back(Window { pieces: self.packed..end, retries: 0, half_of: None });
            self.packed = end;
        }
        self.asked = self.queue.drain(..self.queue.len().min(MAX_AT_ONCE)).collect();
        let need = |(index, window): (usize, &Window)| {
            let texts: Vec<_> = self
                .pieces
                .get(window.pieces.clone())
                .unwrap_or_default()
                .iter()
                .map(|(_, text)| text.as_str())
                .collect();
            let body = json!({"userPromptData": {"text": texts.join("\n\n")}}).to_string();
            let delay_ms = BACKOFF_MS.get(window.retries.wrapping_sub(1)).copied().unwrap_or(0);
            Need {
                delay_ms,
                ..Need::new(index, MODEL_ARMOR, ":sanitizeUserPrompt".to_owned(), body, timeout_ms)
            }
        };
        self.asked.iter().enumerate().map(need).collect()
    }

    pub fn hear(&mut self, answers: &[Answer], timeout_ms: u32, remembered: &mut Remembered) {
        for (index, window) in std::mem::take(&mut self.asked).into_iter().enumerate() {
            let answer = Answer::to(index, answers);
            if answer.status == Some(429) && window.retries < BACKOFF_MS.len() {
                self.queue.push_front(Window { retries: window.retries + 1, ..window });
                continue;
            }
            let Range { start, end } = window.pieces;
            match answer.json(timeout_ms).and_then(read) {
                Ok(true) if end - start > 1 => {
                    let (middle, half_of) = (start.midpoint(end), Some(self.halved.len()));
                    self.halved.push((start..end, 0));
                    self.queue.extend([start..middle, middle..end].map(|pieces| Window {
                        pieces,
                        retries: 0,
                        half_of,
                    }));
                }
                Ok(matched) => {
                    self.settle(start..end, &Ok(matched), remembered);
                    // Neither half matches alone, so the match spans both.
                    if let Some((whole, clean)) =
                        window.half_of.and_then(|at| self.halved.get_mut(at)).filter(|_| !matched)
                    {
                        *clean += 1;
                        let whole = if *clean == 2 { whole.clone() } else { 0..0 };
                        self.settle(whole, &Ok(true), remembered);
                    }
                }
                // Part of this is known to match, and nothing says which.
                Err(_) if window.half_of.is_some() => self.settle_for_now(start..end, &Ok(true)),
                Err(cause) => {
                    self.settle_for_now(start..end, &Err(cause.clone()));
                    // A service that is down would cost a timeout for every round. One that refused this
                    // window's text must still see the others, or that text would switch it off.
                    if !matches!(answer.status, Some(200..=299 | 400 | 413 | 422)) {
                        for waiting in std::mem::take(&mut self.queue) {
                            self.settle_for_now(
                                waiting.pieces,
                                &waiting.half_of.map(|_| true).ok_or_else(|| cause.clone()),
                            );
                        }
                    }
                }
            }
        }
    }

    fn settle(&mut self, pieces: Range<usize>, answer: &Result<bool, String>, remembered: &mut Remembered) {
        self.pieces
            .get(pieces.clone())
            .into_iter()
            .flatten()
            .for_each(|(digest, _)| remembered.insert(*digest, *answer == Ok(true), 0));
        self.settle_for_now(pieces, answer);
    }

    fn settle_for_now(&mut self, pieces: Range<usize>, answer: &Result<bool, String>) {
        self.answers.extend(
            self.pieces.get(pieces).into_iter().flatten().map(|(digest, _)| (*digest, Some(answer.clone()))),
        );
    }
}

/// Whether the text matched. Enums come as names or as numbers.
fn read(reply: Value<'_>) -> Result<bool, String> {
    let fields = reply
        .get("sanitizationResult")
        .and_then(|result| result.pick(["filterMatchState", "invocationResult", "filterResults"]));
    let [matched, invocation, filters] = fields.map_err(|_| UNREADABLE)?;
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
            Err("skipped a filter".to_owned())
        }
        _ => Err(UNREADABLE.to_owned()),
    }
}
