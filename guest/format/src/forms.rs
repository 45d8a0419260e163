//! The types of policy values that keep their place in the file, or that can be written in several forms.
//!
//! Serde's defaults would weaken a policy in silence: an empty `max:` would be no limit, and the account
//! `007` would be the number 7. These types make the first an error and keep the second as written.

use std::fmt;
use std::marker::PhantomData;
use std::ops::{Deref, Range};

use serde::de::value::{MapAccessDeserializer, SeqAccessDeserializer, StrDeserializer};
use serde::de::{Error, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde::ser::SerializeMap;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_saphyr::{Location, Spanned};

use super::file::{Argument, CallRequirements, File, ResultRules, Trust};

/// A value and where it stands in the file.
#[derive(Debug, Clone, Serialize)]
#[serde(transparent)]
pub struct At<T> {
    pub value: T,
    #[serde(skip)]
    pub span: Range<usize>,
}

pub(crate) fn span_of(location: Location) -> Range<usize> {
    let start = location.span().byte_offset().unwrap_or(0) as usize;
    start..start + location.span().byte_len().unwrap_or(0) as usize
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for At<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Spanned::deserialize(deserializer)
            .map(|spanned| Self { span: span_of(spanned.referenced), value: spanned.value })
    }
}

impl At<String> {
    /// The text without its outer spaces.
    pub fn trimmed(&self) -> At<&str> {
        At { value: self.value.trim(), span: self.span.clone() }
    }
}

impl<T> Deref for At<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.value
    }
}

/// A key that may be left out. Unlike an `Option`, it can't be left empty: `max:` is a mistake.
#[derive(Debug, Serialize)]
#[serde(transparent)]
pub struct Setting<T>(pub Option<At<T>>);

impl<T> Default for Setting<T> {
    fn default() -> Self {
        Self(None)
    }
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for Setting<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        At::deserialize(deserializer).map(|at| Self(Some(at)))
    }
}

impl<T> Setting<T> {
    pub fn at(&self) -> Option<&At<T>> {
        self.0.as_ref()
    }

    pub fn get(&self) -> Option<&T> {
        self.at().map(Deref::deref)
    }

    pub fn or_default(&self) -> T
    where
        T: Copy + Default,
    {
        self.get().copied().unwrap_or_default()
    }
}

impl<T: AsRef<[At<String>]>> Setting<T> {
    /// Each entry with its place. A single string has no span of its own, so it takes that of the whole value.
    pub fn entries(&self) -> impl Iterator<Item = At<&str>> {
        self.at().into_iter().flat_map(|all| {
            let place = |entry: &At<String>| {
                if entry.span.is_empty() { all.span.clone() } else { entry.span.clone() }
            };
            all.value.as_ref().iter().map(move |entry| At { value: entry.trim(), span: place(entry) })
        })
    }
}

/// A scalar's text as it is written, so that `007` and `9007199254740993` lose nothing.
#[derive(Debug, Clone, Deserialize)]
#[serde(transparent)]
pub struct Literal(pub String);

/// A literal is written as a number or a boolean only if that gives back the same text.
impl Serialize for Literal {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match serde_json::from_str::<serde_json::Value>(&self.0) {
            Ok(scalar)
                if (scalar.is_number() || scalar.is_boolean()) && scalar.to_string().as_str() == self.0 =>
            {
                scalar.serialize(serializer)
            }
            _ => self.0.serialize(serializer),
        }
    }
}

/// A value that can be written in several forms. A type implements the method of each form that it accepts.
/// Serde's untagged enums would lose the spans, and name no key in their errors.
trait Forms<'de>: Sized {
    const EXPECTING: &'static str;

    fn from_bool<E: Error>(_: bool) -> Result<Self, E> {
        Err(E::custom(format_args!("expected {}", Self::EXPECTING)))
    }

    fn from_text<E: Error>(_: &str) -> Result<Self, E> {
        Err(E::custom(format_args!("expected {}", Self::EXPECTING)))
    }

    fn from_number<E: Error>(_: u64) -> Result<Self, E> {
        Err(E::custom(format_args!("expected {}", Self::EXPECTING)))
    }

    fn from_list<A: SeqAccess<'de>>(_: A) -> Result<Self, A::Error> {
        Err(Error::custom(format_args!("expected {}", Self::EXPECTING)))
    }

    fn from_mapping<A: MapAccess<'de>>(_: A) -> Result<Self, A::Error> {
        Err(Error::custom(format_args!("expected {}", Self::EXPECTING)))
    }
}

