//! Turns the parser's words into ours, and removes their quotes.
//!
//! The parser leaves some substitutions as plain text: those in a here-document, in arithmetic, in braces or in a
//! variable's default, and any at the third level. Bash runs them all, so they are looked for here.

use rable::NodeKind;

use super::{Parser, Part, Word};
use crate::{Doubt, mark};

/// Braces that make more words than this stand for a computed one.
const MAX_CHOICES: usize = 64;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Quote {
    None,
    Single,
    Double,
}

fn variable(name: &str, is_quoted: bool) -> Part {
    Part::Variable { name: name.to_owned(), default: None, is_quoted }
}

fn is_in_name(character: char) -> bool {
    character.is_ascii_alphanumeric() || character == '_'
}

/// A piece of a word without its quotes. `quote` is the one that is open, before the piece and after it.
fn unquote(piece: &str, quote: &mut Quote) -> Result<String, Doubt> {
    let (mut text, mut bare, mut characters) = (String::new(), String::new(), piece.chars().peekable());
    while let Some(character) = characters.next() {
        let next = characters.peek().copied();
        if *quote == Quote::None && matches!(character, '\'' | '"' | '\\') {
            text.push_str(&mark::with_wildcards(&std::mem::take(&mut bare)));
        }
        match (*quote, character) {
            (Quote::Single, '\'') | (Quote::Double, '"') => *quote = Quote::None,
            (Quote::Single, _) => text.push(character),
            (Quote::None, '\'') => *quote = Quote::Single,
            (Quote::None, '"') => *quote = Quote::Double,
            (Quote::Double, '\\') if !next.is_some_and(|next| "$`\"\\\n".contains(next)) => text.push('\\'),
            (_, '\\') => text.extend(characters.next().filter(|&next| next != '\n')),
            (_, '`') => return Err(Doubt::Syntax),
            (_, '$') if matches!(next, Some('(' | '{' | '[')) => return Err(Doubt::Syntax),
            (Quote::None, _) => bare.push(character),
            (Quote::Double, _) => text.push(character),
        }
    }
    Ok(text + &mark::with_wildcards(&bare))
}

/// The parts of `a,b{c,d}` at its outer commas.
fn split_choices(inner: &str) -> Vec<&str> {
    let mut depth = 0_usize;
    let is_outer_comma = |character| {
        depth =
            depth.saturating_add(usize::from(character == '{')).saturating_sub(usize::from(character == '}'));
        character == ',' && depth == 0
    };
    inner.split(is_outer_comma).collect()
}

/// The length of what the `$` or the backtick at the start of `text` could begin, shortest first.
fn possible_lengths(text: &str) -> Vec<usize> {
    let after = text.get(1..).unwrap_or_default();
    let closing = match (text.starts_with('`'), after.chars().next()) {
        (true, _) => '`',
        (_, Some('(')) => ')',
        (_, Some('{')) => '}',
        _ => return vec![1 + after.find(|it| !is_in_name(it)).unwrap_or(after.len())],
    };
    after.match_indices(closing).take(MAX_CHOICES).map(|(position, _)| position + 2).collect()
}

impl Parser {
    pub(super) fn words(&mut self, nodes: &[rable::Node]) -> Result<Vec<Word>, Doubt> {
        nodes.iter().map(|node| self.word(node)).collect()
    }

    /// The word that `source` is.
    pub(super) fn word_of(&mut self, source: &str) -> Result<Word, Doubt> {
        self.with_nodes(&format!(": {source}"), |parser, nodes| match nodes {
            [rable::Node { kind: NodeKind::Command { words, redirects, .. }, .. }]
                if redirects.is_empty() =>
            {
                match words.as_slice() {
                    [_] => Ok(Word::new()),
                    [_, word] => parser.word(word),
                    _ => Err(Doubt::Syntax),
                }
            }
            _ => Err(Doubt::Syntax),
        })
    }

    pub(super) fn word(&mut self, node: &rable::Node) -> Result<Word, Doubt> {
        let NodeKind::Word { value, parts, .. } = &node.kind else { return Err(Doubt::Syntax) };
        let (mut word, mut quote) = (Word::new(), Quote::None);
        for (position, part) in parts.iter().enumerate() {
            let is_quoted = quote != Quote::None;
            match &part.kind {
                NodeKind::WordLiteral { value } => {
                    self.literal(value, position == 0, &mut quote, &mut word)?
                }
                NodeKind::AnsiCQuote { decoded, .. } if decoded.contains(mark::is_mark) => {
                    return Err(Doubt::Syntax);
                }
                // Bash ends such a string at a zero byte.
                NodeKind::AnsiCQuote { decoded, .. } => {
                    word.push(Part::Text(decoded.split('\0').next().unwrap_or_default().to_owned()));
                }
                NodeKind::LocaleString { inner, .. } => word.extend(self.text(inner)?),
                NodeKind::BraceExpansion { content } if is_quoted => word.extend(self.text(content)?),
                NodeKind::BraceExpansion { content } if content.contains(',') => {
                    return self.choices(value, content);
                }
                NodeKind::BraceExpansion { content } => {
                    word.push(Part::Opaque { inner: self.text(content)?, mark: mark::ANY });
                }
                NodeKind::ArithmeticExpansion { .. } => {
                    let (_, after) =
                        value.split_once("$((").filter(|_| parts.len() <= MAX_CHOICES).ok_or(Doubt::Size)?;
                    word.push(Part::Opaque { inner: self.text(after)?, mark: mark::NAME });
                }
                kind => word.push(self.expansion(kind, is_quoted)?),
            }
        }
        Ok(word)
    }

