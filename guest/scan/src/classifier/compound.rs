//! Tells what words are that marks join, such as `lee@other.example`, `2024-05-01` or `max_size`.

use memchr::{memchr, memchr2, memrchr};

// Each byte that a compound may have is of one of these sorts. They are bit flags.
const LOWER: u8 = 1;
const DIGIT: u8 = 2;
const DOT: u8 = 4;
const SLASH: u8 = 8;
const UNDERSCORE: u8 = 16;
const OTHER: u8 = 32;

static SORTS: [u8; 256] = {
    let mut sorts = [0; 256];
    let (mut rest, mut byte): (&mut [u8], u8) = (&mut sorts, 0);
    while let [sort, after @ ..] = rest {
        *sort = match byte {
            b'a'..=b'z' => LOWER,
            b'0'..=b'9' => DIGIT,
            b'.' => DOT,
            b'/' => SLASH,
            b'_' => UNDERSCORE,
            b'A'..=b'Z' | b'@' | b':' | b'-' | b'+' | b'?' | b'=' | b'&' | b'%' | b'#' | b'~' => OTHER,
            _ => 0,
        };
        (rest, byte) = (after, byte.wrapping_add(1));
    }
    sorts
};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Shape {
    Url,
    Email,
    Account,
    Number,
    Identifier,
    Words,
}

pub(super) struct Compound<'t> {
    pub bytes: &'t [u8],
    /// The sorts of byte that were seen in it, which spare most compounds any further search.
    sorts: u8,
}

impl<'t> Compound<'t> {
    /// The compound that `text` starts with, without the punctuation after it.
    pub fn starting(text: &'t [u8]) -> Self {
        let mut sorts = 0;
        let length = text.iter().position(|&byte| {
            let sort = SORTS.get(usize::from(byte)).copied().unwrap_or(0);
            sorts |= sort;
            sort == 0
        });
        let mut bytes = text.get(..length.unwrap_or(text.len())).unwrap_or_default();
        while let [rest @ .., b'.' | b':' | b'?'] = bytes {
            bytes = rest;
        }
        Self { bytes, sorts }
    }

    fn has(&self, sort: u8) -> bool {
        self.sorts & sort != 0
    }

    pub fn shape(&self) -> Shape {
        let slash = self.has(SLASH).then(|| memchr(b'/', self.bytes)).flatten();
        let (host, path) = self.bytes.split_at_checked(slash.unwrap_or(self.bytes.len())).unwrap_or_default();
        let ending = self.has(DOT).then(|| host.get(memrchr(b'.', host)? + 1..)).flatten();
        let digits = || self.bytes.iter().filter(|byte| byte.is_ascii_digit()).count();
        match ending {
            _ if matches!((host, path), ([.., b':'], [b'/', b'/', ..])) => Shape::Url,
            Some(_) if memchr(b'@', host).is_some() => Shape::Email,
            Some(
                b"com" | b"org" | b"net" | b"io" | b"tw" | b"cn" | b"co" | b"info" | b"example" | b"test"
                | b"gov" | b"edu" | b"dev" | b"app" | b"xyz",
            ) => Shape::Url,
            _ if !self.has(LOWER) && self.has(DIGIT) => {
                if digits() > 8 && memchr(b':', self.bytes).is_none() {
                    Shape::Account
                } else {
                    Shape::Number
                }
            }
            _ if self.has(UNDERSCORE) => Shape::Identifier,
            _ => Shape::Words,
        }
    }

    /// It may be base64 itself, or a URL with a payload in its path or query.
    pub fn may_hold_encoded_text(&self, shape: Shape) -> bool {
        let is_payload = |piece: &[u8]| piece.len() > 40 && memchr2(b'.', b'-', piece).is_none();
        self.bytes.get(..32).is_some_and(|start| memchr2(b'.', b':', start).is_none())
            || (shape == Shape::Url
                && self.bytes.len() > 44
                && self.bytes.split(|byte| matches!(byte, b'=' | b'/')).any(is_payload))
    }
}
