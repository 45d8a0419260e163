//! Takes each message through the guard, in both directions.
//!
//! Messages keep their order. Only a call that waits for a judge or a person steps aside, so that the others, and
//! its own cancellation, can pass it.

use std::collections::HashMap;
use std::pin::pin;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use tokio::io::{Stdin, Stdout};
use tokio::process::{ChildStdin, ChildStdout};
use tokio::sync::oneshot;
use toolrail::{Action, Context, Dialect, Exchange, Next, Outcome, Reloading, Step, Verdict};

use super::lines::{LineReader, LineWriter};
use super::message::{Message, reason_in, refusal};
use super::policy::Loaded;
use crate::report::Report;
use crate::state::{self, Audit};
use crate::terminal;

/// These answer at once.
const LOCAL_SERVICES: [&str; 2] = ["store", "pins"];

/// An exchange, and the policy that was in force when it began.
struct Check {
    exchange: Exchange,
    policy: Arc<Loaded>,
}

impl Check {
    async fn finish(&mut self, step: Step) -> Verdict {
        self.policy.services.finish(&mut self.exchange, step).await
    }
}

/// A request of the client's that the server has yet to answer.
struct Open {
    check: Check,
    method: Option<String>,
    tool: Option<String>,
}

#[derive(Default)]
struct Requests {
    open: HashMap<String, Open>,
    /// The calls that wait for a decision. Dropping a sender ends that wait.
    held: HashMap<String, oneshot::Sender<()>>,
}

pub struct Relay {
    policy: Arc<Reloading<Loaded>>,
    audit: Audit,
    session: String,
    client: LineWriter<Stdout>,
    server: LineWriter<ChildStdin>,
    requests: Mutex<Requests>,
}

impl Relay {
    pub fn new(policy: Arc<Reloading<Loaded>>, audit: Audit, session: String, server: ChildStdin) -> Self {
        let (client, server) = (LineWriter::new(tokio::io::stdout()), LineWriter::new(server));
        Self { policy, audit, session, client, server, requests: Mutex::default() }
    }

    fn requests(&self) -> MutexGuard<'_, Requests> {
        self.requests.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn begin(&self) -> Check {
        let policy = self.policy.current();
        let exchange = policy.guard.begin(Context {
            principal: Some(state::principal()),
            session: Some(self.session.clone()),
            services: policy.services.names(),
            ..Context::new(Dialect::Mcp, uuid::Uuid::new_v4().to_string())
        });
        Check { exchange, policy }
    }

    async fn to_client(&self, line: &[u8]) {
        // With the client gone, the server has nothing more to do.
        if self.client.write(line).await.is_err() {
            self.server.close().await;
        }
    }

    async fn to_server(&self, line: &[u8]) {
        if let Err(error) = self.server.write(line).await {
            terminal::error(&format!("can't write to the server: {error}"));
        }
    }

    /// What to pass on, or why not. A call is in the audit log before it runs.
    fn outcome(
        &self,
        check: &Check,
        verdict: Verdict,
        bytes: Vec<u8>,
        method: &Option<String>,
        tool: &Option<String>,
    ) -> Result<Vec<u8>, String> {
        let findings = Report::parse(&verdict.report).map(|report| report.findings).unwrap_or_default();
        if tool.is_some() || verdict.outcome != Outcome::Allow || !findings.is_empty() {
            let written = self.audit.write(&check.policy.guard, &verdict.report, |line| {
                line.set("method", method).set("tool", tool)
            });
            written.map_err(|error| format!("Toolrail stopped the exchange: {error}"))?;
        }
        // A hidden tool is simply not there, so nothing else would tell the user of it.
        for finding in findings.iter().filter(|finding| finding.rule == "pin" && finding.action == "redact") {
            terminal::note(&format!("Toolrail hid `{}`: {}.", finding.tool, finding.message));
        }
        match verdict.action {
            Action::Forward => Ok(bytes),
            Action::Replace(edited) => Ok(edited.into_bytes()),
            Action::Respond(reply) => Err(reason_in(&reply.body)),
        }
    }

    pub async fn read_client(self: Arc<Self>, input: Stdin) {
        let mut lines = LineReader::new(input, self.policy.current().guard.max_body_bytes());
        while let Some(line) = lines.next().await {
            for message in Message::all_in(line) {
                self.take_from_client(message).await;
            }
        }
        // A call must not run on an approval that comes after its client has left.
        self.requests().held.clear();
        self.server.close().await;
    }

