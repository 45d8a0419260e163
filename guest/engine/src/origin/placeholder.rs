//! Stops a call that would store the redaction placeholder.
//!
//! An agent that reads a file sees the placeholder where text was removed. When it writes the file back, the
//! placeholder replaces the user's text for good, and nobody is told. So such a call is denied.

use toolrail_json::Value;
use toolrail_scan::classifier::Actions;
use toolrail_scan::fields::walk_json;

use super::history::History;

/// The start of [`toolrail_scan::input::PLACEHOLDER`], which is still there if the model wraps the line.
const MARK: &str = "[removed by Toolrail: suspected";
/// Tools through which frameworks take the model's thoughts, or its answer to the user.
const ANSWERS: [&str; 7] = [
    "ask_user",
    "attempt_completion",
    "final_answer",
    "final_result",
    "set_model_response",
    "think",
    "task_complete",
];
/// With one of these, a name that starts as a lookup goes on to do more.
const GOES_ON: [&str; 8] = ["and", "or", "then", "replace", "edit", "write", "save", "update"];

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

#[derive(Debug, Default)]
pub(super) struct Seen {
    sighting: Sighting,
    prompts_read: usize,
    results_read: usize,
}

fn may_hold_mark(value: Value<'_>) -> bool {
    memchr::memmem::find(value.raw().as_bytes(), b"Toolrail").is_some()
}

fn stores_nothing(tool: &str) -> bool {
    let words = Actions::spaced(tool).to_lowercase();
    let only_reads = Actions::of_tool(tool).is_some_and(Actions::is_empty)
        && !words.split(' ').any(|word| GOES_ON.contains(&word));
    only_reads || ANSWERS.contains(&tool)
}

/// Another guard may have redacted a result before this one saw it. A redaction is never put in quotes.
fn sighting_in_result(text: &str) -> Sighting {
    let sighting_at = |(at, _)| match text.get(..at) {
        Some(before) if before.ends_with(['"', '\'', '`', '“', '「']) => Sighting::Mentioned,
        _ => Sighting::Redaction,
    };
    text.match_indices(MARK).map(sighting_at).max().unwrap_or(Sighting::None)
}

impl History {
    /// The path of an argument that would put the placeholder in the place of the user's text.
    pub fn stored_placeholder(&mut self, tool: &str, arguments: Value<'_>) -> Option<String> {
        if !may_hold_mark(arguments) || stores_nothing(tool) {
            return None;
        }
        let mut path = None;
        walk_json(arguments, "", &mut |field| {
            if path.is_none() && field.text.contains(MARK) {
                path = Some(field.path.to_owned());
            }
            None
        });
        path.filter(|_| !self.is_whole || self.sighting() != Sighting::Mentioned)
    }

    /// Reads only the results and prompts that are new since the last time.
    fn sighting(&mut self) -> Sighting {
        let mut sighting = self.placeholder.sighting;
        for (_, span) in self.prompts.iter().skip(self.placeholder.prompts_read) {
            if self.value(span).text().contains(MARK) {
                sighting = sighting.max(Sighting::Mentioned);
            }
        }
        for result in self.results.iter().skip(self.placeholder.results_read) {
            if result.scans.iter().any(|scan| scan.is_redacted()) {
                sighting = Sighting::Redaction;
            }
            self.each_field(result, &mut |field| sighting = sighting.max(sighting_in_result(field.text)));
        }
        self.placeholder =
            Seen { sighting, prompts_read: self.prompts.len(), results_read: self.results.len() };
        sighting
    }
}
