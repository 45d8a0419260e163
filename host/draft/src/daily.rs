//! How much a tool was given in a day, and the limit that follows from that.

use std::collections::HashMap;

use toolrail_engine::matching::amount_in_text;
use toolrail_json::{Kind, Value};
use toolrail_recordings::Caller;

use crate::effect::Effect;
use crate::evidence::MAX_DEPTH;
use crate::names;
use crate::proposal::{Proposal, Strictness, count, roughly, round_up};
use crate::yaml::scalar;

/// Past this many, further days of further principals are left out.
const MAX_DAYS: usize = 20_000;
const MAX_KEYS: usize = 16;
/// A sliding window covers parts of two days.
const HEADROOM: f64 = 2.0;
const FEWEST_CALLS: f64 = 20.0;

/// By principal and date. All records with no time are one day, as they are to a replay.
#[derive(Debug, Default)]
pub(crate) struct Days(HashMap<(Option<String>, Option<String>), Day>);

#[derive(Debug, Default)]
struct Day {
    calls: usize,
    /// By the last key of the amount's path.
    sums: HashMap<String, f64>,
}

/// The one amount of a tool.
pub(crate) struct Sum<'e> {
    pub path: &'e str,
    pub key: &'e str,
    /// The most that one call may have.
    pub ceiling: f64,
}

impl Day {
    fn add(&mut self, key: &str, value: Value<'_>, depth: usize) {
        let amount = if value.kind() == Kind::String {
            amount_in_text(&value.text())
        } else {
            value.raw().parse().ok()
        };
        if let Some(amount) = amount.filter(|_| names::is_money(key, Effect::Pays))
            && (self.sums.len() < MAX_KEYS || self.sums.contains_key(key))
        {
            *self.sums.entry(key.to_owned()).or_default() += amount;
        }
        if depth <= MAX_DEPTH {
            value.items().for_each(|item| self.add(key, item, depth + 1));
            value.members().for_each(|(key, member)| self.add(&key.text(), member, depth + 1));
        }
    }
}

impl Days {
    pub fn observe(&mut self, caller: &Caller, arguments: Value<'_>) {
        let date = caller.time.as_deref().and_then(|time| time.get(.."2027-01-01".len())).map(str::to_owned);
        let key = (caller.principal.clone(), date);
        if self.0.len() < MAX_DAYS || self.0.contains_key(&key) {
            let day = self.0.entry(key).or_default();
            day.calls += 1;
            day.add("", arguments, 0);
        }
    }

    /// With no `sum`, it counts calls.
    pub fn propose(&self, sum: Option<Sum<'_>>) -> Proposal {
        let has_principals = !self.0.is_empty() && self.0.keys().all(|(principal, _)| principal.is_some());
        let busiest = |of_day: &dyn Fn(&Day) -> f64| {
            let mut totals = HashMap::<_, f64>::new();
            for ((principal, date), day) in &self.0 {
                *totals.entry((principal.as_ref().filter(|_| has_principals), date)).or_default() +=
                    of_day(day);
            }
            totals.into_values().fold(0.0, f64::max)
        };
        let (measure, most) = match sum {
            Some(Sum { path, key, ceiling }) => {
                let most = busiest(&|day| day.sums.get(key).copied().unwrap_or_default());
                let max = round_up((most * HEADROOM).max(ceiling));
                (format!("sum: {}, max: {max}", scalar(path)), roughly(most))
            }
            None => {
                let most = busiest(&|day| day.calls as f64);
                (
                    format!("count: {}", round_up(most * HEADROOM).max(FEWEST_CALLS)),
                    count(most as usize, "call"),
                )
            }
        };
        let mut evidence = match self.0.keys().any(|(_, date)| date.is_some()) {
            _ if self.0.is_empty() => "no call was seen, so this is a placeholder".to_owned(),
            true => format!("the busiest day had {most}"),
            false => format!("the records have no times, and had {most} in all"),
        };
        if !has_principals {
            evidence += "; add `per: principal` once the host names one";
        }
        let per = if has_principals { " per: principal," } else { "" };
        Proposal::new(
            "limits",
            format!("{{{measure}, within: 24h,{per} action: review}}"),
            Strictness::Review,
            evidence,
        )
    }
}
