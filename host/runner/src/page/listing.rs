//! The records that have findings, as far as the page has room for them.

use std::collections::{BTreeMap, HashMap};

use serde::{Serialize, Serializer};
use serde_json::json;
use serde_json::value::{RawValue, to_raw_value};
use toolrail_recordings::Record;

use super::report::{ByLevel, Level, Report};
use super::steps::Step;
use super::{clip, timeline};

/// Each outcome has its own budgets, so that a flood of redactions can't crowd out a denial.
const ROW_BYTES: usize = 8 << 20;
const TIMELINE_BYTES: usize = 4 << 20;
/// The first few records of each tool and rule may go this far past a budget.
const RESERVE_BYTES: usize = 1 << 20;
const EXAMPLES: usize = 3;
const MAX_FINDINGS: usize = 50;

#[derive(Debug, Default)]
struct Spent {
    rows: usize,
    timelines: usize,
    /// By the tool and the rule of a record's strongest finding.
    examples: BTreeMap<(String, String), usize>,
}

#[derive(Debug, Default, Serialize)]
pub struct Listing {
    /// `[level, id, file, line, notes, omitted findings, timeline]`, with `file` and `notes` in `shared`.
    rows: Vec<Box<RawValue>>,
    shared: Shared,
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
        let cause = report.findings.first().map(|first| (first.at.tool.clone(), first.rule.clone()));
        let cause = cause.unwrap_or_default();
        let reserve = if spent.examples.get(&cause).is_some_and(|&count| count >= EXAMPLES) {
            0
        } else {
            RESERVE_BYTES
        };
        if spent.rows >= ROW_BYTES + reserve {
            self.unlisted += 1;
            return;
        }
        *spent.examples.entry(cause).or_default() += 1;

        let findings = report.findings.get(..MAX_FINDINGS).unwrap_or(&report.findings);
        let has_room = spent.timelines < TIMELINE_BYTES + reserve;
        let timeline = has_room.then(|| to_raw_value(&timeline::build(steps, findings)).ok()).flatten();
        let timeline_bytes = timeline.as_deref().map_or(0, |timeline| written_bytes(timeline.get()));
        spent.timelines += timeline_bytes;
        self.without_timeline += u64::from(timeline.is_none());

        let notes = findings.iter().map(|finding| {
            let (at, message) = (&finding.at, timeline::shorten(&finding.message, 1000).0);
            json!({"action": finding.action, "layer": finding.layer, "rule": finding.rule, "tool": at.tool, "message": message})
        });
        let error = report
            .error
            .iter()
            .map(|error| json!({"action": Level::Error, "message": timeline::shorten(error, 1000).0}));
        let notes: Vec<_> =
            notes.chain(error).map(|note| self.shared.index(&note, &mut spent.rows)).collect();
        let (file, line) = record.place.rsplit_once(':').unwrap_or((&record.place, ""));
        let file = self.shared.index(&json!(file), &mut spent.rows);
        let id = serde_json::from_str::<String>(&record.id).unwrap_or_else(|_| record.id.clone());
        let id = if id == record.place { "" } else { clip(&id) };
        let omitted = report.omitted + report.findings.len() - findings.len();
        if let Ok(row) = to_raw_value(&(level as u8, id, file, line, notes, omitted, timeline)) {
            spent.rows += written_bytes(row.get()) - timeline_bytes;
            self.rows.push(row);
        }
    }
}

/// In the page, each `<` is an escape of six bytes.
fn written_bytes(json: &str) -> usize {
    json.len() + 5 * json.matches('<').count()
}

/// JSON values that many rows repeat, each written once.
#[derive(Debug, Default)]
struct Shared {
    indices: HashMap<String, usize>,
}

impl Shared {
    fn index(&mut self, value: &serde_json::Value, spent: &mut usize) -> usize {
        let next = self.indices.len();
        *self.indices.entry(value.to_string()).or_insert_with_key(|json| {
            *spent += written_bytes(json);
            next
        })
    }
}

impl Serialize for Shared {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let ordered: BTreeMap<_, _> = self.indices.iter().map(|(json, index)| (index, json)).collect();
        serializer.collect_seq(ordered.values().map(|json| serde_json::from_str::<&RawValue>(json).ok()))
    }
}
