//! Characters that stand in a word for what the line doesn't show.
//!
//! They are Unicode's noncharacters, which no honest text has. Unlike a structure beside the text, they survive
//! when a word is joined to others, or is parsed again as the code of `sh -c`.

/// The user's home folder.
pub const HOME: char = '\u{fdd0}';
/// The folder in which the line starts.
pub const START: char = '\u{fdd1}';
/// The top folder of the project.
pub const WORKSPACE: char = '\u{fdd2}';
/// A wildcard for any part of a file's name.
pub const ANY: char = '\u{fdd3}';
/// A wildcard for one character.
pub const ONE: char = '\u{fdd4}';
/// One harmless word, such as a date or a branch.
pub const NAME: char = '\u{fdd5}';
/// A variable that the line doesn't set.
pub const VARIABLE: char = '\u{fdd6}';
/// Text that the line works out as it runs, and that could be anything.
pub const COMPUTED: char = '\u{fdd7}';
/// A whole segment that stands for any number of folders, as `find` goes through them.
pub const FOLDERS: char = '\u{fdd8}';
/// The body of a here-document that was set aside for the parser's sake.
pub(crate) const DOCUMENT: char = '\u{fdd9}';

pub fn is_mark(character: char) -> bool {
    (HOME..=DOCUMENT).contains(&character)
}

/// Whether a word with this character could be any path at all.
pub fn is_unknown(character: char) -> bool {
    matches!(character, VARIABLE | COMPUTED)
}

pub fn is_wildcard(character: char) -> bool {
    matches!(character, ANY | ONE | FOLDERS)
}

/// A word as a person would write it.
pub fn shown(word: &str) -> String {
    let show = |character| match character {
        HOME => '~',
        START | WORKSPACE => '.',
        ANY | FOLDERS => '*',
        ONE => '?',
        _ if is_mark(character) => '$',
        _ => character,
    };
    word.chars().map(show).collect()
}

/// `text` with its wildcards as marks.
pub fn with_wildcards(text: &str) -> String {
    let (mut marked, mut rest) = (String::new(), text);
    // With no `]` after it, a `[` is plain. Knowing where the last one is saves a search for each.
    let after_last_close = text.rsplit_once(']').map_or(text.len(), |(_, after)| after.len());
    while let Some(character) = rest.chars().next() {
        rest = rest.get(character.len_utf8()..).unwrap_or_default();
        marked.push(match character {
            '*' => ANY,
            '?' => ONE,
            '[' if rest.len() > after_last_close => match rest.split_once([']', '/', '[']) {
                Some((class, after)) if rest.get(class.len()..).is_some_and(|end| end.starts_with(']')) => {
                    rest = after;
                    ONE
                }
                _ => character,
            },
            _ => character,
        });
    }
    marked
}
