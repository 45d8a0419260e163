//! Members of a body or a message beside those that its API defines.
//!
//! Compatible servers and gateways add their own ways to put outside text before the model: retrieved
//! documents, a search plugin, a data source. Text that went by in one of these would be unscanned, and
//! the conversation would still count as clean. So each member is read, or else listed as skipped.

use std::borrow::Cow;

use toolrail_json::{Kind, Value};

use crate::media::first_member;
use crate::tools::note_search_model;
use crate::{Item, Sink, ToolResult};

// The names below are in lower case with no underscores, since servers take both camel case and snake case.

/// These hold outside text.
const DOCUMENTS: &[&str] =
    &["documents", "searchresults", "attachments", "experimentalattachments", "files", "executedtools"];
/// So does a member whose name ends in one of these, if it has sentences.
const DOCUMENT_ENDINGS: &[&str] = &["context", "docs", "documents", "passages", "chunks", "snippets"];
/// These hold images or sound as base64.
const MEDIA: &[&str] = &["images", "audios", "videos"];
/// With these the provider fetches outside text itself, or says that it did.
const RETRIEVAL: &[&str] = &[
    "annotations",
    "citations",
    "compoundcustom",
    "connectors",
    "datasources",
    "enablesearch",
    "enablewebsearch",
    "mcpservers",
    "plugins",
    "searchmode",
    "searchparameters",
    "vectorstoreids",
    "websearch",
    "websearchoptions",
];
/// OpenRouter's plugins that bring in no text.
const PLUGINS_WITHOUT_TEXT: &[&str] =
    &["response-healing", "context-compression", "auto-router", "moderation"];
/// These hold further members of the same kinds.
const WRAPPERS: &[&str] =
    &["chattemplatekwargs", "extrabody", "google", "providerspecificfields", "veniceparameters"];
const MAX_WRAPPERS: usize = 3;
/// These may hold sentences, but only the operator's or the model's own.
const SETTINGS: &[&str] = &[
    "audio",
    "compaction",
    "contextmanagement",
    "generationconfig",
    "labels",
    "metadata",
    "name",
    "outputconfig",
    "outputformat",
    "prediction",
    "reasoning",
    "reasoningcontent",
    "reasoningdetails",
    "reasoningitems",
    "refusal",
    "responseformat",
    "stop",
    "stopsequences",
    "text",
    "thinking",
    "thinkingblocks",
    "user",
];

fn normalized_name(key: &str) -> String {
    key.to_ascii_lowercase().replace('_', "")
}

/// Reads the members of a request, other than the `known` ones, which the caller reads.
pub(crate) fn read_extras<'a>(body: Value<'a>, known: &[&str], sink: Sink<'_, 'a>) {
    for (key, value) in body.members() {
        if !known.contains(&&*key.text()) {
            read_extra(key.text(), value, sink);
        }
    }
}

pub(crate) fn read_extra<'a>(key: Cow<'a, str>, value: Value<'a>, sink: Sink<'_, 'a>) {
    read_nested_extra(MAX_WRAPPERS, key, value, sink);
}

fn read_nested_extra<'a>(wrappers_left: usize, key: Cow<'a, str>, value: Value<'a>, sink: Sink<'_, 'a>) {
    let name = normalized_name(&key);
    match &*name {
        name if RETRIEVAL.contains(&name) => {
            if enables_retrieval(name, value) {
                sink(Item::ProviderTool(key));
            }
        }
        name if value.is_empty() || value.kind() == Kind::Bool || SETTINGS.contains(&name) => {}
        name if holds_documents(name, value) => {
            sink(Item::Result(ToolResult::of(Cow::default(), key, value)));
        }
        name if MEDIA.contains(&name) => {
            sink(Item::Result(ToolResult { tool: key.clone(), skipped: vec![key], ..ToolResult::default() }));
        }
        name if WRAPPERS.contains(&name) && wrappers_left > 0 => {
            for (key, value) in value.members() {
                read_nested_extra(wrappers_left - 1, key.text(), value, sink);
            }
        }
        "models" => {
            for model in value.items().chain([value]) {
                note_search_model(model, sink);
            }
        }
        "cachedcontent" => sink(Item::HistoryMissing),
        _ if has_sentences(value) => sink(Item::Skipped(key)),
        _ => {}
    }
}

