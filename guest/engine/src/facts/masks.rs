//! The values that a conversation keeps from its model, and their stand-ins.
//!
//! Nothing is stored for this. Clients and sessions keep results as they were, so each turn finds the values again.

use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use aho_corasick::{AhoCorasick, AhoCorasickKind};
use indexmap::IndexMap;
use toolrail_json::{TextEdits, Value};
use toolrail_scan::fields::{substitute, walk_json};
use toolrail_scan::output::Pii;

use super::escapes::Unescaped;
use super::stand_in;
use super::subject::Subject;

/// A shorter value may be a part of another word by chance, so it is masked only where it stands alone.
const DISTINCT_BYTES: usize = 10;
const SHORTEST_NUMBER: usize = 9;

#[derive(Debug)]
pub(crate) struct Masked {
    stand_in: String,
    /// The first turn that had it. Earlier ones stay as the provider has cached them.
    since: usize,
    pub source: Subject,
}

#[derive(Debug, Default)]
pub(crate) struct Masks {
    values: IndexMap<String, Masked>,
    /// The position of each stand-in's value.
    positions: BTreeMap<String, usize>,
    /// The values with only their letters and digits, since another tool may group a number in another way.
    bare_values: BTreeSet<String>,
    /// The short forms of the stand-ins that restore nothing.
    void: BTreeSet<String>,
    /// Those of them that stood in a tool's own data, where a guard in front of that tool would put them.
    in_data: BTreeSet<String>,
    handed_on: BTreeSet<String>,
    finder: OnceCell<Option<AhoCorasick>>,
    /// Values of the masked kinds that the model was shown as they are.
    shown: BTreeSet<String>,
    /// Counts each change of side, between the model and what it is sent. It is 0 before the first text.
    turn: usize,
    is_models_turn: bool,
    /// Each result was masked on its own, perhaps with no knowledge of the others.
    pub is_pieced_together: bool,
}

