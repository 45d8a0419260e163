//! What one turn asks of the store's counters, and which of its calls that takes past a limit.

use std::collections::{BTreeMap, BTreeSet};

use indexmap::IndexMap;
use sha2::{Digest, Sha256};
use toolrail_format::file::OnBreach;
use toolrail_messages::{Message, limits};

use super::protocol::Reserved;
use crate::checks::{Charge, ChargedCall, ChargedTurn, HeldCall, LimitUse, Report, Share};
use crate::policy::limits::{Per, from_units};
use crate::services::Case;

const MAX_COUNTERS: usize = 10_000;
const YEAR_MS: u64 = 366 * 24 * 3_600_000;

pub(super) struct Counter {
    pub window_ms: u64,
    /// Of the whole turn.
    pub amount: u128,
    /// Each maximum that a limit sets for it.
    bounds: BTreeSet<(u128, OnBreach)>,
}

/// The counters of one call, by their positions.
#[derive(Default)]
struct Charged {
    of_each_charge: Vec<Vec<usize>>,
    /// What it adds to each.
    amounts: BTreeMap<usize, u128>,
}

pub(super) struct Claim {
    pub turn: ChargedTurn,
    /// By key.
    pub counters: IndexMap<String, Counter>,
    /// One for each call.
    charged: Vec<Charged>,
    /// The position of the counter that tells whether a replay has had this turn before.
    mark: Option<usize>,
    /// The maximums that no longer stand in the way, once a person has approved.
    pub put_to_a_person: BTreeSet<(usize, u128)>,
}

/// A call that takes a counter past a limit.
pub(super) struct Breach<'c> {
    pub call: &'c HeldCall,
    pub charge: &'c Charge,
    counter: usize,
    before: u128,
    amount: u128,
}

impl Breach<'_> {
    pub fn bound(&self) -> (usize, u128) {
        (self.counter, self.charge.limit.max)
    }

    /// A finding holds no values, but the person who decides needs this one.
    pub fn remark(&self) -> Message {
        limits::used(&from_units(self.before), self.charge.limit.words.clone())
    }
}

/// A hash, so that whoever can list the store's keys learns no principal and no payee. It is a stored format.
fn key(parts: &serde_json::Value) -> String {
    format!("limit:{:x}", Sha256::digest(parts.to_string()))
}

/// Denies each call of the turn that has a limit.
pub(super) fn fail(turn: &ChargedTurn, cause: &Message, report: &mut Report) {
    for ChargedCall { call, charges } in &turn.calls {
        report.add_all(charges.first().map(|charge| charge.failure(&call.subject, cause.clone())));
    }
}

impl Claim {
    /// `None` if the turn can't be counted, which has then been reported.
    pub fn new(turn: ChargedTurn, session: Option<&str>, case: &mut Case<'_>) -> Option<Self> {
        let (mut counters, mut charged) = (IndexMap::new(), Vec::new());
        for ChargedCall { call, charges } in &turn.calls {
            // Two limits may share a counter, and each argument adds to it once.
            let (mut of_call, mut added) = (Charged::default(), BTreeSet::new());
            for charge in charges {
                let (limit, report) = (&charge.limit, &mut case.findings.report);
                let is_per_session = limit.per.iter().any(|per| matches!(per, Per::Session));
                if is_per_session && session.is_none() {
                    report.add(charge.failure(&call.subject, limits::no_session()));
                    return None;
                }
                let mut positions = Vec::new();
                for Share { owner, amount } in &charge.shares {
                    let key =
                        key(&serde_json::json!([limit.identity, owner, session.filter(|_| is_per_session)]));
                    let entry = counters.entry(key);
                    let position = entry.index();
                    positions.push(position);
                    let counter = entry.or_insert(Counter {
                        window_ms: limit.window_ms,
                        amount: 0,
                        bounds: BTreeSet::new(),
                    });
                    if added.insert((position, limit.sum.as_ref().map(|sum| &sum.name))) {
                        for total in [&mut counter.amount, of_call.amounts.entry(position).or_default()] {
                            *total = total.saturating_add(*amount);
                        }
                    }
                    counter.bounds.insert((limit.max, limit.on_breach));
                }
                if counters.len() > MAX_COUNTERS {
                    fail(&turn, &limits::too_many_totals(MAX_COUNTERS), report);
                    return None;
                }
                of_call.of_each_charge.push(positions);
            }
            charged.push(of_call);
        }
        let mut claim = Self { turn, counters, charged, mark: None, put_to_a_person: BTreeSet::new() };
        if !case.context.live {
            claim.add_mark(case);
        }
        Some(claim)
    }

