//! What the head of a request or a response decides.
//!
//! HTTP has many ways to get bytes past a proxy unread: a route that it doesn't know, a header that makes the
//! upstream run another one, compression, a redirect that the client follows on its own. Each is dealt with
//! here, so that no host has to know of it.

use sha2::{Digest, Sha256};
use toolrail_json::{Value, parse};
use toolrail_messages::{Message, failures};
use toolrail_wire::{
    ArgumentHeaders, BYTE_HEADERS, Coding, Dialect, MAX_BODY_BYTES, REROUTING_HEADERS, UnpackError,
};

use super::failure::Failure;
use super::language::accepted_language;
use super::routing::{self, Treatment};
use super::step::{Handling, Header, HeaderEdit, Plan};
use super::{Exchange, State};
use crate::facts::Gap;

const CREDENTIAL_HEADERS: [&str; 6] = [
    "authorization",
    "x-api-key",
    "x-goog-api-key",
    "api-key",
    "x-litellm-api-key",
    "ocp-apim-subscription-key",
];

/// What the check of a body must know of its head.
#[derive(Default)]
pub(super) struct Head {
    pub mcp_session: Option<String>,
    pub authorization: Option<String>,
    /// The upstream gets such a body unpacked, so that it can't read anything but what was checked.
    pub coding: Option<Coding>,
    argument_copies: ArgumentHeaders,
    has_length: bool,
}

impl Head {
    fn of(headers: &[Header]) -> Self {
        let first = |name| values(headers, name).find(|value| !value.is_empty()).map(str::to_owned);
        Self {
            mcp_session: first("mcp-session-id"),
            authorization: first("authorization"),
            argument_copies: ArgumentHeaders::among(headers),
            coding: None,
            has_length: first("content-length").is_some(),
        }
    }

    /// The edits that go with `new_body`, which takes the place of this head's own.
    pub fn edits_for(&self, request: Value<'_>, new_body: &str) -> Vec<HeaderEdit> {
        let mut edits = Vec::new();
        if !self.argument_copies.is_empty() {
            for (name, value) in self.argument_copies.after_edit(request, parse(new_body).unwrap_or_default())
            {
                edits.push(match value {
                    Some(value) => HeaderEdit::Set(name, value),
                    None => HeaderEdit::Remove(name),
                });
            }
        }
        if self.coding.is_some() {
            edits.push(HeaderEdit::Remove("content-encoding".to_owned()));
        }
        // With the old length, the upstream would read the surplus of a shorter body as a new request.
        if self.has_length {
            edits.push(HeaderEdit::Set("content-length".to_owned(), new_body.len().to_string()));
        }
        edits
    }

    /// A whole body as text.
    pub fn read(&self, noun: Message, mut body: Vec<u8>) -> Result<String, Failure> {
        if body.len() > MAX_BODY_BYTES {
            return Err(Failure::TooLarge(noun));
        }
        if let Some(coding) = self.coding {
            body = coding.unpack(&body).map_err(|cause| match cause {
                UnpackError::TooLarge => Failure::TooLarge(failures::unpacked_request()),
                UnpackError::Damaged => Failure::Damaged,
            })?;
        }
        simdutf8::basic::from_utf8(&body).map_err(|_| Failure::NotUtf8(noun))?;
        #[expect(unsafe_code, reason = "the standard check is many times slower on Chinese text")]
        // SAFETY: The bytes have just been validated.
        Ok(unsafe { String::from_utf8_unchecked(body) })
    }
}

fn values<'h>(headers: &'h [Header], wanted: &'static str) -> impl Iterator<Item = &'h str> {
    headers.iter().filter(move |(name, _)| name.eq_ignore_ascii_case(wanted)).map(|(_, value)| value.trim())
}

/// A hash of whatever tells the upstream who is calling. Gemini also takes its key in the query.
fn credentials(target: &str, headers: &[Header]) -> [u8; 32] {
    let in_headers = CREDENTIAL_HEADERS.map(|name| values(headers, name).collect::<Vec<_>>());
    let query = target.split_once('?').unwrap_or_default().1;
    let is_key =
        |pair: &&str| ["key=", "api_key=", "access_token="].iter().any(|name| pair.starts_with(name));
    let in_query: Vec<_> = query.split('&').filter(is_key).collect();
    Sha256::digest(serde_json::to_vec(&(in_headers, in_query)).unwrap_or_default()).into()
}

