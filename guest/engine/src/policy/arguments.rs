//! Turns an argument's settings, and a call's requirements, into rules.

use std::cmp::Ordering;
use std::rc::Rc;

use regex::Regex;
use toolrail_format::Source;
use toolrail_messages::{Message, values};
use toolrail_scan::fields::{PathPattern, Step, printable_key};
use toolrail_scan::hosts::HostList;
use wildmatch::WildMatch;

use super::lists::Lists;
use super::rules::{ArgumentRules, Bound, Condition, OriginSource, Rule, Scans, Threshold};
use super::{paths, shell, spelling};
use crate::facts::Decimal;
use toolrail_format::diagnostic::{Checked, Diagnostic};
use toolrail_format::file::Argument;
use toolrail_format::forms::{At, Literal, Requirement};

pub(super) fn path(text: &At<&str>) -> Checked<PathPattern> {
    spelling::check_path(text)?;
    text.parse().map_err(|help: &str| {
        Diagnostic::new(&text.span, format!("`{}` is not a path", text.value)).help(help)
    })
}

/// A path into a result. Those are compared as reports write them, where a key that is no plain name is `*`.
pub(super) fn result_path(text: &At<&str>) -> Checked<PathPattern> {
    let path = path(text)?;
    for step in path.steps() {
        if let Step::Key(key) = step
            && printable_key(key) != key
        {
            let problem =
                Diagnostic::new(&text.span, format!("the key `{key}` can't be named in a result's path"));
            return Err(problem.help("write `*` in its place"));
        }
    }
    Ok(path)
}

pub(super) fn hosts<'a>(entries: impl Iterator<Item = At<&'a str>>) -> Checked<HostList> {
    let mut list = HostList::default();
    for entry in entries {
        if !list.insert(entry.value) {
            let problem = Diagnostic::new(&entry.span, format!("`{}` is not a host", entry.value));
            return Err(problem.help("write `example.com`, or `\"*.example.com\"` for its subdomains"));
        }
    }
    Ok(list)
}

pub(super) fn regex(pattern: &At<String>, wrap: fn(&str) -> String) -> Checked<Regex> {
    spelling::check_regex(&pattern.trimmed())?;
    // On its own first: `a)|(b` would break out of the wrapping.
    Regex::new(pattern).and_then(|_| Regex::new(&wrap(pattern))).map_err(|error| {
        let cause = error.to_string();
        Diagnostic::new(&pattern.span, "invalid regular expression")
            .help(cause.lines().last().unwrap_or_default().trim_start_matches("error: "))
    })
}

pub(super) fn bound(literal: &At<Literal>) -> Checked<Bound> {
    let problem = || {
        Diagnostic::new(&literal.span, format!("`{}` is not a number", literal.0))
            .help("write digits only, as in `100000` or `0.5`")
    };
    Ok(Bound {
        value: Decimal::parse(&literal.0.replace('_', "")).ok_or_else(problem)?,
        written: literal.0.clone(),
    })
}

fn origin(entry: At<&str>) -> Checked<OriginSource> {
    match entry.value {
        "user" => return Ok(OriginSource::User),
        "system" => return Ok(OriginSource::System),
        _ => {}
    }
    let problem = || {
        Diagnostic::new(&entry.span, format!("`{}` is not an origin", entry.value))
            .help("write `user`, `system` or `\"TOOL:PATH\"`; `\"TOOL:$\"` is the whole result")
    };
    let (tool, field) =
        entry.rsplit_once(':').filter(|(tool, _)| !tool.trim().is_empty()).ok_or_else(problem)?;
    spelling::check_tool(&At { value: tool.trim(), span: entry.span.clone() })?;
    let field = At { value: field.trim(), span: entry.span.clone() };
    let path = if field.value == "$" { None } else { Some(result_path(&field)?) };
    Ok(OriginSource::Result { label: entry.value.to_owned(), tool: WildMatch::new(tool.trim()), path })
}

