//! What is known of an exchange: who acts, what was said, what the tools returned, and which text was suspect.
//!
//! Nothing here knows the policy or makes a decision.

mod answer;
mod calls;
mod command;
mod context;
mod decimal;
mod dialogue;
pub(crate) mod effects;
mod escapes;
mod evidence;
mod excerpt;
mod fact;
mod history;
mod journal;
mod language;
mod machine;
mod masks;
pub(crate) mod normal;
mod own_words;
pub(crate) mod stand_in;
mod subject;
mod yes;

pub(crate) use self::answer::{Decoded, decode_answer, decode_arguments};
pub(crate) use self::calls::PastCall;
pub use self::calls::{CallRecord, Calls};
pub(crate) use self::command::{is_command_key, is_path_key, read_command, read_patch};
pub use self::context::Context;
pub(crate) use self::decimal::Decimal;
pub use self::decimal::amount_in_text;
pub(crate) use self::dialogue::{MadeCall, UserMessage};
pub(crate) use self::evidence::{Evidence, Suspicion};
pub(crate) use self::excerpt::Excerpt;
pub(crate) use self::fact::{Fact, PastResult, Prompt, ToolDefinition};
pub(crate) use self::history::{Gap, History};
pub(crate) use self::journal::{Journal, MAX_SESSION_BYTES, NewFacts, StoredFact};
pub(crate) use self::language::users_language;
pub use self::machine::Machine;
pub(crate) use self::machine::{Anchor, Place};
pub(crate) use self::masks::Masks;
pub(crate) use self::own_words::own_words;
pub use self::subject::clip_name;
pub(crate) use self::subject::{Location, Subject, clip, shown_path, tool_label};
pub(crate) use self::yes::is_plain_yes;
