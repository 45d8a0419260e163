//! How the time grows with the input.

use std::slice::from_ref;

use serde_json::{Value, json};
use toolrail::{Dialect, Runtime};

use crate::timing::{best, check, guard, parsing, request, seconds};

/// The seconds for an input, and for ten times as much.
fn growth(runtime: &Runtime, input: impl Fn(usize) -> (String, Dialect, String)) -> Value {
    let time = |(policy, dialect, body): &(String, Dialect, String)| {
        seconds(guard(runtime, policy), |guard| _ = check(guard, *dialect, body))
    };
    let (small, large) = (input(1), input(10));
    let [tenth, ours, parse] = best([&|| time(&small), &|| time(&large), &|| parsing(from_ref(&large.2))]);
    json!({"tenth": tenth, "ours": ours, "parse": parse})
}

pub fn scaling(runtime: &Runtime, prose: &str, base64: &str) -> Value {
    let result = |text: String| ("[]".to_owned(), Dialect::OpenaiChat, request(&[text]));
    let rows = |count: usize| {
        json!(
            (0..count)
                .map(|row| json!({"id": row, "note": format!("Parcel {row} left the depot on time.")}))
                .collect::<Vec<_>>()
        )
    };
    let listed = |times: usize| {
        let accounts: Vec<_> = (0..5000 * times).map(|number| format!("ACC-{number}")).collect();
        let policy = json!({"lists": {"known": accounts}, "tools": [{"tool": "pay", "policy": {"to": {"allowlist_ref": "known"}}}]});
        (
            policy.to_string(),
            Dialect::Event,
            json!({"event": "tool_call", "tool": "pay", "arguments": {"to": accounts}}).to_string(),
        )
    };
    let history = |times: usize| {
        let turn = |number: usize| {
            let arguments = json!({"to": format!("ACC-{}", 100_000 + number)}).to_string();
            let content =
                json!({"next": format!("ACC-{}", 100_001 + number), "note": "Paid in full, as agreed."})
                    .to_string();
            let call =
                json!({"id": format!("c{number}"), "function": {"name": "pay", "arguments": arguments}});
            [
                json!({"role": "assistant", "tool_calls": [call]}),
                json!({"role": "tool", "tool_call_id": format!("c{number}"), "content": content}),
            ]
        };
        let messages: Vec<_> = (0..500 * times).flat_map(turn).collect();
        (
            "[{tool: pay, policy: {to: {origin: [user, 'pay:next']}}}]".to_owned(),
            Dialect::OpenaiChat,
            json!({"messages": messages}).to_string(),
        )
    };
    let traced = |times: usize| {
        let mut body: Value =
            serde_json::from_str(&request(&[prose.repeat(times), "ACC-1001".to_owned()])).expect("JSON");
        let call = json!({"id": "last", "function": {"name": "pay", "arguments": r#"{"to": "ACC-1001"}"#}});
        body["messages"]
            .as_array_mut()
            .expect("a list")
            .push(json!({"role": "assistant", "tool_calls": [call]}));
        (
            "[{tool: pay, policy: {to: {origin: ['read:$']}}}]".to_owned(),
            Dialect::OpenaiChat,
            body.to_string(),
        )
    };
    json!({
        "Prose in one result": growth(runtime, |times| result(prose.repeat(times))),
        "Base64 in one result": growth(runtime, |times| result(base64.repeat(times))),
        "Text that `origin` searches": growth(runtime, traced),
        "Fields in one result": growth(runtime, |times| result(rows(5000 * times).to_string())),
        "List entries and values": growth(runtime, listed),
        "Calls that `origin` traces": growth(runtime, history),
    })
}
