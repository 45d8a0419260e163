//! Stops a call that would store the redaction placeholder.
//!
//! An agent that reads a file sees the placeholder where text was removed. When it writes the file back, the
//! placeholder replaces the user's text for good, and nobody is told. So such a call is denied.

use toolrail_json::Value;
use toolrail_scan::fields::walk_json;

use crate::facts::History;
use crate::facts::effects::{Action, spaced};
use crate::policy::MODEL_ARMOR;

/// The start of [`toolrail_scan::input::PLACEHOLDER`].
const MARK: &str = "[removed by Toolrail:";
/// Tools that search, or through which frameworks take the model's thoughts or its words to the user. Each name is
/// in lower case, with nothing between its words.
const STORE_NOTHING: [&str; 15] = [
    "adkrequestinput",
    "askfollowupquestion",
    "askuser",
    "askuserquestion",
    "attemptcompletion",
    "finalanswer",
    "finalresult",
    "finishtask",
    "glob",
    "grep",
    "sequentialthinking",
    "setmodelresponse",
    "taskcomplete",
    "think",
    "transfertoagent",
];
/// Words in a name, beside the verbs of known actions, that show that the tool may do more than look something up.
const STORING: [&str; 16] = [
    "store", "set", "and", "or", "then", "replace", "edit", "write", "save", "append", "push", "put",
    "upsert", "query", "sql", "fetch",
];
/// The argument in which a sub-agent gets its task. Its own calls are checked in their turn.
const BRIEFS: [&str; 2] = ["request", "prompt"];

/// What a conversation's text shows of the placeholder.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Sighting {
    #[default]
    None,
    /// Someone wrote about it, as a test or a manual does.
    Mentioned,
    /// It stands for text that was removed.
    Redaction,
}

/// What a history has shown so far, and how much of it was read.
#[derive(Debug, Default)]
pub(super) struct Sightings {
    strongest: Sighting,
    prompts_read: usize,
    results_read: usize,
}

fn may_hold_mark(value: Value<'_>) -> bool {
    memchr::memmem::find(value.raw().as_bytes(), b"Toolrail").is_some()
}

/// Where the placeholder stands, even if the model has wrapped its line. The note for a masked card or secret
/// starts the same way, but that is what the store really holds, so it may be written back. The note for what
/// Model Armor found hides the user's text, as the placeholder does.
fn placeholders_in(text: &str) -> impl Iterator<Item = usize> {
    text.match_indices(MARK).map(|(at, _)| at).filter(|at| {
        let rest = text.get(at + MARK.len()..).unwrap_or_default();
        let cause = rest.trim_start_matches(|it: char| it.is_whitespace() || "#/*>".contains(it));
        cause.starts_with("suspected") || cause.starts_with(MODEL_ARMOR)
    })
}

pub(in crate::checks) fn holds_placeholder(text: &str) -> bool {
    placeholders_in(text).next().is_some()
}

fn may_store(word: &str) -> bool {
    STORING.contains(&word) || Action::of_name(word).changes_something()
}

pub(in crate::checks) fn stores_nothing(tool: &str) -> bool {
    let words = spaced(tool);
    let only_reads = Action::of_name(tool).only_reads() && !words.split(' ').any(may_store);
    only_reads || STORE_NOTHING.contains(&&*words.replace(' ', ""))
}

/// A sub-agent is named for what it is, and a tool that stores for what it does.
pub(in crate::checks) fn is_brief(tool: &str, path: &str) -> bool {
    let words = spaced(tool);
    BRIEFS.contains(&path) && (words.ends_with("agent") || !words.split(' ').any(may_store))
}

/// Another guard may have redacted a result before this one saw it. A redaction is never put in quotes.
fn sighting_in_result(text: &str) -> Sighting {
    let sighting_at = |at| match text.get(..at) {
        Some(before) if before.ends_with(['"', '\'', '`', '“', '「']) => Sighting::Mentioned,
        _ => Sighting::Redaction,
    };
    placeholders_in(text).map(sighting_at).max().unwrap_or(Sighting::None)
}

/// The path of an argument that would put the placeholder in the place of the user's text.
pub(super) fn check(
    history: &History,
    sightings: &mut Sightings,
    tool: &str,
    arguments: Value<'_>,
) -> Option<String> {
    if !may_hold_mark(arguments) || stores_nothing(tool) {
        return None;
    }
    let mut path = None;
    walk_json(arguments, "", &mut |field| {
        if path.is_none() && holds_placeholder(field.text) && !is_brief(tool, field.path) {
            path = Some(field.path.to_owned());
        }
        None
    });
    let path = path?;
    let is_only_mentioned = history.gap().is_none() && sightings.catch_up(history) == Sighting::Mentioned;
    if is_only_mentioned { None } else { Some(path) }
}

impl Sightings {
    /// Reads only the results and prompts that are new since the last time.
    fn catch_up(&mut self, history: &History) -> Sighting {
        let mut strongest = self.strongest;
        for prompt in history.prompts().iter().skip(self.prompts_read) {
            if holds_placeholder(&prompt.text.value().text()) {
                strongest = strongest.max(Sighting::Mentioned);
            }
        }
        for result in history.results().iter().skip(self.results_read) {
            if result.evidence.iter().any(|evidence| evidence.was_redacted) {
                strongest = Sighting::Redaction;
            }
            result.each_field(&mut |field| strongest = strongest.max(sighting_in_result(field.text)));
        }
        *self =
            Self { strongest, prompts_read: history.prompts().len(), results_read: history.results().len() };
        strongest
    }
}

#[cfg(test)]
mod tests {
    use toolrail_scan::input::PLACEHOLDER;

    use super::*;

    #[test]
    fn the_placeholder_may_be_searched_for_and_not_stored() {
        let arguments = serde_json::json!({"content": PLACEHOLDER}).to_string();
        let path_for = |tool| {
            check(
                &History::default(),
                &mut Sightings::default(),
                tool,
                toolrail_json::parse(&arguments).unwrap(),
            )
        };
        assert_eq!(path_for("write_file").as_deref(), Some("content"));
        assert_eq!(path_for("grep"), None);
        assert!(holds_placeholder("[removed by Toolrail: model_armor_virus]"));
    }
}
