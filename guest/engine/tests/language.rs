//! The catalogue as a whole, and what decides the language where no case can show it.

#![cfg(test)]

#[path = "cases/translation.rs"]
mod translation;

use serde_json::{Value, json};
use toolrail_engine::{Action, Answer, Context, Dialect, Exchange, Guard, Next, Source, Step};
use toolrail_messages::{Language, notice, refusals, samples};

const DENIES: &str = "tools: [{tool: pay, policy: {amount: {max: 5}}}]";
const IN_ENGLISH: &str = "Toolrail blocked the call to `pay`: `amount` is above the limit of 5.";
const IN_CHINESE: &str = "Toolrail 已封鎖呼叫 `pay`：`amount` 超過上限 5。";

fn load(policy: &str) -> Guard {
    Guard::load(&Source { name: "policy".to_owned(), text: policy.to_owned() }, &[]).unwrap()
}

/// The refusal's body, if there is one, and the report.
fn finish(step: Step) -> (Value, Value) {
    let Next::Done(verdict) = step.next else { panic!("the exchange has no verdict") };
    let refusal = match verdict.action {
        Action::Respond(reply) => serde_json::from_str(&reply.body).unwrap(),
        _ => Value::Null,
    };
    (refusal, serde_json::from_str(&verdict.report).unwrap())
}

fn accepting(language: &str, policy: &str, dialect: Dialect) -> Exchange {
    let mut exchange = load(policy).begin(Context::new(dialect));
    exchange.request_head("POST", "/", &[("Accept-Language".to_owned(), language.to_owned())]);
    exchange
}

fn asking(words: &str) -> Value {
    json!({"messages": [{"role": "user", "content": words}]})
}

fn paying(words: &str) -> String {
    json!({"event": "tool_call", "tool": "pay", "arguments": {"amount": 9}, "dialect": "openai-chat", "request": asking(words)})
        .to_string()
}

#[test]
fn every_message_is_translated() {
    for message in samples() {
        let [english, chinese] = Language::ALL.map(|language| message.text(language));
        translation::check(&english, &chinese, "").unwrap();
    }
}

#[test]
fn no_message_that_comes_back_in_a_result_is_more_suspect_in_chinese() {
    // A notice's last words are the assistant's, and never a result.
    let endings = [notice::question(), notice::too_long()].map(|ending| ending.to_string());
    let mut faults = Vec::new();
    for message in samples().filter(|message| !endings.contains(&message.to_string())) {
        let is_whole = message.to_string().starts_with("Toolrail");
        let refusal = if is_whole { message } else { refusals::blocked(refusals::call_to("pay"), message) };
        let [english, chinese] = Language::ALL.map(|language| refusal.text(language));
        faults.extend(translation::check_as_result(&english, &chinese).err());
    }
    assert!(faults.is_empty(), "{faults:#?}");
}

#[test]
fn accept_language_decides_where_the_user_has_no_words() {
    let call = json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "pay", "arguments": {"amount": 9}}});
    for (accepted, policy, expected) in [
        ("zh-TW,en;q=0.5", DENIES, IN_CHINESE),
        ("en,zh-TW;q=0.5", DENIES, IN_ENGLISH),
        ("zh-TW", &format!("language: en\n{DENIES}"), IN_ENGLISH),
    ] {
        let (refusal, _) = finish(accepting(accepted, policy, Dialect::Mcp).pre_call(call.to_string()));
        assert_eq!(refusal["error"]["message"], expected);
    }
}

#[test]
fn the_users_words_count_for_more_than_accept_language() {
    for (accepted, words, expected) in
        [("zh-TW", "Pay the bill.", IN_ENGLISH), ("en", "幫我繳費", IN_CHINESE)]
    {
        let (refusal, _) = finish(accepting(accepted, DENIES, Dialect::Event).pre_call(paying(words)));
        assert_eq!(refusal["message"], expected);
    }
}

#[test]
fn a_failure_is_chinese_for_the_user_and_english_in_the_report() {
    let mut exchange = accepting("en", "{}", Dialect::OpenaiChat);
    exchange.pre_call(asking("幫我繳費").to_string());
    let (refusal, report) = finish(exchange.post_call([0xff]));
    assert_eq!(refusal["error"]["message"], "Toolrail 無法檢查這個回應：內容不是有效的 UTF-8");
    assert_eq!(refusal["error"]["code"], "guard_error");
    assert_eq!(report["error"], "Toolrail can't check the response: it is not valid UTF-8");
}

#[test]
fn an_approver_gets_both_languages_and_the_host_of_an_event_is_told_the_users() {
    let guard = load("[{tool: pay, policy: {require_human: {amount_gt: 5}}}]");
    for (words, language) in [("幫我繳費", json!("zh-TW")), ("Pay the bill.", Value::Null)] {
        let mut exchange =
            guard.begin(Context { services: vec!["approver".to_owned()], ..Context::new(Dialect::Event) });
        let Next::Wait(needs) = exchange.pre_call(paying(words)).next else { panic!("nobody is asked") };
        let asked: Value = serde_json::from_str(&needs[0].body).unwrap();
        assert_eq!(asked["reasons"], json!(["`amount` is above 5, so a person must approve the call"]));
        assert_eq!(asked["reasons_zh"], json!(["`amount` 大於 5，因此須經人工核准"]));
        let body = json!({"id": "a", "status": "approved"}).to_string();
        let (_, report) =
            finish(exchange.resume(vec![Answer { id: needs[0].id, status: Some(200), body, elapsed_ms: 0 }]));
        assert_eq!(report["language"], language);
    }
}
