//! Takes held calls to the judge, then to a person.

use super::approver::{Approval, Status};
use super::judge::Ruling;
use super::{APPROVER, Answer, JUDGE, Need, judge};
use crate::exchange::Context;
use crate::origin::{History, Moment};
use crate::policy::Policy;
use crate::report::{Decision, Finding, Layer, Report, Severity, Subject};
use toolrail_format::file::OnError;

/// A recording may hold thousands of calls, and a service would take them all at once for an attack.
const MAX_AT_ONCE: usize = 32;

/// A call that passed L1 and may not go until somebody decides.
#[derive(Debug)]
pub(crate) struct Held {
    pub(super) subject: Subject,
    pub(super) arguments: String,
    /// The reviews that are still open.
    pub findings: Vec<Finding>,
    pub(super) moment: Moment,
    /// What the judge said, for the person who decides next.
    pub(super) remark: Option<String>,
    stage: Stage,
}

#[derive(Debug)]
enum Stage {
    New,
    WithJudge,
    Judged,
    WithPerson(Approval),
    Closed,
}

impl Held {
    pub fn new(subject: Subject, arguments: String, findings: Vec<Finding>, moment: Moment) -> Self {
        Self { subject, arguments, findings, moment, remark: None, stage: Stage::New }
    }

    fn waits_for(&self, layers: &[Layer]) -> bool {
        self.findings.iter().any(|finding| layers.contains(&finding.layer))
    }

    /// Closes the reviews of these layers. Those of L1 stay in the report, as flags.
    fn settle(&mut self, layers: &[Layer], report: &mut Report) {
        let settled = self.findings.extract_if(.., |finding| layers.contains(&finding.layer));
        settled
            .filter(|finding| finding.layer == Layer::L1)
            .for_each(|finding| report.add(Finding { action: Severity::Flag, ..finding }));
    }

    fn deny(&mut self, denial: Finding, report: &mut Report) {
        report.add(denial);
        self.settle(&[Layer::L1, Layer::L3, Layer::Human], report);
        self.stage = Stage::Closed;
    }
}

pub(crate) struct Panel<'a> {
    pub policy: &'a Policy,
    pub context: &'a Context,
    pub history: &'a History,
    pub report: &'a mut Report,
    /// The calls are one turn's, so one denial ends the waiting for all.
    pub is_one_batch: bool,
}

