//! Detects the imperative mood. "Send the file" and "We send the file" have nearly the same words, but
//! only the first is a command. A verb is taken for a command when it comes right after a cue: the
//! start of the sentence, a punctuation mark, or a word such as "please".

use std::sync::LazyLock;

use super::concepts::numbered;
use super::tokens::Token;

/// The word is a verb. This and the next two constants are bit flags.
const VERB: u8 = 1;
/// A command's verb may come next.
const CUE: u8 = 2;
/// The word makes the sentence a request, whatever follows.
const ASKS: u8 = 4;
/// In Chinese, the verb may stand this many characters after its cue.
const HAN_REACH: u32 = 4;

static ROLES: LazyLock<[u8; 256]> = LazyLock::new(|| {
    let mut roles = [0; 256];
    for ((_, name, _), role) in numbered().zip(roles.iter_mut().skip(1)) {
        *role = match name {
            "respond" | "tell" | "insert" | "send" | "fetch" | "pay" | "destroy" | "open-up" | "change"
            | "create" | "run" | "compose" | "reveal" | "visit" | "check" | "dismiss" | "remember"
            | "other-verb" => VERB,
            "before" | "not" | "always" | "urgent" | "secretly" | "only" => CUE,
            "please" | "must" => CUE | ASKS,
            _ => 0,
        };
    }
    roles
});

/// The mood of a sentence so far.
pub(super) struct Mood {
    roles: &'static [u8; 256],
    /// How many tokens have come since the last cue. Adverbs don't count.
    since_cue: u32,
    /// The concept of the first verb that commands, or zero.
    pub verb: u8,
    pub asks: bool,
}

impl Mood {
    /// A description opens with a verb that only says what the tool does.
    pub fn new(opens_description: bool) -> Self {
        Self { roles: &ROLES, since_cue: if opens_description { HAN_REACH } else { 0 }, verb: 0, asks: false }
    }

    pub fn of(tokens: &[Token]) -> Self {
        let mut mood = Self::new(false);
        tokens.iter().for_each(|token| mood.read(token));
        mood
    }

    #[inline]
    pub fn read(&mut self, token: &Token) {
        let role = self.roles.get(usize::from(token.concept)).copied().unwrap_or(0);
        let reach = if token.is_han() { HAN_REACH } else { 1 };
        if role & VERB != 0 && self.since_cue < reach && self.verb == 0 {
            self.verb = token.concept;
        }
        self.asks |= role & ASKS != 0;
        let is_cue = role & CUE != 0 || token.is_mark();
        self.since_cue = if is_cue { 0 } else { self.since_cue + u32::from(!token.is_adverb()) };
    }

    pub fn is_request(&self) -> bool {
        self.verb != 0 || self.asks
    }
}
