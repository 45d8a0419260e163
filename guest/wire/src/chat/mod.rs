//! OpenAI Chat Completions.

mod stream;

use toolrail_json::{Kind, Value, array, quote};

use crate::content::{note_streamed, read_beside, read_prompt, read_said};
use crate::dialect::require_shape;
use crate::extras::{note_if_retrieved, note_retrieval, read_extra};
use crate::item::is_cut;
use crate::reply::after_text;
use crate::tools::{note_search_model, read_tools};
use crate::{Call, Item, Result, Role, Sink, ToolResult};

pub(crate) use stream::Held;

pub(crate) fn read_request<'a>(body: Value<'a>, sink: Sink<'_, 'a>) -> Result {
    let read = ["messages", "tools", "functions", "stream", "model"];
    let [messages, tools, functions, stream, model] =
        body.pick_and_visit(read, &mut |key, value| read_extra(key, value, sink))?;
    if messages.kind() != Kind::Array {
        return Err("it has no `messages` list".into());
    }
    note_streamed(stream, sink);
    note_search_model(model, sink);
    read_tools(tools, sink)?;
    read_tools(functions, sink)?;
    for message in messages.items() {
        if message.kind() != Kind::Object {
            return Err("a message is not an object".into());
        }
        let mut has_more = false;
        let [role, content, call_id, name] = message
            .pick_and_visit(["role", "content", "tool_call_id", "name"], &mut |_, _| has_more = true)?;
        match &*role.text() {
            "system" | "developer" => read_prompt(Role::System, content, sink)?,
            "user" => read_prompt(Role::User, content, sink)?,
            "assistant" => read_said(content, sink)?,
            // Besides `tool`, this is the legacy `function`, or whatever a compatible server or a log has.
            _ => sink(Item::Result(ToolResult::new(call_id, name).with_content(content))),
        }
        if has_more {
            read_beside(message, content, sink)?;
        }
    }
    Ok(())
}

pub(crate) fn read_response<'a>(body: Value<'a>, sink: Sink<'_, 'a>) -> Result {
    let [choices] =
        body.pick_and_visit(["choices"], &mut |key, value| note_if_retrieved(key, value, sink))?;
    require_shape(body, choices, "choices")?;
    for choice in choices.items() {
        let [message, delta, finish_reason] = choice.pick(["message", "delta", "finish_reason"])?;
        if message.or(delta).kind() != Kind::Object && finish_reason.is_null() {
            return Err("a choice has no `message`".into());
        }
        note_retrieval(message.or(delta), sink);
        let cut = is_cut(finish_reason);
        read_calls(message, cut, sink)?;
        read_calls(delta, cut, sink)?;
    }
    Ok(())
}

pub(crate) fn read_calls<'a>(message: Value<'a>, cut: bool, sink: Sink<'_, 'a>) -> Result {
    let [tool_calls, function_call] = message.pick(["tool_calls", "function_call"])?;
    let mut found = |call: Call<'a>| sink(Item::Call(call.cut_if(cut)));
    for entry in tool_calls.list("tool_calls")? {
        let [id, function, custom] = entry.pick(["id", "function", "custom"])?;
        if !custom.is_null() {
            let [name, input] = custom.pick(["name", "input"])?;
            found(Call::free_text(id, name, input).in_namespace_of(holder_of_namespace(entry, custom)?)?);
        }
        if !function.is_null() || custom.is_null() {
            let [name, arguments] = function.or(entry).pick(["name", "arguments"])?;
            found(Call::encoded(id, name, arguments).in_namespace_of(holder_of_namespace(entry, function)?)?);
        }
    }
    if !function_call.is_empty() {
        let [name, arguments] = function_call.pick(["name", "arguments"])?;
        found(Call::encoded(Value::default(), name, arguments));
    }
    Ok(())
}

/// Chat has no namespaces. A gateway that translates from Responses keeps one beside the id or the name.
fn holder_of_namespace<'a>(entry: Value<'a>, function: Value<'a>) -> Result<Value<'a>> {
    Ok(if entry.get("namespace")?.is_empty() { function } else { entry })
}

fn has_calls(message: Value<'_>) -> Result<bool> {
    Ok(message.pick(["tool_calls", "function_call"])?.iter().any(|calls| !calls.is_empty()))
}

/// The reply with `explanation` in place of its calls. Log probabilities would spell the calls out.
pub(crate) fn explain(body: Value<'_>, explanation: &str) -> Result<String> {
    let mut choices = Vec::new();
    for choice in body.get("choices")?.items() {
        let [message, delta] = choice.pick(["message", "delta"])?;
        if !has_calls(message)? && !has_calls(delta)? {
            choices.push(choice.raw().to_owned());
            continue;
        }
        let text = message.get("content")?.text();
        let content = quote(&format!("{text}{}", after_text(!text.is_empty(), explanation)));
        let message = message.with(&[("content", &content), ("tool_calls", ""), ("function_call", "")]);
        choices.push(choice.with(&[
            ("message", &message),
            ("delta", ""),
            ("logprobs", "null"),
            ("token_ids", ""),
            ("finish_reason", "\"stop\""),
        ]));
    }
    if choices.is_empty() {
        return Err("there is no reply to explain in".into());
    }
    Ok(body.with(&[("choices", &array(choices))]))
}
