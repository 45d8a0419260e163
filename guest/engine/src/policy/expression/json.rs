//! JSON as a CEL value. Only the part that an expression names is ever decoded.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use cel::ExecutionError;
use cel::common::traits::Indexer;
use cel::common::types::{
    CelBool, CelBytes, CelDouble, CelInt, CelList, CelMap, CelMapKey, CelNull, CelOptional, CelString,
    Kind as CelKind,
};
use cel::common::value::{CowVal, Val};
use toolrail_json::{Kind, Value};
use toolrail_messages::conditions;

use super::budget::{STEP, VALUE, spend};
use super::history::Unknown;
use super::{error, wrong_type};
use crate::facts::normal::fold_case;

const MAX_DEPTH: usize = 64;
/// Skipping text to find a member is this much quicker than decoding it.
const SKIPPING: usize = 8;

pub(super) type Evaluated<'b, 'v> = Result<CowVal<'b, 'v>, ExecutionError>;

/// Implements the part of `Val` that all of our own values share. Other methods go in the braces.
macro_rules! own_value {
    ($name:ident $label:literal { $($methods:tt)* }) => {
        impl cel::common::value::StaticVal for $name {}

        impl cel::common::value::Val for $name {
            fn get_type(&self) -> &cel::common::types::Type {
                Self::cel_type()
            }

            fn cel_type() -> &'static cel::common::types::Type {
                static TYPE: cel::common::types::Type = cel::common::types::Type::new_unspecified_type($label);
                &TYPE
            }

            fn clone_as_boxed<'v>(&self) -> Box<dyn cel::common::value::Val + 'v> {
                Box::new(self.clone())
            }

            fn as_any(&self) -> Option<&dyn std::any::Any> {
                Some(self)
            }

            $($methods)*
        }
    };
}
pub(super) use own_value;

#[derive(Debug, Clone)]
pub(super) struct Json {
    text: Arc<str>,
    span: Range<usize>,
    /// A tool may match keys in any case, so that `Currency` is its `currency`.
    is_argument: bool,
    /// The key that it was found under. An expression may name it or leave it out.
    wrapper: Option<&'static str>,
}

own_value!(Json "json" {
    fn as_indexer<'b, 'v>(&'b self) -> Option<&'b (dyn Indexer + 'v)> {
        Some(self)
    }
});

impl Json {
    /// `text` must be one JSON value, with nothing around it.
    pub fn new(text: Arc<str>, wrapper: Option<&'static str>) -> Self {
        Self { span: 0..text.len(), text, is_argument: false, wrapper }
    }

    pub fn arguments(text: Arc<str>) -> Self {
        Self { is_argument: true, ..Self::new(text, None) }
    }

    fn value(&self) -> Value<'_> {
        Value::at(&self.text, self.span.clone())
    }

    fn part(&self, inner: Value<'_>) -> Self {
        Self {
            text: Arc::clone(&self.text),
            span: inner.span(),
            is_argument: self.is_argument,
            wrapper: None,
        }
    }

    fn member(&self, name: &str) -> Result<Self, ExecutionError> {
        let (mut found, folded) = (None, self.is_argument.then(|| fold_case(name)));
        for (key, member) in self.value().members() {
            spend(STEP + key.raw().len())?;
            let key = key.text();
            if key == name && found.replace(member).is_some() {
                return Err(error(conditions::repeated_key()));
            }
            if key != name && folded.as_ref().is_some_and(|folded| fold_case(&key) == *folded) {
                return Err(error(conditions::argument_in_another_case()));
            }
        }
        match found {
            Some(member) => Ok(self.part(member)),
            None if self.wrapper == Some(name) => Ok(self.part(self.value())),
            None if matches!(self.value().kind(), Kind::Object | Kind::Null) => {
                Err(ExecutionError::no_such_key(name))
            }
            None => Err(wrong_type()),
        }
    }

    fn element(&self, position: i64) -> Result<Self, ExecutionError> {
        if self.value().kind() != Kind::Array {
            return Err(wrong_type());
        }
        for (at, item) in (0..).zip(self.value().items()) {
            spend(STEP)?;
            if at == position {
                return Ok(self.part(item));
            }
        }
        Err(ExecutionError::IndexOutOfBounds(position.into()))
    }

    fn find(&self, key: &dyn Val) -> Result<Self, ExecutionError> {
        spend(self.span.len() / SKIPPING)?;
        match (key.downcast_ref::<CelString>(), key.downcast_ref::<CelInt>()) {
            (Some(name), _) => self.member(name),
            (_, Some(position)) => self.element(*position.inner()),
            _ => Err(wrong_type()),
        }
    }
}

impl Indexer for Json {
    fn get<'b, 'v>(&'b self, key: &dyn Val) -> Evaluated<'b, 'v> {
        self.find(key).map(CowVal::owned)
    }

    fn steal<'v>(self: Box<Self>, key: &dyn Val) -> Result<Box<dyn Val + 'v>, ExecutionError> {
        Ok(Box::new(self.find(key)?))
    }
}

