//! What a memory library's write has beside its content: the ids that it goes under, and what it overwrites.

use toolrail_json::Value;
use toolrail_messages::calls;
use toolrail_scan::classifier::Genre;
use toolrail_scan::fields::walk_json;

use super::finding::{Finding, Severity};
use super::origin::holds_placeholder;
use super::outgoing::OutgoingScan;
use super::scan::{Scanner, Target};
use crate::facts::Subject;
use crate::policy::PLACEHOLDER_RULE;
use crate::policy::rules::Scans;

/// Applications know their users by these.
const USUAL_IDS: [&str; 3] = ["email", "phone", "tw_business_id"];

/// A database's long number or a UUID now and then passes for a card. To refuse it would leave that user with no memory.
fn is_made_by_a_machine(id: &str) -> bool {
    let is_uuid = id.len() >= 32 && id.bytes().rev().take(32).all(|it| it.is_ascii_hexdigit() || it == b'-');
    let is_long_number = id.bytes().rev().take_while(u8::is_ascii_digit).count() >= 12;
    id.len() <= 64 && !id.contains(' ') && (is_uuid || is_long_number)
}

/// An id is never redacted, or two users' memories could become one.
pub(super) fn check_ids(scanner: &mut Scanner<'_>, subject: &Subject, ids: Value<'_>) -> Vec<Finding> {
    let mut findings = Vec::new();
    for id in ids.items() {
        let is_exempt = |rule: &str| {
            USUAL_IDS.contains(&rule) || (rule == "card" && is_made_by_a_machine(id.raw().trim_matches('"')))
        };
        let scan = OutgoingScan::new(scanner, subject, id, "ids", Scans::ALL, None).without_edits();
        findings.extend(scan.findings.into_vec().into_iter().filter(|finding| !is_exempt(&finding.rule)));
    }
    findings
}

/// A redacted read that is written back would put the placeholder in the place of the stored text for good.
///
/// With nothing to overwrite it is only flagged, which tells a host to look for the stored value.
pub(super) fn check_loss(
    scanner: &mut Scanner<'_>,
    subject: &Subject,
    content: Value<'_>,
    replaces: Value<'_>,
) -> Option<Finding> {
    let mut path = None;
    walk_json(content, "", &mut |field| {
        path = path.take().or_else(|| holds_placeholder(field.text).then(|| field.path.to_owned()));
        None
    });
    let (path, rails) = (path?, scanner.policy.input_rails.for_tool(&subject.tool));
    let target = Target { tool: &subject.tool, genre: Genre::Memory, rails, skipped: Vec::new() };
    let is_loss = replaces.is_true() || scanner.scan(&target, replaces).replacement.is_some();
    let (action, message) = if is_loss {
        (Severity::Deny, calls::overwrites_hidden_text())
    } else {
        (Severity::Flag, calls::holds_placeholder())
    };
    Some(Finding::new(subject, action, PLACEHOLDER_RULE, &path, message))
}
