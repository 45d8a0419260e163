//! Works out what a call would add to each of its limits, and to whose total. The store does the adding.
//!
//! A model that wants more than its limit can spell a payee another way, send a negative amount, or leave a value
//! out. The first goes to the same total, and the others are denied.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::rc::Rc;

use toolrail_json::{Kind, Value};
use toolrail_messages::{Message, conditions, limits, values};

use super::arguments::{Resolved, each_element, number, resolve};
use super::call::HeldCall;
use super::finding::{Finding, Severity};
use super::report::PolicyRule;
use super::when::{Doubts, Wording, claims};
use crate::facts::{Context, Decimal, Subject};
use crate::policy::limits::{Field, Limit, ONE, Per, to_units};
use crate::policy::rules::same_value_forms;
use crate::policy::{Entries, Tool, plain_tool_name};

pub(crate) const LIMIT: &str = "limit";
/// Of one limit in one call, as with a mail's recipients.
const MAX_TOTALS: usize = 1000;

/// What one call adds to one total.
#[derive(Debug)]
pub(crate) struct Share {
    /// The values of `per`. The session is not among them yet.
    pub owner: Vec<String>,
    /// In units.
    pub amount: u128,
}

/// A call's amount under `""`, and the part of it in each element of a list, under a path such as `items[2]`.
type Amounts = BTreeMap<String, u128>;

/// The elements that `path` lies in, from the innermost, and then the whole call.
fn elements_around(path: &str) -> impl Iterator<Item = &str> {
    path.rmatch_indices(']').filter_map(|(end, _)| path.get(..=end)).chain([""])
}

/// What one call adds to one limit.
#[derive(Debug)]
pub(crate) struct Charge {
    pub limit: Rc<Limit>,
    pub shares: Vec<Share>,
    pub rule: PolicyRule,
    pub entry: usize,
    pub wording: Wording,
}

impl Charge {
    pub fn finding(&self, subject: &Subject, action: Severity, message: Message) -> Finding {
        let path = self.limit.sum.as_ref().map_or("", |sum| &sum.name);
        self.wording.apply(Finding::new(subject, action, LIMIT, path, message))
    }

    /// The operator's message would tell of a limit that was reached, so this finding doesn't get it.
    pub fn failure(&self, subject: &Subject, cause: Message) -> Finding {
        uncountable(subject, &self.limit, "", cause)
    }
}

#[derive(Debug)]
pub(crate) struct ChargedCall {
    /// The call as it would be held, with no review yet.
    pub call: HeldCall,
    pub charges: Vec<Charge>,
}

/// The calls that stand or fall together, if any of them has a limit.
#[derive(Debug, Default)]
pub(crate) struct ChargedTurn {
    pub calls: Vec<ChargedCall>,
    /// Of all of its calls, among those of the body.
    pub positions: Range<usize>,
    pub has_denied_call: bool,
    /// How many calls the conversation had before it.
    pub earlier_calls: usize,
    /// In a recorded conversation, more follows it. So an earlier record may have had it too.
    pub is_past: bool,
}

fn uncountable(subject: &Subject, limit: &Limit, path: &str, cause: Message) -> Finding {
    let message = limits::uncountable(cause, limit.words.clone());
    Finding::new(subject, Severity::Deny, LIMIT, path, message)
}

/// Where the trouble is, and a sentence about it.
type Trouble = (String, Message);

pub(super) struct Call<'a> {
    pub subject: &'a Subject,
    pub bare_name: &'a str,
    pub arguments: Value<'a>,
    pub context: &'a Context,
    pub entries: &'a Entries,
}

