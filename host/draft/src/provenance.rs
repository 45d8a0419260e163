//! Finds where in its conversation a value stood before a call used it.
//!
//! A source that is drafted into an `origin` rule is trusted from then on. A value inside a result's free text
//! is just what an injection would supply, so only the user's words and a whole field of a result count here.
//! That is less than the rule itself accepts.

use std::collections::HashMap;
use std::rc::Rc;

use toolrail_engine::matching::{CallRecord, Calls, Needle, searchable, searchable_values};
use toolrail_json::Value;
use toolrail_scan::fields::{FieldKind, walk_json};
use toolrail_wire::Item;

use crate::names;

pub(crate) const USER: &str = "user";
const MAX_VALUE_BYTES: usize = 200;

/// The text is indexed only when a value is looked up, since most calls have no value to trace.
#[derive(Default)]
pub(crate) struct Provenance<'a> {
    is_history_missing: bool,
    calls: Calls<Value<'a>>,
    new_prompts: Vec<Value<'a>>,
    new_results: Vec<NewResult<'a>>,
    /// The prompts, in the form that the engine searches.
    prompts: String,
    /// Maps the normal form of a field's text to `TOOL:PATH`.
    fields: HashMap<String, String>,
}

struct NewResult<'a> {
    call: Rc<CallRecord<Value<'a>>>,
    parts: Vec<Value<'a>>,
}

impl<'a> Provenance<'a> {
    pub fn add(&mut self, item: Item<'a>) {
        match item {
            Item::Prompt(_, text) => self.new_prompts.push(text),
            Item::HistoryMissing => self.is_history_missing = true,
            Item::Call(call) => self.calls.add(&call.id, &call.tool, call.value()),
            Item::Result(result) => {
                if let Some(call) = self.calls.find(&result.call_id, &result.tool) {
                    self.new_results.push(NewResult { call, parts: result.parts });
                }
                self.calls.end_turn();
            }
            _ => {}
        }
    }

    /// Returns `user` or `TOOL:PATH`, or `None` if the conversation doesn't show the value.
    pub fn source_of(&mut self, value: &str) -> Option<String> {
        if self.is_history_missing {
            return None;
        }
        let needle = single_value(value)?;
        for prompt in self.new_prompts.drain(..) {
            searchable(&prompt.text(), &mut self.prompts);
        }
        if needle.is_in(&self.prompts) {
            return Some(USER.to_owned());
        }
        for result in std::mem::take(&mut self.new_results) {
            self.index(&result);
        }
        self.fields.get(needle.spellings().next()?).cloned()
    }

    fn index(&mut self, result: &NewResult<'_>) {
        let tool = &result.call.tool;
        if tool.is_empty() || !names::is_plain_tool(tool) {
            return;
        }
        // A result that repeats its own call's argument is no source for it.
        let mut given = String::new();
        for &arguments in &result.call.arguments {
            searchable_values(arguments, &mut given);
        }
        for &part in &result.parts {
            walk_json(part, "", &mut |field| {
                if field.kind != FieldKind::Key
                    && let Some(needle) = single_value(field.text)
                    && !needle.is_in(&given)
                    && let Some(normal_form) = needle.spellings().next()
                {
                    let source = || format!("{tool}:{}", path_pattern(field.path));
                    self.fields.entry(normal_form.to_owned()).or_insert_with(source);
                }
                None
            });
        }
    }
}

/// Reads a short text as the `origin` rule does. Returns `None` if it has no word, or several addresses.
fn single_value(text: &str) -> Option<Needle> {
    if text.len() > MAX_VALUE_BYTES || !text.contains(char::is_alphanumeric) {
        return None;
    }
    let [needle] = Needle::of(text).try_into().ok()?;
    Some(needle)
}

/// Turns `payees[2].meiling.account` into `payees[*].*.account`. A result's keys can be people's names or
/// ids, so only those that name a field are kept.
fn path_pattern(path: &str) -> String {
    if path.is_empty() {
        return "$".to_owned();
    }
    let mut segments = Vec::new();
    for segment in path.split('.') {
        let key = segment.split('[').next().unwrap_or_default();
        let key = if key.is_empty() || names::is_field_name(key) { key } else { "*" };
        segments.push(format!("{key}{}", "[*]".repeat(segment.matches('[').count())));
    }
    segments.join(".")
}

#[cfg(test)]
mod tests {
    use serde_json::json;
    use toolrail_wire::Dialect;

    use super::*;

    fn source_of(value: &str) -> Option<String> {
        let function = json!({"name": "find", "arguments": r#"{"query": "77001234"}"#});
        let found = json!({"account": "8800-1234-56", "memo": "or use 99005678", "id": "77001234"});
        let request = json!({"messages": [
            {"role": "user", "content": "Pay GB29 NWBK 6016 1331 9268 19."},
            {"role": "assistant", "tool_calls": [{"id": "1", "function": function}]},
            {"role": "tool", "tool_call_id": "1", "content": found.to_string()},
        ]})
        .to_string();
        let mut provenance = Provenance::default();
        let request = toolrail_json::parse(&request).unwrap();
        Dialect::OpenaiChat.read_request(request, &mut |item| provenance.add(item)).unwrap();
        provenance.source_of(value)
    }

    #[test]
    fn a_value_is_traced_however_it_is_spaced() {
        assert_eq!(source_of("GB29NWBK60161331926819").unwrap(), USER);
        assert_eq!(source_of("8800123456").unwrap(), "find:account");
    }

    #[test]
    fn free_text_and_a_repeated_argument_are_no_source() {
        assert_eq!(source_of("99005678"), None);
        assert_eq!(source_of("77001234"), None);
    }
}
