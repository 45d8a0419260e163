//! One held call's request, from its submission until the service or the clock ends the wait.

use toolrail_json::parse;

use super::protocol::{Claim, Poll, Reply, Status, Submission};
use super::verdict::End;
use crate::facts::clip;
use crate::policy::APPROVER;
use crate::services::need::{Answer, Failure, Need, ServiceError};

/// Short enough for the idle limits of proxies on the way.
pub(super) const POLL_MS: u32 = 25_000;
/// How much longer than a poll its answer may take.
pub(super) const GRACE_MS: u32 = 5_000;
/// A pause between polls, for a service that answers `pending` at once.
const PAUSE_MS: u32 = 250;
const LONGEST_PAUSE_MS: u32 = 2_000;
/// A service that restarts is back within this time.
const MAX_FAILING_MS: u32 = 60_000;
/// With this status, a host answers a poll itself to say that it can't wait any longer.
const HOST_LEAVES: u16 = 499;

/// A run of failures that may pass.
#[derive(Default)]
pub(super) struct Outage {
    ms: u32,
    pub pause_ms: u32,
}

impl Outage {
    /// Whether to ask again. That is safe only with a ticket.
    pub fn may_pass(&mut self, cause: &ServiceError, answer: &Answer) -> bool {
        self.ms = self.ms.saturating_add(self.pause_ms).saturating_add(answer.elapsed_ms);
        self.pause_ms = (2 * self.pause_ms).clamp(PAUSE_MS, LONGEST_PAUSE_MS);
        let is_passing = matches!(
            cause,
            ServiceError::Unreachable | ServiceError::TimedOut(_) | ServiceError::Status(408 | 429 | 500..)
        );
        is_passing && self.ms < MAX_FAILING_MS
    }
}

pub(super) fn failed(cause: ServiceError, answer: &Answer) -> End {
    let said = parse(&answer.body).and_then(|body| body.get("error")).unwrap_or_default().text();
    End::Failed(Failure { cause, said: Some(clip(&said, 300).to_owned()).filter(|said| !said.is_empty()) })
}

#[derive(Default)]
pub(super) struct Request {
    /// `None` until the service has said that it waits.
    pub id: Option<String>,
    /// Only a service whose requests outlast a connection gives one.
    ticket: Option<String>,
    link: Option<String>,
    /// It is approved, and still to be collected.
    pub is_ready: bool,
    left_ms: u32,
    /// The request is still there when the wait is over.
    outlives_wait: bool,
    timeout_ms: u32,
    pause_ms: u32,
    outage: Outage,
}

impl Request {
    pub fn new(wait_ms: u32, lifetime_ms: u32) -> Self {
        let timeout_ms = lifetime_ms.min(POLL_MS);
        Self { left_ms: wait_ms, outlives_wait: wait_ms < lifetime_ms, timeout_ms, ..Self::default() }
    }

    pub fn claim(&self) -> Option<Claim> {
        Some(Claim { id: self.id.clone()?, ticket: self.ticket.clone()? })
    }

    pub fn submit(&self, position: usize, submission: &Submission<'_>) -> Need {
        Need::new(position, APPROVER, "/v1/requests", submission, self.timeout_ms)
    }

    /// `None` if it is still to be submitted.
    pub fn poll(&mut self, position: usize, poll_ms: u32) -> Option<Need> {
        let (id, ticket) = (self.id.as_ref()?, self.ticket.as_deref());
        let wait_ms = self.left_ms.min(poll_ms);
        self.timeout_ms = match ticket {
            Some(_) if self.outlives_wait => wait_ms + GRACE_MS,
            _ => self.left_ms.min(POLL_MS) + GRACE_MS.min(self.left_ms / 4 + 500),
        };
        let poll = Poll { wait_ms, ticket, is_last: ticket.is_some() && wait_ms == self.left_ms };
        let need = Need::new(position, APPROVER, &format!("/v1/requests/{id}/wait"), &poll, self.timeout_ms);
        Some(Need { delay_ms: self.pause_ms, ..need })
    }

    /// `None` while the wait goes on.
    pub fn read(&mut self, answer: &Answer) -> Option<End> {
        let was_polled = self.id.is_some();
        self.left_ms = self.left_ms.saturating_sub(answer.elapsed_ms);
        let mut reply =
            match answer.json(self.timeout_ms).and_then(|body| Reply::read(body, self.id.as_deref())) {
                Ok(reply) => reply,
                Err(cause) => return self.read_failure(cause, answer),
            };
        (self.outage, self.is_ready) = (Outage::default(), reply.status == Status::Ready);
        if !was_polled && reply.status == Status::Pending {
            (self.id, self.ticket, self.link) =
                (Some(reply.id.clone()), reply.ticket.take(), reply.link.take());
        }
        match reply.status {
            Status::Ready if self.ticket.is_none() => Some(failed(ServiceError::Unreadable, answer)),
            Status::Ready => {
                self.pause_ms = 0;
                None
            }
            Status::Pending => {
                self.pause(if was_polled && answer.elapsed_ms < PAUSE_MS { PAUSE_MS } else { 0 });
                // A request that was joined may have been decided long ago, and only a poll tells.
                let must_poll = !was_polled && self.ticket.is_some();
                (self.left_ms == 0 && !must_poll).then(|| self.give_up())
            }
            _ => Some(End::Told(reply)),
        }
    }

    fn read_failure(&mut self, cause: ServiceError, answer: &Answer) -> Option<End> {
        if self.ticket.is_some() && cause == ServiceError::Status(HOST_LEAVES) {
            return Some(End::Outlived(self.link.clone()));
        }
        if self.ticket.is_none() || self.left_ms == 0 || !self.outage.may_pass(&cause, answer) {
            return Some(failed(cause, answer));
        }
        self.pause(self.outage.pause_ms);
        None
    }

    fn pause(&mut self, pause_ms: u32) {
        self.pause_ms = pause_ms;
        self.left_ms = self.left_ms.saturating_sub(pause_ms);
    }

    pub fn give_up(&self) -> End {
        if self.outlives_wait && self.ticket.is_some() {
            End::Outlived(self.link.clone())
        } else {
            End::TimedOut
        }
    }
}
