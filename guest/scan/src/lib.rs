//! Scans text for injected instructions and for data that must not leave. It knows no API and no policy.
//!
//! [`fields`] takes a value apart. [`input`] then looks for injected instructions in each field, and
//! [`output`] looks for personal data, secrets and URLs that carry data out. [`reply`] defuses links in a model's
//! text while it streams.

pub mod classifier;
pub mod fields;
pub mod hosts;
pub mod input;
pub mod output;
pub mod reply;

mod byte_set;
mod fold;
mod patterns;
mod ranges;
mod triggers;

pub use fold::{fold, is_invisible, narrow};
