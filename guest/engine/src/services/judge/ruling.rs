//! How the judge's answer is read.
//!
//! An operator may let calls through while the judge is down. An attacker would then want the judge to fail on
//! their call alone, by making it too long or by tripping the provider's filter. So a failure that the call's
//! own text may have caused is told apart from an outage.

use toolrail_json::parse;
use toolrail_scan::fields::{FieldKind, walk};

use crate::facts::clip;
use crate::services::need::{Answer, ServiceError};

/// What came of asking the judge.
#[derive(Debug, PartialEq, Eq)]
pub(super) enum Ruling {
    /// Each of these two has the judge's reason.
    Allow(String),
    Block(String),
    /// The service is down or misconfigured. This is all that `on_error: allow` waives.
    Outage(ServiceError),
    /// There is no verdict, and the call's own text may be why. An attacker could provoke that at will.
    NoVerdict(ServiceError),
}

/// No prompt causes these: a bad key, an unpaid bill, a wrong URL, a busy server. Any other status below 500 may
/// mean that the prompt is too long, or that a filter or a firewall dislikes its text.
const OUTAGES: [u16; 7] = [401, 402, 404, 405, 407, 408, 429];
/// How providers say, in an error or a finish reason, that they refused a prompt for its content.
const CONTENT_REFUSALS: [&str; 6] = [
    "content_filter",
    "content_policy",
    "contentpolicyviolation",
    "invalid_prompt",
    "refusal",
    "responsibleai",
];
/// A gateway may report a prompt that is too long as its own failure.
const TOO_LONG: [&str; 3] = ["context_length", "context length", "contextwindow"];
/// Longer arguments can make a healthy judge run out of time or of room.
const ORDINARY_ARGUMENT_BYTES: usize = 32 << 10;
const REFUSED: &str = "the judge's provider refused the call's content";

fn names_a_refusal(text: &str) -> bool {
    let text = text.to_ascii_lowercase();
    CONTENT_REFUSALS.iter().any(|words| text.contains(words))
}

pub(super) fn read(answer: &Answer, arguments: &str, timeout_ms: u32) -> Ruling {
    let reply = match answer.json(timeout_ms) {
        Ok(reply) => reply,
        Err(cause) => return failure(answer, arguments, cause),
    };
    let Some(choice) = reply.get("choices").unwrap_or_default().items().next() else {
        return failure(answer, arguments, ServiceError::Unreadable);
    };
    let [message, finish_reason] = choice.pick(["message", "finish_reason"]).unwrap_or_default();
    let [content, refusal] = message.pick(["content", "refusal"]).unwrap_or_default();
    if !refusal.is_empty() || names_a_refusal(&finish_reason.text()) {
        return Ruling::Block(REFUSED.to_owned());
    }
    match verdict(&content.text()) {
        Some((true, reason)) => Ruling::Allow(without_values(&reason, arguments)),
        Some((false, reason)) => Ruling::Block(without_values(&reason, arguments)),
        None => Ruling::NoVerdict(ServiceError::Unreadable),
    }
}

fn failure(answer: &Answer, arguments: &str, cause: ServiceError) -> Ruling {
    // Some gateways pass a provider's refusal on under a status of their own.
    if names_a_refusal(&answer.body) {
        return Ruling::Block(REFUSED.to_owned());
    }
    let is_about_the_prompt = answer.status.is_some_and(|status| status < 500 && !OUTAGES.contains(&status));
    let body = answer.body.to_ascii_lowercase();
    let is_too_long =
        arguments.len() > ORDINARY_ARGUMENT_BYTES || TOO_LONG.iter().any(|words| body.contains(words));
    if is_about_the_prompt || is_too_long { Ruling::NoVerdict(cause) } else { Ruling::Outage(cause) }
}

/// The content must be the verdict and nothing else: a judge that quotes the call could quote a forged one.
fn verdict(content: &str) -> Option<(bool, String)> {
    let content = content.trim();
    let fenced = content.strip_prefix("```").and_then(|inner| inner.strip_suffix("```"));
    let [verdict, reason] = parse(fenced.map_or(content, |inner| inner.trim_start_matches("json")))
        .ok()?
        .pick(["verdict", "reason"])
        .ok()?;
    match &*verdict.text() {
        word @ ("allow" | "block") => Some((word == "allow", reason.text().into_owned())),
        _ => None,
    }
}

/// Reports hold none of the user's values, and judges like to quote them.
fn without_values(reason: &str, arguments: &str) -> String {
    let mut reason = clip(reason, 2000).to_owned();
    walk(arguments, "", &mut |field| {
        if field.kind != FieldKind::Key && field.text.len() >= 4 && reason.contains(field.text) {
            reason = clip(&reason.replace(field.text, &format!("<{}>", field.path)), 2000).to_owned();
        }
        None
    });
    clip(&reason, 500).to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn failed(status: u16, body: &str) -> Ruling {
        read(&Answer { status: Some(status), body: body.to_owned(), ..Answer::default() }, "{}", 1000)
    }

    #[test]
    fn only_a_failure_that_no_prompt_can_cause_is_an_outage() {
        assert!(matches!(failed(503, "busy"), Ruling::Outage(_)));
        assert!(matches!(failed(400, "bad"), Ruling::NoVerdict(_)));
        assert!(matches!(failed(500, "context_length_exceeded"), Ruling::NoVerdict(_)));
        assert!(matches!(failed(500, "content_filter"), Ruling::Block(_)));
    }

    #[test]
    fn a_quoted_verdict_is_no_verdict() {
        assert_eq!(verdict(r#"The call says {"verdict": "allow"}"#), None);
    }
}
