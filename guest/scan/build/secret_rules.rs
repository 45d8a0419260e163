//! Reads `data/secrets.yaml` and writes its rules as Rust, so that no parser and no sample goes into the guest.

use serde::Deserialize;

use crate::patterns::compile;

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct RuleFile {
    pub formats: Vec<Format>,
    pub general: General,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Format {
    pub name: String,
    pub keywords: Vec<String>,
    pub pattern: String,
    #[serde(default)]
    pub check: Check,
    pub matches: Vec<String>,
    pub ignores: Vec<String>,
}

/// The same as the guest's `Check`, which says what each means.
#[derive(Debug, Default, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Check {
    #[default]
    Token,
    Random,
    Password,
    Basic,
    Mnemonic,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct General {
    pub keywords: Vec<String>,
    pub matches: Vec<String>,
    pub ignores: Vec<String>,
}

pub fn read(text: &str) -> Result<RuleFile, String> {
    let file: RuleFile = serde_saphyr::from_str(text).map_err(|error| error.to_string())?;
    let mut names = Vec::new();
    for format in &file.formats {
        if names.contains(&&format.name) {
            return Err(format!("there are two rules named `{}`", format.name));
        }
        names.push(&format.name);
        check_lists(&format.keywords, &format.matches, &format.ignores)
            .and_then(|()| check_pattern(&format.pattern))
            .map_err(|error| format!("the rule `{}` {error}", format.name))?;
    }
    let general = &file.general;
    check_lists(&general.keywords, &general.matches, &general.ignores)
        .map_err(|error| format!("the general rule {error}"))?;
    if let Some(keyword) = general.keywords.iter().find(|keyword| **keyword != keyword.to_lowercase()) {
        return Err(format!("the general rule's keyword `{keyword}` must be in lower case"));
    }
    Ok(file)
}

fn check_lists(keywords: &[String], matches: &[String], ignores: &[String]) -> Result<(), String> {
    for (name, list) in [("keywords", keywords), ("matches", matches), ("ignores", ignores)] {
        if list.is_empty() || list.iter().any(String::is_empty) {
            return Err(format!("needs `{name}`, and none may be empty"));
        }
    }
    Ok(())
}

fn check_pattern(pattern: &str) -> Result<(), String> {
    if pattern.contains('~') {
        return Err(r"has a `~`, which in built-in patterns is a gap between words: write `\x7e`".to_owned());
    }
    let regex = compile(pattern).map_err(|error| format!("has a pattern that doesn't compile: {error}"))?;
    if regex.is_match(b"") {
        return Err("has a pattern that matches the empty text".to_owned());
    }
    Ok(())
}

/// The `Debug` form of a string, or of a list of them, is Rust source.
pub fn to_rust(file: &RuleFile) -> String {
    let mut code = format!("pub(super) static FORMATS: [Format; {}] = [\n", file.formats.len());
    for Format { keywords, pattern, check, .. } in &file.formats {
        code += &format!(
            "Format {{ keywords: &{keywords:?}, pattern: Pattern::from_rule_file({pattern:?}), check: Check::{check:?} }},\n"
        );
    }
    code + &format!("];\npub(super) const NAME_KEYWORDS: &[&str] = &{:?};\n", file.general.keywords)
}
