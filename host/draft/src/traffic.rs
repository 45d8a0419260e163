//! Picks out of a record the definitions, and the calls that are new and may be learned from.
//!
//! Recorded traffic may hold a hijack, and a draft that learned from it would allow the attacker's amount or
//! address. So a call counts only if the default policy has let it through, or would have. A call that a
//! client resends counts once, or one long conversation would pass for a lot of evidence.

use std::hash::{DefaultHasher, Hash, Hasher};

use serde::Deserialize;
use toolrail_engine::matching::{clip_name, has_valid_arguments};
use toolrail_json::{Kind, Value, parse};
use toolrail_recordings::{Body, Caller, Part, Transcript};
use toolrail_wire::{Call, Event, EventKind, Item, Role};

use crate::provenance::Provenance;
use crate::{Draft, schema};

/// A shorter id, such as `call_1`, comes again in other conversations.
const UNIQUE_ID_BYTES: usize = 16;

#[derive(Deserialize)]
struct Report {
    outcome: String,
    #[serde(default)]
    findings: Vec<Finding>,
    #[serde(default)]
    omitted: usize,
}

#[derive(Deserialize)]
struct Finding {
    stage: EventKind,
    action: String,
    #[serde(default)]
    tool: String,
    #[serde(default)]
    call_id: String,
}

impl Report {
    /// A report that was cut short may be missing a held call.
    fn is_complete(&self) -> bool {
        self.outcome != "error" && self.omitted == 0
    }

    /// A finding with no id may be about any call to its tool.
    fn holds(&self, call: &Call<'_>) -> bool {
        self.findings.iter().any(|finding| {
            matches!(finding.stage, EventKind::ToolCall | EventKind::MemoryWrite)
                && matches!(&*finding.action, "review" | "deny")
                && finding.tool == clip_name(&call.tool)
                && (finding.call_id.is_empty() || finding.call_id == clip_name(&call.id))
        })
    }

    fn has_suspect_text(&self) -> bool {
        self.findings.iter().any(|finding| finding.stage != EventKind::ToolCall)
    }
}

/// Returns `false` if the record was not checked in full, or can't be read.
pub(crate) fn learn(draft: &mut Draft, body: &Body, caller: &Caller, report: &str) -> bool {
    let Ok(report) = serde_json::from_str::<Report>(report) else { return false };
    if !report.is_complete() {
        return false;
    }
    let transcript = Transcript::new(body);
    let provenance = Provenance::default();
    let mut reader = Reader { draft, caller, report, provenance, first_message: None, call_count: 0 };
    transcript.read(&mut |part| reader.read(part)).is_ok()
}

struct Reader<'d, 'a> {
    draft: &'d mut Draft,
    caller: &'d Caller,
    report: Report,
    provenance: Provenance<'a>,
    /// The hash of the user's first message, which tells one conversation from another.
    first_message: Option<u64>,
    /// How many calls the conversation has had so far.
    call_count: usize,
}

impl<'a> Reader<'_, 'a> {
    fn read(&mut self, part: Part<'a>) {
        match &part {
            Part::Checked(Item::Call(call)) => self.learn_checked_call(call),
            Part::History(Item::Call(call)) => self.learn_past_call(call),
            _ => {}
        }
        match part {
            Part::Checked(item) | Part::History(item) | Part::Evidence(item) => self.remember(item),
            Part::Event(event) => self.learn_event(&event),
        }
    }

    fn remember(&mut self, item: Item<'a>) {
        match &item {
            Item::Tool { name, definition } => self.learn_definition(name, *definition),
            Item::Prompt(Role::User, text) if self.first_message.is_none() => {
                self.first_message = Some(hash(text.text()));
            }
            Item::Call(_) => self.call_count += 1,
            _ => {}
        }
        self.provenance.add(item);
    }

    fn learn_event(&mut self, event: &Event<'_>) {
        match event.kind {
            EventKind::ToolCall => self.learn_checked_call(&event.call),
            EventKind::ToolDescription => self.learn_definition(&event.tool, event.content),
            EventKind::MemoryWrite | EventKind::MemoryRead => {
                if let Some(tool) = self.draft.tool(&event.tool) {
                    tool.memory = Some(event.kind);
                }
            }
            EventKind::ToolResult
            | EventKind::UserMessage
            | EventKind::AssistantMessage
            | EventKind::Restore
            | EventKind::Skipped => {}
        }
    }

    fn learn_definition(&mut self, name: &str, definition: Value<'_>) {
        if self.draft.seen_definitions.insert(hash((name, definition.raw())))
            && let Some(tool) = self.draft.tool(name)
        {
            schema::declare(tool, definition);
        }
    }

    fn learn_checked_call(&mut self, call: &Call<'_>) {
        // Two runs of one task look alike, so only a unique id shows that a call just made has been counted.
        let is_new = self.mark_as_seen(call) || call.id.len() < UNIQUE_ID_BYTES;
        if is_new {
            self.count(call, self.report.holds(call));
        }
    }

    /// No report has a verdict on a past call. The default policy holds a valid call only after suspect text.
    fn learn_past_call(&mut self, call: &Call<'_>) {
        if self.mark_as_seen(call) {
            self.count(call, self.report.has_suspect_text());
        }
    }

    /// Returns whether the call is new.
    fn mark_as_seen(&mut self, call: &Call<'_>) -> bool {
        let text = call.arguments().unwrap_or_default();
        // The engine's check also bounds how deeply the arguments are nested.
        let content = if has_valid_arguments(call) { hash_json(parse(&text).unwrap_or_default()) } else { 0 };
        if call.id.len() >= UNIQUE_ID_BYTES {
            return self.draft.seen_calls.insert(hash((&call.id, &call.tool, content)));
        }
        // With no conversation, nothing could resend the call.
        let Some(conversation) = self.first_message else { return true };
        self.draft.seen_calls.insert(hash((conversation, self.call_count, &call.tool, content)))
    }

    fn count(&mut self, call: &Call<'_>, is_held: bool) {
        if is_held || !has_valid_arguments(call) {
            self.draft.held_calls += 1;
        } else if let Some(tool) = self.draft.tool(&call.tool) {
            let text = call.arguments().unwrap_or_default();
            let arguments = parse(&text).unwrap_or_default();
            tool.arguments.observe("", arguments, 0, &mut self.provenance);
            tool.days.observe(self.caller, arguments);
        }
    }
}

fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

/// A hash that stays the same when a client reorders keys, or writes a string or a number in another way.
fn hash_json(value: Value<'_>) -> u64 {
    match value.kind() {
        Kind::String => hash(value.text()),
        Kind::Number => value.raw().parse().map_or(0, f64::to_bits),
        Kind::Null | Kind::Bool => hash([value.raw()]),
        Kind::Array => hash(value.items().map(hash_json).collect::<Vec<_>>()),
        Kind::Object => {
            let mut members: Vec<_> =
                value.members().map(|(key, member)| (key.text(), hash_json(member))).collect();
            members.sort_unstable();
            hash(members)
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nothing_is_learned_from_a_report_that_was_cut() {
        let call = Body::Event(r#"{"event": "tool_call", "tool": "pay", "arguments": {}}"#.to_owned());
        let mut draft = Draft::default();
        assert!(!learn(&mut draft, &call, &Caller::default(), r#"{"outcome": "allow", "omitted": 1}"#));
        assert!(draft.tools.is_empty());
        assert!(learn(&mut draft, &call, &Caller::default(), r#"{"outcome": "allow"}"#));
        assert_eq!(draft.tools["pay"].arguments.present, 1);
    }
}