/// Removes those of `unwanted` that are there.
fn removals(headers: &[Header], unwanted: &[&str]) -> Vec<HeaderEdit> {
    let is_there = |wanted: &str| headers.iter().any(|(name, _)| name.eq_ignore_ascii_case(wanted));
    unwanted.iter().filter(|name| is_there(name)).map(|&name| HeaderEdit::Remove(name.to_owned())).collect()
}

fn coding(headers: &[Header]) -> Result<Option<Coding>, Failure> {
    let names = values(headers, "content-encoding").flat_map(|names| names.split(',')).map(str::trim);
    let mut names = names.filter(|name| !name.is_empty() && !name.eq_ignore_ascii_case("identity"));
    match (names.next().map(Coding::named), names.next()) {
        (None, _) => Ok(None),
        (Some(Some(coding)), None) => Ok(Some(coding)),
        _ => Err(Failure::UnknownCoding),
    }
}

fn check_length(noun: Message, headers: &[Header]) -> Result<(), Failure> {
    let is_over = |length: &str| length.parse().is_ok_and(|length: u64| length > MAX_BODY_BYTES as u64);
    if values(headers, "content-length").any(is_over) { Err(Failure::TooLarge(noun)) } else { Ok(()) }
}

impl Exchange {
    /// `target` is the path with its query. If the context names a dialect, every POST is in it.
    pub fn request_head(&mut self, method: &str, target: &str, headers: &[Header]) -> Plan {
        self.accepted_language = accepted_language(values(headers, "accept-language"));
        // Clients offer `h2c` with ordinary requests, and no proxy passes that offer on.
        let is_upgrade = values(headers, "upgrade").any(|protocol| protocol != "h2c");
        let method = if is_upgrade { routing::WEBSOCKET } else { method };
        let mut edits = removals(headers, &REROUTING_HEADERS);
        match routing::treatment(&self.shared.policy, self.context.dialect.take(), method, target) {
            Err(failure) => return self.plan(edits, Err(failure)),
            Ok(Treatment::Pass) => return self.plan(edits, Ok(Handling::Pass)),
            Ok(Treatment::Inspect(dialect)) => self.context.dialect = Some(dialect),
            Ok(Treatment::Count(dialect)) => (self.context.dialect, self.only_counts) = (Some(dialect), true),
            Ok(Treatment::SignIn(otherwise)) => self.unless_sign_in = Some(otherwise),
        }
        self.head = Head::of(headers);
        self.attempt.credentials = credentials(target, headers);
        let path = target.split('?').next().filter(|_| self.context.dialect == Some(Dialect::Mcp));
        self.attempt.mcp_path = path.map(str::to_owned);
        edits.extend(removals(headers, &BYTE_HEADERS));
        let readable = coding(headers).and_then(|coding| {
            self.head.coding = coding;
            check_length(failures::request(), headers)
        });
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
        let is_events = |kind: &str| kind.to_ascii_lowercase().starts_with("text/event-stream");
        let is_stream = !is_failure && values(headers, "content-type").any(is_events);
        // Some MCP servers acknowledge a notification with a word of plain text, which no client reads.
        let has_json = values(headers, "content-type").any(|kind| kind.to_ascii_lowercase().contains("json"));
        let is_receipt = dialect == Dialect::Mcp && status == 202 && !is_stream && !has_json;
        // An MCP server's failure may be shown to the model. A provider's never is.
        if is_receipt || (is_failure && dialect != Dialect::Mcp) {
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
        let handling = if !matches!(coding(headers), Ok(None)) {
            Err(Failure::CompressedResponse)
        } else if is_stream {
            edits.extend(removals(headers, &["content-length"]));
            self.head.has_length = false;
            Ok(Handling::Stream)
        } else {
            check_length(failures::response(), headers).map(|()| Handling::Collect)
        };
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
        for (name, value, refused) in [("Content-Encoding", "br", 415), ("content-length", "99999999", 413)] {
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
            426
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
