//! A replay for a person: what was stopped, where and why, then a summary.

use std::collections::BTreeMap;
use std::io::{self, Write};

use toolrail_json::parse;

use super::Replayed;
use crate::explain::Explainer;
use crate::report::Outcome;
use crate::terminal::{BOLD, DIM, count, label, plain};

pub(super) struct Summary<'a> {
    explainer: Explainer<'a>,
    outcomes: [usize; Outcome::ALL.len()],
    fields: usize,
    listed: usize,
    /// By action and rule.
    rules: BTreeMap<(String, String), usize>,
}

impl<'a> Summary<'a> {
    pub fn new(explainer: Explainer<'a>) -> Self {
        Self { explainer, outcomes: Default::default(), fields: 0, listed: 0, rules: BTreeMap::new() }
    }

    pub fn add(
        &mut self,
        replayed: &Replayed,
        is_listed: bool,
        emit: bool,
        out: &mut impl Write,
    ) -> io::Result<()> {
        let Replayed { record, line, report, before, .. } = replayed;
        self.outcomes[report.outcome as usize] += 1;
        self.fields += report.fields_scanned;
        self.listed += usize::from(is_listed);
        for finding in &report.findings {
            *self.rules.entry((finding.action.clone(), finding.rule.clone())).or_default() += 1;
        }
        if !is_listed || (report.outcome == Outcome::Allow && before.is_none() && !emit) {
            return Ok(());
        }
        let id = parse(&record.id).unwrap_or_default();
        let id = plain(&if id.text().is_empty() { id.raw().into() } else { id.text() });
        let place = if id == record.place { String::new() } else { plain(&record.place) };
        let was =
            before.as_ref().map_or(String::new(), |before| format!("{} -> ", label(before.outcome.name())));
        writeln!(out, "{was}{} {BOLD}{id}{BOLD:#} {DIM}{place}{DIM:#}", label(report.outcome.name()))?;
        for finding in
            before.iter().flat_map(|before| &before.findings).filter(|finding| finding.action != "flag")
        {
            finding.write("  was ", out)?;
        }
        self.explainer.write(record, report, line, if before.is_some() { "  now " } else { "  " }, out)?;
        for (name, value) in parse(line).unwrap_or_default().members().filter(|_| emit) {
            if ["messages", "contents", "request", "response", "content", "arguments"]
                .contains(&name.literal())
            {
                writeln!(out, "  {DIM}{}:{DIM:#} {}", name.literal(), plain(value.raw()))?;
            }
        }
        writeln!(out)
    }

    pub fn write(&self, is_comparison: bool, is_monitor: bool, out: &mut impl Write) -> io::Result<()> {
        if self.explainer.has_left_some_out() {
            writeln!(
                out,
                "{DIM}Not every finding is explained. Replay a record alone to see more of it.{DIM:#}"
            )?;
        }
        let outcomes = Outcome::ALL
            .map(|outcome| format!("{} {}", self.outcomes[outcome as usize], outcome.name()))
            .join(", ");
        writeln!(
            out,
            "{BOLD}{}{BOLD:#}, {} scanned: {outcomes}",
            count(self.outcomes.iter().sum(), "record"),
            count(self.fields, "field")
        )?;
        if is_comparison {
            return writeln!(out, "{} changed", count(self.listed, "verdict"));
        }
        let mut rules: Vec<_> = self.rules.iter().collect();
        rules.sort_by_key(|(_, times)| std::cmp::Reverse(**times));
        for ((action, rule), times) in rules {
            writeln!(out, "{times:>7}  {} {}", label(action), plain(rule))?;
        }
        if is_monitor {
            writeln!(
                out,
                "The policy is in monitor mode: live, nothing would have been stopped or changed."
            )?;
        }
        Ok(())
    }
}
