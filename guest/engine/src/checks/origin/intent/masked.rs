//! Calls that take a masked value to a stranger. What the provider may not see, a stranger may not get unasked.

use toolrail_messages::origin;
use toolrail_scan::fields::walk_json;

use super::Hold;
use super::call::{CallValue, Role};
use super::inquiry::Inquiry;
use super::outside::{Extent, Found};
use crate::checks::finding::HoldReason;
use crate::facts::{Location, Subject};

impl Inquiry<'_> {
    pub fn carried_masked_value(&mut self) -> Option<Hold> {
        let masks = &self.history.masks;
        if masks.is_empty() || !self.goes_to_a_stranger() {
            return None;
        }
        // An address that a call goes to tells its owner nothing new.
        let is_target = |text: &str| self.call.targets().any(|target| !target.is_link && target.text == text);
        let mut carried: Vec<(String, &Subject)> = Vec::new();
        walk_json(self.call.arguments, "", &mut |field| {
            for (range, masked) in masks.find(field.text, usize::MAX) {
                let is_new = carried.iter().all(|(_, source)| **source != masked.source);
                if is_new && !is_target(field.text.get(range).unwrap_or_default()) {
                    carried.push((field.path.to_owned(), &masked.source));
                }
            }
            None
        });
        if carried.is_empty() {
            return None;
        }
        self.read_outside(Extent::Values);
        let (path, source) = carried.into_iter().find(|(_, source)| !self.goes_back_to(source))?;
        let source = Location::new(source, "");
        let message = origin::carries_masked_value(&path, source.describe());
        Some(Hold { reason: HoldReason::CarriesMaskedValue, path, message, source: Some(source) })
    }

    /// Whether the call goes only to addresses that are fields of this result, as a customer's own is.
    fn goes_back_to(&self, source: &Subject) -> bool {
        let is_in_record = |target: &&CallValue| {
            let is_field = |found: Found<'_>| {
                found.is_record_value() && found.result().is_some_and(|result| result.subject == *source)
            };
            !target.is_link && self.find(&target.folded, is_field).is_some()
        };
        self.unstated.iter().filter(|value| value.role == Role::Target).all(is_in_record)
    }
}