fn choices(values: &At<Vec<At<serde_json::Value>>>, source: &Source) -> Checked<Rule> {
    if values.is_empty() || values.iter().any(|value| value.is_array() || value.is_object()) {
        return Err(Diagnostic::new(&values.span, "`enum` takes a list of strings, numbers or booleans"));
    }
    spelling::check_thousands(values.iter().map(|value| &value.span), source)?;
    for choice in values.iter().filter(|choice| !source.text_at(&choice.span).starts_with(['"', '\''])) {
        spelling::check_value(&At { value: choice.as_str().unwrap_or_default(), span: choice.span.clone() })?;
    }
    Ok(Rule::OneOf(values.iter().map(|choice| choice.value.clone()).collect()))
}

/// The rules for strings. With `is_negated` the dot of a pattern takes a line break too, or one would get past it.
fn string_rules(argument: &Argument, is_negated: bool, source: &Source, lists: &Lists) -> Checked<Vec<Rule>> {
    let mut rules = Vec::new();
    rules.extend(argument.min_len.get().copied().map(Rule::MinLength));
    rules.extend(argument.max_len.get().copied().map(Rule::MaxLength));
    if let Some(values) = argument.r#enum.at() {
        rules.push(choices(values, source)?);
    }
    if let Some(pattern) = argument.pattern.at() {
        let whole: fn(&str) -> String = match is_negated {
            true => |pattern| format!(r"\A(?s:{pattern})\z"),
            false => |pattern| format!(r"\A(?:{pattern})\z"),
        };
        rules.push(Rule::Pattern(regex(pattern, whole)?));
    }
    if let Some(name) = argument.allowlist_ref.at() {
        rules.push(Rule::Allowlist(name.value.clone(), lists.allowlist(name)?));
    }
    if let Some(name) = argument.denylist_ref.at() {
        rules.push(Rule::Denylist(name.value.clone(), lists.denylist(name)?));
    }
    if argument.domain_allowlist.at().is_some() {
        rules.push(Rule::Domains(hosts(argument.domain_allowlist.entries())?));
    }
    if argument.url_allowlist.at().is_some() {
        rules.push(Rule::UrlHosts(hosts(argument.url_allowlist.entries())?));
    }
    if argument.shell.at().is_none() {
        rules.extend(paths::folders(&argument.path_within)?.map(Rule::Within));
        rules.extend(paths::exclusions(&argument.path_excludes)?.map(Rule::Excludes));
    }
    if argument.origin.at().is_some() {
        rules.push(Rule::Origin(argument.origin.entries().map(origin).collect::<Checked<_>>()?));
    }
    Ok(rules)
}

fn negated_rules(not: &At<Box<Argument>>, source: &Source, lists: &Lists) -> Checked<Vec<Rule>> {
    let rules = string_rules(not, true, source, lists)?;
    let written = serde_json::to_value(&not.value).unwrap_or_default();
    let key_count =
        written.as_object().map_or(0, |keys| keys.values().filter(|value| !value.is_null()).count());
    if rules.is_empty() || rules.len() != key_count {
        return Err(Diagnostic::new(&not.span, "`not` takes only rules for strings")
            .help("such as `pattern`, `enum` or `url_allowlist`; `optional` and `action` go beside `not`"));
    }
    Ok(rules.into_iter().map(|rule| Rule::Not(Box::new(rule))).collect())
}

