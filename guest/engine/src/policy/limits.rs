//! An entry's `limits`: how much may go out in a sliding window, and for whom that is counted.

use toolrail_format::diagnostic::{Checked, Diagnostic};
use toolrail_format::file::{self, OnBreach};
use toolrail_format::forms::At;
use toolrail_messages::{Message, limits};
use toolrail_scan::fields::PathPattern;

use super::arguments::{bound, path};
use crate::facts::Decimal;

const DECIMAL_PLACES: u8 = 12;
/// One call, or one of whatever a sum is in.
pub(crate) const ONE: u128 = 10_u128.pow(DECIMAL_PLACES as u32);
/// With 24 digits before the point, the store can still add amounts up.
const MOST_UNITS: u128 = 10_u128.pow(36);
const DAY_MS: u64 = 24 * 3_600_000;
const LONGEST_DAYS: u64 = 366;

/// An amount as the store counts it: in whole units, rounded up. `None` if it is too large.
pub(crate) fn to_units(amount: &Decimal) -> Option<u128> {
    amount.to_units(DECIMAL_PLACES).filter(|&units| units <= MOST_UNITS)
}

pub(crate) fn from_units(units: u128) -> String {
    Decimal::parse(&format!("{units}e-{DECIMAL_PLACES}")).map(|amount| amount.to_string()).unwrap_or_default()
}

/// A path, and how the policy wrote it.
#[derive(Debug)]
pub(crate) struct Field {
    pub name: String,
    pub path: PathPattern,
}

/// One of the things that have a total of their own.
#[derive(Debug)]
pub(crate) enum Per {
    Principal,
    Session,
    Tool,
    Argument(Field),
    Claim(Field),
}

#[derive(Debug)]
pub(crate) struct Limit {
    /// With none, it counts calls.
    pub sum: Option<Field>,
    /// In units.
    pub max: u128,
    pub window_ms: u64,
    pub per: Vec<Per>,
    pub on_breach: OnBreach,
    /// What it counts. Limits that differ only in `max` and `action` have the same, and so share their totals.
    pub identity: String,
    /// Such as "5 calls in 1h per principal".
    pub words: Message,
}

impl Limit {
    /// `entry` tells its entry from others, by its tools and its condition.
    pub(super) fn compile(written: &At<file::Limit>, entry: &str) -> Checked<Self> {
        let (sum, max) = match (written.sum.at(), written.max.at(), written.count.at()) {
            (Some(sum), Some(max), None) => (Some(field(&sum.trimmed(), "args")?), max),
            (None, None, Some(count)) => (None, count),
            _ => {
                return Err(Diagnostic::new(&written.span, "a limit has either `sum` and `max`, or `count`")
                    .help("write `{sum: amount, max: 200000, within: 24h}` or `{count: 5, within: 1h}`"));
            }
        };
        let within = written.within.at().ok_or_else(|| {
            Diagnostic::new(&written.span, "this limit has no window").help("add `within: 24h`")
        })?;
        let window_ms = window_ms(&within.trimmed())?;
        if let Some(per) = written.per.at().filter(|per| per.0.is_empty()) {
            return Err(Diagnostic::new(&per.span, "this list is empty")
                .help("leave `per` out for one total for all"));
        }
        let mut per_names: Vec<_> = written.per.entries().collect();
        let words = words(sum.as_ref(), &max.0, within.trim(), &per_names);
        per_names.sort_by_key(|name| name.value);
        per_names.dedup_by_key(|name| name.value);

        let summed = sum.as_ref().map(|sum| sum.name.as_str());
        let owner = match written.name.get() {
            Some(name) => serde_json::json!({"name": name.trim(), "is_sum": summed.is_some()}),
            None => serde_json::json!({"entry": entry, "sum": summed}),
        };
        let scopes: Vec<_> = per_names.iter().map(|name| name.value).collect();
        Ok(Self {
            identity: serde_json::json!([owner, window_ms, scopes]).to_string(),
            max: maximum(max, sum.is_none())?,
            sum,
            window_ms,
            per: per_names.iter().map(per).collect::<Checked<_>>()?,
            on_breach: written.action.or_default(),
            words,
        })
    }

    /// The arguments that it reads.
    pub fn paths(&self) -> impl Iterator<Item = &PathPattern> {
        let of_per =
            self.per.iter().filter_map(|per| if let Per::Argument(field) = per { Some(field) } else { None });
        self.sum.iter().chain(of_per).map(|field| &field.path)
    }
}

fn field(text: &At<&str>, variable: &str) -> Checked<Field> {
    // A claim that is named by a URL is written as in a condition.
    let quoted = text.strip_prefix(variable).and_then(|rest| rest.strip_prefix("[\"")?.strip_suffix("\"]"));
    if let Some(key) = quoted.filter(|key| !key.contains('"')) {
        return Ok(Field { name: key.to_owned(), path: PathPattern::of_key(key) });
    }
    let name = text.strip_prefix(variable).and_then(|rest| rest.strip_prefix('.')).unwrap_or(text.value);
    if name.contains(['(', '+']) && name.is_ascii() && !name.contains(' ') {
        return Err(Diagnostic::new(
            &text.span,
            format!("`{name}` is an expression, and a limit takes a path"),
        )
        .help("to add two arguments up, give each a limit with the same `name`"));
    }
    Ok(Field { name: name.to_owned(), path: path(&At { value: name, span: text.span.clone() })? })
}

