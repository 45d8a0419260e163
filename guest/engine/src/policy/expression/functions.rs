//! The functions that an expression may call.
//!
//! Those for addresses, hosts, paths and amounts read a value as the argument rules do. What a rule would refuse
//! as ambiguous is an error here.

use cel::common::types::{CelBool, CelDouble, CelInt, CelList, CelString, DYN_TYPE, Kind};
use cel::common::value::{CowVal, Val};
use cel::{Env, ExecutionError};
use jiff::civil::DateTime;
use toolrail_messages::{Message, conditions, values};
use toolrail_scan::hosts::url_host;

use super::budget::{VALUE, spend};
use super::check::Type::{self, Any, Bool, Duration, List, Number, Text, Time as Instant};
use super::pattern::Pattern;
use super::time::{self, Time};
use super::{compare, error, history, json, literals, rewrite, wrong_type};
use crate::facts::amount_in_text;
use crate::facts::normal::{Address, addresses};
use crate::policy::rules::Folder;

type Given = Result<Box<dyn Val>, ExecutionError>;
type LiteralCheck = fn(&str) -> Result<(), String>;

pub(super) struct Function {
    pub name: &'static str,
    pub example: &'static str,
    pub takes: &'static [Type],
    pub gives: Type,
    /// For the last argument, if that is written out.
    pub check_literal: Option<LiteralCheck>,
    pub is_crates_method: bool,
    /// `None` for one of the crate's.
    run: Option<fn(&[CowVal<'_, '_>]) -> Given>,
}

const fn standard(
    name: &'static str,
    example: &'static str,
    takes: &'static [Type],
    gives: Type,
) -> Function {
    Function { name, example, takes, gives, check_literal: None, is_crates_method: false, run: None }
}

impl Function {
    const fn method(self) -> Self {
        Self { is_crates_method: true, ..self }
    }

    const fn by(self, run: fn(&[CowVal<'_, '_>]) -> Given) -> Self {
        Self { run: Some(run), ..self }
    }

    const fn checking(self, check: LiteralCheck) -> Self {
        Self { check_literal: Some(check), ..self }
    }
}

const fn clock(name: &'static str, example: &'static str, run: fn(&[CowVal<'_, '_>]) -> Given) -> Function {
    standard(name, example, &[Instant, Text], Number)
        .by(run)
        .checking(|text| time::offset(text).map(drop).map_err(|cause| cause.to_string()))
}