    fn literal(
        &mut self,
        piece: &str,
        is_first: bool,
        quote: &mut Quote,
        word: &mut Word,
    ) -> Result<(), Doubt> {
        let is_substitution = ["$(", "<(", ">("].iter().any(|start| piece.starts_with(start));
        if is_substitution && piece.ends_with(')') && *quote != Quote::Single {
            let source = if *quote == Quote::Double { format!("\"{piece}\"") } else { piece.to_owned() };
            word.extend(self.word_of(&source)?);
            return Ok(());
        }
        let mut rest = piece;
        if let Some(after) = piece.strip_prefix('~').filter(|_| is_first) {
            let (user, _) = after.split_once('/').unwrap_or((after, ""));
            word.push(match user {
                "" => variable("HOME", true),
                "+" => variable("PWD", true),
                "root" => Part::Text("/root".to_owned()),
                _ if user.chars().all(is_in_name) => Part::Text(format!("/home/{user}")),
                _ => Part::Text(mark::COMPUTED.into()),
            });
            rest = after.strip_prefix(user).filter(|_| !user.contains(['\'', '"', '\\'])).unwrap_or(after);
        }
        word.push(Part::Text(unquote(rest, quote)?));
        Ok(())
    }

    fn expansion(&mut self, kind: &NodeKind, is_quoted: bool) -> Result<Part, Doubt> {
        Ok(match kind {
            NodeKind::CommandSubstitution { command, .. } => {
                Part::Output { node: self.node(command)?, is_quoted }
            }
            NodeKind::ProcessSubstitution { direction, command } => {
                Part::Pipe { node: self.node(command)?, is_written: direction == ">" }
            }
            NodeKind::ParamLength { param } => Part::Opaque { inner: self.text(param)?, mark: mark::NAME },
            // `${ …; }` runs its text, and `${x@P}` runs the variable's.
            NodeKind::ParamExpansion { param, op, arg } | NodeKind::ParamIndirect { param, op, arg }
                if param.starts_with([' ', '\t', '\n', '|'])
                    || (op.as_deref(), arg.as_deref()) == (Some("@"), Some("P")) =>
            {
                return Err(Doubt::ComputedCode);
            }
            NodeKind::ParamExpansion { param, op: None, .. } if !param.contains('[') => {
                variable(param, is_quoted)
            }
            NodeKind::ParamExpansion { param, op: Some(op), arg } if op == ":-" && !param.contains('[') => {
                let default = self.text(arg.as_deref().unwrap_or_default())?;
                Part::Variable { name: param.clone(), default: Some(default), is_quoted }
            }
            NodeKind::ParamExpansion { param, op: Some(op), arg: Some(arg) }
                if param.chars().chain(arg.chars()).all(|it| is_in_name(it) || "./*-".contains(it)) =>
            {
                Part::Trimmed { name: param.clone(), cut: format!("{op}{arg}"), is_quoted }
            }
            NodeKind::ParamExpansion { param, op, arg } | NodeKind::ParamIndirect { param, op, arg } => {
                let (op, arg) = (op.as_deref().unwrap_or_default(), arg.as_deref().unwrap_or_default());
                let mut inner = self.text(&format!("{param} {op} {arg}"))?;
                inner.push(variable(param, true));
                Part::Opaque { inner, mark: mark::COMPUTED }
            }
            _ => return Err(Doubt::Syntax),
        })
    }

    /// `braces` is a part of the word `source`.
    fn choices(&mut self, source: &str, braces: &str) -> Result<Word, Doubt> {
        let inner = braces.get(1..braces.len().saturating_sub(1)).unwrap_or_default();
        let choices = split_choices(inner);
        let is_plain = !inner.contains(['\'', '"', '\\', '(', '`']) && choices.len() <= MAX_CHOICES;
        let Some((before, after)) = source.split_once(braces).filter(|_| is_plain && choices.len() > 1)
        else {
            return Ok(vec![Part::Opaque { inner: self.text(source)?, mark: mark::COMPUTED }]);
        };
        let words = choices.iter().map(|choice| self.word_of(&format!("{before}{choice}{after}")));
        Ok(vec![Part::Choices(words.collect::<Result<_, _>>()?)])
    }

    /// Text in which quotes are plain characters, as in a here-document.
    pub(super) fn text(&mut self, text: &str) -> Result<Word, Doubt> {
        let (mut word, mut rest) = (Word::new(), text);
        while let Some((plain, special)) =
            rest.find(['\\', '$', '`']).and_then(|at| rest.split_at_checked(at))
        {
            word.push(Part::Text(plain.to_owned()));
            let length = match special.strip_prefix('\\').map(|after| after.chars().next()) {
                Some(Some(escaped @ ('$' | '`' | '\\' | '\n'))) => {
                    word.push(Part::Text(escaped.to_string().replace('\n', "")));
                    2
                }
                Some(_) => {
                    word.push(Part::Text("\\".to_owned()));
                    1
                }
                None => self.first_expansion(special, &mut word)?,
            };
            rest = special.get(length..).unwrap_or_default();
        }
        word.push(Part::Text(rest.to_owned()));
        Ok(word)
    }

    /// Adds the expansion that `text` starts with, and gives its length. It ends where it can first be parsed.
    fn first_expansion(&mut self, text: &str, word: &mut Word) -> Result<usize, Doubt> {
        for length in possible_lengths(text) {
            let source = text.get(..length).unwrap_or_default();
            let parts = match source.strip_prefix('$') {
                Some("") => Ok(vec![Part::Text("$".to_owned())]),
                Some(name) if name.chars().all(is_in_name) => Ok(vec![variable(name, true)]),
                _ => self.word_of(&format!("\"{source}\"")),
            };
            match parts {
                Err(Doubt::Syntax) => {}
                parts => {
                    word.extend(parts?);
                    return Ok(length);
                }
            }
        }
        Err(Doubt::Syntax)
    }
}
