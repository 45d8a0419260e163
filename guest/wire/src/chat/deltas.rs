//! Joins one choice's tool-call deltas into calls.
//!
//! Real servers leave the index out, give every call index 0, or repeat the id and the name in each delta, and
//! clients join such deltas in different ways. A client could then run a call that the guard never saw whole. So
//! the client never gets the deltas: it gets the calls that were joined here, and that were checked.

use std::collections::BTreeMap;

use toolrail_json::{JoinedString, Json, Kind, Object, Value, parse};

use crate::{Error, Result};

const MAX_CALLS: usize = 1024;
const KNOWN_MEMBERS: [&str; 5] = ["index", "id", "type", "function", "custom"];

/// The calls of one choice, as far as they have arrived.
#[derive(Debug, Default)]
pub(super) struct PartialCalls {
    calls: Vec<PartialCall>,
    /// The one call of the API's older form, `function_call`.
    function_call: Option<PartialCall>,
}

#[derive(Debug, Default)]
struct PartialCall {
    index: Option<u64>,
    id: String,
    name: String,
    arguments: JoinedString,
    is_custom: bool,
    /// Members that we don't know, such as Gemini's thought signature.
    other_members: BTreeMap<String, Json>,
}

impl PartialCall {
    fn extend(&mut self, name: &str, arguments: Value<'_>) {
        if name != self.name {
            self.name.push_str(name);
        }
        match arguments.kind() {
            Kind::String | Kind::Null => self.arguments.push(arguments),
            // Some servers send an object where the API has its text in a string.
            _ => self.arguments.push(Json::of(arguments.raw()).value()),
        }
    }

    /// Whether the arguments are a whole JSON object, so that any more can only be another call's.
    fn is_complete(&self) -> bool {
        self.arguments.literal().trim_end().ends_with('}') && parse(&self.arguments.text()).is_ok()
    }

    /// The name and the arguments. No arguments mean `{}`, unless the model was stopped before it wrote any.
    fn function(&self, is_cut: bool) -> Object {
        let function = Object::new().with("name", &self.name);
        if self.is_custom {
            function.with("input", &self.arguments)
        } else if self.arguments.is_empty() && !is_cut {
            function.with("arguments", "{}")
        } else {
            function.with("arguments", &self.arguments)
        }
    }

    /// The call as an entry of `tool_calls`.
    fn entry(&self, position: usize, is_cut: bool) -> Object {
        let kind = if self.is_custom { "custom" } else { "function" };
        let id = if self.id.is_empty() { format!("call_{position}") } else { self.id.clone() };
        let mut entry = Object::new()
            .with("index", position)
            .with("id", id)
            .with("type", kind)
            .with(kind, self.function(is_cut));
        for (name, value) in &self.other_members {
            entry = entry.with(name, value);
        }
        entry
    }
}

impl PartialCalls {
    pub fn is_empty(&self) -> bool {
        self.calls.is_empty() && self.function_call.is_none()
    }

    pub fn any_without_arguments(&self) -> bool {
        self.calls.iter().chain(&self.function_call).any(|call| call.arguments.is_empty())
    }

    /// Adds a delta's `function_call`.
    pub fn add_function_call(&mut self, function_call: Value<'_>) -> Result {
        let [name, arguments] = function_call.pick(["name", "arguments"])?;
        self.function_call.get_or_insert_default().extend(&name.text(), arguments);
        Ok(())
    }

