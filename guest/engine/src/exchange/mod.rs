//! One request and its response, as a state machine that does no I/O.
//!
//! Only a verdict of `Forward` or `Replace` lets a body pass. Whatever can't be checked is a [`Failure`], and
//! monitor mode is the one case in which such traffic goes on.

mod cancellation;
mod check;
mod consent;
mod description;
mod failure;
mod guard;
mod http;
mod refusal;
mod routing;
mod step;
mod stream;

use std::rc::Rc;

use serde::Serialize;
use toolrail_wire::{
    Dialect, Refusal, Reply, error_for_server, failure_as_error, is_event_stream, is_foreign_failure,
    is_oauth_request,
};

pub use self::cancellation::{McpCalls, RequestKey};
use self::check::{Paused, Progress, Ruling};
use self::failure::Failure;
use self::guard::Shared;
pub use self::guard::{Guard, Route};
use self::http::Head;
pub use self::step::{Action, Handling, Header, HeaderEdit, Next, Plan, Step, Verdict};
use self::stream::Stream;
use crate::checks::{Outcome, Phase, Report};
use crate::facts::{Context, Excerpt, Gap, History};
use crate::services::{Answer, Answers, Attempt, Session, SessionStatus};

#[derive(Default)]
enum State {
    /// Before a body, or between two.
    #[default]
    Idle,
    /// The response has an error's status, and a body that the model may get to read.
    ReadingFailure,
    /// The check of a whole body waits for a service.
    Waiting(Box<Paused>),
    Streaming(Box<Stream>),
    /// The check of what a stream has held back waits for a service.
    StreamWaiting(Box<Stream>, Box<Paused>),
    /// Monitor mode has nothing more to check in a stream, and passes the rest on.
    Echoing,
    /// A stream has had its last event, or its error.
    Over,
}

pub struct Exchange {
    shared: Rc<Shared>,
    context: Context,
    attempt: Attempt,
    state: State,
    /// Of the last whole body.
    phase: Phase,
    /// Of the request, and then of the response.
    head: Head,
    request: Excerpt,
    history: History,
    session: Session,
    /// Of the whole exchange so far.
    report: Report,
    /// Of the current phase.
    outcome: Outcome,
    asks_for_stream: bool,
    /// The request is only to have its tokens counted, so its response is no model's.
    only_counts: bool,
    /// On one of OAuth's routes, why a body that isn't OAuth's is refused.
    unless_sign_in: Option<Failure>,
}

/// The report as a host gets it.
#[derive(Serialize)]
struct Record<'a> {
    id: &'a str,
    outcome: Outcome,
    #[serde(skip_serializing_if = "Option::is_none")]
    mode: Option<&'a str>,
    /// Why earlier turns that there should have been are unknown.
    #[serde(skip_serializing_if = "Option::is_none")]
    history: Option<Gap>,
    #[serde(flatten)]
    session: &'a SessionStatus,
    #[serde(flatten)]
    report: &'a Report,
}

impl Exchange {
    fn new(shared: Rc<Shared>, context: Context) -> Self {
        Self {
            shared,
            context,
            attempt: Attempt::default(),
            state: State::Idle,
            phase: Phase::Request,
            head: Head::default(),
            request: Excerpt::default(),
            history: History::default(),
            session: Session::default(),
            report: Report::default(),
            outcome: Outcome::Allow,
            asks_for_stream: false,
            only_counts: false,
            unless_sign_in: None,
        }
    }

    pub fn pre_call(&mut self, request: impl Into<Vec<u8>>) -> Step {
        self.take_body(Phase::Request, request.into())
    }

    /// A recorded request, with each of its past calls checked as if it were new.
    pub fn replay(&mut self, conversation: impl Into<Vec<u8>>) -> Step {
        self.take_body(Phase::Conversation, conversation.into())
    }

    /// A whole response: JSON, or the text of an event stream.
    pub fn post_call(&mut self, response: impl Into<Vec<u8>>) -> Step {
        self.take_body(Phase::Response, response.into())
    }

    pub fn resume(&mut self, answers: Vec<Answer>) -> Step {
        let answers = Answers::new(answers);
        match std::mem::take(&mut self.state) {
            State::Waiting(check) => {
                let progress = self.resume_check(*check, answers);
                self.step(progress)
            }
            State::StreamWaiting(stream, check) => {
                let progress = self.resume_check(*check, answers);
                self.flow(stream, Some(progress), String::new())
            }
            state => {
                self.state = state;
                self.out_of_order("nothing was waiting for an answer")
            }
        }
    }

    /// Ends the check with an error, for a cause that only the host can see.
    pub fn abort(&mut self, status: u16, cause: &str, mid_stream: bool) -> Step {
        let failure = Failure::Aborted { status, cause: cause.to_owned() };
        if mid_stream { self.stop_stream(&failure) } else { Next::Done(self.stop(&failure)).into() }
    }

    /// The last word on an exchange whose client has left. Its outcome is that of the whole exchange.
    pub fn close(&mut self) -> Verdict {
        // Clients often leave a stream once they have read enough.
        if matches!(self.state, State::Streaming(_)) {
            self.post_call_chunk([], true);
        }
        if matches!(self.state, State::Waiting(_) | State::StreamWaiting(..)) {
            self.stop(&Failure::Closed);
        }
        Verdict { outcome: self.report.outcome(), ..self.verdict(Action::Forward) }
    }

