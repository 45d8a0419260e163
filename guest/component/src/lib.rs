//! The engine behind `wit/toolrail.wit`. This file only converts between the two sets of types.

#![cfg(target_family = "wasm")]

#[expect(unsafe_code, reason = "the generated bindings implement the canonical ABI")]
mod bindings {
    use super::Component;

    wit_bindgen::generate!({ path: "../../wit", world: "toolrail" });
    export!(Component);
}

mod spare;

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use bindings::exports::toolrail::guard::hooks as wit;
use toolrail_engine as engine;

struct Component;

impl wit::Guest for Component {
    type Guard = Guard;
    type Exchange = Exchange;
    type SpareMemory = spare::SpareMemory;
}

#[derive(Clone)]
struct Guard(Rc<engine::Guard>);

thread_local! {
    static PREPARED: Cell<Option<Guard>> = const { Cell::new(None) };
}

impl wit::GuestGuard for Guard {
    fn list_names(policy: wit::Source) -> Result<Vec<String>, String> {
        engine::list_names(&policy.into())
    }

    fn load(policy: wit::Source, lists: Vec<wit::Source>) -> Result<wit::Guard, String> {
        engine::Guard::load(&policy.into(), &each_into(lists))
            .map(|guard| wit::Guard::new(Self(Rc::new(guard))))
    }

    fn set_machine(&self, machine: wit::Machine) -> Result<(), String> {
        let wit::Machine { workspaces, home, folder, own_files } = machine;
        self.0.set_machine(engine::Machine { workspaces, home, folder, own_files })
    }

    fn describe(&self) -> String {
        self.0.describe()
    }

    fn check_services(&self, services: Vec<String>) -> Result<(), String> {
        self.0.check_services(&services)
    }

    fn route(&self, method: String, path: String) -> wit::Route {
        match self.0.route(&method, &path) {
            engine::Route::Inspect(dialect) => wit::Route::Inspect(dialect.into()),
            engine::Route::Pass => wit::Route::Pass,
            engine::Route::Refuse(reply) => wit::Route::Refuse(reply.into()),
        }
    }

    fn begin(&self, context: wit::Context) -> wit::Exchange {
        let wit::Context { dialect, request_id, principal, claims, session, now_ms, services, live, explain } =
            context;
        let dialect = dialect.map(Into::into);
        let context = engine::Context {
            dialect,
            request_id,
            principal,
            claims,
            session,
            now_ms,
            services,
            live,
            explain,
            machine: Default::default(),
        };
        wit::Exchange::new(Exchange(RefCell::new(self.0.begin(context))))
    }

    fn take_new_scans(&self) -> Vec<u8> {
        self.0.take_new_scans()
    }

    fn add_scans(&self, batches: Vec<Vec<u8>>) {
        self.0.add_scans(&batches);
    }

    fn prepare(&self) {
        self.0.rehearse();
        PREPARED.set(Some(self.clone()));
    }

    fn prepared() -> Option<wit::Guard> {
        PREPARED.take().map(wit::Guard::new)
    }

    fn take_spare_memory(&self) -> wit::SpareMemory {
        self.0.forget_scans();
        wit::SpareMemory::new(spare::SpareMemory::take())
    }
}

/// A component with no imports can't be re-entered, so the cell is always free.
struct Exchange(RefCell<engine::Exchange>);

impl wit::GuestExchange for Exchange {
    fn request_head(&self, method: String, target: String, headers: Vec<wit::Header>) -> wit::Plan {
        self.0.borrow_mut().request_head(&method, &target, &headers).into()
    }

    fn response_head(&self, status: u16, headers: Vec<wit::Header>) -> wit::Plan {
        self.0.borrow_mut().response_head(status, &headers).into()
    }

    fn mcp_calls(&self) -> wit::McpCalls {
        let engine::McpCalls { runs_a_tool, keys, cancels, cancels_retries } = self.0.borrow().mcp_calls();
        wit::McpCalls { runs_a_tool, keys: each_into(keys), cancels: each_into(cancels), cancels_retries }
    }

    fn close(&self) -> wit::Verdict {
        self.0.borrow_mut().close().into()
    }

    fn pre_call(&self, request: Vec<u8>) -> wit::Step {
        self.0.borrow_mut().pre_call(request).into()
    }

    fn post_call(&self, response: Vec<u8>) -> wit::Step {
        self.0.borrow_mut().post_call(response).into()
    }

    fn post_call_chunk(&self, chunk: Vec<u8>, last: bool) -> wit::Step {
        self.0.borrow_mut().post_call_chunk(chunk, last).into()
    }

    fn replay(&self, conversation: Vec<u8>) -> wit::Step {
        self.0.borrow_mut().replay(conversation).into()
    }

    fn resume(&self, answers: Vec<wit::Answer>) -> wit::Step {
        let convert =
            |wit::Answer { id, status, body, elapsed_ms }| engine::Answer { id, status, body, elapsed_ms };
        self.0.borrow_mut().resume(answers.into_iter().map(convert).collect()).into()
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

same_cases!(wit::Dialect => engine::Dialect: OpenaiChat, OpenaiResponses, Anthropic, Gemini, GeminiInteractions, Mcp, Event);
same_cases!(engine::Dialect => wit::Dialect: OpenaiChat, OpenaiResponses, Anthropic, Gemini, GeminiInteractions, Mcp, Event);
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
    fn from(need: engine::Need) -> Self {
        let engine::Need { id, service, path, body, delay_ms, timeout_ms, max_answer_bytes } = need;
        Self { id, service, path, body, delay_ms, timeout_ms, max_answer_bytes }
    }
}

impl From<engine::HeaderEdit> for wit::HeaderEdit {
    fn from(edit: engine::HeaderEdit) -> Self {
        match edit {
            engine::HeaderEdit::Set(name, value) => Self::Set((name, value)),
            engine::HeaderEdit::Remove(name) => Self::Remove(name),
        }
    }
}

impl From<engine::Verdict> for wit::Verdict {
    fn from(engine::Verdict { outcome, action, headers, report }: engine::Verdict) -> Self {
        let action = match action {
            engine::Action::Forward => wit::Action::Forward,
            engine::Action::Replace(body) => wit::Action::Replace(body),
            engine::Action::Respond(reply) => wit::Action::Respond(reply.into()),
        };
        Self { outcome: outcome.into(), action, headers: each_into(headers), report }
    }
}

impl From<engine::Plan> for wit::Plan {
    fn from(engine::Plan { dialect, headers, body }: engine::Plan) -> Self {
        let body = match body {
            engine::Handling::Pass => wit::Handling::Pass,
            engine::Handling::Collect => wit::Handling::Collect,
            engine::Handling::Stream => wit::Handling::Stream,
            engine::Handling::Done(verdict) => wit::Handling::Done(verdict.into()),
        };
        Self { dialect: dialect.map(Into::into), headers: each_into(headers), body }
    }
}

impl From<engine::Step> for wit::Step {
    fn from(engine::Step { emit, next }: engine::Step) -> Self {
        let next = match next {
            engine::Next::More => wit::Next::More,
            engine::Next::Wait(needs) => wit::Next::Wait(each_into(needs)),
            engine::Next::Done(verdict) => wit::Next::Done(verdict.into()),
        };
        Self { emit, next }
    }
}

fn each_into<From: Into<To>, To>(items: Vec<From>) -> Vec<To> {
    items.into_iter().map(Into::into).collect()
}