    async fn take_from_client(self: &Arc<Self>, message: Message) {
        if let Some(id) = &message.cancels {
            let mut requests = self.requests();
            // An answer that still comes is checked as any message that nobody asked for.
            requests.open.remove(id);
            if requests.held.remove(id).is_some() {
                return;
            }
        }
        let mut check = self.begin();
        let mut step = check.exchange.pre_call(&message.bytes);
        while let Next::Wait(needs) = &step.next
            && needs.iter().all(|need| LOCAL_SERVICES.contains(&need.service.as_str()))
        {
            step = check.exchange.resume(&check.policy.services.answer(needs).await);
        }
        match message.awaited_id().filter(|_| matches!(step.next, Next::Wait(_))) {
            Some(id) => {
                let (sender, cancelled) = oneshot::channel();
                self.requests().held.insert(id.clone(), sender);
                tokio::spawn(Arc::clone(self).hold(message, check, step, cancelled));
            }
            None => {
                let verdict = check.finish(step).await;
                self.pass_to_server(message, check, verdict).await;
            }
        }
    }

    async fn hold(
        self: Arc<Self>,
        message: Message,
        mut check: Check,
        step: Step,
        cancelled: oneshot::Receiver<()>,
    ) {
        let verdict = tokio::select! {
            biased;
            _ = cancelled => None,
            verdict = check.finish(step) => Some(verdict),
        };
        let is_awaited =
            |_: &Verdict| message.id.as_ref().is_some_and(|id| self.requests().held.remove(id).is_some());
        match verdict.filter(is_awaited) {
            Some(verdict) => self.pass_to_server(message, check, verdict).await,
            None => {
                // A cancelled request gets no answer. This gives it its line in the audit log.
                let step = check.exchange.abort(400, "the client cancelled the call", false);
                let verdict = check.exchange.finish(step, |_| Vec::new());
                let _ = self.outcome(&check, verdict, Vec::new(), &message.method, &message.tool);
            }
        }
    }

    async fn pass_to_server(&self, mut message: Message, check: Check, verdict: Verdict) {
        let passed =
            self.outcome(&check, verdict, std::mem::take(&mut message.bytes), &message.method, &message.tool);
        match (passed, message.awaited_id()) {
            (Ok(line), id) => {
                let open = Open { check, method: message.method.clone(), tool: message.tool.clone() };
                self.requests().open.extend(id.map(|id| (id.clone(), open)));
                self.to_server(&line).await;
            }
            (Err(reason), Some(id)) => {
                self.to_client(&refusal(Some(id), message.tool.is_some(), &reason)).await
            }
            // It is the server that waits for this answer.
            (Err(reason), None) if message.id.is_some() => {
                self.to_server(&refusal(message.id.as_ref(), false, &reason)).await
            }
            (Err(reason), None) if message.method.is_some() => terminal::error(&reason),
            (Err(reason), None) => self.to_client(&refusal(None, false, &reason)).await,
        }
    }

    /// It ends with the server's output. Once `patience` is over, it takes only the lines that are already there.
    pub async fn read_server(self: Arc<Self>, output: ChildStdout, patience: impl Future<Output = ()>) {
        let (mut lines, mut patience) =
            (LineReader::new(output, self.policy.current().guard.max_body_bytes()), pin!(patience));
        loop {
            let line = tokio::select! {
                biased;
                line = lines.next() => line,
                () = &mut patience => None,
            };
            let Some(line) = line else { return };
            for message in Message::all_in(line) {
                self.take_from_server(message).await;
            }
        }
    }

    async fn take_from_server(self: &Arc<Self>, mut message: Message) {
        let is_unread = message.id.is_none() && message.method.is_none();
        if let Some(text) = message.as_noise() {
            // Servers log to their output by mistake, and a client could show that to its model.
            return terminal::note(&text);
        }
        let open = message.answered_id().and_then(|id| self.requests().open.remove(id));
        let Open { mut check, method, tool } = match open {
            Some(open) => open,
            None => {
                // An empty request opens the session, as it does for a stream over HTTP.
                let mut check = self.begin();
                let step = check.exchange.pre_call([]);
                check.finish(step).await;
                Open { check, method: message.method.clone(), tool: None }
            }
        };
        let step = check.exchange.post_call(&message.bytes);
        let verdict = check.finish(step).await;
        match self.outcome(&check, verdict, std::mem::take(&mut message.bytes), &method, &tool) {
            Ok(line) => self.to_client(&line).await,
            Err(reason) if message.awaited_id().is_some() => {
                // The server may be busy writing, and read nothing until this task has taken that.
                let (relay, answer) = (Arc::clone(self), refusal(message.id.as_ref(), false, &reason));
                tokio::spawn(async move { relay.to_server(&answer).await });
            }
            Err(reason) if message.id.is_some() => {
                self.to_client(&refusal(message.id.as_ref(), tool.is_some(), &reason)).await
            }
            Err(reason) if is_unread => self.refuse_open_requests(&reason).await,
            Err(reason) => terminal::error(&reason),
        }
    }

    /// An answer that can't be read may be that of any open request, which would otherwise wait for ever.
    async fn refuse_open_requests(&self, reason: &str) {
        terminal::error(reason);
        let open = std::mem::take(&mut self.requests().open);
        for (id, request) in open {
            self.to_client(&refusal(Some(&id), request.tool.is_some(), reason)).await;
        }
    }
}
