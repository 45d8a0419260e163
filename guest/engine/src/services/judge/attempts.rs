//! When the judge is asked about a call again: after a 429, or without a schema that it can't follow.

use super::prompt::Question;
use super::reply::Reply;
use super::ruling::{self, Ruling};
use super::verdict;
use crate::policy::JUDGE;
use crate::services::need::{Answer, Failure, Need, ServiceError};

const FIRST_PAUSE_MS: u32 = 250;
const LONGEST_PAUSE_MS: u32 = 4000;
/// With less time than this, another attempt would only turn the server's error into a timeout.
const SHORTEST_ATTEMPT_MS: u32 = 250;

/// How providers say, under 429, that the money has run out. No wait mends that.
const EXHAUSTED: [&str; 5] = [
    "insufficient_quota",
    "insufficient balance",
    "billing_hard_limit",
    "budget_exceeded",
    "budget has been",
];
/// Servers report a parameter that they lack as the client's mistake or as their own.
const REJECTIONS: [u16; 6] = [400, 415, 422, 500, 501, 502];
const SCHEMA_MODE: [&str; 8] = [
    "response_format",
    "response format",
    "responseformat",
    "schema",
    "grammar",
    "structured output",
    "structured_output",
    "guided",
];

/// The asking about one call. All of its attempts and pauses share one timeout.
pub(super) struct Attempts {
    /// That of the held call.
    pub position: usize,
    question: Question,
    timeout_ms: u32,
    /// What the next attempt may take, after its pause.
    left_ms: u32,
    pause_ms: u32,
    next_pause_ms: u32,
    /// What stands if no further attempt is made.
    pub ruling: Ruling,
}

impl Attempts {
    pub fn new(position: usize, question: Question, timeout_ms: u32) -> Self {
        Self {
            position,
            question,
            timeout_ms,
            left_ms: timeout_ms,
            pause_ms: 0,
            next_pause_ms: FIRST_PAUSE_MS,
            ruling: Ruling::NoVerdict(ServiceError::Unreachable.into()),
        }
    }

    pub fn need(&self, model: &str) -> Need {
        let need =
            Need::new(self.position, JUDGE, "/chat/completions", &self.question.body(model), self.left_ms);
        Need { delay_ms: self.pause_ms, ..need }
    }

    /// Takes the answer to the last need, and returns whether to ask again.
    pub fn take(&mut self, answer: &Answer, arguments: &str) -> bool {
        let ruling = ruling::read(answer, &self.question, arguments, self.left_ms);
        let earlier = std::mem::replace(&mut self.ruling, ruling);
        let (Ruling::Outage(failure) | Ruling::NoVerdict(failure)) = &mut self.ruling else { return false };
        if let (ServiceError::TimedOut(_), Ruling::Outage(earlier) | Ruling::NoVerdict(earlier)) =
            (&failure.cause, earlier)
        {
            // The operator knows the whole timeout, and the earlier error says where it went.
            *failure = Failure { cause: ServiceError::TimedOut(self.timeout_ms), ..earlier };
        }
        if is_busy(answer) {
            self.pause_ms = self.next_pause_ms;
            self.next_pause_ms = (self.pause_ms * 2).min(LONGEST_PAUSE_MS);
        } else if self.question.has_schema
            && (rejects_schema(answer) || misplaces_verdict(answer, self.left_ms))
        {
            (self.question.has_schema, self.pause_ms) = (false, 0);
        } else {
            return false;
        }
        self.left_ms = self.left_ms.saturating_sub(answer.elapsed_ms).saturating_sub(self.pause_ms);
        self.left_ms >= SHORTEST_ATTEMPT_MS
    }
}

fn is_busy(answer: &Answer) -> bool {
    answer.status == Some(429) && !ruling::names(&answer.body, &EXHAUSTED)
}

