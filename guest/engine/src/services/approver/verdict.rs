//! What the end of a wait means for a held call.

use toolrail_messages::{Message, approvals, services};

use super::protocol::{Reply, Status};
use crate::checks::{Decision, Finding, HeldCall, Layer, Report, Severity};
use crate::services::need::{Failure, ServiceError};

const APPROVAL_PENDING: &str = "approval_pending";
const APPROVAL_ERROR: &str = "approval_error";

pub(super) enum End {
    /// The service's last word.
    Told(Reply),
    /// The gateway stops waiting, and the request lives on. With its place in the inbox.
    Outlived(Option<String>),
    TimedOut,
    Failed(Failure),
    NoPrincipal,
}

pub(super) struct Verdict<'a> {
    pub call: &'a mut HeldCall,
    pub report: &'a mut Report,
    pub principal: Option<&'a str>,
    /// The service's name for the request, if it has had to wait there.
    pub approval_id: Option<String>,
}

impl Verdict<'_> {
    pub fn apply(mut self, end: End) {
        match end {
            End::Told(reply) if matches!(reply.status, Status::Approved | Status::Denied) => {
                self.decide(reply)
            }
            End::Told(Reply { status: Status::Released, .. }) => {
                self.deny(APPROVAL_ERROR, approvals::used_by_another(), None);
            }
            End::Told(_) | End::TimedOut => self.deny(APPROVAL_ERROR, approvals::nobody_approved(), None),
            End::Outlived(link) => self.leave_pending(link),
            End::NoPrincipal => self.deny(APPROVAL_ERROR, approvals::no_principal(), None),
            End::Failed(Failure { cause, said }) => {
                let message = match cause {
                    ServiceError::Status(429) => approvals::too_many_pending(),
                    ServiceError::Status(422) if self.call.quorum.needs_names() => {
                        approvals::too_few_people()
                    }
                    cause => services::the_approver(cause.predicate()),
                };
                self.deny(APPROVAL_ERROR, message, said);
            }
        }
    }

    /// The names are checked here too, since another service or a local callback may ignore what the policy asks.
    fn decide(&mut self, Reply { status, decided_by, approved_by, .. }: Reply) {
        let allowed = status == Status::Approved;
        let names = if approved_by.is_empty() { std::slice::from_ref(&decided_by) } else { &approved_by };
        if allowed && !self.call.quorum.is_met_by(names, self.principal) {
            return self.deny(APPROVAL_ERROR, approvals::wrong_people(), None);
        }
        self.report.decisions.push(Decision {
            subject: self.call.subject.clone(),
            layer: Layer::Human,
            allowed,
            by: Some(decided_by),
            approved_by,
            approval_id: self.approval_id.clone(),
            reason: None,
        });
        if allowed {
            self.call.close(&[Layer::L1, Layer::Human], self.report);
        } else {
            self.deny("approval", approvals::person_denied(), None);
        }
    }

    fn leave_pending(&mut self, link: Option<String>) {
        let id = self.approval_id.as_deref().unwrap_or_default();
        let message = match link {
            Some(link) => approvals::pending_at(id, &link),
            None => approvals::pending(id),
        };
        self.report.add(self.finding(Severity::Review, APPROVAL_PENDING, message));
        self.call.close(&[Layer::L1, Layer::Human], self.report);
    }

    fn deny(&mut self, rule: &str, message: Message, reason: Option<String>) {
        let denial = Finding { reason, ..self.finding(Severity::Deny, rule, message) };
        self.call.deny(denial, self.report);
    }

    fn finding(&self, action: Severity, rule: &str, message: Message) -> Finding {
        Finding {
            approval_id: self.approval_id.clone(),
            ..self.call.finding(action, Layer::Human, rule, message)
        }
    }
}
