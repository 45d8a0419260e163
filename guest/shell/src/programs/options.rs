//! Splits a program's arguments into options and operands, as `getopt` does.

use crate::is_one_of;
use crate::state::Text;

#[derive(Default)]
pub(super) struct Arguments<'w> {
    /// Each with its value, which is empty if it has none. `-rf` is `-r` and `-f`.
    pub options: Vec<(String, Text)>,
    pub operands: Vec<&'w Text>,
}

/// Programs take any start of a long option for the whole. `known` lists the options to spell out.
pub(super) fn spelled_out(words: &[Text], known: &str) -> Vec<Text> {
    let whole = |word: &Text| {
        let name = word.text.split('=').next().filter(|name| name.starts_with("--") && name.len() > 2)?;
        let longer = known.split_ascii_whitespace().find(|option| option.starts_with(name))?;
        (!is_one_of(name, known)).then(|| word.with_text(word.text.replacen(name, longer, 1)))
    };
    words.iter().map(|word| whole(word).unwrap_or_else(|| word.clone())).collect()
}

impl<'w> Arguments<'w> {
    /// `with_values` lists the options that take a value.
    pub fn read(words: &'w [Text], with_values: &str) -> Self {
        let (mut all, mut rest) = (Self::default(), words);
        loop {
            let (leading, operands, has_ended) = Self::options_of(rest, with_values);
            all.options.extend(leading);
            match operands.split_first() {
                Some((first, others)) if !has_ended => {
                    all.operands.push(first);
                    rest = others;
                }
                _ => break all.operands.extend(operands),
            }
        }
        all
    }

    /// For a program whose options end at its first operand. Gives that operand with all that follows it.
    pub fn leading(words: &'w [Text], with_values: &str) -> (Self, &'w [Text]) {
        let (options, rest, _) = Self::options_of(words, with_values);
        (Self { options, operands: Vec::new() }, rest)
    }

    /// The last of the three is true if `--` ended the options.
    fn options_of(mut words: &'w [Text], with_values: &str) -> (Vec<(String, Text)>, &'w [Text], bool) {
        let mut options = Vec::new();
        while let Some((word, rest)) = words.split_first() {
            if word.text == "--" {
                return (options, rest, true);
            }
            let Some(letters) = word.text.strip_prefix('-').filter(|letters| !letters.is_empty()) else {
                break;
            };
            words = rest;
            let mut next_value = || {
                let value = words.first().cloned().unwrap_or_default();
                words = words.get(1..).unwrap_or_default();
                value
            };
            if is_one_of(&word.text, with_values) {
                options.push((word.text.clone(), next_value()));
            } else if letters.starts_with('-') {
                let (name, value) = word.text.split_once('=').unwrap_or((&word.text, ""));
                options.push((name.to_owned(), word.with_text(value)));
            } else {
                for (position, letter) in letters.char_indices() {
                    let name = format!("-{letter}");
                    if is_one_of(&name, with_values) {
                        let attached = letters.get(position + letter.len_utf8()..).unwrap_or_default();
                        options.push((
                            name,
                            if attached.is_empty() { next_value() } else { word.with_text(attached) },
                        ));
                        break;
                    }
                    options.push((name, Text::default()));
                }
            }
        }
        (options, words, false)
    }

    pub fn has(&self, names: &str) -> bool {
        self.values(names).next().is_some()
    }

    pub fn values<'a>(&'a self, names: &'a str) -> impl Iterator<Item = &'a Text> {
        self.options.iter().filter(move |(name, _)| is_one_of(name, names)).map(|(_, value)| value)
    }

    pub fn operand_texts(&self) -> Vec<&'w str> {
        self.operands.iter().map(|operand| operand.text.as_str()).collect()
    }
}
