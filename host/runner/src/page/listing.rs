//! Lists the records that have findings, as far as the page has room for them.

use std::collections::BTreeMap;

use serde::Serialize;
use serde_json::value::{RawValue, to_raw_value};
use toolrail_engine::matching::clip_name;
use toolrail_recordings::Record;

use super::notes::{SharedValues, written_bytes};
use super::remarks::{self, Remark};
use super::report::{ByLevel, Report};
use super::timeline;
use crate::explain::{Advisor, PolicyMap};
use crate::locate::finding::Level;
use crate::locate::steps::Step;

/// Each outcome has its own budgets, so that a flood of redactions can't crowd out a denial.
const ROW_BYTES: usize = 8 << 20;
const TIMELINE_BYTES: usize = 4 << 20;
const REMARK_BYTES: usize = 3 << 20;
/// The first few records of each tool and rule may go this far past a budget.
const RESERVE_BYTES: usize = 1 << 20;
const EXAMPLES: usize = 3;
const MAX_FINDINGS: usize = 50;
/// Each explanation costs a walk through its record, so a long record gets fewer, down to this many.
const MIN_EXPLAINED: usize = 10;
const WALKED_BYTES: usize = 32 << 20;

/// A record, with what is known of it.
pub struct Checked<'a> {
    pub record: &'a Record,
    pub report: &'a Report,
    pub steps: &'a [Step<'a>],
    /// The links that were taken out of its reply.
    pub links: &'a [String],
}

/// How much of one outcome's budgets is used.
#[derive(Debug, Default)]
struct Spent {
    row_bytes: usize,
    timeline_bytes: usize,
    remark_bytes: usize,
    /// How many records are listed, by the tool and the rule of their strongest finding.
    examples: BTreeMap<(String, String), usize>,
}

#[derive(Debug, Default, Serialize)]
pub struct Listing {
    /// Each row is `[level, id, file, line, notes, omitted findings, timeline, remarks]`. The file, the notes and
    /// the remarks are indexes into `shared`.
    rows: Vec<Box<RawValue>>,
    shared: SharedValues,
    unlisted: u64,
    without_timeline: u64,
    #[serde(skip)]
    spent: ByLevel<Spent>,
}

impl Listing {
    pub fn add(&mut self, checked: &Checked<'_>, map: &PolicyMap, advisor: &mut Advisor<'_>) {
        let Checked { record, report, steps, .. } = *checked;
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
        let (mut explanations, mut remarks) = (Vec::new(), Vec::new());
        if spent.remark_bytes < REMARK_BYTES + reserve {
            let most =
                (WALKED_BYTES / (1 + record.body.as_ref().map_or(0, |body| body.bytes()))).max(MIN_EXPLAINED);
            for finding in findings.iter().take(most) {
                explanations.push(remarks::explain(checked, finding, map, advisor));
            }
            let before = self.shared.bytes;
            for (index, finding) in findings.iter().enumerate() {
                let remark = Remark::new(finding, explanations.get(index), &mut self.shared);
                remarks.push(self.shared.index(&remark));
            }
            spent.remark_bytes += self.shared.bytes - before;
        }

        let has_room = spent.timeline_bytes < TIMELINE_BYTES + reserve;
        let timeline =
            has_room.then(|| to_raw_value(&timeline::build(steps, findings, &explanations)).ok()).flatten();
        let timeline_bytes = timeline.as_deref().map_or(0, |timeline| written_bytes(timeline.get()));
        spent.timeline_bytes += timeline_bytes;
        if timeline.is_none() {
            self.without_timeline += 1;
        }

        let before = self.shared.bytes;
        let mut notes: Vec<_> =
            findings.iter().map(|finding| self.shared.note(finding, &report.fired, Some(map))).collect();
        notes.extend(report.error.as_ref().map(|error| self.shared.error_note(error)));
        let (file, line) = record.place.rsplit_once(':').unwrap_or((&record.place, ""));
        let file = self.shared.index(&file);
        let omitted = report.omitted + report.findings.len() - findings.len();
        if let Ok(row) =
            to_raw_value(&(level as u8, own_id(record), file, line, notes, omitted, timeline, remarks))
        {
            spent.row_bytes += written_bytes(row.get()) - timeline_bytes + self.shared.bytes - before;
            self.rows.push(row);
        }
    }
}

/// The record's id as text. It is empty if the record is known only by its place in the file.
fn own_id(record: &Record) -> String {
    let id = serde_json::from_str::<String>(&record.id).unwrap_or_else(|_| record.id.clone());
    if id == record.place { String::new() } else { clip_name(&id).to_owned() }
}
