//! The rules and conditions that a policy gives to a call's arguments.
//!
//! They are exact: unlike a scan, they can't be talked around.

mod check;
mod copies;
mod resolve;
mod shell;
mod strict;
mod value;

pub(super) use self::check::ArgumentCheck;
pub use self::copies::{is_copy, is_recipient};
pub(super) use self::resolve::{Resolved, each_element, resolve};
pub(crate) use self::shell::SHELL;
pub use self::strict::has_valid_arguments;
pub(super) use self::strict::{MalformedArguments, accept_arguments, read_arguments};
pub use self::value::count_items;
pub(super) use self::value::number;
