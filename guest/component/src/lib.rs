//! The engine behind `wit/toolrail.wit`. This file only converts between the two sets of types.

#![cfg(target_family = "wasm")]

#[expect(unsafe_code, reason = "the generated bindings implement the canonical ABI")]
mod bindings {
    use super::Component;

    wit_bindgen::generate!({ path: "../../wit", world: "toolrail" });
    export!(Component);
}

use std::cell::RefCell;

use bindings::exports::toolrail::guard::hooks as wit;
use toolrail_engine as engine;

struct Component;

impl wit::Guest for Component {
    type Guard = engine::Guard;
    type Exchange = Exchange;
}

impl wit::GuestGuard for engine::Guard {
    fn list_names(policy: wit::Source) -> Result<Vec<String>, String> {
        engine::list_names(&policy.into())
    }

    fn load(policy: wit::Source, lists: Vec<wit::Source>) -> Result<wit::Guard, String> {
        let lists: Vec<_> = lists.into_iter().map(Into::into).collect();
        Self::load(&policy.into(), &lists).map(wit::Guard::new)
    }

    fn describe(&self) -> String {
        self.describe()
    }

    fn check_services(&self, services: Vec<String>) -> Result<(), String> {
        self.check_services(&services)
    }

    fn route(&self, method: String, path: String) -> wit::Route {
        match self.route(&method, &path) {
            engine::Route::Inspect(dialect) => wit::Route::Inspect(dialect.into()),
            engine::Route::Pass => wit::Route::Pass,
            engine::Route::Refuse(reply) => wit::Route::Refuse(reply.into()),
        }
    }

    fn begin(&self, context: wit::Context) -> wit::Exchange {
        let wit::Context { dialect, request_id, principal, services, live, explain } = context;
        let context =
            engine::Context { dialect: dialect.into(), request_id, principal, services, live, explain };
        wit::Exchange::new(Exchange(RefCell::new(self.begin(context))))
    }
}

/// A component with no imports can't be re-entered, so the cell is always free.
struct Exchange(RefCell<engine::Exchange>);

impl wit::GuestExchange for Exchange {
    fn pre_call(&self, request: String) -> wit::Step {
        self.0.borrow_mut().pre_call(request).into()
    }

    fn post_call(&self, response: String) -> wit::Step {
        self.0.borrow_mut().post_call(response).into()
    }

    fn post_call_chunk(&self, chunk: String, last: bool) -> wit::Step {
        self.0.borrow_mut().post_call_chunk(&chunk, last).into()
    }

    fn replay(&self, conversation: String) -> wit::Step {
        self.0.borrow_mut().replay(conversation).into()
    }

    fn resume(&self, answers: Vec<wit::Answer>) -> wit::Step {
        let convert =
            |wit::Answer { id, status, body, elapsed_ms }| engine::Answer { id, status, body, elapsed_ms };
        self.0.borrow_mut().resume(&answers.into_iter().map(convert).collect::<Vec<_>>()).into()
    }

    fn abort(&self, status: u16, cause: String, mid_stream: bool) -> wit::Step {
        self.0.borrow_mut().abort(status, &cause, mid_stream).into()
    }

    fn keep_alive(&self) -> String {
        self.0.borrow().keep_alive().to_owned()
    }
}

macro_rules! same_cases {
    ($from:ty => $to:ty: $($case:ident),*) => {
        impl From<$from> for $to {
            fn from(value: $from) -> Self {
                match value { $(<$from>::$case => Self::$case),* }
            }
        }
    };
}

same_cases!(wit::Dialect => engine::Dialect: OpenaiChat, OpenaiResponses, Anthropic, Gemini, Mcp, Event);
same_cases!(engine::Dialect => wit::Dialect: OpenaiChat, OpenaiResponses, Anthropic, Gemini, Mcp, Event);
same_cases!(engine::Outcome => wit::Outcome: Allow, Redact, Review, Deny, Error);

impl From<wit::Source> for engine::Source {
    fn from(wit::Source { name, text }: wit::Source) -> Self {
        Self { name, text }
    }
}

impl From<engine::Reply> for wit::Reply {
    fn from(engine::Reply { status, headers, body }: engine::Reply) -> Self {
        Self { status, headers, body }
    }
}

impl From<engine::Need> for wit::Need {
    fn from(engine::Need { id, service, path, body, delay_ms, timeout_ms }: engine::Need) -> Self {
        Self { id, service, path, body, delay_ms, timeout_ms }
    }
}

impl From<engine::Step> for wit::Step {
    fn from(engine::Step { emit, next }: engine::Step) -> Self {
        let next = match next {
            engine::Next::More => wit::Next::More,
            engine::Next::Wait(needs) => wit::Next::Wait(needs.into_iter().map(Into::into).collect()),
            engine::Next::Done(engine::Verdict { outcome, action, report }) => {
                let action = match action {
                    engine::Action::Forward => wit::Action::Forward,
                    engine::Action::Replace(body) => wit::Action::Replace(body),
                    engine::Action::Respond(reply) => wit::Action::Respond(reply.into()),
                };
                wit::Next::Done(wit::Verdict { outcome: outcome.into(), action, report })
            }
        };
        Self { emit, next }
    }
}
