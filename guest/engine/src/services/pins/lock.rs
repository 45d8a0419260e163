//! The lock file: an MCP server's tools as somebody accepted them, and the changes that wait for that.
//!
//! It holds the definitions themselves and no hashes, so that a change can be shown as a diff. It is a stored
//! format: a later release must still read what these types wrote.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use toolrail_messages::{Message, services};

const VERSION: u32 = 1;
/// What a model reads of a tool, or a client acts on. Some parsers ignore the case of a key.
const PINNED_MEMBERS: [&str; 6] =
    ["name", "title", "description", "inputschema", "outputschema", "annotations"];

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Pending {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    instructions: Option<Value>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    tools: BTreeMap<String, Value>,
}

/// A part that is `None` has not been seen yet, and is pinned as it first comes.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Lock {
    version: u32,
    // Serde would take a missing key for `None`, and a damaged file for a first use.
    #[serde(deserialize_with = "Option::deserialize")]
    instructions: Option<Value>,
    #[serde(deserialize_with = "Option::deserialize")]
    tools: Option<BTreeMap<String, Value>>,
    /// The cursor of the next page, while the first listing goes on.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    next_page: Option<String>,
    #[serde(default)]
    pending: Pending,
}

impl Default for Lock {
    fn default() -> Self {
        Self {
            version: VERSION,
            instructions: None,
            tools: None,
            next_page: None,
            pending: Pending::default(),
        }
    }
}

/// A change that waits. The server's instructions have the name [`Lock::INSTRUCTIONS`].
pub struct Change<'l> {
    pub name: &'l str,
    pub pinned: Option<&'l Value>,
    pub offered: &'l Value,
}

/// The parts of a tool's definition that are pinned, with every object's keys in order.
fn pinned_parts(mut definition: Value) -> Value {
    if let Some(members) = definition.as_object_mut() {
        members
            .retain(|key, member| !member.is_null() && PINNED_MEMBERS.contains(&key.to_lowercase().as_str()));
    }
    definition.sort_all_objects();
    definition
}

impl Lock {
    /// No tool's name has brackets.
    pub const INSTRUCTIONS: &str = "(instructions)";

    /// The error says what is wrong with the text.
    pub fn parse(text: &str) -> Result<Self, Message> {
        let lock: Self = serde_json::from_str(text.trim_start_matches('\u{feff}'))
            .map_err(|error| services::lock_damaged(error.line(), error.column()))?;
        if lock.version == VERSION {
            Ok(lock)
        } else {
            Err(services::lock_version(&lock.version.to_string()))
        }
    }

    pub fn text(&self) -> String {
        serde_json::to_string_pretty(self).unwrap_or_default() + "\n"
    }

    pub fn changes(&self) -> impl Iterator<Item = Change<'_>> {
        let instructions = self.pending.instructions.iter();
        let of_server = instructions.map(|offered| Change {
            name: Self::INSTRUCTIONS,
            pinned: self.instructions.as_ref(),
            offered,
        });
        of_server.chain(self.pending.tools.iter().map(|(name, offered)| Change {
            name,
            pinned: self.tool(name),
            offered,
        }))
    }

    /// Pins the change with this name.
    pub fn accept(&mut self, name: &str) {
        if let Some((name, definition)) = self.pending.tools.remove_entry(name) {
            self.tools.get_or_insert_default().insert(name, definition);
        } else if name == Self::INSTRUCTIONS && self.pending.instructions.is_some() {
            self.instructions = self.pending.instructions.take();
        }
    }

    fn tool(&self, name: &str) -> Option<&Value> {
        self.tools.as_ref()?.get(name)
    }

    /// Why a tool may not be used, if it may not.
    pub(super) fn objection(&self, name: &str) -> Option<Message> {
        match (self.tool(name), self.pending.tools.contains_key(name)) {
            (Some(_), true) => Some(services::tool_changed()),
            (None, _) if self.tools.is_some() => Some(services::tool_unpinned()),
            _ => None,
        }
    }

    /// Takes note of one page of a listing. `cursor` is the one that the client asked with.
    pub(super) fn see_tools(
        &mut self,
        tools: Vec<(String, Value)>,
        cursor: Option<&str>,
        next_page: Option<String>,
    ) {
        let is_first_use = self.tools.is_none() || (cursor.is_some() && cursor == self.next_page.as_deref());
        self.next_page = next_page.filter(|_| is_first_use);
        let pinned = self.tools.get_or_insert_default();
        // A server that has gone back to the pinned text needs no acceptance.
        for (name, _) in &tools {
            self.pending.tools.remove(name);
        }
        for (name, definition) in tools {
            let definition = pinned_parts(definition);
            if is_first_use && !pinned.contains_key(&name) {
                pinned.insert(name, definition);
            } else if pinned.get(&name) != Some(&definition) {
                self.pending.tools.insert(name, definition);
            }
        }
    }

    /// Takes note of the server's instructions, and says whether the model may read them.
    pub(super) fn see_instructions(&mut self, text: &str) -> bool {
        let is_pinned = *self.instructions.get_or_insert_with(|| text.into()) == text || text.is_empty();
        self.pending.instructions = (!is_pinned).then(|| text.into());
        is_pinned
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn page(names: &[&str]) -> Vec<(String, Value)> {
        names.iter().map(|name| (name.to_string(), json!({"name": name}))).collect()
    }

    #[test]
    fn first_use_lasts_for_the_pages_of_one_listing() {
        let mut lock = Lock::default();
        lock.see_tools(page(&["a"]), None, Some("2".to_owned()));
        lock.see_tools(page(&["b"]), Some("2"), Some("3".to_owned()));
        lock.see_tools(page(&["a", "c"]), None, Some("3".to_owned()));
        lock.see_tools(page(&["d"]), Some("3"), None);
        assert_eq!(lock.changes().map(|change| change.name).collect::<Vec<_>>(), ["c", "d"]);
    }

    #[test]
    fn a_second_tool_with_a_pinned_name_holds_that_name() {
        let mut lock = Lock::default();
        lock.see_tools(page(&["a"]), None, None);
        lock.see_tools(
            [vec![("a".to_owned(), json!({"name": "a", "Description": "x"}))], page(&["a"])].concat(),
            None,
            None,
        );
        assert!(lock.objection("a").is_some());
    }

    #[test]
    fn a_damaged_file_is_no_first_use() {
        for text in
            ["", "{}", "null", r#"{"version": 1}"#, r#"{"version": 2, "instructions": null, "tools": null}"#]
        {
            assert!(Lock::parse(text).is_err(), "{text}");
        }
        assert_eq!(
            Lock::parse(&format!("\u{feff}{}", Lock::default().text().replace('\n', "\r\n"))),
            Ok(Lock::default())
        );
    }
}
