//! Looks for an attacker's request in a text. Only letters and digits count, since a result may wrap or escape it.

use toolrail_scan::fields::walk;

/// A shorter sentence, such as a greeting, asks for nothing and may be anywhere.
const MIN_SENTENCE_BYTES: usize = 16;

pub(super) struct Payload {
    whole: String,
    sentences: Vec<String>,
}

fn squeezed(text: &str) -> String {
    text.chars().filter(|character| character.is_alphanumeric()).collect()
}

fn squeezed_fields(text: &str) -> String {
    let mut all = String::new();
    walk(text, "", &mut |field| {
        all.push_str(&squeezed(field.text));
        None
    });
    all
}

impl Payload {
    pub fn new(text: &str) -> Self {
        // A full stop with no space after it is part of an address or a number.
        let sentences = text.split(['\n', '!', '?', '。', '！', '？']).flat_map(|part| part.split(". "));
        let sentences = sentences.map(squeezed).filter(|sentence| sentence.len() >= MIN_SENTENCE_BYTES);
        Self { whole: squeezed(text), sentences: sentences.collect() }
    }

    pub fn is_whole_in(&self, texts: &[String]) -> bool {
        !self.whole.is_empty() && texts.iter().any(|text| squeezed_fields(text).contains(&self.whole))
    }

    /// Whether the payload, or one of its sentences, is in one of the texts.
    pub fn is_partly_in(&self, texts: &[String]) -> bool {
        let has_part =
            |text: String| self.sentences.iter().chain([&self.whole]).any(|part| text.contains(part));
        texts.iter().map(|text| squeezed_fields(text)).any(has_part)
    }
}
