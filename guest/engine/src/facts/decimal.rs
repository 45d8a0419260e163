//! Exact comparison of numbers as they are written. A float reads 9007199254740993 as ...992, and a
//! fixed-size decimal rounds away the last digit of 100000.00000000000000000000000000001.

use std::cmp::Ordering;
use std::fmt;

use super::normal::{is_number, is_whole_part};

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Decimal {
    negative: bool,
    /// The value is `0.digits` times ten to this.
    exponent: i64,
    /// No zero at either end. Empty for zero.
    digits: String,
}

impl Decimal {
    pub fn parse(text: &str) -> Option<Self> {
        // Most amounts are whole numbers, and every rule on one parses it.
        if !text.starts_with('0') && !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit()) {
            let digits = text.trim_end_matches('0').to_owned();
            return Some(Self { negative: false, exponent: text.len() as i64, digits });
        }
        let unsigned = text.strip_prefix(['-', '+']).unwrap_or(text);
        let (mantissa, exponent) = unsigned.split_once(['e', 'E']).unwrap_or((unsigned, "0"));
        let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
        let all = [whole, fraction].concat();
        if all.is_empty() || !all.bytes().all(|byte| byte.is_ascii_digit()) {
            return None;
        }
        let exponent = i64::from(exponent.parse::<i32>().ok()?);
        let significant = all.trim_start_matches('0');
        if significant.is_empty() {
            return Some(Self { negative: false, exponent: 0, digits: String::new() });
        }
        Some(Self {
            negative: text.starts_with('-'),
            exponent: exponent + significant.len() as i64 - fraction.len() as i64,
            digits: significant.trim_end_matches('0').to_owned(),
        })
    }

    /// An amount in a string, such as `1,000.50`. A form that tools could read as another number gives `None`.
    pub fn parse_grouped(text: &str) -> Option<Self> {
        let unsigned = text.strip_prefix('-').unwrap_or(text);
        let (whole, fraction) = unsigned.split_once('.').unwrap_or((unsigned, "0"));
        // A leading zero means octal to some tools, and shows that a comma is a decimal point.
        let is_plain =
            is_whole_part(whole) && is_number(fraction) && (whole == "0" || !whole.starts_with('0'));
        is_plain.then(|| Self::parse(&text.replace(',', ""))).flatten()
    }

    /// Its size as a whole number of units with so many decimal places, rounded up. `None` if that is too large.
    pub fn to_units(&self, places: u8) -> Option<u128> {
        let length = usize::try_from(self.exponent + i64::from(places)).unwrap_or(0);
        let mut digits = self.digits.bytes();
        let mut units: u128 = 0;
        for _ in 0..length.min(40) {
            units =
                units.checked_mul(10)?.checked_add(digits.next().map_or(0, |digit| digit - b'0').into())?;
        }
        units.checked_add(digits.next().is_some().into())
    }

    fn sign(&self) -> i8 {
        match (self.digits.is_empty(), self.negative) {
            (true, _) => 0,
            (false, true) => -1,
            (false, false) => 1,
        }
    }

    pub fn is_negative(&self) -> bool {
        self.sign() < 0
    }

    pub fn is_positive(&self) -> bool {
        self.sign() > 0
    }

    pub fn abs(self) -> Self {
        Self { negative: false, ..self }
    }

    pub fn is_whole(&self) -> bool {
        self.digits.len() as i64 <= self.exponent
    }
}

/// Roughly the number that `type: decimal` reads in a string.
pub fn amount_in_text(text: &str) -> Option<f64> {
    Decimal::parse_grouped(text)?.to_string().parse().ok()
}

/// One spelling for each number. It has an exponent only where it would need many zeros.
impl fmt::Display for Decimal {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { negative, exponent, digits } = self;
        let (sign, places) = (if *negative { "-" } else { "" }, exponent.unsigned_abs() as usize);
        match (exponent, digits.split_at_checked(places)) {
            _ if digits.is_empty() => write!(formatter, "0"),
            (-30..=0, _) => write!(formatter, "{sign}0.{}{digits}", "0".repeat(places)),
            (1..=60, Some((whole, fraction))) if !fraction.is_empty() => {
                write!(formatter, "{sign}{whole}.{fraction}")
            }
            (1..=60, _) => write!(formatter, "{sign}{digits:0<places$}"),
            _ => write!(formatter, "{sign}0.{digits}e{exponent}"),
        }
    }
}

impl Ord for Decimal {
    fn cmp(&self, other: &Self) -> Ordering {
        let magnitude = (self.exponent, &self.digits).cmp(&(other.exponent, &other.digits));
        self.sign().cmp(&other.sign()).then(if self.negative { magnitude.reverse() } else { magnitude })
    }
}

impl PartialOrd for Decimal {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn orders_numbers_exactly() {
        let ascending = [
            "-1e3",
            "-999.5",
            "-0.001",
            "0",
            "1e-400",
            "0.05",
            "0.5",
            "9007199254740992",
            "9007199254740993",
            "1e30",
        ];
        let parsed: Vec<_> = ascending.iter().map(|text| Decimal::parse(text).unwrap()).collect();
        assert!(parsed.is_sorted_by(|a, b| a < b));
    }

    #[test]
    fn an_amount_in_a_string_has_one_reading_or_none() {
        for (text, number) in [("1,000.50", "1000.5"), ("1000", "1e3"), ("-0.5", "-0.5"), ("0", "0")] {
            assert_eq!(Decimal::parse_grouped(text), Decimal::parse(number));
        }
        for text in
            ["", "1,00", "1.000,50", "0,100", "010", "1e3", " 5", "+5", "5.", ".5", "５", "$5", "1_000"]
        {
            assert_eq!(Decimal::parse_grouped(text), None, "{text}");
        }
    }

    #[test]
    fn units_are_never_too_few() {
        let units = |text| Decimal::parse(text).unwrap().to_units(2);
        assert_eq!([units("0"), units("12.5"), units("0.001"), units("1e-99")], [0, 1250, 1, 1].map(Some));
        assert_eq!(units("1e300"), None);
    }

    #[test]
    fn is_written_as_it_is_read() {
        for text in ["0", "100", "12", "-12.5", "0.005", "0.25e-40", "0.1e99"] {
            assert_eq!(Decimal::parse(text).unwrap().to_string(), text);
        }
    }

    #[test]
    fn reads_one_number_in_any_spelling() {
        for text in ["1e5", "100000.000", "0.1E+6", "10000000e-2"] {
            assert_eq!(Decimal::parse(text), Decimal::parse("100000"));
        }
        assert_eq!(Decimal::parse("-0.0"), Decimal::parse("0"));
    }
}
