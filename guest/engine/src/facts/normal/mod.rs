//! Addresses, links, accounts and numbers in normal form. `origin` and denylists compare values through these.

mod addresses;
mod amounts;
mod keys;
mod needle;
mod numbers;

pub use self::addresses::{Address, addresses};
pub(crate) use self::keys::{fold_case, is_same_key};
pub(crate) use self::needle::words;
pub use self::needle::{Form, Needle, searchable, searchable_values};
pub(crate) use self::numbers::{ACCOUNT_DIGITS, END, count_digits, is_number, is_whole_part};
