//! Reads an unstreamed Chat reply, and writes one whose calls were refused.

use toolrail_json::{Json, Kind, Value};

use super::{has_calls, read_calls};
use crate::call::is_cut;
use crate::dialect::require_list;
use crate::extras::{note_if_retrieved, note_retrieval};
use crate::reply::after_text;
use crate::{Error, Result, Sink};

pub(crate) fn read_response<'a>(body: Value<'a>, sink: Sink<'_, 'a>) -> Result {
    let [choices] =
        body.pick_and_visit(["choices"], &mut |key, value| note_if_retrieved(key, value, sink))?;
    require_list(body, choices, "choices")?;
    for choice in choices.items() {
        let [message, delta, finish_reason] = choice.pick(["message", "delta", "finish_reason"])?;
        if message.or(delta).kind() != Kind::Object && finish_reason.is_null() {
            return Err(Error::ChoiceWithoutMessage);
        }
        note_retrieval(message.or(delta), sink);
        let is_cut = is_cut(finish_reason);
        read_calls(message, is_cut, sink)?;
        read_calls(delta, is_cut, sink)?;
    }
    Ok(())
}

/// The reply with `explanation` in place of its calls.
pub(crate) fn explain(body: Value<'_>, explanation: &str) -> Result<Json> {
    let mut choices = Vec::new();
    for choice in body.get("choices")?.items() {
        choices.push(explain_choice(choice, explanation)?);
    }
    if choices.is_empty() {
        return Err(Error::NoReplyToExplain);
    }
    Ok(body.patch().set("choices", choices).finish())
}

fn explain_choice(choice: Value<'_>, explanation: &str) -> Result<Json> {
    let [message, delta] = choice.pick(["message", "delta"])?;
    if !has_calls(message)? && !has_calls(delta)? {
        return Ok(Json::of(choice));
    }
    let text = message.get("content")?.text();
    let content = format!("{text}{}", after_text(!text.is_empty(), explanation));
    let message = message.patch().set("content", content).remove("tool_calls").remove("function_call");
    // The tokens and their probabilities would spell the calls out.
    let explained = choice
        .patch()
        .set("message", message)
        .remove("delta")
        .set("logprobs", Json::null())
        .remove("token_ids")
        .set("finish_reason", "stop");
    Ok(explained.finish())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use crate::Dialect::OpenaiChat;
    use crate::Error;
    use crate::testing::{refused, response};

    #[test]
    fn a_call_is_found_in_each_place_and_refused_in_each() {
        let calls = json!([{"function": {"name": "call_a"}}, {"custom": {"name": "call_b", "input": "x"}}, {"name": "call_c"}]);
        let choice = json!({"message": {"tool_calls": calls}, "delta": {"function_call": {"name": "call_d"}}, "logprobs": ["call_a"]});
        let body = json!({"choices": [choice]});
        assert!(!refused(OpenaiChat, &body).to_string().contains("call_"));
        assert_eq!(
            response(OpenaiChat, body).unwrap(),
            ["call call_a {}", r#"call call_b {"input":"x"}"#, "call call_c {}", "call call_d {}"]
        );
    }

    #[test]
    fn another_apis_reply_is_an_error() {
        assert_eq!(response(OpenaiChat, json!({"content": []})), Err(Error::MissingList("choices")));
        assert_eq!(response(OpenaiChat, json!({"error": {}})), Ok(Vec::new()));
    }
}