fn bare(value: &str) -> String {
    value.chars().filter(|it| it.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

fn stands_alone(text: &str, range: &Range<usize>) -> bool {
    let is_in_word = |at: usize| text.as_bytes().get(at).is_some_and(u8::is_ascii_alphanumeric);
    !is_in_word(range.start.wrapping_sub(1)) && !is_in_word(range.end)
}

impl Masks {
    pub fn is_empty(&self) -> bool {
        self.values.is_empty()
    }

    pub fn has_read_nothing(&self) -> bool {
        self.turn == 0
    }

    /// Begins the next text, and gives the number of its turn.
    pub fn begin_text(&mut self, is_models: bool) -> usize {
        self.turn += usize::from(self.turn == 0 || is_models != self.is_models_turn);
        self.is_models_turn = is_models;
        self.turn
    }

    pub fn note_shown(&mut self, value: &str) {
        self.shown.insert(bare(value));
    }

    pub fn was_shown(&self, value: &str) -> bool {
        self.shown.contains(&bare(value))
    }

    /// Masks a value from this turn on.
    pub fn add(&mut self, kind: Pii, value: &str, salt: &str, source: &Subject) {
        if self.values.contains_key(value) {
            return;
        }
        let long = stand_in::of(kind, value, salt);
        let short = stand_in::short(&long).to_owned();
        let rival = self.positions.get(&short).and_then(|&position| self.values.get_index(position));
        // The model may have seen the short form for both values.
        if self.is_pieced_together && rival.is_some_and(|(_, rival)| rival.source != *source) {
            self.void.insert(short.clone());
        }
        let stand_in = if salt.is_empty() && rival.is_none() { short } else { long };
        self.positions.insert(stand_in.clone(), self.values.len());
        self.values.insert(value.to_owned(), Masked { stand_in, since: self.turn, source: source.clone() });
        self.bare_values.insert(bare(value));
        self.finder.take();
        // Another tool may give the number with no groups, where nothing else would tell what it is.
        let digits = bare(value);
        if kind != Pii::Secret
            && digits.len() >= SHORTEST_NUMBER
            && digits.bytes().all(|it| it.is_ascii_digit())
        {
            self.add(kind, &digits, salt, source);
        }
    }

    /// Whether it is a masked value, however it is grouped.
    pub fn has(&self, value: &str) -> bool {
        self.bare_values.contains(&bare(value))
    }

    /// For a stand-in that outside text wrote. The model may be copying it from there.
    pub fn make_void(&mut self, stand_in: &str, is_in_data: bool) {
        self.void.insert(stand_in::short(stand_in).to_owned());
        self.in_data.extend(is_in_data.then(|| stand_in.to_owned()));
    }

    /// For a stand-in in a past call, which that call's result may repeat.
    pub fn note_handed_on(&mut self, stand_in: &str) {
        self.handed_on.insert(stand_in.to_owned());
    }

    /// Whether a result may honestly repeat this stand-in, since the model has passed it on or is the writer.
    pub fn may_be_repeated(&self, stand_in: &str, is_by_a_model: bool) -> bool {
        self.positions.contains_key(stand_in) && (is_by_a_model || self.handed_on.contains(stand_in))
    }

    /// Whether a guard that is nearer to the tools, as an MCP gateway is, may have the value and put it back.
    pub fn is_of_another_guard(&self, stand_in: &str) -> bool {
        !self.is_pieced_together && self.in_data.contains(stand_in) && !self.positions.contains_key(stand_in)
    }

    /// The masked values in a text of this turn, in order.
    pub fn find(&self, text: &str, turn: usize) -> Vec<(Range<usize>, &Masked)> {
        if self.is_empty() {
            return Vec::new();
        }
        let mut found = self.find_as_written(text, turn);
        if let Some(unescaped) = Unescaped::of(text) {
            let quoted = self.find_as_written(&unescaped.text, turn).into_iter();
            found.extend(quoted.map(|(range, masked)| (unescaped.original(&range), masked)));
        }
        found.sort_by_key(|(range, _)| (range.start, std::cmp::Reverse(range.end)));
        found
    }

    fn find_as_written(&self, text: &str, turn: usize) -> Vec<(Range<usize>, &Masked)> {
        let build =
            || AhoCorasick::builder().kind(Some(AhoCorasickKind::NoncontiguousNFA)).build(self.values.keys());
        let found = self.finder.get_or_init(|| build().ok()).as_ref();
        // Building fails only past two billion states, and a body is far smaller than that.
        let Some(found) = found.and_then(|finder| finder.try_find_overlapping_iter(text).ok()) else {
            return Vec::new();
        };
        found
            .filter_map(|found| Some((found.range(), self.values.get_index(found.pattern().as_usize())?.1)))
            .filter(|(range, masked)| {
                masked.since <= turn && (range.len() >= DISTINCT_BYTES || stands_alone(text, range))
            })
            .collect()
    }

    fn hide_in_text(&self, text: &str, turn: usize) -> Option<String> {
        let mut edits = TextEdits::default();
        for (range, masked) in self.find(text, turn) {
            edits.replace(range, masked.stand_in.clone());
        }
        edits.apply(text)
    }

    /// The JSON value with stand-ins, if it has any masked value.
    pub fn hide(&self, value: Value<'_>, turn: usize) -> Option<String> {
        let first = substitute(value, &mut |text| self.hide_in_text(text, turn));
        let rest = first.as_deref().map_or(value, |json| Value::at(json, 0..json.len()));
        // A value may still be there behind the escapes of a Python `repr` or of YAML.
        walk_json(rest, "", &mut |field| self.hide_in_text(field.text, turn)).or(first)
    }

    fn value_of(&self, stand_in: &str) -> Option<&str> {
        let position =
            self.positions.get(stand_in).filter(|_| !self.void.contains(stand_in::short(stand_in)))?;
        Some(self.values.get_index(*position)?.0)
    }

    /// The JSON value with the real values, if it has any stand-in for one. Any other goes into `unknown`.
    pub fn restore(&self, value: Value<'_>, unknown: &mut Vec<String>) -> Option<String> {
        substitute(value, &mut |text| {
            let mut edits = TextEdits::default();
            for (range, written) in stand_in::find(text) {
                let forms = [&*written, stand_in::short(&written)];
                match forms.into_iter().find_map(|form| Some((form.len(), self.value_of(form)?))) {
                    Some((length, value)) => {
                        edits.replace(range.start..range.start + length, value.to_owned())
                    }
                    None => unknown.push(written.clone()),
                }
            }
            edits.apply(text)
        })
    }
}

#[cfg(test)]
mod tests {
    use toolrail_json::{parse, quote};
    use toolrail_wire::EventKind;

    use super::*;

    /// Two values with one short form.
    fn rivals() -> (String, String) {
        let mut seen = BTreeMap::new();
        let mut values = (0..).map(|number| format!("user{number}@example.com"));
        values
            .find_map(|value| {
                let short = stand_in::short(&stand_in::of(Pii::Email, &value, "")).to_owned();
                Some((seen.insert(short, value.clone())?, value))
            })
            .unwrap()
    }

    #[test]
    fn two_values_with_one_short_form_are_never_confused() {
        let (first, second) = rivals();
        for is_pieced_together in [false, true] {
            let mut masks = Masks { is_pieced_together, ..Masks::default() };
            masks.add(Pii::Email, &first, "", &Subject::new(EventKind::ToolResult, "a", "1"));
            masks.add(Pii::Email, &second, "", &Subject::new(EventKind::ToolResult, "a", "2"));
            let text = quote(&format!("{first} {second}"));
            let hidden = masks.hide(parse(&text).unwrap(), 0).unwrap();
            let restored = masks.restore(parse(&hidden).unwrap(), &mut Vec::new());
            assert_eq!(restored, (!is_pieced_together).then_some(text));
        }
    }
}
