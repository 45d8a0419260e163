//! The check of one body, from its session's earlier turns to its ruling. The body is read once.

use toolrail_messages::{Message, failures};
use toolrail_wire::{Dialect, McpRequest, Refusal};

use super::Exchange;
use super::failure::Failure;
use super::guard::Workspace;
use super::refusal::refusal;
use crate::checks::{
    BodyCheck, BodyError, Consent, Findings, Outcome, Phase, ReplyLinks, Report, Scanner, keep_for_later,
};
use crate::facts::{Excerpt, Gap};
use crate::policy::{APPROVER, MODEL_ARMOR};
use crate::services::{
    Answers, Approver, Armor, Case, Judge, Limits, Load, Need, PINS, Pins, Save, Service, Session,
};

/// What enforcing the policy does with a body. Monitor mode reaches the same ruling, and doesn't act on it.
pub(super) enum Ruling {
    Pass,
    Edited(String),
    Refused(Refusal),
}

pub(super) enum Progress {
    Wait(Box<Paused>, Vec<Need>),
    /// With the body that it is about, if that could be parsed.
    Ruled(Excerpt, Ruling),
}

struct Check {
    phase: Phase,
    body: Excerpt,
    /// The whole reply as its provider keeps it. A stream's body has only the calls.
    reply: Option<Excerpt>,
    findings: Findings,
    /// What asks the user about the calls that are still held.
    notice: Option<String>,
    /// What the lock file or its links had against it, until that is added to the findings.
    of_edits: Report,
    /// `body` is no longer the one that came, since tools were hidden from it or links were defused.
    is_edited: bool,
}

/// Each stage talks to one service. A check goes through them in this order, and leaves out those that have
/// nothing to do.
enum Stage {
    Loading(Load),
    Pinning(Box<Pins>),
    Screening(Box<Armor>, Box<BodyCheck>),
    Holding(Limits),
    Judging(Judge, Limits),
    Approving(Approver, Limits),
    Counting(Limits),
    Saving(Box<Save>, Ruling),
    Done(Ruling),
}

impl Stage {
    fn service(&mut self) -> Option<&mut dyn Service> {
        match self {
            Self::Loading(load) => Some(load),
            Self::Pinning(pins) => Some(&mut **pins),
            Self::Screening(armor, _) => Some(&mut **armor),
            Self::Holding(limits) | Self::Counting(limits) => Some(limits),
            Self::Judging(judge, _) => Some(judge),
            Self::Approving(approver, _) => Some(approver),
            Self::Saving(save, _) => Some(&mut **save),
            Self::Done(_) => None,
        }
    }
}

/// A check that waits for a service.
pub(super) struct Paused {
    check: Check,
    stage: Stage,
}

impl Paused {
    /// What was found so far, with the reviews that are still open.
    pub fn into_report(mut self) -> Report {
        self.check.findings.close_reviews();
        self.check.findings.report
    }
}

impl Exchange {
    pub(super) fn noun(&self, phase: Phase) -> Message {
        match phase {
            _ if self.dialect() == Dialect::Event => failures::event(),
            Phase::Request => failures::request(),
            Phase::Response => failures::response(),
            Phase::Conversation => failures::conversation(),
        }
    }

    /// `transcript` is all of a streamed reply, of which `text` has the calls.
    pub(super) fn start_check(&mut self, phase: Phase, text: String, transcript: Option<String>) -> Progress {
        // MCP opens a stream with an empty request, and accepts a notification with an empty response.
        let is_empty = self.dialect() == Dialect::Mcp && text.trim_ascii().is_empty();
        let body = match Excerpt::parse(text) {
            Ok(body) => body,
            Err(_) if is_empty => Excerpt::default(),
            Err(cause) => return Progress::Ruled(Excerpt::default(), self.unreadable(phase, cause.into())),
        };
        let is_streamed = transcript.is_some();
        let reply = match transcript {
            Some(transcript) => Excerpt::parse(transcript).ok(),
            None => Some(body.clone()),
        };
        let (findings, of_edits) = Default::default();
        let mut check = Check { phase, body, reply, findings, notice: None, of_edits, is_edited: false };
        let mut workspace = self.shared.take_workspace();
        let stage = match phase {
            // A stream's text has gone through the filter already.
            Phase::Response if is_streamed => self.pin(&mut check, &mut workspace),
            Phase::Response => {
                self.defuse_links(&mut check).and_then(|()| self.pin(&mut check, &mut workspace))
            }
            Phase::Request | Phase::Conversation => self.open_session(&mut check, &mut workspace),
        };
        self.run(check, stage, workspace)
    }

