//! Looks a value up in the text that can speak for it: prompts, and fields of results.
//!
//! A tool that repeats its arguments would make any value look like its own. So a result never speaks for a
//! value that its call was given.

use std::collections::BTreeMap;

use toolrail_scan::fields::{Field, FieldKind, PathPattern};
use toolrail_wire::Role;
use wildmatch::WildMatch;

use super::index::Index;
use crate::facts::normal::{Needle, searchable, searchable_values};
use crate::facts::{History, Location, PastResult};

#[derive(Debug, Default)]
pub(super) struct Sources {
    prompts: Index,
    any_field: Index,
    /// By the label of an origin that the policy declares.
    declared: BTreeMap<String, Index>,
}

impl Sources {
    pub fn user_said(&mut self, history: &History, needle: &Needle) -> bool {
        self.is_in_prompt(history, needle, |_| true)
    }

    pub fn system_said(&mut self, history: &History, needle: &Needle) -> bool {
        self.is_in_prompt(history, needle, |role| role == Role::System)
    }

    fn is_in_prompt(&mut self, history: &History, needle: &Needle, accept: fn(Role) -> bool) -> bool {
        let prompts = history.prompts();
        for prompt in prompts.iter().skip(self.prompts.len()) {
            self.prompts.push(|out| searchable(&prompt.text.value().text(), out));
        }
        self.prompts.find(needle, |number| prompts.get(number).is_some_and(|it| accept(it.role))).is_some()
    }

    /// The latest result that has the value in any field.
    pub fn any_result<'h>(&mut self, history: &'h History, needle: &Needle) -> Option<&'h PastResult> {
        search(history, &mut self.any_field, needle, |_| true, |_| true)
    }

    /// Whether a result of `tool` has the value at `path`. `label` stands for that pair.
    pub fn is_in_result(
        &mut self,
        history: &History,
        needle: &Needle,
        label: &str,
        tool: &WildMatch,
        path: Option<&PathPattern>,
    ) -> bool {
        let index = self.declared.entry(label.to_owned()).or_default();
        let is_at_path = |field: &Field<'_>| {
            path.is_none_or(|path| field.kind != FieldKind::Key && path.matches(field.path))
        };
        let is_source = |result: &PastResult| tool.matches(&result.subject.tool);
        search(history, index, needle, is_source, is_at_path).is_some()
    }
}

/// The latest result with the value in a wanted field, unless it is an echo.
fn search<'h>(
    history: &'h History,
    index: &mut Index,
    needle: &Needle,
    is_source: impl Fn(&PastResult) -> bool,
    is_wanted: impl Fn(&Field<'_>) -> bool,
) -> Option<&'h PastResult> {
    let results = history.results();
    for result in results.iter().skip(index.len()) {
        index.push(|out| {
            if !is_source(result) {
                return;
            }
            result.each_field(&mut |field| {
                if is_wanted(&field) {
                    searchable(field.text, out);
                }
            });
        });
    }
    let number =
        index.find(needle, |number| results.get(number).is_some_and(|result| !is_echo(result, needle)))?;
    results.get(number).map(AsRef::as_ref)
}

/// Whether the result may only repeat what its own call was given.
pub(super) fn is_echo(result: &PastResult, needle: &Needle) -> bool {
    let mut given = String::new();
    result.arguments().for_each(|arguments| searchable_values(arguments, &mut given));
    needle.could_be_read_from(&given)
}

/// The first field of a result that has the value.
pub(super) fn locate(result: &PastResult, needle: &Needle) -> Location {
    let (mut path, mut text) = (None, String::new());
    result.each_field(&mut |field| {
        if path.is_some() {
            return;
        }
        text.clear();
        searchable(field.text, &mut text);
        if needle.is_in(&text) {
            path = Some(field.path.to_owned());
        }
    });
    Location::new(&result.subject, &path.unwrap_or_default())
}

#[cfg(test)]
mod tests {
    use std::rc::Rc;

    use toolrail_wire::EventKind;

    use super::*;
    use crate::facts::{Excerpt, Fact, PastCall, Subject};

    fn is_found_after(arguments: &str) -> bool {
        let excerpt = |json: &str| Excerpt::parse(json.to_owned()).unwrap();
        let mut history = History::default();
        history.add(Fact::Result(Box::new(PastResult {
            asides: Vec::new(),
            subject: Subject::new(EventKind::ToolResult, "lookup", "c1"),
            call: Some(Rc::new(PastCall { tool: "lookup".to_owned(), arguments: vec![excerpt(arguments)] })),
            parts: [excerpt(r#"{"email": "eve@other.example"}"#)].into(),
            evidence: Vec::new(),
            is_trusted: false,
        })));
        Sources::default().any_result(&history, &Needle::of("eve@other.example")[0]).is_some()
    }

    #[test]
    fn a_result_does_not_speak_for_its_own_argument() {
        assert!(is_found_after(r#"{"name": "Eve"}"#));
        assert!(!is_found_after(r#"{"name": "eve@other.example"}"#));
    }
}
