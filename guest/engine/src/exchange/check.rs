//! The check of one body, from its session's earlier turns to its ruling. The body is read once.

use toolrail_wire::{Dialect, McpRequest, Refusal};

use super::Exchange;
use super::failure::Failure;
use super::guard::Workspace;
use super::refusal::refusal;
use crate::checks::{
    BodyCheck, BodyError, Findings, Outcome, Phase, Report, Scanner, Screening, keep_for_later,
};
use crate::facts::{Excerpt, Gap, History};
use crate::policy::MODEL_ARMOR;
use crate::services::{Answers, Approver, Armor, Case, Judge, Load, Need, Save, Service, Session};

/// What enforcing the policy does with a body. Monitor mode reaches the same ruling, and doesn't act on it.
pub(super) enum Ruling {
    Pass,
    Edited(String),
    Refused(Refusal),
}

pub(super) enum Progress {
    Wait(Box<Check>, Vec<Need>),
    /// With the body that it is about, if that could be parsed.
    Ruled(Excerpt, Ruling),
}

pub(super) struct Check {
    phase: Phase,
    body: Excerpt,
    /// The whole reply as its provider keeps it. A stream's body has only the calls.
    reply: Option<Excerpt>,
    findings: Findings,
    stage: Stage,
}

/// Each stage talks to one service, and a check goes through them in this order.
enum Stage {
    /// Only a request has earlier turns to load.
    Loading(Option<Load>),
    Screening(Armor, Box<BodyCheck>),
    Judging(Judge),
    Approving(Approver),
    Saving(Option<Save>, Ruling),
}

impl Stage {
    fn service(&mut self) -> Option<&mut dyn Service> {
        Some(match self {
            Self::Loading(load) => load.as_mut()?,
            Self::Screening(armor, _) => armor,
            Self::Judging(judge) => judge,
            Self::Approving(approver) => approver,
            Self::Saving(save, _) => save.as_mut()?,
        })
    }
}

impl Check {
    /// What was found so far, with the reviews that are still open.
    pub fn into_report(mut self) -> Report {
        self.findings.close_reviews();
        self.findings.report
    }
}

