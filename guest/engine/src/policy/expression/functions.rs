//! The functions that an expression may call.
//!
//! Those for addresses, hosts, paths and amounts read a value as the argument rules do. What a rule would refuse
//! as ambiguous is an error here.

use std::sync::Arc;

use cel::common::types::{CelBool, CelDouble, CelInt, CelList, CelString, DYN_TYPE, Kind};
use cel::common::value::{CowVal, Val};
use cel::{Env, ExecutionError};
use jiff::civil::DateTime;
use regex::{Regex, RegexBuilder};
use regex_syntax::hir::{Hir, HirKind};
use toolrail_scan::hosts::url_host;

use super::budget::{STEP, VALUE, spend};
use super::check::Type::{self, Any, Bool, Duration, List, Number, Text, Time as Instant};
use super::json::{self, Evaluated, own_value};
use super::time::{self, Time};
use super::{error, history, rewrite};
use crate::facts::amount_in_text;
use crate::facts::normal::{Address, addresses};
use crate::policy::rules::Folder;

type Given = Result<Box<dyn Val>, ExecutionError>;
type LiteralCheck = fn(&str) -> Result<(), &'static str>;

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
    standard(name, example, &[Instant, Text], Number).by(run).checking(|text| time::offset(text).map(drop))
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
    standard("matches", r#"args.account.matches("^812-")"#, &[Text, Text], Bool).by(matches),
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
        .by(within).checking(|text| Folder::new(text).map(drop)),
    standard("timestamp", r#"timestamp("2027-01-01T00:00:00+08:00")"#, &[Any], Instant)
        .by(timestamp).checking(|text| Time::instant(text).map(drop)),
    standard("duration", r#"duration("1h30m")"#, &[Text], Duration)
        .by(|it| Ok(Box::new(Time::duration(text(it, 0)?).map_err(unreadable)?))).checking(|text| Time::duration(text).map(drop)),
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
    let _ = environment.add_overload(rewrite::EQUALS_ARGUMENT, "equals", any(2), equals_argument);
    let _ = environment.add_overload(rewrite::HOLDS_ARGUMENT, "holds", any(2), holds_argument);
    environment
}

fn wrong_type() -> ExecutionError {
    error("a value has the wrong type")
}

/// `cause` is the rest of a sentence about a value.
fn unreadable(cause: &str) -> ExecutionError {
    error(format!("a value {cause}"))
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

/// To CEL `"1"` is simply not `1`, nor `["USD"]` `"USD"`. A tool may take them to be the same.
fn are_comparable(first: &dyn Val, second: &dyn Val) -> bool {
    let kind = |value: &dyn Val| match value.get_type().kind() {
        Kind::UInt | Kind::Double => Kind::Int,
        other => other,
    };
    kind(first) == kind(second) || kind(first) == Kind::NullType || kind(second) == Kind::NullType
}

fn equals_argument<'b, 'v>(arguments: Vec<CowVal<'b, 'v>>) -> Evaluated<'b, 'v> {
    match arguments.as_slice() {
        [left, right] if are_comparable(left.as_ref(), right.as_ref()) => {
            Ok(CowVal::owned(CelBool::from(left == right)))
        }
        _ => Err(wrong_type()),
    }
}

fn holds_argument<'b, 'v>(arguments: Vec<CowVal<'b, 'v>>) -> Evaluated<'b, 'v> {
    let [needle, container] = arguments.as_slice() else { return Err(wrong_type()) };
    let is_held = container.as_container().ok_or_else(wrong_type)?.contains(needle.as_ref())?;
    let mut elements = container.as_iterable().ok_or_else(wrong_type)?.iter();
    let mut fits =
        std::iter::from_fn(|| elements.next()).map(|it| are_comparable(it, needle.as_ref())).peekable();
    if fits.peek().is_some() && !fits.any(|fits| fits) {
        return Err(wrong_type());
    }
    Ok(CowVal::owned(CelBool::from(is_held)))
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
    Ok(Box::new(CelDouble::from(number.ok_or_else(|| unreadable("is no amount"))?)))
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
        return Err(error("one path is relative and the other absolute"));
    }
    Ok(Box::new(CelBool::from(folder.contains(&path))))
}

fn timestamp(arguments: &[CowVal<'_, '_>]) -> Given {
    let time = match arguments.first().and_then(|it| it.downcast_ref::<CelInt>()) {
        Some(seconds) => Time::of_seconds(*seconds.inner()).ok_or("is out of range"),
        None => Time::instant(text(arguments, 0)?),
    };
    Ok(Box::new(time.map_err(unreadable)?))
}

fn on_clock(arguments: &[CowVal<'_, '_>], part: fn(DateTime) -> i64) -> Given {
    let offset = time::offset(text(arguments, 1)?).map_err(unreadable)?;
    let time = arguments.first().and_then(|it| it.downcast_ref::<Time>()?.on_clock(offset));
    Ok(Box::new(CelInt::from(part(time.ok_or_else(wrong_type)?))))
}

#[derive(Debug, Clone)]
pub(super) struct Pattern {
    regex: Arc<Regex>,
    /// How many places in it a search may have to follow at once.
    width: usize,
}

own_value!(Pattern "pattern" {});

fn width(pattern: &Hir) -> usize {
    match pattern.kind() {
        HirKind::Literal(literal) => literal.0.len(),
        HirKind::Repetition(repeated) => {
            width(&repeated.sub).saturating_mul(repeated.max.unwrap_or(repeated.min).max(1) as usize)
        }
        other => other.subs().iter().map(width).fold(0, usize::saturating_add).max(1),
    }
}

impl Pattern {
    /// The error is the last line of the library's.
    pub fn new(text: &str) -> Result<Self, String> {
        let last_line =
            |cause: String| cause.lines().last().unwrap_or_default().trim_start_matches("error: ").to_owned();
        let parsed = regex_syntax::parse(text).map_err(|cause| last_line(cause.to_string()))?;
        let regex = RegexBuilder::new(text)
            .size_limit(2 << 20)
            .build()
            .map_err(|cause| last_line(cause.to_string()))?;
        Ok(Self { regex: Arc::new(regex), width: width(&parsed) })
    }
}

fn matches(arguments: &[CowVal<'_, '_>]) -> Given {
    let text = text(arguments, 0)?;
    let pattern = arguments.get(1).and_then(|it| it.downcast_ref::<Pattern>()).ok_or_else(wrong_type)?;
    spend(text.len().saturating_mul(pattern.width).saturating_add(STEP))?;
    Ok(Box::new(CelBool::from(pattern.regex.is_match(text))))
}
