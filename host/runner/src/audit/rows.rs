//! Chooses the requests that are listed, in fixed room.
//!
//! Requests are grouped by their outcome and their strongest rule. When room runs out, those with nothing to
//! report go first, and then the oldest of the largest group. So a flood of one finding can't crowd out another.

use std::collections::{BTreeMap, HashMap};

use jiff::Timestamp;

use super::line::Line;
use crate::locate::finding::Level;
use crate::page::notes::written_bytes;

pub const MAX_ROWS: usize = 20_000;
const MAX_BYTES: usize = 16 << 20;
/// Requests with nothing to report may keep a tenth of the room.
const PLAIN_SHARE: usize = 10;
/// A log may name any number of rules. Further ones share a group.
const MAX_GROUPS: usize = 200;
/// How many findings, calls and decisions one row shows, of each.
const MAX_PARTS: usize = 30;
/// A row needs the rules that fired only to find its lines of policy.
const MAX_FIRED: usize = 100;
/// About what a row, and each part of it, takes beside its texts.
const FRAME_BYTES: usize = 100;

#[derive(Default)]
struct Group {
    /// With their weights, by their time and then by their order in the log.
    rows: BTreeMap<(Option<Timestamp>, u64), (Box<Line>, usize)>,
    bytes: usize,
}

#[derive(Default)]
pub struct Rows {
    plain: Group,
    notable: HashMap<(Level, String), Group>,
    read: u64,
    kept: usize,
    bytes: usize,
}

/// About how many bytes the line takes in a page.
pub fn weight(line: &Line) -> usize {
    let Line { id, principal, session, trace_id, client_request_id, method, path, host, event, tool, .. } =
        line;
    let mut texts =
        vec![id, principal, session, trace_id, client_request_id, method, path, host, event, tool];
    texts.extend([&line.error, &line.proxy_error, &line.store_error]);
    for finding in &line.findings {
        texts.extend([&finding.at.tool, &finding.at.path, &finding.rule, &finding.message]);
        texts.extend(finding.message_zh.iter().chain(&finding.reason));
    }
    for call in &line.calls {
        texts.push(&call.tool);
        texts.extend(call.effects.iter().flatten());
    }
    texts.extend(
        line.decisions.iter().flat_map(|said| [&said.tool, &said.by, &said.reason, &said.approval_id]),
    );
    texts.extend(line.fired.iter().flat_map(|rule| [&rule.tool, &rule.path, &rule.rule]));
    let parts = 1 + line.findings.len() + line.calls.len() + line.decisions.len();
    parts * FRAME_BYTES + texts.into_iter().map(|text| written_bytes(text)).sum::<usize>()
}

/// What makes a request worth a row. `None` if nothing does.
fn reason(line: &Line) -> Option<&str> {
    match line.findings.first() {
        _ if line.is_unfinished => Some("(unfinished)"),
        _ if !line.decisions.is_empty() => Some("(decided)"),
        Some(strongest) => Some(&strongest.rule),
        None if line.is_overload() => Some("(overload)"),
        None => (line.level() > Level::Allow || line.errors().next().is_some()).then_some("(error)"),
    }
}

/// Returns how many were left out.
fn cut<T>(parts: &mut Vec<T>) -> usize {
    let left_out = parts.len().saturating_sub(MAX_PARTS);
    parts.truncate(MAX_PARTS);
    parts.shrink_to_fit();
    left_out
}

impl Rows {
    pub fn add(&mut self, mut line: Line) {
        line.fired.truncate(MAX_FIRED);
        if line.calls.len() > MAX_PARTS {
            line.calls.sort_by_key(|call| std::cmp::Reverse(call.level()));
        }
        line.omitted = line
            .omitted
            .saturating_add(cut(&mut line.findings) + cut(&mut line.calls) + cut(&mut line.decisions));
        let group = match reason(&line).map(|reason| (line.level(), reason.to_owned())) {
            None => &mut self.plain,
            Some(key) if self.notable.len() < MAX_GROUPS || self.notable.contains_key(&key) => {
                self.notable.entry(key).or_default()
            }
            Some((level, _)) => self.notable.entry((level, String::new())).or_default(),
        };
        let bytes = weight(&line);
        group.rows.insert((line.time, self.read), (Box::new(line), bytes));
        group.bytes += bytes;
        (self.read, self.kept, self.bytes) = (self.read + 1, self.kept + 1, self.bytes + bytes);
        while self.kept > MAX_ROWS || self.bytes > MAX_BYTES {
            self.drop_one();
        }
    }

    fn drop_one(&mut self) {
        let is_plain_large =
            self.plain.rows.len() > MAX_ROWS / PLAIN_SHARE || self.plain.bytes > MAX_BYTES / PLAIN_SHARE;
        let size = |group: &Group| if self.kept > MAX_ROWS { group.rows.len() } else { group.bytes };
        // The key settles a tie, so that equal logs give equal pages.
        let largest = self.notable.iter_mut().max_by_key(|(key, group)| (size(group), *key));
        let group = largest.filter(|_| !is_plain_large).map_or(&mut self.plain, |(_, group)| group);
        if let Some((_, (_, bytes))) = group.rows.pop_first() {
            group.bytes -= bytes;
            (self.kept, self.bytes) = (self.kept - 1, self.bytes - bytes);
        }
    }

    pub fn in_time_order(self) -> Vec<Line> {
        let groups = self.notable.into_values().chain([self.plain]);
        let rows: BTreeMap<_, _> = groups.flat_map(|group| group.rows).collect();
        rows.into_values().map(|(line, _)| *line).collect()
    }
}