/// The rules for each of an argument's names. `has_rows` says that the entry has a rule for its elements as lists.
pub(super) fn compile(
    name: &At<String>,
    argument: &Argument,
    has_rows: bool,
    source: &Source,
    lists: &Lists,
) -> Checked<Vec<ArgumentRules>> {
    let (min, max) = (argument.min.at().map(bound).transpose()?, argument.max.at().map(bound).transpose()?);
    let numbers_cross = min.as_ref().zip(max.as_ref()).is_some_and(|(min, max)| min.value > max.value);
    if numbers_cross || argument.min_len.get().zip(argument.max_len.get()).is_some_and(|(min, max)| min > max)
    {
        return Err(Diagnostic::new(&name.span, "the minimum is above the maximum")
            .help("no value could pass; swap them"));
    }
    let mut rules = Vec::new();
    rules.extend(argument.r#type.get().copied().map(Rule::Type));
    rules.extend(argument.max_items.get().map(|&limit| Rule::MaxItems { limit, has_rows }));
    rules.extend(min.map(Rule::Min).into_iter().chain(max.map(Rule::Max)));
    rules.extend(string_rules(argument, false, source, lists)?);
    if let Some(not) = argument.not.at() {
        let negated = negated_rules(not, source, lists)?;
        if argument.shell.at().is_some() && negated.iter().any(Rule::is_for_paths) {
            return Err(Diagnostic::new(&not.span, "a shell command is no path").help("use `path_excludes`"));
        }
        rules.extend(negated);
    }
    let classifier = argument.input_scan.or_default();
    let names: Vec<_> = [name.trimmed()].into_iter().chain(argument.also.entries()).collect();
    let paths: Rc<[_]> = names.iter().map(path).collect::<Checked<_>>()?;
    let first = ArgumentRules {
        name: name.trim().to_owned(),
        path: path(&name.trimmed())?,
        all_names: if paths.len() > 1 { Rc::clone(&paths) } else { Rc::default() },
        optional: argument.optional.or_default(),
        on_breach: argument.action.or_default(),
        rules: rules.into(),
        shell: shell::compile(argument)?.map(Rc::new),
        scans: Scans {
            phrases: classifier || argument.l1_scan.or_default(),
            classifier,
            output: argument.output_scan.or_default(),
        },
    };
    let renamed = |(name, path): (&At<&str>, &PathPattern)| ArgumentRules {
        name: name.value.to_owned(),
        path: path.clone(),
        ..first.clone()
    };
    Ok(names.iter().zip(paths.iter()).map(renamed).collect())
}

pub(super) fn conditions(requirement: Option<&At<Requirement>>) -> Checked<Vec<Condition>> {
    let Some(requirement) = requirement else { return Ok(Vec::new()) };
    match &requirement.value {
        Requirement::Always(is_on) => Ok(if *is_on { vec![Condition::Always] } else { Vec::new() }),
        Requirement::When(entries) if entries.is_empty() => {
            Err(Diagnostic::new(&requirement.span, "there is no condition")
                .help("write `true`, or a condition such as `{amount_gt: 50000}`"))
        }
        Requirement::When(entries) => {
            entries.iter().filter_map(|(key, value)| condition(key, value).transpose()).collect()
        }
    }
}

fn condition(key: &At<String>, value: &At<Literal>) -> Checked<Option<Condition>> {
    if key.value == "after_untrusted" {
        let is_on: bool =
            value.0.parse().map_err(|_| Diagnostic::new(&value.span, "expected `true` or `false`"))?;
        return Ok(is_on.then_some(Condition::AfterUntrusted));
    }
    let (name, comparison) = key.rsplit_once('_').unwrap_or((key, ""));
    type Words = fn(&str) -> Message;
    let (is_met, words): (fn(Ordering) -> bool, Words) = match comparison {
        "gt" => (Ordering::is_gt, values::above),
        "gte" => (Ordering::is_ge, values::at_or_above),
        "lt" => (Ordering::is_lt, values::below),
        "lte" => (Ordering::is_le, values::at_or_below),
        _ => {
            let known = ["gt", "gte", "lt", "lte"].map(|comparison| format!("{name}_{comparison}"));
            let known: Vec<_> = known.iter().rev().map(String::as_str).chain(["after_untrusted"]).collect();
            return Err(
                Diagnostic::new(&key.span, format!("unknown condition `{}`", key.value)).suggest(key, &known)
            );
        }
    };
    let path = path(&At { value: name.trim(), span: key.span.clone() })?;
    Ok(Some(Condition::Threshold(Threshold {
        name: name.to_owned(),
        path,
        bound: bound(value)?,
        is_met,
        words,
    })))
}
