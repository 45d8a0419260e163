//! One request and its response.

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, anyhow};
use serde_json::json;
use wasmtime::Store;
use wasmtime::component::ResourceAny;

use crate::bindings::exports::toolrail::guard::hooks::GuestExchange;
use crate::pool::{Memory, Pool, Slot};
use crate::{Action, Answer, Context, Limits, Need, Next, Outcome, Reply, Step, Verdict};

/// A status that SDKs don't retry: the same body would fail the same way.
const FAILED: u16 = 400;

struct Handle {
    slot: Arc<Slot>,
    exchange: ResourceAny,
}

impl Handle {
    fn open(pool: &Pool, context: &Context) -> Result<Self> {
        let slot = pool.take()?;
        let exchange = slot.call(Limits::default().deadline, |hooks, store| {
            hooks.guard().call_begin(store, slot.guard, context)
        })?;
        Ok(Self { slot, exchange })
    }

    fn call<T>(
        &self,
        deadline: Duration,
        call: impl FnOnce(GuestExchange<'_>, &mut Store<Memory>, ResourceAny) -> wasmtime::Result<T>,
    ) -> Result<T> {
        self.slot.call(deadline, |hooks, store| call(hooks.exchange(), store, self.exchange))
    }
}

impl Drop for Handle {
    fn drop(&mut self) {
        // If this fails, the whole instance has gone.
        let _ = self.call(Limits::default().deadline, |_, store, exchange| exchange.resource_drop(store));
    }
}

/// No method fails: whatever goes wrong is a [`Verdict`] with [`Outcome::Error`] that passes nothing on.
pub struct Exchange {
    pool: Arc<Pool>,
    context: Context,
    handle: Result<Handle>,
    is_streaming: bool,
}

impl Exchange {
    pub(crate) fn new(pool: Arc<Pool>, context: Context) -> Self {
        Self { handle: Handle::open(&pool, &context), pool, context, is_streaming: false }
    }

    pub fn pre_call(&mut self, request: &str) -> Step {
        self.step(|guest, store, exchange| guest.call_pre_call(store, exchange, request))
    }

    /// A whole successful response: JSON, or the text of an event stream.
    pub fn post_call(&mut self, response: &str) -> Step {
        self.step(|guest, store, exchange| guest.call_post_call(store, exchange, response))
    }

    /// Send the step's `emit` on, never the chunk. The stream is over at [`Next::Done`].
    pub fn post_call_chunk(&mut self, chunk: &str, last: bool) -> Step {
        self.is_streaming = true;
        self.step(|guest, store, exchange| guest.call_post_call_chunk(store, exchange, chunk, last))
    }

    /// A recorded request, with each of its past calls checked as if it were new.
    pub fn replay(&mut self, conversation: &str) -> Step {
        self.step(|guest, store, exchange| guest.call_replay(store, exchange, conversation))
    }

    /// Goes on after [`Next::Wait`].
    pub fn resume(&mut self, answers: &[Answer]) -> Step {
        self.step(|guest, store, exchange| guest.call_resume(store, exchange, answers))
    }

    /// Ends the exchange with an error in the caller's dialect, for traffic that can't be handed over.
    pub fn abort(&mut self, status: u16, cause: &str, mid_stream: bool) -> Step {
        let abort = |handle: &Handle| {
            handle.call(Limits::default().deadline, |guest, store, exchange| {
                guest.call_abort(store, exchange, status, cause, mid_stream)
            })
        };
        // After a trap, a new instance words the error.
        let step = self.handle.as_ref().ok().and_then(|handle| abort(handle).ok());
        step.or_else(|| abort(&Handle::open(&self.pool, &self.context).ok()?).ok())
            .unwrap_or_else(|| self.unworded(status, cause))
    }

    /// What may be sent down a stream while it waits.
    pub fn keep_alive(&mut self) -> String {
        let ask = |handle: &Handle| {
            handle
                .call(Limits::default().deadline, |guest, store, exchange| {
                    guest.call_keep_alive(store, exchange)
                })
                .ok()
        };
        self.handle.as_ref().ok().and_then(ask).unwrap_or_default()
    }

    /// Takes an unstreamed step to its verdict, with `answer` serving each wait.
    pub fn finish(&mut self, mut step: Step, mut answer: impl FnMut(&[Need]) -> Vec<Answer>) -> Verdict {
        loop {
            step = match step.next {
                Next::Done(verdict) => return verdict,
                Next::Wait(needs) => self.resume(&answer(&needs)),
                Next::More => self.unworded(FAILED, "a stream has no verdict before its last chunk"),
            };
        }
    }

    /// The size of the guest memory that this exchange runs in.
    pub fn memory_bytes(&self) -> usize {
        self.handle.as_ref().map_or(0, |handle| handle.slot.memory_bytes())
    }

    fn step(
        &mut self,
        call: impl FnOnce(GuestExchange<'_>, &mut Store<Memory>, ResourceAny) -> wasmtime::Result<Step>,
    ) -> Step {
        let handle = self.handle.as_ref().map_err(|cause| anyhow!("{cause}"));
        handle
            .and_then(|handle| handle.call(self.pool.runtime.limits.deadline, call))
            .unwrap_or_else(|cause| self.abort(FAILED, &cause.to_string(), self.is_streaming))
    }

    /// For when no instance will run at all.
    fn unworded(&self, status: u16, cause: &str) -> Step {
        let message = format!("Toolrail stopped the exchange: {cause}");
        let headers = [("content-type", "application/json"), ("x-should-retry", "false")]
            .map(|(name, value)| (name.to_owned(), value.to_owned()));
        let reply = Reply {
            status,
            headers: headers.into(),
            body: json!({"error": {"code": "guard_error", "message": message}}).to_string(),
        };
        let report = json!({"id": self.context.request_id, "outcome": "error", "fields_scanned": 0, "skipped": [], "findings": [], "error": message});
        Step {
            emit: String::new(),
            next: Next::Done(Verdict {
                outcome: Outcome::Error,
                action: Action::Respond(reply),
                report: report.to_string(),
            }),
        }
    }
}
