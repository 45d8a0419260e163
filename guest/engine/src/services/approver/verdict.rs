//! What the end of a wait means for a held call.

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
                self.deny(APPROVAL_ERROR, "another attempt at the same call has used its approval", None);
            }
            End::Told(_) | End::TimedOut => {
                self.deny(APPROVAL_ERROR, "nobody approved the call in time", None)
            }
            End::Outlived(link) => self.leave_pending(link),
            End::NoPrincipal => {
                let message =
                    "someone other than its principal must approve it, and the request names no principal";
                self.deny(APPROVAL_ERROR, message, None);
            }
            End::Failed(Failure { cause, said }) => {
                let message = match cause {
                    ServiceError::Status(429) => {
                        "the approver is at its limit of pending requests (status 429)".to_owned()
                    }
                    ServiceError::Status(422) if self.call.quorum.needs_names() => {
                        "the approver knows too few people who may approve it".to_owned()
                    }
                    cause => format!("the approver {cause}"),
                };
                self.deny(APPROVAL_ERROR, &message, said);
            }
        }
    }

    /// The names are checked here too, since another service or a local callback may ignore what the policy asks.
    fn decide(&mut self, Reply { status, decided_by, approved_by, .. }: Reply) {
        let allowed = status == Status::Approved;
        let names = if approved_by.is_empty() { std::slice::from_ref(&decided_by) } else { &approved_by };
        if allowed && !self.call.quorum.is_met_by(names, self.principal) {
            return self.deny(
                APPROVAL_ERROR,
                "the approval is not from the people that the policy requires",
                None,
            );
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
            self.deny("approval", "a person denied the call", None);
        }
    }

    /// A model reads this, perhaps as a tool's result, so it states facts and gives no orders.
    fn leave_pending(&mut self, link: Option<String>) {
        let id = self.approval_id.as_deref().unwrap_or_default();
        let place = link.map(|link| format!(" ({link})")).unwrap_or_default();
        let message = format!(
            "its approval is pending, as request {id}{place}. Once that is approved, the same call with the same \
             arguments goes through if it is made again"
        );
        self.report.add(self.finding(Severity::Review, APPROVAL_PENDING, message));
        self.call.close(&[Layer::L1, Layer::Human], self.report);
    }

    fn deny(&mut self, rule: &str, message: &str, reason: Option<String>) {
        let denial = Finding { reason, ..self.finding(Severity::Deny, rule, message.to_owned()) };
        self.call.deny(denial, self.report);
    }

    fn finding(&self, action: Severity, rule: &str, message: String) -> Finding {
        Finding {
            approval_id: self.approval_id.clone(),
            ..self.call.finding(action, Layer::Human, rule, message)
        }
    }
}
