//! Loads a policy: text, then the file's types, then rules that are ready to run.

mod arguments;
mod diagnostic;
pub(crate) mod file;
mod forms;
mod lists;
mod rails;
#[cfg(feature = "schema")]
mod schema;
mod services;
mod tools;
mod warnings;

use annotate_snippets::Level;
use serde_json::Value;
use sha2::{Digest, Sha256};
use toolrail_scan::output::OutputRails;
use wildmatch::WildMatch;

use self::diagnostic::{Checked, Diagnostic};
use self::file::{Audit, File, Mode, OnDeny, OnInjection, OnLeak, Treatment};
use self::forms::{Document, Literal};
use self::lists::Lists;
pub(crate) use self::rails::{InputRails, ToolRails};
#[cfg(feature = "schema")]
pub use self::schema::json_schema;
pub(crate) use self::services::{Service, Services};
pub(crate) use self::tools::{Entries, Tools};

/// A file's name, for diagnostics, and its text. A list's name is the one that rules refer to.
#[derive(Debug, Clone)]
pub struct Source {
    pub name: String,
    pub text: String,
}

impl Source {
    fn content(&self) -> &str {
        self.text.trim_start_matches('\u{feff}')
    }
}

#[derive(Debug)]
pub(crate) struct Policy {
    pub is_monitor: bool,
    pub unknown_tools: Treatment,
    pub on_deny: OnDeny,
    pub on_injection: OnInjection,
    pub lists_fields: bool,
    pub scan_arguments: bool,
    pub suspect_origin: Treatment,
    pub input_rails: InputRails,
    pub output_rails: OutputRails,
    pub on_leak: OnLeak,
    pub exempt_routes: Vec<WildMatch>,
    pub services: Services,
    pub tools: Tools,
    /// The policy names `suspect_origin` itself, so a host that has no history can't just drop it.
    pub sets_suspect_origin: bool,
}

/// A policy with what is only needed once.
pub(crate) struct Loaded {
    pub policy: Policy,
    pub digest: String,
    pub warnings: Vec<String>,
}

fn parse(source: &Source) -> Checked<File> {
    let options = serde_saphyr::options! {
        strict_booleans: true,
        leading_zero_numbers_as_strings: true,
        with_snippet: false,
        // A bundle holds its lists, however long they are.
        budget: serde_saphyr::budget! { max_nodes: usize::MAX, max_events: usize::MAX },
    };
    let document = serde_saphyr::from_str_with_options::<Option<Document>>(source.content(), options);
    match document.map_err(|error| Diagnostic::from_yaml(&error))? {
        Some(document) => Ok(document.0),
        // An editor empties a file before it writes it, and a reload must not take that for "no rules".
        None => Err(Diagnostic::new(&(0..0), "the policy is empty").help("write `[]` for the default policy")),
    }
}

fn rendered<T>(checked: Checked<T>, source: &Source) -> Result<T, String> {
    checked.map_err(|diagnostic| diagnostic.render(Level::ERROR, source))
}

/// The lists that the policy refers to and doesn't hold itself.
pub fn list_names(source: &Source) -> Result<Vec<String>, String> {
    rendered(parse(source).and_then(|file| lists::external_names(&file)), source)
}

pub(crate) fn load(source: &Source, lists: &[Source]) -> Result<Loaded, String> {
    let file = rendered(parse(source), source)?;
    let lists = Lists::new(&file, lists);
    let policy = rendered(compile(&file, &lists), source)?;
    let warnings = warnings::find(&file, &lists).iter().map(|warning| warning.render(Level::WARNING, source)).collect();
    let inlined = lists.inlined();
    // Of the meaning and not the text, so that line endings and comments don't change it.
    let digest = Sha256::digest(canonical(file, inlined).to_string());
    Ok(Loaded { policy, digest: format!("{digest:x}"), warnings })
}

/// The policy as one JSON text, which is YAML too, with its lists inside.
pub fn bundle(source: &Source, lists: &[Source]) -> Result<String, String> {
    let file = rendered(parse(source), source)?;
    let lists = Lists::new(&file, lists);
    rendered(compile(&file, &lists), source)?;
    let inlined = lists.inlined();
    Ok(format!("{:#}\n", canonical(file, inlined)))
}

fn canonical(file: File, lists: indexmap::IndexMap<String, Vec<Literal>>) -> Value {
    fn drop_unset(value: &mut Value) {
        match value {
            Value::Object(members) => {
                members.retain(|_, member| !member.is_null());
                members.values_mut().for_each(drop_unset);
            }
            Value::Array(items) => items.iter_mut().for_each(drop_unset),
            _ => {}
        }
    }
    let mut value = serde_json::to_value(File { lists, ..file }).unwrap_or_default();
    drop_unset(&mut value);
    value
}

fn compile(file: &File, lists: &Lists<'_>) -> Checked<Policy> {
    if let Some(version) = file.version.at().filter(|version| version.value != 1) {
        return Err(Diagnostic::new(&version.span, format!("unknown version `{}`", version.value)).help("this release reads version 1"));
    }
    let (output_rails, on_leak) = rails::output(file.output_rails.get())?;
    Ok(Policy {
        is_monitor: file.mode.or_default() == Mode::Monitor,
        unknown_tools: file.unknown_tools.or_default(),
        on_deny: file.on_deny.or_default(),
        on_injection: file.on_injection.or_default(),
        lists_fields: file.audit.or_default() == Audit::Fields,
        scan_arguments: file.scan_arguments.or_default(),
        suspect_origin: file.suspect_origin.get().copied().unwrap_or(Treatment::Review),
        input_rails: InputRails::compile(file.input_rails.get())?,
        output_rails,
        on_leak,
        exempt_routes: file.exempt_routes.get().into_iter().flatten().map(exempt_route).collect::<Checked<_>>()?,
        services: Services::compile(file.services.get())?,
        tools: Tools::compile(&file.tools, lists)?,
        sets_suspect_origin: file.suspect_origin.get().is_some_and(|treatment| *treatment != Treatment::Allow),
    })
}

fn exempt_route(entry: &forms::At<String>) -> Checked<WildMatch> {
    match entry.split_ascii_whitespace().collect::<Vec<_>>().as_slice() {
        ["background"] => Ok(WildMatch::new("background")),
        [path] if path.starts_with('/') => Ok(WildMatch::new(&format!("* {path}"))),
        [method, path] if path.starts_with('/') => Ok(WildMatch::new(&format!("{} {path}", method.to_uppercase()))),
        _ => Err(Diagnostic::new(&entry.span, format!("`{}` is not a route", entry.value)).help("write `GET /v1/files/*`, or `background`")),
    }
}
