//! The check of one whole body: a pass over it, Model Armor, the reviews, and a ruling.

use std::ops::Range;
use std::rc::Rc;

use toolrail_json::{Error, parse};
use toolrail_wire::{Dialect, MAX_BODY_BYTES, Refusal};

use super::{Exchange, verdict};
use crate::inspect::{Findings, Inspector, Phase};
use crate::origin::History;
use crate::report::{Outcome, Report};
use crate::services::{Answer, MODEL_ARMOR, Need, Panel, Screening};

pub(super) enum Ruling {
    Pass,
    Edited(String),
    Refused(Refusal),
}

pub(super) enum Progress {
    Wait(Vec<Need>),
    /// With the body that it is about.
    Ruled(Rc<String>, Ruling),
}

pub(super) struct Job {
    phase: Phase,
    body: Rc<String>,
    screening: Screening,
    /// `None` until a pass had all of Model Armor's answers.
    found: Option<Findings>,
    /// The part of an event that is passed on.
    content: Option<Range<usize>>,
}

impl Job {
    pub fn new(phase: Phase, body: String) -> Self {
        Self { phase, body: Rc::new(body), screening: Screening::default(), found: None, content: None }
    }

    /// What was found so far, with the reviews that are still open.
    pub fn into_report(self) -> Report {
        let Findings { mut report, held, .. } = self.found.unwrap_or_default();
        held.into_iter().flat_map(|held| held.findings).for_each(|finding| report.add(finding));
        report
    }

    fn panel<'a>(phase: Phase, exchange: &'a Exchange, report: &'a mut Report) -> Panel<'a> {
        let Exchange { shared, context, history, .. } = exchange;
        Panel { policy: &shared.policy, context, history, report, is_one_batch: phase != Phase::Conversation }
    }

    pub fn hear(&mut self, exchange: &Exchange, answers: &[Answer]) {
        match (&mut self.found, exchange.shared.workspace.try_borrow_mut()) {
            (Some(found), _) => {
                Self::panel(self.phase, exchange, &mut found.report).hear(&mut found.held, answers)
            }
            (None, Ok(mut workspace)) => self.screening.hear(
                answers,
                exchange.shared.policy.services.model_armor.timeout_ms,
                &mut workspace.screened,
            ),
            (None, Err(_)) => {}
        }
    }

    fn pass(&mut self, exchange: &mut Exchange) -> Result<Findings, Error> {
        let Exchange { shared, context, history, .. } = exchange;
        if self.phase != Phase::Response {
            *history = History::default();
        }
        // MCP opens a stream with an empty request, and accepts a notification with an empty response.
        if context.dialect == Dialect::Mcp && self.body.trim_ascii().is_empty() {
            return Ok(Findings::default());
        }
        let body = parse(&self.body)?;
        if self.phase != Phase::Response {
            *history = History::of(Rc::clone(&self.body), body.span());
        }
        let policy = &shared.policy;
        let workspace = &mut *shared.workspace.try_borrow_mut().map_err(|_| "the guard was re-entered")?;
        let is_screened = policy.services.model_armor.is_configured && context.has(MODEL_ARMOR);
        let screening = is_screened.then_some(&mut self.screening);
        let mut inspector = Inspector {
            policy,
            workspace,
            history,
            screening,
            explain: context.explain,
            found: Findings::default(),
        };
        self.content = inspector.body(context.dialect, self.phase, body)?.map(|content| content.span());
        if policy.services.model_armor.is_configured && !is_screened {
            inspector.found.report.skip(MODEL_ARMOR, None);
        }
        Ok(inspector.found)
    }

    /// The needs that the ruling waits for, or else what was found.
    fn needs(&mut self, exchange: &mut Exchange) -> Result<Vec<Need>, Error> {
        let timeout_ms = exchange.shared.policy.services.model_armor.timeout_ms;
        if self.found.is_none() {
            let mut needs = self.screening.needs(timeout_ms);
            if needs.is_empty() {
                let found = self.pass(exchange)?;
                needs = self.screening.needs(timeout_ms);
                self.found = needs.is_empty().then_some(found);
            }
            if !needs.is_empty() {
                return Ok(needs);
            }
        }
        let reviews = |found: &mut Findings| {
            Self::panel(self.phase, exchange, &mut found.report).needs(&mut found.held)
        };
        Ok(self.found.as_mut().filter(|found| !found.held.is_empty()).map(reviews).unwrap_or_default())
    }
}

impl Exchange {
    pub(super) fn advance(&mut self, mut job: Job) -> Progress {
        let noun = match (self.context.dialect, job.phase) {
            (Dialect::Event, _) => "event",
            (_, Phase::Request) => "request",
            (_, Phase::Response) => "response",
            (_, Phase::Conversation) => "conversation",
        };
        let (status, needs) = match job.body.len() > MAX_BODY_BYTES {
            true => (413, Err("it is over the limit of 32 MiB".into())),
            false => (400, job.needs(self)),
        };
        let body = Rc::clone(&job.body);
        let ruling = match needs {
            Ok(needs) if !needs.is_empty() => {
                self.waiting = Some(job);
                return Progress::Wait(needs);
            }
            Ok(_) => self.rule(job),
            Err(cause) => {
                Ruling::Refused(self.fail(status, format!("Toolrail can't check the {noun}: {cause}")))
            }
        };
        Progress::Ruled(body, if self.shared.policy.is_monitor { Ruling::Pass } else { ruling })
    }

    fn rule(&mut self, job: Job) -> Ruling {
        let Findings { mut report, edits, held, is_streamed } = job.found.unwrap_or_default();
        held.into_iter().flat_map(|held| held.findings).for_each(|finding| report.add(finding));
        self.asks_for_stream |= is_streamed;
        let outcome = report.outcome();
        let is_stopped = job.phase != Phase::Conversation
            && (outcome == Outcome::Deny || (outcome == Outcome::Review && self.context.live));
        // Only MCP has a way to answer a request in the assistant's or the tool's place.
        let may_explain = job.phase == Phase::Response || self.context.dialect == Dialect::Mcp;
        let ruling = match is_stopped {
            true => Ruling::Refused(verdict::refusal(&report, self.shared.policy.on_deny, may_explain)),
            false => edits.apply(&job.body).map_or(Ruling::Pass, |edited| match job.content {
                None => Ruling::Edited(edited),
                Some(span) => Ruling::Edited(
                    edited
                        .get(span.start..edited.len() - (job.body.len() - span.end))
                        .unwrap_or_default()
                        .to_owned(),
                ),
            }),
        };
        self.outcome = self.outcome.max(outcome);
        self.report.absorb(report);
        ruling
    }
}
