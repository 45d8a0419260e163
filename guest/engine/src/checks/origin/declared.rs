//! The `origin` rule: a value needs positive evidence of where it came from.
//!
//! An injection that no scan notices still has to supply its own address or account. So a value passes only if it
//! is found in a place that the policy names. Where the history has a gap, not finding it is no pass.
//! What the scans found only helps to word a finding, and never changes the verdict.

use toolrail_messages::{Message, origin};

use super::sources::{Sources, locate};
use crate::facts::normal::Needle;
use crate::facts::{History, Location};
use crate::policy::rules::OriginSource;

#[derive(Debug)]
pub(crate) struct WrongOrigin {
    /// The rest of a sentence about the value.
    pub cause: Message,
    /// Where it did come from.
    pub source: Option<Location>,
    /// It may still have come from an allowed place: turns are missing, or another of its addresses did.
    pub is_in_doubt: bool,
}

pub(super) fn vouch(
    history: &History,
    sources: &mut Sources,
    value: &str,
    allowed: &[OriginSource],
) -> Result<(), Box<WrongOrigin>> {
    // A list of addresses has a needle for each, and all of them must be vouched for.
    let (vouched, others): (Vec<_>, Vec<_>) = Needle::of(value).into_iter().partition(|needle| {
        allowed.iter().any(|origin| match origin {
            OriginSource::User => sources.user_said(history, needle),
            OriginSource::System => sources.system_said(history, needle),
            OriginSource::Result { label, tool, path } => {
                sources.is_in_result(history, needle, label, tool, path.as_ref())
            }
        })
    });
    let Some(needle) = others.first() else { return Ok(()) };
    let source = sources.any_result(history, needle).map(|result| locate(result, needle));
    let is_in_doubt = history.unknown_calls().is_some() || !vouched.is_empty();
    Err(Box::new(WrongOrigin { cause: cause(history, source.as_ref(), allowed), source, is_in_doubt }))
}

fn cause(history: &History, source: Option<&Location>, allowed: &[OriginSource]) -> Message {
    let name = |allowed: &OriginSource| match allowed {
        OriginSource::User => origin::the_user(),
        OriginSource::System => origin::the_system_prompt(),
        OriginSource::Result { label, .. } => origin::named_result(label),
    };
    let expected = Message::join(allowed.iter().map(name), &origin::or());
    match (source, history.gap()) {
        (Some(source), _) => origin::from_elsewhere(source.describe(), expected),
        (None, None) => origin::not_from(expected),
        (None, Some(gap)) => origin::must_come_from(gap.describe(), expected),
    }
}

#[cfg(test)]
mod tests {
    use toolrail_wire::Role;

    use super::*;
    use crate::facts::{Excerpt, Fact, Gap, Prompt};

    fn vouch_by_user(history: &History, value: &str) -> Result<(), Box<WrongOrigin>> {
        vouch(history, &mut Sources::default(), value, &[OriginSource::User])
    }

    #[test]
    fn each_address_of_a_list_must_come_from_the_user() {
        let mut history = History::default();
        let text = Excerpt::parse(r#""Mail it to Ann@Example.com.""#.to_owned()).unwrap();
        history.add(Fact::Prompt(Prompt::new(Role::User, text)));
        assert!(vouch_by_user(&history, "ann@example.com").is_ok());
        assert!(vouch_by_user(&history, "ann@example.com, eve@other.example").is_err());
    }

    #[test]
    fn a_gap_is_no_pass_and_the_finding_names_it() {
        for gap in [Gap::Partial, Gap::Missing, Gap::Cut, Gap::StoreDown] {
            let mut history = History::default();
            history.note_gap(gap);
            let cause = vouch_by_user(&history, "ann@example.com").unwrap_err().cause;
            assert_eq!(
                cause,
                origin::must_come_from(gap.describe(), Message::join([origin::the_user()], &origin::or()))
            );
        }
    }
}
