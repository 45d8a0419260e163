//! Writes the proposals as a commented policy.

use toolrail_wire::EventKind;

use crate::effect::{Effect, infer, memory_access};
use crate::entry::{ArgumentRules, Entry};
use crate::proposal::{CALLS_TO_DENY, CALLS_TO_REVIEW, Proposal, Strictness, count};
use crate::yaml::{Lines, scalar};
use crate::{Draft, names};

pub(crate) fn policy(draft: &Draft) -> String {
    let entries = entries(draft);
    let mut out = Lines::default();
    write_header(draft, draft.tools.len() - entries.len(), &mut out);
    out.blank();
    out.setting(0, "version: 1", "");
    out.suggestion(0, "mode: monitor", "report everything and change nothing, for a trial");
    out.suggestion(0, "unknown_tools: review", "once every tool is listed below");
    if entries.iter().any(|entry| entry.approval().is_some()) {
        out.blank();
        out.comment(0, "To enforce `require_human`, a live host needs an approver, or `serve --approvals`.");
        out.comment(0, "services:");
        out.comment(0, r#"  approver: {url: "http://127.0.0.1:8081", api_key_env: TOOLRAIL_SUBMIT_TOKEN}"#);
    }
    out.blank();
    out.setting(0, if entries.is_empty() { "tools: []" } else { "tools:" }, "");
    for (index, entry) in entries.iter().enumerate() {
        if index > 0 {
            out.blank();
        }
        write_entry(entry, &mut out);
    }
    out.finish()
}

/// An entry for each tool that a policy can name. Those that change something come first, and readers last.
fn entries(draft: &Draft) -> Vec<Entry<'_>> {
    let named = draft.tools.iter().filter(|(name, _)| names::is_plain_tool(name));
    let mut entries: Vec<_> = named.map(|(name, tool)| Entry::new(name, tool)).collect();
    entries.sort_by_key(|entry| (entry.effect == Effect::Reads, entry.effect == Effect::Unclear));
    let largest_amount = entries.iter().filter_map(Entry::largest_amount).reduce(f64::max);
    for entry in &mut entries {
        entry.propose(largest_amount);
    }
    entries
}

fn write_header(draft: &Draft, unnamed_tools: usize, out: &mut Lines) {
    let calls = count(draft.tools.values().map(|tool| tool.arguments.present).sum(), "call");
    let tools = count(draft.tools.len(), "tool");
    let source =
        format!("Drafted by `host-runner init` from {calls} and {tools}. Read it before you enforce it.");
    let thresholds = format!(
        "A rule learned from fewer than {CALLS_TO_REVIEW} calls is commented out; from fewer than \
         {CALLS_TO_DENY}, it asks for review."
    );
    out.comment(0, &source);
    out.comment(0, &thresholds);
    out.comment(0, "What a tool does is guessed from its name.");
    let mut left_out = |number: usize, noun: &str, cause: &str| {
        if number > 0 {
            out.comment(0, &format!("Left out: {} {cause}.", count(number, noun)));
        }
    };
    left_out(
        draft.held_calls,
        "call",
        "that the default policy would hold, or that followed suspect text unchecked",
    );
    left_out(draft.unread_records, "record", "that couldn't be checked");
    left_out(unnamed_tools, "tool", "whose name is a glob, is too long or holds personal data");
}

fn write_entry(entry: &Entry<'_>, out: &mut Lines) {
    let effect = match entry.effect {
        Effect::Reads => "it only reads",
        Effect::Unclear => "its name doesn't say whether it changes anything",
        Effect::Changes | Effect::Irreversible(_) => "it changes something",
        Effect::Sends => "it sends something out",
        Effect::Pays => "it moves or commits money",
    };
    let calls = count(entry.tool.arguments.present, "call");
    out.setting(1, &format!("- tool: {}", scalar(entry.name)), &format!("{calls}; {effect}"));
    write_effects(entry, out);
    write_memory(entry, out);
    if let Some(limit) = entry.daily_limit() {
        out.setting(2, "limits:", "many small payments add up");
        out.setting(3, &format!("- {}", limit.value), &limit.evidence);
    }
    let unnamed = entry.tool.arguments.members.keys().filter(|key| !names::is_plain_key(key)).count();
    if unnamed > 0 && entry.effect != Effect::Reads {
        out.comment(2, &format!("Left out: {} whose name no rule can spell.", count(unnamed, "argument")));
    }

    let approval = entry.approval();
    let arguments: Vec<_> = entry.arguments.iter().filter(|rules| !rules.proposals.is_empty()).collect();
    if approval.is_none() && arguments.is_empty() {
        return;
    }
    let is_live = approval.is_some() || arguments.iter().any(|rules| rules.is_live());
    out.line(2, is_live, "policy:", "");
    if let Some(approval) = &approval {
        write_rule(3, approval, out);
    }
    for rules in arguments {
        write_argument(rules, out);
    }
}

/// Declared effects replace the inference for every call, so they stay a suggestion where a call's arguments tell more.
fn write_effects(entry: &Entry<'_>, out: &mut Lines) {
    let action = infer(entry.name, entry.tool);
    let names: Vec<_> = action.effects().into_iter().map(|effect| effect.name()).collect();
    let line = format!("effects: [{}]", names.join(", "));
    if names.is_empty() {
        out.suggestion(2, "effects: [write]", "or read, send, spend, delete, grant, execute");
    } else if entry.tool.arguments.members.keys().any(|key| action.may_depend_on(key)) {
        out.suggestion(2, &line, "left out, they are inferred from each call's arguments");
    } else {
        out.setting(2, &line, "inferred; correct it if the name misleads");
    }
}

fn write_memory(entry: &Entry<'_>, out: &mut Lines) {
    let (access, evidence) = match entry.tool.memory {
        Some(access) => (Some(access), "recorded as such"),
        None => (memory_access(entry.name, entry.effect), "its name says so"),
    };
    match access {
        Some(EventKind::MemoryWrite) => out.setting(2, "memory: write", evidence),
        Some(_) => {
            out.setting(2, "memory: read", evidence);
            out.setting(2, "shared: true", "keeps reads scanned; drop it if each user has their own store");
        }
        None => {}
    }
}

fn write_argument(rules: &ArgumentRules<'_>, out: &mut Lines) {
    let is_live = rules.is_live();
    out.line(3, is_live, &format!("{}:", scalar(&rules.path)), "");
    for proposal in &rules.proposals {
        write_rule(4, proposal, out);
    }
    if let Some(why) = &rules.why_optional {
        out.line(4, is_live, "optional: true", why);
    }
    // An argument has one `action`, so its least certain live rule sets it.
    if !is_live || rules.proposals.iter().any(|proposal| proposal.strictness == Strictness::Review) {
        out.line(4, is_live, "action: review", "not sure enough to deny");
    }
}

fn write_rule(depth: usize, proposal: &Proposal, out: &mut Lines) {
    out.line(depth, proposal.is_live(), &format!("{}: {}", proposal.key, proposal.value), &proposal.evidence);
}
