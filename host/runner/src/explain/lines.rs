//! Writes lines of policy.
//!
//! An attacker may have chosen the names and the sentences in them, and a person will paste them. So each stays
//! one value on one line, and none can become a glob or a pattern that matches more than itself.

use std::fmt::Write;

use serde_json::Value;
use toolrail_engine::{can_name_path, can_name_tool};
use toolrail_scan::fields::PathPattern;

use crate::terminal::plain;

/// A place, as a policy names it. What it can't name is `None`.
pub struct Scope {
    pub tool: Option<String>,
    pub path: Option<String>,
}

impl Scope {
    /// `None` for a tool that a policy can't single out. A result's tool may also be unknown, and then it is any.
    pub fn new(tool: &str, path: &str) -> Option<Self> {
        if !tool.is_empty() && (tool.contains(['*', '?']) || plain(tool) != tool || !can_name_tool(tool)) {
            return None;
        }
        let path = any_index(path);
        let has_path = path != "$" && can_name_path(&path) && path.parse::<PathPattern>().is_ok();
        Some(Self { tool: (!tool.is_empty()).then(|| scalar(tool)), path: has_path.then(|| scalar(&path)) })
    }

    /// An exemption for each of the settings, such as `rules: override`.
    pub fn exemptions(&self, settings: &[String]) -> String {
        let mut lines = "input_rails:\n  exemptions:\n".to_owned();
        for setting in settings {
            let tools = self.tool.iter().map(|tool| format!("tools: {tool}"));
            let paths = self.path.iter().map(|path| format!("paths: {path}"));
            let members: Vec<_> = tools.chain(paths).chain([setting.clone()]).collect();
            let _ = writeln!(lines, "    - {}", members.join("\n      "));
        }
        lines
    }

    /// An entry for the tool. With `is_bare` it is for a policy that is only a list of tools.
    pub fn entry(&self, setting: &str, is_bare: bool) -> Option<String> {
        let tool = self.tool.as_ref()?;
        Some(if is_bare {
            format!("- tool: {tool}\n  {setting}\n")
        } else {
            format!("tools:\n  - tool: {tool}\n    {setting}\n")
        })
    }
}

/// `rows[3].note` as `rows[*].note`, since the same text will be at another index next time.
pub fn any_index(path: &str) -> String {
    let mut pieces = path.split('[');
    let mut general = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        general.extend(["[*", piece.trim_start_matches(|digit: char| digit.is_ascii_digit())]);
    }
    general
}

/// The setting that hides this sentence from the scan, however its lines are broken.
pub fn pattern(sentence: &str) -> String {
    let mut pattern = String::new();
    let mut rest = sentence;
    while let Some(character) = rest.chars().next() {
        let after_space = rest.trim_start();
        let space = &rest[..rest.len() - after_space.len()];
        if !space.is_empty() {
            pattern += if space == " " { " " } else { r"\s+" };
            rest = after_space;
            continue;
        }
        let (written, after) = rest.split_at(character.len_utf8());
        // A policy takes a pattern between slashes or curly quotes for a mistake.
        let looks_mistaken = pattern.is_empty() && "/“”‘’".contains(character);
        if looks_mistaken || plain(written) != written {
            let _ = write!(pattern, r"\x{{{:x}}}", u32::from(character));
        } else {
            pattern.extend([if r"\.+*?()|[]{}^$".contains(character) { r"\" } else { "" }, written]);
        }
        rest = after;
    }
    format!("pattern: {}", quoted(&pattern))
}

pub fn rules(names: &[String]) -> String {
    format!("rules: [{}]", names.iter().map(|name| scalar(name)).collect::<Vec<_>>().join(", "))
}

/// Any value, on one line.
pub fn flow(value: &Value) -> String {
    let join = |parts: Vec<String>| parts.join(", ");
    match value {
        Value::String(text) if !text.contains(char::is_control) => scalar(text),
        Value::Array(items) => format!("[{}]", join(items.iter().map(flow).collect())),
        Value::Object(members) => {
            let member = |(key, value): (&String, _)| format!("{}: {}", scalar(key), flow(value));
            format!("{{{}}}", join(members.iter().map(member).collect()))
        }
        _ => value.to_string(),
    }
}

fn scalar(text: &str) -> String {
    let keywords = ["true", "false", "null", "yes", "no", "on", "off", "y", "n", "nan", "inf", "infinity"];
    let is_word = text.starts_with(|first: char| first.is_ascii_alphabetic())
        && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-.".contains(&byte))
        && !keywords.iter().any(|keyword| text.eq_ignore_ascii_case(keyword));
    if is_word { text.to_owned() } else { quoted(text) }
}

fn quoted(text: &str) -> String {
    format!("'{}'", text.replace('\'', "''"))
}