    /// Adds an entry of a delta's `tool_calls`.
    pub fn add(&mut self, entry: Value<'_>) -> Result {
        let [index, id, _, function, custom] = entry.pick(KNOWN_MEMBERS)?;
        let [name, arguments, input] = function.or(custom).pick(["name", "arguments", "input"])?;
        let (index, id, name, arguments) = (index.as_u64(), id.text(), name.text(), arguments.or(input));
        let position = match self.find_continued(index, &id, &name, arguments)? {
            Some(position) => position,
            None if self.calls.len() >= MAX_CALLS => return Err(Error::TooManyCalls),
            None => {
                self.calls.push(PartialCall { index, ..PartialCall::default() });
                self.calls.len() - 1
            }
        };
        let call = self.calls.get_mut(position).ok_or(Error::DeltaWithoutCall)?;
        if call.id.is_empty() {
            call.id = id.into_owned();
        }
        call.is_custom |= function.is_null() && !custom.is_null();
        call.extend(&name, arguments);
        for (key, value) in entry.members() {
            if !value.is_null() && !KNOWN_MEMBERS.contains(&&*key.text()) {
                call.other_members.insert(key.text().into_owned(), Json::of(value));
            }
        }
        Ok(())
    }

    /// The position of the call that a delta continues, or `None` if it starts one.
    fn find_continued(
        &self,
        index: Option<u64>,
        id: &str,
        name: &str,
        arguments: Value<'_>,
    ) -> Result<Option<usize>> {
        let mut latest_first =
            self.calls.iter().enumerate().rev().filter(|(_, call)| index.is_none() || call.index == index);
        if !id.is_empty()
            && let Some((position, _)) = latest_first.clone().find(|(_, call)| call.id == id)
        {
            return Ok(Some(position));
        }
        let Some((position, latest)) = latest_first.next() else { return Ok(None) };
        if name.is_empty() && index.is_none() && self.calls.len() > 1 {
            return Err(Error::AmbiguousDelta);
        }
        let starts_a_call = if name.is_empty() || latest.name.is_empty() {
            false
        } else if id.is_empty() {
            // Some servers repeat the name in each delta, even in a last one that has no arguments.
            (index.is_none() || !arguments.is_empty()) && latest.is_complete()
        } else {
            // A new id starts a call, unless the latest one is still waiting for its own.
            !latest.id.is_empty() || latest.is_complete()
        };
        Ok(if starts_a_call { None } else { Some(position) })
    }

    /// The calls as an assistant's message, numbered from zero.
    pub fn message(&self, is_cut: bool) -> Object {
        let mut message = Object::new();
        if !self.calls.is_empty() {
            let entries = self.calls.iter().enumerate().map(|(position, call)| call.entry(position, is_cut));
            message = message.with("tool_calls", Json::array(entries));
        }
        message.with("function_call", self.function_call.as_ref().map(|call| call.function(is_cut)))
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::chat::read_calls;
    use crate::testing::describe;

    /// Each delta is an index, an id, a name and a piece of the arguments.
    fn join(deltas: &[(Option<u64>, &str, &str, &str)]) -> Result<Vec<String>> {
        let (mut calls, mut items) = (PartialCalls::default(), Vec::new());
        for (index, id, name, arguments) in deltas {
            let delta = json!({"index": index, "id": id, "function": {"name": name, "arguments": arguments}});
            calls.add(parse(&delta.to_string())?)?;
        }
        read_calls(calls.message(false).finish().value(), false, &mut |item| items.push(describe(&item)))?;
        Ok(items)
    }

    #[test]
    fn each_servers_habit_gives_the_same_calls() {
        let (first, second) = (Some(0), Some(1));
        for deltas in [
            [(first, "1", "a", "{"), (second, "2", "b", "{}"), (first, "", "", "}")],
            [(first, "1", "a", "{"), (first, "1", "a", "}"), (first, "2", "b", "{}")],
            [(None, "", "a", "{"), (None, "", "", "}"), (None, "", "b", "{}")],
        ] {
            assert_eq!(join(&deltas).unwrap(), ["call a {}", "call b {}"], "{deltas:?}");
        }
    }

    #[test]
    fn a_delta_that_could_belong_to_two_calls_is_an_error() {
        assert_eq!(
            join(&[(None, "1", "a", "{"), (None, "2", "b", "{"), (None, "", "", "}")]),
            Err(Error::AmbiguousDelta)
        );
    }
}
