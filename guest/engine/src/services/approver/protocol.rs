//! What the approval service is sent, and how its answers are read. docs/approvals.md is the contract.
//!
//! Recorded answers are found by the text of their request. So a member that a replay has no use for is left out.

use serde::Serialize;
use toolrail_json::Value;
use toolrail_messages::Language;

use super::retry::Retry;
use crate::checks::HeldCall;
use crate::facts::clip;
use crate::services::Case;
use crate::services::need::ServiceError;

const MAX_NAME_BYTES: usize = 200;
const MAX_NAMES: usize = 20;
const MAX_URL_BYTES: usize = 500;

#[derive(Serialize)]
pub(super) struct Submission<'a> {
    tool: &'a str,
    call_id: &'a str,
    /// As text, so that no parser on the way rounds a number.
    arguments: &'a str,
    task: String,
    reasons: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    reasons_zh: Option<Vec<String>>,
    request_id: &'a str,
    principal: Option<&'a str>,
    /// How long the gateway waits. A service that doesn't know `retry` has no reason to keep the request longer.
    timeout_ms: u32,
    #[serde(skip_serializing_if = "Option::is_none")]
    session: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    approvers: Option<usize>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    excludes_principal: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    retry: Option<Retry>,
}

impl<'a> Submission<'a> {
    pub fn new(call: &'a HeldCall, case: &'a Case<'_>, timeout_ms: u32, retry: Option<Retry>) -> Self {
        let reasons = call.reviews.iter().map(|review| &review.message).chain(&call.remarks);
        Self {
            tool: &call.subject.tool,
            call_id: &call.subject.call_id,
            arguments: &call.arguments,
            task: case.history.task(call.prompt_count).join("\n\n"),
            reasons: reasons.clone().map(|reason| reason.text(Language::English)).collect(),
            reasons_zh: case
                .context
                .live
                .then(|| reasons.map(|reason| reason.text(Language::Chinese)).collect()),
            request_id: &case.context.request_id,
            principal: case.context.principal.as_deref(),
            timeout_ms,
            session: case.context.session.as_deref().filter(|_| case.context.live),
            approvers: Some(call.quorum.approvers).filter(|&count| count > 1),
            excludes_principal: call.quorum.excludes_principal,
            retry,
        }
    }
}

#[derive(Serialize)]
pub(super) struct Poll<'a> {
    pub wait_ms: u32,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ticket: Option<&'a str>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_last: bool,
}

#[derive(Serialize)]
pub(super) struct Collection<'a> {
    pub requests: &'a [Claim],
}

#[derive(Clone, Serialize)]
pub(super) struct Claim {
    pub id: String,
    pub ticket: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Status {
    Pending,
    /// Approved, and still to be collected.
    Ready,
    Approved,
    /// Approved, and collected by another exchange.
    Released,
    Denied,
    Expired,
}

/// What the service says of one request.
#[derive(Debug, PartialEq, Eq)]
pub(super) struct Reply {
    pub id: String,
    pub status: Status,
    pub decided_by: String,
    pub approved_by: Vec<String>,
    pub ticket: Option<String>,
    /// The request's place in the inbox.
    pub link: Option<String>,
}

fn is_safe_in_path(id: &str) -> bool {
    (1..=128).contains(&id.len())
        && id.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte))
}

/// The agent reads it, so it must be an address and nothing else, with no place for a token.
fn link(inbox_url: &str, id: &str) -> Option<String> {
    let url: url::Url = inbox_url.parse().ok().filter(|_| inbox_url.len() <= MAX_URL_BYTES)?;
    let has_extras =
        url.password().or(url.query()).or(url.fragment()).is_some() || !url.username().is_empty();
    (matches!(url.scheme(), "http" | "https") && !has_extras).then(|| format!("{url}#request={id}"))
}

impl Reply {
    /// With `expected_id`, what is said of any other request is unreadable.
    pub fn read(value: Value<'_>, expected_id: Option<&str>) -> Result<Self, ServiceError> {
        let fields = value.pick(["id", "status", "decided_by", "approved_by", "ticket", "inbox_url"]);
        let [id, status, decided_by, approved_by, ticket, inbox_url] =
            fields.map_err(|_| ServiceError::Unreadable)?;
        let id = id.text().into_owned();
        if !is_safe_in_path(&id) || expected_id.is_some_and(|expected| expected != id) {
            return Err(ServiceError::Unreadable);
        }
        let status = match &*status.text() {
            "pending" => Status::Pending,
            "ready" => Status::Ready,
            "approved" => Status::Approved,
            "released" => Status::Released,
            "denied" => Status::Denied,
            "expired" => Status::Expired,
            _ => return Err(ServiceError::Unreadable),
        };
        let name = |value: Value<'_>| clip(&value.text(), MAX_NAME_BYTES).to_owned();
        Ok(Self {
            status,
            decided_by: name(decided_by),
            approved_by: approved_by.items().take(MAX_NAMES).map(name).collect(),
            ticket: Some(ticket.text().into_owned()).filter(|ticket| is_safe_in_path(ticket)),
            link: link(&inbox_url.text(), &id),
            id,
        })
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn read(reply: serde_json::Value, expected_id: Option<&str>) -> Result<Reply, ServiceError> {
        Reply::read(toolrail_json::parse(&reply.to_string()).unwrap(), expected_id)
    }

    #[test]
    fn an_approval_of_another_request_does_not_count() {
        let approval = |id| json!({"id": id, "status": "approved"});
        assert_eq!(read(approval("../x"), None), Err(ServiceError::Unreadable));
        assert_eq!(read(approval("b"), Some("a")), Err(ServiceError::Unreadable));
        assert_eq!(read(approval("a"), Some("a")).unwrap().status, Status::Approved);
    }

    #[test]
    fn the_agent_is_told_only_a_plain_address() {
        assert_eq!(
            link("https://inbox.example/a b/", "1").unwrap(),
            "https://inbox.example/a%20b/#request=1"
        );
        for url in
            ["", "javascript:alert(1)", "http://inbox/#token=t", "http://inbox/?t=1", "http://me:t@inbox/"]
        {
            assert_eq!(link(url, "1"), None, "{url}");
        }
    }
}
