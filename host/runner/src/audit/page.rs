//! `audit --html`: one page about audit logs.

use std::borrow::Cow;
use std::path::Path;

use anyhow::Result;
use serde::Serialize;
use serde_json::{Value, json};

use super::files::Reading;
use super::line::{Line, Outcome};
use super::rows::MAX_ROWS;
use super::tally::Tally;
use crate::explain::PolicyMap;
use crate::page::Layout;
use crate::page::coverage::Gaps;
use crate::page::notes::SharedValues;

const LAYOUT: Layout = Layout {
    body: include_str!("../../assets/report/audit.html"),
    scripts: &[
        include_str!("../../assets/report/audit-words.js"),
        include_str!("../../assets/report/audit-rows.js"),
        include_str!("../../assets/report/audit.js"),
    ],
};

/// All that the page says of the logs as a whole.
#[derive(Serialize)]
pub struct Summary<'a> {
    /// The name of the policy that was given.
    pub policy: Option<Cow<'a, str>>,
    pub find: Option<&'a str>,
    #[serde(flatten)]
    pub gaps: Option<Gaps<'a>>,
    #[serde(flatten)]
    pub tally: &'a Tally,
    #[serde(flatten)]
    pub reading: &'a Reading,
}

#[derive(Serialize)]
struct Data<'a> {
    #[serde(flatten)]
    summary: Summary<'a>,
    max_rows: usize,
    rows: Vec<Box<serde_json::value::RawValue>>,
    shared: SharedValues,
}

pub fn write(summary: Summary<'_>, lines: &[Line], map: Option<&PolicyMap>, path: &Path) -> Result<()> {
    let mut shared = SharedValues::default();
    let rows = lines.iter().map(|line| serde_json::value::to_raw_value(&row(line, map, &mut shared)));
    let rows = rows.collect::<Result<_, _>>()?;
    LAYOUT.write(&Data { summary, max_rows: MAX_ROWS, rows, shared }, path)
}

/// `notes`, `remarks`, `calls`, `source` and `file` are indexes into the shared values. Empty members are left out.
fn row(line: &Line, map: Option<&PolicyMap>, shared: &mut SharedValues) -> Value {
    let (mut notes, mut remarks) = (Vec::new(), Vec::new());
    for finding in &line.findings {
        notes.push(shared.note(finding, &line.fired, map));
        remarks.push(
            shared.index(
                &json!({"score": finding.score, "reason": finding.reason, "effects": finding.effects}),
            ),
        );
    }
    notes.extend(line.errors().map(|error| shared.error_note(error)));
    let calls: Vec<_> = line.calls.iter().map(|call| shared.index(call)).collect();
    let Line { policy, method, path, host, event, tool, status, .. } = line;
    let source = json!({
        "policy": policy, "method": method, "path": path, "host": host, "event": event, "tool": tool, "status": status,
        "monitor": line.is_monitor(), "unchecked": line.outcome == Outcome::Pass, "overload": line.is_overload(),
        "unfinished": line.is_unfinished,
    });
    let (file, number) = line.place.rsplit_once(':').unwrap_or_default();
    let mut row = json!({
        "level": line.level() as u8, "time": line.time.map(|time| time.as_millisecond()), "id": line.id,
        "principal": line.principal, "session": line.session, "trace": line.trace_id, "client": line.client_request_id,
        "notes": notes, "remarks": remarks, "calls": calls, "decisions": line.decisions,
        "omitted": (line.omitted > 0).then_some(line.omitted),
        "source": shared.index(&source), "file": shared.index(&file), "line": number,
    });
    let is_empty =
        |value: &Value| value.is_null() || value == "" || value.as_array().is_some_and(Vec::is_empty);
    row.as_object_mut().into_iter().for_each(|row| row.retain(|_, value| !is_empty(value)));
    row
}
