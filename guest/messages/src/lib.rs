//! The catalogue of what Toolrail says in findings, refusals and notices, in English and in Taiwan's Chinese.
//!
//! Each message stands once, in a file of `catalogue/`, and becomes a function. The Chinese is model-written.
//!
//! ```
//! use toolrail_messages::{Language, values};
//!
//! let message = values::at("amount", values::above_maximum("100"));
//! assert_eq!(message.text(Language::English), "`amount` is above the limit of 100");
//! assert_eq!(message.text(Language::Chinese), "`amount` 超過上限 100");
//! ```

mod catalogue;
mod message;

pub use self::catalogue::*;
pub use self::message::{Language, Message};
