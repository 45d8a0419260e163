//! One request and its response, as a state machine that does no I/O.

mod chain;
mod job;
mod stream;
mod verdict;

use std::rc::Rc;

use toolrail_json::Value;
use toolrail_wire::{Dialect, Refusal, is_event_stream};

use self::job::{Job, Progress, Ruling};
use self::stream::Stream;
pub use self::verdict::{Action, Verdict};
use crate::guard::Shared;
use crate::inspect::Phase;
use crate::origin::History;
use crate::report::{Outcome, Report};
use crate::services::{Answer, Need};

/// Facts that the host vouches for. None is read from a body.
#[derive(Debug, Clone)]
pub struct Context {
    pub dialect: Dialect,
    pub request_id: String,
    pub principal: Option<String>,
    /// The services that the host can answer for.
    pub services: Vec<String>,
    /// False in a replay, where an undecided review is reported and nothing is withheld.
    pub live: bool,
    /// Also report every field's score and every rule's result.
    pub explain: bool,
}

impl Context {
    pub(crate) fn has(&self, service: &str) -> bool {
        self.services.iter().any(|name| name == service)
    }
}

#[derive(Debug)]
pub enum Next {
    More,
    Wait(Vec<Need>),
    Done(Verdict),
}

#[derive(Debug)]
pub struct Step {
    /// In a stream, what to send on now.
    pub emit: String,
    pub next: Next,
}

pub struct Exchange {
    shared: Rc<Shared>,
    context: Context,
    history: History,
    /// Of the whole exchange so far.
    report: Report,
    /// Of the current phase.
    outcome: Outcome,
    /// The body whose check waits for a service.
    waiting: Option<Job>,
    stream: Option<Stream>,
    asks_for_stream: bool,
}

impl Exchange {
    pub(crate) fn new(shared: Rc<Shared>, context: Context) -> Self {
        let (history, report) = (History::default(), Report::default());
        Self {
            shared,
            context,
            history,
            report,
            outcome: Outcome::Allow,
            waiting: None,
            stream: None,
            asks_for_stream: false,
        }
    }

    pub fn pre_call(&mut self, request: String) -> Step {
        let request = self.with_chained_id(&request).unwrap_or(request);
        self.start(Phase::Request, request)
    }

    /// A recorded request, with each of its past calls checked as if it were new.
    pub fn replay(&mut self, conversation: String) -> Step {
        self.start(Phase::Conversation, conversation)
    }

    /// A whole response: JSON, or the text of an event stream.
    pub fn post_call(&mut self, response: String) -> Step {
        if self.stream.is_none() && is_event_stream(&response) {
            self.open_stream(true);
            return self.post_call_chunk(&response, true);
        }
        self.start(Phase::Response, response)
    }

    pub fn resume(&mut self, answers: &[Answer]) -> Step {
        let Some(mut job) = self.waiting.take() else {
            return self.misused("nothing was waiting for an answer");
        };
        job.hear(self, answers);
        match self.stream.is_some() {
            true => self.flow(Some(job), String::new()),
            false => self.run(job),
        }
    }

    /// Ends the exchange with an error, for traffic that the host could not hand over.
    pub fn abort(&mut self, status: u16, cause: &str, mid_stream: bool) -> Step {
        if let Some(job) = self.waiting.take() {
            self.report.absorb(job.into_report());
        }
        let refusal = self.fail(status, format!("Toolrail stopped the exchange: {cause}"));
        if mid_stream {
            return self.break_stream(&refusal, String::new());
        }
        let reply = self.context.dialect.refuse(self.history.request_value(), &refusal);
        Step { emit: String::new(), next: self.done(Action::Respond(reply)) }
    }

    /// What the host may send down a stream while it waits.
    pub fn keep_alive(&self) -> &'static str {
        self.context.dialect.keep_alive()
    }

    /// Whether the request's body asked for a stream.
    pub fn asks_for_stream(&self) -> bool {
        self.asks_for_stream
    }

    /// Whether the request offered the model any tool.
    pub fn offers_tools(&self) -> bool {
        self.history.has_tools()
    }

    fn misused(&mut self, cause: &str) -> Step {
        self.abort(400, &format!("its host called out of order: {cause}"), self.stream.is_some())
    }

    fn fail(&mut self, status: u16, message: String) -> Refusal {
        self.outcome = Outcome::Error;
        self.report.absorb(Report::failed(message.clone()));
        verdict::failure(status, message)
    }

    fn start(&mut self, phase: Phase, body: String) -> Step {
        if self.waiting.is_some() || self.stream.is_some() {
            return self.misused("a body came in the middle of another");
        }
        self.outcome = Outcome::Allow;
        self.run(Job::new(phase, body))
    }

    fn run(&mut self, job: Job) -> Step {
        let next = match self.advance(job) {
            Progress::Wait(needs) => Next::Wait(needs),
            Progress::Ruled(_, Ruling::Pass) => self.done(Action::Forward),
            Progress::Ruled(_, Ruling::Edited(body)) => self.done(Action::Replace(body)),
            Progress::Ruled(body, Ruling::Refused(refusal)) => {
                self.done(Action::Respond(self.refuse(&body, &refusal)))
            }
        };
        Step { emit: String::new(), next }
    }

    fn refuse(&self, body: &str, refusal: &Refusal) -> toolrail_wire::Reply {
        // An MCP error needs an id, which an unreadable response doesn't give.
        let is_needed = refusal.as_message || self.context.dialect == Dialect::Mcp;
        let body = if is_needed {
            toolrail_json::parse(body).unwrap_or_else(|_| self.history.request_value())
        } else {
            Value::default()
        };
        self.context.dialect.refuse(body, refusal)
    }

    fn done(&self, action: Action) -> Next {
        let report = self.report.to_json(&self.context.request_id, self.shared.policy.is_monitor);
        Next::Done(Verdict { outcome: self.outcome, action, report })
    }
}
