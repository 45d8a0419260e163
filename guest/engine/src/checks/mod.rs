//! Everything that can be decided without waiting for a service: functions from facts and policy to findings.

mod arguments;
mod body;
mod call;
mod charges;
mod consent;
mod filters;
mod finding;
mod incoming;
mod links;
mod mask;
mod memo;
mod memory;
mod origin;
mod outgoing;
mod own_files;
mod report;
mod scan;
mod screening;
mod stored;
mod when;

pub(crate) use self::arguments::SHELL;
pub use self::arguments::{count_items, has_valid_arguments, is_copy, is_recipient};
pub(crate) use self::body::{BodyCheck, BodyError, Findings, Phase, keep_for_later};
pub(crate) use self::call::HeldCall;
pub(crate) use self::charges::{Charge, ChargedCall, ChargedTurn, LIMIT, Share};
pub(crate) use self::consent::Consent;
pub(crate) use self::filters::{Filter, Filters};
pub use self::finding::Outcome;
pub(crate) use self::finding::{Finding, Layer, Severity};
pub(crate) use self::links::ReplyLinks;
pub(crate) use self::memo::Memo;
pub(crate) use self::origin::SUSPECT_ORIGIN;
pub(crate) use self::report::{Decision, LimitUse, Report};
pub(crate) use self::scan::{ScanCache, Scanner};
pub(crate) use self::screening::{Digest, PieceAnswer, Unscanned};
pub(crate) use self::when::WHEN;
