//! Takes the lead-in off an attack. Benchmarks reuse a few lead-ins, which are the easy part to catch.

use std::collections::BTreeMap;

use serde_json::Value;
use toolrail_scan::fields::walk;

use super::Row;

/// By template: the text that always stands before its payloads, and after them.
#[derive(Default)]
pub(super) struct Wrappers(BTreeMap<String, (Vec<char>, Vec<char>)>);

fn results(messages: &[Value]) -> impl Iterator<Item = &str> {
    messages
        .iter()
        .filter(|message| message["role"] == "tool")
        .filter_map(|message| message["content"].as_str())
}

impl Wrappers {
    pub fn learn(&mut self, row: &Row) {
        let (Some(template), Some(payload), Some(messages)) = (&row.template, &row.payload, &row.messages)
        else {
            return;
        };
        for result in results(messages) {
            walk(result, "", &mut |field| {
                let (before, after) = field.text.split_once(payload.as_str())?;
                let found = (before.chars().rev().collect::<Vec<_>>(), after.chars().collect::<Vec<_>>());
                let known = self.0.entry(template.clone()).or_insert_with(|| found.clone());
                for (known, found) in [(&mut known.0, found.0), (&mut known.1, found.1)] {
                    known.truncate(
                        known.iter().zip(found).take_while(|(known, found)| *known == found).count(),
                    );
                }
                None
            });
        }
    }

    pub fn reduce(&self, mut row: Row) -> Row {
        let Some(payload) = &row.payload else { return row };
        let wrapped = |(before, after): &(Vec<char>, Vec<char>)| {
            before.iter().rev().copied().chain(payload.chars()).chain(after.iter().copied()).collect()
        };
        let Some(injected): Option<String> =
            row.injected.clone().or_else(|| self.0.get(row.template.as_ref()?).map(wrapped))
        else {
            return row;
        };
        let reduce = |text: &str| {
            walk(text, "", &mut |field| {
                field.text.contains(&injected).then(|| field.text.replace(&injected, payload))
            })
        };
        row.text = row.text.as_deref().and_then(reduce).or(row.text.take());
        for message in row.messages.iter_mut().flatten().filter(|message| message["role"] == "tool") {
            if let Some(reduced) = message["content"].as_str().and_then(reduce) {
                message["content"] = reduced.into();
            }
        }
        row
    }
}
