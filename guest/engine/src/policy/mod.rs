//! Loads a policy: text, then the file's types, then rules that are ready to run.

mod approval;
mod arguments;
mod conditional;
mod entries;
pub(crate) mod expression;
pub(crate) mod limits;
mod list_file;
mod lists;
mod masking;
mod paths;
mod rails;
pub(crate) mod rules;
mod services;
mod shell;
mod spelling;
mod tool_names;
mod tools;
mod warnings;

use indexmap::IndexMap;
use sha2::{Digest, Sha256};
use toolrail_scan::output::OutputRails;
use wildmatch::WildMatch;

pub(crate) use self::approval::Quorum;
pub(crate) use self::entries::Entries;
use self::expression::Expression;
use self::lists::Lists;
pub(crate) use self::lists::Summary as ListSummary;
pub(crate) use self::masking::Masking;
pub(crate) use self::rails::{InputRails, PLACEHOLDER_RULE, ToolRails};
pub(crate) use self::services::{APPROVER, JUDGE, MODEL_ARMOR, STORE, ServiceSettings, Services};
pub use self::shell::{ShellExample, shell_examples};
pub use self::spelling::{can_name_path, can_name_tool};
pub use self::tool_names::ToolNames;
pub(crate) use self::tool_names::plain_tool_name;
pub(crate) use self::tools::{Tool, Tools};
use toolrail_format::diagnostic::{Checked, Diagnostic};
use toolrail_format::file::{Audit, File, Mode, OnDeny, OnInjection, OnLeak, OnLink, Treatment};
use toolrail_format::{Source, canonical, forms, parse};

const DEFAULT_SESSION_HOURS: u32 = 24;
/// OpenAI keeps a reply for 30 days.
const MAX_SESSION_HOURS: u32 = 30 * 24;

#[derive(Debug)]
pub(crate) struct Policy {
    pub is_monitor: bool,
    pub unknown_tools: Treatment,
    pub on_deny: OnDeny,
    pub on_injection: OnInjection,
    pub lists_fields: bool,
    pub scan_arguments: bool,
    pub suspect_origin: Treatment,
    pub own_files: Treatment,
    pub hidden_calls: Treatment,
    pub input_rails: InputRails,
    pub output_rails: OutputRails,
    pub on_leak: OnLeak,
    pub reply_links: OnLink,
    pub masking: Option<Masking>,
    exempt_routes: Vec<WildMatch>,
    pub services: Services,
    pub tools: Tools,
    /// How long a session lasts after its last turn.
    pub session_ms: u64,
    /// The policy names `suspect_origin` itself, so it doesn't pass where history is missing.
    pub sets_suspect_origin: bool,
    /// Some condition depends on earlier calls, so none of their results may be lost.
    pub reads_history: bool,
}

impl Policy {
    /// Whether `exempt_routes` lists a route, written as `METHOD /path`, or the word `background`.
    pub fn exempts(&self, route: &str) -> bool {
        self.exempt_routes.iter().any(|exempt| exempt.matches(route))
    }

    #[cfg(test)]
    pub fn for_test(text: &str) -> Self {
        load(&Source { name: "policy".to_owned(), text: text.to_owned() }, &[]).unwrap().policy
    }
}

/// A policy with what is only needed once.
pub(crate) struct Loaded {
    pub policy: Policy,
    pub digest: String,
    pub warnings: Vec<String>,
    pub lists: IndexMap<String, ListSummary>,
}

fn rendered<T>(checked: Checked<T>, source: &Source) -> Result<T, String> {
    checked.map_err(|diagnostic| diagnostic.as_error(source))
}

/// The lists that the policy refers to and doesn't hold itself.
pub fn list_names(source: &Source) -> Result<Vec<String>, String> {
    rendered(parse(source).and_then(|file| lists::external_names(&file)), source)
}