struct FormVisitor<T>(PhantomData<T>);

impl<'de, T: Forms<'de>> Visitor<'de> for FormVisitor<T> {
    type Value = T;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(T::EXPECTING)
    }

    fn visit_bool<E: Error>(self, value: bool) -> Result<T, E> {
        T::from_bool(value)
    }

    fn visit_u64<E: Error>(self, number: u64) -> Result<T, E> {
        T::from_number(number)
    }

    fn visit_str<E: Error>(self, text: &str) -> Result<T, E> {
        T::from_text(text)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, list: A) -> Result<T, A::Error> {
        T::from_list(list)
    }

    fn visit_map<A: MapAccess<'de>>(self, mapping: A) -> Result<T, A::Error> {
        T::from_mapping(mapping)
    }
}

macro_rules! deserialize_by_form {
    ($($name:ty: $method:ident),+) => {$(
        impl<'de> Deserialize<'de> for $name {
            fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                deserializer.$method(FormVisitor(PhantomData))
            }
        }
    )+};
}

deserialize_by_form!(Document: deserialize_any, OneOrMany: deserialize_any, ToolList: deserialize_any, Results: deserialize_any, Requirement: deserialize_any, Rules: deserialize_map);

/// A whole policy: the long form, or a bare list of tools.
#[derive(Debug)]
pub struct Document(pub File);

impl<'de> Forms<'de> for Document {
    const EXPECTING: &'static str = "a list of tools or a mapping of settings (`[]` is the default policy)";

    fn from_list<A: SeqAccess<'de>>(list: A) -> Result<Self, A::Error> {
        Vec::deserialize(SeqAccessDeserializer::new(list))
            .map(|tools| Self(File { tools, ..File::default() }))
    }

    fn from_mapping<A: MapAccess<'de>>(mapping: A) -> Result<Self, A::Error> {
        File::deserialize(MapAccessDeserializer::new(mapping)).map(Self)
    }
}

/// A list of strings, which may be written as one string.
#[derive(Debug, Serialize)]
#[serde(transparent)]
pub struct OneOrMany(pub Vec<At<String>>);

impl<'de> Forms<'de> for OneOrMany {
    const EXPECTING: &'static str = "a string or a list of strings";

    fn from_text<E: Error>(text: &str) -> Result<Self, E> {
        Ok(Self(vec![At { value: text.to_owned(), span: 0..0 }]))
    }

    fn from_list<A: SeqAccess<'de>>(list: A) -> Result<Self, A::Error> {
        Vec::deserialize(SeqAccessDeserializer::new(list)).map(Self)
    }
}

impl AsRef<[At<String>]> for OneOrMany {
    fn as_ref(&self) -> &[At<String>] {
        &self.0
    }
}

/// The tools of one entry. Unlike other lists, one of a single name is written back as that name.
#[derive(Debug)]
pub struct ToolList(OneOrMany);

impl<'de> Forms<'de> for ToolList {
    const EXPECTING: &'static str = "a tool's name or a list of names";

    fn from_text<E: Error>(text: &str) -> Result<Self, E> {
        OneOrMany::from_text(text).map(Self)
    }

    fn from_number<E: Error>(number: u64) -> Result<Self, E> {
        Self::from_text(&number.to_string())
    }

    fn from_list<A: SeqAccess<'de>>(list: A) -> Result<Self, A::Error> {
        OneOrMany::from_list(list).map(Self)
    }
}

impl AsRef<[At<String>]> for ToolList {
    fn as_ref(&self) -> &[At<String>] {
        self.0.as_ref()
    }
}

impl Serialize for ToolList {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.as_ref() {
            [only] => only.serialize(serializer),
            several => several.serialize(serializer),
        }
    }
}

#[derive(Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(untagged)]
pub enum Results {
    Trust(Trust),
    Rules(ResultRules),
}

impl<'de> Forms<'de> for Results {
    const EXPECTING: &'static str = "`trusted`, `untrusted` or `{skip: [paths]}`";

