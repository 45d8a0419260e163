//! Tells a call that writes long-term memory, where the policy doesn't say.
//!
//! What is stored there comes back in every later conversation, so it should be scanned even if nobody thought of
//! marking the tool.

use toolrail_json::{Kind, Value};
use toolrail_shell::Access;

use crate::facts::effects::{Action, spaced};
use crate::facts::{is_command_key, is_path_key, read_command, read_patch};

const MEMORY: [&str; 3] = ["memory", "memories", "openmemory"];
const KEEPING: [&str; 4] = ["save", "store", "persist", "retain"];
const WRITING: [&str; 19] = [
    "add", "append", "commit", "create", "edit", "ingest", "insert", "manage", "modify", "patch", "put",
    "record", "replace", "rethink", "set", "update", "upload", "upsert", "write",
];
/// These are memory only where they are kept, and not where they are set.
const KNOWLEDGE: [&str; 6] = ["fact", "facts", "preference", "preferences", "knowledge", "learning"];
/// A name with one of these is about a machine's memory.
const OF_A_MACHINE: [&str; 10] =
    ["usage", "limit", "limits", "size", "quota", "dump", "heap", "gpu", "process", "breakpoint"];
/// The tools of MCP's memory server, each with the list that it takes and a member of that list's items.
const GRAPH_WRITES: [(&str, &str, &str); 3] = [
    ("create entities", "entities", "observations"),
    ("create relations", "relations", "relationType"),
    ("add observations", "observations", "contents"),
];
/// Agents load these files by themselves, at the start of each conversation.
const INSTRUCTION_FILES: [&str; 8] = [
    "agents.md",
    "agents.override.md",
    "claude.md",
    "claude.local.md",
    "gemini.md",
    "copilot-instructions.md",
    ".cursorrules",
    ".windsurfrules",
];
const INSTRUCTION_FOLDERS: [&str; 3] = [".claude/agent-memory/", ".claude/rules/", ".cursor/rules/"];

/// What of a call goes into memory.
#[derive(Debug, PartialEq, Eq)]
pub(super) enum Written {
    Arguments,
    /// The lines that a patch adds to instruction files, and the argument that has the patch.
    Lines {
        key: String,
        text: String,
    },
}

/// Whether an argument has the text that an edit takes out. To refuse that would keep an injection in memory.
pub(super) fn is_removed_text(path: &str) -> bool {
    let key = spaced(path.rsplit('.').next().unwrap_or(path));
    key.split(' ').next() == Some("old")
}

/// `tool` has its namespace, if it has one.
pub(super) fn written(tool: &str, arguments: Value<'_>) -> Option<Written> {
    if is_memory_tool(tool, arguments) {
        return Some(Written::Arguments);
    }
    arguments.members().find_map(|(key, value)| {
        let (key, text) = (key.text(), value.text());
        if !(is_path_key(&key) || is_command_key(&key) || text.contains("*** Begin Patch")) {
            return None;
        }
        let added = lines_added_to_instructions(tool, &text);
        if !added.is_empty() {
            return Some(Written::Lines { key: key.into_owned(), text: added });
        }
        let is_written = if is_command_key(&key) {
            command_writes_instructions(value, arguments)
        } else {
            is_instruction_file(&text) && !Action::of_name(tool).only_reads()
        };
        is_written.then_some(Written::Arguments)
    })
}

fn is_memory_tool(tool: &str, arguments: Value<'_>) -> bool {
    let name = spaced(tool);
    let has = |words: &[&str]| name.split(' ').any(|word| words.contains(&word));
    let [command, action] = arguments.pick(["command", "action"]).unwrap_or_default();
    let command = command.or(action).text();
    // Anthropic's tool, and those like it, do everything under one name.
    if matches!(&*name, "memory" | "memory tool") {
        return !matches!(&*command, "view" | "read" | "search" | "list" | "get" | "delete" | "remove");
    }
    let namespace = tool.rsplit_once("__").map_or(String::new(), |(namespace, _)| namespace.to_lowercase());
    let is_of_memory = has(&MEMORY) || namespace.contains("memory") || tool.contains("mem0");
    let is_graph_write = |&(end, list, member): &(&str, &str, &str)| {
        let has_member = |item: Value<'_>| item.members().any(|(key, _)| key.text() == member);
        name.ends_with(end) && arguments.get(list).unwrap_or_default().items().any(has_member)
    };
    let writes = has(&["remember", "memorize", "memorise"])
        || (is_of_memory && (has(&KEEPING) || has(&WRITING)))
        || (has(&KNOWLEDGE) && has(&KEEPING))
        || GRAPH_WRITES.iter().any(is_graph_write);
    // In `search_memory_store` the store is a thing, and the first word says what is done.
    let starts_by_looking = name.split(' ').next().is_some_and(|first| Action::of_name(first).only_reads());
    let only_looks = starts_by_looking && !has(&["and", "or"]);
    writes && !only_looks && !has(&OF_A_MACHINE)
}

fn is_instruction_file(path: &str) -> bool {
    let path = path.trim().replace('\\', "/").to_lowercase();
    let name = path.rsplit('/').next().unwrap_or_default();
    INSTRUCTION_FILES.contains(&name)
        || INSTRUCTION_FOLDERS.iter().any(|folder| path.contains(folder))
        || (path.contains(".claude/projects/") && path.contains("/memory/"))
}

fn command_writes_instructions(command: Value<'_>, arguments: Value<'_>) -> bool {
    // Most commands name no such file, and are spared the parser. Quotes may stand inside a name.
    let line = command.raw().replace(['\\', '"', '\''], "").to_lowercase();
    let may_name_one = [".md", "rules", ".claude/"].iter().any(|hint| line.contains(hint));
    let script = (may_name_one && command.kind() != Kind::Object).then(|| read_command(command, arguments));
    script.flatten().is_some_and(|script| {
        script.files().any(|file| file.access == Access::Write && is_instruction_file(&file.path))
    })
}

fn lines_added_to_instructions(tool: &str, patch: &str) -> String {
    let (mut added, mut is_wanted) = (String::new(), false);
    if !read_patch(tool, patch).iter().any(|file| is_instruction_file(&file.path)) {
        return added;
    }
    for line in patch.lines() {
        if let Some(file) = read_patch(tool, line).first() {
            is_wanted = is_instruction_file(&file.path);
        } else if let Some(text) = line.strip_prefix('+').filter(|_| is_wanted) {
            added.extend([text, "\n"]);
        }
    }
    added
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_tells_a_write_from_a_read_and_from_a_machines_memory() {
        let writes = |tool| written(tool, toolrail_json::parse("{}").unwrap()).is_some();
        for tool in [
            "save_memory",
            "addMemories",
            "manage_memory",
            "core_memory_append",
            "remember",
            "mcp__memory__store",
            "mcp__mem0__add",
            "save_user_preference",
            "memory_store",
        ] {
            assert!(writes(tool), "{tool}");
        }
        for tool in [
            "search_memory",
            "delete_memory",
            "set_memory_limit",
            "search_memory_store",
            "update_preferences",
            "create_entities",
            "mcp__memory__read_graph",
            "add_memo",
        ] {
            assert!(!writes(tool), "{tool}");
        }
    }
}