fn per(text: &At<&str>) -> Checked<Per> {
    match text.value {
        "principal" => Ok(Per::Principal),
        "session" => Ok(Per::Session),
        "tool" => Ok(Per::Tool),
        name if name.starts_with("args.") || name.starts_with("args[") => {
            field(text, "args").map(Per::Argument)
        }
        name if name.starts_with("claims.") || name.starts_with("claims[") => {
            field(text, "claims").map(Per::Claim)
        }
        name => Err(Diagnostic::new(&text.span, format!("nothing is counted per `{name}`"))
            .help("write `principal`, `session`, `tool`, `args.PATH` or `claims.PATH`, or a list of them")),
    }
}

fn maximum(written: &At<toolrail_format::forms::Literal>, is_count: bool) -> Checked<u128> {
    let max = bound(written)?.value;
    let mistake = |title: &str| Diagnostic::new(&written.span, title);
    if max.is_negative() || (is_count && !max.is_whole()) {
        return Err(mistake(if is_count {
            "expected a whole number of 0 or more"
        } else {
            "expected 0 or more"
        }));
    }
    let is_exact = |units: &u128| Decimal::parse(&from_units(*units)).as_ref() == Some(&max);
    to_units(&max)
        .filter(is_exact)
        .ok_or_else(|| mistake("a limit has at most 24 digits, and 12 more after the point"))
}

/// Reads `90s`, `10m`, `24h`, `7d`, or several of them, as in `1h30m`.
fn window_ms(text: &At<&str>) -> Checked<u64> {
    let part_ms = |part: &str| {
        let (number, unit) = part.split_at_checked(part.len().checked_sub(1)?)?;
        let unit_ms = match unit {
            "s" => 1000,
            "m" => 60_000,
            "h" => 3_600_000,
            "d" => DAY_MS,
            _ => return None,
        };
        number.trim().parse::<u32>().ok().map(|number| u64::from(number) * unit_ms)
    };
    let mut parts = text.split_inclusive(char::is_alphabetic).map(part_ms);
    match parts.try_fold(0_u64, |total, part| total.checked_add(part?)) {
        Some(window_ms) if (1..=LONGEST_DAYS * DAY_MS).contains(&window_ms) => Ok(window_ms),
        Some(_) => Err(Diagnostic::new(&text.span, format!("a window is from 1s to {LONGEST_DAYS}d"))),
        None => Err(Diagnostic::new(&text.span, format!("`{}` is not a window", text.value))
            .help("write `30s`, `10m`, `24h` or `7d`")),
    }
}

fn words(sum: Option<&Field>, max: &str, within: &str, per: &[At<&str>]) -> Message {
    let amount = match sum {
        Some(sum) => limits::sum(max, &sum.name),
        None if max == "1" => limits::one_call(),
        None => limits::calls(max),
    };
    if per.is_empty() {
        return limits::limit(amount, within);
    }
    let scope = |name: &At<&str>| match name.value {
        "principal" => limits::principal(),
        "session" => limits::session(),
        "tool" => limits::tool(),
        path => limits::field(path),
    };
    limits::limit_per(amount, within, Message::join(per.iter().map(scope), &limits::and()))
}

#[cfg(test)]
mod tests {
    use crate::policy::Policy;

    fn identity(tools: &str, limit: &str) -> String {
        Policy::for_test(&format!("[{{tool: {tools}, limits: [{limit}]}}]")).tools.all[0].limits[0]
            .identity
            .clone()
    }

    #[test]
    fn a_total_outlives_an_edit_that_counts_the_same() {
        assert_eq!(
            identity("[a, b]", "{sum: n, max: 5, within: 24h, per: [principal, args.to]}"),
            identity(
                "[b, a]",
                "{sum: args.n, max: 9, within: 1d, per: [args.to, principal], action: review}"
            )
        );
        assert_eq!(
            identity("a", "{sum: n, max: 5, within: 1h, name: out}"),
            identity("b", "{sum: m, max: 5, within: 1h, name: out}")
        );
        assert_ne!(identity("a", "{count: 5, within: 1h}"), identity("b", "{count: 5, within: 1h}"));
    }

    /// Stores hold totals under a hash of this text, so a change would set them all back to zero.
    #[test]
    fn an_identity_is_a_stored_format() {
        assert_eq!(
            identity("pay", "{sum: n, max: 5, within: 1s, per: principal}"),
            r#"[{"entry":"[[\"pay\"],null]","sum":"n"},1000,["principal"]]"#
        );
    }
}
