//! A person who decides held calls. Each call is submitted once, and then polled until it is decided.
//!
//! A call goes on only when the service says `approved` under the id that it gave that very call. The id is
//! never taken from a client, so nobody can point at another call's approval.
//!
//! A service that gives a ticket keeps its request when the client leaves, and lets a retry join it. Its
//! approvals are collected in one last step, so that a turn uses up all of them or none.

mod protocol;
mod request;
mod retry;
mod verdict;

use std::collections::BTreeMap;

use self::protocol::{Claim, Collection, Reply, Status, Submission};
use self::request::{GRACE_MS, Outage, POLL_MS, Request, failed};
pub(crate) use self::retry::Attempt;
pub(super) use self::retry::name_of_turn;
use self::retry::{Conversation, Digest, gist};
use self::verdict::{End, Verdict};
use super::need::{Answer, ServiceError};
use super::reviews::MAX_AT_ONCE;
use super::{Answers, Case, Need, Service};
use crate::checks::{HeldCall, Layer};
use crate::policy::APPROVER;

/// A host answers a round of needs together, so a denial is heard only once the other calls' polls end.
const SHARED_POLL_MS: u32 = 2_000;
const COLLECT_MS: u32 = 2 * GRACE_MS;

#[derive(Default)]
pub(crate) struct Approver {
    /// The open requests, by the position of their held call.
    requests: BTreeMap<usize, Request>,
    round: Round,
    /// How often each call has been submitted in this turn.
    occurrences: BTreeMap<Digest, usize>,
    /// Denials that the service would otherwise tell the next identical call too.
    heard_denials: Vec<Claim>,
    collect_outage: Outage,
    /// The turn is withheld, and its requests stay with the service.
    has_stopped_waiting: bool,
}

/// What was last asked.
#[derive(Default)]
enum Round {
    #[default]
    Nothing,
    /// About the calls at these positions.
    Each(Vec<usize>),
    Collect,
}

/// A person can't stand in for a judge that the policy requires.
fn is_for_a_person(call: &HeldCall) -> bool {
    call.waits_for(&[Layer::L1, Layer::Human]) && !call.waits_for(&[Layer::L3])
}

/// Those of the calls that wait for a person and are `wanted`.
fn positions(case: &Case<'_>, wanted: fn(&HeldCall) -> bool) -> Vec<usize> {
    let held = case.findings.held.iter().enumerate();
    held.filter(|(_, call)| is_for_a_person(call) && wanted(call)).map(|(position, _)| position).collect()
}

/// A replay must neither join nor use up the requests of live traffic.
pub(super) fn can_be_retried(case: &Case<'_>) -> bool {
    case.context.live && case.is_one_turn && case.context.has_service(APPROVER) && !case.policy.is_monitor
}

fn collect(requests: &[Claim], delay_ms: u32) -> Need {
    Need { delay_ms, ..Need::new(0, APPROVER, "/v1/collect", &Collection { requests }, COLLECT_MS) }
}

impl Service for Approver {
    fn needs(&mut self, case: &mut Case<'_>) -> Vec<Need> {
        self.round = Round::Nothing;
        if !self.heard_denials.is_empty() {
            return vec![collect(&std::mem::take(&mut self.heard_denials), 0)];
        }
        if !case.context.has_service(APPROVER) || case.policy.is_monitor || self.has_stopped_waiting {
            return Vec::new();
        }
        if case.context.named_principal().is_none() {
            for position in positions(case, |call| call.quorum.excludes_principal) {
                self.end(position, End::NoPrincipal, case);
            }
        }
        let mut waiting = positions(case, |_| true);
        if waiting.is_empty() || case.is_already_denied() {
            return Vec::new();
        }
        let is_ready = |position: &usize| self.requests.get(position).is_some_and(|request| request.is_ready);
        if waiting.iter().all(is_ready) {
            self.round = Round::Collect;
            let claims: Vec<_> = self.requests.values().filter_map(Request::claim).collect();
            return vec![collect(&claims, self.collect_outage.pause_ms)];
        }
        // Those that are ready are polled too, where there is room, so that the inbox shows them as waited for.
        waiting.sort_by_key(is_ready);
        waiting.truncate(MAX_AT_ONCE);
        let needs = self.ask_about(&waiting, case);
        self.round = Round::Each(waiting);
        needs
    }

