//! Conversations that the provider keeps: reading a request's link, mending it after a refusal, and transcripts.

#![cfg(test)]

use serde_json::{Value, json};
use toolrail_json::{Edits, parse};
use toolrail_wire::Dialect::{Anthropic, Gemini, OpenaiChat, OpenaiResponses};
use toolrail_wire::{Dialect, Item, Link, Refusal, RefusedCall, TurnStream};

const BLOCKED: &str = r#"{"error":"blocked_by_policy"}"#;

fn link(dialect: Dialect, request: &Value) -> Link {
    dialect.link(parse(&request.to_string()).unwrap()).unwrap()
}

/// The request as it goes upstream, where a session has remembered `stored` refused calls.
fn mended(dialect: Dialect, request: &Value, stored: Vec<RefusedCall>) -> Option<Value> {
    let (text, mut link, mut edits) = (request.to_string(), link(dialect, request), Edits::default());
    link.refused.extend(stored);
    dialect.mend(parse(&text).unwrap(), &text, &link, &mut edits).unwrap();
    edits.apply(&text).map(|text| serde_json::from_str(&text).unwrap())
}

fn refused_calls(dialect: Dialect, reply: &Value) -> Vec<RefusedCall> {
    dialect.refused_calls(parse(&reply.to_string()).unwrap())
}

fn refusal() -> Refusal {
    Refusal { status: 403, code: "blocked", message: "No.".to_owned(), as_message: true, notice: None }
}

fn refused(dialect: Dialect, reply: &Value) -> Value {
    serde_json::from_str(
        &dialect.refuse(parse(&reply.to_string()).unwrap(), Default::default(), &refusal()).body,
    )
    .unwrap()
}

/// An item without its place in the body.
fn summary(item: Item<'_>) -> String {
    match item {
        Item::Call(call) => {
            format!("call {} {} {:?} {}", call.id, call.tool, call.arguments(), call.is_hosted)
        }
        Item::Result(result) => {
            let parts: Vec<_> = result.parts.iter().map(|part| part.raw()).collect();
            format!("result {} {} {parts:?}", result.call_id, result.tool)
        }
        Item::Said(text) => format!("said {}", text.text()),
        other => format!("{other:?}"),
    }
}

fn request_items(dialect: Dialect, request: &Value) -> Vec<String> {
    let mut items = Vec::new();
    dialect
        .read_request(parse(&request.to_string()).unwrap(), &mut |item| items.push(summary(item)))
        .unwrap();
    items
}

fn stream(dialect: Dialect, events: &[Value]) -> TurnStream {
    let mut stream = TurnStream::new(dialect).unwrap();
    stream.keep_transcript();
    let text: String = events.iter().map(|event| format!("data: {event}\n\n")).collect();
    stream.push(&text, true, &mut String::new()).ok();
    stream
}

fn transcript(stream: &TurnStream) -> Option<Value> {
    stream.transcript().map(|text| serde_json::from_str(&text).unwrap())
}

fn responses_reply() -> Value {
    json!({"id": "resp_1", "output": [
        {"type": "mcp_call", "id": "m1", "server_label": "wiki", "name": "read", "output": "A page."},
        {"type": "function_call", "call_id": "c1", "name": "send", "arguments": "{}"},
    ]})
}

fn anthropic_reply() -> Value {
    json!({"id": "msg_1", "stop_reason": "tool_use", "content": [
        {"type": "thinking", "thinking": "Hm.", "signature": "c2ln"},
        {"type": "server_tool_use", "id": "s1", "name": "web_search", "input": {"query": "q"}},
        {"type": "web_search_tool_result", "tool_use_id": "s1", "content": [{"title": "A page."}]},
        {"type": "text", "text": "One moment."},
        {"type": "tool_use", "id": "t1", "name": "click", "toolset_name": "browser", "input": {"x": 1}},
    ]})
}

