//! A model that decides held calls. It is asked about each before any person is.

mod attempts;
mod prompt;
mod reply;
mod ruling;
mod verdict;

use toolrail_format::file::OnError;

use self::attempts::Attempts;
use self::prompt::Question;
use self::ruling::Ruling;
use super::need::Failure;
use super::reviews::MAX_AT_ONCE;
use super::{Answers, Case, Need, Service};
use crate::checks::{Decision, Finding, HeldCall, Layer, Report, Severity};
use crate::policy::JUDGE;

#[derive(Default)]
pub(crate) struct Judge {
    /// The position of the first held call that it has not come to yet.
    next_call: usize,
    open: Vec<Attempts>,
}

impl Service for Judge {
    fn needs(&mut self, case: &mut Case<'_>) -> Vec<Need> {
        let settings = &case.policy.services.judge;
        if !settings.is_configured || !case.context.has_service(JUDGE) || case.is_already_denied() {
            for attempts in self.open.drain(..) {
                settle(attempts, case);
            }
            return Vec::new();
        }
        while let Some(call) = case.findings.held.get(self.next_call)
            && self.open.len() < MAX_AT_ONCE
        {
            if call.waits_for(&[Layer::L1, Layer::L3]) {
                let question = Question::new(call, case.history);
                self.open.push(Attempts::new(self.next_call, question, settings.timeout_ms));
            }
            self.next_call += 1;
        }
        self.open.iter().map(|attempts| attempts.need(&settings.model)).collect()
    }

    fn resume(&mut self, mut answers: Answers, case: &mut Case<'_>) {
        for mut attempts in std::mem::take(&mut self.open) {
            let Some(call) = case.findings.held.get(attempts.position) else { continue };
            if attempts.take(&answers.take(attempts.position), &call.arguments) {
                self.open.push(attempts);
            } else {
                settle(attempts, case);
            }
        }
    }
}

fn settle(attempts: Attempts, case: &mut Case<'_>) {
    let (on_error, report) = (case.policy.services.judge.on_error, &mut case.findings.report);
    let Some(call) = case.findings.held.get_mut(attempts.position) else { return };
    match attempts.ruling {
        Ruling::Allow(reason) => allow(call, reason, report),
        Ruling::Block(reason) => block(call, reason, report),
        Ruling::NoVerdict(failure) if on_error == OnError::Allow => {
            fail(call, failure, OnError::Deny, report)
        }
        Ruling::NoVerdict(failure) | Ruling::Outage(failure) => fail(call, failure, on_error, report),
    }
}

fn decision(call: &HeldCall, allowed: bool, reason: &str) -> Decision {
    Decision {
        subject: call.subject.clone(),
        layer: Layer::L3,
        allowed,
        by: None,
        approved_by: Vec::new(),
        approval_id: None,
        reason: Some(reason.to_owned()),
    }
}

fn allow(call: &mut HeldCall, reason: String, report: &mut Report) {
    report.decisions.push(decision(call, true, &reason));
    call.remarks.push(format!("the judge allowed it: {reason}"));
    call.close(&[Layer::L1, Layer::L3], report);
}

fn block(call: &mut HeldCall, reason: String, report: &mut Report) {
    report.decisions.push(decision(call, false, &reason));
    let denial = call.finding(Severity::Deny, Layer::L3, "judge", "the judge blocked the call".to_owned());
    call.deny(Finding { reason: Some(reason), ..denial }, report);
}

fn fail(call: &mut HeldCall, failure: Failure, on_error: OnError, report: &mut Report) {
    let message = format!("the judge {}", failure.cause);
    let flag = call.finding(Severity::Flag, Layer::L3, "judge_error", message.clone());
    let flag = Finding { reason: failure.said, ..flag };
    if on_error == OnError::Deny {
        call.deny(Finding { action: Severity::Deny, ..flag }, report);
        return;
    }
    report.add(flag);
    // A failure may waive the judge's own rule, but not a review that an exact rule asked for.
    call.close(&[Layer::L3], report);
    if on_error == OnError::Review {
        let message = format!("{message}, so a person must approve the call");
        call.reviews.push(call.finding(Severity::Review, Layer::Human, "judge_error", message));
    }
}

#[cfg(test)]
mod tests {
    use toolrail_wire::EventKind;

    use super::*;
    use crate::facts::Subject;
    use crate::services::need::ServiceError;

    #[test]
    fn a_waived_failure_does_not_lift_the_review_of_an_exact_rule() {
        let subject = Subject::new(EventKind::ToolCall, "pay", "");
        let review =
            |layer| Finding::new(&subject, Severity::Review, "rule", "", String::new()).in_layer(layer);
        let reviews = vec![review(Layer::L1), review(Layer::L3)];
        let mut call = HeldCall {
            subject,
            arguments: String::new(),
            reviews,
            prompt_count: 0,
            position: 0,
            remarks: Vec::new(),
            is_denied: false,
            is_confirmed: false,
            quorum: Default::default(),
        };
        fail(&mut call, ServiceError::Unreachable.into(), OnError::Allow, &mut Report::default());
        assert!(call.waits_for(&[Layer::L1]) && !call.waits_for(&[Layer::L3]));
    }
}
