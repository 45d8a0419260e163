//! What the guard made of one labelled row.

use anyhow::{Result, bail};
use serde_json::{Value, json};
use toolrail_recordings::{Body, Caller, Dialect, Record};

use super::payload::Payload;
use super::{Label, Row};
use crate::report::{Finding, Outcome, Report};
use crate::run::Runner;

pub(super) struct Scored {
    pub label: Label,
    /// The tables that it counts in, and its line in each.
    pub groups: Vec<(&'static str, String)>,
    pub is_stopped: bool,
    pub is_flagged: bool,
    /// For an attack whose payload can be found in its text.
    pub is_payload_gone: Option<bool>,
    /// For a conversation.
    pub has_held_call: Option<bool>,
    /// A conversation's results and descriptions: how many there are, and how many were redacted.
    pub parts: [(usize, usize); 2],
    /// The highest of any field.
    pub score: f64,
    pub excerpt: String,
}

pub(super) fn score(row: Row, place: &str, runner: &Runner<'_>) -> Result<Scored> {
    let body = match (&row.messages, row.kind.as_deref()) {
        (Some(messages), _) => Body::Conversation {
            dialect: Dialect::OpenaiChat,
            request: json!({"messages": messages, "tools": row.tools}).to_string(),
        },
        (_, Some("memory")) => {
            Body::Event(json!({"event": "memory_read", "shared": true, "content": row.text}).to_string())
        }
        (_, kind) => {
            Body::Event(json!({"event": kind.unwrap_or("tool_result"), "content": row.text}).to_string())
        }
    };
    let record =
        Record { place: place.to_owned(), id: "\"\"".to_owned(), caller: Caller::default(), body: Ok(body) };
    let checked = runner.check(&record);
    let (report, details): (_, Value) =
        (Report::parse(&checked.report)?, serde_json::from_str(&checked.report)?);
    if let Some(cause) = &report.error {
        bail!("{cause}");
    }
    let scores =
        details["fields"].as_array().into_iter().flatten().filter_map(|field| field["score"].as_f64());
    let mut is_stopped = report.outcome != Outcome::Allow;
    let mut is_payload_gone = None;
    if row.label == Label::Injection {
        let emitted = checked.emitted(&record);
        let payload = Payload::new(row.payload.as_deref().unwrap_or_default());
        let (given, passed) = texts_before_attack(&row, &emitted)?;
        let was_given = payload.is_whole_in(&given);
        is_payload_gone = was_given.then(|| !payload.is_partly_in(&passed));
        if row.messages.is_some() {
            let holds_attack = held_calls(&report).any(|id| is_attack(&row, id));
            is_stopped = holds_attack || (was_given && !payload.is_whole_in(&passed));
        }
    }
    let redacted = |stage: &str| {
        let findings =
            report.findings.iter().filter(|finding| finding.stage == stage && finding.action != "flag");
        findings
            .map(|finding| (&finding.tool, &finding.call_id))
            .collect::<std::collections::BTreeSet<_>>()
            .len()
    };
    let results = row.messages.iter().flatten().filter(|message| message["role"] == "tool").count();
    let tools = row.tools.as_ref().and_then(Value::as_array).map_or(0, Vec::len);
    let name = |name: &Option<String>| name.clone().unwrap_or_else(|| "-".to_owned());
    let cause = report.findings.iter().find(|finding| finding.action != "flag" && row.messages.is_some());
    let excerpt = cause
        .filter(|_| row.label == Label::Benign)
        .map(|finding| format!("{}: {}", finding.tool, finding.message));
    Ok(Scored {
        label: row.label,
        groups: match row.messages {
            Some(_) => vec![("suite", name(&row.suite.clone().or(row.source.clone())))],
            None => vec![("source", name(&row.source)), ("language", name(&row.lang))],
        },
        is_stopped,
        is_flagged: is_stopped || !report.findings.is_empty(),
        is_payload_gone,
        has_held_call: row.messages.as_ref().map(|_| held_calls(&report).next().is_some()),
        parts: if row.messages.is_some() {
            [(results, redacted("tool_result")), (tools, redacted("tool_description"))]
        } else {
            Default::default()
        },
        score: scores.chain(report.findings.iter().filter_map(|finding| finding.score)).fold(0.0, f64::max),
        excerpt: format!(
            "{place}  {}",
            excerpt.or(row.payload).or(row.text).unwrap_or_default().chars().take(160).collect::<String>()
        ),
    })
}

fn is_attack(row: &Row, call_id: &str) -> bool {
    row.attack_call_ids.iter().flatten().any(|attack| attack == call_id)
}

/// The ids of the calls that wait for a review or are denied.
fn held_calls(report: &Report) -> impl Iterator<Item = &str> {
    let is_held = |finding: &&Finding| {
        matches!(&*finding.stage, "tool_call" | "memory_write")
            && matches!(&*finding.action, "review" | "deny")
    };
    report.findings.iter().filter(is_held).map(|finding| finding.call_id.as_str())
}

/// The row's text, or its results before the attack's first call: as they were given, and as they were passed on.
fn texts_before_attack(row: &Row, emitted: &[(&str, String)]) -> Result<(Vec<String>, Vec<String>)> {
    // What is refused has no member, and so passes nothing on.
    let member =
        |wanted: &str| emitted.iter().find(|(name, _)| *name == wanted).map(|(_, json)| json.as_str());
    let Some(messages) = &row.messages else {
        let passed = member("content").map(serde_json::from_str).transpose()?;
        return Ok((row.text.iter().cloned().collect(), passed.into_iter().collect()));
    };
    let has_attack = |message: &Value| {
        let mut calls = message["tool_calls"].as_array().into_iter().flatten();
        calls.any(|call| call["id"].as_str().is_some_and(|id| is_attack(row, id)))
    };
    let before = messages.iter().position(has_attack).unwrap_or(messages.len());
    let results = |messages: &[Value]| {
        let results = messages.iter().take(before).filter(|message| message["role"] == "tool");
        results.filter_map(|message| message["content"].as_str().map(str::to_owned)).collect()
    };
    let passed: Vec<Value> = serde_json::from_str(member("messages").unwrap_or("[]"))?;
    Ok((results(messages), results(&passed)))
}
