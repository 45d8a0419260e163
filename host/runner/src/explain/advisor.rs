//! Explains every finding of a page, within a budget for trials.

use std::collections::HashMap;

use serde::Serialize;
use toolrail::{Guard, Policy, Runtime};
use toolrail_recordings::Record;

use super::cause::PolicyMap;
use super::lines::any_index;
use super::loosen::Breach;
use super::remedy::{Case, Remedy};
use super::trial::Trials;
use crate::locate::finding::{Finding, Level};
use crate::locate::marks::values_at;
use crate::locate::steps::Step;

/// Each search loads the policy a few times. After the first ones, only the first few findings of each rule and
/// field get one, so that a flood leaves room for a rare finding. The others get lines that were not tried.
const FIRST_SEARCHES: usize = 30;
const SEARCHES_OF_A_RULE: usize = 3;
const MAX_SEARCHES: usize = 200;
/// A search takes time for each byte of the policy, its lists and the record.
const SEARCH_BYTES: usize = 64 << 20;

#[derive(Default, Serialize)]
pub struct Explanation {
    /// The one that scored, or that the call came from.
    #[serde(skip)]
    pub sentence: Option<String>,
    /// What the finding's field holds.
    #[serde(skip)]
    pub values: Vec<String>,
    pub remedies: Vec<Remedy>,
}

/// What the caller has found out about a finding.
pub struct Clues<'a> {
    pub causes: &'a [String],
    /// For a limit, how full it would have been, in per cent.
    pub percent: Option<u32>,
    /// The links that were taken out of the record's reply.
    pub links: &'a [String],
}

pub struct Advisor<'a> {
    guard: &'a Guard,
    map: &'a PolicyMap,
    trials: Trials<'a>,
    /// The remedies that a search gave, by the gist of its finding.
    found: HashMap<String, Vec<Remedy>>,
    searches_by_rule: HashMap<String, usize>,
    policy_bytes: usize,
    searched_bytes: usize,
}

impl<'a> Advisor<'a> {
    /// `guard` is `policy`, loaded into `runtime`.
    pub fn new(runtime: &'a Runtime, policy: &'a Policy, guard: &'a Guard, map: &'a PolicyMap) -> Self {
        let policy_bytes = policy.text().len() + guard.lists().map(|(_, text)| text.len()).sum::<usize>();
        let (trials, (found, searches_by_rule)) = (Trials::new(runtime, policy, guard), Default::default());
        Self { guard, map, trials, found, searches_by_rule, policy_bytes, searched_bytes: 0 }
    }

    pub fn explain(
        &mut self,
        record: &Record,
        steps: &[Step<'_>],
        finding: &Finding,
        clues: &Clues<'_>,
    ) -> Explanation {
        let case = Case::new(self.guard, record, steps, finding);
        let values = match finding {
            _ if finding.is_of_reply() => clues.links.to_vec(),
            _ if finding.is_of_scan() => Vec::new(),
            _ => values_at(steps, &finding.at),
        };
        // A flag stops nothing, so there is nothing to allow.
        let remedies = if finding.action == Level::Flag {
            Vec::new()
        } else if finding.is_of_scan() || finding.is_suspect_origin() {
            let search = self.search(record, finding, case.gist(), |trials| case.remedies(trials));
            search.unwrap_or_else(|| case.guess(&self.trials).into_iter().collect())
        } else {
            let (map, is_policy_a_list) = (self.map, self.trials.is_policy_a_list());
            let Clues { causes, percent, .. } = *clues;
            self.loosen(record, &Breach { map, is_policy_a_list, finding, causes, values: &values, percent })
        };
        Explanation { sentence: case.sentence, values, remedies }
    }

    fn loosen(&mut self, record: &Record, breach: &Breach<'_>) -> Vec<Remedy> {
        let (finding, proposals) = (breach.finding, breach.proposals());
        let Some(first) = proposals.first() else { return Vec::new() };
        let guess = || vec![first.remedy.clone().untried()];
        let count = |findings: Vec<Finding>| {
            findings
                .iter()
                .filter(|other| other.rule == finding.rule && other.at.has_field_of(&finding.at))
                .count()
        };
        let gist =
            format!("{:?}", (&finding.at.tool, &finding.rule, &first.remedy.advice.en, &first.remedy.lines));
        let search = self.search(record, finding, gist, |trials| {
            // A finding that rests on earlier records doesn't recur in a trial, where any change would seem to work.
            let Some(before @ 1..) = trials.as_it_is(record).map(count) else { return guess() };
            let works = |edit| trials.with(edit, record).is_some_and(|after| count(after) < before);
            let working = proposals.iter().find(|proposal| works(&proposal.edit));
            working.map(|proposal| proposal.remedy.clone()).into_iter().collect()
        });
        search.unwrap_or_else(guess)
    }

    /// What `look` finds, or found for an earlier finding with this gist. `None` if the budget is used up.
    fn search(
        &mut self,
        record: &Record,
        finding: &Finding,
        gist: String,
        look: impl FnOnce(&Trials<'_>) -> Vec<Remedy>,
    ) -> Option<Vec<Remedy>> {
        if let Some(remedies) = self.found.get(&gist) {
            return Some(remedies.clone());
        }
        if self.found.len() >= MAX_SEARCHES || self.searched_bytes >= SEARCH_BYTES {
            return None;
        }
        let rule = format!("{:?}", (&finding.at.tool, any_index(&finding.at.path), &finding.rule));
        let searches = self.searches_by_rule.entry(rule).or_default();
        if self.found.len() >= FIRST_SEARCHES && *searches >= SEARCHES_OF_A_RULE {
            return None;
        }
        *searches += 1;
        self.searched_bytes += self.policy_bytes + record.body.as_ref().map_or(0, |body| body.bytes());
        Some(self.found.entry(gist).or_insert(look(&self.trials)).clone())
    }
}
