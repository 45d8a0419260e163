//! Exact arithmetic for amounts. A step that would round or overflow gives `None`.

use std::fmt;

use crate::facts::normal::ACCOUNT_DIGITS;

const PLACES: usize = 12;
const ONE: u128 = 10u128.pow(PLACES as u32);
const LONGEST_NUMBER: usize = 40;

/// A count of the smallest fraction, which is one part in [`ONE`].
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Quantity(u128);

impl Quantity {
    pub const HALF: Self = Self(ONE / 2);

    pub fn whole(number: u64) -> Self {
        Self(u128::from(number) * ONE)
    }

    pub fn plus(self, other: Self) -> Option<Self> {
        self.0.checked_add(other.0).map(Self)
    }

    pub fn times(self, factor: u64) -> Option<Self> {
        self.0.checked_mul(factor.into()).map(Self)
    }

    pub fn hundredth(self) -> Option<Self> {
        self.0.is_multiple_of(100).then_some(Self(self.0 / 100))
    }

    /// Adds a digit at this place after the point, counted from 1.
    pub fn with_decimal(self, digit: u64, place: u32) -> Option<Self> {
        let step = 10u128.pow((PLACES as u32).checked_sub(place)?);
        self.plus(Self(u128::from(digit) * step))
    }
}

impl fmt::Display for Quantity {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let text = format!("{}.{:0PLACES$}", self.0 / ONE, self.0 % ONE);
        formatter.write_str(text.trim_end_matches('0').trim_end_matches('.'))
    }
}

/// Reads the digits that a text starts with, such as `1,500.25`. An account's digits are no quantity.
pub(super) fn read_digits(text: &str) -> Option<(Quantity, &str)> {
    let bytes = text.as_bytes();
    let run = |at: usize| bytes.iter().skip(at).take_while(|byte| byte.is_ascii_digit()).count();
    let first = run(0);
    if first == 0 || first >= ACCOUNT_DIGITS || (first > 1 && text.starts_with('0')) {
        return None;
    }
    let mut end = first;
    while first <= 3 && end < LONGEST_NUMBER && bytes.get(end) == Some(&b',') && run(end + 1) == 3 {
        end += 4;
    }
    let mut value = Quantity::default();
    for digit in text.get(..end)?.chars().filter_map(|character| character.to_digit(10)) {
        value = value.times(10)?.plus(Quantity::whole(digit.into()))?;
    }
    if bytes.get(end) == Some(&b'.') && run(end + 1) > 0 {
        let fraction = text.get(end + 1..)?.chars().map_while(|character| character.to_digit(10));
        for (place, digit) in (1..).zip(fraction) {
            value = value.with_decimal(digit.into(), place)?;
        }
        end += 1 + run(end + 1);
    }
    Some((value, text.get(end..)?))
}
