//! An expression, and after a line feed the JSON that it reads. Each gets a diagnostic or a quick verdict, and
//! never lets through a call that the policy denies without it.

#![no_main]

use toolrail_engine::{Context, Dialect, Outcome};
use toolrail_fuzz::{load, verdict};
use toolrail_json::quote;

const ORDINARY: &str =
    r#"{"a": [1, 2.5, "b", null, {"ok": true}], "to": "a@example.com", "n": 9223372036854775807}"#;

libfuzzer_sys::fuzz_target!(|text: &str| {
    let (when, json) = text.split_once('\n').unwrap_or((text, ORDINARY));
    let policy = format!(
        "[{{tool: pay, when: {}, policy: {{over: {{max: 100}}}}}}, {{tool: pay, policy: {{over: {{max: 1}}}}}},
          {{tool: read, labels: [read]}}]",
        quote(when)
    );
    let Ok(guard) = load(&policy) else { return };
    let (past, arguments) = (quote(json), quote(&json.replacen('{', r#"{"over": 5, "#, 1)));
    let call = format!(r#"{{"id":"1","function":{{"name":"read","arguments":{past}}}}}"#);
    let messages = format!(
        r#"[{{"role":"assistant","tool_calls":[{call}]}},{{"role":"tool","tool_call_id":"1","content":{past}}}]"#
    );
    let event = format!(
        r#"{{"event":"tool_call","tool":"pay","arguments":{arguments},"request":{{"messages":{messages}}}}}"#
    );
    let mut exchange = guard.begin(Context {
        principal: Some("ann".to_owned()),
        claims: Some(json.to_owned()),
        now_ms: 1_798_761_600_000,
        explain: true,
        ..Context::new(Dialect::Event)
    });
    assert!(matches!(verdict(exchange.pre_call(event)).outcome, Outcome::Deny | Outcome::Error));
});
