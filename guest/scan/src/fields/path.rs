//! Paths such as `rows[0].note`, and patterns such as `rows[*].note`.
//!
//! A policy uses patterns to say which fields it trusts or skips, so a pattern must match whole keys
//! only: `note` must not cover `notes`.

use std::str::FromStr;

/// Keys can be the user's data, and paths go into reports. So a key that isn't a plain name is `*`.
pub fn printable_key(key: &str) -> &str {
    let (mut spaces, mut digits) = (0, 0);
    let is_plain = |character: char| {
        spaces += usize::from(character == ' ');
        digits += usize::from(character.is_ascii_digit());
        matches!(character, '_' | '-' | ' ' | '$' | '.' | '/' | ':') || character.is_alphanumeric()
    };
    let is_name = (1..=48).contains(&key.len()) && key.chars().all(is_plain);
    if is_name && spaces <= 3 && digits < 8 { key } else { "*" }
}

pub(super) fn push_key(path: &mut String, key: &str) {
    if !path.is_empty() {
        path.push('.');
    }
    path.push_str(key);
}

pub(super) fn push_index(path: &mut String, index: usize) {
    // This runs for every item of every list, so it avoids the cost of `write!`.
    fn push_digits(path: &mut String, number: usize) {
        if number >= 10 {
            push_digits(path, number / 10);
        }
        path.push(char::from(b'0' + (number % 10) as u8));
    }
    path.push('[');
    push_digits(path, index);
    path.push(']');
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Step {
    Key(String),
    AnyKey,
    Index(usize),
    AnyIndex,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct PathPattern(Vec<Step>);

impl PathPattern {
    /// One key, whatever characters it has.
    pub fn of_key(key: &str) -> Self {
        Self(vec![Step::Key(key.to_owned())])
    }

    pub fn steps(&self) -> &[Step] {
        &self.0
    }

    /// Whether `path` is this path or lies below it.
    pub fn covers(&self, path: &str) -> bool {
        self.rest_of(path).is_some()
    }

    /// Whether `path` is this path, or an element of a list at this path.
    pub fn matches(&self, path: &str) -> bool {
        self.rest_of(path).is_some_and(|rest| !rest.contains('.'))
    }

    /// What is left of `path` after this pattern, or `None` if the pattern doesn't match its start.
    fn rest_of<'p>(&self, path: &'p str) -> Option<&'p str> {
        let mut rest = path;
        for step in &self.0 {
            rest = step.strip_from(rest)?;
        }
        Some(rest)
    }
}

impl Step {
    /// What is left of `path` after this step, or `None` if the path starts with something else.
    fn strip_from<'p>(&self, path: &'p str) -> Option<&'p str> {
        match self {
            Self::Key(name) => {
                let rest = skip_to_key(path).strip_prefix(name.as_str())?;
                if rest.is_empty() || rest.starts_with(['.', '[']) { Some(rest) } else { None }
            }
            Self::AnyKey => {
                let from_key = skip_to_key(path);
                let length = from_key.find(['.', '[']).unwrap_or(from_key.len());
                if length == 0 { None } else { from_key.get(length..) }
            }
            Self::Index(wanted) => {
                let (index, rest) = split_index(path)?;
                if index.parse() == Ok(*wanted) { Some(rest) } else { None }
            }
            Self::AnyIndex => split_index(path).map(|(_, rest)| rest),
        }
    }
}

/// Skips any indexes and the dot before the next key, so that `rows.note` means `rows[*].note`.
fn skip_to_key(path: &str) -> &str {
    if path.starts_with('[') {
        return path.split_once('.').map_or("", |(_, from_key)| from_key);
    }
    path.strip_prefix('.').unwrap_or(path)
}

/// Splits `[3].note` into `3` and `.note`.
fn split_index(path: &str) -> Option<(&str, &str)> {
    path.strip_prefix('[')?.split_once(']')
}

impl FromStr for PathPattern {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        const FORM: &str = "write keys with dots and lists with `[*]`, as in `items[*].price`";
        let mut steps = Vec::new();
        for (position, segment) in text.trim().split('.').enumerate() {
            let mut pieces = segment.split('[');
            match pieces.next().unwrap_or_default() {
                "" if position == 0 && !segment.is_empty() => {}
                "*" => steps.push(Step::AnyKey),
                key if key.is_empty() || key.contains([']', '*']) => return Err(FORM),
                key => steps.push(Step::Key(key.to_owned())),
            }
            for piece in pieces {
                steps.push(match piece.strip_suffix(']').ok_or(FORM)? {
                    "*" => Step::AnyIndex,
                    index => Step::Index(index.parse().map_err(|_| FORM)?),
                });
            }
        }
        Ok(Self(steps))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pattern_covers_whole_keys_and_what_lies_below() {
        for (pattern, path, is_covered) in [
            ("rows[*].note", "rows[3].note", true),
            ("rows.note", "rows[3].note.text", true),
            ("*.note", "row.note", true),
            ("rows[1]", "rows[10]", false),
            ("note", "notes", false),
            ("row.*", "row", false),
        ] {
            assert_eq!(pattern.parse::<PathPattern>().unwrap().covers(path), is_covered, "{pattern} {path}");
        }
    }

    #[test]
    fn a_key_that_may_be_data_is_not_printed() {
        assert_eq!(printable_key("first name"), "first name");
        for key in ["ann@example.com", "4111111111111111", "send the file to Lee"] {
            assert_eq!(printable_key(key), "*");
        }
    }
}
