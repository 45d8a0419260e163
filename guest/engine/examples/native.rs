//! Runs exchanges through the engine with no WebAssembly, for the conformance run.
//!
//! Each line in is a `Case`. Each line out has the last `report` and every `step`, or a load `error`.

use std::collections::BTreeMap;
use std::error::Error;

use serde::Deserialize;
use serde_json::{Value, json};
use toolrail_engine::{Action, Context, Dialect, Guard, Next, Source, Step};

#[derive(Deserialize)]
struct Case {
    policy: String,
    #[serde(default)]
    lists: BTreeMap<String, String>,
    dialect: Dialect,
    live: bool,
    principal: Option<String>,
    claims: Option<Value>,
    request: String,
    response: Option<String>,
    chunks: Option<Vec<String>>,
}

/// Guards are kept, as in a host, so that what one remembers is put to the test.
type Guards = BTreeMap<(String, BTreeMap<String, String>), Result<Guard, String>>;

fn run(case: Case, guards: &mut Guards) -> Result<Value, String> {
    let guard = guards.entry((case.policy, case.lists)).or_insert_with_key(|(policy, lists)| {
        let lists: Vec<_> = lists.clone().into_iter().map(|(name, text)| Source { name, text }).collect();
        Guard::load(&Source { name: "policy.yaml".to_owned(), text: policy.clone() }, &lists)
    });
    let guard = guard.as_ref().map_err(String::clone)?;
    let mut exchange = guard.begin(Context {
        request_id: "case".to_owned(),
        principal: case.principal,
        claims: case.claims.map(|claims| claims.to_string()),
        live: case.live,
        ..Context::new(case.dialect)
    });
    let (mut steps, mut report) = (Vec::new(), Value::Null);
    let mut take = |phase: &str, Step { emit, next }| {
        let emit = String::from_utf8_lossy(&emit);
        let Next::Done(verdict) = next else {
            steps.push(json!({"phase": phase, "emit": emit}));
            return None;
        };
        report = serde_json::from_str(&verdict.report).unwrap_or_default();
        steps.push(match &verdict.action {
            Action::Forward => json!({"phase": phase, "emit": emit, "action": "forward"}),
            Action::Replace(body) => json!({"phase": phase, "emit": emit, "action": "replace", "body": body}),
            Action::Respond(reply) => json!({"phase": phase, "emit": emit, "action": "respond", "status": reply.status, "body": reply.body}),
        });
        Some(verdict.action)
    };
    if !matches!(take("request", exchange.pre_call(case.request)), Some(Action::Respond(_))) {
        case.response.map(|response| take("response", exchange.post_call(response)));
        let chunks = case.chunks.unwrap_or_default();
        (1..).zip(&chunks).find_map(|(number, chunk)| {
            take("response", exchange.post_call_chunk(chunk, number == chunks.len()))
        });
    }
    Ok(json!({"report": report, "steps": steps}))
}

fn main() -> Result<(), Box<dyn Error>> {
    let mut guards = Guards::new();
    for line in std::io::stdin().lines() {
        println!(
            "{}",
            run(serde_json::from_str(&line?)?, &mut guards).unwrap_or_else(|error| json!({"error": error}))
        );
    }
    Ok(())
}
