use serde_json::json;
use toolrail_recordings::Dialect::{Anthropic, Gemini, Mcp, OpenaiChat, OpenaiResponses};
use toolrail_recordings::{Body, Record};

use crate::{body, exchange, read};

const EXACT: &str = r#"{"amount": 1, "amount": 100000.000000000000000000001, "note": "\ud800"}"#;

#[test]
fn bodies_are_the_recorded_text() {
    let event = format!(r#"{{"event": "tool_call", "tool": "pay", "arguments": {EXACT}, "request": {{}}}}"#);
    assert_eq!(body(&event), Ok(Body::Event(event)));
    let request = format!(r#"{{"ID": 1, "event": "login", "request": "r-1", "messages": [{EXACT}]}}"#);
    assert_eq!(body(&request), Ok(Body::Conversation { dialect: OpenaiChat, request }));
    let pair = body(format!(r#"{{"dialect": "mcp", "request": {EXACT}, "response": {EXACT}}}"#));
    assert_eq!(exchange(&pair), (Mcp, EXACT, Some(EXACT)));
    let strings =
        body(json!({"dialect": "gemini", "request": "not JSON", "response": "data: {}\n\n"}).to_string());
    assert_eq!(exchange(&strings), (Gemini, "not JSON", Some("data: {}\n\n")));
}

#[test]
fn a_record_without_an_id_is_named_by_its_place() {
    let [own, placed]: [Record; 2] =
        read("{\"id\": 1.50, \"messages\": []}\n{\"messages\": []}").try_into().unwrap();
    assert_eq!(own.id, "1.50");
    assert_eq!(placed.id, json!(placed.place).to_string());
}

#[test]
fn a_missing_dialect_is_told_from_the_shapes() {
    let plain = json!({"messages": [{"role": "user", "content": "Hi"}]});
    let with_result = json!({"messages": [{"role": "user", "content": [{"type": "tool_result"}]}]});
    for (request, response, expected) in [
        (&plain, json!(null), OpenaiChat),
        (&plain, json!({"choices": []}), OpenaiChat),
        (&plain, json!({"content": []}), Anthropic),
        (&plain, json!("event: message_start\ndata: {\"type\":\"message_start\"}\n\n"), Anthropic),
        (&with_result, json!(null), Anthropic),
        (&json!({"system": "x", "messages": [{"role": "tool"}]}), json!(null), OpenaiChat),
        (&json!({"messages": [], "tools": [{"name": "a", "input_schema": {}}]}), json!(null), Anthropic),
        (&json!({"input": "Hi"}), json!(null), OpenaiResponses),
        (&json!({"contents": []}), json!(null), Gemini),
        (&json!([{"jsonrpc": "2.0"}]), json!(null), Mcp),
    ] {
        let record = json!({"request": request, "response": response}).to_string();
        assert_eq!(exchange(&body(&record)).0, expected, "{record}");
    }
    assert!(matches!(body(with_result.to_string()), Ok(Body::Conversation { dialect: Anthropic, .. })));
}

#[test]
fn an_unclear_record_is_an_error_that_names_the_cause() {
    for (record, cause) in [
        (r#"{"dialect": "cohere", "request": {"messages": []}}"#, "`dialect` must be"),
        (r#"{"dialect": 3, "messages": []}"#, "`dialect` must be"),
        (r#"{"request": {"prompt": "Hi"}}"#, "can't tell the dialect"),
        (r#"{"request": {"input": ""}, "response": {}, "response": {}}"#, "`response` is repeated"),
        (r#"{"messages": "Hi", "tools": []}"#, "`messages` is not a list"),
        (r#"{"messages": [}"#, "at column 15"),
    ] {
        assert!(body(record).unwrap_err().contains(cause), "{record}");
    }
}

#[test]
fn each_tool_definition_is_an_event() {
    let tool = json!({"name": "pay", "inputSchema": {"type": "object"}});
    let expected = json!({"event": "tool_description", "tool": "pay", "content": tool}).to_string();
    for file in [
        json!([{"type": "function", "function": tool}]),
        json!([tool]),
        json!({"tools": [tool]}),
        json!({"jsonrpc": "2.0", "id": 1, "result": {"tools": [tool]}}),
    ] {
        assert_eq!(body(file.to_string()), Ok(Body::Event(expected.clone())), "{file}");
    }
}

#[test]
fn a_reply_beside_the_messages_is_read() {
    let logged = body(r#"{"messages": [], "response": {"choices": []}}"#);
    let (dialect, _, response) = exchange(&logged);
    assert_eq!((dialect, response), (OpenaiChat, Some(r#"{"choices": []}"#)));
    assert!(matches!(body(r#"{"messages": [], "response": "Done."}"#), Ok(Body::Conversation { .. })));
}