fn anthropic_events() -> Vec<Value> {
    let start =
        |index: u8, block| json!({"type": "content_block_start", "index": index, "content_block": block});
    let delta = |index: u8, delta| json!({"type": "content_block_delta", "index": index, "delta": delta});
    let input = |index, piece: &str| delta(index, json!({"type": "input_json_delta", "partial_json": piece}));
    let stop = |index: u8| json!({"type": "content_block_stop", "index": index});
    vec![
        json!({"type": "message_start", "message": {"id": "msg_1", "stop_reason": null, "content": []}}),
        start(0, json!({"type": "thinking", "thinking": "", "signature": ""})),
        delta(0, json!({"type": "thinking_delta", "thinking": "Hm."})),
        delta(0, json!({"type": "signature_delta", "signature": "c2ln"})),
        stop(0),
        start(1, json!({"type": "server_tool_use", "id": "s1", "name": "web_search", "input": {}})),
        input(1, r#"{"que"#),
        input(1, r#"ry": "q"}"#),
        stop(1),
        start(2, anthropic_reply()["content"][2].clone()),
        stop(2),
        start(3, json!({"type": "tool_use", "id": "dropped", "name": "click", "input": {}})),
        json!({"type": "content_block_stop", "index": 3, "incomplete": true}),
        start(3, json!({"type": "text", "text": "One"})),
        delta(3, json!({"type": "text_delta", "text": " moment."})),
        stop(3),
        start(
            4,
            json!({"type": "tool_use", "id": "t1", "name": "click", "toolset_name": "browser", "input": {}}),
        ),
        input(4, r#"{"x": 1}"#),
        stop(4),
        json!({"type": "message_delta", "delta": {"stop_reason": "tool_use"}}),
        json!({"type": "message_stop"}),
    ]
}

#[test]
fn a_link_says_what_a_request_continues_and_whether_it_is_kept() {
    let id = |id: &str| Some(id.to_owned());
    let thread = json!({"type": "continue", "previous_message_id": "msg_1"});
    for (dialect, request, previous, conversation, is_kept) in [
        (OpenaiResponses, json!({}), None, None, true),
        (
            OpenaiResponses,
            json!({"previous_response_id": "resp_1", "store": false}),
            id("resp_1"),
            None,
            false,
        ),
        (OpenaiResponses, json!({"conversation": "conv_1"}), None, id("conv_1"), true),
        (
            OpenaiResponses,
            json!({"conversation": {"id": "conv_1"}, "store": false}),
            None,
            id("conv_1"),
            true,
        ),
        (Anthropic, json!({"messages": []}), None, None, false),
        (Anthropic, json!({"messages": [], "thread": {"type": "create"}}), None, None, true),
        (Anthropic, json!({"messages": [], "thread": thread}), id("msg_1"), None, true),
        (OpenaiChat, json!({"messages": [], "store": true}), None, None, false),
    ] {
        assert_eq!(link(dialect, &request), Link { previous, conversation, is_kept, ..Link::default() });
        assert_eq!(request_items(dialect, &request), [""; 0], "{request}");
        assert_eq!(mended(dialect, &request, Vec::new()), None);
    }
}

#[test]
fn history_is_missing_where_no_id_can_name_it() {
    for (dialect, request) in [
        (OpenaiResponses, json!({"previous_response_id": 7})),
        (OpenaiResponses, json!({"conversation": {"name": "c"}})),
        (OpenaiResponses, json!({"input": [{"type": "item_reference", "id": "i1"}]})),
        (Anthropic, json!({"messages": [], "thread": {"type": "continue"}})),
        (Anthropic, json!({"messages": [], "thread": {"type": "fork", "previous_message_id": "msg_1"}})),
        (Gemini, json!({"contents": [], "cachedContent": "cachedContents/1"})),
    ] {
        assert_eq!(request_items(dialect, &request), ["HistoryMissing"], "{request}");
        assert_eq!(link(dialect, &request).previous, None);
    }
}

#[test]
fn the_id_of_a_refusal_is_enough_to_mend_the_next_request() {
    let explained = refused(OpenaiResponses, &responses_reply());
    assert_eq!(OpenaiResponses.reply_id(parse(&explained.to_string()).unwrap()).unwrap(), "resp_1");
    let output = json!({"type": "function_call_output", "call_id": "c1", "output": BLOCKED});
    let user = json!({"role": "user", "content": "Go on."});
    for (input, expected) in [
        (Some(json!("Go on.")), json!([output, user])),
        (Some(json!([user])), json!([output, user])),
        (Some(json!([])), json!([output])),
        (Some(json!(null)), json!([output])),
        (None, json!([output])),
    ] {
        let mut request = json!({"previous_response_id": explained["id"]});
        if let Some(input) = input {
            request["input"] = input;
        }
        let expected = json!({"previous_response_id": "resp_1", "input": expected});
        assert_eq!(mended(OpenaiResponses, &request, Vec::new()).unwrap(), expected);
        // A session may know of the same call, which must still be answered only once.
        let stored = refused_calls(OpenaiResponses, &responses_reply());
        assert_eq!(mended(OpenaiResponses, &request, stored).unwrap(), expected);
    }
}

#[test]
fn a_call_that_the_request_answers_gets_no_second_answer() {
    let request = json!({"input": [{"type": "function_call_output", "call_id": "c1", "output": "ok"}]});
    assert_eq!(mended(OpenaiResponses, &request, refused_calls(OpenaiResponses, &responses_reply())), None);
    let request =
        json!({"messages": [{"role": "user", "content": [{"type": "tool_result", "tool_use_id": "t1"}]}]});
    assert_eq!(mended(Anthropic, &request, refused_calls(Anthropic, &anthropic_reply())), None);
}

#[test]
fn a_reply_that_could_not_be_continued_is_refused_with_an_error() {
    let mut in_conversation = responses_reply();
    in_conversation["conversation"] = json!({"id": "conv_1"});
    let computer = json!({"id": "resp_1", "output": [{"type": "computer_call", "call_id": "c1"}]});
    for reply in [in_conversation, computer] {
        assert_eq!(refused(OpenaiResponses, &reply)["error"]["code"], "blocked");
    }
}

#[test]
fn a_thread_goes_on_after_a_refusal_with_an_error_result_first() {
    let explained = refused(Anthropic, &anthropic_reply());
    assert_eq!((&explained["id"], &explained["stop_reason"]), (&json!("msg_1"), &json!("end_turn")));
    let stored = serde_json::to_string(&refused_calls(Anthropic, &anthropic_reply())).unwrap();
    let user = json!({"role": "user", "content": "Go on."});
    let request = json!({"thread": {"type": "continue", "previous_message_id": "msg_1"}, "messages": [user]});
    let result = json!({
        "type": "tool_result", "tool_use_id": "t1", "toolset_name": "browser", "content": BLOCKED, "is_error": true,
    });
    let mended = mended(Anthropic, &request, serde_json::from_str(&stored).unwrap()).unwrap();
    assert_eq!(mended["messages"], json!([{"role": "user", "content": [result]}, user]));
}

#[test]
fn a_reply_reads_as_it_would_if_the_client_sent_it_back() {
    let chat = json!({"role": "assistant", "tool_calls": [{"id": "c1", "function": {"name": "f", "arguments": "{}"}}]});
    let gemini =
        json!({"role": "model", "parts": [{"text": "Yes."}, {"functionCall": {"name": "f", "args": {}}}]});
    let anthropic = json!({"role": "assistant", "content": anthropic_reply()["content"]});
    for (dialect, reply, request, count) in [
        (OpenaiResponses, responses_reply(), json!({"input": responses_reply()["output"]}), 2),
        (Anthropic, anthropic_reply(), json!({"messages": [anthropic]}), 4),
        (OpenaiChat, json!({"choices": [{"message": chat}]}), json!({"messages": [chat]}), 1),
        (Gemini, json!({"candidates": [{"content": gemini}]}), json!({"contents": [gemini]}), 2),
    ] {
        let (reply, mut items) = (reply.to_string(), Vec::new());
        dialect.read_reply_as_history(parse(&reply).unwrap(), &mut |item| items.push(summary(item))).unwrap();
        assert_eq!(items, request_items(dialect, &request));
        assert_eq!(items.len(), count);
    }
}

#[test]
fn an_anthropic_transcript_is_the_unstreamed_reply_even_after_a_refusal() {
    let stream = stream(Anthropic, &anthropic_events());
    assert!(!stream.refuse(&refusal()).contains("t1"));
    assert_eq!(transcript(&stream).unwrap(), anthropic_reply());
}

#[test]
fn a_responses_transcript_has_the_items_that_the_final_event_leaves_out() {
    let reply = responses_reply();
    let done = |index: usize| json!({"type": "response.output_item.done", "output_index": index, "item": reply["output"][index]});
    for output in [reply["output"].clone(), json!([reply["output"][1]]), json!([]), json!(null)] {
        let completed = json!({"type": "response.completed", "response": {"id": "resp_1", "output": output}});
        assert_eq!(transcript(&stream(OpenaiResponses, &[done(0), done(1), completed])).unwrap(), reply);
    }
}

#[test]
fn a_stream_that_did_not_finish_has_no_transcript() {
    let events = anthropic_events();
    for length in 0..events.len() - 1 {
        assert_eq!(transcript(&stream(Anthropic, &events[..length])), None, "after {length} events");
    }
    let created = json!({"type": "response.created", "response": {"id": "resp_1"}});
    assert_eq!(transcript(&stream(OpenaiResponses, &[created])), None);
}
