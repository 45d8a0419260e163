//! Checks a record again under the policy with some lines added. Only the guard can say whether they work.

use std::cell::OnceCell;

use serde::de::IgnoredAny;
use serde_json::Value;
use toolrail::{Guard, Policy, Runtime};
use toolrail_format::Source;
use toolrail_recordings::Record;

use super::Findings;
use crate::locate::finding::{Finding, Level};
use crate::run::Runner;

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

    /// The same with `lines` in the policy. `None` if it doesn't load then.
    pub fn with(&self, lines: &str, record: &Record) -> Option<Vec<Finding>> {
        let mut policy = self.written().json.clone()?;
        merge(&mut policy, as_json(lines)?);
        let policy = Policy::from_text(policy.to_string()).with_lists(self.guard.lists());
        check(&Guard::with_runtime(self.runtime, &policy).ok()?, record)
    }
}

fn check(guard: &Guard, record: &Record) -> Option<Vec<Finding>> {
    let Findings { mut findings, error } =
        serde_json::from_str(&Runner::offline(guard).check(record).report).ok()?;
    findings.retain(|finding| finding.action > Level::Flag);
    error.is_none().then_some(findings)
}

fn as_json(policy: &str) -> Option<Value> {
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
