//! Explains findings to a person: the sentence behind each, a held call's effects, and the lines of policy that
//! would allow it. [`Explainer`] writes it as text, and [`Advisor`] gives it to the replay page. Reports hold none
//! of it, since it quotes the record.

mod advisor;
mod cause;
mod controls;
mod lines;
mod loosen;
mod outline;
mod remedy;
mod sentence;
mod trial;

use std::collections::HashSet;
use std::io::{self, Write};

use serde::Deserialize;
use toolrail::{Guard, Policy, Runtime};
use toolrail_recordings::{Record, Transcript};

pub use self::advisor::{Advisor, Clues, Explanation};
pub use self::cause::PolicyMap;
pub use self::controls::write_controls;
use self::remedy::{Case, Remedy};
use self::trial::Trials;
use crate::locate::finding::{Finding, Level};
use crate::locate::steps;
use crate::report::Report;
use crate::terminal::{DIM, plain};

/// How much of a sentence is shown.
const SENTENCE_CHARACTERS: usize = 300;
/// Each sentence costs a walk through its record. This many findings of a record are explained, of each kind.
const MAX_EXPLAINED: usize = 20;
/// Each remedy costs some loads of the policy. A run looks for this many, of each kind.
const MAX_SEARCHES: usize = 20;
/// The width of a finding's action, with the space after it.
const LABEL_WIDTH: usize = 7;

#[derive(Deserialize)]
struct Findings {
    findings: Vec<Finding>,
    error: Option<String>,
}

/// One value for the findings of scans and one for held calls, so that a flood of one leaves room for the other.
#[derive(Default)]
struct ByKind<T>([T; 2]);

impl<T> ByKind<T> {
    fn of(&mut self, finding: &Finding) -> &mut T {
        &mut self.0[usize::from(finding.is_of_scan())]
    }
}

pub struct Explainer<'a> {
    guard: &'a Guard,
    trials: Trials<'a>,
    searched: ByKind<HashSet<String>>,
    printed: HashSet<String>,
    has_left_some_out: bool,
}

impl<'a> Explainer<'a> {
    /// `guard` is `policy`, loaded into `runtime`.
    pub fn new(runtime: &'a Runtime, policy: &'a Policy, guard: &'a Guard) -> Self {
        let trials = Trials::new(runtime, policy, guard);
        Self { guard, trials, searched: ByKind::default(), printed: HashSet::new(), has_left_some_out: false }
    }

    pub fn has_left_some_out(&self) -> bool {
        self.has_left_some_out
    }

    /// Writes each finding of `report` after `prefix`, with its explanation. `json` is the same report.
    pub fn write(
        &mut self,
        record: &Record,
        report: &Report,
        json: &str,
        prefix: &str,
        out: &mut impl Write,
    ) -> io::Result<()> {
        if report.findings.is_empty() {
            return Ok(());
        }
        let Findings { findings, .. } = serde_json::from_str(json)?;
        let can_explain = |finding: &Finding| finding.is_of_scan() || finding.is_suspect_origin();
        let body = record.body.as_ref().ok().filter(|_| findings.iter().any(can_explain));
        let transcript = body.map(Transcript::new);
        let steps = transcript.as_ref().map(steps::read).unwrap_or_default();
        let indent = " ".repeat(prefix.len() + LABEL_WIDTH);
        let mut explained = ByKind::<usize>::default();
        for (heading, finding) in report.findings.iter().zip(&findings) {
            heading.write(prefix, out)?;
            if !can_explain(finding) {
                continue;
            }
            *explained.of(finding) += 1;
            if *explained.of(finding) > MAX_EXPLAINED {
                self.has_left_some_out = true;
                continue;
            }
            let case = Case::new(self.guard, record, &steps, finding);
            if let Some(sentence) = &case.sentence {
                let name = if finding.is_of_scan() { "sentence" } else { "came from" };
                writeln!(out, "{indent}{DIM}{name}:{DIM:#} {}", shown(sentence))?;
            }
            if let Some(effects) = &finding.effects {
                writeln!(
                    out,
                    "{indent}{DIM}effects:{DIM:#} {}",
                    describe_effects(effects, case.is_declared())
                )?;
            }
            for (index, Remedy { advice, lines, .. }) in self.new_remedies(&case).into_iter().enumerate() {
                writeln!(out, "{indent}{}{}", if index == 0 { "" } else { "Or: " }, plain(&advice.en))?;
                lines.lines().try_for_each(|line| writeln!(out, "{indent}  {}", plain(line)))?;
            }
        }
        Ok(())
    }

    /// The remedies for a finding, less those that this run has shown.
    fn new_remedies(&mut self, case: &Case<'_>) -> Vec<Remedy> {
        let (searched, gist) = (self.searched.of(case.finding), case.gist());
        // A flag stops nothing, so there is nothing to allow.
        if case.finding.action == Level::Flag || searched.contains(&gist) {
            return Vec::new();
        }
        if searched.len() >= MAX_SEARCHES {
            self.has_left_some_out = true;
            return Vec::new();
        }
        searched.insert(gist);
        let mut remedies = case.remedies(&self.trials);
        remedies.retain(|remedy| self.printed.insert(remedy.lines.clone()));
        remedies
    }
}

/// Such as "send, delete (inferred)".
pub fn describe_effects(effects: &[String], is_declared: bool) -> String {
    if effects.is_empty() {
        return "unknown".to_owned();
    }
    format!("{} ({})", plain(&effects.join(", ")), if is_declared { "declared" } else { "inferred" })
}

fn shown(sentence: &str) -> String {
    match sentence.char_indices().nth(SENTENCE_CHARACTERS) {
        Some((end, _)) => format!("{} […]", plain(&sentence[..end])),
        None => plain(sentence),
    }
}
