//! What an edit takes away from a policy's lists.

use anyhow::{Result, ensure};

use crate::Guard;

/// Whether a list of `new` could be that of `old`, cut short.
///
/// It walks both in order, which takes no memory. A list that was only sorted anew counts too.
pub(super) fn loses_a_line(old: &Guard, new: &Guard) -> bool {
    old.lists().any(|(name, old_text)| {
        let Some((_, new_text)) = new.lists().find(|(other, _)| *other == name) else { return false };
        let mut new_lines = new_text.lines();
        !old_text.lines().all(|line| new_lines.any(|kept| kept == line))
    })
}

/// An export that fails leaves a blank file, or only its opening comment or its heading.
pub(super) fn check_not_emptied(old: &Guard, new: &Guard) -> Result<()> {
    for (name, text) in new.lists() {
        let (old, new) = (&old.description()["lists"][name], &new.description()["lists"][name]);
        let has_lost = |count: &str| old[count].as_u64().is_some_and(|had| had > 0) && new[count] == 0;
        let has_only_a_heading = new["is_denylist"] == true && new["entries"] == 1 && has_lost("identifiers");
        let is_emptied = has_lost("entries") || has_only_a_heading;
        // An allowlist with only a comment is how an operator revokes it, and that fails closed.
        let is_revoked = new["is_denylist"] == false && text.contains('#');
        ensure!(
            !is_emptied || is_revoked,
            "lists/{name}.txt has lost all of its entries\nhelp: if that is meant, write `lists: {{{name}: []}}` in the policy"
        );
    }
    Ok(())
}
