//! What a page says of a finding in any row, and the store that writes each such note once.

use std::collections::{BTreeMap, HashMap, HashSet};

use serde::{Serialize, Serializer};
use serde_json::value::RawValue;
use serde_json::{Value, json};

use super::excerpt::shorten;
use crate::explain::PolicyMap;
use crate::locate::finding::{Finding, Level, PolicyRule};

pub const MESSAGE_BYTES: usize = 1000;

/// Puts the strongest first, and the first of each tool, rule and action before all repeats. So a list that is
/// cut short still has every kind of finding that a filter may ask for.
pub fn sort(findings: &mut [Finding]) {
    let mut seen = HashSet::new();
    findings.sort_by_cached_key(|finding| {
        let is_repeat = !seen.insert((finding.at.tool.clone(), finding.rule.clone(), finding.action));
        (is_repeat, std::cmp::Reverse(finding.action))
    });
}

/// A finding's tool, path, rule and messages; its stage, action and entry; and the rules that fired with it.
type NoteKey = ([String; 5], (u8, Level, Option<usize>), Vec<PolicyRule>);
const REMEMBERED_NOTES: usize = 2000;

/// JSON values that many rows repeat, each written once.
#[derive(Debug, Default)]
pub struct SharedValues {
    indices: HashMap<String, usize>,
    /// The index of each note, by all that it depends on. Most findings repeat, and their causes take time to find.
    notes: HashMap<NoteKey, usize>,
    /// The size of all values in the page.
    pub bytes: usize,
}

impl SharedValues {
    pub fn index(&mut self, value: &impl Serialize) -> usize {
        let (next, json) = (self.indices.len(), serde_json::to_string(value).unwrap_or_default());
        *self.indices.entry(json).or_insert_with_key(|json| {
            self.bytes += written_bytes(json);
            next
        })
    }

    /// The index of the finding's note. With `map` it quotes the policy. `fired` is that of the finding's report.
    pub fn note(&mut self, finding: &Finding, fired: &[PolicyRule], map: Option<&PolicyMap>) -> usize {
        let Finding { at, action, rule, message, message_zh, entry, .. } = finding;
        let texts = [&at.tool, &at.path, rule, message, message_zh.as_ref().unwrap_or(message)];
        let key = (texts.map(String::clone), (at.stage as u8, *action, *entry), fired.to_vec());
        if let Some(&index) = self.notes.get(&key) {
            return index;
        }
        let quotes = map.map(|map| self.index(&map.quotes(&map.causes(finding, fired))));
        let index = self.new_note(finding, quotes);
        if self.notes.len() < REMEMBERED_NOTES {
            self.notes.insert(key, index);
        }
        index
    }

    fn new_note(&mut self, finding: &Finding, quotes: Option<usize>) -> usize {
        let Finding { action, layer, rule, at, message, message_zh, .. } = finding;
        let [message, message_zh] =
            [Some(message), message_zh.as_ref()].map(|text| Some(shorten(text?, MESSAGE_BYTES).0));
        let mut note = json!({
            "action": action, "layer": layer, "rule": rule, "tool": at.tool, "stage": at.stage,
            "message": message, "message_zh": message_zh, "quotes": quotes,
        });
        note.as_object_mut().into_iter().for_each(|note| note.retain(|_, value| *value != Value::Null));
        self.index(&note)
    }

    pub fn error_note(&mut self, error: &str) -> usize {
        self.index(&json!({"action": Level::Error, "message": shorten(error, MESSAGE_BYTES).0}))
    }
}

impl Serialize for SharedValues {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let ordered: BTreeMap<_, _> = self.indices.iter().map(|(json, index)| (index, json)).collect();
        serializer.collect_seq(ordered.values().map(|json| serde_json::from_str::<&RawValue>(json).ok()))
    }
}

/// In the page, each `<` is an escape of six bytes.
pub fn written_bytes(json: &str) -> usize {
    json.len() + 5 * json.matches('<').count()
}