    /// A recording may hold one conversation many times, a turn longer each time. Live, only new calls are checked.
    fn add_mark(&mut self, case: &Case<'_>) {
        let gist = |ChargedCall { call, .. }: &ChargedCall| {
            let arguments = serde_json::from_str::<serde_json::Value>(&call.arguments).ok();
            serde_json::json!([call.subject.call_id, call.subject.tool, arguments])
        };
        let calls: Vec<_> = self.turn.calls.iter().map(gist).collect();
        let (context, task) = (case.context, case.history.task(usize::MAX).into_iter().next());
        let key = key(&serde_json::json!([
            context.principal,
            context.session,
            task,
            self.turn.earlier_calls,
            calls
        ]));
        let bounds = self.turn.is_past.then_some((1, OnBreach::Deny)).into_iter().collect();
        self.mark = Some(self.counters.insert_full(key, Counter { window_ms: YEAR_MS, amount: 1, bounds }).0);
    }

    pub fn was_counted_before(&self, answer: &Reserved) -> bool {
        self.turn.is_past && self.mark.and_then(|mark| answer.used.get(mark)).is_some_and(|&used| used > 0)
    }

    /// The lowest maximum that the store must keep a counter to. With `only_denials`, those that ask a person are left out.
    pub fn max_of(&self, position: usize, counter: &Counter, only_denials: bool) -> Option<u128> {
        let stands = |&&(max, on_breach): &&(u128, OnBreach)| {
            on_breach == OnBreach::Deny || !(only_denials || self.put_to_a_person.contains(&(position, max)))
        };
        counter.bounds.iter().find(stands).map(|&(max, _)| max)
    }

    /// Goes through the calls in their order. It gives each counter of each charge, with what that held before the call.
    fn each_charge<'c>(&'c self, used: &[u128], mut visit: impl FnMut(Breach<'c>)) {
        let mut totals = used.to_vec();
        for (ChargedCall { call, charges }, of_call) in self.turn.calls.iter().zip(&self.charged) {
            for (charge, positions) in charges.iter().zip(&of_call.of_each_charge) {
                for &counter in positions {
                    let before = totals.get(counter).copied().unwrap_or(u128::MAX);
                    let amount = of_call.amounts.get(&counter).copied().unwrap_or(u128::MAX);
                    visit(Breach { call, charge, counter, before, amount });
                }
            }
            for (&counter, &amount) in &of_call.amounts {
                if let Some(total) = totals.get_mut(counter) {
                    *total = total.saturating_add(amount);
                }
            }
        }
    }

    pub fn breaches(&self, used: &[u128]) -> Vec<Breach<'_>> {
        let mut breaches = Vec::new();
        self.each_charge(used, |found| {
            let (amount, limit) = (found.amount, &found.charge.limit);
            let is_settled =
                limit.on_breach == OnBreach::Review && self.put_to_a_person.contains(&found.bound());
            if amount > 0 && found.before.saturating_add(amount) > limit.max && !is_settled {
                breaches.push(found);
            }
        });
        breaches
    }

    pub fn list_use(&self, used: &[u128], case: &mut Case<'_>) {
        self.each_charge(used, |Breach { call, charge, before, amount, .. }| {
            let after = before.saturating_add(amount);
            case.findings.report.list_limit(LimitUse {
                subject: call.subject.clone(),
                entry: charge.entry,
                limit: charge.limit.words.to_string(),
                percent: (after as f64 / charge.limit.max.max(1) as f64 * 100.0).round() as u32,
                passed: amount == 0 || after <= charge.limit.max,
                used: case.context.explain.then(|| [from_units(before), from_units(after)]),
            });
        });
    }
}
