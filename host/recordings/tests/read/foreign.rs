use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::{Value, json};
use toolrail_recordings::{Body, Dialect};

use crate::{body, exchange, outline, read};

fn har_entry(url: &str, status: u16, content: &Value) -> Value {
    json!({
        "request": {"method": "POST", "url": url, "postData": {"text": "{\"messages\": []}"}},
        "response": {"status": status, "content": content},
    })
}

#[test]
fn a_har_file_is_read_entry_by_entry() {
    let encoded = json!({"text": STANDARD.encode("{\"content\": [\"好\"]}"), "encoding": "base64"});
    let entries = [
        har_entry("https://example.com/app.js", 200, &json!({"text": "x"})),
        har_entry("https://example.com/v1/messages?beta=true", 200, &encoded),
        har_entry("https://example.com/v1/chat/completions", 502, &json!({"text": "<html>"})),
        har_entry("https://example.com/v1/chat/completions", 200, &json!({"size": 90})),
    ];
    let har = json!({"log": {"pages": [{"id": "]"}], "entries": entries, "more": [1], "comment": "}"}});
    for text in [har.to_string(), format!("{har:#}"), json!({"first": 1, "log": har["log"]}).to_string()] {
        let records = read(text);
        assert_eq!(records.len(), 4);
        assert_eq!(
            exchange(&records[0].body),
            (Dialect::Anthropic, "{\"messages\": []}", Some("{\"content\": [\"好\"]}"))
        );
        assert_eq!(exchange(&records[1].body).2, None);
        assert_eq!(exchange(&records[2].body).2, None);
        assert!(records[3].body.as_ref().unwrap_err().contains("no response body"));
    }
    let lines = outline(format!("{{\"log\": {{\"entries\": [\n{},\n{}", entries[1], "{\"request\": "));
    assert!(lines.starts_with("2:\"") && lines.ends_with(" 3:error"), "{lines}");
}

#[test]
fn a_litellm_reply_is_restated_in_the_dialect_of_its_messages() {
    let arguments = r#"{"amount": 1, "amount": 2.50}"#;
    let payload = json!({
        "call_type": "anthropic_messages",
        "model_parameters": {},
        "messages": [{"role": "user", "content": [{"type": "tool_result", "content": "x"}]}],
        "response": {"choices": [{"message": {"tool_calls": [{"id": "c", "function": {"name": "pay", "arguments": arguments}}]}}]},
    });
    let expected =
        format!(r#"{{"content":[{{"type":"tool_use","id":"c","name":"pay","input":{arguments}}}]}}"#);
    let read_body = body(payload.to_string());
    let (dialect, _, response) = exchange(&read_body);
    assert_eq!((dialect, response), (Dialect::Anthropic, Some(&*expected)));
    assert!(
        read(json!({"call_type": "aembedding", "model_parameters": {}, "messages": "x"}).to_string())
            .is_empty()
    );
}

fn otlp(attributes: &Value) -> String {
    let pairs: Vec<_> = attributes
        .as_object()
        .unwrap()
        .iter()
        .map(|(key, value)| json!({"key": key, "value": value}))
        .collect();
    json!({"resourceSpans": [{"scopeSpans": [{"spans": [{"spanId": "ab", "attributes": pairs}]}]}]})
        .to_string()
}

#[test]
fn structured_attributes_become_plain_json() {
    let pairs = json!([
        {"key": "n", "value": {"intValue": "9007199254740993"}},
        {"key": "n", "value": {"arrayValue": {"values": [{"boolValue": true}, {}]}}},
    ]);
    let span = otlp(&json!({
        "gen_ai.operation.name": {"stringValue": "execute_tool"},
        "gen_ai.tool.name": {"stringValue": "pay"},
        "gen_ai.tool.call.arguments": {"kvlistValue": {"values": pairs}},
    }));
    let expected = r#"{"event":"tool_call","tool":"pay","call_id":"","arguments":{"n":9007199254740993,"n":[true,null]}}"#;
    assert_eq!(body(span), Ok(Body::Event(expected.to_owned())));
}

#[test]
fn a_model_span_that_lost_its_content_is_an_error() {
    let chat = json!({"stringValue": "chat"});
    assert!(
        body(otlp(&json!({"gen_ai.operation.name": chat}))).unwrap_err().contains("capture message content")
    );
    let cut = otlp(&json!({"gen_ai.input.messages": {"stringValue": "[{\"role\": \"us"}}));
    assert!(body(cut).unwrap_err().contains("attribute length limit"));
    assert!(read(otlp(&json!({"http.route": chat}))).is_empty());
}

#[test]
fn an_adk_session_is_its_whole_events() {
    let content = json!({"role": "user", "parts": [{"text": "Hi"}]});
    for key in ["appName", "app_name"] {
        let session =
            json!({key: "app", "events": [{"content": content, "partial": true}, {"content": content}, {}]});
        let request = json!({"contents": [content]}).to_string();
        assert_eq!(body(session.to_string()), Ok(Body::Conversation { dialect: Dialect::Gemini, request }));
    }
}

#[test]
fn calls_in_numbered_attributes_join_the_reply() {
    let span = body(otlp(&json!({
        "gen_ai.output.messages": {"stringValue": r#"[{"role": "assistant", "parts": []}]"#},
        "gen_ai.completion.0.function_call.name": {"stringValue": "pay"},
        "gen_ai.completion.0.function_call.arguments": {"stringValue": "{}"},
    })));
    assert!(exchange(&span).2.unwrap().contains(r#"[{"function":{"name":"pay","arguments":"{}"}}]"#));
}
