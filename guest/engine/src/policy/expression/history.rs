//! `history.calls` and `history.labels` as CEL values.
//!
//! Where earlier turns are lost, each list gets one more element that can't be read. What the known turns prove
//! then still holds: `exists` is true if one of them fits. Anything that needs the lost turns is an error.

use std::sync::OnceLock;

use cel::ExecutionError;
use cel::common::traits::Indexer;
use cel::common::types::{CelBool, CelList, CelString, Type};
use cel::common::value::{CowVal, Val};
use toolrail_json::Value;
use toolrail_messages::{Message, conditions};

use super::budget::{STEP, VALUE, spend};
use super::json::{Evaluated, Json, own_value};
use super::{error, wrong_type};
use crate::facts::{Decoded, decode_answer, decode_arguments};
use crate::policy::tool_names::is_near_name;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Label<'a> {
    pub name: &'a str,
    /// Why it is not sure that the history has it.
    pub doubt: Option<&'a Message>,
}

/// A call that has a result.
#[derive(Debug)]
pub(crate) struct PastCall<'a> {
    pub tool: &'a str,
    pub arguments: Option<Value<'a>>,
    pub answer: Vec<Value<'a>>,
    /// Its arguments and its result, once some expression has asked for them.
    pub decoded: &'a [OnceLock<Option<Decoded>>; 2],
}

/// A value that can't be read.
#[derive(Debug, Clone)]
pub(super) struct Unknown {
    cause: Message,
    /// It is this label or nothing.
    label: Option<String>,
}

own_value!(Unknown "unknown" {
    fn as_indexer<'b, 'v>(&'b self) -> Option<&'b (dyn Indexer + 'v)> {
        Some(self)
    }
});

impl Unknown {
    pub fn error(&self) -> ExecutionError {
        error(self.cause.clone())
    }
}

impl Indexer for Unknown {
    fn get<'b, 'v>(&'b self, _: &dyn Val) -> Evaluated<'b, 'v> {
        Err(self.error())
    }

    fn steal<'v>(self: Box<Self>, _: &dyn Val) -> Result<Box<dyn Val + 'v>, ExecutionError> {
        Err(self.error())
    }
}

pub(super) fn unknown(cause: Message) -> Box<dyn Val> {
    Box::new(Unknown { cause, label: None })
}

fn list<'a>(
    known: impl ExactSizeIterator<Item = Box<dyn Val + 'a>>,
    gap: Option<Message>,
) -> Result<Box<dyn Val + 'a>, ExecutionError> {
    spend(known.len().saturating_mul(VALUE))?;
    let mut elements: Vec<_> = known.collect();
    if let Some(cause) = gap {
        elements.push(unknown(cause));
    }
    Ok(Box::new(CelList::from(elements)))
}

pub(super) fn labels<'a>(
    labels: &[Label<'a>],
    gap: Option<Message>,
) -> Result<Box<dyn Val + 'a>, ExecutionError> {
    let value = |label: &Label<'a>| match label.doubt {
        Some(cause) => Box::new(Unknown { cause: cause.clone(), label: Some(label.name.to_owned()) })
            as Box<dyn Val + 'a>,
        None => Box::new(CelString::from(label.name)),
    };
    list(labels.iter().map(value), gap)
}

