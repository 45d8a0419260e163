//! Lists the records that have findings, as far as the page has room for them.

use std::collections::{BTreeMap, HashMap};

use serde::{Serialize, Serializer};
use serde_json::json;
use serde_json::value::{RawValue, to_raw_value};
use toolrail_engine::matching::clip_name;
use toolrail_recordings::Record;

use super::excerpt::shorten;
use super::report::{ByLevel, Report};
use super::timeline;
use crate::locate::finding::{Finding, Level};
use crate::locate::steps::Step;

/// Each outcome has its own budgets, so that a flood of redactions can't crowd out a denial.
const ROW_BYTES: usize = 8 << 20;
const TIMELINE_BYTES: usize = 4 << 20;
/// The first few records of each tool and rule may go this far past a budget.
const RESERVE_BYTES: usize = 1 << 20;
const EXAMPLES: usize = 3;
const MAX_FINDINGS: usize = 50;
const MESSAGE_BYTES: usize = 1000;

/// How much of one outcome's budgets is used.
#[derive(Debug, Default)]
struct Spent {
    row_bytes: usize,
    timeline_bytes: usize,
    /// How many records are listed, by the tool and the rule of their strongest finding.
    examples: BTreeMap<(String, String), usize>,
}

#[derive(Debug, Default, Serialize)]
pub struct Listing {
    /// Each row is `[level, id, file, line, notes, omitted findings, timeline]`. The file and the notes are
    /// indexes into `shared`.
    rows: Vec<Box<RawValue>>,
    shared: SharedValues,
    unlisted: u64,
    without_timeline: u64,
    #[serde(skip)]
    spent: ByLevel<Spent>,
}

impl Listing {
    pub fn add(&mut self, record: &Record, report: &Report, steps: &[Step<'_>]) {
        let level = report.level();
        if level == Level::Allow {
            return;
        }
        let spent = self.spent.at(level);
        let cause = match report.findings.first() {
            Some(strongest) => (strongest.at.tool.clone(), strongest.rule.clone()),
            None => Default::default(),
        };
        let has_examples = spent.examples.get(&cause).is_some_and(|&count| count >= EXAMPLES);
        let reserve = if has_examples { 0 } else { RESERVE_BYTES };
        if spent.row_bytes >= ROW_BYTES + reserve {
            self.unlisted += 1;
            return;
        }
        *spent.examples.entry(cause).or_default() += 1;

        let findings = report.findings.get(..MAX_FINDINGS).unwrap_or(&report.findings);
        let has_room = spent.timeline_bytes < TIMELINE_BYTES + reserve;
        let timeline = if has_room { to_raw_value(&timeline::build(steps, findings)).ok() } else { None };
        let timeline_bytes = timeline.as_deref().map_or(0, |timeline| written_bytes(timeline.get()));
        spent.timeline_bytes += timeline_bytes;
        if timeline.is_none() {
            self.without_timeline += 1;
        }

        let notes = notes(findings, report.error.as_deref());
        let notes: Vec<_> = notes.iter().map(|note| self.shared.index(note, &mut spent.row_bytes)).collect();
        let (file, line) = record.place.rsplit_once(':').unwrap_or((&record.place, ""));
        let file = self.shared.index(&json!(file), &mut spent.row_bytes);
        let omitted = report.omitted + report.findings.len() - findings.len();
        if let Ok(row) = to_raw_value(&(level as u8, own_id(record), file, line, notes, omitted, timeline)) {
            spent.row_bytes += written_bytes(row.get()) - timeline_bytes;
            self.rows.push(row);
        }
    }
}

/// What a row says of each finding, and of the error if there is one.
fn notes(findings: &[Finding], error: Option<&str>) -> Vec<serde_json::Value> {
    let mut notes = Vec::new();
    for Finding { action, layer, rule, at, message, .. } in findings {
        let (message, _) = shorten(message, MESSAGE_BYTES);
        notes.push(
            json!({"action": action, "layer": layer, "rule": rule, "tool": at.tool, "message": message}),
        );
    }
    if let Some(error) = error {
        let (message, _) = shorten(error, MESSAGE_BYTES);
        notes.push(json!({"action": Level::Error, "message": message}));
    }
    notes
}

/// The record's id as text. It is empty if the record is known only by its place in the file.
fn own_id(record: &Record) -> String {
    let id = serde_json::from_str::<String>(&record.id).unwrap_or_else(|_| record.id.clone());
    if id == record.place { String::new() } else { clip_name(&id).to_owned() }
}

/// In the page, each `<` is an escape of six bytes.
fn written_bytes(json: &str) -> usize {
    json.len() + 5 * json.matches('<').count()
}

/// JSON values that many rows repeat, each written once.
#[derive(Debug, Default)]
struct SharedValues {
    indices: HashMap<String, usize>,
}

impl SharedValues {
    /// Returns the value's index. A new value's size is added to `spent`.
    fn index(&mut self, value: &serde_json::Value, spent: &mut usize) -> usize {
        let next = self.indices.len();
        *self.indices.entry(value.to_string()).or_insert_with_key(|json| {
            *spent += written_bytes(json);
            next
        })
    }
}

impl Serialize for SharedValues {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let ordered: BTreeMap<_, _> = self.indices.iter().map(|(json, index)| (index, json)).collect();
        serializer.collect_seq(ordered.values().map(|json| serde_json::from_str::<&RawValue>(json).ok()))
    }
}
