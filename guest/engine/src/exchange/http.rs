//! What the head of a request or a response decides.
//!
//! HTTP has many ways to get bytes past a proxy unread: a route that it doesn't know, a header that makes the
//! upstream run another one, compression, a redirect that the client follows on its own. Each is refused here,
//! so that no host has to know of it.

use toolrail_wire::{ARGUMENT_HEADERS, BYTE_HEADERS, Dialect, MAX_BODY_BYTES, REROUTING_HEADERS};

use super::failure::Failure;
use super::step::{Handling, Header, HeaderEdit, Plan};
use super::{Exchange, State};
use crate::facts::{Gap, clip};
use crate::policy::Policy;

/// What the check of a body must know of its head.
#[derive(Default)]
pub(super) struct Head {
    pub mcp_session: Option<String>,
    pub authorization: Option<String>,
    /// The headers in which MCP has copied arguments. They must not outlive an edit of the body.
    argument_copies: Vec<String>,
    has_length: bool,
}

impl Head {
    fn of(headers: &[Header]) -> Self {
        let first = |name| values(headers, name).find(|value| !value.is_empty()).map(str::to_owned);
        Self {
            mcp_session: first("mcp-session-id"),
            authorization: first("authorization"),
            argument_copies: names(headers).filter(|name| name.starts_with(ARGUMENT_HEADERS)).collect(),
            has_length: first("content-length").is_some(),
        }
    }

    /// With the old length, the upstream would read the surplus of a shorter body as a new request.
    pub fn edits_for(&self, new_body: &str) -> Vec<HeaderEdit> {
        let mut edits: Vec<_> = self.argument_copies.iter().cloned().map(HeaderEdit::Remove).collect();
        if self.has_length {
            edits.push(HeaderEdit::Set("content-length".to_owned(), new_body.len().to_string()));
        }
        edits
    }
}

fn names(headers: &[Header]) -> impl Iterator<Item = String> {
    headers.iter().map(|(name, _)| name.to_ascii_lowercase())
}

fn values<'h>(headers: &'h [Header], wanted: &'static str) -> impl Iterator<Item = &'h str> {
    headers.iter().filter(move |(name, _)| name.eq_ignore_ascii_case(wanted)).map(|(_, value)| value.trim())
}

/// Removes those of `unwanted` that are there.
fn removals(headers: &[Header], unwanted: &[&str]) -> Vec<HeaderEdit> {
    let is_there = |wanted: &str| headers.iter().any(|(name, _)| name.eq_ignore_ascii_case(wanted));
    unwanted.iter().filter(|name| is_there(name)).map(|&name| HeaderEdit::Remove(name.to_owned())).collect()
}

fn check_encoding(noun: &'static str, headers: &[Header]) -> Result<(), Failure> {
    let is_plain = |coding: &str| coding.is_empty() || coding.eq_ignore_ascii_case("identity");
    if values(headers, "content-encoding").all(is_plain) { Ok(()) } else { Err(Failure::Compressed(noun)) }
}

fn check_length(noun: &'static str, headers: &[Header]) -> Result<(), Failure> {
    let is_over = |length: &str| length.parse().is_ok_and(|length: u64| length > MAX_BODY_BYTES as u64);
    if values(headers, "content-length").any(is_over) { Err(Failure::TooLarge(noun)) } else { Ok(()) }
}

/// A whole body as text.
pub(super) fn into_text(noun: &'static str, body: Vec<u8>) -> Result<String, Failure> {
    if body.len() > MAX_BODY_BYTES {
        return Err(Failure::TooLarge(noun));
    }
    simdutf8::basic::from_utf8(&body).map_err(|_| Failure::NotUtf8(noun))?;
    #[expect(unsafe_code, reason = "the standard check is many times slower on Chinese text")]
    // SAFETY: The bytes have just been validated.
    Ok(unsafe { String::from_utf8_unchecked(body) })
}

/// The dialect that a route speaks, or `None` if it passes unchecked.
pub(super) fn route(policy: &Policy, method: &str, target: &str) -> Result<Option<Dialect>, Failure> {
    let name = || format!("{method} {}", target.split('?').next().unwrap_or_default());
    let shown = || clip(&name(), 200).to_owned();
    match toolrail_wire::route(method, target) {
        toolrail_wire::Route::Inspect(dialect) => Ok(Some(dialect)),
        toolrail_wire::Route::Pass | toolrail_wire::Route::Count(_) => Ok(None),
        _ if policy.is_monitor => Ok(None),
        toolrail_wire::Route::Ambiguous => Err(Failure::AmbiguousRoute(shown())),
        toolrail_wire::Route::Unknown if policy.exempts(&name()) => Ok(None),
        toolrail_wire::Route::Unknown => Err(Failure::UnknownRoute(shown())),
    }
}

