//! `==` and `in`, which are false only where nobody could take the two sides to be the same.
//!
//! To CEL, `"1"` is simply not `1`, nor `["USD"]` `"USD"`. A tool may take them to be the same, and so may have the
//! policy's author. Here such a comparison is an error, and its entry applies.

use cel::ExecutionError;
use cel::common::types::{CelBool, CelMap, CelString, Kind};
use cel::common::value::{CowVal, Val};
use toolrail_messages::conditions;

use super::json::Evaluated;
use super::{error, wrong_type};
use crate::facts::normal::fold_case;
use crate::policy::tool_names::is_near_name;

fn kind(value: &dyn Val) -> Kind {
    match value.get_type().kind() {
        Kind::UInt | Kind::Double => Kind::Int,
        other => other,
    }
}

fn text(value: &dyn Val) -> Option<&str> {
    value.downcast_ref::<CelString>().map(CelString::inner)
}

fn truth<'b, 'v>(truth: bool) -> Evaluated<'b, 'v> {
    Ok(CowVal::owned(CelBool::from(truth)))
}

/// The elements of a list, or the keys of a map.
fn elements(container: &dyn Val) -> Result<impl Iterator<Item = &dyn Val>, ExecutionError> {
    let mut elements = container.as_iterable().ok_or_else(wrong_type)?.iter();
    Ok(std::iter::from_fn(move || elements.next()))
}

pub(super) fn equals<'b, 'v>(arguments: Vec<CowVal<'b, 'v>>) -> Evaluated<'b, 'v> {
    match arguments.as_slice() {
        [left, right] if kind(left.as_ref()) == kind(right.as_ref()) => truth(left == right),
        _ => Err(wrong_type()),
    }
}

/// `needle in [...]`. The policy wrote the list, so it may mix types on purpose.
pub(super) fn is_listed<'b, 'v>(arguments: Vec<CowVal<'b, 'v>>) -> Evaluated<'b, 'v> {
    let [needle, list] = arguments.as_slice() else { return Err(wrong_type()) };
    let listed: Vec<_> = elements(list.as_ref())?.collect();
    if !listed.is_empty() && listed.iter().all(|&other| kind(other) != kind(needle.as_ref())) {
        return Err(wrong_type());
    }
    truth(listed.iter().any(|other| other.equals(needle.as_ref())))
}

/// `needle in container`, for any other container.
pub(super) fn is_held<'b, 'v>(arguments: Vec<CowVal<'b, 'v>>) -> Evaluated<'b, 'v> {
    let [needle, container] = arguments.as_slice() else { return Err(wrong_type()) };
    let (needle, container) = (needle.as_ref(), container.as_ref());
    if let Some((map, name)) = container.downcast_ref::<CelMap>().zip(text(needle)) {
        return has_key(map, name);
    }
    if elements(container)?.any(|other| other.equals(needle)) {
        return truth(true);
    }
    if elements(container)?.any(|other| kind(other) != kind(needle) && kind(other) != Kind::NullType) {
        return Err(wrong_type());
    }
    truth(false)
}

fn has_key<'b, 'v>(map: &CelMap, name: &str) -> Evaluated<'b, 'v> {
    let (folded, mut is_in_another_case) = (fold_case(name), false);
    for (key, member) in map.iter() {
        match text(key.inner()) {
            Some(key) if key == name && kind(member.as_ref()) != Kind::NullType => return truth(true),
            Some(key) if key != name => is_in_another_case |= fold_case(key) == folded,
            _ => {}
        }
    }
    if is_in_another_case { Err(error(conditions::key_in_another_case())) } else { truth(false) }
}

/// Whether a tool's name is among those that the policy wrote. One that would get the same rules is in doubt.
pub(super) fn is_tool<'b, 'v>(arguments: Vec<CowVal<'b, 'v>>) -> Evaluated<'b, 'v> {
    let [name, list] = arguments.as_slice() else { return Err(wrong_type()) };
    let name = text(name.as_ref()).ok_or_else(wrong_type)?;
    let written: Vec<_> = elements(list.as_ref())?.filter_map(text).collect();
    if written.contains(&name) {
        return truth(true);
    }
    if written.iter().any(|written| is_near_name(name, written)) {
        return Err(error(conditions::tool_in_another_spelling()));
    }
    truth(false)
}
