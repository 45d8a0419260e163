//! Whole exchanges with a scripted judge and Model Armor.

#![cfg(test)]

use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use toolrail_engine::{Action, Answer, Context, Dialect, Guard, Need, Next, Source};

const POLICY: &str = include_str!("../../../tests/released/5123291/policy.yaml");
const EVENTS: &str = include_str!("../../../tests/released/5123291/events.jsonl");
const ANSWERS: &str = include_str!("../../../tests/released/5123291/answers.jsonl");

struct Ending {
    needs: Vec<Need>,
    report: Value,
    /// What the client or the model gets in the event's place.
    shown: String,
}

impl Ending {
    fn rules(&self) -> Vec<String> {
        let findings = self.report["findings"].as_array().unwrap();
        findings.iter().map(|each| format!("{} {}", each["action"], each["rule"]).replace('"', "")).collect()
    }
}

fn run(event: &str, mut service: impl FnMut(&Need) -> (u16, Value)) -> Ending {
    let policy = Source { name: "policy.yaml".to_owned(), text: format!("{POLICY}scan_arguments: true") };
    let services = vec!["judge".to_owned(), "model_armor".to_owned()];
    let mut exchange =
        Guard::load(&policy, &[]).unwrap().begin(Context { services, ..Context::new(Dialect::Event) });
    let (mut next, mut needs) = (exchange.pre_call(event).next, Vec::new());
    while let Next::Wait(round) = next {
        let answers = round.iter().map(|need| {
            let (status, body) = service(need);
            Answer { id: need.id, status: Some(status), body: body.to_string(), elapsed_ms: 1 }
        });
        next = exchange.resume(answers.collect()).next;
        needs.extend(round);
    }
    let Next::Done(verdict) = next else { panic!("{next:?}") };
    let shown = match verdict.action {
        Action::Forward => String::new(),
        Action::Replace(content) => content,
        Action::Respond(reply) => reply.body,
    };
    Ending { needs, report: serde_json::from_str(&verdict.report).unwrap(), shown }
}

fn event(number: usize) -> &'static str {
    EVENTS.lines().nth(number).unwrap()
}

fn matching(member: &str) -> (u16, Value) {
    let outcome = |state| json!({"executionState": 1, "matchState": state});
    let results = json!({"pi_and_jailbreak": {"piAndJailbreakFilterResult": outcome(1)}, "other": {member: outcome(2)}});
    (
        200,
        json!({"sanitizationResult": {"filterMatchState": 2, "invocationResult": 1, "filterResults": results}}),
    )
}

#[test]
fn requests_have_the_bytes_that_recorded_answers_are_found_by() {
    let languages = r#","multiLanguageDetectionMetadata":{"enableMultiLanguageDetection":true}}"#;
    for event in EVENTS.lines() {
        let need = run(event, |_| (500, json!({}))).needs.remove(0);
        assert_eq!(need.body.ends_with(languages), need.service == "model_armor");
        let key = [need.service, need.path, need.body.replace(languages, "}")].join("\n");
        assert!(ANSWERS.contains(&format!("{:x}", Sha256::digest(&key))), "{key}");
    }
}

#[test]
fn a_judge_that_is_busy_and_lacks_the_schema_still_decides() {
    let content = "<think>Fine.</think>{\"verdict\": \"allow\", \"reason\": \"fine\"}";
    let mut answers = [
        (429, json!({})),
        (400, json!({"error": "no json_schema here"})),
        (200, json!({"choices": [{"message": {"content": content}}]})),
    ]
    .into_iter();
    let ending = run(event(0), |_| answers.next().unwrap());
    assert_eq!((ending.needs.len(), &ending.report["outcome"]), (3, &json!("allow")));
}

#[test]
fn a_services_error_reaches_the_report_and_not_the_client() {
    let error = json!({"error": {"message": "No seats left for API key: key-of-the-judge"}});
    for (number, rule) in [(0, "deny judge_error"), (3, "deny model_armor_error")] {
        let ending = run(event(number), |_| (403, error.clone()));
        assert_eq!(ending.rules(), [rule]);
        assert_eq!(ending.report["findings"][0]["reason"], "No seats left for API key: <key>");
        assert!(ending.shown.contains("status 403") && !ending.shown.contains("seats"));
    }
}

#[test]
fn another_filters_match_is_never_called_an_injection() {
    let result = json!({"event": "tool_result", "tool": "read", "content": {"note": "A note of mine."}});
    let call = json!({"event": "tool_call", "tool": "save", "arguments": {"note": "A note of mine."}});
    for (member, rule, in_result, in_call) in [
        ("maliciousUriFilterResult", "model_armor_malicious_uri", "flag", "deny"),
        ("raiFilterResult", "model_armor_responsible_ai", "flag", "flag"),
        ("virusScanFilterResult", "model_armor_virus", "redact", "deny"),
    ] {
        for (event, action) in [(&result, in_result), (&call, in_call)] {
            let ending = run(&event.to_string(), |_| matching(member));
            assert_eq!(ending.rules(), [format!("{action} {rule}")]);
            assert_eq!(ending.shown.is_empty(), action == "flag");
            assert!(!format!("{} {}", ending.report, ending.shown).contains("injection"));
        }
    }
}
