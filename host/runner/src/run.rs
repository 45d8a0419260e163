//! Puts records through the guard: one at a time, or whole files on every core.

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::mpsc::sync_channel;
use std::thread;

use anyhow::{Result, anyhow};
use indicatif::{ProgressBar, ProgressStyle};
use serde_json::json;
use toolrail::{Action, Answer, Context, Dialect, Exchange, Guard, Need, Step, Store};
use toolrail_json::{Json, parse, quote};
use toolrail_recordings::{Body, Caller, Entry, Record};

use crate::turn::{Turn, Turns};

pub const STORE: &str = "store";

/// Entries go to a thread in batches of about this size.
const BATCH_BYTES: usize = 128 << 10;
/// What an entry costs besides its text.
const ENTRY_BYTES: usize = 512;

/// The services of a replay, other than the store.
pub trait Answers: Sync {
    fn names(&self) -> Vec<String>;
    fn answer(&self, needs: &[Need]) -> Vec<Answer>;

    /// An error if an answer could not be saved or found.
    fn finish(&self) -> Result<()>;
}

pub struct Runner<'a> {
    pub guard: &'a Guard,
    pub answers: Option<&'a dyn Answers>,
    pub explain: bool,
    /// In memory and empty at first, or else read-only, so that no run changes live sessions or limits.
    pub store: Store,
}

pub struct Checked {
    /// JSON, with the record's own id.
    pub report: String,
    request: Option<Action>,
    response: Option<Action>,
}

pub fn dialect(recorded: toolrail_recordings::Dialect) -> Dialect {
    use toolrail_recordings::Dialect as Recorded;
    match recorded {
        Recorded::OpenaiChat => Dialect::OpenaiChat,
        Recorded::OpenaiResponses => Dialect::OpenaiResponses,
        Recorded::Anthropic => Dialect::Anthropic,
        Recorded::Gemini => Dialect::Gemini,
        Recorded::GeminiInteractions => Dialect::GeminiInteractions,
        Recorded::Mcp => Dialect::Mcp,
        Recorded::Event => Dialect::Event,
    }
}

impl<'a> Runner<'a> {
    /// With no services but the store: what needs one is reported as `review`.
    pub fn offline(guard: &'a Guard) -> Self {
        Self { guard, answers: None, explain: false, store: Store::memory() }
    }

    fn answer(&self, needs: &[Need], turn: Turn<'_>) -> Vec<Answer> {
        let (for_store, others): (Vec<_>, Vec<_>) = needs.iter().partition(|need| need.service == STORE);
        let mut answers = Vec::new();
        for need in for_store {
            turn.wait();
            let (status, body) = match self.store.answer(&need.path, &need.body) {
                Ok(body) => (200, body),
                Err(error) => (error.status(), json!({"error": error.to_string()}).to_string()),
            };
            answers.push(Answer { id: need.id, status: Some(status), body, elapsed_ms: 0 });
        }
        if let Some(services) = self.answers.filter(|_| !others.is_empty()) {
            answers.extend(services.answer(&others.into_iter().cloned().collect::<Vec<_>>()));
        }
        answers
    }

