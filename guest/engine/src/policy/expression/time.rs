//! CEL's timestamps and durations. The crate's own would bring a clock and a table of time zones into the guest.

use std::cmp::Ordering;

use cel::ExecutionError;
use cel::common::traits::{Adder, Comparer, Subtractor};
use cel::common::types::CelInt;
use cel::common::value::{CowVal, Val};
use jiff::civil::DateTime;
use jiff::tz::Offset;
use jiff::{SignedDuration, Timestamp};
use toolrail_messages::{Message, conditions, values};

use super::error;
use super::json::{Evaluated, own_value};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Time {
    Instant(Timestamp),
    Duration(SignedDuration),
}

own_value!(Time "time" {
    fn equals(&self, other: &dyn Val) -> bool {
        other.downcast_ref::<Self>() == Some(self)
    }

    fn as_comparer(&self) -> Option<&dyn Comparer> {
        Some(self)
    }

    fn as_adder<'b, 'v>(&'b self) -> Option<&'b (dyn Adder + 'v)> {
        Some(self)
    }

    fn as_subtractor<'b, 'v>(&'b self) -> Option<&'b (dyn Subtractor + 'v)> {
        Some(self)
    }
});

impl Time {
    pub fn at(milliseconds: u64) -> Result<Self, ExecutionError> {
        let instant = i64::try_from(milliseconds).ok().and_then(|it| Timestamp::from_millisecond(it).ok());
        instant.map(Self::Instant).ok_or_else(|| error(conditions::clock_out_of_range()))
    }

    pub fn instant(text: &str) -> Result<Self, Message> {
        text.parse().map(Self::Instant).map_err(|_| values::not_a_time())
    }

    /// As a token's `auth_time` is written.
    pub fn of_seconds(seconds: i64) -> Option<Self> {
        Timestamp::from_second(seconds).ok().map(Self::Instant)
    }

    pub fn duration(text: &str) -> Result<Self, Message> {
        text.parse().map(Self::Duration).map_err(|_| values::not_a_duration())
    }

    pub fn on_clock(self, offset: Offset) -> Option<DateTime> {
        if let Self::Instant(instant) = self { Some(offset.to_datetime(instant)) } else { None }
    }

    fn plus(self, other: Self) -> Option<Self> {
        match (self, other) {
            (Self::Duration(first), Self::Duration(second)) => first.checked_add(second).map(Self::Duration),
            (Self::Instant(instant), Self::Duration(duration))
            | (Self::Duration(duration), Self::Instant(instant)) => {
                instant.checked_add(duration).ok().map(Self::Instant)
            }
            (Self::Instant(_), Self::Instant(_)) => None,
        }
    }

    fn minus(self, other: Self) -> Option<Self> {
        match (self, other) {
            (Self::Instant(later), Self::Instant(earlier)) => {
                Some(Self::Duration(later.duration_since(earlier)))
            }
            (_, Self::Duration(duration)) => self.plus(Self::Duration(duration.checked_neg()?)),
            (Self::Duration(_), Self::Instant(_)) => None,
        }
    }
}

pub(super) fn offset(text: &str) -> Result<Offset, Message> {
    let read = || {
        let (sign, rest) = text.split_at_checked(1)?;
        let (hours, minutes) =
            rest.split_once(':').filter(|(hours, minutes)| hours.len() == 2 && minutes.len() == 2)?;
        let (hours, minutes) = (hours.parse::<u8>().ok()?, minutes.parse::<u8>().ok().filter(|&it| it < 60)?);
        let seconds = i32::from(hours) * 3600 + i32::from(minutes) * 60;
        match sign {
            "+" => Offset::from_seconds(seconds).ok(),
            "-" => Offset::from_seconds(-seconds).ok(),
            _ => None,
        }
    };
    if text == "UTC" { Ok(Offset::UTC) } else { read().ok_or(values::not_an_offset()) }
}

/// What `int` of a timestamp is bound to.
pub(super) const SECONDS: &str = "@seconds";

pub(super) fn seconds<'b, 'v>(arguments: Vec<CowVal<'b, 'v>>) -> Evaluated<'b, 'v> {
    match arguments.first().and_then(|time| time.downcast_ref()) {
        Some(Time::Instant(instant)) => Ok(CowVal::owned(CelInt::from(instant.as_second()))),
        _ => Err(wrong_type()),
    }
}

fn wrong_type() -> ExecutionError {
    error(conditions::bad_time())
}

impl Comparer for Time {
    fn compare(&self, other: &dyn Val) -> Result<Ordering, ExecutionError> {
        let is_alike = |other: &&Self| std::mem::discriminant(*other) == std::mem::discriminant(self);
        other.downcast_ref::<Self>().filter(is_alike).map(|other| self.cmp(other)).ok_or_else(wrong_type)
    }
}

impl Adder for Time {
    fn add<'b, 'v>(&'b self, other: &(dyn Val + 'v)) -> Evaluated<'b, 'v>
    where
        Self: 'v,
    {
        other.downcast_ref().and_then(|&other| self.plus(other)).map(CowVal::owned).ok_or_else(wrong_type)
    }
}

impl Subtractor for Time {
    fn sub<'b, 'v>(&'b self, other: &(dyn Val + 'v)) -> Evaluated<'b, 'v>
    where
        Self: 'v,
    {
        other.downcast_ref().and_then(|&other| self.minus(other)).map(CowVal::owned).ok_or_else(wrong_type)
    }
}
