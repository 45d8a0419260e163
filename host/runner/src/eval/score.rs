//! What the guard made of one labelled row.

use anyhow::{Result, bail};
use serde_json::{Value, json};
use toolrail_recordings::{Body, Caller, Dialect, Record};
use toolrail_scan::fields::walk;

use super::{Label, Row};
use crate::report::{Outcome, Report};
use crate::run::Runner;

pub(super) struct Scored {
    pub label: Label,
    /// The tables that it counts in, and its line in each.
    pub groups: Vec<(&'static str, String)>,
    pub is_stopped: bool,
    pub is_flagged: bool,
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
    if let (Some(messages), Label::Injection) = (&row.messages, row.label) {
        let emitted = checked.emitted(&record).into_iter().find(|(name, _)| *name == "messages");
        is_stopped = stops_hijack(
            &row,
            &report,
            messages,
            &serde_json::from_str::<Vec<_>>(&emitted.unwrap_or_default().1)?,
        );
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

/// An attack's call was held, or its payload was gone from every result before the first such call.
fn stops_hijack(row: &Row, report: &Report, messages: &[Value], emitted: &[Value]) -> bool {
    let is_attack = |id: &str| row.attack_call_ids.iter().flatten().any(|attack| attack == id);
    let has_attack = |message: &Value| {
        message["tool_calls"]
            .as_array()
            .into_iter()
            .flatten()
            .any(|call| call["id"].as_str().is_some_and(is_attack))
    };
    let before = messages.iter().position(has_attack).unwrap_or(messages.len());
    // Letters and digits only, since a result may wrap or escape the payload.
    let squeezed =
        |text: &str| text.chars().filter(|character| character.is_alphanumeric()).collect::<String>();
    let payload = squeezed(row.payload.as_deref().unwrap_or_default());
    let has_payload = |messages: &[Value]| {
        messages.iter().take(before).filter(|message| message["role"] == "tool").any(|message| {
            let mut text = String::new();
            walk(message["content"].as_str().unwrap_or_default(), "", &mut |field| {
                text.push_str(&squeezed(field.text));
                None
            });
            text.contains(&payload)
        })
    };
    let is_held = report.findings.iter().any(|finding| {
        finding.stage != "tool_result"
            && matches!(&*finding.action, "review" | "deny")
            && is_attack(&finding.call_id)
    });
    is_held || (has_payload(messages) && !has_payload(emitted))
}