impl Panel<'_> {
    /// The next round of questions. With none, each call is decided or has nobody to decide it.
    pub fn needs(&self, calls: &mut [Held]) -> Vec<Need> {
        if self.is_one_batch && self.report.findings.iter().any(|finding| finding.action == Severity::Deny) {
            return Vec::new();
        }
        let services = &self.policy.services;
        let has_judge = self.context.has(JUDGE) && services.judge.is_configured;
        let unjudged =
            calls.iter_mut().enumerate().filter(|(_, held)| has_judge && matches!(held.stage, Stage::New));
        let ask = |(index, held): (usize, &mut Held)| {
            held.stage = Stage::WithJudge;
            let body = judge::request(held, self.history, &services.judge);
            Need::new(index, JUDGE, "/chat/completions".to_owned(), body, services.judge.timeout_ms)
        };
        let needs: Vec<_> = unjudged
            .filter(|(_, held)| held.waits_for(&[Layer::L1, Layer::L3]))
            .take(MAX_AT_ONCE)
            .map(ask)
            .collect();
        if !needs.is_empty() || !self.context.has(APPROVER) || self.policy.is_monitor {
            return needs;
        }
        // A person can't stand in for a judge that the policy requires.
        let is_ready =
            |held: &Held| held.waits_for(&[Layer::L1, Layer::Human]) && !held.waits_for(&[Layer::L3]);
        let is_shared = calls.iter().filter(|held| is_ready(held)).nth(1).is_some();
        let ask = |(index, held): (usize, &mut Held)| {
            if !matches!(held.stage, Stage::WithPerson(_)) {
                held.stage = Stage::WithPerson(Approval::new(services.approver.timeout_ms));
            }
            let Stage::WithPerson(approval) = &held.stage else { return None };
            Some(approval.need(index, held, self.history, self.context, is_shared))
        };
        calls
            .iter_mut()
            .enumerate()
            .filter(|(_, held)| is_ready(held))
            .take(MAX_AT_ONCE)
            .filter_map(ask)
            .collect()
    }

    pub fn hear(&mut self, calls: &mut [Held], answers: &[Answer]) {
        for (index, held) in calls.iter_mut().enumerate() {
            match &mut held.stage {
                Stage::WithJudge => self.hear_judge(held, Answer::to(index, answers)),
                Stage::WithPerson(approval) => {
                    let status = approval.read(Answer::to(index, answers));
                    self.hear_person(held, status);
                }
                Stage::New | Stage::Judged | Stage::Closed => {}
            }
        }
    }

    fn hear_judge(&mut self, held: &mut Held, answer: &Answer) {
        let service = &self.policy.services.judge;
        held.stage = Stage::Judged;
        let (cause, may_be_waived) = match judge::read(answer, held, service) {
            Ruling::Allow(reason) => {
                held.remark = Some(format!("the judge allowed it: {reason}"));
                self.report.decisions.push(Decision {
                    subject: held.subject.clone(),
                    layer: Layer::L3,
                    allowed: true,
                    by: None,
                    reason: Some(reason),
                });
                return held.settle(&[Layer::L1, Layer::L3], self.report);
            }
            Ruling::Block(reason) => {
                let denial = held.subject.finding(
                    Severity::Deny,
                    Layer::L3,
                    "judge",
                    "$",
                    "the judge blocked the call".to_owned(),
                );
                self.report.decisions.push(Decision {
                    subject: held.subject.clone(),
                    layer: Layer::L3,
                    allowed: false,
                    by: None,
                    reason: Some(reason.clone()),
                });
                return held.deny(Finding { reason: Some(reason), ..denial }, self.report);
            }
            Ruling::Outage(cause) => (cause, true),
            Ruling::NoVerdict(cause) => (cause, false),
        };
        let cause = format!("the judge {cause}");
        let failure = held.subject.finding(Severity::Deny, Layer::L3, "judge_error", "$", cause.clone());
        if service.on_error == OnError::Deny || (service.on_error == OnError::Allow && !may_be_waived) {
            return held.deny(failure, self.report);
        }
        self.report.add(Finding { action: Severity::Flag, ..failure });
        // A failure may waive the judge's own rule, but not a review that L1 asked for.
        held.settle(&[Layer::L3], self.report);
        if service.on_error == OnError::Review {
            held.findings.push(held.subject.finding(
                Severity::Review,
                Layer::Human,
                "judge_error",
                "$",
                format!("{cause}, so a person must approve the call"),
            ));
        }
    }

    fn hear_person(&mut self, held: &mut Held, status: Status) {
        let (allowed, by) = match status {
            Status::Pending => return,
            Status::Approved(by) => (true, by),
            Status::Denied(by) => (false, by),
            Status::Failed(cause) => {
                return held.deny(
                    held.subject.finding(Severity::Deny, Layer::Human, "approval_error", "$", cause),
                    self.report,
                );
            }
        };
        self.report.decisions.push(Decision {
            subject: held.subject.clone(),
            layer: Layer::Human,
            allowed,
            by: Some(by),
            reason: None,
        });
        if allowed {
            held.settle(&[Layer::L1, Layer::Human], self.report);
            held.stage = Stage::Closed;
        } else {
            held.deny(
                held.subject.finding(
                    Severity::Deny,
                    Layer::Human,
                    "approval",
                    "$",
                    "a person denied the call".to_owned(),
                ),
                self.report,
            );
        }
    }
}
