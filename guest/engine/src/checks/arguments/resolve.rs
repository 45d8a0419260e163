//! Finds the values that an argument path names.

use std::borrow::Cow;

use toolrail_json::{Kind, Value};
use toolrail_messages::{Message, values};
use toolrail_scan::fields::{Step, printable_key};

use crate::facts::normal::is_same_key;

pub(crate) enum Resolved<'a> {
    Value(Value<'a>),
    /// Absent or null.
    Missing,
    /// The arguments have another shape than the path, so a tool might read what no rule saw.
    Misshapen(Message),
}

pub(super) fn below(path: &str, key: &str) -> String {
    if path.is_empty() { key.to_owned() } else { format!("{path}.{key}") }
}

/// Calls `each` with every place that `steps` lead to from `value`, which is at `path`.
pub(crate) fn resolve<'a>(
    value: Value<'a>,
    steps: &[Step],
    path: &str,
    each: &mut dyn FnMut(&str, Resolved<'a>),
) {
    let Some((step, rest)) = steps.split_first() else {
        return each(path, if value.is_null() { Resolved::Missing } else { Resolved::Value(value) });
    };
    match (step, value.kind()) {
        (Step::Key(name), Kind::Object | Kind::Null) => {
            match value.members().find(|(key, _)| is_same_key(&key.text(), name)) {
                Some((key, _)) if key.text() != *name => {
                    each(&below(path, name), Resolved::Misshapen(values::in_another_case()))
                }
                found => resolve(
                    found.map(|(_, member)| member).unwrap_or_default(),
                    rest,
                    &below(path, name),
                    each,
                ),
            }
            // Tools take `{"payee.iban": ...}` too, as a key of its own or as a path.
            let (mut dotted, mut rest) = (Cow::from(name), rest);
            while let Some((Step::Key(next), after)) = rest.split_first() {
                (dotted, rest) = (format!("{dotted}.{next}").into(), after);
                if let Some((_, member)) = value.members().find(|(key, _)| key.text() == dotted) {
                    resolve(member, after, &below(path, &dotted), each);
                }
            }
        }
        (Step::AnyKey, Kind::Object) => {
            for (key, member) in value.members() {
                resolve(member, rest, &below(path, printable_key(&key.text())), each);
            }
        }
        (Step::Index(index), Kind::Array | Kind::Null) => {
            resolve(value.items().nth(*index).unwrap_or_default(), rest, &format!("{path}[{index}]"), each);
        }
        // PHP and Lua write an empty object as `[]`, and their tools read it as one.
        (Step::Key(_), Kind::Array) if value.is_empty() => resolve(Value::default(), steps, path, each),
        // A rule on a list applies to each element, so `items.price` is `items[*].price`.
        (Step::AnyIndex | Step::Key(_), Kind::Array) => {
            let rest = if *step == Step::AnyIndex { rest } else { steps };
            for (index, item) in value.items().enumerate() {
                resolve(item, rest, &format!("{path}[{index}]"), each);
            }
        }
        (_, Kind::Null) => each(path, Resolved::Missing),
        (Step::Key(_) | Step::AnyKey, _) => {
            each(path, Resolved::Misshapen(values::must_be(values::an_object())))
        }
        (Step::Index(_) | Step::AnyIndex, _) => {
            each(path, Resolved::Misshapen(values::must_be(values::a_list())))
        }
    }
}

/// Calls `each` with `value`, or if it is a list with each of its elements.
pub(crate) fn each_element<'a>(value: Value<'a>, path: &str, each: &mut dyn FnMut(&str, Value<'a>)) {
    if value.kind() != Kind::Array {
        return each(path, value);
    }
    for (index, item) in value.items().enumerate() {
        each_element(item, &format!("{path}[{index}]"), each);
    }
}

/// Calls `each` with the path of every member that none of the `listed` paths names or leads through.
pub(super) fn unlisted(value: Value<'_>, listed: &[&[Step]], path: &str, each: &mut dyn FnMut(&str)) {
    // A rule on a whole object lists its members, unless others are listed one by one.
    if !path.is_empty() && listed.iter().all(|steps| steps.is_empty()) {
        return;
    }
    for (index, item) in value.items().enumerate() {
        let inner: Vec<_> = listed
            .iter()
            .filter_map(|steps| match steps.split_first() {
                Some((Step::Index(wanted), rest)) => (*wanted == index).then_some(rest),
                Some((Step::AnyIndex, rest)) => Some(rest),
                _ => Some(*steps),
            })
            .collect();
        let path = format!("{path}[{index}]");
        if inner.is_empty() { each(&path) } else { unlisted(item, &inner, &path, each) }
    }
    for (key, member) in value.members() {
        let key = key.text();
        let names_it = |step: &Step| *step == Step::AnyKey || matches!(step, Step::Key(name) if *name == key);
        let inner: Vec<_> = listed
            .iter()
            .filter_map(|steps| steps.split_first())
            .filter(|(step, _)| names_it(step))
            .map(|(_, rest)| rest)
            .collect();
        let path = below(path, printable_key(&key));
        if inner.is_empty() { each(&path) } else { unlisted(member, &inner, &path, each) }
    }
}