    /// Other loggers write other things under `time`, so that is an error only where a verdict could depend on it.
    fn time_of(&self, record: &Record) -> Result<Option<u64>, &'static str> {
        let Some(time) = &record.caller.time else { return Ok(None) };
        let policy = self.guard.description();
        match time.trim().parse::<jiff::Timestamp>() {
            Ok(time) => Ok(Some(time.as_millisecond().try_into().unwrap_or_default())),
            Err(_) if policy["has_limits"] == true || self.guard.reads("now") => {
                Err("`time` must be written as in RFC 3339, such as 2027-01-04T09:00:00+08:00")
            }
            Err(_) => Ok(None),
        }
    }

    /// For a record that has this runner to itself.
    pub fn check(&self, record: &Record) -> Checked {
        self.check_in_turn(record, Turn::ALONE)
    }

    /// For one record of many, which must find in the store what the earlier ones left there.
    pub fn check_in_turn(&self, record: &Record, turn: Turn<'_>) -> Checked {
        let (body, now_ms) = match (&record.body, self.time_of(record)) {
            (Ok(body), Ok(now_ms)) => (body, now_ms),
            (Err(cause), _) => return Checked::failed(record, cause),
            (_, Err(cause)) => return Checked::failed(record, cause),
        };
        let id = parse(&record.id).unwrap_or_default();
        let (spoken, request, response) = match body {
            Body::Conversation { dialect: spoken, request } => (dialect(*spoken), request, None),
            Body::Exchange { dialect: spoken, request, response } => {
                (dialect(*spoken), request, response.as_ref())
            }
            Body::Event(event) => (Dialect::Event, event, None),
        };
        let mut services = self.answers.map(Answers::names).unwrap_or_default();
        services.push(STORE.to_owned());
        let Caller { principal, claims, session, .. } = record.caller.clone();
        let mut context = Context {
            principal,
            claims,
            session,
            services,
            live: false,
            explain: self.explain,
            ..Context::new(spoken, id.text())
        };
        context.now_ms = now_ms.unwrap_or(context.now_ms);
        let mut exchange = self.guard.begin(context);
        let finish =
            |exchange: &mut Exchange, step: Step| exchange.finish(step, |needs| self.answer(needs, turn));
        let step = if matches!(body, Body::Conversation { .. }) {
            exchange.replay(request)
        } else {
            exchange.pre_call(request)
        };
        let first = finish(&mut exchange, step);
        let second = response.filter(|_| !matches!(first.action, Action::Respond(_))).map(|response| {
            let step = exchange.post_call(response);
            finish(&mut exchange, step)
        });
        let (report, response) =
            second.map_or((first.report, None), |verdict| (verdict.report, Some(verdict.action)));
        let report = if record.id.starts_with('"') { report } else { with(&report, &[("id", &record.id)]) };
        Checked { report, request: Some(first.action), response }
    }
}

/// A JSON object with some members set, on one line.
pub fn with(object: &str, members: &[(&str, &str)]) -> String {
    let mut patch = parse(object).unwrap_or_default().patch();
    for (name, json) in members.iter().filter(|(_, json)| !json.is_empty()) {
        patch = patch.set(name, Json::from_raw((*json).to_owned()));
    }
    patch.into_string().replace(['\n', '\r'], " ")
}

/// A body as a member of a record: itself if it is JSON, else a string.
fn embedded(body: &str) -> String {
    parse(body).map_or_else(|_| quote(body), |value| value.raw().to_owned())
}

impl Checked {
    fn failed(record: &Record, cause: &str) -> Self {
        let report = json!({"id": null, "outcome": "error", "fields_scanned": 0, "skipped": [], "findings": [], "error": cause});
        Self { report: with(&report.to_string(), &[("id", &record.id)]), request: None, response: None }
    }

    /// The response as the client would have got it, if the guard edited it.
    pub fn edited_response(&self) -> Option<&str> {
        if let Some(Action::Replace(body)) = &self.response { Some(body) } else { None }
    }

