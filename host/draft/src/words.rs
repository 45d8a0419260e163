//! Splits a name into words, and looks them up in lists whose words are separated by spaces.

use toolrail_engine::matching::spaced;

/// The lower-case words of a name in `snake_case`, `kebab-case` or `camelCase`, without an MCP server's prefix.
pub(crate) struct Words(pub Vec<String>);

impl Words {
    pub fn of(name: &str) -> Self {
        Self(spaced(name).split_whitespace().map(str::to_owned).collect())
    }

    pub fn has_any(&self, list: &str) -> bool {
        self.0.iter().any(|word| is_one_of(word, list))
    }

    pub fn ends_with_any(&self, list: &str) -> bool {
        self.0.last().is_some_and(|word| is_one_of(word, list))
    }
}

/// A Chinese name has no breaks between its words, so a Chinese word of the list may be anywhere in `word`.
pub(crate) fn is_one_of(word: &str, list: &str) -> bool {
    list.split_whitespace().any(|listed| listed == word || (!listed.is_ascii() && word.contains(listed)))
}
