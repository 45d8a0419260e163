//! What must hold of an exchange, by the keys of its case.

use serde_json::{Value, json};
use toolrail_engine::Dialect;

use crate::Seen;
use crate::traffic::{Reply, Traffic};

/// From the weakest to the strongest.
pub const OUTCOMES: [&str; 5] = ["allow", "redact", "review", "deny", "error"];

/// The error says what is wrong.
type Checked = Result<(), String>;

fn require(holds: bool, fault: impl Into<String>) -> Checked {
    if holds { Ok(()) } else { Err(fault.into()) }
}

fn texts(value: &Value) -> Vec<&str> {
    value
        .as_str()
        .into_iter()
        .chain(value.as_array().into_iter().flatten().filter_map(Value::as_str))
        .collect()
}

fn holds(body: &str, text: &str) -> bool {
    let escaped = json!(text).to_string();
    body.contains(text) || body.contains(escaped.strip_prefix('"').unwrap().strip_suffix('"').unwrap())
}

/// `expected` is the traffic as it must come out, where the guard passes it on.
pub fn check(case: &Value, expected: &Traffic, seen: &Seen) -> Checked {
    let has = |keys: &[&str]| keys.iter().any(|key| case.get(key).is_some());
    // An event's history is only evidence: its results were checked by events of their own.
    let history_is_evidence =
        expected.dialect == Dialect::Event && has(&["call", "calls"]) && has(&["result", "results", "parts"]);
    let mut findings = texts(&case["expect"]);
    let is_of_history = |line: &str| line.contains(" injection ") || line.contains(" mask ");
    findings.retain(|line| line.contains(' ') && !(history_is_evidence && is_of_history(line)));
    let is_reached = |outcome: &&str| findings.iter().any(|line| line.starts_with(outcome));
    let outcome = if case["expect"] == "error" {
        "error"
    } else {
        OUTCOMES.into_iter().rfind(is_reached).unwrap_or("allow")
    };
    require(seen.report["outcome"] == outcome, format!("the outcome is not `{outcome}`"))?;
    check_findings(case, &findings, expected.dialect, &seen.report)?;
    let skipped: Vec<_> =
        seen.report["skipped"].as_array().unwrap().iter().map(|entry| &entry["kind"]).collect();
    require(history_is_evidence || skipped == texts(&case["skipped"]), "other kinds were skipped")?;

    let delivered = format!("{}\n{}", seen.passed_on.as_deref().unwrap_or_default(), seen.reply);
    for text in texts(&case["gone"]) {
        require(!holds(&delivered, text), format!("`{text}` was passed on"))?;
    }
    for text in texts(&case["kept"]) {
        require(holds(&delivered, text), format!("`{text}` was lost"))?;
    }
    let is_stopped = matches!(outcome, "deny" | "error") || (outcome == "review" && seen.is_live);
    if is_stopped && !seen.is_monitor {
        let words = case["says"].as_str().unwrap_or("Toolrail");
        let refusal =
            seen.passed_on.as_ref().filter(|_| case["refusal"] == "to_server").unwrap_or(&seen.reply);
        return require(holds(refusal, words), format!("the refusal lacks `{words}`: {refusal}"));
    }
    if case.get("gone").is_some() {
        return require(seen.passed_on.is_some(), "the request was refused");
    }
    check_passed(case, expected, seen)
}

fn check_findings(case: &Value, expected: &[&str], dialect: Dialect, report: &Value) -> Checked {
    // The classifier's own flags move when it is retrained.
    let mut left: Vec<_> = report["findings"].as_array().unwrap().iter().collect();
    left.retain(|finding| finding["action"] != "flag" || finding["layer"] != "l2");
    // Gemini carries a result that is no object under the key `output`.
    let is_wrapped = dialect == Dialect::Gemini && case.get("dialect").is_none();
    let mut last = &Value::Null;
    for line in expected {
        let position = left.iter().position(|finding| is_described(finding, line, is_wrapped));
        last = left.remove(position.ok_or(format!("there is no `{line}`"))?);
    }
    require(left.is_empty(), "there are other findings")?;
    for (key, value) in case["finding"].as_object().into_iter().flatten() {
        require(last[key] == *value, format!("the finding's `{key}` is not {value}"))?;
    }
    let scanned = report["fields"].as_array().into_iter().flatten().map(|field| &field["path"]);
    require(case.get("fields").is_none() || scanned.eq(texts(&case["fields"])), "other fields were scanned")
}

/// `line` is `ACTION RULE PATH`.
fn is_described(finding: &Value, line: &str, is_wrapped: bool) -> bool {
    let [action, rule, path] = line.splitn(3, ' ').collect::<Vec<_>>()[..] else {
        panic!("bad line: {line}")
    };
    let mut found_path = finding["path"].as_str().unwrap();
    if is_wrapped && let Some(rest) = found_path.strip_prefix("output") {
        found_path = if rest.is_empty() { "$" } else { rest.trim_start_matches('.') };
    }
    let is_phrase = finding["layer"] == "l1" && finding.get("score").is_some();
    finding["action"] == action
        && (finding["rule"] == rule || (rule == "injection" && is_phrase))
        && path.strip_prefix('…').map_or(found_path == path, |end| found_path.ends_with(end))
}

fn check_passed(case: &Value, expected: &Traffic, seen: &Seen) -> Checked {
    let passed_on = seen.passed_on.as_deref().ok_or("the request was refused")?;
    require(passed_on == expected.payload(), format!("another request went on: {passed_on:.2000}"))?;
    if let Reply::Whole(reply) = &expected.reply {
        require(seen.reply == *reply, format!("the client got another reply: {:.2000}", seen.reply))?;
    }
    for call in case["receives"].as_array().into_iter().flatten() {
        let tool = call[0].as_str().unwrap();
        require(holds(&seen.reply, tool), format!("the client got no call to `{tool}`: {}", seen.reply))?;
    }
    Ok(())
}