    pub(super) fn resume_check(&mut self, paused: Paused, answers: Answers) -> Progress {
        let Paused { mut check, mut stage } = paused;
        let mut workspace = self.shared.take_workspace();
        if let Some(service) = stage.service() {
            service.resume(answers, &mut self.case(&mut check, &mut workspace));
        }
        self.run(check, Ok(stage), workspace)
    }

    /// Goes from stage to stage until one has to wait, or there is a ruling.
    fn run(
        &mut self,
        mut check: Check,
        mut next: Result<Stage, BodyError>,
        mut workspace: Box<Workspace>,
    ) -> Progress {
        let progress = loop {
            let mut stage = next.unwrap_or_else(|cause| Stage::Done(self.unreadable(check.phase, cause)));
            if let Some(service) = stage.service() {
                let mut case = self.case(&mut check, &mut workspace);
                let mut needs = service.needs(&mut case);
                if let Stage::Judging(_, limits) | Stage::Approving(_, limits) = &stage {
                    needs.extend(limits.renewal(&needs, &case));
                }
                if !needs.is_empty() {
                    break Progress::Wait(Box::new(Paused { check, stage }), needs);
                }
            }
            next = match stage {
                Stage::Loading(_) => self.pin(&mut check, &mut workspace),
                Stage::Pinning(pins) => self.take_pins(&mut check, *pins, &mut workspace),
                Stage::Screening(armor, mut scanned) => {
                    scanned.add_answers(armor.into_answers());
                    self.decide(&mut check, *scanned, &mut workspace)
                }
                Stage::Holding(limits) => Ok(Stage::Judging(Judge::default(), limits)),
                Stage::Judging(_, limits) => Ok(Stage::Approving(Approver::default(), limits)),
                Stage::Approving(_, mut limits) => {
                    check.notice = self.turn_to_the_user(check.phase, &mut check.findings);
                    limits.make_final();
                    Ok(Stage::Counting(limits))
                }
                Stage::Counting(_) => self.conclude(&mut check, &mut workspace),
                Stage::Saving(save, Ruling::Pass | Ruling::Edited(_)) if save.has_lost_evidence() => {
                    Ok(Stage::Done(Ruling::Refused(self.fail(&Failure::Unsaved(self.noun(check.phase))))))
                }
                Stage::Saving(_, ruling) | Stage::Done(ruling) => break Progress::Ruled(check.body, ruling),
            };
        };
        self.shared.return_workspace(workspace);
        progress
    }