impl Exchange {
    /// `target` is the path with its query. If the context names a dialect, the route is not looked at.
    pub fn request_head(&mut self, method: &str, target: &str, headers: &[Header]) -> Plan {
        // Clients offer `h2c` with ordinary requests, and no proxy passes that offer on.
        let is_upgrade = values(headers, "upgrade").any(|protocol| protocol != "h2c");
        let method = if is_upgrade { "WEBSOCKET" } else { method };
        let mut edits = removals(headers, &REROUTING_HEADERS);
        if self.context.dialect.is_none() {
            match route(&self.shared.policy, method, target) {
                Ok(dialect) => self.context.dialect = dialect,
                Err(failure) => return self.plan(edits, Err(failure)),
            }
            // Clients send their whole history to be counted, so it must be masked as well.
            if self.shared.policy.masking.is_some()
                && let toolrail_wire::Route::Count(dialect) = toolrail_wire::route(method, target)
            {
                (self.context.dialect, self.only_counts) = (Some(dialect), true);
            }
        }
        if self.context.dialect.is_none() {
            return self.plan(edits, Ok(Handling::Pass));
        }
        self.head = Head::of(headers);
        edits.extend(removals(headers, &BYTE_HEADERS));
        let readable = check_encoding("request", headers).and(check_length("request", headers));
        if readable.is_err() {
            // Monitor mode goes on to the response.
            self.history.note_gap(Gap::Partial);
        }
        self.plan(edits, readable.map(|()| Handling::Collect))
    }

    pub fn response_head(&mut self, status: u16, headers: &[Header]) -> Plan {
        let Some(dialect) = self.context.dialect.filter(|_| !self.only_counts) else {
            return self.plan(Vec::new(), Ok(Handling::Pass));
        };
        if !matches!(self.state, State::Idle) {
            return self
                .plan(Vec::new(), Err(Failure::OutOfOrder("a response came in the middle of a check")));
        }
        let is_failure = status >= 400;
        if is_failure && !values(headers, "content-type").any(|kind| dialect.reads_failures(kind)) {
            return self.plan(Vec::new(), Ok(Handling::Pass));
        }
        if !is_failure && !(200..300).contains(&status) {
            return self.plan(Vec::new(), Err(Failure::Redirected));
        }
        self.head = Head::of(headers);
        if let Some(id) = self.head.mcp_session.as_deref().filter(|_| dialect == Dialect::Mcp) {
            self.session.open_mcp(&self.context, id, &mut self.history);
        }
        let mut edits = removals(headers, &BYTE_HEADERS);
        let is_events = |kind: &str| kind.to_ascii_lowercase().starts_with("text/event-stream");
        let is_stream = !is_failure && values(headers, "content-type").any(is_events);
        let handling = check_encoding("response", headers).and_then(|()| {
            if is_stream {
                edits.extend(removals(headers, &["content-length"]));
                self.head.has_length = false;
                return Ok(Handling::Stream);
            }
            check_length("response", headers).map(|()| Handling::Collect)
        });
        if is_failure && handling.is_ok() {
            self.state = State::ReadingFailure;
        }
        self.plan(edits, handling)
    }

    fn plan(&mut self, headers: Vec<HeaderEdit>, handling: Result<Handling, Failure>) -> Plan {
        let body = handling.unwrap_or_else(|failure| Handling::Done(self.stop(&failure)));
        Plan { dialect: self.context.dialect, headers, body }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Action, Context, Guard, Next, Outcome, Source};

    const CHAT: &str = "/v1/chat/completions";

    fn begin(policy: &str) -> Exchange {
        let guard = Guard::load(&Source { name: "policy".to_owned(), text: policy.to_owned() }, &[]).unwrap();
        guard.begin(Context { live: true, ..Context::default() })
    }

    fn headers(pairs: &[(&str, &str)]) -> Vec<Header> {
        pairs.iter().map(|&(name, value)| (name.to_owned(), value.to_owned())).collect()
    }

    /// The status of a refusal, or 0 for traffic that goes on with an error in its report.
    fn status(plan: Plan) -> u16 {
        let Handling::Done(verdict) = plan.body else { panic!("{plan:?}") };
        assert_eq!(verdict.outcome, Outcome::Error);
        if let Action::Respond(reply) = verdict.action { reply.status } else { 0 }
    }

    #[test]
    fn an_unreadable_body_is_refused_and_monitor_mode_only_reports_it() {
        for (name, value, refused) in [("Content-Encoding", "gzip", 415), ("content-length", "99999999", 413)]
        {
            let headers = headers(&[(name, value)]);
            assert_eq!(status(begin("[]").request_head("POST", CHAT, &headers)), refused);
            assert_eq!(status(begin("{mode: monitor, tools: []}").request_head("POST", CHAT, &headers)), 0);
        }
    }

    #[test]
    fn a_redirect_and_a_websocket_are_refused() {
        let mut exchange = begin("[]");
        exchange.request_head("POST", CHAT, &[]);
        assert_eq!(status(exchange.response_head(307, &[])), 400);
        assert_eq!(
            status(begin("[]").request_head("GET", "/mcp", &headers(&[("upgrade", "websocket")]))),
            403
        );
    }

    #[test]
    fn no_route_keeps_a_header_that_names_another() {
        let plan = begin("[]").request_head("GET", "/v1/models", &headers(&[("X-Original-URL", CHAT)]));
        assert!(matches!(plan.body, Handling::Pass));
        assert_eq!(plan.headers, [HeaderEdit::Remove("x-original-url".to_owned())]);
    }

    #[test]
    fn monitor_mode_passes_on_a_stream_that_is_not_utf8() {
        let mut exchange = begin("{mode: monitor, tools: []}");
        exchange.request_head("POST", CHAT, &[]);
        let chunks: [&[u8]; 3] = [b"data: \xe4", b"\xff\n\n", b"data: [DONE]\n\n"];
        for (position, chunk) in chunks.into_iter().enumerate() {
            let step = exchange.post_call_chunk(chunk, position == 2);
            assert_eq!(step.emit, chunk);
            assert_eq!(matches!(step.next, Next::Done(_)), position == 2);
        }
    }
}
