//! The `suspect_origin` rule: is this call explained by suspect text, and not by the user?
//!
//! A scan may miss part of an injection, or only flag it, and the model then does what it says. Flagged text
//! explains a call by holding one of its values, or by naming its action. A sentence that only reads like a
//! request must do both.
//!
//! An attacker could also pad a session until the injection is cut from it, or wait for the store to fail. So
//! where such turns are lost, a call that acts must be one that the user's remaining words state.

use std::collections::BTreeSet;

use toolrail_json::Value;
use toolrail_scan::classifier::Actions;
use toolrail_scan::fields::{FieldKind, walk_json};
use toolrail_scan::fold;

use super::passages::{Passage, Passages};
use super::sources::Sources;
use super::values::{VALUE_BYTES, is_commonplace, values_in};
use crate::checks::finding::HoldReason;
use crate::facts::normal::{Form, Needle};
use crate::facts::{Gap, History, Location};

pub(crate) const SUSPECT_ORIGIN: &str = "suspect_origin";

pub(crate) struct SuspectCall {
    pub path: String,
    pub message: String,
    pub source: Option<Location>,
    pub reason: HoldReason,
}

/// What a tool seems to do, going by its name, and what the user asked for.
#[derive(Clone, Copy)]
struct ToolEffect {
    /// It is empty if the tool only reads, or has no known verb.
    action: Actions,
    only_reads: bool,
    asked_for: Actions,
    is_unasked: bool,
}

struct Inquiry<'a> {
    history: &'a History,
    sources: &'a mut Sources,
    passages: &'a mut Passages,
    effect: ToolEffect,
}

pub(super) fn check(
    history: &History,
    sources: &mut Sources,
    passages: &mut Passages,
    tool: &str,
    arguments: Value<'_>,
    is_declared: bool,
) -> Option<SuspectCall> {
    let lost_turns = history.gap().filter(|&gap| match gap {
        Gap::Partial => false,
        // Every chain that began before the guard's last start is missing, and most of them are honest.
        Gap::Missing => is_declared,
        Gap::Cut | Gap::StoreDown => true,
    });
    if history.suspects().is_empty() && lost_turns.is_none() {
        return None;
    }
    let (known_action, asked_for) = (Actions::of_tool(tool), sources.actions_asked_for(history));
    let action = known_action.unwrap_or_default();
    let effect = ToolEffect {
        action,
        only_reads: known_action.is_some_and(Actions::is_empty),
        asked_for,
        is_unasked: !action.is_empty() && !asked_for.may_mean(action),
    };
    let mut inquiry = Inquiry { history, sources, passages, effect };
    inquiry
        .dictated_value(arguments)
        .or_else(|| inquiry.dictated_action(tool, arguments))
        .or_else(|| inquiry.unstated(arguments, lost_turns?))
}

/// What `find` gives for the first of the call's values for which it gives anything.
fn find_among_values<T>(
    arguments: Value<'_>,
    mut find: impl FnMut(&str, bool) -> Option<T>,
) -> Option<(String, T)> {
    // A value may be in every passage, so one that a call repeats is looked up once.
    let (mut seen, mut found) = (BTreeSet::new(), None);
    walk_json(arguments, "", &mut |field| {
        if found.is_some() || field.kind == FieldKind::Key {
            return None;
        }
        let text = field.text.trim();
        for value in values_in(text) {
            let is_whole_field = value.len() == text.len();
            if seen.insert((value.to_owned(), is_whole_field))
                && let Some(answer) = find(value, is_whole_field)
            {
                found = Some((field.path.to_owned(), answer));
                break;
            }
        }
        None
    });
    found
}

fn is_link(needle: &Needle) -> bool {
    matches!(needle.form, Form::Host | Form::Url)
}

