//! The messages, with a file for each topic.

use crate::message::{Argument, Entry, Message};

/// Makes a function of each `name(argument: Type) = "English", "中文";`.
///
/// An argument is a `&str` for a name, a `usize`, or another `Message`. Both texts must have each argument between
/// braces, and no other, or they don't compile. Leave no space beside a `Message` in the Chinese: it gets one where
/// it needs one.
macro_rules! messages {
    ($($(#[$doc:meta])* $name:ident($($argument:ident: $kind:ty),*) = $english:literal, $chinese:literal;)*) => {
        use crate::message::{Entry, Message};

        $($(#[$doc])*
        pub fn $name($($argument: $kind),*) -> Message {
            // This writes nothing. It has the compiler compare the texts with the arguments.
            let _ = || (format!($english, $($argument = 0),*), format!($chinese, $($argument = 0),*));
            Message::new(&entries::$name, vec![$(crate::message::Argument::into_message($argument)),*])
        })*

        #[expect(non_upper_case_globals, reason = "each has the name of its function")]
        mod entries {
            $(pub static $name: super::Entry =
                super::Entry { names: &[$(stringify!($argument)),*], english: $english, chinese: $chinese };)*
        }

        pub(super) static ENTRIES: &[&Entry] = &[$(&entries::$name),*];
    };
}

pub mod approvals;
pub mod calls;
pub mod conditions;
pub mod failures;
pub mod hook;
pub mod limits;
pub mod notice;
pub mod origin;
pub mod refusals;
pub mod scans;
pub mod services;
pub mod shell;
pub mod values;

/// Every message, with `_` for each of its arguments. Tests hold the whole catalogue to their rules with it.
pub fn samples() -> impl Iterator<Item = Message> {
    let topics = [
        approvals::ENTRIES,
        calls::ENTRIES,
        conditions::ENTRIES,
        failures::ENTRIES,
        hook::ENTRIES,
        limits::ENTRIES,
        notice::ENTRIES,
        origin::ENTRIES,
        refusals::ENTRIES,
        scans::ENTRIES,
        services::ENTRIES,
        shell::ENTRIES,
        values::ENTRIES,
    ];
    let sample = |&entry: &&'static Entry| {
        Message::new(entry, entry.names.iter().map(|_| "_".into_message()).collect())
    };
    topics.into_iter().flatten().map(sample)
}
