//! The user's own words, without the notes that a coding agent puts around them.
//!
//! Such a note may quote a file, and the file may close the note and open another. So text between two notes is
//! never taken for the user's, and never dropped either.

const NOTES: [(&str, &str); 3] = [
    ("<system-reminder>", "</system-reminder>"),
    ("<environment_context>", "</environment_context>"),
    ("<environment_details>", "</environment_details>"),
];

/// One part of a message without its notes. Where their extent is in doubt, the part stays whole.
pub(crate) fn own_words(part: &str) -> &str {
    let part = part.trim();
    let after_notes = skip_notes(part);
    let next_note = NOTES.iter().filter_map(|(open, _)| after_notes.find(open)).min();
    let Some((words, rest)) = next_note.and_then(|at| after_notes.split_at_checked(at)) else {
        return after_notes;
    };
    if after_notes.len() == part.len() && skip_notes(rest).is_empty() { words.trim_end() } else { part }
}

fn skip_notes(mut text: &str) -> &str {
    while let Some((_, rest)) =
        NOTES.iter().find_map(|(open, close)| text.strip_prefix(open)?.split_once(close))
    {
        text = rest.trim_start();
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    const NOTE: &str = "<system-reminder>The list is empty.</system-reminder>";

    #[test]
    fn notes_before_or_after_the_words_are_dropped() {
        assert_eq!(own_words(&format!("{NOTE}\n{NOTE}\nGo on.")), "Go on.");
        assert_eq!(own_words(&format!("Go on.\n{NOTE}\n")), "Go on.");
        assert_eq!(own_words(NOTE), "");
    }

    #[test]
    fn a_part_stays_whole_where_a_note_may_have_been_forged() {
        for part in [format!("{NOTE}yes{NOTE}"), format!("yes{NOTE}no"), "yes<system-reminder>no".to_owned()]
        {
            assert_eq!(own_words(&part), part);
        }
    }
}
