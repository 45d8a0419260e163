//! Named lists: under `lists` in the policy, or in files that the host read for us.

use std::rc::Rc;

use indexmap::IndexMap;
use toolrail_format::Source;
use toolrail_format::diagnostic::{Checked, Diagnostic};
use toolrail_format::file::{Argument, File};
use toolrail_format::forms::{At, Literal};

use super::list_file::{self, Entry};
use super::rules::{Allowlist, Denylist};

/// A list in the forms that the policy's rules use. Rules that name the same list share it.
#[derive(Default)]
struct List {
    entries: Vec<String>,
    allowlist: Rc<Allowlist>,
    denylist: Rc<Denylist>,
}

pub(super) struct Lists(IndexMap<String, List>);

/// What a host needs to know of a list in order to reload it safely.
#[derive(serde::Serialize)]
pub(crate) struct Summary {
    pub entries: usize,
    /// How many of them are more than words. A column's heading is not.
    identifiers: usize,
    is_denylist: bool,
}

/// How the rules use a list.
#[derive(Clone, Copy)]
struct Uses {
    allows: bool,
    denies: bool,
}

fn arguments(file: &File) -> impl Iterator<Item = &Argument> {
    let rules = file.tools.iter().filter_map(|tool| tool.policy.get());
    let outer = rules.flat_map(|rules| &rules.arguments).map(|(_, argument)| argument);
    outer.flat_map(|argument| [argument].into_iter().chain(argument.not.get().map(Box::as_ref)))
}

pub(super) fn references(file: &File) -> impl Iterator<Item = &At<String>> {
    arguments(file).flat_map(|argument| [argument.allowlist_ref.at(), argument.denylist_ref.at()]).flatten()
}

/// The host joins the name to a folder.
fn check_name(name: &At<String>) -> Checked<()> {
    if name.is_empty()
        || name.starts_with('.')
        || !name.chars().all(|character| character.is_alphanumeric() || "_-.".contains(character))
    {
        let problem = Diagnostic::new(&name.span, format!("`{}` is not a list's name", name.value));
        return Err(problem.help("use letters, digits, `_` and `-`; the file is lists/NAME.txt"));
    }
    Ok(())
}

pub(super) fn external_names(file: &File) -> Checked<Vec<String>> {
    let mut names = Vec::new();
    for name in references(file).filter(|name| !file.lists.contains_key(&name.value)) {
        check_name(name)?;
        if !names.contains(&name.value) {
            names.push(name.value.clone());
        }
    }
    Ok(names)
}

impl Uses {
    fn of(name: &str, file: &File) -> Self {
        let names_it = |reference: Option<&String>| reference.is_some_and(|reference| reference == name);
        Self {
            allows: arguments(file).any(|argument| names_it(argument.allowlist_ref.get())),
            denies: arguments(file).any(|argument| names_it(argument.denylist_ref.get())),
        }
    }
}

/// Entries are compared as text, so a wildcard would match nothing. A lone `*` and `s3:*` are real values.
fn check_wildcard(entry: &Entry<'_>, uses: Uses) -> Checked<()> {
    let mut text = &*entry.text;
    // YAML needs quotes around `*@example.com`, so there they don't say that the star is meant as it is.
    if entry.is_quoted && !uses.denies && !text.starts_with('*') {
        return Ok(());
    }
    if !uses.allows {
        text = text.strip_prefix("*@").unwrap_or(text);
        text = text.strip_prefix("*.").filter(|host| host.contains('.')).unwrap_or(text);
    }
    let is_wildcard = |word: &str| word != "*" && word.trim_end_matches(":*").contains(['*', '＊']);
    let is_sql_pattern = uses.denies && text.len() > 2 && text.starts_with('%') && text.ends_with('%');
    if !text.split(' ').any(is_wildcard) && !is_sql_pattern {
        return Ok(());
    }
    let help = if uses.allows {
        "list each value, or use `domain_allowlist`, `url_allowlist` or `pattern`"
    } else {
        "list each value. Only `*@example.com` and `*.example.com` stand for more than one"
    };
    Err(Diagnostic::new(&entry.span, "a list has no such wildcard").help(help))
}