    fn case<'a>(&'a mut self, check: &'a mut Check, workspace: &'a mut Workspace) -> Case<'a> {
        Case {
            policy: &self.shared.policy,
            context: &self.context,
            attempt: &self.attempt,
            history: &mut self.history,
            session: &mut self.session,
            findings: &mut check.findings,
            memory: &mut workspace.services,
            is_one_turn: check.phase != Phase::Conversation,
        }
    }

    fn unreadable(&mut self, phase: Phase, cause: BodyError) -> Ruling {
        // Monitor mode goes on to the response.
        if phase != Phase::Response {
            self.history.note_gap(Gap::Partial);
        }
        Ruling::Refused(self.fail(&Failure::Unreadable(self.noun(phase), cause)))
    }

    fn open_session(&mut self, check: &mut Check, workspace: &mut Workspace) -> Result<Stage, BodyError> {
        let dialect = self.dialect();
        let mcp_session = self.head.mcp_session.as_deref().filter(|_| dialect == Dialect::Mcp);
        self.request = check.body.clone();
        self.session = Session::new(&self.context, dialect.link(check.body.value())?, mcp_session);
        if !self.session.is_kept() && !self.session.is_continued() {
            return self.pin(check, workspace);
        }
        let wants_history = dialect != Dialect::Mcp || mcp_uses_history(&check.body);
        Ok(Stage::Loading(Load::start(&mut self.case(check, workspace), wants_history)))
    }

    fn defuse_links(&self, check: &mut Check) -> Result<(), BodyError> {
        let (policy, mut links) = (&self.shared.policy, ReplyLinks::default());
        let Some(mut filter) = links.filter(policy, &self.history) else { return Ok(()) };
        let edits = self.dialect().filter_reply(check.body.value(), &mut filter)?;
        if let Some(edited) = edits.apply(check.body.whole_text()) {
            (check.body, check.is_edited) = (Excerpt::parse(edited)?, true);
        }
        check.of_edits = links.take_report(policy);
        Ok(())
    }

    fn pin(&mut self, check: &mut Check, workspace: &mut Workspace) -> Result<Stage, BodyError> {
        let is_pinned = self.dialect() == Dialect::Mcp && self.context.has_service(PINS);
        let response = (check.phase == Phase::Response).then_some(&check.body);
        match is_pinned.then(|| Pins::new(&self.request, response)).flatten() {
            Some(pins) => Ok(Stage::Pinning(Box::new(pins))),
            None => self.scan(check, workspace),
        }
    }

    fn take_pins(
        &mut self,
        check: &mut Check,
        pins: Pins,
        workspace: &mut Workspace,
    ) -> Result<Stage, BodyError> {
        if let Some(cause) = pins.failure {
            return Ok(Stage::Done(Ruling::Refused(self.fail(&Failure::Unpinned(cause)))));
        }
        // In monitor mode the model will read the hidden tools, so they are still to be scanned.
        if let Some(edited) = pins.edited.filter(|_| !self.is_monitor()) {
            (check.body, check.is_edited) = (Excerpt::parse(edited)?, true);
        }
        check.of_edits = pins.report;
        self.scan(check, workspace)
    }

    fn scan(&mut self, check: &mut Check, workspace: &mut Workspace) -> Result<Stage, BodyError> {
        if check.body.whole_text().is_empty() {
            return self.conclude(check, workspace);
        }
        let (policy, dialect) = (&self.shared.policy, self.dialect());
        let is_screened = policy.services.model_armor.is_configured && self.context.has_service(MODEL_ARMOR);
        let mut scanner = Scanner {
            policy,
            context: &self.context,
            cache: &mut workspace.scans,
            explain: self.context.explain,
        };
        let (history, Check { phase, body, .. }) = (&mut self.history, &*check);
        let mut scanned = BodyCheck::start(&mut scanner, history, dialect, *phase, body, is_screened)?;
        match scanned.take_questions() {
            Some(questions) => {
                let armor = Armor::new(questions, &mut workspace.services);
                Ok(Stage::Screening(Box::new(armor), Box::new(scanned)))
            }
            None => self.decide(check, scanned, workspace),
        }
    }

    fn decide(
        &mut self,
        check: &mut Check,
        scanned: BodyCheck,
        workspace: &mut Workspace,
    ) -> Result<Stage, BodyError> {
        let policy = &self.shared.policy;
        let mut scanner = Scanner {
            policy,
            context: &self.context,
            cache: &mut workspace.scans,
            explain: self.context.explain,
        };
        check.findings = scanned.finish(&mut scanner, &mut self.history);
        let is_screened = self.context.has_service(MODEL_ARMOR) && !workspace.services.armor_lacks_filter;
        if policy.services.model_armor.is_configured && !is_screened {
            check.findings.report.skip(MODEL_ARMOR, None);
        }
        let is_refused_by_pin = check.of_edits.outcome() == Outcome::Deny;
        check.findings.report.merge(std::mem::take(&mut check.of_edits));
        let charged = std::mem::take(&mut check.findings.charged);
        if is_refused_by_pin || (charged.is_empty() && check.findings.held.is_empty()) {
            return self.conclude(check, workspace);
        }
        let reply = check.reply.as_ref().filter(|_| check.phase == Phase::Response);
        let reply_id = reply.and_then(|reply| self.dialect().reply_id(reply.value()));
        self.attempt.reply_id = reply_id.clone().filter(|_| self.session.link.is_kept);
        let session = self.session.identity(&self.context, &self.history, reply_id);
        Ok(Stage::Holding(Limits::new(charged, session.as_deref(), &mut self.case(check, workspace))))
    }

    fn conclude(&mut self, check: &mut Check, workspace: &mut Workspace) -> Result<Stage, BodyError> {
        let ruling = self.rule(check)?;
        Ok(match self.start_saving(check, &ruling, workspace) {
            Some(save) => Stage::Saving(Box::new(save), ruling),
            None => Stage::Done(ruling),
        })
    }

    fn rule(&mut self, check: &mut Check) -> Result<Ruling, BodyError> {
        check.findings.close_reviews();
        let Findings { report, mut edits, event_content, asks_for_stream, .. } =
            std::mem::take(&mut check.findings);
        self.asks_for_stream |= asks_for_stream;
        let outcome = report.outcome();
        let is_stopped = check.phase != Phase::Conversation
            && (outcome == Outcome::Deny || (outcome == Outcome::Review && self.context.live));
        // Only MCP has a way to answer a request in the assistant's or the tool's place.
        let may_explain = check.phase == Phase::Response || self.dialect() == Dialect::Mcp;
        let refused = is_stopped.then(|| {
            refusal(&report, &self.history, self.shared.policy.on_deny, may_explain, self.language())
        });
        self.outcome = self.outcome.max(outcome);
        self.report.merge(report);
        if let Some(refusal) = refused {
            return Ok(Ruling::Refused(Refusal { notice: check.notice.take(), ..refusal }));
        }
        if check.phase == Phase::Request {
            let link = &mut self.session.link;
            link.is_confirmed = !link.refused.is_empty() && Consent::of(&self.history).is_given();
            link.may_be_approved = self.context.has_service(APPROVER);
            self.dialect().mend(
                check.body.value(),
                check.body.whole_text(),
                &self.session.link,
                &mut edits,
            )?;
        }
        let text = check.body.whole_text();
        let edited = edits.apply(text).or_else(|| check.is_edited.then(|| text.to_owned()));
        let Some(edited) = edited else { return Ok(Ruling::Pass) };
        let Some(content) = event_content else { return Ok(Ruling::Edited(edited)) };
        // All of an event's edits are inside its content, so the text around that is as long as it was.
        let span = content.value().span();
        let end = edited.len().saturating_sub(text.len() - span.end);
        Ok(Ruling::Edited(edited.get(span.start..end).unwrap_or_default().to_owned()))
    }

    /// `None` where the session gets nothing from this body.
    fn start_saving(
        &mut self,
        check: &mut Check,
        ruling: &Ruling,
        workspace: &mut Workspace,
    ) -> Option<Save> {
        if !self.session.is_kept() {
            return None;
        }
        let is_withheld = matches!(ruling, Ruling::Refused(_)) && self.context.live && !self.is_monitor();
        if !self.session.link.is_kept {
            if is_withheld {
                // The model won't get to read any of it.
                self.history.journal.as_mut()?.take_new();
                return None;
            }
            return Some(Save::start(&mut self.case(check, workspace), None, Vec::new()));
        }
        // The provider keeps a request only together with its reply, and whatever the guard does with that.
        let reply = check.reply.take().filter(|_| check.phase == Phase::Response)?;
        let dialect = self.dialect();
        let id = dialect.reply_id(reply.value())?;
        self.session.name_chain(&self.context, &id);
        if self.history.journal.is_some() {
            let mut scanner = Scanner {
                policy: &self.shared.policy,
                context: &self.context,
                cache: &mut workspace.scans,
                explain: false,
            };
            let notice = match ruling {
                Ruling::Refused(refusal) if is_withheld => dialect.shown_notice(reply.value(), refusal),
                _ => None,
            };
            if keep_for_later(&mut scanner, &mut self.history, dialect, &reply, notice).is_err() {
                self.history.note_gap(Gap::Missing);
            }
        }
        let refused = if is_withheld { dialect.refused_calls(reply.value()) } else { Vec::new() };
        Some(Save::start(&mut self.case(check, workspace), Some(id), refused))
    }
}

/// A call is checked against the session, and a list of tools must not be added to it twice.
fn mcp_uses_history(request: &Excerpt) -> bool {
    let lists_tools = request.value().get("method").is_ok_and(|method| method.text() == "tools/list");
    lists_tools || McpRequest::read(request.value()).is_ok_and(|request| !request.calls.is_empty())
}
