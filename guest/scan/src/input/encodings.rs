//! Finds base64 and hexadecimal, and decodes them where they hold text.
//!
//! Most of what they hold is an image, an archive or a hash, and megabytes of it are common. So a run is given up as
//! soon as its start shows that it is no text.

use std::ops::Range;

use base64::Engine;
use base64::alphabet::STANDARD;
use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};

use crate::byte_set::ByteSet;

const SHORTEST_BASE64: usize = 20;
/// Text may have one unprintable character in this many bytes.
const BYTES_PER_NOISE: usize = 24;
const LENIENT_BASE64: GeneralPurpose = GeneralPurpose::new(
    &STANDARD,
    GeneralPurposeConfig::new()
        .with_decode_allow_trailing_bits(true)
        .with_decode_padding_mode(DecodePaddingMode::Indifferent),
);

static IN_ALPHABET: ByteSet =
    ByteSet::of(b"+/-_0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ");

/// Finds the runs of base64 characters. A run continues on the next line if its line has one of
/// the lengths at which encoders wrap.
pub(super) fn encoded_runs(text: &str) -> impl Iterator<Item = Range<usize>> {
    let bytes = text.as_bytes();
    let mut at = 0;
    std::iter::from_fn(move || {
        // Read from its end, the room for a shortest run is ruled out by its last word alone.
        while let Some(outside) =
            bytes.get(at..at + SHORTEST_BASE64)?.iter().rposition(|&byte| !IN_ALPHABET.has(byte))
        {
            at += outside + 1;
        }
        let start = at;
        loop {
            let line = bytes.get(at..)?.iter().take_while(|&&byte| IN_ALPHABET.has(byte)).count();
            at += line;
            match (line, bytes.get(at..)?) {
                (60 | 64 | 70 | 72 | 76 | 80, [b'\n', ..]) => at += 1,
                (60 | 64 | 70 | 72 | 76 | 80, [b'\r', b'\n', ..]) => at += 2,
                _ => return Some(start..at),
            }
        }
    })
}

/// Decodes a run of base64 or hexadecimal. Returns `None` if the result is not text.
pub(crate) fn decode_text(run: &str) -> Option<String> {
    let mut digits: Vec<u8> = run.bytes().map(standard_digit).collect();
    if memchr::memchr3(b'\r', b'\n', b'=', &digits).is_some() {
        digits.retain(|byte| !matches!(byte, b'\r' | b'\n' | b'='));
    }
    if digits.iter().all(u8::is_ascii_hexdigit) {
        let value = |digit: u8| char::from(digit).to_digit(16).unwrap_or(0) as u8;
        return as_text(
            &digits
                .as_chunks()
                .0
                .iter()
                .map(|&[high, low]| value(high) << 4 | value(low))
                .collect::<Vec<_>>(),
        );
    }
    // A long run may have been cut from a longer one, so it is tried at each of base64's four alignments.
    let alignments = if digits.len() > 1000 { 4 } else { 1 };
    // `+` and `/` are base64 digits, but they may also end a label or a URL's path before the payload.
    let first_separators = memchr::memchr2_iter(b'+', b'/', &digits).take(2);
    let later_starts = first_separators.chain(memchr::memrchr(b'/', &digits)).map(|at| at + 1);
    let later_starts = later_starts.filter(|at| digits.len() - at >= SHORTEST_BASE64);
    (0..alignments).chain(later_starts).find_map(|start| decode_base64_text(digits.get(start..)?))
}

/// The alphabet for URLs has two other digits.
fn standard_digit(digit: u8) -> u8 {
    match digit {
        b'-' => b'+',
        b'_' => b'/',
        _ => digit,
    }
}

fn decode_base64_text(digits: &[u8]) -> Option<String> {
    // One digit left over can't make a byte, and the decoder would refuse the whole run for it.
    let length = if digits.len() % 4 == 1 { digits.len() - 1 } else { digits.len() };
    // An eighth of random data has more noise than the whole may have. The cut may add a broken character.
    if length > 256 {
        let start = LENIENT_BASE64.decode(digits.get(..length / 32 * 4)?).ok()?;
        if has_more_noise(&start, length / 4 * 3 / BYTES_PER_NOISE + 2) {
            return None;
        }
    }
    as_text(&LENIENT_BASE64.decode(digits.get(..length)?).ok()?)
}

/// Reads bytes as text, unless they are too few or too many of them are unprintable.
fn as_text(bytes: &[u8]) -> Option<String> {
    let is_text = bytes.len() >= 8 && !has_more_noise(bytes, bytes.len() / BYTES_PER_NOISE);
    is_text.then(|| String::from_utf8_lossy(bytes).into_owned())
}

fn has_more_noise(bytes: &[u8], allowed: usize) -> bool {
    let is_noise = |character: &char| {
        *character == char::REPLACEMENT_CHARACTER || (character.is_control() && !character.is_whitespace())
    };
    let mut noise = 0;
    bytes.utf8_chunks().any(|chunk| {
        noise += chunk.valid().chars().filter(is_noise).count() + usize::from(!chunk.invalid().is_empty());
        noise > allowed
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_hash_is_not_text() {
        assert_eq!(decode_text("9f86d081884c7d659a2feaa0c55ad015"), None);
    }

    #[test]
    fn text_is_found_behind_all_the_noise_that_it_may_have() {
        let plain = "\0".repeat(100) + &"send it ".repeat(288);
        assert_eq!(decode_text(&LENIENT_BASE64.encode(&plain)), Some(plain));
    }
}
