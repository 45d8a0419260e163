//! A model that decides held calls. It is asked once about each, before any person is.

mod prompt;
mod ruling;

use toolrail_format::file::OnError;

use self::ruling::Ruling;
use super::need::ServiceError;
use super::reviews::MAX_AT_ONCE;
use super::{Answers, Case, Need, Service};
use crate::checks::{Decision, Finding, HeldCall, Layer, Report, Severity};
use crate::policy::JUDGE;

#[derive(Default)]
pub(crate) struct Judge {
    /// The position of the first held call that it has not come to yet.
    next_call: usize,
    asked: Vec<usize>,
}

impl Service for Judge {
    fn needs(&mut self, case: &mut Case<'_>) -> Vec<Need> {
        let settings = &case.policy.services.judge;
        let mut needs = Vec::new();
        if !settings.is_configured || !case.context.has_service(JUDGE) || case.is_already_denied() {
            return needs;
        }
        while let Some(call) = case.findings.held.get(self.next_call)
            && needs.len() < MAX_AT_ONCE
        {
            if call.waits_for(&[Layer::L1, Layer::L3]) {
                let body = prompt::request(call, case.history, &settings.model);
                needs.push(Need::new(self.next_call, JUDGE, "/chat/completions", &body, settings.timeout_ms));
                self.asked.push(self.next_call);
            }
            self.next_call += 1;
        }
        needs
    }

    fn resume(&mut self, mut answers: Answers, case: &mut Case<'_>) {
        let (settings, report) = (&case.policy.services.judge, &mut case.findings.report);
        for position in self.asked.drain(..) {
            let Some(call) = case.findings.held.get_mut(position) else { continue };
            match ruling::read(&answers.take(position), &call.arguments, settings.timeout_ms) {
                Ruling::Allow(reason) => allow(call, reason, report),
                Ruling::Block(reason) => block(call, reason, report),
                Ruling::NoVerdict(cause) if settings.on_error == OnError::Allow => {
                    fail(call, &cause, OnError::Deny, report);
                }
                Ruling::NoVerdict(cause) | Ruling::Outage(cause) => {
                    fail(call, &cause, settings.on_error, report)
                }
            }
        }
    }
}

fn decision(call: &HeldCall, allowed: bool, reason: &str) -> Decision {
    Decision {
        subject: call.subject.clone(),
        layer: Layer::L3,
        allowed,
        by: None,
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

fn fail(call: &mut HeldCall, cause: &ServiceError, on_error: OnError, report: &mut Report) {
    let message = format!("the judge {cause}");
    if on_error == OnError::Deny {
        call.deny(call.finding(Severity::Deny, Layer::L3, "judge_error", message), report);
        return;
    }
    report.add(call.finding(Severity::Flag, Layer::L3, "judge_error", message.clone()));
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
        };
        fail(&mut call, &ServiceError::Unreachable, OnError::Allow, &mut Report::default());
        assert!(call.waits_for(&[Layer::L1]) && !call.waits_for(&[Layer::L3]));
    }
}
