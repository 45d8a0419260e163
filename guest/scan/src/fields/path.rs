//! Paths such as `rows[0].note`, and patterns such as `rows[*].note`.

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

    fn rest_of<'p>(&self, path: &'p str) -> Option<&'p str> {
        self.0.iter().try_fold(path, |rest, step| {
            // `rows.note` is `rows[*].note`.
            let key = if rest.starts_with('[') {
                rest.find('.').and_then(|dot| rest.get(dot..)).unwrap_or("")
            } else {
                rest
            };
            let key = key.strip_prefix('.').unwrap_or(key);
            let (index, after_index) = rest.strip_prefix('[').and_then(|rest| rest.split_once(']')).unzip();
            match step {
                Step::Key(name) => key
                    .strip_prefix(name.as_str())
                    .filter(|rest| rest.is_empty() || rest.starts_with(['.', '['])),
                Step::AnyKey => {
                    key.get(key.find(['.', '[']).unwrap_or(key.len())..).filter(|rest| rest.len() < key.len())
                }
                Step::Index(wanted) => {
                    after_index.filter(|_| index.and_then(|index| index.parse().ok()) == Some(*wanted))
                }
                Step::AnyIndex => after_index,
            }
        })
    }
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
