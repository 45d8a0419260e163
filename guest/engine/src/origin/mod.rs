//! Where a call's values came from. A request carries the conversation, so the guard can look.

mod declared;
mod history;
mod index;
mod needle;
mod numbers;
mod suspect;

pub(crate) use self::declared::OriginSource;
pub(crate) use self::history::{History, Moment};
