//! Spreads an exchange over the turns of a chain, whose history the provider keeps.

use std::collections::BTreeMap;

use serde_json::value::{RawValue, to_raw_value};
use serde_json::{Value, json};
use toolrail_engine::Dialect;

use crate::Seen;
use crate::expectations::OUTCOMES;
use crate::traffic::{Reply, Traffic};

/// Each member stays as it was written.
type Members = BTreeMap<String, Box<RawValue>>;

/// The ways in which a chain can carry the case: with a pause, and where it can be, turn by turn.
pub fn forms(case: &Value, whole: &Traffic) -> Vec<Vec<Traffic>> {
    let Some((settings, messages)) = split(whole) else { return Vec::new() };
    let chain = Chain { whole, settings };
    let mut forms = vec![chain.paused(&messages)];
    if case.get("dialect").is_none() && case["past_call"] != "refused" && messages.len() > 1 {
        forms.push(chain.turn_by_turn(&messages));
    }
    forms
}

/// The turns as one exchange: all of their requests, and the last reply.
pub fn as_one(turns: &[Traffic]) -> Traffic {
    let last = turns.last().unwrap();
    let request = turns.iter().map(|turn| turn.request.as_str()).collect();
    Traffic { dialect: last.dialect, request, reply: last.reply.clone() }
}

/// Makes `seen` cover the turns before it too, to compare with [`as_one`].
pub fn add_earlier(seen: &mut Seen, earlier: &Seen) {
    if let (Some(requests), Some(before)) = (&mut seen.passed_on, &earlier.passed_on) {
        requests.insert_str(0, before);
    }
    let is_reached =
        |outcome: &&str| seen.report["outcome"] == *outcome || earlier.report["outcome"] == *outcome;
    seen.report["outcome"] = OUTCOMES.into_iter().rfind(is_reached).into();
    for key in ["findings", "skipped", "fields"] {
        let entries_of = |seen: &Seen| seen.report[key].as_array().cloned().unwrap_or_default();
        let (mut entries, mut new) = (entries_of(earlier), entries_of(seen));
        // Responses repeats its tools in each request, and so what is found in them.
        new.retain(|entry| !entries.contains(entry));
        entries.extend(new);
        seen.report[key] = entries.into();
    }
}

fn messages_key(dialect: Dialect) -> &'static str {
    if dialect == Dialect::Anthropic { "messages" } else { "input" }
}

/// `None` for a request that has no list of messages, or that is a link of some chain already.
fn split(whole: &Traffic) -> Option<(Members, Vec<Box<RawValue>>)> {
    let mut settings: Members = serde_json::from_str(&whole.request).ok()?;
    let is_link = ["previous_response_id", "previous_interaction_id", "conversation", "thread"]
        .iter()
        .any(|&key| settings.contains_key(key));
    if is_link
        || !matches!(
            whole.dialect,
            Dialect::OpenaiResponses | Dialect::Anthropic | Dialect::GeminiInteractions
        )
    {
        return None;
    }
    let written = settings.remove(messages_key(whole.dialect))?;
    let messages = match written.get() {
        text if text.starts_with('"') => format!(r#"[{{"role": "user", "content": {text}}}]"#),
        list => list.to_owned(),
    };
    Some((settings, serde_json::from_str(&messages).ok()?))
}

fn is_from_model(message: &RawValue) -> bool {
    let members: Members = serde_json::from_str(message.get()).unwrap();
    let has = |key: &str, value: &str| members.get(key).is_some_and(|member| member.get() == value);
    has("role", r#""assistant""#) || has("type", r#""function_call""#) || has("type", r#""model_output""#)
}

fn raw(value: impl serde::Serialize) -> Box<RawValue> {
    to_raw_value(&value).unwrap()
}

struct Chain<'a> {
    whole: &'a Traffic,
    /// The request's members, other than its messages.
    settings: Members,
}

impl Chain<'_> {
    /// The history comes at once. The model says nothing, and replies to a second request that adds nothing.
    fn paused(&self, messages: &[Box<RawValue>]) -> Vec<Traffic> {
        vec![self.turn(0, messages, self.past_reply(0, &[])), self.turn(1, &[], self.whole.reply.clone())]
    }

    fn turn_by_turn(&self, messages: &[Box<RawValue>]) -> Vec<Traffic> {
        let sides: Vec<_> =
            messages.chunk_by(|one, next| is_from_model(one) == is_from_model(next)).collect();
        let mut turns = Vec::new();
        for (number, pair) in sides.chunks(2).enumerate() {
            let reply = match pair.get(1) {
                Some(said) => self.past_reply(number, said),
                None => self.whole.reply.clone(),
            };
            turns.push(self.turn(number, pair[0], reply));
        }
        turns
    }

    fn turn(&self, number: usize, messages: &[Box<RawValue>], reply: Reply) -> Traffic {
        let (dialect, mut request) = (self.whole.dialect, self.settings.clone());
        request.insert(messages_key(dialect).to_owned(), raw(messages));
        let previous = number.checked_sub(1).map(reply_id);
        match (dialect, previous) {
            (Dialect::Anthropic, None) => {
                request.insert("thread".to_owned(), raw(json!({"type": "create"})));
            }
            (Dialect::Anthropic, Some(id)) => {
                request.retain(|key, _| key != "system" && key != "tools");
                request
                    .insert("thread".to_owned(), raw(json!({"type": "continue", "previous_message_id": id})));
            }
            (Dialect::GeminiInteractions, Some(id)) => {
                request.insert("previous_interaction_id".to_owned(), raw(id));
            }
            (_, Some(id)) => {
                request.insert("previous_response_id".to_owned(), raw(id));
            }
            (_, None) => {}
        }
        Traffic { dialect, request: serde_json::to_string(&request).unwrap(), reply }
    }

    fn past_reply(&self, number: usize, said: &[Box<RawValue>]) -> Reply {
        let mut reply: Members = match (self.whole.dialect, said) {
            (Dialect::Anthropic, [message]) => serde_json::from_str(message.get()).unwrap(),
            (Dialect::Anthropic, _) => [("content".to_owned(), raw(said))].into(),
            (Dialect::GeminiInteractions, _) => [("steps".to_owned(), raw(said))].into(),
            _ => [("output".to_owned(), raw(said))].into(),
        };
        reply.insert("id".to_owned(), raw(reply_id(number)));
        Reply::Whole(serde_json::to_string(&reply).unwrap())
    }
}

fn reply_id(turn: usize) -> String {
    format!("turn_{turn}")
}
