//! Puts the real values back into a call, before any rule reads it.

use toolrail_json::{Edits, Json, Kind, Value};
use toolrail_messages::calls;
use toolrail_scan::fields::printable_key;

use crate::checks::finding::{Finding, Severity};
use crate::checks::origin::{is_brief, stores_nothing};
use crate::facts::effects::spaced;
use crate::facts::{Masks, Subject, is_command_key};

const STAND_IN: &str = "stand_in";
/// Where a tool that starts a sub-agent may take its task.
const TASK_KEYS: [&str; 5] = ["message", "description", "task", "input", "query"];

#[derive(Debug, Default)]
pub(crate) struct Restoration {
    pub edits: Edits,
    pub findings: Vec<Finding>,
}

pub(super) fn starts_an_agent(tool: &str) -> bool {
    let name = spaced(tool);
    (name.ends_with("agent") && !name.contains("human")) || name == "task"
}

/// A sub-agent's task goes straight to a model, so it keeps its stand-ins.
fn goes_to_a_model(tool: &str, key: &str, value: Value<'_>) -> bool {
    value.kind() == Kind::String
        && (is_brief(tool, key) || (starts_an_agent(tool) && TASK_KEYS.contains(&key)))
}

/// The model can't see a masked value, so it can't know how to quote it.
fn shell_marks(json: &str) -> usize {
    toolrail_json::unescape(json).chars().filter(|&it| "'\"`$\\;&|<>()\n".contains(it)).count()
}

impl Restoration {
    /// `tool` is the name with no namespace.
    pub fn of(masks: &Masks, subject: &Subject, tool: &str, arguments: Value<'_>) -> Self {
        let (mut edits, mut findings) = (Edits::default(), Vec::new());
        for (key, value) in arguments.members() {
            let name = key.text();
            if goes_to_a_model(tool, &name, value) {
                continue;
            }
            let (path, mut unknown) = (printable_key(&name), Vec::new());
            for part in [key, value] {
                if let Some(restored) = masks.restore(part, &mut unknown) {
                    if is_command_key(&name) && shell_marks(&restored) > shell_marks(part.raw()) {
                        let message = calls::restored_into_shell(path);
                        findings.push(Finding::new(subject, Severity::Deny, STAND_IN, path, message));
                    }
                    edits.replace(part.span(), Json::from_raw(restored));
                    let message = calls::restored(path);
                    findings.push(Finding::new(subject, Severity::Redact, STAND_IN, path, message));
                }
            }
            if !unknown.is_empty() {
                // A tool would take the stand-in for the value, and might store it in the value's place.
                let is_harmless =
                    stores_nothing(tool) || unknown.iter().all(|it| masks.is_of_another_guard(it));
                let action = if is_harmless { Severity::Flag } else { Severity::Deny };
                let message = if masks.has_read_nothing() {
                    calls::stand_in_without_history(path)
                } else {
                    calls::unknown_stand_in(path)
                };
                findings.push(Finding::new(subject, action, STAND_IN, path, message));
            }
        }
        Self { edits, findings }
    }
}
