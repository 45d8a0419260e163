//! Changing JSON text without rebuilding what stays.

use std::ops::Range;
use std::rc::Rc;

use crate::{Value, quote};

/// Replacements of spans of one text. Every other byte is kept.
#[derive(Debug, Default)]
pub struct Edits(Vec<(Range<usize>, Rc<String>)>);

impl Edits {
    /// A replacement can be as long as the text, so its owner may share it.
    pub fn replace(&mut self, span: Range<usize>, replacement: impl Into<Rc<String>>) {
        self.0.push((span, replacement.into()));
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The edited text, or `None` if there is no edit. Of two edits that overlap, the earlier wins.
    pub fn apply(mut self, text: &str) -> Option<String> {
        if self.is_empty() {
            return None;
        }
        self.0.sort_by_key(|(span, _)| span.start);
        let (removed, added) =
            self.0.iter().fold((0, 0), |(old, new), edit| (old + edit.0.len(), new + edit.1.len()));
        let mut edited = String::with_capacity((text.len() + added).saturating_sub(removed));
        let mut copied = 0;
        for (span, replacement) in self.0 {
            if let Some(kept) = text.get(copied..span.start) {
                edited.push_str(kept);
                edited.push_str(&replacement);
                copied = span.end;
            }
        }
        edited.push_str(text.get(copied..).unwrap_or_default());
        Some(edited)
    }
}

impl Value<'_> {
    /// This object with some members set to other JSON text. Empty text removes a member.
    pub fn with(self, changes: &[(&str, &str)]) -> String {
        let mut members = Vec::new();
        let mut pending: Vec<_> = changes.iter().filter(|(_, raw)| !raw.is_empty()).collect();
        for (key, value) in self.members() {
            let name = key.text();
            let raw = changes.iter().find(|change| change.0 == name).map_or(value.raw(), |change| change.1);
            pending.retain(|change| change.0 != name);
            if !raw.is_empty() {
                members.push(format!("{}:{raw}", key.raw()));
            }
        }
        members.extend(pending.iter().map(|(name, raw)| format!("{}:{raw}", quote(name))));
        format!("{{{}}}", members.join(","))
    }
}

/// An object of the members whose JSON text isn't empty.
pub fn object(members: &[(&str, &str)]) -> String {
    Value::default().with(members)
}

/// An array of JSON texts.
pub fn array<T: AsRef<str>>(items: impl IntoIterator<Item = T>) -> String {
    let mut text = String::from("[");
    for item in items {
        if text.len() > 1 {
            text.push(',');
        }
        text.push_str(item.as_ref());
    }
    text + "]"
}
