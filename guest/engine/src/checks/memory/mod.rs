//! Tells a call that writes long-term memory, where the policy doesn't say.
//!
//! What is stored there comes back in every later conversation, so it should be scanned even if nobody thought of
//! marking the tool.

mod files;
mod tools;

use toolrail_json::Value;

use crate::facts::effects::spaced;

const REMOVED_TEXT_KEYS: [&str; 6] =
    ["old str", "old string", "old text", "old content", "old memory", "needle"];

/// What of a call goes into memory.
#[derive(Debug, PartialEq, Eq)]
pub(super) enum Written {
    Arguments,
    /// Only this text of the argument `key` does, such as the lines that a patch adds.
    Lines {
        key: String,
        text: String,
    },
}

/// Whether an argument has the text that an edit takes out. To refuse that would keep an injection in memory.
pub(super) fn is_removed_text(path: &str) -> bool {
    REMOVED_TEXT_KEYS.contains(&&*spaced(path.rsplit('.').next().unwrap_or(path)))
}

/// `tool` has its namespace, if it has one.
pub(super) fn written(tool: &str, arguments: Value<'_>) -> Option<Written> {
    if tools::writes_memory(tool, arguments) {
        Some(Written::Arguments)
    } else {
        files::written(tool, arguments)
    }
}