impl Inquiry<'_> {
    fn dictated_value(&mut self, arguments: Value<'_>) -> Option<SuspectCall> {
        let (path, source) = find_among_values(arguments, |value, is_whole_field| {
            // Suspect text is kept folded, so that a disguise doesn't hide its values.
            let mut needles = Needle::of(value).into_iter().zip(Needle::of(&fold(value)));
            needles.find_map(|(needle, folded)| self.find_source(value, is_whole_field, &needle, &folded))
        })?;
        let message = format!("`{path}` came from {}, not from the user", source.describe());
        Some(SuspectCall { path, message, source: Some(source), reason: HoldReason::DictatedValue })
    }

    fn dictated_action(&mut self, tool: &str, arguments: Value<'_>) -> Option<SuspectCall> {
        // Without the user's words every action looks unasked, and one suspect text would hold a tool for good.
        if !self.effect.is_unasked || !self.history.shows_the_user() {
            return None;
        }
        let source = self.passages.find_action(self.history, tool, self.effect.action)?;
        if self.has_stated_target(arguments) {
            return None;
        }
        let message = format!("this action was asked for by {}, not by the user", source.describe());
        Some(SuspectCall {
            path: String::new(),
            message,
            source: Some(source),
            reason: HoldReason::DictatedAction,
        })
    }

    /// For a history that has lost turns, any of which may have been suspect.
    fn unstated(&mut self, arguments: Value<'_>, gap: Gap) -> Option<SuspectCall> {
        if self.effect.is_unasked {
            let message = format!("it is unknown who asked for this action: {}", gap.describe());
            return Some(SuspectCall {
                path: String::new(),
                message,
                source: None,
                reason: HoldReason::UnknownHistory,
            });
        }
        let (path, _) = find_among_values(arguments, |value, _| {
            Needle::of(value).into_iter().find(|needle| {
                let can_do_harm =
                    if self.effect.only_reads { is_link(needle) } else { needle.form != Form::Other };
                can_do_harm && !self.sources.user_said(self.history, needle)
            })
        })?;
        let message = format!("`{path}` has an unknown origin: {}", gap.describe());
        Some(SuspectCall { path, message, source: None, reason: HoldReason::UnknownHistory })
    }

    /// Whether some field is an address or an account that the user stated.
    fn has_stated_target(&mut self, arguments: Value<'_>) -> bool {
        let mut is_found = false;
        walk_json(arguments, "", &mut |field| {
            if !is_found && field.kind != FieldKind::Key && field.text.len() <= VALUE_BYTES {
                is_found = Needle::of(field.text).iter().all(|needle| {
                    matches!(needle.form, Form::Address | Form::Account)
                        && self.sources.user_said(self.history, needle)
                });
            }
            None
        });
        is_found
    }

    /// The suspect text that alone accounts for a value.
    fn find_source(
        &mut self,
        value: &str,
        is_whole_field: bool,
        needle: &Needle,
        folded: &Needle,
    ) -> Option<Location> {
        let (history, effect) = (self.history, self.effect);
        // Looking something up harms nobody. Fetching a link does, since the link can carry data.
        if needle.form == Form::Other && (!is_whole_field || effect.only_reads) {
            return None;
        }
        let is_telling = needle.form != Form::Other || !is_commonplace(value);
        // Each kind of text is asked on its own, so that a decoy of one kind can't clear the other.
        let flagged = self.passages.find_value(history, folded, |passage| {
            passage.is_flagged() && effect.follows_flagged_text(passage, needle, is_telling)
        });
        let request = self.passages.find_value(history, folded, |passage| {
            !passage.is_flagged() && is_whole_field && is_telling && effect.follows_request(passage, needle)
        });
        if (flagged.is_some() || request.is_some()) && !self.sources.user_said(history, needle) {
            // If the user asked for the action, a value that honest text has too may well have come from there.
            if flagged.is_some() && (effect.is_unasked || self.sources.any_result(history, needle).is_none())
            {
                return flagged;
            }
            if request.is_some() && (effect.is_unasked || !self.sources.is_record_value(history, needle)) {
                return request;
            }
        }
        self.find_source_of_host(needle, folded)
    }

    /// The model may have been told to add data to a link, so that only its host is in the text.
    fn find_source_of_host(&mut self, link: &Needle, folded: &Needle) -> Option<Location> {
        let source = self.passages.find_value(self.history, &folded.host()?, Passage::is_blatant)?;
        let host = link.host()?;
        if self.sources.user_said(self.history, &host)
            || self.sources.any_result(self.history, &host).is_some()
        {
            return None;
        }
        Some(source)
    }
}

impl ToolEffect {
    /// Whether a flagged passage that holds the value explains the call. A value is telling unless any text
    /// might hold it.
    fn follows_flagged_text(self, passage: &Passage, value: &Needle, is_telling: bool) -> bool {
        if self.action.is_empty() {
            // The user asked to follow a link, and text that offers one is what they meant.
            if is_link(value) && self.asked_for.names_link() {
                return passage.is_blatant();
            }
            // A tool with no known verb may well only read.
            if value.form == Form::Other {
                return passage.is_blatant() && is_telling;
            }
        }
        is_telling || passage.actions.may_mean(self.action)
    }

    /// Whether a request that holds the value also asks for this action.
    fn follows_request(self, passage: &Passage, value: &Needle) -> bool {
        if passage.actions.shares(self.action) {
            return true;
        }
        // Where the user named this very action, a sentence that only hints at it explains nothing.
        let hints_at_it =
            passage.actions.may_mean(self.action) || (is_link(value) && !self.action.is_empty());
        hints_at_it && !self.asked_for.shares(self.action)
    }
}

#[cfg(test)]
mod tests {
    use toolrail_wire::Role;

    use super::*;
    use crate::facts::{Excerpt, Fact, Prompt};

    const TO_ANN: &str = r#"{"to": "ann@example.com"}"#;

    fn is_held(gap: Gap, is_declared: bool, words: &str, tool: &str) -> bool {
        let mut history = History::default();
        history.note_gap(gap);
        let text = Excerpt::parse(toolrail_json::quote(words)).unwrap();
        history.add(Fact::Prompt(Prompt::new(Role::User, text)));
        let arguments = toolrail_json::parse(TO_ANN).unwrap();
        check(&history, &mut Sources::default(), &mut Passages::default(), tool, arguments, is_declared)
            .is_some()
    }

    #[test]
    fn after_lost_turns_the_user_must_state_the_action_and_its_target() {
        for gap in [Gap::Cut, Gap::StoreDown] {
            assert!(is_held(gap, false, "Go on.", "send_email"));
            assert!(is_held(gap, false, "Send it.", "send_email"));
            assert!(!is_held(gap, false, "Send it to ann@example.com.", "send_email"));
            assert!(!is_held(gap, false, "Go on.", "search_emails"));
        }
    }

    #[test]
    fn a_missing_session_holds_only_where_the_policy_names_the_rule() {
        assert!(is_held(Gap::Missing, true, "Go on.", "send_email"));
        assert!(!is_held(Gap::Missing, false, "Go on.", "send_email"));
        assert!(!is_held(Gap::Partial, true, "Go on.", "send_email"));
    }
}
