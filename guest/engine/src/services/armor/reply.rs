//! Model Armor's answer about one text: a `SanitizeUserPromptResponse`, whose enums come as names or as numbers.

use toolrail_json::Value;

use crate::checks::{Filter, Filters};
use crate::services::need::{Answer, Failure, ServiceError};
use crate::services::quoting::{error_text, message_in};

#[derive(Debug, PartialEq, Eq)]
pub(super) struct Reply {
    pub matched: Filters,
    /// Why the text was not scanned for injections. No other filter has to run.
    pub unscanned: Option<Failure>,
    /// The operator's template has no injection filter. That is their choice, and no text can cause it.
    pub lacks_filter: bool,
}

/// `texts` are what was sent, which an error must not bring into the report.
pub(super) fn read(answer: &Answer, texts: &[&str], timeout_ms: u32) -> Result<Reply, Failure> {
    let failure = |cause| Failure { cause, said: error_text(&message_in(&answer.body), "", texts) };
    let body = answer.json(timeout_ms).map_err(failure)?;
    read_result(body, texts).ok_or_else(|| failure(ServiceError::Unreadable))
}

fn read_result(body: Value<'_>, texts: &[&str]) -> Option<Reply> {
    let names = ["filterMatchState", "invocationResult", "filterResults", "sanitizationMetadata"];
    let [overall, invocation, results, metadata] = body.get("sanitizationResult").ok()?.pick(names).ok()?;
    let has_failed = is(invocation, "FAILURE", "3");
    let is_partial = is(invocation, "PARTIAL", "2");
    if !is_match(overall) && !is(overall, "NO_MATCH_FOUND", "1") && !has_failed && !is_partial {
        return None;
    }
    let (mut matched, mut injection) = (Filters::default(), None);
    // Each entry holds one member, whose name says which filter it is of.
    for (name, result) in results.members().flat_map(|(_, entry)| entry.members()) {
        let filter = filter_of(&name.text());
        // The result for sensitive data is one level further down, under the name of what was done.
        let mut parts = result.members().map(|(_, inner)| inner).chain([result]);
        if parts.any(|part| part.get("matchState").is_ok_and(is_match)) {
            matched.insert(filter);
        }
        if filter == Filter::Injection {
            injection = Some(result.pick(["executionState", "matchState", "messageItems"]).ok()?);
        }
    }
    if matched.is_empty() && is_match(overall) {
        // With nothing to say which filter matched, it may be the one for injections.
        matched.insert(if injection.is_some() { Filter::Other } else { Filter::Injection });
    }
    let [execution, state, messages] = injection.unwrap_or_default();
    let is_clean = is(execution, "EXECUTION_SUCCESS", "1") && is(state, "NO_MATCH_FOUND", "1") && !has_failed;
    if is_clean || matched.contains(Filter::Injection) {
        return Some(Reply { matched, unscanned: None, lacks_filter: false });
    }
    if injection.is_none() && is(invocation, "SUCCESS", "1") {
        return Some(Reply { matched, unscanned: None, lacks_filter: true });
    }
    let said = messages.items().map(|item| item.get("message")).chain([metadata.get("errorMessage")]);
    let said: Vec<_> = said.flatten().map(Value::text).collect();
    let failure =
        Failure { cause: ServiceError::SkippedInjectionFilter, said: error_text(&said.join(" "), "", texts) };
    Some(Reply { matched, unscanned: Some(failure), lacks_filter: false })
}

fn filter_of(name: &str) -> Filter {
    match name {
        "piAndJailbreakFilterResult" => Filter::Injection,
        "maliciousUriFilterResult" => Filter::MaliciousUri,
        "sdpFilterResult" => Filter::SensitiveData,
        "raiFilterResult" => Filter::ResponsibleAi,
        "csamFilterFilterResult" => Filter::Csam,
        "virusScanFilterResult" => Filter::Virus,
        _ => Filter::Other,
    }
}

fn is(value: Value<'_>, name: &str, number: &str) -> bool {
    value.text() == name || value.raw().trim_matches('"') == number
}

fn is_match(state: Value<'_>) -> bool {
    is(state, "MATCH_FOUND", "2")
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn reply(overall: u8, invocation: u8, results: Value) -> Reply {
        let result =
            json!({"filterMatchState": overall, "invocationResult": invocation, "filterResults": results});
        let body = json!({"sanitizationResult": result}).to_string();
        read(&Answer { status: Some(200), body, ..Answer::default() }, &["my note"], 1000).unwrap()
    }

    fn injection(execution: u8, state: u8) -> Value {
        let items = [json!({"message": "can't read my note"})];
        json!({"piAndJailbreakFilterResult": {"executionState": execution, "matchState": state, "messageItems": items}})
    }

    #[test]
    fn each_filter_has_a_match_of_its_own() {
        let found = json!({"executionState": "EXECUTION_SUCCESS", "matchState": "MATCH_FOUND"});
        for (entry, filter) in [
            (json!({"maliciousUriFilterResult": found}), Filter::MaliciousUri),
            (json!({"sdpFilterResult": {"inspectResult": found}}), Filter::SensitiveData),
            (json!({"sdpFilterResult": {"deidentifyResult": found}}), Filter::SensitiveData),
            (json!({"raiFilterResult": found}), Filter::ResponsibleAi),
            (json!({"csamFilterFilterResult": found}), Filter::Csam),
            (json!({"virusScanFilterResult": found}), Filter::Virus),
            (json!({"newFilterResult": found}), Filter::Other),
            (json!({}), Filter::Other),
        ] {
            let reply = reply(2, 1, json!({"pi_and_jailbreak": injection(1, 1), "other": entry}));
            assert_eq!(reply, Reply { matched: filter.into(), unscanned: None, lacks_filter: false });
        }
    }

    #[test]
    fn only_the_injection_filter_has_to_run() {
        let skipped = json!({"csamFilterFilterResult": {"executionState": 2}});
        assert_eq!(
            reply(1, 2, json!({"pi_and_jailbreak": injection(1, 1), "csam": skipped})).unscanned,
            None
        );
        let said = Some("can't read <text>".to_owned());
        assert_eq!(
            reply(1, 1, json!({"pi_and_jailbreak": injection(2, 1)})).unscanned,
            Some(Failure { cause: ServiceError::SkippedInjectionFilter, said })
        );
        assert!(reply(1, 1, json!({"pi_and_jailbreak": injection(1, 0)})).unscanned.is_some());
        assert_eq!(reply(0, 3, json!({})).unscanned, Some(ServiceError::SkippedInjectionFilter.into()));
        let without = reply(2, 1, json!({"rai": {"raiFilterResult": {"matchState": 2}}}));
        assert_eq!(
            without,
            Reply { matched: Filter::ResponsibleAi.into(), unscanned: None, lacks_filter: true }
        );
    }
}
