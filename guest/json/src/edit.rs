//! Changing a text without rebuilding what stays.

use std::ops::Range;
use std::rc::Rc;

use crate::{Json, Kind, Object, Value};

/// Replacements of spans of one text. Every other byte is kept.
#[derive(Debug, Default)]
pub struct TextEdits(Vec<(Range<usize>, Rc<String>)>);

impl TextEdits {
    /// A replacement can be as long as the text, so its owner may share it.
    pub fn replace(&mut self, span: Range<usize>, replacement: impl Into<Rc<String>>) {
        self.0.push((span, replacement.into()));
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The edited text, or `None` if there is no edit. Of two edits that overlap, the one that starts first
    /// counts, or else the one that was made first.
    pub fn apply(mut self, text: &str) -> Option<String> {
        if self.is_empty() {
            return None;
        }
        self.0.sort_by_key(|(span, _)| span.start);
        let removed: usize = self.0.iter().map(|(span, _)| span.len()).sum();
        let added: usize = self.0.iter().map(|(_, replacement)| replacement.len()).sum();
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

/// Changes to one JSON text. They take only JSON values, so the result is JSON too.
#[derive(Debug, Default)]
pub struct Edits(TextEdits);

impl Edits {
    /// Puts `value` in the place of the value at `span`.
    pub fn replace(&mut self, span: Range<usize>, value: Json) {
        self.0.replace(span, value.into_shared());
    }

    /// Adds items at the start of an array. Its other items may still be edited.
    pub fn prepend_items(&mut self, array: Value<'_>, items: &[Json]) {
        if array.kind() == Kind::Array && !items.is_empty() {
            self.prepend(array, Json::array(items).into_string());
        }
    }

    /// Adds a member at the start of an object. Its other members may still be edited.
    pub fn prepend_member(&mut self, object: Value<'_>, name: &str, value: &Json) {
        if object.kind() == Kind::Object {
            self.prepend(object, Object::new().with(name, value).into_string());
        }
    }

    /// Shows each of these values of `text` as the edits so far leave it, and lets `change` replace it.
    pub fn revise<T>(
        &mut self,
        text: &str,
        values: impl IntoIterator<Item = (Range<usize>, T)>,
        mut change: impl FnMut(Value<'_>, T) -> Option<Json>,
    ) {
        let mut earlier = std::mem::take(&mut self.0.0);
        earlier.sort_by_key(|(span, _)| span.start);
        for (span, about) in values {
            let first = earlier.partition_point(|(edit, _)| edit.start < span.start);
            let inside = earlier.iter().skip(first).take_while(|(edit, _)| edit.end <= span.end);
            let moved =
                inside.map(|(edit, new)| (edit.start - span.start..edit.end - span.start, Rc::clone(new)));
            let original = text.get(span.clone()).unwrap_or_default();
            let edited = TextEdits(moved.collect()).apply(original);
            let current = edited.as_deref().unwrap_or(original);
            if let Some(value) = change(Value::at(current, 0..current.len()), about) {
                self.replace(span, value);
            }
        }
        // They come last, so an edit of a whole value counts in the place of those inside it.
        self.0.0.extend(earlier);
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The edited text, on the terms of [`TextEdits::apply`].
    pub fn apply(self, text: &str) -> Option<String> {
        self.0.apply(text)
    }

    /// `additions` is a container of the same kind. Without its closing bracket, it replaces the opening one.
    fn prepend(&mut self, container: Value<'_>, mut additions: String) {
        additions.pop();
        if !container.is_empty() {
            additions.push(',');
        }
        let start = container.span().start;
        self.0.replace(start..start + 1, additions);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::parse;

    #[test]
    fn of_two_edits_that_overlap_only_one_is_made() {
        let mut edits = TextEdits::default();
        for (span, replacement) in [(2..5, "inner"), (1..4, "X"), (1..2, "later"), (5..6, "Y")] {
            edits.replace(span, replacement.to_owned());
        }
        assert_eq!(edits.apply("abcdefg").unwrap(), "aXeYg");
    }

    #[test]
    fn an_item_can_be_replaced_while_others_are_put_before_it() {
        let text = r#"{"full":[1], "empty":[ ]}"#;
        let (object, mut edits) = (parse(text).unwrap(), Edits::default());
        let [full, empty] = object.pick(["full", "empty"]).unwrap();
        edits.replace(full.items().next().unwrap().span(), Json::of("one"));
        edits.prepend_items(full, &[Json::of(0)]);
        edits.prepend_items(empty, &[Json::of(2), Json::of(3)]);
        edits.prepend_member(object, "new", &Json::null());
        assert_eq!(edits.apply(text).unwrap(), r#"{"new":null,"full":[0,"one"], "empty":[2,3 ]}"#);
    }
}
