//! One request and its response.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use anyhow::{Result, anyhow};
use serde_json::json;
use wasmtime::Store;
use wasmtime::component::ResourceAny;

use crate::bindings::exports::toolrail::guard::hooks::{self, GuestExchange};
use crate::instance::{Instance, Limiter, NoRoom};
use crate::pool::Pool;
use crate::shared_scans::SMALLEST_REQUEST_BYTES;
use crate::{
    Action, Answer, Context, Handling, Header, Limits, McpCalls, Need, Next, Outcome, Plan, Reply, Verdict,
};

/// A status that SDKs don't retry: the same body would fail the same way.
const FAILED: u16 = 400;
const UNAVAILABLE: u16 = 503;

/// One call of a method of the guest's exchange.
trait Call<T>: FnOnce(GuestExchange<'_>, &mut Store<Limiter>, ResourceAny) -> wasmtime::Result<T> {}
impl<T, F: FnOnce(GuestExchange<'_>, &mut Store<Limiter>, ResourceAny) -> wasmtime::Result<T>> Call<T> for F {}

/// The guest's exchange, in an instance of its own.
struct Handle {
    instance: Instance,
    exchange: ResourceAny,
}

impl Handle {
    fn open(pool: &Pool, context: &Context) -> Result<Self> {
        let mut instance = pool.take()?;
        let exchange = instance.call(Limits::default().deadline, |hooks, store, guard| {
            hooks.guard().call_begin(store, guard, context)
        })?;
        Ok(Self { instance, exchange })
    }
}

fn status_of(cause: &anyhow::Error) -> u16 {
    if cause.is::<NoRoom>() { UNAVAILABLE } else { FAILED }
}

/// What to do next. `emit` is what to send on now, in a stream.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Step<Emit = String> {
    pub emit: Emit,
    pub next: Next,
}

impl From<hooks::Step> for Step {
    /// The guest emits text, unless it was given other bytes to pass on.
    fn from(hooks::Step { emit, next }: hooks::Step) -> Self {
        Self { emit: String::from_utf8(emit).unwrap_or_default(), next }
    }
}

/// No method fails: whatever goes wrong is a [`Verdict`] with [`Outcome::Error`].
pub struct Exchange {
    pool: Arc<Pool>,
    context: Context,
    max_body_bytes: usize,
    /// After a trap, the instance is gone and this holds the cause. It is text, since making an error may capture a
    /// backtrace, which is slow and takes a lock that a forked process could inherit.
    handle: Mutex<Result<Handle, String>>,
    is_streaming: bool,
}

impl Drop for Exchange {
    fn drop(&mut self) {
        let _ = self.call_briefly(|_, store, exchange| exchange.resource_drop(store));
        if let Ok(Handle { instance, .. }) = std::mem::replace(&mut *self.handle(), Err(String::new())) {
            self.pool.give_back(instance);
        }
    }
}

impl Exchange {
    pub(crate) fn new(pool: Arc<Pool>, context: Context, max_body_bytes: usize) -> Self {
        let handle = Mutex::new(Handle::open(&pool, &context).map_err(|cause| cause.to_string()));
        Self { handle, pool, context, max_body_bytes, is_streaming: false }
    }

    /// For a proxy: what to do with a request. `target` is its path and query.
    pub fn request_head(&mut self, method: &str, target: &str, headers: &[Header]) -> Plan {
        let plan = self
            .plan(|guest, store, exchange| guest.call_request_head(store, exchange, method, target, headers));
        self.context.dialect = plan.dialect;
        plan
    }

    /// For a proxy: what to do with the upstream's response.
    pub fn response_head(&mut self, status: u16, headers: &[Header]) -> Plan {
        self.plan(|guest, store, exchange| guest.call_response_head(store, exchange, status, headers))
    }

    pub fn pre_call(&mut self, request: impl AsRef<[u8]>) -> Step {
        let request = self.bounded(request.as_ref());
        let checked = self.sharing_scans(request.len(), |guest, store, exchange| {
            guest.call_pre_call(store, exchange, request)
        });
        self.step_or_abort(checked)
    }

    /// A whole response: JSON, or the text of an event stream.
    pub fn post_call(&mut self, response: impl AsRef<[u8]>) -> Step {
        let response = self.bounded(response.as_ref());
        self.step(|guest, store, exchange| guest.call_post_call(store, exchange, response))
    }

    /// Send the step's `emit` on, never the chunk. The stream is over at [`Next::Done`].
    pub fn post_call_chunk(&mut self, chunk: &str, last: bool) -> Step {
        let Step { emit, next } = self.post_call_bytes(chunk.as_bytes(), last);
        hooks::Step { emit, next }.into()
    }

    /// As [`Self::post_call_chunk`], for a chunk that may end inside a character.
    pub fn post_call_bytes(&mut self, chunk: &[u8], last: bool) -> Step<Vec<u8>> {
        self.is_streaming = true;
        let push = |exchange: &Self| {
            exchange.call(|guest, store, exchange| guest.call_post_call_chunk(store, exchange, chunk, last))
        };
        let hooks::Step { emit, next } = push(self).unwrap_or_else(|cause| {
            let aborted = self.abort(status_of(&cause), &cause.to_string(), true);
            // The new instance has ended the stream, unless it is in monitor mode and passes the chunk on.
            let again = push(self).unwrap_or(hooks::Step { emit: Vec::new(), next: aborted.next });
            hooks::Step { emit: [aborted.emit.into_bytes(), again.emit].concat(), next: again.next }
        });
        Step { emit, next }
    }

    /// A recorded request, with each of its past calls checked as if it were new.
    pub fn replay(&mut self, conversation: impl AsRef<[u8]>) -> Step {
        let conversation = self.bounded(conversation.as_ref());
        self.step(|guest, store, exchange| guest.call_replay(store, exchange, conversation))
    }

    /// Goes on after [`Next::Wait`].
    pub fn resume(&mut self, answers: &[Answer]) -> Step {
        self.step(|guest, store, exchange| guest.call_resume(store, exchange, answers))
    }

    /// Ends the check with an error in the caller's dialect, for a cause that only the host can see.
    pub fn abort(&mut self, status: u16, cause: &str, mid_stream: bool) -> Step {
        let abort = |exchange: &Self| {
            exchange.call_briefly(|guest, store, exchange| {
                guest.call_abort(store, exchange, status, cause, mid_stream)
            })
        };
        if let Ok(step) = abort(self) {
            return step.into();
        }
        // After a trap, a new instance words the error.
        *self.handle() = Handle::open(&self.pool, &self.context).map_err(|cause| cause.to_string());
        match abort(self) {
            Ok(step) => step.into(),
            Err(_) => Step { emit: String::new(), next: Next::Done(self.unworded(status, cause)) },
        }
    }

    /// The last word on an exchange whose client has left.
    pub fn close(&mut self) -> Verdict {
        let closed = self.call_briefly(|guest, store, exchange| guest.call_close(store, exchange));
        closed.unwrap_or_else(|cause| self.unworded(FAILED, &cause.to_string()))
    }

    /// Of the MCP request that [`Self::pre_call`] was given.
    pub fn mcp_calls(&self) -> McpCalls {
        let unknown =
            |_| McpCalls { runs_a_tool: true, keys: Vec::new(), cancels: Vec::new(), cancels_retries: false };
        self.call(|guest, store, exchange| guest.call_mcp_calls(store, exchange)).unwrap_or_else(unknown)
    }

    /// What may be sent down a stream while it waits.
    pub fn keep_alive(&mut self) -> String {
        self.call_briefly(|guest, store, exchange| guest.call_keep_alive(store, exchange)).unwrap_or_default()
    }

    /// Takes an unstreamed step to its verdict, with `answer` serving each wait.
    pub fn finish(&mut self, mut step: Step, mut answer: impl FnMut(&[Need]) -> Vec<Answer>) -> Verdict {
        loop {
            step = match step.next {
                Next::Done(verdict) => return verdict,
                Next::Wait(needs) => self.resume(&answer(&needs)),
                Next::More => return self.unworded(FAILED, "a stream has no verdict before its last chunk"),
            };
        }
    }

    /// The size of the guest memory that this exchange runs in.
    pub fn memory_bytes(&self) -> usize {
        self.handle().as_ref().map_or(0, |handle| handle.instance.memory_bytes())
    }

    /// Before a long wait: gives back the memory that the exchange can do without, and with it the recent scans.
    pub fn trim(&mut self) {
        // A failure is reported by the next step.
        let _ = self.with_handle(|handle| handle.instance.trim());
    }

    /// One byte too many tells the guest all that it needs, and more might not fit in its memory.
    fn bounded<'b>(&self, body: &'b [u8]) -> &'b [u8] {
        body.get(..=self.max_body_bytes).unwrap_or(body)
    }

    fn handle(&self) -> MutexGuard<'_, Result<Handle, String>> {
        self.handle.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn with_handle<T>(&self, work: impl FnOnce(&mut Handle) -> Result<T>) -> Result<T> {
        let mut handle = self.handle();
        let result = work(handle.as_mut().map_err(|cause| anyhow!("{cause}"))?);
        if let Err(cause) = &result {
            *handle = Err(cause.to_string());
        }
        result
    }

    fn call_within<T>(&self, deadline: Duration, call: impl Call<T>) -> Result<T> {
        self.with_handle(|Handle { instance, exchange }| {
            instance.call(deadline, |hooks, store, _| call(hooks.exchange(), store, *exchange))
        })
    }

    fn call<T>(&self, call: impl Call<T>) -> Result<T> {
        self.call_within(self.pool.runtime.limits.deadline, call)
    }

    /// For calls that read no body, and must work however short the user's deadline is.
    fn call_briefly<T>(&self, call: impl Call<T>) -> Result<T> {
        self.call_within(Limits::default().deadline, call)
    }

    /// Makes the call that checks a request. For a long one, the instance trades scans with the others.
    fn sharing_scans<T>(&self, request_bytes: usize, call: impl Call<T>) -> Result<T> {
        if request_bytes < SMALLEST_REQUEST_BYTES {
            return self.call(call);
        }
        self.with_handle(|handle| self.pool.catch_up(&mut handle.instance, request_bytes))?;
        let result = self.call(call)?;
        self.with_handle(|handle| self.pool.share_scans(&mut handle.instance))?;
        Ok(result)
    }

    fn step(&mut self, call: impl Call<hooks::Step>) -> Step {
        self.step_or_abort(self.call(call))
    }

    fn step_or_abort(&mut self, result: Result<hooks::Step>) -> Step {
        match result {
            Ok(step) => step.into(),
            Err(cause) => self.abort(status_of(&cause), &cause.to_string(), self.is_streaming),
        }
    }

    fn plan(&mut self, call: impl Call<Plan>) -> Plan {
        self.call_briefly(call).unwrap_or_else(|cause| {
            let step = self.abort(FAILED, &cause.to_string(), false);
            let body = Handling::Done(self.finish(step, |_| Vec::new()));
            Plan { dialect: self.context.dialect, headers: Vec::new(), body }
        })
    }

    /// For when no instance will run at all.
    fn unworded(&self, status: u16, cause: &str) -> Verdict {
        let message = format!("Toolrail stopped the exchange: {cause}");
        let headers = [("content-type", "application/json"), ("x-should-retry", "false")];
        let reply = Reply {
            status,
            headers: headers.map(|(name, value)| (name.to_owned(), value.to_owned())).into(),
            body: json!({"error": {"code": "guard_error", "message": message}}).to_string(),
        };
        let report = json!({
            "id": self.context.request_id, "outcome": "error", "fields_scanned": 0, "skipped": [], "findings": [],
            "error": message,
        });
        Verdict {
            outcome: Outcome::Error,
            action: Action::Respond(reply),
            headers: Vec::new(),
            report: report.to_string(),
        }
    }
}
