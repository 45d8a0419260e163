//! Counts a turn's calls against their limits, in the store.
//!
//! The store adds all of a turn's amounts or none, in one step, and only then may the calls go out. So no race
//! can pass a limit, and a host that dies half way has counted too much and never too little. While a judge or
//! a person decides, the amounts are only held: others must leave room for them, and a refusal gives it back.

mod claim;
mod protocol;

use std::collections::BTreeSet;

use toolrail_format::file::OnBreach;

use self::claim::{Breach, Claim};
use self::protocol::{Ask, Reserved};
use super::approver::{can_be_retried, name_of_turn};
use super::need::ServiceError;
use super::{Answers, Case, Need, Service};
use crate::checks::{ChargedTurn, Finding, HeldCall, Layer, Outcome, Report, Severity};
use crate::policy::STORE;

/// How long a hold outlasts the wait that it is renewed for.
const SPARE_MS: u64 = 10_000;

#[derive(Default)]
pub(crate) struct Limits {
    /// The turns that are still to be settled, the last one first.
    claims: Vec<Claim>,
    /// The judge and the approver have had their say.
    is_final: bool,
    /// Only a limit that asks a person stands in the way.
    needs_review: bool,
    /// The store's name for the amounts that it holds.
    hold: Option<String>,
    asked: Option<Ask>,
}

impl Limits {
    /// `session` tells this exchange's session from others, if it has one.
    pub fn new(turns: Vec<ChargedTurn>, session: Option<&str>, case: &mut Case<'_>) -> Self {
        let has_store = case.context.has_service(STORE);
        let mut claims = Vec::new();
        for turn in turns {
            if !has_store && case.policy.is_monitor {
                case.findings.report.skip(STORE, None);
            } else if !has_store {
                claim::fail(&turn, "this host has no store", &mut case.findings.report);
            } else {
                claims.extend(Claim::new(turn, session, case));
            }
        }
        claims.reverse();
        Self { claims, ..Self::default() }
    }

    pub fn make_final(&mut self) {
        self.is_final = true;
    }

    /// Keeps the hold for as long as these needs may take. If the client leaves, it lapses soon after.
    pub fn renewal(&self, needs: &[Need], case: &Case<'_>) -> Option<Need> {
        let wait_ms = needs.iter().map(|need| u64::from(need.delay_ms) + u64::from(need.timeout_ms)).max()?;
        let hold = self.hold.as_deref()?;
        let need = protocol::need(Ask::Renew(wait_ms + SPARE_MS), self.claims.last()?, Some(hold), case);
        // Its answer is not read: if the hold has lapsed, the store says so at the end.
        Some(Need { id: u32::MAX, ..need })
    }

    /// `None` where there is nothing to ask about this turn, for now or at all.
    fn next_question(&self, claim: &Claim, case: &Case<'_>) -> Option<Ask> {
        let held = case.findings.held.iter().filter(|call| claim.turn.positions.contains(&call.position));
        let of_body = if case.is_one_turn { case.findings.report.outcome() } else { Outcome::Allow };
        let is_denied =
            claim.turn.has_denied_call || of_body >= Outcome::Deny || held.clone().any(|call| call.is_denied);
        let is_waiting = of_body == Outcome::Review || held.clone().any(|call| !call.reviews.is_empty());
        match (&self.hold, self.is_final) {
            (Some(_), false) => None,
            (Some(_), true) if is_denied || is_waiting => Some(Ask::Release),
            (None, _) if is_denied => case.context.explain.then_some(Ask::Try),
            (None, false) if is_waiting || self.needs_review => Some(Ask::Hold(SPARE_MS)),
            (None, true) if is_waiting => Some(Ask::Try),
            _ => Some(Ask::Use),
        }
    }