impl Call<'_> {
    /// For each limit, its charge or else a denial.
    pub fn charges(&self, doubts: &Doubts) -> Vec<Result<Charge, (Finding, PolicyRule)>> {
        let mut charges = Vec::new();
        for tool in self.entries.iter() {
            for limit in &tool.limits {
                let rule = PolicyRule::new(tool, &limit.words.to_string(), LIMIT);
                charges.push(
                    match self.amounts(tool, limit).and_then(|amounts| self.shares(limit, &amounts)) {
                        Ok(shares) => {
                            let (limit, wording) = (Rc::clone(limit), doubts.wording(tool));
                            Ok(Charge { limit, shares, rule, entry: tool.number, wording })
                        }
                        Err((path, cause)) => Err((uncountable(self.subject, limit, &path, cause), rule)),
                    },
                );
            }
        }
        charges
    }

    fn amounts(&self, tool: &Tool, limit: &Limit) -> Result<Amounts, Trouble> {
        let Some(sum) = &limit.sum else { return Ok([(String::new(), ONE)].into()) };
        let is_decimal = self.entries.beside(tool).is_decimal(&sum.path);
        let mut amounts = Amounts::new();
        each_value(self.arguments, sum, "", |path, value| {
            let amount = number(value, is_decimal)?;
            if amount.is_negative() {
                return Err(values::negative());
            }
            let units = to_units(&amount).ok_or(values::too_large())?;
            for element in elements_around(path) {
                let total = amounts.entry(element.to_owned()).or_default();
                *total = total.checked_add(units).ok_or(values::too_large())?;
            }
            Ok(())
        })?;
        Ok(amounts)
    }

    fn shares(&self, limit: &Limit, amounts: &Amounts) -> Result<Vec<Share>, Trouble> {
        let whole = amounts.get("").copied().unwrap_or_default();
        let mut shares = vec![Share { owner: Vec::new(), amount: whole }];
        for per in &limit.per {
            let values = match per {
                Per::Session => continue,
                Per::Principal => {
                    let nobody = || (String::new(), conditions::no_principal());
                    vec![(self.context.named_principal().ok_or_else(nobody)?.to_owned(), whole)]
                }
                Per::Tool => vec![(plain_tool_name(self.bare_name), whole)],
                Per::Argument(field) => values_at(self.arguments, field, "", same_value_forms, amounts)?,
                // The host vouches for a claim, so two spellings of it are two owners.
                Per::Claim(field) => {
                    let (as_written, undivided) =
                        (|text: &str| vec![text.to_owned()], [(String::new(), whole)]);
                    values_at(claims(self.context), field, "claims.", as_written, &undivided.into())?
                }
            };
            if shares.len().saturating_mul(values.len()) > MAX_TOTALS {
                return Err((String::new(), limits::too_many_values(MAX_TOTALS)));
            }
            let with = |share: &Share, (value, amount): &(String, u128)| Share {
                owner: [share.owner.as_slice(), std::slice::from_ref(value)].concat(),
                amount: share.amount.min(*amount),
            };
            shares =
                shares.iter().flat_map(|share| values.iter().map(move |value| with(share, value))).collect();
        }
        Ok(shares)
    }
}

/// Each value of `field` with its amount. In a batch, a payee gets the amounts of the elements that name it.
fn values_at(
    whole: Value<'_>,
    field: &Field,
    prefix: &str,
    forms: fn(&str) -> Vec<String>,
    amounts: &Amounts,
) -> Result<Vec<(String, u128)>, Trouble> {
    let mut values = BTreeMap::<_, BTreeSet<_>>::new();
    each_value(whole, field, prefix, |path, value| {
        let text = match value.kind() {
            Kind::String => value.text(),
            Kind::Number => Decimal::parse(value.raw()).ok_or(values::too_large())?.to_string().into(),
            Kind::Bool => value.raw().into(),
            _ => return Err(values::must_be(values::a_string_or_number())),
        };
        if text.trim().is_empty() {
            return Err(values::empty());
        }
        if values.len() <= MAX_TOTALS {
            let element = elements_around(path).find_map(|element| amounts.get_key_value(element));
            forms(&text).into_iter().for_each(|form| values.entry(form).or_default().extend(element));
        }
        Ok(())
    })?;
    let total =
        |elements: BTreeSet<(_, &u128)>| elements.iter().fold(0, |sum, (_, part)| part.saturating_add(sum));
    Ok(values.into_iter().map(|(value, elements)| (value, total(elements))).collect())
}

/// There must be at least one value. An error of `take` is the rest of a sentence about it.
fn each_value(
    whole: Value<'_>,
    field: &Field,
    prefix: &str,
    mut take: impl FnMut(&str, Value<'_>) -> Result<(), Message>,
) -> Result<(), Trouble> {
    let (mut trouble, mut has_any) = (None, false);
    let mut note = |path: &str, cause: Message| {
        let in_arguments = if prefix.is_empty() { path } else { "" };
        trouble
            .get_or_insert_with(|| (in_arguments.to_owned(), values::at(&format!("{prefix}{path}"), cause)));
    };
    resolve(whole, field.path.steps(), "", &mut |path, found| match found {
        Resolved::Missing => note(path, values::missing()),
        Resolved::Value(value) if value.kind() == Kind::Array && value.is_empty() => {
            note(path, values::missing())
        }
        Resolved::Misshapen(cause) => note(path, cause),
        Resolved::Value(value) => each_element(value, path, &mut |path, element| {
            has_any = true;
            if let Err(cause) = take(path, element) {
                note(path, cause);
            }
        }),
    });
    if !has_any {
        note(&field.name, values::missing());
    }
    trouble.map_or(Ok(()), Err)
}
