//! Counts the requests of a log: in all, and by rule, tool, principal, session, policy, approver and error.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashMap};

use jiff::Timestamp;
use serde::{Serialize, Serializer};

use super::line::{Line, Outcome};
use crate::locate::finding::Level;
use crate::page::report::ByLevel;

/// How many names of one kind are counted apart. Past that, a new name needs a finding, up to twice as many.
const MAX_NAMES: usize = 50_000;
/// How many of them a page gets.
const SHOWN_NAMES: usize = 1000;
/// How many different effects are kept of a tool.
const MAX_EFFECTS: usize = 16;

/// Requests by their level: first those under an enforced policy, then those in monitor mode.
#[derive(Debug, Clone, Copy, Default, Serialize)]
pub struct Counts([ByLevel<u64>; 2]);

impl Counts {
    fn add(&mut self, line: &Line, level: Level) {
        *self.0[usize::from(line.is_monitor())].at(level) += 1;
    }

    fn add_all(&mut self, other: &Self) {
        let own = self.0.iter_mut().flat_map(|mode| &mut mode.0);
        own.zip(other.0.iter().flat_map(|mode| mode.0)).for_each(|(own, other)| *own += other);
    }

    pub fn in_mode(&self, is_monitor: bool, level: Level) -> u64 {
        self.0[usize::from(is_monitor)].0[level as usize]
    }

    pub fn at(&self, level: Level) -> u64 {
        self.in_mode(false, level) + self.in_mode(true, level)
    }

    pub fn total(&self) -> u64 {
        self.0.iter().flat_map(|mode| mode.0).sum()
    }

    pub fn above_allow(&self) -> u64 {
        self.total() - self.at(Level::Allow)
    }
}

/// The counts of each name of one kind.
#[derive(Default)]
pub struct Names {
    counts: HashMap<String, Counts>,
    others: Counts,
}

impl Names {
    fn add(&mut self, name: &str, line: &Line, level: Level) {
        let room = if level > Level::Allow { 2 * MAX_NAMES } else { MAX_NAMES };
        if let Some(counts) = self.counts.get_mut(name) {
            counts.add(line, level);
        } else if self.counts.len() < room {
            self.counts.entry(name.to_owned()).or_default().add(line, level);
        } else {
            self.others.add(line, level);
        }
    }

    /// Those with the most findings come first.
    pub fn ranked(&self) -> Vec<(&str, &Counts)> {
        let mut ranked: Vec<_> = self.counts.iter().map(|(name, counts)| (name.as_str(), counts)).collect();
        ranked.sort_by_cached_key(|&(name, counts)| (Reverse((counts.above_allow(), counts.total())), name));
        ranked
    }
}

/// As `[name, counts]` for the first ones, and then `[null, counts]` for all others.
impl Serialize for Names {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let (ranked, mut others) = (self.ranked(), self.others);
        ranked.iter().skip(SHOWN_NAMES).for_each(|(_, counts)| others.add_all(counts));
        let shown = ranked.into_iter().take(SHOWN_NAMES).map(|(name, counts)| (Some(name), counts));
        serializer.collect_seq(shown.chain([(None, &others)]))
    }
}

#[derive(Default, Serialize)]
pub struct ToolCalls {
    pub calls: u64,
    pub effects: BTreeSet<String>,
}

#[derive(Default, Serialize)]
pub struct Tally {
    /// The digest of the policy that was given.
    #[serde(skip)]
    digest: Option<String>,
    /// The requests by their outcome.
    pub outcomes: Counts,
    /// The requests that have a finding with each action, and those findings.
    with_action: Counts,
    findings: Counts,
    pub rules: Names,
    pub tools: Names,
    pub principals: Names,
    pub sessions: Names,
    pub policies: Names,
    /// Decisions, as `allow` or `deny`. The judge has the empty name.
    pub deciders: Names,
    pub errors: Names,
    /// Refusals for overload, by the limit that they name.
    pub overloads: Names,
    pub calls: BTreeMap<String, ToolCalls>,
    pub unchecked: Counts,
    pub unfinished: u64,
    pub of_other_policies: u64,
    #[serde(serialize_with = "in_milliseconds")]
    pub times: Option<[Timestamp; 2]>,
}

fn in_milliseconds<S: Serializer>(times: &Option<[Timestamp; 2]>, serializer: S) -> Result<S::Ok, S::Error> {
    times.map(|times| times.map(Timestamp::as_millisecond)).serialize(serializer)
}

impl Tally {
    pub fn new(digest: Option<&str>) -> Self {
        Self { digest: digest.map(str::to_owned), ..Self::default() }
    }

    pub fn total(&self) -> u64 {
        self.outcomes.total()
    }

    pub fn add(&mut self, line: &Line) {
        let level = line.level();
        self.outcomes.add(line, level);
        self.principals.add(&line.principal, line, level);
        self.sessions.add(&line.session, line, level);
        self.policies.add(&line.policy, line, level);
        if line.outcome == Outcome::Pass {
            self.unchecked.add(line, level);
        }
        self.unfinished += u64::from(line.is_unfinished);
        let is_other =
            self.digest.as_ref().is_some_and(|digest| !line.policy.is_empty() && *digest != line.policy);
        self.of_other_policies += u64::from(is_other);
        if let Some(time) = line.time {
            let [first, last] = self.times.unwrap_or([time; 2]);
            self.times = Some([first.min(time), last.max(time)]);
        }
        for said in &line.decisions {
            let name = if said.by.is_empty() && said.layer != "l3" { "?" } else { &said.by };
            self.deciders.add(name, line, if said.allowed { Level::Allow } else { Level::Deny });
        }
        for error in line.errors() {
            if line.is_overload() { &mut self.overloads } else { &mut self.errors }.add(
                error,
                line,
                Level::Error,
            );
        }
        self.add_findings_and_calls(line);
    }

    fn add_findings_and_calls(&mut self, line: &Line) {
        // The strongest finding comes first, so each tool and each rule gets its strongest action.
        let (mut tools, mut rules, mut actions) = (BTreeMap::new(), BTreeMap::new(), BTreeSet::new());
        for finding in &line.findings {
            tools.entry(&finding.at.tool).or_insert(finding.action);
            rules.entry(&finding.rule).or_insert(finding.action);
            self.findings.add(line, finding.action);
            if actions.insert(finding.action) {
                self.with_action.add(line, finding.action);
            }
        }
        // A refusal may come with no finding, as when its list was cut.
        if !actions.contains(&line.level()) {
            self.with_action.add(line, line.level());
        }
        for call in &line.calls {
            tools
                .entry(&call.tool)
                .and_modify(|level| *level = call.level().max(*level))
                .or_insert(call.level());
            if self.calls.len() < SHOWN_NAMES * 2 || self.calls.contains_key(&call.tool) {
                let tool = self.calls.entry(call.tool.clone()).or_default();
                tool.calls += 1;
                let room = MAX_EFFECTS.saturating_sub(tool.effects.len());
                tool.effects.extend(call.effects.iter().flatten().take(room).cloned());
            }
        }
        for (name, level) in tools {
            self.tools.add(name, line, level);
        }
        for (name, level) in rules {
            self.rules.add(name, line, level);
        }
    }
}