fn rejects_schema(answer: &Answer) -> bool {
    answer.status.is_some_and(|status| REJECTIONS.contains(&status))
        && ruling::names(&answer.body, &SCHEMA_MODE)
}

/// A schema can keep a model from closing its reasoning, and the server then takes the verdict for reasoning.
fn misplaces_verdict(answer: &Answer, timeout_ms: u32) -> bool {
    let reply = answer.json(timeout_ms).ok().and_then(Reply::read);
    reply.is_some_and(|reply| {
        reply.is_finished() && reply.content.trim().is_empty() && verdict::bare(&reply.reasoning).is_some()
    })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    const ALLOW: &str = r#"{"verdict": "allow", "reason": "fine"}"#;

    fn answer(status: u16, body: &str) -> Answer {
        Answer { id: 0, status: Some(status), body: body.to_owned(), elapsed_ms: 10 }
    }

    fn says(message: serde_json::Value) -> Answer {
        answer(200, &json!({"choices": [{"message": message, "finish_reason": "stop"}]}).to_string())
    }

    /// The last answer is given again for as long as the judge is asked.
    fn run(answers: &[Answer]) -> (Vec<Need>, Ruling) {
        let mut attempts = Attempts::new(0, Question::for_test("rent"), 10_000);
        let mut needs = vec![attempts.need("m")];
        while attempts.take(&answers[(needs.len() - 1).min(answers.len() - 1)], "{}") {
            needs.push(attempts.need("m"));
        }
        (needs, attempts.ruling)
    }

    #[test]
    fn pauses_grow_and_share_the_timeout_with_the_attempts() {
        let (needs, ruling) = run(&[answer(429, "slow down")]);
        let times: Vec<_> = needs.iter().map(|need| (need.delay_ms, need.timeout_ms)).collect();
        assert_eq!(times, [(0, 10_000), (250, 9740), (500, 9230), (1000, 8220), (2000, 6210), (4000, 2200)]);
        assert!(needs.iter().all(|need| need.body == needs[0].body));
        let said = Some("slow down".to_owned());
        assert_eq!(ruling, Ruling::Outage(Failure { cause: ServiceError::Status(429), said }));
    }

    #[test]
    fn a_late_attempt_that_times_out_names_the_whole_timeout() {
        let (_, ruling) = run(&[answer(429, "slow down"), Answer { elapsed_ms: 9740, ..Answer::default() }]);
        let said = Some("slow down".to_owned());
        assert_eq!(ruling, Ruling::Outage(Failure { cause: ServiceError::TimedOut(10_000), said }));
    }

    #[test]
    fn what_no_other_attempt_mends_is_asked_once() {
        for answer in [
            answer(429, r#"{"error": {"code": "insufficient_quota"}}"#),
            answer(400, "no such model"),
            answer(400, "content_filter, with a json_schema"),
            answer(401, "no schema without a key"),
            says(json!({"content": "I know no schema."})),
            says(json!({"content": null, "reasoning_content": format!("It says {ALLOW}")})),
        ] {
            assert_eq!(run(&[answer]).0.len(), 1);
        }
    }

    #[test]
    fn a_schema_that_fails_is_dropped_once() {
        for failed in [
            answer(400, "This response_format type is unavailable now"),
            answer(500, "Failed to parse grammar"),
            says(json!({"content": "", "reasoning_content": ALLOW})),
        ] {
            let (needs, ruling) = run(&[failed.clone(), answer(429, ""), says(json!({"content": ALLOW}))]);
            let asked: Vec<_> =
                needs.iter().map(|need| (need.body.contains("response_format"), need.delay_ms)).collect();
            assert_eq!(asked, [(true, 0), (false, 0), (false, 250)]);
            assert_eq!(ruling, Ruling::Allow("fine".to_owned()));
            let (needs, ruling) = run(&[failed]);
            assert!(needs.len() == 2 && !matches!(ruling, Ruling::Allow(_)));
        }
    }
}
