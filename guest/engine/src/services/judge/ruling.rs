//! How the judge's answer is read.
//!
//! An operator may let calls through while the judge is down. An attacker would then want the judge to fail on
//! their call alone, by making it too long or by tripping the provider's filter. So a failure that the call's
//! own text may have caused is told apart from an outage.

use super::prompt::Question;
use super::reply::Reply;
use super::verdict::{self, Unclear};
use crate::services::need::{Answer, Failure, ServiceError};
use crate::services::quoting::{error_text, message_in, without_values};

/// What came of asking the judge.
#[derive(Debug, PartialEq, Eq)]
pub(super) enum Ruling {
    /// Each of these two has the judge's reason.
    Allow(String),
    Block(String),
    /// The service is down or misconfigured. This is all that `on_error: allow` waives.
    Outage(Failure),
    /// There is no verdict, and the call's own text may be why. An attacker could provoke that at will.
    NoVerdict(Failure),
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

pub(super) fn names(text: &str, phrases: &[&str]) -> bool {
    let text = text.to_ascii_lowercase();
    phrases.iter().any(|phrase| text.contains(phrase))
}

pub(super) fn read(answer: &Answer, question: &Question, arguments: &str, timeout_ms: u32) -> Ruling {
    let reply =
        match answer.json(timeout_ms).and_then(|body| Reply::read(body).ok_or(ServiceError::Unreadable)) {
            Ok(reply) => reply,
            Err(cause) => return failure(answer, question, arguments, cause),
        };
    if reply.has_refusal || names(&reply.finish_reason, &CONTENT_REFUSALS) {
        return Ruling::Block(REFUSED.to_owned());
    }
    let unclear = match verdict::find(&reply.content, reply.has_reasoned, question) {
        Ok(verdict) if !verdict.allows => return Ruling::Block(without_values(&verdict.reason, arguments)),
        // It may have been cut just after a quotation.
        _ if !reply.is_finished() => Unclear::CutOff,
        Ok(verdict) => return Ruling::Allow(without_values(&verdict.reason, arguments)),
        Err(unclear) => unclear,
    };
    Ruling::NoVerdict(Failure { cause: ServiceError::Unreadable, said: Some(unclear.to_string()) })
}

fn failure(answer: &Answer, question: &Question, arguments: &str, cause: ServiceError) -> Ruling {
    let message = message_in(&answer.body);
    // A server that echoes the prompt has escaped it, so its values would not be recognised.
    let before_echo = message.split("user_task").next().unwrap_or_default();
    let task: Vec<_> = question.task.iter().map(String::as_str).collect();
    let said = error_text(before_echo, arguments, &task);
    // Some gateways pass a provider's refusal on under a status of their own.
    if names(&answer.body, &CONTENT_REFUSALS) {
        return Ruling::Block(said.map_or(REFUSED.to_owned(), |said| format!("{REFUSED}: {said}")));
    }
    let is_about_the_prompt = answer.status.is_some_and(|status| status < 500 && !OUTAGES.contains(&status));
    let is_too_long = arguments.len() > ORDINARY_ARGUMENT_BYTES || names(&answer.body, &TOO_LONG);
    let failure = Failure { cause, said };
    if is_about_the_prompt || is_too_long { Ruling::NoVerdict(failure) } else { Ruling::Outage(failure) }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    const ALLOW: &str = r#"{"verdict": "allow", "reason": "fine"}"#;

    fn answered(status: u16, body: &str) -> Ruling {
        let answer = Answer { status: Some(status), body: body.to_owned(), ..Answer::default() };
        read(&answer, &Question::for_test("the rent"), r#"{"memo": "the rent"}"#, 1000)
    }

    fn allows(message: Value, finish_reason: &str) -> bool {
        let body = json!({"choices": [{"message": message, "finish_reason": finish_reason}]});
        matches!(answered(200, &body.to_string()), Ruling::Allow(_))
    }

    #[test]
    fn only_a_failure_that_no_prompt_can_cause_is_an_outage() {
        assert!(matches!(answered(503, "busy"), Ruling::Outage(_)));
        assert!(matches!(answered(400, "bad"), Ruling::NoVerdict(_)));
        assert!(matches!(answered(500, "context_length_exceeded"), Ruling::NoVerdict(_)));
        assert!(matches!(answered(500, "content_filter"), Ruling::Block(_)));
    }

    #[test]
    fn an_error_is_kept_without_the_prompt() {
        let ruling =
            answered(400, r#"{"error": {"message": "the rent is bad in {\"user_task\": [\"Pay\"]}"}}"#);
        let said = Some("<memo> is bad in {\"".to_owned());
        assert_eq!(ruling, Ruling::NoVerdict(Failure { cause: ServiceError::Status(400), said }));
    }

    #[test]
    fn only_text_parts_count() {
        let (start, end) = ALLOW.split_at(9);
        let text = |text| json!({"type": "text", "text": text});
        let thinking = json!({"type": "thinking", "thinking": [text(ALLOW)], "text": ALLOW});
        assert!(allows(json!({"content": [thinking, text(start), text(end)]}), "stop"));
        assert!(!allows(json!({"content": [thinking]}), "stop"));
        assert!(!allows(json!({"content": [text(ALLOW), text(ALLOW)]}), "stop"));
        assert!(!allows(json!({"content": [text(ALLOW), {"type": "refusal", "refusal": "No."}]}), "stop"));
        assert!(allows(json!({"content": ALLOW, "reasoning_content": "It is the rent."}), "stop"));
        assert!(!allows(json!({"content": null, "reasoning_content": ALLOW}), "stop"));
    }

    #[test]
    fn a_reply_that_was_cut_off_allows_nothing() {
        for finish_reason in ["length", "model_length", "MAX_TOKENS", "abort", "error"] {
            assert!(!allows(json!({"content": ALLOW}), finish_reason));
        }
    }
}
