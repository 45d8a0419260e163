//! Counts how often each condition held, and how full each limit got.

use serde::Serialize;

use super::description::Description;
use super::report::Report;

#[derive(Default, Serialize)]
pub struct Controls {
    conditions: Vec<Condition>,
    limits: Vec<Limit>,
}

#[derive(Default, Serialize)]
struct Condition {
    entry: usize,
    tools: String,
    when: String,
    labels: Vec<String>,
    calls: u64,
    applied: u64,
    /// Of the calls that it applied to, those for which it could not be evaluated, and the first cause.
    in_doubt: u64,
    doubt: Option<String>,
}

#[derive(Default, Serialize)]
struct Limit {
    entry: usize,
    tools: String,
    limit: String,
    over: u64,
    /// The most that was asked of it, in per cent. `None` if no call got as far as being counted.
    peak: Option<u32>,
}

impl Controls {
    pub fn new(policy: &Description) -> Self {
        let mut controls = Self::default();
        for names in policy.tools.chunk_by(|one, next| one.entry == next.entry) {
            let (first, tools) =
                (&names[0], names.iter().map(|name| &*name.tool).collect::<Vec<_>>().join(", "));
            if let Some(when) = first.when.clone() {
                let (entry, tools, labels) = (first.entry, tools.clone(), first.labels.clone());
                controls.conditions.push(Condition { entry, tools, when, labels, ..Condition::default() });
            }
            for rule in first.rules.iter().filter(|rule| rule.rule == "limit") {
                let (entry, tools, limit) = (first.entry, tools.clone(), rule.path.clone());
                controls.limits.push(Limit { entry, tools, limit, ..Limit::default() });
            }
        }
        controls
    }

    pub fn add(&mut self, report: &Report) {
        for result in &report.conditions {
            if let Some(condition) = self.conditions.iter_mut().find(|known| known.entry == result.entry) {
                condition.calls += 1;
                condition.applied += u64::from(result.applies);
                condition.in_doubt += u64::from(result.doubt.is_some());
                condition.doubt = condition.doubt.take().or_else(|| result.doubt.clone());
            }
        }
        for used in &report.limits {
            let is_same = |known: &&mut Limit| known.entry == used.entry && known.limit == used.limit;
            if let Some(limit) = self.limits.iter_mut().find(is_same) {
                limit.over += u64::from(!used.passed);
                limit.peak = limit.peak.max(Some(used.percent));
            }
        }
    }
}
