//! A person who decides held calls. Each call is submitted once, and then polled until it is decided.
//!
//! A call goes on only when the service says `approved` under the id that it gave that very call. The id is
//! never taken from a client, so nobody can point at another call's approval.

use std::collections::BTreeMap;

use serde::Serialize;
use toolrail_messages::{Language, services};

use super::need::{Answer, ServiceError};
use super::reviews::MAX_AT_ONCE;
use super::{Answers, Case, Need, Service};
use crate::checks::{Decision, HeldCall, Layer, Report, Severity};
use crate::facts::clip;
use crate::policy::APPROVER;

/// Short enough for the idle limits of proxies on the way.
const POLL_MS: u32 = 25_000;
/// A host answers a round of needs together, so a denial is heard only once the other calls' polls end.
const SHARED_POLL_MS: u32 = 2_000;
/// How much longer than a poll its answer may take.
const GRACE_MS: u32 = 5_000;
/// A pause between polls, for a service that answers `pending` at once.
const PAUSE_MS: u32 = 250;

#[derive(Serialize)]
struct Submission<'a> {
    tool: &'a str,
    call_id: &'a str,
    /// As text, so that no parser on the way rounds a number.
    arguments: &'a str,
    task: String,
    reasons: Vec<String>,
    reasons_zh: Vec<String>,
    request_id: &'a str,
    principal: Option<&'a str>,
    timeout_ms: u32,
}

#[derive(Serialize)]
struct Poll {
    wait_ms: u32,
}

#[derive(Debug, PartialEq, Eq)]
enum Status {
    Pending,
    Decided { allowed: bool, by: String },
    Expired,
}

/// The open requests, by the position of their held call.
#[derive(Default)]
pub(crate) struct Approver(BTreeMap<usize, Request>);

struct Request {
    /// `None` until the service has given it one.
    id: Option<String>,
    left_ms: u32,
    needs_pause: bool,
}

/// A person can't stand in for a judge that the policy requires.
fn is_for_a_person(call: &HeldCall) -> bool {
    call.waits_for(&[Layer::L1, Layer::Human]) && !call.waits_for(&[Layer::L3])
}

impl Service for Approver {
    fn needs(&mut self, case: &mut Case<'_>) -> Vec<Need> {
        if !case.context.has_service(APPROVER) || case.policy.is_monitor || case.is_already_denied() {
            return Vec::new();
        }
        let waiting = case.findings.held.iter().enumerate().filter(|(_, call)| is_for_a_person(call));
        let waiting: Vec<_> = waiting.take(MAX_AT_ONCE).collect();
        let poll_ms = if waiting.len() > 1 { SHARED_POLL_MS } else { POLL_MS };
        let left_ms = case.policy.services.approver.timeout_ms;
        let mut needs = Vec::new();
        for (position, call) in waiting {
            let request = self.0.entry(position).or_insert(Request { id: None, left_ms, needs_pause: false });
            needs.push(match &request.id {
                Some(id) => request.poll(position, id, poll_ms),
                None => request.submit(position, call, case),
            });
        }
        needs
    }

    fn resume(&mut self, mut answers: Answers, case: &mut Case<'_>) {
        self.0.retain(|&position, request| {
            let status = request.read(&answers.take(position));
            let is_pending = status == Ok(Status::Pending);
            if let Some(call) = case.findings.held.get_mut(position) {
                apply(status, call, &mut case.findings.report);
            }
            is_pending
        });
    }
}

impl Request {
    fn timeout_ms(&self) -> u32 {
        let grace_ms = if self.id.is_some() { GRACE_MS.min(self.left_ms / 4 + 500) } else { 0 };
        self.left_ms.min(POLL_MS) + grace_ms
    }

    fn submit(&self, position: usize, call: &HeldCall, case: &Case<'_>) -> Need {
        let reasons = call.reviews.iter().map(|review| &review.message).chain(&call.remarks);
        let submission = Submission {
            tool: &call.subject.tool,
            call_id: &call.subject.call_id,
            arguments: &call.arguments,
            task: case.history.task(call.prompt_count).join("\n\n"),
            reasons: reasons.clone().map(|reason| reason.text(Language::English)).collect(),
            reasons_zh: reasons.map(|reason| reason.text(Language::Chinese)).collect(),
            request_id: &case.context.request_id,
            principal: case.context.principal.as_deref(),
            timeout_ms: self.left_ms,
        };
        Need::new(position, APPROVER, "/v1/requests", &submission, self.timeout_ms())
    }

    fn poll(&self, position: usize, id: &str, poll_ms: u32) -> Need {
        let poll = Poll { wait_ms: self.left_ms.min(poll_ms) };
        let need =
            Need::new(position, APPROVER, &format!("/v1/requests/{id}/wait"), &poll, self.timeout_ms());
        Need { delay_ms: self.pause_ms(), ..need }
    }

    fn pause_ms(&self) -> u32 {
        if self.needs_pause { PAUSE_MS } else { 0 }
    }

    fn read(&mut self, answer: &Answer) -> Result<Status, ServiceError> {
        let fields = answer.json(self.timeout_ms())?.pick(["id", "status", "decided_by"]);
        let [id, status, decided_by] =
            fields.map_err(|_| ServiceError::Unreadable)?.map(|field| field.text());
        let is_safe_in_path = (1..=128).contains(&id.len())
            && id.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte));
        if !is_safe_in_path || self.id.as_deref().is_some_and(|known| known != id) {
            return Err(ServiceError::Unreadable);
        }
        self.needs_pause = self.id.is_some() && answer.elapsed_ms < PAUSE_MS;
        self.left_ms = self.left_ms.saturating_sub(answer.elapsed_ms).saturating_sub(self.pause_ms());
        self.id = Some(id.into_owned());
        match &*status {
            "approved" | "denied" => {
                Ok(Status::Decided { allowed: status == "approved", by: clip(&decided_by, 200).to_owned() })
            }
            "pending" if self.left_ms > 0 => Ok(Status::Pending),
            "pending" | "expired" => Ok(Status::Expired),
            _ => Err(ServiceError::Unreadable),
        }
    }
}

fn apply(status: Result<Status, ServiceError>, call: &mut HeldCall, report: &mut Report) {
    let (rule, message) = match status {
        Ok(Status::Pending) => return,
        Ok(Status::Decided { allowed, by }) => {
            let subject = call.subject.clone();
            report.decisions.push(Decision {
                subject,
                layer: Layer::Human,
                allowed,
                by: Some(by),
                reason: None,
            });
            if allowed {
                call.close(&[Layer::L1, Layer::Human], report);
                return;
            }
            ("approval", services::person_denied())
        }
        Ok(Status::Expired) => ("approval_error", services::nobody_approved()),
        Err(cause) => ("approval_error", services::the_approver(cause.predicate())),
    };
    call.deny(call.finding(Severity::Deny, Layer::Human, rule, message), report);
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(request: &mut Request, id: &str, status: &str) -> Result<Status, ServiceError> {
        let body = serde_json::json!({"id": id, "status": status}).to_string();
        request.read(&Answer { status: Some(200), body, ..Answer::default() })
    }

    #[test]
    fn an_approval_of_another_request_does_not_count() {
        let mut request = Request { id: None, left_ms: 1000, needs_pause: false };
        assert_eq!(read(&mut request, "../x", "pending"), Err(ServiceError::Unreadable));
        assert_eq!(read(&mut request, "a", "pending"), Ok(Status::Pending));
        assert_eq!(read(&mut request, "b", "approved"), Err(ServiceError::Unreadable));
    }
}
