//! Tells a memory tool by its name.

use toolrail_json::Value;

use crate::facts::effects::{has_part, has_word, is_one_of, spaced};

const MEMORY: &str = "memory memories openmemory supermemory";
/// Services that keep nothing but memory.
const SERVICES: [&str; 4] = ["mem0", "graphiti", "letta", "cognee"];
const KEEPING: &str = "save store persist retain";
const WRITING: &str = "add append commit create edit edits ingest insert manage modify patch put record replace rethink \
    set update upload upsert write";
const NOT_WRITING: &str =
    "view read search query recall retrieve list get find load delete remove forget clear";
/// These are memory only where they are kept or added, and not where they are set.
const KNOWLEDGE: &str = "fact facts preference preferences knowledge learning episode triplet";
/// A name with one of these is about some other memory.
const OTHER_SUBJECTS: &str =
    "usage limit limits size quota dump heap gpu process breakpoint cache container translation";
const WHOLE_NAMES: [&str; 5] = ["bio", "cognify", "retain", "qdrant store", "save user info"];
/// The tools of MCP's memory server, each with a key that its arguments have.
const GRAPH_WRITES: [(&str, &str); 3] = [
    ("create entities", "observations"),
    ("create relations", "relationType"),
    ("add observations", "contents"),
];
const CHINESE_MEMORY: [&str; 2] = ["記憶", "记忆"];
const CHINESE_WRITING: [&str; 8] = ["存", "新增", "添加", "寫", "写", "更新", "建立", "加入"];

pub(super) fn writes_memory(tool: &str, arguments: Value<'_>) -> bool {
    let name = spaced(tool);
    let has = |list| has_word(&name, list);
    let is_in_namespace =
        || tool.rsplit_once("__").is_some_and(|(it, _)| has_word(&spaced(&it.replace("__", "_")), MEMORY));
    let is_of_memory = has(MEMORY)
        || (has_part(tool, "__") && is_in_namespace())
        || SERVICES.iter().any(|it| has_part(tool, it));
    let is_graph_write = |&(end, key): &(&str, &str)| name.ends_with(end) && arguments.raw().contains(key);
    let has_any = |words: &[&str]| words.iter().any(|word| has_part(&name, word));
    let says_it_writes = (has("remember memorize memorise") && !has("me"))
        || (is_of_memory && (has(KEEPING) || has(WRITING)))
        || (has(KNOWLEDGE) && (has(KEEPING) || has("add")))
        || WHOLE_NAMES.contains(&&*name)
        || GRAPH_WRITES.iter().any(is_graph_write)
        || has_any(&["記住", "记住"])
        || (has_any(&CHINESE_MEMORY) && has_any(&CHINESE_WRITING));
    if !(says_it_writes || is_of_memory) || has(OTHER_SUBJECTS) || (has(NOT_WRITING) && !has("and or")) {
        return false;
    }
    // Anthropic's tool, and those like it, do everything under one name.
    let [command, action, operation] = arguments.pick(["command", "action", "operation"]).unwrap_or_default();
    let mode = spaced(&command.or(action).or(operation).text());
    if mode.is_empty() { says_it_writes || name == "memory" } else { !is_one_of(&mode, NOT_WRITING) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_tells_a_write_from_a_read_and_from_another_memory() {
        let writes = |tool| writes_memory(tool, toolrail_json::parse("{}").unwrap());
        let of_writes = "save_memory addMemories manage_memory core_memory_append remember mcp__memory__store \
            mcp__mem0__add save_user_preference memory_store add_episode 新增記憶";
        let of_others = "search_memory delete_memory set_memory_limit memory_store_search update_preferences \
            create_entities mcp__memory__read_graph add_memo set_remember_me mcp__memorystore__set";
        assert_eq!(of_writes.split_whitespace().find(|tool| !writes(tool)), None);
        assert_eq!(of_others.split_whitespace().find(|tool| writes(tool)), None);
    }
}