pub(super) fn calls<'a>(
    calls: &'a [PastCall<'a>],
    gap: Option<Message>,
) -> Result<Box<dyn Val + 'a>, ExecutionError> {
    list(calls.iter().map(|call| Box::new(Call(call)) as Box<dyn Val + 'a>), gap)
}

/// The calls that are to one tool, or may be. A loop in CEL would be much slower to pass over the others.
pub(super) fn calls_to<'b, 'v>(arguments: Vec<CowVal<'b, 'v>>) -> Evaluated<'b, 'v> {
    let [calls, tool] = arguments.as_slice() else { return Err(ExecutionError::MissingArgumentOrTarget) };
    let calls = calls.downcast_ref::<CelList>().ok_or_else(wrong_type)?;
    spend(calls.len().saturating_mul(STEP))?;
    let key = CelString::from("tool");
    let tool = tool.downcast_ref::<CelString>().ok_or_else(wrong_type)?;
    let is_to_another = |call: &dyn Val| {
        let name = call.as_indexer().and_then(|call| call.get(&key).ok());
        name.is_some_and(|name| {
            name.downcast_ref::<CelString>().is_some_and(|name| !is_near_name(name, tool))
        })
    };
    let kept = calls.iter().filter(|call| !is_to_another(call.as_ref())).map(|call| call.clone_as_boxed());
    Ok(CowVal::owned(CelList::from(kept.collect::<Vec<_>>())))
}

/// `label in history.labels`.
pub(super) fn has_label<'b, 'v>(arguments: Vec<CowVal<'b, 'v>>) -> Evaluated<'b, 'v> {
    let [label, labels] = arguments.as_slice() else { return Err(ExecutionError::MissingArgumentOrTarget) };
    let (label, labels) =
        label.downcast_ref::<CelString>().zip(labels.downcast_ref::<CelList>()).ok_or_else(wrong_type)?;
    spend(labels.len().saturating_mul(STEP))?;
    let is_there = labels.iter().any(|known| known.equals(label));
    let mut doubts = labels.iter().filter_map(|other| other.downcast_ref::<Unknown>());
    match doubts.find(|doubt| doubt.label.as_deref().is_none_or(|name| name == label.inner())) {
        Some(doubt) if !is_there => Err(doubt.error()),
        _ => Ok(CowVal::owned(CelBool::from(is_there))),
    }
}

#[derive(Debug, Clone, Copy)]
struct Call<'a>(&'a PastCall<'a>);

impl Val for Call<'_> {
    fn get_type(&self) -> &Type {
        Self::cel_type()
    }

    fn cel_type() -> &'static Type {
        static TYPE: Type = Type::new_unspecified_type("call");
        &TYPE
    }

    fn as_indexer<'b, 'v>(&'b self) -> Option<&'b (dyn Indexer + 'v)>
    where
        Self: 'v,
    {
        Some(self)
    }

    fn clone_as_boxed<'v>(&self) -> Box<dyn Val + 'v>
    where
        Self: 'v,
    {
        Box::new(*self)
    }
}

impl<'a> Call<'a> {
    fn field(self, name: &dyn Val) -> Result<Box<dyn Val + 'a>, ExecutionError> {
        let PastCall { tool, arguments, answer, decoded: [decoded_arguments, decoded_answer] } = self.0;
        // Each is decoded once for a whole body, so this work is in proportion to the history.
        match name.downcast_ref::<CelString>().map(CelString::inner).unwrap_or_default() {
            "tool" => Ok(Box::new(CelString::from(*tool))),
            "args" => match decoded_arguments.get_or_init(|| decode_arguments((*arguments)?)) {
                Some(decoded) => Ok(Box::new(Json::arguments(decoded.json.clone()))),
                None => Err(error(conditions::unknown_arguments())),
            },
            "result" => match decoded_answer.get_or_init(|| Some(decode_answer(answer))) {
                Some(Decoded { json, wrapper }) => Ok(Box::new(Json::new(json.clone(), *wrapper))),
                None => Err(error(conditions::missing_value())),
            },
            _ => Err(error(conditions::unknown_member())),
        }
    }
}

impl Indexer for Call<'_> {
    fn get<'b, 'v>(&'b self, name: &dyn Val) -> Evaluated<'b, 'v>
    where
        Self: 'v,
    {
        self.field(name).map(CowVal::Owned)
    }

    fn steal<'v>(self: Box<Self>, name: &dyn Val) -> Result<Box<dyn Val + 'v>, ExecutionError>
    where
        Self: 'v,
    {
        self.field(name).map(|value| value as Box<dyn Val + 'v>)
    }
}