    fn from_text<E: Error>(text: &str) -> Result<Self, E> {
        Trust::deserialize(StrDeserializer::new(text)).map(Self::Trust)
    }

    fn from_mapping<A: MapAccess<'de>>(mapping: A) -> Result<Self, A::Error> {
        ResultRules::deserialize(MapAccessDeserializer::new(mapping)).map(Self::Rules)
    }
}

/// The value of `require_human` or `require_l3`.
#[derive(Debug)]
pub enum Requirement {
    Always(bool),
    /// The requirement applies when any one of these conditions holds.
    When(Vec<(At<String>, At<Literal>)>),
}

impl<'de> Forms<'de> for Requirement {
    const EXPECTING: &'static str = "`true`, `false` or conditions such as `{amount_gt: 50000}`";

    fn from_bool<E: Error>(value: bool) -> Result<Self, E> {
        Ok(Self::Always(value))
    }

    fn from_mapping<A: MapAccess<'de>>(mut mapping: A) -> Result<Self, A::Error> {
        let mut conditions = Vec::new();
        while let Some(condition) = mapping.next_entry()? {
            conditions.push(condition);
        }
        Ok(Self::When(conditions))
    }
}

impl Serialize for Requirement {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Always(value) => value.serialize(serializer),
            Self::When(conditions) => {
                serializer.collect_map(conditions.iter().map(|(key, value)| (key, value)))
            }
        }
    }
}

/// Misspelt or misplaced settings, which would otherwise be taken for the names of arguments.
const MISPLACED: [&str; 4] = ["requires_human", "requires_l3", "requireHuman", "unlisted_arguments"];

/// A tool's `policy` mapping. Its keys are argument paths, apart from the two `require_` keys.
#[derive(Debug, Default)]
pub struct Rules {
    pub call: CallRequirements,
    pub arguments: Vec<(At<String>, Argument)>,
    /// A `require_` key that we don't know, or a key that is surely no argument.
    pub unknown: Option<At<String>>,
}

impl<'de> Forms<'de> for Rules {
    const EXPECTING: &'static str = "a mapping from argument paths to their rules";

    fn from_mapping<A: MapAccess<'de>>(mut mapping: A) -> Result<Self, A::Error> {
        let mut rules = Self::default();
        while let Some(key) = mapping.next_key::<At<String>>()? {
            match key.as_str() {
                "require_l3" => rules.call.require_l3 = mapping.next_value()?,
                "require_human" => rules.call.require_human = mapping.next_value()?,
                name if name.starts_with("require_") || MISPLACED.contains(&name) => {
                    mapping.next_value::<IgnoredAny>()?;
                    rules.unknown.get_or_insert(key);
                }
                _ => rules.arguments.push((key, mapping.next_value()?)),
            }
        }
        Ok(rules)
    }
}

impl Serialize for Rules {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut mapping = serializer.serialize_map(None)?;
        for (path, rules) in &self.arguments {
            mapping.serialize_entry(path, rules)?;
        }
        mapping.serialize_entry("require_l3", &self.call.require_l3)?;
        mapping.serialize_entry("require_human", &self.call.require_human)?;
        mapping.end()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    use crate::tests::{error_of, json_of};

    #[test]
    fn a_key_with_no_value_is_an_error() {
        let error = error_of("- tool: pay\n  policy:\n    amount:\n      max:\n");
        assert!(error.contains("policy.yaml:4"), "{error}");
    }

    #[test]
    fn a_literal_loses_no_digit() {
        for (written, json) in
            [("007", "\"007\""), ("9007199254740993", "9007199254740993"), ("1.50", "\"1.50\"")]
        {
            let literal: Literal = serde_saphyr::from_str(written).unwrap();
            assert_eq!(serde_json::to_string(&literal).unwrap(), json);
        }
    }

    #[test]
    fn one_string_is_a_list_of_one() {
        assert_eq!(json_of("- {tool: pay, skip: id}"), json_of("- {tool: pay, skip: [id]}"));
    }

    #[test]
    fn a_misspelt_requirement_is_not_taken_for_an_argument() {
        let rules: Rules = serde_saphyr::from_str("{requires_human: true, amount: {max: 1}}").unwrap();
        assert_eq!(rules.unknown.unwrap().value, "requires_human");
        assert_eq!(rules.arguments.len(), 1);
    }
}
