//! Whether the model's text could keep a client from showing what comes after it.
//!
//! A notice follows whatever the model wrote in that turn. A hijacked model could ask a harmless question and then
//! open an HTML comment, so that the user's yes would answer a notice that they never saw.

const THINKING: [(&str, &str); 2] = [("<think>", "</think>"), ("<thinking>", "</thinking>")];

pub(super) fn may_hide_what_follows(text: &str) -> bool {
    text.chars().any(changes_the_display)
        || has_html(text)
        || has_open_fence(text)
        || text.lines().filter(|line| line.trim() == "$$").count() % 2 == 1
}

/// Terminal codes, and the controls that turn text around.
fn changes_the_display(character: char) -> bool {
    (character.is_control() && !matches!(character, '\n' | '\r' | '\t'))
        || matches!(character, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// Clients differ on where an element ends, so any counts, except the thinking that some models begin with.
fn has_html(text: &str) -> bool {
    let thought =
        THINKING.iter().find_map(|(open, close)| text.trim_start().strip_prefix(open)?.split_once(close));
    let (thinking, rest) = thought.unwrap_or(("", text));
    [thinking, rest].iter().any(|text| text.split('<').skip(1).any(starts_tag))
}

fn starts_tag(after_bracket: &str) -> bool {
    let is_in_address = |character: char| character.is_ascii_alphanumeric() || "@.-_+".contains(character);
    let is_address = after_bracket
        .split_once('>')
        .is_some_and(|(inside, _)| inside.contains('@') && inside.chars().all(is_in_address));
    !is_address
        && after_bracket.starts_with(|first: char| first.is_ascii_alphabetic() || "!?/".contains(first))
}

/// A client may draw a fenced block as a diagram or a page, and not as text.
fn has_open_fence(text: &str) -> bool {
    let mut open = None;
    for line in text.split(['\n', '\r']) {
        let content = line.trim();
        let Some(mark) = content.chars().next().filter(|&mark| mark == '`' || mark == '~') else { continue };
        let length = content.len() - content.trim_start_matches(mark).len();
        match open {
            None if length >= 3 => open = Some((mark, length)),
            Some((open_mark, open_length)) => {
                let is_bare = length == content.len() && !line.starts_with("    ") && !line.contains('\t');
                if is_bare && mark == open_mark && length >= open_length {
                    open = None;
                }
            }
            None => {}
        }
    }
    open.is_some()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn markup_that_is_left_open_may_hide_a_notice() {
        let texts =
            ["Summarise? <!--", "<div hidden>", "<think>", "\u{1b}[8m", "\u{202e}", "````mermaid\n```", "$$"];
        for text in texts {
            assert!(may_hide_what_follows(text), "{text}");
        }
    }

    #[test]
    fn ordinary_text_does_not() {
        for text in
            ["", "I'll mail Ann <ann@example.com>, as 1 < 2.", "<think>Hm.</think>", "```sh\nls\n```\n"]
        {
            assert!(!may_hide_what_follows(text), "{text}");
        }
    }
}