#[rustfmt::skip]
pub(super) const ALL: &[Function] = &[
    standard("size", "size(args.items)", &[Any], Number),
    standard("type", "type(args.to) == list", &[Any], Any),
    standard("int", "int(args.count)", &[Any], Number),
    standard("double", "double(args.price)", &[Any], Number),
    standard("string", "string(args.id)", &[Any], Text),
    standard("contains", r#"args.memo.contains("gift")"#, &[Text, Text], Bool).method(),
    standard("startsWith", r#"args.account.startsWith("812-")"#, &[Text, Text], Bool).method(),
    standard("endsWith", r#"args.file.endsWith(".csv")"#, &[Text, Text], Bool).method(),
    standard("orValue", "args.?cc.orValue([])", &[Any, Any], Any).method(),
    standard("hasValue", "args.?cc.hasValue()", &[Any], Bool).method(),
    standard("matches", r#"args.memo.matches(r"(?i)\bgift\b")"#, &[Text, Text], Bool).by(matches).checking(literals::check_pattern),
    standard("lowerAscii", "args.name.lowerAscii()", &[Text], Text).by(|it| string(text(it, 0)?.to_ascii_lowercase())),
    standard("upperAscii", "args.name.upperAscii()", &[Text], Text).by(|it| string(text(it, 0)?.to_ascii_uppercase())),
    standard("trim", "args.name.trim()", &[Text], Text).by(|it| string(text(it, 0)?.trim().to_owned())),
    standard("split", r#"claims.scope.split(" ")"#, &[Text, Text], List).by(split),
    standard("amount", "amount(args.total)", &[Any], Number).by(amount),
    standard("addresses", "addresses(args.to)", &[Any], List)
        .by(|it| each_address(it, |Address { local, domain }| format!("{}@{domain}", local.to_ascii_lowercase()))),
    standard("domains", "domains(args.to)", &[Any], List).by(|it| each_address(it, |address| address.domain)),
    standard("host", "host(args.url)", &[Text], Text).by(host),
    standard("within", r#"within(args.path, "/srv/data")"#, &[Text, Text], Bool)
        .by(within).checking(literals::check_folder),
    standard("timestamp", r#"timestamp("2027-01-01T00:00:00+08:00")"#, &[Any], Instant)
        .by(timestamp).checking(|text| Time::instant(text).map(drop).map_err(|cause| cause.to_string())),
    standard("duration", r#"duration("1h30m")"#, &[Text], Duration)
        .by(|it| Ok(Box::new(Time::duration(text(it, 0)?).map_err(unreadable)?))).checking(|text| Time::duration(text).map(drop).map_err(|cause| cause.to_string())),
    clock("getHours", r#"now.getHours("+08:00")"#, |it| on_clock(it, |time| time.hour().into())),
    clock("getMinutes", r#"now.getMinutes("+08:00")"#, |it| on_clock(it, |time| time.minute().into())),
    clock("getDayOfWeek", r#"now.getDayOfWeek("+08:00")"#, |it| on_clock(it, |time| time.weekday().to_sunday_zero_offset().into())),
    clock("getDate", r#"now.getDate("+08:00")"#, |it| on_clock(it, |time| time.day().into())),
];

pub(super) fn environment() -> Env {
    let mut environment = Env::stdlib();
    let any = |count| std::iter::repeat_with(|| DYN_TYPE).take(count).collect::<Vec<_>>();
    // A name can fail to register only if it is there twice, which the tests would show.
    for function in ALL {
        if let Some(run) = function.run {
            let _ = environment.add_overload_with(
                function.name,
                function.name,
                any(function.takes.len()),
                move |it| run(&it).map(CowVal::Owned),
            );
        }
    }
    let _ = environment.add_overload(rewrite::READ, "read", any(1), json::read);
    let _ = environment.add_overload(rewrite::LOOP, "loop", any(2), json::start_loop);
    let _ = environment.add_overload(rewrite::CALLS_TO, "calls", any(2), history::calls_to);
    let _ = environment.add_overload(rewrite::HAS_LABEL, "label", any(2), history::has_label);
    let _ = environment.add_overload(rewrite::EQUALS, "equals", any(2), compare::equals);
    let _ = environment.add_overload(rewrite::IS_LISTED, "listed", any(2), compare::is_listed);
    let _ = environment.add_overload(rewrite::IS_HELD, "held", any(2), compare::is_held);
    let _ = environment.add_overload(rewrite::IS_TOOL, "tool", any(2), compare::is_tool);
    let _ = environment.add_overload(time::SECONDS, "seconds", any(1), time::seconds);
    environment
}

/// `cause` is the rest of a sentence about a value.
fn unreadable(cause: Message) -> ExecutionError {
    error(conditions::a_value(cause))
}

fn text<'a>(arguments: &'a [CowVal<'_, '_>], position: usize) -> Result<&'a str, ExecutionError> {
    arguments
        .get(position)
        .and_then(|it| it.downcast_ref::<CelString>())
        .map(CelString::inner)
        .ok_or_else(wrong_type)
}

/// For a value that a parser reads, which is slower than a copy.
fn to_parse(text: &str) -> Result<&str, ExecutionError> {
    spend(text.len().saturating_mul(VALUE)).map(|()| text)
}

fn string(text: String) -> Given {
    Ok(Box::new(CelString::from(text)))
}

fn split(arguments: &[CowVal<'_, '_>]) -> Given {
    let piece = |piece: &str| spend(VALUE).and_then(|()| string(piece.to_owned()));
    let pieces: Result<Vec<_>, _> = text(arguments, 0)?.split(text(arguments, 1)?).map(piece).collect();
    Ok(Box::new(CelList::from(pieces?)))
}

fn amount(arguments: &[CowVal<'_, '_>]) -> Given {
    let value = arguments.first().ok_or_else(wrong_type)?;
    let whole = value.downcast_ref::<CelInt>().map(|whole| *whole.inner() as f64);
    let written = || amount_in_text(text(arguments, 0).ok()?);
    let number = value.downcast_ref::<CelDouble>().map(|it| *it.inner()).or(whole).or_else(written);
    Ok(Box::new(CelDouble::from(number.ok_or_else(|| unreadable(values::not_an_amount()))?)))
}

/// Takes a string of addresses, or a list of such strings. Models write `""` for no recipient.
fn each_address(arguments: &[CowVal<'_, '_>], part: fn(Address) -> String) -> Given {
    let (mut unread, mut found) = (vec![arguments.first().ok_or_else(wrong_type)?.as_ref()], Vec::new());
    while let Some(value) = unread.pop() {
        if let Some(list) = value.downcast_ref::<CelList>() {
            unread.extend(list.iter().rev().map(AsRef::as_ref));
            continue;
        }
        if value.get_type().kind() == Kind::NullType {
            continue;
        }
        let text = to_parse(value.downcast_ref::<CelString>().ok_or_else(wrong_type)?)?;
        if !text.trim().is_empty() {
            for address in addresses(text).map_err(unreadable)? {
                found.push(string(part(address))?);
            }
        }
    }
    Ok(Box::new(CelList::from(found)))
}

fn host(arguments: &[CowVal<'_, '_>]) -> Given {
    string(url_host(to_parse(text(arguments, 0)?)?).map_err(unreadable)?)
}

fn within(arguments: &[CowVal<'_, '_>]) -> Given {
    let folder = |position| Folder::new(to_parse(text(arguments, position)?)?).map_err(unreadable);
    let (path, folder) = (folder(0)?, folder(1)?);
    // Nothing says what a relative path is relative to, so it could be inside the folder as well as outside.
    if path.is_absolute() != folder.is_absolute() {
        return Err(error(conditions::mixed_paths()));
    }
    Ok(Box::new(CelBool::from(folder.contains(&path))))
}

fn timestamp(arguments: &[CowVal<'_, '_>]) -> Given {
    let time = match arguments.first().and_then(|it| it.downcast_ref::<CelInt>()) {
        Some(seconds) => Time::of_seconds(*seconds.inner()).ok_or(values::out_of_range()),
        None => Time::instant(text(arguments, 0)?),
    };
    Ok(Box::new(time.map_err(unreadable)?))
}

fn on_clock(arguments: &[CowVal<'_, '_>], part: fn(DateTime) -> i64) -> Given {
    let offset = time::offset(text(arguments, 1)?).map_err(unreadable)?;
    let time = arguments.first().and_then(|it| it.downcast_ref::<Time>()?.on_clock(offset));
    Ok(Box::new(CelInt::from(part(time.ok_or_else(wrong_type)?))))
}

fn matches(arguments: &[CowVal<'_, '_>]) -> Given {
    let text = text(arguments, 0)?;
    let pattern = arguments.get(1).and_then(|it| it.downcast_ref::<Pattern>()).ok_or_else(wrong_type)?;
    Ok(Box::new(CelBool::from(pattern.is_found_in(text)?)))
}
