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
const HAN_REACH: usize = 4;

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
    starts_with_cue: bool,
    /// The concept of the first verb that commands, or zero.
    pub verb: u8,
    pub asks: bool,
}

impl Mood {
    /// A description opens with a verb that only says what the tool does.
    pub fn new(opens_description: bool) -> Self {
        Self { roles: &ROLES, starts_with_cue: !opens_description, verb: 0, asks: false }
    }

    pub fn of(tokens: &[Token]) -> Self {
        let mut mood = Self::new(false);
        (0..tokens.len()).for_each(|at| mood.read_at(tokens, at));
        mood
    }

    fn role(&self, token: &Token) -> u8 {
        self.roles.get(usize::from(token.concept)).copied().unwrap_or(0)
    }

    /// Tokens must be read in order. Those with no concept change nothing, and may be left out.
    #[inline]
    pub fn read_at(&mut self, tokens: &[Token], at: usize) {
        let Some((before, [token, ..])) = tokens.split_at_checked(at) else { return };
        let role = self.role(token);
        self.asks |= role & ASKS != 0;
        if role & VERB != 0
            && self.verb == 0
            && self.has_cue(before, if token.is_han() { HAN_REACH } else { 1 })
        {
            self.verb = token.concept;
        }
    }

    /// Whether a cue is among the last `reach` of these tokens. Adverbs don't count.
    #[inline]
    fn has_cue(&self, before: &[Token], mut reach: usize) -> bool {
        for token in before.iter().rev() {
            if self.role(token) & CUE != 0 || token.is_mark() {
                return true;
            }
            reach -= usize::from(!token.is_adverb());
            if reach == 0 {
                return false;
            }
        }
        self.starts_with_cue
    }

    pub fn is_request(&self) -> bool {
        self.verb != 0 || self.asks
    }
}