    /// Returns whether the turn is settled.
    fn take_answer(&mut self, asked: Ask, answer: Reserved, claim: &mut Claim, case: &mut Case<'_>) -> bool {
        if claim.was_counted_before(&answer) {
            return true;
        }
        let breaches = claim.breaches(&answer.used);
        let is_denied = breaches.iter().any(|breach| breach.charge.limit.on_breach == OnBreach::Deny);
        let is_first_look = self.hold.is_none();
        // The total may include the hold of an earlier attempt at this turn. Only asking for that hold leaves it out.
        let may_be_retry = can_be_retried(case)
            && breaches.iter().any(|breach| breach.charge.limit.on_breach == OnBreach::Review);
        if asked == Ask::Use && !answer.reserved && (!is_denied || may_be_retry) && !self.is_final {
            self.needs_review = true;
            return false;
        }
        if is_first_look && case.context.lists_controls() {
            claim.list_use(&answer.used, case);
        }
        match (asked, answer.reserved, answer.hold) {
            (Ask::Use, true, _) => {}
            (Ask::Hold(_), true, Some(hold)) if !is_denied => {
                let approved: BTreeSet<_> = breaches.iter().map(Breach::bound).collect();
                breaches.iter().for_each(|breach| {
                    ask_a_person(breach, &mut case.findings.held, &mut case.findings.report)
                });
                (claim.put_to_a_person, self.hold) = (approved, Some(hold));
                return false;
            }
            (Ask::Use | Ask::Hold(_), ..) if breaches.is_empty() => {
                claim::fail(
                    &claim.turn,
                    &format!("the store {}", ServiceError::Unreadable),
                    &mut case.findings.report,
                );
            }
            _ => breaches.iter().for_each(|breach| report(breach, case)),
        }
        true
    }
}

impl Service for Limits {
    fn needs(&mut self, case: &mut Case<'_>) -> Vec<Need> {
        // The turns of a recorded conversation must be counted in their order, so they wait for every review.
        while let Some(claim) = self.claims.last().filter(|_| self.is_final || case.is_one_turn) {
            self.asked = self.next_question(claim, case);
            match self.asked {
                Some(ask @ Ask::Hold(_)) => {
                    return vec![protocol::need(ask, claim, hold_for_retries(claim, case).as_deref(), case)];
                }
                Some(ask) => return vec![protocol::need(ask, claim, self.hold.as_deref(), case)],
                None if self.hold.is_some() => break,
                None => drop(self.claims.pop()),
            }
        }
        Vec::new()
    }

    fn resume(&mut self, mut answers: Answers, case: &mut Case<'_>) {
        let Some((asked, mut claim)) = self.asked.take().zip(self.claims.pop()) else { return };
        // A hold that was not released lapses by itself.
        if asked == Ask::Release {
            return;
        }
        match protocol::read(&answers.take(0), &claim, case.policy) {
            Ok(answer) => {
                if !self.take_answer(asked, answer, &mut claim, case) {
                    self.claims.push(claim);
                }
            }
            Err(cause) => {
                let cause = format!("the store {cause}");
                claim::fail(&claim.turn, &cause, &mut case.findings.report);
                case.session.note_store_error(cause);
            }
        }
    }
}

/// A retry shares the hold of the attempt that its client has left, which would otherwise stand in its way.
/// Only one of them can use the hold: the other's amounts are then compared with the limit anew.
fn hold_for_retries(claim: &Claim, case: &Case<'_>) -> Option<String> {
    can_be_retried(case).then(|| name_of_turn(claim.turn.calls.iter().map(|charged| &charged.call), case))
}

fn report(breach: &Breach<'_>, case: &mut Case<'_>) {
    let report = &mut case.findings.report;
    report.fired.insert(breach.charge.rule.clone());
    report.add(finding(breach));
}

fn finding(Breach { call, charge, .. }: &Breach<'_>) -> Finding {
    let message = format!("the call would pass the limit of {}", charge.limit.words);
    match charge.limit.on_breach {
        OnBreach::Deny => charge.finding(&call.subject, Severity::Deny, message),
        OnBreach::Review => {
            let message = format!("{message}, so a person must approve it");
            charge.finding(&call.subject, Severity::Review, message).in_layer(Layer::Human)
        }
    }
}

fn ask_a_person(breach: &Breach<'_>, held: &mut Vec<HeldCall>, report: &mut Report) {
    report.fired.insert(breach.charge.rule.clone());
    let at = held.binary_search_by_key(&breach.call.position, |call| call.position).unwrap_or_else(|at| {
        held.insert(at, breach.call.clone());
        at
    });
    if let Some(call) = held.get_mut(at) {
        call.reviews.push(finding(breach));
        call.remarks.push(breach.remark());
    }
}