impl Exchange {
    pub(super) fn noun(&self, phase: Phase) -> &'static str {
        match phase {
            _ if self.dialect() == Dialect::Event => "event",
            Phase::Request => "request",
            Phase::Response => "response",
            Phase::Conversation => "conversation",
        }
    }

    /// `transcript` is all of a streamed reply, of which `text` has the calls.
    pub(super) fn start_check(&mut self, phase: Phase, text: String, transcript: Option<String>) -> Progress {
        match self.new_check(phase, text, transcript) {
            Ok(check) => self.advance(Box::new(check), None),
            Err(cause) => self.unreadable(phase, Excerpt::default(), cause),
        }
    }

    fn new_check(
        &mut self,
        phase: Phase,
        text: String,
        transcript: Option<String>,
    ) -> Result<Check, BodyError> {
        // MCP opens a stream with an empty request, and accepts a notification with an empty response.
        let is_empty = self.dialect() == Dialect::Mcp && text.trim_ascii().is_empty();
        let body = if is_empty { Excerpt::default() } else { Excerpt::parse(text)? };
        let reply = match transcript {
            Some(transcript) => Excerpt::parse(transcript).ok(),
            None => Some(body.clone()),
        };
        let mut check =
            Check { phase, body, reply, findings: Findings::default(), stage: Stage::Loading(None) };
        if phase != Phase::Response {
            check.stage = Stage::Loading(Some(self.open_session(&mut check)?));
        }
        Ok(check)
    }

    fn open_session(&mut self, check: &mut Check) -> Result<Load, BodyError> {
        let (dialect, request) = (self.dialect(), check.body.value());
        let mcp_session = self.head.mcp_session.as_deref().filter(|_| dialect == Dialect::Mcp);
        self.session = Session::new(&self.context, dialect.link(request)?, mcp_session);
        (self.request, self.history) = (check.body.clone(), History::default());
        let wants_history =
            dialect != Dialect::Mcp || (self.session.is_kept() && mcp_uses_history(&check.body));
        let mut workspace = self.shared.take_workspace();
        let load =
            Load::start(&mut self.case(check.phase, &mut check.findings, &mut workspace), wants_history);
        self.shared.return_workspace(workspace);
        Ok(load)
    }

    fn case<'a>(
        &'a mut self,
        phase: Phase,
        findings: &'a mut Findings,
        workspace: &'a mut Workspace,
    ) -> Case<'a> {
        Case {
            policy: &self.shared.policy,
            context: &self.context,
            history: &mut self.history,
            session: &mut self.session,
            findings,
            memory: &mut workspace.services,
            is_one_turn: phase != Phase::Conversation,
        }
    }

    /// Runs a check until it has to wait, or has its ruling.
    pub(super) fn advance(&mut self, check: Box<Check>, answers: Option<Answers>) -> Progress {
        let mut workspace = self.shared.take_workspace();
        let progress = self.run_stages(check, answers, &mut workspace);
        self.shared.return_workspace(workspace);
        progress
    }

    fn run_stages(
        &mut self,
        mut check: Box<Check>,
        mut answers: Option<Answers>,
        workspace: &mut Workspace,
    ) -> Progress {
        loop {
            if let Some(service) = check.stage.service() {
                let mut case = self.case(check.phase, &mut check.findings, workspace);
                if let Some(answers) = answers.take() {
                    service.resume(answers, &mut case);
                }
                let needs = service.needs(&mut case);
                if !needs.is_empty() {
                    return Progress::Wait(check, needs);
                }
            }
            check.stage = match std::mem::replace(&mut check.stage, Stage::Loading(None)) {
                Stage::Loading(_) => match self.read(&mut check, workspace) {
                    Ok(stage) => stage,
                    Err(cause) => return self.unreadable(check.phase, check.body, cause),
                },
                Stage::Screening(armor, scanned) => {
                    check.findings = self.decide(*scanned, armor, workspace);
                    Stage::Judging(Judge::default())
                }
                Stage::Judging(_) => Stage::Approving(Approver::default()),
                Stage::Approving(_) => match self.rule(&mut check) {
                    Ok(ruling) => Stage::Saving(self.start_saving(&mut check, &ruling, workspace), ruling),
                    Err(cause) => return self.unreadable(check.phase, check.body, cause),
                },
                Stage::Saving(save, mut ruling) => {
                    if save.is_some_and(|save| save.has_lost_evidence())
                        && !matches!(ruling, Ruling::Refused(_))
                    {
                        ruling = Ruling::Refused(self.fail(&Failure::Unsaved(self.noun(check.phase))));
                    }
                    return Progress::Ruled(check.body, ruling);
                }
            };
        }
    }

    fn unreadable(&mut self, phase: Phase, body: Excerpt, cause: BodyError) -> Progress {
        // Monitor mode goes on to the response.
        if phase != Phase::Response {
            self.history.note_gap(Gap::Partial);
        }
        Progress::Ruled(body, Ruling::Refused(self.fail(&Failure::Unreadable(self.noun(phase), cause))))
    }

    fn read(&mut self, check: &mut Check, workspace: &mut Workspace) -> Result<Stage, BodyError> {
        if check.body.whole_text().is_empty() {
            return Ok(Stage::Judging(Judge::default()));
        }
        let (policy, dialect) = (&self.shared.policy, self.dialect());
        let is_screened = policy.services.model_armor.is_configured && self.context.has_service(MODEL_ARMOR);
        let mut scanner = Scanner { policy, cache: &mut workspace.scans, explain: self.context.explain };
        let mut scanned = BodyCheck::start(
            &mut scanner,
            &mut self.history,
            dialect,
            check.phase,
            &check.body,
            is_screened,
        )?;
        let questions = scanned.screening.as_mut().map(Screening::take_questions).unwrap_or_default();
        Ok(Stage::Screening(Armor::new(questions, &mut workspace.services), Box::new(scanned)))
    }

    fn decide(&mut self, mut scanned: BodyCheck, armor: Armor, workspace: &mut Workspace) -> Findings {
        let policy = &self.shared.policy;
        let is_screened = scanned.screening.is_some();
        if let Some(screening) = &mut scanned.screening {
            for (digest, answer) in armor.answers {
                screening.answer(digest, answer);
            }
        }
        let mut scanner = Scanner { policy, cache: &mut workspace.scans, explain: self.context.explain };
        let mut findings = scanned.finish(&mut scanner, &mut self.history);
        if policy.services.model_armor.is_configured && !is_screened {
            findings.report.skip(MODEL_ARMOR, None);
        }
        findings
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
        let refused =
            is_stopped.then(|| refusal(&report, &self.history, self.shared.policy.on_deny, may_explain));
        self.outcome = self.outcome.max(outcome);
        self.report.merge(report);
        if let Some(refusal) = refused {
            return Ok(Ruling::Refused(refusal));
        }
        if check.phase == Phase::Request {
            self.dialect().mend(check.body.value(), &self.session.link, &mut edits)?;
        }
        let text = check.body.whole_text();
        let Some(edited) = edits.apply(text) else { return Ok(Ruling::Pass) };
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
            return Some(Save::start(
                &mut self.case(check.phase, &mut check.findings, workspace),
                None,
                Vec::new(),
            ));
        }
        // The provider keeps a request only together with its reply, and whatever the guard does with that.
        let reply = check.reply.take().filter(|_| check.phase == Phase::Response)?;
        let dialect = self.dialect();
        let id = dialect.reply_id(reply.value())?;
        if self.history.journal.is_some() {
            let mut scanner =
                Scanner { policy: &self.shared.policy, cache: &mut workspace.scans, explain: false };
            if keep_for_later(&mut scanner, &mut self.history, dialect, &reply).is_err() {
                self.history.note_gap(Gap::Missing);
            }
        }
        let refused = if is_withheld { dialect.refused_calls(reply.value()) } else { Vec::new() };
        Some(Save::start(&mut self.case(check.phase, &mut check.findings, workspace), Some(id), refused))
    }
}

/// A call is checked against the session, and a list of tools must not be added to it twice.
fn mcp_uses_history(request: &Excerpt) -> bool {
    let lists_tools = request.value().get("method").is_ok_and(|method| method.text() == "tools/list");
    lists_tools || McpRequest::read(request.value()).is_ok_and(|request| !request.calls.is_empty())
}