fn decode(value: Value<'_>, depth: usize) -> Result<Box<dyn Val>, ExecutionError> {
    let is_container = matches!(value.kind(), Kind::Array | Kind::Object);
    spend(VALUE + value.raw().len() / if is_container { SKIPPING } else { 1 })?;
    Ok(match value.kind() {
        _ if depth > MAX_DEPTH => return Err(error(conditions::too_deep())),
        Kind::Null => Box::new(CelNull),
        Kind::Bool => Box::new(CelBool::from(value.is_true())),
        Kind::String => Box::new(CelString::from(value.text().into_owned())),
        Kind::Number => match (value.raw().parse::<i64>(), value.raw().parse::<f64>()) {
            (Ok(whole), _) => Box::new(CelInt::from(whole)),
            (_, Ok(number)) => Box::new(CelDouble::from(number)),
            _ => return Err(error(conditions::number_out_of_range())),
        },
        Kind::Array => {
            let items: Result<Vec<_>, _> = value.items().map(|item| decode(item, depth + 1)).collect();
            Box::new(CelList::from(items?))
        }
        Kind::Object => {
            let mut members = HashMap::new();
            for (key, member) in value.members() {
                spend(VALUE + key.raw().len())?;
                if members
                    .insert(CelMapKey::from(key.text().into_owned()), decode(member, depth + 1)?)
                    .is_some()
                {
                    return Err(error(conditions::repeated_key()));
                }
            }
            Box::new(CelMap::from(members))
        }
    })
}

/// Pays for a value that is decoded already. What is unknown passes only with `may_be_unknown`.
pub(super) fn weigh(value: &dyn Val, may_be_unknown: bool) -> Result<(), ExecutionError> {
    spend(VALUE + value.downcast_ref::<CelString>().map_or(0, |text| text.len()))?;
    if let Some(list) = value.downcast_ref::<CelList>() {
        return list.iter().try_for_each(|item| weigh(item.as_ref(), may_be_unknown));
    }
    if let Some(map) = value.downcast_ref::<CelMap>() {
        return map.iter().try_for_each(|(key, member)| {
            weigh(key.inner(), false).and_then(|()| weigh(member.as_ref(), false))
        });
    }
    if let Some(inner) = value.downcast_ref::<CelOptional>().and_then(CelOptional::option) {
        return weigh(inner, false);
    }
    // Every comparison with NaN is false.
    if value.downcast_ref::<CelDouble>().is_some_and(|number| number.inner().is_nan()) {
        return Err(error(conditions::not_a_number()));
    }
    if let Some(bytes) = value.downcast_ref::<CelBytes>() {
        return spend(bytes.len());
    }
    value.downcast_ref::<Unknown>().filter(|_| !may_be_unknown).map_or(Ok(()), |unknown| Err(unknown.error()))
}

/// Gives a variable, or a part of one, as the crate's own kind of value.
pub(super) fn read<'b, 'v>(mut arguments: Vec<CowVal<'b, 'v>>) -> Evaluated<'b, 'v> {
    let value = arguments.pop().ok_or(ExecutionError::MissingArgumentOrTarget)?;
    let optional = value.downcast_ref::<CelOptional>().and_then(CelOptional::option);
    if let Some(json) = optional.and_then(|inner| inner.downcast_ref::<Json>()) {
        // A model writes `null` for an argument that it leaves out.
        let is_absent = json.value().is_null();
        return Ok(CowVal::owned(if is_absent {
            CelOptional::none()
        } else {
            CelOptional::of(decode(json.value(), 0)?)
        }));
    }
    match value.downcast_ref::<Json>() {
        Some(json) => decode(json.value(), 0).map(CowVal::Owned),
        None => weigh(value.as_ref(), false).map(|()| value),
    }
}

/// Gives what a loop goes over, and pays for its turns. The second argument is what one turn costs.
pub(super) fn start_loop<'b, 'v>(mut arguments: Vec<CowVal<'b, 'v>>) -> Evaluated<'b, 'v> {
    let cost = arguments.pop().and_then(|cost| Some(*cost.downcast_ref::<CelInt>()?.inner() as usize));
    let (range, cost) = arguments.pop().zip(cost).ok_or(ExecutionError::MissingArgumentOrTarget)?;
    let Some(json) = range.downcast_ref::<Json>() else {
        weigh(range.as_ref(), range.get_type().kind() == CelKind::List)?;
        spend(range.as_sizer().map_or(0, |sizer| *sizer.size().inner() as usize).saturating_mul(cost))?;
        return Ok(range);
    };
    if !matches!(json.value().kind(), Kind::Array | Kind::Object) {
        return Err(wrong_type());
    }
    spend(json.span.len() / SKIPPING)?;
    let mut elements: Vec<Box<dyn Val>> = Vec::new();
    for element in json.value().items().chain(json.value().members().map(|(key, _)| key)) {
        spend(VALUE + cost)?;
        elements.push(Box::new(json.part(element)));
    }
    Ok(CowVal::owned(CelList::from(elements)))
}