    fn resume(&mut self, mut answers: Answers, case: &mut Case<'_>) {
        match std::mem::take(&mut self.round) {
            Round::Nothing => {}
            Round::Each(positions) => {
                for position in positions {
                    self.read(position, &answers.take(position), case);
                }
            }
            Round::Collect => self.read_collection(&answers.take(0), case),
        }
        if self.has_stopped_waiting {
            let undecided = self.requests.iter().filter(|(_, request)| !request.is_ready);
            let ends: Vec<_> = undecided.map(|(&position, request)| (position, request.give_up())).collect();
            ends.into_iter().for_each(|(position, end)| self.end(position, end, case));
            // The others have their approvals, which wait for the turn to be made again.
            for position in std::mem::take(&mut self.requests).into_keys() {
                if let Some(call) = case.findings.held.get_mut(position) {
                    call.close(&[Layer::L1, Layer::Human], &mut case.findings.report);
                }
            }
        }
    }
}

impl Approver {
    fn ask_about(&mut self, positions: &[usize], case: &Case<'_>) -> Vec<Need> {
        let poll_ms = if positions.len() > 1 { SHARED_POLL_MS } else { POLL_MS };
        let settings = &case.policy.services.approver;
        // Where no retry can come, the request lasts as long as the wait.
        let (wait_ms, lifetime_ms) = match (can_be_retried(case), settings.wait_ms) {
            (true, wait_ms) => (wait_ms, settings.timeout_ms),
            (false, 0) => (POLL_MS, POLL_MS),
            (false, wait_ms) => (wait_ms, wait_ms),
        };
        let (mut needs, mut conversation) = (Vec::new(), None);
        for &position in positions {
            let Some(call) = case.findings.held.get(position) else { continue };
            let request = self.requests.entry(position).or_insert_with(|| Request::new(wait_ms, lifetime_ms));
            needs.push(request.poll(position, poll_ms).unwrap_or_else(|| {
                let retry = can_be_retried(case).then(|| {
                    let gist = gist(call);
                    let occurrence = self.occurrences.entry(gist).or_default();
                    *occurrence += 1;
                    let conversation = conversation.get_or_insert_with(|| Conversation::of(case));
                    conversation.retry(call, &gist, *occurrence, lifetime_ms)
                });
                request.submit(position, &Submission::new(call, case, wait_ms, retry))
            }));
        }
        needs
    }

    fn read(&mut self, position: usize, answer: &Answer, case: &mut Case<'_>) {
        let Some(request) = self.requests.get_mut(&position) else { return };
        let end = request.read(answer);
        // If the client leaves, these reviews are all that the report has of the request.
        for review in case.findings.held.get_mut(position).into_iter().flat_map(|call| &mut call.reviews) {
            review.approval_id.clone_from(&request.id);
        }
        if let Some(end) = end {
            self.end(position, end, case);
        }
    }

    /// The service may have released the approvals though its answer was lost, so a failure is asked about again.
    fn read_collection(&mut self, answer: &Answer, case: &mut Case<'_>) {
        let replies = answer.json(COLLECT_MS).and_then(|body| {
            let mut items = body.get("requests").unwrap_or_default().items();
            let read =
                |request: &Request| Reply::read(items.next().unwrap_or_default(), request.id.as_deref());
            let replies = self.requests.values().map(read).collect::<Result<Vec<_>, _>>()?;
            let is_open = |reply: &Reply| matches!(reply.status, Status::Ready | Status::Pending);
            if replies.iter().all(is_open) { Err(ServiceError::Unreadable) } else { Ok(replies) }
        });
        let positions: Vec<_> = self.requests.keys().copied().collect();
        match replies {
            Ok(replies) => {
                // One that is still ready has only been held back by another.
                let told =
                    positions.into_iter().zip(replies).filter(|(_, reply)| reply.status != Status::Ready);
                told.for_each(|(position, reply)| self.end(position, End::Told(reply), case));
            }
            Err(cause) if self.collect_outage.may_pass(&cause, answer) => {}
            Err(cause) => {
                positions
                    .into_iter()
                    .for_each(|position| self.end(position, failed(cause.clone(), answer), case));
            }
        }
    }

    fn end(&mut self, position: usize, end: End, case: &mut Case<'_>) {
        let request = self.requests.remove(&position).unwrap_or_default();
        match &end {
            End::Told(Reply { status: Status::Denied, .. }) => self.heard_denials.extend(request.claim()),
            End::Outlived(_) => self.has_stopped_waiting = true,
            _ => {}
        }
        if let Some(call) = case.findings.held.get_mut(position) {
            let (report, principal) = (&mut case.findings.report, case.context.named_principal());
            Verdict { call, report, principal, approval_id: request.id }.apply(end);
        }
    }
}
