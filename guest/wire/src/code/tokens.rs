//! Cuts JavaScript into tokens. It gives up on whatever needs a parser to tell, such as a regular expression.

use std::iter::Peekable;
use std::str::Chars;

#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) enum Token {
    /// A name, a keyword or a number.
    Word(String),
    Text(String),
    /// A piece of a template that has expressions in it.
    Template,
    Sign(char),
}

type Source<'s> = Peekable<Chars<'s>>;

fn is_in_word(character: &char) -> bool {
    character.is_ascii_alphanumeric() || matches!(character, '_' | '$')
}

pub(super) fn tokens(code: &str) -> Option<Vec<Token>> {
    let (mut tokens, mut source) = (Vec::new(), code.chars().peekable());
    // For each open brace, whether a template goes on after it.
    let mut braces = Vec::new();
    while let Some(character) = source.next() {
        let resumes_template = character == '}' && braces.pop()?;
        let token = match character {
            ' ' | '\t' | '\r' | '\n' => continue,
            '/' if source.next_if_eq(&'/').is_some() => {
                source.find(|end| matches!(end, '\n' | '\r' | '\u{2028}' | '\u{2029}'));
                continue;
            }
            // `<!--` and `-->` start comments too.
            '<' if source.peek() == Some(&'!') => return None,
            '>' if tokens.ends_with(&[Token::Sign('-'), Token::Sign('-')]) => return None,
            '"' | '\'' => Token::Text(quoted(&mut source, character, false)?.0),
            _ if character == '`' || resumes_template => {
                let raw_tag =
                    [Token::Word("String".to_owned()), Token::Sign('.'), Token::Word("raw".to_owned())];
                let is_raw = character == '`' && tokens.ends_with(&raw_tag);
                let (text, is_whole) = quoted(&mut source, '`', is_raw)?;
                if is_raw {
                    tokens.truncate(tokens.len() - raw_tag.len());
                }
                braces.extend((!is_whole).then_some(true));
                if is_whole && !resumes_template { Token::Text(text) } else { Token::Template }
            }
            _ if is_in_word(&character) => Token::Word(
                [character].into_iter().chain(std::iter::from_fn(|| source.next_if(is_in_word))).collect(),
            ),
            _ if "{}()[].,;:=<>+-*%!?&|".contains(character) => {
                braces.extend((character == '{').then_some(false));
                Token::Sign(character)
            }
            _ => return None,
        };
        tokens.push(token);
    }
    Some(tokens)
}

/// The text up to the closing `quote`, and true. In a template it may stop at an expression, and give false.
fn quoted(source: &mut Source<'_>, quote: char, is_raw: bool) -> Option<(String, bool)> {
    let mut text = String::new();
    loop {
        match source.next()? {
            character if character == quote => return Some((text, true)),
            '$' if quote == '`' && source.next_if_eq(&'{').is_some() => return Some((text, false)),
            '\\' if is_raw => text.extend(['\\', source.next()?]),
            '\\' => text.extend(escaped(source)?),
            // A template would make a line feed of it.
            '\r' => return None,
            character => text.push(character),
        }
    }
}

/// What the escape after a backslash stands for. A continued line stands for nothing.
fn escaped(source: &mut Source<'_>) -> Option<Option<char>> {
    let character = source.next()?;
    let mut number = |digits| {
        let digits: String = source.by_ref().take(digits).collect();
        char::from_u32(u32::from_str_radix(&digits, 16).ok()?)
    };
    Some(Some(match character {
        '\n' => return Some(None),
        'n' => '\n',
        'r' => '\r',
        't' => '\t',
        'b' => '\u{8}',
        'f' => '\u{c}',
        'v' => '\u{b}',
        'x' => number(2)?,
        'u' => number(4)?,
        '0'..='9' | '\r' | '\u{2028}' | '\u{2029}' => return None,
        _ => character,
    }))
}
