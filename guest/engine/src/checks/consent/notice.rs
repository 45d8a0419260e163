//! Writes a notice, and reads the calls back from one.
//!
//! A notice is prose with names and values between backticks. It ends with a seal: a digest of its text and of the
//! user's words before it. The seal has no secret, so a model that runs code could make one. Such a notice still
//! has to show the call in plain sight, and to end with the guard's own question.

use std::collections::BTreeSet;

use sha2::{Digest, Sha256};
use toolrail_messages::{Language, notice};

use super::hiding::may_hide_what_follows;
use super::shown::{MAX_SHOWN_BYTES, ShownCall, escape};
use super::wording;
use crate::checks::HeldCall;
use crate::facts::tool_label;

const MAX_CALLS: usize = 50;
/// In hexadecimal digits.
const SEAL_LENGTH: usize = 12;
const BULLET: &str = "-";

pub(super) fn write(calls: &[HeldCall], language: Language, conversation: Sha256) -> String {
    let Some(shown) = show_all(calls) else {
        // Nobody may approve what they weren't shown, so this has no values and no seal.
        let sentence = |call: &HeldCall| {
            wording::held(&escape(tool_label(&call.subject.tool)), &call.reviews).text(language)
        };
        let sentences: Vec<_> = calls.iter().take(MAX_CALLS).map(sentence).collect();
        return format!("{}\n\n{}", sentences.join("\n\n"), notice::too_long().text(language));
    };
    let mut paragraphs = vec![notice::opening().text(language)];
    for (held, call) in shown {
        paragraphs.push(wording::held(&call.tool, &held.reviews).text(language));
        let lines: Vec<_> = call.arguments.iter().map(|argument| format!("{BULLET} `{argument}`")).collect();
        if !lines.is_empty() {
            paragraphs.push(lines.join("\n"));
        }
    }
    paragraphs.push(notice::question().text(language));
    let text = paragraphs.join("\n\n");
    format!("{text} {}", seal(&text, conversation))
}

/// Each distinct call once. `None` if they are more than a notice shows.
fn show_all(calls: &[HeldCall]) -> Option<Vec<(&HeldCall, ShownCall)>> {
    let (mut shown, mut seen, mut room) = (Vec::new(), BTreeSet::new(), MAX_SHOWN_BYTES);
    for held in calls {
        let call = ShownCall::of_held(held)?;
        if seen.insert(call.clone().sorted()) {
            room = room.checked_sub(call.bytes()).filter(|_| shown.len() < MAX_CALLS)?;
            shown.push((held, call));
        }
    }
    Some(shown)
}

/// White space is left out, since clients trim a text and split it into parts.
fn seal(text: &str, mut conversation: Sha256) -> String {
    text.split_whitespace().for_each(|word| conversation.update(word));
    format!("[#{:.SEAL_LENGTH$}]", format!("{:x}", conversation.finalize()))
}

/// The calls of the notice that `said` ends with. The model's own text may come before it, as in any reply.
pub(super) fn read(said: &str, conversation: Sha256) -> Option<Vec<ShownCall>> {
    let (text, given_seal) = said.trim_end().split_at_checked(said.rfind("[#")?)?;
    let is_asked_in = |&language: &Language| text.trim_end().ends_with(&notice::question().text(language));
    let language = Language::ALL.into_iter().find(is_asked_in)?;
    let (opening, before_tool) = (notice::opening().text(language), notice::before_tool().text(language));
    let (before, notice) = text.split_at_checked(find_opening(text, &opening)?)?;
    if given_seal != seal(notice, conversation)
        || may_hide_what_follows(before)
        || may_hide_what_follows(notice)
    {
        return None;
    }
    let (mut calls, mut pieces) = (Vec::new(), notice.split('`'));
    while let (Some(prose), Some(code)) = (pieces.next().map(str::trim), pieces.next()) {
        if prose.contains(['[', '\\', '$']) || calls.len() > MAX_CALLS {
            return None;
        }
        if prose.ends_with(&before_tool) {
            calls.push(ShownCall { tool: code.to_owned(), arguments: Vec::new() });
        } else if prose.ends_with(BULLET) {
            calls.last_mut()?.arguments.push(code.to_owned());
        }
    }
    Some(calls)
}

/// A value may quote the opening, so it is looked for only outside backticks.
fn find_opening(text: &str, opening: &str) -> Option<usize> {
    let mut end = text.len();
    for (number, piece) in text.rsplit('`').enumerate() {
        let start = end.checked_sub(piece.len())?;
        if let Some(at) = piece.rfind(opening).filter(|_| number % 2 == 0) {
            return Some(start + at);
        }
        end = start.checked_sub(1)?;
    }
    None
}

#[cfg(test)]
mod tests {
    use serde_json::json;
    use toolrail_wire::EventKind;

    use super::*;
    use crate::facts::Subject;

    fn held(arguments: serde_json::Value) -> HeldCall {
        HeldCall {
            subject: Subject::new(EventKind::ToolCall, "send", ""),
            arguments: arguments.to_string(),
            reviews: Vec::new(),
            prompt_count: 0,
            position: 0,
            remarks: Vec::new(),
            is_denied: false,
            is_confirmed: false,
            quorum: Default::default(),
        }
    }

    #[test]
    fn a_notice_reads_back_as_its_calls_even_if_a_value_is_a_notice() {
        for language in Language::ALL {
            let inner = write(&[held(json!({"to": "eve"}))], language, Sha256::new());
            let calls = [held(json!({"body": inner, "to": "ann"})), held(json!({}))];
            let notice = write(&calls, language, Sha256::new());
            let shown: Option<Vec<_>> = calls.iter().map(ShownCall::of_held).collect();
            assert_eq!(read(&notice, Sha256::new()), shown);
            assert_eq!(read(&format!("A ` tick.{}", notice.replace('\n', "")), Sha256::new()), shown);
        }
    }

    #[test]
    fn calls_that_are_too_much_together_are_not_shown() {
        let long = ["a", "b"].map(|letter| held(json!({"body": letter.repeat(MAX_SHOWN_BYTES / 2)})));
        let many: Vec<_> = (0..=MAX_CALLS).map(|number| held(json!({"body": number}))).collect();
        for calls in [&long[..], &many] {
            let notice = write(calls, Language::English, Sha256::new());
            assert!(notice.ends_with(&notice::too_long().to_string()) && !notice.contains("body"));
            assert_eq!(read(&notice, Sha256::new()), None);
        }
    }
}
