//! The guest takes text, so bytes are decoded here. What can't be handed over ends the exchange.

use toolrail::{Action, Answer, Context, Exchange, Guard, Next, Step};

const MAX_BODY_BYTES: usize = 32 << 20;

pub struct ByteExchange {
    text: Exchange,
    is_monitor: bool,
    /// The start of a character that the next chunk completes.
    tail: Vec<u8>,
}

impl ByteExchange {
    pub fn new(guard: &Guard, context: Context) -> Self {
        let is_monitor = guard.description()["mode"] == "monitor";
        Self { text: guard.begin(context), is_monitor, tail: Vec::new() }
    }

    pub fn pre_call(&mut self, request: &[u8]) -> Step {
        self.whole(request, Exchange::pre_call)
    }

    pub fn post_call(&mut self, response: &[u8]) -> Step {
        self.whole(response, Exchange::post_call)
    }

    pub fn post_call_chunk(&mut self, chunk: &[u8], last: bool) -> Step {
        if chunk.len() > MAX_BODY_BYTES {
            return self.abort(413, "a chunk of the stream is over the limit of 32 MiB", true);
        }
        let mut bytes = std::mem::take(&mut self.tail);
        bytes.extend_from_slice(chunk);
        if let Err(error) = str::from_utf8(&bytes) {
            if last || error.error_len().is_some() {
                return self.abort(400, "the stream is not valid UTF-8", true);
            }
            self.tail = bytes.split_off(error.valid_up_to());
        }
        self.text.post_call_chunk(&String::from_utf8_lossy(&bytes), last)
    }

    pub fn resume(&mut self, answers: &[Answer]) -> Step {
        self.text.resume(answers)
    }

    pub fn abort(&mut self, status: u16, cause: &str, mid_stream: bool) -> Step {
        let step = self.text.abort(status, cause, mid_stream);
        if mid_stream { step } else { self.monitored(step) }
    }

    pub fn keep_alive(&mut self) -> String {
        self.text.keep_alive()
    }

    fn whole(&mut self, body: &[u8], check: fn(&mut Exchange, &str) -> Step) -> Step {
        if body.len() > MAX_BODY_BYTES {
            return self.abort(413, "the body is over the limit of 32 MiB", false);
        }
        let Ok(text) = str::from_utf8(body) else {
            return self.abort(400, "the body is not valid UTF-8", false);
        };
        let step = check(&mut self.text, text);
        self.monitored(step)
    }

    /// Monitor mode changes nothing, even where the guest could not read the body.
    fn monitored(&self, mut step: Step) -> Step {
        if self.is_monitor
            && let Next::Done(verdict) = &mut step.next
        {
            verdict.action = Action::Forward;
        }
        step
    }
}
