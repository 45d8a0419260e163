//! Where a call's values came from. A request carries the conversation, so the guard can look.

mod declared;
mod evidence;
mod history;
mod index;
mod placeholder;
mod suspect;

pub(crate) use self::declared::OriginSource;
pub(crate) use self::evidence::{Evidence, Suspicion};
pub(crate) use self::history::{History, Moment};