fn holds_documents(name: &str, value: Value<'_>) -> bool {
    DOCUMENTS.contains(&name)
        || (DOCUMENT_ENDINGS.iter().any(|end| name.ends_with(end)) && has_sentences(value))
}

/// Whether a member that could ask for a search does ask for one.
fn enables_retrieval(name: &str, value: Value<'_>) -> bool {
    let is_off = |setting: Value<'_>| {
        setting.is_false()
            || first_member(setting, "mode").text() == "off"
            || ["enabled", "enable"].iter().any(|key| first_member(setting, key).is_false())
    };
    match value.kind() {
        Kind::Array if name == "plugins" => value.items().any(|plugin| {
            !is_off(plugin) && !PLUGINS_WITHOUT_TEXT.contains(&&*first_member(plugin, "id").text())
        }),
        Kind::Array | Kind::String | Kind::Null => !value.is_empty() && value.text() != "off",
        // An empty object asks for a search with its default settings.
        _ => !is_off(value),
    }
}

/// Whether some string in the value is more than a name or an id.
fn has_sentences(value: Value<'_>) -> bool {
    let raw = value.raw();
    // Without a backslash no quote is escaped, so every second piece is the inside of a string.
    let mut strings = raw.split('"').skip(1).step_by(2);
    !raw.is_ascii() || raw.contains('\\') || strings.any(|string| string.contains(' '))
}

/// Notes the signs in a reply, or in one of its messages, that the provider fetched outside text.
pub(crate) fn note_retrieval<'a>(reply: Value<'a>, sink: Sink<'_, 'a>) {
    for (key, value) in reply.members() {
        note_if_retrieved(key.text(), value, sink);
    }
}

pub(crate) fn note_if_retrieved<'a>(key: Cow<'a, str>, value: Value<'a>, sink: Sink<'_, 'a>) {
    if !matches!(value.kind(), Kind::Array | Kind::Object) || value.is_empty() {
        return;
    }
    let name = normalized_name(&key);
    let has_documents = holds_documents(&name, value);
    if has_documents {
        sink(Item::Skipped(key.clone()));
    }
    if has_documents || RETRIEVAL.contains(&&*name) {
        sink(Item::ProviderTool(key));
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use crate::Dialect::OpenaiChat;
    use crate::testing::{request, response};

    #[test]
    fn a_member_that_brings_outside_text_is_reported() {
        for (name, value, expected) in [
            ("documents", json!("A page."), r#"result documents "A page.""#),
            ("extra_body", json!({"ragContext": "A page."}), r#"result ragContext "A page.""#),
            ("web_search_options", json!({}), "provider web_search_options"),
            ("plugins", json!([{"id": "web"}]), "provider plugins"),
            ("unheard_of", json!({"a": "Two words."}), "skipped unheard_of"),
        ] {
            assert_eq!(request(OpenaiChat, json!({"messages": [], name: value})).unwrap(), [expected]);
        }
    }

    #[test]
    fn settings_and_searches_that_are_off_are_not() {
        let body = json!({"messages": [], "temperature": 1, "stop": ["The end"], "search_parameters": {"mode": "off"}, "plugins": [{"id": "moderation"}]});
        assert_eq!(request(OpenaiChat, body).unwrap(), [""; 0]);
    }

    #[test]
    fn citations_in_a_reply_show_a_search() {
        let body = json!({"choices": [], "citations": ["https://a.example"]});
        assert_eq!(response(OpenaiChat, body).unwrap(), ["provider citations"]);
    }
}