impl List {
    fn new(entries: &[Entry<'_>], uses: Uses) -> Checked<Self> {
        let mut denylist = Denylist::default();
        for entry in entries {
            entry.check(uses.allows && !uses.denies)?;
            check_wildcard(entry, uses)?;
            if uses.denies {
                denylist.insert(&entry.text);
            }
        }
        // What is kept and what is only needed for the digest are made one after the other. Mixed, a long list
        // would leave the guest's memory full of small holes.
        let texts = || entries.iter().map(|entry| entry.text.to_string());
        let allowlist = if uses.allows { texts().collect() } else { Allowlist::default() };
        Ok(Self { entries: texts().collect(), allowlist: Rc::new(allowlist), denylist: Rc::new(denylist) })
    }

    fn from_file(text: &str, uses: Uses) -> Checked<Self> {
        let entries = list_file::entries(text)?;
        // An export that fails leaves a blank file, and a restart must not take that for "deny nobody".
        if uses.denies && entries.is_empty() && !text.contains('#') {
            let problem = Diagnostic::new(&(0..0), "the denylist is blank");
            return Err(problem.help("if it is meant to be empty, write a comment in it, such as `# nobody`"));
        }
        Self::new(&entries, uses)
    }

    fn from_policy(values: &[At<Literal>], policy: &Source, uses: Uses) -> Checked<Self> {
        super::spelling::check_thousands(values.iter().map(|value| &value.span), policy)?;
        let entries = values.iter().map(|value| Entry {
            text: value.0.trim().into(),
            span: value.span.clone(),
            is_quoted: policy.text_at(&value.span).starts_with(['"', '\'']),
        });
        Self::new(&entries.collect::<Vec<_>>(), uses)
    }
}

impl Lists {
    /// The error is a rendered diagnostic, which points into the policy or into a list's file.
    pub fn new(file: &File, policy: &Source, files: &[Source]) -> Result<Self, String> {
        let mut lists = IndexMap::new();
        for Source { name, text } in files {
            let source =
                Source { name: format!("lists/{name}.txt"), text: list_file::with_plain_lines(text) };
            let list = List::from_file(&source.text, Uses::of(name, file));
            lists.insert(name.clone(), list.map_err(|diagnostic| diagnostic.as_error(&source))?);
        }
        for (name, values) in &file.lists {
            let list = List::from_policy(values, policy, Uses::of(name, file));
            lists.insert(name.clone(), list.map_err(|diagnostic| diagnostic.as_error(policy))?);
        }
        Ok(Self(lists))
    }

    fn get(&self, name: &At<String>) -> Checked<&List> {
        if !self.0.contains_key(name.as_str()) {
            check_name(name)?;
        }
        self.0.get(name.as_str()).ok_or_else(|| {
            let problem = Diagnostic::new(&name.span, format!("there is no list `{}`", name.value));
            match self.0.keys().find(|known| strsim::jaro_winkler(known, name) > 0.9) {
                Some(known) => problem.help(format!("did you mean `{known}`?")),
                None => problem
                    .help(format!("add it under `lists`, or as lists/{}.txt beside the policy", name.value)),
            }
        })
    }

    pub fn allowlist(&self, name: &At<String>) -> Checked<Rc<Allowlist>> {
        self.get(name).map(|list| Rc::clone(&list.allowlist))
    }

    pub fn denylist(&self, name: &At<String>) -> Checked<Rc<Denylist>> {
        self.get(name).map(|list| Rc::clone(&list.denylist))
    }

    pub fn summaries(&self, file: &File) -> IndexMap<String, Summary> {
        let is_identifier =
            |entry: &&String| entry.contains(|it: char| it.is_ascii_digit() || "@.".contains(it));
        let summary = |name, list: &List| Summary {
            entries: list.entries.len(),
            identifiers: list.entries.iter().filter(is_identifier).count(),
            is_denylist: Uses::of(name, file).denies,
        };
        self.0.iter().map(|(name, list)| (name.clone(), summary(name, list))).collect()
    }

    pub fn into_inlined(self) -> IndexMap<String, Vec<At<Literal>>> {
        let literal = |text: String| At { value: Literal(text), span: 0..0 };
        self.0
            .into_iter()
            .map(|(name, list)| (name, list.entries.into_iter().map(literal).collect()))
            .collect()
    }
}
