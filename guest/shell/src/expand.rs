//! Gives a word its value: variables, substitutions, and the splitting of what isn't quoted.

use crate::state::{State, Text};
use crate::syntax::{Part, Word};
use crate::walk::{Streams, Walker};
use crate::{Doubt, mark};

/// The words that one word has become so far.
#[derive(Default)]
struct Fields {
    words: Vec<Text>,
    /// What comes next belongs to the last word.
    is_open: bool,
}

impl Fields {
    fn push(&mut self, text: &Text) {
        match self.words.last_mut().filter(|_| self.is_open) {
            Some(last) => last.push(text),
            None => self.words.push(text.clone()),
        }
        self.is_open = true;
    }

    fn push_unquoted(&mut self, value: &Text) {
        for (position, piece) in value.text.split([' ', '\t', '\n']).enumerate() {
            self.is_open &= position == 0;
            if !piece.is_empty() {
                self.push(&value.with_text(mark::with_wildcards(piece)));
            }
        }
    }
}

/// The usual ways to take a file's name apart. Any other gives a computed text.
fn trimmed(value: &Text, cut: &str) -> Text {
    // `${KEY:+set}` shows only whether there is a value.
    if let Some(instead) = cut.strip_prefix(":+").filter(|_| value.text.contains(mark::VARIABLE)) {
        return Text::of(instead);
    }
    let path = value.text.as_str();
    let rest = match cut {
        "##*/" => {
            path.rsplit('/').next().filter(|name| !name.contains([mark::HOME, mark::START, mark::WORKSPACE]))
        }
        "%.*" => path.rsplit_once('.').filter(|(_, end)| !end.contains('/')).map(|(stem, _)| stem),
        _ => cut.strip_prefix('%').filter(|end| !end.contains('*')).and_then(|end| path.strip_suffix(end)),
    };
    value.with_text(rest.map_or_else(|| mark::COMPUTED.into(), str::to_owned))
}

impl Walker {
    pub(crate) fn expand_all(&mut self, words: &[Word], state: &State, streams: &Streams) -> Vec<Text> {
        let mut expanded = Vec::new();
        for word in words {
            if let [Part::Choices(choices)] = word.as_slice() {
                expanded.extend(self.expand_all(choices, state, streams));
                continue;
            }
            let mut fields = Fields::default();
            for part in word {
                let value = self.value(part, state, streams);
                match part {
                    Part::Variable { is_quoted: false, .. }
                    | Part::Trimmed { is_quoted: false, .. }
                    | Part::Output { is_quoted: false, .. } => {
                        // The line has chosen its own separators.
                        let is_split_oddly = state.has("IFS") && value.text.contains(|it| !mark::is_mark(it));
                        let copies = value
                            .text
                            .split_whitespace()
                            .count()
                            .saturating_mul(value.size() - value.text.len());
                        if is_split_oddly || !self.spend(copies) {
                            fields.push(&value.with_text(mark::COMPUTED));
                        } else {
                            fields.push_unquoted(&value);
                        }
                    }
                    _ => fields.push(&value),
                }
            }
            expanded.extend(fields.words);
        }
        expanded
    }

    /// A word that isn't split, such as an assignment.
    pub(crate) fn expand_whole(&mut self, word: &Word, state: &State, streams: &Streams) -> Text {
        let mut whole = Text::default();
        for part in word {
            whole.push(&self.value(part, state, streams));
        }
        whole
    }

    fn value(&mut self, part: &Part, state: &State, streams: &Streams) -> Text {
        let value = match part {
            Part::Text(text) => Text::of(text),
            _ if self.script.doubts.contains(&Doubt::Size) => Text::of(mark::COMPUTED),
            Part::Variable { name, default: None, .. } => state.get(name),
            Part::Variable { name, default: Some(default), .. } => {
                let (value, default) = (state.get(name), self.expand_whole(default, state, streams));
                match value.text.chars().next() {
                    None => default,
                    // Most such variables are unset. Of the two values, only the default is the line's own choice.
                    Some(mark::VARIABLE) if default.text.is_empty() => value,
                    Some(mark::VARIABLE) => {
                        Text { text: default.text, sources: &value.sources | &default.sources }
                    }
                    Some(_) => value,
                }
            }
            Part::Trimmed { name, cut, .. } => trimmed(&state.get(name), cut),
            Part::Output { node, .. } => {
                let output = self.walk(node, state, &streams.captured()).output;
                output.with_text(output.text.trim_end_matches('\n'))
            }
            Part::Pipe { node, is_written } => {
                let mut streams = streams.captured();
                if *is_written {
                    streams.input = Some(Text::of(mark::COMPUTED));
                }
                let output = self.walk(node, state, &streams).output;
                let path = output.with_text(format!("/dev/fd/{}", 63 + self.written.len()));
                self.written.insert(path.text.clone(), output);
                path
            }
            Part::Choices(choices) => Text::joined(&self.expand_all(choices, state, streams)),
            Part::Opaque { inner, mark } => self.expand_whole(inner, state, streams).with_text(*mark),
        };
        self.spend(value.size());
        value
    }
}