    /// What would have been passed on, as members of the report.
    pub fn emitted(&self, record: &Record) -> Vec<(&'static str, String)> {
        fn passed<'t>(action: Option<&'t Action>, original: &'t str) -> Option<&'t str> {
            match action? {
                Action::Forward => Some(original),
                Action::Replace(body) => Some(body),
                Action::Respond(_) => None,
            }
        }
        let member = |body: &str, name: &'static str| {
            Some((name, parse(body).and_then(|body| body.get(name)).ok()?.raw().to_owned()))
        };
        match &record.body {
            Ok(Body::Conversation { request, .. }) => {
                let body = passed(self.request.as_ref(), request).unwrap_or_default();
                ["messages", "contents", "input", "tools"]
                    .into_iter()
                    .filter_map(|name| member(body, name))
                    .collect()
            }
            Ok(Body::Exchange { request, response, .. }) => {
                let refusal = [&self.request, &self.response].into_iter().find_map(|action| match action {
                    Some(Action::Respond(reply)) => Some(reply.body.as_str()),
                    _ => None,
                });
                let response = refusal.or_else(|| passed(self.response.as_ref(), response.as_ref()?));
                let bodies = [("request", passed(self.request.as_ref(), request)), ("response", response)];
                bodies.into_iter().filter_map(|(name, body)| Some((name, embedded(body?)))).collect()
            }
            Ok(Body::Event(event)) => {
                let name = if member(event, "event").is_some_and(|(_, kind)| kind == "\"tool_call\"") {
                    "arguments"
                } else {
                    "content"
                };
                match &self.request {
                    Some(Action::Forward) => member(event, name).into_iter().collect(),
                    Some(Action::Replace(content)) => vec![(name, content.clone())],
                    _ => Vec::new(),
                }
            }
            Err(_) => Vec::new(),
        }
    }
}

pub fn all_cores() -> NonZeroUsize {
    thread::available_parallelism().unwrap_or(NonZeroUsize::MIN)
}

/// Streams the entries of `paths` through `work` on `jobs` threads, and hands the results to `take` in order.
pub fn each_entry<T: Send>(
    paths: &[PathBuf],
    jobs: NonZeroUsize,
    work: impl Fn(Entry, Turn<'_>) -> T + Sync,
    mut take: impl FnMut(T) -> Result<()>,
) -> Result<()> {
    let files = toolrail_recordings::files(paths).map_err(|cause| anyhow!(cause))?;
    let total = files.iter().filter_map(|file| file.metadata().ok()).map(|file| file.len()).sum();
    let bar = if total > 1 << 20 { ProgressBar::new(total) } else { ProgressBar::hidden() };
    bar.set_style(ProgressStyle::with_template("{wide_bar} {bytes}/{total_bytes} {eta}")?);
    let progress = Arc::new(AtomicU64::new(0));
    let mut entries = toolrail_recordings::entries(files, Arc::clone(&progress));
    let turns = &Turns::default();
    let result = thread::scope(|scope| {
        let start = |_| {
            let ((to_worker, batches), (to_writer, results), work) =
                (sync_channel::<(Turn<'_>, Vec<Entry>)>(2), sync_channel::<Vec<T>>(2), &work);
            scope.spawn(move || {
                batches
                    .into_iter()
                    .try_for_each(|(turn, batch)| {
                        to_writer.send(batch.into_iter().map(|entry| work(entry, turn)).collect())
                    })
                    .is_ok()
            });
            (to_worker, results)
        };
        let (workers, results): (Vec<_>, Vec<_>) = (0..jobs.get()).map(start).unzip();
        scope.spawn(move || {
            workers.iter().cycle().enumerate().try_for_each(|(index, worker)| {
                let (mut batch, mut bytes) = (Vec::new(), 0);
                while let Some(entry) = (bytes < BATCH_BYTES).then(|| entries.next()).flatten() {
                    bytes += entry.bytes() + ENTRY_BYTES;
                    batch.push(entry);
                }
                if batch.is_empty() { None } else { worker.send((turns.of_batch(index), batch)).ok() }
            })
        });
        // Batches were dealt out in turn, so taking them in turn keeps their order.
        let result = results.iter().cycle().map_while(|worker| worker.recv().ok()).try_for_each(|batch| {
            turns.finish_batch();
            bar.set_position(progress.load(Ordering::Relaxed));
            bar.suspend(|| batch.into_iter().try_for_each(&mut take))
        });
        turns.release_all();
        result
    });
    bar.finish_and_clear();
    result
}
