//! Named lists: under `lists` in the policy, or in files that the host read for us.

use indexmap::IndexMap;

use toolrail_format::Source;
use toolrail_format::diagnostic::{Checked, Diagnostic};
use toolrail_format::file::File;
use toolrail_format::forms::{At, Literal};

pub(super) struct Lists<'a>(IndexMap<&'a str, Vec<&'a str>>);

pub(super) fn references(file: &File) -> impl Iterator<Item = &At<String>> {
    let arguments = file.tools.iter().filter_map(|tool| tool.policy.get()).flat_map(|rules| &rules.arguments);
    arguments.flat_map(|(_, argument)| [argument.allowlist_ref.at(), argument.denylist_ref.at()]).flatten()
}

pub(super) fn external_names(file: &File) -> Checked<Vec<String>> {
    let mut names = Vec::new();
    for name in references(file).filter(|name| !file.lists.contains_key(&name.value)) {
        // The host joins the name to a folder.
        if name.is_empty()
            || name.starts_with('.')
            || !name.chars().all(|character| character.is_alphanumeric() || "_-.".contains(character))
        {
            let problem = Diagnostic::new(&name.span, format!("`{}` is not a list's name", name.value));
            return Err(problem.help("use letters, digits, `_` and `-`; the file is lists/NAME.txt"));
        }
        if !names.contains(&name.value) {
            names.push(name.value.clone());
        }
    }
    Ok(names)
}

/// One entry a line. A `#` that stands alone starts a comment, so that `#general` can be an entry.
fn entries(text: &str) -> Vec<&str> {
    let lines = text.split(['\n', '\r']).map(|line| {
        line.trim_matches(|character: char| character.is_whitespace() || character == '\u{feff}')
    });
    lines.map(without_comment).filter(|line| !line.is_empty()).collect()
}

fn without_comment(line: &str) -> &str {
    let is_apart = |beside: Option<char>| beside.is_none_or(char::is_whitespace);
    let pieces = line.match_indices('#').filter_map(|(at, _)| line.split_at_checked(at));
    let mut comments =
        pieces.filter(|(before, rest)| is_apart(before.chars().next_back()) && is_apart(rest.chars().nth(1)));
    comments.next().map_or(line, |(entry, _)| entry.trim_end())
}

impl<'a> Lists<'a> {
    pub fn new(file: &'a File, files: &'a [Source]) -> Self {
        let external = files.iter().map(|list| (list.name.as_str(), entries(&list.text)));
        let inline = file
            .lists
            .iter()
            .map(|(name, values)| (name.as_str(), values.iter().map(|value| value.0.trim()).collect()));
        Self(external.chain(inline).collect())
    }

    pub fn get(&self, name: &At<String>) -> Checked<&[&'a str]> {
        self.0.get(name.as_str()).map(Vec::as_slice).ok_or_else(|| {
            let problem = Diagnostic::new(&name.span, format!("there is no list `{}`", name.value));
            match self.0.keys().find(|known| strsim::jaro_winkler(known, name) > 0.9) {
                Some(known) => problem.help(format!("did you mean `{known}`?")),
                None => problem
                    .help(format!("add it under `lists`, or as lists/{}.txt beside the policy", name.value)),
            }
        })
    }

    pub fn inlined(&self) -> IndexMap<String, Vec<Literal>> {
        let literals = |values: &[&str]| values.iter().map(|value| Literal((*value).to_owned())).collect();
        self.0.iter().map(|(name, values)| ((*name).to_owned(), literals(values))).collect()
    }
}
