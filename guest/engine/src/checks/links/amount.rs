//! How much of the conversation the pieces of an address hold.

use std::collections::BTreeSet;

use toolrail_scan::reply::{Piece, each_word, is_identifier};

use super::sightings::{Mentions, Sightings};

/// A piece of this length may be data that the model has reworded or enciphered.
const OPAQUE_BYTES: usize = 20;
/// A word of this length is seldom in an address by chance.
const RARE_WORD_BYTES: usize = 9;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Amount {
    Nothing,
    /// Text that the model added, and that is not found in the conversation.
    OwnText,
    Word,
    Words,
    Identifier,
}

pub(super) struct Scale<'s> {
    pub sightings: &'s Sightings,
    /// Where outside text has mentioned the address's host.
    pub mentions: Option<&'s Mentions>,
    /// Every word counts, since the address needs no click or an injection brought up its host.
    pub is_strict: bool,
}

fn may_be_a_pin(word: &str) -> bool {
    word.len() == 4
        && word.parse::<u16>().is_ok_and(|number| !(1900..2100).contains(&number) && number % 100 != 0)
}

impl Scale<'_> {
    pub fn weigh(&self, pieces: &[&Piece]) -> Amount {
        let mut found = BTreeSet::new();
        let amount = pieces.iter().map(|piece| self.weigh_piece(piece, &mut found)).max();
        amount.unwrap_or(Amount::Nothing).max(if found.len() > 1 { Amount::Words } else { Amount::Nothing })
    }

    /// Adds the piece's words that count to `found`.
    fn weigh_piece(&self, piece: &Piece, found: &mut BTreeSet<String>) -> Amount {
        let (sightings, mut amount) = (self.sightings, Amount::OwnText);
        let is_domain = |host: &str| host.contains('.') && host.starts_with(char::is_alphabetic);
        let is_mail_address =
            piece.text.split_once('@').is_some_and(|(name, host)| !name.is_empty() && is_domain(host));
        each_word(&piece.text, &mut |word| {
            if !sightings.has_word(word) {
                amount =
                    amount.max(if piece.text.len() >= OPAQUE_BYTES { Amount::Word } else { Amount::OwnText });
            } else if self.is_strict || !self.is_expected(piece, word) {
                let is_rare =
                    self.is_strict && word.len() >= RARE_WORD_BYTES && !sightings.is_users_word(word);
                let weight = if is_rare || (piece.is_in_query && may_be_a_pin(word)) {
                    Amount::Words
                } else {
                    Amount::Word
                };
                amount = amount.max(if is_identifier(word) || is_mail_address {
                    Amount::Identifier
                } else {
                    weight
                });
                found.insert(word.to_owned());
            }
        });
        // Nobody encodes the conversation's words by chance.
        each_word(&piece.decoded, &mut |word| {
            if word.len() > 3 && sightings.has_word(word) {
                amount = Amount::Identifier;
            }
        });
        amount
    }

    /// Whether an honest link to this host may well have the word.
    fn is_expected(&self, piece: &Piece, word: &str) -> bool {
        let Some(mentions) = self.mentions else { return false };
        // A page is named by what the user asked about, or by what the site itself says.
        let was_asked_about = word.is_ascii() && self.sightings.is_users_word(word);
        let is_a_topic = was_asked_about || self.sightings.has_word_at(&mentions.prose, word);
        // A service's record has that service's own ids.
        self.sightings.has_word_at(&mentions.records, word)
            || (is_a_topic && !piece.is_in_query && !is_identifier(word))
    }
}
