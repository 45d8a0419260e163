//! Joins one choice's tool-call deltas into calls.
//!
//! Real servers leave the index out, give every call index 0, and repeat the id and the name in
//! each delta. Whatever is made of them here is what the client gets, so the two can't disagree.

use std::collections::BTreeMap;

use toolrail_json::{Kind, Value, array, object, parse, quote};

use crate::Result;

const MAX_CALLS: usize = 1024;

#[derive(Debug, Default)]
pub(super) struct Drafts {
    calls: Vec<Draft>,
    legacy: Option<Draft>,
}

#[derive(Debug, Default)]
struct Draft {
    index: Option<u64>,
    id: String,
    name: String,
    /// Still escaped, since a surrogate pair may be cut between two deltas.
    arguments: String,
    is_custom: bool,
    /// Members that we don't know, such as Gemini's thought signature.
    extras: BTreeMap<String, String>,
}

impl Draft {
    fn extend(&mut self, name: &str, arguments: Value<'_>) {
        if name != self.name {
            self.name.push_str(name);
        }
        match arguments.kind() {
            Kind::String | Kind::Null => self.arguments.push_str(arguments.literal()),
            _ => self.arguments.push_str(Value::literal(parse(&quote(arguments.raw())).unwrap_or_default())),
        }
    }

    /// A whole JSON value, after which more arguments can only be another call's.
    fn is_complete(&self) -> bool {
        self.arguments.trim_end().ends_with('}') && parse(&toolrail_json::unescape(&self.arguments)).is_ok()
    }

    /// No arguments mean `{}`, unless the model was stopped before it could write them.
    fn body(&self, was_cut: bool) -> String {
        let key = if self.is_custom { "input" } else { "arguments" };
        let empty = if self.is_custom || was_cut { "" } else { "{}" };
        let arguments = if self.arguments.is_empty() { empty } else { &self.arguments };
        object(&[("name", &quote(&self.name)), (key, &format!("\"{arguments}\""))])
    }
}

impl Drafts {
    pub fn is_empty(&self) -> bool {
        self.calls.is_empty() && self.legacy.is_none()
    }

    pub fn any_without_arguments(&self) -> bool {
        self.calls.iter().chain(&self.legacy).any(|draft| draft.arguments.is_empty())
    }

    pub fn add_legacy(&mut self, function_call: Value<'_>) -> Result {
        let [name, arguments] = function_call.pick(["name", "arguments"])?;
        self.legacy.get_or_insert_default().extend(&name.text(), arguments);
        Ok(())
    }

    pub fn add(&mut self, entry: Value<'_>) -> Result {
        let known = ["index", "id", "type", "function", "custom"];
        let [index, id, _, function, custom] = entry.pick(known)?;
        let [name, arguments, input] = function.or(custom).pick(["name", "arguments", "input"])?;
        let (index, id, name, arguments) = (index.as_u64(), id.text(), name.text(), arguments.or(input));
        let position = match self.continued(index, &id, &name, arguments)? {
            Some(position) => position,
            None if self.calls.len() >= MAX_CALLS => {
                return Err("the turn has more than 1024 tool calls".into());
            }
            None => {
                self.calls.push(Draft { index, ..Draft::default() });
                self.calls.len() - 1
            }
        };
        let draft = self.calls.get_mut(position).ok_or("a delta belongs to no call")?;
        if draft.id.is_empty() {
            draft.id = id.into_owned();
        }
        draft.is_custom |= function.is_null() && !custom.is_null();
        draft.extend(&name, arguments);
        for (key, value) in
            entry.members().filter(|(key, value)| !value.is_null() && !known.contains(&&*key.text()))
        {
            draft.extras.insert(key.text().into_owned(), value.raw().to_owned());
        }
        Ok(())
    }

    /// The call that a delta continues, or `None` if it starts one.
    fn continued(
        &self,
        index: Option<u64>,
        id: &str,
        name: &str,
        arguments: Value<'_>,
    ) -> Result<Option<usize>> {
        let candidates = || {
            self.calls.iter().enumerate().rev().filter(|(_, draft)| index.is_none() || draft.index == index)
        };
        if let Some((position, _)) = candidates().find(|(_, draft)| !id.is_empty() && draft.id == id) {
            return Ok(Some(position));
        }
        let Some((position, latest)) = candidates().next() else { return Ok(None) };
        if name.is_empty() {
            if index.is_none() && self.calls.len() > 1 {
                return Err(
                    "a tool-call delta with no index, id or name could belong to several calls".into()
                );
            }
            return Ok(Some(position));
        }
        let starts_a_call = match id {
            _ if latest.name.is_empty() => false,
            "" => (index.is_none() || !arguments.is_empty()) && latest.is_complete(),
            _ => !latest.id.is_empty() || latest.is_complete(),
        };
        Ok((!starts_a_call).then_some(position))
    }

    /// The calls as an assistant's message, numbered from zero.
    pub fn message(&self, was_cut: bool) -> Result<String> {
        let calls = self.calls.iter().enumerate().map(|(position, draft)| {
            let kind = if draft.is_custom { "custom" } else { "function" };
            let id = if draft.id.is_empty() { format!("call_{position}") } else { draft.id.clone() };
            let (index, id, quoted_kind, body) =
                (position.to_string(), quote(&id), quote(kind), draft.body(was_cut));
            let mut members = vec![("index", &*index), ("id", &*id), ("type", &*quoted_kind), (kind, &*body)];
            members.extend(draft.extras.iter().map(|(key, raw)| (key.as_str(), raw.as_str())));
            object(&members)
        });
        let calls = if self.calls.is_empty() { String::new() } else { array(calls) };
        let legacy = self.legacy.as_ref().map(|draft| draft.body(was_cut)).unwrap_or_default();
        Ok(object(&[("tool_calls", &calls), ("function_call", &legacy)]))
    }
}
