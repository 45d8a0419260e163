//! Tells quickly which results can't hold any value of a call.
//!
//! Cutting a result into sentences costs many times as much as looking for a word in it. A hook starts afresh for
//! each call, and late in a conversation nearly all of the results have nothing to do with that call.

use memchr::memmem::Finder;
use toolrail_scan::fold;

use super::call::Call;
use super::secrets::is_password_key;
use crate::facts::PastResult;
use crate::facts::normal::Form;

/// With more values than this, it is quicker to read everything.
const MAX_SPELLINGS: usize = 16;
const WORDS_OF_A_SPELLING: usize = 4;

/// For each spelling of each value, some words that a text must all have in order to hold it.
pub(super) struct Sieve(Vec<Vec<Finder<'static>>>);

/// A number may be spelt in another way in the text, so only what stands between the numbers counts.
fn words(spelling: &str) -> Vec<Finder<'static>> {
    let runs = spelling.split(|it: char| !it.is_ascii_alphabetic() && !"./@_".contains(it));
    let mut words: Vec<_> = runs.map(|run| run.trim_matches('.')).filter(|run| !run.is_empty()).collect();
    words.sort_by_key(|word| std::cmp::Reverse(word.len()));
    words
        .iter()
        .take(WORDS_OF_A_SPELLING)
        .map(|word| Finder::new(&word.to_ascii_lowercase()).into_owned())
        .collect()
}

impl Sieve {
    /// `None` if some value has no word to look for.
    pub fn of(call: &Call<'_>) -> Option<Self> {
        let mut spellings = Vec::new();
        for value in &call.values {
            // A link is also looked up by its host alone.
            let host = value.folded.host();
            spellings.extend(host.as_ref().unwrap_or(&value.folded).spellings().map(words));
            if value.folded.form == Form::Account || spellings.len() > MAX_SPELLINGS {
                return None;
            }
        }
        spellings.iter().all(|words| !words.is_empty()).then_some(Self(spellings))
    }

    pub fn keeps(&self, result: &PastResult) -> bool {
        let mut is_kept = false;
        result.each_field(&mut |field| {
            if is_kept {
                return;
            }
            let text = fold(field.text).to_ascii_lowercase();
            let is_in_text = |word: &Finder<'_>| word.find(text.as_bytes()).is_some();
            is_kept = is_password_key(field.path) || self.0.iter().any(|words| words.iter().all(is_in_text));
        });
        is_kept
    }
}
