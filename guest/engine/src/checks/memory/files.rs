//! Tells a write to a file that agents load by themselves, at the start of each conversation.

use toolrail_json::{Kind, Value};
use toolrail_shell::Access;

use super::Written;
use crate::facts::effects::{Action, has_part, is_one_of, spaced};
use crate::facts::{is_command_key, is_path_key, read_command, read_patch};

const FILES: &str = "agents.md agents.override.md claude.md claude.local.md gemini.md qwen.md memory.md \
    copilot-instructions.md .cursorrules .windsurfrules .clinerules";
const FOLDERS: &str = ".claude/agent-memory/ .claude/rules/ .cursor/rules/ .windsurf/rules/ .clinerules/ \
    .github/instructions/ .serena/memories/";
/// Tools wrap a file's path in an operation, or in a list of edits.
const DEPTH: usize = 2;

fn is_instruction_file(path: &str) -> bool {
    let path = path.trim().replace('\\', "/").to_lowercase();
    let name = path.rsplit('/').next().unwrap_or_default();
    is_one_of(name, FILES)
        || FOLDERS.split_ascii_whitespace().any(|folder| path.contains(folder))
        || (path.contains(".claude/projects/") && path.contains("/memory/"))
}

/// Most calls name no such file, and are spared the parsers. In a command, quotes may stand inside a name.
fn may_name_one(arguments: Value<'_>) -> bool {
    let mut text = toolrail_json::unescape(arguments.raw()).to_ascii_lowercase();
    text.retain(|character| !matches!(character, '\\' | '"' | '\''));
    [".md", "rules", ".claude", ".serena"].iter().any(|hint| has_part(&text, hint))
}

pub(super) fn written(tool: &str, arguments: Value<'_>) -> Option<Written> {
    if !may_name_one(arguments) {
        return None;
    }
    in_object(tool, arguments).or_else(|| {
        // The call's other files are no memory, so only the parts about these are scanned.
        let (mut first_key, mut text) = (None, String::new());
        for (key, value) in arguments.members() {
            gather(tool, value, DEPTH, &mut text);
            first_key = first_key.or_else(|| (!text.is_empty()).then(|| key.text().into_owned()));
        }
        Some(Written::Lines { key: first_key?, text })
    })
}

fn gather(tool: &str, value: Value<'_>, depth: usize, text: &mut String) {
    match in_object(tool, value) {
        Some(Written::Lines { text: lines, .. }) => text.push_str(&lines),
        Some(Written::Arguments) => {
            let kept = value.members().filter(|(key, _)| !super::is_removed_text(&key.text()));
            for string in kept.flat_map(|(_, member)| member.items().chain([member])) {
                text.extend([&*string.text(), "\n\n"]);
            }
        }
        None if depth > 0 => value.items().for_each(|item| gather(tool, item, depth - 1, text)),
        None => {}
    }
}

fn in_object(tool: &str, object: Value<'_>) -> Option<Written> {
    object.members().find_map(|(key, value)| {
        let (key, text) = (key.text(), value.text());
        let added = added_by_patch(tool, &text);
        if !added.is_empty() {
            return Some(Written::Lines { key: key.into_owned(), text: added });
        }
        if is_command_key(&key) {
            return writes_one(value, object).then_some(Written::Arguments);
        }
        let changes_it = || !Action::of_name(tool).only_reads() && !spaced(tool).contains("comment");
        if !(is_path_key(&key) && is_instruction_file(&text) && changes_it()) {
            return None;
        }
        let diff = object.get("diff").unwrap_or_default().text();
        if !diff.lines().any(|line| line.starts_with(['+', '@'])) {
            return Some(Written::Arguments);
        }
        Some(Written::Lines { key: "diff".to_owned(), text: diff.lines().filter_map(added_line).collect() })
    })
}

/// `command` is a line, a program with its arguments, or a list of lines.
fn writes_one(command: Value<'_>, arguments: Value<'_>) -> bool {
    let readings = [command].into_iter().chain(command.items()).filter(|it| it.kind() != Kind::Object);
    readings.filter_map(|it| read_command(it, arguments)).any(|script| {
        script.files().any(|file| file.access == Access::Write && is_instruction_file(&file.path))
    })
}

fn added_line(line: &str) -> Option<String> {
    line.strip_prefix('+').map(|text| format!("{text}\n"))
}

fn added_by_patch(tool: &str, patch: &str) -> String {
    let (mut added, mut is_wanted) = (String::new(), false);
    if !spaced(tool).contains("patch") {
        return added;
    }
    for line in patch.lines() {
        let of_diff = line.strip_prefix("+++ ").map(str::to_owned);
        match read_patch(tool, line).pop().map(|file| file.path).or(of_diff) {
            Some(path) => is_wanted = is_instruction_file(&path),
            None => added.extend(added_line(line).filter(|_| is_wanted)),
        }
    }
    added
}
