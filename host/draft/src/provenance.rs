//! Where in its conversation a value stood before a call used it.
//!
//! It accepts less than the `origin` rule does: the user's words, or a whole field of a result. A
//! value inside a result's free text is just what an injection would supply.

use std::borrow::Cow;
use std::collections::HashMap;

use toolrail_json::Value;
use toolrail_scan::fields::{FieldKind, walk_json};
use toolrail_wire::{Call, Item, ToolResult};

use crate::names;

pub(crate) const USER: &str = "user";
const MAX_VALUE_BYTES: usize = 200;

#[derive(Default)]
pub(crate) struct Provenance<'a> {
    prompts: Vec<Value<'a>>,
    is_partial: bool,
    /// By id, or by tool where there is none.
    calls: HashMap<Cow<'a, str>, Call<'a>>,
    /// Results that no value has been looked up in yet, each with its call.
    unindexed: Vec<(ToolResult<'a>, Call<'a>)>,
    /// From a field's text in lower case to `TOOL:PATH`.
    fields: HashMap<String, String>,
}

impl<'a> Provenance<'a> {
    pub fn add(&mut self, item: Item<'a>) {
        match item {
            Item::Prompt(_, text) => self.prompts.push(text),
            Item::HistoryMissing => self.is_partial = true,
            Item::Call(call) => {
                self.calls.insert(if call.id.is_empty() { call.tool.clone() } else { call.id.clone() }, call);
            }
            Item::Result(result) => {
                let call = self.calls.get(&result.call_id).or_else(|| self.calls.get(&result.tool));
                self.unindexed.extend(call.map(|call| (result, call.clone())));
            }
            _ => {}
        }
    }

    /// `user`, `TOOL:PATH`, or `None` if the conversation doesn't show it.
    pub fn source_of(&mut self, value: &str) -> Option<String> {
        let value = value.trim().to_lowercase();
        if self.is_partial || value.is_empty() || value.len() > MAX_VALUE_BYTES {
            return None;
        }
        if self.prompts.iter().any(|prompt| has_token(&prompt.text().to_lowercase(), &value)) {
            return Some(USER.to_owned());
        }
        for (result, call) in std::mem::take(&mut self.unindexed) {
            self.index(&result, &call);
        }
        self.fields.get(&value).cloned()
    }

    fn index(&mut self, result: &ToolResult<'_>, call: &Call<'_>) {
        if !names::is_plain_tool(&call.tool) {
            return;
        }
        // A result that repeats its own call's argument vouches for nothing.
        let given = call.arguments().unwrap_or_default().to_lowercase();
        for part in &result.parts {
            walk_json(*part, "", &mut |field| {
                if field.kind != FieldKind::Key && field.text.len() <= MAX_VALUE_BYTES {
                    let text = field.text.trim().to_lowercase();
                    if !has_token(&given, &text) {
                        self.fields
                            .entry(text)
                            .or_insert_with(|| format!("{}:{}", call.tool, pattern(field.path)));
                    }
                }
                None
            });
        }
    }
}

/// Whether `value` stands in `text` and is not part of a longer word, number or address.
fn has_token(text: &str, value: &str) -> bool {
    fn continues(mut away: impl Iterator<Item = char>) -> bool {
        let (first, second) = (away.next().unwrap_or(' '), away.next().unwrap_or(' '));
        first.is_ascii_alphanumeric() || (".-_@/+%".contains(first) && second.is_ascii_alphanumeric())
    }
    text.match_indices(value).any(|(at, _)| {
        let (before, after) =
            (text.get(..at).unwrap_or_default(), text.get(at + value.len()..).unwrap_or_default());
        !continues(before.chars().rev()) && !continues(after.chars())
    })
}

/// A result's keys can be people's names or ids, so only words that name a field are kept.
fn pattern(path: &str) -> String {
    if path.is_empty() {
        return "$".to_owned();
    }
    let segments = path.split('.').map(|segment| {
        let key = segment.split('[').next().unwrap_or_default();
        let key = if key.is_empty() || names::is_field_name(key) { key } else { "*" };
        format!("{key}{}", "[*]".repeat(segment.matches('[').count()))
    });
    segments.collect::<Vec<_>>().join(".")
}