pub(crate) fn load(source: &Source, lists: &[Source]) -> Result<Loaded, String> {
    let file = rendered(parse(source), source)?;
    let lists = Lists::new(&file, source, lists)?;
    let policy = rendered(compile(&file, source, &lists), source)?;
    let summaries = lists.summaries(&file);
    let warnings = warnings::find(&file, &policy.tools, &summaries)
        .iter()
        .map(|warning| warning.as_warning(source))
        .collect();
    let inlined = lists.into_inlined();
    // Of the meaning and not the text, so that line endings and comments don't change it.
    let digest = Sha256::digest(canonical(&File { lists: inlined, ..file }).to_string());
    Ok(Loaded { policy, digest: format!("{digest:x}"), warnings, lists: summaries })
}

/// The policy as one JSON text, which is YAML too, with its lists inside.
pub fn bundle(source: &Source, lists: &[Source]) -> Result<String, String> {
    let file = rendered(parse(source), source)?;
    let lists = Lists::new(&file, source, lists)?;
    rendered(compile(&file, source, &lists), source)?;
    let inlined = lists.into_inlined();
    Ok(format!("{:#}\n", canonical(&File { lists: inlined, ..file })))
}

fn compile(file: &File, source: &Source, lists: &Lists) -> Checked<Policy> {
    if let Some(version) = file.version.at().filter(|version| version.value != 1) {
        return Err(Diagnostic::new(&version.span, format!("unknown version `{}`", version.value))
            .help("this release reads version 1"));
    }
    let (output_rails, on_leak) = rails::output(file.output_rails.get())?;
    let tools = Tools::compile(&file.tools, source, lists)?;
    conditional::check_label_spelling(&tools)?;
    let reads_history = tools.expressions().any(Expression::reads_history);
    // With no entry there is no rule that a hidden call could get past.
    let default_for_hidden_calls =
        if tools.all.is_empty() { file.unknown_tools.or_default() } else { Treatment::Review };
    Ok(Policy {
        is_monitor: file.mode.or_default() == Mode::Monitor,
        unknown_tools: file.unknown_tools.or_default(),
        on_deny: file.on_deny.or_default(),
        on_injection: file.on_injection.or_default(),
        lists_fields: file.audit.or_default() == Audit::Fields,
        scan_arguments: file.scan_arguments.or_default(),
        suspect_origin: file.suspect_origin.get().copied().unwrap_or(Treatment::Review),
        own_files: file.own_files.get().copied().unwrap_or(Treatment::Deny),
        hidden_calls: file.hidden_calls.get().copied().unwrap_or(default_for_hidden_calls),
        input_rails: InputRails::compile(file.input_rails.get())?,
        output_rails,
        on_leak,
        reply_links: file.reply_links.or_default(),
        masking: Masking::compile(file, &tools)?,
        exempt_routes: file
            .exempt_routes
            .get()
            .into_iter()
            .flatten()
            .map(exempt_route)
            .collect::<Checked<_>>()?,
        services: Services::compile(file.services.get())?,
        tools,
        reads_history,
        session_ms: session_ms(&file.session_hours)?,
        sets_suspect_origin: file
            .suspect_origin
            .get()
            .is_some_and(|treatment| *treatment != Treatment::Allow),
    })
}

fn session_ms(hours: &forms::Setting<u32>) -> Checked<u64> {
    if let Some(hours) = hours.at().filter(|hours| !(1..=MAX_SESSION_HOURS).contains(&hours.value)) {
        return Err(Diagnostic::new(
            &hours.span,
            format!("`session_hours` is from 1 to {MAX_SESSION_HOURS}"),
        ));
    }
    Ok(u64::from(hours.get().copied().unwrap_or(DEFAULT_SESSION_HOURS)) * 3_600_000)
}

fn exempt_route(entry: &forms::At<String>) -> Checked<WildMatch> {
    match entry.split_ascii_whitespace().collect::<Vec<_>>().as_slice() {
        ["background"] => Ok(WildMatch::new("background")),
        [path] if path.starts_with('/') => Ok(WildMatch::new(&format!("* {path}"))),
        [method, path] if path.starts_with('/') => {
            Ok(WildMatch::new(&format!("{} {path}", method.to_uppercase())))
        }
        _ => Err(Diagnostic::new(&entry.span, format!("`{}` is not a route", entry.value))
            .help("write `GET /v1/files/*`, or `background`")),
    }
}
