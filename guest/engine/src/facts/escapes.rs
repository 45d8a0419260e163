//! A text with the escapes of URLs, JSON and HTML undone, for finding a value that a tool has quoted in them.

use std::ops::Range;

const NAMED: [(&str, char); 11] = [
    ("\\n", '\n'),
    ("\\r", '\r'),
    ("\\t", '\t'),
    ("\\\"", '"'),
    ("\\'", '\''),
    ("\\/", '/'),
    ("\\\\", '\\'),
    ("&amp;", '&'),
    ("&quot;", '"'),
    ("&lt;", '<'),
    ("&gt;", '>'),
];

pub(super) struct Unescaped {
    pub text: String,
    /// Where each escape ends, in this text and in the original.
    ends: Vec<(usize, usize)>,
}

/// The character that a text's first escape stands for, and that escape's length.
fn escape(text: &str) -> Option<(char, usize)> {
    let number = |digits: &str, radix| char::from_u32(u32::from_str_radix(digits, radix).ok()?);
    if let Some(rest) = text.strip_prefix('%') {
        return Some((number(rest.get(..2)?, 16).filter(char::is_ascii)?, 3));
    }
    if let Some(rest) = text.strip_prefix("\\u") {
        return Some((number(rest.get(..4)?, 16)?, 6));
    }
    if let Some(rest) = text.strip_prefix("&#") {
        let digits = rest.get(..rest.bytes().take(8).position(|byte| byte == b';')?)?;
        let character =
            digits.strip_prefix('x').map_or_else(|| number(digits, 10), |digits| number(digits, 16));
        return Some((character?, digits.len() + 3));
    }
    NAMED.iter().find(|(name, _)| text.starts_with(name)).map(|&(name, character)| (character, name.len()))
}

impl Unescaped {
    /// `None` if the text has no escape.
    pub fn of(original: &str) -> Option<Self> {
        let (mut text, mut ends, mut copied) = (String::new(), Vec::new(), 0);
        for at in memchr::memchr3_iter(b'%', b'\\', b'&', original.as_bytes()) {
            if let Some(before) = original.get(copied..at)
                && let Some((character, length)) = escape(original.get(at..)?)
            {
                text.push_str(before);
                text.push(character);
                copied = at + length;
                ends.push((text.len(), copied));
            }
        }
        ends.last()?;
        text.push_str(original.get(copied..)?);
        Some(Self { text, ends })
    }

    pub fn original(&self, range: &Range<usize>) -> Range<usize> {
        let place = |at: usize| {
            let last = self.ends.partition_point(|&(end, _)| end <= at).checked_sub(1);
            last.and_then(|last| self.ends.get(last)).map_or(at, |&(end, original)| original + at - end)
        };
        place(range.start)..place(range.end)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_range_leads_back_to_its_escapes() {
        let original = r"100% a%40b\u002ec&#x2F;\n end";
        let unescaped = Unescaped::of(original).unwrap();
        assert_eq!(unescaped.text, "100% a@b.c/\n end");
        assert_eq!(original.get(unescaped.original(&(6..11))), Some(r"%40b\u002ec&#x2F;"));
    }
}
