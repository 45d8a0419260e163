//! Checks a record again under the policy with one change. Only the guard can say whether they work.

use std::cell::OnceCell;

use serde::de::IgnoredAny;
use serde_json::Value;
use toolrail::{Guard, Policy, Runtime};
use toolrail_format::Source;
use toolrail_recordings::Record;

use super::Findings;
use super::outline::split;
use crate::locate::finding::{Finding, Level};
use crate::run::Runner;

/// A change to a policy. Keys are named by their JSON pointers.
pub enum Edit {
    /// Lines of YAML, as a person would add them.
    Add(String),
    Set(String, Value),
    Remove(String),
    /// A list's name, and a further line for its file.
    ListLine(String, String),
}

pub struct Trials<'a> {
    runtime: &'a Runtime,
    policy: &'a Policy,
    guard: &'a Guard,
    /// Most runs need no trial, so the policy is read when the first one does.
    written: OnceCell<Written>,
}

struct Written {
    json: Option<Value>,
    is_list: bool,
}

impl<'a> Trials<'a> {
    pub fn new(runtime: &'a Runtime, policy: &'a Policy, guard: &'a Guard) -> Self {
        Self { runtime, policy, guard, written: OnceCell::new() }
    }

    fn written(&self) -> &Written {
        self.written.get_or_init(|| {
            let text = self.policy.text().trim_start_matches('\u{feff}');
            let entries = serde_saphyr::from_str::<Vec<IgnoredAny>>(text).unwrap_or_default();
            Written { json: as_json(text), is_list: !entries.is_empty() }
        })
    }

    /// Whether the policy is written in the short form, as a list of tools.
    pub fn is_policy_a_list(&self) -> bool {
        self.written().is_list
    }

    pub fn has_tool_with(&self, key: &str) -> bool {
        let tools = self.written().json.as_ref().and_then(|policy| policy["tools"].as_array());
        tools.into_iter().flatten().any(|tool| !tool[key].is_null())
    }

    /// The findings above a flag that the record has on its own: with no service, and no earlier record.
    pub fn as_it_is(&self, record: &Record) -> Option<Vec<Finding>> {
        check(self.guard, record)
    }

    /// The same after the edit. `None` if the policy doesn't load then.
    pub fn with(&self, edit: &Edit, record: &Record) -> Option<Vec<Finding>> {
        let mut policy = self.written().json.clone()?;
        let mut longer_list = None;
        match edit {
            Edit::Add(lines) => merge(&mut policy, as_json(lines)?),
            Edit::Set(pointer, value) => *make_room(&mut policy, pointer)? = value.clone(),
            Edit::Remove(pointer) => remove(&mut policy, pointer)?,
            Edit::ListLine(list, line) => {
                let (_, text) = self.guard.lists().find(|(name, _)| name == list)?;
                longer_list = Some((list, format!("{text}\n{line}")));
            }
        }
        let lists = self.guard.lists().map(|(name, text)| match &longer_list {
            Some((list, longer)) if name == *list => (name, longer.as_str()),
            _ => (name, text),
        });
        let policy = Policy::from_text(policy.to_string()).with_lists(lists);
        check(&Guard::with_runtime(self.runtime, &policy).ok()?, record)
    }
}

fn check(guard: &Guard, record: &Record) -> Option<Vec<Finding>> {
    let Findings { mut findings, error } =
        serde_json::from_str(&Runner::offline(guard).check(record).report).ok()?;
    findings.retain(|finding| finding.action > Level::Flag);
    error.is_none().then_some(findings)
}

/// The value at `pointer`. The keys that lead there are added if they are missing.
fn make_room<'v>(policy: &'v mut Value, pointer: &str) -> Option<&'v mut Value> {
    if pointer.is_empty() {
        return Some(policy);
    }
    let (parent, key) = split(pointer);
    match make_room(policy, parent)? {
        Value::Array(items) => items.get_mut(key.parse::<usize>().ok()?),
        parent @ (Value::Object(_) | Value::Null) => Some(&mut parent[key]),
        _ => None,
    }
}

fn remove(policy: &mut Value, pointer: &str) -> Option<()> {
    let (parent, key) = split(pointer);
    match policy.pointer_mut(parent)? {
        Value::Array(items) => {
            key.parse().ok().filter(|&index| index < items.len()).map(|index| drop(items.remove(index)))
        }
        parent => parent.as_object_mut()?.shift_remove(&key).map(drop),
    }
}

pub(super) fn as_json(policy: &str) -> Option<Value> {
    let file = toolrail_format::parse(&Source { name: String::new(), text: policy.to_owned() }).ok()?;
    Some(toolrail_format::canonical(&file))
}

/// Adds as a person would: a list goes on, and a key that is there already is not written again.
fn merge(policy: &mut Value, added: Value) {
    match (policy, added) {
        (Value::Object(members), Value::Object(added)) => {
            for (key, value) in added {
                merge(members.entry(key).or_insert(Value::Null), value);
            }
        }
        (Value::Array(items), Value::Array(added)) => items.extend(added),
        (unset @ Value::Null, added) => *unset = added,
        _ => {}
    }
}