    /// What the host may send down a stream while it waits.
    pub fn keep_alive(&self) -> &'static str {
        if self.is_monitor() { "" } else { self.dialect().keep_alive() }
    }

    /// Whether the request's body asked for a stream.
    pub fn asks_for_stream(&self) -> bool {
        self.asks_for_stream
    }

    /// Whether the request offered the model any tool.
    pub fn offers_tools(&self) -> bool {
        self.history.has_tools()
    }

    /// Where the route is unknown, errors have the shape that most clients read.
    fn dialect(&self) -> Dialect {
        self.context.dialect.unwrap_or(Dialect::OpenaiChat)
    }

    fn is_monitor(&self) -> bool {
        self.shared.policy.is_monitor
    }

    fn take_body(&mut self, phase: Phase, body: Vec<u8>) -> Step {
        if let Some(failure) = self.unless_sign_in.take() {
            let is_sign_in = self.head.read("request", body).is_ok_and(|text| is_oauth_request(&text));
            return Next::Done(if is_sign_in { self.verdict(Action::Forward) } else { self.stop(&failure) })
                .into();
        }
        if self.context.dialect.is_none() {
            return self.out_of_order("a body came with no dialect, and no route that has one");
        }
        let is_failure = match self.state {
            State::Idle => false,
            State::ReadingFailure => true,
            _ => return self.out_of_order("a body came in the middle of another"),
        };
        (self.state, self.phase, self.outcome) = (State::Idle, phase, Outcome::Allow);
        // A host may check a second request in one exchange, as when it retries.
        if phase != Phase::Response && !self.request.whole_text().is_empty() {
            (self.request, self.history, self.session) = Default::default();
        }
        if phase == Phase::Response {
            // A host may leave out the response's head, and the request's says nothing of this body.
            self.head.coding = None;
        }
        let mut text = match self.head.read(self.noun(phase), body) {
            Ok(text) => text,
            Err(failure) => {
                // Monitor mode goes on to the response.
                self.history.note_gap(Gap::Partial);
                return Next::Done(self.stop(&failure)).into();
            }
        };
        if is_failure && is_foreign_failure(&text) {
            match failure_as_error(&text, self.request.value()).filter(|_| !text.trim_ascii().is_empty()) {
                Some(error) => text = error,
                None => return Next::Done(self.verdict(Action::Forward)).into(),
            }
        }
        if phase == Phase::Response && is_event_stream(&text) {
            return self.take_whole_stream(&text);
        }
        let progress = self.start_check(phase, text, None);
        self.step(progress)
    }

    /// The step for a body that came whole.
    fn step(&mut self, progress: Progress) -> Step {
        let action = match progress {
            Progress::Wait(check, needs) => {
                self.state = State::Waiting(check);
                return Next::Wait(needs).into();
            }
            Progress::Ruled(..) if self.is_monitor() => Action::Forward,
            Progress::Ruled(body, Ruling::Pass) if self.head.coding.is_some() => {
                Action::Replace(body.whole_text().to_owned())
            }
            Progress::Ruled(_, Ruling::Pass) => Action::Forward,
            Progress::Ruled(_, Ruling::Edited(body)) => Action::Replace(body),
            Progress::Ruled(body, Ruling::Refused(refusal)) => self.refuse(&body, &refusal),
        };
        Next::Done(self.verdict(action)).into()
    }

    /// What happens in the place of `body`.
    fn refuse(&self, body: &Excerpt, refusal: &Refusal) -> Action {
        // When an MCP client answers a server's request, it is the server that waits.
        if self.dialect() == Dialect::Mcp
            && self.phase == Phase::Request
            && let Some(error) = error_for_server(body.value(), refusal)
        {
            return Action::Replace(error);
        }
        Action::Respond(self.reply(body, refusal))
    }

    fn reply(&self, body: &Excerpt, refusal: &Refusal) -> Reply {
        self.dialect().refuse(body.value(), self.request.value(), refusal)
    }

    fn out_of_order(&mut self, cause: &'static str) -> Step {
        let failure = Failure::OutOfOrder(cause);
        match self.state {
            State::Idle | State::ReadingFailure | State::Waiting(_) => Next::Done(self.stop(&failure)).into(),
            _ => self.stop_stream(&failure),
        }
    }

    /// Records a failure, and gives the words for the client.
    fn fail(&mut self, failure: &Failure) -> Refusal {
        let refusal = failure.refusal();
        self.outcome = Outcome::Error;
        self.report.error.get_or_insert_with(|| refusal.message.clone());
        refusal
    }

    /// Ends the current phase, of which nothing has been sent on yet.
    fn stop(&mut self, failure: &Failure) -> Verdict {
        if let State::Waiting(check) | State::StreamWaiting(_, check) = std::mem::take(&mut self.state) {
            self.report.merge(check.into_report());
        }
        let refusal = self.fail(failure);
        let action = if self.is_monitor() {
            Action::Forward
        } else {
            Action::Respond(self.reply(&self.request, &refusal))
        };
        self.verdict(action)
    }

    fn verdict(&self, action: Action) -> Verdict {
        let record = Record {
            id: &self.context.request_id,
            outcome: self.report.outcome(),
            mode: self.is_monitor().then_some("monitor"),
            history: self.history.gap().filter(|&gap| gap != Gap::Partial),
            session: &self.session.status,
            report: &self.report,
        };
        let headers = if let Action::Replace(body) = &action {
            self.head.edits_for(self.request.value(), body)
        } else {
            Vec::new()
        };
        Verdict {
            outcome: self.outcome,
            action,
            headers,
            report: serde_json::to_string(&record).unwrap_or_default(),
        }
    }
}
