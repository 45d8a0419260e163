//! Addresses, links, accounts and numbers in normal form. `origin` and denylists compare values through these.

mod addresses;
mod needle;
mod numbers;

pub(crate) use self::addresses::addresses;
pub(crate) use self::needle::{Form, Needle, searchable, words};
pub(crate) use self::numbers::{ACCOUNT_DIGITS, END, count_digits, is_number};
