//! The sentence of a notice that names a held call, and says why it was held.

use toolrail_messages::{Message, notice, origin};
use toolrail_wire::EventKind;

use super::shown::escape;
use crate::checks::finding::{Finding, HoldReason};
use crate::facts::{Location, clip, tool_label};

const MAX_PATH_BYTES: usize = 200;

/// `tool` must have been escaped.
pub(super) fn held(tool: &str, reviews: &[Finding]) -> Message {
    let review = reviews.first();
    let value = match review.map(|review| review.path.as_str()) {
        None | Some("$") => notice::some_value(),
        Some(path) => notice::value(&escape(clip(path, MAX_PATH_BYTES))),
    };
    let source = match review.and_then(|review| review.source.as_ref()) {
        Some(Location { subject, .. }) if !subject.tool.is_empty() => {
            let is_description = subject.stage == EventKind::ToolDescription;
            let of_tool = if is_description { origin::description_of } else { origin::result_of };
            of_tool(&escape(tool_label(&subject.tool)))
        }
        _ => notice::some_source(),
    };
    let reason = match review.and_then(|review| review.hold_reason) {
        Some(HoldReason::UnaskedDelete) => notice::unasked_delete(),
        Some(HoldReason::UnaskedGrant) => notice::unasked_grant(),
        Some(HoldReason::UnaskedSpend) => notice::unasked_spend(),
        Some(HoldReason::UnaskedSend) => notice::unasked_send(),
        Some(HoldReason::DictatedAction) => notice::dictated_action(source),
        Some(HoldReason::DictatedValue) => notice::dictated_value(value, source),
        Some(HoldReason::CarriesSecret) => notice::carries_secret(value, source),
        Some(HoldReason::CarriesMaskedValue) => notice::carries_masked_value(value, source),
        Some(HoldReason::LinkCarriesData) => notice::link_carries_data(value),
        Some(HoldReason::UnknownHistory) => notice::unknown_history(),
        None => notice::prompted(source),
    };
    notice::held(notice::before_tool(), tool, reason)
}
