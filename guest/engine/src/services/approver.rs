//! The approver's API: one request to submit a call, then long polls until it is decided.

use toolrail_json::{array, object, quote};

use super::{APPROVER, Answer, Held, Need, UNREADABLE};
use crate::exchange::Context;
use crate::origin::History;
use crate::report::clip;

/// Short enough for the idle limits of proxies on the way.
const POLL_MS: u32 = 25_000;
/// A host answers a round of needs together, so a denial is heard only once the other calls' polls end.
const SHARED_POLL_MS: u32 = 2_000;
const GRACE_MS: u32 = 5_000;
/// A pause between polls, for a service that answers `pending` at once.
const PAUSE_MS: u32 = 250;

pub(super) enum Status {
    Pending,
    Approved(String),
    Denied(String),
    Failed(String),
}

#[derive(Debug)]
pub(super) struct Approval {
    /// The service makes it, so that no client can point at another call's approval.
    id: Option<String>,
    left_ms: u32,
    was_quick: bool,
}

impl Approval {
    pub fn new(timeout_ms: u32) -> Self {
        Self { id: None, left_ms: timeout_ms, was_quick: false }
    }

    fn limit_ms(&self) -> u32 {
        self.left_ms.min(POLL_MS) + if self.id.is_some() { GRACE_MS.min(self.left_ms / 4 + 500) } else { 0 }
    }

    pub fn need(
        &self,
        index: usize,
        held: &Held,
        history: &History,
        context: &Context,
        is_shared: bool,
    ) -> Need {
        if let Some(id) = &self.id {
            let body = format!(
                "{{\"wait_ms\":{}}}",
                self.left_ms.min(if is_shared { SHARED_POLL_MS } else { POLL_MS })
            );
            let need = Need::new(index, APPROVER, format!("/v1/requests/{id}/wait"), body, self.limit_ms());
            return Need { delay_ms: if self.was_quick { PAUSE_MS } else { 0 }, ..need };
        }
        let reasons =
            held.findings.iter().map(|finding| finding.message.as_str()).chain(held.remark.as_deref());
        let body = object(&[
            ("tool", &quote(&held.subject.tool)),
            ("call_id", &quote(&held.subject.call_id)),
            // As text, so that no parser on the way rounds a number.
            ("arguments", &quote(&held.arguments)),
            ("task", &quote(&history.task(held.moment).join("\n\n"))),
            ("reasons", &array(reasons.map(quote))),
            ("request_id", &quote(&context.request_id)),
            ("principal", &context.principal.as_deref().map_or("null".to_owned(), quote)),
            ("timeout_ms", &self.left_ms.to_string()),
        ]);
        Need::new(index, APPROVER, "/v1/requests".to_owned(), body, self.limit_ms())
    }

    pub fn read(&mut self, answer: &Answer) -> Status {
        let fields = answer
            .json(self.limit_ms())
            .and_then(|body| body.pick(["id", "status", "decided_by"]).map_err(|_| UNREADABLE.to_owned()));
        let [id, status, decided_by] = match fields {
            Ok(fields) => fields.map(|field| field.text()),
            Err(cause) => return Status::Failed(format!("the approver {cause}")),
        };
        let is_safe_in_path = (1..=128).contains(&id.len())
            && id.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte));
        let is_this_request = is_safe_in_path && self.id.as_deref().is_none_or(|known| known == id);
        self.was_quick = self.id.is_some() && answer.elapsed_ms < PAUSE_MS;
        self.left_ms = self.left_ms.saturating_sub(answer.elapsed_ms.saturating_add(if self.was_quick {
            PAUSE_MS
        } else {
            0
        }));
        self.id = Some(id.into_owned());
        match (&*status, is_this_request) {
            ("approved", true) => Status::Approved(clip(&decided_by, 200).to_owned()),
            ("denied", true) => Status::Denied(clip(&decided_by, 200).to_owned()),
            ("pending", true) if self.left_ms > 0 => Status::Pending,
            ("pending" | "expired", true) => Status::Failed("nobody approved the call in time".to_owned()),
            _ => Status::Failed(format!("the approver {UNREADABLE}")),
        }
    }
}
